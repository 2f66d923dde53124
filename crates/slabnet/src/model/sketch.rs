//! What a model keeps of its training table, so that it can be explained without that table.

use std::collections::HashSet;

use slabnet_engine::{
    base::data::{Data, Matrix},
    posterior::inclusion::Usage,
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
    pub hashes: Hashes,
    /// For each numeric target, the least and the greatest prediction at a training row, as the likelihood describes
    /// it. Empty in a private model, and in files of formats 1 and 2.
    pub best: Vec<[f64; 2]>,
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
                && set.alone.iter().chain(&set.probability).all(|weight| (0.0..=1.0).contains(weight))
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
    /// For each, the chance that it alone matters if any does. What is left of 1 goes to the draws as they are. Only in
    /// files of formats 1 and 2 is any above zero.
    pub alone: Vec<f64>,
    /// The weakest correlation between the first and another, without its sign.
    pub correlation: f64,
    /// That one of them matters, unless the draws give it.
    pub probability: Option<f64>,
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

/// What tells the training table from others, in any order of its rows and any file format. It covers the targets and
/// some of the inputs that the model reads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hashes {
    pub inputs: Vec<usize>,
    /// The sum of the hashes of all rows. A private model has none.
    pub table: Option<u64>,
    /// The hashes of some rows, which files of formats 1 and 2 have in its place.
    pub rows: Vec<u64>,
}

impl Hashes {
    /// The table had each of the `copied` rows of `data` once more.
    pub fn take(data: &Data, copied: &[usize], used: &[bool]) -> Self {
        const MOST_INPUTS: usize = 64;
        let read = (0..data.inputs.len()).filter(|&input| used[data.inputs[input].column]);
        let blank = Self { inputs: read.take(MOST_INPUTS).collect(), ..Self::default() };
        Self { table: Some(blank.of_table(&data.x, &data.y, copied)), ..blank }
    }

    /// The share of the training rows that are known to have a copy among the rows of inputs `x` and targets `y`.
    pub fn share_found(&self, x: &Matrix, y: &Matrix) -> f64 {
        if let Some(table) = self.table {
            return f64::from(table == self.of_table(x, y, &[]));
        }
        let mut missing: HashSet<u64> = self.rows.iter().copied().collect();
        let all = missing.len();
        for hash in self.of_rows(x, y) {
            missing.remove(&hash);
        }
        (all - missing.len()) as f64 / all.max(1) as f64
    }

    fn of_table(&self, x: &Matrix, y: &Matrix, copied: &[usize]) -> u64 {
        let hashes = self.of_rows(x, y);
        (0..hashes.len())
            .chain(copied.iter().copied())
            .map(|row| mix(hashes[row], 0))
            .fold(0, u64::wrapping_add)
    }

    fn of_rows(&self, x: &Matrix, y: &Matrix) -> Vec<u64> {
        let inputs = self.inputs.iter().filter(|&&input| input < x.columns()).map(|&input| x.column(input));
        let mut hashes = vec![1; x.rows()];
        for cells in inputs.chain((0..y.columns()).map(|target| y.column(target))) {
            hashes.iter_mut().zip(cells).for_each(|(hash, cell)| *hash = mix(*hash, cell.to_bits().into()));
        }
        hashes
    }
}
