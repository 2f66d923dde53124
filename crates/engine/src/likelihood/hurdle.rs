//! Amounts that are often exactly zero: one output decides whether, and the gamma likelihood how much.

use super::{Sample, batch::RowSlope, bernoulli, gamma};

/// The probability of a nonzero amount.
pub(crate) fn nonzero(outputs: &[f64]) -> f64 {
    bernoulli::probability(outputs[1])
}

pub(super) fn log_density(outputs: &[f64], offset: f64, y: f64) -> f64 {
    let amount = if y == 0.0 { 0.0 } else { gamma::log_density(outputs[0] + offset, &outputs[2..], y) };
    bernoulli::log_probability(outputs[1], y != 0.0) + amount
}

pub(super) fn constant(sample: &Sample) -> Vec<f64> {
    let mut outputs = gamma::constant(sample).to_vec();
    outputs.insert(1, bernoulli::constant(sample));
    outputs
}

pub(super) struct Slope;

impl RowSlope<6> for Slope {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, outputs: [f32; 6], y: f32) -> [f32; 6] {
        let nonzero = f32::from(y > 0.0);
        let [to_odds] = bernoulli::Slope.at([outputs[1]], nonzero);
        // A zero's slopes are dropped, but they would be subnormal, and so slow.
        let amount = [outputs[0], outputs[2], outputs[3], outputs[4], outputs[5]];
        let [mean, dispersion, shift, extra, odds] = gamma::Slope.at(amount, y + (1.0 - nonzero));
        [nonzero * mean, to_odds, nonzero * dispersion, nonzero * shift, nonzero * extra, nonzero * odds]
    }
}
