//! The classes of a target, and finding them again in another table.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use slabnet_engine::base::sort::sortable;

use super::roles::numbers;
use crate::{
    error::Result,
    table::{Column, Kind, Table, Values, category_key, other_truth, spelling_key},
};

/// In the order of `--levels`, or else sorted by value or by text, so that the order of the rows does not matter. The
/// class of `--positive` is then moved to be the second.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Labels {
    /// As each was first written.
    pub spellings: Vec<String>,
    /// What each stands for, if the column held numbers. Then `1` and `1.00` are one class.
    pub values: Option<Vec<f64>>,
}

impl Labels {
    /// The classes in `rows`, none of which is blank.
    pub fn learn(column: &Column, rows: &[usize]) -> Self {
        let identity = |row: usize| match column.values() {
            Values::Numbers(values) | Values::Times(values) => (values[row] + 0.0).to_bits(),
            Values::Text { codes, .. } => codes[row].into(),
        };
        let mut first = HashMap::new();
        for &row in rows {
            first
                .entry(identity(row))
                .and_modify(|first: &mut usize| *first = row.min(*first))
                .or_insert(row);
        }
        let mut first: Vec<usize> = first.into_values().collect();
        let values = match column.values() {
            Values::Numbers(values) | Values::Times(values) => {
                first.sort_by_cached_key(|&it| sortable(values[it]));
                Some(first.iter().map(|&row| values[row]).collect())
            }
            Values::Text { .. } => {
                first.sort_by_cached_key(|&row| {
                    let key = category_key(&column.cell(row));
                    (key.parse::<i64>().unwrap_or(i64::MAX), key, column.cell(row))
                });
                None
            }
        };
        Self { spellings: first.iter().map(|&row| column.cell(row).trim().to_owned()).collect(), values }
    }

    /// The same two classes with `label` second, if it is one of them.
    pub fn with_second(mut self, label: &str) -> Option<Self> {
        let cell = Table::new(vec![Column::text("label", [label])]).ok()?;
        match self.indices(&cell, "label").ok()?[0] {
            0.0 => {
                self.spellings.reverse();
                self.values.iter_mut().for_each(|values| values.reverse());
                Some(self)
            }
            index => (index == 1.0).then_some(self),
        }
    }

    pub fn kind(&self) -> Kind {
        if self.values.is_some() { Kind::Number } else { Kind::Text }
    }

    pub fn is_valid(&self, classes: usize) -> bool {
        self.spellings.len() == classes && self.values.as_ref().is_none_or(|values| values.len() == classes)
    }

    /// The class of each row: NaN for a blank, and the index after the last for an unknown label.
    pub fn indices(&self, table: &Table, name: &str) -> Result<Vec<f64>> {
        let unknown = self.spellings.len();
        if let Some(known) = &self.values {
            let places: HashMap<u64, usize> =
                known.iter().map(|value| (value + 0.0).to_bits()).zip(0..).collect();
            let index = |value: f64| places.get(&(value + 0.0).to_bits()).copied().unwrap_or(unknown);
            let values = numbers(table, name)?.into_iter();
            return Ok(values
                .map(|value| if value.is_nan() { value } else { index(value) as f64 })
                .collect());
        }
        let column = table.column(name)?.as_kind(Kind::Text, table)?;
        let Values::Text { levels, codes } = column.values() else { return Ok(vec![f64::NAN; table.rows()]) };
        let exact: HashMap<_, usize> =
            self.spellings.iter().map(|label| spelling_key(label)).zip(0..).collect();
        let alike: HashMap<_, usize> =
            self.spellings.iter().map(|label| category_key(label)).zip(0..).collect();
        let class = |level: &String| {
            // Where case tells some classes apart, another case is another class.
            let key = Some(category_key(level)).filter(|_| alike.len() == unknown);
            let alike = || alike.get(key.as_ref()?).or_else(|| alike.get(other_truth(key.as_ref()?)?));
            exact.get(&spelling_key(level)).or_else(alike).copied().unwrap_or(unknown)
        };
        let classes: Vec<usize> = levels.iter().map(class).collect();
        Ok(codes
            .iter()
            .map(|&code| classes.get(code as usize).map_or(f64::NAN, |&class| class as f64))
            .collect())
    }
}
