//! Which columns and links a fit starts with, and which columns it has missed.

mod scout;

use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;

use self::scout::{Residuals, ZScores};
use crate::{
    base::{data::Matrix, random::Random},
    prior::{
        blueprint::Role,
        default::{DefaultPrior, Gates},
    },
    train::objective::Objective,
};

/// The share of links that start out live, and the most from one node into one layer.
const DENSITY: f32 = 0.6;
const FAN_OUT: f32 = 29.0;

/// Small random parameters, with zeros for closed gates and for links that start out dead.
pub(crate) fn first_values(objective: &Objective, prior: &DefaultPrior, random: &mut Random) -> Vec<f32> {
    let roles = &prior.blueprint.roles;
    let mut all: Vec<f32> = (roles.iter())
        .map(|role| match role {
            Role::Scale => 1e-3,
            Role::Gate | Role::NoiseGate | Role::Effect => 0.0,
            Role::Switch => 0.5,
            Role::Link | Role::Knot | Role::Always => 0.3 * random.sample::<f32, _>(StandardNormal),
        })
        .collect();
    for group in &prior.blueprint.groups {
        let density = DENSITY.min(FAN_OUT / group.parameters.len() as f32);
        let links = group.parameters.clone().filter(|&parameter| roles[parameter] == Role::Link);
        links.filter(|_| random.random::<f32>() > density).for_each(|link| all[link] = 0.0);
    }
    let mut gates: Vec<usize> = prior.gates.iter().map(|gates| gates.mean).collect();
    if gates.len() > room(objective) {
        gates = scouted_gates(objective, prior);
    }
    let size = (20.0 / gates.len() as f32).sqrt().min(1.0);
    let kept = prior.gates.iter().map(|gates| gates.mean).filter(|&gate| roles[gate] == Role::Always);
    gates.into_iter().chain(kept).for_each(|gate| all[gate] = size);
    all
}

/// How many columns the rows can bear at once.
fn room(objective: &Objective) -> usize {
    (objective.rows.len() / 20).clamp(4, 100)
}

/// The gates of the columns that go with the target.
pub(crate) fn scouted_gates(objective: &Objective, prior: &DefaultPrior) -> Vec<usize> {
    let (rows, centres) = (sample_rows(objective), &prior.blueprint.centres);
    let outputs = Matrix::from_fn(rows.len(), centres.len(), |_, output| centres[output]);
    let evidence = gather_evidence(&Residuals::new(objective.data, &objective.heads, rows, &outputs));
    let ranked = prior.gates.iter().zip(evidence).map(|(gates, evidence)| (gates.mean, evidence.mean));
    strongest(ranked, 0.9 * bar(prior.gates.len()), room(objective))
}

/// The closed gates whose columns best explain what the network leaves unexplained.
pub(crate) fn missing_gates(objective: &mut Objective, prior: &DefaultPrior, values: &[f32]) -> Vec<usize> {
    let is_closed = |gate: usize| values[gate] == 0.0;
    if !prior.gates.iter().any(|gates| is_closed(gates.mean) || gates.noise.is_some_and(is_closed)) {
        return Vec::new();
    }
    let rows = sample_rows(objective);
    let outputs = objective.outputs(rows.clone());
    let residuals = Residuals::new(objective.data, &objective.heads, rows, &outputs);
    let evidence = gather_evidence(&residuals);
    let columns = prior.gates.iter().zip(evidence);
    let means = columns.clone().map(|(gates, evidence)| (gates.mean, evidence.mean));
    let noises = columns.enumerate().filter(|(_, (gates, _))| gates.noise.is_some_and(is_closed));
    let (bar, most) = (bar(prior.gates.len()), (objective.rows.len() / 200).max(6));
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
