//! A narrow and a wide Gaussian. The wide one takes outliers and skew, so the narrow one can stay sharp.
//!
//! The centres lie either side of the first output in such a way that it is the mean of the whole.

use super::{
    Sample,
    batch::RowSlope,
    bernoulli, gaussian,
    normal::{
        pull, {self},
    },
    special::{
        fast_variance, tame, {self},
    },
};
use crate::base::math::{clamp, exp, ln, sigmoid};

/// With its output at zero the wide part has a share of about 5%.
const ODDS_OFFSET: f32 = -3.0;
const LOG_ODDS_BOUND: f32 = 20.0;

/// The probability of the wide part, from its output.
pub(super) fn wide_share(odds: f64) -> f64 {
    let bound = f64::from(LOG_ODDS_BOUND);
    bernoulli::probability((odds + f64::from(ODDS_OFFSET)).clamp(-bound, bound))
}

#[inline(always)]
pub(super) fn fast_log_odds(odds: f32) -> f32 {
    clamp(odds + ODDS_OFFSET, -LOG_ODDS_BOUND, LOG_ODDS_BOUND)
}

/// The probability that the narrow part gave a row, and that the wide one did, from the log odds of the latter.
#[inline(always)]
pub(super) fn responsibilities(evidence: f32) -> (f32, f32) {
    // The bound keeps later products from going subnormal.
    let ratio = exp(clamp(evidence, -40.0, 40.0));
    let narrow = 1.0 / (1.0 + ratio);
    (narrow, ratio * narrow)
}

/// ln(e^a + e^b).
pub(super) fn log_sum([a, b]: [f64; 2]) -> f64 {
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}

pub(super) fn log_density(outputs: &[f64], floor: f32, y: f64) -> f64 {
    let share = wide_share(outputs[4]);
    let (shift, variance) = (outputs[2], normal::variance(outputs[1], floor));
    let error = outputs[0] - share * shift - y;
    let narrow = (-share).ln_1p() + gaussian::log_density(error, variance);
    let wide = share.ln() + gaussian::log_density(error + shift, variance + special::variance(outputs[3]));
    log_sum([narrow, wide])
}

/// What the outputs after the first say.
pub(crate) struct Noise {
    /// The narrow part's variance, without the floor.
    pub(crate) own: f32,
    /// What the wide part's variance adds to it.
    pub(crate) extra: f32,
    /// From the narrow part's centre to the wide part's.
    pub(crate) shift: f32,
    /// The wide part's probability.
    pub(crate) share: f32,
    log_odds: f32,
}

impl Noise {
    #[inline(always)]
    pub(crate) fn new([log_sd, shift, extra_log_sd, odds]: [f32; 4]) -> Self {
        let (own, extra) = (fast_variance(log_sd), fast_variance(extra_log_sd));
        let log_odds = fast_log_odds(odds);
        Self { own, extra, shift: tame(shift), share: sigmoid(log_odds), log_odds }
    }
}

pub(super) fn constant(sample: &Sample, floor: f32) -> [f64; 5] {
    let [mean, log_sd] = normal::constant(sample, floor);
    [mean, log_sd, 0.0, log_sd, 0.0]
}

pub(super) struct Slope {
    pub(super) floor: f32,
}

impl RowSlope<5> for Slope {
    #[inline(always)]
    fn at(&self, [mean, noise @ ..]: [f32; 5], y: f32) -> [f32; 5] {
        let Noise { own, extra, shift, share, log_odds } = Noise::new(noise);
        let variance = own + self.floor * self.floor;
        let (narrow_precision, wide_precision) = (1.0 / variance, 1.0 / (variance + extra));

        let error = mean - y - share * shift;
        let (narrow_pull, narrow_square) = pull(error, narrow_precision);
        let (wide_pull, wide_square) = pull(error + shift, wide_precision);
        let evidence = log_odds + 0.5 * (ln(variance * wide_precision) + narrow_square - wide_square);
        let (narrow, wide) = responsibilities(evidence);

        let to_mean = narrow * narrow_pull + wide * wide_pull;
        let (narrow_spread, wide_spread) = (narrow * (1.0 - narrow_square), wide * (1.0 - wide_square));
        [
            to_mean,
            narrow_spread * (own * narrow_precision) + wide_spread * (own * wide_precision),
            wide * wide_pull - share * to_mean,
            wide_spread * (extra * wide_precision),
            share - wide - share * (1.0 - share) * shift * to_mean,
        ]
    }
}
