//! The exact sampler, under the default prior or that of Polson and Ročková.

use slabnet_engine::{
    methods::exact,
    prior::{
        paper::{self, Sparsity},
        theory,
    },
    train::schedule::Watch,
};

use super::{
    ChainResult, Fitter, Needs,
    sample::{self, Sample},
};
use crate::{
    encode::{InputStyle, targets::Noise},
    error::{Error, Result},
    fit::{Plan, Problem},
    model::Warning,
    options::{Depth, FitOptions, Prior, Width},
};

/// Counts of slots must stay exact in an f64.
const MOST_SLOTS: f64 = 1e14;
const MOST_WIDTH_RATE: f64 = 1000.0;
/// A penalty below this lets the network fill up, which only a small one can afford.
const LEAST_PENALTY: f64 = 0.001;
const MOST_DENSE_SLOTS: f64 = 1e6;

pub(super) struct Exact;

impl Fitter for Exact {
    fn needs(&self, options: &FitOptions) -> Needs {
        match options.prior {
            Prior::Paper => Needs { inputs: InputStyle::Plain, noise: Noise::Constant, posterior: true },
            _ => Sample.needs(options),
        }
    }

    fn chains(&self, problem: &Problem) -> Result<usize> {
        match problem.options.prior {
            Prior::Paper => paper_prior(problem).map(drop)?,
            _ => Sample.chains(problem).map(drop)?,
        }
        Ok(exact::Plan::new(problem.options.effort.for_engine()).chains)
    }

    fn run(&self, problem: &Problem, _: &Plan, index: usize, watch: &dyn Watch) -> Result<ChainResult> {
        let Problem { data, heads, options, .. } = problem;
        let plan = exact::Plan::new(options.effort.for_engine());
        if options.prior != Prior::Paper {
            let settings = sample::settings(problem, index);
            return Ok(exact::default::run(data, heads, &settings, &plan, options.seed, index, watch).into());
        }
        let prior = paper_prior(problem)?;
        let mut result =
            ChainResult::from(exact::paper::run(data, heads, &prior, &plan, options.seed, index, watch));
        result.facts.insert("depth".into(), prior.depth.into());
        result.facts.insert("inputs".into(), prior.inputs.into());
        if let Some(bound) = prior.bound {
            result.facts.insert(
                "bound".into(),
                options.bound.unwrap_or(f64::from(bound) * problem.targets[0].scale).into(),
            );
        }
        result.warnings = doubts(problem, &prior).into_iter().map(Warning::Fit).collect();
        Ok(result)
    }
}

/// The paper's prior as the options set it, or why it cannot be sampled.
pub(super) fn paper_prior(problem: &Problem) -> Result<paper::PaperPrior> {
    let Problem { data, heads, options, targets, .. } = problem;
    let mut prior = paper::PaperPrior::new(data, heads, options.raw);
    prior.depth = match options.depth {
        Some(Depth::Layers(layers)) => layers,
        Some(Depth::Theory) => theory::depth(data.rows() as u64, prior.inputs as u64),
        None => prior.depth,
    };
    prior.width = match (options.width, options.width_multiplier, options.width_rate) {
        (Some(Width::Units(units)), ..) => paper::Width::Units(units),
        (_, Some(multiplier), _) => paper::Width::Multiplier(multiplier),
        (.., Some(rate)) => paper::Width::Learned { rate },
        _ => prior.width,
    };
    prior.sparsity = match (options.links, options.link_penalty) {
        (Some(links), _) => Sparsity::Links(links),
        (_, Some(penalty)) => Sparsity::Learned { penalty },
        _ => prior.sparsity,
    };
    if let Some(bound) = options.bound {
        if prior.bound.is_none() {
            return Err(Error::input(
                "--bound clips one numeric target, so it needs one --target of --family normal",
            ));
        }
        prior.bound = Some(((bound / targets[0].scale) as f32).clamp(f32::MIN_POSITIVE, f32::MAX));
    }

    let slots = prior.slots(prior.least_multiplier());
    let smaller = "lower --depth, --width or --width-multiplier";
    match (prior.width, prior.sparsity) {
        _ if slots > MOST_SLOTS => Err(Error::input(format!(
            "this network has {slots:.1e} parameters, and the limit is {MOST_SLOTS:e}; {smaller}"
        ))),
        (paper::Width::Learned { rate }, _) if rate > MOST_WIDTH_RATE => {
            Err(Error::input(format!("--width-rate must be at most {MOST_WIDTH_RATE}, not {rate}")))
        }
        (_, Sparsity::Links(links)) if links as f64 > slots => Err(Error::input(format!(
            "--links {links} is more than the {slots} parameters of this network; lower it, or widen the network"
        ))),
        (_, Sparsity::Learned { penalty }) if penalty < LEAST_PENALTY && slots > MOST_DENSE_SLOTS => {
            Err(Error::input(format!(
                "--link-penalty {penalty} lets all {slots} parameters be nonzero, and the limit is \
                 {MOST_DENSE_SLOTS}; raise it to {LEAST_PENALTY}, or {smaller}"
            )))
        }
        _ => Ok(prior),
    }
}

/// Settings that are valid, but under which the prior cannot describe the table.
fn doubts(problem: &Problem, prior: &paper::PaperPrior) -> Vec<String> {
    /// With --raw, an input or a target this large is far from the paper's unit scale.
    const LARGE: f32 = 30.0;
    let Problem { data, heads, options, .. } = problem;
    let largest = |values: &[f32]| values.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
    let mut doubts = Vec::new();
    if matches!(prior.sparsity, Sparsity::Links(links) if links <= prior.depth) {
        let least = prior.depth + 1;
        doubts.push(format!("a path from a column to the output takes {least} links, so this model is a constant; raise --links"));
    }
    if prior.bound.is_some_and(|bound| bound < largest(data.y.values())) {
        doubts.push("some targets lie beyond --bound, where no prediction can follow them".into());
    }
    let is_target_large = !heads[0].is_classes() && !heads[0].is_count() && largest(data.y.values()) > LARGE;
    if options.raw && (is_target_large || largest(data.x.values()) > LARGE) {
        doubts.push(
            "weights in [-1, 1] suit values near 1, and this table has far larger ones; try without --raw"
                .into(),
        );
    }
    doubts
}
