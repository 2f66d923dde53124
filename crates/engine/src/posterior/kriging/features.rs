//! A Gaussian process as a linear model in random Fourier features. Like Bach's F₂, it is a ridge on random units.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::{Field, Metric};
use crate::{
    base::{data::Matrix, math::cos_turns},
    network::Rows,
};

/// The features of a row: the cosine of each frequency, the sine of each, and then the coordinates of its point.
#[derive(Clone, Debug, PartialEq)]
pub struct Basis {
    /// From inputs to points. It has no axis that is a category.
    pub metric: Metric,
    /// In turns: a row for each axis, and a column for each frequency.
    pub frequencies: Matrix,
}

impl Basis {
    /// The number of features.
    pub fn size(&self) -> usize {
        2 * self.frequencies.columns() + self.frequencies.rows()
    }

    /// The features of `points`, a column for each.
    pub(crate) fn at(&self, points: &Matrix) -> Matrix {
        Arch::new().dispatch(Expansion { basis: self, points, coefficients: None })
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
    /// The field at `rows`. Nothing is unknown in one without errors.
    pub fn at(&self, rows: &Rows, with_errors: bool) -> Field {
        let (basis, count, channels) = (&self.basis, rows.count(), self.variances.len());
        let errors = if with_errors { self.coefficients.columns() - channels } else { 0 };
        let coefficients = Some(&self.coefficients.values()[..(channels + errors) * basis.size()]);
        let points = basis.metric.points(rows);
        let values = Arch::new().dispatch(Expansion { basis, points: &points, coefficients });
        let mut field = Field {
            points,
            means: Matrix::zeros(count, channels),
            variances: Matrix::from_fn(count, channels, |_, channel| self.variances[channel]),
            unknown: vec![0.0; count],
            errors: Matrix::zeros(count, errors),
        };
        let (means, rest) = values.values().split_at(count * channels);
        field.means.values_mut().copy_from_slice(means);
        field.errors.values_mut().copy_from_slice(rest);
        for own in (0..errors).map(|at| field.errors.column(at)) {
            let cells = field.unknown.iter_mut().zip(own);
            cells.for_each(|(unknown, error)| *unknown += error * error / errors as f32);
        }
        field
    }

    /// About what one row costs, in links of a network.
    pub fn cost(&self) -> usize {
        self.basis.size() * (self.coefficients.columns() + self.basis.frequencies.rows() / 2 + 10)
    }

    pub(crate) fn is_valid(&self) -> bool {
        let Self { basis, coefficients, variances } = self;
        basis.frequencies.rows() == basis.metric.axes.len()
            && coefficients.rows() == basis.size()
            && coefficients.columns() >= variances.len()
            && [basis.frequencies.values(), coefficients.values(), variances]
                .concat()
                .iter()
                .all(|it| it.is_finite())
    }
}

/// The features of `points`, times the matrix whose columns are any `coefficients`.
struct Expansion<'a> {
    basis: &'a Basis,
    points: &'a Matrix,
    coefficients: Option<&'a [f32]>,
}

impl WithSimd for Expansion<'_> {
    type Output = Matrix;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Matrix {
        // Twelve sums, and what they are made of, fill sixteen registers.
        if self.points.rows() > S::F32_LANES { self.run::<S, 3>(simd) } else { self.run::<S, 1>(simd) }
    }
}

impl Expansion<'_> {
    /// A tile of `V` vectors of rows at a time, whose features stay in the cache.
    #[inline(always)]
    fn run<S: Simd, const V: usize>(self, simd: S) -> Matrix {
        let Self { basis, points, coefficients } = self;
        let (rows, size, zeros) = (points.rows(), basis.size(), [simd.splat_f32s(0.0); V]);
        let mut found = Matrix::zeros(rows, coefficients.map_or(size, |it| it.len() / size));
        let (mut features, mut values) =
            (vec![zeros; size], vec![zeros; coefficients.map_or(0, |_| found.columns())]);
        for start in (0..rows).step_by(V * S::F32_LANES) {
            let count = (V * S::F32_LANES).min(rows - start);
            let (cosines, rest) = features.split_at_mut(basis.frequencies.columns());
            let (sines, coordinates) = rest.split_at_mut(cosines.len());
            for (own, cells) in coordinates.iter_mut().zip(points.values().chunks_exact(rows)) {
                cast_slice_mut(own)[..count].copy_from_slice(&cells[start..][..count]);
            }
            multiply(simd, coordinates, basis.frequencies.values(), cosines);
            let [turns, sines]: [&mut [f32]; 2] =
                [cast_slice_mut(cosines.as_flattened_mut()), cast_slice_mut(sines.as_flattened_mut())];
            for (turns, sine) in turns.iter_mut().zip(sines) {
                (*turns, *sine) = (cos_turns(*turns), cos_turns(*turns - 0.25));
            }
            if let Some(coefficients) = coefficients {
                multiply(simd, &features, coefficients, &mut values);
            }
            let tiles = if coefficients.is_some() { &values } else { &features };
            for (cells, own) in found.values_mut().chunks_exact_mut(rows).zip(tiles) {
                cells[start..][..count].copy_from_slice(&cast_slice(own)[..count]);
            }
        }
        found
    }
}

/// The tiles `left` times the matrix whose columns are `right`. Unlike a library's product, it rounds a row the same way
/// whatever the other rows, so a prediction does not depend on its batch.
#[inline(always)]
fn multiply<S: Simd, const V: usize>(
    simd: S,
    left: &[[S::f32s; V]],
    right: &[f32],
    out: &mut [[S::f32s; V]],
) {
    const COLUMNS: usize = 4;
    let inner = left.len();
    for (columns, out) in right.chunks(COLUMNS * inner).zip(out.chunks_mut(COLUMNS)) {
        let column = |at: usize| &columns[(at * inner).min(columns.len() - inner)..][..inner];
        let columns = [column(0), column(1), column(2), column(3)];
        let mut sums = [[simd.splat_f32s(0.0); V]; COLUMNS];
        for (at, own) in left.iter().enumerate() {
            for column in 0..COLUMNS {
                let factor = simd.splat_f32s(columns[column][at]);
                for v in 0..V {
                    sums[column][v] = simd.mul_add_e_f32s(factor, own[v], sums[column][v]);
                }
            }
        }
        out.iter_mut().zip(sums).for_each(|(out, sums)| *out = sums);
    }
}
