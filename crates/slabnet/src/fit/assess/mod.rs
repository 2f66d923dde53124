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
mod score;
mod sets;
mod shares;
mod stacking;

use std::sync::Arc;

use slabnet_engine::{
    posterior::{
        formula::{Mode, PHASES},
        importance,
        inclusion::Usage,
    },
    refine::{Fold, Outcome},
    train::schedule::Watch,
};

use self::{confounders::Confounding, limits::Bounds};
use super::{Plan, Problem};
use crate::{
    error::{Error, ErrorKind, Result},
    model::{ChainResult, Model, Parts, Warning, ensemble_of, slab_of},
};

/// The model of `chains`, none of which is empty, on the current pool. If `watch` stops it, the networks stand alone.
pub(crate) fn assess(
    problem: &Problem,
    plan: &Plan,
    mut chains: Vec<ChainResult>,
    watch: &dyn Watch,
) -> Result<Model> {
    let (Problem { data, heads, options, .. }, &Plan { posterior, is_markov, has_inclusion, .. }) =
        (problem, plan);
    let failed = |fault: &str| {
        let remedy = if options.raw { "try without --raw" } else { "try another --seed" };
        Error::new(ErrorKind::Internal, format!("the fit failed: {fault}; {remedy}"))
    };
    ensemble_of(heads, &data.inputs, &chains).check().map_err(failed)?;
    balance::drop_diverged(problem, &mut chains);
    let networks = ensemble_of(heads, &data.inputs, &chains);
    let mut bounds = Bounds::of_each_head(problem, &networks);
    let networks = networks.within(bounds.iter().map(|it| it.limits));
    let (folds, importance) =
        (folds::of(problem, &chains, networks.limits()), importance::measure(&networks, data));
    let Outcome { mut formula, mut of_folds } =
        stacking::stack(problem, plan, (&chains, &networks), &folds, importance.as_deref(), watch);
    // A single network would take one value for them all.
    formula.imputes = networks.draws() > 2 * PHASES;
    let factors = balance::match_totals(problem, &networks, (&mut formula, &mut of_folds), &mut bounds);
    let limits = || bounds.iter().map(|it| it.limits);
    let ensemble = networks.through(&formula).within(limits());
    let [steady, alone] = [Mode::Steady, Mode::Networks].map(|mode| ensemble.clone().in_mode(mode));

    let (probed, probe_scale) = is_markov.then(|| digest::probe(problem, &steady)).unzip();
    let importance =
        if steady.parts().next().is_none() { importance } else { importance::measure(&steady, data) };
    let slab = slab_of(&ensemble, &chains, None);
    let dense_share = has_inclusion.then(|| importance::dense_share(&alone, &slab, data));
    let draws = chains.iter().flat_map(|result| &result.chain.draws);
    let proxies = has_inclusion.then(|| sets::find(problem, &Usage::of_drawn_slab(&ensemble, draws)));
    let confounding = Confounding::find(problem, &alone);

    let mut targets = problem.targets.clone();
    let stacked = |(Fold { rows, unseen }, formula)| Fold {
        unseen: unseen.through(formula).within(folds::limits_on(problem, &rows, ensemble.limits())),
        rows,
    };
    let folds: Vec<Fold> = folds.into_iter().zip(&of_folds).map(stacked).collect();
    let (held_out, shortfalls) = score::score(problem, &mut targets, &folds, &ensemble);
    targets.iter_mut().zip(limits()).for_each(|(target, limits)| target.limits = limits);
    let mut training = problem.training.clone();
    training.notices.extend(shares::mark(problem, &mut targets, &folds).into_iter().map(Into::into));
    let mut sketch = digest::sketch(problem, &ensemble, proxies.unwrap_or_default());
    let doubts = constraints::warnings(problem, &targets, &steady).unwrap_or_default();

    sketch.confounders = confounding.share_out(&mut chains);
    chains[0]
        .warnings
        .extend(balance::warnings(problem, &factors).into_iter().chain(doubts).map(Warning::Fit));
    if factors.iter().any(|&factor| factor != 1.0) {
        chains[0].facts.insert("rescaled_by".into(), factors.into());
    }
    chains[0].formula = Some(Arc::new(formula));
    for result in &mut chains {
        (result.chain.unseen, result.folds) = (Vec::new(), Vec::new());
    }
    let (options, encoder) = (options.clone(), problem.encoder.clone());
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
        probed: probed.unwrap_or_default(),
        probe_scale,
        sketch,
        chains,
    };
    Model::new(parts).map_err(failed)
}
