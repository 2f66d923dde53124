//! From the chains of a fit to a finished model: calibrated, scored, and with its columns weighed.

mod association;
mod balance;
mod baselines;
mod calibrate;
mod confounders;
mod constraints;
mod digest;
mod folds;
mod limits;
mod process;
mod proxies;
mod score;
mod substitute;

use slabnet_engine::posterior::importance;

use self::{balance::Correction, confounders::Confounding};
use super::Problem;
use crate::{
    error::{Error, ErrorKind, Result},
    model::{ChainResult, Model, Parts, ensemble_of, slab_of},
    options::{Method, Prior},
};

/// The model of `chains`, none of which is empty, on the current pool. A fit that `is_cut_short` has no time for a
/// kernel part.
pub(crate) fn assess(
    problem: &Problem,
    mut chains: Vec<ChainResult>,
    posterior: bool,
    is_cut_short: bool,
) -> Result<Model> {
    let Problem { data, heads, options, .. } = problem;
    let failed = |fault: &str| {
        let remedy = if options.raw { "try without --raw" } else { "try another --seed" };
        Error::new(ErrorKind::Internal, format!("the fit failed: {fault}; {remedy}"))
    };
    ensemble_of(heads, &data.inputs, &chains).check().map_err(failed)?;
    balance::drop_diverged(problem, &mut chains);
    let correction = Correction::make(problem, &mut chains);
    chains[0].warnings.extend(correction.warnings(problem));
    if correction.factors().any(|factor| factor != 1.0) {
        chains[0].facts.insert("rescaled_by".into(), correction.factors().collect());
    }
    if !is_cut_short {
        process::add_additive_models(problem, &mut chains, &correction);
    }
    let ensemble = ensemble_of(heads, &data.inputs, &chains).within(correction.limits());
    let is_markov = matches!(options.method(), Method::Sample | Method::Exact);
    let probed = if is_markov { digest::probe(problem, &ensemble) } else { Vec::new() };
    let importance = importance::measure(&ensemble, data);
    let slab = slab_of(&ensemble, &chains, None);
    // Under any other method or prior, a column that means nothing can be in nearly every draw.
    let has_inclusion = is_markov && options.prior == Prior::Default;
    let dense_share = has_inclusion.then(|| importance::dense_share(&ensemble, &slab, data));
    let proxies = has_inclusion.then(|| proxies::find(problem, &ensemble, slab, importance.as_deref()));
    let confounders = Confounding::find(problem, &ensemble).share_out(&mut chains);

    let of_folds = match importance.as_deref() {
        Some(importance) if !is_cut_short => process::add(problem, &mut chains, &correction, importance),
        _ => Vec::new(),
    };
    let ensemble = ensemble_of(heads, &data.inputs, &chains).within(correction.limits());
    let importance = if of_folds.is_empty() { importance } else { importance::measure(&ensemble, data) };
    let mut targets = problem.targets.clone();
    let (held_out, shortfalls) = score::score(
        problem,
        &mut targets,
        &folds::held_out(problem, &chains, &correction, &of_folds),
        &ensemble,
    );
    targets.iter_mut().zip(correction.limits()).for_each(|(target, limits)| target.limits = limits);
    let sketch = digest::sketch(problem, &ensemble, proxies.unwrap_or_default(), confounders);
    let doubts = constraints::warnings(problem, &targets, &ensemble).unwrap_or_default();
    chains[0].warnings.extend(doubts);
    for result in &mut chains {
        (result.chain.unseen, result.folds) = (Vec::new(), Vec::new());
    }
    let (options, training, encoder) = (options.clone(), problem.training.clone(), problem.encoder.clone());
    let parts = Parts {
        options,
        training,
        encoder,
        targets,
        posterior,
        has_inclusion,
        held_out,
        shortfalls,
        passing_warnings: Vec::new(),
        importance,
        dense_share,
        probed,
        sketch,
        chains,
    };
    Model::new(parts).map_err(failed)
}
