//! The marginal likelihood of a block of rows under a Gaussian process, and its slopes.

use faer::{Side, linalg::solvers::DenseSolveCore};

use crate::{
    base::{
        data::Matrix,
        linear::{dot, product, view, widen},
        simd::vectorised,
    },
    posterior::process::{Covariance, metric::squared_distances},
};

/// Some rows, and the process to judge on them.
pub(super) struct Block<'a> {
    pub points: Matrix,
    pub caps: &'a [f32],
    /// A column for each channel.
    pub values: Matrix,
    pub noises: Vec<f64>,
    pub covariance: Covariance,
}

/// A block with its covariance inverted. Matrices lie column by column.
pub(super) struct Solved<'a> {
    pub block: Block<'a>,
    distances: Vec<f64>,
    /// e^−r for each of them.
    decays: Vec<f64>,
    inverse: faer::Mat<f64>,
    coefficients: Vec<f64>,
    log_determinant: f64,
    /// The likeliest variance of the process.
    pub variance: f64,
}

/// The slopes of the negative log likelihood.
pub(super) struct Slopes {
    /// In each coordinate of each point, for the axes that are numbers.
    pub points: Vec<Vec<f64>>,
    /// In the log scale of each axis.
    pub scales: Vec<f64>,
    /// In the log of a factor on all the noises.
    pub noise: f64,
    /// In the share of [`Covariance::mixed`].
    pub share: f64,
}

impl<'a> Block<'a> {
    /// None if the covariance is singular.
    pub fn solve(self) -> Option<Solved<'a>> {
        let count = self.points.rows();
        let (mut distances, mut decays) = (vec![0.0; count * count], vec![1.0; count * count]);
        vectorised(
            #[inline(always)]
            || {
                for (row, own) in distances.chunks_exact_mut(count).enumerate() {
                    squared_distances(&self.points, self.caps, self.points.row(row), own);
                    own.iter_mut().for_each(|square| *square = square.sqrt());
                }
            },
        );
        let mut covariance = faer::Mat::<f64>::zeros(count, count);
        for column in 0..count {
            covariance[(column, column)] = 1.0 + self.noises[column];
            for row in column + 1..count {
                let (distance, decay) =
                    (distances[column * count + row], (-distances[column * count + row]).exp());
                (decays[column * count + row], decays[row * count + column]) = (decay, decay);
                covariance[(row, column)] = self.covariance.polynomial(distance) * decay;
            }
        }
        let factor = covariance.llt(Side::Lower).ok()?;
        let log_determinant = 2.0 * (0..count).map(|at| factor.L()[(at, at)].ln()).sum::<f64>();
        let (inverse, values) = (factor.inverse(), widen(self.values.values()));
        let coefficients = product(inverse.as_ref(), view(&values, count));
        let variance = (dot(&values, &coefficients) / values.len() as f64).max(1e-30);
        Some(Solved { block: self, distances, decays, inverse, coefficients, log_determinant, variance })
    }
}

impl Solved<'_> {
    /// The negative log likelihood at the likeliest variance, up to a constant.
    pub fn loss(&self) -> f64 {
        let values = &self.block.values;
        values.columns() as f64 * (values.rows() as f64 * self.variance.ln() + self.log_determinant) / 2.0
    }

    /// The slopes where the process has this `variance`. Only the first `mixed` axes get those in the points.
    pub fn slopes(&self, variance: f64, mixed: usize) -> Slopes {
        let Block { points, caps, values, noises, covariance } = &self.block;
        let (count, channels) = (points.rows(), values.columns() as f64);
        let coefficients = view(&self.coefficients, count);
        let mut pulls = product(coefficients, coefficients.transpose());
        let mut slopes = Slopes {
            points: vec![vec![0.0; count]; mixed],
            scales: vec![0.0; caps.len()],
            noise: 0.0,
            share: 0.0,
        };
        let mut terms = vec![0.0; count];
        vectorised(
            #[inline(always)]
            || {
                for (row, pulls) in pulls.chunks_exact_mut(count).enumerate() {
                    // First the slope in each covariance, and then that in each squared distance.
                    for (pull, inverse) in pulls.iter_mut().zip(self.inverse.col_as_slice(row)) {
                        *pull = (channels * inverse - *pull / variance) / 2.0;
                    }
                    slopes.noise += pulls[row] * noises[row];
                    let pairs = || self.distances[row * count..].iter().zip(&self.decays[row * count..]);
                    terms
                        .iter_mut()
                        .zip(pairs())
                        .for_each(|(term, (r, decay))| *term = r * (1.0 + r / 3.0) * decay);
                    slopes.share += dot(pulls, &terms);
                    pulls
                        .iter_mut()
                        .zip(pairs())
                        .for_each(|(pull, (&r, decay))| *pull *= covariance.slope(r) * decay);
                    for (axis, &cap) in caps.iter().enumerate() {
                        let (others, cap) = (points.column(axis), f64::from(cap));
                        let gaps = terms
                            .iter_mut()
                            .zip(others)
                            .map(|(term, &it)| (term, f64::from(others[row] - it)));
                        if axis < mixed {
                            gaps.for_each(|(term, gap)| *term = gap);
                            slopes.points[axis][row] = 4.0 * dot(pulls, &terms);
                        } else {
                            gaps.for_each(|(term, gap)| {
                                *term = if gap * gap < cap { gap * gap } else { cap }
                            });
                            slopes.scales[axis] += 2.0 * dot(pulls, &terms);
                        }
                    }
                }
            },
        );
        slopes
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::random::random;

    /// Three axes of which the last is a category, after a `change` to one of five things.
    fn solved(caps: &mut [f32; 3], thing: usize, change: f32) -> Solved<'_> {
        let (random, [point, number, category, noise, share]) =
            (&mut random(1, 0), std::array::from_fn(|at| if at == thing { change } else { 0.0 }));
        let mut points = Matrix::from_fn(20, 3, |row, axis| match axis {
            0 => random.random_range(-2.0..2.0),
            1 => random.random_range(-2.0..2.0) * number.exp(),
            _ => (row % 3) as f32 * 5.0,
        });
        points.column_mut(0)[7] += point;
        *caps = [1e30, 1e30, 0.6 * (2.0 * category).exp()];
        let values = Matrix::from_fn(20, 2, |_, _| random.random_range(-1.0..1.0));
        let (noises, covariance) =
            (vec![0.2 * f64::from(noise).exp(); 20], Covariance::mixed((0.4 + share).into()));
        Block { points, caps, values, noises, covariance }.solve().unwrap()
    }

    #[test]
    fn slopes_are_those_of_the_loss() {
        let caps = &mut [0.0; 3];
        let block = solved(caps, 0, 0.0);
        let Slopes { points, scales, noise, share } = block.slopes(block.variance, 1);
        for (thing, slope) in [points[0][7], scales[1], scales[2], noise, share].into_iter().enumerate() {
            let [low, high] = [-0.005, 0.005].map(|change| solved(caps, thing, change).loss());
            assert!(((high - low) / 0.01 - slope).abs() < 2e-3 * (1.0 + slope.abs()), "{thing}: {slope}");
        }
    }
}
