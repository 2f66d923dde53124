//! From a table and options to the numbers that a method fits.

use rand::seq::SliceRandom;
use slabnet_engine::{
    base::{data::Data, random::random},
    likelihood::{Likelihood, Link},
    methods::optimise::abc::Trials,
};

use super::{
    Needs, doubts, memory,
    roles::{self, Rows},
};
use crate::{
    encode::{
        Candidate, Encoder, TrainingRows, Transform, Unusable, fingerprint, has_crowd, leak_warning, screen,
        targets,
        targets::{Offset, Target},
        total_warning,
    },
    error::{Error, Result},
    model::{Background, Meanings, Training},
    options::FitOptions,
    table::{Column, Table},
    words::{counted, listed},
};

/// Chains count their streams up from zero, so this one is free.
const SHUFFLE_STREAM: u64 = u64::MAX;

/// Everything that a method needs to run a chain.
pub(crate) struct Problem {
    pub data: Data,
    /// The likelihood of each target.
    pub heads: Vec<Likelihood>,
    pub targets: Vec<Target>,
    /// For each target, whether it is an ordinary number whose total the fit should match.
    pub has_total: Vec<bool>,
    /// One for each row of `data`.
    pub offsets: Option<Vec<Offset>>,
    /// With exact column names, and the method filled in.
    pub options: FitOptions,
    /// The columns that `--keep` forces in, as `Input::column` counts them.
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
        let rows = Rows::find(table, &options)?;
        let mut order: Vec<usize> = (0..rows.usable.len()).collect();
        order.shuffle(&mut random(options.seed, SHUFFLE_STREAM));
        let shuffled: Vec<usize> = order.iter().map(|&place| rows.usable[place]).collect();

        let weights: Option<Vec<f32>> =
            rows.weights.as_ref().map(|weights| shuffled.iter().map(|&row| weights[row] as f32).collect());
        let unshuffled = rows.offsets(table, &options)?;
        let offsets: Option<Vec<Offset>> =
            unshuffled.as_ref().map(|(offsets, _)| order.iter().map(|&place| offsets[place]).collect());
        let prepared = targets::prepare(
            table,
            &shuffled,
            weights.as_deref(),
            offsets.as_deref(),
            &options,
            needs.noise,
        )?;
        let link = prepared.targets[0].likelihood.link();
        unshuffled.map(|(offsets, table)| Offset::check(&offsets, &table, &options, link)).transpose()?;
        let logs = offsets.as_ref().filter(|_| link != Link::Identity);
        let logs = logs.map(|offsets| offsets.iter().map(|offset| offset.log() as f32).collect());

        let candidates = roles::candidates(table, &options)?;
        let (columns, left_out) = sift(&candidates, &rows.usable, options.private)?;
        let sample = TrainingRows {
            rows: &rows.usable,
            weights: rows.weights.as_deref(),
            style: needs.inputs,
            raw: options.raw,
            private: options.private,
        };
        let mut encoder = Encoder::learn(&columns, sample);
        // The flag of a bound such as `<5` marks one value, so it could break a column's order there.
        let is_monotone =
            |name: &String| options.increasing.contains(name) || options.decreasing.contains(name);
        for feature in encoder.features.iter_mut().filter(|feature| is_monotone(&feature.name)) {
            feature.signals[0].inputs.retain(|input| !matches!(input, Transform::Bound { .. }));
        }
        roles::check_inputs(&options, &encoder)?;
        let cells = shuffled.len() as f64 * encoder.inputs().len() as f64;
        memory::check(cells * size_of::<f32>() as f64, "use fewer rows, or --ignore some columns")?;
        let background = Background::learn(&encoder, &columns, sample, &prepared.y, &shuffled);
        let x = encoder.encode(&columns, &shuffled);
        let data = Data { inputs: encoder.inputs(), x, y: prepared.y, weights, offsets: logs };

        let targets = prepared.targets;
        let leaks = targets.iter().enumerate().filter_map(|(head, Target { name, likelihood, .. })| {
            leak_warning(&encoder, &columns, &shuffled, &data, (head, name, likelihood.is_classes()))
                .or_else(|| total_warning(&columns, &shuffled, table.column(name).ok()?))
        });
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
            notices: [
                table.notices(),
                &rows.notices,
                &notices(&left_out),
                &encoder.notices(),
                &prepared.notices,
            ]
            .concat(),
            warnings: rows.warnings.into_iter().chain(doubts).chain(prepared.warnings).chain(leaks).collect(),
            left_out,
        };
        let is_kept = |&column: &usize| options.keep.contains(&encoder.features[column].name);
        let keep = (0..columns.len()).filter(is_kept).collect();
        let heads = targets.iter().map(|target| target.likelihood).collect();
        Ok(Self {
            data,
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

type LeftOut = Vec<(String, Unusable)>;

/// The columns to learn from, and the others with the reason.
fn sift<'a>(
    candidates: &'a [Candidate],
    rows: &[usize],
    private: bool,
) -> Result<(Vec<&'a Column>, LeftOut)> {
    let (mut columns, mut left_out) = (Vec::new(), Vec::new());
    for (Candidate { column, .. }, verdict) in candidates.iter().zip(screen(candidates, rows)) {
        match verdict.or_else(|| (private && !has_crowd(column, rows)).then_some(Unusable::Rare)) {
            Some(unusable) => left_out.push((column.name().to_owned(), unusable)),
            None => columns.push(&**column),
        }
    }
    if columns.is_empty() {
        let why: String = notices(&left_out).iter().map(|notice| format!("; {notice}")).collect();
        return Err(Error::input(format!(
            "the table has no column to predict from, besides the target{why}"
        )));
    }
    Ok((columns, left_out))
}

fn notices(left_out: &LeftOut) -> Vec<String> {
    let notice = |unusable: Unusable| {
        let names: Vec<&str> =
            left_out.iter().filter(|(_, why)| *why == unusable).map(|(name, _)| &**name).collect();
        let remedy = match unusable {
            Unusable::Id | Unusable::FreeText => " (--number or --category overrules this)",
            Unusable::Empty | Unusable::Constant | Unusable::Rare => "",
        };
        let columns = counted(names.len(), "column");
        (!names.is_empty())
            .then(|| format!("left out {columns} as {}: {}{remedy}", unusable.reason(), listed(&names)))
    };
    Unusable::ALL.into_iter().filter_map(notice).collect()
}
