//! A narrow and a wide Gaussian. The wide one takes outliers and skew, so the narrow one can stay sharp.
//!
//! The centres lie either side of the first output in such a way that it is the mean of the whole.

use std::f32::consts::TAU;

use super::{
    batch::{RowSlope, Rows, Runs},
    definition::*,
    gaussian,
    marginal::{Gaussians, Spread, Wide},
    normal::{self, Normal, pull},
    special::{self, fast_variance, squarable},
};
use crate::base::math::{at_most, clamp, exp, ln, sigmoid, softplus};

/// With its output at zero the wide part has a share of about 5%.
const ODDS_OFFSET: f32 = -3.0;
const LOG_ODDS_BOUND: f32 = 20.0;

/// The probability of the wide part, from its output.
pub(super) fn wide_share(odds: f64) -> f64 {
    let bound = f64::from(LOG_ODDS_BOUND);
    special::probability((odds + f64::from(ODDS_OFFSET)).clamp(-bound, bound))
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

#[derive(Clone, Copy)]
pub(super) struct Mixture {
    pub floor: f32,
}

/// The wide part, from the last three outputs.
#[inline(always)]
fn wide_part([shift, extra_log_sd, odds]: [f32; 3]) -> Wide {
    Wide { share: sigmoid(fast_log_odds(odds)), shift: squarable(shift), extra: fast_variance(extra_log_sd) }
}

impl Definition for Mixture {
    fn properties(&self) -> Properties {
        Properties {
            outputs: Outputs { mean: 1, noise: 4, shared: 0 },
            support: Support::Real,
            link: Link::Identity,
            loss: Some(Loss::Squared),
            baseline: Likelihood::Gaussian { sd: 1.0 },
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, .. }: Observed) -> f64 {
        let share = wide_share(outputs[4]);
        let (shift, variance) = (outputs[2], normal::variance(outputs[1], self.floor));
        let error = outputs[0] - share * shift - y;
        let narrow = (-share).ln_1p() + gaussian::log_density(error, variance);
        let wide =
            share.ln() + gaussian::log_density(error + shift, variance + special::variance(outputs[3]));
        log_sum([narrow, wide])
    }

    fn add_losses(&self, rows: Rows, losses: &mut [f64]) {
        let least = self.floor * self.floor;
        rows.add(
            #[inline(always)]
            move |[mean, log_sd, wide @ ..]: [f32; 5], y, _| {
                let (Wide { share, shift, extra }, log_odds) = (wide_part(wide), fast_log_odds(wide[2]));
                let (variance, error) = (fast_variance(log_sd) + least, squarable(mean - y - share * shift));
                let narrow = 0.5 * (error * error / variance + ln(TAU * variance));
                let (variance, error) = (variance + extra, error + shift);
                let wide = 0.5 * (error * error / variance + ln(TAU * variance)) - log_odds;
                softplus(log_odds) + at_most(narrow, wide) - softplus(-(narrow - wide).abs())
            },
            losses,
        );
    }

    fn slopes(&self, runs: Runs) {
        runs.fill(*self);
    }

    fn constant(&self, sample: &Sample) -> Vec<f64> {
        let single = Normal { floor: self.floor }.constant(sample);
        // Where a few wild rows hold nearly all the variance, the narrow part starts at the others.
        let (mean, sd) = (single[0], single[1].exp());
        let is_near = |y: f64| f64::from((y - mean).abs() < 4.0 * sd);
        let near = |term: &dyn Fn(f64) -> f64| {
            sample.sum(|y, _| is_near(y) * term(y)) / sample.sum(|y, _| is_near(y))
        };
        let centre = near(&|y| y);
        let spread = near(&|y| (y - centre).powi(2)).sqrt();
        if spread > f64::from(self.floor) && spread < 0.1 * sd {
            return vec![centre, spread.ln(), 0.0, (4.0 * sd).ln(), 0.0];
        }
        vec![mean, single[1], 0.0, single[1], 0.0]
    }

    fn widen(&self, biases: &mut [f32], _: &mut [f32], amount: f32) {
        biases[1] += amount;
        biases[2] *= amount.exp();
        biases[3] += amount;
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        let least = self.floor * self.floor;
        Gaussians::boxed(
            #[inline(always)]
            move |[_, log_sd, wide @ ..]: [f32; 5]| Spread {
                variance: fast_variance(log_sd) + least,
                wide: Some(wide_part(wide)),
            },
        )
    }

    fn outlier_odds(&self) -> Option<usize> {
        Some(4)
    }

    fn with_floor(&self, least: f32) -> Option<Likelihood> {
        Some(Likelihood::Mixture { floor: self.floor.max(least) })
    }

    fn is_valid(&self) -> bool {
        self.floor.is_finite() && self.floor >= 0.0
    }
}

impl RowSlope<5> for Mixture {
    #[inline(always)]
    fn at(&self, [mean, log_sd, wide @ ..]: [f32; 5], y: f32) -> [f32; 5] {
        let Wide { share, shift, extra } = wide_part(wide);
        let (own, log_odds) = (fast_variance(log_sd), fast_log_odds(wide[2]));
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
