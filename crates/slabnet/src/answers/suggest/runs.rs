//! The runs so far: those that the user gives, or else the model's background in their place.

use slabnet_engine::{base::data::Matrix, posterior::ensemble::thinned};

use super::{Goal, SuggestOptions, space::Point};
use crate::{
    answers::explain::Surface,
    encode::targets::Offset,
    error::{Error, Result},
    model::{Encoded, column_for},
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
        order.sort_by(|&a, &b| gain(b).total_cmp(&gain(a)));
        let point = |row: usize| columns.iter().map(|it| it.get(row).copied().unwrap_or(f64::NAN)).collect();
        Ok(Self { points: order.into_iter().map(point).collect(), x, are_given: options.tried.is_some() })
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
    let (rows, target): (Vec<usize>, _) = ((0..table.rows()).collect(), &model.targets[response.head]);
    let values =
        |feature| column_for(model, feature, table).map_or(Vec::new(), |it| feature.values(&it, &rows));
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
    Ok((x, model.encoder.features.iter().map(values).collect(), observed))
}
