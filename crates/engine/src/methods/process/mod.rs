//! Fitting the kernel part to what the networks leave, and judging it on the rows that they held out.
//!
//! It is fitted after the networks and they do not adapt to it, so the two together approximate a joint posterior.

pub mod additive;
mod backfit;
mod consensus;
mod evidence;
mod faint;
mod fitter;
mod learn;
mod naive;
mod noise;
mod readings;
mod stack;
mod waves;

use std::ops::Range;

use self::{
    fitter::Fitter,
    stack::{Offer, Stack, Trials},
};
use crate::{
    base::data::Data,
    likelihood::{Heads, Likelihood},
    network::Network,
    posterior::{
        ensemble::Ensemble,
        inclusion::Usage,
        limits::Limits,
        process::{MOST_EXACT, Process},
    },
    train::schedule::Effort,
};

/// With fewer held-out rows there is nothing to judge it on.
const LEAST_TRIALS: usize = 3;
/// The log odds that a small table's process needs. It is cheap, and it knows where there are no rows.
const SMALL_PRICE: f64 = -2.0;
/// A large table's makes the model larger and slower, so it needs this much for each held-out row, and at least 1.
const PRICE_PER_ROW: f64 = 0.002;
/// The least for classes. With lower log odds it mostly does harm on new rows.
const CLASS_PRICE: f64 = 2.0;

/// Some rows, and the draws that had not seen them.
pub struct Fold<'a> {
    /// No two folds share one.
    pub rows: Range<usize>,
    /// At least one.
    pub unseen: Vec<&'a Network>,
}

/// A finished fit of networks to one number or one class.
pub struct Task<'a> {
    /// The table.
    pub data: &'a Data,
    /// Its link is the identity, or that of classes.
    pub head: Likelihood,
    /// Those of the draws.
    pub limits: Limits,
    /// The draws of each chain.
    pub chains: Vec<Vec<&'a Network>>,
    /// Each column's probability of being in the slab.
    pub inclusion: Vec<f64>,
    /// What the chains held out.
    pub folds: Vec<Fold<'a>>,
    /// Columns that the process may not read.
    pub barred: Vec<usize>,
    /// For each input that is softly clipped, what it tends to.
    pub clips: Vec<Option<f32>>,
    /// How long to learn for.
    pub effort: Effort,
    /// One seed gives one outcome.
    pub seed: u64,
}

/// What the held-out rows ask for.
#[derive(Default)]
pub struct Outcome {
    /// The kernel part, unless the networks do as well alone.
    pub process: Option<Process>,
    /// Then also that of each fold, which has not seen it. Its networks are repeated to make up its draws.
    pub of_folds: Vec<Process>,
    /// A gain and a shift for the first outputs of every network. They narrow noise, or calibrate log odds.
    pub lines: Vec<[f32; 2]>,
}

/// Fits the kernel part on the current pool, given the `importance` of each column to the networks. Without
/// `may_keep_rows` it only calibrates classes.
pub fn fit(task: &Task, importance: &[f64], may_keep_rows: bool) -> Outcome {
    if !task.has_trials() || !(may_keep_rows || task.head.is_classes()) {
        return Outcome::default();
    }
    let fitter = Fitter::new(task);
    let attempt = may_keep_rows.then(|| fitter.attempt(importance)).flatten();
    let trials = Trials::new(task, fitter.trials(attempt.as_ref()));
    let stack = Stack::new(task, &trials, if attempt.is_some() { Offer::Process } else { Offer::Nothing });
    let joined =
        attempt.filter(|_| stack.evidence() > task.price()).and_then(|it| fitter.conclude(it, &stack));
    joined.unwrap_or_else(|| {
        let (gain, centres) = (stack.plain_gain(), fitter.centres.iter().filter(|_| task.head.is_classes()));
        Outcome { lines: centres.map(|centre| [gain, (1.0 - gain) * centre]).collect(), ..Outcome::default() }
    })
}

impl Task<'_> {
    /// Whether it is a number on so few rows that the process may be the better model by itself.
    fn is_small(&self) -> bool {
        self.data.rows() <= MOST_EXACT && !self.head.is_classes()
    }

    fn trials(&self) -> usize {
        self.folds.iter().map(|fold| fold.rows.len()).sum()
    }

    fn has_trials(&self) -> bool {
        self.trials() >= LEAST_TRIALS
    }

    /// For each output of the mean, its value in a constant model.
    fn centres(&self) -> Vec<f32> {
        let mut centres = Heads::new(&[self.head]).constants(self.data);
        centres.truncate(self.head.mean_outputs());
        centres
    }

    /// The log odds that the process needs.
    fn price(&self) -> f64 {
        let least = if self.head.is_classes() { CLASS_PRICE } else { 1.0 };
        if self.is_small() { SMALL_PRICE } else { (PRICE_PER_ROW * self.trials() as f64).max(least) }
    }

    /// The share of `networks` that read each column, in the slab or in the background.
    fn usage(&self, networks: &[&Network]) -> Vec<f64> {
        Usage::new(&self.ensemble(networks.iter().copied()), true)
            .shares(0..networks.len(), self.data.columns())
    }

    fn ensemble<'a>(&'a self, networks: impl IntoIterator<Item = &'a Network>) -> Ensemble<'a> {
        Ensemble::new(std::slice::from_ref(&self.head), &self.data.inputs, networks, None)
            .within([self.limits])
    }
}
