//! Random frequencies for a mixture of Matérn's covariances of order 5/2 and of order 9/2.
//!
//! Such a frequency is a normal one over the root of a chi-squared variable. Plain draws would seldom be fine enough for
//! exact rows, so that variable is drawn evenly in its log, and each frequency is weighed by its importance.

use std::f64::consts::TAU;

use rand::RngExt;

use crate::{
    base::{
        linear::{dot, gaussian},
        random::Random,
    },
    likelihood::special::log_total,
};

/// The chi-squared variable is hardly ever larger.
const LARGEST: f64 = 30.0;
/// The points at which it is summed out.
const STEPS: usize = 48;

/// So many frequencies on so many axes, and the share of the variance that each has. The smoother covariance has this
/// `share`. None is so fine that the rest hold a share of the variance that is `unseen`, or that rows with this `spacing`
/// could not show it.
pub(super) fn spectrum(
    share: f64,
    (unseen, spacing): (f64, f64),
    (count, axes): (usize, usize),
    random: &mut Random,
) -> (Vec<Vec<f64>>, Vec<f64>) {
    // That of the variable's log.
    let density = |square: f64| {
        square.powf(2.5) * (-square / 2.0).exp() / (3.0 * TAU.sqrt())
            * (1.0 - share + share * square * square / 35.0)
    };
    let is_seen = |&square: &f64| density(square) > unseen && square > spacing * spacing;
    let least = (0..64).map(|step| 0.5 * 0.8_f64.powi(step)).take_while(is_seen).last().unwrap_or(0.5);
    let square_at = |place: f64| least * (LARGEST / least).powf(place);
    let grid: Vec<f64> = (0..STEPS).map(|step| square_at((step as f64 + 0.5) / STEPS as f64)).collect();
    let densities: Vec<f64> = grid.iter().map(|&square| density(square)).collect();
    let draw = |at: usize| {
        let root = square_at((at as f64 + random.random::<f64>()) / count as f64).sqrt();
        let frequency: Vec<f64> = gaussian(axes, random).into_iter().map(|it| it / root).collect();
        // The weight goes by the frequency alone, so that two alike count alike whichever variable gave them.
        let length = dot(&frequency, &frequency);
        let logs: Vec<f64> =
            grid.iter().map(|square| (axes as f64 * square.ln() - square * length) / 2.0).collect();
        let total = log_total(&logs);
        (
            frequency,
            logs.iter().zip(&densities).map(|(log, density)| density * (log - total).exp()).sum::<f64>(),
        )
    };
    let (frequencies, powers): (Vec<_>, Vec<f64>) = (0..count).map(draw).unzip();
    let total: f64 = powers.iter().sum();
    (frequencies, powers.into_iter().map(|power| power / total).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{base::random::random, posterior::kriging::Covariance};

    #[test]
    fn it_gives_the_covariance() {
        for (share, axes) in [(0.0, 1), (0.4, 3), (1.0, 20)] {
            let (frequencies, powers) = spectrum(share, (1e-5, 0.0), (4000, axes), &mut random(1, 0));
            for distance in [0.3, 1.0, 3.0, 6.0] {
                let expected =
                    Covariance::between([Covariance::SUPPLE, Covariance::SMOOTH], share).at(distance);
                let term = |(frequency, power): (&Vec<f64>, &f64)| {
                    power * ((frequency[0] * distance).cos() - expected)
                };
                let terms: Vec<f64> = frequencies.iter().zip(&powers).map(term).collect();
                assert!(
                    terms.iter().sum::<f64>().abs() < 4.0 * dot(&terms, &terms).sqrt(),
                    "{share} at {distance}"
                );
            }
        }
    }
}
