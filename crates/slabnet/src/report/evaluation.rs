//! How a model fares on the table that a report is about.

use rand::{RngExt, seq::SliceRandom};
use slabnet_engine::base::{data::Matrix, random::random};

use super::deciles::Decile;
use crate::{
    answers::score::{Labelled, score},
    encode::targets::{Forecast, Offset},
    error::Result,
    metrics::{Amount, Score},
    model::{Encoded, Model},
    table::{ReadOptions, Table},
};

/// A longer table is judged by a random sample of its rows.
const MOST_ROWS: usize = 10_000;
/// The steps of a survival curve.
const TIMES: usize = 30;

/// What became of one target in one row.
pub(super) struct Case {
    /// The value, or the position of the class. A censored duration has a minus sign.
    pub observed: f64,
    pub predicted: f64,
    /// Where a number fell in its predictive distribution, from 0 to 1, with ties broken at random.
    pub level: f64,
    /// That of each class, or of lasting longer than each of [`Evaluation::times`].
    pub probabilities: Vec<f64>,
    pub weight: f64,
}

/// How the table stands to the one that the model was fitted to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap {
    Same,
    /// About this share of the training rows have a copy in it.
    Partial(f64),
    /// It is another table, and has hardly any row that the model keeps a hash of.
    Separate,
    /// The model is private, and cannot know its rows again.
    Unknown,
}

pub(super) struct Evaluation {
    pub score: Score,
    /// For each target, the rows that have it, in random order.
    pub cases: Vec<Vec<Case>>,
    /// For each target that has a balance, its totals over all the rows, since a sample would miss the large claims.
    pub deciles: Vec<Vec<Decile>>,
    /// For a duration, evenly spaced times up to the longest in training.
    pub times: Vec<f64>,
    pub overlap: Overlap,
    /// The rows of the table, if only a sample of them was judged.
    pub sampled_from: Option<usize>,
}

impl Evaluation {
    /// Judges `table`, on the current pool.
    pub fn gather(model: &Model, table: &Table) -> Result<Self> {
        let table = &*table.interpret(&model.labelled_read_options(ReadOptions::default()))?;
        let mut rows: Vec<usize> = (0..table.rows()).collect();
        rows.shuffle(&mut random(0, 0));
        rows.truncate(MOST_ROWS);
        rows.sort_unstable();
        let sample = table.select_rows(&rows);
        let score = score(model, &sample, None)?;
        let sampled_from = (table.rows() > MOST_ROWS).then_some(table.rows());
        let steps = |longest: f64| (0..=TIMES).map(move |step| longest * step as f64 / TIMES as f64);
        let times: Vec<f64> = model.targets[0].follow_up().into_iter().flat_map(steps).collect();
        let (cases, deciles) = (cases(model, &sample, &times)?, deciles(model, table, &score)?);
        Ok(Self { score, cases, deciles, times, overlap: overlap(model, table)?, sampled_from })
    }
}

/// The rows of `table` that a score would count, and what happened in them.
fn counted(model: &Model, table: &Table) -> Result<(Table, Labelled)> {
    let table = table.select_rows(&Labelled::new(&model.targets, &model.options, table)?.scored_rows());
    Labelled::new(&model.targets, &model.options, &table).map(|labelled| (table, labelled))
}

fn overlap(model: &Model, table: &Table) -> Result<Overlap> {
    /// Any table may repeat a few training rows by chance.
    const CHANCE: f64 = 0.15;
    if model.options.private {
        return Ok(Overlap::Unknown);
    }
    let (table, Labelled { observed, .. }) = counted(model, table)?;
    let encoded = Encoded::new(model, &table)?;
    let y = Matrix::from_fn(table.rows(), observed.len(), |row, head| {
        let offset = encoded.offsets.as_ref().map_or_else(Offset::default, |offsets| offsets[row]);
        (observed[head][row] - model.targets[head].subtracted(offset)) as f32
    });
    let complete: Vec<usize> = (0..y.rows()).filter(|&row| !y.row(row).any(f32::is_nan)).collect();
    Ok(match model.sketch.hashes.share_found(&encoded.x.select_rows(&complete), &y.select_rows(&complete)) {
        1.0 if model.sketch.hashes.table.is_some() || complete.len() == model.training.rows => Overlap::Same,
        share @ CHANCE.. => Overlap::Partial(share),
        _ => Overlap::Separate,
    })
}

fn deciles(model: &Model, table: &Table, score: &Score) -> Result<Vec<Vec<Decile>>> {
    let heads = (0..model.targets.len()).filter(|&head| score.by_target()[head].balance.is_some());
    let (heads, mut rows): (Vec<usize>, _) = (heads.collect(), vec![Vec::new(); model.targets.len()]);
    if !heads.is_empty() {
        let (table, Labelled { observed, weights, .. }) = counted(model, table)?;
        let all = Encoded::new(model, &table)?.forecast(0..table.rows(), |row, forecasts, all| {
            let known = heads.iter().filter(|&&head| !observed[head][row].is_nan());
            all.extend(
                known.map(|&head| (head, Amount::of(&forecasts[head], observed[head][row]), weights[row])),
            );
        })?;
        all.into_iter().for_each(|(head, amount, weight)| rows[head].push((amount, weight)));
    }
    Ok(rows.into_iter().map(Decile::split).collect())
}

fn cases(model: &Model, table: &Table, times: &[f64]) -> Result<Vec<Vec<Case>>> {
    let (table, Labelled { observed, weights, .. }) = counted(model, table)?;
    let mut all = Encoded::new(model, &table)?.forecast(0..table.rows(), |row, forecasts, cases| {
        let mut random = random(1, row as u64);
        for (head, forecast) in forecasts.iter().enumerate().filter(|it| !observed[it.0][row].is_nan()) {
            cases
                .push((head, Case::new(forecast, observed[head][row], weights[row], random.random(), times)));
        }
    })?;
    all.shuffle(&mut random(0, 1));
    let mut cases: Vec<Vec<Case>> = model.targets.iter().map(|_| Vec::new()).collect();
    all.into_iter().for_each(|(head, case)| cases[head].push(case));
    Ok(cases)
}

impl Case {
    /// The level goes `luck` of the way through any probability that `y` has to itself, or that lies past its censoring.
    fn new(forecast: &Forecast, y: f64, weight: f64, luck: f64, times: &[f64]) -> Self {
        let (target, surviving) = (forecast.target, times.iter().map(|&time| forecast.survival(time)));
        let probabilities = forecast.probabilities().iter().copied().chain(surviving).collect();
        if target.likelihood.is_classes() {
            return Self {
                observed: y,
                predicted: forecast.class() as f64,
                level: f64::NAN,
                probabilities,
                weight,
            };
        }
        let (below, at) = match &forecast.predictive {
            predictive if target.likelihood.is_duration() && y < 0.0 => (predictive.cdf(-y), 1.0),
            predictive => (predictive.cdf_below(y), predictive.cdf(y)),
        };
        let (observed, level) = (target.center + target.scale * y, below + luck * (at - below));
        Self { observed, predicted: forecast.mean(), level, probabilities, weight }
    }
}

/// The weighted mean of `term` over `cases`.
pub(super) fn mean<'a>(cases: impl IntoIterator<Item = &'a Case>, term: impl Fn(&Case) -> f64) -> f64 {
    let add = |(sum, total): (f64, f64), case: &Case| (sum + case.weight * term(case), total + case.weight);
    let (sum, total) = cases.into_iter().fold((0.0, 0.0), add);
    sum / total
}
