//! How well the chains agree, and warnings where their disagreement costs the user something.
//!
//! Weights are not identified, so the chains are compared on predictions. Short chains that settle in
//! different modes have a large R-hat, yet their average predicts well. Warnings therefore rest on the Monte
//! Carlo error of that average.

use serde::Serialize;
use slabnet_engine::posterior::diagnostics::{self, FEWEST_DRAWS, mean, standard_error};

use super::{Model, Trace, inclusion::ByChain};
use crate::{
    metrics::Score,
    options::Effort,
    words::{self, listed},
};

/// The spread between chains is worth a warning when it is above both of these shares: of the held-out error,
/// which is that of single chains, and of a constant's. The second spares a fit whose errors are all tiny.
const SHARE_OF_OWN_ERROR: f64 = 0.7;
const SHARE_OF_CONSTANT_ERROR: f64 = 0.1;

/// How well the chains agree. The figures on predictions are taken at the rows of [`Trace::predictions`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The rank-normalised split R-hat of a prediction: the median over rows.
    pub r_hat: f64,
    /// The largest over rows.
    pub r_hat_max: f64,
    /// The bulk effective sample size of a prediction: the median over rows.
    pub ess_bulk: f64,
    /// The tail effective sample size of a prediction: the median over rows.
    pub ess_tail: f64,
    /// The Monte Carlo standard error of a prediction, in its own units, from the spread of the chains' means.
    /// It is the root mean square over rows, scaled to what it is at training rows, and needs two chains.
    pub prediction_error: Option<f64>,
    /// The largest Monte Carlo standard error of any column's inclusion probability. It needs two chains.
    pub inclusion_error: Option<f64>,
    /// The columns that one chain nearly always includes and another nearly never does.
    pub disputed_columns: Vec<String>,
}

impl Diagnostics {
    /// None if the method runs no Markov chain, or no chain is long enough to judge.
    pub(crate) fn of(model: &Model) -> Option<Self> {
        let traces = model.traces();
        let long: Vec<&Trace> = traces.iter().filter(|trace| trace.links.len() >= FEWEST_DRAWS).collect();
        let at_row = |row: usize| {
            let trace =
                diagnostics::Trace::new(&long.iter().map(|trace| series(trace, row)).collect::<Vec<_>>())?;
            // Chains that never move have no variance to divide by, and JSON has no infinity.
            Some([trace.r_hat().min(f32::MAX.into()), trace.bulk_size(), trace.tail_size()])
        };
        let rows: Vec<[f64; 3]> = (0..long.first()?.predictions[0].len()).filter_map(at_row).collect();
        let [r_hats, bulks, tails] = [0, 1, 2].map(|figure| {
            let mut sorted: Vec<f64> = rows.iter().map(|row| row[figure]).collect();
            sorted.sort_unstable_by(f64::total_cmp);
            sorted
        });
        let (r_hat_max, middle) = (*r_hats.last()?, rows.len() / 2);
        let inclusions = inclusion_by_chain(model);
        let errors = inclusions.columns().filter_map(|column| inclusions.error(column));
        Some(Diagnostics {
            r_hat: r_hats[middle],
            r_hat_max,
            ess_bulk: bulks[middle],
            ess_tail: tails[middle],
            prediction_error: prediction_error(model, &traces),
            inclusion_error: errors.reduce(f64::max),
            disputed_columns: names(model, inclusions.disputed()).into_iter().map(String::from).collect(),
        })
    }
}

/// Reasons to think that the chains ran too briefly, each with its remedy.
pub(super) fn warnings(model: &Model) -> Vec<String> {
    let traces = model.traces();
    let remedy = match (model.options.time, model.options.effort) {
        (Some(_), _) => "allow more --time",
        (None, Effort::Thorough) => "fit again with other values of --seed and merge the models",
        (None, Effort::Quick) => "fit again with --effort standard",
        (None, _) => "fit again with --effort thorough",
    };
    if traces.is_empty() {
        return Vec::new();
    } else if traces.iter().all(|trace| trace.links.len() < FEWEST_DRAWS) {
        return vec![format!(
            "there are too few draws to trust the intervals or the inclusion probabilities; {remedy}"
        )];
    }
    let mut warnings = Vec::new();
    if let Some(held_out) = &model.held_out
        && let [Some(own), Some(constant)] = [&held_out.model, &held_out.constant].map(typical_error)
    {
        let rounded = |size: f64| words::short(words::rounded(size, 2));
        let is_harmful =
            |size: f64| size > SHARE_OF_OWN_ERROR * own && size > SHARE_OF_CONSTANT_ERROR * constant;
        if let Some(error) =
            prediction_error(model, &traces).filter(|it| is_harmful(it * (traces.len() as f64).sqrt()))
        {
            let error = rounded(error);
            warnings.push(format!(
                "the chains disagree, so another seed would move a prediction by about {error}; {remedy}"
            ));
        }
        if let Some(drift) = prediction_drift(model, &traces).filter(|&drift| is_harmful(drift)).map(rounded)
        {
            warnings.push(format!("the chains were still drifting: a prediction moved by about {drift} while they drew; {remedy}"));
        }
    }
    let inclusions = inclusion_by_chain(model);
    let faults = [("disagree on", inclusions.disputed()), ("were still drifting on", inclusions.drifting())];
    for (fault, columns) in faults.into_iter().filter(|(_, columns)| !columns.is_empty()) {
        let (names, (matter, their)) = (
            listed(&names(model, columns.clone())),
            match columns.len() {
                1 => ("matters", "its inclusion"),
                _ => ("matter", "their inclusions"),
            },
        );
        warnings
            .push(format!("the chains {fault} whether {names} {matter}; read {their} as rough, or {remedy}"));
    }
    warnings
}

