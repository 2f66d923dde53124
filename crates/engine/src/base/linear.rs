//! Small vector helpers, sequential linear algebra and a root finder.

use std::{
    iter::Sum,
    ops::{Add, Mul, Range},
};

use faer::{
    Accum, Mat, MatMut, MatRef, Par, Side,
    linalg::{matmul::matmul, solvers::Solve},
    traits::RealField,
};
use rand_distr::{Distribution, StandardNormal};

use super::{data::Matrix, random::Random};

/// The inner product.
#[inline]
pub fn dot<T: Copy + Default + Add<Output = T> + Mul<Output = T> + Sum>(left: &[T], right: &[T]) -> T {
    // Four sums, so that the additions overlap.
    let ((left_fours, left_rest), (right_fours, right_rest)) =
        (left.as_chunks::<4>(), right.as_chunks::<4>());
    let mut sums = [T::default(); 4];
    for (left, right) in left_fours.iter().zip(right_fours) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    sums.into_iter().sum::<T>() + left_rest.iter().zip(right_rest).map(|(&left, &right)| left * right).sum()
}

pub(crate) fn length(vector: &[f64]) -> f64 {
    dot(vector, vector).sqrt()
}

/// Adds `factor` times `step` to `vector`.
pub fn add_scaled(vector: &mut [f64], factor: f64, step: &[f64]) {
    vector.iter_mut().zip(step).for_each(|(value, step)| *value += factor * step);
}

/// Multiplies `vector` by `factor`.
pub fn scale(vector: &mut [f64], factor: f64) {
    vector.iter_mut().for_each(|value| *value *= factor);
}

/// So many standard normal numbers.
pub fn gaussian(size: usize, random: &mut Random) -> Vec<f64> {
    (0..size).map(|_| StandardNormal.sample(random)).collect()
}

/// Cuts `range` into pieces of at most `size`.
pub fn blocks(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..(start + size).min(end))
}

/// `values` as a matrix of `rows` rows, filled column by column.
pub(crate) fn view<T>(values: &[T], rows: usize) -> MatRef<'_, T> {
    MatRef::from_column_major_slice(values, rows, values.len() / rows.max(1))
}

/// Like [`view`], to write.
pub(crate) fn view_mut<T>(values: &mut [T], rows: usize) -> MatMut<'_, T> {
    let columns = values.len() / rows.max(1);
    MatMut::from_column_major_slice_mut(values, rows, columns)
}

/// Writes `left` × `right` to `product`, or adds it.
pub(crate) fn multiply<T: RealField>(product: MatMut<T>, mode: Accum, left: MatRef<T>, right: MatRef<T>) {
    matmul(product, mode, left, right, T::one_impl(), Par::Seq);
}

/// `left` × `right`, column by column.
pub(crate) fn product(left: MatRef<f64>, right: MatRef<f64>) -> Vec<f64> {
    let mut values = vec![0.0; left.nrows() * right.ncols()];
    if !values.is_empty() {
        multiply(view_mut(&mut values, left.nrows()), Accum::Replace, left, right);
    }
    values
}

/// The columns of `x`, and then a column of ones.
pub(crate) fn with_ones(x: &Matrix) -> Vec<f64> {
    x.values().iter().map(|&value| f64::from(value)).chain(std::iter::repeat_n(1.0, x.rows())).collect()
}

pub(crate) fn narrow(values: &[f64]) -> Vec<f32> {
    values.iter().map(|&value| value as f32).collect()
}

pub(crate) fn widen(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| f64::from(value)).collect()
}
/// Solves `matrix` × x = `right` in place for a positive semidefinite matrix, whose diagonal is first raised
/// by the least share that makes it definite. Gives false if none does.
pub(crate) fn solve(mut matrix: Mat<f64>, right: &mut [f64]) -> bool {
    for share in [1e-13, 1e-10, 1e-7, 1e-4] {
        (0..right.len()).for_each(|at| matrix[(at, at)] += share * matrix[(at, at)] + 1e-100);
        if let Ok(factor) = matrix.llt(Side::Lower) {
            factor.solve_in_place(view_mut(right, matrix.nrows()));
            return true;
        }
    }
    false
}

/// The eigenvalues of a symmetric matrix, rising, and its eigenvectors.
pub(crate) fn eigen(matrix: MatRef<f64>) -> Option<(Vec<f64>, Mat<f64>)> {
    let parts = matrix.self_adjoint_eigen(Side::Lower).ok()?;
    Some((parts.S().column_vector().iter().copied().collect(), parts.U().to_owned()))
}

/// The root of a rising function between two (place, value) pairs of opposite sign, to within `slack` in value.
pub(crate) fn root(mut function: impl FnMut(f64) -> f64, ends: [(f64, f64); 2], slack: f64) -> f64 {
    let [mut low, mut high] = ends;
    let (mut place, mut was_low) = (low.0, None);
    for _ in 0..40 {
        let share = low.1 / (low.1 - high.1);
        place = low.0 + (high.0 - low.0) * if share > 1e-9 && share < 1.0 { share } else { 0.5 };
        let value = function(place);
        if value.abs() <= slack {
            break;
        }
        let is_low = value < 0.0;
        let (moved, kept) = if is_low { (&mut low, &mut high) } else { (&mut high, &mut low) };
        *moved = (place, value);
        if was_low.replace(is_low) == Some(is_low) {
            kept.1 /= 2.0;
        }
    }
    place
}
