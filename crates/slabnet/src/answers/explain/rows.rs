//! What contributions and gradients share: a figure for each row and column, worked out a block at a time.

use std::ops::Range;

use rayon::prelude::*;
use serde::Serialize;
use slabnet_engine::{base::data::Matrix, posterior::ensemble::BLOCK_ROWS};

use super::Surface;
use crate::{
    error::Result,
    model::{Encoded, Model},
    table::Table,
};

/// How to explain rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExplainOptions {
    /// The target or class to explain. The default is the first target, the second of two classes, or else each
    /// row's likeliest class.
    pub target: Option<String>,
    /// Whether to give posterior standard deviations. The default is to.
    pub spread: bool,
    /// For contributions: how many times to go through the background rows. More passes take longer and share
    /// out interactions more exactly. The default is 2, or 1 for a large model.
    pub passes: Option<usize>,
    /// How many threads to use. The default is one per core.
    pub threads: Option<usize>,
}

impl Default for ExplainOptions {
    fn default() -> Self {
        Self { target: None, spread: true, passes: None, threads: None }
    }
}

/// Each column's contribution to the prediction of each row, or the prediction's derivative by each column.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanations {
    /// The target's name.
    pub target: String,
    /// For each row, the class whose probability is explained. Empty for a numeric target.
    pub class: Vec<String>,
    /// For each row, the predicted mean or that probability.
    pub prediction: Vec<f64>,
    /// For each row, the mean prediction over the training table, at the row's exposure. Empty for gradients.
    pub baseline: Vec<f64>,
    /// In the order of the training table.
    pub columns: Vec<ColumnValues>,
    /// Reasons to read the figures with care.
    pub warnings: Vec<String>,
}

/// One column's figure in each row.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ColumnValues {
    /// The column's name.
    pub name: String,
    /// The posterior mean. The gradient at a blank cell is NaN.
    pub mean: Vec<f64>,
    /// The posterior standard deviation. Empty if it was not asked for, or if the method gives no posterior.
    pub sd: Vec<f64>,
}

/// Some rows to explain.
pub(super) struct Block {
    pub rows: Range<usize>,
    pub x: Matrix,
    /// For each row, the response to explain and its prediction.
    pub responses: Vec<usize>,
    pub predictions: Vec<f64>,
}

impl Block {
    /// Each row's own response, out of a draw's `values` for all.
    pub fn own(&self, values: &[f64]) -> Vec<f64> {
        let rows = self.rows.len();
        self.responses.iter().enumerate().map(|(row, response)| values[response * rows + row]).collect()
    }
}

/// For each feature, a figure for each row of a block. A feature with none has zeros.
pub(super) type Cells = Vec<Vec<f64>>;

/// A surface with the responses that rows are explained by, and what the user should know of that choice.
pub(super) fn surface<'a>(model: &'a Model, options: &ExplainOptions) -> Result<(Surface<'a>, Vec<String>)> {
    let mut surface = Surface::new(model, options.target.as_deref())?;
    let choice = if surface.responses[0].class.is_none() { surface.keep_first() } else { None };
    let warnings = choice.into_iter().chain(surface.caveats()).collect();
    Ok((surface, warnings))
}

/// Gathers the means and the standard deviations that `work` gives for `features`, on the current pool.
pub(super) fn gather(
    surface: &Surface,
    table: &Table,
    features: &[usize],
    spread: bool,
    work: impl Fn(&Block) -> [Cells; 2] + Sync,
) -> Result<Explanations> {
    let (model, baselines) = (surface.model, surface.baselines());
    let encoded = Encoded::new(model, table)?;
    let column = |&feature: &usize| ColumnValues {
        name: model.encoder.features[feature].name.clone(),
        ..Default::default()
    };
    let mut all = Explanations {
        target: model.targets[surface.responses[0].head].name.clone(),
        columns: features.iter().map(column).collect(),
        warnings: encoded.oddities.warnings(&model.encoder),
        ..Default::default()
    };
    let of_block = |start: usize| {
        let block = block(surface, &encoded.x, start..table.rows().min(start + BLOCK_ROWS));
        let cells = work(&block);
        (Block { x: Matrix::default(), ..block }, cells)
    };
    let done: Vec<_> = (0..table.rows()).into_par_iter().step_by(BLOCK_ROWS).map(of_block).collect();
    for (block, [means, sds]) in done {
        for (place, row) in block.rows.enumerate() {
            let exposure = encoded.offsets.as_ref().map_or(1.0, |offsets| f64::from(offsets[row]).exp());
            let response = block.responses[place];
            let about = &surface.responses[response];
            all.class.extend(about.class.map(|_| about.name.clone()));
            all.prediction.push(exposure * block.predictions[place]);
            all.baseline.push(exposure * baselines[response]);
            for (column, &feature) in all.columns.iter_mut().zip(features) {
                let cell = |cells: &Cells| exposure * cells[feature].get(place).unwrap_or(&0.0);
                column.mean.push(cell(&means));
                column.sd.extend(spread.then(|| cell(&sds)));
            }
        }
    }
    Ok(all)
}

fn block(surface: &Surface, x: &Matrix, rows: Range<usize>) -> Block {
    let x = x.select_rows(&rows.clone().collect::<Vec<_>>());
    let means = surface.average(0..surface.draws(), &x);
    let likeliest = |row: usize| {
        let candidates = means.chunks_exact(x.rows()).map(|run| run[row]).enumerate();
        candidates.min_by(|a, b| b.1.total_cmp(&a.1)).unwrap_or_default()
    };
    let (responses, predictions) = (0..x.rows()).map(likeliest).unzip();
    Block { rows, x, responses, predictions }
}
