//! The closing score of a fit, beside its baselines.

use std::ops::Range;

use slabnet_engine::{base::parallel, posterior::ensemble::Ensemble, refine::Fold};

use super::{
    baselines::Baselines,
    calibrate::calibrate,
    folds::{measure, total, weights},
};
use crate::{
    encode::targets::Target,
    fit::Problem,
    metrics::{HeldOut, RowScore},
};

/// The most rows on which to judge a fit that held none out.
const MOST_SEEN_ROWS: usize = 4000;

/// Calibrates `targets` on the `folds` and scores them. Also gives a warning for each target that the fit predicts
/// clearly worse than a baseline. It runs on the current pool.
pub(super) fn score(
    problem: &Problem,
    targets: &mut [Target],
    folds: &[Fold],
    model: &Ensemble,
) -> (Option<HeldOut>, Vec<String>) {
    let mut ranges: Vec<Range<usize>> = folds.iter().map(|fold| fold.rows.clone()).collect();
    ranges.extend(folds.is_empty().then(|| 0..(problem.data.rows() / 3).min(MOST_SEEN_ROWS)));
    let (scores, baselines) =
        parallel::join(|| calibrate(problem, targets, folds, model), || Baselines::score(problem, &ranges));
    // The saved draws are not the ones that were scored. These rows flatter them, so losing here is clear too.
    let few = model.thinned(32);
    let seen: Vec<Fold> =
        ranges.iter().map(|rows| Fold { rows: rows.clone(), unseen: few.clone() }).collect();
    let seen = measure(problem, targets, &seen, RowScore::of_point);
    let shortfall = |head: usize| {
        let against = |scores: &Option<Vec<RowScore>>, which: &str| {
            baselines.as_ref()?.shortfall(problem, scores.as_ref()?, head, which)
        };
        against(&scores, "held-out rows").or_else(|| against(&seen, "training rows"))
    };
    let shortfalls = (0..targets.len()).filter_map(shortfall).collect();
    let held_out = scores.map(|scores| {
        let total = |scores: &[RowScore]| {
            let mut rest = scores;
            let of_fold = |fold: &[Fold]| {
                let own = rest.split_off(..fold[0].rows.len() * targets.len()).unwrap_or_default();
                total(targets, &weights(problem, fold), own)
            };
            total(targets, &weights(problem, folds), scores)
                .ranked_within(&folds.chunks(1).map(of_fold).collect::<Vec<_>>())
        };
        let naive = baselines.as_ref().and_then(|it| it.naive.as_deref()).map(total);
        let (constant, linear) =
            baselines.map(|it| (total(&it.constant), total(&it.linear))).unwrap_or_default();
        let model = total(&scores);
        HeldOut { rows: model.rows, model, constant, linear, naive }
    });
    (held_out, shortfalls)
}
