//! Opens or closes a gate at a stroke.
//!
//! By gradient steps a doubtful column changes state about once in a chain, too seldom to measure its
//! inclusion. The move costs a pass over every row, so a long table gets it less often.

use rand::RngExt;

use super::{
    constants::{FLIPPED_ROWS, FLIPS},
    particles::Particles,
};
use crate::{
    base::random::Random,
    prior::{blueprint::Role, rates::Rates},
    train::{flip, objective::Objective},
};

/// The columns to try in a block of steps. Where another move opens and closes faint gates, a flip is only needed
/// to let in a strong column that the start missed.
pub(super) fn rate(rows: usize, has_other_move: bool) -> f32 {
    let rate = FLIPPED_ROWS as f32 / rows.max(FLIPPED_ROWS / 4) as f32;
    FLIPS * if has_other_move { rate * rate } else { rate }
}

/// The whole number of them that falls to this `block`.
pub(super) fn tries(block: u32, rate: f32) -> usize {
    let by_end_of = |block: u32| (f64::from(block) * f64::from(rate)) as usize;
    by_end_of(block + 1) - by_end_of(block)
}

/// Tries one Metropolis move for the gate in each of `slots`.
pub(super) fn gates(
    objective: &mut Objective,
    particles: &mut Particles,
    slots: &[usize],
    rates: &Rates,
    random: &mut Random,
) {
    let mut known_loss = None;
    for &slot in slots {
        let loss = *known_loss.get_or_insert_with(|| objective.loss(&particles.values));
        let old = particles.values[slot];
        let odds = rates.odds(objective.assembly.parameters[slot] as usize, Role::Gate, old);
        let (new, terms) = flip::propose(old, odds, random);
        particles.values[slot] = new;
        let new_loss = objective.loss(&particles.values);
        if random.random::<f64>().ln() < loss - new_loss + terms.iter().sum::<f64>() {
            known_loss = Some(new_loss);
            // The block is over, so a closed gate needs no place in its spike.
            (particles.distances[slot], particles.sides[slot]) = (new.abs(), new.signum());
        } else {
            particles.values[slot] = old;
        }
    }
}
