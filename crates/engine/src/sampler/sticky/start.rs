//! Where a chain starts: an optimised network on the columns that look promising.

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{
    Clock,
    scout::{Evidence, Residuals},
    state::State,
};
use crate::{
    adam::Adam,
    blueprint::Role,
    chain::{Random, Stage},
    data::Matrix,
    knob::knob,
    likelihood::Likelihood,
    objective::Objective,
    prior::default::Prior,
};

const STEPS_PER_CHECK: usize = 25;

/// Optimises from a random network. Gives the chain's state, and the noise level that it was held above.
pub(super) fn warm_up<'a>(
    mut objective: Objective<'a>,
    prior: &'a Prior,
    mut random: Random,
    mut clock: Clock,
) -> (State<'a>, f32) {
    let (heads, roles, all_rows) = (objective.heads.clone(), &prior.blueprint.roles, objective.rows.clone());
    let mut all = first_values(&objective, prior, &mut random);
    // Rows set aside tell how much noise is left, which the network's own residuals would understate.
    let start = all_rows.start % objective.data.rows();
    let checked = start..(start + (all_rows.len() / 10).clamp(1, 512)).min(objective.data.rows());
    let has_floor = heads.iter().any(|head| head.with_floor(f32::MAX) != *head);
    if has_floor {
        objective.rows.start += checked.len();
    }

    let (batch, rate) = (knob("warm_batch", 256.0) as usize, knob("rate", 0.03));
    let (mut noise, mut gradient, mut scouted) = (1.0f32, Vec::new(), 0.0);
    objective.assemble(|parameter| all[parameter] != 0.0);
    let mut values = objective.assembly.gather(&all);
    let mut adam = Adam::new(values.len());
    let scale_init = knob("scale_init", 1e-3);
    let (decay, scale_rate) = (
        knob("decay", 1.0) * (knob("decay_rows", 4000.0) / all_rows.len() as f32).min(1.0),
        knob("scale_decay", 1e4),
    );
    while let Some(done) = clock.advance(Stage::Fitting, STEPS_PER_CHECK) {
        objective.heads = heads.iter().map(|head| head.with_floor(knob("trust", 0.7) * noise)).collect();
        let parameters = objective.assembly.parameters.iter();
        let scales: Vec<usize> = parameters
            .enumerate()
            .filter(|(_, p)| roles[**p as usize] == Role::Scale)
            .map(|(slot, _)| slot)
            .collect();
        for _ in 0..STEPS_PER_CHECK {
            objective.gradient(&values, batch, 1.0, &mut gradient);
            gradient.iter_mut().zip(&values).for_each(|(slope, value)| *slope += decay * value);
            adam.step(&mut values, &gradient, rate * ((1.0 - done) / knob("cool", 0.5)).min(1.0));
            if scale_rate > 0.0 {
                scales.iter().for_each(|&slot| values[slot] = scale_init);
            }
        }
        if has_floor {
            noise = noise.min(residual_size(&mut objective, &heads, checked.clone())).max(0.7 * noise);
        }
        if done < 0.5 && done >= scouted + knob("warm_scout", 0.15) {
            scouted = done;
            objective.assembly.scatter(&values, &mut all);
            let mut gates = missing_gates(&mut objective, prior, &all);
            gates.retain(|&gate| roles[gate] == Role::Gate);
            if !gates.is_empty() {
                gates.into_iter().for_each(|gate| all[gate] = knob("warm_birth", 0.2));
                objective.assemble(|parameter| all[parameter] != 0.0);
                values = objective.assembly.gather(&all);
                adam = Adam::new(values.len());
            }
        }
    }
    objective.assembly.scatter(&values, &mut all);
    let mut masses = vec![0.0; all.len()];
    let sizes = [batch, knob("batch", 512.0) as usize].map(|size| size.min(all_rows.len()) as f32);
    let ratio = sizes[0] / sizes[1] * (knob("power", 1.0) * knob("first_power", 1.0)).powi(2);
    objective
        .assembly
        .scatter(&adam.mean_squares().map(|square| square * ratio).collect::<Vec<_>>(), &mut masses);
    objective.rows = all_rows;
    (State::new(objective, prior, random, all, masses), knob("trust", 0.7) * noise)
}

