//! The closing score of a fit, and its calibration, from the rows that each chain held out.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use slabnet_engine::{
    base::data::{Data, Matrix},
    likelihood::Likelihood,
    methods::baseline,
    network::{Network, passes::Evaluator},
    posterior::{
        chain::Chain,
        predictive::{Calibration, Placement},
    },
};

use super::{
    Score,
    tally::{Tally, Verdict},
};
use crate::encode::targets::{Forecast, Intervals, Target, forecasts};

/// Scores on rows that the scored draws had not seen.
///
/// Each row is predicted by the chains that left it out. The saved model averages all chains and has seen
/// every row, so it tends to do a little better.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldOut {
    /// The rows that were scored.
    pub rows: usize,
    /// The model's score.
    pub model: Score,
    /// That of the mean, or of the classes' shares.
    pub constant: Score,
    /// That of a ridge regression: linear, logistic or log-linear, as suits the family.
    pub linear: Score,
}

/// Rows, and the draws that had not seen them.
struct Fold<'a> {
    rows: Range<usize>,
    draws: Draws<'a>,
}

enum Draws<'a> {
    Networks(Vec<&'a Network>),
    /// Each draw's outputs on the fold.
    Outputs(&'a [Matrix]),
}

/// Calibrates `targets` on the rows that `chains` held out, and scores them. It runs on the current pool.
pub(crate) fn held_out(data: &Data, targets: &mut [Target], chains: &[&Chain]) -> Option<HeldOut> {
    let mut folds: Vec<(Range<usize>, Vec<&Network>)> = Vec::new();
    for chain in chains.iter().filter(|chain| !chain.unseen.is_empty()) {
        match folds.iter_mut().find(|(rows, _)| *rows == chain.held_out) {
            Some((_, networks)) => networks.extend(&chain.unseen),
            None => folds.push((chain.held_out.clone(), chain.unseen.iter().collect())),
        }
    }
    let times = folds.len() as f64;
    let folds = folds.into_iter().map(|(rows, networks)| Fold { rows, draws: Draws::Networks(networks) });
    let score = assess(data, targets, folds.collect());
    for target in targets.iter_mut().filter(|target| target.intervals == Intervals::Calibrated) {
        target.calibration = target.calibration.for_more_chains(times);
    }
    score
}

/// The same for a method without networks, from each draw's outputs on each fold.
pub(crate) fn held_out_from(
    data: &Data,
    targets: &mut [Target],
    folds: &[(Range<usize>, Vec<Matrix>)],
) -> Option<HeldOut> {
    let folds = folds.iter().filter(|(_, outputs)| !outputs.is_empty());
    let folds = folds.map(|(rows, outputs)| Fold { rows: rows.clone(), draws: Draws::Outputs(outputs) });
    assess(data, targets, folds.collect())
}

fn assess(data: &Data, targets: &mut [Target], mut folds: Vec<Fold>) -> Option<HeldOut> {
    folds.retain(|fold| !fold.rows.is_empty() && fold.rows.end <= data.rows());
    if folds.is_empty() {
        return None;
    }
    let ranges: Vec<Range<usize>> = folds.iter().map(|fold| fold.rows.clone()).collect();
    let simple: Vec<Target> = targets.iter().map(Target::for_baseline).collect();
    let heads: Vec<Likelihood> = simple.iter().map(|target| target.likelihood).collect();
    let is_count: Vec<bool> = targets.iter().map(|target| target.likelihood.is_count()).collect();
    let baseline = |networks: Vec<Network>| {
        let fold = |(rows, network): (&Range<usize>, _)| Fold {
            rows: rows.clone(),
            draws: Draws::Networks(vec![network]),
        };
        let folds: Vec<Fold> = ranges.iter().zip(&networks).map(fold).collect();
        let mut verdicts = judge(data, &simple, &folds, Verdict::of_point);
        // Amounts have a Poisson baseline too, but their deviance means nothing.
        let amounts = verdicts.iter_mut().zip(is_count.iter().cycle()).filter(|(_, is_count)| !**is_count);
        amounts.for_each(|(verdict, _)| verdict.deviance = None);
        tally(data, &simple, &ranges, &verdicts)
    };
    let (model, (constant, linear)) = rayon::join(
        || calibrate(data, targets, &folds, &ranges),
        || {
            (
                baseline(baseline::constant(data, &heads, &ranges)),
                baseline(baseline::linear(data, &heads, &ranges)),
            )
        },
    );
    Some(HeldOut { rows: model.rows, model, constant, linear })
}

/// Learns each target's calibration, and gives the score with it.
fn calibrate(data: &Data, targets: &mut [Target], folds: &[Fold], ranges: &[Range<usize>]) -> Score {
    let rows = || ranges.iter().cloned().flatten();
    let weights: Vec<f64> = rows().map(|row| data.weight(row).into()).collect();
    let heads = targets.len();
    if targets.iter().any(|target| target.intervals == Intervals::Residuals) {
        targets.iter_mut().for_each(|target| target.calibration = Calibration::default());
        let squares = judge(data, targets, folds, |forecast, y| {
            ((y - forecast.predictive.mean()) / forecast.predictive.sd_noise()).powi(2)
        });
        for (head, target) in targets.iter_mut().enumerate() {
            let sum: f64 = squares.iter().skip(head).step_by(heads).zip(&weights).map(|(z, w)| z * w).sum();
            if matches!(target.likelihood, Likelihood::Gaussian { .. } | Likelihood::Poisson) {
                target.calibration.noise =
                    (sum / weights.iter().sum::<f64>()).sqrt().max(1e-9).min(f32::MAX.into());
            }
        }
    }
    let placed: Vec<(Verdict, f64, Option<Placement>)> = judge(data, targets, folds, |forecast, y| {
        let is_number = !forecast.target.likelihood.is_classes();
        (Verdict::of_point(forecast, y), y, is_number.then(|| forecast.predictive.place(y)))
    });
    for (head, target) in targets.iter_mut().enumerate() {
        let own = placed.iter().skip(head).step_by(heads).zip(&weights);
        let own: Vec<(Placement, f64)> = own.filter_map(|(row, &weight)| Some((row.2?, weight))).collect();
        let (noise, learned) = (target.calibration.noise, Calibration::learn(&own));
        target.calibration = match target.intervals {
            Intervals::FixedNoise => Calibration::default(),
            Intervals::Calibrated => learned,
            Intervals::Residuals => Calibration { noise, rows: own.len(), ..learned },
        };
    }
    let verdict = |(&(point, y, placement), target): (&(Verdict, f64, Option<Placement>), &Target)| {
        let log_density =
            || placement.map_or(f64::NAN, |placement| target.calibration.log_density(&placement));
        let mut verdict = point.with_likelihood(target, y, log_density);
        verdict.covered = placement.map(|placement| target.calibration.covers_90(&placement));
        verdict
    };
    let verdicts: Vec<Verdict> = placed.iter().zip(targets.iter().cycle()).map(verdict).collect();
    tally(data, targets, ranges, &verdicts)
}

fn tally(data: &Data, targets: &[Target], ranges: &[Range<usize>], verdicts: &[Verdict]) -> Score {
    let mut tally = Tally::new(targets);
    for (row, verdicts) in ranges.iter().cloned().flatten().zip(verdicts.chunks_exact(targets.len())) {
        tally.add(verdicts.iter().copied().map(Some), data.weight(row).into());
    }
    tally.finish(targets)
}

/// `measure(forecast, y)` for each row of each fold, and within a row for each target.
fn judge<T: Send>(
    data: &Data,
    targets: &[Target],
    folds: &[Fold],
    measure: impl Fn(&Forecast, f64) -> T + Sync,
) -> Vec<T> {
    const BLOCK_ROWS: usize = 128;
    let blocks =
        folds.iter().flat_map(|fold| fold.rows.clone().step_by(BLOCK_ROWS).map(move |start| (fold, start)));
    let blocks: Vec<(&Fold, usize)> = blocks.collect();
    let block = |(fold, start): (&Fold, usize)| {
        let rows = start..fold.rows.end.min(start + BLOCK_ROWS);
        let (mut evaluator, computed): (_, Vec<Matrix>);
        let (draws, first) = match &fold.draws {
            Draws::Outputs(outputs) => (*outputs, fold.rows.start),
            Draws::Networks(networks) => {
                evaluator = Evaluator::new();
                computed = networks
                    .iter()
                    .map(|network| evaluator.outputs(network, &data.x, rows.clone()))
                    .collect();
                (&computed[..], start)
            }
        };
        let (mut forecasts, mut outputs, mut found) = (forecasts(targets), Vec::new(), Vec::new());
        for row in rows {
            outputs.clear();
            outputs.extend(draws.iter().flat_map(|draw| draw.row(row - first)).map(f64::from));
            for (head, forecast) in forecasts.iter_mut().enumerate() {
                forecast.set(&outputs, data.offset(row).into());
                found.push(measure(forecast, data.y.column(head)[row].into()));
            }
        }
        found
    };
    blocks.into_par_iter().flat_map_iter(block).collect()
}
