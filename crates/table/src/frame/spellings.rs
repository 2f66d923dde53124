//! A column of text, as codes into its distinct spellings.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::column::{BLANK, Values};
use crate::base::{spelling_key, unpadded};

/// Collects a text column as codes into its distinct spellings.
#[derive(Default)]
pub(crate) struct TextBuilder {
    known: IndexSet<String, foldhash::fast::RandomState>,
    codes: Vec<u32>,
    bytes: usize,
}

impl TextBuilder {
    /// Goes on from `codes` into `distinct` spellings.
    pub(crate) fn resume(distinct: &[String], codes: &[u32]) -> Self {
        let bytes = distinct.iter().map(String::len).sum();
        Self { known: distinct.iter().cloned().collect(), codes: codes.to_vec(), bytes }
    }

    /// Rows that are never set are blank.
    pub(crate) fn set(&mut self, row: usize, cell: &str) {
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
    pub(crate) fn distinct(&self) -> impl Iterator<Item = &str> {
        self.known.iter().map(String::as_str)
    }

    pub(crate) fn text(&self, code: u32) -> &str {
        &self.known[code as usize]
    }

    pub(crate) fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The number of cells with each code.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.known.len()];
        self.codes.iter().filter(|&&code| code != BLANK).for_each(|&code| counts[code as usize] += 1);
        counts
    }

    /// The total length of the spellings.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn finish(mut self, rows: usize) -> Spellings {
        self.codes.resize(rows, BLANK);
        self.codes.shrink_to_fit();
        Spellings { distinct: self.known.into_iter().collect(), codes: self.codes }
    }
}

/// Cells exactly as they were written.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Spellings {
    pub(crate) distinct: Vec<String>,
    pub(crate) codes: Vec<u32>,
}

impl Spellings {
    pub(crate) fn get(&self, row: usize) -> &str {
        self.distinct.get(self.codes[row] as usize).map_or("", String::as_str)
    }

    /// Merges spellings that look alike into the one that comes first in the rows.
    pub(crate) fn categories(&self) -> Values {
        let mut by_key =
            HashMap::with_capacity_and_hasher(self.distinct.len(), foldhash::fast::RandomState::default());
        let mut levels = Vec::new();
        let mut merged = vec![None; self.distinct.len()];
        let mut level_of = |code: usize| match unpadded(&self.distinct[code]) {
            "" => BLANK,
            text => *by_key.entry(spelling_key(text)).or_insert_with(|| {
                levels.push(text.to_owned());
                levels.len() as u32 - 1
            }),
        };
        let codes = (self.codes.iter().map(|&code| code as usize))
            .map(|code| merged.get_mut(code).map_or(BLANK, |m| *m.get_or_insert_with(|| level_of(code))))
            .collect();
        Values::Text { levels, codes }
    }
}
