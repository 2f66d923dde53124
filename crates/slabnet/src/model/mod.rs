//! A fitted model, which every method ends in: what it holds, and predicting with it.

mod background;
mod chain;
mod copula;
mod diagnostics;
mod fields;
mod forecast;
pub(crate) mod imputation;
pub(crate) mod inclusion;
mod inputs;
mod meanings;
mod merge;
mod oddities;
mod predict;
mod sketch;
mod stand_ins;
mod stream;
mod sums;
mod tails;
mod traces;
mod training;
mod warning;

use std::{
    fmt,
    io::Write,
    ops::{Deref, Range},
    sync::OnceLock,
};

use indexmap::IndexSet;
use slabnet_engine::{
    base::data::{self, Input},
    likelihood::{Heads, Likelihood},
    network::{Network, passes::Compiled},
    posterior::{chain::Draw, ensemble::Ensemble, formula::Part, imputation::Imputation, inclusion::Usage},
};

pub(crate) use background::Background;
pub(crate) use chain::{ChainResult, ensemble_of, slab_of};
pub use diagnostics::Diagnostics;
pub(crate) use fields::check_probability;
pub(crate) use forecast::forecast_rows;
pub(crate) use inputs::{Encoded, column_for, column_of_cell};
pub(crate) use meanings::{Constant, Meanings};
pub(crate) use oddities::Oddities;
pub use predict::{ClassPredictions, NumberPredictions, PredictOptions, Predictions};
pub(crate) use sketch::{Hashes, Proxies, SURE, Sketch};
pub(crate) use sums::Sum;
pub(crate) use tails::Excess;
pub use traces::{CountPosterior, Trace};
pub(crate) use training::Training;
pub(crate) use warning::Warning;

use crate::{
    encode::{
        Encoder, Feature,
        targets::{Intervals, Target},
    },
    error::Result,
    metrics::HeldOut,
    options::FitOptions,
    pool,
    table::{Notice, ReadOptions, Table, TableReader},
    words::counted,
};

/// A fitted model. It holds all that predicting needs, the encoding of the columns included, and never changes.
#[derive(Clone)]
pub struct Model {
    parts: Parts,
    heads: Vec<Likelihood>,
    inputs: Vec<Input>,
    /// Whether any draw reads each feature.
    used: Vec<bool>,
    /// Its networks without the parts for noise, made when first needed.
    lean: OnceLock<Vec<Network>>,
    /// Its whole networks and those, prepared for predicting.
    compiled: [OnceLock<Compiled>; 2],
    imputation: OnceLock<Imputation>,
}

/// What a [`Model`] is made of. It lends them out to be read, and no further than this crate.
#[derive(Clone)]
pub struct Parts {
    /// With exact column names, and the method filled in.
    pub(crate) options: FitOptions,
    pub(crate) training: Training,
    pub(crate) encoder: Encoder,
    pub(crate) targets: Vec<Target>,
    /// Whether the draws stand for a posterior, so that their spread is an uncertainty.
    pub(crate) posterior: bool,
    /// Whether their columns give probabilities too.
    pub(crate) has_inclusion: bool,
    pub(crate) held_out: Option<HeldOut>,
    /// A warning for each target that it predicts clearly worse than a baseline.
    pub(crate) shortfalls: Vec<String>,
    /// Warnings that quote several cells of a row, and so are never stored.
    pub(crate) passing_warnings: Vec<String>,
    /// One per feature.
    pub(crate) importance: Option<Vec<f64>>,
    /// The share of the prediction's variance that comes from columns in the spike, if that can have a width.
    pub(crate) dense_share: Option<f64>,
    /// Each draw's predictions at a few rows of the background, for diagnostics.
    pub(crate) probed: Vec<f32>,
    /// The draws' spread at training rows, as a share of that in `probed`. None if that was taken at training rows.
    pub(crate) probe_scale: Option<f64>,
    pub(crate) sketch: Sketch,
    pub(crate) chains: Vec<ChainResult>,
}

impl Model {
    /// `base`, with what the model knows about reading a file to predict: which columns it needs, of what
    /// kinds, and how the training file wrote numbers and dates.
    pub fn read_options(&self, base: ReadOptions) -> ReadOptions {
        inputs::read_options(self, base, false)
    }

