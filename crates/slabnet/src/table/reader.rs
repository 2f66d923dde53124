//! Reading a file into tables, whole or in batches.

use std::{fs::File, io, path::Path};

use super::{Column, Kind, ReadOptions, Table, frame::Origin};
use crate::{Error, Result};

impl Table {
    /// Reads a file. The path `-` is standard input.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let mut reader = TableReader::open(path, options)?;
        reader.batch(usize::MAX)?.ok_or_else(|| Error::input("the file has no rows"))
    }
}

/// Reads a file a batch of rows at a time, in constant memory.
pub struct TableReader {
    records: csv::Reader<Box<dyn io::Read + Send>>,
    names: Vec<String>,
    text: Vec<String>,
    prefix: String,
}

impl TableReader {
    /// Opens a file and finds its columns. The path `-` is standard input.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let input: Box<dyn io::Read + Send> = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path).map_err(|cause| Error::io("read", path, &cause))?)
        };
        let mut records = csv::Reader::from_reader(input);
        let names =
            records.headers().map_err(|e| Error::input(e.to_string()))?.iter().map(String::from).collect();
        let mut text = options.text.clone();
        let trained = options.training.iter().flat_map(|training| &training.columns);
        text.extend(trained.filter(|(_, kind)| *kind == Some(Kind::Text)).map(|(name, _)| name.clone()));
        Ok(Self { records, names, text, prefix: format!("{}, line", path.display()) })
    }

    /// The names of the columns that each batch has.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The next rows, or `None` after the last.
    pub fn next_batch(&mut self) -> Result<Option<Table>> {
        self.batch(4096)
    }

    fn batch(&mut self, rows: usize) -> Result<Option<Table>> {
        let records: csv::Result<Vec<_>> = self.records.records().take(rows).collect();
        let records = records.map_err(|e| Error::input(e.to_string()))?;
        let Some(first) = records.first() else { return Ok(None) };
        let column = |(at, name): (usize, &String)| {
            let cells = records.iter().map(|record| &record[at]);
            let number = |cell: &str| if cell.is_empty() { Some(f64::NAN) } else { cell.parse().ok() };
            match cells.clone().map(number).collect::<Option<Vec<f64>>>() {
                Some(numbers) if !self.text.contains(name) => Column::numbers(name, numbers),
                _ => Column::text(name, cells),
            }
        };
        let mut table = Table::new(self.names.iter().enumerate().map(column).collect())?;
        table.origin = Origin::new(self.prefix.clone());
        table.origin.record(0, first.position().map_or(1, |position| position.line() as usize));
        Ok(Some(table))
    }
}
