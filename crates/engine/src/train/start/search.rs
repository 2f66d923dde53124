//! A search among main effects alone, which goes first where the rows cannot bear every column.
//!
//! A network that starts on the wrong few columns fits them too well to give them up. A linear model does not.

use crate::{
    base::random::Random,
    prior::{
        blueprint::{Destination, Role},
        default::DefaultPrior,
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
                *slope =
                    if blueprint.roles[parameter as usize] == Role::Effect { 0.0 } else { *slope + value };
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
