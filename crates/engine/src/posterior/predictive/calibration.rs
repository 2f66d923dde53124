//! Making intervals hold: a monotone map of quantile levels, learned from held-out rows.
//!
//! If a model is right, the normal scores Φ⁻¹(cdf(y)) of new rows are standard normal. The map divides a score by
//! one factor inside the 90% interval and by another beyond it, so that those of the held-out rows are.

use serde::{Deserialize, Serialize};

use crate::base::standard_normal::{self, between};

/// The score at the end of a central 90% interval.
const EDGE: f64 = 1.644_853_626_951_472_2;
/// How far beyond [`EDGE`] a standard normal score goes on average, when it does.
const MEAN_EXCESS: f64 = 0.417_859;
/// One wild row must not decide the tails.
const LARGEST_EXCESS: f64 = 6.0;

/// Where an observation falls in its uncalibrated predictive distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The normal score of the probability of a smaller value.
    pub below: f64,
    /// The normal score of the probability of this value or a smaller one.
    pub at: f64,
    /// The size up to which the scores are accurate enough to correct the density by.
    pub reach: f64,
    /// The log density, or the log probability if `below` and `at` differ.
    pub log_density: f64,
}

impl Placement {
    /// The probability that the score exceeds `size` on either side, if a tie is broken at random.
    fn beyond(&self, size: f64) -> f64 {
        let mass = between(self.below, self.at);
        if mass > 0.0 {
            1.0 - between(self.below.clamp(-size, size), self.at.clamp(-size, size)) / mass
        } else {
            f64::from(self.at.abs() > size)
        }
    }

    /// The expected distance by which the score exceeds `size` on either side.
    fn excess(&self, size: f64) -> f64 {
        let mass = between(self.below, self.at);
        let upper = |low: f64, high: f64| {
            let (low, high) = (low.max(size), high.max(size));
            standard_normal::density(low) - standard_normal::density(high) - size * between(low, high)
        };
        let tied = || (upper(self.below, self.at) + upper(-self.at, -self.below)) / mass;
        if self.at - self.below > 1e-3 && mass > 0.0 { tied() } else { (self.at.abs() - size).max(0.0) }
    }
}

/// A correction to a predictive distribution. The default changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The factor that widens intervals of up to 90%.
    pub body: f64,
    /// The factor that stretches the tails beyond.
    pub tail: f64,
    /// The factor on the noise sd of a likelihood that has no output for it: `Gaussian` or `Poisson`.
    pub noise: f64,
    /// The held-out rows that it was learned from.
    pub rows: usize,
}

impl Default for Calibration {
    fn default() -> Self {
        Self { body: 1.0, tail: 1.0, noise: 1.0, rows: 0 }
    }
}

impl Calibration {
    /// Learns from held-out rows and their weights. Each factor stays at 1 unless it differs by more than chance.
    pub fn learn(rows: &[(Placement, f64)]) -> Self {
        Self::learn_as(rows, rows.len())
    }

    /// The same from related rows, which say no more than this many `independent` ones would.
    pub fn learn_as(rows: &[(Placement, f64)], independent: usize) -> Self {
        let total: f64 = rows.iter().map(|(_, weight)| weight).sum();
        if rows.len() < 20 || total <= 0.0 {
            return Self::default();
        }
        let mean = |term: &dyn Fn(&Placement) -> f64| {
            rows.iter().map(|(placement, weight)| weight * term(placement)).sum::<f64>() / total
        };
        // A score over 5 says that a row was missed, and little about how far.
        let (mut low, mut high) = (0.02_f64, 5.0);
        for _ in 0..16 {
            let size = (low * high).sqrt();
            *(if mean(&|placement| placement.beyond(size)) > 0.1 { &mut low } else { &mut high }) = size;
        }
        let excess = mean(&|placement| placement.excess(high).min(LARGEST_EXCESS)) / 0.1;
        // The standard errors are those of the factors' logarithms under a model that is right.
        let effective = total * total / rows.iter().map(|(_, weight)| weight * weight).sum::<f64>();
        let effective = effective.min(independent as f64);
        let body = shrunk(high / EDGE, 0.89 / effective.sqrt());
        let tail = shrunk((excess / MEAN_EXCESS).max(0.25), 4.0 / effective.sqrt());
        Self { body, tail, noise: 1.0, rows: rows.len() }
    }

