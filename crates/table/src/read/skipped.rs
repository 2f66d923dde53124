//! The rows of a file that are not data, and the notices that say so.

use std::collections::BTreeMap;

use crate::base::some_of;

/// Why a row is not data.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Skip {
    Title,
    Units,
    Empty,
    Header,
    Note,
    Total,
}

#[derive(Default)]
pub(super) struct Skipped(BTreeMap<Skip, Lines>);

#[derive(Default)]
struct Lines {
    count: usize,
    first_few: Vec<usize>,
    last: usize,
}

impl Skipped {
    pub(super) fn add(&mut self, reason: Skip, line: usize) {
        const KEPT: usize = 100;
        let lines = self.0.entry(reason).or_default();
        (lines.count, lines.last) = (lines.count + 1, line);
        if lines.first_few.len() < KEPT {
            lines.first_few.push(line);
        }
    }

    /// Forgets the empty rows above `line`, where the table starts.
    pub(super) fn start_at(&mut self, line: usize) {
        if let Some(lines) = self.0.get_mut(&Skip::Empty) {
            lines.count -= lines.first_few.extract_if(.., |&mut other| other < line).count();
        }
        self.0.retain(|&reason, lines| reason != Skip::Empty || lines.last > line);
    }

    /// One notice for each reason. A row is called a `word`, and the last row of data is on `last_data`.
    pub(super) fn take_notices(&mut self, word: &str, last_data: usize) -> Vec<String> {
        let notice = |(reason, Lines { count, first_few, last }): (Skip, Lines)| {
            let keep = format!("; to read that as data, pass --last-row {}", last.max(last_data));
            let (what, undo) = match reason {
                Skip::Title => ("text above the table", "; --header-row says where the table starts"),
                Skip::Units => ("the units below the header", ""),
                Skip::Empty => ("rows of empty cells", &*keep),
                Skip::Header => ("a repeat of the header", ""),
                Skip::Note => {
                    ("text that is not a row of the table", if last > last_data { &*keep } else { "" })
                }
                Skip::Total => ("the totals", if last > last_data { &*keep } else { "" }),
            };
            let lines = some_of(first_few.iter().map(usize::to_string), count);
            format!("skipped {what} ({word}{} {lines}){undo}", if count > 1 { "s" } else { "" })
        };
        std::mem::take(&mut self.0).into_iter().map(notice).collect()
    }
}
