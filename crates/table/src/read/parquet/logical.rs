//! What a Parquet column's stored integers or bytes stand for.

use num_bigint::BigInt;
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type},
    schema::types::ColumnDescriptor,
};
use uuid::Uuid;

use super::metadata::{Meaning, Period};
use crate::{
    cell::{calendar::DAY, time::spell_time},
    read::record::{Record, Slot},
};

/// Whole numbers up to this are exact in a float.
const EXACT: u128 = 1 << 53;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Logical {
    Plain,
    Unsigned,
    /// A number with this many decimal places.
    Decimal(i32),
    HalfFloat,
    Uuid,
    Days,
    /// A time, with this many to the second.
    Ticks(i64),
    /// Likewise a duration.
    Duration(i64),
    Period(Period),
}

impl Logical {
    /// `None` for what is not one number, time or text to a row. `meaning` is what the writer's metadata adds.
    pub(super) fn of(column: &ColumnDescriptor, meaning: Option<Meaning>) -> Option<Self> {
        use ConvertedType as Old;
        let own = match (column.logical_type_ref(), column.converted_type()) {
            _ if column.max_rep_level() > 0 => return None,
            (_, Old::INTERVAL) => return None,
            (Some(LogicalType::Timestamp(time) | LogicalType::Time(time)), _) => match time.unit {
                TimeUnit::MILLIS => Self::Ticks(1_000),
                TimeUnit::MICROS => Self::Ticks(1_000_000),
                TimeUnit::NANOS => Self::Ticks(1_000_000_000),
            },
            (Some(LogicalType::Float16), _) => Self::HalfFloat,
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (_, Old::TIMESTAMP_MILLIS | Old::TIME_MILLIS) => Self::Ticks(1_000),
            (_, Old::TIMESTAMP_MICROS | Old::TIME_MICROS) => Self::Ticks(1_000_000),
            (_, Old::DATE) => Self::Days,
            (_, Old::DECIMAL) => Self::Decimal(column.type_scale()),
            (_, Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        };
        Some(match (own, meaning.filter(|_| column.physical_type() == Type::INT64)) {
            // Some writers store a duration as a time of day.
            (Self::Ticks(rate), Some(Meaning::Duration(_))) | (_, Some(Meaning::Duration(rate))) => {
                Self::Duration(rate)
            }
            (_, Some(Meaning::Period(period))) => Self::Period(period),
            _ => own,
        })
    }

    /// How the column reads without its meaning, if that differs.
    pub(super) fn as_stored(self, column: &ColumnDescriptor) -> Option<Self> {
        let stored = if self == Self::Uuid { Self::Plain } else { Self::of(column, None)? };
        (stored != self).then_some(stored)
    }

    pub(super) fn whole(self, record: &mut Record, value: i128) {
        let seconds = |rate: i64| {
            let (seconds, ticks) = ((value as i64).div_euclid(rate), (value as i64).rem_euclid(rate));
            seconds as f64 + ticks as f64 / rate as f64
        };
        match self {
            Self::Days => record.push_text(&spell_time(value as f64 * DAY)),
            Self::Ticks(rate) => record.push_text(&spell_time(seconds(rate))),
            Self::Duration(rate) => record.slots.push(Slot::Seconds(value as f64 / rate as f64)),
            Self::Period(period) => record.push_text(&spell_time(period.start(value as i64))),
            // Both terms are exact, so the quotient is rounded once.
            Self::Decimal(places @ 1..=22) if value.unsigned_abs() <= EXACT => {
                record.slots.push(Slot::Number(value as f64 / 10f64.powi(places)));
            }
            Self::Decimal(places @ 1..) => push_decimal(record, value, places),
            // As text, a long identifier keeps the digits that a float would lose.
            _ if value.unsigned_abs() > EXACT => record.push_text(&value.to_string()),
            _ => record.slots.push(Slot::Number(value as f64)),
        }
    }

    pub(super) fn bytes(self, record: &mut Record, bytes: &[u8]) {
        /// Twice the longest decimal that Arrow has.
        const LONGEST: usize = 64;
        match (self, bytes) {
            (Self::HalfFloat, &[low, high]) => {
                record.slots.push(Slot::Number(half::f16::from_le_bytes([low, high]).to_f64()));
            }
            (Self::Decimal(_), [first, rest @ ..]) if bytes.len() <= size_of::<i128>() => {
                let value = rest.iter().fold((*first as i8).into(), |sum, &byte| sum << 8 | i128::from(byte));
                self.whole(record, value);
            }
            (Self::Decimal(places), [_, ..]) if bytes.len() <= LONGEST => {
                match BigInt::from_signed_bytes_be(bytes) {
                    whole if places == 0 => record.push_text(&whole.to_string()),
                    digits => push_decimal(record, digits, places),
                }
            }
            (Self::Uuid, _) if let Ok(uuid) = Uuid::from_slice(bytes) => record.push_text(&uuid.to_string()),
            _ => match str::from_utf8(bytes) {
                Ok(text) => record.push_text(text),
                Err(_) => record.push_text(&bytes.escape_ascii().to_string()),
            },
        }
    }
}

fn push_decimal(record: &mut Record, digits: impl std::fmt::Display, places: i32) {
    let value = fast_float2::parse(format!("{digits}e{}", -i64::from(places)));
    record.slots.push(Slot::Number(value.unwrap_or(f64::INFINITY)));
}
