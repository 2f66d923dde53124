//! The classes of an ordinal target, in the order that the user gave.

use super::Labels;
use crate::{
    error::{Error, Result},
    table::{Column, Kind, Table, spelling_key},
    words::listed,
};

impl Labels {
    /// The `levels` of `column`, which must include its value in each of `rows`. One entry is a list with commas.
    /// Without any, numbers are in their own order.
    pub(super) fn in_order(
        table: &Table,
        column: &Column,
        rows: &[usize],
        levels: &[String],
    ) -> Result<Self> {
        let (name, is_number) = (column.name(), column.kind() == Kind::Number);
        let refuse = |message: String| Error::input(message).with_column(name).with_option("levels");
        let spellings: Vec<&str> = match levels {
            [] if is_number => return Ok(Self::learn(column, rows)),
            [] => {
                let found = Self::learn(column, rows).spellings;
                return Err(refuse(format!(
                    "the target {name:?} holds text, which has no order of its own; list {} in rising order with --levels",
                    listed(&found.iter().map(String::as_str).collect::<Vec<_>>())
                )));
            }
            [list] => list.split(',').map(str::trim).collect(),
            levels => levels.iter().map(|level| level.trim()).collect(),
        };
        if spellings.len() < 2 || spellings.contains(&"") {
            return Err(refuse(
                "--levels needs two labels or more, none of them empty, such as low,medium,high".into(),
            ));
        }
        let number = |level: &&str| level.parse().ok().filter(|value: &f64| value.is_finite() && is_number);
        let values: Option<Vec<f64>> = spellings.iter().map(number).collect();
        let is_same = |a: usize, b: usize| match &values {
            Some(values) => values[a] == values[b],
            None => spelling_key(spellings[a]) == spelling_key(spellings[b]),
        };
        if let Some(again) = (0..spellings.len()).find(|&a| (0..a).any(|b| is_same(a, b))) {
            return Err(refuse(format!("--levels lists {:?} twice; give each label once", spellings[again])));
        }
        let labels = Self { spellings: spellings.iter().map(|&level| level.into()).collect(), values };
        let classes = labels.indices(table, name)?;
        match rows.iter().filter(|&&row| classes[row] >= spellings.len() as f64).min() {
            Some(&row) => Err(table.at_row(
                row,
                refuse(format!(
                    "the target {name:?} is {:?}, which is not among the levels {}; add it to --levels, or correct the row",
                    column.cell(row),
                    listed(&spellings)
                )),
            )),
            None => Ok(labels),
        }
    }
}
