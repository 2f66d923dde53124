//! The optimiser's run that a chain starts from, with the noise held up so that it does not overfit.

use super::constants::{BATCH, NOISE_FLOOR, START_BATCH};
use crate::{
    base::random::Random,
    likelihood::Likelihood,
    prior::{
        blueprint::Role,
        default::DefaultPrior,
        variant::{Law, Variant},
    },
    train::{
        adam::Adam,
        descent::{Batch, Descent, End, RATE, Rule, View},
        objective::Objective,
        schedule::Clock,
        start::first_values,
    },
};

/// Weight decay. A long table bears bolder steps, and needs larger weights than the prior gives at the first scales.
struct Decay {
    /// The table's length, in units of 4,000 rows, and at least 1.
    size: f32,
}

impl Rule for Decay {
    fn noise_floor(&self, _: f32) -> f32 {
        NOISE_FLOOR
    }

    fn rate(&self, noise: f32) -> f32 {
        // A precise fit needs fine steps.
        RATE * self.size.sqrt().min(1.6) * (noise / 0.2).sqrt().min(1.0)
    }

    fn rearrange(&mut self, _: &[Option<usize>], _: &View, _: &mut Random) {}

    fn step(&mut self, values: &mut [f32], gradient: &mut [f32], adam: &mut Adam, rate: f32) {
        gradient.iter_mut().zip(&*values).for_each(|(slope, value)| *slope += value / self.size);
        adam.step(values, gradient, rate);
    }
}

/// Optimises from a random network. The squares of the result are those of the sampler's batches.
pub(super) fn run(objective: &mut Objective, prior: &DefaultPrior, random: &mut Random, clock: Clock) -> End {
    let all_rows = objective.rows.clone();
    let mut first = first_values(objective, prior, random);
    // The noise reads the mean's layers only if the scout sees it vary with the mean. Otherwise a column
    // that matters to the noise alone would enter through the mean's gate.
    if let Some(switch) = prior.shared_noise {
        first[switch] = 0.0;
    }
    // Rows set aside tell how much noise is left, which the network's own residuals would understate.
    let start = all_rows.start % objective.data.rows();
    let aside = start..(start + (all_rows.len() / 10).clamp(1, 512)).min(objective.data.rows());
    if objective.heads.iter().any(Likelihood::has_floor) {
        objective.rows.start += aside.len();
    }
    // The scales stay fixed, because their mode is degenerate.
    let variant =
        Variant::new(prior.clone(), |role| if role == Role::Scale { Law::Fixed(1e-3) } else { Law::Normal });
    let rule = Box::new(Decay { size: (all_rows.len() as f32 / 4000.0).max(1.0) });
    let batch = Batch { rows: START_BATCH, power: 1.0 };
    let mut descent = Descent::new(objective, &variant, (rule, batch), aside, first, random);
    descent.explore(clock);
    let mut end = descent.end();
    let [before, after] = [START_BATCH, BATCH].map(|size| size.min(all_rows.len()) as f32);
    end.squares.iter_mut().for_each(|square| *square *= before / after);
    objective.rows = all_rows;
    end
}
