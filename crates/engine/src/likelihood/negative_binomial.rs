//! Counts that may vary more than Poisson counts do: the Poisson mean is itself gamma distributed.

use libm::lgamma;

use super::{
    Sample,
    batch::RowSlope,
    poisson,
    special::{
        fast_mean, fast_shape, ln_minus_digamma, {self},
    },
};
use crate::base::math::{ln, ln_1p};

pub(super) fn log_probability(log_mean: f64, log_dispersion: f64, y: f64) -> f64 {
    let (mean, shape) = (special::mean(log_mean), special::shape(log_dispersion));
    let ways = if y == 0.0 { 0.0 } else { lgamma(y + shape) - lgamma(shape) - lgamma(y + 1.0) };
    ways - shape * (mean / shape).ln_1p() - y * (shape / mean).ln_1p()
}

pub(super) fn constant(sample: &Sample) -> [f64; 2] {
    let log_rate = poisson::constant(sample);
    let rate = log_rate.exp();
    let excess = sample.sum(|y, exposure| (y - rate * exposure).powi(2) - y);
    let dispersion = excess / sample.sum(|_, exposure| (rate * exposure).powi(2));
    // Near zero the slope in log α vanishes, so start where it can still be felt.
    [log_rate, dispersion.max(0.05 / sample.mean(|y, _| y).max(1.0)).min(20.0).ln()]
}

pub(super) struct Slope;

impl RowSlope<2> for Slope {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, [log_mean, log_dispersion]: [f32; 2], y: f32) -> [f32; 2] {
        let (mean, shape) = (fast_mean(log_mean), fast_shape(log_dispersion));
        let scale = 1.0 / (shape + mean);
        let excess = (y - mean) * scale;
        // Both are ln(1 + excess). Each loses its digits where the other keeps them.
        let (near, far) = (ln_1p(excess), ln((shape + y) * scale));
        let log_ratio = if excess > -0.5 { near } else { far };
        let to_shape = (ln_minus_digamma(shape) - ln_minus_digamma(shape + y)) + (log_ratio - excess);
        [-shape * excess, shape * to_shape]
    }
}
