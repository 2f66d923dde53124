//! Gaussian noise whose size is an output.

use super::{
    Sample,
    batch::RowSlope,
    special::{
        tame, {self},
    },
};
use crate::base::math::at_most;

pub(super) fn variance(log_sd: f64, floor: f32) -> f64 {
    special::variance(log_sd) + f64::from(floor).powi(2)
}

#[inline(always)]
pub(crate) fn fast_variance(log_sd: f32, floor: f32) -> f32 {
    special::fast_variance(log_sd) + floor * floor
}

pub(super) fn constant(sample: &Sample, floor: f32) -> [f64; 2] {
    let mean = sample.mean(|y, _| y);
    let variance = sample.mean(|y, _| (y - mean).powi(2)).max(1e-12);
    // Under a high floor the slope in the log sd vanishes, so start where it can still be felt.
    [mean, 0.5 * (variance - f64::from(floor).powi(2)).max(0.25 * variance).ln()]
}

/// The slope in the mean, and the squared error in standard deviations. Both can be squared.
#[inline(always)]
pub(super) fn pull(error: f32, precision: f32) -> (f32, f32) {
    let error = tame(error);
    let pull = tame(error * precision);
    (pull, at_most(pull * error, 1e12))
}

pub(super) struct Slope {
    pub(super) floor: f32,
}

impl RowSlope<2> for Slope {
    #[inline(always)]
    fn at(&self, [mean, log_sd]: [f32; 2], y: f32) -> [f32; 2] {
        let own = special::fast_variance(log_sd);
        let precision = 1.0 / (own + self.floor * self.floor);
        let (pull, square) = pull(mean - y, precision);
        [pull, (1.0 - square) * (own * precision)]
    }
}
