//! How well several chains agree about one quantity, and how many independent draws they are worth.
//!
//! The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), as ArviZ has them.

mod effective_size;
mod probe;
#[cfg(test)]
mod tests;

use statrs::distribution::{ContinuousCDF, Normal};

use effective_size::effective_size;
pub use probe::probe;

/// The fewest draws in a chain that can be judged.
pub const FEWEST_DRAWS: usize = 4;

/// The draws of one quantity, from chains of equal length.
#[derive(Clone, Debug)]
pub struct Trace {
    length: usize,
    /// Chain after chain.
    values: Vec<f64>,
}

impl Trace {
    /// Cuts every chain to the length of the shortest, keeping its last draws.
    /// None if that is under [`FEWEST_DRAWS`], or a value is not finite.
    pub fn new(chains: &[Vec<f64>]) -> Option<Self> {
        let length = chains.iter().map(Vec::len).min().filter(|&length| length >= FEWEST_DRAWS)?;
        let values: Vec<f64> =
            chains.iter().flat_map(|chain| &chain[chain.len() - length..]).copied().collect();
        values.iter().all(|value| value.is_finite()).then_some(Self { length, values })
    }

    /// Rank-normalised split R-hat: the larger of those for location and for spread. 1 for a constant.
    pub fn r_hat(&self) -> f64 {
        let halves = self.split();
        let median = halves.quantiles([0.5])[0];
        let folded = halves.map(|value| (value - median).abs());
        halves.normal_scores().scale_reduction().max(folded.normal_scores().scale_reduction())
    }

    /// The effective sample size for the centre of the distribution.
    pub fn bulk_size(&self) -> f64 {
        effective_size(&self.split().normal_scores())
    }

    /// The smaller of the effective sample sizes for the 5% and 95% quantiles.
    pub fn tail_size(&self) -> f64 {
        let below = |limit: f64| effective_size(&self.map(|value| f64::from(value <= limit)).split());
        let [low, high] = self.quantiles([0.05, 0.95]);
        below(low).min(below(high))
    }

    /// The mean of all draws.
    pub fn mean(&self) -> f64 {
        mean(&self.values)
    }

    /// The Monte Carlo standard error of [`Self::mean`].
    pub fn standard_error(&self) -> f64 {
        (variance(&self.values) / effective_size(&self.split())).sqrt()
    }

    fn chains(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.values.chunks_exact(self.length)
    }

    fn map(&self, change: impl Fn(f64) -> f64) -> Self {
        Self { length: self.length, values: self.values.iter().map(|&value| change(value)).collect() }
    }

    /// Each half as a chain of its own, so that a drift shows as disagreement.
    fn split(&self) -> Self {
        let half = self.length / 2;
        let halves = self.chains().flat_map(|chain| [&chain[..half], &chain[self.length - half..]]);
        Self { length: half, values: halves.flatten().copied().collect() }
    }

    fn quantiles<const N: usize>(&self, levels: [f64; N]) -> [f64; N] {
        let mut sorted = self.values.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        levels.map(|level| {
            let place = level * (sorted.len() - 1) as f64;
            let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
            low + place.fract() * (high - low)
        })
    }

    /// Each value replaced by the normal quantile of its rank. Ties share their mean rank.
    fn normal_scores(&self) -> Self {
        let count = self.values.len();
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_unstable_by(|&a, &b| self.values[a].total_cmp(&self.values[b]));
        let mut values = vec![0.0; count];
        let mut below = 0;
        for tied in order.chunk_by(|&a, &b| self.values[a] == self.values[b]) {
            let rank = below as f64 + (tied.len() + 1) as f64 / 2.0;
            let score = Normal::standard().inverse_cdf((rank - 0.375) / (count as f64 + 0.25));
            tied.iter().for_each(|&place| values[place] = score);
            below += tied.len();
        }
        Self { length: self.length, values }
    }

    fn is_constant(&self) -> bool {
        self.values.iter().all(|&value| value == self.values[0])
    }

    /// The mean variance within a chain, and the estimate of the whole variance from all chains.
    fn variances(&self) -> (f64, f64) {
        let within = mean(&self.chains().map(variance).collect::<Vec<_>>());
        let between = variance(&self.chains().map(mean).collect::<Vec<_>>());
        (within, within * (1.0 - 1.0 / self.length as f64) + between)
    }

    fn scale_reduction(&self) -> f64 {
        let (within, whole) = self.variances();
        if self.is_constant() { 1.0 } else { (whole / within).sqrt() }
    }
}

/// The standard error of the mean of independent estimates, such as one from each chain.
pub fn standard_error(estimates: &[f64]) -> f64 {
    (variance(estimates) / estimates.len() as f64).sqrt()
}

/// The mean of at least one value.
pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The unbiased variance of at least two values.
pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}
