//! The terms of a text that raise and lower the prediction most.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use slabnet_engine::base::{data::Matrix, sort::sortable};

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
    let sds: Vec<f64> =
        usual.iter().map(|scores| mean_and_sd(scores.iter().map(|&it| f64::from(it))).1.max(1e-3)).collect();
    // Each response's slope along a `direction` in the scores.
    let mut slopes = |direction: &[f64]| -> Vec<f64> {
        let step = NUDGE / direction.iter().zip(&sds).map(|(it, sd)| it.abs() / sd).fold(1e-30, f64::max);
        let [below, above] = [-step, step].map(|shift| {
            let mut scores = usual.clone();
            for (scores, along) in scores.iter_mut().zip(direction) {
                scores.iter_mut().for_each(|it| *it += (shift * along) as f32);
            }
            feature.encode_with(values, &scores, surface.cells_mut(x, position));
            surface.average(draws.iter().copied(), x)
        });
        let rise =
            |(above, below): (&[f64], &[f64])| mean_and_sd(above.iter().zip(below).map(|(a, b)| a - b)).0;
        above.chunks(rows).zip(below.chunks(rows)).map(|pair| rise(pair) / (2.0 * step)).collect()
    };
    let of_scores: Vec<Vec<f64>> = (0..sds.len())
        .map(|score| slopes(&Vec::from_iter((0..sds.len()).map(|at| f64::from(at == score)))))
        .collect();
    // A short word is also one of its own pieces, which comes later.
    let mut seen = HashSet::new();
    let terms: Vec<usize> = (0..spellings.len()).filter(|&term| seen.insert(&spellings[term])).collect();
    let direction = |term: usize| additions.iter().map(move |it| f64::from(it[term]));
    // Scores of classes act together, so their own slopes only say which terms to measure.
    let mut measured = BTreeMap::new();
    for response in 0..surface.responses.len() {
        let guess =
            |term: usize| direction(term).zip(&of_scores).map(|(by, slopes)| by * slopes[response]).sum();
        for (term, _) in ends(terms.iter().map(|&term| (term, guess(term))).collect()) {
            measured.entry(term).or_insert_with(|| slopes(&Vec::from_iter(direction(term))));
        }
    }
    let list = |response: usize| {
        let listed = ends(measured.iter().map(|(&term, effects)| (term, effects[response])).collect());
        listed.map(|(term, effect)| Term { term: spellings[term].clone(), effect }).collect()
    };
    (0..surface.responses.len()).map(list).collect()
}

/// Those of `all` the terms with the greatest effects each way, from the highest down.
fn ends(mut all: Vec<(usize, f64)>) -> impl Iterator<Item = (usize, f64)> {
    all.sort_by_cached_key(|it| sortable(-it.1));
    let last = all.len().saturating_sub(LISTED);
    let is_listed = move |&(rank, (_, effect)): &(usize, (usize, f64))| {
        (rank < LISTED && effect > 0.0) || (rank >= last && effect < 0.0)
    };
    all.into_iter().enumerate().filter(is_listed).map(|it| it.1)
}
