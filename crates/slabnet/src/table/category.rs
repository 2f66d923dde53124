//! When two spellings are one category.

use std::collections::HashMap;

use indexmap::IndexSet;
use unicode_normalization::UnicodeNormalization;

use super::{BLANK, Values};

/// The form in which categories are compared: without case, padding or differences of Unicode form.
/// A whole number loses a trailing `.0`, which programs add to a column of codes that has blanks.
pub(crate) fn category_key(text: &str) -> String {
    let folded = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        // Going through upper case makes "ß" meet "SS", and "ς" meet "σ".
        let upper = text.nfc().filter(|&c| !is_invisible(c)).flat_map(char::to_uppercase);
        upper.flat_map(char::to_lowercase).map(narrow).nfc().collect()
    };
    let key = if folded.contains(char::is_whitespace) {
        folded.split_whitespace().collect::<Vec<_>>().join(" ")
    } else {
        folded
    };
    match key.strip_suffix(".0").or_else(|| key.strip_suffix(",0")) {
        Some(whole) if whole.parse::<i64>().is_ok() => whole.to_owned(),
        _ => key,
    }
}

/// `text` without the white space and invisible marks around it.
#[inline]
pub(super) fn unpadded(text: &str) -> &str {
    let bytes = text.as_bytes();
    if bytes.first().is_none_or(u8::is_ascii_graphic) && bytes.last().is_none_or(u8::is_ascii_graphic) {
        return text;
    }
    // Fixed-width exports pad with zeros, and DOS ends a file with Ctrl-Z.
    text.trim_matches(|c: char| c.is_whitespace() || is_invisible(c) || matches!(c, '\0' | '\u{1a}'))
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}')
}

/// Maps to ASCII the full-width letters and digits of East Asian keyboards, and a word processor's punctuation.
pub(super) fn narrow(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from((c as u32 - 0xfee0) as u8),
        '’' => '\'',
        '–' => '-',
        _ => c,
    }
}

/// Collects a text column as codes into its distinct spellings.
#[derive(Default)]
pub(super) struct TextBuilder {
    known: IndexSet<String, foldhash::fast::RandomState>,
    codes: Vec<u32>,
    bytes: usize,
}

impl TextBuilder {
    /// Goes on from `codes` into `distinct` spellings.
    pub(super) fn resume(distinct: &[String], codes: &[u32]) -> Self {
        let bytes = distinct.iter().map(String::len).sum();
        Self { known: distinct.iter().cloned().collect(), codes: codes.to_vec(), bytes }
    }

    /// Rows that are never set are blank.
    pub(super) fn set(&mut self, row: usize, cell: &str) {
        let code = self.known.get_index_of(cell).unwrap_or_else(|| {
            self.bytes += cell.len();
            self.known.insert_full(cell.to_owned()).0
        });
        if row < self.codes.len() {
            self.codes[row] = code as u32;
        } else {
            self.codes.resize(row, BLANK);
            self.codes.push(code as u32);
        }
    }

    /// The spellings in the order of their codes.
    pub(super) fn distinct(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(String::as_str)
    }

    pub(super) fn text(&self, code: u32) -> &str {
        &self.known[code as usize]
    }

    pub(super) fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The number of cells with each code.
    pub(super) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.known.len()];
        self.codes.iter().filter(|&&code| code != BLANK).for_each(|&code| counts[code as usize] += 1);
        counts
    }

    /// The total length of the spellings.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn finish(mut self, rows: usize) -> Spellings {
        self.codes.resize(rows, BLANK);
        self.codes.shrink_to_fit();
        Spellings { distinct: self.known.into_iter().collect(), codes: self.codes }
    }
}

/// Cells exactly as they were written.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Spellings {
    pub(super) distinct: Vec<String>,
    pub(super) codes: Vec<u32>,
}

impl Spellings {
    pub(super) fn get(&self, row: usize) -> &str {
        self.distinct.get(self.codes[row] as usize).map_or("", String::as_str)
    }

    /// Merges the spellings of each category into the one that comes first in the rows.
    pub(super) fn categories(&self) -> Values {
        let mut by_key =
            HashMap::with_capacity_and_hasher(self.distinct.len(), foldhash::fast::RandomState::default());
        let mut levels = Vec::new();
        let mut merged = vec![None; self.distinct.len()];
        let mut level_of = |text: &str| match unpadded(text) {
            "" => BLANK,
            text => *by_key.entry(category_key(text)).or_insert_with(|| {
                levels.push(text.to_owned());
                levels.len() as u32 - 1
            }),
        };
        let codes = (self.codes.iter().map(|&code| code as usize))
            .map(|code| {
                merged
                    .get_mut(code)
                    .map_or(BLANK, |m| *m.get_or_insert_with(|| level_of(&self.distinct[code])))
            })
            .collect();
        Values::Text { levels, codes }
    }
}
