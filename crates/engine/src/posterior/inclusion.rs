//! Which columns the draws use, and which they hold in the slab.

use std::ops::Range;

use super::{chain::Draw, ensemble::Ensemble};

/// For each draw, some columns in order, each with its chance.
pub struct Usage(pub Vec<Vec<(usize, f64)>>);

impl Usage {
    /// The columns that a live path joins to the outputs that decide the means, or else to those of the noise.
    pub fn new(ensemble: &Ensemble, for_mean: bool) -> Self {
        Self((0..ensemble.draws()).map(|draw| certain(ensemble.columns_used(draw, for_mean))).collect())
    }

    /// The columns in the slab for one of several targets, or for any, given the `draws` behind `ensemble`.
    pub fn of_slab<'a>(
        ensemble: &Ensemble,
        draws: impl IntoIterator<Item = &'a Draw>,
        target: Option<usize>,
    ) -> Self {
        let runs =
            draws.into_iter().map(|draw| draw.inclusion.get(target.map_or(0, |target| 1 + target)).cloned());
        Self::with_proven(ensemble, runs, target)
    }

    /// The same for any target, with [one draw of the slab](Draw::slab) in place of its chances.
    pub fn of_drawn_slab<'a>(ensemble: &Ensemble, draws: impl IntoIterator<Item = &'a Draw>) -> Self {
        let run =
            |draw: &Draw| draw.inclusion.first().map(|_| draw.slab.iter().map(|&it| (it, 1.0)).collect());
        Self::with_proven(ensemble, draws.into_iter().map(run), None)
    }

    /// A draw without one of these `runs` has the columns that it uses.
    fn with_proven(
        ensemble: &Ensemble,
        mut runs: impl Iterator<Item = Option<Vec<(u32, f32)>>>,
        target: Option<usize>,
    ) -> Self {
        let of_draw = |draw: usize| match runs.next().flatten() {
            Some(run) => {
                let mut all = certain(ensemble.columns_proven(draw, target).collect());
                all.extend(run.iter().map(|&(column, chance)| (column as usize, f64::from(chance))));
                all.sort_by_key(|it| it.0);
                all.dedup_by_key(|it| it.0);
                all
            }
            None => certain(ensemble.columns_used(draw, true)),
        };
        Self((0..ensemble.draws()).map(of_draw).collect())
    }

    /// The chance that `draw` has at least one of `columns`.
    pub fn chance(&self, draw: usize, columns: &[usize]) -> f64 {
        let own = &self.0[draw];
        let found = columns.iter().filter_map(|column| own.binary_search_by_key(column, |it| it.0).ok());
        1.0 - found.map(|at| 1.0 - own[at].1).product::<f64>()
    }

    /// Its mean over the draws.
    pub fn share(&self, columns: &[usize]) -> f64 {
        (0..self.0.len()).map(|draw| self.chance(draw, columns)).sum::<f64>() / self.0.len().max(1) as f64
    }

    /// For each of the `columns`, its mean chance in `draws`.
    pub fn shares(&self, draws: Range<usize>, columns: usize) -> Vec<f64> {
        let mut sums = vec![0.0; columns];
        self.0[draws.clone()].iter().flatten().for_each(|&(column, chance)| sums[column] += chance);
        sums.into_iter().map(|sum| sum / draws.len().max(1) as f64).collect()
    }
}

fn certain(columns: Vec<usize>) -> Vec<(usize, f64)> {
    columns.into_iter().map(|column| (column, 1.0)).collect()
}
