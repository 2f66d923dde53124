//! The sticky Langevin chain: which parameters are live, and which dead ones wake next.
//!
//! The network's structure is frozen for a block of steps. A dead parameter lies uniformly in its spike
//! whatever the data, so at the start of a block one random number settles whether it gets out in time.
//! If not, it costs nothing more. Nor does anything behind a closed gate, which is redrawn when it opens.

use rand::{Rng, RngExt, seq::IndexedRandom};
use rand_distr::StandardNormal;

use super::{
    Settings,
    adaptation::Adaptation,
    constants::{
        ANCHOR_RATES, BATCH, BLOCK, BURNT_IN, FLIPPED_ROWS, FRICTION, LEAST_MASS, MASS_RATES, SHELTER,
    },
    flip,
    particles::{Particle, Particles, Step},
    rescale,
};
use crate::{
    base::random::Random,
    likelihood::Likelihood,
    posterior::{chain::Draw, slab},
    prior::{blueprint::Role, default::DefaultPrior, rates::Rates},
    train::{
        effects::{EffectMove, Site},
        objective::Objective,
    },
};

const ROOT_TWO_PI: f32 = 2.506_628;

/// How one block runs.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// The share of its true width that each spike has.
    pub(super) spike: f32,
    pub(super) burning_in: bool,
}

pub(super) struct State<'a> {
    pub(super) objective: Objective<'a>,
    pub(super) random: Random,
    prior: &'a DefaultPrior,
    /// For every parameter: its value and momentum, and the last block that asked about it.
    pub(super) values: Vec<f32>,
    momenta: Vec<f32>,
    seen: Vec<u32>,
    block: u32,
    /// Gates, and the spike's width, that cannot close before the given block.
    sheltered: Vec<(usize, u32)>,
    /// The blocks for which a gate that is opened stays so.
    shelter: u32,
    rates: Rates,
    effects: EffectMove<'a>,
    /// The blocks from one choice of main effects to the next.
    interval: u32,
    /// The flips to try in a block.
    flips: f32,
    /// As a share of the usual one of its role.
    least_mass: f32,
    /// The squared gain in each slot.
    slot_gains: Vec<f32>,
    particles: Particles,
    /// The last two.
    gradients: [Vec<f32>; 2],
}

impl<'a> State<'a> {
    /// A chain at `values`.
    pub(super) fn new(
        objective: Objective<'a>,
        settings: &'a Settings,
        random: Random,
        values: Vec<f32>,
    ) -> Self {
        let prior = &settings.prior;
        let shelter = (SHELTER * (settings.steps / BLOCK) as f32) as u32;
        let open = prior.gates.iter().map(|gates| gates.mean).filter(|&gate| values[gate] != 0.0);
        let width = prior
            .blueprint
            .spike
            .map(|spike| (spike.parameter, (BURNT_IN * (settings.steps / BLOCK) as f32) as u32));
        let effects = EffectMove::new(prior, objective.data.rows(), &objective.heads);
        // Groups' effects follow any change in the network, and a short table's gates are flipped one by one.
        let moves_gates = objective.groups.is_none() && objective.data.rows() > FLIPPED_ROWS;
        let effects = if moves_gates { effects.with_gates() } else { effects };
        Self {
            flips: flip::rate(objective.data.rows(), effects.moves_gates()),
            least_mass: if objective.heads.iter().all(Likelihood::is_number) { LEAST_MASS } else { 0.0 },
            rates: Rates::new(prior, &values),
            effects,
            interval: settings.interval,
            objective,
            random,
            prior,
            momenta: vec![0.0; values.len()],
            seen: vec![0; values.len()],
            sheltered: open.map(|gate| (gate, shelter.min(10))).chain(width).collect(),
            values,
            shelter,
            block: 0,
            slot_gains: Vec::new(),
            particles: Particles::default(),
            gradients: Default::default(),
        }
    }

    /// Opens `gate` a little, and keeps it from closing until its links have had time to learn.
    pub(super) fn open(&mut self, gate: usize) {
        self.values[gate] = 0.05;
        self.sheltered.push((gate, self.block + self.shelter));
    }

