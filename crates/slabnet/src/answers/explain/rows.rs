//! What contributions and gradients share: a figure for each row and column, worked out a block at a time.

use std::ops::Range;

use serde::Serialize;
use slabnet_engine::{
    base::{data::Matrix, parallel},
    likelihood::Link,
    posterior::{
        ensemble::{BLOCK_ROWS, Evaluation},
        predictive::likeliest,
    },
};

use super::Surface;
use crate::{
    encode::targets::Offset,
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
    /// For each row, the mean prediction over the training table, at the row's exposure and offset. Empty for gradients.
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
    /// Offsets on log odds. Any other kind only shifts or scales a row's figures, once they are found.
    offsets: Option<Vec<f32>>,
    /// For each row, the response to explain, its prediction and its mean over the background.
    pub responses: Vec<usize>,
    pub predictions: Vec<f64>,
    pub baselines: Vec<f64>,
}

impl Block {
    /// The own response of each of its `rows` in `draw`, if their inputs were those of `at`. That may hold them several
    /// times over.
    pub fn respond(&self, surface: &Surface, draw: usize, at: &Evaluation, rows: Range<usize>) -> Vec<f64> {
        let offsets =
            self.offsets.as_ref().map(|offsets| offsets[rows.clone()].repeat(at.rows() / rows.len()));
        let mut values = surface.responses(draw, at, offsets.as_deref());
        for (row, &response) in self.responses[rows.clone()].iter().enumerate().filter(|it| *it.1 > 0) {
            (row..at.rows())
                .step_by(rows.len())
                .for_each(|it| values[it] = values[response * at.rows() + it]);
        }
        values.truncate(at.rows());
        values
    }
}

/// For each feature, a figure for each row of a block. A feature with none has zeros.
pub(super) type Cells = Vec<Vec<f64>>;

/// A surface with the responses that rows are explained by, and what the user should know of that choice.
pub(super) fn surface<'a>(model: &'a Model, options: &ExplainOptions) -> Result<(Surface<'a>, Vec<String>)> {
    let mut surface = Surface::new(model, options.target.as_deref())?;
    let choice = if surface.has_rival_classes() { None } else { surface.keep_first() };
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
    let link = model.targets[0].likelihood.link();
    let on_odds = encoded.offsets.as_deref().filter(|_| link == Link::Logit);
    let typical =
        on_odds.map(|_| surface.ensemble.outputs(&surface.background, 0..surface.background.rows()));
    let of_block = |start: usize| {
        let mut block = block(surface, &encoded.x, on_odds, start..table.rows().min(start + BLOCK_ROWS));
        block.baselines = match block.offsets.as_ref().zip(typical.as_ref()) {
            Some((offsets, typical)) => {
                offsets.iter().map(|&it| mean_probability(surface, typical, it)).collect()
            }
            None => block.responses.iter().map(|&response| baselines[response]).collect(),
        };
        let cells = work(&block);
        (Block { x: Matrix::default(), ..block }, cells)
    };
    for (block, [means, sds]) in parallel::map((0..table.rows()).step_by(BLOCK_ROWS), of_block) {
        for (place, row) in block.rows.enumerate() {
            let offset = encoded.offsets.as_ref().map_or_else(Offset::default, |offsets| offsets[row]);
            let (exposure, shift) = match link {
                Link::Identity => (1.0, offset.added),
                Link::Log | Link::Hurdle => (offset.exposure * offset.added.exp(), 0.0),
                Link::Logit | Link::Softmax(_) | Link::Cumulative(_) | Link::Survival(_) => (1.0, 0.0),
            };
            let about = &surface.responses[block.responses[place]];
            all.class.extend(about.class.map(|_| about.name.clone()));
            all.prediction.push(exposure * block.predictions[place] + shift);
            all.baseline.push(exposure * block.baselines[place] + shift);
            for (column, &feature) in all.columns.iter_mut().zip(features) {
                let cell = |cells: &Cells| exposure * cells[feature].get(place).unwrap_or(&0.0);
                column.mean.push(cell(&means));
                column.sd.extend(spread.then(|| cell(&sds)));
            }
        }
    }
    Ok(all)
}

/// The mean probability of the class to explain, over these log `odds` plus `offset`.
fn mean_probability(surface: &Surface, odds: &Matrix, offset: f32) -> f64 {
    let sum: f64 = odds.values().iter().map(|&it| Link::Logit.mean(&[it.into()], offset.into())).sum();
    let second = sum / odds.values().len() as f64;
    if surface.responses[0].class == Some(0) { 1.0 - second } else { second }
}

fn block(surface: &Surface, x: &Matrix, offsets: Option<&[Offset]>, rows: Range<usize>) -> Block {
    let x = x.select_rows(&rows.clone().collect::<Vec<_>>());
    let offsets: Option<Vec<f32>> =
        offsets.map(|all| all[rows.clone()].iter().map(|it| it.added as f32).collect());
    let means = surface.average_at(0..surface.draws(), &x, offsets.as_deref());
    let of_row = |row: usize| {
        let response = likeliest(means[row..].iter().step_by(x.rows()).copied());
        (response, means[response * x.rows() + row])
    };
    let (responses, predictions) = (0..x.rows()).map(of_row).unzip();
    Block { rows, x, offsets, responses, predictions, baselines: Vec::new() }
}
