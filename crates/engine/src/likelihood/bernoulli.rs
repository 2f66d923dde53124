//! Two classes, from the log odds of the second.

use super::{Sample, batch::RowSlope};
use crate::base::math::{clamp, sigmoid};

pub(super) fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

pub(super) fn log_probability(log_odds: f64, second: bool) -> f64 {
    let margin = if second { log_odds } else { -log_odds };
    margin.min(0.0) - (-margin.abs()).exp().ln_1p()
}

/// The log odds that the target is above zero. They are finite even if it never is, or always.
pub(super) fn constant(sample: &Sample) -> f64 {
    let share = sample.mean(|y, _| f64::from(y > 0.0)).clamp(1e-7, 1.0 - 1e-7);
    (share / (1.0 - share)).ln()
}

pub(super) struct Slope;

impl RowSlope<1> for Slope {
    #[inline(always)]
    fn at(&self, [log_odds]: [f32; 1], y: f32) -> [f32; 1] {
        // Smaller slopes would turn subnormal, and so slow, on their way back through a network.
        [sigmoid(clamp(log_odds, -30.0, 30.0)) - y]
    }
}
