//! The sticky Langevin chain: which parameters are live, and which dead ones wake next.
//!
//! The network's structure is frozen for a block of steps. A dead parameter lies uniformly in its spike
//! whatever the data, so at the start of a block one random number settles whether it gets out in time.
//! If not, it costs nothing more. Nor does anything behind a closed gate, which is redrawn when it opens.

use rand::{Rng, RngExt, seq::IndexedRandom};
use rand_distr::{Beta, Distribution, StandardNormal};

use super::{
    Settings, flip,
    gains::Gains,
    particles::{Particle, Particles, Step},
    rescale,
};
use crate::{
    base::random::Random,
    posterior::chain::Draw,
    prior::{
        blueprint::Role,
        default::{Inclusion, Prior},
    },
    train::objective::Objective,
};

/// The steps between changes of structure.
pub(super) const BLOCK: usize = 10;

/// The rows behind each gradient.
pub(super) const BATCH: usize = 512;

/// The share of its momentum that a live parameter loses in a step.
const FRICTION: f32 = 0.05;
/// The step shrinks while the mean squared momentum is above this.
const MOST_HEAT: f32 = 1.12;
/// The blocks for which a gate that was opened by hand cannot close.
const SHELTER: u32 = 10;

const ROLES: usize = Role::ALL.len();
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
    prior: &'a Prior,
    /// For every parameter: its value, momentum and mass, and the last block that asked about it.
    pub(super) values: Vec<f32>,
    momenta: Vec<f32>,
    pub(super) masses: Vec<f32>,
    seen: Vec<u32>,
    block: u32,
    /// Gates that cannot close before the given block.
    sheltered: Vec<(usize, u32)>,
    /// For each role: the probability of being live, and the mass of a newcomer.
    rates: [f32; ROLES],
    usual_masses: [f32; ROLES],
    gains: Gains,
    /// The squared gain in each slot.
    slot_gains: Vec<f32>,
    particles: Particles,
    gradient: Vec<f32>,
    pub(super) longest_step: f32,
    step_size: f32,
    heat: f32,
}

impl<'a> State<'a> {
    /// A chain at `values`. A mass of zero is unknown.
    pub(super) fn new(
        objective: Objective<'a>,
        settings: &'a Settings,
        random: Random,
        values: Vec<f32>,
        masses: Vec<f32>,
    ) -> Self {
        let prior = &settings.prior;
        let mut state = Self {
            objective,
            random,
            prior,
            momenta: vec![0.0; values.len()],
            seen: vec![0; values.len()],
            values,
            masses,
            block: 0,
            sheltered: Vec::new(),
            rates: prior.inclusion.map(Inclusion::mean),
            usual_masses: [0.0; ROLES],
            gains: Gains::new(&prior.blueprint),
            slot_gains: Vec::new(),
            particles: Particles::default(),
            gradient: Vec::new(),
            longest_step: settings.step_size,
            step_size: settings.step_size,
            heat: 1.0,
        };
        for parameter in state.objective.assembly.parameters.iter().map(|&parameter| parameter as usize) {
            let (fan, length) = (state.gains.fan(parameter), state.step_size * BLOCK as f32);
            state.masses[parameter] /=
                state.gains.squared(fan, &prior.blueprint.roles, &state.values, &state.masses, length);
        }
        state.learn_usual_masses();
        let open = prior.gates.iter().map(|gates| gates.mean).filter(|&gate| state.values[gate] != 0.0);
        state.sheltered =
            open.map(|gate| (gate, SHELTER.min((settings.steps / BLOCK / 10) as u32))).collect();
        state
    }

    /// Opens `gate` a little, and keeps it from closing until its links have had time to learn.
    pub(super) fn open(&mut self, gate: usize) {
        self.values[gate] = 0.05;
        self.sheltered.push((gate, self.block + SHELTER));
    }

    pub(super) fn run_block(&mut self, pace: Pace) {
        let tries = if pace.spike < 1.0 { 0 } else { flip::tries(self.objective.data.rows()) };
        let chosen =
            (0..tries).filter_map(|_| self.prior.gates.choose(&mut self.random)).map(|gates| gates.mean);
        let is_free = |&gate: &usize| {
            self.prior.blueprint.roles[gate] == Role::Gate && self.sheltered.iter().all(|it| it.0 != gate)
        };
        let invited: Vec<usize> = chosen.filter(is_free).collect();
        self.begin_block(pace, &invited);
        let adaptation = if pace.burning_in { 0.01 } else { 0.001 };
        let step = Step { size: self.step_size, keep: 1.0 - FRICTION, adaptation };
        for _ in 0..BLOCK {
            self.objective.gradient(&self.particles.values, BATCH, 1.0, &mut self.gradient);
            self.particles.advance(&self.gradient, step, self.random.next_u32());
        }
        self.heat += 0.4 * (self.particles.heat() - self.heat);
        let (largest, excess) = (self.longest_step, (self.heat - MOST_HEAT).min(1.0));
        self.step_size = (self.step_size * (-0.2 * excess).exp()).clamp(largest / 30.0, largest);

        let slot_of =
            |&gate: &usize| self.objective.assembly.parameters.iter().position(|&it| it as usize == gate);
        let (slots, rate): (Vec<usize>, _) =
            (invited.iter().filter_map(slot_of).collect(), self.rates[Role::Gate as usize]);
        flip::gates(&mut self.objective, &mut self.particles, &slots, rate, &mut self.random);
        let (assembly, roles) = (&self.objective.assembly, &self.prior.blueprint.roles);
        rescale::factors(assembly, roles, &mut self.particles, pace.burning_in, &mut self.random);
        for (slot, &parameter) in self.objective.assembly.parameters.iter().enumerate() {
            self.values[parameter as usize] = self.particles.values[slot];
            self.momenta[parameter as usize] = self.particles.momenta[slot];
            self.masses[parameter as usize] = self.particles.masses[slot] / self.slot_gains[slot];
        }
        self.redraw_rates();
        if pace.burning_in && self.block.is_multiple_of(10) {
            self.learn_usual_masses();
        }
    }

