//! A table from the columns that `R/cells.R` prepares.

use savvy::{IntegerSexp, ListSexp, RealSexp};
use slabnet::{Column, Result, Table};
use slabnet_table::units;

use crate::{fault, request::Request};

pub fn table(columns: &ListSexp) -> Result<Table> {
    let read = |(name, parts): (&str, savvy::Sexp)| column(name, &Request(parts.try_into().map_err(fault)?));
    Table::new(columns.iter().map(read).collect::<Result<_>>()?)
}

fn column(name: &str, parts: &Request) -> Result<Column> {
    let numbers = || parts.part::<RealSexp>("cells").map(|cells| cells.to_vec());
    match &*parts.get::<String>("kind")? {
        "numbers" => Ok(Column::numbers(name, numbers()?)),
        "durations" => Ok(Column::numbers(name, numbers()?).with_unit(units::SECONDS)),
        "dates" => Ok(Column::times(name, numbers()?)),
        "times" => {
            let unit = match parts.part::<IntegerSexp>("offsets")?.as_slice() {
                &[offset] => units::at_offset(offset),
                _ => units::UTC.into(),
            };
            Ok(Column::times(name, numbers()?).with_unit(&unit))
        }
        kind => {
            let (levels, codes): (Vec<String>, IntegerSexp) = (parts.get("levels")?, parts.part("cells")?);
            // R counts from 1, and its NA is negative.
            let codes = codes.iter().map(|&code| (code > 0).then(|| code as u32 - 1));
            if kind == "text" {
                Column::coded_text(name, levels, codes)
            } else {
                Column::categories(name, levels, codes)
            }
        }
    }
}
