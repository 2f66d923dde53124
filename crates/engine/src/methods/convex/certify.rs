//! Closes the duality gap where the search can be solved, and bounds it everywhere else.

use super::{
    budget::Budget,
    grow::{Goal, add},
    problem::{Form, Point, Problem},
    search::{Candidate, Proof},
};
use crate::base::random::Random;

/// How far a fit can be from the global optimum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Certificate {
    /// The mean loss, plus the penalty if there is one.
    pub objective: f64,
    /// A duality gap: the optimum is at least `objective - gap`.
    pub gap: f64,
    /// Whether the gap is within the tolerance.
    pub certified: bool,
    /// What bounded the search. A kernel has no search, and so is exact.
    pub proof: Proof,
}

impl Certificate {
    pub(crate) fn new(objective: f64, gap: f64, tolerance: f64, proof: Proof) -> Self {
        Self { objective, gap, certified: gap <= tolerance * objective, proof }
    }
}

/// The share of the tolerance to aim for, which leaves room for rounding.
const AIM: f64 = 0.9;

/// Adds neurons to `point`, without sliding, until a complete search proves it near enough the optimum.
pub(crate) fn close_gap(
    problem: &Problem,
    mut point: Point,
    form: Form,
    goal: Goal,
    budget: &mut Budget,
    random: &mut Random,
) -> (Point, Certificate) {
    let mut stalls = 0;
    let reserve = 0.25 * budget.left();
    let is_provable = problem.search(&point).is_solvable(budget.left());
    while is_provable && stalls < 5 && budget.left() > reserve && !budget.is_cut_short() {
        let (objective, search) = (point.objective(form), problem.search(&point));
        // A proof costs less the further the best neuron is below what it must prove.
        let enough = problem.bound_needed(&point, form, 0.2 * goal.tolerance);
        let mut found = search.ascend(8, 1e6, budget, random);
        let sitting = point.neurons.iter().map(|neuron| search.candidate(neuron.inner.clone()));
        found = found.into_iter().chain(sitting).map(|start| search.polish(start, budget)).collect();
        Candidate::rank(&mut found);
        if found.first().is_none_or(|best| best.correlation <= enough) {
            let needed = problem.bound_needed(&point, form, AIM * goal.tolerance);
            match budget.lend(budget.left() - reserve, |budget| search.decide(needed, budget)) {
                Some(Ok((bound, proof))) => {
                    let certificate =
                        Certificate::new(objective, problem.gap(&point, form, bound), goal.tolerance, proof);
                    return (point, certificate);
                }
                Some(Err(better)) => {
                    found.splice(..0, better.into_iter().map(|start| search.polish(start, budget)))
                }
                None => break,
            };
        }
        point = add(problem, point, form, found, goal, 10, budget);
        stalls = if point.objective(form) < objective * (1.0 - 1e-15) { 0 } else { stalls + 1 };
    }
    let certificate = budget.lend(reserve, |budget| certify(problem, &point, form, goal.tolerance, budget));
    (point, certificate)
}

/// The certificate of `point` as it stands, from the best bound that the budget affords.
pub(crate) fn certify(
    problem: &Problem,
    point: &Point,
    form: Form,
    tolerance: f64,
    budget: &mut Budget,
) -> Certificate {
    let (bound, proof) =
        problem.search(point).bound(problem.bound_needed(point, form, AIM * tolerance), budget);
    Certificate::new(point.objective(form), problem.gap(point, form, bound), tolerance, proof)
}
