//! A table in memory: columns of equal length, and where their rows came from.

use std::sync::Arc;

use super::{column::Column, names::Names};
use crate::{
    base::{Error, Notices, Result},
    cell::Conventions,
};

/// Named columns of equal length.
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) names: Arc<Names>,
    /// These include the columns that the reader skipped, so that an error can suggest them.
    pub(crate) names_in_file: Option<Arc<Names>>,
    /// Kept apart from the columns, of which a model may need none.
    pub(crate) rows: usize,
    pub(crate) origin: Origin,
    pub(crate) notices: Notices,
    pub(crate) conventions: Conventions,
    /// The added spellings of a blank that it was read with.
    pub(crate) missing: Vec<String>,
}

impl Table {
    /// A table of `columns`, which must be equally long and differently named.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        let rows = columns.first().map_or(0, Column::rows);
        if let Some(column) = columns.iter().find(|column| column.rows() != rows) {
            let (name, count, first) = (column.name(), column.rows(), columns[0].name());
            return Err(Error::input(format!("column {name:?} has {count} rows but {first:?} has {rows}"))
                .with_column(name));
        }
        let names = Arc::new(Names::new(columns.iter().map(|column| column.name().to_owned()).collect()));
        if let Some(name) = names.repeated() {
            return Err(Error::input(format!("two columns are named {name:?}; rename one")).with_column(name));
        }
        let (names_in_file, origin, notices, conventions, missing) = Default::default();
        Ok(Self { columns, names, names_in_file, rows, origin, notices, conventions, missing })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column called `name` or, failing that, the only one whose name differs from it just in case,
    /// padding or Unicode form. In a file without a header, `3` is `column 3`. The error lists the nearest names.
    pub fn column(&self, name: &str) -> Result<&Column> {
        let in_file =
            |error| self.names_in_file.as_ref().and_then(|all| all.find(name).err()).unwrap_or(error);
        Ok(&self.columns[self.names.find(name).map_err(in_file)?])
    }

    /// The names of the columns that `lists` mention. Each entry is one name or several with commas between.
    pub fn resolve(&self, lists: &[String]) -> Result<Vec<String>> {
        Ok(self.names.resolve(lists)?.into_iter().map(|at| self.columns[at].name().to_owned()).collect())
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
            names: Arc::clone(&self.names),
            names_in_file: self.names_in_file.clone(),
            rows: rows.len(),
            origin,
            notices: self.notices.clone(),
            conventions: self.conventions,
            missing: self.missing.clone(),
        }
    }

    /// What reading the file skipped, renamed or assumed.
    pub fn notices(&self) -> &[String] {
        self.notices.texts()
    }

    /// The same, with their kinds.
    #[doc(hidden)]
    pub fn whole_notices(&self) -> &Notices {
        &self.notices
    }

    /// Where `row` is, for a message: "houses.csv, line 12", or "row 11" for a table made in memory.
    #[doc(hidden)]
    pub fn locate(&self, row: usize) -> String {
        self.origin.locate(row)
    }

    /// `error`, said to be in `row`.
    #[doc(hidden)]
    pub fn at_row(&self, row: usize, error: Error) -> Error {
        error.within(self.locate(row)).with_row(self.origin.line(row))
    }

    #[doc(hidden)]
    pub fn conventions(&self) -> Conventions {
        self.conventions
    }

    #[doc(hidden)]
    pub fn missing(&self) -> &[String] {
        &self.missing
    }
}

/// The positions among `names` that `lists` mention, once each. An exact match wins over splitting at commas.
pub fn resolve_names(lists: &[String], names: &[&str]) -> Result<Vec<usize>> {
    Names::new(names.iter().map(|&name| name.to_owned()).collect()).resolve(lists)
}

/// The line of the file that each row came from, stored as runs of consecutive lines.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    /// What goes before the number, such as "houses.csv, line".
    pub(crate) prefix: String,
    /// The first row of each run, and its line.
    runs: Vec<(usize, usize)>,
}

impl Default for Origin {
    fn default() -> Self {
        Self::new("row".into())
    }
}

impl Origin {
    pub(crate) fn new(prefix: String) -> Self {
        Self { prefix, runs: vec![(0, 1)] }
    }

    pub(crate) fn is_file(&self) -> bool {
        self.prefix != Self::default().prefix
    }

    /// Rows must be recorded in order.
    pub(crate) fn record(&mut self, row: usize, line: usize) {
        if self.runs.last().is_none_or(|&(first, start)| start + (row - first) != line) {
            self.runs.push((row, line));
        }
    }

    pub(crate) fn line(&self, row: usize) -> usize {
        let (first, start) = self.runs[self.runs.partition_point(|&(first, _)| first <= row) - 1];
        start + (row - first)
    }

    pub(crate) fn locate(&self, row: usize) -> String {
        format!("{} {}", self.prefix, self.line(row))
    }
}
