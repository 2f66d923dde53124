//! The predictive distribution of one row: the average of every draw's likelihood, then calibrated.

mod calibration;
mod crps;
#[cfg(test)]
mod tests;

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::{
    base::{random::Random, standard_normal},
    likelihood::{
        Likelihood, Link, Observed,
        marginal::{Marginal, Moments},
    },
};
pub use calibration::{Calibration, Placement};

/// The predictive distribution of one target. It keeps its memory from row to row.
pub struct Predictive {
    likelihood: Likelihood,
    calibration: Calibration,
    /// One draw after another.
    outputs: Vec<f64>,
    offset: f64,
    moments: Vec<Moments>,
    marginal: Box<dyn Marginal>,
}

impl Predictive {
    /// A distribution that has yet to be [`set`](Self::set).
    pub fn new(likelihood: Likelihood, calibration: Calibration) -> Self {
        let marginal = likelihood.ask(|it| it.marginal(calibration.noise));
        Self { likelihood, calibration, outputs: Vec::new(), offset: 0.0, moments: Vec::new(), marginal }
    }

    /// Moves to another row. Each of the `draws`, of which there must be one, starts with this target's outputs.
    /// The `offset` is on the scale of the link.
    pub fn set<'a>(&mut self, draws: impl IntoIterator<Item = &'a [f64]>, offset: f64) {
        let width = self.likelihood.outputs();
        self.offset = offset;
        self.outputs.clear();
        draws.into_iter().for_each(|draw| self.outputs.extend_from_slice(&draw[..width]));
        if matches!(self.likelihood.link(), Link::Identity | Link::Logit) {
            self.outputs.iter_mut().step_by(width).for_each(|output| *output += offset);
            self.offset = 0.0;
        }
        self.moments.clear();
        self.marginal.set(self.outputs.chunks_exact(width), self.offset, &mut self.moments);
    }

    /// The number of draws.
    pub fn draws(&self) -> usize {
        self.outputs.len() / self.likelihood.outputs()
    }

    /// The probability of each class. A numeric target has none.
    pub fn probabilities(&self) -> &[f64] {
        self.marginal.probabilities()
    }

    /// For each class, its probability in each draw.
    pub fn draw_probabilities(&self) -> Vec<Vec<f64>> {
        let (mut all, mut own) = (vec![Vec::new(); self.likelihood.classes()], self.probabilities().to_vec());
        for outputs in self.outputs.chunks_exact(self.likelihood.outputs()) {
            self.likelihood.probabilities(outputs, &mut own);
            all.iter_mut().zip(&own).for_each(|(draws, &own)| draws.push(own));
        }
        all
    }

    /// The mean, which calibration leaves alone. For classes it is the mean index.
    pub fn mean(&self) -> f64 {
        match self.probabilities() {
            [] => self.average(|draw| draw.mean),
            classes => classes.iter().enumerate().map(|(class, p)| class as f64 * p).sum(),
        }
    }

    /// The standard deviation of the draws' means.
    pub fn sd_model(&self) -> f64 {
        let mean = self.mean();
        self.average(|draw| (draw.mean - mean).powi(2)).sqrt()
    }

    /// The median of the draws' noise sds. Their mean would be ruled by the few draws with a wild tail.
    pub fn sd_noise(&self) -> f64 {
        let mut variances: Vec<f64> = self.moments.iter().map(|draw| draw.variance).collect();
        match variances.len() {
            0 => 0.0,
            draws => variances.select_nth_unstable_by(draws / 2, f64::total_cmp).1.sqrt(),
        }
    }

    fn average(&self, term: impl Fn(&Moments) -> f64) -> f64 {
        self.moments.iter().map(term).sum::<f64>() / self.draws() as f64
    }

    /// The log density at `y`, or the log probability where `y` has one.
    pub fn log_density(&self, y: f64) -> f64 {
        if self.calibration.keeps_levels() {
            return self.uncalibrated_log_density(y);
        }
        self.calibration.log_density(&self.place(y))
    }

    fn uncalibrated_log_density(&self, y: f64) -> f64 {
        let (observed, mut top, mut total) = (Observed { y, offset: self.offset }, f64::MIN, 0.0);
        for outputs in self.outputs.chunks_exact(self.likelihood.outputs()) {
            let own =
                self.likelihood.ask(|it| it.log_density_with(self.calibration.noise, outputs, observed));
            total = if own > top { total * (top - own).exp() + 1.0 } else { total + (own - top).exp() };
            top = top.max(own);
        }
        top + (total / self.draws() as f64).ln()
    }

    /// Where `y` falls before calibration.
    pub fn place(&self, y: f64) -> Placement {
        let (at, reach) = self.marginal.precise_score(y);
        let below = if self.likelihood.support().has_atom(y) { self.marginal.score(y - 1.0) } else { at };
        Placement { below, at, reach, log_density: self.uncalibrated_log_density(y) }
    }

    /// The probability of `y` or less.
    pub fn cdf(&self, y: f64) -> f64 {
        standard_normal::cdf(self.calibration.apply(self.marginal.score(y)))
    }

    /// The probability of less than `y`.
    pub fn cdf_below(&self, y: f64) -> f64 {
        self.cdf(y - f64::from(self.likelihood.support().has_atom(y)))
    }

    /// The least value whose [`cdf`](Self::cdf) reaches `level`.
    pub fn quantile(&self, level: f64) -> f64 {
        self.at_score(standard_normal::score(level))
    }

    /// A random value of the target, or the index of a random class.
    pub fn sample(&self, random: &mut Random) -> f64 {
        self.at_score(random.sample(StandardNormal))
    }

    fn at_score(&self, score: f64) -> f64 {
        // The fast cdf is flat beyond a score of 10, where a search would never end.
        self.marginal.quantile(self.calibration.invert(score).clamp(-9.0, 9.0))
    }

    /// The continuous ranked probability score of `y`, by a quadrature good to about 0.1%.
    pub fn crps(&self, y: f64) -> f64 {
        let [low, middle, high] = [-3.5, 0.0, 3.5].map(|score| self.at_score(score));
        if self.likelihood.is_count() && high - low < 2000.0 {
            return crps::by_sum(|x| self.cdf(x), low, high, y);
        }
        crps::by_quadrature(|x| self.cdf(x), [low, middle, high], y)
    }
}

/// The most probable class, or the first of those that tie.
#[inline]
pub fn likeliest(probabilities: impl Iterator<Item = f64>) -> usize {
    probabilities.enumerate().min_by(|a, b| b.1.total_cmp(&a.1)).map_or(0, |(class, _)| class)
}

/// The quantile at `level` of a figure, from its `sorted` values in the draws. A further draw falls between two such
/// quantiles as often as it should.
pub fn among_draws(sorted: &[f64], level: f64) -> f64 {
    let place = (level * (sorted.len() + 1) as f64 - 1.0).clamp(0.0, (sorted.len() - 1) as f64);
    let (below, above) = (sorted[place as usize], sorted[place.ceil() as usize]);
    below + place.fract() * (above - below)
}
