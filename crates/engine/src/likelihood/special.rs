//! The bounds and special functions that several likelihoods share.
//!
//! The bounds keep every `f32` slope finite. Past a bound a density is constant, while its slope stays at
//! the value on the bound, so that an output that has strayed is still pulled back.

use crate::base::math::{clamp, exp, ln, ln_1p};

/// The least and the greatest log of a mean. An exposure of 1 can lie far from those of the training rows.
pub const LOG_MEAN: (f32, f32) = (-80.0, 80.0);
/// The same in a slope, where the mean is that of a training row.
pub(super) const FAST_LOG_MEAN: (f32, f32) = (-30.0, 30.0);
const LOG_SD: (f32, f32) = (-16.0, 16.0);
const LOG_DISPERSION: (f32, f32) = (-14.0, 7.0);
const ERROR: f32 = 1e9;

fn bounded(x: f64, (low, high): (f32, f32)) -> f64 {
    x.max(low.into()).min(high.into())
}

pub(super) fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The log of the sum of the exponentials.
pub(crate) fn log_total(scores: &[f64]) -> f64 {
    let top = scores.iter().copied().fold(f64::MIN, f64::max);
    top + scores.iter().map(|score| (score - top).exp()).sum::<f64>().ln()
}

pub(super) fn log_mean(output: f64) -> f64 {
    bounded(output, LOG_MEAN)
}

pub(super) fn mean(output: f64) -> f64 {
    log_mean(output).exp()
}

#[inline(always)]
pub(super) fn fast_mean(output: f32) -> f32 {
    exp(clamp(output, FAST_LOG_MEAN.0, FAST_LOG_MEAN.1))
}

pub(super) fn variance(log_sd: f64) -> f64 {
    (2.0 * bounded(log_sd, LOG_SD)).exp()
}

#[inline(always)]
pub(super) fn fast_variance(log_sd: f32) -> f32 {
    exp(2.0 * clamp(log_sd, LOG_SD.0, LOG_SD.1))
}

/// 1 / α: the shape of a gamma distribution.
pub(super) fn shape(log_dispersion: f64) -> f64 {
    (-bounded(log_dispersion, LOG_DISPERSION)).exp()
}

#[inline(always)]
pub(super) fn fast_shape(log_dispersion: f32) -> f32 {
    exp(-clamp(log_dispersion, LOG_DISPERSION.0, LOG_DISPERSION.1))
}

/// An error, or an error in standard deviations, small enough to square.
#[inline(always)]
pub(super) fn squarable(error: f32) -> f32 {
    clamp(error, -ERROR, ERROR)
}

/// ln x − ψ(x), where ψ is the digamma function. Taken together the two do not cancel for large x.
#[inline(always)]
pub(super) fn ln_minus_digamma(x: f32) -> f32 {
    // Three steps of ψ(x) = ψ(x + 1) − 1/x reach the range of the asymptotic series.
    let (first, far) = (1.0 / x, 1.0 / (x + 3.0));
    let square = far * far;
    let series = 0.5 * far + square * (1.0 / 12.0 - square * (1.0 / 120.0 - square * (1.0 / 252.0)));
    series + (first + 1.0 / (x + 1.0) + 1.0 / (x + 2.0) - ln_1p(3.0 * first))
}

/// x ln x − x − ln Γ(x), less a constant. Its slope is [`ln_minus_digamma`].
#[inline(always)]
pub(super) fn gamma_height(x: f32) -> f32 {
    // Stirling's series, three steps up.
    let far = 1.0 / (x + 3.0);
    let series = far * (1.0 / 12.0 - far * far * (1.0 / 360.0));
    ln(x * (x + 1.0) * (x + 2.0) * far * far * far.sqrt()) - x * ln_1p(3.0 / x) - series
}
