//! Two classes, from the log odds of the second.

use super::{
    batch::{RowSlope, Rows, Runs},
    definition::*,
    marginal::Classes,
};
use crate::base::math::{clamp, sigmoid, softplus};

pub(super) fn log_probability(log_odds: f64, second: bool) -> f64 {
    let margin = if second { log_odds } else { -log_odds };
    margin.min(0.0) - (-margin.abs()).exp().ln_1p()
}

/// Never 0 or 1, so that its log odds are finite.
pub(super) fn share_above_zero(sample: &Sample) -> f64 {
    sample.mean(|y, _| f64::from(y > 0.0)).clamp(1e-7, 1.0 - 1e-7)
}

#[derive(Clone, Copy)]
pub(super) struct Bernoulli;

impl Definition for Bernoulli {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: 0, shared: 0 },
            support: Support::Classes(2),
            link: Link::Logit,
            loss: Some(Loss::Logistic),
            baseline: Likelihood::Bernoulli,
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, offset }: Observed) -> f64 {
        log_probability(outputs[0] + offset, y > 0.5)
    }

    fn add_losses(&self, rows: Rows, losses: &mut [f64]) {
        rows.add(
            #[inline(always)]
            |[log_odds], y, offset| softplus((1.0 - 2.0 * y) * (log_odds + offset)),
            losses,
        );
    }

    fn slopes(&self, runs: Runs) {
        runs.fill(*self);
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        let share = share_above_zero(sample);
        // Each step corrects the odds by the share that they give. Without offsets the first is exact.
        let step = |odds: f64, _| {
            let given = sample.mean(|_, factor| 1.0 - 1.0 / (1.0 + odds * factor)).clamp(1e-12, 1.0 - 1e-12);
            odds * (share / given) * ((1.0 - given) / (1.0 - share))
        };
        vec![(0..if sample.data.offsets.is_some() { 12 } else { 1 }).fold(1.0, step).ln()]
    }

    fn widen(&self, biases: &mut [f32], weights: &mut [f32], amount: f32) {
        biases.iter_mut().chain(weights).for_each(|it| *it *= (-amount).exp());
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        Classes::boxed(Link::Logit, 2)
    }
}

impl RowSlope<1> for Bernoulli {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, [log_odds]: [f32; 1], y: f32) -> [f32; 1] {
        // Smaller slopes would turn subnormal, and so slow, on their way back through a network.
        [sigmoid(clamp(log_odds, -30.0, 30.0)) - y]
    }
}
