//! Positive amounts whose noise grows in proportion to their mean: a narrow and a wide gamma distribution.
//!
//! One gamma with a learned dispersion shrinks onto the bulk of the rows, and then an outlier is impossible.
//! The two means lie either side of the first output's in such a way that it gives the mean of the whole.

use super::{
    batch::{RowSlope, Runs},
    definition::*,
    marginal::{GammaPart, Gammas},
    mixture::{fast_log_odds, log_sum, responsibilities, wide_share},
    special::{self, fast_mean, fast_shape, gamma_height, ln_minus_digamma},
};
use crate::base::math::{at_most, clamp, exp, ln, sigmoid};

/// With a larger factor, a wide part too rare for the data to judge could still move the mean.
const SHIFT_BOUND: f32 = 4.0;

/// The narrow part and the wide one. `noise` starts with the outputs after the mean's.
pub(super) fn parts(log_mean: f64, noise: &[f64]) -> [GammaPart; 2] {
    let (share, shape) = (wide_share(noise[3]), special::shape(noise[0]));
    let factor = noise[1].clamp((-SHIFT_BOUND).into(), SHIFT_BOUND.into()).exp();
    let mean = special::mean(log_mean) / (1.0 - share + share * factor);
    let wide_shape = 1.0 / (1.0 / shape + 1.0 / special::shape(noise[2]));
    [
        GammaPart { share: 1.0 - share, mean, shape },
        GammaPart { share, mean: mean * factor, shape: wide_shape },
    ]
}

pub(super) fn log_density(log_mean: f64, noise: &[f64], y: f64) -> f64 {
    if y <= 0.0 {
        return f64::NEG_INFINITY;
    }
    let of_part = |GammaPart { share, mean, shape }| {
        let x = shape * y / mean;
        share.ln() + shape * x.ln() - x - libm::lgamma(shape)
    };
    log_sum(parts(log_mean, noise).map(of_part)) - y.ln()
}

/// For one gamma distribution and the `ratio` of y to its mean: the log density of ln y, then the slopes of its
/// negative in the log mean and in the log dispersion.
#[inline(always)]
fn of_part(ratio: f32, shape: f32) -> [f32; 3] {
    let ratio = at_most(ratio, 1e9);
    let misfit = ln(ratio) + (1.0 - ratio);
    [gamma_height(shape) + shape * misfit, shape * (1.0 - ratio), shape * (ln_minus_digamma(shape) + misfit)]
}

#[derive(Clone, Copy)]
pub(super) struct Gamma;

impl Definition for Gamma {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: 4, shared: 0 },
            support: Support::Positive,
            link: Link::Log,
            loss: Some(Loss::Gamma),
            baseline: Likelihood::Poisson,
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, offset }: Observed) -> f64 {
        log_density(outputs[0] + offset, &outputs[1..], y)
    }

    fn slopes(&self, runs: Runs) {
        runs.fill(*self);
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        // Zeros are left out, for the hurdle's sake.
        let rows = sample.sum(|y, _| f64::from(y > 0.0));
        let log_rate = special::log_mean((sample.sum(|y, exposure| y / exposure) / rows).ln());
        let rate = log_rate.exp();
        let squares = sample.sum(|y, exposure| f64::from(y > 0.0) * (y / (rate * exposure) - 1.0).powi(2));
        let log_dispersion = (squares / rows.max(f64::MIN_POSITIVE)).clamp(1e-5, 20.0).ln();
        vec![log_rate, log_dispersion, 0.0, log_dispersion, 0.0]
    }

    fn widen(&self, biases: &mut [f32], _: &mut [f32], amount: f32) {
        biases[1] += 2.0 * amount;
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        Gammas::boxed(|outputs, offset| (1.0, parts(outputs[0] + offset, &outputs[1..])))
    }
}

impl RowSlope<5> for Gamma {
    const TAKES_OFFSET: bool = true;

    #[inline(always)]
    fn at(&self, [log_mean, log_dispersion, shift, log_extra, odds]: [f32; 5], y: f32) -> [f32; 5] {
        let (log_odds, factor) = (fast_log_odds(odds), exp(clamp(shift, -SHIFT_BOUND, SHIFT_BOUND)));
        let (share, shape, extra_shape) =
            (sigmoid(log_odds), fast_shape(log_dispersion), fast_shape(log_extra));
        // The part of the wide dispersion that is the narrow one's.
        let inherited = extra_shape / (shape + extra_shape);
        let total = 1.0 - share + share * factor;
        let ratio = y * total / fast_mean(log_mean);
        let [narrow_height, narrow_pull, narrow_spread] = of_part(ratio, shape);
        let [wide_height, wide_pull, wide_spread] = of_part(ratio / factor, shape * inherited);
        let (narrow, wide) = responsibilities(log_odds + (wide_height - narrow_height));

        let to_mean = narrow * narrow_pull + wide * wide_pull;
        let share_of_mean = share * factor / total;
        [
            to_mean,
            narrow * narrow_spread + wide * wide_spread * inherited,
            wide * wide_pull - share_of_mean * to_mean,
            wide * wide_spread * (1.0 - inherited),
            share - wide - (share_of_mean - share) * to_mean,
        ]
    }
}
