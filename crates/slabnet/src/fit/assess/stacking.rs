//! Putting a fit to the engine's stacker.

use slabnet_engine::{
    posterior::ensemble::Ensemble,
    refine::{self, Disclosure, Fold, Outcome, Reason, Task},
    train::schedule::Watch,
};

use crate::{
    encode::{Feature, SOFT_CLIP, Transform},
    fit::{
        Problem,
        methods::{constraints, tails},
    },
    model::{ChainResult, ensemble_of, slab_of},
    options::{FitOptions, Method},
};

/// Why these `options` ask for the networks alone, if they do.
fn refusal(options: &FitOptions) -> Option<Reason> {
    let reasons = [
        (options.method() != Method::Sample, "only the default --method has parts"),
        (options.raw, "--raw asks for the plain posterior"),
        (options.noise.is_some(), "--noise asks for the plain posterior"),
        (options.bound.is_some(), "it could pass the --bound"),
    ];
    reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}

/// The formula for the `draws` of `chains`, which have this `importance`.
pub(super) fn stack(
    problem: &Problem,
    (chains, draws): (&[ChainResult], &Ensemble),
    folds: &[Fold],
    importance: Option<&[f64]>,
    watch: &dyn Watch,
) -> Outcome {
    let Problem { data, heads, options, encoder, .. } = problem;
    let (None, Some(importance)) = (refusal(options), importance) else {
        return Outcome::plain(
            heads,
            draws.draws(),
            folds,
            refusal(options).unwrap_or("the networks overflow"),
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
        disclosure: match options {
            FitOptions { private: true, .. } => Disclosure::Private,
            FitOptions { keep_rows: true, .. } => Disclosure::Rows,
            _ => Disclosure::Summaries,
        },
        effort: options.effort.for_engine(),
        seed: options.seed,
        watch,
    })
}
