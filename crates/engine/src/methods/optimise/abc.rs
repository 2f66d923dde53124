//! Choosing the width by approximate Bayesian computation, after Liu, Ročková and Wang.
//!
//! A trial draws a width from its prior, fits two thirds of the rows, simulates the targets of the rest and
//! measures how far they are from the real ones. The closest trials are draws from the ABC posterior.

use std::{
    ops::Range,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use rand::RngExt;
use rand_distr::Poisson;

use super::{Route, Settings};
use crate::{
    base::{
        parallel,
        random::{Random, random},
    },
    train::schedule::{Effort, Stage, Watch},
};

use crate::{
    base::data::Data,
    likelihood::{Heads, Likelihood},
    network::{Network, passes::Evaluator},
    posterior::predictive::{Calibration, Predictive},
    prior::Architecture,
};

/// A layer has this many units for each step of N, which has a Poisson prior without its zero.
pub const UNITS: usize = 8;
/// The rate of that prior, unless another is given.
pub const RATE: f64 = 4.0;
/// The largest rate that is worth the time of its trials.
pub const LARGEST_RATE: f64 = 32.0;

const MOST_TRIALS: usize = 32;
/// Chains count their streams up from zero, so those from here on are free.
const FIRST_STREAM: u64 = 1 << 32;
/// The share of a chain's work that its trials stand for.
const SHARE: f64 = 0.4;

/// One width, and how close its simulations came.
#[derive(Clone, Copy, Debug)]
struct Trial {
    width: usize,
    distance: f64,
}

/// The trials of one fit. They depend on the seed alone, so chains that share this share the work.
#[derive(Debug, Default)]
pub struct Trials {
    results: [OnceLock<Option<Trial>>; MOST_TRIALS],
    finished: AtomicUsize,
}

/// What the trials fit.
pub struct Search<'a> {
    /// The table.
    pub data: &'a Data,
    /// The likelihood of each target.
    pub heads: &'a [Likelihood],
    /// The route that the width is for.
    pub route: Route,
    /// Decides the number of trials.
    pub effort: Effort,
    /// What else is fixed about the network.
    pub architecture: &'a Architecture,
    /// The rate of the prior on N.
    pub rate: f64,
    /// The seed of the fit.
    pub seed: u64,
}

impl Search<'_> {
    /// The widths of the closest quarter of the trials, in rising order. Trials that `watch` cuts short
    /// do not count, so there may be none. Each `chain` starts at another trial, on the current pool.
    pub fn widths(&self, trials: &Trials, chain: usize, watch: &dyn Watch) -> Vec<usize> {
        let count = match self.effort {
            Effort::Quick => 8,
            Effort::Standard => 12,
            Effort::Thorough => MOST_TRIALS,
        };
        let result = |turn: usize| {
            let index = (turn + 5 * chain) % count;
            let trial = *trials.results[index].get_or_init(|| {
                let trial = self.trial(index, &During(watch));
                trials.finished.fetch_add(1, Relaxed);
                trial
            });
            watch.report(Stage::Scouting, SHARE * trials.finished.load(Relaxed) as f64 / count as f64);
            trial
        };
        let mut found: Vec<Trial> = parallel::map(0..count, result).into_iter().flatten().collect();
        found.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.width.cmp(&b.width)));
        let mut widths: Vec<usize> =
            found[..found.len().div_ceil(4)].iter().map(|trial| trial.width).collect();
        widths.sort_unstable();
        widths
    }

    fn trial(&self, index: usize, watch: &dyn Watch) -> Option<Trial> {
        if watch.stopped() {
            return None;
        }
        let mut random = random(self.seed, FIRST_STREAM + 1 + index as u64);
        let width = UNITS * positive_poisson(self.rate, &mut random);
        let route = if let Route::Bootstrap(spike) = self.route { Route::Em(spike) } else { self.route };
        let architecture = Architecture { width: Some(width), ..self.architecture.clone() };
        let settings = Settings::new(self.data, self.heads, route, Effort::Quick, &architecture);
        let rows = self.data.rows();
        // The chains' folds are at the other end of the table. All trials share one split and one stream
        // of simulated noise, so that luck weighs less against the width.
        let rest = rows - rows.div_ceil(3).min(2000)..rows;
        let networks = super::fit((self.data, self.heads), &settings, rest.clone(), random, watch).unseen;
        (!networks.is_empty()).then(|| Trial { width, distance: self.distance(&networks, rest) })
    }

    /// The summed squared difference between simulated and real targets. Classes that differ count 1.
    fn distance(&self, networks: &[Network], rows: Range<usize>) -> f64 {
        const SIMULATIONS: usize = 4;
        let (mut evaluator, mut random) = (Evaluator::new(), random(self.seed, FIRST_STREAM));
        let outputs: Vec<_> =
            networks.iter().map(|it| evaluator.outputs(it, &self.data.x, rows.clone())).collect();
        let mut total = 0.0;
        for head in Heads::new(self.heads).iter() {
            let mut predictive = Predictive::new(head.likelihood, Calibration::default());
            for (place, row) in rows.clone().enumerate() {
                let real = f64::from(self.data.y.column(head.target)[row]);
                for simulation in 0..SIMULATIONS {
                    let draw = &outputs[(place * SIMULATIONS + simulation) % outputs.len()];
                    let own: Vec<f64> = draw.row(place).skip(head.outputs.start).map(f64::from).collect();
                    predictive.set([&own[..]], self.data.offset(row).into());
                    let square = (predictive.sample(&mut random) - real).powi(2);
                    let miss = if head.likelihood.is_classes() { square.min(1.0) } else { square };
                    total += f64::from(self.data.weight(row)) * miss;
                }
            }
        }
        total
    }
}

/// A Poisson count that is not zero: one arrival at a time drawn from its own law, and those after it.
pub(super) fn positive_poisson(rate: f64, random: &mut Random) -> usize {
    let first_arrival = -(random.random::<f64>() * (-rate).exp_m1()).ln_1p();
    1 + Poisson::new(rate - first_arrival).map_or(0, |later| random.sample(later) as usize)
}

/// The watch of a trial, which gives up when the trials' share of the time is gone.
struct During<'a>(&'a dyn Watch);

impl Watch for During<'_> {
    fn stopped(&self) -> bool {
        self.0.is_past(SHARE) || self.0.stopped()
    }
}

/// The watch of the fit that follows the trials.
pub struct After<'a> {
    watch: &'a dyn Watch,
    spent: f64,
}

impl<'a> After<'a> {
    /// What is left of `watch`'s progress and time, from now on.
    pub fn new(watch: &'a dyn Watch) -> Self {
        Self { watch, spent: watch.time_spent().min(0.99) }
    }
}

impl Watch for After<'_> {
    fn report(&self, stage: Stage, done: f64) {
        self.watch.report(stage, SHARE + (1.0 - SHARE) * done);
    }

    fn stopped(&self) -> bool {
        self.watch.stopped()
    }

    fn time_spent(&self) -> f64 {
        (self.watch.time_spent() - self.spent) / (1.0 - self.spent)
    }

    fn hurry(&self) {
        self.watch.hurry();
    }
}
