//! Compiling plain loops for the widest vectors that the machine has, and a product on them.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

use super::data::Matrix;

/// Runs `work`, which must be marked `#[inline(always)]`, and so must what it calls.
///
/// The bound matters. A closure given straight to `pulp` is reached through a shim, which may stay on narrow vectors.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// `left` times the matrix whose columns are `right`. Unlike a library's product, it rounds a row the same way whatever
/// the other rows, so a prediction does not depend on its batch.
pub(crate) fn product(left: &Matrix, right: &[f32]) -> Matrix {
    pulp::Arch::new().dispatch(Product(left, right))
}

struct Product<'a>(&'a Matrix, &'a [f32]);

impl WithSimd for Product<'_> {
    type Output = Matrix;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Matrix {
        // Their twelve sums, and what they are made of, fill sixteen registers.
        const VECTORS: usize = 3;
        const COLUMNS: usize = 4;
        let (Self(left, right), zeros) = (self, [simd.splat_f32s(0.0); VECTORS]);
        let (inner, width) = (left.columns(), VECTORS * S::F32_LANES);
        let (mut tile, mut found) = (vec![zeros; inner], Matrix::zeros(left.rows(), right.len() / inner));
        for start in (0..left.rows()).step_by(width) {
            let count = width.min(left.rows() - start);
            for (own, cells) in tile.iter_mut().zip(left.values().chunks_exact(left.rows())) {
                cast_slice_mut(own)[..count].copy_from_slice(&cells[start..][..count]);
            }
            for (columns, out) in
                right.chunks(COLUMNS * inner).zip(found.values_mut().chunks_mut(COLUMNS * left.rows()))
            {
                let column = |at: usize| &columns[(at * inner).min(columns.len() - inner)..][..inner];
                let (columns, mut sums) = ([column(0), column(1), column(2), column(3)], [zeros; COLUMNS]);
                for (at, own) in tile[..inner].iter().enumerate() {
                    for column in 0..COLUMNS {
                        let factor = simd.splat_f32s(columns[column][at]);
                        for v in 0..VECTORS {
                            sums[column][v] = simd.mul_add_e_f32s(factor, own[v], sums[column][v]);
                        }
                    }
                }
                for (out, sums) in out.chunks_exact_mut(left.rows()).zip(sums) {
                    out[start..][..count].copy_from_slice(&cast_slice(&sums)[..count]);
                }
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_is_the_plain_one_and_a_row_rounds_as_it_does_alone() {
        let [left, right] = [(53, 7), (7, 6)].map(|(rows, columns)| {
            Matrix::from_fn(rows, columns, |row, column| ((3 * row + 5 * column * column) as f32).sin())
        });
        let found = product(&left, right.values());
        for row in 0..left.rows() {
            assert!(product(&left.select_rows(&[row]), right.values()).row(0).eq(found.row(row)));
            for (column, found) in found.row(row).enumerate() {
                let plain: f32 = left.row(row).zip(right.column(column)).map(|(a, b)| a * b).sum();
                assert!((found - plain).abs() < 1e-5);
            }
        }
    }
}
