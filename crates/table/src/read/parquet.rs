//! Parquet files as a source of rows.

use std::{fmt::Display, fs::File};

use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit},
    column::reader::{ColumnReader, ColumnReaderImpl},
    data_type::DataType,
    file::reader::{FileReader, SerializedFileReader},
    schema::types::ColumnDescriptor,
};

use super::{
    record::{Framing, Opened, Record, RowSource, Slot},
    without_panics,
};
use crate::{
    base::{Error, Result, limits, some_of},
    cell::{calendar::DAY, time::spell_time},
};

/// About this many cells are decoded at a time.
const BLOCK_CELLS: usize = 1 << 16;

pub(super) fn open(file: File, name: &str) -> Result<Opened> {
    without_panics(damaged, || open_checked(file, name)).map_err(|error| error.within(name))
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

fn open_checked(file: File, name: &str) -> Result<Opened> {
    let file = SerializedFileReader::new(file).map_err(damaged)?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    limits::COLUMNS.check(schema.num_columns() as u64)?;
    let (leaves, lists): (Vec<usize>, _) =
        (0..schema.num_columns()).partition(|&leaf| schema.column(leaf).max_rep_level() == 0);
    let skipped =
        some_of(lists.iter().map(|&leaf| format!("{:?}", schema.get_column_root(leaf).name())), lists.len());
    let notice = (!lists.is_empty()).then(|| format!("left out the columns that hold lists: {skipped}"));
    let names = leaves.iter().map(|&leaf| schema.column(leaf).path().string()).collect();
    let (readers, block) = Default::default();
    let source = RowGroups {
        file,
        leaves,
        next_group: 0,
        readers,
        left: 0,
        block,
        taken: 0,
        line: 0,
        name: name.into(),
    };
    let notices = Vec::from_iter(notice);
    Ok(Opened { source: Box::new(source), framing: Framing::Named(names), place: name.to_owned(), notices })
}

struct RowGroups {
    file: SerializedFileReader<File>,
    /// The columns that hold one value per row.
    leaves: Vec<usize>,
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
            let readers = self.leaves.iter().map(|&leaf| group.get_column_reader(leaf).map_err(damaged));
            self.readers = readers.collect::<Result<_>>()?;
            self.left = group.metadata().num_rows().try_into().map_err(damaged)?;
            self.next_group += 1;
        }
        let rows = self.left.min((BLOCK_CELLS / self.leaves.len().max(1)).clamp(16, 256));
        self.block.resize_with(rows, Record::default);
        self.block.iter_mut().for_each(Record::clear);
        (self.left, self.taken) = (self.left - rows, 0);
        let schema = self.file.metadata().file_metadata().schema_descr();
        for (reader, &leaf) in self.readers.iter_mut().zip(&self.leaves) {
            decode_column(reader, &schema.column(leaf), &mut self.block)?;
        }
        Ok(())
    }
}

/// Adds one column's cell to each of `rows`.
fn decode_column(reader: &mut ColumnReader, column: &ColumnDescriptor, rows: &mut [Record]) -> Result<()> {
    let logical = Logical::of(column);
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
            Logical::Ticks(1e6).whole(record, value.to_micros().into());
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

/// What a column's stored integers or bytes stand for.
#[derive(Clone, Copy, PartialEq)]
enum Logical {
    Plain,
    Unsigned,
    /// A number with this many decimal places.
    Decimal(i32),
    HalfFloat,
    Days,
    /// A time, with this many to the second.
    Ticks(f64),
}

impl Logical {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time) | LogicalType::Time(time)), _) => match time.unit {
                TimeUnit::MILLIS => Self::Ticks(1e3),
                TimeUnit::MICROS => Self::Ticks(1e6),
                TimeUnit::NANOS => Self::Ticks(1e9),
            },
            (Some(LogicalType::Float16), _) => Self::HalfFloat,
            (_, Old::TIMESTAMP_MILLIS | Old::TIME_MILLIS) => Self::Ticks(1e3),
            (_, Old::TIMESTAMP_MICROS | Old::TIME_MICROS) => Self::Ticks(1e6),
            (_, Old::DATE) => Self::Days,
            (_, Old::DECIMAL) => Self::Decimal(column.type_scale()),
            (_, Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    fn whole(self, record: &mut Record, value: i128) {
        match self {
            Self::Days => record.push_text(&spell_time(value as f64 * DAY)),
            Self::Ticks(rate) => {
                let (seconds, ticks) = (value.div_euclid(rate as i128), value.rem_euclid(rate as i128));
                record.push_text(&spell_time(seconds as f64 + ticks as f64 / rate));
            }
            Self::Decimal(places) => record.slots.push(Slot::Number(value as f64 / 10f64.powi(places))),
            // As text, a long identifier keeps the digits that a float would lose.
            _ if value.unsigned_abs() > 1 << 53 => record.push_text(&value.to_string()),
            _ => record.slots.push(Slot::Number(value as f64)),
        }
    }

    fn bytes(self, record: &mut Record, bytes: &[u8]) {
        match (self, bytes) {
            (Self::HalfFloat, &[low, high]) => {
                record.slots.push(Slot::Number(half::f16::from_le_bytes([low, high]).to_f64()));
            }
            (Self::Decimal(_), [first, rest @ ..]) => {
                self.whole(
                    record,
                    rest.iter().fold((*first as i8).into(), |sum, &byte| sum << 8 | i128::from(byte)),
                );
            }
            _ => match str::from_utf8(bytes) {
                Ok(text) => record.push_text(text),
                Err(_) => record.push_text(&bytes.escape_ascii().to_string()),
            },
        }
    }
}
