//! Predictions, as a list for each target.

use slabnet::{ClassPredictions, NumberPredictions, PredictOptions, Result};

use crate::{
    object::{Object, list},
    request::{Request, requested},
    task::Task,
};

pub fn predict(request: &Request) -> Result<Task> {
    let (model, table) = (request.model()?, request.table()?);
    let options =
        requested!(PredictOptions::means(), request; level, spread, quantiles, at, intervals, threads);
    Task::start(move |_| {
        let found = model.predict(&table, &options)?;
        let classes = found.classes.into_iter().chain(found.multilabel).map(of_classes);
        let targets = found.numbers.into_iter().map(of_numbers).chain(classes);
        Ok(list!(targets: Object::each(targets), warnings: found.warnings))
    })
}

fn of_numbers(found: NumberPredictions) -> Object {
    let NumberPredictions { mean, lower, upper, sd_model, sd_noise, quantiles, survival, .. } = found;
    list!(
        prediction: mean,
        lower,
        upper,
        sd_model,
        sd_noise,
        quantiles: Object::each(quantiles),
        survival: Object::each(survival)
    )
}

fn of_classes(found: ClassPredictions) -> Object {
    list!(
        class: found.class.iter().map(|&class| class as f64 + 1.0).collect::<Vec<_>>(),
        probabilities: Object::each(found.probabilities),
        lower: Object::each(found.lower),
        upper: Object::each(found.upper)
    )
}
