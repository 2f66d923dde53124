//! What each chain did from draw to draw: its predictions at a few training rows, and its size.

use std::collections::BTreeMap;

use serde::Serialize;
use slabnet_engine::{
    base::data::Data, likelihood::Likelihood, network::passes::Evaluator, posterior::chain::Draw,
};

use super::Model;
use crate::options::{Method, Prior};

const PROBES: usize = 64;

/// One chain's draws in order, for plots and for other tools' diagnostics.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trace {
    /// For each draw, its mean of the first target at up to 64 training rows, or its probability of each row's
    /// own class. The rows are the same in every chain, and at every seed.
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
    fn of(mut draws: Vec<usize>) -> Option<Self> {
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

impl Model {
    /// The trace of each chain. Chains may differ in length. Methods that run no Markov chain have none.
    pub fn traces(&self) -> Vec<Trace> {
        let (target, draws) = (&self.targets[0], self.draws().count());
        let probes = self.probed.len().checked_div(draws).unwrap_or(0);
        if probes == 0 {
            return Vec::new();
        }
        let (center, scale) =
            if target.likelihood.is_classes() { (0.0, 1.0) } else { (target.center, target.scale) };
        let in_units = |draw: &[f32]| draw.iter().map(|&value| center + scale * f64::from(value)).collect();
        let mut predictions = self.probed.chunks_exact(probes).map(in_units);
        let trace = |draws: &[Draw]| Trace {
            predictions: predictions.by_ref().take(draws.len()).collect(),
            links: draws.iter().map(|draw| draw.links).collect(),
            width_multiplier: draws.iter().filter_map(|draw| draw.width_multiplier).collect(),
        };
        self.chains.iter().map(|outcome| &outcome.chain.draws[..]).map(trace).collect()
    }

    /// The posteriors of N and of s, under the paper's prior.
    pub(super) fn size_posteriors(&self) -> [Option<CountPosterior>; 2] {
        let widths = self.draws().filter_map(|draw| draw.width_multiplier).collect();
        let links = self.draws().map(|draw| draw.links).collect();
        let applies = self.posterior && self.options.prior == Prior::Paper;
        [widths, links].map(|draws| CountPosterior::of(draws).filter(|_| applies))
    }
}

/// Each draw's predictions at the probe rows, draw after draw. The rows themselves are not kept.
pub(super) fn probe(model: &Model, data: &Data) -> Vec<f32> {
    if !matches!(model.options.method(), Method::Sample | Method::Exact) {
        return Vec::new();
    }
    let probes = data.select_rows(&probe_rows(data));
    let (head, mut evaluator) = (model.targets[0].likelihood, Evaluator::new());
    let (mut probed, mut own, mut chances) = (Vec::new(), Vec::new(), vec![0.0; head.classes()]);
    for draw in model.draws() {
        let outputs = evaluator.outputs(&draw.network, &probes.x, 0..probes.rows());
        for (row, &y) in probes.y.column(0).iter().enumerate() {
            own.clear();
            own.extend(outputs.row(row).map(f64::from));
            head.probabilities(&own, &mut chances);
            probed.push(match head {
                Likelihood::Bernoulli | Likelihood::Softmax { .. } => chances[y as usize] as f32,
                _ => head.mean(&own, probes.offset(row).into()) as f32,
            });
        }
    }
    probed
}

/// Distinct rows, picked by a hash of their content so that fits with different seeds pick the same ones.
fn probe_rows(data: &Data) -> Vec<usize> {
    let mut hashes = vec![0_u32; data.rows()];
    let inputs = (0..data.x.columns()).map(|input| data.x.column(input));
    for cells in inputs.chain(data.offsets.as_deref()).chain([data.y.column(0)]) {
        for (hash, cell) in hashes.iter_mut().zip(cells) {
            let mixed = (*hash ^ cell.to_bits()).wrapping_add(1).wrapping_mul(0x9e37_79b1);
            *hash = mixed ^ (mixed >> 15);
        }
    }
    let mut smallest = BTreeMap::new();
    for (row, hash) in hashes.into_iter().enumerate() {
        if smallest.len() < PROBES || smallest.last_key_value().is_some_and(|(&last, _)| hash < last) {
            smallest.insert(hash, row);
        }
        if smallest.len() > PROBES {
            smallest.pop_last();
        }
    }
    smallest.into_values().collect()
}
