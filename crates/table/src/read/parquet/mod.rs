//! Parquet files as a source of rows.

mod folder;
mod logical;
mod metadata;

use std::{fmt::Display, fs::File};

use parquet::{
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::DataType,
    file::reader::{FileReader, SerializedFileReader},
    schema::types::ColumnDescriptor,
};

pub(super) use self::folder::open_folder;
use self::{logical::Logical, metadata::Metadata};
use super::{
    record::{Framing, Opened, Record, RowSource, Slot},
    without_panics,
};
use crate::{
    base::{Error, Notice, Result, limits, some_of},
    parse::options::ReadOptions,
};

/// About this many cells are decoded at a time.
const BLOCK_CELLS: usize = 1 << 16;

pub(super) fn open(file: File, name: &str, options: &ReadOptions) -> Result<Opened> {
    without_panics(damaged, || open_checked(file, name, options)).map_err(|error| error.within(name))
}

fn damaged(cause: impl Display) -> Error {
    if cause.to_string().contains("Disabled feature") {
        return Error::input(
            "the Parquet file's compression is not supported; save it with snappy, zstd, gzip or lz4",
        );
    }
    Error::input(format!(
        "the Parquet file is damaged, cut short or of an unknown kind ({cause}); save it again"
    ))
}

fn open_checked(file: File, name: &str, options: &ReadOptions) -> Result<Opened> {
    let file = SerializedFileReader::new(file).map_err(damaged)?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    limits::COLUMNS.check(schema.num_columns() as u64)?;
    let metadata = Metadata::of(file.metadata().file_metadata()).map_err(damaged)?;
    let (mut leaves, mut names, mut declared) = (Vec::new(), Vec::new(), Vec::new());
    let (mut unread, mut as_stored) = (Vec::new(), Vec::new());
    for (leaf, column) in schema.columns().iter().enumerate() {
        let Some(mut logical) = Logical::of(column, metadata.of_column(column)) else {
            unread.push(format!("{:?}", schema.get_column_root(leaf).name()));
            continue;
        };
        let name = column.path().string();
        if options.parquet_as_stored
            && let Some(stored) = logical.as_stored(column)
        {
            as_stored.push(format!("{name:?}"));
            logical = stored;
        }
        leaves.push((leaf, logical));
        names.push(name);
        declared.push(metadata.declared(column));
    }
    let notice = |names: Vec<String>, before: &str, after: &str| {
        let count = names.len();
        (count > 0).then(|| format!("{before} {}{after}", some_of(names, count)))
    };
    let notices = [
        notice(unread, "left out the columns that hold lists or spans of months:", "").map(Notice::loss),
        notice(
            as_stored,
            "a model of format 1 reads durations, periods and UUIDs as they are stored, here in",
            "; that is wrong unless it was fitted to such a file, so fit it again",
        )
        .map(Notice::from),
    ];
    let (next_group, readers, left, block, taken, line) = Default::default();
    let source = RowGroups { file, leaves, next_group, readers, left, block, taken, line, name: name.into() };
    let notices = notices.into_iter().flatten().collect();
    Ok(Opened { notices, declared, ..Opened::new(source, Framing::Named(names), name) })
}

struct RowGroups {
    file: SerializedFileReader<File>,
    /// The columns that hold one value per row.
    leaves: Vec<(usize, Logical)>,
    next_group: usize,
    readers: Vec<ColumnReader>,
    /// The rows of the current group that are still to be decoded.
    left: usize,
    block: Vec<Record>,
    taken: usize,
    line: usize,
    name: String,
}

impl RowSource for RowGroups {
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        if self.taken == self.block.len() {
            without_panics(damaged, || self.decode_block()).map_err(|error| error.within(&self.name))?;
        }
        let Some(next) = self.block.get_mut(self.taken) else { return Ok(false) };
        std::mem::swap(record, next);
        (self.taken, self.line) = (self.taken + 1, self.line + 1);
        record.line = self.line;
        Ok(true)
    }

    fn rows(&self) -> Option<u64> {
        self.file.metadata().file_metadata().num_rows().try_into().ok()
    }
}

