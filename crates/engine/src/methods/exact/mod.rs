//! The exact sampler: Hamiltonian trajectories through the spikes, with a Metropolis test.
//!
//! Each prior supplies a `Walk`. This file holds the schedule that they share.

pub mod default;
mod leapfrog;
pub mod paper;
mod particle;
mod ratio;
#[cfg(test)]
mod tests;
mod tuning;

use rand::RngExt;

use self::leapfrog::Observations;
use crate::{
    base::random::Random,
    posterior::chain::{Chain, Draw},
    train::schedule::{Effort, Stage, Watch},
};

/// How long the chains run.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// The number of chains.
    pub chains: usize,
    /// The most draws that a chain keeps.
    pub draws: usize,
    /// The most gradients that a chain takes. It takes fewer on a large table.
    pub gradients: usize,
}

impl Plan {
    /// The plan for an effort.
    pub fn new(effort: Effort) -> Self {
        match effort {
            Effort::Quick => Self { chains: 4, draws: 30, gradients: 8_000 },
            Effort::Standard => Self { chains: 4, draws: 100, gradients: 40_000 },
            Effort::Thorough => Self { chains: 8, draws: 100, gradients: 120_000 },
        }
    }

    /// The number of trajectories and their mean length, for a network of `links` links.
    fn pace(&self, rows: usize, links: usize) -> (usize, usize) {
        /// A table and network up to this product get every gradient.
        const CHEAP: f64 = 150_000.0;
        let cost = (rows + 64) as f64 * (links + 30) as f64;
        let gradients = (self.gradients as f64 * (CHEAP / cost).clamp(0.03, 1.0)) as usize;
        let steps = (gradients / (4 * self.draws)).clamp(6, 64);
        ((gradients / steps).max(40), steps)
    }
}

/// A Markov chain that leaves the posterior under one prior unchanged, unless it is adapting.
trait Walk {
    /// One round of every move, with a trajectory of `steps` steps.
    fn sweep(&mut self, observations: &mut Observations, steps: usize, adapt: bool, random: &mut Random);

    fn draw(&self) -> Draw;

    /// The same with its [`Draw::inclusion`], if the prior needs one.
    fn draw_to_keep(&mut self, _: &Observations) -> Draw {
        self.draw()
    }

    /// About how many links a gradient passes through.
    fn links(&self) -> usize;
}

/// Where each part of a chain ends, as a share of its work. It leaves out a fold until `UNSEEN`.
const STARTED: f64 = 0.1;
const SETTLED: f64 = 0.25;
const UNSEEN: f64 = 0.4;
const TUNED: f64 = 0.5;

/// Burns in on `observations`, which leaves out `chain.held_out`, then takes in those rows and samples.
fn sample(
    mut walk: impl Walk,
    mut observations: Observations,
    mut chain: Chain,
    plan: &Plan,
    random: &mut Random,
    watch: &dyn Watch,
) -> Chain {
    let mut advance = |walk: &mut dyn Walk, observations: &mut Observations, steps: usize, adapt: bool| {
        let steps = random.random_range(steps / 2..=steps + steps / 2);
        walk.sweep(observations, steps, adapt, random);
    };
    let rows = observations.data.rows();
    let mut done = STARTED;
    for end in [UNSEEN, TUNED] {
        while done < end && !watch.stopped() {
            watch.report(Stage::BurningIn, done);
            let (sweeps, steps) = plan.pace(rows, walk.links());
            advance(&mut walk, &mut observations, steps, true);
            done += (1.0 - STARTED) / sweeps as f64;
            if watch.is_past(done) {
                done = watch.time_spent();
            }
            let due = (done - SETTLED) / (UNSEEN - SETTLED) * (plan.draws / 2) as f64;
            if end == UNSEEN && due > chain.unseen.len() as f64 {
                chain.unseen.push(walk.draw().network);
            }
        }
        observations = Observations::new(observations.data, observations.heads, 0..0);
    }

    // From here on nothing may depend on the state: not the steps, and not which sweeps are kept.
    let (sweeps, steps) = plan.pace(rows, walk.links());
    let sweeps = (sweeps as f64 * (1.0 - TUNED) / (1.0 - STARTED)) as usize;
    for sweep in 0..sweeps {
        if watch.stopped() || watch.is_past(1.0) {
            break;
        }
        let share = ((sweep + 1) as f64 / sweeps as f64).max((watch.time_spent() - TUNED) / (1.0 - TUNED));
        watch.report(Stage::Sampling, TUNED + (1.0 - TUNED) * share);
        advance(&mut walk, &mut observations, steps, false);
        if share * plan.draws as f64 >= (chain.draws.len() + 1) as f64 {
            chain.draws.push(walk.draw_to_keep(&observations));
        }
    }
    // A half-fitted chain would spoil finished ones, but a model needs one draw.
    if chain.draws.is_empty() && (chain.held_out.start == 0 || !watch.stopped()) {
        chain.draws.push(walk.draw_to_keep(&observations));
    }
    chain
}
