//! How well a Gaussian process fits a block of rows, and the slopes of that.

use std::sync::OnceLock;

use faer::{
    Mat, Side,
    linalg::solvers::{DenseSolveCore, Llt, Solve},
};

use crate::{
    base::{
        data::Matrix,
        linear::{dot, product, view, view_mut, widen},
        simd::vectorised,
    },
    posterior::kriging::{Covariance, metric::squared_distances},
};

/// What a process is judged by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::refine) enum Criterion {
    /// The marginal likelihood, which makes the most of a few rows.
    Likelihood,
    /// The error of predicting each row from the others. It does not suppose the values to be normal, as the
    /// residuals of classes are not.
    LeftOut,
}

/// Some rows, and the process to judge on them.
pub(super) struct Block<'a> {
    pub points: Matrix,
    pub caps: &'a [f32],
    /// A column for each channel.
    pub values: Matrix,
    pub weights: Vec<f64>,
    pub noises: Vec<f64>,
    /// The covariance lies between these two, by this share of the way.
    pub ends: [Covariance; 2],
    pub share: f64,
}

/// A block with its covariance factored. Matrices lie column by column.
pub(super) struct Solved<'a> {
    pub block: Block<'a>,
    distances: Vec<f64>,
    /// e^−r for each of them.
    decays: Vec<f64>,
    factor: Llt<f64>,
    /// The loss alone does without it.
    inverse: OnceLock<Mat<f64>>,
    coefficients: Vec<f64>,
    /// The likeliest variance of the process.
    variance: f64,
}

/// The slopes of a [`Criterion`], in the units of a negative log likelihood.
pub(super) struct Slopes {
    /// In each coordinate of each point, for the axes that are numbers.
    pub points: Vec<Vec<f64>>,
    /// In the log scale of each axis.
    pub scales: Vec<f64>,
    /// In the log of a factor on all the noises.
    pub noise: f64,
    /// In [`Block::share`].
    pub share: f64,
}

impl<'a> Block<'a> {
    /// None if the covariance is singular.
    pub fn solve(self) -> Option<Solved<'a>> {
        let (count, between) = (self.points.rows(), Covariance::between(self.ends, self.share));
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
        let mut covariance = Mat::<f64>::zeros(count, count);
        for column in 0..count {
            covariance[(column, column)] = 1.0 + self.noises[column];
            for row in column + 1..count {
                let (distance, decay) =
                    (distances[column * count + row], (-distances[column * count + row]).exp());
                (decays[column * count + row], decays[row * count + column]) = (decay, decay);
                covariance[(row, column)] = between.polynomial(distance) * decay;
            }
        }
        let factor = covariance.llt(Side::Lower).ok()?;
        let values = widen(self.values.values());
        let mut coefficients = values.clone();
        factor.solve_in_place(view_mut(&mut coefficients, count));
        let variance = (dot(&values, &coefficients) / values.len() as f64).max(1e-30);
        Some(Solved {
            block: self,
            distances,
            decays,
            factor,
            inverse: OnceLock::new(),
            coefficients,
            variance,
        })
    }
}

