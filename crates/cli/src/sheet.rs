//! A result that is finished before any of it is written: a table for CSV, and the place where it goes.

use std::{
    collections::HashSet,
    io::{self, Write},
    path::Path,
};

use slabnet::Result;
use slabnet_table::{CsvWriter, OutputFile};

use crate::output;

/// A file, or else standard output.
pub struct Destination(Option<OutputFile>);

impl Destination {
    /// Fails at once if `path` cannot be written or is one of `inputs`. The path `-` is standard output.
    pub fn new(path: Option<&Path>, inputs: &[&Path]) -> Result<Self> {
        let path = path.filter(|path| path.as_os_str() != "-");
        Ok(Self(path.map(|path| output::file(path, inputs, false)).transpose()?))
    }

    pub fn write(self, bytes: &[u8]) -> Result<()> {
        let Some(file) = self.0 else {
            return Ok(io::stdout().write_all(bytes).and_then(|()| io::stdout().flush())?);
        };
        file.save(bytes)
    }
}

enum Cells {
    Numbers(Vec<f64>),
    Text(Vec<String>),
}

/// Named columns of equal length.
pub struct Sheet {
    rows: usize,
    taken: HashSet<String>,
    columns: Vec<(String, Cells)>,
}

impl Sheet {
    /// A sheet in which the `reserved` names are spoken for.
    pub fn new<'a>(rows: usize, reserved: impl Iterator<Item = &'a String>) -> Self {
        Self { rows, taken: reserved.cloned().collect(), columns: Vec::new() }
    }

    /// Takes `name`, with as many underscores before it as make it differ from every other.
    pub fn unused(&mut self, name: &str) -> String {
        let mut name = name.to_owned();
        while !self.taken.insert(name.clone()) {
            name.insert(0, '_');
        }
        name
    }

    pub fn numbers(&mut self, name: String, cells: Vec<f64>) {
        self.columns.push((name, Cells::Numbers(cells)));
    }

    pub fn text(&mut self, name: String, cells: Vec<String>) {
        self.columns.push((name, Cells::Text(cells)));
    }

    pub fn csv(&self) -> Result<Vec<u8>> {
        let mut csv = CsvWriter::new(Vec::new());
        self.columns.iter().try_for_each(|(name, _)| csv.text(name))?;
        csv.end_row()?;
        for row in 0..self.rows {
            self.columns.iter().try_for_each(|(_, cells)| match cells {
                Cells::Numbers(cells) => csv.number(cells[row]),
                Cells::Text(cells) => csv.text(&cells[row]),
            })?;
            csv.end_row()?;
        }
        Ok(csv.finish()?)
    }
}
