//! Spells in which the steps of a walk or a swing are far wider than usual, as a hidden Markov chain.
//!
//! In a crisis the target and many columns all swing at once. On one scale for all times, those few rows would outweigh
//! the rest, and any column that happened to swing the same way would seem to matter.

use rand::RngExt;

use crate::base::random::Random;

/// The factors on a step's variance in calm times and in two kinds of spell, and the share of the times in each.
const REGIMES: [f64; 3] = [1.0, 12.0, 144.0];
const SHARES: [f64; 3] = [0.945, 0.05, 0.005];
/// The chance at each step that the regime is drawn anew.
const RENEWAL: f64 = 1.0 / 12.0;

/// Draws the regime of each of some steps in a row, which have these `squares` in units of the usual variance, and Student's
/// distribution with this `freedom`. It filters forward and samples back.
pub(super) fn regimes(squares: &[f64], freedom: f64, random: &mut Random) -> Vec<f64> {
    let mut chances = SHARES;
    let filter = |square: f64| {
        // Beside the density in the widest regime, no sum underflows.
        let density = |regime: f64| {
            let ratio = (freedom + square / REGIMES[2]) / (freedom + square / regime);
            (ratio.powi(freedom as i32 + 1) / regime).sqrt()
        };
        let odds: [f64; 3] = std::array::from_fn(|at| {
            (chances[at] + RENEWAL * (SHARES[at] - chances[at])) * density(REGIMES[at])
        });
        let total: f64 = odds.iter().sum();
        chances = odds.map(|it| it / total);
        chances
    };
    let filtered: Vec<[f64; 3]> = squares.iter().copied().map(filter).collect();
    let (mut found, mut next) = (vec![0.0; filtered.len()], None::<usize>);
    for (regime, mut odds) in found.iter_mut().zip(filtered).rev() {
        if let Some(next) = next {
            odds[next] *= 1.0 + (1.0 - RENEWAL) / (RENEWAL * SHARES[next]);
        }
        let place = random.random::<f64>() * odds.iter().sum::<f64>();
        *regime =
            REGIMES[*next.insert(usize::from(place >= odds[0]) + usize::from(place >= odds[0] + odds[1]))];
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::random::random,
        posterior::diagnostics::{mean, standard_error},
    };

    #[test]
    fn the_regimes_have_the_means_that_listing_every_path_gives() {
        let (squares, random) = ([0.3, 40.0, 900.0, 25.0, 0.1], &mut random(0, 0));
        let (mut total, mut expected) = (0.0, [0.0; 5]);
        for number in 0..3_usize.pow(5) {
            let path: [usize; 5] = std::array::from_fn(|at| number / 3_usize.pow(at as u32) % 3);
            let of_step = |at: usize| {
                let (share, regime) = (SHARES[path[at]], REGIMES[path[at]]);
                let after =
                    |earlier: usize| RENEWAL * share + (1.0 - RENEWAL) * f64::from(path[earlier] == path[at]);
                at.checked_sub(1).map_or(share, after) * (1.0 + squares[at] / regime / 4.0).powf(-2.5)
                    / regime.sqrt()
            };
            let weight: f64 = (0..5).map(of_step).product();
            total += weight;
            expected.iter_mut().zip(path).for_each(|(sum, regime)| *sum += weight * REGIMES[regime]);
        }
        let draws: Vec<Vec<f64>> = (0..20_000).map(|_| regimes(&squares, 4.0, random)).collect();
        for at in 0..5 {
            let found: Vec<f64> = draws.iter().map(|it| it[at]).collect();
            assert!((mean(&found) - expected[at] / total).abs() < 4.0 * standard_error(&found), "step {at}");
        }
    }
}
