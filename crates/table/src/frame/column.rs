//! One named column of numbers, text or times.

use std::{borrow::Cow, mem::take};

use super::spellings::{Spellings, TextBuilder};
use crate::{
    base::{Error, Result},
    cell::{Bound, Kind, Missing, spell_number, time::spell_time},
};

/// The code of a blank cell in [`Values::Text`].
pub const BLANK: u32 = u32::MAX;

/// The cells of a column.
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// NaN is blank.
    Numbers(Vec<f64>),
    /// Each level is in use and has a `spelling_key` of its own. [`BLANK`] is blank.
    #[allow(missing_docs)]
    Text { levels: Vec<String>, codes: Vec<u32> },
    /// Seconds since 1970-01-01 00:00. NaN is blank. A bare time of day falls on that first day.
    Times(Vec<f64>),
}

/// One named column of a [`Table`](super::Table).
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) name: String,
    pub(crate) values: Values,
    pub(crate) spellings: Option<Spellings>,
    /// Whether this was made in memory, and has not been searched for what its cells spell.
    pub(crate) unread: bool,
    pub(crate) unit: String,
    /// The distinct bounds among its numbers, in rising order.
    pub(crate) bounds: Vec<Bound>,
}

impl Column {
    /// A column of numbers, in which NaN is a blank.
    pub fn numbers(name: impl Into<String>, values: impl Into<Vec<f64>>) -> Self {
        Self { unread: true, ..Self::new(name, Values::Numbers(values.into())) }
    }

    /// A column of text, in which the empty string is a blank. A fit reads it as it would a column of a file:
    /// as numbers or times if that is what the cells spell, and otherwise as categories. Stray spellings of
    /// one word are then one category.
    pub fn text(name: impl Into<String>, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let (mut builder, mut rows) = (TextBuilder::default(), 0);
        for cell in cells {
            builder.set(rows, cell.as_ref());
            rows += 1;
        }
        Self { unread: true, ..Self::new(name, builder.finish(rows).categories()) }
    }

