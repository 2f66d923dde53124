//! A mixture of Poisson or negative binomial distributions.
//!
//! The draws are merged into groups as for amounts, and the groups' cdf is tabulated. Counts too large for a
//! table are approximated by rounding a gamma mixture with the same moments.

use super::{
    Moments,
    amounts::{Amounts, GROUPS, Part, group},
    standard_normal::{
        FARTHEST, {self},
    },
};
use crate::likelihood::{Likelihood, special};

/// The probability of a zero underflows a little above this mean.
const LARGEST_MEAN: f64 = 600.0;
const LONGEST_TABLE: f64 = 30_000.0;
/// The table stops when no more than this is left.
const REST: f64 = 1e-9;

#[derive(Default)]
pub(super) struct Counts {
    parts: Vec<Part>,
    /// The cdf at 0, 1, 2 and so on, or empty if `large` stands in.
    table: Vec<f64>,
    large: Amounts,
}

impl Counts {
    pub(super) fn set(
        &mut self,
        likelihood: Likelihood,
        outputs: &[f64],
        offset: f64,
        moments: &mut Vec<Moments>,
    ) {
        moments.extend(outputs.chunks_exact(likelihood.outputs()).map(|draw| match *draw {
            [log_mean, log_dispersion] => {
                let (mean, shape) = (special::mean(log_mean + offset), special::shape(log_dispersion));
                Moments { mean, variance: mean + mean * mean / shape }
            }
            _ => {
                let mean = likelihood.mean(draw, offset);
                Moments { mean, variance: mean }
            }
        }));
        let share = 1.0 / moments.len() as f64;
        self.parts.clear();
        self.parts.extend(moments.iter().map(|&Moments { mean, variance }| Part { share, mean, variance }));
        group(&mut self.parts);
        self.table.clear();
        if !(self.parts.iter().all(|part| part.mean < LARGEST_MEAN) && self.tabulate()) {
            self.table.clear();
            self.large.imitate(&self.parts);
        }
    }

    /// Returns whether the table holds nearly all the mass.
    fn tabulate(&mut self) -> bool {
        // Each mass is the one before times (first + growth · k) / (k + 1).
        let [mut masses, mut first, mut growth] = [[0.0; GROUPS]; 3];
        for (lane, part) in self.parts.iter().enumerate() {
            let excess = (part.variance / part.mean - 1.0).max(1e-12);
            masses[lane] = part.share * (-part.mean * excess.ln_1p() / excess).exp();
            (first[lane], growth[lane]) = (part.mean / (1.0 + excess), excess / (1.0 + excess));
        }
        let (mut total, mut count) = (0.0, 0.0);
        while total < 1.0 - REST && count < LONGEST_TABLE {
            total += masses.iter().sum::<f64>();
            self.table.push(total);
            let step = 1.0 / (count + 1.0);
            for lane in 0..GROUPS {
                let next = masses[lane] * ((first[lane] + growth[lane] * count) * step);
                // A subnormal mass would be slow.
                masses[lane] = if next < 1e-290 { 0.0 } else { next };
            }
            count += 1.0;
        }
        total > 1.0 - 1e-4
    }

    pub(super) fn score(&self, y: f64) -> f64 {
        match self.table.len() {
            _ if y < 0.0 => -FARTHEST,
            0 => self.large.score(y.floor() + 0.5),
            length => standard_normal::score(self.table[(y as usize).min(length - 1)].min(1.0 - REST)),
        }
    }

    pub(super) fn quantile(&self, score: f64) -> f64 {
        if self.table.is_empty() {
            return self.large.quantile(score).round();
        }
        let level = standard_normal::cdf(score);
        self.table.partition_point(|&total| total < level).min(self.table.len() - 1) as f64
    }
}
