//! Rows that are not independent: copies, groups, and rows in order of time.
//!
//! A fold is a range of rows, so the order of the rows decides what is held out together.

pub(super) mod copies;
mod groups;
pub(super) mod scale;
mod timeline;

use std::{collections::HashMap, hash::Hash};

use rand::seq::SliceRandom;
use slabnet_engine::{
    base::{
        data::{Data, Related, Relation},
        random::Random,
    },
    methods::crossfit::Folds,
};

pub(super) use self::{
    groups::group_feature,
    timeline::{note_on_dates, stray_times},
};
pub(crate) use self::{
    groups::{Groups, outermost},
    timeline::{FEWEST_TIMES, Timeline, check_order},
};
use crate::{
    error::Result,
    options::FitOptions,
    table::{Table, Values},
};

/// Folds of the first `count` of the fit's `rows`. They keep groups whole, and keep what a backtest scores from the fits
/// to earlier rows.
pub(super) fn folds(table: &Table, options: &FitOptions, rows: &[usize], count: usize) -> Result<Folds> {
    let order = options.order.as_ref().map(|name| table.column(name));
    if let Some(Values::Numbers(times) | Values::Times(times)) = order.transpose()?.map(|it| it.values()) {
        let times: Vec<f64> = rows.iter().map(|&row| times[row]).collect();
        let mut sorted = times.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let cuts: Vec<f64> =
            timeline::backtests(&sorted).iter().map(|it| sorted[rows.len() - it.end]).collect();
        return Ok(Folds::of_times(&times[..count], &cuts));
    }
    let groupings = options.group.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    let units = outermost(&groupings, rows).map(|column| groups::of_column(column, &rows[..count]));
    Ok(Folds::of_units(units.unwrap_or_else(|| (0..count).collect())))
}

/// The rows of each key, in order of their first. A row without a key is a run of its own.
pub(crate) fn runs_by_key<K: Hash + Eq>(keyed: impl Iterator<Item = (usize, Option<K>)>) -> Vec<Vec<usize>> {
    let (mut runs, mut known) = (Vec::<Vec<usize>>::new(), HashMap::new());
    for (row, key) in keyed {
        let run = key.map_or(runs.len(), |key| *known.entry(key).or_insert(runs.len()));
        runs.resize(runs.len().max(run + 1), Vec::new());
        runs[run].push(row);
    }
    runs
}

/// An order of some rows, and the runs of related rows in that order.
pub(crate) struct Arrangement {
    pub rows: Vec<usize>,
    pub related: Option<Related>,
}

impl Arrangement {
    /// Puts the rows of each of `runs` side by side, and the runs in random order.
    fn of_runs(mut runs: Vec<Vec<usize>>, random: &mut Random) -> Self {
        runs.shuffle(random);
        let mut cuts = vec![0];
        runs.iter().for_each(|run| cuts.push(cuts[cuts.len() - 1] + run.len()));
        Self { rows: runs.concat(), related: (runs.len() > 1).then_some(Related { cuts, by: Relation::Key }) }
    }

    /// Those rows of `data`.
    pub fn of(&self, data: &Data) -> Data {
        Data { related: self.related.clone(), ..data.select_rows(&self.rows) }
    }

    /// Those of `values`, which has one for each row.
    pub fn pick<T: Copy>(&self, values: &[T]) -> Vec<T> {
        self.rows.iter().map(|&row| values[row]).collect()
    }
}
