//! A mixture of gamma distributions, perhaps with a mass at zero.
//!
//! A gamma cdf is too slow to sum over hundreds of draws. So levels and quantiles come from an approximation:
//! draws with neighbouring means are merged into a few groups, each of which keeps their mean and variance.

use std::{f64::consts::PI, slice::ChunksExact};

use statrs::function::gamma::{gamma_lr, gamma_ur};

use super::{
    Marginal, Moments, noise_weight,
    solve::{Point, solve},
};
use crate::base::standard_normal::{self, FARTHEST};

pub(super) const GROUPS: usize = 12;

/// One part of a mixture.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub(super) share: f64,
    pub(super) mean: f64,
    pub(super) variance: f64,
}

impl Part {
    fn merged(parts: &[Self]) -> Self {
        let share = parts.iter().map(|part| part.share).sum::<f64>();
        let mean = parts.iter().map(|part| part.share * part.mean).sum::<f64>() / share;
        let squares = parts.iter().map(|part| part.share * (part.variance + (part.mean - mean).powi(2)));
        Self { share, mean, variance: squares.sum::<f64>() / share }
    }
}

/// Merges `parts` into at most [`GROUPS`]. The outer groups are small, as they decide the tails.
pub(super) fn group(parts: &mut Vec<Part>) {
    let count = parts.len();
    if count > GROUPS {
        parts.sort_unstable_by(|a, b| a.mean.total_cmp(&b.mean));
        let mut start = 0;
        for group in 0..GROUPS {
            let share = 0.5 - 0.5 * (PI * (group + 1) as f64 / GROUPS as f64).cos();
            let end = ((share * count as f64).round() as usize).clamp(start + 1, count + group + 1 - GROUPS);
            parts[group] = Part::merged(&parts[start..end]);
            start = end;
        }
        parts.truncate(GROUPS);
    }
}

/// One gamma distribution of a draw.
#[derive(Clone, Copy)]
pub(crate) struct GammaPart {
    pub share: f64,
    pub mean: f64,
    pub shape: f64,
}

/// The probability of an amount above zero, then its two parts, such as a narrow and a wide one.
type Parts = (f64, [GammaPart; 2]);

/// The average of draws that have two gammas each.
pub(crate) struct Gammas<F> {
    parts_of: F,
    /// The draws' second parts, which are grouped on their own before they join the rest.
    wide: Vec<Part>,
    mixture: GammaMixture,
}

impl<F: Fn(&[f64], f64) -> Parts + Send + Sync + 'static> Gammas<F> {
    /// `parts_of` takes a draw's outputs and the offset.
    pub fn boxed(parts_of: F) -> Box<dyn Marginal> {
        Box::new(Self { parts_of, wide: Vec::new(), mixture: GammaMixture::default() })
    }
}

impl<F: Fn(&[f64], f64) -> Parts + Send + Sync + 'static> Marginal for Gammas<F> {
    fn set(&mut self, draws: ChunksExact<f64>, offset: f64, moments: &mut Vec<Moments>) {
        let (count, mut zero, narrow) = (draws.len() as f64, 0.0, &mut self.mixture.parts);
        narrow.clear();
        for draw in draws {
            let (nonzero, both) = (self.parts_of)(draw, offset);
            let both = both.map(|GammaPart { share, mean, shape }| Part {
                share: share * nonzero / count,
                mean,
                variance: mean * mean / shape,
            });
            zero += (1.0 - nonzero) / count;
            narrow.push(both[0]);
            self.wide.push(both[1]);
            let Part { mean, share, .. } = Part::merged(&both);
            let counted = both[1].share * f64::from(noise_weight((both[1].share / share) as f32));
            let variance = Part::merged(&[both[0], Part { share: counted, ..both[1] }]).variance;
            let variance = nonzero * (variance + (1.0 - nonzero) * mean * mean);
            moments.push(Moments { mean: nonzero * mean, variance });
        }
        group(narrow);
        group(&mut self.wide);
        narrow.append(&mut self.wide);
        self.mixture.prepare(zero);
    }

    fn score(&self, y: f64) -> f64 {
        self.mixture.score(y)
    }

    fn quantile(&self, score: f64) -> f64 {
        self.mixture.quantile(score)
    }
}

/// The gamma distributions with the moments of some parts, and a mass at zero.
#[derive(Default)]
pub(super) struct GammaMixture {
    pub parts: Vec<Part>,
    /// The log gamma function of each part's shape.
    normalisers: Vec<f64>,
    zero: f64,
}

impl GammaMixture {
    /// Follows a change of the parts.
    pub(super) fn prepare(&mut self, zero: f64) {
        self.zero = zero;
        self.normalisers.clear();
        self.normalisers
            .extend(self.parts.iter().map(|part| libm::lgamma(part.mean * part.mean / part.variance)));
    }

    pub(super) fn score(&self, y: f64) -> f64 {
        match y {
            _ if y > 0.0 => self.at(y).score,
            0.0 => standard_normal::score(self.zero),
            _ => -FARTHEST,
        }
    }

    pub(super) fn quantile(&self, score: f64) -> f64 {
        if self.zero > 0.0 && score <= self.score(0.0) {
            return 0.0;
        }
        // Start from the log-normal distribution with the same moments.
        let whole = Part::merged(&self.parts);
        let spread = (whole.variance / whole.mean.powi(2)).ln_1p().sqrt();
        let own = standard_normal::score(standard_normal::cdf(-score) / whole.share).clamp(-8.0, 8.0);
        solve(score, whole.mean.ln() - spread * (own + 0.5 * spread), spread, |log| self.at(log.exp())).exp()
    }

    /// The density is that of ln y.
    fn at(&self, y: f64) -> Point {
        let (mut below, mut above, mut density) = (self.zero, 0.0, 0.0);
        for (part, normaliser) in self.parts.iter().zip(&self.normalisers) {
            let rate = part.mean / part.variance;
            let (shape, x) = (part.mean * rate, (y * rate).clamp(f64::MIN_POSITIVE, 1e300));
            let own = (shape * x.ln() - x - normaliser).exp();
            let (lower, upper) = tails(shape, x, own);
            below += part.share * lower;
            above += part.share * upper;
            density += part.share * own;
        }
        let score =
            if below < above { standard_normal::score(below) } else { -standard_normal::score(above) };
        Point { score, density }
    }
}

/// The mass of a unit-rate gamma distribution below and above `x`. `kernel` is x^shape e^−x / Γ(shape).
fn tails(shape: f64, x: f64, kernel: f64) -> (f64, f64) {
    if shape > 400.0 {
        // The exact series lengthens with the shape. Here the cube root is normal to within 2e-5 (Wilson, Hilferty).
        let variance = 1.0 / (9.0 * shape);
        let score = ((x / shape).cbrt() - 1.0 + variance) / variance.sqrt();
        (standard_normal::cdf(score), standard_normal::cdf(-score))
    } else if x > shape.max(1.0) {
        let upper = gamma_ur(shape, x);
        (1.0 - upper, upper)
    } else {
        // `gamma_lr` gives zero for a tiny x, where a small shape still has much of its mass.
        let lower = if x < 1e-10 { kernel / shape } else { gamma_lr(shape, x) };
        (lower, 1.0 - lower)
    }
}
