//! A linear model with standard normal coefficients, which are integrated out while its members come and go.

use std::collections::HashMap;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::design::{Design, Term};
use crate::base::{math, random::Random, simd::vectorised};

/// Weights are summed in runs of this many, which the processor overlaps.
const LANES: usize = 16;

/// One row of the Cholesky factor of the members' precision, carried on over all columns of the design.
struct Row {
    member: usize,
    factor: Vec<f64>,
    pull: f64,
}

/// The posterior under the loss Σ (curvature × f² / 2 − pull × f), where f is the sum of the members.
pub(super) struct Regression<'a> {
    design: &'a Design,
    curvatures: &'a [f64],
    /// For each shape that has been a member, its weighted products with every shape.
    products: HashMap<usize, Vec<f64>>,
    rows: Vec<Row>,
    /// The member that left last, which is the likeliest to come back.
    spare: Option<Row>,
    /// For each column, were it to join: the precision of its coefficient, and that times its mean.
    pub(super) precisions: Vec<f64>,
    pulls: Vec<f64>,
}

impl<'a> Regression<'a> {
    /// The model with no members.
    pub(super) fn new(design: &'a Design, curvatures: &'a [f64], pulls: &[f64]) -> Self {
        let (squares, pulls) = (design.sums(curvatures, |cell| cell * cell), design.sums(pulls, |cell| cell));
        let precisions = design.terms.iter().map(|it| 1.0 + it.size * it.size * squares[it.shape]).collect();
        let pulls = design.terms.iter().map(|it| it.size * pulls[it.shape]).collect();
        Self {
            design,
            curvatures,
            products: HashMap::new(),
            rows: Vec::new(),
            spare: None,
            precisions,
            pulls,
        }
    }

