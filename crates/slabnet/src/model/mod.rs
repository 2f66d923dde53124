//! A fitted model: what every method ends in, and all that can be asked of it.

mod archive;
mod columns;
mod diagnostics;
mod fields;
mod file;
mod importance;
mod inputs;
mod merge;
mod oddities;
mod outputs;
mod predict;
mod stream;
mod summary;
mod tensors;
mod traces;

use std::{collections::HashSet, fmt, ops::Range};

use serde::{Deserialize, Serialize};
use slabnet_engine::{
    base::data::Input,
    likelihood::{
        Likelihood, {self},
    },
    methods::convex::KernelModel,
    posterior::chain::{Chain, Draw},
};

pub(crate) use archive::{Reader, Writer};
pub use columns::{ColumnFinding, ColumnSet, Columns};
pub use diagnostics::Diagnostics;
pub(crate) use oddities::Oddities;
pub(crate) use outputs::BLOCK_ROWS;
pub use predict::{ClassPredictions, NumberPredictions, PredictOptions, Predictions};
pub use summary::{ColumnSummary, Summary, TargetSummary};
pub(crate) use tensors::{ChainRecord, read_chains, write_chains};
pub use traces::{CountPosterior, Trace};

use crate::{
    answers::score::{
        HeldOut, {self},
    },
    digest::Digest,
    encode::{Encoder, Unfit, targets::Target},
    error::{Error, ErrorKind, Result},
    fit::{Outcome, Problem},
    options::FitOptions,
    table::Conventions,
};

/// A fitted model. It holds all that predicting needs, the encoding of the columns included.
#[derive(Clone)]
pub struct Model {
    /// With exact column names, and the method filled in.
    pub(crate) options: FitOptions,
    pub(crate) training: Training,
    pub(crate) encoder: Encoder,
    pub(crate) targets: Vec<Target>,
    /// Whether the draws stand for a posterior, so that their spread and their columns are probabilities.
    pub(crate) posterior: bool,
    pub(crate) held_out: Option<HeldOut>,
    /// One per feature.
    pub(crate) importance: Option<Vec<f64>>,
    /// Each draw's predictions at a few training rows, for diagnostics.
    pub(crate) probed: Vec<f32>,
    pub(crate) digest: Digest,
    pub(crate) chains: Vec<Outcome>,
    /// What each encoded input is. It follows from the rest, by [`Model::index`].
    pub(crate) inputs: Vec<Input>,
    /// Whether any draw reads each feature. It follows from the rest too.
    pub(crate) used: Vec<bool>,
}

/// What a model remembers of the table that it was fitted to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Training {
    /// The rows that counted.
    pub rows: usize,
    pub fingerprint: u64,
    /// The name of every column, in order.
    pub header: Vec<String>,
    pub left_out: Vec<(String, Unfit)>,
    pub conventions: Conventions,
    pub notices: Vec<String>,
    pub warnings: Vec<String>,
}

impl Model {
    /// Scores and calibrates `chains` on the rows that they held out, on the current pool.
    pub(crate) fn from_chains(problem: &Problem, chains: Vec<Outcome>, posterior: bool) -> Result<Self> {
        let mut model = Self {
            options: problem.options.clone(),
            training: problem.training.clone(),
            encoder: problem.encoder.clone(),
            targets: problem.targets.clone(),
            posterior,
            held_out: None,
            importance: None,
            probed: Vec::new(),
            digest: Digest::default(),
            chains,
            inputs: Vec::new(),
            used: Vec::new(),
        };
        model.index().map_err(|fault| {
            let remedy = if model.options.raw { "try without --raw" } else { "try another --seed" };
            Error::new(ErrorKind::Internal, format!("the fit failed: {fault}; {remedy}"))
        })?;
        let folds = model.chains.iter_mut().flat_map(|outcome| std::mem::take(&mut outcome.folds));
        let folds: Vec<_> = folds.map(|(rows, outputs)| (rows, vec![outputs])).collect();
        let chains: Vec<&Chain> = model.chains.iter().map(|outcome| &outcome.chain).collect();
        model.held_out = score::held_out(&problem.data, &mut model.targets, &chains)
            .or_else(|| score::held_out_from(&problem.data, &mut model.targets, &folds));
        model.chains.iter_mut().for_each(|outcome| outcome.chain.unseen = Vec::new());
        model.probed = traces::probe(&model, &problem.data);
        model.importance = importance::measure(&model, &problem.data);
        model.digest = Digest::take(&model, problem);
        Ok(model)
    }

    /// Checks that the parts fit together, so that nothing later need do so, and fills in what follows from them.
    fn index(&mut self) -> std::result::Result<(), &'static str> {
        let features = self.encoder.features.len();
        if !self.encoder.is_valid() || self.importance.as_ref().is_some_and(|it| it.len() != features) {
            return Err("its encoding of the columns is inconsistent");
        }
        if self.targets.is_empty() || !self.targets.iter().all(Target::is_valid) {
            return Err("its targets are inconsistent");
        }
        if self.chains.is_empty() || self.chains.iter().any(Outcome::is_empty) {
            return Err("it has no draws");
        }
        self.inputs = self.encoder.inputs();
        let outputs = likelihood::outputs(&self.heads());
        let stands_alone = self.chains.len() == 1 && self.draws().next().is_none();
        let mut kernels = self.chains.iter().filter_map(|outcome| outcome.kernel.as_ref());
        if kernels.any(|kernel| !stands_alone || !kernel.is_valid(self.inputs.len(), outputs)) {
            return Err("its kernel has the wrong size or a weight that is not finite");
        }
        let mut used = vec![self.kernel().is_some(); features];
        for network in self.draws().map(|draw| &draw.network) {
            if network.outputs != outputs || !network.is_valid(&self.inputs) {
                return Err("a network has a broken link or a weight that is not finite");
            }
            network.taps.iter().for_each(|tap| used[self.inputs[tap.input as usize].column] = true);
        }
        self.used = used;
        Ok(())
    }

    /// The positions of the inputs that come from `feature`.
    pub(crate) fn span(&self, feature: usize) -> Range<usize> {
        let before = |feature: usize| self.inputs.partition_point(|input| input.column < feature);
        before(feature)..before(feature + 1)
    }

    /// The likelihood of each target.
    pub(crate) fn heads(&self) -> Vec<Likelihood> {
        self.targets.iter().map(|target| target.likelihood).collect()
    }

    /// The draws of every chain, in order.
    pub(crate) fn draws(&self) -> impl Iterator<Item = &Draw> {
        self.chains.iter().flat_map(|outcome| &outcome.chain.draws)
    }

    /// The closed-form kernel, if the model is one. It then has no draws.
    pub(crate) fn kernel(&self) -> Option<&KernelModel> {
        self.chains.first()?.kernel.as_ref()
    }

    /// Every warning once, those about the table first.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let of_chains =
            self.chains.iter().flat_map(|outcome| &outcome.warnings).filter(|&it| seen.insert(it));
        self.training.warnings.iter().chain(of_chains).cloned().chain(self.convergence_warnings()).collect()
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Model"))
            .field("targets", &self.options.targets)
            .field("method", &self.options.method())
            .field("draws", &self.draws().count())
            .finish_non_exhaustive()
    }
}
