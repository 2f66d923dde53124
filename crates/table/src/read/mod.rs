//! Reading a file into tables, whole or in batches.
//!
//! `input` picks a format, which gives rows. `body` keeps those that are data, with `comments`, `header` and `layout`
//! to name the columns, `sections` to notice a second table and `totals` to check the last rows. Their cells go to `parse`.

mod backlog;
mod body;
mod comments;
mod decode;
mod delimited;
mod dialect;
mod header;
mod input;
mod layout;
mod parquet;
mod record;
mod sections;
mod skipped;
mod split;
mod totals;
mod workbook;

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::Arc,
};

pub use self::totals::is_total;
use self::{
    backlog::Backlog,
    body::{Body, Row},
    record::{Framing, Opened, Record},
    skipped::Skip,
    totals::Sums,
};
use crate::{
    base::{Error, Result, limits},
    cell::{DecimalMark, Kind},
    frame::{Names, Origin, Table},
    parse::{
        builder::ColumnBuilder,
        choice::{self, Hints},
        comma_codes,
        notices::ColumnNotices,
        options::{ReadOptions, Request, requests},
    },
};

/// A batch ends at the first of these.
const BATCH_ROWS: usize = 4096;
const BATCH_CELLS: usize = 1 << 20;
const BATCH_BYTES: usize = 64 << 20;
/// A batch grows up to this many cells while later rows might settle a date order or a decimal mark.
const LOOKAHEAD_CELLS: usize = 1 << 21;
/// Cells are kept as they are spelled up to about this many, before their columns' notations are first judged.
const FIRST_LOOK_CELLS: usize = 1 << 15;

impl Table {
    /// Reads delimited text, a workbook or Parquet, any of them in gzip, or a folder of Parquet parts. The path `-`
    /// is standard input.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        TableReader::open(path, options)?.whole(options.threads)
    }
}

/// Reads a file a batch of rows at a time, in constant memory.
pub struct TableReader {
    body: Body,
    /// The next row, unless the file has ended.
    next: Option<Record>,
    names: Vec<String>,
    /// The place of each column in a row.
    positions: Vec<usize>,
    columns: Vec<ColumnBuilder>,
    backlog: Backlog,
    /// Every column of the file, read or not.
    all_names: Arc<Names>,
    hints: Hints,
    notices: ColumnNotices,
    missing: Vec<String>,
    sums: Sums,
    has_ended: bool,
}

impl fmt::Debug for TableReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableReader").field("file", &self.body.file.place).finish_non_exhaustive()
    }
}

