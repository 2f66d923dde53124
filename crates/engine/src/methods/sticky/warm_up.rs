//! The optimiser's run that a chain starts from, with the noise held up so that it does not overfit.

use std::ops::Range;

use super::constants::{BATCH, NOISE_FLOOR, PROOF, START_BATCH};
use crate::{
    base::random::Random,
    likelihood,
    prior::{
        blueprint::Role,
        default::DefaultPrior,
        variant::{Law, Variant},
    },
    train::{
        adam::Adam,
        descent::{Batch, Descent, End, MEASURED_ROWS, RATE, Rule, View},
        objective::Objective,
        schedule::Clock,
        start::{first_values, scouted_gates},
    },
};

/// Which gates are open when the optimiser hands over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// All that it used: every column's, if the rows can bear that many.
    Full,
    /// None but those of columns that have proved their worth, to the scout or on the rows set aside.
    Proven,
    /// None.
    Empty,
}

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
pub(super) fn run(
    objective: &mut Objective,
    prior: &DefaultPrior,
    start: Start,
    random: &mut Random,
    clock: Clock,
) -> End {
    let all_rows = objective.rows.clone();
    let first = first_values(objective, prior, random);
    // Rows set aside tell how much noise is left, which the network's own residuals would understate.
    let from = all_rows.start % objective.data.rows();
    let aside = from..(from + (all_rows.len() / 10).clamp(1, MEASURED_ROWS)).min(objective.data.rows());
    objective.rows.start += aside.len();
    // The scales stay fixed, because their mode is degenerate.
    let variant =
        Variant::new(prior.clone(), |role| if role == Role::Scale { Law::Fixed(1e-3) } else { Law::Normal });
    let rule = Box::new(Decay { size: (all_rows.len() as f32 / 4000.0).max(1.0) });
    let batch = Batch { rows: START_BATCH, power: 1.0 };
    let mut end = Descent::new(objective, &variant, (rule, batch), aside.clone(), first, random).best(clock);
    if start != Start::Full {
        let proven = if start == Start::Proven {
            proven_gates(objective, prior, &end.values, aside)
        } else {
            Vec::new()
        };
        let gates = prior.gates.iter().map(|gates| gates.mean).filter(|gate| !proven.contains(gate));
        gates
            .filter(|&gate| prior.blueprint.roles[gate] == Role::Gate)
            .for_each(|gate| end.values[gate] = 0.0);
    }
    objective.assemble(|parameter| end.values[parameter] != 0.0);
    let [before, after] = [START_BATCH, BATCH].map(|size| size.min(all_rows.len()) as f32);
    end.squares.iter_mut().for_each(|square| *square *= before / after);
    objective.rows = all_rows;
    end
}

/// The gates that the scout would open, and those without which the network at `values` fits the rows `aside` worse.
fn proven_gates(
    objective: &mut Objective,
    prior: &DefaultPrior,
    values: &[f32],
    aside: Range<usize>,
) -> Vec<usize> {
    let mut proven = scouted_gates(objective, prior);
    objective.assemble(|parameter| values[parameter] != 0.0);
    let (parameters, mut values) = (objective.assembly.parameters.clone(), objective.assembly.gather(values));
    let mut loss = |values: &[f32]| {
        objective.network(values);
        let outputs = objective.outputs(aside.clone());
        likelihood::loss(&objective.heads, objective.data, aside.clone(), outputs.values())
    };
    let whole = loss(&values);
    for (slot, gate) in parameters.into_iter().map(|parameter| parameter as usize).enumerate() {
        if prior.blueprint.roles[gate] == Role::Gate && !proven.contains(&gate) {
            let open = std::mem::take(&mut values[slot]);
            proven.extend((loss(&values) > whole + PROOF).then_some(gate));
            values[slot] = open;
        }
    }
    proven
}
