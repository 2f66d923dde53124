//! A Gaussian process as a linear model in random Fourier features. Like Bach's F₂, it is a ridge on random units.

use std::ops::Range;

use super::{Field, Metric};
use crate::base::{data::Matrix, math::cos_turns, simd::vectorised};

/// The features of a row: the cosine of each frequency, the sine of each, and then the coordinates of its point.
#[derive(Clone, Debug, PartialEq)]
pub struct Basis {
    /// From inputs to points. It has no axis that is a category.
    pub metric: Metric,
    /// In turns: a row for each frequency, and a column for each axis.
    pub frequencies: Matrix,
}

impl Basis {
    /// The number of features.
    pub fn size(&self) -> usize {
        2 * self.frequencies.rows() + self.frequencies.columns()
    }

    /// Calls `visit` with the place and the features of each of `points`.
    #[inline(always)]
    pub(crate) fn for_each(&self, points: &Matrix, mut visit: impl FnMut(usize, &[f32])) {
        let (count, mut features) = (self.frequencies.rows(), vec![0.0; self.size()]);
        for row in 0..points.rows() {
            let (cosines, rest) = features.split_at_mut(count);
            let (sines, point) = rest.split_at_mut(count);
            cosines.fill(0.0);
            for (axis, (own, at)) in point.iter_mut().zip(points.row(row)).enumerate() {
                *own = at;
                cosines.iter_mut().zip(self.frequencies.column(axis)).for_each(|(sum, it)| *sum += it * at);
            }
            for (cosine, sine) in cosines.iter_mut().zip(sines) {
                (*cosine, *sine) = (cos_turns(*cosine), cos_turns(*cosine - 0.25));
            }
            visit(row, &features);
        }
    }
}

/// The posterior of the linear model.
#[derive(Clone, Debug, PartialEq)]
pub struct Features {
    /// What it is linear in.
    pub basis: Basis,
    /// A row for each feature. A column for each channel's mean, and then for each of the [`Field::errors`].
    pub coefficients: Matrix,
    /// For each channel, the variance of the process.
    pub variances: Vec<f32>,
}

impl Features {
    /// The field at `rows` of `x`. Nothing is unknown in one without errors.
    pub fn at(&self, x: &Matrix, rows: Range<usize>, with_errors: bool) -> Field {
        let (count, channels) = (rows.len(), self.variances.len());
        let errors = if with_errors { self.coefficients.columns() - channels } else { 0 };
        let mut field = Field {
            points: self.basis.metric.points(x, rows),
            means: Matrix::zeros(count, channels),
            variances: Matrix::from_fn(count, channels, |_, channel| self.variances[channel]),
            unknown: vec![0.0; count],
            errors: Matrix::zeros(count, errors),
        };
        let (means, found, unknown) =
            (field.means.values_mut(), field.errors.values_mut(), &mut field.unknown);
        vectorised(
            #[inline(always)]
            || {
                self.basis.for_each(
                    &field.points,
                    #[inline(always)]
                    |row, features| {
                        for channel in 0..channels {
                            means[channel * count + row] = dot(features, self.coefficients.column(channel));
                        }
                        for at in 0..errors {
                            let error = dot(features, self.coefficients.column(channels + at));
                            found[at * count + row] = error;
                            unknown[row] += error * error / errors as f32;
                        }
                    },
                );
            },
        );
        field
    }

    /// About what one row costs, in links of a network.
    pub fn cost(&self) -> usize {
        self.basis.size() * (self.coefficients.columns() + self.basis.frequencies.columns() / 2 + 10)
    }

    pub(crate) fn is_valid(&self) -> bool {
        let Self { basis, coefficients, variances } = self;
        basis.frequencies.columns() == basis.metric.axes.len()
            && coefficients.rows() == basis.size()
            && coefficients.columns() >= variances.len()
            && [basis.frequencies.values(), coefficients.values(), variances]
                .concat()
                .iter()
                .all(|it| it.is_finite())
    }
}

/// Each row is summed in the same order whatever the others, so a batch rounds as a single row does.
#[inline(always)]
fn dot(left: &[f32], right: &[f32]) -> f32 {
    const LANES: usize = 32;
    let ((lefts, left_rest), (rights, right_rest)) = (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (left, right) in lefts.iter().zip(rights) {
        (0..LANES).for_each(|lane| sums[lane] += left[lane] * right[lane]);
    }
    let eighths: [f32; 8] =
        std::array::from_fn(|at| (sums[at] + sums[at + 16]) + (sums[at + 8] + sums[at + 24]));
    eighths.iter().sum::<f32>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f32>()
}
