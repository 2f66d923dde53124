//! What one chain of any method gives.

use std::ops::Range;

use serde_json::{Map, Value};
use slabnet_engine::{
    base::data::{Input, Matrix},
    likelihood::Likelihood,
    posterior::{arc_cosine::KernelModel, chain::Chain, ensemble::Ensemble},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ChainResult {
    pub chain: Chain,
    /// The closed-form kernel, which stands in place of draws.
    pub kernel: Option<KernelModel>,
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
}

/// The draws of all `chains`, in order.
pub(crate) fn ensemble_of<'a>(
    heads: &'a [Likelihood],
    inputs: &'a [Input],
    chains: &'a [ChainResult],
) -> Ensemble<'a> {
    let networks = chains.iter().flat_map(|result| &result.chain.draws).map(|draw| &draw.network);
    Ensemble::new(heads, inputs, networks, chains.iter().find_map(|result| result.kernel.as_ref()))
}
