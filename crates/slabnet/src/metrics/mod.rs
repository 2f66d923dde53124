//! Measuring predictions against what happened.

mod accumulator;
mod concordance;
mod ranking;
mod score;

pub(crate) use accumulator::{Accumulator, Amount, RowScore};
pub use score::{HeldOut, Score};
