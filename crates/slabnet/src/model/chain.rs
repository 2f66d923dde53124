//! What one chain of any method gives.

use std::{ops::Range, sync::Arc};

use serde_json::{Map, Value};
use slabnet_engine::{
    base::data::{Input, Matrix},
    likelihood::Likelihood,
    posterior::{
        adjustment::Adjustment, arc_cosine::KernelModel, chain::Chain, ensemble::Ensemble, formula::Formula,
        inclusion::Usage,
    },
};

use super::Warning;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ChainResult {
    pub chain: Chain,
    /// The closed-form kernel, which stands in place of draws.
    pub kernel: Option<KernelModel>,
    /// What the draws of a fit go through. Its first chain has it for all of them.
    pub formula: Option<Arc<Formula>>,
    /// For each draw, what `contrast` adds to the effects of kept columns. Empty if none is confounded.
    pub adjustments: Vec<Vec<Adjustment>>,
    /// Folds with the outputs of a fit that had not seen them, from a method that cross-validates by itself.
    pub folds: Vec<(Range<usize>, Matrix)>,
    /// Figures that only this method has. Those of the first chain are fields of the model's summary.
    pub facts: Map<String, Value>,
    pub warnings: Vec<Warning>,
}

impl From<Chain> for ChainResult {
    fn from(chain: Chain) -> Self {
        Self { chain, ..Self::default() }
    }
}

impl ChainResult {
    /// Whether it has nothing to predict with.
    pub fn is_empty(&self) -> bool {
        self.chain.draws.is_empty() && self.kernel.is_none()
    }
}

/// The columns in the slab in each draw of `chains`, which `ensemble` runs: for one of several targets, or for any.
pub(crate) fn slab_of(ensemble: &Ensemble, chains: &[ChainResult], target: Option<usize>) -> Usage {
    Usage::of_slab(ensemble, chains.iter().flat_map(|result| &result.chain.draws), target)
}

/// The draws of all `chains`, in order.
pub(crate) fn ensemble_of<'a>(
    heads: &'a [Likelihood],
    inputs: &'a [Input],
    chains: &'a [ChainResult],
) -> Ensemble<'a> {
    let networks = chains.iter().flat_map(|result| &result.chain.draws).map(|draw| &draw.network);
    let kernel = chains.iter().find_map(|result| result.kernel.as_ref());
    let (mut ensemble, mut first) = (Ensemble::new(heads, inputs, networks, kernel), 0);
    for result in chains {
        if let Some(formula) = &result.formula {
            ensemble = ensemble.with_formula(formula, first);
        }
        first += result.chain.draws.len();
    }
    ensemble
}
