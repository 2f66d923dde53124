//! The values that a cell might have had, where training never showed a blank or its category.

use rand::seq::SliceRandom;
use slabnet_engine::{
    base::{data::Matrix, random::random},
    posterior::{ensemble::thinned, formula::PHASES, imputation::Imputation},
};

use super::Model;
use crate::encode::{Feature, Source};

/// More values would cost more and change little.
const MOST_VALUES: usize = 24;

/// Whether the model has learned nothing of what a blank or a new category in `feature` means.
fn is_untaught(feature: &Feature) -> bool {
    match &feature.signals[0].source {
        Source::Category(levels) => levels.pooled == 0,
        source => matches!(source, Source::Number(spread) | Source::Time(_, spread) if spread.blank == 0.0),
    }
}

/// Each such feature, with evenly spread quantiles of its values in random order. They do not depend on the other cells
/// of a row, so columns that are correlated get wider intervals than they need.
pub(crate) fn values(model: &Model) -> Vec<(usize, Vec<f64>)> {
    let formulas = model.chains.iter().filter_map(|result| result.formula.as_ref()).filter(|it| it.imputes);
    let Some(count) = formulas.map(|it| (it.draws / PHASES).clamp(1, MOST_VALUES)).min() else {
        return Vec::new();
    };
    // A new group has an effect of its own.
    let features =
        model.used_features().filter(|&(at, feature)| !model.groups().contains(&at) && is_untaught(feature));
    let of_feature = |(at, _): (usize, &Feature)| {
        let sorted = model.sketch.background.sorted(at);
        let mut values: Vec<f64> =
            thinned(sorted.len(), count).into_iter().map(|place| sorted[place]).collect();
        values.shuffle(&mut random(0, at as u64));
        (values.len() == count).then_some((at, values))
    };
    features.filter_map(of_feature).collect()
}

/// The same as inputs.
pub(super) fn encoded(model: &Model) -> Imputation {
    let all = values(model);
    let count = all.first().map_or(1, |(_, values)| values.len());
    let encoded = |(at, values): (usize, Vec<f64>)| {
        let mut inputs = Matrix::zeros(count + 1, model.span(at).len());
        model.encoder.features[at].encode_values(&[&values[..], &[f64::NAN]].concat(), inputs.values_mut());
        (model.span(at), inputs)
    };
    Imputation { count, columns: all.into_iter().map(encoded).collect() }
}
