//! The default sampler: Langevin dynamics in which a parameter sticks at zero, on minibatches.
//!
//! Minibatches, clipped kicks and step sizes that keep adapting make it approximate.

mod gains;
mod particles;
mod rescale;
mod scout;
pub(crate) mod start;
mod state;

use self::state::{BLOCK, Pace};
use crate::{
    blueprint::Role,
    chain::{self, Chain, Clock, Effort, Stage, Watch},
    data::Data,
    knob::knob,
    likelihood::Likelihood,
    objective::Objective,
    prior::{Shape, default::Prior},
};

/// The prior and the length of each chain.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The number of chains.
    pub chains: usize,
    /// The prior.
    pub prior: Prior,
    /// Steps of the optimiser, and then of the sampler.
    pub warm_steps: usize,
    /// Steps of the sampler, burn-in included.
    pub steps: usize,
    /// Draws that each chain keeps.
    pub draws: usize,
}

impl Settings {
    /// The settings for `data` at this `effort`.
    pub fn new(data: &Data, heads: &[Likelihood], effort: Effort, shape: &Shape) -> Self {
        let (chains, length) = match effort {
            Effort::Quick => (2, 0.4),
            Effort::Standard => (knob("chains", 4.0) as usize, knob("length", 1.0)),
            Effort::Thorough => (8, 3.0),
        };
        let rows = data.rows() as f32;
        let warm_steps = (length * knob("warm", 700.0).max(rows * knob("warm_rows", 0.1))) as usize;
        let steps = (length * knob("steps", 2000.0).max(rows * knob("steps_rows", 0.1))) as usize;
        Self {
            chains,
            prior: Prior::new(data, heads, shape),
            warm_steps,
            steps,
            draws: knob("draws", 20.0) as usize,
        }
    }
}

/// Runs chain number `index`.
pub fn run(
    data: &Data,
    heads: &[Likelihood],
    settings: &Settings,
    seed: u64,
    index: usize,
    watch: &dyn Watch,
) -> Chain {
    run_keeping_values(data, heads, settings, seed, index, watch).0
}

/// Also gives the last value of every parameter, from which the exact sampler starts.
pub(super) fn run_keeping_values(
    data: &Data,
    heads: &[Likelihood],
    settings: &Settings,
    seed: u64,
    index: usize,
    watch: &dyn Watch,
) -> (Chain, Vec<f32>) {
    let held_out = chain::fold(data.rows(), index, settings.chains);
    let mut objective = Objective::new(data, &settings.prior.blueprint, heads, held_out.clone());
    objective.steadiness = knob("steady", 0.5);
    let warm_share = settings.warm_steps as f64 / (settings.warm_steps + settings.steps) as f64;
    let clock = Clock { watch, shares: 0.0..warm_share, steps: settings.warm_steps, step: 0 };
    let (mut state, noise) =
        start::warm_up(objective, &settings.prior, chain::random(seed, index as u64), clock);

    let (burn_in, scored, absorbed) = (knob("burn", 0.45), knob("scored", 0.6), knob("absorbed", 0.65));
    state.objective.steadiness = knob("steady2", knob("steady", 0.5));
    let mut clock = Clock { watch, shares: warm_share..1.0, steps: settings.steps, step: 0 };
    let mut chain = Chain { held_out, ..Chain::default() };
    let mut pace = Pace { batch: knob("batch", 512.0) as usize, power: 1.0, spike: 1.0, burning_in: true };
    let (mut stage, mut scouted) = (Stage::BurningIn, 0.0);
    let mut early_draws = Vec::new();
    state.run_block(Pace { spike: 0.01, ..pace });
    while let Some(done) = clock.advance(stage, BLOCK) {
        let burnt = (done / burn_in).min(1.0);
        let early = (1.0 - burnt / knob("temper", 0.6)).max(0.0);
        let floor = noise * (early * early).max(knob("late_floor", 0.0));
        state.objective.heads = heads.iter().map(|head| head.with_floor(floor)).collect();
        pace.spike = ((burnt + 0.02) / knob("anneal", 0.3)).min(1.0).powi(2);
        pace.power = knob("power", 1.0) * knob("first_power", 1.0).powf(early);
        pace.burning_in = done < burn_in;
        if done >= scored {
            state.objective.leave_out(0..0);
        }
        state.run_block(pace);
        if burnt < 0.8 && burnt >= scouted + knob("scout_every", 0.25) {
            scouted = burnt;
            for gate in start::missing_gates(&mut state.objective, &settings.prior, &state.values) {
                state.open(gate);
            }
        }
        let due = |from: f32, to: f32, draws: usize| (done - from) / (to - from) * draws as f32;
        if done < scored && due(burn_in, scored, settings.draws / 2) > early_draws.len() as f32 {
            early_draws.push(state.draw());
        } else if due(absorbed, 1.0, settings.draws) > chain.draws.len() as f32 + 0.5 {
            chain.draws.push(state.draw());
        }
        stage = if pace.burning_in { Stage::BurningIn } else { Stage::Sampling };
    }
    if knob("debug", 0.0) > 0.0 {
        let (draw, roles) = (state.draw(), &settings.prior.blueprint.roles);
        let of = |role| -> Vec<f32> {
            let live = state.objective.assembly.parameters.iter().map(|&p| p as usize);
            live.filter(|&p| roles[p] == role && state.values[p] != 0.0).map(|p| state.values[p]).collect()
        };
        let scales = of(Role::Scale);
        eprintln!(
            "DEBUG links {} in play {} step {:.3} noise {noise:.3} gates {} noise gates {} switches {} scales {:.1?}",
            draw.network.weights.len(),
            state.objective.assembly.network.weights.len(),
            state.step_size,
            of(Role::Gate).len(),
            of(Role::NoiseGate).len(),
            of(Role::Switch).len(),
            &scales[..scales.len().min(8)]
        );
    }
    chain.unseen = early_draws.iter().map(|draw| draw.network.clone()).collect();
    if chain.draws.is_empty() {
        chain.draws = early_draws;
    }
    // A half-fitted chain would spoil finished ones, but a model needs one draw.
    if chain.draws.is_empty() && (index == 0 || !watch.stopped()) {
        chain.draws.push(state.draw());
    }
    (chain, state.values)
}
