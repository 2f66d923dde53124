//! Reading the numeric columns that are not inputs: targets, weights and exposures.

use crate::{
    error::{Error, Result},
    options::FitOptions,
    table::{Kind, Table, Values},
};

/// The column `name` as finite numbers, with NaN for a blank.
pub(crate) fn numbers(table: &Table, name: &str) -> Result<Vec<f64>> {
    let column = table.column(name)?.as_kind(Kind::Number, table)?;
    let (Values::Numbers(values) | Values::Times(values)) = column.values() else {
        return Err(Error::input(format!("column {name:?} must hold numbers")));
    };
    require(table, name, values, |value| !value.is_infinite(), "only finite numbers can be used")?;
    Ok(values.clone())
}

/// Refuses the first of `values` that is not `good`, with its place and the `rule`.
pub(super) fn require(
    table: &Table,
    name: &str,
    values: &[f64],
    good: impl Fn(f64) -> bool,
    rule: &str,
) -> Result<()> {
    match values.iter().position(|&value| !good(value)) {
        Some(row) => Err(refusal(table, name, row, values[row], rule)),
        None => Ok(()),
    }
}

pub(super) fn refusal(table: &Table, name: &str, row: usize, value: f64, rule: &str) -> Error {
    let shown = match value {
        _ if value.is_nan() => "blank".to_owned(),
        _ if value == 0.0 || (1e-6..1e15).contains(&value.abs()) => value.to_string(),
        _ => format!("{value:e}"),
    };
    Error::input(format!("column {name:?} is {shown}, but {rule}")).within(table.locate(row))
}

/// How much each row counts in a mean: its weight times its repeats, as far as `table` has those columns.
pub(crate) fn row_weights(table: &Table, options: &FitOptions) -> Result<Vec<f64>> {
    let mut products = vec![1.0; table.rows()];
    for name in options.weighing().filter(|name| table.column(name).is_ok()) {
        products.iter_mut().zip(weights(table, name)?).for_each(|(product, weight)| *product *= weight);
    }
    Ok(products)
}

/// A column of weights or of repeats.
pub(crate) fn weights(table: &Table, name: &str) -> Result<Vec<f64>> {
    let weights = numbers(table, name)?;
    require(
        table,
        name,
        &weights,
        |weight| weight >= 0.0,
        "weights and repeats must be numbers of 0 or more",
    )?;
    let in_range = |weight| weight == 0.0 || (1e-30..=1e12).contains(&weight);
    require(
        table,
        name,
        &weights,
        in_range,
        "weights and repeats must be 0 or between 1e-30 and 1e12; rescale the column",
    )?;
    Ok(weights)
}
