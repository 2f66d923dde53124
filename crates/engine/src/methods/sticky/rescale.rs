//! Moves that trade a factor's size against that of everything it multiplies.
//!
//! The network does not change, so only the prior decides. Gradient steps would crawl along these ridges,
//! and a gate on a useless column would take long to reach zero.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::particles::Particles;
use crate::{
    base::random::Random,
    prior::blueprint::{Assembly, Role},
};

/// Tries one Metropolis move for each live factor. With `carry_masses` the step sizes follow the move.
pub(super) fn factors(
    assembly: &Assembly,
    roles: &[Role],
    particles: &mut Particles,
    carry_masses: bool,
    random: &mut Random,
) {
    // A gate and the share that adds to it move as one.
    let (mut uses, mut shares) = (Vec::new(), vec![None; particles.values.len()]);
    for (at, run) in assembly.runs.iter().enumerate() {
        uses.extend(run.factors().map(|slot| (slot, at)));
        match run.shared_gate() {
            Some((Some(gate), share)) if particles.values[gate] != 0.0 => shares[gate] = Some(share),
            Some((_, share)) => uses.push((share, at)),
            None => {}
        }
    }
    uses.sort_unstable();
    let sizes = |values: &[f32]| {
        values.iter().fold((0.0, 0.0), |(count, squares), v| (count + f32::from(*v != 0.0), squares + v * v))
    };
    let mut runs: Vec<((f32, f32), f32)> =
        assembly.runs.iter().map(|run| (sizes(&particles.values[run.slots.clone()]), 1.0)).collect();
    for uses in uses.chunk_by(|a, b| a.0 == b.0) {
        let (slot, value) = (uses[0].0, particles.values[uses[0].0]);
        let is_scale = roles[assembly.parameters[slot] as usize] == Role::Scale;
        let (count, squares) = (uses.iter().map(|&(_, run)| runs[run]))
            .fold((0.0, 0.0), |sum, ((count, squares), by)| (sum.0 + count, sum.1 + squares * by * by));
        if value == 0.0 && !is_scale {
            continue;
        }
        // The factor is multiplied by exp(shift), and the live parameters under it are divided by that.
        let shift = random.sample::<f32, _>(StandardNormal) * 1.7 / (count + 2.0).sqrt();
        let (moved, own_stretch) = if is_scale { (value + shift, 0.0) } else { (value * shift.exp(), shift) };
        let log_ratio = 0.5 * (value * value - moved * moved) - 0.5 * squares * (-2.0 * shift).exp_m1()
            + own_stretch
            + shares[slot]
                .map_or(0.0, |it| shift - 0.5 * particles.values[it].powi(2) * (2.0 * shift).exp_m1())
            - count * shift;
        if random.random::<f32>().ln() < log_ratio {
            let side = moved.signum();
            particles.momenta[slot] *= side * particles.sides[slot];
            (particles.values[slot], particles.distances[slot], particles.sides[slot]) =
                (moved, moved.abs(), side);
            if carry_masses {
                particles.masses[slot] *= (-2.0 * own_stretch).exp();
            }
            if let Some(share) = shares[slot] {
                particles.values[share] *= shift.exp();
                particles.distances[share] *= shift.exp();
            }
            uses.iter().for_each(|&(_, run)| runs[run].1 *= (-shift).exp());
        }
    }
    for (run, (_, by)) in assembly.runs.iter().zip(runs).filter(|(_, (_, by))| *by != 1.0) {
        for slot in run.slots.clone() {
            particles.values[slot] *= by;
            particles.distances[slot] *= by;
        }
    }
}
