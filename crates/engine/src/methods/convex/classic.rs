//! Convex networks by the classic steps: one neuron at a time, and none of them moved again.

use super::{
    budget::Budget,
    frank_wolfe::{FrankWolfe, Hull, StepRule},
    grow::{Goal, merged},
    problem::{Form, Neuron, Point, Problem},
    search::Search,
    targets::Residual,
};
use crate::base::{linear::scale, random::Random};

/// The ball of the variation norm. A place is a network's outputs and then its variation, on which a penalty is linear.
struct Ball<'a, 'b> {
    problem: &'a Problem,
    radius: f64,
    penalty: f64,
    /// At the last place seen.
    residual: Residual,
    budget: &'a mut Budget<'b>,
    random: &'a mut Random,
}

impl Hull for Ball<'_, '_> {
    /// None is the centre of the ball.
    type Atom = Option<Neuron>;

    fn slopes(&mut self, place: &[f64]) -> Vec<f64> {
        self.budget.spend(self.problem.point_cost(0));
        self.residual =
            self.problem.targets.centred(&place[..place.len() - 1], self.residual.intercept.clone());
        [&self.residual.slopes[..], &[self.penalty]].concat()
    }

    fn best_atom(&mut self, slopes: &[f64]) -> (Option<Neuron>, Vec<f64>) {
        let best =
            Search::new(&self.problem.inputs, &slopes[..slopes.len() - 1]).best(self.budget, self.random);
        if best.correlation <= self.penalty {
            return (None, vec![0.0; slopes.len()]);
        }
        let mut neuron = Neuron { inner: best.inner, outer: best.outer };
        scale(&mut neuron.outer, -self.radius);
        let mut vector = self.problem.outputs(std::slice::from_ref(&neuron));
        vector.push(self.radius);
        (Some(neuron), vector)
    }
}

/// The network after at most `goal.most_neurons` steps from the best constant.
pub(crate) fn descend(
    problem: &Problem,
    form: Form,
    rule: StepRule,
    goal: Goal,
    budget: &mut Budget,
    random: &mut Random,
) -> Point {
    let Point { outputs, residual, .. } = problem.origin();
    let (radius, penalty) = match form {
        Form::Radius(radius) => (radius, 0.0),
        // No loss is negative, so the optimum's penalty is at most the constant's loss.
        Form::Penalty(penalty) => (residual.loss / penalty, penalty),
    };
    let mut solver = FrankWolfe::new(vec![0.0; outputs.len() + 1], rule);
    let mut ball = Ball { problem, radius, penalty, residual, budget, random };
    while solver.atoms.len() < goal.most_neurons && !ball.budget.is_spent() {
        ball.slopes(&solver.place);
        let enough = 0.5 * goal.tolerance * (ball.residual.loss + penalty * solver.place[outputs.len()]);
        if solver.step(&mut ball, enough) <= enough {
            break;
        }
    }
    let weighted = |(share, atom): (f64, Option<Neuron>)| {
        let mut neuron = atom.filter(|_| share > 0.0)?;
        scale(&mut neuron.outer, share);
        Some(neuron)
    };
    let neurons = merged(problem, solver.atoms.into_iter().filter_map(weighted).collect(), 1e-13);
    problem.point(neurons, ball.residual.intercept)
}
