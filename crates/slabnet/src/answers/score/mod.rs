//! Scoring a model on a labelled table, and a fit by cross-validation.

mod cv;
mod folds;
mod labelled;
mod naive;
mod splits;

pub use cv::{CrossValidation, CvOptions, cross_validate, cross_validate_watched};
pub use labelled::ScoreOptions;
pub(crate) use labelled::{Labelled, score, score_stream};
