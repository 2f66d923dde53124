//! A mixture of Poisson or negative binomial distributions.
//!
//! The draws are merged into groups as for amounts, and the groups' cdf is tabulated. Counts too large for a
//! table are approximated by rounding a gamma mixture with the same moments.

use std::slice::ChunksExact;

use super::{
    Marginal, Moments,
    gammas::{GROUPS, GammaMixture, Part, group},
};
use crate::base::standard_normal::{self, FARTHEST};

/// The probability of a zero underflows a little above this mean.
const LARGEST_MEAN: f64 = 600.0;
const LONGEST_TABLE: f64 = 30_000.0;
/// The table stops when no more than this is left.
const REST: f64 = 1e-9;

pub(crate) struct Counts<F> {
    moments_of: F,
    /// The cdf at 0, 1, 2 and so on, or empty if `gammas` stands in.
    table: Vec<f64>,
    gammas: GammaMixture,
}

impl<F: Fn(&[f64], f64) -> Moments + Send + Sync + 'static> Counts<F> {
    /// `moments_of` takes a draw's outputs and the offset.
    pub fn boxed(moments_of: F) -> Box<dyn Marginal> {
        Box::new(Self { moments_of, table: Vec::new(), gammas: GammaMixture::default() })
    }

    /// Returns whether the table holds nearly all the mass.
    fn tabulate(&mut self) -> bool {
        // Each mass is the one before times (first + growth · k) / (k + 1).
        let [mut masses, mut first, mut growth] = [[0.0; GROUPS]; 3];
        for (lane, part) in self.gammas.parts.iter().enumerate() {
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
}

impl<F: Fn(&[f64], f64) -> Moments + Send + Sync + 'static> Marginal for Counts<F> {
    fn set(&mut self, draws: ChunksExact<f64>, offset: f64, moments: &mut Vec<Moments>) {
        moments.extend(draws.map(|draw| (self.moments_of)(draw, offset)));
        let (share, parts) = (1.0 / moments.len() as f64, &mut self.gammas.parts);
        parts.clear();
        parts.extend(moments.iter().map(|&Moments { mean, variance }| Part { share, mean, variance }));
        group(parts);
        self.table.clear();
        if !(parts.iter().all(|part| part.mean < LARGEST_MEAN) && self.tabulate()) {
            self.table.clear();
            self.gammas.prepare(0.0);
        }
    }

    fn score(&self, y: f64) -> f64 {
        match self.table.len() {
            _ if y < 0.0 => -FARTHEST,
            0 => self.gammas.score(y.floor() + 0.5),
            length => standard_normal::score(self.table[(y as usize).min(length - 1)].min(1.0 - REST)),
        }
    }

    fn quantile(&self, score: f64) -> f64 {
        if self.table.is_empty() {
            return self.gammas.quantile(score).round();
        }
        let level = standard_normal::cdf(score);
        self.table.partition_point(|&total| total < level).min(self.table.len() - 1) as f64
    }
}
