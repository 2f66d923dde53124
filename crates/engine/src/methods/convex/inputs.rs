//! The rows z = (x, 1) that neurons read.
//!
//! The ℓ2 problem does not change when the rows are rotated, so they are turned to their principal axes.
//! There a diagonal preconditioner is enough, and columns that repeat others drop out of the dimension.

use faer::{Mat, MatRef};

use super::Norm;
use crate::base::{
    data::Matrix,
    linear::{dot, eigen, narrow, product, view, with_ones},
};

/// The largest eigenproblem that is worth solving for a rotation.
const MOST_AXES: usize = 800;

/// Rows in the coordinates that the solver works in.
#[derive(Clone, Debug)]
pub struct Inputs {
    rows: usize,
    values: Vec<f64>,
    narrowed: Vec<f32>,
    /// One column per coordinate, in terms of (x, 1). None if they are the same.
    axes: Option<Mat<f64>>,
    /// The mean square of each coordinate.
    pub(crate) spreads: Vec<f64>,
    /// The weights whose product with every row is one.
    pub(crate) constant: Vec<f64>,
    pub(crate) norm: Norm,
}

impl Inputs {
    /// The rows of `x`, for neurons held to `norm`.
    pub fn new(x: &Matrix, norm: Norm) -> Self {
        Self::of(with_ones(x), x.rows(), norm)
    }

    /// The rows of `x` under the ℓ2 norm, after the map `stretch`, whose last coordinate is the one.
    pub(crate) fn stretched(x: &Matrix, stretch: Mat<f64>) -> Self {
        let values = product(view(&with_ones(x), x.rows()), stretch.as_ref());
        let inputs = Self::of(values, x.rows(), Norm::L2);
        let turned = |axes: &Mat<f64>| product(stretch.as_ref(), axes.as_ref());
        let axes = inputs.axes.as_ref().map(|axes| view(&turned(axes), stretch.nrows()).to_owned());
        Self { axes: axes.or(Some(stretch)), ..inputs }
    }

    /// From columns of `rows` values, the last of which holds ones.
    fn of(mut values: Vec<f64>, rows: usize, norm: Norm) -> Self {
        let columns = values.len() / rows - 1;
        let mut constant = vec![0.0; columns];
        constant.push(1.0);
        let axes = if norm == Norm::L2 { principal_axes(view(&values, rows)) } else { None };
        if let Some(axes) = &axes {
            values = product(view(&values, rows), axes.as_ref());
            constant = axes.row(columns).iter().copied().collect();
        }
        let spreads = values.chunks_exact(rows).map(|column| dot(column, column) / rows as f64).collect();
        Self { rows, narrowed: narrow(&values), values, axes, spreads, constant, norm }
    }

    /// The given rows, in the same coordinates.
    pub(crate) fn select_rows(&self, rows: &[usize]) -> Self {
        let values: Vec<f64> = self
            .values
            .chunks_exact(self.rows)
            .flat_map(|column| rows.iter().map(|&row| column[row]))
            .collect();
        let (axes, spreads, constant) = (self.axes.clone(), self.spreads.clone(), self.constant.clone());
        Self { rows: rows.len(), narrowed: narrow(&values), values, axes, spreads, constant, norm: self.norm }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// The number of coordinates: at most the number of columns plus one.
    pub fn size(&self) -> usize {
        self.spreads.len()
    }

    pub(crate) fn z(&self) -> MatRef<'_, f64> {
        view(&self.values, self.rows)
    }

    pub(crate) fn narrowed(&self) -> &[f32] {
        &self.narrowed
    }

    /// One neuron's activation on every row.
    pub fn activations(&self, inner: &[f64]) -> Vec<f64> {
        product(self.z(), view(inner, inner.len())).into_iter().map(|sum| sum.max(0.0)).collect()
    }

    /// A neuron's weights on the columns of x, and then its bias.
    pub fn on_columns(&self, inner: &[f64]) -> Vec<f64> {
        self.axes
            .as_ref()
            .map_or_else(|| inner.to_vec(), |axes| product(axes.as_ref(), view(inner, inner.len())))
    }
}

/// Orthonormal axes that span the rows of `z`, or none if they would cost too much.
fn principal_axes(z: MatRef<f64>) -> Option<Mat<f64>> {
    let (rows, size) = z.shape();
    if rows.min(size) > MOST_AXES {
        return None;
    }
    let axes = if size <= MOST_AXES.min(2 * rows) {
        eigen(view(&product(z.transpose(), z), size))?.1
    } else {
        let (values, vectors) = eigen(view(&product(z, z.transpose()), rows))?;
        let kept = values.iter().filter(|&&value| value > 1e-12 * values[rows - 1]).count();
        let scaled = Mat::from_fn(rows, kept, |row, at| {
            vectors[(row, rows - kept + at)] / values[rows - kept + at].sqrt()
        });
        return Some(view(&product(z.transpose(), scaled.as_ref()), size).to_owned());
    };
    // Small eigenvalues are lost to rounding, so measure the rotated columns themselves.
    let squares: Vec<f64> =
        product(z, axes.as_ref()).chunks_exact(rows).map(|column| dot(column, column)).collect();
    let least = 1e-24 * squares.iter().copied().fold(0.0, f64::max).min(1e6 * rows as f64);
    let kept: Vec<usize> = (0..size).filter(|&axis| squares[axis] > least).collect();
    Some(Mat::from_fn(size, kept.len(), |row, at| axes[(row, kept[at])]))
}
