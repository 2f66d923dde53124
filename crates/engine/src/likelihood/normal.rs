//! Gaussian noise whose size is an output.

use super::{
    batch::{RowSlope, Runs},
    definition::*,
    gaussian,
    marginal::{Gaussians, Spread},
    special::{self, fast_variance, squarable},
};
use crate::base::math::at_most;

pub(super) fn variance(log_sd: f64, floor: f32) -> f64 {
    special::variance(log_sd) + f64::from(floor).powi(2)
}

/// The slope in the mean, and the squared error in standard deviations. Both can be squared.
#[inline(always)]
pub(super) fn pull(error: f32, precision: f32) -> (f32, f32) {
    let error = squarable(error);
    let pull = squarable(error * precision);
    (pull, at_most(pull * error, 1e12))
}

#[derive(Clone, Copy)]
pub(super) struct Normal {
    pub floor: f32,
}

impl Definition for Normal {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: 1, shared: 0 },
            support: Support::Real,
            link: Link::Identity,
            loss: Some(Loss::Squared),
            baseline: Likelihood::Gaussian { sd: 1.0 },
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, .. }: Observed) -> f64 {
        gaussian::log_density(y - outputs[0], variance(outputs[1], self.floor))
    }

    fn slopes(&self, runs: Runs) {
        runs.fill(*self);
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        let mean = sample.mean(|y, _| y);
        let variance = sample.mean(|y, _| (y - mean).powi(2)).max(1e-12);
        // Under a high floor the slope in the log sd vanishes, so start where it can still be felt.
        vec![mean, 0.5 * (variance - f64::from(self.floor).powi(2)).max(0.25 * variance).ln()]
    }

    fn widen(&self, biases: &mut [f32], _: &mut [f32], amount: f32) {
        biases[1] += amount;
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        let least = self.floor * self.floor;
        Gaussians::boxed(move |[_, log_sd]| Spread { variance: fast_variance(log_sd) + least, wide: None })
    }

    fn with_floor(&self, least: f32) -> Option<Likelihood> {
        Some(Likelihood::Normal { floor: self.floor.max(least) })
    }

    fn is_valid(&self) -> bool {
        self.floor.is_finite() && self.floor >= 0.0
    }
}

impl RowSlope<2> for Normal {
    #[inline(always)]
    fn at(&self, [mean, log_sd]: [f32; 2], y: f32) -> [f32; 2] {
        let own = fast_variance(log_sd);
        let precision = 1.0 / (own + self.floor * self.floor);
        let (pull, square) = pull(mean - y, precision);
        [pull, (1.0 - square) * (own * precision)]
    }
}
