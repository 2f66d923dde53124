//! The optimiser's run that a chain starts from, with the noise held up so that it does not overfit.

use std::ops::Range;

use super::{
    Settings,
    constants::{BATCH, NOISE_FLOOR, START_BATCH, TOLERANCE},
};
use crate::{
    base::{random::Random, sort::sortable},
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
        start::{first_gates, first_values, scouted_gates, search_effects},
    },
};

/// Which gates a chain starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// Every column's, if the rows can bear that many.
    Full,
    /// Those at first, and then as few as the rows set aside allow, which is none if the columns mean nothing.
    Sparse,
    /// None, so that only the scout and the sampler open any.
    Empty,
}

/// Weight decay. A long table bears bolder steps, and needs larger weights than the prior gives at the first scales.
struct Decay {
    /// The table's length, in units of 4,000 rows, and at least 1.
    size: f32,
}

impl Decay {
    fn new(objective: &Objective) -> Self {
        Self { size: (objective.rows.len() as f32 / 4000.0).max(1.0) }
    }
}

/// The share of the error above which the optimiser holds the noise at its end.
pub(super) fn last_floor(objective: &Objective) -> f32 {
    Decay::new(objective).noise_floor(1.0)
}

impl Rule for Decay {
    fn noise_floor(&self, done: f32) -> f32 {
        // Under a floor the learned noise of quiet rows sinks to nothing. On a long table the sampler's steps are too
        // short to bring it back, and there is less danger of overfitting, so the floor falls while steps are long.
        NOISE_FLOOR * self.size.powf(-done)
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
    settings: &Settings,
    start: Start,
    random: &mut Random,
    clock: Clock,
) -> End {
    let (prior, all_rows) = (&settings.prior, objective.rows.clone());
    let rule = Box::new(Decay::new(objective));
    let blend = std::mem::take(&mut objective.least_squares);
    let found = search_effects(objective, prior, settings.search_rounds, clock.watch, random);
    objective.least_squares = blend;
    let gates = if start == Start::Empty { Vec::new() } else { first_gates(objective, prior, &found) };
    let mut first = first_values(prior, gates, random);
    for (parameter, &role) in prior.blueprint.roles.iter().enumerate() {
        if role == Role::Effect || prior.effects.intercepts.contains(&parameter) && settings.search_rounds > 0
        {
            first[parameter] = found[parameter];
        }
    }
    // Rows set aside tell how much noise is left, which the network's own residuals would understate.
    let from = all_rows.start % objective.data.rows();
    let aside = from..(from + (all_rows.len() / 10).clamp(1, MEASURED_ROWS)).min(objective.data.rows());
    let aside = Some(objective.data.whole(aside.clone()))
        .filter(|it| 3 * it.len() <= all_rows.len())
        .unwrap_or(aside);
    objective.rows.start += aside.len();
    // The scales and the width stay fixed, because their mode is degenerate.
    let variant = Variant::new(prior.clone(), |role| match role {
        Role::Scale => Law::Fixed(1e-3),
        // A linear background grows by itself, and at full width it would take the signal of the columns found.
        Role::Width => Law::Fixed(if prior.has_deep_background { 1.0 } else { 0.024 }),
        _ => Law::Normal,
    });
    let batch = Batch { rows: START_BATCH, power: 1.0 };
    let mut end = Descent::new(objective, &variant, (rule, batch), aside.clone(), first, random).best(clock);
    let closed = match start {
        Start::Full | Start::Empty => Vec::new(),
        Start::Sparse => needless_gates(objective, prior, (&found, &end.values), aside),
    };
    closed.into_iter().for_each(|gate| end.values[gate] = 0.0);
    objective.assemble(|parameter| end.values[parameter] != 0.0);
    let [before, after] =
        [START_BATCH, BATCH].map(|size| (objective.batch_factor * size).min(all_rows.len()) as f32);
    end.squares.iter_mut().for_each(|square| *square *= before / after);
    objective.rows = all_rows;
    end
}

fn is_gate(prior: &DefaultPrior, parameter: usize) -> bool {
    matches!(prior.blueprint.roles[parameter], Role::Gate | Role::GroupGate)
}

/// As many gates as the network at `values` can do without on the rows `aside`, the least useful first. Those that
/// the scout would open beside the effects `found` are spared.
fn needless_gates(
    objective: &mut Objective,
    prior: &DefaultPrior,
    (found, values): (&[f32], &[f32]),
    aside: Range<usize>,
) -> Vec<usize> {
    let spared = scouted_gates(objective, prior, found);
    objective.assemble(|parameter| values[parameter] != 0.0);
    let (parameters, mut values) = (objective.assembly.parameters.clone(), objective.assembly.gather(values));
    let mut loss = |values: &[f32]| objective.loss_on(aside.clone(), values);
    let gates = parameters.iter().map(|&parameter| parameter as usize).enumerate();
    let mut gates: Vec<(f64, usize, usize)> = (gates
        .filter(|(_, gate)| is_gate(prior, *gate) && !spared.contains(gate)))
    .map(|(slot, gate)| {
        let open = std::mem::take(&mut values[slot]);
        let without = loss(&values);
        values[slot] = open;
        (without, slot, gate)
    })
    .collect();
    gates.sort_by_cached_key(|it| sortable(it.0));
    let most = loss(&values) + TOLERANCE;
    gates.retain(|&(_, slot, _)| {
        let open = std::mem::take(&mut values[slot]);
        let is_needless = loss(&values) < most;
        values[slot] = if is_needless { 0.0 } else { open };
        is_needless
    });
    gates.into_iter().map(|(_, _, gate)| gate).collect()
}
