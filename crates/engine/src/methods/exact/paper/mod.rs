//! The exact sampler for the prior of Polson and Ročková.
//!
//! T runs to billions, but the likelihood sees only the [`Core`]. The other links, the *idle* ones, are
//! spread uniformly over the other slots, so the state keeps only their number.

mod frontier;
mod shallow;
mod size;
mod start;

use rand::RngExt;

use self::frontier::Frontier;
use super::{
    Plan, Walk,
    leapfrog::{self, Observations, Point, Surface},
    particle::{Motion, Particle, Slab},
    ratio::{Term, chance, ln_product},
    tuning::Tuning,
};
use crate::{
    base::random::{Random, random},
    posterior::chain::{Chain, Draw},
    train::schedule::{Watch, fold},
};

use crate::{
    base::data::Data,
    likelihood::Likelihood,
    network::{Network, passes::Gradient},
    prior::paper::{Core, PaperPrior, Sparsity, Width, Wiring, ln_choose},
};

/// Runs chain `index`. Every input must be a plain number, and a fixed s must fit into the slots.
pub fn run(
    data: &Data,
    heads: &[Likelihood],
    prior: &PaperPrior,
    plan: &Plan,
    seed: u64,
    index: usize,
    watch: &dyn Watch,
) -> Chain {
    let random = &mut random(seed, index as u64);
    let held_out = fold(data, index, plan.chains);
    let observations = Observations::new(data, heads, held_out.clone());
    let state = start::optimise(prior, &observations, plan.gradients / 12, random, watch);
    let walk = PaperWalk::new(prior, state, 0.1, 100.0 * observations.rows() as f64);
    super::sample(walk, observations, Chain { held_out, ..Chain::default() }, plan, random, watch)
}

/// A point of the posterior, up to the order of the units and the places of the idle links.
#[derive(Clone, Debug)]
pub(super) struct State {
    pub(super) core: Core,
    /// The number of links outside the core.
    pub(super) idle: usize,
    /// N
    pub(super) multiplier: usize,
    /// Each noise output, less its origin.
    pub(super) noise: Vec<f32>,
}

impl State {
    /// s
    pub(super) fn links(&self) -> usize {
        self.core.links.len() + self.idle
    }

    fn idle_slots(&self, prior: &PaperPrior, multiplier: usize) -> f64 {
        prior.slots(multiplier) - self.core.slots(prior, multiplier)
    }
}

pub(super) struct PaperWalk<'a> {
    prior: &'a PaperPrior,
    pub(super) state: State,
    /// One group for each layer, so that units stay exchangeable, and one for the noise.
    tuning: Tuning,
}

impl<'a> PaperWalk<'a> {
    pub(super) fn new(prior: &'a PaperPrior, state: State, scale: f64, curvature: f64) -> Self {
        Self { prior, state, tuning: Tuning::new(scale, vec![curvature; prior.depth + 2]) }
    }
}

impl Walk for PaperWalk<'_> {
    fn sweep(&mut self, observations: &mut Observations, steps: usize, adapt: bool, random: &mut Random) {
        let Self { prior, state, tuning } = self;
        size::update_width(prior, state, random);
        let odds = size::update_idle(prior, state, random);
        // With s fixed a birth can be refused for want of a spare link, so half of the moves keep the pattern.
        let is_fixed = matches!(prior.sparsity, Sparsity::Links(_));
        let half_spike = if is_fixed && random.random() { 0.0 } else { 1.0 / odds };

        let step_sizes = tuning.steps(random);
        let motion = |layer: usize| Motion { slab: Slab::Uniform, half_spike, step: step_sizes[layer] };
        let Frontier { units, links, mut particles, other_slots, other_links } =
            Frontier::explore(prior, state, motion, steps, random);
        let slab = Slab::Gaussian { precision: PaperPrior::NOISE_SD.powi(-2) };
        let noise_law = Motion { slab, half_spike: 0.0, step: step_sizes[prior.depth + 1] };
        particles.extend(state.noise.iter().map(|&value| Particle::live(value, noise_law, random)));
        let path =
            leapfrog::run(&mut particles, steps, &mut Wiring::new(prior, &units, &links), observations);

        let live = |values: &[f32]| values[..links.len()].iter().filter(|&&value| value != 0.0).count();
        let (before, after) = (live(&path.start.values), live(&path.end.values));
        let mut ln_ratio = path.ln_ratio;
        if is_fixed && before != after {
            // The slots that were left alone give or take the difference.
            let ln_weight = |links: f64| ln_choose(other_slots, links) + links * odds.ln();
            let change =
                ln_weight((other_links + before) as f64 - after as f64) - ln_weight(other_links as f64);
            ln_ratio += ln_product(&[(Term::Remainder, change)]);
        }
        let accepted = random.random_bool(chance(ln_ratio));
        let point = if accepted { &path.end } else { &path.start };
        if accepted {
            let total = other_links + if is_fixed { before } else { after };
            state.core = Core::new(prior, links.iter().copied().zip(point.values.iter().copied()));
            state.idle = total - state.core.links.len();
            state.noise = point.values[links.len()..].to_vec();
        }
        if adapt {
            let group = |index: usize| links.get(index).map_or(prior.depth + 1, |link| link.layer);
            tuning.adapt(chance(path.ln_ratio), point, group);
        }
    }

    fn draw(&self) -> Draw {
        let Self { prior, state, .. } = self;
        Draw {
            network: state.core.network(prior, &state.noise),
            links: state.links(),
            width_multiplier: (!matches!(prior.width, Width::Units(_))).then_some(state.multiplier),
            ..Draw::default()
        }
    }

    fn links(&self) -> usize {
        self.state.core.links.len() + self.state.core.units.iter().sum::<usize>()
    }
}

impl Surface for Wiring {
    fn network(&mut self, values: &[f32]) -> &Network {
        self.set(values);
        &self.network
    }

    fn pull_back(&mut self, gradient: &Gradient, point: &mut Point) {
        Wiring::pull_back(self, gradient, &mut point.slopes);
    }
}