    /// The same for a file to score, which has the targets too.
    pub fn labelled_read_options(&self, base: ReadOptions) -> ReadOptions {
        inputs::read_options(self, base, true)
    }

    /// Predicts every row of `table`, whose columns are matched by name. No row affects another's prediction.
    pub fn predict(&self, table: &Table, options: &PredictOptions) -> Result<Predictions> {
        pool::guard(|| predict::predict(self, table, options))
    }

    /// Writes one row of CSV to `output` for each row of `reader`, and gives the notices and warnings.
    ///
    /// Open the reader with [`read_options`](Self::read_options), and list the columns to carry in
    /// [`verbatim`](crate::ReadOptions::verbatim).
    pub fn predict_csv(
        &self,
        reader: &mut TableReader,
        options: &PredictOptions,
        output: impl Write,
    ) -> Result<Vec<String>> {
        pool::guard(|| stream::predict_csv(self, reader, options, output))
    }

    /// One model with the draws of all `models`. They must come from the same table and the same options, but
    /// for the seed, the effort and the time.
    ///
    /// Their calibrations and importances are averaged. The settings and the held-out score are the first one's.
    pub fn merge(models: impl IntoIterator<Item = Self>) -> Result<Self> {
        merge::merge(models.into_iter().collect())
    }

    /// The trace of each chain. Chains may differ in length. Methods that run no Markov chain have none.
    pub fn traces(&self) -> Vec<Trace> {
        traces::traces(self)
    }

    /// A sentence on the training rows that can be read from the model, or none if it holds no row.
    pub fn held_rows(&self) -> Option<String> {
        let background = &self.sketch.background;
        let (rows, why) = match self.kernel_rows() {
            0 if background.sampled => {
                (background.rows, "as a sample that an earlier slabnet kept; fit again")
            }
            0 => return None,
            rows => (rows, "for its kernel; fit without --keep-rows"),
        };
        Some(format!("the model holds {} {why} before you share it", counted(rows, "training row")))
    }

    /// Those of the fit, and then any on the rows that it holds.
    pub(crate) fn notices(&self) -> impl Iterator<Item = Notice> {
        self.training.notices.iter().cloned().chain(self.held_rows().map(Notice::loss))
    }

