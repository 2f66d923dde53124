//! Spotting a column that predicts the target almost alone, or two that add up to it.
//!
//! With the rows sorted by a column of the first kind, neighbours have nearly the same target. Comparing neighbours needs
//! no model, and works for any shape of dependence.

use std::collections::HashSet;

use slabnet_engine::base::{
    data::{Data, span},
    parallel,
    sort::sortable,
};

use super::{Encoder, Feature, Source, fingerprint::mix};
use crate::{
    table::{Column, Values},
    words::listed,
};

const SAMPLE_ROWS: usize = 2000;
const FEWEST_ROWS: usize = 20;

/// A warning about the `columns`, but for the `spared`, that give the target away. `rows` are the table's rows behind
/// `data`, and `head` is the target's column in it.
pub(crate) fn leak_warning(
    (encoder, spared): (&Encoder, &[&String]),
    columns: &[&Column],
    rows: &[usize],
    data: &Data,
    (head, name, is_class): (usize, &str, bool),
) -> Option<String> {
    let sample = distinct_rows(data);
    if columns.len() < 2 || sample.len() < FEWEST_ROWS {
        return None;
    }
    let y: Vec<f32> = sample.iter().map(|&row| data.y.column(head)[row]).collect();
    let target = RankedTarget::new(&y, is_class);
    let rows: Vec<usize> = sample.iter().map(|&row| rows[row]).collect();
    let leaks = |position: usize, feature: &Feature| {
        let mut input = span(&data.inputs, position).start;
        feature.signals.iter().any(|signal| {
            let first = input;
            input += signal.inputs.len();
            target.follows(&match signal.source {
                // Only the data have the scores of fits that had not seen the rows.
                Source::Score => sample.iter().map(|&row| data.x.column(first)[row].into()).collect(),
                _ => signal.source.read(columns[position], &rows),
            })
        })
    };
    let features = encoder.features.iter().enumerate().filter(|(_, it)| !spared.contains(&&it.name));
    let names = parallel::map(features, |(at, feature)| leaks(at, feature).then_some(feature.name.as_str()));
    let names: Vec<&str> = names.into_iter().flatten().collect();
    let (verb, pronoun) = if names.len() == 1 { ("predicts", "it") } else { ("each predict", "one") };
    (!names.is_empty()).then(|| {
        format!(
            "{} {verb} {name:?} almost alone and may leak the answer; if {pronoun} is not known at the time \
             of a prediction, leave it out with --ignore",
            listed(&names)
        )
    })
}

/// A warning if `target` is the sum or the difference of two `columns` in the first of `rows`, as a total is of
/// its parts.
pub(crate) fn total_warning(columns: &[&Column], rows: &[usize], target: &Column) -> Option<String> {
    /// The search is over pairs.
    const MOST_COLUMNS: usize = 300;
    let Values::Numbers(y) = target.values() else { return None };
    let numbers: Vec<(&str, &[f64])> = (columns.iter().take(MOST_COLUMNS))
        .filter_map(|column| match column.values() {
            Values::Numbers(values) => Some((column.name(), &values[..])),
            Values::Text { .. } | Values::Times(_) => None,
        })
        .collect();
    let rows = &rows[..rows.len().min(SAMPLE_ROWS)];
    let add_up = |a: &[f64], sign: f64, b: &[f64]| {
        let holds =
            |&row: &usize| (a[row] + sign * b[row] - y[row]).abs() <= 1e-13 * (a[row].abs() + b[row].abs());
        rows.iter().all(holds)
    };
    let mut pairs =
        numbers.iter().flat_map(|a| numbers.iter().map(move |b| (a, b))).filter(|(a, b)| a.0 != b.0);
    pairs.find_map(|((first, a), (second, b))| {
        let (_, word) = [(1.0, "plus"), (-1.0, "minus")].into_iter().find(|&(sign, _)| add_up(a, sign, b))?;
        Some(format!(
            "{:?} is exactly {first:?} {word} {second:?}, so they may leak the answer; if they are not known at \
             the time of a prediction, leave them out with --ignore",
            target.name()
        ))
    })
}

/// The first rows of `data` without repeats, which would be each other's neighbours in every column.
fn distinct_rows(data: &Data) -> Vec<usize> {
    let mut hashes = vec![0_u64; data.rows().min(SAMPLE_ROWS)];
    for input in 0..data.x.columns() {
        for (hash, cell) in hashes.iter_mut().zip(data.x.column(input)) {
            *hash = mix(*hash, cell.to_bits().into());
        }
    }
    let mut seen = HashSet::new();
    (0..hashes.len()).filter(|&row| seen.insert(hashes[row])).collect()
}

/// A target as ranks, so that outliers have no say.
struct RankedTarget {
    ranks: Vec<f64>,
    is_class: bool,
    /// The total distance between neighbours when the rows are sorted by the target itself.
    least: f64,
    /// The same in random order, on average.
    by_chance: f64,
}

impl RankedTarget {
    fn new(y: &[f32], is_class: bool) -> Self {
        let mut sorted = y.to_vec();
        sorted.sort_unstable_by(f32::total_cmp);
        let rank = |y: &f32| {
            (sorted.partition_point(|other| other < y) + sorted.partition_point(|other| other <= y)) as f64
                / 2.0
        };
        let count = y.len() as f64;
        let by_chance = if is_class {
            count - sorted.chunk_by(|a, b| a == b).map(|ties| ties.len().pow(2) as f64).sum::<f64>() / count
        } else {
            2.0 * y.iter().map(|y| (rank(y) - count / 2.0).powi(2)).sum::<f64>()
        };
        let mut target = Self { ranks: y.iter().map(rank).collect(), is_class, least: 0.0, by_chance };
        target.least = target.roughness(&target.ranks);
        target
    }

    /// The total distance between the targets of neighbours, with the rows sorted by `signal`.
    fn roughness(&self, signal: &[f64]) -> f64 {
        let mut pairs: Vec<(f64, f64)> = signal.iter().copied().zip(self.ranks.iter().copied()).collect();
        // A stable sort leaves ties in their random order.
        pairs.sort_by_cached_key(|it| sortable(it.0));
        let distance = |a: f64, b: f64| if self.is_class { f64::from(a != b) } else { (a - b).powi(2) };
        pairs.windows(2).map(|pair| distance(pair[0].1, pair[1].1)).sum()
    }

    /// Whether `signal` accounts for nearly all of the target's variation.
    fn follows(&self, signal: &[f64]) -> bool {
        let unexplained = if self.is_class { 0.06 } else { 0.02 };
        // A handful of rare rows can be neighbours by luck.
        let can_tell = self.by_chance > 6.0 * self.least;
        can_tell && self.roughness(signal) - self.least < unexplained * (self.by_chance - self.least)
    }
}
