//! Splitting delimited text into cells.
//!
//! The `csv` crate would lose rows to a quote that is never closed, knows neither padding before a quote nor runs
//! of spaces as a separator, and is slower on plain lines. The tests hold this to it on what both accept.

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use super::record::{Record, Slot};
use crate::base::limits;

/// Enough cells to know that a row is past the limit.
const MOST_CELLS: usize = limits::COLUMNS.most as usize + 1;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Split {
    /// The record took up this many bytes and lines.
    Done { bytes: usize, lines: usize },
    /// The text ends before the record does.
    NeedsMore,
    /// A quote opens a cell and none closes it.
    OpenQuote,
}

/// Reads the record that `text` starts with. `last` says that the file ends with `text`. A `separator` of space
/// stands for any run of spaces and tabs.
pub(super) fn split(text: &str, last: bool, separator: Option<char>, record: &mut Record) -> Split {
    record.clear();
    let stop = memchr3(b'\n', b'\r', b'"', text.as_bytes()).unwrap_or(text.len());
    let (end, breaks) = match separator {
        Some(separator) if separator.is_ascii() && separator != ' ' && !text[stop..].starts_with('"') => {
            split_plain(&text[..stop], separator as u8, record);
            (stop, 0)
        }
        _ => match split_quoted(text, last, separator, record) {
            Ok(end) => (end, line_breaks(&text[..end])),
            Err(stopped) => return stopped,
        },
    };
    let line_end = match &text.as_bytes()[end..] {
        [] | [b'\r'] if !last => return Split::NeedsMore,
        [] => 0,
        [b'\r', b'\n', ..] => 2,
        _ => 1,
    };
    Split::Done { bytes: end + line_end, lines: breaks + 1 }
}

/// The fast path, for a line without quotes.
fn split_plain(line: &str, separator: u8, record: &mut Record) {
    record.text.push_str(line);
    let mut start = 0;
    for end in memchr_iter(separator, line.as_bytes()).take(MOST_CELLS).chain([line.len()]) {
        record.slots.push(Slot::Text(start as u32, end as u32));
        start = end + 1;
    }
}

/// Gives the position of the record's line end.
fn split_quoted(
    text: &str,
    last: bool,
    separator: Option<char>,
    record: &mut Record,
) -> Result<usize, Split> {
    let spaced = separator == Some(' ');
    let is_separator = |c: char| Some(c) == separator || (spaced && c == '\t');
    let is_padding = |c: char| matches!(c, ' ' | '\t') && !is_separator(c);
    let ends_cell = |c: char| is_separator(c) || matches!(c, '\n' | '\r');
    let at_boundary = |rest: &str| rest.trim_start_matches(is_padding).chars().next().is_none_or(ends_cell);
    let mut rest = if spaced { text.trim_start_matches(is_separator) } else { text };
    // The sign of a comment stays with the word after it, so that "# x y" names two columns.
    if spaced && let Some(words) = rest.strip_prefix("# ") {
        let words = words.trim_start_matches(is_separator);
        let (word, after) = words.split_at(words.find(ends_cell).unwrap_or(words.len()));
        record.push_text(&format!("# {word}"));
        rest = after.trim_start_matches(is_separator);
        if at_boundary(rest) {
            return Ok(text.len() - rest.len());
        }
    }
    loop {
        let inside = rest.trim_start_matches(is_padding).strip_prefix('"');
        rest = match inside
            .map(|inside| quoted_cell(inside, last, at_boundary, record))
            .transpose()?
            .flatten()
        {
            Some(after) => after.trim_start_matches(is_padding),
            None => {
                let (cell, after) = rest.split_at(rest.find(ends_cell).unwrap_or(rest.len()));
                if record.len() < MOST_CELLS {
                    record.push_text(cell);
                }
                after
            }
        };
        let Some(next) = rest.strip_prefix(is_separator) else { break };
        rest = if spaced { next.trim_start_matches(is_separator) } else { next };
        if spaced && at_boundary(rest) {
            break;
        }
    }
    Ok(text.len() - rest.len())
}

/// Adds the cell that `inside` holds after its opening quote, and gives what follows the closing one. `None` if
/// the quotes are only part of the cell's text, as in `"Big" Joe`.
fn quoted_cell<'a>(
    inside: &'a str,
    last: bool,
    at_boundary: impl Fn(&str) -> bool,
    record: &mut Record,
) -> Result<Option<&'a str>, Split> {
    let start = record.text.len();
    let (mut rest, mut backslashes) = (inside, 0);
    loop {
        let quote =
            memchr(b'"', rest.as_bytes()).ok_or(if last { Split::OpenQuote } else { Split::NeedsMore })?;
        let (before, after) = (&rest[..quote], &rest[quote + 1..]);
        // Some programs escape a quote with a backslash. Elsewhere a backslash is an ordinary character.
        let doubled = after.strip_prefix('"').filter(|_| backslashes == 0 || !before.ends_with('\\'));
        let escaped = before.strip_suffix('\\').filter(|_| doubled.is_none());
        backslashes += usize::from(escaped.is_some());
        // The second of a pair of escaped quotes does not end the cell, though a separator follows it.
        let closes_pair = escaped.is_some() && backslashes % 2 == 0;
        if at_boundary(after) && !closes_pair {
            record.text.push_str(before);
            if record.len() < MOST_CELLS {
                record.slots.push(Slot::Text(start as u32, record.text.len() as u32));
            }
            record.quoted = true;
            return Ok(Some(after));
        } else if let Some((before, after)) = escaped.zip(Some(after)).or(Some(before).zip(doubled)) {
            record.text.push_str(before);
            record.text.push('"');
            rest = after;
        } else if memchr2(b'\n', b'\r', &inside.as_bytes()[..inside.len() - after.len()]).is_some() {
            return Err(Split::OpenQuote);
        } else {
            record.text.truncate(start);
            return Ok(None);
        }
    }
}

/// Where each line after the first starts.
pub(super) fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let is_break = |&at: &usize| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(is_break).map(|at| at + 1)
}

pub(super) fn line_breaks(text: &str) -> usize {
    line_starts(text).count()
}
