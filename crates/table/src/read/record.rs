//! One row of a file, and the sources that give rows.

use std::{borrow::Cow, io, ops::Range};

use crate::{
    base::{Error, ErrorKind, Notice, Result, limits, unpadded},
    cell::{Look, spell_number, time::spell_time},
};

/// A file format. A new one implements this and takes a line in `input::open`.
pub(super) trait RowSource: Send {
    /// Overwrites `record` with the next row, or returns false after the last.
    fn read(&mut self, record: &mut Record) -> Result<bool>;

    /// The number of rows, if the file states it.
    fn rows(&self) -> Option<u64> {
        None
    }

    /// Something that was assumed on the way and has not been told yet.
    fn take_notice(&mut self) -> Option<String> {
        None
    }
}

/// A failed read as an [`Error`], which it may already carry.
pub(super) fn read_error(cause: io::Error) -> Error {
    let described =
        |cause: io::Error| Error::new(ErrorKind::Io(cause.kind()), format!("cannot read it: {cause}"));
    cause.downcast().unwrap_or_else(described)
}

/// How a source's rows relate to its columns.
pub(super) enum Framing {
    /// Lines split at this separator, if any. A row of the wrong length is a fault.
    Lines(Option<char>),
    /// A sheet, whose rows stop at their last filled cell.
    Grid,
    /// Columns with these names, and nothing but data in the rows.
    Named(Vec<String>),
}

/// A source that is ready to give its first row.
pub(super) struct Opened {
    pub(super) source: Box<dyn RowSource>,
    pub(super) framing: Framing,
    /// The file in messages, with its sheet if it has one.
    pub(super) place: String,
    pub(super) notices: Vec<Notice>,
    /// For each cell of a row, as far as the file says anything.
    pub(super) declared: Vec<Declared>,
}

/// What a file says of a column, apart from its cells.
#[derive(Clone, Default)]
pub(super) struct Declared {
    pub(super) is_categories: bool,
    /// Whether it labels the rows.
    pub(super) is_index: bool,
    pub(super) unit: String,
    /// The name of the zone of its times, which are given in UTC.
    pub(super) zone: Option<String>,
}

impl Opened {
    pub(super) fn new(source: impl RowSource + 'static, framing: Framing, place: &str) -> Self {
        Self {
            source: Box::new(source),
            framing,
            place: place.into(),
            notices: Vec::new(),
            declared: Vec::new(),
        }
    }

    /// What this source's rows are called in messages.
    pub(super) fn row_word(&self) -> &'static str {
        if matches!(self.framing, Framing::Lines(_)) { "line" } else { "row" }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Slot {
    /// Where the cell starts and ends in the record's text.
    Text(u32, u32),
    Number(f64),
    /// A duration.
    Seconds(f64),
    /// Seconds that are a time of day, unless the column is known to hold durations.
    Clock(f64),
}

/// The cells of one row.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub(super) text: String,
    pub(super) slots: Vec<Slot>,
    /// The line or row that it starts on, from 1.
    pub(super) line: usize,
    /// Whether any cell was in quotes.
    pub(super) quoted: bool,
    /// Whether an empty row lies just above it.
    pub(super) follows_gap: bool,
    /// The runs of cells that are merged into their first.
    pub(super) merged: Vec<Range<usize>>,
}

impl Record {
    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.slots.clear();
        self.merged.clear();
        self.quoted = false;
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn push_text(&mut self, cell: &str) {
        let start = self.text.len() as u32;
        self.text.push_str(cell);
        self.slots.push(Slot::Text(start, self.text.len() as u32));
    }

    /// Moves the last cell to `position`, in place of what is there.
    pub(super) fn move_last_to(&mut self, position: usize) {
        let last = self.slots.pop().unwrap_or(Slot::Text(0, 0));
        self.slots.resize(self.len().max(position + 1), Slot::Text(0, 0));
        self.slots[position] = last;
    }

    /// The unpadded cell at `position`, which is empty past the end.
    pub(super) fn cell(&self, position: usize) -> Cow<'_, str> {
        match self.slots.get(position) {
            Some(&Slot::Text(start, end)) => unpadded(&self.text[start as usize..end as usize]).into(),
            Some(&(Slot::Number(number) | Slot::Seconds(number))) => spell_number(number).into(),
            Some(&Slot::Clock(seconds)) => spell_time(seconds).into(),
            None => "".into(),
        }
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.len()).map(|position| self.cell(position))
    }

    pub(super) fn look(&self, position: usize) -> Look {
        match self.slots.get(position) {
            Some(Slot::Number(_) | Slot::Seconds(_)) => Look::Number,
            _ => Look::of(&self.cell(position)),
        }
    }

    pub(super) fn is_filled(&self, position: usize) -> bool {
        matches!(self.slots.get(position), Some(Slot::Number(_) | Slot::Seconds(_)))
            || !self.cell(position).is_empty()
    }

    /// The positions of the cells that hold something.
    pub(super) fn filled(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.len()).filter(|&position| self.is_filled(position))
    }

    /// The number of cells up to the last that holds something.
    pub(super) fn extent(&self) -> usize {
        self.filled().next_back().map_or(0, |last| last + 1)
    }

    /// The first cell that holds something.
    pub(super) fn label(&self) -> Cow<'_, str> {
        self.cell(self.filled().next().unwrap_or_default())
    }

    pub(super) fn check_limits(&self) -> Result<()> {
        limits::COLUMNS.check(self.len() as u64)?;
        if self.text.len() as u64 > limits::CELL_BYTES.most {
            self.cells().try_for_each(|cell| limits::CELL_BYTES.check(cell.len() as u64))?;
        }
        limits::ROW_BYTES.check(self.text.len() as u64)
    }
}
