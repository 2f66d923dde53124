//! Hashes of a few training rows, by which to know them again in any order and any file format.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use slabnet_engine::base::data::{Data, Matrix};

use crate::{encode::mix, model::Model};

const ROWS: usize = 64;
const MOST_INPUTS: usize = 64;

/// Each hash covers a row's targets and some of the inputs that the model reads.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Marks {
    inputs: Vec<usize>,
    hashes: Vec<u64>,
}

impl Marks {
    pub(super) fn take(model: &Model, data: &Data) -> Self {
        let read = (0..model.inputs.len()).filter(|&input| model.used[model.inputs[input].column]);
        let mut marks = Self { inputs: read.take(MOST_INPUTS).collect(), hashes: Vec::new() };
        marks.hashes = (0..data.rows().min(ROWS)).map(|row| marks.hash(&data.x, &data.y, row)).collect();
        marks
    }

    /// The share of the marked rows that have a copy among the rows of inputs `x` and targets `y`.
    pub fn share_found(&self, x: &Matrix, y: &Matrix) -> f64 {
        let mut missing: HashSet<u64> = self.hashes.iter().copied().collect();
        let marked = missing.len();
        for row in 0..x.rows() {
            missing.remove(&self.hash(x, y, row));
        }
        (marked - missing.len()) as f64 / marked.max(1) as f64
    }

    fn hash(&self, x: &Matrix, y: &Matrix, row: usize) -> u64 {
        let inputs = self.inputs.iter().filter(|&&input| input < x.columns());
        let cells = inputs.map(|&input| x.column(input)[row]).chain(y.row(row));
        cells.map(|cell| cell.to_bits().into()).fold(1, mix)
    }
}
