//! A few rows that stand for the training table wherever an answer averages over it.
//!
//! They are [`stand_ins`], simulated from summaries of the table.

use rand::seq::SliceRandom;
use slabnet_engine::base::{data::Matrix, parallel, random::random};

use super::{Excess, Sum, stand_ins::stand_ins, tails};
use crate::encode::{Encoder, Feature, TrainingRows};

const ROWS: usize = 256;
/// A wider table keeps only the columns that the model reads.
const NARROW: usize = 64;
/// The summaries come from at most this many rows.
const SURVEYED_ROWS: usize = 16_384;

/// Typical rows, as [`Feature::values`] gives them.
#[derive(Clone, Debug)]
pub(crate) struct Background {
    pub rows: usize,
    /// For each feature its cells. In a wide table, one that no draw reads has none. `None` stands for NaN, which JSON lacks.
    pub cells: Vec<Vec<Option<f64>>>,
    /// For each number and time, what its cells miss. Files of formats 1 and 2 have no such list.
    pub tails: Vec<Vec<Excess>>,
    /// The sums that every training row keeps.
    pub sums: Vec<Sum>,
    /// Whether they are a sample of the training rows, as in files of formats 1 and 2.
    pub sampled: bool,
    /// If such a sample has every row, those in which each target was lowest and highest.
    pub extremes: Vec<[usize; 2]>,
}

impl Background {
    /// It does not depend on the fit's seed, so that models to be merged agree on it.
    /// `read` gives a feature's values in some rows.
    pub fn learn(
        encoder: &Encoder,
        read: &(dyn Fn(usize, &[usize]) -> Vec<f64> + Sync),
        training: TrainingRows,
    ) -> Self {
        let mut surveyed = training.rows.to_vec();
        surveyed.shuffle(&mut random(0, 0));
        surveyed.truncate(SURVEYED_ROWS);
        let weights: Vec<f64> =
            surveyed.iter().map(|&row| training.weights.map_or(1.0, |it| it[row])).collect();
        let values = |feature: usize| read(feature, &surveyed);
        let simulated = Self::simulate(encoder, &values, &weights, training.private);
        let tails = |(at, feature): (usize, &Feature)| {
            if feature.levels().is_some() {
                return Vec::new();
            }
            let all = read(at, training.rows).into_iter();
            let all: Vec<(f64, f64)> = all.zip(training.weighted_rows().map(|it| it.1)).collect();
            tails::of_numbers(feature, &simulated.values(at), &all, training.private)
        };
        let tails = parallel::map(encoder.features.iter().enumerate(), tails);
        Self { tails, sums: Sum::find(&encoder.features, &values), ..simulated }
    }

    /// The same, with simulated rows in place of any that were sampled.
    pub fn without_sample(&self, encoder: &Encoder) -> Self {
        if !self.sampled {
            return self.clone();
        }
        Self::simulate(encoder, &|feature| self.values(feature), &vec![1.0; self.rows], false)
    }

    fn simulate(
        encoder: &Encoder,
        values: &(dyn Fn(usize) -> Vec<f64> + Sync),
        weights: &[f64],
        is_private: bool,
    ) -> Self {
        let cells = stand_ins(&encoder.features, values, weights, ROWS, is_private);
        Self {
            rows: ROWS,
            cells: cells.into_iter().map(without_nan).collect(),
            tails: Vec::new(),
            sums: Vec::new(),
            sampled: false,
            extremes: Vec::new(),
        }
    }

    /// The cells of `feature`, if they were kept.
    pub fn values(&self, feature: usize) -> Vec<f64> {
        self.cells[feature].iter().map(|cell| cell.unwrap_or(f64::NAN)).collect()
    }

    /// What must be added to the cells of the `feature` at `position` for them to have its rare values.
    pub fn excesses(&self, position: usize, feature: &Feature) -> Vec<Excess> {
        match self.tails.get(position) {
            Some(_) if feature.levels().is_some() && feature.text.is_none() => {
                tails::of_categories(feature, &self.values(position))
            }
            found => found.cloned().unwrap_or_default(),
        }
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
        fn kept<T: Clone>(lists: &[Vec<T>], used: &[bool]) -> Vec<Vec<T>> {
            let is_narrow = used.len() <= NARROW;
            lists
                .iter()
                .zip(used)
                .map(|(list, &used)| if used || is_narrow { list.clone() } else { vec![] })
                .collect()
        }
        let (cells, tails) = (kept(&self.cells, used), kept(&self.tails, used));
        Self { cells, tails, sums: self.sums.clone(), extremes: self.extremes.clone(), ..*self }
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        for (own, other) in self.cells.iter_mut().zip(&other.cells).filter(|(own, _)| own.is_empty()) {
            own.extend(other.iter().cycle().take(self.rows));
        }
        for (own, other) in self.tails.iter_mut().zip(&other.tails).filter(|(own, _)| own.is_empty()) {
            own.clone_from(other);
        }
        self.sampled |= other.sampled;
    }

    pub(super) fn is_valid(&self, used: &[bool]) -> bool {
        let fits = |(cells, &used): (&Vec<_>, &bool)| cells.len() == self.rows || (!used && cells.is_empty());
        (1..=ROWS).contains(&self.rows)
            && self.extremes.iter().flatten().all(|&row| row < self.rows)
            && self.cells.len() == used.len()
            && self.sums.iter().flat_map(|sum| &sum.features).all(|&feature| feature < used.len())
            && self.cells.iter().zip(used).all(fits)
    }
}

fn without_nan(values: Vec<f64>) -> Vec<Option<f64>> {
    values.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect()
}
