//! Putting a fit to the engine's stacker.

use slabnet_engine::{
    posterior::ensemble::Ensemble,
    refine::{self, Fold, Outcome, Task},
    train::schedule::Watch,
};

use crate::{
    encode::{Feature, SOFT_CLIP, Transform},
    fit::{
        Plan, Problem,
        methods::{constraints, tails},
    },
    model::{ChainResult, ensemble_of, slab_of},
};

/// The formula for the `draws` of `chains`, which have this `importance`.
pub(super) fn stack(
    problem: &Problem,
    plan: &Plan,
    (chains, draws): (&[ChainResult], &Ensemble),
    folds: &[Fold],
    importance: Option<&[f64]>,
    watch: &dyn Watch,
) -> Outcome {
    let Problem { data, heads, options, encoder, .. } = problem;
    let (Ok(disclosure), Some(importance)) = (plan.parts, importance) else {
        return Outcome::plain(
            heads,
            draws.draws(),
            folds,
            plan.parts.err().unwrap_or("the networks overflow"),
        );
    };
    let (order, mut signs) = (constraints(options, encoder), vec![0.0; data.inputs.len()]);
    order.increasing.iter().for_each(|&input| signs[input] = 1.0);
    order.decreasing.iter().for_each(|&input| signs[input] = -1.0);
    let clip =
        |it: &Transform| matches!(it, Transform::Scaled { clip: Some(_), .. }).then_some(SOFT_CLIP as f32);
    refine::run(&Task {
        data,
        draws: draws.clone(),
        chains: chains
            .chunks(1)
            .map(|it| ensemble_of(heads, &data.inputs, it).within(draws.limits().to_vec()))
            .collect(),
        folds: folds.to_vec(),
        inclusion: slab_of(draws, chains, None).shares(0..draws.draws(), data.columns()),
        importance: importance.to_vec(),
        groups: problem.groups.inputs().collect(),
        signs,
        clips: encoder.features.iter().flat_map(Feature::transforms).map(clip).collect(),
        tails: tails(problem),
        disclosure,
        effort: plan.budget.effort,
        seed: options.seed,
        watch,
    })
}
