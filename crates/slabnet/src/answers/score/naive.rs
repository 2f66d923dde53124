//! The naive forecast of a table that is being scored. A model keeps no training row, so it goes by that table's own.

use std::collections::HashMap;

use indexmap::IndexSet;

use slabnet_engine::base::sort::sortable;

use super::labelled::Labelled;
use crate::{
    encode::{Feature, Transform},
    error::Result,
    metrics::Score,
    model::{Model, column_for},
    table::Table,
};

/// The rows seen so far.
pub(super) struct Naive<'a> {
    model: &'a Model,
    order: &'a Feature,
    series: IndexSet<Vec<String>>,
    /// For each target.
    cases: Vec<Vec<Case>>,
}

struct Case {
    time: f64,
    series: usize,
    /// In the first cycle.
    phase: u32,
    /// In the target's units, less its centre.
    y: f64,
    weight: f64,
}

impl<'a> Naive<'a> {
    /// None unless `model` forecasts plain amounts.
    pub fn new(model: &'a Model) -> Option<Self> {
        let (options, first) = (&model.options, model.targets[0].likelihood);
        let order =
            model.used_features().map(|it| it.1).find(|it| options.order.as_ref() == Some(&it.name))?;
        let is_plain = options.exposure.is_none() && options.offset.is_none();
        let cases = model.targets.iter().map(|_| Vec::new()).collect();
        (is_plain && first.is_number()).then(|| Self { model, order, series: IndexSet::new(), cases })
    }

    /// Takes in the rows of `table`.
    pub fn add(&mut self, table: &Table, Labelled { observed, weights, .. }: &Labelled) -> Result<()> {
        let table = &*table.interpret(&self.model.read_options(Default::default()))?;
        let (column, rows) = (column_for(self.model, self.order, table)?, Vec::from_iter(0..table.rows()));
        let cycle =
            self.order.signals.get(1).filter(|it| matches!(it.inputs[..], [Transform::Position { .. }]));
        let phases = cycle.map_or(vec![0.0; rows.len()], |cycle| cycle.source.read(&column, &rows));
        let groups: Vec<_> =
            self.model.options.group.iter().filter_map(|name| table.column(name).ok()).collect();
        for (row, time) in self.order.values(&column, &rows).into_iter().enumerate() {
            let series =
                self.series.insert_full(groups.iter().map(|it| it.cell(row).into_owned()).collect()).0;
            for ((cases, own), target) in self.cases.iter_mut().zip(observed).zip(&self.model.targets) {
                let case = Case {
                    time,
                    series,
                    phase: phases[row].round() as u32,
                    y: target.scale * own[row],
                    weight: weights[row],
                };
                cases.extend((!time.is_nan() && !case.y.is_nan() && case.weight > 0.0).then_some(case));
            }
        }
        Ok(())
    }

    /// The score of each target, unless no row has an earlier one.
    pub fn scores(self) -> impl Iterator<Item = Option<Score>> {
        self.cases.into_iter().map(score)
    }
}

/// Each row is forecast by its series' mean at the last time in its phase, or else at the last time.
fn score(mut cases: Vec<Case>) -> Option<Score> {
    cases.sort_by_cached_key(|it| sortable(it.time));
    let keys = |case: &Case| [(case.series, Some(case.phase)), (case.series, None)];
    let (mut last, mut errors) = (HashMap::<_, [f64; 2]>::new(), Vec::new());
    for period in cases.chunk_by(|a, b| a.time == b.time) {
        let mut sums = HashMap::<_, [f64; 2]>::new();
        for case in period {
            let earlier = keys(case).iter().find_map(|key| last.get(key));
            errors.extend(earlier.map(|[sum, weight]| (case.y - sum / weight, case.weight)));
            for key in keys(case) {
                let [sum, weight] = sums.entry(key).or_default();
                (*sum, *weight) = (*sum + case.weight * case.y, *weight + case.weight);
            }
        }
        last.extend(sums);
    }
    let total =
        |power: i32| errors.iter().map(|(error, weight)| weight * error.abs().powi(power)).sum::<f64>();
    let [mae, rmse] = [total(1) / total(0), (total(2) / total(0)).sqrt()].map(Some);
    (!errors.is_empty()).then(|| Score { rows: errors.len(), rmse, mae, ..Score::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_goes_by_its_own_series_a_season_before_or_else_last_time() {
        let case = |(time, series, y): (u32, usize, f64)| Case {
            time: time.into(),
            series,
            phase: time % 2,
            y,
            weight: 1.0,
        };
        let found =
            score([(2, 0, 13.0), (0, 0, 10.0), (1, 0, 14.0), (1, 1, 500.0)].map(case).into()).unwrap();
        assert_eq!((found.rows, found.mae, found.rmse), (2, Some(3.5), Some(12.5_f64.sqrt())));
        assert!(score([(0, 0, 1.0), (1, 1, 2.0)].map(case).into()).is_none());
    }
}
