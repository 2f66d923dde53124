//! The default sampler: Langevin dynamics in which a parameter sticks at zero, on minibatches.
//!
//! Minibatches, clipped kicks and step sizes that keep adapting make it approximate.

mod adaptation;
mod constants;
mod flip;
mod particles;
mod pilot;
mod rescale;
mod settings;
mod state;
#[cfg(test)]
mod tests;
mod warm_up;

use std::ops::Range;

use self::{
    adaptation::Adaptation,
    constants::*,
    state::{Pace, State},
    warm_up::last_floor,
};
pub use self::{
    pilot::demand,
    settings::{Budget, Settings},
    warm_up::Start,
};
use crate::{
    base::{data::Data, math::sigmoid, random::random},
    likelihood::Likelihood,
    posterior::{chain::Chain, slab},
    train::{
        objective::Objective,
        schedule::{Clock, Stage, Watch, fold},
        start,
    },
};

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

/// In a long table one fold is enough, and if every chain leaves it out it calibrates their average itself. It would
/// hold too few groups.
fn shared_fold(data: &Data) -> Option<Range<usize>> {
    if let Some(structure) = data.structure() {
        // A forecast is scored by chains of its own.
        return structure.time.as_ref().map(|_| 0..0);
    }
    (data.rows() >= 6000).then(|| 0..(data.rows() / 16).clamp(600, 4000))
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
    let held_out = shared_fold(data).map_or_else(|| fold(data, index, settings.chains), |it| data.whole(it));
    let mut objective = Objective::new(data, &settings.prior.blueprint, heads, held_out.clone());
    (objective.least_squares, objective.batch_factor) = (LEAST_SQUARES, settings.batch_factor);
    let warm_share = settings.warm_steps as f64 / (settings.warm_steps + settings.steps) as f64;
    let clock = Clock { watch, shares: 0.0..warm_share, steps: settings.warm_steps, step: 0 };
    let mut random = random(seed, index as u64);
    let start = warm_up::run(&mut objective, settings, settings.starts[index % 2], &mut random, clock);
    let (error, mut step_size) = (start.noise, settings.step_size);
    if let Some(error) = error {
        // Where a table says little about its mean, least squares chases outliers and long steps overheat.
        let information = data.rows() as f32 * (error.powi(-2) - 1.0).clamp(0.0, 1e9);
        objective.least_squares *= (information / (information + 10_000.0)).max(0.2);
        step_size *= (information / 4000.0).sqrt().clamp(0.65, 1.0);
    }
    objective.groups.iter_mut().for_each(|groups| groups.start_sampling());
    let (blend, first_floor) = (objective.least_squares, last_floor(&objective) * error.unwrap_or(0.0));
    let adaptation =
        &mut Adaptation::new(&objective, &settings.prior, &start.values, start.squares, step_size);
    let mut state = State::new(objective, settings, random, start.values);

    let mut clock = Clock { watch, shares: warm_share..1.0, steps: settings.steps, step: 0 };
    let (mut early_draws, mut draws) = (Vec::new(), Vec::new());
    let (mut stage, mut scouted) = (Stage::BurningIn, 0.0);
    state.advance(Pace { spike: 0.01, burning_in: true }, adaptation);
    while let Some(done) = clock.advance(stage, BLOCK) {
        let floor = if done < BURNT_IN { 2.0 * first_floor * sigmoid(-done / NOISE_FADE) } else { 0.0 };
        state.objective.heads = heads.iter().map(|head| head.with_floor(floor)).collect();
        state.objective.least_squares = blend * (2.0 * (1.0 - done / UNBLENDED)).clamp(0.0, 1.0);
        if done >= SCORED {
            state.objective.leave_out(0..0);
        }
        let spike = (done / SPIKES_WIDE).clamp(0.1, 1.0).powi(2);
        state.advance(Pace { spike, burning_in: done < BURNT_IN }, adaptation);
        if done < BURNT_IN && SCOUTED.iter().any(|&due| scouted < due && due <= done) {
            scouted = done;
            for gate in start::missing_gates(&mut state.objective, &settings.prior, &state.values) {
                state.open(gate);
            }
        }
        let due = |from: f32, to: f32, draws: usize| (done - from) / (to - from) * draws as f32;
        if done < SCORED && due(BURNT_IN, SCORED, settings.draws / 2) > early_draws.len() as f32 {
            early_draws.push(state.draw());
        } else if due(ABSORBED, 1.0, settings.draws) > draws.len() as f32 + 0.5 {
            draws.push(state.draw());
        }
        stage = if done < BURNT_IN { Stage::BurningIn } else { Stage::Sampling };
    }

    let unseen = early_draws.iter().map(|draw| draw.network.clone()).collect();
    if draws.is_empty() {
        draws = early_draws;
    }
    // A half-fitted chain would spoil finished ones, but a model needs one draw.
    if draws.is_empty() && (index == 0 || !watch.stopped()) {
        draws.push(state.draw());
    }
    let absorb = state.objective.groups.as_ref().map(|it| it as _);
    slab::weigh((&mut draws, settings.alike), (data, heads), &settings.prior, absorb, &mut state.random);
    (Chain { draws, held_out, unseen }, state.values)
}
