//! What a model can tell beyond predictions: effects, explanations, a report, an export and the next experiment.

use std::{io::Write, path::PathBuf, sync::Arc};

use pyo3::prelude::*;
use slabnet::{
    EffectOptions, ExplainOptions, Explanations, ExportOptions, OutputFile, ReportOptions, SuggestOptions,
};

use crate::{
    convert::{Array, exception, file_exception, plain},
    model::Model,
    table::Table,
};

/// The dict of options for [`effects`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct EffectRequest {
    target: Option<String>,
    columns: Vec<String>,
    level: f64,
    points: usize,
    threads: Option<usize>,
}

#[pyfunction]
pub fn effects<'py>(py: Python<'py>, model: &Model, request: EffectRequest) -> PyResult<Bound<'py, PyAny>> {
    let mut options = EffectOptions::default();
    options.target = request.target;
    options.columns = request.columns;
    options.level = request.level;
    options.points = request.points;
    options.threads = request.threads;
    plain(py, &model.ask(py, move |model| model.effects(&options))?)
}

/// The dict of options for [`explain`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct ExplainRequest {
    gradients: bool,
    target: Option<String>,
    passes: Option<usize>,
    threads: Option<usize>,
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
pub fn explain(py: Python<'_>, model: &Model, table: &Table, request: ExplainRequest) -> PyResult<Explained> {
    let (table, mut options) = (Arc::clone(&table.0), ExplainOptions::default());
    options.target = request.target;
    options.passes = request.passes;
    options.threads = request.threads;
    let method = if request.gradients { slabnet::Model::gradients } else { slabnet::Model::explain };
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

/// Writes the HTML report on `table` to `path`.
#[pyfunction]
pub fn report(
    py: Python<'_>,
    model: &Model,
    table: &Table,
    path: PathBuf,
    title: Option<String>,
    threads: Option<usize>,
) -> PyResult<()> {
    let file = OutputFile::create(path, &[]).map_err(file_exception)?;
    let (table, mut options) = (Arc::clone(&table.0), ReportOptions::default());
    (options.title, options.threads) = (title, threads);
    let page = model.ask(py, move |model| model.report(&table, &options))?;
    write(py, file, page.as_bytes())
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

fn write(py: Python<'_>, mut file: OutputFile, bytes: &[u8]) -> PyResult<()> {
    py.detach(|| file.write_all(bytes).map_err(slabnet::Error::from).and_then(|()| file.commit()))
        .map_err(exception)
}

/// The dict of options for [`suggest`].
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SuggestRequest {
    goal: String,
    count: usize,
    strategy: String,
    target: Option<String>,
    fixed: Vec<(String, String)>,
    reach: Option<f64>,
    seed: u64,
    threads: Option<usize>,
}

/// Suggestions, as a dict.
#[derive(IntoPyObject)]
pub struct Suggested {
    /// Each column's name, its numbers if it has any, and its cells as text.
    settings: Vec<(String, Array, Vec<String>)>,
    rows: Vec<usize>,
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
    request: SuggestRequest,
) -> PyResult<Suggested> {
    let candidates = candidates.map(|table| Arc::clone(&table.0));
    let mut options = SuggestOptions::new(request.goal.parse().map_err(exception)?);
    options.count = request.count;
    options.strategy = request.strategy.parse().map_err(exception)?;
    options.target = request.target;
    options.fixed = request.fixed;
    options.reach = request.reach;
    options.seed = request.seed;
    options.threads = request.threads;
    let found = model.ask(py, move |model| model.suggest(candidates.as_deref(), &options))?;
    Ok(Suggested {
        settings: found.settings.into_iter().map(|it| (it.name, Array(it.numbers), it.cells)).collect(),
        rows: found.rows,
        prediction: Array(found.prediction),
        sd_model: Array(found.sd_model),
        expected_improvement: Array(found.expected_improvement),
        warnings: found.warnings,
    })
}