impl RowGroups {
    fn decode_block(&mut self) -> Result<()> {
        while self.left == 0 && self.next_group < self.file.num_row_groups() {
            let group = self.file.get_row_group(self.next_group).map_err(damaged)?;
            for chunk in group.metadata().columns() {
                let [packed, unpacked] =
                    [chunk.compressed_size(), chunk.uncompressed_size()].map(i64::unsigned_abs);
                limits::unpacked_from(packed).check(unpacked)?;
            }
            let readers = self.leaves.iter().map(|&(leaf, _)| group.get_column_reader(leaf).map_err(damaged));
            self.readers = readers.collect::<Result<_>>()?;
            self.left = group.metadata().num_rows().try_into().map_err(damaged)?;
            self.next_group += 1;
        }
        let rows = self.left.min((BLOCK_CELLS / self.leaves.len().max(1)).clamp(16, 256));
        self.block.resize_with(rows, Record::default);
        self.block.iter_mut().for_each(Record::clear);
        (self.left, self.taken) = (self.left - rows, 0);
        let schema = self.file.metadata().file_metadata().schema_descr();
        for (reader, &(leaf, logical)) in self.readers.iter_mut().zip(&self.leaves) {
            decode_column(reader, &schema.column(leaf), logical, &mut self.block)?;
        }
        Ok(())
    }
}

/// Adds one column's cell to each of `rows`.
fn decode_column(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    logical: Logical,
    rows: &mut [Record],
) -> Result<()> {
    let number = |record: &mut Record, value: f64| record.slots.push(Slot::Number(value));
    match reader {
        ColumnReader::BoolColumnReader(reader) => decode(reader, column, rows, |record, &truth| {
            record.push_text(if truth { "true" } else { "false" })
        }),
        ColumnReader::Int32ColumnReader(reader) => decode(reader, column, rows, |record, &value| {
            logical.whole(
                record,
                if logical == Logical::Unsigned { (value as u32).into() } else { value.into() },
            );
        }),
        ColumnReader::Int64ColumnReader(reader) => decode(reader, column, rows, |record, &value| {
            logical.whole(
                record,
                if logical == Logical::Unsigned { (value as u64).into() } else { value.into() },
            );
        }),
        ColumnReader::Int96ColumnReader(reader) => decode(reader, column, rows, |record, value| {
            Logical::Ticks(1_000_000).whole(record, value.to_micros().into());
        }),
        ColumnReader::FloatColumnReader(reader) => {
            decode(reader, column, rows, |row, &x| number(row, x.into()))
        }
        ColumnReader::DoubleColumnReader(reader) => decode(reader, column, rows, |row, &x| number(row, x)),
        ColumnReader::ByteArrayColumnReader(reader) => {
            decode(reader, column, rows, |record, value| logical.bytes(record, value.data()))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            decode(reader, column, rows, |record, value| logical.bytes(record, value.data()))
        }
    }
}

fn decode<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    column: &ColumnDescriptor,
    rows: &mut [Record],
    add: impl Fn(&mut Record, &T::T),
) -> Result<()> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    let (count, ..) =
        reader.read_records(rows.len(), Some(&mut levels), None, &mut values).map_err(damaged)?;
    if count != rows.len() {
        return Err(damaged(format_args!("column {:?} ends early", column.name())));
    }
    let mut values = values.iter();
    for (row, record) in rows.iter_mut().enumerate() {
        let present = levels.get(row).is_none_or(|&level| level == column.max_def_level());
        let before = record.text.len();
        match present.then(|| values.next()).flatten() {
            Some(value) => add(record, value),
            None => record.push_text(""),
        }
        limits::CELL_BYTES.check((record.text.len() - before) as u64)?;
        limits::ROW_BYTES.check(record.text.len() as u64)?;
    }
    Ok(())
}
