//! The values of some regressors on every row.

use crate::{
    base::{data::Data, simd::vectorised},
    network::look_up,
    prior::{
        blueprint::Basis,
        default::{DefaultPrior, OUTPUT_BIAS},
    },
};

/// A matrix, row by row. Its first column is the intercept's, and each is scaled by its coefficient's prior sd.
pub(super) struct Design {
    pub(super) width: usize,
    pub(super) cells: Vec<f32>,
}

impl Design {
    /// The regressors of these `columns`, in order.
    pub(super) fn new(data: &Data, prior: &DefaultPrior, columns: &[usize]) -> Self {
        let regressors = columns.iter().flat_map(|&column| prior.effects.of(column));
        let width = 1 + regressors.clone().count();
        let mut cells = vec![OUTPUT_BIAS; data.rows() * width];
        for (at, regressor) in regressors.enumerate() {
            let (input, basis) = &prior.blueprint.input_nodes[regressor.node];
            let knots = if let Basis::Fixed(knots) = basis { &knots[..] } else { &[] };
            for (row, &cell) in cells.chunks_exact_mut(width).zip(data.x.column(*input)) {
                row[1 + at] = regressor.size * look_up(knots, cell.into()) as f32;
            }
        }
        Self { width, cells }
    }

    /// For each column, the sum over rows of `term(cell)` times `weight(row, cells)`.
    pub(super) fn sums(&self, weight: impl Fn(usize, &[f32]) -> f64, term: impl Fn(f64) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.width];
        vectorised(
            #[inline(always)]
            || {
                for (row, cells) in self.cells.chunks_exact(self.width).enumerate() {
                    let weight = weight(row, cells);
                    for (sum, &cell) in sums.iter_mut().zip(cells) {
                        *sum += weight * term(cell.into());
                    }
                }
            },
        );
        sums
    }

    /// For each row, the sum of these columns times their coefficients.
    pub(super) fn combine(&self, coefficients: &[(usize, f32)]) -> Vec<f32> {
        let of_row = |cells: &[f32]| coefficients.iter().map(|&(column, by)| by * cells[column]).sum();
        self.cells.chunks_exact(self.width).map(of_row).collect()
    }
}
