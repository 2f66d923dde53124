//! One row's predictive distribution, in the units of the user's target.

use slabnet_engine::{
    base::random::Random,
    likelihood::{Head, Heads},
    posterior::predictive::Predictive,
};

use super::{Intervals, Offset, Target};

/// The distribution of one target. It keeps its memory from row to row.
pub(crate) struct Forecast<'a> {
    pub target: &'a Target,
    /// In the units of the likelihood.
    pub predictive: Predictive,
    /// That of the row.
    pub offset: Offset,
    /// Where the target's outputs begin among those of a draw.
    first: usize,
    /// How many outputs a draw has.
    width: usize,
}

/// A forecast for each of a model's targets.
pub(crate) fn forecasts(targets: &[Target]) -> Vec<Forecast<'_>> {
    let likelihoods: Vec<_> = targets.iter().map(|target| target.likelihood).collect();
    let heads = Heads::new(&likelihoods);
    let forecast = |head: Head| {
        let target = &targets[head.target];
        let predictive = Predictive::new(target.likelihood, target.calibration);
        Forecast {
            target,
            predictive,
            offset: Offset::default(),
            first: head.outputs.start,
            width: heads.outputs(),
        }
    };
    heads.iter().map(forecast).collect()
}

/// The most probable class, or the first of those that tie.
pub(crate) fn likeliest(probabilities: &[f64]) -> usize {
    probabilities.iter().enumerate().min_by(|a, b| b.1.total_cmp(a.1)).map_or(0, |(class, _)| class)
}

impl Forecast<'_> {
    /// Moves to the row for which `outputs` has every output of one draw after another.
    pub fn set(&mut self, outputs: &[f64], offset: Offset) {
        let draws = outputs.chunks_exact(self.width).map(|draw| &draw[self.first..]);
        self.predictive.set(draws, self.target.shift(offset));
        self.offset = offset;
    }

    /// The mean, or for a duration the median.
    pub fn mean(&self) -> f64 {
        if self.target.likelihood.is_duration() {
            self.quantile(0.5)
        } else {
            self.unscaled(self.predictive.mean())
        }
    }

    /// The probability that a duration is longer than `time`.
    pub fn survival(&self, time: f64) -> f64 {
        1.0 - self.predictive.cdf(time / self.target.scale)
    }

    /// Only draws from a posterior have one.
    pub fn sd_model(&self) -> Option<f64> {
        let known = self.predictive.draws() > 1 && self.target.intervals != Intervals::Residuals;
        known.then(|| self.scale() * self.predictive.sd_model())
    }

    pub fn sd_noise(&self) -> f64 {
        self.scale() * self.predictive.sd_noise()
    }

    pub fn quantile(&self, level: f64) -> f64 {
        self.possible(self.predictive.quantile(level))
    }

    /// A random value, or the index of a random class.
    pub fn sample(&self, random: &mut Random) -> f64 {
        self.possible(self.predictive.sample(random))
    }

    /// In the order of the labels.
    pub fn probabilities(&self) -> &[f64] {
        self.predictive.probabilities()
    }

    pub fn class(&self) -> usize {
        likeliest(self.probabilities())
    }

    /// With no exposure every figure is exactly zero.
    fn scale(&self) -> f64 {
        if self.offset.exposure > 0.0 { self.target.scale } else { 0.0 }
    }

    /// What the likelihood puts beyond either end of a share lies at that end.
    fn possible(&self, y: f64) -> f64 {
        if self.target.is_share { self.unscaled(y).clamp(0.0, 1.0) } else { self.unscaled(y) }
    }

    fn unscaled(&self, y: f64) -> f64 {
        self.target.center + self.scale() * y
    }
}
