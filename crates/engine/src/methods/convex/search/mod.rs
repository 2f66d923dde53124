//! The neuron search: maximise ‖Σ gᵢ (v·zᵢ)₊‖ over the unit sphere, or bound that maximum from above.

mod ascent;
mod branch;
mod propose;
mod relax;
mod sweep;
#[cfg(test)]
mod tests;
mod zonotope;

use faer::MatRef;

use super::{Budget, Inputs, Norm};
use crate::base::{
    linear::{narrow, product, view},
    random::Random,
};
use ascent::Ascent;

use crate::base::sort::sortable;
pub use branch::Verdict;
pub use propose::{Proposal, Query};

/// A neuron that a search found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidate {
    /// Its input weights v, of norm one.
    pub inner: Vec<f64>,
    /// The direction of Σ gᵢ (v·zᵢ)₊ among the outputs. The loss falls the opposite way.
    pub outer: Vec<f64>,
    /// The length of that sum.
    pub correlation: f64,
}

impl Candidate {
    /// Puts the best first.
    pub(crate) fn rank(candidates: &mut [Self]) {
        candidates.sort_by_cached_key(|it| sortable(-it.correlation));
    }
}

/// Where an upper bound on the search comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// The maximum itself.
    Exact,
    /// Branch and bound on the sphere.
    BranchAndBound,
    /// The semidefinite relaxation.
    Semidefinite,
    /// The ellipsoid relaxation.
    Ellipsoid,
    /// The Cauchy-Schwarz inequality.
    CauchySchwarz,
}

/// One search, for fixed rows and slopes.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    inputs: &'a Inputs,
    /// One row after another.
    slopes: &'a [f64],
}

impl<'a> Search<'a> {
    /// A search on `slopes` g / n, which hold each row's outputs in turn.
    pub fn new(inputs: &'a Inputs, slopes: &'a [f64]) -> Self {
        Self { inputs, slopes }
    }

    fn outputs(&self) -> usize {
        self.slopes.len() / self.inputs.rows()
    }

    /// The slopes, with one column per row.
    fn slopes(&self) -> MatRef<'a, f64> {
        view(self.slopes, self.outputs())
    }

    /// The neuron in the direction `inner`, with its correlation.
    pub fn candidate(&self, mut inner: Vec<f64>) -> Candidate {
        self.inputs.norm.normalise(&mut inner);
        let mut outer = product(self.slopes(), view(&self.inputs.activations(&inner), self.inputs.rows()));
        Candidate { correlation: Norm::L2.normalise(&mut outer), inner, outer }
    }

    /// At most `count` unlike neurons, best first, from many-start ascent on the current pool's threads.
    pub fn ascend(
        &self,
        count: usize,
        work: f64,
        budget: &mut Budget,
        random: &mut Random,
    ) -> Vec<Candidate> {
        let inputs = self.inputs;
        let runs: Vec<f64> = self.slopes().row_iter().flat_map(|run| run.iter().copied()).collect();
        let slopes: Vec<f32> =
            narrow(&runs).into_iter().map(|slope| if slope.abs() > 1e-25 { slope } else { 0.0 }).collect();
        let ascent = Ascent {
            z: view(inputs.narrowed(), inputs.rows()),
            slopes: view(&slopes, inputs.rows()),
            spreads: &inputs.spreads,
            constant: &inputs.constant,
            norm: inputs.norm,
            parallel: true,
        };
        // Sparse neurons need a start from every column.
        let ample = if inputs.norm == Norm::L1 {
            Query::ample_work(inputs.rows(), inputs.size()).min(0.1 * budget.left())
        } else {
            0.0
        };
        let work = work.max(ample);
        budget.spend(work.max(ascent.least_work(count)));
        ascent.best(count, work, random)
    }

    /// The best neuron that a quick search finds. It is the true best where that is cheap.
    pub fn best(&self, budget: &mut Budget, random: &mut Random) -> Candidate {
        if let Some(best) =
            (self.exact_work() <= 4e6 || self.inputs.size() <= 2).then(|| self.exact(budget)).flatten()
        {
            return best;
        }
        let best = self.ascend(2, 2e6, budget, random).into_iter().next();
        let best = self.candidate(best.map_or_else(|| self.inputs.constant.clone(), |best| best.inner));
        if self.inputs.size() <= branch::MOST_SIZE { self.polish(best, budget) } else { best }
    }

    /// Whether a complete search is out of the question, whatever the work.
    pub(crate) fn is_too_wide(inputs: &Inputs) -> bool {
        inputs.size() > branch::MOST_SIZE
    }

    /// Whether a complete search could end within `work`.
    pub(crate) fn is_solvable(&self, work: f64) -> bool {
        let size = self.inputs.size();
        size <= 3
            || (size <= branch::MOST_SIZE && self.inputs.rows() as f64 * 30f64.powi(size as i32 - 1) <= work)
    }

    /// A bound of at most `limit`, or else neurons above it. None if the budget ends first.
    pub(crate) fn decide(
        &self,
        limit: f64,
        budget: &mut Budget,
    ) -> Option<Result<(f64, Proof), Vec<Candidate>>> {
        if self.exact_work() <= 0.02 * budget.left() || self.inputs.size() <= 2 {
            let best = self.exact(budget)?;
            return Some(if best.correlation <= limit {
                Ok((best.correlation, Proof::Exact))
            } else {
                Err(vec![best])
            });
        }
        match self.branch_and_bound(limit, budget) {
            Verdict::Below(bound) => Some(Ok((bound, Proof::BranchAndBound))),
            Verdict::Above(better) => Some(Err(vec![better])),
            Verdict::Unknown => None,
        }
    }

    /// The least upper bound that the budget affords. It stops looking once it has one below `enough`.
    pub fn bound(&self, enough: f64, budget: &mut Budget) -> (f64, Proof) {
        if let Some(best) = (self.exact_work() <= budget.left() || self.inputs.size() <= 2)
            .then(|| self.exact(budget))
            .flatten()
        {
            return (best.correlation, Proof::Exact);
        }
        let mut least = (self.cauchy_schwarz(), Proof::CauchySchwarz);
        for proof in [Proof::Ellipsoid, Proof::Semidefinite] {
            let relax = |budget: &mut Budget| {
                if proof == Proof::Ellipsoid { self.ellipsoid(budget) } else { self.semidefinite(budget) }
            };
            if let Some(bound) = (least.0 > enough)
                .then(|| budget.lend(0.7 * budget.left(), relax))
                .flatten()
                .filter(|&bound| bound < least.0)
            {
                least = (bound, proof);
            }
        }
        // Each limit that is proven costs a few times the last, so the failed one wastes little.
        let mut floor = enough;
        while self.is_solvable(f64::INFINITY) && least.0 > 1.02 * floor {
            let limit =
                if least.0 > 1.1 * floor { (0.5 * least.0).max((least.0 * floor).sqrt()) } else { floor };
            match self.branch_and_bound(limit, budget) {
                Verdict::Below(bound) => least = (bound, Proof::BranchAndBound),
                Verdict::Above(better) => floor = 1.01 * self.polish(better, budget).correlation,
                Verdict::Unknown => break,
            }
        }
        least
    }
}
