//! A table in memory: columns of equal length, and where their rows came from.

use std::collections::HashMap;

use super::{Column, Conventions, category_key};
use crate::{Error, Result};

/// Named columns of equal length.
#[derive(Clone, Debug)]
pub struct Table {
    columns: Vec<Column>,
    positions: HashMap<String, usize>,
    pub(super) origin: Origin,
    pub(super) notices: Vec<String>,
    pub(super) conventions: Conventions,
}

impl Table {
    /// A table of `columns`, which must be equally long and differently named.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        let mut positions = HashMap::with_capacity(columns.len());
        for (position, column) in columns.iter().enumerate() {
            let (name, first) = (column.name(), &columns[0]);
            if column.rows() != first.rows() {
                let (rows, first_rows, first) = (column.rows(), first.rows(), first.name());
                return Err(Error::input(format!(
                    "column {name:?} has {rows} rows but {first:?} has {first_rows}"
                )));
            }
            if positions.insert(name.to_owned(), position).is_some() {
                return Err(Error::input(format!("two columns are named {name:?}; rename one")));
            }
        }
        let (origin, notices, conventions) = Default::default();
        Ok(Self { columns, positions, origin, notices, conventions })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Column::rows)
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column called `name` or, failing that, the only one whose name differs from it just in case,
    /// padding or Unicode form. The error lists the nearest names.
    pub fn column(&self, name: &str) -> Result<&Column> {
        let position = match self.positions.get(name) {
            Some(&position) => position,
            None => find_name(name, &self.names())?,
        };
        Ok(&self.columns[position])
    }

    /// The names of the columns that `lists` mention. Each entry is one name or several with commas between.
    pub fn resolve(&self, lists: &[String]) -> Result<Vec<String>> {
        let names = self.names();
        Ok(resolve_names(lists, &names)?.into_iter().map(|position| names[position].to_owned()).collect())
    }

    /// A table of the given rows, in the given order.
    ///
    /// # Panics
    /// If a row is past the end.
    pub fn select_rows(&self, rows: &[usize]) -> Self {
        let mut origin = Origin::new(self.origin.prefix.clone());
        rows.iter().enumerate().for_each(|(new, &old)| origin.record(new, self.origin.line(old)));
        Self {
            columns: self.columns.iter().map(|column| column.select_rows(rows)).collect(),
            positions: self.positions.clone(),
            origin,
            notices: self.notices.clone(),
            conventions: self.conventions,
        }
    }

    /// What reading the file skipped, renamed or assumed.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Where `row` is, for a message: "houses.csv, line 12", or "row 11" for a table made in memory.
    pub(crate) fn locate(&self, row: usize) -> String {
        self.origin.locate(row)
    }

    pub(crate) fn conventions(&self) -> Conventions {
        self.conventions
    }

    fn names(&self) -> Vec<&str> {
        self.columns.iter().map(Column::name).collect()
    }
}

/// The position of `name` among `names`, by the rule of [`Table::column`].
pub(super) fn find_name(name: &str, names: &[&str]) -> Result<usize> {
    if let Some(position) = names.iter().position(|other| *other == name) {
        return Ok(position);
    }
    let key = category_key(name);
    let mut alike = (0..names.len()).filter(|&position| category_key(names[position]) == key);
    match (alike.next(), alike.next()) {
        (Some(position), None) => Ok(position),
        _ => Err(Error::unknown("column", name, names.iter().copied())),
    }
}

/// The positions among `names` that `lists` mention, once each. An exact match wins over splitting at commas.
pub(crate) fn resolve_names(lists: &[String], names: &[&str]) -> Result<Vec<usize>> {
    let mut positions = Vec::new();
    for list in lists {
        let found = match find_name(list, names) {
            Ok(position) => vec![position],
            Err(error) if !list.contains(',') => return Err(error),
            Err(_) => (list.split(',').filter(|name| !name.trim().is_empty()))
                .map(|name| find_name(name, names))
                .collect::<Result<_>>()?,
        };
        for position in found {
            if !positions.contains(&position) {
                positions.push(position);
            }
        }
    }
    Ok(positions)
}

/// The line of the file that each row came from, stored as runs of consecutive lines.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    /// What goes before the number, such as "houses.csv, line".
    pub(super) prefix: String,
    /// The first row of each run, and its line.
    runs: Vec<(usize, usize)>,
}

impl Default for Origin {
    fn default() -> Self {
        Self::new("row".into())
    }
}

impl Origin {
    pub(super) fn new(prefix: String) -> Self {
        Self { prefix, runs: vec![(0, 1)] }
    }

    /// Rows must be recorded in order.
    pub(super) fn record(&mut self, row: usize, line: usize) {
        if self.runs.last().is_none_or(|&(first, start)| start + (row - first) != line) {
            self.runs.push((row, line));
        }
    }

    fn line(&self, row: usize) -> usize {
        let (first, start) = self.runs[self.runs.partition_point(|&(first, _)| first <= row) - 1];
        start + (row - first)
    }

    pub(super) fn locate(&self, row: usize) -> String {
        format!("{} {}", self.prefix, self.line(row))
    }
}
