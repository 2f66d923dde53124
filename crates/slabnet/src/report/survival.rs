//! Predicted survival curves beside the Kaplan–Meier estimates of the same rows.

use slabnet_engine::base::sort::sortable;

use super::{
    chart::{Axis, Chart},
    evaluation::{Case, mean},
    page::Figure,
};
use crate::encode::targets::kaplan_meier;

const GROUPS: usize = 3;

/// The curves of each third of the `cases`, by their predicted median, at `times`.
pub(super) fn by_risk(target: &str, times: &[f64], cases: &[Case]) -> Figure {
    let mut sorted: Vec<&Case> = cases.iter().collect();
    sorted.sort_by_cached_key(|it| sortable(it.predicted));
    let x = Axis::over(target, times.iter().copied());
    let mut chart = Chart::new(280.0, &x, &Axis::percent("Rows with no event yet"));
    for group in sorted.chunks(cases.len().div_ceil(GROUPS)) {
        let predicted = |at: usize| mean(group.iter().copied(), |case| case.probabilities[at]);
        chart.path("line", times.iter().enumerate().map(|(at, &time)| (time, predicted(at))));
        let rows = group.iter().map(|case| (case.observed, case.weight)).collect();
        chart.path("thin other", times.iter().copied().zip(kaplan_meier(rows, times)));
    }
    let caption = "The rows are in thirds, by their predicted median. Blue is the mean predicted curve of each, and \
                   orange is what happened, by Kaplan and Meier's estimate.";
    Figure::new("Predicted against observed", caption, chart.drawing)
}
