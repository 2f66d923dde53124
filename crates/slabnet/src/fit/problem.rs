//! From a table and options to the numbers that a method fits.

use slabnet_engine::{
    base::{data::Data, random::random},
    likelihood::Likelihood,
    methods::optimise::abc::Trials,
};

use super::{
    Needs,
    dependence::Dependence,
    doubts, memory,
    outcomes::Outcomes,
    relations::{self, Groups, Timeline},
    roles,
    sift::{Sifted, sift},
};
use crate::{
    encode::{
        Encoder, Reading, TrainingRows, Transform, fingerprint, leak_warning, readable,
        targets::{Offset, Target},
        total_warning,
    },
    error::Result,
    model::{Background, Meanings, Training},
    options::FitOptions,
    table::{Column, Kind, Table},
};

/// Chains count their streams up from zero, so this one is free.
const SHUFFLE_STREAM: u64 = u64::MAX;

/// Everything that a method needs to run a chain.
pub(crate) struct Problem {
    /// With `--group`, its last inputs are the groupings.
    pub data: Data,
    /// The row of the table behind each of its rows.
    pub rows: Vec<usize>,
    pub groups: Groups,
    /// Present with `--order`.
    pub timeline: Option<Timeline>,
    /// For each row of the table that was left out as a copy, the row of `data` that it repeats.
    pub copied: Vec<usize>,
    /// The likelihood of each target.
    pub heads: Vec<Likelihood>,
    pub targets: Vec<Target>,
    /// For each target, whether it is an ordinary number whose total the fit should match.
    pub has_total: Vec<bool>,
    /// One for each row of `data`.
    pub offsets: Option<Vec<Offset>>,
    /// With exact column names, and the method filled in.
    pub options: FitOptions,
    /// The columns that `--keep`, `--group` and `--order` force in, as `Input::column` counts them.
    pub keep: Vec<usize>,
    /// The work of `--width abc`, which its chains share.
    pub width_trials: Trials,
    pub encoder: Encoder,
    pub training: Training,
    pub background: Background,
}

