//! The rows of data in a file, without the titles, repeated headers, totals and notes around them.

use std::collections::{BTreeMap, VecDeque};

use super::{
    dialect::commonest,
    header::{Start, Top},
    layout::{Layout, header_names},
    record::{Framing, Opened, Record},
};
use crate::{
    base::{Error, Result, quoted, some_of},
    cell::Look,
    parse::options::ReadOptions,
};

/// The layout is worked out from the first rows, up to this many rows or cells.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_SIZE: usize = 1 << 20;
/// A longer run of rows that look like notes is data.
const MOST_NOTES: usize = 20;
const TOTALS: [&str; 11] =
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "итого", "合计", "合計"];

/// Why a row is not data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Skip {
    Title,
    Units,
    Empty,
    Header,
    Note,
    Total,
}

impl Skip {
    fn words(self) -> &'static str {
        match self {
            Self::Title => "text above the table",
            Self::Units => "the units below the header",
            Self::Empty => "rows of empty cells",
            Self::Header => "a repeat of the header",
            Self::Note => "text that is not a row of the table",
            Self::Total => "the totals",
        }
    }
}

/// Gives a file's rows of data.
pub(super) struct Body {
    pub(super) file: Opened,
    pub(super) layout: Layout,
    header: Option<Record>,
    holds_values: Vec<bool>,
    /// The cells that a row must have.
    least_cells: usize,
    /// Rows taken from the source and not judged yet.
    sample: VecDeque<Record>,
    /// Rows that are data only if more data follows them.
    doubtful: Vec<(Record, Option<Skip>)>,
    /// Rows known to be data.
    ready: VecDeque<Record>,
    /// Whether "Total" has turned out to be an ordinary category.
    total_is_data: bool,
    /// The count of the rows skipped for each reason, and the first few of their lines.
    skipped: BTreeMap<Skip, (usize, Vec<usize>)>,
    /// The first line with something in a column that was left out as empty.
    unnamed_cell: Option<usize>,
    /// The first line that stops before empty columns.
    short_row: Option<usize>,
}

impl Body {
    pub(super) fn new(file: Opened, options: &ReadOptions) -> Result<Self> {
        let layout = Layout { names: Vec::new(), index: None, notices: Vec::new() };
        let (header, holds_values, least_cells, sample, doubtful, ready) = Default::default();
        let (total_is_data, skipped, unnamed_cell, short_row) = Default::default();
        let mut body = Self {
            file,
            layout,
            header,
            holds_values,
            least_cells,
            sample,
            doubtful,
            ready,
            total_is_data,
            skipped,
            unnamed_cell,
            short_row,
        };
        let (mut rows, mut size, mut record) = (Vec::new(), 0, Record::default());
        while rows.len() < SAMPLE_ROWS
            && (size < SAMPLE_SIZE || rows.len() < 4)
            && body.next_filled(&mut record)?
        {
            size += record.len() + record.text.len() / 16;
            rows.push(std::mem::take(&mut record));
        }
        body.lay_out(rows, options).map_err(|error| error.within(&body.file.place))?;
        Ok(body)
    }

    fn lay_out(&mut self, mut rows: Vec<Record>, options: &ReadOptions) -> Result<()> {
        if let Framing::Named(names) = &self.file.framing {
            self.layout = Layout::named(names.clone(), &rows, &self.file.framing, options);
            self.ready = rows.into();
            return Ok(());
        }
        if rows.is_empty() {
            return Err(Error::input("it is empty"));
        }
        let top = Top::new(&rows);
        let start = top.start(options);
        let (Start::Header(first) | Start::Data(first)) = start;
        let has_units = start == Start::Header(first) && top.is_units(first + 1);
        self.holds_values = top.holds_values;
        rows.drain(..first).for_each(|title| self.skip(Skip::Title, &title));
        if start == Start::Header(first) {
            let header = rows.remove(0);
            if has_units {
                self.skip(Skip::Units, &rows.remove(0));
            }
            self.layout = Layout::named(header_names(&header), &rows, &self.file.framing, options);
            self.header = Some(header);
        } else {
            let lengths = rows.iter().map(Record::len);
            let length =
                if matches!(self.file.framing, Framing::Grid) { lengths.max() } else { commonest(lengths) };
            self.layout = Layout::unnamed(&rows, length.unwrap_or_default(), options)?;
        }
        if matches!(self.file.framing, Framing::Lines(_)) {
            // Some programs write the separators of empty last columns in only some rows.
            let width = self.layout.width();
            let filled = rows.iter().map(Record::extent).max().unwrap_or_default();
            let some_are_full = rows.iter().any(|row| row.len() >= width);
            self.least_cells = if some_are_full { filled.min(width) } else { width };
        }
        self.sample = rows.into();
        Ok(())
    }

