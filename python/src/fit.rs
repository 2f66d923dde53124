//! Fitting: whole, or a chain at a time for joblib.

use std::{collections::BTreeMap, sync::Arc};

use pyo3::{prelude::*, pybacked::PyBackedBytes};
use slabnet::{FitOptions, Progress};

use crate::{convert::exception, model::Model, table::Table, wait};

/// Options as pairs of a flag and its value.
type Flags = Vec<(String, String)>;

fn options(flags: &Flags) -> PyResult<FitOptions> {
    let mut options = FitOptions::default();
    flags.iter().try_for_each(|(name, value)| options.set(name, value)).map_err(exception)?;
    Ok(options)
}

/// For the keyword of each option: whether it is a list, whether it names columns, and the words that it takes.
pub fn table() -> BTreeMap<&'static str, (bool, bool, &'static [&'static str])> {
    FitOptions::flags()
        .iter()
        .map(|it| (it.keyword, (it.is_list(), it.names_columns(), it.words())))
        .collect()
}

/// Fits a model, and calls `show(stage, done, notices)` meanwhile. Also gives any exception that cut it short.
#[pyfunction]
pub fn fit(py: Python<'_>, table: &Table, flags: Flags, show: Py<PyAny>) -> PyResult<(Model, Option<PyErr>)> {
    let options = options(&flags)?;
    let show = |py: Python<'_>, progress: &Progress| {
        show.call1(py, (progress.stage.name(), progress.done, &progress.notices)).map(drop)
    };
    let (model, raised) =
        wait::stoppable(py, show, |watcher| slabnet::Model::fit_watched(&table.0, &options, watcher))?;
    Ok((model.into(), raised))
}

/// A fit that is split into chains.
#[pyclass(frozen, module = "slabnet._native")]
pub struct Job(Arc<slabnet::Job>);

#[pymethods]
impl Job {
    #[new]
    fn new(py: Python<'_>, table: &Table, flags: Flags) -> PyResult<Self> {
        let (table, options) = (Arc::clone(&table.0), options(&flags)?);
        Ok(Self(Arc::new(wait::unstoppable(py, move || slabnet::Job::new(&table, &options))?)))
    }

    fn chains(&self) -> usize {
        self.0.chains()
    }

    fn run_chain(&self, py: Python<'_>, index: usize) -> PyResult<Vec<u8>> {
        let (part, raised) = wait::stoppable(py, |_, _| Ok(()), |watcher| self.0.run_chain(index, watcher))?;
        raised.map_or(Ok(part), Err)
    }

    fn finish(&self, py: Python<'_>, parts: Vec<PyBackedBytes>) -> PyResult<Model> {
        let job = Arc::clone(&self.0);
        wait::unstoppable(py, move || job.finish(parts)).map(Model::from)
    }
}
