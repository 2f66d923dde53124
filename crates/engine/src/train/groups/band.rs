//! Linear equations in which each unknown meets only its neighbours.

use std::ops::Range;

/// How far apart two unknowns that meet may be.
const WIDTH: usize = 4;

/// One row of a root of a precision matrix: under the prior, this sum is standard normal.
#[derive(Clone, Copy)]
pub(super) struct Innovation(pub [(u32, f64); 3]);

impl Innovation {
    pub fn of(&self, unknowns: &[f64]) -> f64 {
        self.0.iter().map(|&(at, factor)| factor * unknowns[at as usize]).sum()
    }

    /// Adds its factors, so many `times`, to `sums`.
    pub fn spread(&self, times: f64, sums: &mut [f64]) {
        self.0.iter().for_each(|&(at, factor)| sums[at as usize] += times * factor);
    }
}

/// The factors L D Lᵀ of a precision. Each row has the reciprocal of its entry of D, and then L going left.
#[derive(Default)]
pub(super) struct Band(Vec<[f64; WIDTH + 1]>);

impl Band {
    /// That of the sum of the squares of `terms`.
    pub fn new(unknowns: usize, terms: impl Iterator<Item = Innovation>) -> Self {
        let mut rows = vec![[0.0; WIDTH + 1]; unknowns];
        for Innovation(terms) in terms {
            for (a, of_a) in terms {
                terms
                    .iter()
                    .filter(|b| b.0 <= a)
                    .for_each(|&(b, of_b)| rows[a as usize][(a - b) as usize] += of_a * of_b);
            }
        }
        for at in 0..unknowns {
            let (mut own, reach) = (rows[at], WIDTH.min(at));
            for left in (1..=reach).rev() {
                own[left] -=
                    (left + 1..=reach).map(|far| own[far] * rows[at - left][far - left]).sum::<f64>();
            }
            let mut pivot = own[0];
            for left in 1..=reach {
                pivot -= own[left] * own[left] * rows[at - left][0];
                own[left] *= rows[at - left][0];
            }
            // Rounding can leave nothing of a precision that is tiny beside its neighbours'.
            own[0] = pivot.max(1e-15 * own[0]).recip();
            rows[at] = own;
        }
        Self(rows)
    }

    /// Divides `values`, which stand for the unknowns `among` these, by the precision. With standard normal `noise`,
    /// the result has the inverse of that as its covariance.
    pub fn solve(&self, among: Range<usize>, values: &mut [f64], mut noise: Option<&mut dyn FnMut() -> f64>) {
        let rows = &self.0[among];
        for (at, row) in rows.iter().enumerate() {
            values[at] -= (1..=WIDTH.min(at)).map(|left| row[left] * values[at - left]).sum::<f64>();
        }
        for (value, row) in values.iter_mut().zip(rows) {
            *value = *value * row[0] + noise.as_mut().map_or(0.0, |noise| noise() * row[0].sqrt());
        }
        for (at, row) in rows.iter().enumerate().rev() {
            (1..=WIDTH.min(at)).for_each(|left| values[at - left] -= row[left] * values[at]);
        }
    }
}
