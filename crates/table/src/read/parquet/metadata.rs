//! What Arrow and pandas record about a Parquet file's columns, beyond Parquet's own types.

use std::{collections::HashMap, error::Error};

use base64::{Engine, prelude::BASE64_STANDARD};
use parquet::{
    basic::{LogicalType, Type},
    file::metadata::FileMetaData,
    schema::types::{ColumnDescriptor, Type as Node},
};
use polars_arrow_format::ipc::{
    FieldRef, MessageHeaderRef, MessageRef, TimeUnit, TypeRef, planus::ReadAsRoot,
};
use serde_json::Value;

use crate::{
    cell::{calendar::DAY, time::midnight, units},
    read::record::Declared,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Categories,
    /// With this many ticks to the second.
    Duration(i64),
    Period(Period),
}

/// Columns go by their paths, with points between the parts.
#[derive(Default)]
pub(super) struct Metadata {
    meanings: HashMap<String, Meaning>,
    /// The zones that Arrow names.
    zones: HashMap<String, String>,
    index: Vec<String>,
}

impl Metadata {
    pub(super) fn of(file: &FileMetaData) -> Result<Self> {
        let entry = |key: &str| file.key_value_metadata()?.iter().find(|it| it.key == key)?.value.as_deref();
        let mut metadata = Self::default();
        // Python writes NaN into JSON, which then is none, and the Arrow schema has most of what it says.
        if let Some(pandas) = entry("pandas").and_then(|json| serde_json::from_str(json).ok()) {
            metadata.add_pandas(&pandas);
        }
        if let Some(encoded) = entry("ARROW:schema") {
            let bytes = BASE64_STANDARD.decode(encoded)?;
            // The message follows its length, and since Arrow 0.15 a marker before that.
            let message = bytes.strip_prefix(&[0xff; 4]).unwrap_or(&bytes).get(4..).unwrap_or_default();
            if let Some(MessageHeaderRef::Schema(schema)) = MessageRef::read_as_root(message)?.header()? {
                for (field, node) in schema.fields()?.into_iter().flatten().zip(file.schema().get_fields()) {
                    metadata.add_arrow(field?, node, node.name().to_owned())?;
                }
            }
        }
        Ok(metadata)
    }

    fn add_pandas(&mut self, pandas: &Value) {
        let list = |key: &str| pandas[key].as_array().into_iter().flatten();
        self.index = list("index_columns").filter_map(Value::as_str).map(String::from).collect();
        for column in list("columns") {
            let (Some(name), Some(dtype)) = (column["field_name"].as_str(), column["numpy_type"].as_str())
            else {
                continue;
            };
            let meaning = match dtype.strip_suffix(']').and_then(|it| it.split_once('[')) {
                _ if column["pandas_type"] == "categorical" => Some(Meaning::Categories),
                Some(("timedelta64", unit)) => ticks_in_a_second(unit).map(Meaning::Duration),
                Some(("period", frequency)) => Period::of(frequency).map(Meaning::Period),
                _ => None,
            };
            self.meanings.extend(meaning.map(|meaning| (name.to_owned(), meaning)));
        }
    }

    /// `node` is what Parquet's schema has for `field`.
    fn add_arrow(&mut self, field: FieldRef, node: &Node, path: String) -> Result<()> {
        if node.is_group() {
            for (child, node) in field.children()?.into_iter().flatten().zip(node.get_fields()) {
                self.add_arrow(child?, node, format!("{path}.{}", node.name()))?;
            }
            return Ok(());
        }
        let mut entries = field.custom_metadata()?.into_iter().flatten().flatten();
        let extension = entries.find(|entry| matches!(entry.key(), Ok(Some("ARROW:extension:metadata"))));
        let extension = extension.and_then(|entry| serde_json::from_str::<Value>(entry.value().ok()??).ok());
        if let Ok(Some(TypeRef::Timestamp(stamp))) = field.type_() {
            self.zones.extend(stamp.timezone()?.map(|zone| (path.clone(), zone.to_owned())));
        }
        // A type that is newer than this reader is none of those that matter here.
        let meaning = match field.type_() {
            Ok(Some(TypeRef::Duration(duration))) => Some(Meaning::Duration(match duration.unit()? {
                TimeUnit::Second => 1,
                TimeUnit::Millisecond => 1_000,
                TimeUnit::Microsecond => 1_000_000,
                TimeUnit::Nanosecond => 1_000_000_000,
            })),
            _ if field.dictionary()?.is_some() => Some(Meaning::Categories),
            _ => extension.and_then(|it| Period::of(it["freq"].as_str()?)).map(Meaning::Period),
        };
        self.meanings.extend(meaning.map(|meaning| (path, meaning)));
        Ok(())
    }

