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
    let column = column.as_kind(kind, table)?;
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
