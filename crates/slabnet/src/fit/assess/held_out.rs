//! The closing score of a fit, and its calibration, from the rows that each chain held out.

use std::ops::Range;

use slabnet_engine::{
    base::data::{Data, Matrix},
    likelihood::Likelihood,
    methods::baseline,
    network::Network,
    posterior::{
        ensemble::Ensemble,
        predictive::{Calibration, Placement},
    },
};

use crate::{
    encode::targets::{Forecast, Intervals, Target},
    metrics::{Accumulator, HeldOut, RowScore, Score},
    model::{ChainResult, forecast_rows},
};

/// Rows, and a way to the outputs on any of them of the draws that had not seen them.
struct Fold<'a> {
    rows: Range<usize>,
    outputs: Box<dyn Fn(Range<usize>) -> Matrix + Sync + 'a>,
}

impl<'a> Fold<'a> {
    fn new(data: &'a Data, heads: &'a [Likelihood], rows: Range<usize>, networks: Vec<&'a Network>) -> Self {
        let ensemble = Ensemble::new(heads, &data.inputs, networks, None);
        Self { rows, outputs: Box::new(move |rows| ensemble.outputs(&data.x, rows)) }
    }
}

/// Calibrates `targets` on the rows that `chains` held out, and scores them. It runs on the current pool.
pub(super) fn score(
    data: &Data,
    heads: &[Likelihood],
    targets: &mut [Target],
    chains: &[ChainResult],
) -> Option<HeldOut> {
    let folds = folds(data, heads, chains);
    if folds.is_empty() {
        return None;
    }
    let ranges: Vec<Range<usize>> = folds.iter().map(|fold| fold.rows.clone()).collect();
    let simple: Vec<Target> = targets.iter().map(Target::for_baseline).collect();
    let simple_heads: Vec<Likelihood> = simple.iter().map(|target| target.likelihood).collect();
    let of_baseline = |networks: Vec<Network>| {
        let fold =
            |(rows, network): (&Range<usize>, _)| Fold::new(data, &simple_heads, rows.clone(), vec![network]);
        let folds: Vec<Fold> = ranges.iter().zip(&networks).map(fold).collect();
        let mut scores = measure(data, &simple, &folds, RowScore::of_point)?;
        // Amounts have a Poisson baseline too, but their deviance means nothing.
        let amounts = scores.iter_mut().zip(heads.iter().cycle()).filter(|(_, head)| !head.is_count());
        amounts.for_each(|(score, _)| score.deviance = None);
        Some(total(data, &simple, &folds, &scores))
    };
    let (model, [constant, linear]) = rayon::join(
        || calibrate(data, targets, &folds),
        || [baseline::constant, baseline::linear].map(|fit| of_baseline(fit(data, &simple_heads, &ranges))),
    );
    for target in targets.iter_mut().filter(|target| target.intervals == Intervals::Calibrated) {
        target.calibration = target.calibration.for_more_chains(folds.len() as f64);
    }
    let model = model?;
    Some(HeldOut {
        rows: model.rows,
        model,
        constant: constant.unwrap_or_default(),
        linear: linear.unwrap_or_default(),
    })
}

/// Chains that held out the same rows make one fold.
fn folds<'a>(data: &'a Data, heads: &'a [Likelihood], chains: &'a [ChainResult]) -> Vec<Fold<'a>> {
    let mut unseen: Vec<(Range<usize>, Vec<&Network>)> = Vec::new();
    for chain in chains.iter().map(|result| &result.chain).filter(|chain| !chain.unseen.is_empty()) {
        match unseen.iter_mut().find(|(rows, _)| *rows == chain.held_out) {
            Some((_, networks)) => networks.extend(&chain.unseen),
            None => unseen.push((chain.held_out.clone(), chain.unseen.iter().collect())),
        }
    }
    let computed = chains.iter().flat_map(|result| &result.folds).map(|(fold, outputs)| Fold {
        rows: fold.clone(),
        outputs: Box::new(|rows| outputs.select_rows(&rows.map(|row| row - fold.start).collect::<Vec<_>>())),
    });
    let folds =
        unseen.into_iter().map(|(rows, networks)| Fold::new(data, heads, rows, networks)).chain(computed);
    folds.filter(|fold| !fold.rows.is_empty() && fold.rows.end <= data.rows()).collect()
}

/// Learns each target's calibration, and gives the score with it.
fn calibrate(data: &Data, targets: &mut [Target], folds: &[Fold]) -> Option<Score> {
    let (weights, heads): (Vec<f64>, _) = (weights(data, folds).collect(), targets.len());
    if targets.iter().any(|target| target.intervals == Intervals::Residuals) {
        targets.iter_mut().for_each(|target| target.calibration = Calibration::default());
        let squares = measure(data, targets, folds, |forecast, y| {
            ((y - forecast.predictive.mean()) / forecast.predictive.sd_noise()).powi(2)
        })?;
        for (head, target) in targets.iter_mut().enumerate() {
            let sum: f64 = squares.iter().skip(head).step_by(heads).zip(&weights).map(|(z, w)| z * w).sum();
            if matches!(target.likelihood, Likelihood::Gaussian { .. } | Likelihood::Poisson) {
                target.calibration.noise =
                    (sum / weights.iter().sum::<f64>()).sqrt().max(1e-9).min(f32::MAX.into());
            }
        }
    }
    let placed: Vec<(RowScore, f64, Option<Placement>)> = measure(data, targets, folds, |forecast, y| {
        let is_number = !forecast.target.likelihood.is_classes();
        (RowScore::of_point(forecast, y), y, is_number.then(|| forecast.predictive.place(y)))
    })?;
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
    let score = |(&(point, y, placement), target): (&(RowScore, f64, Option<Placement>), &Target)| {
        let log_density =
            || placement.map_or(f64::NAN, |placement| target.calibration.log_density(&placement));
        let mut score = point.with_likelihood(target, y, log_density);
        score.covered = placement.map(|placement| target.calibration.covers_90(&placement));
        score
    };
    let scores: Vec<RowScore> = placed.iter().zip(targets.iter().cycle()).map(score).collect();
    Some(total(data, targets, folds, &scores))
}

fn weights(data: &Data, folds: &[Fold]) -> impl Iterator<Item = f64> {
    folds.iter().flat_map(|fold| fold.rows.clone()).map(|row| data.weight(row).into())
}

fn total(data: &Data, targets: &[Target], folds: &[Fold], scores: &[RowScore]) -> Score {
    let mut total = Accumulator::new(targets);
    for (weight, scores) in weights(data, folds).zip(scores.chunks_exact(targets.len())) {
        total.add(scores.iter().copied().map(Some), weight);
    }
    total.finish(targets)
}

/// `figure(forecast, y)` for each row of each fold, and within a row for each target. None if a draw overflows.
fn measure<T: Send>(
    data: &Data,
    targets: &[Target],
    folds: &[Fold],
    figure: impl Fn(&Forecast, f64) -> T + Sync,
) -> Option<Vec<T>> {
    let visit = |row: usize, forecasts: &[Forecast], found: &mut Vec<T>| {
        found.extend(forecasts.iter().zip(data.y.row(row)).map(|(forecast, y)| figure(forecast, y.into())));
    };
    let mut all = Vec::new();
    for Fold { rows, outputs } in folds {
        all.extend(forecast_rows(targets, rows.clone(), outputs, data.offsets.as_deref(), visit).ok()?);
    }
    Some(all)
}
