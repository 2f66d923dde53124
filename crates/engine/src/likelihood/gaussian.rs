//! Gaussian noise of a known size.

use std::f64::consts::TAU;

use super::{batch::RowSlope, special::tame};

pub(super) fn log_density(error: f64, variance: f64) -> f64 {
    -0.5 * (error * error / variance + (TAU * variance).ln())
}

pub(super) struct Slope {
    pub(super) precision: f32,
}

impl RowSlope<1> for Slope {
    #[inline(always)]
    fn at(&self, [mean]: [f32; 1], y: f32) -> [f32; 1] {
        [tame(mean - y) * self.precision]
    }
}
