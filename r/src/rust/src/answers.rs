//! What a model can tell beyond predictions.

use slabnet::{
    ContrastOptions, EffectOptions, ExplainOptions, Explanations, ReportOptions, Result, ScoreOptions,
};

use crate::{
    object::{Object, list},
    request::{Request, requested},
    task::Task,
};

pub fn columns(request: &Request) -> Result<Object> {
    let model = request.model()?;
    Object::plain(&if request.has("fdr") { model.columns_at(request.get("fdr")?)? } else { model.columns() })
}

pub fn score(request: &Request) -> Result<Task> {
    let (model, table) = (request.model()?, request.table()?);
    let options = requested!(ScoreOptions::default(), request; by, threads);
    Task::start(move |_| Object::plain(&model.score(&table, &options)?))
}

pub fn effects(request: &Request) -> Result<Task> {
    let model = request.model()?;
    let options =
        requested!(EffectOptions::default(), request; target, columns, level, points, ratios, threads);
    Task::start(move |_| Object::plain(&model.effects(&options)?))
}

pub fn explain(request: &Request) -> Result<Task> {
    let (model, table) = (request.model()?, request.table()?);
    let options = requested!(ExplainOptions::default(), request; target, spread, passes, threads);
    let method = if request.get("gradients")? { slabnet::Model::gradients } else { slabnet::Model::explain };
    Task::start(move |_| {
        let Explanations { class, prediction, baseline, columns, warnings, .. } =
            method(&model, &table, &options)?;
        let columns = columns.into_iter().map(|it| list!(name: it.name, mean: it.mean, sd: it.sd));
        Ok(list!(class, prediction, baseline, columns: Object::each(columns), warnings))
    })
}

pub fn contrast(request: &Request) -> Result<Task> {
    let (model, table) = (request.model()?, request.table()?);
    let text = |name| request.get::<String>(name);
    let options = ContrastOptions::new(text("column")?, text("from")?, text("to")?);
    let options = requested!(options, request; target, level, rows, by, threads);
    Task::start(move |_| Object::plain(&model.contrast(&table, &options)?))
}

/// Gives the page, and the score on the same rows. R saves the page, so that an interrupt leaves no file.
pub fn report(request: &Request) -> Result<Task> {
    let (model, table) = (request.model()?, request.table()?);
    let options = requested!(ReportOptions::default(), request; title, threads);
    let scoring = requested!(ScoreOptions::default(), request; threads);
    Task::start(move |_| {
        Ok(
            list!(page: model.report(&table, &options)?, score: Object::plain(&model.score(&table, &scoring)?)?),
        )
    })
}
