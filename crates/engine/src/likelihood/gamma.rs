//! Positive amounts whose noise grows in proportion to their mean.

use super::{
    Sample,
    batch::RowSlope,
    special::{self, fast_mean, fast_shape, ln_minus_digamma},
};
use crate::math::{at_most, ln};

/// The mean and the shape, 1 / α.
pub(crate) fn parameters(log_mean: f64, log_dispersion: f64) -> (f64, f64) {
    (special::mean(log_mean), special::shape(log_dispersion))
}

pub(super) fn log_density(log_mean: f64, log_dispersion: f64, y: f64) -> f64 {
    if y <= 0.0 {
        return f64::NEG_INFINITY;
    }
    let (mean, shape) = parameters(log_mean, log_dispersion);
    let x = shape * y / mean;
    shape * x.ln() - x - y.ln() - libm::lgamma(shape)
}

/// The constant for the amounts above zero.
pub(super) fn constant(sample: &Sample) -> [f64; 2] {
    let rows = sample.sum(|y, _| f64::from(y > 0.0));
    let log_rate = special::log_mean((sample.sum(|y, exposure| y / exposure) / rows).ln());
    let rate = log_rate.exp();
    let squares = sample.sum(|y, exposure| f64::from(y > 0.0) * (y / (rate * exposure) - 1.0).powi(2));
    [log_rate, (squares / rows.max(f64::MIN_POSITIVE)).clamp(1e-5, 20.0).ln()]
}

pub(super) struct Slope;

impl RowSlope<2> for Slope {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, [log_mean, log_dispersion]: [f32; 2], y: f32) -> [f32; 2] {
        let (ratio, shape) = (at_most(y / fast_mean(log_mean), 1e9), fast_shape(log_dispersion));
        [shape * (1.0 - ratio), shape * (ln_minus_digamma(shape) + (ln(ratio) + (1.0 - ratio)))]
    }
}
