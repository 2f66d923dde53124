//! A few rows that stand for the training table wherever an answer averages over it.
//!
//! They are a random sample whose columns are then moved onto evenly spaced quantiles, rank for rank. That keeps
//! the ties between columns, and leaves almost no sampling error in any one of them. A private model has
//! [`stand_ins`] in their place.

use rand::seq::SliceRandom;
use slabnet_engine::base::{data::Matrix, parallel, random::random};

use super::stand_ins::stand_ins;
use crate::{
    encode::{Encoder, Feature, TrainingRows},
    table::Column,
};
use slabnet_engine::posterior::ensemble::thinned;

const ROWS: usize = 256;
/// A wider table keeps only the columns that the model reads.
const NARROW: usize = 64;
/// The quantiles come from at most this many rows.
const SURVEYED_ROWS: usize = 16_384;
/// With more categories than this, moving to quantiles would give most rows another category.
const MOST_MOVED_LEVELS: usize = 16;

/// Typical rows, as [`Feature::values`] gives them.
#[derive(Clone, Debug)]
pub(crate) struct Background {
    pub rows: usize,
    /// For each feature its cells. In a wide table, one that no draw reads has none. `None` stands for NaN, which JSON lacks.
    pub cells: Vec<Vec<Option<f64>>>,
    /// For each target, the rows in which it was lowest and highest. Empty unless every row is here.
    pub extremes: Vec<[usize; 2]>,
}

impl Background {
    /// `merit(place, target)` ranks the rows for each of the `targets`. The places are those in `order`.
    ///
    /// It does not depend on the fit's seed, so that models to be merged agree on it.
    pub fn learn(
        encoder: &Encoder,
        columns: &[&Column],
        training: TrainingRows,
        (targets, merit): (usize, &dyn Fn(usize, usize) -> f32),
        order: &[usize],
    ) -> Self {
        let mut shuffled = training.rows.to_vec();
        shuffled.shuffle(&mut random(0, 0));
        if training.private {
            let surveyed = &shuffled[..shuffled.len().min(SURVEYED_ROWS)];
            let values = parallel::map(encoder.features.iter().zip(columns), |(it, column)| {
                it.values(column, surveyed)
            });
            let weights: Vec<f64> =
                surveyed.iter().map(|&row| training.weights.map_or(1.0, |it| it[row])).collect();
            let cells = stand_ins(&encoder.features, &values, &weights, ROWS);
            return Self {
                rows: ROWS,
                cells: cells.into_iter().map(without_nan).collect(),
                extremes: Vec::new(),
            };
        }
        let [chosen, surveyed] = [ROWS, SURVEYED_ROWS].map(|most| sample(&shuffled, training.weights, most));
        let of_feature = |(feature, column): (&Feature, &&Column)| {
            let mut values = feature.values(column, &chosen);
            // Evenly spaced times could all fall on one weekday or hour.
            let has_cycles = feature.signals.len() > 1;
            if !has_cycles && feature.levels().is_none_or(|levels| levels.known.len() <= MOST_MOVED_LEVELS) {
                move_to_quantiles(&mut values, feature.values(column, &surveyed));
            }
            without_nan(values)
        };
        let ends = |target: usize| {
            let rows = (0..order.len()).map(|place| merit(place, target)).zip(order);
            let by_value = |a: &(f32, &usize), b: &(f32, &usize)| a.0.total_cmp(&b.0).then(a.1.cmp(b.1));
            let place = |(_, row): (f32, &usize)| chosen.iter().position(|other| other == row);
            Some([place(rows.clone().min_by(by_value)?)?, place(rows.max_by(by_value)?)?])
        };
        let extremes: Option<Vec<_>> = (0..targets).filter(|_| order.len() <= ROWS).map(ends).collect();
        let cells = parallel::map(encoder.features.iter().zip(columns), of_feature);
        Self { rows: chosen.len(), cells, extremes: extremes.unwrap_or_default() }
    }

    /// The cells of `feature`, if they were kept.
    pub fn values(&self, feature: usize) -> Vec<f64> {
        self.cells[feature].iter().map(|cell| cell.unwrap_or(f64::NAN)).collect()
    }

    /// Its rows as inputs. Those of a feature that was not kept are zero.
    pub fn encoded(&self, encoder: &Encoder) -> Matrix {
        let mut x = encoder.matrix(self.rows);
        for (position, (feature, cells)) in encoder.features.iter().zip(encoder.split(&mut x)).enumerate() {
            if !self.cells[position].is_empty() {
                feature.encode_values(&self.values(position), cells);
            }
        }
        x
    }

    /// The cells of `feature` without blanks, in rising order.
    pub fn sorted(&self, feature: usize) -> Vec<f64> {
        let mut values: Vec<f64> = self.cells[feature].iter().flatten().copied().collect();
        values.sort_unstable_by(f64::total_cmp);
        values
    }

    pub fn of_features(&self, used: &[bool]) -> Self {
        let is_narrow = used.len() <= NARROW;
        let cells = self
            .cells
            .iter()
            .zip(used)
            .map(|(cells, &used)| if used || is_narrow { cells.clone() } else { vec![] });
        Self { rows: self.rows, cells: cells.collect(), extremes: self.extremes.clone() }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        for (own, other) in self.cells.iter_mut().zip(&other.cells).filter(|(own, _)| own.is_empty()) {
            own.clone_from(other);
        }
    }

    pub(super) fn is_valid(&self, used: &[bool]) -> bool {
        let fits = |(cells, &used): (&Vec<_>, &bool)| cells.len() == self.rows || (!used && cells.is_empty());
        (1..=ROWS).contains(&self.rows)
            && self.extremes.iter().flatten().all(|&row| row < self.rows)
            && self.cells.len() == used.len()
            && self.cells.iter().zip(used).all(fits)
    }
}

fn without_nan(values: Vec<f64>) -> Vec<Option<f64>> {
    values.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect()
}

/// At most `most` of `rows`, each as often as its weight calls for.
fn sample(rows: &[usize], weights: Option<&[f64]>, most: usize) -> Vec<usize> {
    let Some(weights) = weights else { return rows[..rows.len().min(most)].to_vec() };
    let add = |total: &mut f64, &row: &usize| {
        *total += weights[row];
        Some(*total)
    };
    let running: Vec<f64> = rows.iter().scan(0.0, add).collect();
    let spacing = running[rows.len() - 1] / most as f64;
    let at = |step: usize| running.partition_point(|&total| total < (step as f64 + 0.5) * spacing);
    let mut chosen: Vec<usize> = (0..most).map(|step| rows[at(step).min(rows.len() - 1)]).collect();
    chosen.shuffle(&mut random(0, 1));
    chosen
}

fn move_to_quantiles(values: &mut [f64], mut population: Vec<f64>) {
    population.sort_unstable_by(f64::total_cmp);
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    for (row, place) in order.into_iter().zip(thinned(population.len(), values.len())) {
        values[row] = population[place];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_takes_the_quantiles_and_keeps_its_order() {
        let mut values = [7.0, 1.0, 2.0, f64::NAN];
        move_to_quantiles(&mut values, (0..9).map(f64::from).chain([f64::NAN; 3]).collect());
        assert_eq!(values[..3], [7.0, 1.0, 4.0]);
        assert!(values[3].is_nan());
    }

    #[test]
    fn rows_are_sampled_by_weight() {
        let chosen = sample(&[0, 2], Some(&[3.0, 9.0, 1.0]), 8);
        assert_eq!(chosen.iter().filter(|&&row| row == 0).count(), 6);
        assert_eq!(chosen.iter().filter(|&&row| row == 2).count(), 2);
    }
}
