//! Predicted survival curves beside the Kaplan–Meier estimates of the same rows.

use super::{
    chart::{Axis, Chart},
    evaluation::{Case, mean},
    page::Figure,
};

const GROUPS: usize = 3;

/// The curves of each third of the `cases`, by their predicted median, at `times`.
pub(super) fn by_risk(target: &str, times: &[f64], cases: &[Case]) -> Figure {
    let mut sorted: Vec<&Case> = cases.iter().collect();
    sorted.sort_by(|a, b| a.predicted.total_cmp(&b.predicted));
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

/// The share that outlasts each of the rising `times`, while any row is still followed. Each of `rows` is a duration,
/// negative if it is censored, and its weight.
fn kaplan_meier(mut rows: Vec<(f64, f64)>, times: &[f64]) -> Vec<f64> {
    rows.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()).then(b.0.total_cmp(&a.0)));
    let (mut at_risk, mut surviving) = (rows.iter().map(|row| row.1).sum::<f64>(), 1.0);
    let mut rows = rows.into_iter().peekable();
    let at = |&time: &f64| {
        rows.peek()?;
        while let Some((duration, weight)) = rows.next_if(|row| row.0.abs() <= time) {
            surviving *= if duration > 0.0 { (1.0 - weight / at_risk).max(0.0) } else { 1.0 };
            at_risk -= weight;
        }
        Some(surviving)
    };
    times.iter().map_while(at).collect()
}

#[cfg(test)]
mod tests {
    use super::kaplan_meier;

    #[test]
    fn a_censored_row_is_at_risk_until_it_leaves() {
        let rows = vec![(-1.0, 1.0), (1.0, 2.0), (2.0, 1.0), (-2.5, 3.0), (-1.5, 1.0)];
        assert_eq!(kaplan_meier(rows, &[0.0, 1.0, 2.0, 3.0, 4.0]), [1.0, 0.75, 0.5625, 0.5625]);
    }
}
