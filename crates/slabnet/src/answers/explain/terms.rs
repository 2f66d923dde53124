//! The terms of a text that raise and lower the prediction most.

use std::collections::HashSet;

use serde::Serialize;
use slabnet_engine::base::data::Matrix;

use super::{Surface, mean_and_sd};

/// So many are listed each way.
const LISTED: usize = 10;
/// A score is moved by so many of its sds either way. Scores come in clusters, and a slope within one can have either sign.
const NUDGE: f64 = 1.0;

/// A word, a pair of words or a piece of a word.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Term {
    /// In lower case. In a piece, `…` stands for the rest of the word.
    pub term: String,
    /// How much the mean prediction rises when a cell of the usual length gains it, at the mean slope. For a pair, that
    /// is beyond what its two words do.
    pub effect: f64,
}

/// For each response, the strongest terms of the feature at `position`, if it has any. `x` has the first rows of the
/// background, and its cells of that feature are overwritten.
pub(super) fn strongest(
    surface: &Surface,
    draws: &[usize],
    x: &mut Matrix,
    position: usize,
) -> Vec<Vec<Term>> {
    let (feature, rows) = (&surface.model.encoder.features[position], x.rows());
    let Some(text) = &feature.text else { return Vec::new() };
    let values = &surface.model.sketch.background.values(position)[..rows];
    let (usual, (spellings, additions)) = (text.scores_at(values), text.terms());
    let mut effects = vec![vec![0.0; spellings.len()]; surface.responses.len()];
    for (score, additions) in additions.iter().enumerate() {
        let step = NUDGE * mean_and_sd(usual[score].iter().map(|&it| f64::from(it))).1.max(1e-3);
        let [below, above] = [-step, step].map(|shift| {
            let mut scores = usual.clone();
            scores[score].iter_mut().for_each(|it| *it += shift as f32);
            feature.encode_with(values, &scores, surface.cells_mut(x, position));
            surface.average(draws.iter().copied(), x)
        });
        for ((effects, above), below) in effects.iter_mut().zip(above.chunks(rows)).zip(below.chunks(rows)) {
            let slope =
                mean_and_sd(above.iter().zip(below).map(|(above, below)| above - below)).0 / (2.0 * step);
            effects.iter_mut().zip(additions).for_each(|(effect, &it)| *effect += slope * f64::from(it));
        }
    }
    let list = |effects: Vec<f64>| {
        // A short word is also one of its own pieces, which comes later.
        let mut seen = HashSet::new();
        let mut all: Vec<(&String, f64)> =
            spellings.iter().zip(effects).filter(|it| seen.insert(it.0)).collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        let last = all.len().saturating_sub(LISTED);
        let is_listed = |&(rank, (_, effect)): &(usize, (&String, f64))| {
            (rank < LISTED && effect > 0.0) || (rank >= last && effect < 0.0)
        };
        let listed = all.into_iter().enumerate().filter(is_listed);
        listed.map(|(_, (term, effect))| Term { term: term.clone(), effect }).collect()
    };
    effects.into_iter().map(list).collect()
}
