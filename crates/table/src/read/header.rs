//! Finding where a table starts, below any title, and whether that row names its columns.

use std::{cmp::Reverse, collections::HashSet};

use super::{comments, dialect::commonest, record::Record, totals::is_total};
use crate::{
    cell::{Look, units::is_unit},
    frame::{Names, positional_name},
    parse::options::ReadOptions,
};

/// The table must start within this many rows that hold something.
const TOP_ROWS: usize = 100;
/// The rows that tell a column of values from one of words.
const TYPING_ROWS: usize = 50;

/// The first row of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Start {
    Header(usize),
    Data(usize),
}

/// The names that the options lead one to expect in a header.
pub(super) fn expected_names(options: &ReadOptions) -> Names {
    let lists = [&options.verbatim, &options.text, &options.numbers, &options.keep].into_iter().flatten();
    let typed = lists.flat_map(|list| list.split(',').chain([list.as_str()]));
    // A number typed by the user may be a column's position, and would match a cell of data by chance.
    let typed = typed.filter(|name| Look::of(name) == Look::Word);
    let trained = options.schema.iter().flat_map(|schema| &schema.columns).map(|(name, _)| name.as_str());
    let mut seen = HashSet::new();
    Names::new(
        typed.chain(trained).filter(|name| seen.insert(name.to_lowercase())).map(String::from).collect(),
    )
}

/// The first rows of a file, none of them empty.
pub(super) struct Top<'a> {
    rows: &'a [Record],
    /// Whether each column holds numbers or times.
    pub(super) holds_values: Vec<bool>,
    /// The usual number of cells in a row, and of filled ones.
    length: usize,
    filled: usize,
}

impl<'a> Top<'a> {
    pub(super) fn new(rows: &'a [Record]) -> Self {
        // The last rows are the furthest from any title.
        let comments = Some(comments::leading(rows)).filter(|&count| count < rows.len()).unwrap_or_default();
        let body = &rows[rows.len().saturating_sub(TYPING_ROWS).max(comments).max(rows.len().min(2) / 2)..];
        let holds_values = |column| {
            let looks: Vec<Look> =
                body.iter().filter(|row| !is_total(&row.cell(column))).map(|row| row.look(column)).collect();
            let values = looks.iter().filter(|look| look.is_value()).count();
            values > looks.iter().filter(|&&look| look == Look::Word).count()
        };
        let width = rows.iter().map(Record::len).max().unwrap_or_default();
        Self {
            rows,
            holds_values: (0..width).map(holds_values).collect(),
            length: commonest(body.iter().map(Record::len)).unwrap_or_default(),
            filled: commonest(body.iter().map(|row| row.filled().count())).unwrap_or_default(),
        }
    }

    /// How many of the first `rows` are comments for certain: all that are marked, if a header follows them.
    pub(super) fn comments(rows: &[Record], options: &ReadOptions) -> usize {
        let count = comments::leading(rows);
        if count == 0 || count == rows.len() || options.header_row.is_some() {
            return 0;
        }
        let (below, expected) = (Top::new(&rows[count..]), expected_names(options));
        let Start::Header(header) = below.start(options) else { return 0 };
        let has_contrast = below.words_over_values(header) > 0 && !below.is_units(header);
        let are_names = below.row_with(&expected, header).is_some()
            || has_contrast && Top::new(rows).row_with(&expected, count).is_none();
        if are_names { count } else { 0 }
    }

    pub(super) fn start(&self, options: &ReadOptions) -> Start {
        if options.header_row.is_some() {
            return if options.header == Some(false) { Start::Data(0) } else { Start::Header(0) };
        }
        let top = || 0..self.rows.len().min(TOP_ROWS);
        let first = top().find(|&row| self.spans_table(row)).unwrap_or_default();
        let data = top().find(|&row| self.spans_table(row) && self.is_data(row));
        let above_data = (first..data.unwrap_or(top().end)).filter(|&row| self.spans_table(row));
        // Of comments that could each be the header, it is the last.
        let nearness =
            |row: usize| if comments::is_marked(&self.rows[row].cell(0)) { row } else { usize::MAX };
        let header = (self.row_with(&expected_names(options), data.unwrap_or(top().end)))
            .or_else(|| {
                above_data.max_by_key(|&row| (self.merit_as_header(row), nearness(row), Reverse(row)))
            })
            .or_else(|| self.names_without_contrast(first, options).then_some(first));
        match (options.header, header) {
            (Some(true) | None, Some(row)) => Start::Header(row),
            (Some(true), None) => Start::Header(first),
            // A sparse row is data, not a title, if it is as long as the others and has no word out of place.
            _ => {
                let sparse_data = |&row: &usize| {
                    let record = &self.rows[row];
                    record.filled().any(|column| record.look(column).is_value())
                        && self.words_over_values(row) == 0
                        && !comments::is_prose(record)
                };
                Start::Data((0..first).find(sparse_data).unwrap_or(first))
            }
        }
    }

