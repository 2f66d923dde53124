//! Sparse Bayesian networks for tables: predictions, intervals and the columns that matter.
//!
//! ```no_run
//! use slabnet::{FitOptions, Model, PredictOptions, ReadOptions, Table};
//!
//! let options = FitOptions::new("price");
//! let houses = Table::read("houses.csv", &options.read_options(ReadOptions::default()))?;
//! let model = Model::fit(&houses, &options)?;
//! model.save("houses.slab")?;
//!
//! let new = Table::read("new.csv", &model.read_options(ReadOptions::default()))?;
//! let price = &model.predict(&new, &PredictOptions::default())?.numbers[0];
//! println!("{} ({} to {})", price.mean[0], price.lower[0], price.upper[0]);
//! # Ok::<(), slabnet::Error>(())
//! ```
//!
//! A table can also be made in memory, from [`Column`]s.

mod answers;
#[doc(hidden)]
pub mod binding;
mod choice;
mod demo;
mod encode;
mod fit;
mod metrics;
mod model;
mod options;
mod pool;
mod report;
mod store;
mod theory;

use slabnet_table::{self as table, error, words};

pub use answers::{
    columns::{ColumnFinding, ColumnSet, Columns},
    compact::CompactOptions,
    contrast::{Change, Contrast, ContrastOptions, GroupChange},
    explain::{
        ColumnEffect, ColumnValues, CurvePoint, EffectOptions, Effects, Estimate, ExplainOptions,
        Explanations, Interaction, ResponseEffects, Term,
    },
    export::{Export, ExportLoss, ExportOptions},
    parts::PartSummary,
    score::{CrossValidation, CvOptions, ScoreOptions, cross_validate, cross_validate_watched},
    suggest::{Goal, Setting, Strategy, SuggestOptions, Suggestions},
    summary::{ColumnSummary, Summary, TargetSummary},
};
pub use demo::Demo;
pub use fit::{Job, Progress, Stage};
pub use metrics::{HeldOut, Score};
pub use model::{
    ClassPredictions, CountPosterior, Diagnostics, Model, NumberPredictions, PredictOptions, Predictions,
    Trace,
};
pub use options::{
    Activation, Depth, Effort, Family, FitOptions, Flag, InputNorm, Method, Prior, Spike, Steps, Width,
};
pub use report::ReportOptions;
pub use slabnet_table::{
    Column, DateOrder, DecimalMark, Error, ErrorKind, Kind, ReadOptions, Result, Table, TableReader,
};
pub use theory::{Magnitude, Theory, TheoryOptions};
