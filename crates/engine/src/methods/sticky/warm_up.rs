//! The optimiser's run that a chain starts from, with the noise held up so that it does not overfit.

use std::ops::Range;

use super::{
    Settings,
    state::{
        State, {self},
    },
};
use crate::{
    base::random::Random,
    prior::blueprint::Role,
    train::{
        adam::Adam,
        objective::Objective,
        schedule::{Clock, Stage},
        start::{first_values, missing_gates},
    },
};

const BATCH: usize = 256;
const STEPS_PER_CHECK: usize = 25;
/// The noise is held above this share of the error on rows set aside.
pub(super) const TRUST: f32 = 0.8;
/// When the scout looks for missing columns, as shares of the run, and how far it opens their gates.
const SCOUTED: [f32; 3] = [0.15, 0.3, 0.45];
const OPENING: f32 = 0.2;

/// Optimises from a random network. Gives the chain's state and, where the noise is learned, its error.
pub(super) fn run<'a>(
    mut objective: Objective<'a>,
    settings: &'a Settings,
    mut random: Random,
    mut clock: Clock,
) -> (State<'a>, Option<f32>) {
    let (prior, heads, all_rows) = (&settings.prior, objective.heads.clone(), objective.rows.clone());
    let roles = &prior.blueprint.roles;
    let mut all = first_values(&objective, prior, &mut random);
    // The noise reads the mean's layers only if the scout sees it vary with the mean. Otherwise a column
    // that matters to the noise alone would enter through the mean's gate.
    if let Some(switch) = prior.shared_noise {
        all[switch] = 0.0;
    }
    // Rows set aside tell how much noise is left, which the network's own residuals would understate.
    let start = all_rows.start % objective.data.rows();
    let checked = start..(start + (all_rows.len() / 10).clamp(1, 512)).min(objective.data.rows());
    let has_floor = heads.iter().any(|head| head.with_floor(f32::MAX) != *head);
    if has_floor {
        objective.rows.start += checked.len();
    }
    // A long table can bear bolder steps. It also needs larger weights than the prior gives at the first
    // scales, which stay fixed here because their mode is degenerate.
    let size = (all_rows.len() as f32 / 4000.0).max(1.0);
    let (rate, decay) = (0.03 * size.sqrt().min(1.6), 1.0 / size);

    let (mut noise, mut gradient, mut scouted) = (1.0f32, Vec::new(), 0.0);
    objective.assemble(|parameter| all[parameter] != 0.0);
    let mut values = objective.assembly.gather(&all);
    let mut adam = Adam::new(values.len());
    while let Some(done) = clock.advance(Stage::Fitting, STEPS_PER_CHECK) {
        objective.heads = heads.iter().map(|head| head.with_floor(TRUST * noise)).collect();
        let is_scale = |&slot: &usize| roles[objective.assembly.parameters[slot] as usize] == Role::Scale;
        let scales: Vec<(usize, f32)> =
            (0..values.len()).filter(is_scale).map(|slot| (slot, values[slot])).collect();
        // A precise fit needs fine steps.
        let cooling = (2.0 * (1.0 - done)).min(1.0) * (noise / 0.2).sqrt().min(1.0);
        for _ in 0..STEPS_PER_CHECK {
            objective.gradient(&values, BATCH, 1.0, &mut gradient);
            gradient.iter_mut().zip(&values).for_each(|(slope, value)| *slope += decay * value);
            adam.step(&mut values, &gradient, rate * cooling);
            scales.iter().for_each(|&(slot, fixed)| values[slot] = fixed);
        }
        if has_floor {
            noise = noise.min(smallest_error(&mut objective, checked.clone())).max(0.7 * noise);
        }
        if done < 0.6 && SCOUTED.iter().any(|&due| scouted < due && due <= done) {
            scouted = done;
            objective.assembly.scatter(&values, &mut all);
            let gates = missing_gates(&mut objective, prior, &all);

            if !gates.is_empty() {
                gates.into_iter().for_each(|gate| all[gate] = OPENING);
                objective.assemble(|parameter| all[parameter] != 0.0);
                values = objective.assembly.gather(&all);
                adam = Adam::new(values.len());
            }
        }
    }

    objective.assembly.scatter(&values, &mut all);
    let [before, after] = [BATCH, state::BATCH].map(|size| size.min(all_rows.len()) as f32);
    let squares: Vec<f32> = adam.mean_squares().map(|square| square * before / after).collect();
    let mut masses = vec![0.0; all.len()];
    objective.assembly.scatter(&squares, &mut masses);
    objective.rows = all_rows;
    (State::new(objective, settings, random, all, masses), has_floor.then_some(noise))
}

/// The smallest root mean square error on `rows` among the targets.
fn smallest_error(objective: &mut Objective, rows: Range<usize>) -> f32 {
    let (outputs, mut first) = (objective.outputs(rows.clone()), 0);
    let mut smallest = f32::MAX;
    for (target, head) in objective.heads.iter().enumerate() {
        let pairs = outputs.column(first).iter().zip(&objective.data.y.column(target)[rows.clone()]);
        smallest = smallest.min(pairs.map(|(mean, y)| (mean - y).powi(2)).sum::<f32>() / rows.len() as f32);
        first += head.outputs();
    }
    smallest.sqrt()
}
