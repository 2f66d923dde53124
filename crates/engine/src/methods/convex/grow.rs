//! The fast form of Frank-Wolfe: add the best few neurons, refit all outer weights, slide, and merge twins.

use super::{
    budget::Budget,
    layer::Layer,
    problem::{Form, Neuron, Point, Problem},
    refit::refit,
    search::Candidate,
    slide::slide,
};
use crate::base::{
    linear::{add_scaled, dot, length, product, scale, view},
    random::Random,
};

/// Steps of the slide in one round.
const SLIDE_STEPS: usize = 50;
/// Neurons are merged when the cosine of their sums v·z is within this of one.
const TWIN_DISTANCE: f64 = 1e-3;

/// When to stop growing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// The gap to reach, as a share of the objective.
    pub tolerance: f64,
    pub most_neurons: usize,
}

/// Improves `point` until no neuron that the ascent finds would help, or the objective stalls. Proves nothing.
pub(crate) fn grow(
    problem: &Problem,
    mut point: Point,
    form: Form,
    goal: Goal,
    budget: &mut Budget,
    random: &mut Random,
) -> Point {
    let cost = problem.inputs.rows() as f64 * Layer::cost(problem.inputs.size(), problem.targets.outputs());
    let (mut stalls, mut twin_distance) = (0, TWIN_DISTANCE);
    point = refit(problem, point, form, 1, budget);
    while stalls < 2 && !budget.is_spent() {
        let (objective, neurons) = (point.objective(form), point.neurons.len());
        let count = (neurons / 2).clamp(6, 40);
        let work = (0.3 * cost * (SLIDE_STEPS * neurons.max(30)) as f64).max(2e6);
        let found = problem.search(&point).ascend(count, work, budget, random);
        let best = found.first().map_or(0.0, |best| best.correlation);
        if problem.gap(&point, form, best) <= goal.tolerance * objective {
            break;
        }
        point = add(problem, point, form, found, goal, 1, budget);
        let (mut slid, intercept) = slide(problem, &point, form, SLIDE_STEPS, 0.003 * goal.tolerance, budget);
        slid = merged(problem, slid, twin_distance);
        budget.spend(problem.point_cost(slid.len()));
        let slid = refit(problem, problem.point(within(form, slid), intercept), form, 1, budget);
        if slid.objective(form) < point.objective(form) {
            point = slid;
        } else {
            twin_distance /= 10.0;
        }
        stalls =
            if objective - point.objective(form) > 0.3 * goal.tolerance * objective { 0 } else { stalls + 1 };
    }
    point
}

/// `point` with those of `found` that are worth their price, after at most `steps` steps of refitting.
pub(crate) fn add(
    problem: &Problem,
    mut point: Point,
    form: Form,
    found: Vec<Candidate>,
    goal: Goal,
    steps: usize,
    budget: &mut Budget,
) -> Point {
    let (price, room) = (point.price(form), goal.most_neurons.saturating_sub(point.neurons.len()));
    let worthy = found.into_iter().filter(|found| found.correlation > price).take(room);
    point
        .neurons
        .extend(worthy.map(|found| Neuron { outer: vec![0.0; found.outer.len()], inner: found.inner }));
    refit(problem, point, form, steps, budget)
}

/// `neurons`, scaled down to any radius.
pub(crate) fn within(form: Form, mut neurons: Vec<Neuron>) -> Vec<Neuron> {
    if let Form::Radius(radius) = form {
        let variation: f64 = neurons.iter().map(|neuron| length(&neuron.outer)).sum();
        neurons.iter_mut().for_each(|neuron| scale(&mut neuron.outer, (radius / variation).min(1.0)));
    }
    neurons
}

/// `neurons` with each set of near twins replaced by its weighted sum.
pub(crate) fn merged(problem: &Problem, neurons: Vec<Neuron>, distance: f64) -> Vec<Neuron> {
    let inputs = &problem.inputs;
    let signature = |neuron: &Neuron| {
        let mut signature: Vec<f64> =
            neuron.inner.iter().zip(&inputs.spreads).map(|(weight, spread)| weight * spread.sqrt()).collect();
        super::Norm::L2.normalise(&mut signature);
        signature
    };
    let signatures: Vec<f64> = neurons.iter().flat_map(signature).collect();
    let signatures = view(&signatures, inputs.size());
    let mut kept: Vec<(usize, Neuron)> = Vec::new();
    for (index, neuron) in neurons.into_iter().enumerate() {
        let cosines = product(signatures.subcols(0, index).transpose(), signatures.subcols(index, 1));
        let mass = length(&neuron.outer);
        let is_twin = |(other, twin): &&mut (usize, Neuron)| {
            cosines[*other] > 1.0 - distance
                && dot(&twin.outer, &neuron.outer) > (1.0 - 10.0 * distance) * mass * length(&twin.outer)
        };
        let Some((_, twin)) = kept.iter_mut().find(is_twin) else {
            kept.push((index, neuron));
            continue;
        };
        let share = mass / (mass + length(&twin.outer));
        scale(&mut twin.inner, 1.0 - share);
        add_scaled(&mut twin.inner, share, &neuron.inner);
        add_scaled(&mut twin.outer, 1.0, &neuron.outer);
        scale(&mut twin.outer, inputs.norm.normalise(&mut twin.inner));
    }
    kept.into_iter().map(|(_, neuron)| neuron).collect()
}
