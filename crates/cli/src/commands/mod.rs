//! The subcommands. Each is one file with its `Args` and its `run`, and one line here.

use clap::Subcommand;
use slabnet::Result;

macro_rules! commands {
    ($($(#[$doc:meta])* $variant:ident => $module:ident,)+) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($(#[$doc])* $variant(Box<$module::Args>),)+
        }

        impl Command {
            pub fn run(self) -> Result<()> {
                match self {
                    $(Self::$variant(args) => $module::run(*args),)+
                }
            }
        }
    };
}

mod columns;
mod compact;
mod contrast;
mod cv;
mod demo;
mod effects;
mod explain;
mod export;
mod fit;
mod inspect;
mod merge;
mod predict;
mod report;
mod score;
mod suggest;
mod theory;

commands! {
    /// Fit a built-in table with decoy columns, and compare the findings with the truth
    Demo => demo,
    /// Fit a model to a table, and save it
    Fit => fit,
    /// Predict each row of a table, as CSV
    Predict => predict,
    /// Score a model on rows whose targets are known
    Score => score,
    /// Cross-validate a fit
    Cv => cv,
    /// Show which columns matter, and how surely
    Columns => columns,
    /// Show what each column does: its curve, its share of the variance, interactions and gradients
    Effects => effects,
    /// Split each row's prediction into one contribution per column, as CSV
    Explain => explain,
    /// Estimate how the prediction changes when one column goes from one value to another
    Contrast => contrast,
    /// Write one page of HTML about a model and a table
    Report => report,
    /// Distil a model into one small network, which predicts far faster
    Compact => compact,
    /// Write a model as ONNX, to run where slabnet is not installed
    Export => export,
    /// Suggest the next settings to try, as CSV
    Suggest => suggest,
    /// Show a model's settings, column types, size and diagnostics
    Inspect => inspect,
    /// Pool models that were fitted to the same table with different seeds
    Merge => merge,
    /// Print the sizes and rates in the theorems of Polson and Ročková
    Theory => theory,
}
