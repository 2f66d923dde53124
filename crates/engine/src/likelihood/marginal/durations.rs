//! The mean of the draws' survival curves.

use std::slice::ChunksExact;

use super::{
    Marginal, Moments,
    solve::{Point, solve},
};
use crate::{
    base::standard_normal,
    likelihood::hazard::{Curve, Hazard},
};

/// It has no moments, since a mean would rest on durations longer than any that was seen.
pub(crate) struct Durations {
    curve: Curve,
    draws: Vec<Hazard>,
}

impl Durations {
    pub fn boxed(curve: Curve) -> Box<dyn Marginal> {
        Box::new(Self { curve, draws: Vec::new() })
    }

    /// The distribution of the log duration.
    fn at(&self, log: f64) -> Point {
        let (mut ended, mut surviving, mut density) = (0.0, 0.0, 0.0);
        for (total, slope) in self.draws.iter().map(|draw| draw.at(log)) {
            let own = (-total).exp();
            ended += if own < 0.999 { 1.0 - own } else { -(-total).exp_m1() };
            surviving += own;
            density += if own > 0.0 { own * slope } else { 0.0 };
        }
        // The smaller tail keeps its digits.
        let (count, side) = (self.draws.len() as f64, if ended < surviving { 1.0 } else { -1.0 });
        Point {
            score: side * standard_normal::score(f64::min(ended, surviving) / count),
            density: density / count,
        }
    }
}

impl Marginal for Durations {
    fn set(&mut self, draws: ChunksExact<f64>, _: f64, _: &mut Vec<Moments>) {
        self.draws.clear();
        self.draws.extend(draws.map(|outputs| Hazard::new(&self.curve, outputs)));
    }

    fn score(&self, y: f64) -> f64 {
        if y > 0.0 { self.at(y.ln()).score } else { -standard_normal::FARTHEST }
    }

    fn precise_score(&self, y: f64) -> (f64, f64) {
        (self.score(y), standard_normal::FARTHEST)
    }

    fn quantile(&self, score: f64) -> f64 {
        let scale = f64::from(self.curve.slopes[self.curve.slopes.len() / 2]).recip();
        solve(score, self.draws[0].log_median() + score * scale, scale, |log| self.at(log)).exp()
    }
}
