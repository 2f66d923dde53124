//! What the options and the size of a table decide about a fit, resolved once before its chains.

use slabnet_engine::{
    methods::sticky::Budget,
    refine::{Disclosure, Reason},
    train::schedule::Watch,
};

use super::{
    Problem,
    methods::{self, Fitter},
};
use crate::{
    error::Result,
    options::{FitOptions, Method, Prior},
};

/// Every machine that has the same table and options makes the same one.
pub(crate) struct Plan {
    pub fitter: &'static dyn Fitter,
    pub chains: usize,
    pub budget: Budget,
    /// Whether the draws stand for a posterior, and whether they come from Markov chains.
    pub posterior: bool,
    pub is_markov: bool,
    /// Under any other method or prior, a column that means nothing can be in nearly every draw.
    pub has_inclusion: bool,
    /// What the parts that join the networks may hold, or why there are none.
    pub parts: std::result::Result<Disclosure, Reason>,
}

impl Plan {
    /// That for `problem`, or why it cannot be fitted. It runs on the current pool.
    pub fn new(problem: &Problem, watch: &dyn Watch) -> Result<Self> {
        let (options, fitter) = (&problem.options, methods::fitter(&problem.options));
        let is_markov = matches!(options.method(), Method::Sample | Method::Exact);
        Ok(Self {
            fitter,
            chains: fitter.chains(problem)?.max(1),
            budget: Budget::new(options.effort.for_engine(), fitter.demand(problem, watch)),
            posterior: fitter.needs(options).posterior,
            is_markov,
            has_inclusion: is_markov && options.prior == Prior::Default,
            parts: parts(options),
        })
    }
}

fn parts(options: &FitOptions) -> std::result::Result<Disclosure, Reason> {
    match options {
        _ if options.method() != Method::Sample => Err("only the default --method has parts"),
        FitOptions { raw: true, .. } => Err("--raw asks for the plain posterior"),
        FitOptions { noise: Some(_), .. } => Err("--noise asks for the plain posterior"),
        FitOptions { bound: Some(_), .. } => Err("it could pass the --bound"),
        FitOptions { private: true, .. } => Ok(Disclosure::Private),
        FitOptions { keep_rows: true, .. } => Ok(Disclosure::Rows),
        _ => Ok(Disclosure::Summaries),
    }
}
