//! Getting a column into a state that the encoder can read, at fit time and at prediction alike.

use std::borrow::Cow;

use crate::{
    error::{Error, Result},
    table::{Column, Kind, Table, Values},
};

/// `column` of `table` as `kind`, or an error about its first cell that is not of that kind or too large.
pub(crate) fn readable<'a>(column: &'a Column, kind: Kind, table: &Table) -> Result<Cow<'a, Column>> {
    // Past this, the distance between two values overflows.
    const LARGEST: f64 = 1e300;
    // As in a file, which a table in memory has not passed through.
    const LONGEST: usize = 1 << 20;
    let column = column.as_kind(kind, table)?;
    if let Values::Text { levels, codes } = column.values()
        && let Some(long) = levels.iter().position(|level| level.len() > LONGEST)
        && let Some(row) = codes.iter().position(|&code| code as usize == long)
    {
        let message =
            format!("column {:?} is past the limit of 1 MiB in a cell; shorten the cell", column.name());
        return Err(Error::input(message).within(table.locate(row)));
    }
    if let Values::Numbers(values) | Values::Times(values) = column.values()
        && let Some(row) = values.iter().position(|value| value.abs() > LARGEST)
    {
        let (name, value) = (column.name(), values[row]);
        let message = format!(
            "column {name:?} holds {value:e}, and the limit is {LARGEST:e}; correct the cell or leave it blank"
        );
        return Err(Error::input(message).within(table.locate(row)));
    }
    Ok(column)
}