    /// The state at the end of the last block.
    pub(super) fn draw(&mut self) -> Draw {
        let links = self.objective.assembly.nonzero(&self.particles.values);
        Draw {
            network: self.objective.network(&self.particles.values).pruned(),
            links,
            width_multiplier: None,
        }
    }

    /// The `invited` gates are put in play even if they stay closed.
    fn begin_block(&mut self, pace: Pace, invited: &[usize]) {
        let Self {
            random,
            values,
            momenta,
            masses,
            seen,
            particles,
            rates,
            usual_masses,
            sheltered,
            gains,
            slot_gains,
            ..
        } = self;
        let (roles, last_block) = (&self.prior.blueprint.roles, self.block);
        let spikes = rates.map(|rate| ROOT_TWO_PI * (1.0 - rate) / rate);

        let block_length = self.step_size * BLOCK as f32;
        sheltered.retain(|&(_, until)| until > last_block);

        particles.clear();
        slot_gains.clear();
        let (mut fan, mut gain) = (None, 1.0);
        self.objective.assemble(|parameter| {
            let role = roles[parameter] as usize;
            if std::mem::replace(&mut seen[parameter], last_block + 1) != last_block {
                let is_live = random.random::<f32>() < rates[role];
                values[parameter] = if is_live { random.sample(StandardNormal) } else { 0.0 };
                momenta[parameter] = random.sample(StandardNormal);
            }
            if masses[parameter] == 0.0 {
                masses[parameter] = usual_masses[role];
            }

            if fan != gains.fan(parameter) {
                fan = gains.fan(parameter);
                gain = gains.squared(fan, roles, values, masses, block_length);
            }
            let (value, mass) = (values[parameter], gain * masses[parameter]);
            let spike = match roles[parameter] {
                Role::Gate | Role::NoiseGate if sheltered.iter().any(|&(gate, _)| gate == parameter) => 0.0,
                Role::Gate | Role::NoiseGate => spikes[role],
                _ if Some(parameter) == self.prior.shared_noise => spikes[role],

                _ => pace.spike * spikes[role],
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
                let reach =
                    if invited.contains(&parameter) { spike } else { block_length / (mass + 1.0).sqrt() };
                wake(spike, mass, reach, random)
            };
            slot_gains.extend(particle.map(|_| gain));
            particle.map(|particle| particles.push(particle)).is_some()
        });
        self.block += 1;
    }

    /// Draws the learned probabilities of being open, given the gates.
    fn redraw_rates(&mut self) {
        let mut counts = [[0.0; 2]; ROLES];
        for gate in self.prior.gates.iter().flat_map(|gates| [Some(gates.mean), gates.noise]).flatten() {
            counts[self.prior.blueprint.roles[gate] as usize][usize::from(self.values[gate] != 0.0)] += 1.0;
        }
        for ((rate, inclusion), [closed, open]) in self.rates.iter_mut().zip(self.prior.inclusion).zip(counts)
        {
            if let Inclusion::Beta(b) = inclusion
                && let Ok(posterior) = Beta::new(1.0 + open, b + closed)
            {
                *rate = posterior.sample(&mut self.random).clamp(1e-7, 1.0 - 1e-6);
            }
        }
    }

    /// The geometric mean of the known masses of each role.
    fn learn_usual_masses(&mut self) {
        let mut sums = [(0.0, 0.0); ROLES];
        for parameter in self.objective.assembly.parameters.iter().map(|&parameter| parameter as usize) {
            if self.values[parameter] != 0.0 && self.masses[parameter] > 0.0 {
                let (logs, count) = &mut sums[self.prior.blueprint.roles[parameter] as usize];
                (*logs, *count) = (*logs + (self.masses[parameter] + 1.0).ln(), *count + 1.0);
            }
        }
        let rows = self.objective.rows.len() as f32;
        self.usual_masses = sums.map(|(logs, count)| if count > 0.0 { (logs / count).exp() } else { rows });
        // A gate that has never been open sees random links, and a gradient like that of one plain weight.
        for role in [Role::Gate, Role::NoiseGate] {
            self.usual_masses[role as usize] = 0.3 * rows;
        }
    }
}

/// Places a dead particle in its spike, if at unit speed it moves `reach` in this block and so gets out.
fn wake(spike: f32, mass: f32, reach: f32, random: &mut Random) -> Option<Particle> {
    // Speeds above this are too rare to matter.
    const FASTEST: f32 = 4.0;
    let (depth, momentum) = if FASTEST * reach > spike {
        (spike * random.random::<f32>(), random.sample(StandardNormal))
    } else if random.random::<f32>() * spike < 2.0 / ROOT_TWO_PI * reach {
        // Faster particles are likelier to get out, which turns a half-normal speed into a Rayleigh one.
        let speed = (-2.0 * (1.0 - random.random::<f32>()).ln()).sqrt().min(FASTEST);
        (reach * speed * random.random::<f32>(), speed)
    } else {
        return None;
    };
    let side = if random.random() { 1.0 } else { -1.0 };
    Some(Particle { distance: -depth.max(f32::MIN_POSITIVE), side, momentum, mass, spike })
}
