//! Telling more rows of one table from a second table below it.

use std::collections::HashSet;

use super::record::Record;

/// What has come since the last row of data.
#[derive(Default)]
pub(super) struct Sections {
    /// How the rows above the header start.
    titles: HashSet<String>,
    is_parted: bool,
    repeats_title: bool,
}

impl Sections {
    pub(super) fn add_title(&mut self, title: &Record) {
        self.titles.insert(title.label().into());
    }

    /// Takes note of any row below the header. `is_lone` says that it has one cell, as a title has.
    pub(super) fn see(&mut self, record: &Record, is_lone: bool) {
        self.is_parted |= record.follows_gap || is_lone;
        self.repeats_title |= self.is_parted && self.titles.contains(&*record.label());
    }

    pub(super) fn see_data(&mut self) {
        (self.is_parted, self.repeats_title) = (false, false);
    }

    /// Whether a header here may be another table's. Files that were joined have theirs right below the data, and
    /// pages have theirs below the same title.
    pub(super) fn may_start_table(&self) -> bool {
        self.is_parted && !self.repeats_title
    }
}
