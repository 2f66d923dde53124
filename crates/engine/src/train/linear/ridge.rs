//! A ridge on any convex loss, by L-BFGS from the curvature of the constant model.

use std::{collections::VecDeque, ops::Range};

use faer::{MatMut, Side, linalg::solvers::Solve};

use super::Design;
use crate::{
    base::linear::{add_scaled, dot},
    network::{Network, passes::Evaluator},
};

const MOST_STEPS: usize = 30;
const MEMORY: usize = 8;
/// The solver stops when a step promises to gain less than this, in nats.
const TOLERANCE: f64 = 0.03;

/// `F` gives the [`Slopes`](crate::network::passes::Slopes) of the loss.
pub(crate) struct Ridge<'a, F> {
    design: &'a Design<'a>,
    slopes: F,
    rows: Vec<Range<usize>>,
    /// Roughly the second derivative of the loss in an intercept.
    curvature: f64,
    evaluator: Evaluator,
    coefficients: Vec<f64>,
    pub network: Network,
}

impl<'a, F: FnMut(Range<usize>, &[f32], &mut [f32])> Ridge<'a, F> {
    /// The constant model with these `intercepts`, to be fitted to some `rows`.
    pub fn new(
        design: &'a Design,
        intercepts: &[f32],
        (rows, curvature): (Vec<Range<usize>>, f64),
        slopes: F,
    ) -> Self {
        let mut coefficients = vec![0.0; intercepts.len() * design.len()];
        coefficients
            .iter_mut()
            .step_by(design.len())
            .zip(intercepts)
            .for_each(|(own, &bias)| *own = bias.into());
        let (network, mut evaluator) = (design.network(&coefficients), Evaluator::new());
        evaluator.prepare(&network);
        Self { design, slopes, rows, curvature, evaluator, coefficients, network }
    }

    /// Moves to the minimum of the summed loss plus half of each term's squared coefficients times its `penalty`. A
    /// `nat` is that much of the loss.
    pub fn solve(&mut self, penalty: &[f64], nat: f64) {
        let precondition = preconditioner(self.design, self.curvature, penalty);
        let mut history: VecDeque<(Vec<f64>, Vec<f64>)> = VecDeque::new();
        let mut gradient = self.gradient(&self.coefficients.clone(), penalty);
        for _ in 0..MOST_STEPS {
            let direction = direction(&gradient, &history, &precondition);
            let promise = dot(&gradient, &direction);
            let Some((moved, next)) =
                (promise > TOLERANCE * nat).then(|| self.search(&direction, promise, penalty)).flatten()
            else {
                break;
            };
            let difference =
                |new: &[f64], old: &[f64]| new.iter().zip(old).map(|(a, b)| a - b).collect::<Vec<_>>();
            let (step, change) = (difference(&moved, &self.coefficients), difference(&next, &gradient));
            if dot(&step, &change) > 0.0 {
                history.push_front((step, change));
                history.truncate(MEMORY);
            }
            (self.coefficients, gradient) = (moved, next);
        }
        self.network = self.design.network(&self.coefficients);
    }

    /// A point down `-direction` that is not far past the lowest, and its gradient. The loss is convex, so the
    /// slope along the line is enough to tell.
    fn search(&mut self, direction: &[f64], promise: f64, penalty: &[f64]) -> Option<(Vec<f64>, Vec<f64>)> {
        let mut size = 1.0;
        for _ in 0..12 {
            let mut moved = self.coefficients.clone();
            add_scaled(&mut moved, -size, direction);
            let gradient = self.gradient(&moved, penalty);
            let rise = -dot(&gradient, direction);
            if rise < 0.5 * promise {
                return Some((moved, gradient));
            }
            size *= (promise / (promise + rise)).max(0.1);
        }
        None
    }

    fn gradient(&mut self, coefficients: &[f64], penalty: &[f64]) -> Vec<f64> {
        let Self { design, slopes, rows, evaluator, .. } = self;
        let mut gradient =
            design.flatten(evaluator.gradient(&design.network(coefficients), &design.data.x, rows, slopes));
        for ((slope, value), penalty) in gradient.iter_mut().zip(coefficients).zip(penalty.iter().cycle()) {
            *slope += penalty * value;
        }
        gradient
    }
}

/// Divides by a fixed guess at the Hessian.
fn preconditioner(design: &Design, curvature: f64, penalty: &[f64]) -> impl Fn(&mut [f64]) + use<> {
    let (terms, squares) = (design.len(), &design.squares);
    // The last part keeps collinear terms from magnifying the rounding in an `f32` gradient.
    let added = |term: usize| penalty[term] + 1e-9 * curvature * squares[term];
    let diagonal: Vec<f64> = (0..terms).map(|term| curvature * squares[term] + added(term)).collect();
    let factor = design.products().and_then(|products| {
        let mut hessian = products * faer::Scale(curvature);
        (0..terms).for_each(|term| hessian[(term, term)] += added(term));
        hessian.llt(Side::Lower).ok()
    });
    move |vector| match &factor {
        Some(factor) => {
            let outputs = vector.len() / terms;
            factor.solve_in_place(MatMut::from_column_major_slice_mut(vector, terms, outputs));
        }
        None => vector.iter_mut().zip(diagonal.iter().cycle()).for_each(|(value, own)| *value /= own),
    }
}

/// The gradient divided by the Hessian that `history` implies: (step, change of gradient), newest first.
fn direction(
    gradient: &[f64],
    history: &VecDeque<(Vec<f64>, Vec<f64>)>,
    precondition: &impl Fn(&mut [f64]),
) -> Vec<f64> {
    let mut direction = gradient.to_vec();
    let mut parts = Vec::new();
    for (step, change) in history {
        let part = dot(step, &direction) / dot(step, change);
        add_scaled(&mut direction, -part, change);
        parts.push(part);
    }
    precondition(&mut direction);
    if let Some((step, change)) = history.front() {
        let mut guess = change.clone();
        precondition(&mut guess);
        let scale = dot(step, change) / dot(&guess, change);
        direction.iter_mut().for_each(|value| *value *= scale);
    }
    for ((step, change), part) in history.iter().zip(parts).rev() {
        let correction = part - dot(change, &direction) / dot(step, change);
        add_scaled(&mut direction, correction, step);
    }
    direction
}