impl TableReader {
    /// Opens a file and finds its columns. The path `-` is standard input.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::new(input::open(path.as_ref(), options)?, options)
    }

    fn new(file: Opened, options: &ReadOptions) -> Result<Self> {
        let usual_mark = match file.framing {
            Framing::Lines(Some(',')) | Framing::Named(_) => Some(DecimalMark::Point),
            Framing::Lines(Some(';')) => Some(DecimalMark::Comma),
            _ => None,
        };
        let mut body = Body::new(file, options)?;
        let named = body.layout.names.iter().enumerate().filter_map(|(at, name)| Some((at, name.clone()?)));
        let (places, all_names): (Vec<usize>, Vec<String>) = named.unzip();
        let mut all_names = Names::new(all_names);
        all_names.doubt = body.file.source.take_notice();
        body.file.notices.extend(all_names.doubt.clone().map(Into::into));
        let all_names = Arc::new(all_names);
        let requests = requests(options, &all_names).map_err(|error| error.within(&body.file.place))?;
        let (mut names, mut positions, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for ((request, position), name) in requests.into_iter().zip(places).zip(all_names.all()) {
            if let Some(mut request) = request.or(options.schema.is_none().then(Request::default)) {
                let declared = body.file.declared.get(position).cloned().unwrap_or_default();
                request.kind = request.kind.or(declared.is_categories.then_some(Kind::Text));
                let mut cells = ColumnBuilder::new(name.clone(), request, &body.missing);
                (cells.unit, cells.zone) = (declared.unit, declared.zone);
                names.push(name.clone());
                positions.push(position);
                columns.push(cells);
            }
        }
        let (next, hints, missing) =
            (Some(Record::default()), Hints::new(options, usual_mark), options.missing.clone());
        let (notices, sums, has_ended) = Default::default();
        let mut reader = Self {
            body,
            next,
            names,
            positions,
            columns,
            backlog: Backlog::default(),
            all_names,
            hints,
            notices,
            missing,
            sums,
            has_ended,
        };
        reader.advance(0)?;
        Ok(reader)
    }

    /// Moves `next` to the next row of data, when the batch holds `rows`.
    fn advance(&mut self, rows: usize) -> Result<()> {
        while let Some(record) = &mut self.next {
            match self.body.read(record)? {
                None => self.next = None,
                Some(Row::Data) => break,
                Some(row) => {
                    self.backlog.flush(&mut self.columns, &self.positions);
                    self.sums.catch_up(&self.columns, rows);
                    if row == Row::Header {
                        self.sums.start_section();
                    } else if self.sums.add_up_to(record, &self.positions) {
                        self.body.skip(Skip::Total, record);
                    } else {
                        return self.body.accept_total(record);
                    }
                }
            }
        }
        Ok(())
    }

    /// The names of the columns that each batch has.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The next rows, or `None` after the last or after an error. A column keeps the kind, the decimal mark
    /// and the date order of the first batch in which it holds something.
    pub fn next_batch(&mut self) -> Result<Option<Table>> {
        if self.has_ended {
            return Ok(None);
        }
        let batch = self.batch(false);
        self.has_ended = batch.is_err() || self.next.is_none();
        // A file with no row of data may still have skipped some.
        Ok(Some(batch?).filter(|table| table.rows > 0 || !table.notices().is_empty()))
    }

    fn whole(mut self, threads: usize) -> Result<Table> {
        let place = self.body.file.place.clone();
        if self.next.is_none() {
            return Err(Error::input("it has column names but no rows").within(place));
        }
        self.check_size(self.body.stated_rows())?;
        self.backlog = Backlog::new(threads);
        self.batch(true)
    }

    fn batch(&mut self, whole: bool) -> Result<Table> {
        let width = self.columns.len().max(1);
        let batch_rows = (BATCH_CELLS / width).clamp(1, BATCH_ROWS);
        let mut origin = Origin::new(format!("{}, {}", self.body.file.place, self.body.file.row_word()));
        let (mut rows, mut bytes) = (0, 0);
        let mut next_look = (FIRST_LOOK_CELLS / width).max(32).min(batch_rows);
        let most_rows = limits::ROWS.most.min(limits::CELLS.most / width as u64) as usize;
        while let Some(record) = &mut self.next {
            origin.record(rows, record.line);
            (rows, bytes) = (rows + 1, bytes + record.text.len());
            self.backlog.push(record, &mut self.columns, &self.positions);
            self.advance(rows)?;
            if self.next.is_some() && (bytes > BATCH_BYTES || rows >= most_rows) {
                if !whole {
                    break;
                }
                self.backlog.flush(&mut self.columns, &self.positions);
                self.check_size(rows as u64 + 1)?;
                bytes = 0;
            }
            if rows == next_look && self.next.is_some() {
                self.backlog.flush(&mut self.columns, &self.positions);
                let settled = choice::settle(&mut self.columns, &self.hints, &mut self.notices);
                if !whole && rows >= batch_rows && (settled || rows * width >= LOOKAHEAD_CELLS) {
                    break;
                }
                next_look = if rows < batch_rows { batch_rows.min(4 * rows) } else { 4 * rows };
            }
        }
        self.backlog.flush(&mut self.columns, &self.positions);
        if self.next.is_some() {
            self.sums.catch_up(&self.columns, rows);
            self.sums.start_batch();
        }
        let settled = comma_codes::settle(&mut self.missing, &mut self.columns, &self.hints);
        self.body.file.notices.extend(settled.map_err(|error| error.within(&self.body.file.place))?);
        let mut table = choice::finish(&mut self.columns, &self.hints, origin, &mut self.notices)?;
        (table.rows, table.missing) = (rows, self.missing.clone());
        table.names_in_file = Some(Arc::clone(&self.all_names));
        table.notices.extend(self.body.take_notices(self.next.is_none()));
        table.notices.extend(self.notices.take());
        Ok(table)
    }

    fn check_size(&self, rows: u64) -> Result<()> {
        let text_bytes = self.columns.iter().map(ColumnBuilder::text_bytes).sum::<usize>();
        (limits::ROWS.check(rows))
            .and(limits::CELLS.check(rows.saturating_mul(self.columns.len() as u64)))
            .and(limits::TEXT_BYTES.check(text_bytes as u64))
            .map_err(|error| error.within(&self.body.file.place))
    }
}

/// Runs a decoder of a binary format, which may panic on a damaged file.
pub(super) fn without_panics<T>(
    damaged: impl Fn(&'static str) -> Error,
    decode: impl FnOnce() -> Result<T>,
) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(damaged("its contents contradict each other")))
}
