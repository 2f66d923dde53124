//! How to weigh the networks against the process: a posterior over a grid of blends, from held-out rows.
//!
//! The networks alone have half of the prior. That is the spike, which turns the kernel part off.

use super::{
    Task,
    consensus::{gain_of_pooling, loss},
};
use crate::base::parallel;

/// The prior sd of the log of the gain on log odds.
const GAIN_SD: f64 = 0.15;

/// A held-out row, with what the networks and the process said without it.
pub(super) struct Trial {
    pub row: usize,
    pub outputs: Vec<f32>,
    /// One for each channel.
    pub field: Vec<f32>,
}

/// One blend, and the log of its probability up to a constant.
#[derive(Clone, Copy)]
struct Point {
    gain: f64,
    residual: f64,
    log_weight: f64,
}

pub(super) struct Stack {
    /// The blends without the process.
    plain: Vec<Point>,
    joined: Vec<Point>,
}

impl Stack {
    pub fn new(task: &Task, centres: &[f32], trials: &[Trial], has_process: bool) -> Self {
        let weight = |trial: &Trial| f64::from(task.data.weight(trial.row));
        let total: f64 = trials.iter().map(weight).sum();
        let count = total * total / trials.iter().map(|trial| weight(trial).powi(2)).sum::<f64>();
        let mean_loss = |gain: f64, residual: f64| {
            let mut outputs = vec![0.0; centres.len()];
            let of_trial = |trial: &Trial| {
                let level =
                    trial.field.get(centres.len()).map_or(0.0, |&level| (1.0 - gain) * f64::from(level));
                for (at, output) in outputs.iter_mut().enumerate() {
                    let [centre, own, field] =
                        [centres[at], trial.outputs[at], trial.field[at]].map(f64::from);
                    *output = centre + gain * (own - centre) + residual * field + level;
                }
                weight(trial) * loss(task, trial.row, &outputs)
            };
            trials.iter().map(of_trial).sum::<f64>() / total
        };
        // Where each chain has its own fold, the trials undersell the networks, which will be pooled.
        let (alone, pooling) =
            (mean_loss(1.0, 0.0), if task.folds.len() > 1 { gain_of_pooling(task) } else { 0.0 });
        // That is measured on training rows. On new ones, chains differ about twice as much.
        let pooling = (2.0 * pooling).min(alone / 2.0);
        let point = |gain: f64, residual: f64, log_prior: f64| {
            let (loss, relief) = (mean_loss(gain, residual), gain * gain * pooling);
            let log_likelihood = if task.head.is_classes() {
                relief - loss
            } else {
                -(loss * (1.0 - relief / alone.max(1e-30))).max(1e-30).ln() / 2.0
            };
            Point { gain, residual, log_weight: log_prior + count * log_likelihood }
        };
        let gains = gains(task);
        let residuals: Vec<f64> = if task.head.is_classes() {
            // A residual moves log odds by itself over its variance, which is of the order of the log loss.
            (0..12).map(|step| 0.2 * 1.35_f64.powi(step) / alone.max(1e-3)).collect()
        } else {
            (0..=8).map(|step| f64::from(step) / 8.0).collect()
        };
        let mut grid = Vec::new();
        for &(gain, log_prior) in gains.iter().filter(|_| has_process) {
            let (log_prior, factor) =
                (log_prior - (residuals.len() as f64).ln(), if task.head.is_classes() { 1.0 } else { gain });
            grid.extend(residuals.iter().map(|residual| (gain, factor * residual, log_prior)));
        }
        let joined = parallel::map(grid, |(gain, residual, log_prior)| point(gain, residual, log_prior));
        let tempered = gains.iter().filter(|_| task.head.is_classes());
        let mut plain: Vec<Point> = tempered.map(|&(gain, log_prior)| point(gain, 0.0, log_prior)).collect();
        plain.push(point(1.0, 0.0, 0.0));
        if task.head.is_classes() {
            plain.iter_mut().for_each(|point| point.log_weight -= std::f64::consts::LN_2);
        }
        Self { plain, joined }
    }

    /// The log odds that the process belongs in the model.
    pub fn evidence(&self) -> f64 {
        log_total(&self.joined) - log_total(&self.plain)
    }

    /// The mean gain, if there is to be no process.
    pub fn plain_gain(&self) -> f32 {
        let total = log_total(&self.plain);
        self.plain.iter().map(|point| point.gain * (point.log_weight - total).exp()).sum::<f64>() as f32
    }

    /// The gains and the factors on the residuals at `count` evenly spread quantiles of the posterior.
    pub fn sample(&self, count: usize) -> Vec<[f32; 2]> {
        let all = [&self.joined[..], &self.plain].concat();
        let (total, mut below, mut found) = (log_total(&all), 0.0, Vec::new());
        for point in all {
            below += (point.log_weight - total).exp();
            found.resize(
                ((below * count as f64).round() as usize).min(count),
                [point.gain as f32, point.residual as f32],
            );
        }
        found
    }
}

/// Each gain with the log of its prior probability.
fn gains(task: &Task) -> Vec<(f64, f64)> {
    let weighed: Vec<(f64, f64)> = if task.head.is_classes() {
        let scores = (-8..=8).map(|step| f64::from(step) * 0.4);
        scores.map(|score| ((score * GAIN_SD).exp(), (-score * score / 2.0).exp())).collect()
    } else {
        // Where the process is all but exact, a small share of the networks' error is already too much.
        let even = (1..=20).map(|step| f64::from(step) / 20.0);
        [0.0, 0.003, 0.015].into_iter().chain(even).map(|gain| (gain, 1.0)).collect()
    };
    let total: f64 = weighed.iter().map(|(_, weight)| weight).sum();
    weighed.into_iter().map(|(gain, weight)| (gain, (weight / total).ln())).collect()
}

fn log_total(points: &[Point]) -> f64 {
    let top = points.iter().map(|point| point.log_weight).fold(f64::MIN, f64::max);
    top + points.iter().map(|point| (point.log_weight - top).exp()).sum::<f64>().ln()
}
