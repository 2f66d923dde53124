//! The probability that each column matters, and how far the chains agree on it.

use std::ops::Range;

use slabnet_engine::posterior::{
    diagnostics::{mean, standard_error},
    inclusion::Usage,
};

use super::Model;

/// A column is disputed if its inclusion in two chains differs by more than this.
const DISPUTE: f64 = 0.9;
/// It drifts if its inclusion in all chains together changes by more than this from one half to the other.
const DRIFT: f64 = 0.5;

/// For each column, the share of draws in `usage` that use it, shared out among those that can stand in for it.
pub(crate) fn probabilities(model: &Model, usage: &Usage) -> Vec<f64> {
    let mut shares = usage.shares(0..usage.0.len(), model.encoder.features.len());
    model.sketch.proxies.iter().for_each(|proxies| proxies.share_out(usage, &mut shares));
    shares
}

/// The [`probabilities`] in the earlier and in the later half of each chain.
pub(crate) struct ByChain(Vec<[Vec<f64>; 2]>);

impl ByChain {
    pub fn new(model: &Model, usage: &Usage) -> Self {
        let within = |draws: Range<usize>| probabilities(model, &Usage(usage.0[draws].to_vec()));
        let mut end = 0;
        let of_chain = |draws: usize| {
            let (start, half) = (end, draws.div_ceil(2));
            end += draws;
            [start..start + half, end - half..end].map(within)
        };
        Self(model.chains.iter().map(|result| result.chain.draws.len()).map(of_chain).collect())
    }

    /// The Monte Carlo standard error of the inclusion of `column`, if there are two chains.
    pub fn error(&self, column: usize) -> Option<f64> {
        (self.0.len() > 1).then(|| standard_error(&self.whole(column)))
    }

    /// The columns that one chain nearly always includes and another nearly never does.
    pub fn disputed(&self) -> Vec<usize> {
        let is_disputed = |&column: &usize| {
            let shares = self.whole(column);
            shares.iter().any(|high| shares.iter().any(|low| high - low > DISPUTE))
        };
        self.columns().filter(is_disputed).collect()
    }

    /// The columns that the chains were still letting in, or still putting out.
    pub fn drifting(&self) -> Vec<usize> {
        let is_drifting = |&column: &usize| {
            let changes: Vec<f64> = self.0.iter().map(|[early, late]| late[column] - early[column]).collect();
            mean(&changes).abs() > DRIFT
        };
        self.columns().filter(is_drifting).collect()
    }

    pub fn columns(&self) -> Range<usize> {
        0..self.0[0][0].len()
    }

    fn whole(&self, column: usize) -> Vec<f64> {
        self.0.iter().map(|[early, late]| (early[column] + late[column]) / 2.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::ByChain;

    #[test]
    fn a_steady_a_disputed_and_a_drifting_column_are_told_apart() {
        let chains = ByChain(vec![
            [vec![1.0, 1.0, 1.0], vec![1.0, 1.0, 0.0]],
            [vec![1.0, 0.0, 0.8], vec![1.0, 0.0, 0.2]],
        ]);
        assert_eq!((chains.disputed(), chains.drifting()), (vec![1], vec![2]));
        let errors = [0, 1, 2].map(|column| (chains.error(column).unwrap() * 100.0).round());
        assert_eq!(errors, [0.0, 50.0, 0.0]);
    }
}