    /// Checks that `parts` fit together, so that nothing later need do so.
    pub(crate) fn new(parts: Parts) -> std::result::Result<Self, &'static str> {
        let features = parts.encoder.features.len();
        if !parts.encoder.is_valid() || parts.importance.as_ref().is_some_and(|it| it.len() != features) {
            return Err("its encoding of the columns is inconsistent");
        }
        let all_have = |classes: usize| parts.targets.iter().all(|target| target.labels().len() == classes);
        let go_together = parts.targets.len() == 1 || all_have(0) || all_have(2);
        if parts.targets.is_empty() || !go_together || !parts.targets.iter().all(Target::is_valid) {
            return Err("its targets are inconsistent");
        }
        let heads: Vec<Likelihood> = parts.targets.iter().map(|target| target.likelihood).collect();
        let inputs = parts.encoder.inputs();
        let ensemble = ensemble_of(&heads, &inputs, &parts.chains);
        if parts.chains.is_empty() || parts.chains.iter().any(ChainResult::is_empty) {
            return Err("it has no draws");
        }
        ensemble.check()?;
        let is_sound = |ChainResult { chain, adjustments, .. }: &ChainResult| {
            (adjustments.is_empty() || adjustments.len() == chain.draws.len())
                && adjustments.iter().flatten().all(|it| it.is_valid(&inputs, Heads::new(&heads).outputs()))
        };
        if !parts.chains.iter().all(is_sound) {
            return Err("its adjustments for confounding are inconsistent");
        }
        let is_chance =
            |&(column, chance): &(u32, f32)| (column as usize) < features && (0.0..=1.0).contains(&chance);
        let is_valid = |draw: &Draw| {
            draw.inclusion.iter().flatten().all(is_chance)
                && draw.slab.iter().all(|&it| is_chance(&(it, 1.0)))
        };
        if !parts.chains.iter().flat_map(|result| &result.chain.draws).all(is_valid) {
            return Err("its inclusion probabilities are inconsistent");
        }
        let used = ensemble.columns_read();
        if !parts.sketch.is_valid(&used) {
            return Err("its sketch of the training table is inconsistent");
        }
        let (lean, compiled, imputation) = Default::default();
        Ok(Self { parts, heads, inputs, used, lean, compiled, imputation })
    }

    /// Adds a warning about the fit that has just made it.
    pub(crate) fn warn(&mut self, warning: Warning) {
        self.parts.chains[0].warnings.push(warning);
    }

    /// The values that its draws give a cell that training never showed.
    pub(crate) fn imputation(&self) -> &Imputation {
        self.imputation.get_or_init(|| imputation::encoded(self))
    }

    /// What runs its draws.
    pub(crate) fn ensemble(&self) -> Ensemble<'_> {
        let limits = self.targets.iter().map(|target| target.limits);
        ensemble_of(&self.heads, &self.inputs, &self.chains).within(limits).with_imputation(self.imputation())
    }

    /// The same for means alone.
    pub(crate) fn ensemble_of_means(&self) -> Ensemble<'_> {
        let make = || self.ensemble().without_noise().networks().into_iter().cloned().collect();
        self.ensemble().with_networks(self.lean.get_or_init(make))
    }

    /// One of those two, for running all the draws on the same rows.
    pub(crate) fn predictor(&self, means_only: bool) -> Ensemble<'_> {
        let ensemble = if means_only { self.ensemble_of_means() } else { self.ensemble() };
        let compiled = self.compiled[usize::from(means_only)]
            .get_or_init(|| Compiled::new(&ensemble.networks(), |it| Heads::new(&self.heads).moves_mean(it)));
        ensemble.with_compiled(compiled)
    }

    /// The columns that each draw holds in the slab: for one of several targets, or for any.
    pub(crate) fn slab(&self, target: Option<usize>) -> Usage {
        slab_of(&self.ensemble(), &self.chains, target)
    }

    /// Whether it only imitates another.
    pub(crate) fn is_compact(&self) -> bool {
        self.targets[0].intervals == Intervals::Absent
    }

    /// The draws of every chain, in order. The closed-form kernel has none.
    pub(crate) fn draws(&self) -> impl Iterator<Item = &Draw> {
        self.chains.iter().flat_map(|result| &result.chain.draws)
    }

    /// The features that some draw reads, each with its position.
    pub(crate) fn used_features(&self) -> impl Iterator<Item = (usize, &Feature)> {
        self.encoder.features.iter().enumerate().filter(|&(position, _)| self.used[position])
    }

    /// The positions of the features that say which groups a row is in. They are the last.
    pub(crate) fn groups(&self) -> Range<usize> {
        self.encoder.features.len().saturating_sub(self.options.group.len())..self.encoder.features.len()
    }

    /// The positions of the inputs that come from `feature`.
    pub(crate) fn span(&self, feature: usize) -> Range<usize> {
        data::span(&self.inputs, feature)
    }

    /// The different training rows that its neighbours or its closed-form kernel keeps.
    pub(crate) fn kernel_rows(&self) -> usize {
        let formulas = self.chains.iter().filter_map(|result| result.formula.as_ref());
        let closed = self.chains.iter().filter_map(|result| Some(result.kernel.as_ref()?.rows.rows()));
        formulas.flat_map(|formula| formula.parts()).map(Part::rows).chain(closed).max().unwrap_or(0)
    }

    /// Every warning once: any shortfall first, and then those about the table.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let all = (self.shortfalls.iter().cloned().map(Warning::Shortfall))
            .chain(self.training.warnings.iter().cloned().map(Warning::Table))
            .chain(self.chains.iter().flat_map(|result| result.warnings.clone()))
            .chain(self.passing_warnings.iter().cloned().map(Warning::Table))
            .chain(diagnostics::warnings(self).into_iter().map(Warning::Chains));
        all.collect::<IndexSet<_>>().into_iter().collect()
    }
}

#[doc(hidden)]
impl Deref for Model {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.parts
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
