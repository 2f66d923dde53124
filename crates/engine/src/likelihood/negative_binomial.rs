//! Counts that may vary more than Poisson counts do: the Poisson mean is itself gamma distributed.

use libm::lgamma;

use super::{
    batch::{RowSlope, Runs},
    definition::*,
    marginal::{Counts, Moments},
    poisson::Poisson,
    special::{self, fast_mean, fast_shape, ln_minus_digamma},
};
use crate::base::math::{ln, ln_1p};

#[derive(Clone, Copy)]
pub(super) struct NegativeBinomial {
    pub least_shape: f32,
}

impl NegativeBinomial {
    fn shape(self, log_dispersion: f64) -> f64 {
        special::shape(log_dispersion) + f64::from(self.least_shape)
    }

    pub(super) fn moments(self, outputs: &[f64], offset: f64) -> Moments {
        let mean = special::mean(outputs[0] + offset);
        Moments { mean, variance: mean + mean * mean / self.shape(outputs[1]) }
    }
}

impl Definition for NegativeBinomial {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: 1, shared: 0 },
            support: Support::Counts,
            link: Link::Log,
            loss: Some(Loss::Poisson),
            baseline: Likelihood::Poisson,
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, offset }: Observed) -> f64 {
        let (mean, shape) = (special::mean(outputs[0] + offset), self.shape(outputs[1]));
        let ways = if y == 0.0 { 0.0 } else { lgamma(y + shape) - lgamma(shape) - lgamma(y + 1.0) };
        ways - shape * (mean / shape).ln_1p() - y * (shape / mean).ln_1p()
    }

    fn slopes(&self, runs: Runs) {
        runs.fill(*self);
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        let log_rate = Poisson.constant(sample)[0];
        let rate = log_rate.exp();
        let excess = sample.sum(|y, exposure| (y - rate * exposure).powi(2) - y);
        let dispersion = excess / sample.sum(|_, exposure| (rate * exposure).powi(2));
        // Near zero the slope in log α vanishes, so start where it can still be felt.
        let shape = 1.0 / dispersion.max(0.05 / sample.mean(|y, _| y).max(1.0)).min(20.0);
        vec![log_rate, -(shape - f64::from(self.least_shape)).max(0.5 * shape).ln()]
    }

    fn widen(&self, biases: &mut [f32], _: &mut [f32], amount: f32) {
        biases[1] += 2.0 * amount;
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        let this = *self;
        Counts::boxed(move |outputs, offset| this.moments(outputs, offset))
    }

    fn is_valid(&self) -> bool {
        (0.0..=1e6).contains(&self.least_shape)
    }
}

impl RowSlope<2> for NegativeBinomial {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, [log_mean, log_dispersion]: [f32; 2], y: f32) -> [f32; 2] {
        let (mean, own) = (fast_mean(log_mean), fast_shape(log_dispersion));
        let shape = own + self.least_shape;
        let scale = 1.0 / (shape + mean);
        let excess = (y - mean) * scale;
        // Both are ln(1 + excess). Each loses its digits where the other keeps them.
        let (near, far) = (ln_1p(excess), ln((shape + y) * scale));
        let log_ratio = if excess > -0.5 { near } else { far };
        let to_shape = (ln_minus_digamma(shape) - ln_minus_digamma(shape + y)) + (log_ratio - excess);
        [-shape * excess, own * to_shape]
    }
}
