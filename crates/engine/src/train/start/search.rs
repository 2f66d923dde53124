//! A search among main effects alone, which goes first where the rows cannot bear every column.
//!
//! A network that starts on the wrong few columns fits them too well to give them up. A linear model does not.

use crate::{
    base::random::Random,
    likelihood::Heads,
    prior::{
        blueprint::{Destination, Role},
        default::{DefaultPrior, OUTLIER_BIAS},
        rates::Rates,
    },
    train::{
        adam::Adam,
        effects::{EffectMove, Site},
        objective::Objective,
        schedule::Watch,
    },
};

/// The steps by which the noise follows each choice of effects, and their size.
const NOISE_STEPS: usize = 8;
const NOISE_RATE: f32 = 0.02;
const BATCH: usize = 512;
/// The log odds of an outlier, at which there are next to none.
const NO_OUTLIERS: f32 = -12.0;

/// The values of all parameters after these `rounds`: zero but for the effects that are on and the outputs' biases.
pub(crate) fn search_effects(
    objective: &mut Objective,
    prior: &DefaultPrior,
    rounds: usize,
    watch: &dyn Watch,
    random: &mut Random,
) -> Vec<f32> {
    let (blueprint, data) = (&prior.blueprint, objective.data);
    let mut values = vec![0.0; blueprint.roles.len()];
    let is_of_output = |destination: &Destination| matches!(destination, Destination::Biases(nodes) if nodes.start >= blueprint.first_output());
    let groups = blueprint.groups.iter().filter(|group| is_of_output(&group.destination));
    let biases: Vec<usize> = groups.flat_map(|group| group.parameters.clone()).collect();
    biases.iter().for_each(|&bias| values[bias] = 1e-3);
    // At its mode a mixture calls outliers the rows that the present columns miss, and then no others can take their place.
    let held: Vec<usize> = Heads::new(&objective.heads).outlier_odds().map(|output| biases[output]).collect();
    held.iter().for_each(|&bias| values[bias] = NO_OUTLIERS / OUTLIER_BIAS);

    let (mut effects, mut gradient) = (EffectMove::new(prior, data.rows(), &objective.heads), Vec::new());
    for _ in (0..rounds).take_while(|_| !watch.stopped() && !watch.is_past(0.1)) {
        objective.assemble(|parameter| values[parameter] != 0.0);
        let (mut slots, mut adam) =
            (objective.assembly.gather(&values), Adam::new(objective.assembly.parameters.len()));
        for _ in 0..NOISE_STEPS {
            objective.gradient(&slots, BATCH, 1.0, &mut gradient);
            for ((slope, value), &parameter) in
                gradient.iter_mut().zip(&slots).zip(&objective.assembly.parameters)
            {
                let parameter = parameter as usize;
                let is_held = blueprint.roles[parameter] == Role::Effect || held.contains(&parameter);
                *slope = if is_held { 0.0 } else { *slope + value };
            }
            adam.step(&mut slots, &gradient, NOISE_RATE);
        }
        objective.assembly.scatter(&slots, &mut values);
        objective.network(&slots);
        let (network, rates) = (&objective.assembly.network, &Rates::draw(prior, &values, random));
        let site = Site {
            data,
            heads: &objective.heads,
            left_out: objective.left_out(),
            network,
            rates,
            groups: objective.groups.as_ref(),
            held_open: &[],
        };
        effects.run(&site, &mut values, 0.5, random);
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::{
            data::{Data, Matrix},
            linear::gaussian,
            random::random,
        },
        likelihood::Likelihood,
        posterior::diagnostics::{mean, standard_error},
        prior::Architecture,
    };

    #[test]
    fn it_finds_three_columns_among_hundreds_that_move_together() {
        let (rows, columns, heads) = (50, 600, [Likelihood::Mixture { floor: 0.0 }]);
        let share_found = |seed: u64| {
            let random = &mut random(seed, 0);
            let values = gaussian(rows * (columns + 2), random);
            let own = |row: usize, column: usize| values[column * rows + row] as f32;
            let cell = |row: usize, column: usize| 0.7 * (own(row, column) + own(row, columns));
            let y = |row: usize, _| {
                0.6 * (cell(row, 0) - cell(row, 1) + cell(row, 2)) + 0.3 * own(row, columns + 1)
            };
            let data = Data::numeric(Matrix::from_fn(rows, columns, cell), Matrix::from_fn(rows, 1, y));
            let prior = DefaultPrior::new(&data, &heads, &Architecture::default());
            let found = search_effects(
                &mut Objective::new(&data, &prior.blueprint, &heads, 0..0),
                &prior,
                150,
                &(),
                random,
            );
            (0..3).filter(|&column| prior.effects.count(column, &found) > 0).count() as f64 / 3.0
        };
        let shares: Vec<f64> = (0..200).map(share_found).collect();
        assert!(mean(&shares) - 3.0 * standard_error(&shares) > 0.9, "{}", mean(&shares));
    }
}
