//! Cross-validation along a warm-started path of penalties.

use std::ops::Range;

use super::{budget::Budget, targets::Targets};
use crate::{
    base::{
        data::{Data, Matrix},
        linear::narrow,
    },
    likelihood::{Heads, Likelihood, Observed},
};

/// The share of a fit's progress and time that the folds take.
pub(crate) const FOLDS_SHARE: f64 = 0.6;
/// Of five folds, only as many are used as it takes to hold out this many rows.
const ENOUGH_HELD_OUT: usize = 1000;
const MOST_FOLD_ROWS: usize = 5000;

/// The folds of a table.
pub(crate) struct Folds<'a> {
    data: &'a Data,
    heads: &'a [Likelihood],
    pub ranges: Vec<Range<usize>>,
}

/// One fold's fit.
#[derive(Clone)]
pub(crate) struct Trial<State> {
    pub state: State,
    /// On the held-out rows, one row after another, with the intercept.
    pub outputs: Vec<f64>,
}

/// The best place on a path.
pub(crate) struct Choice<State> {
    pub penalty: f64,
    /// On the held-out rows.
    pub loss: f64,
    pub trials: Vec<Trial<State>>,
}

impl<'a> Folds<'a> {
    pub fn new(data: &'a Data, heads: &'a [Likelihood]) -> Self {
        let rows = data.rows();
        let edge = |fold: usize| data.cut((fold * rows / 5).min(fold * MOST_FOLD_ROWS));
        let ranges = (0..5).map(|fold| edge(fold)..edge(fold + 1));
        Self {
            data,
            heads,
            ranges: ranges.filter(|range| range.start < ENOUGH_HELD_OUT && !range.is_empty()).collect(),
        }
    }

    /// The penalty with the least held-out loss, and each fold's fit there. `fit` takes a fold, its last state and
    /// a penalty. The path ends when the loss has turned upwards, but not before step `earliest_end`: it can
    /// rise while a linear fit takes up noise, and only then fall to a signal that has no linear part.
    pub fn choose<State: Clone + Send + Sync>(
        &self,
        penalties: impl Iterator<Item = f64>,
        earliest_end: usize,
        starts: Vec<State>,
        budget: &mut Budget,
        fit: impl Fn(usize, &State, f64, &mut Budget) -> Trial<State> + Sync,
    ) -> Choice<State> {
        let rows: Vec<usize> = self.ranges.iter().cloned().flatten().collect();
        let held_out = Targets::new(self.data, self.heads, &rows);
        let (mut states, mut best, work) = (starts, (f64::INFINITY, 0, 0.0, Vec::new()), budget.left());
        for (step, penalty) in penalties.enumerate() {
            let trials = budget
                .divide(work / 7.0, states.len(), |fold, budget| fit(fold, &states[fold], penalty, budget));
            let outputs: Vec<f64> = trials.iter().flat_map(|trial| &trial.outputs).copied().collect();
            let loss = held_out.residual(&outputs, vec![0.0; held_out.outputs()]).loss;
            states = trials.iter().map(|trial| trial.state.clone()).collect();
            if step == 0 || loss < best.0 * (1.0 - 1e-4) {
                best = (loss, step, penalty, trials);
            }
            budget
                .report(FOLDS_SHARE * (1.0 - budget.left() / work).max(1.0 - 0.87f64.powi(step as i32 + 1)));
            if step >= (best.1 + 2).max(earliest_end) || budget.is_spent() {
                break;
            }
        }
        Choice { penalty: best.2, loss: best.0, trials: best.3 }
    }

    /// A constant for every output of the heads: zero where it is fitted, and for a noise level the one most
    /// likely on the held-out rows.
    pub fn noise<State>(&self, trials: &[Trial<State>]) -> Vec<f64> {
        let (heads, fitted) = (Heads::new(self.heads), fitted_outputs(self.heads));
        let mut constants: Vec<f64> = heads.constants(self.data).into_iter().map(f64::from).collect();
        for head in heads.iter().filter(|head| !head.noises.is_empty() && !trials.is_empty()) {
            let mut outputs = constants.clone();
            constants[head.noises.start] = most_likely(outputs[head.noises.start], |level| {
                outputs[head.noises.start] = level;
                let rows = (self.ranges.iter().zip(trials))
                    .flat_map(|(rows, trial)| rows.clone().zip(trial.outputs.chunks(fitted.len())));
                let log_density = |(row, fit): (usize, &[f64])| {
                    fitted.iter().zip(fit).for_each(|(&output, &value)| outputs[output] = value);
                    let observed = Observed::new(self.data, head.target, row);
                    f64::from(self.data.weight(row))
                        * head.likelihood.log_density(&outputs[head.outputs.clone()], observed)
                };
                rows.map(log_density).sum()
            });
        }
        fitted.into_iter().for_each(|output| constants[output] = 0.0);
        constants
    }

    /// Each fold's rows with all the heads' outputs there.
    pub fn held_out<State>(&self, trials: &[Trial<State>], noise: &[f64]) -> Vec<(Range<usize>, Matrix)> {
        let places = fitted_outputs(self.heads);
        let matrix = |rows: &Range<usize>, outputs: Vec<f32>| {
            Matrix::from_fn(rows.len(), noise.len(), |row, output| {
                places
                    .binary_search(&output)
                    .map_or(noise[output] as f32, |own| outputs[row * places.len() + own])
            })
        };
        self.ranges
            .iter()
            .zip(trials)
            .map(|(rows, trial)| (rows.clone(), matrix(rows, narrow(&trial.outputs))))
            .collect()
    }
}

/// Which of the heads' outputs the convex loss fits.
pub(crate) fn fitted_outputs(heads: &[Likelihood]) -> Vec<usize> {
    Heads::new(heads).means().collect()
}

/// The log noise level near `guess` with the greatest `log_likelihood`, by ternary search.
fn most_likely(guess: f64, mut log_likelihood: impl FnMut(f64) -> f64) -> f64 {
    let (mut low, mut high) = (guess - 12.0, guess + 4.0);
    while high - low > 0.01 {
        let (left, right) = (0.55 * low + 0.45 * high, 0.45 * low + 0.55 * high);
        if log_likelihood(left) > log_likelihood(right) { high = right } else { low = left }
    }
    0.5 * (low + high)
}
