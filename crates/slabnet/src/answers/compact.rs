//! One small network that imitates a model, for those who deploy it.

use rand::seq::SliceRandom;
use serde_json::json;
use slabnet_engine::{
    base::{data::Matrix, random::random},
    methods::distil,
    posterior::{
        chain::{Chain, Draw},
        limits::Limits,
        predictive::Calibration,
    },
    prior::Architecture,
};

use super::export::{ExportLoss, outputs_of};
use crate::{
    encode::{
        Feature, Source,
        targets::{Intervals, Target},
    },
    error::{Error, Result},
    fit::methods::constraints,
    model::{ChainResult, Encoded, Model, Parts, column_for},
    table::{DAY, Kind, Table},
};

/// One row in this many is set aside, to measure the imitation on.
const SET_ASIDE: usize = 10;
const MOST_SET_ASIDE: usize = 10_000;

/// How to make a compact model.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CompactOptions {
    /// One seed gives one model.
    pub seed: u64,
    /// How many threads to use. The default is one per core.
    pub threads: Option<usize>,
}

pub(crate) fn compact(model: &Model, table: &Table, options: &CompactOptions) -> Result<Model> {
    let student_of = |target: &Target| {
        let (likelihood, calibration) = (distil::student_head(target.likelihood)?, Calibration::default());
        // It learns the probabilities with their slip in them.
        let limits = Limits { slip: None, ..target.limits };
        Some(Target { likelihood, calibration, limits, intervals: Intervals::Absent, ..target.clone() })
    };
    let targets: Vec<Target> =
        (model.targets.iter().map(student_of).collect::<Option<_>>()).ok_or_else(|| {
            Error::input("compact imitates a mean or class probabilities, not a survival curve")
        })?;
    if targets.len() > 1 && targets[0].likelihood.is_classes() {
        return Err(Error::input("compact imitates the classes of one target; fit each target on its own"));
    }
    if table.rows() < SET_ASIDE {
        return Err(Error::input(format!(
            "compact needs at least {SET_ASIDE} rows like those to be predicted, such as the training table"
        )));
    }
    let mut encoded = Encoded::new(model, table)?;
    model.imputation().blank_out(&mut encoded.x);
    let mut rows: Vec<usize> = (0..table.rows()).collect();
    rows.shuffle(&mut random(options.seed, 1));
    let (aside, taught) = rows.split_at((table.rows() / SET_ASIDE).min(MOST_SET_ASIDE));
    let (teacher, heads) = (model.ensemble(), targets.iter().map(|it| it.likelihood).collect::<Vec<_>>());
    // A grid holds all that the trend does, also past the rows that the student sees.
    let trend = teacher
        .networks()
        .first()
        .and_then(|it| it.grids.first())
        .map(|grid| grid.input.saturating_sub(1)..grid.input + 1);
    let architecture =
        Architecture { unread: trend.unwrap_or_default(), ..constraints(&model.options, &model.encoder) };
    let groups: Vec<usize> = model.groups().map(|feature| model.span(feature).start).collect();
    let network =
        distil::run(&teacher, &heads, &encoded.x.select_rows(taught), (architecture, &groups), options.seed);

    let draw = Draw { links: network.weights.len(), network, ..Draw::default() };
    let chain = ChainResult::from(Chain { draws: vec![draw], ..Chain::default() });
    let mut parts = Parts {
        targets,
        posterior: false,
        has_inclusion: false,
        dense_share: None,
        held_out: None,
        passing_warnings: encoded.oddities.warnings(&model.encoder),
        probed: Vec::new(),
        probe_scale: None,
        chains: vec![chain],
        ..Parts::clone(model)
    };
    parts.options.keep_rows = false;
    parts.sketch.proxies.clear();
    parts.sketch.hashes.rows.clear();
    // A file with a sample of the rows also has cells in its notices.
    if model.sketch.background.sampled {
        parts.training.notices.clear();
    }
    parts.sketch.background = model.sketch.background.without_sample(&model.encoder);
    let failed = |_| Error::input("the rows make the model overflow; check their values");
    let mut x = encoded.x.select_rows(aside);
    move_ahead(model, table, aside, &mut x)?;
    let losses = losses(model, &Model::new(parts.clone()).map_err(failed)?, &x);
    parts.chains[0].facts.insert("compact".into(), json!({ "rows": aside.len(), "losses": losses }));
    Model::new(parts).map_err(failed)
}

/// If `model` is for later times, moves those `rows` of `table` that are not later to the next tenth of its period. `x`
/// holds their inputs.
fn move_ahead(model: &Model, table: &Table, rows: &[usize], x: &mut Matrix) -> Result<()> {
    let is_order = |(_, feature): &(usize, &Feature)| model.options.order.as_ref() == Some(&feature.name);
    let Some((position, feature)) = model.used_features().find(is_order) else { return Ok(()) };
    let table = table.interpret(&model.read_options(Default::default()))?;
    let column = column_for(model, feature, &table)?;
    let is_past = |&row: &usize| !feature.is_ahead(&column, row) && !column.is_blank(row);
    let mut past = feature.values(&column, &(0..table.rows()).filter(is_past).collect::<Vec<_>>());
    past.sort_unstable_by(f64::total_cmp);
    past.dedup();
    let (Source::Number(spread) | Source::Time(_, spread), [first, later @ ..]) =
        (&feature.signals[0].source, &past[..])
    else {
        return Ok(());
    };
    let last = spread.range().1 * if feature.kind == Kind::Time { DAY } else { 1.0 };
    let ahead = later[..later.len().div_ceil(SET_ASIDE)].iter().map(|time| last + time - first).cycle();
    let mut times = feature.values(&column, rows);
    times
        .iter_mut()
        .zip(rows)
        .filter(|it| is_past(it.1))
        .zip(ahead)
        .for_each(|((time, _), later)| *time = later);
    feature.encode_values(&times, model.encoder.split(x).swap_remove(position));
    Ok(())
}

/// How far each output of `student` is from that of `model` on the rows `x`.
fn losses(model: &Model, student: &Model, x: &Matrix) -> Vec<ExportLoss> {
    let [whole, part] = [model, student].map(|model| model.ensemble().averages(x, 0..x.rows()));
    let loss = |(run, output): (usize, String)| {
        let Target { center, scale, .. } = model.targets[run.min(model.targets.len() - 1)];
        let [whole, part] =
            [&whole, &part].map(|all| all[run].iter().map(|mean| center + scale * mean).collect::<Vec<_>>());
        ExportLoss::between(output, &whole, &part)
    };
    outputs_of(model).into_iter().enumerate().map(loss).collect()
}