    /// A column of categories given as positions in `levels`, in which `None` is a blank. They stay categories
    /// whatever they spell.
    pub fn categories(
        name: impl Into<String>,
        levels: Vec<String>,
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Self> {
        let (name, count) = (name.into(), levels.len());
        let checked = |code| match code {
            Some(code) if code as usize >= count => {
                Err(Error::input(format!("column {name:?} has the code {code} but only {count} categories"))
                    .with_column(&name))
            }
            code => Ok(code.unwrap_or(BLANK)),
        };
        let codes = codes.into_iter().map(checked).collect::<Result<_>>()?;
        Ok(Self::new(name, Spellings { distinct: levels, codes }.categories()))
    }

    /// [`Column::text`] for cells that are given as [`Column::categories`] takes them.
    #[doc(hidden)]
    pub fn coded_text(
        name: impl Into<String>,
        spellings: Vec<String>,
        codes: impl IntoIterator<Item = Option<u32>>,
    ) -> Result<Self> {
        Ok(Self { unread: true, ..Self::categories(name, spellings, codes)? })
    }

    /// A column of times in seconds since 1970-01-01 00:00, in which NaN is a blank.
    pub fn times(name: impl Into<String>, seconds: impl Into<Vec<f64>>) -> Self {
        Self::new(name, Values::Times(seconds.into()))
    }

    pub(crate) fn new(name: impl Into<String>, values: Values) -> Self {
        Self {
            name: name.into(),
            values,
            spellings: None,
            unread: false,
            unit: String::new(),
            bounds: Vec::new(),
        }
    }

    /// The same numbers or times, said to be in one of the [`units`](crate::units).
    #[doc(hidden)]
    pub fn with_unit(self, unit: &str) -> Self {
        Self { unit: unit.into(), ..self }
    }

    /// The same column with its times so many `seconds` later.
    #[doc(hidden)]
    pub fn delayed(mut self, seconds: f64) -> Self {
        if let Values::Times(times) = &mut self.values {
            times.iter_mut().for_each(|time| *time += seconds);
        }
        self
    }

    /// The unit that its numbers or times came with, if any.
    #[doc(hidden)]
    pub fn unit(&self) -> &str {
        &self.unit
    }

    #[doc(hidden)]
    pub fn bounds(&self) -> &[Bound] {
        &self.bounds
    }

    /// The bound that `value`, one of its numbers, stands for.
    #[doc(hidden)]
    pub fn bound_at(&self, value: f64) -> Option<Bound> {
        self.bounds.binary_search_by(|bound| bound.value.total_cmp(&value)).ok().map(|at| self.bounds[at])
    }

    /// Makes the cells that are `missing` blank.
    pub(crate) fn blank(&mut self, missing: &Missing) {
        let blanks = missing.values(self.kind());
        match &mut self.values {
            _ if missing.is_empty() => {}
            Values::Numbers(values) | Values::Times(values) => {
                values.iter_mut().filter(|value| blanks.contains(value)).for_each(|value| *value = f64::NAN);
            }
            Values::Text { levels, codes } => {
                let is_missing =
                    |level: &str| missing.has_text(level) || level.parse().is_ok_and(|x| blanks.contains(&x));
                levels.iter_mut().filter(|level| is_missing(level)).for_each(String::clear);
                self.values = Spellings { distinct: take(levels), codes: take(codes) }.categories();
            }
        }
    }

    /// The column's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the column holds.
    pub fn kind(&self) -> Kind {
        match self.values {
            Values::Numbers(_) => Kind::Number,
            Values::Text { .. } => Kind::Text,
            Values::Times(_) => Kind::Time,
        }
    }

    /// The number of cells.
    pub fn rows(&self) -> usize {
        match &self.values {
            Values::Numbers(values) | Values::Times(values) => values.len(),
            Values::Text { codes, .. } => codes.len(),
        }
    }

    /// The cell in `row` as text: empty for a blank, and as the file spelled it for a column that
    /// [`ReadOptions::verbatim`](crate::ReadOptions::verbatim) names.
    ///
    /// # Panics
    /// If `row` is past the end.
    pub fn cell(&self, row: usize) -> Cow<'_, str> {
        self.spellings.as_ref().map_or_else(|| self.value(row), |spellings| spellings.get(row).into())
    }

    /// The cell in `row` as it was understood, so that cells which are read as one are spelled alike.
    #[doc(hidden)]
    pub fn value(&self, row: usize) -> Cow<'_, str> {
        match &self.values {
            Values::Text { levels, codes } => {
                levels.get(codes[row] as usize).map_or("", String::as_str).into()
            }
            Values::Numbers(values) | Values::Times(values) if values[row].is_nan() => "".into(),
            Values::Numbers(values) => self
                .bound_at(values[row])
                .map_or_else(|| spell_number(values[row]), |it| it.to_string())
                .into(),
            Values::Times(values) => spell_time(values[row]).into(),
        }
    }

    #[doc(hidden)]
    pub fn values(&self) -> &Values {
        &self.values
    }

    #[doc(hidden)]
    pub fn is_blank(&self, row: usize) -> bool {
        match &self.values {
            Values::Numbers(values) | Values::Times(values) => values[row].is_nan(),
            Values::Text { codes, .. } => codes[row] == BLANK,
        }
    }

    pub(crate) fn select_rows(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        let subset =
            |distinct: &[String], codes| Spellings { distinct: distinct.to_vec(), codes: pick(codes, rows) };
        let values = match &self.values {
            Values::Numbers(values) => Values::Numbers(pick(values, rows)),
            Values::Times(values) => Values::Times(pick(values, rows)),
            Values::Text { levels, codes } => subset(levels, codes).categories(),
        };
        let spellings = self.spellings.as_ref().map(|all| subset(&all.distinct, &all.codes));
        let (name, unit, bounds) = (self.name.clone(), self.unit.clone(), self.bounds.clone());
        Self { name, values, spellings, unread: self.unread, unit, bounds }
    }
}
