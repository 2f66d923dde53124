//! A Gaussian process as a linear model in random Fourier features. Like Bach's F₂, it is a ridge on random units.

use std::ops::Range;

use super::{Field, Metric};
use crate::base::{
    data::Matrix,
    linear::blocks,
    math::cos_turns,
    simd::{product, vectorised},
};

/// The features of so many rows stay in the cache.
const BLOCK: usize = 96;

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

    /// The features of `points`, a column for each.
    pub(crate) fn at(&self, points: &Matrix) -> Matrix {
        let frequencies: Vec<f32> =
            (0..self.frequencies.rows()).flat_map(|at| self.frequencies.row(at)).collect();
        let (turns, mut features) =
            (product(points, &frequencies), Matrix::zeros(points.rows(), self.size()));
        let (cosines, rest) = features.values_mut().split_at_mut(turns.values().len());
        let (sines, coordinates) = rest.split_at_mut(cosines.len());
        coordinates.copy_from_slice(points.values());
        vectorised(
            #[inline(always)]
            || {
                for ((cosine, sine), &turns) in cosines.iter_mut().zip(sines).zip(turns.values()) {
                    (*cosine, *sine) = (cos_turns(turns), cos_turns(turns - 0.25));
                }
            },
        );
        features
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
        let coefficients = &self.coefficients.values()[..(channels + errors) * self.basis.size()];
        for rows in blocks(0..count, BLOCK) {
            let points = field.points.select_rows(&Vec::from_iter(rows.clone()));
            let values = product(&self.basis.at(&points), coefficients);
            (0..channels)
                .for_each(|at| field.means.column_mut(at)[rows.clone()].copy_from_slice(values.column(at)));
            for (at, own) in (0..errors).map(|at| (at, values.column(channels + at))) {
                field.errors.column_mut(at)[rows.clone()].copy_from_slice(own);
                let cells = field.unknown[rows.clone()].iter_mut().zip(own);
                cells.for_each(|(unknown, error)| *unknown += error * error / errors as f32);
            }
        }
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
