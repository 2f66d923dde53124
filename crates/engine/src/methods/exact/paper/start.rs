//! Where a chain starts: a shallow sparse fit, padded to the full depth with identity links.
//!
//! A chain would not find a path through many sparse layers unaided. The start affects how soon the
//! chain is useful, and not what it converges to.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;

use super::{State, shallow::Fit};
use crate::{
    base::{data::Data, random::Random},
    methods::exact::{STARTED, leapfrog::Observations},
    prior::paper::{Core, Link, PaperPrior, Sparsity},
    train::schedule::{Stage, Watch},
};

const RUNGS: i32 = 5;
const MOST_INPUTS: usize = 100;
const FEWEST_INPUTS: usize = 8;
/// A fit whose loss on the rows set aside exceeds its own by this much per row has memorised them.
const MEMORISED: f64 = 0.4;

/// Climbs a ladder of fits, each with twice the penalty and half the inputs of the one before, and takes
/// the one that best predicts some rows set aside. Each fit takes about `steps` steps.
pub(super) fn optimise(
    prior: &PaperPrior,
    observations: &Observations,
    steps: usize,
    random: &mut Random,
    watch: &dyn Watch,
) -> State {
    let (mut training, mut aside) = observations.split(8);
    let shallow = Fit::prior(prior);
    let mut inputs = promising_inputs(observations.data);
    let mut best: Option<(f64, Core, Vec<f32>)> = None;
    let mut best_has_memorised = false;
    for rung in 0..RUNGS {
        watch.report(Stage::Fitting, STARTED * f64::from(rung) / f64::from(RUNGS));
        let mut fit = Fit::new(&shallow, &inputs, random);
        let most = |fit: &Fit| match prior.sparsity {
            Sparsity::Links(links) => {
                let links_now = fit.links().count();
                links.saturating_sub(padded(prior, shallow.depth, fit.links()).len() - links_now)
            }
            Sparsity::Learned { .. } => usize::MAX,
        };
        fit.run(&training, steps, 2.0_f32.powi(rung), most, watch);
        inputs = fit.strongest_inputs(inputs.clone(), FEWEST_INPUTS.max(inputs.len() / 2));

        let core = Core::new(prior, padded(prior, shallow.depth, fit.links()));
        let network = core.network(prior, fit.noise());
        let [own, loss] =
            [&mut training, &mut aside].map(|rows| rows.loss(&network) / rows.rows().max(1) as f64);
        if best.as_ref().is_none_or(|best| loss < best.0) {
            (best, best_has_memorised) = (Some((loss, core, fit.noise().to_vec())), loss > own + MEMORISED);
        } else if !best_has_memorised {
            break;
        }
        if watch.stopped() || watch.is_past(STARTED) {
            break;
        }
    }
    let (_, core, noise) = best.expect("the first rung always gives a fit");
    complete(prior, core, noise, random)
}

/// The inputs most correlated with a target, where there are too many to try them all.
fn promising_inputs(data: &Data) -> Vec<usize> {
    let centred = |values: &[f32]| -> Vec<f32> {
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        values.iter().map(|value| value - mean).collect()
    };
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let targets: Vec<Vec<f32>> = (0..data.y.columns()).map(|target| centred(data.y.column(target))).collect();
    let promise = |input: usize| {
        let x = centred(data.x.column(input));
        targets.iter().map(|y| dot(&x, y).powi(2)).sum::<f32>() / (dot(&x, &x) + f32::MIN_POSITIVE)
    };
    let mut ranked: Vec<(f32, usize)> = (0..data.inputs.len()).map(|input| (promise(input), input)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(MOST_INPUTS).map(|(_, input)| input).collect()
}

/// Carries each output of a network of `depth` layers up through the rest, as its positive and negative parts.
fn padded(prior: &PaperPrior, depth: usize, links: impl Iterator<Item = (Link, f32)>) -> Vec<(Link, f32)> {
    if depth == prior.depth {
        return links.collect();
    }
    let mut padded = Vec::new();
    for (link, value) in links {
        if link.layer < depth {
            padded.push((link, value));
        } else {
            padded.push((Link { unit: 2 * link.unit, ..link }, value));
            padded.push((Link { unit: 2 * link.unit + 1, ..link }, -value));
        }
    }
    for part in 0..2 * prior.signals() {
        let source = Some(part);
        padded.extend((depth + 1..prior.depth).map(|layer| (Link { layer, unit: part, source }, 1.0)));
        padded.push((
            Link { layer: prior.depth, unit: part / 2, source },
            if part % 2 == 0 { 1.0 } else { -1.0 },
        ));
    }
    padded
}

/// Makes up a fixed s: with idle links if they fit, or else with links too small to matter.
fn complete(prior: &PaperPrior, core: Core, noise: Vec<f32>, random: &mut Random) -> State {
    let multiplier = prior.least_multiplier();
    let mut state = State { core, idle: 0, multiplier, noise };
    let Sparsity::Links(links) = prior.sparsity else { return state };
    if state.core.links.len() > links {
        state.core = Core::new(prior, []);
    }
    let missing = links - state.core.links.len();
    if missing as f64 > state.idle_slots(prior, multiplier) {
        let taken: BTreeSet<Link> = state.core.links.iter().map(|&(link, _)| link).collect();
        let mut free: Vec<Link> = prior.every_slot(multiplier).filter(|link| !taken.contains(link)).collect();
        free.shuffle(random);
        let fillers = free.into_iter().take(missing).map(|link| (link, 1e-4));
        state.core = Core::new(prior, state.core.links.iter().copied().chain(fillers));
    }
    state.idle = links - state.core.links.len();
    state
}