    /// Overwrites `record` with the next row of data, or returns false after the last.
    pub(super) fn read(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            if let Some(next) = self.ready.pop_front() {
                *record = next;
                return self.check_width(record).map(|()| true);
            }
            if let Some(next) = self.sample.pop_front() {
                *record = next;
            } else if !self.next_filled(record)? {
                if self.doubtful.is_empty() {
                    return Ok(false);
                }
                self.end_section(None);
                continue;
            }
            if matches!(self.file.framing, Framing::Named(_)) || self.is_data_now(record) {
                return self.check_width(record).map(|()| true);
            }
        }
    }

    /// Skips `record` or queues it, unless it is data and next in turn.
    fn is_data_now(&mut self, record: &mut Record) -> bool {
        let mut filled = record.filled();
        let first = filled.next().unwrap_or_default();
        let lone = filled.next().is_none() && self.layout.names.len() > 1;
        drop(filled);
        let label = record.cell(first);
        if self.repeats_header(record) {
            self.end_section(Some(Skip::Note));
            self.skip(Skip::Header, record);
        } else if record.len() < self.least_cells
            && (label.starts_with("# ") || lone && label.starts_with(['#', '`']))
        {
            self.skip(Skip::Note, record);
        } else if self.doubtful.len() < MOST_NOTES && !self.total_is_data && is_total(&label) {
            self.doubtful.push((std::mem::take(record), Some(Skip::Total)));
        } else if self.doubtful.len() < MOST_NOTES && lone && record.look(first) == Look::Word {
            let misplaced = record.len() < self.least_cells || self.holds_values.get(first) == Some(&true);
            let reason = (label.contains(": ") || misplaced && label.contains(' ')).then_some(Skip::Note);
            self.doubtful.push((std::mem::take(record), reason));
        } else if self.doubtful.is_empty() {
            return true;
        } else {
            self.total_is_data |= self.doubtful.iter().any(|(_, reason)| *reason == Some(Skip::Total));
            self.ready.extend(self.doubtful.drain(..).map(|(row, _)| row).chain([std::mem::take(record)]));
        }
        false
    }

    fn repeats_header(&self, record: &Record) -> bool {
        // A header of numbers, or of one word, could also be a row of data.
        self.header.as_ref().is_some_and(|header| {
            (0..header.len()).all(|column| record.cell(column) == header.cell(column))
                && header.filled().filter(|&column| header.look(column) == Look::Word).count()
                    > usize::from(!self.holds_values.contains(&true))
        })
    }

    /// Decides the doubtful rows when no data follows them. `otherwise` is the fate of those that may be data.
    fn end_section(&mut self, otherwise: Option<Skip>) {
        for (record, reason) in std::mem::take(&mut self.doubtful) {
            match reason.or(otherwise) {
                Some(reason) => self.skip(reason, &record),
                None => self.ready.push_back(record),
            }
        }
    }

    /// Reads the source up to its next row that is not empty.
    fn next_filled(&mut self, record: &mut Record) -> Result<bool> {
        while self.file.source.read(record)? {
            // In a file of one column, a pair of quotes is how a blank cell differs from an empty line.
            let lone_blank = record.quoted && matches!(self.file.framing, Framing::Lines(None));
            if record.filled().next().is_some()
                || lone_blank
                || matches!(self.file.framing, Framing::Named(_))
            {
                return Ok(true);
            }
            if record.len() > 1 {
                self.skip(Skip::Empty, record);
            }
        }
        Ok(false)
    }

    fn check_width(&mut self, record: &Record) -> Result<()> {
        let names = &self.layout.names;
        let too_long = record.len() > names.len() && record.extent() > names.len();
        if record.len() < self.least_cells || (too_long && matches!(self.file.framing, Framing::Lines(_))) {
            return Err(self.wrong_width(record));
        }
        if self.least_cells > 0 && record.len() < names.len() && record.len() < self.layout.width() {
            self.short_row.get_or_insert(record.line);
        }
        let is_lost =
            |at: usize| names[at].is_none() && Some(at) != self.layout.index && record.is_filled(at);
        if too_long || (0..names.len()).any(is_lost) {
            self.unnamed_cell.get_or_insert(record.line);
        }
        Ok(())
    }

    fn wrong_width(&self, record: &Record) -> Error {
        let (cells, width) = (record.len(), self.layout.width());
        let remedy = if cells < width {
            "add the missing separators, or check that the file is not cut short"
        } else {
            "put quotes around a cell that holds the separator"
        };
        let separator = match self.file.framing {
            Framing::Lines(Some(separator)) => format!("{separator:?}"),
            _ => "nothing".to_owned(),
        };
        Error::input(format!(
            "the row that starts with {} has {cells} cell{} but the table has {width} columns; {remedy}. If cells are \
             not separated by {separator}, pass --separator",
            quoted(&record.cell(0)),
            if cells == 1 { "" } else { "s" },
        ))
        .within(format_args!("{}, line {}", self.file.place, record.line)).with_row(record.line)
    }

    fn skip(&mut self, reason: Skip, record: &Record) {
        let (count, lines) = self.skipped.entry(reason).or_default();
        *count += 1;
        if lines.len() < MOST_NOTES {
            lines.push(record.line);
        }
    }

    /// What has not been told yet. Skipped rows are told once, at the `end`.
    pub(super) fn take_notices(&mut self, end: bool) -> Vec<String> {
        let mut notices = std::mem::take(&mut self.file.notices);
        notices.extend(self.file.source.take_notice());
        notices.append(&mut self.layout.notices);
        if end {
            let word = self.file.row_word();
            for (reason, (count, lines)) in std::mem::take(&mut self.skipped) {
                let (lines, plural) =
                    (some_of(lines.iter().map(usize::to_string), count), if count > 1 { "s" } else { "" });
                notices.push(format!("skipped {} ({word}{plural} {lines})", reason.words()));
            }
            let lost = |line| format!("left out cells in columns that have no name (from {word} {line})");
            notices.extend(self.unnamed_cell.take().map(lost));
            let short = |line| {
                format!("rows that stop before the empty last columns are blank there (from line {line})")
            };
            notices.extend(self.short_row.take().map(short));
        }
        notices
    }
}

fn is_total(label: &str) -> bool {
    let word = label.strip_suffix(':').unwrap_or(label);
    word.starts_with(char::is_alphabetic)
        && TOTALS.iter().any(|total| total.len() == word.len() && word.to_lowercase() == *total)
}
