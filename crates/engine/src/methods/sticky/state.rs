//! The sticky Langevin chain: which parameters are live, and which dead ones wake next.
//!
//! The network's structure is frozen for a block of steps. A dead parameter lies uniformly in its spike
//! whatever the data, so at the start of a block one random number settles whether it gets out in time.
//! If not, it costs nothing more. Nor does anything behind a closed gate, which is redrawn when it opens.

use rand::{Rng, RngExt, seq::IndexedRandom};
use rand_distr::{Beta, Distribution, StandardNormal};

use super::{
    Settings,
    adaptation::Adaptation,
    constants::{BATCH, BLOCK, FRICTION, MASS_RATES, SHELTER},
    flip,
    particles::{Particle, Particles, Step},
    rescale,
};
use crate::{
    base::random::Random,
    posterior::chain::Draw,
    prior::{
        blueprint::Role,
        default::{DefaultPrior, Inclusion},
    },
    train::objective::Objective,
};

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
    prior: &'a DefaultPrior,
    /// For every parameter: its value and momentum, and the last block that asked about it.
    pub(super) values: Vec<f32>,
    momenta: Vec<f32>,
    seen: Vec<u32>,
    block: u32,
    /// Gates that cannot close before the given block.
    sheltered: Vec<(usize, u32)>,
    /// For each role, the probability of being live.
    rates: [f32; ROLES],
    /// The squared gain in each slot.
    slot_gains: Vec<f32>,
    particles: Particles,
    gradient: Vec<f32>,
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
        let open = prior.gates.iter().map(|gates| gates.mean).filter(|&gate| values[gate] != 0.0);
        Self {
            objective,
            random,
            prior,
            momenta: vec![0.0; values.len()],
            seen: vec![0; values.len()],
            sheltered: open.map(|gate| (gate, SHELTER.min((settings.steps / BLOCK / 10) as u32))).collect(),
            values,
            block: 0,
            rates: prior.inclusion.map(Inclusion::mean),
            slot_gains: Vec::new(),
            particles: Particles::default(),
            gradient: Vec::new(),
        }
    }

    /// Opens `gate` a little, and keeps it from closing until its links have had time to learn.
    pub(super) fn open(&mut self, gate: usize) {
        self.values[gate] = 0.05;
        self.sheltered.push((gate, self.block + SHELTER));
    }

    /// Runs a block, and then lets `adaptation` learn from it.
    pub(super) fn advance(&mut self, pace: Pace, adaptation: &mut Adaptation) {
        adaptation.follow(self.run_block(pace, adaptation));
        for (slot, &parameter) in self.objective.assembly.parameters.iter().enumerate() {
            adaptation.masses[parameter as usize] = self.particles.masses[slot] / self.slot_gains[slot];
        }
        if pace.burning_in && self.block.is_multiple_of(10) {
            adaptation.learn_usual_masses(&self.objective, &self.values);
        }
    }

    /// Makes one block of steps and the moves that follow it. Gives the particles' heat.
    fn run_block(&mut self, pace: Pace, adaptation: &Adaptation) -> f32 {
        let tries = if pace.spike < 1.0 { 0 } else { flip::tries(self.objective.data.rows()) };
        let chosen =
            (0..tries).filter_map(|_| self.prior.gates.choose(&mut self.random)).map(|gates| gates.mean);
        let is_free = |&gate: &usize| {
            self.prior.blueprint.roles[gate] == Role::Gate && self.sheltered.iter().all(|it| it.0 != gate)
        };
        let invited: Vec<usize> = chosen.filter(is_free).collect();
        self.begin_block(pace, adaptation, &invited);
        let mass_rate = MASS_RATES[usize::from(!pace.burning_in)];
        let step = Step { size: adaptation.step_size, keep: 1.0 - FRICTION, adaptation: mass_rate };
        for _ in 0..BLOCK {
            self.objective.gradient(&self.particles.values, BATCH, 1.0, &mut self.gradient);
            self.particles.advance(&self.gradient, step, self.random.next_u32());
        }
        let heat = self.particles.heat();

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
        }
        self.redraw_rates();
        heat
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
    fn begin_block(&mut self, pace: Pace, adaptation: &Adaptation, invited: &[usize]) {
        let Self { random, values, momenta, seen, particles, rates, sheltered, slot_gains, .. } = self;
        let Adaptation { step_size, masses, usual_masses, gains, .. } = adaptation;
        let (roles, last_block) = (&self.prior.blueprint.roles, self.block);
        let spikes = rates.map(|rate| ROOT_TWO_PI * (1.0 - rate) / rate);

        let block_length = step_size * BLOCK as f32;
        sheltered.retain(|&(_, until)| until > last_block);

        particles.clear();
        slot_gains.clear();
        let (mut group, mut gain) = (None, 1.0);
        self.objective.assemble(|parameter| {
            let role = roles[parameter] as usize;
            if std::mem::replace(&mut seen[parameter], last_block + 1) != last_block {
                let is_live = random.random::<f32>() < rates[role];
                values[parameter] = if is_live { random.sample(StandardNormal) } else { 0.0 };
                momenta[parameter] = random.sample(StandardNormal);
            }
            let mass = if masses[parameter] == 0.0 { usual_masses[role] } else { masses[parameter] };
            if group != gains.group(parameter) {
                group = gains.group(parameter);
                gain = gains.squared(group, roles, values, masses, block_length);
            }
            let (value, mass) = (values[parameter], gain * mass);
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
