//! What one chain of any method gives.

use std::{ops::Range, sync::Arc};

use serde_json::{Map, Value};
use slabnet_engine::{
    base::data::{Input, Matrix},
    likelihood::Likelihood,
    network::Network,
    posterior::{
        adjustment::Adjustment, arc_cosine::KernelModel, chain::Chain, ensemble::Ensemble, inclusion::Usage,
        process::Process,
    },
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ChainResult {
    pub chain: Chain,
    /// The closed-form kernel, which stands in place of draws.
    pub kernel: Option<KernelModel>,
    /// The kernel part of a fit of the default method. The fit's first chain has it for all of them.
    pub process: Option<Arc<Process>>,
    /// For each draw, what `contrast` adds to the effects of kept columns. Empty if none is confounded.
    pub adjustments: Vec<Vec<Adjustment>>,
    /// Folds with the outputs of a fit that had not seen them, from a method that cross-validates by itself.
    pub folds: Vec<(Range<usize>, Matrix)>,
    /// Figures that only this method has. Those of the first chain are fields of the model's summary.
    pub facts: Map<String, Value>,
    pub warnings: Vec<String>,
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

    /// The networks of its draws, and those that had not seen its fold.
    pub fn networks_mut(&mut self) -> impl Iterator<Item = &mut Network> {
        self.chain.draws.iter_mut().map(|draw| &mut draw.network).chain(&mut self.chain.unseen)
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
    for ChainResult { chain, process, .. } in chains {
        if let Some(process) = process {
            ensemble = ensemble.with_process(process, first);
        }
        first += chain.draws.len();
    }
    ensemble
}
