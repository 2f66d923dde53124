//! Measuring predictions: on a labelled table, by cross-validation, and on the rows that a fit held out.

mod held_out;
mod ranking;
mod report;
mod tally;

pub use held_out::HeldOut;
pub(crate) use held_out::{held_out, held_out_from};
pub use report::Score;