    /// Runs a block, and then lets `adaptation` learn from it.
    pub(super) fn advance(&mut self, pace: Pace, adaptation: &mut Adaptation) {
        self.run_block(pace, adaptation);
        for (slot, &parameter) in self.objective.assembly.parameters.iter().enumerate() {
            adaptation.masses[parameter as usize] = self.particles.masses[slot] / self.slot_gains[slot];
        }
        if pace.burning_in && self.block.is_multiple_of(10) {
            adaptation.learn_usual_masses(&self.objective, self.prior, &self.values);
        }
    }

    /// Makes one block of steps and the moves that follow it.
    fn run_block(&mut self, pace: Pace, adaptation: &mut Adaptation) {
        if self.block > 0 && (self.block - 1).is_multiple_of(self.interval) {
            self.choose_effects(pace, adaptation);
        }
        self.rates = Rates::draw(self.prior, &self.values, &mut self.random);
        let tries = if pace.spike < 1.0 { 0 } else { flip::tries(self.block, self.flips) };
        let chosen =
            (0..tries).filter_map(|_| self.prior.gates.choose(&mut self.random)).map(|gates| gates.mean);
        let is_free = |&gate: &usize| {
            self.prior.blueprint.roles[gate] == Role::Gate && self.sheltered.iter().all(|it| it.0 != gate)
        };
        let invited: Vec<usize> = chosen.filter(is_free).collect();
        self.begin_block(pace, adaptation, &invited);
        let mass_rate = MASS_RATES[usize::from(!pace.burning_in)];
        let step = Step { size: adaptation.step_size, keep: 1.0 - FRICTION, adaptation: mass_rate };
        for at in 0..BLOCK {
            let gradient = &mut self.gradients[at % 2];
            self.objective.gradient(&self.particles.values, BATCH, 1.0, gradient);
            self.particles.advance(gradient, step, self.random.next_u32());
        }
        let jitter = self.particles.jitter(self.gradients.each_ref().map(Vec::as_slice), step.size);
        adaptation.follow(self.particles.heat(), jitter);

        let slot_of =
            |&gate: &usize| self.objective.assembly.parameters.iter().position(|&it| it as usize == gate);
        let slots: Vec<usize> = invited.iter().filter_map(slot_of).collect();
        flip::gates(&mut self.objective, &mut self.particles, &slots, &self.rates, &mut self.random);
        let (assembly, roles) = (&self.objective.assembly, &self.prior.blueprint.roles);
        rescale::factors(assembly, roles, &mut self.particles, pace.burning_in, &mut self.random);
        for (slot, &parameter) in self.objective.assembly.parameters.iter().enumerate() {
            self.values[parameter as usize] = self.particles.values[slot];
            self.momenta[parameter as usize] = self.particles.momenta[slot];
        }
    }

    fn choose_effects(&mut self, pace: Pace, adaptation: &mut Adaptation) {
        self.objective.network(&self.particles.values);
        let Objective { data, ref heads, ref assembly, ref groups, .. } = self.objective;
        let left_out = self.objective.left_out();
        let site = Site {
            data,
            heads,
            left_out,
            network: &assembly.network,
            rates: &self.rates,
            groups: groups.as_ref(),
            held_open: &self.sheltered.iter().map(|&(gate, _)| gate).collect::<Vec<_>>(),
        };
        let learning =
            1.0 - (1.0 - ANCHOR_RATES[usize::from(!pace.burning_in)]).powf(self.interval as f32 / 4.0);
        if !pace.burning_in {
            self.effects.fix_habit();
        }
        self.effects.run(&site, &mut self.values, learning, &mut self.random);
        if self.effects.opened.is_empty() {
            return;
        }
        let batches =
            (self.objective.rows.len() as f32 / (self.objective.batch_factor * BATCH) as f32).max(1.0);
        for &(gate, curvature) in &self.effects.opened {
            // One that drifted shut still has the momentum that took it there.
            (adaptation.masses[gate], self.momenta[gate]) =
                (batches * curvature, self.random.sample(StandardNormal));
        }
        // What those gates hid was drawn by the move, and must not be drawn again.
        let Self { random, values, momenta, seen, block, prior, .. } = self;
        self.objective.assemble(|parameter| {
            if std::mem::replace(&mut seen[parameter], *block) != *block {
                momenta[parameter] = random.sample(StandardNormal);
            }
            prior.blueprint.is_live(parameter, values[parameter])
        });
    }

