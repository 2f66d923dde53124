//! Refits all outer weights by proximal Newton steps, and drops the neurons whose weights vanish.

use faer::{Accum, Mat};

use super::{
    budget::Budget,
    lasso::Lasso,
    problem::{Form, Point, Problem},
};
use crate::base::linear::{add_scaled, length, multiply, scale, view, view_mut};

/// The most weights, and the most work, for which several outputs get their true Hessian.
const MOST_COUPLED_WEIGHTS: usize = 400;
const MOST_COUPLED_WORK: f64 = 2e7;

/// `point` after at most `steps` Newton steps on its outer weights. It must lie within any radius.
pub(crate) fn refit(
    problem: &Problem,
    mut point: Point,
    form: Form,
    steps: usize,
    budget: &mut Budget,
) -> Point {
    for _ in 0..steps {
        if point.neurons.is_empty() || budget.is_cut_short() {
            break;
        }
        let mut lasso = quadratic_model(problem, &point, budget);
        lasso.solve(form, point.price(form), budget);
        let objective = point.objective(form);
        let trials = (0..12).map(|halvings| {
            budget.spend(problem.point_cost(point.neurons.len()));
            moved(problem, &point, &lasso.weights, 0.5f64.powi(halvings))
        });
        let Some(next) = { trials }.find(|next| next.objective(form) <= objective * (1.0 + 1e-13)) else {
            break;
        };
        point = next;
        if problem.targets.is_quadratic() || objective - point.objective(form) <= 1e-13 * objective {
            break;
        }
    }
    point.neurons.retain(|neuron| length(&neuron.outer) > 0.0);
    point
}

/// `point` with its outer weights moved the share `reach` of the way to `weights`.
fn moved(problem: &Problem, point: &Point, weights: &[f64], reach: f64) -> Point {
    let mut neurons = point.neurons.clone();
    for (neuron, weights) in neurons.iter_mut().zip(view(weights, point.neurons.len()).row_iter()) {
        neuron
            .outer
            .iter_mut()
            .zip(weights.iter())
            .for_each(|(old, new)| *old = (1.0 - reach) * *old + reach * new);
    }
    let outputs = problem.outputs(&neurons);
    // Guess that the intercept keeps the mean outputs where they were.
    let mut intercept = point.residual.intercept.clone();
    let rows = point.outputs.chunks_exact(intercept.len()).zip(outputs.chunks_exact(intercept.len()));
    for ((old, new), &share) in rows.zip(&problem.targets.shares) {
        add_scaled(&mut intercept, share, old);
        add_scaled(&mut intercept, -share, new);
    }
    Point { residual: problem.targets.centred(&outputs, intercept), neurons, outputs }
}

/// The mean loss to second order in the outer weights, with the intercept minimised out.
fn quadratic_model(problem: &Problem, point: &Point, budget: &mut Budget) -> Lasso {
    let (targets, groups) = (&problem.targets, point.neurons.len());
    let (outputs, width) = (targets.outputs(), groups + 1);
    let gram_work = 0.07 * (targets.rows() * width * width) as f64;
    let is_coupled = outputs * groups <= MOST_COUPLED_WEIGHTS
        && gram_work * targets.coupled().count() as f64 <= MOST_COUPLED_WORK;
    let own_slopes = targets.own_slopes(&point.residual.slopes);
    let curvatures: Vec<((usize, usize), Vec<f64>)> = if is_coupled {
        targets
            .coupled()
            .map(|pair| (pair, targets.curvatures(&own_slopes, pair.0, pair.1).collect()))
            .collect()
    } else {
        let mut largest = vec![0.0f64; targets.rows()];
        for output in 0..outputs {
            largest
                .iter_mut()
                .zip(targets.curvatures(&own_slopes, output, output))
                .for_each(|(most, own)| *most = most.max(own));
        }
        vec![((0, 0), largest)]
    };
    budget.spend(gram_work * curvatures.len() as f64 + problem.point_cost(groups));
    let runs = if is_coupled { outputs } else { 1 };
    let (mut hessian, mut gradient) = (Mat::zeros(runs * width, runs * width), vec![0.0; groups * outputs]);
    problem.each_block(&point.neurons, |rows, mut activations| {
        let slopes = view(&point.residual.slopes, outputs).subcols(rows.start, rows.len());
        multiply(
            view_mut(&mut gradient, groups),
            Accum::Add,
            view(&activations, rows.len()).transpose(),
            slopes.transpose(),
        );
        activations.resize(width * rows.len(), 1.0);
        for ((first, second), curvatures) in &curvatures {
            let mut scaled = activations.clone();
            for run in scaled.chunks_exact_mut(rows.len()) {
                run.iter_mut()
                    .zip(&curvatures[rows.clone()])
                    .for_each(|(value, curvature)| *value *= curvature);
            }
            let block = hessian.as_mut().submatrix_mut(first * width, second * width, width, width);
            multiply(
                block,
                Accum::Add,
                view(&activations, rows.len()).transpose(),
                view(&scaled, rows.len()),
            );
        }
    });
    let weights = (0..outputs)
        .flat_map(|output| point.neurons.iter().map(move |neuron| neuron.outer[output]))
        .collect();
    Lasso { hessian: without_intercepts(hessian, width), groups, weights, gradient }
}

/// The Schur complement of every `width`-th weight, from the lower triangle of `hessian`.
fn without_intercepts(hessian: Mat<f64>, width: usize) -> Mat<f64> {
    let size = hessian.nrows();
    let mut reduced = Mat::from_fn(size, size, |row, column| hessian[(row.max(column), row.min(column))]);
    for pivot in (width - 1..size).step_by(width) {
        let mut column = reduced.col_as_slice(pivot).to_vec();
        // The last intercept of a softmax adds nothing to the others.
        if column[pivot] > 1e-10 * hessian[(pivot, pivot)] {
            let factor = column[pivot].sqrt().recip();
            scale(&mut column, factor);
            (0..size).for_each(|other| add_scaled(reduced.col_as_slice_mut(other), -column[other], &column));
        }
    }
    let kept: Vec<usize> = (0..size).filter(|at| at % width != width - 1).collect();
    Mat::from_fn(kept.len(), kept.len(), |row, column| reduced[(kept[row], kept[column])])
}
