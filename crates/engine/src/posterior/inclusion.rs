//! Which columns the draws use.

use std::ops::Range;

use super::ensemble::Ensemble;

/// For each draw, the columns that a live path joins to certain outputs, in order.
pub struct Usage(pub Vec<Vec<usize>>);

impl Usage {
    /// For the outputs that decide the means, or else for those of the noise.
    pub fn new(ensemble: &Ensemble, for_mean: bool) -> Self {
        Self((0..ensemble.draws()).map(|draw| ensemble.columns_used(draw, for_mean)).collect())
    }

    /// Whether `draw` uses `column`.
    pub fn has(&self, draw: usize, column: usize) -> bool {
        self.0[draw].binary_search(&column).is_ok()
    }

    /// The draws that use at least one of `columns`.
    pub fn draws_with(&self, columns: &[usize]) -> impl Iterator<Item = usize> {
        (0..self.0.len()).filter(|&draw| columns.iter().any(|&column| self.has(draw, column)))
    }

    /// The share of draws that use at least one of `columns`.
    pub fn share(&self, columns: &[usize]) -> f64 {
        self.draws_with(columns).count() as f64 / self.0.len().max(1) as f64
    }

    /// For each of the `columns`, the share of `draws` that use it.
    pub fn shares(&self, draws: Range<usize>, columns: usize) -> Vec<f64> {
        let mut counts = vec![0.0; columns];
        self.0[draws.clone()].iter().flatten().for_each(|&column| counts[column] += 1.0);
        counts.into_iter().map(|count| count / draws.len().max(1) as f64).collect()
    }
}
