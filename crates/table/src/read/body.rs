//! The rows of data in a file, without the titles, repeated headers and notes around them.

use std::{collections::VecDeque, mem::take, ops::RangeInclusive, sync::Arc};

use super::{
    comments,
    dialect::commonest,
    header::{Start, Top},
    layout::{Layout, header_names},
    record::{Declared, Framing, Opened, Record, Slot},
    sections::Sections,
    skipped::{Skip, Skipped},
    totals::is_total,
};
use crate::{
    base::{Error, Notice, Result, counted, quoted},
    cell::{Look, Missing, units},
    parse::options::ReadOptions,
};

/// The layout is worked out from the first rows, up to this many rows or cells.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_SIZE: usize = 1 << 20;
/// Of the comments at the start, only the last few are kept to be judged, as one may be the header.
const KEPT_COMMENTS: usize = 20;
/// A longer run of rows that look like notes is data.
const MOST_NOTES: usize = 20;

/// What a row of the table is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Row {
    Data,
    /// The totals if it adds up, and otherwise data.
    Total,
    /// The header again, which starts a new section.
    Header,
}

/// Gives a file's rows of data.
pub(super) struct Body {
    pub(super) file: Opened,
    pub(super) layout: Layout,
    pub(super) missing: Arc<Missing>,
    /// The lines that the user allows the table.
    lines: RangeInclusive<usize>,
    /// Whether the user said where the table ends, and so that every row up to there is data.
    has_stated_end: bool,
    header: Option<Record>,
    holds_values: Vec<bool>,
    /// The cells that a row must have.
    least_cells: usize,
    /// Whether "Total" is known to be an ordinary category.
    total_is_data: bool,
    sections: Sections,
    queues: Queues,
    log: Log,
}

#[derive(Default)]
struct Queues {
    /// Rows taken from the source and not judged yet.
    sample: VecDeque<Record>,
    /// Rows that are data if more data follows them, and what they may be otherwise.
    doubtful: Vec<(Record, Option<Skip>)>,
    ready: VecDeque<(Record, Row)>,
}

/// The lines on which things were seen.
#[derive(Default)]
struct Log {
    skipped: Skipped,
    /// The last row from the source that held something, and the last row of data.
    last_filled: usize,
    last_data: usize,
    /// The first with something in a column that was left out as empty.
    unnamed_cell: Option<usize>,
    /// The first that stops before empty columns.
    short_row: Option<usize>,
}

impl Body {
    pub(super) fn new(file: Opened, options: &ReadOptions) -> Result<Self> {
        let lines = stated_lines(&file, options).map_err(|error| error.within(&file.place))?;
        let (layout, header, holds_values, least_cells, sections, queues, log) = Default::default();
        let mut body = Self {
            file,
            layout,
            missing: Arc::new(Missing::new(&options.missing)),
            lines,
            has_stated_end: options.last_row.is_some(),
            header,
            holds_values,
            least_cells,
            total_is_data: options.total_is_data,
            sections,
            queues,
            log,
        };
        let rows = body.sample(options)?;
        body.lay_out(rows, options).map_err(|error| error.within(&body.file.place))?;
        Ok(body)
    }

    /// The first rows, without the start of a long run of comments.
    fn sample(&mut self, options: &ReadOptions) -> Result<Vec<Record>> {
        let (mut rows, mut size, mut record) = (Vec::<Record>::new(), 0, Record::default());
        let mut in_comments = options.header_row.is_none() && !matches!(self.file.framing, Framing::Named(_));
        let mut has_skipped = false;
        while rows.len() < SAMPLE_ROWS
            && (size < SAMPLE_SIZE || rows.len() < 4)
            && self.next_filled(&mut record)?
        {
            in_comments &= comments::is_marked(&record.cell(0));
            if in_comments && rows.len() >= KEPT_COMMENTS && comments::is_prose(&record) {
                self.skip_title(&rows.remove(0));
                has_skipped = true;
            } else {
                size += record.len() + record.text.len() / 16;
            }
            rows.push(take(&mut record));
        }
        if in_comments && has_skipped {
            let message = "its lines all start as comments do; if they are a table, pass --header-row with its first line";
            return Err(Error::input(message).with_option("header-row").within(&self.file.place));
        }
        Ok(rows)
    }

