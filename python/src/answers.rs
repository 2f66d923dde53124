//! What a model can tell beyond predictions: effects, explanations, a report, an export and the next experiment.

use std::{path::PathBuf, sync::Arc};

use pyo3::prelude::*;
use slabnet::{
    ContrastOptions, EffectOptions, ExplainOptions, Explanations, ExportOptions, ReportOptions,
    SuggestOptions,
};
use slabnet_table::OutputFile;

use crate::{
    convert::{Array, Request, exception, file_exception, plain, requested},
    model::Model,
    table::Table,
};

#[pyfunction]
pub fn effects<'py>(py: Python<'py>, model: &Model, request: Request) -> PyResult<Bound<'py, PyAny>> {
    let options =
        requested!(EffectOptions::default(), request; target, columns, level, points, ratios, threads);
    plain(py, &model.ask(py, move |model| model.effects(&options))?)
}

#[pyfunction]
pub fn contrast<'py>(
    py: Python<'py>,
    model: &Model,
    table: &Table,
    change: (String, String, String),
    request: Request,
) -> PyResult<Bound<'py, PyAny>> {
    let (table, (column, from, to)) = (Arc::clone(&table.0), change);
    let options =
        requested!(ContrastOptions::new(column, from, to), request; target, level, rows, by, threads);
    plain(py, &model.ask(py, move |model| model.contrast(&table, &options))?)
}

/// Contributions or gradients, as a dict.
#[derive(IntoPyObject)]
pub struct Explained {
    labels: Vec<String>,
    prediction: Array,
    baseline: Array,
    /// Each column's name, means and standard deviations.
    columns: Vec<(String, Array, Array)>,
    warnings: Vec<String>,
}

#[pyfunction]
pub fn explain(
    py: Python<'_>,
    model: &Model,
    table: &Table,
    gradients: bool,
    request: Request,
) -> PyResult<Explained> {
    let table = Arc::clone(&table.0);
    let options = requested!(ExplainOptions::default(), request; target, passes, threads);
    let method = if gradients { slabnet::Model::gradients } else { slabnet::Model::explain };
    let Explanations { class, prediction, baseline, columns, warnings, .. } =
        model.ask(py, move |model| method(model, &table, &options))?;
    Ok(Explained {
        labels: class,
        prediction: Array(prediction),
        baseline: Array(baseline),
        columns: columns.into_iter().map(|it| (it.name, Array(it.mean), Array(it.sd))).collect(),
        warnings,
    })
}

/// Gives the HTML report on `table`, and writes it to any `path`.
#[pyfunction]
pub fn report(
    py: Python<'_>,
    model: &Model,
    table: &Table,
    path: Option<PathBuf>,
    title: Option<String>,
    threads: Option<usize>,
) -> PyResult<String> {
    let file = path.map(|path| OutputFile::create(path, &[])).transpose().map_err(file_exception)?;
    let (table, mut options) = (Arc::clone(&table.0), ReportOptions::default());
    (options.title, options.threads) = (title, threads);
    let page = model.ask(py, move |model| model.report(&table, &options))?;
    if let Some(file) = file {
        write(py, file, page.as_bytes())?;
    }
    Ok(page)
}

/// Writes the model as ONNX to `path`, and describes the file.
#[pyfunction]
pub fn export<'py>(
    py: Python<'py>,
    model: &Model,
    path: PathBuf,
    max_draws: Option<usize>,
) -> PyResult<Bound<'py, PyAny>> {
    let file = OutputFile::create(path, &[]).map_err(file_exception)?;
    let mut options = ExportOptions::default();
    options.max_draws = max_draws;
    let export = model.ask(py, move |model| model.export(&options))?;
    write(py, file, &export.onnx)?;
    plain(py, &export)
}

fn write(py: Python<'_>, file: OutputFile, bytes: &[u8]) -> PyResult<()> {
    py.detach(|| file.save(bytes)).map_err(exception)
}

/// Suggestions, as a dict.
#[derive(IntoPyObject)]
pub struct Suggested {
    /// Each column's name, its numbers if it has any, and its cells as text.
    settings: Vec<(String, Array, Vec<String>)>,
    rows: Vec<usize>,
    label: Option<String>,
    prediction: Array,
    sd_model: Array,
    expected_improvement: Array,
    warnings: Vec<String>,
}

#[pyfunction]
pub fn suggest(
    py: Python<'_>,
    model: &Model,
    candidates: Option<&Table>,
    tried: Option<&Table>,
    goal: &str,
    strategy: &str,
    request: Request,
) -> PyResult<Suggested> {
    let candidates = candidates.map(|table| Arc::clone(&table.0));
    let mut options = SuggestOptions::new(goal.parse().map_err(exception)?);
    options.tried = tried.map(|table| slabnet::Table::clone(&table.0));
    options.strategy = strategy.parse().map_err(exception)?;
    let options = requested!(options, request; count, target, fixed, bounds, reach, seed, threads);
    let found = model.ask(py, move |model| model.suggest(candidates.as_deref(), &options))?;
    Ok(Suggested {
        settings: found.settings.into_iter().map(|it| (it.name, Array(it.numbers), it.cells)).collect(),
        rows: found.rows,
        label: found.class,
        prediction: Array(found.prediction),
        sd_model: Array(found.sd_model),
        expected_improvement: Array(found.expected_improvement),
        warnings: found.warnings,
    })
}
