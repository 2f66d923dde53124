//! The default method: the sticky Langevin sampler, under the default prior.

use slabnet_engine::{methods::sticky, prior::Architecture, train::schedule::Watch};

use super::{ChainResult, Fitter, Needs};
use crate::{
    encode::{InputStyle, targets::Noise},
    error::Result,
    fit::Problem,
    options::{Activation, Depth, FitOptions, Width},
};

pub(super) struct Sample;

impl Fitter for Sample {
    fn needs(&self, _: &FitOptions) -> Needs {
        Needs { inputs: InputStyle::Lookups, noise: Noise::Learned, posterior: true }
    }

    fn chains(&self, problem: &Problem) -> Result<usize> {
        Ok(settings(problem).chains)
    }

    fn run(&self, problem: &Problem, index: usize, watch: &dyn Watch) -> Result<ChainResult> {
        let Problem { data, heads, options, .. } = problem;
        Ok(sticky::run(data, heads, &settings(problem), options.seed, index, watch).into())
    }
}

pub(super) fn settings(problem: &Problem) -> sticky::Settings {
    sticky::Settings::new(
        &problem.data,
        &problem.heads,
        problem.options.effort.for_engine(),
        &architecture(problem),
    )
}

/// What the options fix about the default network.
pub(super) fn architecture(problem: &Problem) -> Architecture {
    let options = &problem.options;
    Architecture {
        depth: if let Some(Depth::Layers(layers)) = options.depth { Some(layers) } else { None },
        width: if let Some(Width::Units(units)) = options.width { Some(units) } else { None },
        activation: options.activation.map(Activation::for_engine).unwrap_or_default(),
        keep: problem.keep.clone(),
    }
}
