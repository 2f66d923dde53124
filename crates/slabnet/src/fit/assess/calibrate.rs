//! Calibrating a fit on the rows that it held out, and scoring those rows.

use slabnet_engine::{
    posterior::{
        ensemble::Ensemble,
        predictive::{Calibration, Placement},
    },
    refine::Fold,
};

use super::folds::{independent_rows, measure, weights_by_group};
use crate::{
    encode::targets::{Intervals, Target},
    fit::Problem,
    metrics::RowScore,
};

/// Learns each target's calibration, and gives the scores of the rows with it. It runs on the current pool.
pub(super) fn calibrate(
    problem: &Problem,
    targets: &mut [Target],
    folds: &[Fold],
    model: &Ensemble,
) -> Option<Vec<RowScore>> {
    let (weights, heads) = (weights_by_group(problem, folds), targets.len());
    if folds.is_empty() {
        return None;
    }
    if targets.iter().any(|target| target.intervals == Intervals::Residuals) {
        targets.iter_mut().for_each(|target| target.calibration = Calibration::default());
        let squares = measure(problem, targets, folds, |forecast, y| {
            ((y - forecast.predictive.mean()) / forecast.predictive.sd_noise()).powi(2)
        })?;
        for (head, target) in targets.iter_mut().enumerate() {
            let sum: f64 = squares.iter().skip(head).step_by(heads).zip(&weights).map(|(z, w)| z * w).sum();
            if target.likelihood.takes_noise_factor() {
                target.calibration.noise =
                    (sum / weights.iter().sum::<f64>()).sqrt().max(1e-9).min(f32::MAX.into());
            }
        }
    }
    let placed: Vec<(RowScore, f64, Option<Placement>)> = measure(problem, targets, folds, |forecast, y| {
        // A censored duration has no one place in its distribution.
        let is_number = forecast.target.likelihood.is_number();
        (RowScore::of_point(forecast, y), y, is_number.then(|| forecast.predictive.place(y)))
    })?;
    for (head, target) in targets.iter_mut().enumerate() {
        let own = placed.iter().skip(head).step_by(heads).zip(&weights);
        let own: Vec<(Placement, f64)> = own.filter_map(|(row, &weight)| Some((row.2?, weight))).collect();
        let (noise, learned) =
            (target.calibration.noise, Calibration::learn_as(&own, independent_rows(problem, folds)));
        target.calibration = match target.intervals {
            Intervals::FixedNoise | Intervals::Absent => Calibration::default(),
            Intervals::Calibrated => learned,
            Intervals::Residuals => Calibration { noise, rows: own.len(), ..learned },
        };
    }
    let score = |(&(point, y, placement), target): (&(RowScore, f64, Option<Placement>), &Target)| {
        let log_density =
            || placement.map_or(f64::NAN, |placement| target.calibration.log_density(&placement));
        let mut score = point.with_likelihood(target, y, log_density);
        score.covered = placement.map(|placement| target.calibration.covers_90(&placement));
        score
    };
    let scores = placed.iter().zip(targets.iter().cycle()).map(score).collect();
    let stacks = model.formulas().iter().flat_map(|formula| &formula.stacks);
    for (target, stack) in targets.iter_mut().zip(stacks).filter(|it| it.0.intervals == Intervals::Calibrated)
    {
        // More chains mend only that part of the error which the parts leave to the networks.
        let share = f64::from(stack.mean_weights().own).powi(2);
        target.calibration =
            target.calibration.for_more_chains(1.0 / (1.0 - share * (1.0 - 1.0 / folds.len() as f64)));
    }
    Some(scores)
}
