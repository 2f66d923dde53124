//! Pooling models that were fitted apart to the same table.

use slabnet_engine::posterior::predictive::Calibration;

use super::Model;
use crate::{
    error::{Error, Result},
    options::FitOptions,
};

impl Model {
    /// One model with the draws of all `models`. They must come from the same table and the same options, but
    /// for the seed, the effort and the time.
    ///
    /// Their calibrations and importances are averaged. The settings and the held-out score are the first one's.
    pub fn merge(models: impl IntoIterator<Item = Self>) -> Result<Self> {
        let models: Vec<Self> = models.into_iter().collect();
        let first = models.first().ok_or_else(|| Error::input("there are no models to merge"))?;
        if !first.posterior {
            let method = first.options.method();
            return Err(Error::input(format!(
                "--method {method} gives one answer, not draws that can be pooled"
            )));
        }
        for (position, model) in models.iter().enumerate() {
            let clash = |(earlier, other): (usize, &Self)| Some((earlier, model.clash_with(other)?));
            if let Some((earlier, clash)) = models[..position].iter().enumerate().find_map(clash) {
                let (one, other) = (earlier + 1, position + 1);
                return Err(Error::input(format!("models {one} and {other} cannot be merged: {clash}")));
            }
        }
        let mut merged = first.clone();
        merged.importance = pooled_importance(&models);
        merged.probed = models.iter().flat_map(|model| &model.probed).copied().collect();
        for (head, target) in merged.targets.iter_mut().enumerate() {
            target.calibration =
                Calibration::pooled(models.iter().map(|model| model.targets[head].calibration));
        }
        models[1..].iter().for_each(|model| merged.digest.absorb(&model.digest));
        merged.chains = models.into_iter().flat_map(|model| model.chains).collect();
        merged.index().map_err(Error::input)?;
        Ok(merged)
    }

    fn clash_with(&self, other: &Self) -> Option<&'static str> {
        let FitOptions { seed, effort, time, .. } = self.options;
        let same_targets = self.targets.len() == other.targets.len()
            && self.targets.iter().zip(&other.targets).all(|(one, other)| one.agrees_with(other));
        let shares_a_chain = self
            .chains
            .iter()
            .any(|one| other.chains.iter().any(|other| one.chain.draws == other.chain.draws));
        if self.options != (FitOptions { seed, effort, time, ..other.options.clone() }) {
            Some("their options differ in more than --seed, --effort and --time")
        } else if self.training.fingerprint != other.training.fingerprint || self.encoder != other.encoder {
            Some("they were fitted to different tables")
        } else if !same_targets {
            Some("they model the target differently; name its --family")
        } else {
            shares_a_chain.then_some("they hold the same draws; fit each with its own --seed")
        }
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
