//! Pooling models that were fitted apart to the same table.

use slabnet_engine::posterior::predictive::Calibration;

use super::Model;
use crate::{
    error::{Error, Result},
    options::FitOptions,
};

pub(crate) fn merge(models: Vec<Model>) -> Result<Model> {
    let first = models.first().ok_or_else(|| Error::input("there are no models to merge"))?;
    if models.iter().any(Model::is_compact) {
        return Err(Error::input(
            "a compact model has no draws to pool; merge the whole models, and compact the result",
        ));
    }
    if !first.posterior {
        let method = first.options.method();
        return Err(Error::input(format!(
            "--method {method} gives one answer, not draws that can be pooled"
        )));
    }
    for (position, model) in models.iter().enumerate() {
        let clash = |(earlier, other): (usize, &Model)| Some((earlier, clash_with(model, other)?));
        if let Some((earlier, clash)) = models[..position].iter().enumerate().find_map(clash) {
            let (one, other) = (earlier + 1, position + 1);
            return Err(Error::input(format!("models {one} and {other} cannot be merged: {clash}")));
        }
    }
    let mut merged = first.parts.clone();
    merged.importance = pooled_importance(&models);
    let shares = || models.iter().flat_map(|model| model.draws().filter_map(|_| model.dense_share));
    merged.dense_share = shares().reduce(|a, b| a + b).map(|sum| sum / shares().count() as f64);
    merged.has_inclusion = models.iter().all(|model| model.has_inclusion);
    merged.options.keep_rows = models.iter().any(|model| model.options.keep_rows);
    // Older files were probed at training rows, and newer ones at simulated rows.
    let are_alike = models.iter().all(|it| it.sketch.background.sampled == first.sketch.background.sampled);
    merged.probed = models.iter().filter(|_| are_alike).flat_map(|model| &model.probed).copied().collect();
    for (head, target) in merged.targets.iter_mut().enumerate() {
        target.calibration = Calibration::pooled(models.iter().map(|model| model.targets[head].calibration));
        target.is_share = models.iter().all(|model| model.targets[head].is_share);
        target.limits =
            models.iter().fold(target.limits, |wide, model| wide.union(model.targets[head].limits));
    }
    for shortfall in models[1..].iter().flat_map(|model| &model.shortfalls) {
        if !merged.shortfalls.contains(shortfall) {
            merged.shortfalls.push(shortfall.clone());
        }
    }
    models[1..].iter().for_each(|model| merged.sketch.absorb(&model.sketch));
    merged.chains = models.into_iter().flat_map(|model| model.parts.chains).collect();
    Model::new(merged).map_err(Error::input)
}

fn clash_with(model: &Model, other: &Model) -> Option<&'static str> {
    let FitOptions { seed, effort, time, keep_rows, .. } = model.options;
    let same_targets = model.targets.len() == other.targets.len()
        && model.targets.iter().zip(&other.targets).all(|(one, other)| one.agrees_with(other));
    let shares_a_chain =
        model.chains.iter().any(|one| other.chains.iter().any(|other| one.chain.draws == other.chain.draws));
    if model.options != (FitOptions { seed, effort, time, keep_rows, ..other.options.clone() }) {
        Some("their options differ in more than --seed, --effort, --time and --keep-rows")
    } else if (!model.options.private && model.training.fingerprint != other.training.fingerprint)
        || model.encoder != other.encoder
    {
        Some("they were fitted to different tables")
    } else if !same_targets {
        Some("they model the target differently; name its --family")
    } else {
        shares_a_chain.then_some("they hold the same draws; fit each with its own --seed")
    }
}

fn pooled_importance(models: &[Model]) -> Option<Vec<f64>> {
    let total: usize = models.iter().map(|model| model.draws().count()).sum();
    let mut pooled = vec![0.0; models[0].encoder.features.len()];
    for model in models {
        let share = model.draws().count() as f64 / total as f64;
        pooled
            .iter_mut()
            .zip(model.importance.as_ref()?)
            .for_each(|(sum, importance)| *sum += share * importance);
    }
    Some(pooled)
}