    /// The state at the end of the last block.
    pub(super) fn draw(&mut self) -> Draw {
        let links = self.objective.assembly.nonzero(&self.particles.values);
        let Objective { assembly, data, heads, blueprint, .. } = &mut self.objective;
        let inclusion =
            slab::by_gates(assembly.without_background(blueprint, &self.particles.values), data, heads);
        let network = self.objective.network(&self.particles.values).pruned();
        let network =
            self.objective.groups.iter_mut().fold(network, |network, groups| groups.added_to(network));
        Draw { network, links, inclusion, ..Draw::default() }
    }

    /// The `invited` gates are put in play even if they stay closed.
    fn begin_block(&mut self, pace: Pace, adaptation: &Adaptation, invited: &[usize]) {
        let Self { random, values, momenta, seen, particles, rates, sheltered, slot_gains, .. } = self;
        let Adaptation { step_size, masses, usual_masses, gains, .. } = adaptation;
        let (roles, last_block) = (&self.prior.blueprint.roles, self.block);
        let block_length = step_size * BLOCK as f32;
        sheltered.retain(|&(_, until)| until > last_block);

        particles.clear();
        slot_gains.clear();
        let (mut group, mut gain) = (None, 1.0);
        self.objective.assemble(|parameter| {
            let role = roles[parameter];
            if std::mem::replace(&mut seen[parameter], last_block + 1) != last_block {
                values[parameter] = rates.fresh(role, random);
                momenta[parameter] = random.sample(StandardNormal);
            }
            if role == Role::Effect && values[parameter] == 0.0 {
                return false;
            }
            let is_usual = masses[parameter] == 0.0 || role == Role::Effect;
            let mass = if is_usual { usual_masses[role as usize] } else { masses[parameter] };
            let mass = mass.max(self.least_mass * usual_masses[role as usize]);
            if group != gains.group(parameter) {
                group = gains.group(parameter);
                gain = gains.squared(group, roles, values, masses, block_length);
            }
            let (value, mass) = (values[parameter], gain * mass);
            let spike = ROOT_TWO_PI / rates.odds(parameter, role, value) as f32;
            let spike = match role {
                Role::Gate | Role::NoiseGate | Role::Width
                    if sheltered.iter().any(|&(gate, _)| gate == parameter) =>
                {
                    0.0
                }
                Role::Gate | Role::NoiseGate | Role::GroupGate | Role::Width => spike,
                _ => pace.spike * spike,
            };
            let particle = if value != 0.0 || spike == 0.0 {
                Some(Particle {
                    distance: value.abs(),
                    side: value.signum(),
                    momentum: momenta[parameter],
                    mass,
                    spike,
                })
            } else {
                let is_invited = role == Role::Gate && invited.contains(&parameter);
                wake(spike, mass, (!is_invited).then(|| block_length / (mass + 1.0).sqrt()), random)
            };
            slot_gains.extend(particle.map(|_| gain));
            particle.map(|particle| particles.push(particle)).is_some()
        });
        self.block += 1;
    }
}

/// Places a dead particle in its spike. With the `reach` that it moves in this block at unit speed, only if it gets out.
fn wake(spike: f32, mass: f32, reach: Option<f32>, random: &mut Random) -> Option<Particle> {
    // Speeds above this are too rare to matter.
    const FASTEST: f32 = 4.0;
    let (depth, momentum) = match reach {
        Some(reach) if FASTEST * reach <= spike => {
            if random.random::<f32>() * spike >= 2.0 / ROOT_TWO_PI * reach {
                return None;
            }
            // Faster particles are likelier to get out, which turns a half-normal speed into a Rayleigh one.
            let speed = (-2.0 * (1.0 - random.random::<f32>()).ln()).sqrt().min(FASTEST);
            (reach * speed * random.random::<f32>(), speed)
        }
        _ => (spike * random.random::<f32>(), random.sample(StandardNormal)),
    };
    if reach.is_some_and(|reach| (0.0..spike).contains(&(depth - reach * momentum))) {
        return None;
    }
    let side = if random.random() { 1.0 } else { -1.0 };
    Some(Particle { distance: -depth.max(f32::MIN_POSITIVE), side, momentum, mass, spike })
}
