//! Summing up what each draw says about one figure.

use serde::Serialize;
use slabnet_engine::posterior::predictive::among_draws;

/// A posterior mean with a central credible interval. A method that gives no posterior has no interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean over draws.
    pub mean: f64,
    /// The lower end of the interval.
    pub lower: Option<f64>,
    /// Its upper end.
    pub upper: Option<f64>,
}

impl Estimate {
    /// From the figure in each draw, with an interval that holds this `level` of them.
    pub(crate) fn of(draws: impl Iterator<Item = f64>, level: Option<f64>) -> Self {
        let mut sorted: Vec<f64> = draws.collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let count = sorted.len() as f64;
        let quantile = |share: f64| among_draws(&sorted, share);
        Self {
            mean: sorted.iter().fold(0.0, |sum, value| sum + value) / count,
            lower: level.map(|level| quantile((1.0 - level) / 2.0)),
            upper: level.map(|level| quantile((1.0 + level) / 2.0)),
        }
    }

    /// The same for ratios, whose mean is the geometric one so that a change of base only divides them.
    pub(super) fn of_ratios(draws: impl Iterator<Item = f64>, level: Option<f64>) -> Self {
        let Self { mean, lower, upper } = Self::of(draws.map(f64::ln), level);
        Self { mean: mean.exp(), lower: lower.map(f64::exp), upper: upper.map(f64::exp) }
    }
}

/// The mean of `values` and their standard deviation about it.
pub(crate) fn mean_and_sd(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.clone().fold(0.0, |sum, value| sum + value) / count;
    (mean, (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_of_19_draws_leaves_one_gap_in_20_on_each_side() {
        let estimate = Estimate::of((1..20).rev().map(f64::from), Some(0.5));
        assert_eq!(estimate, Estimate { mean: 10.0, lower: Some(5.0), upper: Some(15.0) });
        assert_eq!(Estimate::of([3.0].into_iter(), None), Estimate { mean: 3.0, lower: None, upper: None });
    }
}
