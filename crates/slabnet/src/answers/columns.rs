//! Which columns matter, and how surely.

use std::{cmp::Ordering, collections::BTreeSet};

use serde::Serialize;
use slabnet_engine::posterior::inclusion::Usage;

use crate::{
    error::{Error, Result},
    model::{
        Model, Proxies, SURE,
        inclusion::{ByChain, probabilities},
    },
    options::Prior,
};

/// What a model has found about its input columns.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Columns {
    /// In the order of the training table. The group, and columns that were left out of the fit, are not here.
    pub columns: Vec<ColumnFinding>,
    /// The rule by which columns are selected, in words.
    pub rule: String,
    /// How many of the selected columns are expected not to matter, if the method gives a posterior.
    pub expected_false_picks: Option<f64>,
    /// The groups of correlated columns that matter together, while no member is certain.
    pub sets: Vec<ColumnSet>,
    /// The share of the prediction's variance that comes from columns in the spike: small effects that add up, though
    /// none stands out. Only the samplers of the default prior have one.
    pub dense_share: Option<f64>,
}

/// What a model has found about one column.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnFinding {
    /// The column's name.
    pub name: String,
    /// The probability that it is in the slab: that its effect on the mean, or the classes, stands out from the
    /// background. Columns that can stand in for each other share it. It is an approximation, and only the samplers of the default prior give one.
    pub inclusion: Option<f64>,
    /// Whether it passes [`Columns::rule`].
    pub selected: bool,
    /// The spread in the predicted mean that it accounts for, as a share of the target's standard deviation.
    /// It is estimated by shuffling the column in a sample of the training rows.
    pub importance: Option<f64>,
    /// The probability that it bears on the noise, if the method gives a posterior.
    pub inclusion_noise: Option<f64>,
    /// The share of draws in which a path joins it to the mean, through the slab or through the background.
    pub inclusion_in_draws: Option<f64>,
    /// The Monte Carlo standard error of `inclusion`: about how far another seed would move it. It needs two chains.
    pub inclusion_error: Option<f64>,
    /// With several targets, the same as `inclusion` for each of them in turn. Otherwise it is empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inclusion_by_target: Vec<f64>,
}

/// Correlated columns of which at least one matters, though the data do not settle which.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnSet {
    /// Their names, in the order of the training table.
    pub columns: Vec<String>,
    /// The probability that at least one of them matters.
    pub probability: f64,
    /// The weakest correlation of a member with the likeliest one, by ranks and without its sign.
    pub correlation: f64,
}

impl Columns {
    /// The columns, with the selected ones first and otherwise by importance.
    pub fn ranked(&self) -> Vec<&ColumnFinding> {
        let key = |column: &ColumnFinding| (column.selected, column.importance, column.inclusion);
        let mut ranked: Vec<&ColumnFinding> = self.columns.iter().collect();
        ranked.sort_by(|a, b| key(b).partial_cmp(&key(a)).unwrap_or(Ordering::Equal));
        ranked
    }

    /// Selects those of the selected columns whose inclusion is at least `least`.
    fn select(&mut self, least: f64) {
        self.columns.iter_mut().for_each(|column| column.selected &= column.inclusion >= Some(least));
        let selected = self.columns.iter().filter(|column| column.selected).filter_map(|it| it.inclusion);
        self.expected_false_picks = Some(selected.fold(0.0, |sum, inclusion| sum + (1.0 - inclusion)));
    }
}

