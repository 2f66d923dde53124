//! The exact sampler for the default prior, or any other that a blueprint of standard normal slabs describes.
//!
//! A parameter behind a zero factor is *hidden*. The data say nothing about it, so it is integrated out,
//! and drawn afresh from its prior whenever a move would uncover it.

use std::{collections::BTreeMap, f64::consts::TAU};

use rand::{RngExt, seq::IndexedRandom};

use super::{
    Plan, SETTLED, STARTED, Walk,
    leapfrog::{self, Observations, Point, Surface},
    particle::{Motion, Particle, Slab, Waking},
    ratio::{Term, chance, ln_product},
    tuning::Tuning,
};
use crate::{
    base::{
        data::Data,
        random::{Random, random},
    },
    likelihood::Likelihood,
    methods::sticky,
    network::{Network, passes::Gradient},
    posterior::{
        chain::{Chain, Draw},
        slab,
    },
    prior::{
        blueprint::{Assembly, Blueprint, Role},
        default::{DefaultPrior, Inclusion},
        rates::Rates,
    },
    train::{
        effects::{EffectMove, Site},
        flip,
        schedule::{Stage, Watch, fold},
    },
};

/// Runs chain `index`, from where a chain of the default sampler ends.
pub fn run(
    data: &Data,
    heads: &[Likelihood],
    settings: &sticky::Settings,
    plan: &Plan,
    seed: u64,
    index: usize,
    watch: &dyn Watch,
) -> Chain {
    let held_out = fold(data, index, plan.chains);
    let seen = data.select_rows(&(0..data.rows()).filter(|row| !held_out.contains(row)).collect::<Vec<_>>());
    let (_, values) = sticky::run_keeping_values(&seen, heads, settings, seed, index, &Starting(watch));
    let walk = DefaultWalk::new(&settings.prior, values, 0.05, 10.0 * seen.rows() as f64);
    let observations = Observations::new(data, heads, held_out.clone());
    let random = &mut random(!seed, index as u64);
    let mut chain =
        super::sample(walk, observations, Chain { held_out, ..Chain::default() }, plan, random, watch);
    slab::weigh((&mut chain.draws, settings.alike), (data, heads), &settings.prior, None, random);
    chain
}

/// Makes a whole chain of the default sampler the first part of this one.
struct Starting<'a>(&'a dyn Watch);

impl Watch for Starting<'_> {
    fn report(&self, stage: Stage, done: f64) {
        self.0.report(stage.min(Stage::BurningIn), STARTED * done);
    }

    fn stopped(&self) -> bool {
        self.0.stopped()
    }

    fn time_spent(&self) -> f64 {
        self.0.time_spent() / SETTLED
    }

    fn hurry(&self) {
        self.0.hurry();
    }
}

pub(super) struct DefaultWalk<'a> {
    prior: &'a DefaultPrior,
    /// Every parameter. Those that are not `exposed` mean nothing.
    values: Vec<f32>,
    exposed: Vec<bool>,
    rates: Rates,
    effects: Option<EffectMove<'a>>,
    /// The factors that can be zero.
    switches: Vec<usize>,
    classes: Vec<usize>,
    tuning: Tuning,
    /// The live parameters, and those of the move in hand.
    current: Assembly,
    proposed: Assembly,
}

impl<'a> DefaultWalk<'a> {
    pub(super) fn new(prior: &'a DefaultPrior, values: Vec<f32>, scale: f64, curvature: f64) -> Self {
        let Blueprint { roles, groups, .. } = &prior.blueprint;
        let can_close = |&factor: &usize| prior.inclusion[roles[factor] as usize] != Inclusion::Fixed(1.0);
        let mut switches: Vec<usize> =
            groups.iter().flat_map(|group| group.factors.clone()).filter(can_close).collect();
        switches.extend(prior.blueprint.spike.map(|spike| spike.parameter));
        switches.sort_unstable();
        switches.dedup();
        let (classes, count) = classes(&prior.blueprint);
        let mut walk = Self {
            prior,
            exposed: vec![false; values.len()],
            rates: Rates::new(prior, &values),
            values,
            effects: None,
            switches,
            classes,
            tuning: Tuning::new(scale, vec![curvature; count]),
            current: Assembly::default(),
            proposed: Assembly::default(),
        };
        walk.settle();
        walk
    }

    /// The value of a parameter, or None if it is hidden.
    pub(super) fn value(&self, parameter: usize) -> Option<f32> {
        self.exposed[parameter].then(|| self.values[parameter])
    }

    /// Makes `values` the state.
    fn settle(&mut self) {
        let Self { prior, values, exposed, current, .. } = self;
        exposed.fill(false);
        current.build(&prior.blueprint, |parameter| {
            exposed[parameter] = true;
            prior.blueprint.is_live(parameter, values[parameter])
        });
        current.set(&prior.blueprint, &current.gather(values));
    }

    /// Assembles the parameters for which `in_play` holds, given the value of each. Hidden ones are drawn first.
    fn propose(&mut self, random: &mut Random, mut in_play: impl FnMut(usize, f32, &mut Random) -> bool) {
        let Self { prior, values, exposed, rates, proposed, .. } = self;
        proposed.build(&prior.blueprint, |parameter| {
            if !exposed[parameter] {
                values[parameter] = rates.fresh(prior.blueprint.roles[parameter], random);
            }
            in_play(parameter, values[parameter], random)
        });
    }

