//! The runs so far: those that the user gives, or else the model's background in their place.

use std::collections::HashSet;

use slabnet_engine::{
    base::{data::Matrix, sort::sortable},
    posterior::ensemble::thinned,
};

use super::{Goal, SuggestOptions, space::Point};
use crate::{
    answers::explain::Surface,
    encode::targets::Offset,
    error::{Error, Result},
    model::{Encoded, Model, Sum, column_for},
    table::{ReadOptions, Table},
};

/// The runs are ranked by so many draws.
const DRAWS: usize = 32;

pub(super) struct Runs {
    /// The best first. A feature that no draw reads may be NaN.
    pub points: Vec<Point>,
    /// The same as inputs, in any order.
    pub x: Matrix,
    /// Whether they were given, and so have really been tried.
    pub are_given: bool,
    /// The sums that the training rows keep.
    pub sums: Vec<Sum>,
}

impl Runs {
    pub fn new(surface: &Surface, options: &SuggestOptions) -> Result<Self> {
        let (model, response) = (surface.model, &surface.responses[0]);
        let (background, features) = (&model.sketch.background, 0..model.encoder.features.len());
        let (x, columns, observed) = match &options.tried {
            Some(table) => read(surface, table).map_err(|error| error.within("--tried"))?,
            None => (surface.background.clone(), features.map(|it| background.values(it)).collect(), None),
        };
        let merits =
            observed.unwrap_or_else(|| surface.average(thinned(surface.draws(), DRAWS).into_iter(), &x));
        let known = background.extremes.get(response.head).filter(|_| options.tried.is_none());
        let known = known.map(|ends| ends[usize::from(options.goal == Goal::Maximise)]);
        let gain = |row: usize| match merits[row] {
            _ if known == Some(row) => f64::INFINITY,
            merit if merit.is_nan() => f64::NEG_INFINITY,
            merit => options.goal.sign() * merit,
        };
        let mut order: Vec<usize> = (0..x.rows()).collect();
        order.sort_by_cached_key(|&it| sortable(-gain(it)));
        let point = |row: usize| columns.iter().map(|it| it.get(row).copied().unwrap_or(f64::NAN)).collect();
        // A file of format 1 or 2 knows of none, but its own rows show them.
        let sums = match background.sampled {
            true => Sum::find(&model.encoder.features, &|feature| columns[feature].clone()),
            false => background.sums.clone(),
        };
        Ok(Self {
            sums,
            points: order.into_iter().map(point).collect(),
            x,
            are_given: options.tried.is_some(),
        })
    }

    /// Those that have really been tried.
    pub fn given(&self) -> &[Point] {
        if self.are_given { &self.points } else { &[] }
    }

    /// For each row of `candidates`, whether it has been tried. Only the columns that both tables have count.
    pub fn among(&self, model: &Model, candidates: &Table) -> Result<Vec<bool>> {
        let columns = values(model, &*candidates.interpret(&model.read_options(ReadOptions::default()))?);
        let is_shared =
            |&it: &usize| !columns[it].is_empty() && self.given().iter().any(|run| !run[it].is_nan());
        let shared: Vec<usize> = (0..columns.len()).filter(is_shared).collect();
        let key =
            |value: &dyn Fn(usize) -> f64| shared.iter().map(|&it| (value(it) + 0.0).to_bits()).collect();
        let tried: HashSet<Vec<u64>> = self.given().iter().map(|run| key(&|it| run[it])).collect();
        Ok((0..candidates.rows())
            .map(|row| !shared.is_empty() && tried.contains(&key(&|it| columns[it][row])))
            .collect())
    }
}

/// The inputs of some runs, each feature's values, and their results if they have any.
type Read = (Matrix, Vec<Vec<f64>>, Option<Vec<f64>>);

fn read(surface: &Surface, table: &Table) -> Result<Read> {
    let (model, response) = (surface.model, &surface.responses[0]);
    if table.rows() == 0 {
        return Err(Error::input("the table has no rows"));
    }
    let table = &*table.interpret(&model.labelled_read_options(ReadOptions::default()))?;
    let Encoded { x, offsets, .. } = Encoded::new(model, table)?;
    let target = &model.targets[response.head];
    let has_results = !target.likelihood.is_classes()
        && !target.likelihood.is_duration()
        && table.column(&target.name).is_ok();
    // What can be improved of a count is its rate.
    let merit = |(row, y): (usize, f64)| {
        let offset = offsets.as_ref().map_or_else(Offset::default, |offsets| offsets[row]);
        if target.likelihood.link().is_log() {
            y * (-offset.log()).exp()
        } else {
            y - target.subtracted(offset)
        }
    };
    let observed = has_results.then(|| target.observed(table)).transpose()?;
    let observed = observed.map(|all| all.into_iter().enumerate().map(merit).collect());
    Ok((x, values(model, table), observed))
}

/// Each feature's values in `table`, or none if it lacks the column.
fn values(model: &Model, table: &Table) -> Vec<Vec<f64>> {
    let rows: Vec<usize> = (0..table.rows()).collect();
    let of_feature =
        |feature| column_for(model, feature, table).map_or(Vec::new(), |it| feature.values(&it, &rows));
    model.encoder.features.iter().map(of_feature).collect()
}
