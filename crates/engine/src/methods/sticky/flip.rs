//! Opens or closes a gate at a stroke.
//!
//! By gradient steps a doubtful column changes state about once in a chain, too seldom to measure its
//! inclusion. The move costs a pass over every row, so a long table gets it less often, and not at all where its
//! gates are chosen together with the main effects.

use rand::RngExt;

use super::{constants::FLIPPED_ROWS, particles::Particles};
use crate::{
    base::random::Random,
    prior::{blueprint::Role, rates::Rates},
    train::{flip, objective::Objective},
};

/// The columns to try in this `block` of steps, on a table with this many rows.
pub(super) fn tries(block: usize, rows: usize) -> usize {
    let by_end_of = |block: usize| block * FLIPPED_ROWS / rows.max(FLIPPED_ROWS / 4);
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
