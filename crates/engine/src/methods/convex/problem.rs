//! The convex problem, a network as a point in it, and that point's duality gap.

use std::ops::Range;

use super::{
    inputs::Inputs,
    search::Search,
    targets::{Residual, Targets},
};
use crate::base::linear::{blocks, dot, length, product, root, view};

/// Rows whose activations are held at once.
pub(crate) const BLOCK: usize = 512;

/// How the norm of f enters the problem.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Minimise the mean loss plus this much times the norm.
    Penalty(f64),
    /// Minimise the mean loss with the norm at most this.
    Radius(f64),
}

/// η (v·z)₊
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Neuron {
    /// v, of norm one.
    pub inner: Vec<f64>,
    /// η, one per output.
    pub outer: Vec<f64>,
}

/// A network with the best intercept for its neurons.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub neurons: Vec<Neuron>,
    /// Its outputs without the intercept.
    pub outputs: Vec<f64>,
    pub residual: Residual,
}

impl Point {
    /// Σ‖η‖
    pub fn variation(&self) -> f64 {
        self.neurons.iter().fold(0.0, |sum, neuron| sum + length(&neuron.outer))
    }

    pub fn objective(&self, form: Form) -> f64 {
        match form {
            Form::Penalty(penalty) => self.residual.loss + penalty * self.variation(),
            Form::Radius(_) => self.residual.loss,
        }
    }

    /// The correlation that a new neuron must beat: the penalty, or the multiplier of the radius.
    pub fn price(&self, form: Form) -> f64 {
        match form {
            Form::Penalty(penalty) => penalty,
            Form::Radius(radius) => (-dot(&self.residual.slopes, &self.outputs) / radius).max(0.0),
        }
    }
}

/// Rows with their targets.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub inputs: Inputs,
    pub targets: Targets,
}

impl Problem {
    /// Calls `visit` with each block of rows and the activations there, one run per neuron.
    pub fn each_block(&self, neurons: &[Neuron], mut visit: impl FnMut(Range<usize>, Vec<f64>)) {
        let inner: Vec<f64> = neurons.iter().flat_map(|neuron| &neuron.inner).copied().collect();
        for rows in blocks(0..self.inputs.rows(), BLOCK) {
            let mut sums =
                product(self.inputs.z().subrows(rows.start, rows.len()), view(&inner, self.inputs.size()));
            sums.iter_mut().for_each(|sum| *sum = sum.max(0.0));
            visit(rows, sums);
        }
    }

    /// The outputs of `neurons` on every row.
    pub fn outputs(&self, neurons: &[Neuron]) -> Vec<f64> {
        let outer: Vec<f64> = neurons.iter().flat_map(|neuron| &neuron.outer).copied().collect();
        let mut outputs = Vec::with_capacity(self.targets.rows() * self.targets.outputs());
        self.each_block(neurons, |rows, activations| {
            outputs.extend(product(
                view(&outer, self.targets.outputs()),
                view(&activations, rows.len()).transpose(),
            ));
        });
        outputs
    }

    /// The network of `neurons`, given a guess at its intercept.
    pub fn point(&self, neurons: Vec<Neuron>, intercept: Vec<f64>) -> Point {
        let outputs = self.outputs(&neurons);
        Point { residual: self.targets.centred(&outputs, intercept), neurons, outputs }
    }

    /// The best constant.
    pub fn origin(&self) -> Point {
        self.point(Vec::new(), self.targets.first_guess())
    }

    /// The work of [`Self::point`].
    pub fn point_cost(&self, neurons: usize) -> f64 {
        let (size, outputs) = (self.inputs.size() as f64, self.targets.outputs() as f64);
        let rows = self.inputs.rows() as f64;
        rows * (neurons as f64 * (1.5 + 0.07 * (size + outputs)) + 4.0 * outputs * outputs)
            + 4.0 * self.targets.cost()
    }

    /// The search for the neuron that would help `point` most.
    pub fn search<'a>(&'a self, point: &'a Point) -> Search<'a> {
        Search::new(&self.inputs, &point.residual.slopes)
    }

    /// The duality gap of `point`. It is a true one if no neuron's correlation is above `bound`.
    pub fn gap(&self, point: &Point, form: Form, bound: f64) -> f64 {
        let slopes = &point.residual.slopes;
        let gap = match form {
            Form::Penalty(penalty) => {
                point.objective(form) - self.targets.dual(slopes, (penalty / bound).min(1.0))
            }
            Form::Radius(radius) => dot(slopes, &point.outputs) + radius * bound,
        };
        gap.max(0.0)
    }

    /// The bound on the search at which the gap is the share `tolerance` of the objective.
    pub fn bound_needed(&self, point: &Point, form: Form, tolerance: f64) -> f64 {
        let (allowed, price) = (tolerance * point.objective(form), point.price(form));
        if let Form::Radius(radius) = form {
            return price + allowed / radius;
        }
        // In terms of how far the slopes are shrunk, from not at all to zero.
        let excess = |shrink: f64| self.gap(point, form, price / (1.0 - shrink)) - allowed;
        let ends = [0.0, 0.999].map(|shrink| (shrink, excess(shrink)));
        let shrink = if ends[0].1 >= 0.0 {
            0.0
        } else if ends[1].1 <= 0.0 {
            ends[1].0
        } else {
            root(excess, ends, 0.01 * allowed)
        };
        price / (1.0 - shrink)
    }
}