    fn choose_effects(&mut self, observations: &Observations, adapt: bool, random: &mut Random) {
        let (data, heads, left_out) = (observations.data, observations.heads, observations.left_out.clone());
        let effects =
            self.effects.get_or_insert_with(|| EffectMove::new(self.prior, data.rows(), heads).with_gates());
        let site = Site {
            data,
            heads,
            left_out,
            network: &self.current.network,
            rates: &self.rates,
            groups: None,
            held_open: &[],
        };
        if effects.run(&site, &mut self.values, if adapt { 0.2 } else { 0.0 }, random) {
            self.settle();
        }
    }

    /// Tries to open or close some factors at a stroke. A trajectory would take long to cross their spikes.
    fn flip(&mut self, observations: &mut Observations, tries: usize, random: &mut Random) {
        let blueprint = &self.prior.blueprint;
        let mut loss = observations.loss(&self.current.network);
        for _ in 0..tries {
            let Some(&factor) = self.switches.choose(random) else { return };
            let Some(old) = self.value(factor) else { continue };
            let odds = self.rates.odds(factor, blueprint.roles[factor], old);
            let (new, [odds, slab, proposal]) = flip::propose(old, odds, random);
            self.values[factor] = new;
            self.propose(random, |parameter, value, _| blueprint.is_live(parameter, value));
            self.proposed.set(blueprint, &self.proposed.gather(&self.values));
            let proposed_loss = observations.loss(&self.proposed.network);

            let ln_ratio = ln_product(&[
                (Term::Likelihood, loss - proposed_loss),
                (Term::Odds, odds),
                (Term::Slab, slab),
                (Term::Proposal, proposal),
            ]);
            if random.random_bool(chance(ln_ratio)) {
                loss = proposed_loss;
                self.settle();
            } else {
                self.values[factor] = old;
            }
        }
    }

    fn trajectory(
        &mut self,
        observations: &mut Observations,
        steps: usize,
        adapt: bool,
        random: &mut Random,
    ) {
        let (blueprint, classes) = (&self.prior.blueprint, std::mem::take(&mut self.classes));
        let rates = self.rates.clone();
        let step_sizes = self.tuning.steps(random);
        let mut particles = Vec::new();
        self.propose(random, |parameter, value, random| {
            let half_spike = 0.5 * TAU.sqrt() / rates.odds(parameter, blueprint.roles[parameter], value);
            let step = step_sizes[classes[parameter]];
            let motion = Motion { slab: Slab::Gaussian { precision: 1.0 }, half_spike, step };
            let count = particles.len();
            if value != 0.0 || half_spike == 0.0 {
                particles.push(Particle::live(value, motion, random));
            } else if half_spike.is_finite() {
                Waking::new(motion, steps).among(1, random, |_, particle| particles.push(particle));
            }
            particles.len() > count
        });
        let mut surface = Assembled { blueprint, assembly: &mut self.proposed };
        let path = leapfrog::run(&mut particles, steps, &mut surface, observations);
        let point = if random.random_bool(chance(path.ln_ratio)) { &path.end } else { &path.start };
        self.proposed.scatter(&point.values, &mut self.values);
        if adapt {
            let class = |slot: usize| classes[self.proposed.parameters[slot] as usize];
            self.tuning.adapt(chance(path.ln_ratio), point, class);
        }
        self.classes = classes;
        self.settle();
    }
}

impl Walk for DefaultWalk<'_> {
    fn sweep(&mut self, observations: &mut Observations, steps: usize, adapt: bool, random: &mut Random) {
        self.choose_effects(observations, adapt, random);
        self.rates = Rates::draw(self.prior, &self.values, random);
        self.flip(observations, 1 + steps / 8, random);
        self.trajectory(observations, steps, adapt, random);
    }

    fn draw(&self) -> Draw {
        let links = self.current.nonzero(&self.current.gather(&self.values));
        Draw { network: self.current.network.pruned(), links, ..Draw::default() }
    }

    fn draw_to_keep(&mut self, &Observations { data, heads, .. }: &Observations) -> Draw {
        let (draw, values) = (self.draw(), self.current.gather(&self.values));
        let inclusion =
            slab::by_gates(self.current.without_background(&self.prior.blueprint, &values), data, heads);
        self.settle();
        Draw { inclusion, ..draw }
    }

    fn links(&self) -> usize {
        self.current.parameters.len()
    }
}

/// Sorts the parameters into classes that share a step size, and gives the number of classes.
///
/// Units trade parts as a chain runs, so a step that suited one link alone would soon be wrong.
fn classes(blueprint: &Blueprint) -> (Vec<usize>, usize) {
    let mut classes: Vec<usize> = blueprint.roles.iter().map(|&role| role as usize).collect();
    let mut kinds = BTreeMap::new();
    let mut class = |kind| {
        let next = Role::ALL.len() + kinds.len();
        *kinds.entry(kind).or_insert(next)
    };
    for group in &blueprint.groups {
        let role = blueprint.roles[group.parameters.start] as usize;
        classes[group.parameters.clone()].fill(class((role, group.base.to_bits(), group.factors.clone())));
        for &scale in group.factors.iter().filter(|&&factor| blueprint.roles[factor] == Role::Scale) {
            classes[scale] = class((Role::Scale as usize, 0, vec![scale]));
        }
    }
    (classes, Role::ALL.len() + kinds.len())
}

struct Assembled<'a> {
    blueprint: &'a Blueprint,
    assembly: &'a mut Assembly,
}

impl Surface for Assembled<'_> {
    fn network(&mut self, values: &[f32]) -> &Network {
        self.assembly.set(self.blueprint, values);
        &self.assembly.network
    }

    fn pull_back(&mut self, gradient: &Gradient, point: &mut Point) {
        self.assembly.pull_back(self.blueprint, &point.values, gradient, 1.0, &mut point.slopes);
    }
}
