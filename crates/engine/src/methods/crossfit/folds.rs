//! Which fits learn from each row, and which one scores it.

use rand::seq::SliceRandom;

use super::LANES;
use crate::base::random::random;

/// The lane of the fit to every row. Each of the others holds out a fold.
pub(super) const WHOLE: usize = LANES - 1;

/// The folds of a table. They depend on no seed, so that models to be merged agree on them.
#[derive(Clone, Debug)]
pub struct Folds {
    /// For each row, the lane that scores it.
    pub(super) own: Vec<u8>,
    /// For each row, the set of related rows that it is in, which is numbered below the count of rows.
    pub(super) units: Vec<usize>,
    /// So many of the first folds are periods, latest first, from which no fit of earlier rows may learn.
    periods: u8,
}

impl Folds {
    /// Folds that keep together the rows of each of `units`, which are numbered below the count of rows.
    pub fn of_units(units: Vec<usize>) -> Self {
        let mut order = units.clone();
        order.sort_unstable();
        order.dedup();
        order.shuffle(&mut random(0, 0));
        let mut folds = vec![0; units.len()];
        order.into_iter().enumerate().for_each(|(place, unit)| folds[unit] = (place % WHOLE) as u8);
        Self { own: units.iter().map(|&unit| folds[unit]).collect(), units, periods: 0 }
    }

    /// Folds that are stretches of `times`. The first start at these `cuts`, latest first, and are scored from earlier
    /// rows alone.
    pub fn of_times(times: &[f64], cuts: &[f64]) -> Self {
        let mut earlier: Vec<f64> =
            times.iter().copied().filter(|time| cuts.iter().all(|cut| time < cut)).collect();
        earlier.sort_unstable_by(f64::total_cmp);
        let fold = |time: &f64| {
            let stretch = || (WHOLE - cuts.len()) * earlier.partition_point(|it| it < time) / earlier.len();
            cuts.iter().position(|cut| time >= cut).unwrap_or_else(|| cuts.len() + stretch()) as u8
        };
        let (own, units) = (times.iter().map(fold).collect(), (0..times.len()).collect());
        Self { own, units, periods: cuts.len() as u8 }
    }

    /// Whether the fit in `lane` learns from `row`.
    pub(super) fn learns(&self, lane: usize, row: usize) -> bool {
        let (lane, own) = (lane as u8, self.own[row]);
        lane == WHOLE as u8 || (own != lane && (own >= self.periods || own > lane))
    }
}
