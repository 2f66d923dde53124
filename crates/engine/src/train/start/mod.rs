//! Which columns and links a fit starts with, and which columns it has missed.

mod scout;
mod search;

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use self::scout::{Residuals, ZScores};
pub(crate) use self::search::search_effects;
use crate::{
    base::{math::chance_square, random::Random, sort::sortable},
    prior::{
        blueprint::Role,
        default::{DefaultPrior, Gates},
    },
    train::objective::Objective,
};

/// The share of links that start out live, and the most from one node into one layer.
const DENSITY: f32 = 0.6;
const FAN_OUT: f32 = 29.0;
/// The share of the usual first value that a link has if it starts near zero.
const FAINT: f32 = 0.03;
const SAMPLE: usize = 4096;
const SCOUTED_CELLS: usize = 2_000_000;

/// Small random parameters, with zeros for links that start out dead and for every gate but these `gates`.
pub(crate) fn first_values(prior: &DefaultPrior, gates: Vec<usize>, random: &mut Random) -> Vec<f32> {
    let roles = &prior.blueprint.roles;
    let mut all: Vec<f32> = (roles.iter())
        .map(|role| match role {
            Role::Scale => 1e-3,
            Role::Gate | Role::NoiseGate | Role::Effect => 0.0,
            Role::GroupGate | Role::Width | Role::Share => 1.0,
            Role::Switch => 0.5,
            Role::Link | Role::Knot | Role::Always => 0.3 * random.sample::<f32, _>(StandardNormal),
        })
        .collect();
    for group in &prior.blueprint.groups {
        let density = DENSITY.min(FAN_OUT / group.parameters.len() as f32);
        let links = group.parameters.clone().filter(|&parameter| roles[parameter] == Role::Link);
        links.filter(|_| random.random::<f32>() > density).for_each(|link| all[link] = 0.0);
    }
    prior.faint.iter().for_each(|&link| all[link] *= FAINT);
    let size = (20.0 / gates.len() as f32).sqrt().min(1.0);
    let kept = prior.gates.iter().map(|gates| gates.mean).filter(|&gate| roles[gate] == Role::Always);
    gates.into_iter().chain(kept).for_each(|gate| all[gate] = size);
    all
}

/// How many columns the rows can bear at once.
pub(crate) fn room(rows: usize) -> usize {
    (rows / 20).clamp(4, 100)
}

/// Every gate if the rows can bear that many. Else those of the columns that have an effect among the `values` of a
/// network, or go with its residuals.
pub(crate) fn first_gates(objective: &mut Objective, prior: &DefaultPrior, values: &[f32]) -> Vec<usize> {
    let gates = prior.gates.iter().map(|gates| gates.mean);
    if gates.len() <= room(objective.rows.len()) {
        return gates.collect();
    }
    let scouted = scouted_gates(objective, prior, values);
    let is_open =
        |&(column, gate): &(usize, usize)| prior.effects.count(column, values) > 0 || scouted.contains(&gate);
    gates.enumerate().filter(is_open).map(|(_, gate)| gate).collect()
}

/// The gates of the columns that go with the residuals of the network at `values`. At none it is a constant.
pub(crate) fn scouted_gates(objective: &mut Objective, prior: &DefaultPrior, values: &[f32]) -> Vec<usize> {
    objective.assemble(|parameter| values[parameter] != 0.0);
    objective.network(&objective.assembly.gather(values));
    let rows = scouted_rows(objective);
    let outputs = objective.outputs(rows.clone());
    let evidence = gather_evidence(&Residuals::new(objective.data, &objective.heads, rows, &outputs));
    let ranked = prior.gates.iter().zip(evidence).map(|(gates, evidence)| (gates.mean, evidence.mean));
    strongest(ranked, 0.9 * chance_square(prior.gates.len()), room(objective.rows.len()))
}

/// The closed gates whose columns best explain what the network leaves unexplained.
pub(crate) fn missing_gates(objective: &mut Objective, prior: &DefaultPrior, values: &[f32]) -> Vec<usize> {
    let is_closed = |gate: usize| values[gate] == 0.0;
    if !prior.gates.iter().any(|gates| is_closed(gates.mean) || gates.noise.is_some_and(is_closed)) {
        return Vec::new();
    }
    let rows = scouted_rows(objective);
    let outputs = objective.outputs(rows.clone());
    let residuals = Residuals::new(objective.data, &objective.heads, rows, &outputs);
    let evidence = gather_evidence(&residuals);
    let columns = prior.gates.iter().zip(evidence);
    let means = columns.clone().map(|(gates, evidence)| (gates.mean, evidence.mean));
    let noises = columns.enumerate().filter(|(_, (gates, _))| gates.noise.is_some_and(is_closed));
    let (bar, most) = (chance_square(prior.gates.len()), (objective.rows.len() / 200).max(6));
    let mut gates = strongest(means.filter(|&(gate, _)| is_closed(gate)), 1.15 * bar, most);
    for column in strongest(noises.map(|(column, (_, evidence))| (column, evidence.noise)), bar + 4.0, 2) {
        // An interaction that the mean lacks looks like noise that varies, so the mean gets its chance too.
        let Gates { mean, noise } = prior.gates[column];
        gates.extend(noise.into_iter().chain(Some(mean).filter(|&gate| is_closed(gate))));
    }
    gates
}

fn gather_evidence(residuals: &Residuals) -> Vec<ZScores> {
    let mut evidence = residuals.single_columns();
    residuals.add_pairs(&mut evidence);
    evidence
}

fn strongest(gates: impl Iterator<Item = (usize, f32)>, bar: f32, most: usize) -> Vec<usize> {
    let mut gates: Vec<_> = gates.filter(|&(_, evidence)| evidence > bar).collect();
    gates.sort_by_cached_key(|it| sortable(-it.1));
    gates.into_iter().take(most).map(|(gate, _)| gate).collect()
}

/// A few thousand training rows that lie side by side.
pub(crate) fn sample_rows(objective: &Objective) -> Range<usize> {
    first_rows(objective, SAMPLE)
}

/// More where there are few inputs, since a signal that a long table shows plainly is lost in a few thousand rows.
fn scouted_rows(objective: &Objective) -> Range<usize> {
    first_rows(objective, (SCOUTED_CELLS / objective.data.inputs.len().max(1)).clamp(SAMPLE, 16 * SAMPLE))
}

fn first_rows(objective: &Objective, most: usize) -> Range<usize> {
    let [late, early] = objective.data.unwrapped(&objective.rows);
    let longer = if late.len() >= early.len() { late } else { early };
    longer.start..longer.end.min(longer.start + most)
}
