//! Sparse Bayesian networks for tables.

mod choice;
mod error;
mod table;

pub use error::{Error, ErrorKind, Result};
pub use table::*;
