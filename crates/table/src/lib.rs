//! Tables in memory, and the files they come from and go to. Only what `slabnet` re-exports is stable.
//!
//! Imports point down this list: `write`, `read`, `parse`, `frame`, `cell`, `base`.

mod base;
mod cell;
mod frame;
mod parse;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use base::{
    Error, ErrorKind, Notice, NoticeKind, Notices, Result, category_key, error, limits::MOST_CELLS,
    other_truth, printable, spelling_key, words,
};
pub use cell::{
    Bound, Conventions, DateOrder, DecimalMark, Kind, Missing, calendar::*, is_missing_mark, settled_missing,
    units,
};
pub use frame::{BLANK, Column, Table, Values, resolve_names};
pub use parse::options::ReadOptions;
pub use read::{TableReader, is_total};
pub use write::{csv::CsvWriter, output::OutputFile};
