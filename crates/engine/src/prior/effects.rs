//! Main effects: fixed shapes of one column that add straight to the mean, beside the network.
//!
//! Each is one coefficient of a linear model, so a move can integrate it out and weigh every column at once. A column
//! is included if its gate is open or any of its effects is on.

use std::ops::Range;

use super::scores::mid_ranks;
use crate::{
    base::{data::InputKind, sort::sortable},
    likelihood::Likelihood,
};

/// For a column that is included, the prior odds of its open gate. Those of its effects follow.
pub(crate) const GATE_ODDS: f64 = 2.0;
const LINE_ODDS: f64 = 0.5;
const CURVE_ODDS: f64 = 0.1;
/// All the categories of a column share these.
const CATEGORY_ODDS: f64 = 0.8;
const MOST_DEGREE: usize = 3;
const MOST_CATEGORIES: usize = 8;

/// One shape of one column.
#[derive(Clone, Debug)]
pub struct Regressor {
    /// The input node that gives its values.
    pub node: usize,
    /// The prior odds of each of its coefficients, in a column that is included anyway.
    pub odds: f64,
    /// The prior standard deviation of a coefficient.
    pub size: f32,
    /// Its coefficient for the first output that decides a mean. Those for the others follow.
    pub parameter: usize,
}

/// The main effects of a table. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// For each column.
    pub columns: Vec<Vec<Regressor>>,
    /// For each output that decides a mean, the parameter of its bias.
    pub intercepts: Vec<usize>,
}

impl Effects {
    /// The regressors of `column`.
    pub fn of(&self, column: usize) -> &[Regressor] {
        self.columns.get(column).map_or(&[], Vec::as_slice)
    }

    /// The same, in runs that differ only in size.
    pub fn by_shape(&self, column: usize) -> impl Iterator<Item = &[Regressor]> {
        self.of(column).chunk_by(|a, b| a.node == b.node)
    }

    /// The coefficients of `regressor`.
    pub fn parameters(&self, regressor: &Regressor) -> Range<usize> {
        regressor.parameter..regressor.parameter + self.intercepts.len()
    }

    /// How many effects of `column` are on, among the `values` of all parameters.
    pub fn count(&self, column: usize, values: &[f32]) -> usize {
        let coefficients = self.of(column).iter().flat_map(|regressor| &values[self.parameters(regressor)]);
        coefficients.filter(|&&value| value != 0.0).count()
    }

    /// The factor on the odds of the first part of `column` to come on, where columns are included at this `rate`.
    ///
    /// The parts of an included column are independent, but for the condition that one is on.
    pub fn entry_factor(&self, column: usize, rate: f64) -> f64 {
        let ways = |regressor: &Regressor| (1.0 + regressor.odds).powi(self.intercepts.len() as i32);
        let ways = (1.0 + GATE_ODDS) * self.of(column).iter().map(ways).product::<f64>();
        rate / (1.0 - rate) / (ways - 1.0)
    }
}

/// The prior sizes at which each shape is on offer.
///
/// A long table also gets a faint one, of a few standard errors. Without it a doubtful column would mostly be in
/// through its gate, which takes far longer to open and close.
pub(super) fn sizes(rows: usize, heads: &[Likelihood]) -> Vec<f32> {
    // Log odds range more widely than a standardised number or a log mean.
    let usual = if heads.iter().any(Likelihood::is_classes) { 1.0 } else { 0.5 };
    let share = 10.0 / (rows as f32).sqrt();
    if share < 0.4 { vec![usual, share * usual] } else { vec![usual] }
}

/// The shapes of an input with this share of the rows at each knot, and their odds. A plain number has no knots.
pub(crate) fn shapes(kind: InputKind, shares: &[f32]) -> Vec<(Vec<f32>, f64)> {
    match kind {
        InputKind::Number => vec![(Vec::new(), LINE_ODDS)],
        InputKind::Position { .. } => {
            polynomials(shares).into_iter().map(|knots| (knots, CURVE_ODDS)).collect()
        }
        InputKind::Level { levels } => {
            // The last stands for unknown categories. No row could speak against a flag that none of them has.
            let mut commonest: Vec<usize> = (0..levels - 1).collect();
            commonest.sort_by_cached_key(|&it| sortable(-shares[it]));
            commonest.truncate(MOST_CATEGORIES);
            let flag = |level: usize| (0..levels).map(|it| f32::from(it == level) - shares[level]).collect();
            commonest.iter().map(|&level| (flag(level), CATEGORY_ODDS / commonest.len() as f64)).collect()
        }
    }
}

/// The first orthonormal polynomials in the mid-rank, without the constant.
fn polynomials(shares: &[f32]) -> Vec<Vec<f32>> {
    let ranks: Vec<f32> = mid_ranks(shares).into_iter().map(|rank| rank - 0.5).collect();
    let inner = |a: &[f32], b: &[f32]| (0..shares.len()).map(|at| shares[at] * a[at] * b[at]).sum::<f32>();
    let mut basis = vec![vec![1.0; shares.len()]];
    for degree in 0..MOST_DEGREE.min(shares.len() - 1) {
        let mut next: Vec<f32> = basis[degree].iter().zip(&ranks).map(|(value, rank)| value * rank).collect();
        for earlier in &basis {
            let along = inner(&next, earlier);
            next.iter_mut().zip(earlier).for_each(|(value, earlier)| *value -= along * earlier);
        }
        let length = inner(&next, &next).sqrt();
        basis.push(next.iter().map(|value| value / length).collect());
    }
    basis.split_off(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_flag_stands_for_the_unknown_category() {
        let flags = shapes(InputKind::Level { levels: 4 }, &[0.3, 0.3, 0.3, 0.1]);
        assert!(flags.len() == 3 && flags.iter().all(|(knots, _)| knots[3] < 0.0), "{flags:?}");
    }

    #[test]
    fn the_polynomials_are_orthonormal_under_uneven_shares() {
        let shares = [0.5, 0.05, 0.05, 0.3, 0.1];
        let basis = [vec![vec![1.0; 5]], polynomials(&shares)].concat();
        assert_eq!((basis.len(), polynomials(&[0.2, 0.3, 0.5]).len()), (4, 2));
        for (a, b) in (0..16).map(|pair| (pair / 4, pair % 4)) {
            let inner: f32 = (0..5).map(|at| shares[at] * basis[a][at] * basis[b][at]).sum();
            assert!((inner - f32::from(a == b)).abs() < 1e-5, "{a} and {b}: {inner}");
        }
    }
}
