//! Limited-memory BFGS with a preconditioner, and orthant-wise steps for coordinates under an ℓ1 penalty.

use std::collections::VecDeque;

use super::budget::Budget;
use crate::base::linear::{add_scaled, dot, scale};

const MEMORY: usize = 12;

/// A function to minimise.
pub(crate) trait Objective {
    /// The value at `place`. Writes the gradient, or where there is none the shortest subgradient.
    fn evaluate(&self, place: &[f64], gradient: &mut [f64]) -> f64;

    /// Multiplies `vector` by a guess at the inverse Hessian.
    fn precondition(&self, vector: &mut [f64]);

    /// The work of one evaluation.
    fn cost(&self) -> f64;

    /// How many leading coordinates have a kink at zero, where a step must stop.
    fn kinked(&self) -> usize {
        0
    }
}

/// One past step, and how it changed the gradient.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

/// Moves `place` downhill for at most `steps`, or until a few in a row gain less than the share `tolerance`.
pub(crate) fn minimise(
    objective: &dyn Objective,
    place: &mut Vec<f64>,
    steps: usize,
    tolerance: f64,
    budget: &mut Budget,
) {
    let (size, kinked) = (place.len(), objective.kinked());
    let (mut gradient, mut next_gradient) = (vec![0.0; size], vec![0.0; size]);
    let mut value = objective.evaluate(place, &mut gradient);
    let mut history: VecDeque<Secant> = VecDeque::new();
    let mut idle = 0;
    for _ in 0..steps {
        let direction = direction(objective, &history, &gradient);
        let (mut reach, mut accepted) = (1.0, None);
        for _ in 0..if history.is_empty() { 25 } else { 8 } {
            if budget.is_spent() {
                return;
            }
            budget.spend(objective.cost() + 40.0 * size as f64);
            let mut next = place.clone();
            add_scaled(&mut next, reach, &direction);
            for ((next, &now), &slope) in next[..kinked].iter_mut().zip(&*place).zip(&gradient) {
                let side = if now == 0.0 { -slope } else { now };
                *next = if *next * side > 0.0 { *next } else { 0.0 };
            }
            let step = difference(&next, place);
            let (next_value, promised) =
                (objective.evaluate(&next, &mut next_gradient), dot(&gradient, &step));
            if next_value < value + 1e-4 * promised.min(0.0) {
                accepted = Some((next, step, next_value));
                break;
            }
            if promised.abs() <= 1e-14 * value.abs() {
                return;
            }
            let parabola = -0.5 * promised / (next_value - value - promised);
            reach *= if parabola > 0.1 { parabola.min(0.5) } else { 0.1 };
        }
        let Some((next, step, next_value)) = accepted else {
            if history.is_empty() {
                return;
            }
            history.clear();
            continue;
        };
        let mut change = difference(&next_gradient, &gradient);
        // The jump of the gradient at a kink says nothing of the curvature.
        (0..kinked).filter(|&at| place[at] == 0.0 || next[at] == 0.0).for_each(|at| change[at] = 0.0);
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            history.truncate(MEMORY - 1);
            history.push_front(Secant { step, change, curvature });
        }
        idle = if value - next_value <= tolerance * value.abs() { idle + 1 } else { 0 };
        (*place, value) = (next, next_value);
        std::mem::swap(&mut gradient, &mut next_gradient);
        if idle == 4 {
            return;
        }
    }
}

fn difference(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

/// The two-loop recursion, with the newest secant first.
fn direction(objective: &dyn Objective, history: &VecDeque<Secant>, gradient: &[f64]) -> Vec<f64> {
    let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut shares = Vec::with_capacity(history.len());
    for secant in history {
        let share = dot(&secant.step, &direction) / secant.curvature;
        add_scaled(&mut direction, -share, &secant.change);
        shares.push(share);
    }
    objective.precondition(&mut direction);
    if let Some(newest) = history.front() {
        let mut change = newest.change.clone();
        objective.precondition(&mut change);
        scale(&mut direction, newest.curvature / dot(&change, &newest.change));
    }
    for (secant, share) in history.iter().zip(shares).rev() {
        let correction = share - dot(&secant.change, &direction) / secant.curvature;
        add_scaled(&mut direction, correction, &secant.step);
    }
    direction
}
