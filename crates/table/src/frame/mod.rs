//! Columns and tables in memory.

mod column;
mod names;
mod spellings;
mod table;

pub use self::{column::*, table::*};
pub(crate) use self::{names::*, spellings::*};