impl Solved<'_> {
    /// The negative log likelihood at the likeliest variance, up to a constant.
    pub fn loss(&self) -> f64 {
        let (rows, channels) = (self.block.values.rows(), self.block.values.columns());
        let log_determinant = 2.0 * (0..rows).map(|at| self.factor.L()[(at, at)].ln()).sum::<f64>();
        channels as f64 * (rows as f64 * self.variance.ln() + log_determinant) / 2.0
    }

    fn inverse(&self) -> &Mat<f64> {
        self.inverse.get_or_init(|| self.factor.inverse())
    }

    /// The variance of the process, or the mean square of the errors.
    pub fn variance(&self, criterion: Criterion) -> f64 {
        match criterion {
            Criterion::Likelihood => self.variance,
            Criterion::LeftOut => {
                let squares = self.squared_errors();
                (dot(&squares, &self.block.weights) / self.coefficients.len() as f64).max(1e-30)
            }
        }
    }

    /// For each row, the sum over channels of the squared error of predicting it from the others.
    fn squared_errors(&self) -> Vec<f64> {
        let (inverse, count) = (self.inverse(), self.block.points.rows());
        let coefficients = view(&self.coefficients, count);
        (0..count).map(|row| coefficients.row(row).squared_norm_l2() / inverse[(row, row)].powi(2)).collect()
    }

    /// The slope of the `criterion` in each covariance.
    fn pulls(&self, criterion: Criterion, variance: f64) -> Vec<f64> {
        let (inverse, count) = (self.inverse(), self.block.points.rows());
        let coefficients = view(&self.coefficients, count);
        let channels = coefficients.ncols();
        if criterion == Criterion::Likelihood {
            let mut pulls = product(coefficients, coefficients.transpose());
            for (column, pulls) in pulls.chunks_exact_mut(count).enumerate() {
                for (pull, inverse) in pulls.iter_mut().zip(inverse.col_as_slice(column)) {
                    *pull = (channels as f64 * inverse - *pull / variance) / 2.0;
                }
            }
            return pulls;
        }
        // An error is its coefficient over the inverse's diagonal, and a covariance moves both.
        let (squares, by) =
            (self.squared_errors(), |row: usize| self.block.weights[row] / inverse[(row, row)]);
        let errors =
            Mat::from_fn(count, channels, |row, at| by(row) * coefficients[(row, at)] / inverse[(row, row)]);
        let crossed =
            product(view(&product(inverse.as_ref(), errors.as_ref()), count), coefficients.transpose());
        let sizes: Vec<f64> = (0..count).map(|row| by(row) * squares[row]).collect();
        let sized = Mat::from_fn(count, count, |row, column| inverse[(row, column)] * sizes[column]);
        let mut pulls = product(sized.as_ref(), inverse.as_ref());
        for (column, pulls) in pulls.chunks_exact_mut(count).enumerate() {
            for (row, pull) in pulls.iter_mut().enumerate() {
                *pull = (*pull - (crossed[column * count + row] + crossed[row * count + column]) / 2.0)
                    / variance;
            }
        }
        pulls
    }

    /// The slopes at this [`variance`](Self::variance). Only the first `mixed` axes get those in the points.
    pub fn slopes(&self, criterion: Criterion, variance: f64, mixed: usize) -> Slopes {
        let Block { points, caps, noises, ends, share, .. } = &self.block;
        let covariance = Covariance::between(*ends, *share);
        let (count, mut pulls) = (points.rows(), self.pulls(criterion, variance));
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
                    slopes.noise += pulls[row] * noises[row];
                    let pairs = || self.distances[row * count..].iter().zip(&self.decays[row * count..]);
                    terms.iter_mut().zip(pairs()).for_each(|(term, (r, decay))| {
                        *term = (ends[1].polynomial(*r) - ends[0].polynomial(*r)) * decay
                    });
                    slopes.share += dot(pulls, &terms);
                    // From the slope in each covariance to that in each squared distance.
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
        let (noises, ends) =
            (vec![0.2 * f64::from(noise).exp(); 20], [Covariance::ROUGH, Covariance::SMOOTH]);
        let weights = (0..20).map(|row| 0.5 + f64::from(row % 3)).collect();
        Block { points, caps, values, weights, noises, ends, share: (0.4 + share).into() }.solve().unwrap()
    }

    #[test]
    fn slopes_are_those_of_the_criterion() {
        for criterion in [Criterion::Likelihood, Criterion::LeftOut] {
            let loss = |block: Solved| match criterion {
                Criterion::Likelihood => block.loss(),
                Criterion::LeftOut => 20.0 * block.variance(criterion).ln(),
            };
            let caps = &mut [0.0; 3];
            let block = solved(caps, 0, 0.0);
            let Slopes { points, scales, noise, share } =
                block.slopes(criterion, block.variance(criterion), 1);
            for (thing, slope) in [points[0][7], scales[1], scales[2], noise, share].into_iter().enumerate() {
                let [low, high] = [-0.005, 0.005].map(|change| loss(solved(caps, thing, change)));
                let is_near = ((high - low) / 0.01 - slope).abs() < 2e-3 * (1.0 + slope.abs());
                assert!(is_near, "{criterion:?}, {thing}: {slope}");
            }
        }
    }

    #[test]
    fn an_error_is_that_of_a_process_without_the_row() {
        let caps = &mut [0.0; 3];
        let whole = solved(caps, 0, 0.0);
        let Block { points, caps, values, weights, noises, ends, share } = &whole.block;
        let covariance = Covariance::between(*ends, *share);
        let kept: Vec<usize> = (0..19).collect();
        let (points, own) = (points.select_rows(&kept), values.select_rows(&kept));
        let (weights, noises) = (weights[..19].to_vec(), noises[..19].to_vec());
        let rest =
            Block { points, caps, values: own, weights, noises, ends: *ends, share: *share }.solve().unwrap();
        let covariances: Vec<f64> =
            whole.distances[19 * 20..][..19].iter().map(|&it| covariance.at(it)).collect();
        let square = |channel: usize| {
            (dot(&covariances, &rest.coefficients[19 * channel..][..19])
                - f64::from(values.column(channel)[19]))
            .powi(2)
        };
        assert!((whole.squared_errors()[19] - square(0) - square(1)).abs() < 1e-9);
    }
}
