//! The default method: the sticky Langevin sampler, under the default prior.

use slabnet_engine::{
    base::data::span, likelihood::Link, methods::sticky, prior::Architecture, train::schedule::Watch,
};

use super::{ChainResult, Fitter, Needs, cost};
use crate::{
    encode::{Encoder, Feature, InputStyle, SOFT_CLIP, Transform, targets::Noise},
    error::Result,
    fit::{Plan, Problem},
    options::{Activation, Depth, FitOptions, Width},
};

pub(super) struct Sample;

impl Fitter for Sample {
    fn needs(&self, _: &FitOptions) -> Needs {
        Needs { inputs: InputStyle::Lookups, noise: Noise::Learned, posterior: true }
    }

    fn chains(&self, problem: &Problem) -> Result<usize> {
        // The settings hold the prior, which for a huge network is itself too large to make.
        cost::check_network(problem, 1, 1)?;
        let settings = settings(problem, 0);
        cost::check_network(problem, settings.chains, settings.draws).map(|()| settings.chains)
    }

    fn demand(&self, Problem { data, heads, options, timeline, .. }: &Problem, watch: &dyn Watch) -> f32 {
        let unread = timeline.as_ref().map_or(0..0, |it| it.unread.clone());
        sticky::demand(data, heads, (unread, options.group.len()), options.seed, watch)
    }

    fn run(&self, problem: &Problem, plan: &Plan, index: usize, watch: &dyn Watch) -> Result<ChainResult> {
        let Problem { data, heads, options, .. } = problem;
        let architecture = architecture_of_chain(problem, index);
        let settings = sticky::Settings::new(data, heads, plan.budget, &architecture);
        Ok(sticky::run(data, heads, &settings, options.seed, index, watch).into())
    }
}

/// Those of chain number `index`, if all chains have one activation.
pub(super) fn settings(problem: &Problem, index: usize) -> sticky::Settings {
    let effort = problem.options.effort.for_engine();
    sticky::Settings::new(&problem.data, &problem.heads, effort, &with_background(problem, index))
}

fn with_background(problem: &Problem, index: usize) -> Architecture {
    Architecture { background: Some(index), ..architecture(problem) }
}

/// Unless the activation is given, chains differ in their priors.
pub(super) fn architecture_of_chain(problem: &Problem, index: usize) -> Architecture {
    let shared = with_background(problem, index);
    if problem.options.activation.is_none() { shared.of_chain(index) } else { shared }
}

/// What the options fix about the default network.
pub(super) fn architecture(problem: &Problem) -> Architecture {
    let options = &problem.options;
    Architecture {
        depth: if let Some(Depth::Layers(layers)) = options.depth { Some(layers) } else { None },
        width: if let Some(Width::Units(units)) = options.width { Some(units) } else { None },
        activation: options.activation.map(Activation::for_engine).unwrap_or_default(),
        keep: problem.keep.clone(),
        tails: tails(problem),
        ..constraints(options, &problem.encoder)
    }
}

/// The numbers that the soft clip bends. A mean may follow one in a straight line, which no other input gives. Under
/// another link such a line would run away.
pub(crate) fn tails(problem: &Problem) -> Vec<(usize, Vec<f32>)> {
    if problem.heads.iter().any(|head| head.link() != Link::Identity) {
        return Vec::new();
    }
    let inputs: Vec<&Transform> = problem.encoder.features.iter().flat_map(Feature::transforms).collect();
    let of_pair = |(number, pair): (usize, &[&Transform])| {
        let [Transform::Scaled { centre, scale, clip: Some(_), .. }, Transform::Position { knots, .. }] =
            pair
        else {
            return None;
        };
        let scores = knots.iter().map(|knot| (knot - centre) / scale);
        scores
            .clone()
            .any(|score| score.abs() > SOFT_CLIP)
            .then(|| (number + 1, scores.map(|it| it as f32).collect()))
    };
    inputs.windows(2).enumerate().filter_map(of_pair).collect()
}

/// The default network with only the monotone constraints of `options`.
pub(crate) fn constraints(options: &FitOptions, encoder: &Encoder) -> Architecture {
    let [increasing, decreasing] =
        [&options.increasing, &options.decreasing].map(|names| inputs_of(encoder, names));
    Architecture { increasing, decreasing, ..Architecture::default() }
}

/// The inputs that rise with the numbers in these columns. A flag for blanks does not.
fn inputs_of(encoder: &Encoder, names: &[String]) -> Vec<usize> {
    let all = encoder.inputs();
    let features = encoder.features.iter().enumerate().filter(|(_, it)| names.contains(&it.name));
    let of_feature = |(column, feature): (usize, &Feature)| {
        let inputs = span(&all, column).zip(&feature.signals[0].inputs);
        inputs
            .filter(|(_, it)| !matches!(it, Transform::Blank { .. }))
            .map(|(input, _)| input)
            .collect::<Vec<_>>()
    };
    features.flat_map(of_feature).collect()
}
