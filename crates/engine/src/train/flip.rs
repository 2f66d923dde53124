//! The Metropolis move that opens or closes a factor at a stroke. Both samplers use it.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::base::random::Random;

/// The standard deviations from which a factor that opens draws its value, each as likely as the others.
const OPENINGS: [f64; 3] = [1.0, 0.2, 0.04];

/// The value to try for a factor at `old` that is open at these `odds`. Then the logs of the terms of the ratio,
/// but for the likelihood's: the prior odds, the slab's density and the proposal's.
pub(crate) fn propose(old: f32, odds: f64, random: &mut Random) -> (f32, [f64; 3]) {
    let spread = OPENINGS[random.random_range(0..OPENINGS.len())];
    let new = if old == 0.0 { (spread * random.sample::<f64, _>(StandardNormal)) as f32 } else { 0.0 };
    let open = f64::from(old + new);
    let density = |sd: f64| (-0.5 * (open / sd).powi(2)).exp() / sd / OPENINGS.len() as f64;
    let opening = [odds.ln(), -0.5 * open * open, -OPENINGS.map(density).iter().sum::<f64>().ln()];
    (new, opening.map(|term| if old == 0.0 { term } else { -term }))
}
