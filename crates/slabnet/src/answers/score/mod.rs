//! Measuring predictions: on a labelled table, by cross-validation, and on the rows that a fit held out.

mod cv;
mod folds;
mod held_out;
mod labelled;
mod ranking;
mod report;
mod tally;

pub use cv::{CrossValidation, CvOptions, cross_validate, cross_validate_watched};
pub use held_out::HeldOut;
pub(crate) use held_out::{held_out, held_out_from};
pub use labelled::ScoreOptions;
pub use report::Score;
