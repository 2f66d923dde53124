//! Running every draw of a model on a block of encoded rows.

use std::ops::Range;

use slabnet_engine::{base::data::Matrix, likelihood, network::passes::Evaluator};

use super::Model;

/// How many rows to run at once: enough to fill the kernel's tiles, and few enough to stay in cache.
pub(crate) const BLOCK_ROWS: usize = 128;

/// The outputs of every draw on a block of rows.
pub(crate) struct Outputs {
    rows: usize,
    /// For each draw and each of its outputs, one value per row.
    values: Vec<f32>,
}

impl Outputs {
    /// Fills `outputs` with those of every draw in turn, for row number `row` of the block.
    pub fn row(&self, row: usize, outputs: &mut Vec<f64>) {
        outputs.clear();
        outputs.extend(self.values.chunks_exact(self.rows).map(|run| f64::from(run[row])));
    }
}

impl Model {
    /// The outputs on `rows` of `x`, which are at least one and best about [`BLOCK_ROWS`].
    pub(crate) fn outputs(&self, x: &Matrix, rows: Range<usize>) -> Outputs {
        if let Some(kernel) = self.kernel() {
            return Outputs { rows: rows.len(), values: kernel.outputs(x, rows).values().to_vec() };
        }
        let per_draw = likelihood::outputs(&self.heads()) * rows.len();
        let mut values = vec![0.0; self.draws().count() * per_draw];
        let mut kernel = Evaluator::new();
        for (draw, values) in self.draws().zip(values.chunks_exact_mut(per_draw)) {
            kernel.forward(&draw.network, x, rows.clone(), values);
        }
        Outputs { rows: rows.len(), values }
    }
}
