//! A fitted model: its file, its description, its predictions and its score.

use std::{path::PathBuf, sync::Arc};

use pyo3::{prelude::*, types::PyType};
use slabnet::{CompactOptions, NumberPredictions, PredictOptions, Predictions, ScoreOptions};

use crate::{
    convert::{Array, Request, exception, file_exception, plain, requested},
    table::Table,
    wait,
};

/// So few rows are done too soon to be worth a thread that listens for Ctrl-C.
const FEW_ROWS: usize = 32;

/// A fitted model. It pickles as the bytes of its file.
#[pyclass(frozen, module = "slabnet._native")]
pub struct Model(Arc<slabnet::Model>);

impl From<slabnet::Model> for Model {
    fn from(model: slabnet::Model) -> Self {
        Self(Arc::new(model))
    }
}

impl Model {
    /// Puts a question that may take long to the model.
    pub fn ask<T: Send + 'static>(
        &self,
        py: Python<'_>,
        question: impl FnOnce(&slabnet::Model) -> slabnet::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let model = Arc::clone(&self.0);
        wait::unstoppable(py, move || question(&model))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        py.detach(|| slabnet::Model::from_bytes(bytes)).map(Self::from).map_err(exception)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>(), (py.detach(|| self.0.to_bytes()).map_err(exception)?,)))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        wait::unstoppable(py, || Ok(slabnet::Model::load(path)))?.map(Self::from).map_err(file_exception)
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(file_exception)
    }

    #[staticmethod]
    fn merge(py: Python<'_>, models: Vec<Py<Self>>) -> PyResult<Self> {
        let copies = models.iter().map(|model| slabnet::Model::clone(&model.get().0));
        py.detach(|| slabnet::Model::merge(copies)).map(Self::from).map_err(exception)
    }

    fn compact(&self, py: Python<'_>, table: &Table, request: Request) -> PyResult<Self> {
        let (table, options) =
            (Arc::clone(&table.0), requested!(CompactOptions::default(), request; seed, threads));
        self.ask(py, move |model| model.compact(&table, &options)).map(Self::from)
    }

    fn summary<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &py.detach(|| self.0.summary()))
    }

    fn losses(&self) -> Vec<String> {
        slabnet::binding::losses(&self.0)
    }

    fn held_rows(&self) -> Option<String> {
        self.0.held_rows()
    }

    fn columns<'py>(&self, py: Python<'py>, fdr: Option<f64>) -> PyResult<Bound<'py, PyAny>> {
        let columns = py.detach(|| fdr.map_or_else(|| Ok(self.0.columns()), |fdr| self.0.columns_at(fdr)));
        plain(py, &columns.map_err(exception)?)
    }

    fn traces<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        plain(py, &self.0.traces())
    }

    fn predict(&self, py: Python<'_>, table: &Table, request: Request) -> PyResult<Predicted> {
        let table = Arc::clone(&table.0);
        let options = requested!(PredictOptions::means(), request; level, spread, quantiles, at, intervals, samples, seed, threads);
        let predictions = if table.rows() <= FEW_ROWS {
            py.detach(|| self.0.predict(&table, &options)).map_err(exception)
        } else {
            self.ask(py, move |model| model.predict(&table, &options))
        };
        predictions.map(Predicted::from)
    }

    fn score<'py>(
        &self,
        py: Python<'py>,
        table: &Table,
        by: Option<String>,
        threads: Option<usize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (table, mut options) = (Arc::clone(&table.0), ScoreOptions::default());
        (options.by, options.threads) = (by, threads);
        plain(py, &self.ask(py, move |model| model.score(&table, &options))?)
    }
}

/// Predictions as a dict. What the model does not predict is empty.
#[derive(IntoPyObject)]
struct Predicted {
    numbers: Vec<Numbers>,
    probabilities: Vec<Array>,
    lower: Vec<Array>,
    upper: Vec<Array>,
    sampled_classes: Vec<Array>,
    flagged: Vec<usize>,
    warnings: Vec<String>,
}

#[derive(IntoPyObject)]
struct Numbers {
    prediction: Array,
    lower: Array,
    upper: Array,
    sd_model: Array,
    sd_noise: Array,
    quantiles: Vec<Array>,
    survival: Vec<Array>,
    samples: Vec<Array>,
}

impl From<Predictions> for Predicted {
    fn from(predictions: Predictions) -> Self {
        // The lists of several targets lie end to end.
        let mut classes = predictions.classes.unwrap_or_default();
        for own in predictions.multilabel {
            classes.probabilities.extend(own.probabilities);
            classes.lower.extend(own.lower);
            classes.upper.extend(own.upper);
            classes.samples.extend(own.samples);
        }
        Self {
            numbers: predictions.numbers.into_iter().map(Numbers::from).collect(),
            probabilities: Array::each(classes.probabilities),
            lower: Array::each(classes.lower),
            upper: Array::each(classes.upper),
            sampled_classes: classes.samples.into_iter().map(Array::of_positions).collect(),
            flagged: predictions.flagged,
            warnings: predictions.warnings,
        }
    }
}

impl From<NumberPredictions> for Numbers {
    fn from(numbers: NumberPredictions) -> Self {
        Self {
            prediction: Array(numbers.mean),
            lower: Array(numbers.lower),
            upper: Array(numbers.upper),
            sd_model: Array(numbers.sd_model),
            sd_noise: Array(numbers.sd_noise),
            quantiles: Array::each(numbers.quantiles),
            survival: Array::each(numbers.survival),
            samples: Array::each(numbers.samples),
        }
    }
}
