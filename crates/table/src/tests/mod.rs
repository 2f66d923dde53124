//! Tests of reading and writing, through whole files.

mod cells;
mod codes;
mod dialects;
mod faults;
mod formats;
mod fuzz;
mod remedies;
mod streaming;
mod totals;
mod workbooks;
mod writing;

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use tempfile::NamedTempFile;

use super::{Column, Kind, ReadOptions, Table, TableReader, Values};
use crate::Result;

fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table> {
    Table::read(file(bytes), options)
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(bytes, &ReadOptions::default()).unwrap()
}

fn batches(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Vec<Table>> {
    let file = file(bytes);
    let mut reader = TableReader::open(&file, options)?;
    std::iter::from_fn(|| reader.next_batch().transpose()).collect()
}

/// A tab-separated file whose column `x` has `cells`.
fn column_of(cells: impl IntoIterator<Item = impl ToString>) -> String {
    cells.into_iter().fold("n\tx\n".to_owned(), |text, cell| text + "1\t" + &cell.to_string() + "\n")
}

/// The options that a model fitted to `table` would give, with its last column as the target.
fn after_fit(table: &Table) -> ReadOptions {
    let mut columns: Vec<_> =
        table.columns().iter().map(|it| (it.name().to_owned(), Some(it.kind()))).collect();
    let target = columns.last_mut().unwrap();
    target.1 = None;
    let targets = vec![target.0.clone()];
    ReadOptions::default().after_training(columns, targets, table.conventions())
}

/// A table as text that shows names, kinds and cells: `x#[1|2] when@[2024-01-31|] label[a|b]`.
fn shown(table: &Table) -> String {
    table.columns().iter().map(shown_column).collect::<Vec<_>>().join(" ")
}

fn shown_column(column: &Column) -> String {
    let sign = match column.kind() {
        Kind::Number => "#",
        Kind::Time => "@",
        Kind::Text => "",
    };
    let cells: Vec<_> = (0..column.rows()).map(|row| column.cell(row)).collect();
    format!("{}{sign}[{}]", column.name(), cells.join("|"))
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, parts: &[&str]) {
    let error = result.err().expect("it should be refused");
    assert_eq!(error.kind(), crate::ErrorKind::Input, "{error}");
    for part in parts {
        assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
    }
}

#[track_caller]
fn assert_noticed(table: &Table, part: &str) {
    assert!(table.notices().iter().any(|notice| notice.contains(part)), "{part:?} in {:?}", table.notices());
}
