//! Telling a share, which cannot leave the range from 0 to 1, from a number that merely has not.

use slabnet_engine::{likelihood::Link, refine::Fold};

use super::folds::measure;
use crate::{encode::targets::Target, fit::Problem};

/// A forecast with this chance beyond the range has an interval that crosses an end. A table has this chance of no row
/// there if three are expected. One would be too few, since n clean rows leave about 1/n for outliers.
const UNLIKELY: f64 = 0.05;

/// Marks each of `targets` as a share if no row leaves that range, though the forecasts for the `folds` expect it. Its
/// mean is then held within the range too. Gives a notice for each.
pub(super) fn mark(problem: &Problem, targets: &mut [Target], folds: &[Fold]) -> Vec<String> {
    /// Single precision moves a cell by up to this.
    const ROUNDING: f64 = 1e-6;
    let (heads, mut notices) = (targets.len(), Vec::new());
    for head in (0..heads).filter(|_| problem.offsets.is_none()) {
        let Target { center, scale, likelihood, .. } = targets[head];
        let [low, high] = [0.0, 1.0].map(|end| (end - center) / scale);
        let is_within = |&y: &f32| (-ROUNDING..=1.0 + ROUNDING).contains(&(center + scale * f64::from(y)));
        let link = likelihood.link();
        if likelihood.is_count()
            || !(link.is_log() || link == Link::Identity)
            || !problem.data.y.column(head).iter().all(is_within)
        {
            continue;
        }
        let beyond = measure(problem, targets, folds, |it, _| {
            1.0 - it.predictive.cdf(high) + if link.is_log() { 0.0 } else { it.predictive.cdf(low) }
        });
        let beyond: Vec<f64> = beyond.into_iter().flatten().skip(head).step_by(heads).collect();
        let expected = beyond.iter().sum::<f64>() / beyond.len() as f64 * problem.data.rows() as f64;
        if (-expected).exp() < UNLIKELY || beyond.iter().any(|&chance| chance > UNLIKELY) {
            let Target { name, limits, is_share, .. } = &mut targets[head];
            let ceiling = if link.is_log() { high.ln() } else { high } as f32;
            (*is_share, limits.ceiling) = (true, Some(limits.ceiling.map_or(ceiling, |it| it.min(ceiling))));
            limits.floor = if link.is_log() { limits.floor } else { Some(low as f32) };
            notices.push(format!(
                "read {name:?} as a share, so its predictions and intervals stay between 0 and 1"
            ));
        }
    }
    notices
}
