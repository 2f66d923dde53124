//! Finding the separator of delimited text.

use super::{
    record::Record,
    split::{Split, split},
};
use crate::cell::Look;

/// Ties go to the first of these, then to a file of one column, then to the first rare separator.
const USUAL: [char; 4] = ['\t', ';', '|', ','];
const RARE: [char; 7] = [' ', ':', '~', '^', '，', '\u{1}', '\u{1f}'];
const RECORDS: usize = 200;
const CELLS_PER_RECORD: usize = 40;

/// The separator that Excel's `sep=;` line names.
pub(super) fn declared(text: &str) -> Option<char> {
    let end = text.find(['\n', '\r'])?;
    let line = text[..end].trim_matches('"');
    let mut rest = line.get(4..).filter(|_| line[..4].eq_ignore_ascii_case("sep="))?.chars();
    let separator = rest.next()?;
    rest.all(|c| c == separator || c == ' ' || USUAL.contains(&c)).then_some(separator)
}

/// The separator that makes the start of a file most like a table. `last` says that `text` is all of it.
pub(super) fn detect(text: &str, last: bool) -> Option<char> {
    // If not even one row can be split, the error should still be about the likeliest separator's cells.
    let mut best = (0.0, USUAL.into_iter().find(|&usual| text.contains(usual)));
    let candidates = USUAL.map(Some).into_iter().chain([None]).chain(RARE.map(Some));
    for candidate in candidates.filter(|candidate| candidate.is_none_or(|c| text.contains(c))) {
        let score = score(text, last, candidate);
        if score > best.0 {
            best = (score, candidate);
        }
    }
    best.1
}

/// From 0 to 1: the share of rows that have the usual width, times how clean their cells are.
fn score(mut text: &str, last: bool, separator: Option<char>) -> f64 {
    let mut record = Record::default();
    // The width and the cleanness of each row, and whether it holds a number or a time.
    let mut rows = Vec::new();
    while rows.len() < RECORDS
        && !text.is_empty()
        && let Split::Done { bytes, .. } = split(text, last, separator, &mut record)
    {
        text = &text[bytes..];
        let is_comment = record.cell(0).starts_with("# ");
        if record.extent() > 0 && !is_comment {
            let cells = record.cells().take(CELLS_PER_RECORD);
            let total: f64 = cells.map(|cell| cleanness(&cell, separator.is_none())).sum();
            let count = record.len().min(CELLS_PER_RECORD);
            rows.push((record.len(), total / count as f64, (0..count).any(|at| record.look(at).is_value())));
        }
    }
    let Some(width) = commonest(rows.iter().map(|&(width, ..)| width)) else { return 0.0 };
    if width == 1 && separator.is_some() {
        return 0.0;
    }
    // A header may lack a cell above the row names, or a separator at its end.
    let header_fits = rows[0].0 > 1 && rows[0].0.abs_diff(width) == 1;
    let fitting = rows.iter().enumerate().filter(|&(at, row)| row.0 == width || (at == 0 && header_fits));
    let clean = fitting.map(|(_, row)| row.1).sum::<f64>() / rows.len() as f64;
    // A first row of another width shows that the separator is wrong, unless it is a title above a header.
    let mut has_values = rows.iter().filter(|row| row.0 == width).map(|row| row.2);
    let header_follows = has_values.next() == Some(false) && has_values.next() == Some(true);
    let first_row = match rows[0].0 {
        first if first == width => 1.0,
        _ if header_follows => 0.95,
        _ if header_fits => 0.9,
        _ => 0.6,
    };
    clean * first_row
}

/// How unlikely it is that `cell` is really several cells. It is the whole line if it is `alone`.
fn cleanness(cell: &str, alone: bool) -> f64 {
    if Look::of(cell) != Look::Word {
        return 1.0;
    }
    let parts = cell.split(RARE);
    let several =
        cell.contains(USUAL) || parts.clone().take(8).filter(|&it| Look::of(it) == Look::Number).count() > 1;
    match (several, alone) {
        (true, true) => 0.05,
        (true, false) => 0.4,
        _ if parts.count() > 1 => 0.9,
        _ => 1.0,
    }
}

/// The value that occurs most often, and of several the largest.
pub(super) fn commonest(values: impl Iterator<Item = usize>) -> Option<usize> {
    let mut sorted: Vec<usize> = values.collect();
    sorted.sort_unstable();
    sorted.chunk_by(usize::eq).max_by_key(|run| run.len()).map(|run| run[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_separator_is_not_confused_with_marks_inside_cells() {
        let cases = [
            ("a,b\n1,5\n2,5\n", Some(',')),
            ("1,5;2,5\n3,5;4,5\n", Some(';')),
            ("Price, net;Size, m2\n1,5;2,5\n3,5;4,5\n", Some(';')),
            ("Report, final\n\na\tb\tc\n1\tx, y\t3\n4\tz\t6\n", Some('\t')),
            ("id,tags\n1,a|b|c|d\n2,e|f|g|h\n3,a|b|c|e\n4,a|b|c|f\n", Some(',')),
            ("a, b, c\n1, 2, 3\n", Some(',')),
            ("  1.5   2  x\n 10.5  20  y\n", Some(' ')),
            ("when,x\n2024-01-01 10:00:00,1\n", Some(',')),
            ("a:b\n1.5:x\n2.5:y\n", Some(':')),
            ("\"never;closed", Some(';')),
            ("x\n1,5\n2,5\n", None),
            ("when\n2024-01-01 10:00:00\n2024-01-02 11:00:00\n", None),
            ("city\nNew York\nSan Jose\n", None),
        ];
        for (text, separator) in cases {
            assert_eq!(detect(text, true), separator, "{text:?}");
        }
    }
}
