//! The rows that a fit held out, and forecasts for them.

use std::{collections::HashSet, ops::Range};

use slabnet_engine::{
    base::{data::Related, parallel},
    likelihood::Heads,
    posterior::{ensemble::Ensemble, limits::Limits},
    refine::Fold,
};

use crate::{
    encode::targets::{Forecast, Target},
    fit::Problem,
    metrics::{Accumulator, RowScore, Score},
    model::{ChainResult, forecast_rows},
};

/// Each fold with the draws that had not seen it, within these `limits`. Chains that held out the same rows make one fold.
pub(super) fn of<'a>(problem: &'a Problem, chains: &'a [ChainResult], limits: &[Limits]) -> Vec<Fold<'a>> {
    let Problem { data, heads, .. } = problem;
    let drawn = || chains.iter().map(|result| &result.chain).filter(|chain| !chain.unseen.is_empty());
    let computed = || chains.iter().flat_map(|result| &result.folds);
    let mut seen = HashSet::new();
    let all = drawn().map(|chain| &chain.held_out).chain(computed().map(|(rows, _)| rows));
    let fold = |rows: &Range<usize>| {
        let mut networks = drawn().filter(|it| it.held_out == *rows).flat_map(|it| &it.unseen).peekable();
        let unseen = match networks.peek() {
            Some(_) => Ensemble::new(heads, &data.inputs, networks, None),
            None => {
                Ensemble::known(heads, rows.clone(), computed().filter(|it| it.0 == *rows).map(|it| &it.1))
            }
        };
        Fold { rows: rows.clone(), unseen: unseen.within(limits_on(problem, rows, limits)) }
    };
    all.filter(|&rows| !rows.is_empty() && rows.end <= data.rows() && seen.insert(rows)).map(fold).collect()
}

/// The `limits` of the model, or for a backtest of these `rows` those that the earlier rows give.
pub(super) fn limits_on(problem: &Problem, rows: &Range<usize>, limits: &[Limits]) -> Vec<Limits> {
    let backtest = problem.timeline.iter().flat_map(|it| &it.backtests).find(|it| it.start == rows.start);
    let earlier = |rows: &Range<usize>| {
        Heads::new(&problem.heads).iter().map(|head| super::limits::after(problem, &head, rows.end)).collect()
    };
    backtest.map_or_else(|| limits.to_vec(), earlier)
}

/// The weight of each row of each fold.
pub(super) fn weights(problem: &Problem, folds: &[Fold]) -> Vec<f64> {
    folds.iter().flat_map(|fold| fold.rows.clone()).map(|row| problem.data.weight(row).into()).collect()
}

/// The same where each group counts as one row, since its rows share its error.
pub(super) fn weights_by_group(problem: &Problem, folds: &[Fold]) -> Vec<f64> {
    let groups = problem.data.related.as_ref().filter(|_| problem.timeline.is_none());
    let size = |row: usize| {
        groups.map_or(1, |Related { cuts, .. }| {
            let next = cuts.partition_point(|&cut| cut <= row);
            cuts[next] - cuts[next - 1]
        })
    };
    let rows = folds.iter().flat_map(|fold| fold.rows.clone());
    weights(problem, folds).into_iter().zip(rows).map(|(weight, row)| weight / size(row) as f64).collect()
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
    let of_fold = |Fold { rows, unseen }: &Fold| {
        forecast_rows(targets, (unseen, &problem.data.x), rows.clone(), problem.offsets.as_deref(), visit)
            .ok()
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
