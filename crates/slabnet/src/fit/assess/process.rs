//! Adding the kernel part to a fit of the default method, where its held-out rows ask for one.

use std::sync::Arc;

use slabnet_engine::{
    likelihood::Link,
    methods::process::{self, Task},
    posterior::{limits::Limits, process::Process},
};

use super::folds;
use crate::{
    encode::{Feature, SOFT_CLIP, Transform},
    fit::Problem,
    model::ChainResult,
    options::Method,
};

/// Blends the kernel part into `chains` and calibrates their classes. Gives the kernel part of each fold, if any.
pub(super) fn add(
    problem: &Problem,
    chains: &mut [ChainResult],
    limits: Limits,
    importance: &[f64],
) -> Vec<Process> {
    let Problem { data, options, encoder, .. } = problem;
    let &[head] = &problem.heads[..] else { return Vec::new() };
    // A known noise asks for the plain posterior, and so does a network whose shape is given.
    let suits = matches!(head.link(), Link::Logit | Link::Softmax(_)) || head.has_floor();
    // The process would take the rows to be independent.
    let is_related = options.group.is_some() || options.order.is_some();
    if options.method() != Method::Sample || is_related || !suits || options.raw || options.depth.is_some() {
        return Vec::new();
    }
    let is_monotone =
        |it: &Feature| options.increasing.contains(&it.name) || options.decreasing.contains(&it.name);
    let clip =
        |it: &Transform| matches!(it, Transform::Scaled { clip: true, .. }).then_some(SOFT_CLIP as f32);
    let task = Task {
        data,
        head,
        limits,
        chains: chains.iter().map(|it| it.chain.draws.iter().map(|draw| &draw.network).collect()).collect(),
        folds: folds::unseen(problem, chains),
        importance,
        barred: (0..data.columns()).filter(|&column| is_monotone(&encoder.features[column])).collect(),
        clips: encoder.features.iter().flat_map(Feature::transforms).map(clip).collect(),
        effort: options.effort.for_engine(),
        seed: options.seed,
    };
    let outcome = process::fit(&task, !options.private);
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
