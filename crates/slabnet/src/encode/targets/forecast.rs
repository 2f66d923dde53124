//! One row's predictive distribution, in the units of the user's target.

use rand::{RngExt, distr::Open01};
use slabnet_engine::{
    base::random::Random,
    likelihood::{Head, Heads, Link},
    posterior::predictive::{Predictive, among_draws, likeliest},
};

use super::{Intervals, Offset, Target};

/// This share of the draws may be wild, at either end. A limit that holds back more is holding back a trend.
const WILD: f64 = 0.05;
/// A rate is wild too at so many times the median draw's.
pub(crate) const ABOVE_FITTED: f64 = 5.0;

/// The distribution of one target. It keeps its memory from row to row.
pub(crate) struct Forecast<'a> {
    pub target: &'a Target,
    /// In the units of the likelihood.
    pub predictive: Predictive,
    /// The same with the limits moved out of the way, if they hold back a trend on this row.
    free: Option<Predictive>,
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
            free: None,
            offset: Offset::default(),
            first: head.outputs.start,
            width: heads.outputs(),
        }
    };
    heads.iter().map(forecast).collect()
}

impl Forecast<'_> {
    /// Moves to the row for which `outputs` has every output of one draw after another.
    pub fn set(&mut self, outputs: &[f64], offset: Offset) {
        let draws = outputs.chunks_exact(self.width).map(|draw| &draw[self.first..]);
        self.predictive.set(draws, self.target.shift(offset));
        (self.offset, self.free) = (offset, None);
    }

    /// Whether soft limits hold back more of these `outputs` than could be wild. A rate's floor narrows no interval.
    pub fn is_held_back(&self, outputs: &[f64]) -> bool {
        let (limits, link) = (self.target.limits, self.target.likelihood.link());
        let mut ends = limits.ceiling.into_iter().chain(limits.floor.filter(|_| link == Link::Identity));
        let firsts = || outputs[self.first..].iter().step_by(self.width);
        limits.is_soft
            && ends.any(|end| {
                firsts().filter(|&&it| it == f64::from(end)).count() as f64 > WILD * firsts().len() as f64
            })
    }

    /// Lets its quantiles reach as far as the `free` outputs, which no limit has `held`. Only the wild ones stay held.
    pub fn release(&mut self, held: &[f64], free: &[f64]) {
        let mut sorted: Vec<f64> = free[self.first..].iter().step_by(self.width).copied().collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let [low, median, high] = [WILD, 0.5, 1.0 - WILD].map(|level| among_draws(&sorted, level));
        let high =
            if self.target.likelihood.link().is_log() { high.min(median + ABOVE_FITTED.ln()) } else { high };
        let mut outputs = held.to_vec();
        for (output, free) in outputs.iter_mut().zip(free).skip(self.first).step_by(self.width) {
            *output = free.max(low.min(*output)).min(high.max(*output));
        }
        let predictive = self.free.insert(Predictive::new(self.target.likelihood, self.target.calibration));
        predictive.set(
            outputs.chunks_exact(self.width).map(|draw| &draw[self.first..]),
            self.target.shift(self.offset),
        );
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
        self.possible(self.bare_quantile(level))
    }

    /// The same in the units of the likelihood. An interval holds both a trend that goes on and one that levels off.
    pub fn bare_quantile(&self, level: f64) -> f64 {
        let further = if level > 0.5 { f64::max } else { f64::min };
        let free = self.free.iter().filter(|_| level != 0.5).map(|it| it.quantile(level));
        free.filter(|it| it.is_finite()).fold(self.predictive.quantile(level), further)
    }

    /// A random value, or the index of a random class.
    pub fn sample(&self, random: &mut Random) -> f64 {
        match self.free {
            Some(_) => self.quantile(random.sample(Open01)),
            None => self.possible(self.predictive.sample(random)),
        }
    }

    /// In the order of the labels.
    pub fn probabilities(&self) -> &[f64] {
        self.predictive.probabilities()
    }

    pub fn class(&self) -> usize {
        likeliest(self.probabilities().iter().copied())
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
