//! Two classes, from the log odds of the second.

use super::{
    batch::{RowSlope, Runs},
    definition::*,
    marginal::Classes,
};
use crate::base::math::{clamp, sigmoid};

pub(super) fn log_probability(log_odds: f64, second: bool) -> f64 {
    let margin = if second { log_odds } else { -log_odds };
    margin.min(0.0) - (-margin.abs()).exp().ln_1p()
}

#[derive(Clone, Copy)]
pub(super) struct Bernoulli;

impl Definition for Bernoulli {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: 0, shared: 0 },
            support: Support::Classes(2),
            link: Link::Logit,
            loss: Loss::Logistic,
            baseline: Likelihood::Bernoulli,
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, .. }: Observed) -> f64 {
        log_probability(outputs[0], y > 0.5)
    }

    fn slopes(&self, runs: Runs) {
        runs.fill(*self);
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        // The log odds stay finite even if the target is never above zero, or always.
        let share = sample.mean(|y, _| f64::from(y > 0.0)).clamp(1e-7, 1.0 - 1e-7);
        vec![(share / (1.0 - share)).ln()]
    }

    fn widen(&self, biases: &mut [f32], weights: &mut [f32], amount: f32) {
        biases.iter_mut().chain(weights).for_each(|it| *it *= (-amount).exp());
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        Classes::boxed(Link::Logit, 2)
    }
}

impl RowSlope<1> for Bernoulli {
    #[inline(always)]
    fn at(&self, [log_odds]: [f32; 1], y: f32) -> [f32; 1] {
        // Smaller slopes would turn subnormal, and so slow, on their way back through a network.
        [sigmoid(clamp(log_odds, -30.0, 30.0)) - y]
    }
}
