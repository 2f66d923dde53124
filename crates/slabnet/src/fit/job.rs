//! A fit as independent chains, which run on this machine's threads or one at a time anywhere.

use std::{fmt, ops::ControlFlow};

use slabnet_engine::{base::parallel, posterior::chain::Draw, train::schedule::Watch};

use super::{
    Plan, Problem, Progress,
    assess::assess,
    methods,
    progress::{Control, supervise},
};
use crate::{
    error::{Error, ErrorKind, Result},
    model::{ChainResult, Model, Warning},
    options::FitOptions,
    pool,
    store::Part,
    table::Table,
};

/// A fit that is split into chains, for running them on several machines.
///
/// Each machine makes the same job from the same table and options, and runs some of its chains. The model
/// that [`finish`](Self::finish) makes of all the parts is the one that [`Model::fit`] gives.
pub struct Job {
    problem: Problem,
    plan: Plan,
    threads: Option<usize>,
}

impl Job {
    /// Checks the options and encodes the table.
    pub fn new(table: &Table, options: &FitOptions) -> Result<Self> {
        options.check()?;
        pool::run(options.threads, || Self::prepare(table, options, &()))
    }

    /// How many chains the fit has.
    pub fn chains(&self) -> usize {
        self.plan.chains
    }

    /// Runs chain number `index`, from zero, and gives its part of the model. `watcher` is called as in
    /// [`Model::fit_watched`], and a cap on the time holds for this chain alone.
    pub fn run_chain(
        &self,
        index: usize,
        watcher: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Vec<u8>> {
        if index >= self.plan.chains {
            return Err(Error::input(format!(
                "there is no chain {index}: they go from 0 to {}",
                self.plan.chains - 1
            )));
        }
        let options = self.problem.options.clone();
        let result =
            supervise(&FitOptions { threads: self.threads, ..options.clone() }, watcher, |control| {
                control.expect_chains(1);
                self.run(index, control, 0, 1)
            })?;
        Part { fingerprint: self.problem.training.fingerprint, options, index, chains: vec![result] }
            .to_bytes()
    }

    /// Makes the model from `parts`, in any order. If some are missing, the model carries a warning.
    pub fn finish(&self, parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<Model> {
        let mut results = vec![None; self.plan.chains];
        for bytes in parts {
            let mut part = Part::from_bytes(bytes.as_ref())?;
            let is_ours =
                part.fingerprint == self.problem.training.fingerprint && part.options == self.problem.options;
            let slot = results.get_mut(part.index).filter(|_| is_ours);
            *slot.ok_or_else(|| Error::input("a part comes from another table or other options"))? =
                part.chains.pop();
        }
        let mut results: Vec<ChainResult> = results.into_iter().flatten().collect();
        let (given, chains) = (results.len(), self.plan.chains);
        let first = results.first_mut().ok_or_else(|| Error::input("a model needs at least one part"))?;
        if given < chains {
            first.warnings.push(Warning::Fit(format!("the model has only {given} of its {chains} chains")));
        }
        pool::run(self.threads, || self.conclude(results, &()))
    }

    /// The model of `chains` that a test has made up.
    #[cfg(test)]
    pub(crate) fn model_of(&self, chains: Vec<ChainResult>) -> Model {
        self.conclude(chains, &()).unwrap()
    }

    /// The encoded table and what was decided about it, without the pilot fit of a plan.
    pub(crate) fn problem(table: &Table, options: &FitOptions) -> Result<Problem> {
        options.check()?;
        pool::run(options.threads, || Self::encode(table, options))
    }

    fn encode(table: &Table, options: &FitOptions) -> Result<Problem> {
        Problem::new(table, options, methods::fitter(options).needs(options))
    }

    /// [`new`](Self::new), on the current pool.
    pub(super) fn prepare(table: &Table, options: &FitOptions, watch: &dyn Watch) -> Result<Self> {
        let problem = Self::encode(table, options)?;
        Ok(Self { plan: Plan::new(&problem, watch)?, problem, threads: options.threads })
    }

    /// Runs every chain on the current pool, and makes the model.
    pub(super) fn run_all(&self, control: &Control) -> Result<Model> {
        control.announce(&self.problem.training.notices, &self.problem.training.warnings);
        control.expect_chains(self.plan.chains);
        let lanes = rayon::current_num_threads().min(self.plan.chains);
        // Chains start in order, so each knows how many are queued behind it.
        let results = parallel::queue(self.plan.chains, |index| {
            self.run(index, control, index, (self.plan.chains - index).div_ceil(lanes))
        });
        control.begin_scoring();
        let watch = control.closing();
        let mut model = self.conclude(results.into_iter().collect::<Result<_>>()?, &watch)?;
        if watch.was_hurried() {
            model.warn(if control.is_stopped() { Warning::Interrupted } else { Warning::Hurried });
        }
        let is_new = |warning: &&Warning| !matches!(warning, Warning::Table(_));
        let warnings: Vec<String> = model.warnings().iter().filter(is_new).map(String::from).collect();
        let notices: Vec<_> = model.notices().skip(self.problem.training.notices.len()).collect();
        control.announce(&notices, &warnings);
        Ok(model)
    }

    fn run(&self, index: usize, control: &Control, slot: usize, turns: usize) -> Result<ChainResult> {
        let watch = control.watch(slot, turns);
        let mut result = if slot > 0 && watch.stopped() {
            ChainResult::default()
        } else {
            let run = || pool::guard(|| self.plan.fitter.run(&self.problem, &self.plan, index, &watch));
            // The other methods share out long tasks of their own.
            if self.plan.is_markov { parallel::with_helpers(run) } else { run() }
                .inspect_err(|_| control.stop())?
        };
        if control.is_stopped() {
            result.warnings.push(Warning::Interrupted);
        } else if watch.was_hurried() {
            result.warnings.push(Warning::Hurried);
        }
        if control.is_overdue() {
            result.warnings.push(Warning::Late);
        }
        watch.end(!result.is_empty());
        Ok(result)
    }

    fn conclude(&self, mut results: Vec<ChainResult>, watch: &dyn Watch) -> Result<Model> {
        if results.iter().all(ChainResult::is_empty) {
            // Stopped early, the draws that had not yet seen every row are the best there is.
            for ChainResult { chain, .. } in &mut results {
                chain.draws.extend(chain.unseen.iter().map(|network| {
                    let links = network.weights.iter().chain(&network.biases).filter(|&&value| value != 0.0);
                    Draw { network: network.clone(), links: links.count(), ..Draw::default() }
                }));
            }
        }
        let warnings: Vec<Warning> =
            results.iter_mut().flat_map(|it| std::mem::take(&mut it.warnings)).collect();
        results.retain(|result| !result.is_empty());
        let Some(first) = results.first_mut() else {
            return Err(Error::new(
                ErrorKind::Interrupted,
                "stopped before the first draw, so there is no model",
            ));
        };
        first.warnings = warnings;
        assess(&self.problem, &self.plan, results, watch)
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job")
            .field("options", &self.problem.options)
            .field("chains", &self.plan.chains)
            .finish()
    }
}