pub(crate) fn columns(model: &Model) -> Columns {
    let (ensemble, is_known) = (model.ensemble(), model.has_inclusion);
    let (usage, for_noise) = (model.slab(None), Usage::new(&ensemble, false));
    let [of_mean, of_noise] = [&usage, &for_noise].map(|usage| probabilities(model, usage));
    let drawn = Usage::new(&ensemble, true).shares(0..ensemble.draws(), of_mean.len());
    let has_runs = is_known && model.draws().all(|draw| draw.inclusion.len() == 1 + model.targets.len());
    let by_target: Vec<Vec<f64>> = (0..model.targets.len())
        .filter(|_| has_runs)
        .map(|it| probabilities(model, &model.slab(Some(it))))
        .collect();
    let by_chain = is_known.then(|| ByChain::new(model, &usage));
    let (threshold, rule) = if is_known {
        (0.5, "its inclusion probability is above 0.5")
    } else if model.posterior && matches!(model.options.prior, Prior::Default | Prior::Paper) {
        (
            0.5,
            "most draws use it; this method gives no probabilities, as its draws also use columns that mean nothing",
        )
    } else {
        (0.0, "the model uses it; this method gives no probabilities")
    };
    let name = |column: usize| model.encoder.features[column].name.clone();
    let finding = |column: usize| ColumnFinding {
        name: name(column),
        inclusion: is_known.then_some(of_mean[column]),
        selected: of_mean[column] > threshold,
        importance: model.importance.as_ref().map(|importance| importance[column]),
        inclusion_noise: is_known.then_some(of_noise[column]),
        inclusion_in_draws: is_known.then_some(drawn[column]),
        inclusion_error: by_chain.as_ref().and_then(|chains| chains.error(column)),
        inclusion_by_target: by_target.iter().map(|of_target| of_target[column]).collect(),
    };
    let slab = Usage::of_drawn_slab(&ensemble, model.draws());
    let set = |proxies: &Proxies| ColumnSet {
        columns: BTreeSet::from_iter(proxies.columns.iter().copied()).into_iter().map(name).collect(),
        probability: proxies.probability.unwrap_or_else(|| slab.share(&proxies.columns)),
        correlation: proxies.correlation,
    };
    let undecided =
        model.sketch.proxies.iter().filter(|proxies| proxies.columns.iter().all(|&it| of_mean[it] < SURE));
    let mut columns = Columns {
        columns: (0..model.groups().start).map(finding).collect(),
        rule: rule.into(),
        expected_false_picks: None,
        dense_share: model.dense_share,
        sets: undecided.map(set).filter(|set| set.probability > 0.5).collect(),
    };
    if is_known {
        columns.select(threshold);
    }
    columns
}

pub(crate) fn columns_at(model: &Model, fdr: f64) -> Result<Columns> {
    if !(fdr > 0.0 && fdr < 1.0) {
        return Err(Error::input(format!("--fdr must be above 0 and below 1, such as 0.1, not {fdr}")));
    }
    let mut columns = columns(model);
    if columns.expected_false_picks.is_none() && model.is_compact() {
        return Err(Error::input(
            "--fdr needs inclusion probabilities, and a compact model has none; ask the whole one",
        ));
    } else if columns.expected_false_picks.is_none() {
        let (method, prior) = (model.options.method(), model.options.prior);
        return Err(Error::input(format!(
            "--fdr needs inclusion probabilities, and --method {method} with --prior {prior} gives none; \
             fit with the defaults"
        )));
    }

    columns.select(cutoff(columns.columns.iter().filter_map(|column| column.inclusion).collect(), fdr));
    columns.rule += &format!(", and high enough for a false discovery rate of {fdr}");
    Ok(columns)
}

/// The least inclusion to select for a false discovery rate of `fdr`. Ties go in or stay out together.
fn cutoff(mut inclusions: Vec<f64>, fdr: f64) -> f64 {
    inclusions.sort_unstable_by(|a, b| b.total_cmp(a));
    let (mut least, mut excess) = (f64::INFINITY, 0.0);
    for ties in inclusions.chunk_by(f64::eq) {
        excess += ties.len() as f64 * (1.0 - ties[0] - fdr);
        if excess > 0.0 {
            break;
        }
        least = ties[0];
    }
    least
}

#[cfg(test)]
mod tests {
    use super::cutoff;

    #[test]
    fn the_cutoff_keeps_the_mean_chance_of_a_false_pick_within_the_rate() {
        let inclusions = vec![0.6, 1.0, 0.9, 0.6, 0.1];
        assert_eq!([0.01, 0.06, 0.2, 0.23].map(|fdr| cutoff(inclusions.clone(), fdr)), [1.0, 0.9, 0.9, 0.6]);
        assert_eq!(cutoff(vec![0.8], 0.1), f64::INFINITY);
    }
}