impl Problem {
    /// Encodes `table` on the current pool, with its rows shuffled by the seed.
    pub(super) fn new(table: &Table, options: &FitOptions, needs: Needs) -> Result<Self> {
        let mut options = options.resolve(table)?;
        let table = &*table.interpret(&options.read_options(Default::default()))?;
        options.missing = table.missing().to_vec();
        let candidates = roles::candidates(table, &options)?;
        let (rows, sifted) = sift(table, &options, &candidates)?;
        let Sifted { mut columns, mut readings, groupings, left_out, notices: reasons, warnings: suspicions } =
            sifted;
        options.group.extend(groupings.iter().map(|column| column.name().to_owned()));
        let random = &mut random(options.seed, SHUFFLE_STREAM);
        let mut outcomes = Outcomes::new(table, &options, &rows, needs.noise, random)?;
        let sample = TrainingRows {
            rows: &rows.usable,
            weights: rows.weights.as_deref(),
            style: needs.inputs,
            raw: options.raw,
            private: options.private,
        };
        let mut encoder = Encoder::learn(&columns, &mut readings, sample);
        // The flag of a bound such as `<5` marks one value, so it could break a column's order there.
        let is_monotone =
            |name: &String| options.increasing.contains(name) || options.decreasing.contains(name);
        for feature in encoder.features.iter_mut().filter(|feature| is_monotone(&feature.name)) {
            feature.signals[0].inputs.retain(|input| !matches!(input, Transform::Bound { .. }));
        }
        roles::check_inputs(&options, &encoder)?;
        let groupings = options.group.iter().map(|name| readable(table.column(name)?, Kind::Text, table));
        let (groupings, mut notices, mut warnings) =
            (groupings.collect::<Result<Vec<_>>>()?, encoder.notices(), Vec::new());
        for column in &groupings {
            let (feature, doubts) =
                relations::group_feature(table, column, &rows.usable, options.order.is_some())?;
            warnings.extend(doubts);
            encoder.features.push(feature);
            columns.push(column);
            readings.push(Reading::Plain);
        }
        let order = columns.iter().position(|column| options.order.as_deref() == Some(column.name()));
        let timeline = order
            .map(|at| Timeline::new((&mut encoder, at), (&columns, sample), &outcomes.rows, groupings.len()));
        let cells = outcomes.rows.len() as f64 * encoder.inputs().len() as f64;
        memory::check(cells * size_of::<f32>() as f64, "use fewer rows, or --ignore some columns")?;
        let values =
            |at: usize, rows: &[usize]| readings[at].values(&encoder.features[at], columns[at], rows);
        let background = Background::learn(&encoder, &values, sample);
        outcomes.data.inputs = encoder.inputs();
        outcomes.data.x = encoder.encode(&columns, &readings, &outcomes.rows);

        let mut dependence = Dependence::new(&outcomes.data, groupings.len(), timeline);
        dependence.review_family(&mut outcomes, table, &options, needs.noise)?;
        let leaks = leaks(table, &options, &dependence.groups, (&encoder, &columns), &outcomes);
        notices.extend(dependence.arrange(&mut outcomes, &encoder, random));
        let Dependence { groups, timeline, .. } = dependence;
        let Outcomes { rows: shuffled, mut data, offsets, prepared } = outcomes;
        let targets = prepared.targets;
        // Each chain on groups has a table of its own, but for these cells.
        data.x.share();

        let amounts = targets.iter().filter(|target| !target.likelihood.is_classes());
        let doubts = amounts.filter_map(|target| table.column(&target.name).ok());
        let doubts = doubts.flat_map(|target| doubts::about_target(table, target, &rows.usable));
        let special = options.special().filter_map(|name| table.column(name).ok());
        let training = Training {
            rows: data.rows(),
            fingerprint: fingerprint(columns.iter().copied().chain(special), &rows.usable),
            header: table.columns().iter().map(|column| column.name().to_owned()).collect(),
            conventions: table.conventions(),
            meanings: Some(Meanings::learn(table, &left_out, rows.usable[0])),
            notices: (table.whole_notices().iter().chain(rows.notices).chain(reasons))
                .chain(notices.into_iter().map(Into::into))
                .chain(relations::note_on_dates(&encoder, &options))
                .chain(prepared.notices.into_iter().map(Into::into))
                .collect(),
            warnings: [rows.warnings, doubts.collect(), prepared.warnings, suspicions, leaks, warnings]
                .concat(),
            left_out,
        };
        let is_kept = |&column: &usize| options.is_kept(&encoder.features[column].name);
        let keep = (0..columns.len()).filter(is_kept).collect();
        let mut places = vec![0; table.rows()];
        shuffled.iter().enumerate().for_each(|(place, &row)| places[row] = place);
        let copied = rows.copies.iter().map(|copy| places[copy.original]).collect();
        let heads = targets.iter().map(|target| target.likelihood).collect();
        Ok(Self {
            data,
            rows: shuffled,
            groups,
            timeline,
            copied,
            heads,
            targets,
            has_total: prepared.has_total,
            offsets,
            options,
            keep,
            width_trials: Trials::default(),
            encoder,
            training,
            background,
        })
    }
}

/// A warning for each target that some of the `columns` give away.
fn leaks(
    table: &Table,
    options: &FitOptions,
    groups: &Groups,
    (encoder, columns): (&Encoder, &[&Column]),
    Outcomes { rows, data, prepared, .. }: &Outcomes,
) -> Vec<String> {
    // The rows of a group are neighbours in every column that describes the group, so one stands for each.
    let sample = groups.firsts(data).map(|firsts| (firsts.of(data), firsts.pick(rows)));
    let (data, rows) = sample.as_ref().map_or((data, rows), |(data, rows)| (data, rows));
    // Those two are known at the time of any prediction.
    let spared: Vec<&String> = options.group.iter().chain(&options.order).collect();
    let of_target = |(head, Target { name, likelihood, .. }): (usize, &Target)| {
        leak_warning((encoder, &spared), columns, rows, data, (head, name, likelihood.is_classes()))
            .or_else(|| total_warning(columns, rows, table.column(name).ok()?))
    };
    prepared.targets.iter().enumerate().filter_map(of_target).collect()
}