    /// Whether `row` holds units, such as "kg" or "[m/s]", where its columns hold numbers.
    pub(super) fn is_units(&self, row: usize) -> bool {
        let bracketed = |cell: &str| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
        let Some(record) = self.rows.get(row) else { return false };
        let no_values = record.filled().all(|column| !record.look(column).is_value());
        let unit = |column| is_unit(&record.cell(column)) || bracketed(&record.cell(column));
        let only_dashes =
            record.filled().count() > 1 && record.filled().all(|column| record.cell(column) == "-");
        only_dashes || no_values && record.filled().any(|column| self.holds_values[column] && unit(column))
    }

    /// Whether `row` is too full to be a title or a comment.
    fn spans_table(&self, row: usize) -> bool {
        let record = &self.rows[row];
        let filled = record.filled().count();
        let comment = comments::is_marked(&record.cell(0)) && record.len() != self.length;
        let lacks_only_index = !record.is_filled(0) && filled + 1 == self.filled;
        !comment && (filled * 2 > self.filled || lacks_only_index)
    }

    fn words_over_values(&self, row: usize) -> usize {
        let record = &self.rows[row];
        (0..record.len())
            .filter(|&column| self.holds_values[column] && record.look(column) == Look::Word)
            .count()
    }

    /// Whether `row` has values where its columns do, but for one stray word at most. Numbers that are names,
    /// such as years or wavelengths, give themselves away by being in order.
    fn is_data(&self, row: usize) -> bool {
        let numbers = || self.rows[row].cells().filter_map(|cell| cell.parse().ok()).collect::<Vec<f64>>();
        let unordered = |numbers: Vec<f64>| !numbers.is_sorted() && !numbers.iter().rev().is_sorted();
        match self.words_over_values(row) {
            0 => true,
            1 => unordered(numbers()),
            _ => false,
        }
    }

    /// Ranks the rows above the data: names beat groups of names, notes, and data with a stray word.
    fn merit_as_header(&self, row: usize) -> (usize, usize, bool) {
        let record = &self.rows[row];
        let distinct = record.cells().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len();
        let touches_next = self.rows.get(row + 1).is_some_and(|next| next.line == record.line + 1);
        if self.is_units(row) && row > 0 && self.spans_table(row - 1) {
            return (0, 0, false);
        }
        (self.words_over_values(row), distinct, touches_next)
    }

    /// The row up to `last` that has the most of the `expected` names.
    fn row_with(&self, expected: &Names, last: usize) -> Option<usize> {
        let matches = |row: usize| {
            let record = &self.rows[row];
            let named: HashSet<usize> = record.cells().filter_map(|cell| expected.spelled(&cell)).collect();
            let words = named.iter().any(|&name| Look::of(&expected.all()[name]) == Look::Word);
            // Names that are numbers count only if the whole row is made of them.
            let convincing = words || (named.len() > 1 && named.len() == record.filled().count());
            if convincing && (self.spans_table(row) || named.len() > 1) { named.len() } else { 0 }
        };
        let rows = (0..self.rows.len().min(last + 1)).filter(|_| !expected.all().is_empty());
        let scored = rows.map(|row| (matches(row), self.merit_as_header(row), Reverse(row)));
        scored.filter(|&(count, ..)| count > 0).max().map(|(.., Reverse(row))| row)
    }

    /// Whether `row` is a header although no word in it stands above numbers.
    fn names_without_contrast(&self, row: usize, options: &ReadOptions) -> bool {
        let (record, below) = (&self.rows[row], &self.rows[row + 1..]);
        let trained = options.schema.as_ref().and_then(|schema| schema.columns.last().zip(Some(schema)));
        if trained.is_some_and(|((name, _), schema)| *name == positional_name(schema.columns.len() - 1)) {
            return false;
        }
        if record.filled().any(|column| record.look(column).is_value()) {
            return !below.is_empty() && counts_up(record) && !counts_up(&below[0]);
        }
        // Among words, a name is one that its column does not repeat.
        let differs = |other: &&Record| !other.cells().eq(record.cells());
        let others: Vec<&Record> = below.iter().filter(differs).collect();
        let repeated =
            record.filled().filter(|&at| others.iter().any(|other| other.cell(at) == record.cell(at)));
        repeated.count() * 2 <= record.filled().count()
    }
}

/// Whether the numbers in `record` are labels: 0, 1, 2 as pandas writes, or successive years.
fn counts_up(record: &Record) -> bool {
    let numbers = record.filled().filter(|&column| record.look(column).is_value());
    let Some(labels) = numbers.map(|column| record.cell(column).parse().ok()).collect::<Option<Vec<u32>>>()
    else {
        return false;
    };
    matches!(labels[..], [0, _, _, ..] | [1900..2100, _, ..])
        && labels.windows(2).all(|pair| pair[0] + 1 == pair[1])
}
