//! Amounts that are often exactly zero: one output decides whether, and the gamma likelihood how much.

use super::{
    batch::{RowSlope, Runs},
    bernoulli::{self, Bernoulli},
    definition::*,
    gamma::{self, Gamma},
    marginal::Gammas,
    special::probability,
};

#[derive(Clone, Copy)]
pub(super) struct Hurdle;

impl Definition for Hurdle {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 2, noise: 4, shared: 0 },
            support: Support::NonNegative,
            link: Link::Hurdle,
            loss: Some(Loss::Hurdle),
            baseline: Likelihood::Poisson,
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, offset }: Observed) -> f64 {
        let amount = if y == 0.0 { 0.0 } else { gamma::log_density(outputs[0] + offset, &outputs[2..], y) };
        bernoulli::log_probability(outputs[1], y != 0.0) + amount
    }

    fn slopes(&self, runs: Runs) {
        runs.fill(*self);
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        let mut outputs = Gamma.constant(sample);
        let share = bernoulli::share_above_zero(sample);
        outputs.insert(1, (share / (1.0 - share)).ln());
        outputs
    }

    fn widen(&self, biases: &mut [f32], _: &mut [f32], amount: f32) {
        biases[2] += 2.0 * amount;
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        Gammas::boxed(|outputs, offset| {
            (probability(outputs[1]).max(1e-100), gamma::parts(outputs[0] + offset, &outputs[2..]))
        })
    }
}

impl RowSlope<6> for Hurdle {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, outputs: [f32; 6], y: f32) -> [f32; 6] {
        let nonzero = f32::from(y > 0.0);
        let [to_odds] = Bernoulli.at([outputs[1]], nonzero);
        // A zero's slopes are dropped, but they would be subnormal, and so slow.
        let amount = [outputs[0], outputs[2], outputs[3], outputs[4], outputs[5]];
        let [mean, dispersion, shift, extra, odds] = Gamma.at(amount, y + (1.0 - nonzero));
        [nonzero * mean, to_odds, nonzero * dispersion, nonzero * shift, nonzero * extra, nonzero * odds]
    }
}
