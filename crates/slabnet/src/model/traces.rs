//! What each chain did from draw to draw: its predictions at a few simulated rows, and its size.

use std::collections::BTreeMap;

use serde::Serialize;
use slabnet_engine::posterior::chain::Draw;

use super::Model;

/// One chain's draws in order, for plots and for other tools' diagnostics.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// For each draw, its mean of the first target at up to 64 simulated rows, or its probability of one class
    /// at each. The rows are the same in every chain, and at every seed.
    pub predictions: Vec<Vec<f64>>,
    /// For each draw, its nonzero weights and biases.
    pub links: Vec<usize>,
    /// For each draw its N, under the paper's prior with layers of 12pN units. Otherwise empty.
    pub width_multiplier: Vec<usize>,
}

/// The posterior of a whole number.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CountPosterior {
    /// Its mean.
    pub mean: f64,
    /// Its 5% quantile.
    pub lower: usize,
    /// Its median.
    pub median: usize,
    /// Its 95% quantile.
    pub upper: usize,
    /// The probability of each value, or nothing if the draws hold more than 20 values.
    pub probabilities: BTreeMap<usize, f64>,
}

impl CountPosterior {
    pub(crate) fn of(mut draws: Vec<usize>) -> Option<Self> {
        draws.sort_unstable();
        let (last, count) = (draws.len().checked_sub(1)?, draws.len() as f64);
        let [lower, median, upper] =
            [0.05, 0.5, 0.95].map(|level| draws[(level * last as f64).round() as usize]);
        let shares = draws.chunk_by(usize::eq).map(|equal| (equal[0], equal.len() as f64 / count));
        let probabilities =
            Some(shares.collect()).filter(|it: &BTreeMap<_, _>| it.len() <= 20).unwrap_or_default();
        Some(Self { mean: draws.iter().sum::<usize>() as f64 / count, lower, median, upper, probabilities })
    }
}

pub(crate) fn traces(model: &Model) -> Vec<Trace> {
    let (target, draws) = (&model.targets[0], model.draws().count());
    let probes = model.probed.len().checked_div(draws).unwrap_or(0);
    if probes == 0 {
        return Vec::new();
    }
    let (center, scale) =
        if target.likelihood.is_classes() { (0.0, 1.0) } else { (target.center, target.scale) };
    let in_units = |draw: &[f32]| draw.iter().map(|&value| center + scale * f64::from(value)).collect();
    let mut predictions = model.probed.chunks_exact(probes).map(in_units);
    let trace = |draws: &[Draw]| Trace {
        predictions: predictions.by_ref().take(draws.len()).collect(),
        links: draws.iter().map(|draw| draw.links).collect(),
        width_multiplier: draws.iter().filter_map(|draw| draw.width_multiplier).collect(),
    };
    model.chains.iter().map(|result| &result.chain.draws[..]).map(trace).collect()
}
