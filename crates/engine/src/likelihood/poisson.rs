//! Counts whose variance is their mean.

use super::{
    Sample,
    batch::RowSlope,
    special::{
        fast_mean, {self},
    },
};

pub(super) fn log_probability(log_mean: f64, y: f64) -> f64 {
    let log_mean = special::log_mean(log_mean);
    y * log_mean - log_mean.exp() - libm::lgamma(y + 1.0)
}

/// The log of the events per unit of exposure.
pub(super) fn constant(sample: &Sample) -> f64 {
    special::log_mean((sample.sum(|y, _| y) / sample.sum(|_, exposure| exposure)).ln())
}

pub(super) struct Slope;

impl RowSlope<1> for Slope {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, [log_mean]: [f32; 1], y: f32) -> [f32; 1] {
        [fast_mean(log_mean) - y]
    }
}
