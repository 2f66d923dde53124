//! Amounts that are often exactly zero: one output decides whether, and a gamma distribution how much.

use super::{Sample, batch::RowSlope, bernoulli, gamma};

/// The probability of a nonzero amount.
pub(crate) fn nonzero(outputs: &[f64]) -> f64 {
    bernoulli::probability(outputs[1])
}

pub(super) fn log_density(outputs: &[f64], offset: f64, y: f64) -> f64 {
    let amount = if y == 0.0 { 0.0 } else { gamma::log_density(outputs[0] + offset, outputs[2], y) };
    bernoulli::log_probability(outputs[1], y != 0.0) + amount
}

pub(super) fn constant(sample: &Sample) -> [f64; 3] {
    let [log_mean, log_dispersion] = gamma::constant(sample);
    [log_mean, bernoulli::constant(sample), log_dispersion]
}

pub(super) struct Slope;

impl RowSlope<3> for Slope {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, [log_mean, log_odds, log_dispersion]: [f32; 3], y: f32) -> [f32; 3] {
        let nonzero = f32::from(y > 0.0);
        let [to_odds] = bernoulli::Slope.at([log_odds], nonzero);
        let [to_mean, to_dispersion] = gamma::Slope.at([log_mean, log_dispersion], y);
        [nonzero * to_mean, to_odds, nonzero * to_dispersion]
    }
}
