//! The fitting methods. Each is one file that implements [`Fitter`], and one line in [`fitter`].

mod convex;
mod exact;
mod kernel;
mod optimise;
mod sample;

use std::ops::Range;

use serde_json::{Map, Value};
use slabnet_engine::{
    base::data::Matrix, methods::convex::KernelModel, posterior::chain::Chain, train::schedule::Watch,
};

use super::Problem;
use crate::{
    encode::{InputStyle, targets::Noise},
    error::Result,
    options::{FitOptions, Method, Prior},
};

/// The code behind `method`.
pub(crate) fn fitter(method: Method) -> &'static dyn Fitter {
    match method {
        Method::Sample => &sample::Sample,
        Method::Exact => &exact::Exact,
        Method::Convex => &convex::Convex,
        Method::Kernel => &kernel::Kernel,
        Method::Em => &optimise::Optimiser::Em,
        Method::Vb => &optimise::Optimiser::Vb,
        Method::Bootstrap => &optimise::Optimiser::Bootstrap,
    }
}

/// A way to get from an encoded table to networks, one independent chain at a time.
pub(crate) trait Fitter: Sync {
    /// The priors that it can fit.
    fn priors(&self) -> &'static [Prior] {
        &[Prior::Default]
    }

    /// The flags that it reads, of those that only some methods do. Any other is refused. The values
    /// "depth theory" and "width abc" count as flags of their own.
    fn options(&self, options: &FitOptions) -> &'static [&'static str];

    /// What it needs of the encoding, and what it gives.
    fn needs(&self, options: &FitOptions) -> Needs;

    /// How many chains it runs, or why it cannot fit `problem`.
    fn chains(&self, problem: &Problem) -> Result<usize>;

    /// Runs chain number `index`, on the pool of the call.
    fn run(&self, problem: &Problem, index: usize, watch: &dyn Watch) -> Result<Outcome>;
}

/// What a method needs of the encoding, and what it gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    pub inputs: InputStyle,
    pub noise: Noise,
    /// Whether its draws stand for a posterior, so that their spread and their columns are probabilities.
    pub posterior: bool,
}

/// What one chain gives.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Outcome {
    pub chain: Chain,
    /// The closed-form kernel, which stands in place of draws.
    pub kernel: Option<KernelModel>,
    /// Folds with the outputs of a fit that had not seen them, from a method that cross-validates by itself.
    pub folds: Vec<(Range<usize>, Matrix)>,
    /// Figures that only this method has. Those of the first chain are fields of the model's summary.
    pub facts: Map<String, Value>,
    pub warnings: Vec<String>,
}

impl From<Chain> for Outcome {
    fn from(chain: Chain) -> Self {
        Self { chain, ..Self::default() }
    }
}

impl Outcome {
    /// Whether it has nothing to predict with.
    pub fn is_empty(&self) -> bool {
        self.chain.draws.is_empty() && self.kernel.is_none()
    }
}