    pub(super) fn size(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn add(&mut self, member: usize) {
        let row = self.spare.take().filter(|row| row.member == member).unwrap_or_else(|| self.row(member));
        self.account(&row, -1.0);
        self.rows.push(row);
    }

    /// Takes out the member at this `place`, and names it. The members before it keep their places.
    pub(super) fn remove(&mut self, place: usize) -> usize {
        // Givens rotations carry it to the end, where it affects no other row.
        for place in place..self.rows.len() - 1 {
            let [upper, lower] = &mut self.rows[place..place + 2] else { unreachable!() };
            let (a, b) = (upper.factor[lower.member], lower.factor[lower.member]);
            let (cosine, sine) = (a / a.hypot(b), b / a.hypot(b));
            let rotate =
                |a: &mut f64, b: &mut f64| (*a, *b) = (cosine * *a + sine * *b, sine * *a - cosine * *b);
            upper.factor.iter_mut().zip(&mut lower.factor).for_each(|(a, b)| rotate(a, b));
            rotate(&mut upper.pull, &mut lower.pull);
            std::mem::swap(&mut upper.member, &mut lower.member);
        }
        let row = self.rows.pop().expect("it has a member at that place");
        self.account(&row, 1.0);
        self.spare.insert(row).member
    }

    /// Draws a column to join by its Bayes factor times its prior odds, against no column at odds of 1.
    pub(super) fn choose(&self, log_odds: &[f64], against: f64, random: &mut Random) -> Option<usize> {
        let (mut weights, none) = (vec![0.0; log_odds.len().next_multiple_of(LANES)], against.ln());
        let most = vectorised(
            #[inline(always)]
            || {
                let columns = || self.precisions.iter().zip(&self.pulls).zip(log_odds);
                let gain = |((precision, pull), odds): ((&f64, &f64), &f64)| {
                    odds + 0.5 * pull * pull / floored(*precision)
                };
                let mut gains = vec![none; weights.len()];
                gains.iter_mut().zip(columns()).for_each(|(it, column)| *it = gain(column));
                let mut most = [none; LANES];
                for gains in gains.as_chunks::<LANES>().0 {
                    most =
                        std::array::from_fn(
                            |lane| if gains[lane] > most[lane] { gains[lane] } else { most[lane] },
                        );
                }
                let most = most.into_iter().fold(none, f64::max);
                for ((weight, gain), &precision) in weights.iter_mut().zip(&gains).zip(&self.precisions) {
                    // The bound keeps a weight from going subnormal.
                    *weight = math::exp(math::at_least((gain - most) as f32, -60.0))
                        / (floored(precision) as f32).sqrt();
                }
                most
            },
        );
        let sums: Vec<f64> =
            weights.as_chunks::<LANES>().0.iter().map(|it| it.iter().sum::<f32>().into()).collect();
        let mut left = random.random::<f64>() * (sums.iter().sum::<f64>() + (none - most).exp());
        let mut reaches = |weight: f64| {
            left < weight || {
                left -= weight;
                false
            }
        };
        let first = LANES * sums.iter().position(|&sum| reaches(sum))?;
        weights[first..][..LANES].iter().position(|&weight| reaches(weight.into())).map(|lane| first + lane)
    }

    /// The members, each with a draw of its coefficient.
    pub(super) fn draw(&self, random: &mut Random) -> Vec<(usize, f32)> {
        let mut drawn: Vec<(usize, f64)> = Vec::new();
        for row in self.rows.iter().rev() {
            let later: f64 = drawn.iter().map(|&(member, value)| row.factor[member] * value).sum();
            let noise: f64 = random.sample(StandardNormal);
            drawn.push((row.member, (row.pull + noise - later) / row.factor[row.member]));
        }
        drawn.into_iter().map(|(member, value)| (member, value as f32)).collect()
    }

    fn row(&mut self, member: usize) -> Row {
        let (design, Term { shape, size }) = (self.design, self.design.terms[member]);
        let products = self.products.entry(shape).or_insert_with(|| {
            let cells = self.curvatures.iter().zip(design.shape(shape));
            design.sums(&cells.map(|(by, &cell)| by * f64::from(cell)).collect::<Vec<_>>(), |cell| cell)
        });
        let mut factor: Vec<f64> =
            design.terms.iter().map(|it| size * it.size * products[it.shape]).collect();
        for row in &self.rows {
            let along = row.factor[member];
            factor.iter_mut().zip(&row.factor).for_each(|(own, earlier)| *own -= along * earlier);
        }
        let root = floored(self.precisions[member]).sqrt();
        factor.iter_mut().for_each(|entry| *entry *= root.recip());
        factor[member] = root;
        self.rows.iter().for_each(|row| factor[row.member] = 0.0);
        Row { member, factor, pull: self.pulls[member] / root }
    }

    fn account(&mut self, row: &Row, sign: f64) {
        for ((precision, pull), entry) in self.precisions.iter_mut().zip(&mut self.pulls).zip(&row.factor) {
            *precision += sign * entry * entry;
            *pull += sign * entry * row.pull;
        }
    }
}

/// The prior alone gives a precision of 1, so anything less is rounding.
#[inline(always)]
fn floored(precision: f64) -> f64 {
    if precision > 1.0 { precision } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use faer::{Mat, linalg::solvers::DenseSolveCore};

    use super::*;
    use crate::base::random::random;

    const ROWS: usize = 37;

    #[test]
    fn after_any_comings_and_goings_it_agrees_with_a_plain_inverse() {
        let random = &mut random(0, 0);
        let mut design = Design { rows: ROWS, ..Design::default() };
        for sizes in [&[2.0][..], &[1.0, 0.3], &[0.5], &[1.0, 0.1]] {
            design.push((0..ROWS).map(|_| random.random_range(-1.0..2.0)), sizes.iter().copied());
        }
        let curvatures: Vec<f64> = (0..ROWS).map(|_| random.random_range(0.0..9.0)).collect();
        let pulls: Vec<f64> = (0..ROWS).map(|_| random.random_range(-3.0..3.0)).collect();
        let cell = |row: usize, column: usize| {
            let Term { shape, size } = design.terms[column];
            size * f64::from(design.shape(shape)[row])
        };
        let mut regression = Regression::new(&design, &curvatures, &pulls);
        for _ in 0..200 {
            let column = random.random_range(0..6);
            if let Some(place) = regression.rows.iter().position(|row| row.member == column) {
                assert_eq!(regression.remove(place), column);
                continue;
            }
            let all: Vec<usize> =
                std::iter::once(column).chain(regression.rows.iter().map(|it| it.member)).collect();
            let inner =
                |a, b| (0..ROWS).map(|row| curvatures[row] * cell(row, a) * cell(row, b)).sum::<f64>();
            let precision =
                Mat::from_fn(all.len(), all.len(), |a, b| inner(all[a], all[b]) + f64::from(a == b));
            let covariance = precision.partial_piv_lu().inverse();
            let pull = |column| (0..ROWS).map(|row| pulls[row] * cell(row, column)).sum::<f64>();
            let mean: f64 = (0..all.len()).map(|at| covariance[(0, at)] * pull(all[at])).sum();
            assert!((regression.precisions[column] * covariance[(0, 0)] - 1.0).abs() < 1e-9);
            assert!((regression.pulls[column] / regression.precisions[column] - mean).abs() < 1e-9);
            regression.add(column);
        }
    }
}