/// Small random parameters, with zeros for closed gates and for links that start out dead.
pub(crate) fn first_values(objective: &Objective, prior: &Prior, random: &mut Random) -> Vec<f32> {
    let (size, density) = (knob("init", 0.3), knob("density", 0.6));
    let mut all: Vec<f32> = (prior.blueprint.roles.iter())
        .map(|role| match role {
            Role::Scale => knob("scale_init", 1e-3),
            Role::Gate | Role::NoiseGate => 0.0,
            Role::Switch => knob("switch_init", 0.5),

            Role::Link | Role::Knot | Role::Always => size * random.sample::<f32, _>(StandardNormal),
        })
        .collect();
    for fan in &prior.blueprint.fans {
        let density = density.min(knob("fan_out", 29.0) / fan.parameters.len() as f32);
        let links =
            fan.parameters.clone().filter(|&parameter| prior.blueprint.roles[parameter] == Role::Link);
        links.filter(|_| random.random::<f32>() > density).for_each(|link| all[link] = 0.0);
    }
    let (data, rows) = (objective.data, sample_rows(objective));
    let mut gates: Vec<usize> = prior.gates.iter().map(|gates| gates.mean).collect();
    let room = (objective.rows.len() as f32 / knob("room", 20.0)).clamp(4.0, 100.0) as usize;
    if gates.len() > room {
        let outputs =
            Matrix::from_fn(rows.len(), prior.blueprint.centres.len(), |_, at| prior.blueprint.centres[at]);
        let evidence = gather_evidence(&Residuals::new(data, &objective.heads, rows, &outputs));
        let ranked = gates.iter().zip(evidence).map(|(&gate, evidence)| (gate, evidence.mean));
        gates = strongest(
            ranked,
            knob("first_bar", 0.9) * bar(gates.len()),
            room.min(knob("first_most", 30.0) as usize),
        );
    }
    let opening = (knob("open", 20.0) / gates.len() as f32).sqrt().min(1.0);
    let kept = prior
        .gates
        .iter()
        .map(|gates| gates.mean)
        .filter(|&gate| prior.blueprint.roles[gate] == Role::Always);
    gates.into_iter().chain(kept).for_each(|gate| all[gate] = opening);
    all
}

/// The closed gates whose columns best explain what the network leaves unexplained.
pub(crate) fn missing_gates(objective: &mut Objective, prior: &Prior, values: &[f32]) -> Vec<usize> {
    let is_closed = |gate: usize| values[gate] == 0.0;
    if !prior.gates.iter().any(|gates| is_closed(gates.mean) || gates.noise.is_some_and(is_closed)) {
        return Vec::new();
    }
    let rows = sample_rows(objective);
    let outputs = objective.outputs(rows.clone());
    let evidence = gather_evidence(&Residuals::new(objective.data, &objective.heads, rows, &outputs));
    let columns = prior.gates.iter().zip(evidence);
    let means = columns.clone().map(|(gates, evidence)| (gates.mean, evidence.mean));
    let noises = columns.filter_map(|(gates, evidence)| Some((gates.noise?, evidence.noise)));
    let bar = bar(prior.gates.len());
    let mut gates = strongest(
        means.filter(|&(gate, _)| is_closed(gate)),
        knob("bar", 1.15) * bar,
        knob("births", 6.0) as usize,
    );
    gates.extend(strongest(noises.filter(|&(gate, _)| is_closed(gate)), bar + 4.0, 2));
    gates
}

fn gather_evidence(residuals: &Residuals) -> Vec<Evidence> {
    let mut evidence = residuals.single_columns();
    residuals.add_pairs(&mut evidence);
    evidence
}

/// About the most evidence that any of this many useless columns shows.
fn bar(columns: usize) -> f32 {
    2.0 * (columns as f32).ln() + 2.0
}

fn strongest(gates: impl Iterator<Item = (usize, f32)>, bar: f32, most: usize) -> Vec<usize> {
    let mut gates: Vec<_> = gates.filter(|&(_, evidence)| evidence > bar).collect();
    gates.sort_by(|a, b| b.1.total_cmp(&a.1));
    gates.into_iter().take(most).map(|(gate, _)| gate).collect()
}

/// A few thousand training rows that lie side by side.
pub(crate) fn sample_rows(objective: &Objective) -> Range<usize> {
    let (rows, all) = (&objective.rows, objective.data.rows());
    let [late, early] = [
        rows.start.min(all)..rows.end.min(all),
        rows.start.saturating_sub(all)..rows.end.saturating_sub(all),
    ];
    let longer = if late.len() >= early.len() { late } else { early };
    longer.start..longer.end.min(longer.start + 4096)
}

/// The smallest root mean square error on `rows` among the numeric targets.
fn residual_size(objective: &mut Objective, heads: &[Likelihood], rows: Range<usize>) -> f32 {
    let (outputs, mut first) = (objective.outputs(rows.clone()), 0);
    let mut smallest = f32::MAX;
    for (target, head) in heads.iter().enumerate() {
        let pairs = outputs.column(first).iter().zip(&objective.data.y.column(target)[rows.clone()]);
        smallest =
            smallest.min((pairs.map(|(mean, y)| (mean - y).powi(2)).sum::<f32>() / rows.len() as f32).sqrt());
        first += head.outputs();
    }
    smallest
}
