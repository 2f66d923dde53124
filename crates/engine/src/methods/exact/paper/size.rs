//! The moves on the width N and on the number of idle links. Neither changes f, so neither reads the data.

use libm::lgamma;
use rand::RngExt;
use rand_distr::{Binomial, Gamma};

use super::State;
use crate::{
    base::random::Random,
    methods::exact::ratio::{Term, chance, ln_product},
    prior::paper::{PaperPrior, Sparsity, Width, ln_choose, ln_falling},
};

/// These moves are cheap beside a trajectory, and each goes only a short way.
const REPEATS: usize = 4;

/// Metropolis steps on N, with the core and s held still.
pub(super) fn update_width(prior: &PaperPrior, state: &mut State, random: &mut Random) {
    let Width::Learned { rate } = prior.width else { return };
    let longest_jump = 1 + rate.sqrt() as usize;
    let mut current = ln_weight(prior, rate, state, state.multiplier);
    for _ in 0..REPEATS {
        let jump = random.random_range(1..=longest_jump);
        let proposal =
            if random.random() { state.multiplier + jump } else { state.multiplier.saturating_sub(jump) };
        let proposed = ln_weight(prior, rate, state, proposal);
        if random.random_bool(chance(proposed - current)) {
            (state.multiplier, current) = (proposal, proposed);
        }
    }
}

/// The prior mass of all networks of width `multiplier` that have this core and this s, up to a constant.
pub(super) fn ln_weight(prior: &PaperPrior, rate: f64, state: &State, multiplier: usize) -> f64 {
    let (units, slots) = (prior.units(multiplier) as f64, prior.slots(multiplier));
    let hidden = &state.core.units[..prior.depth];
    let labels: f64 = hidden.iter().map(|&used| ln_falling(units, used as f64)).sum();
    let idle_patterns = ln_choose(state.idle_slots(prior, multiplier), state.idle as f64);
    if multiplier == 0 || !(labels + idle_patterns).is_finite() {
        return f64::NEG_INFINITY;
    }
    let normaliser = match prior.sparsity {
        Sparsity::Links(_) => 0.0,
        Sparsity::Learned { penalty: 0.0 } => (slots + 1.0).ln(),
        Sparsity::Learned { penalty } => (-(-penalty * (slots + 1.0)).exp_m1()).ln(),
    };
    ln_product(&[
        (Term::WidthPrior, multiplier as f64 * rate.ln() - lgamma(multiplier as f64 + 1.0)),
        (Term::Labels, labels),
        (Term::IdlePattern, idle_patterns),
        (Term::Pattern, -ln_choose(slots, state.links() as f64)),
        (Term::Normaliser, -normaliser),
    ])
}

/// Redraws the number of idle links, and gives the odds that a slot is live for the next trajectory.
///
/// 1 / C(T, s) is in proportion to ∫ ρ^s (1 − ρ)^(T−s) dρ, and given ρ the slots are independent. With s
/// fixed there is nothing to draw, and any odds are valid.
pub(super) fn update_idle(prior: &PaperPrior, state: &mut State, random: &mut Random) -> f64 {
    let slots = prior.slots(state.multiplier);
    let penalty = match prior.sparsity {
        Sparsity::Links(links) => return links as f64 / (slots - links as f64),
        Sparsity::Learned { penalty } => penalty,
    };
    let idle_slots = state.idle_slots(prior, state.multiplier) as u64;
    let mut odds = 0.0;
    for _ in 0..REPEATS {
        let mut gamma =
            |shape: f64| random.sample(Gamma::new(shape + 1.0, 1.0).expect("the shape is positive"));
        let links = state.links() as f64;
        odds = gamma(links) / gamma(slots - links) * (-penalty).exp();
        let idle = Binomial::new(idle_slots, odds / (1.0 + odds)).expect("the odds are finite");
        state.idle = random.sample(idle) as usize;
    }
    odds
}
