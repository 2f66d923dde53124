//! From a table and options to the numbers that a method fits.

use std::collections::HashSet;

use slabnet_engine::{
    base::{data::Data, random::random},
    likelihood::Likelihood,
    methods::optimise::abc::Trials,
};

use super::{
    Needs, doubts, memory,
    outcomes::Outcomes,
    relations::{self, Arrangement, Timeline},
    roles::{self, Rows},
    sift::{Sifted, sift},
};
use crate::{
    encode::{
        Candidate, Encoder, Reading, TrainingRows, Transform, fingerprint, leak_warning, readable,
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
    /// With `--group`, its last input is the group.
    pub data: Data,
    /// The row of the table behind each of its rows.
    pub rows: Vec<usize>,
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
        let mut rows = Rows::find(table, &options, &candidates, &[])?;
        let is_order = |column: &Column| options.order.as_deref() == Some(column.name());
        if let Some(Candidate { column, .. }) = candidates.iter().find(|it| is_order(&it.column)) {
            relations::check_order(table, column, &rows.usable)?;
        }
        let mut sifted = sift(table, &options, &candidates, &rows)?;
        if !rows.copies.is_empty() {
            // A column that looked like an ID and stays does tell rows apart.
            let before =
                std::mem::replace(&mut rows, Rows::find(table, &options, &candidates, &sifted.columns)?);
            if rows.usable != before.usable {
                sifted = sift(table, &options, &candidates, &rows)?;
            }
        }
        let Sifted { mut columns, mut readings, left_out, notices: reasons, warnings: suspicions } = sifted;
        let random = &mut random(options.seed, SHUFFLE_STREAM);
        let Outcomes { rows: shuffled, data, offsets, prepared } =
            Outcomes::new(table, &options, &rows, needs.noise, random)?;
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
        let group = options.group.as_ref().map(|name| readable(table.column(name)?, Kind::Text, table));
        let (group, mut notices, mut warnings) = (group.transpose()?, encoder.notices(), Vec::new());
        if let Some(column) = &group {
            let feature;
            (feature, warnings) = relations::group_feature(table, column, &rows.usable)?;
            encoder.features.push(feature);
            columns.push(column);
            readings.push(Reading::Plain);
        }
        let cells = shuffled.len() as f64 * encoder.inputs().len() as f64;
        memory::check(cells * size_of::<f32>() as f64, "use fewer rows, or --ignore some columns")?;
        let values =
            |at: usize, rows: &[usize]| readings[at].values(&encoder.features[at], columns[at], rows);
        let background = Background::learn(&encoder, &values, sample);
        let data =
            Data { inputs: encoder.inputs(), x: encoder.encode(&columns, &readings, &shuffled), ..data };

        let targets = prepared.targets;
        let leaks = leaks(table, &options, &targets, (&encoder, &columns), (&data, &shuffled));
        let (mut timeline, mut arrangement) = (None, None::<Arrangement>);
        if let Some(feature) = columns.iter().position(|column| is_order(column)) {
            (timeline, arrangement) =
                Some(Timeline::new((&mut encoder, feature), columns[feature], &shuffled, &data)).unzip();
        } else if group.is_some() {
            arrangement = Some(relations::by_group(&data, 0..data.rows(), random));
        }
        notices.extend(relations::note_on_dates(&encoder, &options));
        let (mut data, shuffled, offsets) = match arrangement {
            Some(order) => (order.of(&data), order.pick(&shuffled), offsets.map(|it| order.pick(&it))),
            None => (data, shuffled, offsets),
        };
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
            notices: [table.notices(), &rows.notices, &reasons, &notices, &prepared.notices].concat(),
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

/// A warning for each target that some of the `columns` give away. `rows` are the table's rows behind `data`.
fn leaks(
    table: &Table,
    options: &FitOptions,
    targets: &[Target],
    (encoder, columns): (&Encoder, &[&Column]),
    (data, rows): (&Data, &[usize]),
) -> Vec<String> {
    // The rows of a group are neighbours in every column that describes the group, so one stands for each.
    let firsts = options.group.as_ref().map(|_| {
        let (groups, mut seen) = (data.x.column(data.inputs.len() - 1), HashSet::new());
        let rows = (0..data.rows()).filter(|&row| seen.insert(groups[row].to_bits())).collect();
        Arrangement { rows, related: None }
    });
    let sample = firsts.map(|firsts| (firsts.of(data), firsts.pick(rows)));
    let (data, rows) = sample.as_ref().map_or((data, rows), |(data, rows)| (data, rows));
    // Those two are known at the time of any prediction.
    let spared: Vec<&String> = options.group.iter().chain(&options.order).collect();
    let of_target = |(head, Target { name, likelihood, .. }): (usize, &Target)| {
        leak_warning((encoder, &spared), columns, rows, data, (head, name, likelihood.is_classes()))
            .or_else(|| total_warning(columns, rows, table.column(name).ok()?))
    };
    targets.iter().enumerate().filter_map(of_target).collect()
}
