//! What a workbook's cell stands for.

use calamine::{Data, ExcelDateTime, ExcelDateTimeType};
use jiff::{Span, SpanRelativeTo};

use crate::{
    base::{Result, limits},
    cell::{
        calendar::DAY,
        time::{from_serial, spell_time},
    },
    read::record::{Record, Slot},
};

/// OpenDocument stores times of day and durations alike, so `are_durations` says which the `column` holds.
pub(super) fn put(record: &mut Record, column: usize, value: &Data, are_durations: bool) -> Result<()> {
    limits::COLUMNS.check(column as u64 + 1)?;
    match value {
        Data::Int(number) => record.slots.push(Slot::Number(*number as f64)),
        Data::Float(number) => record.slots.push(Slot::Number(*number)),
        Data::Bool(truth) => record.push_text(if *truth { "TRUE" } else { "FALSE" }),
        Data::DateTime(time) if time.is_duration() => {
            record.slots.push(Slot::Seconds(seconds_in(time.as_f64())))
        }
        Data::DateTime(time) if (0.0..1.0).contains(&time.as_f64()) => {
            record.slots.push(Slot::Clock(seconds_in(time.as_f64())))
        }
        Data::DateTime(time) => record.push_text(&spell_time(moment(time))),
        Data::DurationIso(text) if let Some(seconds) = iso_seconds(text) => match are_durations {
            true => record.slots.push(Slot::Seconds(seconds)),
            false => record.slots.push(Slot::Clock(seconds)),
        },
        Data::String(text) => {
            limits::CELL_BYTES.check(text.len() as u64)?;
            record.push_text(text);
        }
        other => record.push_text(&other.to_string()),
    }
    record.move_last_to(column);
    limits::ROW_BYTES.check(record.text.len() as u64)
}

/// Whether `value` is an OpenDocument time that no clock shows.
pub(super) fn is_past_the_clock(value: &Data) -> bool {
    matches!(value, Data::DurationIso(text) if iso_seconds(text).is_some_and(|it| !(0.0..DAY).contains(&it)))
}

fn iso_seconds(text: &str) -> Option<f64> {
    let span: Span = text.parse().ok()?;
    Some(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_secs_f64())
}

/// To the millisecond, which is as fine as a workbook is.
fn seconds_in(days: f64) -> f64 {
    (days * DAY * 1e3).round() / 1e3
}

/// Seconds since 1970.
fn moment(time: &ExcelDateTime) -> f64 {
    /// The days between the starts of the two systems of dates.
    const TO_1904: f64 = 1462.0;
    let days = time.as_f64();
    match days {
        _ if *time == ExcelDateTime::new(days, ExcelDateTimeType::DateTime, true) => {
            from_serial(days + TO_1904)
        }
        // Excel counts a 29 February in 1900.
        1.0..60.0 => from_serial(days + 1.0),
        _ => from_serial(days),
    }
}
