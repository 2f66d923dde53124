//! How to weigh the networks against the process: a posterior over a grid of blends, from held-out rows.
//!
//! The networks alone have half of the prior. That is the spike, which turns the kernel part off.

use super::{
    Task,
    consensus::{consensus, loss},
};
use crate::{base::parallel, likelihood::special, network::Network};

/// The prior sd of the log of the gain on log odds.
const GAIN_SD: f64 = 0.15;
/// The training rows on which the gain of pooling is measured.
const POOLED_ROWS: usize = 1024;

/// A held-out row, with what the networks and the process said without it.
pub(super) struct Trial {
    pub row: usize,
    pub outputs: Vec<f32>,
    /// One for each channel.
    pub field: Vec<f32>,
}

impl Trial {
    /// That of the networks alone.
    pub fn new(row: usize, outputs: Vec<f32>) -> Self {
        Self { row, outputs, field: Vec::new() }
    }
}

/// What the field of the trials is.
#[derive(Clone, Copy)]
pub(super) enum Offer<'a> {
    Nothing,
    Process,
    /// An addition to the networks, with one of these factors.
    Factors(&'a [f64]),
    /// The way from the networks to a rival, which takes one of these shares.
    Shares(&'a [f64]),
}

/// All of them.
pub(super) struct Trials {
    held_out: Vec<Trial>,
    /// Where each chain has its own fold, those undersell the networks, which will be pooled. By how much shows in what
    /// each chain says of some training rows, and in what they say together.
    apart: Vec<Trial>,
    together: Vec<Trial>,
}

impl Trials {
    pub fn new(task: &Task, held_out: Vec<Trial>) -> Self {
        if task.folds.len() < 2 {
            return Self { held_out, apart: Vec::new(), together: Vec::new() };
        }
        let of = |networks: &Vec<&Network>| {
            let outputs = consensus(task, networks, 0..task.data.rows().min(POOLED_ROWS));
            let trial = |row: usize| Trial::new(row, outputs.row(row).collect());
            (0..outputs.rows()).map(trial).collect::<Vec<_>>()
        };
        let apart = parallel::map(&task.chains, of).into_iter().flatten().collect();
        Self { held_out, apart, together: of(&task.chains.concat()) }
    }

    /// Other trials of the same networks.
    pub fn on(self, held_out: Vec<Trial>) -> Self {
        Self { held_out, ..self }
    }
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
    pub fn new(task: &Task, trials: &Trials, offer: Offer) -> Self {
        let (centres, is_classes) = (task.centres(), task.head.is_classes());
        let weight = |trial: &Trial| f64::from(task.data.weight(trial.row));
        let total =
            |trials: &[Trial], power: i32| trials.iter().map(|it| weight(it).powi(power)).sum::<f64>();
        let count = total(&trials.held_out, 1).powi(2) / total(&trials.held_out, 2);
        let mean_loss = |trials: &[Trial], gain: f64, residual: f64| {
            let mut outputs = vec![0.0; centres.len()];
            let of_trial = |trial: &Trial| {
                let field = |channel: usize| trial.field.get(channel).map_or(0.0, |&it| f64::from(it));
                for (at, output) in outputs.iter_mut().enumerate() {
                    let [centre, own] = [centres[at], trial.outputs[at]].map(f64::from);
                    *output = centre
                        + gain * (own - centre)
                        + residual * field(at)
                        + (1.0 - gain) * field(centres.len());
                }
                weight(trial) * loss(task, trial.row, &outputs)
            };
            trials.iter().map(of_trial).sum::<f64>() / total(trials, 1).max(f64::MIN_POSITIVE)
        };
        let alone = mean_loss(&trials.held_out, 1.0, 0.0);
        // On new rows, chains differ about twice as much.
        let pooling = |gain: f64| {
            let [apart, together] = [&trials.apart, &trials.together].map(|it| mean_loss(it, gain, 0.0));
            (2.0 * (apart - together)).max(0.0).min(alone / 2.0)
        };
        let of_numbers = (!is_classes).then(|| pooling(1.0));
        let with_relief = |(gain, log_prior): (f64, f64)| {
            (gain, log_prior, of_numbers.map_or_else(|| pooling(gain), |relief| gain * gain * relief))
        };
        let point = |(gain, log_prior, relief): (f64, f64, f64), residual: f64| {
            let loss = mean_loss(&trials.held_out, gain, residual);
            let log_likelihood = if is_classes {
                let kept = if matches!(offer, Offer::Shares(_)) { 1.0 - residual / gain } else { 1.0 };
                kept * kept * relief - loss
            } else {
                -(loss * (1.0 - relief / alone.max(1e-30))).max(1e-30).ln() / 2.0
            };
            Point { gain, residual, log_weight: log_prior + count * log_likelihood }
        };
        let (gains, residuals) = (parallel::map(gains(task), with_relief), offer.factors(task, alone));
        let mut grid = Vec::new();
        for &(gain, log_prior, relief) in &gains {
            let is_relative = !is_classes || matches!(offer, Offer::Shares(_));
            let (log_prior, factor) =
                (log_prior - (residuals.len() as f64).ln(), if is_relative { gain } else { 1.0 });
            grid.extend(residuals.iter().map(|residual| ((gain, log_prior, relief), factor * residual)));
        }
        let joined = parallel::map(grid, |(gain, residual)| point(gain, residual));
        let mut plain: Vec<Point> = gains.iter().filter(|_| is_classes).map(|&it| point(it, 0.0)).collect();
        plain.push(point(with_relief((1.0, 0.0)), 0.0));
        if is_classes {
            plain.iter_mut().for_each(|point| point.log_weight -= std::f64::consts::LN_2);
        }
        Self { plain, joined }
    }

    /// The log odds that the process belongs in the model.
    pub fn evidence(&self) -> f64 {
        log_total(&self.joined) - log_total(&self.plain)
    }

    /// The mean factor on the field, as a share of the gain, if there is to be one.
    pub fn mean_factor(&self) -> f32 {
        let total = log_total(&self.joined);
        let of_point = |point: &Point| point.residual / point.gain * (point.log_weight - total).exp();
        self.joined.iter().map(of_point).sum::<f64>() as f32
    }

    /// The mean gain, if there is to be no process.
    pub fn plain_gain(&self) -> f32 {
        let total = log_total(&self.plain);
        self.plain.iter().map(|point| point.gain * (point.log_weight - total).exp()).sum::<f64>() as f32
    }

    /// Only the blends that pass through the rows, as the process does.
    pub fn interpolating(&self) -> Self {
        let joined = self.joined.iter().filter(|point| point.residual == point.gain).copied().collect();
        Self { plain: Vec::new(), joined }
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

impl Offer<'_> {
    /// The factors on the field, where the networks alone have this `loss`.
    fn factors(self, task: &Task, loss: f64) -> Vec<f64> {
        match self {
            Self::Nothing => Vec::new(),
            Self::Factors(all) | Self::Shares(all) => all.to_vec(),
            // A residual moves log odds by itself over its variance, which is of the order of the log loss.
            Self::Process if task.head.is_classes() => {
                (0..12).map(|step| 0.2 * 1.35_f64.powi(step) / loss.max(1e-3)).collect()
            }
            Self::Process => (0..=8).map(|step| f64::from(step) / 8.0).collect(),
        }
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
    special::log_total(&points.iter().map(|point| point.log_weight).collect::<Vec<_>>())
}
