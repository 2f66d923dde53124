//! The rows that a fit held out, and forecasts for them.

use std::{collections::HashSet, ops::Range};

use slabnet_engine::{
    base::{data::Matrix, parallel},
    methods::process::Fold as Unseen,
    posterior::{ensemble::Ensemble, process::Process},
};

use super::balance::Correction;
use crate::{
    encode::targets::{Forecast, Target},
    fit::Problem,
    metrics::{Accumulator, RowScore, Score},
    model::{ChainResult, forecast_rows},
};

/// Rows, and a way to the outputs of some draws on any of them.
pub(super) struct Fold<'a> {
    pub rows: Range<usize>,
    outputs: Box<dyn Fn(Range<usize>) -> Matrix + Sync + 'a>,
}

impl<'a> Fold<'a> {
    pub fn new(rows: Range<usize>, ensemble: Ensemble<'a>, x: &'a Matrix) -> Self {
        Self { rows, outputs: Box::new(move |rows| ensemble.outputs(x, rows)) }
    }
}

/// Each fold with the networks that had not seen it. Chains that held out the same rows make one fold.
pub(super) fn unseen<'a>(problem: &Problem, chains: &'a [ChainResult]) -> Vec<Unseen<'a>> {
    let mut folds: Vec<Unseen> = Vec::new();
    for chain in chains.iter().map(|result| &result.chain).filter(|chain| !chain.unseen.is_empty()) {
        match folds.iter_mut().find(|fold| fold.rows == chain.held_out) {
            Some(fold) => fold.unseen.extend(&chain.unseen),
            None => {
                folds.push(Unseen { rows: chain.held_out.clone(), unseen: chain.unseen.iter().collect() })
            }
        }
    }
    folds.retain(|fold| is_sound(problem, &fold.rows));
    folds
}

fn is_sound(problem: &Problem, rows: &Range<usize>) -> bool {
    !rows.is_empty() && rows.end <= problem.data.rows()
}

/// Each fold with the draws that had not seen it. `processes` has the kernel part of each of [`unseen`], or none.
pub(super) fn held_out<'a>(
    problem: &'a Problem,
    chains: &'a [ChainResult],
    correction: &'a Correction,
    processes: &'a [Process],
) -> Vec<Fold<'a>> {
    let Problem { data, heads, .. } = problem;
    let of_networks = |(at, Unseen { rows, unseen }): (usize, Unseen<'a>)| {
        let draws = processes.get(at).map_or(unseen.len(), |process| process.blending.draws);
        let plain = Ensemble::new(heads, &data.inputs, unseen.into_iter().cycle().take(draws), None);
        let ensemble = processes.get(at).into_iter().fold(plain, |it, process| it.with_process(process, 0));
        Fold::new(rows, ensemble.within(correction.limits()), &data.x)
    };
    let mut computed: Vec<(&Range<usize>, Vec<&[f32]>)> = Vec::new();
    for (fold, outputs) in
        chains.iter().flat_map(|result| &result.folds).filter(|(fold, _)| is_sound(problem, fold))
    {
        let runs = (0..outputs.columns()).map(|run| outputs.column(run));
        match computed.iter_mut().find(|(rows, _)| *rows == fold) {
            Some((_, all)) => all.extend(runs),
            None => computed.push((fold, runs.collect())),
        }
    }
    let computed = computed.into_iter().map(|(fold, runs)| Fold {
        rows: fold.clone(),
        outputs: Box::new(move |rows| {
            let first = rows.start - fold.start;
            correction.applied(Matrix::from_fn(rows.len(), runs.len(), |row, run| runs[run][first + row]))
        }),
    });
    unseen(problem, chains).into_iter().enumerate().map(of_networks).chain(computed).collect()
}

/// The weight of each row of each fold.
pub(super) fn weights(problem: &Problem, folds: &[Fold]) -> Vec<f64> {
    folds.iter().flat_map(|fold| fold.rows.clone()).map(|row| problem.data.weight(row).into()).collect()
}

/// How many independent rows those of `folds` are worth. Each run of related rows counts as one.
pub(super) fn independent_rows(Problem { data, timeline, .. }: &Problem, folds: &[Fold]) -> usize {
    let run = |row: usize| timeline.as_ref().map_or_else(|| data.cut(row), |it| it.stretches[row]);
    folds.iter().flat_map(|fold| fold.rows.clone()).map(run).collect::<HashSet<usize>>().len()
}

/// The score of rows with these `weights`, which have one of `scores` for each target.
pub(super) fn total(targets: &[Target], weights: &[f64], scores: &[RowScore]) -> Score {
    let mut total = Accumulator::new(targets);
    for (&weight, scores) in weights.iter().zip(scores.chunks_exact(targets.len())) {
        total.add(scores.iter().copied().map(Some), weight);
    }
    total.finish(targets)
}

/// `figure(forecast, y)` for each row of each fold, and within a row for each target. None if a draw overflows.
pub(super) fn measure<T: Send>(
    problem: &Problem,
    targets: &[Target],
    folds: &[Fold],
    figure: impl Fn(&Forecast, f64) -> T + Sync,
) -> Option<Vec<T>> {
    let visit = |row: usize, forecasts: &[Forecast], found: &mut Vec<T>| {
        found.extend(forecasts.iter().zip(problem.data.y.row(row)).map(|(forecast, y)| {
            figure(forecast, f64::from(y) + forecast.target.subtracted(forecast.offset))
        }));
    };
    let of_fold = |Fold { rows, outputs }: &Fold| {
        forecast_rows(targets, rows.clone(), outputs, problem.offsets.as_deref(), visit).ok()
    };
    Some(
        parallel::map(folds, of_fold)
            .into_iter()
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect(),
    )
}
