//! Adding the kernel part to a fit of the default method, where its held-out rows ask for one.

use std::sync::Arc;

use slabnet_engine::{
    likelihood::Link,
    methods::process::{
        self, Task,
        additive::{self, Additive},
    },
    network::Network,
    posterior::process::Process,
};

use super::{balance::Correction, folds};
use crate::{
    encode::{Feature, SOFT_CLIP, Transform},
    fit::Problem,
    model::{ChainResult, ensemble_of, slab_of},
    options::Method,
};

/// The fit as the kernel part sees it, if it may have one.
fn task<'a>(problem: &'a Problem, chains: &'a [ChainResult], correction: &Correction) -> Option<Task<'a>> {
    let Problem { data, options, encoder, .. } = problem;
    let &[head] = &problem.heads[..] else { return None };
    // A known noise asks for the plain posterior, and so does a network whose shape is given.
    let suits = matches!(head.link(), Link::Logit | Link::Softmax(_)) || head.has_floor();
    // The process would take the rows to be independent.
    let is_related = options.group.is_some() || options.order.is_some();
    if options.method() != Method::Sample || is_related || !suits || options.raw || options.depth.is_some() {
        return None;
    }
    let is_monotone =
        |it: &Feature| options.increasing.contains(&it.name) || options.decreasing.contains(&it.name);
    let clip =
        |it: &Transform| matches!(it, Transform::Scaled { clip: Some(_), .. }).then_some(SOFT_CLIP as f32);
    let slab = slab_of(&ensemble_of(&problem.heads, &data.inputs, chains), chains, None);
    Some(Task {
        data,
        head,
        limits: correction.limits().next()?,
        chains: chains.iter().map(|it| it.chain.draws.iter().map(|draw| &draw.network).collect()).collect(),
        inclusion: slab.shares(0..slab.0.len(), data.columns()),
        folds: folds::unseen(problem, chains),
        barred: (0..data.columns()).filter(|&column| is_monotone(&encoder.features[column])).collect(),
        clips: encoder.features.iter().flat_map(Feature::transforms).map(clip).collect(),
        effort: options.effort.for_engine(),
        seed: options.seed,
    })
}

/// Adds the faint effects and naive Bayes of a class to the networks of `chains`.
pub(super) fn add_additive_models(problem: &Problem, chains: &mut [ChainResult], correction: &Correction) {
    let Some(task) = task(problem, chains, correction) else { return };
    let Some((whole, of_folds)) = additive::fit(&task) else { return };
    let folds: Vec<_> = task.folds.iter().map(|fold| fold.rows.clone()).collect();
    let add = |additive: &Additive, network: &mut Network| {
        additive.add_to(network, &network.columns_used(&problem.data.inputs, |_| true));
    };
    for chain in chains.iter_mut().map(|result| &mut result.chain) {
        chain.draws.iter_mut().for_each(|draw| add(&whole, &mut draw.network));
        if let Some(fold) = folds.iter().position(|rows| *rows == chain.held_out) {
            chain.unseen.iter_mut().for_each(|network| add(&of_folds[fold], network));
        }
    }
}

/// Blends the kernel part into `chains` and calibrates their classes. Gives the kernel part of each fold, if any.
pub(super) fn add(
    problem: &Problem,
    chains: &mut [ChainResult],
    correction: &Correction,
    importance: &[f64],
) -> Vec<Process> {
    let Some(task) = task(problem, chains, correction) else { return Vec::new() };
    let outcome = process::fit(&task, importance, problem.options.keep_rows);
    for network in chains.iter_mut().flat_map(ChainResult::networks_mut) {
        outcome
            .lines
            .iter()
            .enumerate()
            .for_each(|(output, &[gain, shift])| network.rescale(output, gain, shift));
    }
    chains[0].process = outcome.process.map(Arc::new);
    outcome.of_folds
}
