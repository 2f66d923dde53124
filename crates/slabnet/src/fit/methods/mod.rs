//! The fitting methods. Each is a [`Method`], one file that implements [`Fitter`], and one line in [`fitter`].

mod convex;
mod cost;
mod exact;
mod kernel;
mod optimise;
mod related;
mod sample;

pub(crate) use sample::{constraints, tails};

use slabnet_engine::train::schedule::Watch;

use super::{Plan, Problem};
use crate::{
    encode::{InputStyle, targets::Noise},
    error::Result,
    model::ChainResult,
    options::{FitOptions, Method},
};

/// The code behind the method of `options`.
pub(crate) fn fitter(options: &FitOptions) -> &'static dyn Fitter {
    match options.method() {
        Method::Sample if !options.group.is_empty() || options.order.is_some() => &related::Related,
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
    /// What it needs of the encoding, and what it gives.
    fn needs(&self, options: &FitOptions) -> Needs;

    /// How many chains it runs, or why it cannot fit `problem`.
    fn chains(&self, problem: &Problem) -> Result<usize>;

    /// How much work `problem` repays, for a method that heeds that.
    fn demand(&self, _problem: &Problem, _watch: &dyn Watch) -> f32 {
        1.0
    }

    /// Runs chain number `index`, on the pool of the call.
    fn run(&self, problem: &Problem, plan: &Plan, index: usize, watch: &dyn Watch) -> Result<ChainResult>;
}

/// What a method needs of the encoding, and what it gives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Needs {
    pub inputs: InputStyle,
    pub noise: Noise,
    /// Whether its draws stand for a posterior, so that their spread and their columns are probabilities.
    pub posterior: bool,
}
