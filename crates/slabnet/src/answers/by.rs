//! Gathering rows by their value in one column, for `--by`.

use std::collections::HashMap;

use crate::{
    encode::Feature,
    error::{Error, Result},
    model::Model,
    table::{Table, spelling_key},
};

const MOST_GROUPS: usize = 10_000;

/// A running total for each value of a column.
pub(super) struct Groups<'a, T> {
    model: &'a Model,
    column: &'a str,
    /// By spelling: the group's first spelling, and its total.
    totals: HashMap<String, (String, T)>,
}

impl<'a, T> Groups<'a, T> {
    pub fn new(model: &'a Model, column: &'a str) -> Self {
        Self { model, column, totals: HashMap::new() }
    }

    /// The total of the group of `row`, which starts as `fresh`.
    pub fn of(&mut self, table: &Table, row: usize, fresh: impl FnOnce() -> T) -> Result<&mut T> {
        let by = self.column;
        let column = table.column(by).map_err(|error| error.within("--by"))?;
        let cell = if column.is_blank(row) { "".into() } else { column.cell(row) };
        // The model knows which spellings of one of its own columns are one category.
        let feature = self.model.encoder.features.iter().find(|feature| feature.name == column.name());
        let known = feature.and_then(Feature::levels).map(|levels| (levels, levels.position(&cell)));
        let known =
            known.filter(|(_, at)| !at.is_nan()).map(|(levels, at)| &*levels.known[at as usize].label);
        let key = spelling_key(known.unwrap_or(&cell)).into_owned();
        if self.totals.len() >= MOST_GROUPS && !self.totals.contains_key(&key) {
            return Err(Error::input(format!(
                "--by {by:?} gives more groups than the limit of {MOST_GROUPS}"
            )));
        }
        Ok(&mut self.totals.entry(key).or_insert_with(|| (cell.trim().to_owned(), fresh())).1)
    }

    /// Each group's name and total: numbers in rising order, and then text.
    pub fn sorted(self) -> impl Iterator<Item = (String, T)> {
        let mut groups: Vec<_> = self.totals.into_iter().collect();
        let number = |key: &str| key.parse().unwrap_or(f64::INFINITY);
        groups.sort_by(|(a, _), (b, _)| {
            number(a).total_cmp(&number(b)).then(a.to_lowercase().cmp(&b.to_lowercase())).then(a.cmp(b))
        });
        groups.into_iter().map(|(_, group)| group)
    }
}