fn inclusion_by_chain(model: &Model) -> ByChain {
    ByChain::new(model, &model.slab(None))
}

fn names(model: &Model, columns: Vec<usize>) -> Vec<&str> {
    columns.into_iter().map(|column| &*model.encoder.features[column].name).collect()
}

fn series(trace: &Trace, row: usize) -> Vec<f64> {
    trace.predictions.iter().map(|draw| draw[row]).collect()
}

fn prediction_error(model: &Model, traces: &[Trace]) -> Option<f64> {
    let square = |row: usize| {
        standard_error(&traces.iter().map(|it| mean(&series(it, row))).collect::<Vec<_>>()).powi(2)
    };
    let squares: Vec<f64> = (0..traces.get(1)?.predictions[0].len()).map(square).collect();
    Some(model.probe_scale.unwrap_or(1.0) * mean(&squares).sqrt()).filter(|error| error.is_finite())
}

/// How far a prediction moved in all chains alike, from their first draws to their last: the root mean square over
/// rows, less what chance explains.
fn prediction_drift(model: &Model, traces: &[Trace]) -> Option<f64> {
    let change = |trace: &Trace, row: usize| {
        let (series, half) = (series(trace, row), trace.predictions.len().div_ceil(2));
        2.0 * (mean(&series[series.len() - half..]) - mean(&series[..half]))
    };
    let square = |row: usize| {
        let changes: Vec<f64> = traces.iter().map(|trace| change(trace, row)).collect();
        mean(&changes).powi(2) - standard_error(&changes).powi(2)
    };
    let squares: Vec<f64> = (0..traces.get(1)?.predictions[0].len()).map(square).collect();
    Some(model.probe_scale.unwrap_or(1.0) * mean(&squares).sqrt()).filter(|drift| drift.is_finite())
}

/// The root mean square error of the first target, or for classes that of calling each row right or wrong.
fn typical_error(score: &Score) -> Option<f64> {
    let score = score.targets.first().unwrap_or(score);
    score.rmse.or(score.accuracy.map(|accuracy| (1.0 - accuracy).sqrt()))
}

#[cfg(test)]
mod tests {
    use super::{super::Parts, *};
    use crate::{
        options::FitOptions,
        table::{Column, Table},
    };

    fn fit(seed: u64) -> Model {
        let wobble = |step: f64| (0..100).map(move |row| (f64::from(row) * step).fract());
        let y: Vec<f64> = wobble(0.618).zip(wobble(0.414)).map(|(x, noise)| 10.0 * x + noise).collect();
        let table = Table::new(vec![
            Column::numbers("x", wobble(0.618).collect::<Vec<_>>()),
            Column::numbers("y", y),
        ]);
        Model::fit(&table.unwrap(), &FitOptions { effort: Effort::Quick, seed, ..FitOptions::new("y") })
            .unwrap()
    }

    #[test]
    fn each_fault_gets_its_warning_and_a_sound_fit_none() {
        let sound = fit(0);
        assert_eq!(warnings(&sound), [""; 0]);
        let first_chain = sound.chains[0].chain.draws.len() * sound.probed.len() / sound.draws().count();

        let edited = |edit: &dyn Fn(&mut Parts)| {
            let mut parts = Parts::clone(&sound);
            edit(&mut parts);
            Model::new(parts).unwrap()
        };
        let astray = edited(&|parts| parts.probed[..first_chain].fill(0.0));
        assert!(warnings(&astray)[0].contains("another seed would move"));
        assert!(Diagnostics::of(&astray).unwrap().r_hat > Diagnostics::of(&sound).unwrap().r_hat);

        let blind = edited(&|parts| {
            parts.chains[0].chain.draws.iter_mut().for_each(|draw| draw.inclusion[0].clear())
        });
        assert!(warnings(&blind)[0].contains("whether \"x\""));
        assert_eq!(Diagnostics::of(&blind).unwrap().disputed_columns, ["x"]);

        let probes = sound.probed.len() / sound.draws().count();
        let drifting = edited(&|parts| {
            let draws = parts.probed.chunks_exact_mut(probes).zip((0..first_chain / probes).cycle());
            draws.for_each(|(draw, step)| draw.iter_mut().for_each(|it| *it += 0.05 * step as f32));
        });
        assert!(warnings(&drifting)[0].contains("still drifting"));

        let brief = edited(&|parts| {
            parts.chains.iter_mut().for_each(|result| result.chain.draws.truncate(1));
            parts.probed.truncate(parts.chains.len());
        });
        assert!(warnings(&brief)[0].contains("too few draws"));
        assert_eq!(Diagnostics::of(&brief), None);

        // Another seed shuffles the rows, and must still trace the same ones.
        let merged = Model::merge([sound.clone(), fit(1)]).unwrap();
        assert_eq!(merged.traces().len(), 2 * sound.chains.len());
        assert!(Diagnostics::of(&merged).unwrap().prediction_error.unwrap() < 0.2);
    }
}