    pub(super) fn of_column(&self, column: &ColumnDescriptor) -> Option<Meaning> {
        self.meanings.get(&column.path().string()).copied()
    }

    pub(super) fn declared(&self, column: &ColumnDescriptor) -> Declared {
        let has_zone =
            matches!(column.logical_type_ref(), Some(LogicalType::Timestamp(it)) if it.is_adjusted_to_u_t_c);
        Declared {
            // pandas and Arrow too read only text back as categories.
            is_categories: self.of_column(column) == Some(Meaning::Categories)
                && column.physical_type() == Type::BYTE_ARRAY,
            is_index: self.index.contains(&column.path().string()),
            unit: if has_zone { units::UTC.into() } else { String::new() },
            zone: self.zones.get(&column.path().string()).cloned(),
        }
    }
}

fn ticks_in_a_second(unit: &str) -> Option<i64> {
    let units = [["s", "S"], ["ms", "L"], ["us", "U"], ["ns", "N"]];
    units.iter().position(|names| names.contains(&unit)).map(|step| 1000_i64.pow(step as u32))
}

/// How pandas numbers its periods, which it counts from the one that ends in 1970 or at its start.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Period {
    /// Each has this many months, and period 0 starts this many after January 1970.
    Months(i64, i64),
    /// The same in days.
    Days(i64, i64),
    Weekdays,
    /// This many fill a day.
    InADay(i64),
}

impl Period {
    /// For a frequency such as `M`, `Q-MAR` or `15min`. A multiple is numbered as its base is.
    fn of(frequency: &str) -> Option<Self> {
        let frequency = frequency.trim_start_matches(|c: char| c.is_ascii_digit());
        let (base, end) = frequency.split_once('-').unwrap_or((frequency, ""));
        let place = |names: &str| names.split(' ').position(|name| name == end).map(|place| place as i64);
        let last_month = || place("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC");
        Some(match base {
            "Y" | "A" => Self::Months(12, last_month()? - 11),
            "Q" => Self::Months(3, last_month()? - 11),
            "M" => Self::Months(1, 0),
            "W" => Self::Days(7, place("SUN MON TUE WED THU FRI SAT")? - 10),
            "D" => Self::Days(1, 0),
            "B" => Self::Weekdays,
            "h" | "H" => Self::InADay(24),
            "min" | "T" => Self::InADay(24 * 60),
            unit => Self::InADay(DAY as i64 * ticks_in_a_second(unit)?),
        })
    }

    /// When period `number` starts, in seconds since 1970.
    pub(super) fn start(self, number: i64) -> f64 {
        match self {
            Self::Months(length, first) => {
                let month = number.saturating_mul(length).saturating_add(first + 12 * 1970);
                let start =
                    u32::try_from(month).map_or(f64::NAN, |month| midnight(month / 12, month % 12 + 1, 1));
                // Past the calendar, this is refused as any time there is.
                if start.is_nan() { f64::MAX } else { start }
            }
            Self::Days(length, first) => (number as f64 * length as f64 + first as f64) * DAY,
            Self::Weekdays => {
                // 1970 began on a Thursday.
                let from_monday = number.saturating_add(3);
                (from_monday.div_euclid(5) as f64 * 7.0 + (from_monday.rem_euclid(5) - 3) as f64) * DAY
            }
            Self::InADay(count) => {
                number.div_euclid(count) as f64 * DAY + number.rem_euclid(count) as f64 * DAY / count as f64
            }
        }
    }
}
