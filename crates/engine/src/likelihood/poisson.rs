//! Counts whose variance is their mean.

use super::{
    batch::{RowSlope, Runs},
    definition::*,
    marginal::{Counts, Moments},
    negative_binomial::NegativeBinomial,
    special::{self, fast_mean},
};

const OVERDISPERSED: NegativeBinomial = NegativeBinomial { least_shape: 0.0 };

/// The outputs of the negative binomial that has the same mean and `noise_factor` times the sd.
fn overdispersed(outputs: &[f64], offset: f64, noise_factor: f64) -> [f64; 2] {
    [outputs[0], (noise_factor.powi(2) - 1.0).ln() - outputs[0] - offset]
}

#[derive(Clone, Copy)]
pub(super) struct Poisson;

impl Definition for Poisson {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: 0, shared: 0 },
            support: Support::Counts,
            link: Link::Log,
            loss: Some(Loss::Poisson),
            baseline: Likelihood::Poisson,
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, offset }: Observed) -> f64 {
        let log_mean = special::log_mean(outputs[0] + offset);
        y * log_mean - log_mean.exp() - libm::lgamma(y + 1.0)
    }

    fn slopes(&self, runs: Runs) {
        runs.fill(*self);
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        vec![special::log_mean((sample.sum(|y, _| y) / sample.sum(|_, exposure| exposure)).ln())]
    }

    fn widen(&self, _: &mut [f32], _: &mut [f32], _: f32) {}

    fn marginal(&self, noise_factor: f64) -> Box<dyn Marginal> {
        Counts::boxed(move |outputs, offset| {
            if noise_factor > 1.0 {
                return OVERDISPERSED.moments(&overdispersed(outputs, offset, noise_factor), offset);
            }
            let mean = special::mean(outputs[0] + offset);
            Moments { mean, variance: mean }
        })
    }

    fn log_density_with(&self, noise_factor: f64, outputs: &[f64], observed: Observed) -> f64 {
        if noise_factor <= 1.0 {
            return self.log_density(outputs, observed);
        }
        OVERDISPERSED.log_density(&overdispersed(outputs, observed.offset, noise_factor), observed)
    }
}

impl RowSlope<1> for Poisson {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, [log_mean]: [f32; 1], y: f32) -> [f32; 1] {
        [fast_mean(log_mean) - y]
    }
}
