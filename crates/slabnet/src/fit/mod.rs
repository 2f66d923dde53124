//! Fitting: check the options, encode the table, run a method's chains and make a model of them.

mod assess;
mod dependence;
mod doubts;
mod job;
mod memory;
pub(crate) mod methods;
mod outcomes;
mod plan;
mod problem;
mod progress;
pub(crate) mod relations;
mod roles;
mod sift;

use std::{borrow::Borrow, ops::ControlFlow};

use crate::options::FitOptions;
pub use job::Job;
pub(crate) use methods::Needs;
pub(crate) use plan::Plan;
pub(crate) use problem::Problem;
pub use progress::{Progress, Stage};

use crate::{error::Result, model::Model, table::Table};

impl Model {
    /// Fits a model to `table`.
    pub fn fit(table: &Table, options: &FitOptions) -> Result<Self> {
        Self::fit_watched(table, options, |_| ControlFlow::Continue(()))
    }

    /// Fits a model, and calls `watcher` on this thread about twenty times a second.
    ///
    /// If `watcher` breaks, the model is made of the draws so far, and carries a warning that says so. If
    /// there are none yet, the error is of the kind [`Interrupted`](crate::error::ErrorKind::Interrupted).
    pub fn fit_watched(
        table: &Table,
        options: &FitOptions,
        watcher: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Self> {
        Self::fit_consuming(table, options, watcher)
    }

    /// [`fit_watched`](Self::fit_watched), which drops `table` once it is encoded.
    #[doc(hidden)]
    pub fn fit_consuming(
        table: impl Borrow<Table> + Send,
        options: &FitOptions,
        watcher: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Self> {
        options.check()?;
        progress::supervise(options, watcher, |control| {
            let job = Job::prepare(table.borrow(), options, &control.piloting())?;
            drop(table);
            job.run_all(control)
        })
    }
}
