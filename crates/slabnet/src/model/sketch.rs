//! What a model keeps of its training table, so that it can be explained without that table.

use std::collections::HashSet;

use slabnet_engine::{
    base::data::{Data, Matrix},
    posterior::{ensemble::thinned, inclusion::Usage},
};

use super::Background;
use crate::encode::mix;

/// A column of which the draws are this sure needs no set, and a set is complete when they are as sure of it.
pub(crate) const SURE: f64 = 0.95;

#[derive(Clone, Debug)]
pub(crate) struct Sketch {
    pub background: Background,
    /// No column is in two of them.
    pub proxies: Vec<Proxies>,
    /// Pairs of a column of `--keep` and another that is associated with it, for which no adjustment allows.
    pub confounders: Vec<[usize; 2]>,
    pub hashes: RowHashes,
}

impl Sketch {
    /// Adds what another fit to the same table knows and this one does not.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.background.absorb(&other.background);
        for set in &other.proxies {
            if !self.proxies.iter().flat_map(|own| &own.columns).any(|column| set.columns.contains(column)) {
                self.proxies.push(set.clone());
            }
        }
    }

    /// Whether it fits a model that reads the features marked in `used`.
    pub(super) fn is_valid(&self, used: &[bool]) -> bool {
        let is_valid = |set: &Proxies| {
            set.columns.len() == set.alone.len()
                && set.columns.iter().all(|&column| column < used.len())
                && set.alone.iter().all(|weight| (0.0..=1.0).contains(weight))
        };
        self.background.is_valid(used)
            && self.proxies.iter().all(is_valid)
            && self.confounders.as_flattened().iter().all(|&column| column < used.len())
    }
}

/// Columns that can stand in for each other.
#[derive(Clone, Debug)]
pub(crate) struct Proxies {
    pub columns: Vec<usize>,
    /// For each, the chance that it alone matters if any does. What is left of 1 goes to the draws as they are.
    pub alone: Vec<f64>,
    /// The weakest correlation between the first and another, without its sign.
    pub correlation: f64,
}

impl Proxies {
    /// Replaces the members' shares of the draws in `inclusion` with their probabilities.
    pub fn share_out(&self, usage: &Usage, inclusion: &mut [f64]) {
        let (any, as_drawn) = (usage.share(&self.columns), (1.0 - self.alone.iter().sum::<f64>()).max(0.0));
        for (&column, alone) in self.columns.iter().zip(&self.alone) {
            inclusion[column] = (any * alone + as_drawn * inclusion[column]).min(1.0);
        }
    }
}

/// Hashes of a few training rows, by which to know them again in any order and any file format. Each covers a row's
/// targets and some of the inputs that the model reads.
#[derive(Clone, Debug, Default)]
pub(crate) struct RowHashes {
    pub inputs: Vec<usize>,
    pub hashes: Vec<u64>,
}

impl RowHashes {
    pub fn take(data: &Data, used: &[bool]) -> Self {
        const ROWS: usize = 64;
        const MOST_INPUTS: usize = 64;
        let read = (0..data.inputs.len()).filter(|&input| used[data.inputs[input].column]);
        let mut taken = Self { inputs: read.take(MOST_INPUTS).collect(), hashes: Vec::new() };
        taken.hashes =
            thinned(data.rows(), ROWS).into_iter().map(|row| taken.hash(&data.x, &data.y, row)).collect();
        taken
    }

    /// The share of the hashed rows that have a copy among the rows of inputs `x` and targets `y`.
    pub fn share_found(&self, x: &Matrix, y: &Matrix) -> f64 {
        let mut missing: HashSet<u64> = self.hashes.iter().copied().collect();
        let all = missing.len();
        for row in 0..x.rows() {
            missing.remove(&self.hash(x, y, row));
        }
        (all - missing.len()) as f64 / all.max(1) as f64
    }

    fn hash(&self, x: &Matrix, y: &Matrix, row: usize) -> u64 {
        let inputs = self.inputs.iter().filter(|&&input| input < x.columns());
        let cells = inputs.map(|&input| x.column(input)[row]).chain(y.row(row));
        cells.map(|cell| cell.to_bits().into()).fold(1, mix)
    }
}
