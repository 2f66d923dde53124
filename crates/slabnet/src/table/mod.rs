//! Tables in memory, and the files they come from and go to.

mod calendar;
mod category;
mod column;
mod frame;
mod interpret;
mod limits;
mod names;
mod notices;
mod options;
mod output;
mod parse;
mod read;
mod request;
#[cfg(test)]
mod tests;
mod writer;

pub(crate) use calendar::{CalendarPart, DAY, WAVE_STEPS, YEAR};
pub(crate) use category::category_key;
pub(crate) use column::{BLANK, Values};
pub use column::{Column, Kind};
pub use frame::Table;
pub(crate) use frame::resolve_names;
pub(crate) use options::Conventions;
pub use options::{DateOrder, DecimalMark, ReadOptions};
pub use output::OutputFile;
pub(crate) use parse::is_missing_mark;
pub use read::TableReader;
pub use writer::{CsvWriter, printable};
