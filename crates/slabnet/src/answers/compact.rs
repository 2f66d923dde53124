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
};

use super::export::{ExportLoss, outputs_of};
use crate::{
    encode::targets::{Intervals, Target},
    error::{Error, Result},
    fit::methods::constraints,
    model::{ChainResult, Encoded, Model, Parts},
    table::Table,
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
    let architecture = constraints(&model.options, &model.encoder);
    let network = distil::run(&teacher, &heads, &encoded.x.select_rows(taught), architecture, options.seed);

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
    parts.sketch.background = model.sketch.background.without_sample(&model.encoder);
    let failed = |_| Error::input("the rows make the model overflow; check their values");
    let losses = losses(model, &Model::new(parts.clone()).map_err(failed)?, &encoded.x.select_rows(aside));
    parts.chains[0].facts.insert("compact".into(), json!({ "rows": aside.len(), "losses": losses }));
    Model::new(parts).map_err(failed)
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
