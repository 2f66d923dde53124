//! Writing files.

pub(crate) mod csv;
pub(crate) mod output;