    fn skip_title(&mut self, title: &Record) {
        self.sections.add_title(title);
        self.skip(Skip::Title, title);
    }

    fn lay_out(&mut self, mut rows: Vec<Record>, options: &ReadOptions) -> Result<()> {
        if let Framing::Named(names) = &self.file.framing {
            self.layout = Layout::named(names.clone(), &rows, &self.file, options);
            self.queues.sample = rows.into();
            return Ok(());
        }
        if let Some(line) = options.header_row.filter(|&line| rows.first().is_none_or(|row| row.line != line))
        {
            let message =
                format!("--header-row is {line}, but there is nothing on that {}", self.file.row_word());
            return Err(Error::input(message).with_option("header-row"));
        } else if rows.is_empty() {
            return Err(Error::input("it is empty"));
        }
        let blanked: Option<Vec<Record>> =
            (!self.missing.is_empty()).then(|| rows.iter().map(|row| self.blanked(row)).collect());
        let judged = blanked.as_ref().unwrap_or(&rows);
        let comments = Top::comments(judged, options);
        let top = Top::new(&judged[comments..]);
        let start = top.start(options);
        let (Start::Header(first) | Start::Data(first)) = start;
        let has_header = start == Start::Header(first);
        let (has_units, first) = (has_header && top.is_units(first + 1), comments + first);
        self.holds_values = top.holds_values;
        self.log.skipped.start_at(rows[first].line);
        rows.drain(..first).for_each(|title| self.skip_title(&title));
        if has_header {
            let header = rows.remove(0);
            if has_units {
                self.take_units(&rows.remove(0), &header);
            }
            self.start_data(&mut rows, header.line, options)?;
            self.layout = Layout::named(header_names(&header), &rows, &self.file, options);
            self.header = Some(header);
        } else {
            self.start_data(&mut rows, 0, options)?;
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
        self.queues.sample = rows.into();
        Ok(())
    }

    /// Passes over what lies between the `header`'s line and the row at which the user says that the data start.
    fn start_data(&mut self, rows: &mut Vec<Record>, header: usize, options: &ReadOptions) -> Result<()> {
        let Some(first) = options.first_row else { return Ok(()) };
        if first <= header {
            let fault = format!("it must be below the header, which is on {} {header}", self.file.row_word());
            return Err(Error::input(fault).in_option("first-row"));
        }
        rows.retain(|row| row.line >= first);
        self.lines = first..=*self.lines.end();
        Ok(())
    }

    /// How many rows there are, if the file says so, and otherwise zero.
    pub(super) fn stated_rows(&self) -> u64 {
        self.file.source.rows().unwrap_or_default().min(*self.lines.end() as u64)
    }

    /// `record` with the usual mark for a blank in place of the user's own.
    fn blanked(&self, record: &Record) -> Record {
        let mut copy = record.clone();
        for at in record
            .filled()
            .filter(|&at| record.look(at) == Look::Word && self.missing.has_text(&record.cell(at)))
        {
            copy.push_text("NA");
            copy.move_last_to(at);
        }
        copy
    }

    fn take_units(&mut self, row: &Record, header: &Record) {
        self.skip(Skip::Units, row);
        // In spaced text, a row with gaps does not show which columns its cells are under.
        if matches!(self.file.framing, Framing::Lines(_)) && row.len() < header.len() {
            return;
        }
        let declared = |at: usize| {
            let cell = row.cell(at);
            let unit = cell.trim_matches(['(', '[', ']', ')', ' ']);
            // These numbers are not made fractions, as cells like 12% are.
            let is_unit = Look::of(unit) == Look::Word && cell != header.cell(at) && !units::is_share(unit);
            Declared { unit: if is_unit { unit.into() } else { String::new() }, ..Declared::default() }
        };
        self.file.declared = (0..row.len()).map(declared).collect();
    }

    /// Overwrites `record` with the next row and says what it is, or gives `None` after the last.
    pub(super) fn read(&mut self, record: &mut Record) -> Result<Option<Row>> {
        loop {
            if let Some((next, row)) = self.queues.ready.pop_front() {
                *record = next;
                return if row == Row::Data { self.accept(record) } else { Ok(Some(row)) };
            }
            if let Some(next) = self.queues.sample.pop_front() {
                *record = next;
            } else if !self.next_filled(record)? {
                if self.queues.doubtful.is_empty() {
                    return Ok(None);
                } else if self.has_stated_end {
                    self.queues.doubtful.iter_mut().for_each(|(_, reason)| *reason = None);
                }
                self.end_section(None);
                continue;
            }
            if matches!(self.file.framing, Framing::Named(_)) || self.is_data_now(record)? {
                return self.accept(record);
            }
        }
    }

    /// Skips `record` or queues it, unless it is data and next in turn.
    fn is_data_now(&mut self, record: &mut Record) -> Result<bool> {
        let mut filled = record.filled();
        let first = filled.next().unwrap_or_default();
        let lone = filled.next().is_none() && self.layout.names.len() > 1;
        drop(filled);
        let (label, has_room) = (record.cell(first), self.queues.doubtful.len() < MOST_NOTES);
        self.sections.see(record, lone && record.look(first) == Look::Word);
        let repeats_header = self.repeats_header(record);
        if self.sections.may_start_table()
            && self.log.last_data > 0
            && !self.has_stated_end
            && (repeats_header || self.could_be_header(record))
        {
            return Err(self.second_table(record));
        } else if repeats_header {
            self.end_section(Some(Skip::Note));
            self.skip(Skip::Header, record);
            self.queues.ready.push_back((take(record), Row::Header));
        } else if record.len() < self.least_cells
            && (label.starts_with("# ") || lone && label.starts_with(['#', '`']))
        {
            self.skip(Skip::Note, record);
        } else if has_room
            && is_total(&label)
            && (!self.total_is_data || self.is_misplaced(record))
            && !self.follows_same_label(&label)
        {
            self.queues.doubtful.push((take(record), Some(Skip::Total)));
        } else if has_room && lone && record.look(first) == Look::Word && !self.missing.has_text(&label) {
            let is_note = label.contains(": ") || self.is_misplaced(record) && label.contains(' ');
            self.queues.doubtful.push((take(record), is_note.then_some(Skip::Note)));
        } else if self.queues.doubtful.is_empty() {
            self.sections.see_data();
            return Ok(true);
        } else {
            self.sections.see_data();
            let Queues { doubtful, ready, .. } = &mut self.queues;
            self.total_is_data |= doubtful.iter().any(|(_, reason)| *reason == Some(Skip::Total));
            ready.extend(
                doubtful.drain(..).map(|(row, _)| row).chain([take(record)]).map(|row| (row, Row::Data)),
            );
        }
        Ok(false)
    }

    /// Whether the word that starts `record` could not be a cell of data.
    fn is_misplaced(&self, record: &Record) -> bool {
        let first = record.filled().next().unwrap_or_default();
        record.len() < self.least_cells || self.holds_values.get(first) == Some(&true)
    }

    /// A table has its totals once, so a label that repeats is a category.
    fn follows_same_label(&self, label: &str) -> bool {
        let has_it = |row: &Record| row.filled().next().is_some_and(|at| row.cell(at) == label);
        self.queues.doubtful.iter().any(|(row, _)| has_it(row) && !self.is_misplaced(row))
    }

    fn repeats_header(&self, record: &Record) -> bool {
        // A header of numbers, or of one word, could also be a row of data.
        self.header.as_ref().is_some_and(|header| {
            (0..header.len()).all(|column| record.cell(column) == header.cell(column))
                && header.filled().filter(|&column| header.look(column) == Look::Word).count()
                    > usize::from(!self.holds_values.contains(&true))
        })
    }

    /// Whether `record` has words, and no value, in several columns of values. One word may be a stray.
    fn could_be_header(&self, record: &Record) -> bool {
        let looks = || {
            let is_judged = |&at: &usize| {
                self.holds_values.get(at) == Some(&true) && !self.missing.has_text(&record.cell(at))
            };
            record.filled().filter(is_judged).map(|at| record.look(at))
        };
        !looks().any(Look::is_value) && looks().filter(|&look| look == Look::Word).count() > 1
    }

    fn second_table(&self, header: &Record) -> Error {
        let (word, line, last) = (self.file.row_word(), header.line, self.log.last_data);
        let message = format!(
            "a second table seems to start here, below a title or an empty {word}; pass --last-row {last} to read \
             the first, or --header-row {line} to read the second. If all are rows of one table, give --last-row \
             its last {word}"
        );
        Error::input(message)
            .within(format_args!("{}, {word} {line}", self.file.place))
            .with_row(line)
            .with_option("last-row")
    }

    /// Decides the doubtful rows when no data follows them. `otherwise` is the fate of those that may be data.
    fn end_section(&mut self, otherwise: Option<Skip>) {
        for (record, reason) in take(&mut self.queues.doubtful) {
            match reason.or(otherwise) {
                Some(Skip::Total) if !self.is_misplaced(&record) => {
                    self.queues.ready.push_back((record, Row::Total))
                }
                Some(reason) => self.skip(reason, &record),
                None => self.queues.ready.push_back((record, Row::Data)),
            }
        }
    }

    /// Reads the source up to its next row that counts.
    fn next_filled(&mut self, record: &mut Record) -> Result<bool> {
        let mut follows_gap = false;
        while self.log.last_filled < *self.lines.end() {
            match self.file.source.read(record) {
                Ok(true) if record.line < *self.lines.start() => continue,
                Ok(true) if record.line <= *self.lines.end() => {}
                Err(error) if error.row().is_none_or(|line| line <= *self.lines.end()) => return Err(error),
                _ => break,
            }
            // In a file of one column, a pair of quotes is how a blank cell differs from an empty line.
            let is_one_column = matches!(self.file.framing, Framing::Lines(None));
            let is_row = matches!(self.file.framing, Framing::Named(_)) || record.quoted && is_one_column;
            let may_be_row =
                || record.len() > 1 || is_one_column || matches!(self.file.framing, Framing::Grid);
            if is_row
                || record.filled().next().is_some()
                || self.has_stated_end && self.log.last_filled > 0 && may_be_row()
            {
                (self.log.last_filled, record.follows_gap) = (record.line, follows_gap);
                return Ok(true);
            } else if may_be_row() {
                self.skip(Skip::Empty, record);
            }
            follows_gap = true;
        }
        self.log.last_filled = usize::MAX;
        Ok(false)
    }

    /// Checks a row of data against the table's width, and fills in its merged cells.
    fn accept(&mut self, record: &mut Record) -> Result<Option<Row>> {
        let names = &self.layout.names;
        let is_extra = |at: usize| record.is_filled(at) && !self.missing.has_text(&record.cell(at));
        let too_long = (names.len()..record.len()).any(is_extra);
        let too_short = record.len() < self.least_cells && record.extent() > 0;
        if too_short || (too_long && matches!(self.file.framing, Framing::Lines(_))) {
            return Err(self.wrong_width(record));
        }
        if self.least_cells > 0 && record.len() < names.len() && record.len() < self.layout.width() {
            self.log.short_row.get_or_insert(record.line);
        }
        if too_long || self.layout.unused.iter().copied().any(is_extra) {
            self.log.unnamed_cell.get_or_insert(record.line);
        }
        for run in take(&mut record.merged) {
            let (cell, is_value) = (record.slots[run.start], record.look(run.start).is_value());
            record.slots.resize(record.len().max(run.end.min(names.len())), Slot::Text(0, 0));
            // A heading that spans the table is not a value of its columns of numbers.
            let is_alike = |at: &usize| is_value || self.holds_values.get(*at) != Some(&true);
            (run.start..run.end.min(names.len())).filter(is_alike).for_each(|at| record.slots[at] = cell);
        }
        self.log.last_data = record.line;
        Ok(Some(Row::Data))
    }

    /// Takes a row that is labelled as the totals, but does not add up, as data.
    pub(super) fn accept_total(&mut self, record: &mut Record) -> Result<()> {
        let (word, line, last) = (self.file.row_word(), record.line, self.log.last_data);
        let remedy = if last > 0 { format!("; if it is not, pass --last-row {last}") } else { String::new() };
        self.layout.notices.push(
            format!("{word} {line} is called a total but does not add up, so it is data{remedy}").into(),
        );
        self.accept(record).map(drop)
    }

    fn wrong_width(&self, record: &Record) -> Error {
        let (cells, width, line) = (record.len(), self.layout.width(), record.line);
        let mut remedies = vec![match cells < width {
            true => "add the missing separators, or check that the file is not cut short".to_owned(),
            false => "put quotes around a cell that holds the separator".to_owned(),
        }];
        let fits = |at: usize| self.holds_values.get(at) == Some(&true) && record.look(at) != Look::Word;
        if cells == width + 1
            && record.look(width) == Look::Word
            && (0..width).any(fits)
            && (fits(width - 1) || matches!(self.file.framing, Framing::Lines(Some(' '))))
        {
            let remark = quoted(&record.cell(width));
            remedies.push(format!("If {remark} is only a remark, pass --missing {remark}"));
        }
        if record.filled().count() > 1 && record.filled().all(|at| record.look(at) == Look::Word) {
            remedies.push(format!("If this is the header, pass --header-row {line}"));
        }
        if self.log.last_data == 0 && self.header.is_some() {
            remedies.push(format!("If the data start below it, pass --first-row {}", line + 1));
        }
        if self.log.last_data > 0 {
            remedies.push(format!("If the table ends above it, pass --last-row {}", self.log.last_data));
        }
        let separator = match self.file.framing {
            Framing::Lines(Some(separator)) => format!("{separator:?}"),
            _ => "nothing".to_owned(),
        };
        let message = format!(
            "the row that starts with {} has {} but the table has {width} columns; {}. If cells are not separated by \
             {separator}, pass --separator",
            quoted(&record.cell(0)),
            counted(cells, "cell"),
            remedies.join(". "),
        );
        Error::input(message).within(format_args!("{}, line {line}", self.file.place)).with_row(line)
    }

    pub(super) fn skip(&mut self, reason: Skip, record: &Record) {
        self.log.skipped.add(reason, record.line);
    }

    /// What has not been told yet. Skipped rows are told once, at the `end`.
    pub(super) fn take_notices(&mut self, end: bool) -> Vec<Notice> {
        let mut notices = take(&mut self.file.notices);
        notices.extend(self.file.source.take_notice().map(Notice::from));
        notices.append(&mut self.layout.notices);
        if end {
            let (word, log) = (self.file.row_word(), &mut self.log);
            notices.extend(log.skipped.take_notices(word, log.last_data).into_iter().map(Notice::from));
            let lost = |line| {
                format!(
                    "left out cells in columns that have no name (from {word} {line}); a name in the header keeps them"
                )
            };
            notices.extend(log.unnamed_cell.take().map(lost).map(Notice::loss));
            let short = |line| {
                format!("rows that stop before the empty last columns are blank there (from line {line})")
            };
            notices.extend(log.short_row.take().map(short).map(Notice::from));
        }
        notices
    }
}

fn stated_lines(file: &Opened, options: &ReadOptions) -> Result<RangeInclusive<usize>> {
    let (first, last) = (options.header_row.unwrap_or(1), options.last_row.unwrap_or(usize::MAX));
    let (option, fault): (_, String) = match file.framing {
        Framing::Named(_) if options.header_row.is_some() => {
            ("header-row", "Parquet has no header row; leave it out".into())
        }
        Framing::Named(_) if options.first_row.is_some() => {
            ("first-row", "Parquet has only rows of data; leave it out".into())
        }
        _ if first == 0 => ("header-row", "rows are counted from 1".into()),
        _ if last < first => ("last-row", format!("it must be {first} or more, not {last}")),
        _ => return Ok(first..=last),
    };
    Err(Error::input(fault).in_option(option))
}