    /// What to use for `times` as many chains as gave the rows that this was learned from.
    ///
    /// Chains settle in different modes, so several have smaller errors and a wider spread than one. The constants
    /// are a rule of thumb from real tables: most of a modest widening goes, and a narrowing grows a little.
    pub fn for_more_chains(self, times: f64) -> Self {
        let added = 1.0 - 1.0 / times.max(1.0);
        let relieved = |factor: f64| factor / (added * factor.ln().clamp(0.0, 0.45)).exp();
        let body = if self.body < 1.0 { self.body.powf(1.0 + added / 3.0) } else { relieved(self.body) };
        Self { body, tail: relieved(self.tail), ..self }
    }

    /// The geometric mean of several, weighted by their rows.
    pub fn pooled(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: Vec<Self> = parts.into_iter().collect();
        let rows = parts.iter().fold(0_usize, |rows, part| rows.saturating_add(part.rows));
        let share =
            |part: &Self| if rows > 0 { part.rows as f64 / rows as f64 } else { 1.0 / parts.len() as f64 };
        let mean =
            |factor: fn(&Self) -> f64| parts.iter().map(|part| factor(part).powf(share(part))).product();
        Self {
            body: mean(|part| part.body),
            tail: mean(|part| part.tail),
            noise: mean(|part| part.noise),
            rows,
        }
    }

    /// Whether its factors are usable, as those read from a file may not be.
    pub fn is_valid(&self) -> bool {
        [self.body, self.tail, self.noise].iter().all(|factor| factor.is_normal() && *factor > 0.0)
    }

    /// The calibrated log density, or log probability, of an observation.
    pub fn log_density(&self, placement: &Placement) -> f64 {
        let Placement { below, at, reach, log_density } = *placement;
        let [below, at] = [below, at].map(|score| score.clamp(-reach, reach));
        let (before, after) = (between(below, at), between(self.apply(below), self.apply(at)));
        if at - below > 1e-6 && before > 0.0 && after > 0.0 {
            return log_density + (after / before).ln();
        }
        let factor = if at.abs() <= EDGE * self.body { self.body } else { self.tail };
        log_density + 0.5 * (at * at - self.apply(at).powi(2)) - factor.ln()
    }

    /// Whether an observation lies in the calibrated central 90% interval, ends included.
    pub fn covers_90(&self, placement: &Placement) -> bool {
        placement.at >= -EDGE * self.body && placement.below < EDGE * self.body
    }

    pub(super) fn keeps_levels(&self) -> bool {
        self.body == 1.0 && self.tail == 1.0
    }

    /// The calibrated score that an uncalibrated one becomes.
    pub(super) fn apply(&self, score: f64) -> f64 {
        let inner = score.clamp(-EDGE * self.body, EDGE * self.body);
        inner / self.body + (score - inner) / self.tail
    }

    pub(super) fn invert(&self, score: f64) -> f64 {
        let inner = score.clamp(-EDGE, EDGE);
        inner * self.body + (score - inner) * self.tail
    }
}

/// Moves `factor` towards 1: all the way if its logarithm is within chance, and hardly if far beyond. That is one standard
/// error for a widening, and two for a narrowing, since an interval that is too narrow is the worse mistake.
fn shrunk(factor: f64, standard_error: f64) -> f64 {
    let chance = if factor < 1.0 { 2.0 * standard_error } else { standard_error };
    factor.powf((1.0 - (chance / factor.ln()).powi(2)).max(0.0))
}
