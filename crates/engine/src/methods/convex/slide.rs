//! Slides all neurons and their outer weights downhill together.
//!
//! Write a neuron as a (w·z)₊ with no constraint on w. Then ‖η‖ is the least (‖a‖² + ‖w‖²) / 2 over
//! rescalings, so this is ordinary training with weight decay.

use std::ops::Range;

use super::{
    Norm,
    budget::Budget,
    layer::{BLOCK, Layer},
    lbfgs::{Objective, minimise},
    problem::{Form, Neuron, Point, Problem},
    targets::Targets,
};
use crate::base::{
    linear::{add_scaled, blocks, dot, length, narrow, scale, view, widen},
    parallel,
};

/// The rows of one parallel task. It is fixed, so that sums do not depend on the number of threads.
const TASK: usize = 8 * BLOCK;

/// The objective over every w, then every a, then the intercept.
struct Slide<'a> {
    z: &'a [f32],
    targets: &'a Targets,
    norm: Norm,
    size: usize,
    neurons: usize,
    price: f64,
    /// The radius, and the stiffness of the spring that holds the variation to it.
    spring: (f64, f64),
    inverse_curvatures: Vec<f64>,
}

/// The neurons of `point` after at most `steps` steps, and a guess at their intercept. They may exceed a radius a little.
pub(crate) fn slide(
    problem: &Problem,
    point: &Point,
    form: Form,
    steps: usize,
    tolerance: f64,
    budget: &mut Budget,
) -> (Vec<Neuron>, Vec<f64>) {
    let (inputs, rows, outputs) = (&problem.inputs, problem.inputs.rows(), problem.targets.outputs());
    // Sparse neurons keep to the columns that one of them uses. The search brings in others.
    let used: Vec<usize> =
        (0..inputs.size()).filter(|&at| point.neurons.iter().any(|neuron| neuron.inner[at] != 0.0)).collect();
    if used.is_empty() {
        return (point.neurons.clone(), point.residual.intercept.clone());
    }
    let gathered: Option<Vec<f32>> = (used.len() < inputs.size())
        .then(|| used.iter().flat_map(|&at| &inputs.narrowed()[at * rows..][..rows]).copied().collect());
    let (price, curvature) = (point.price(form), problem.targets.mean_curvature(&point.residual.slopes));
    let (mut place, mut outer, mut curvatures, mut outer_curvatures) = (vec![], vec![], vec![], vec![]);
    let least_mass = 0.1 * point.variation() / point.neurons.len() as f64;
    for neuron in &point.neurons {
        let mass = length(&neuron.outer);
        let bend = |spread: f64| 0.5 * curvature * mass.max(least_mass) * spread + price;
        place.extend(used.iter().map(|&at| neuron.inner[at] * mass.sqrt()));
        outer.extend(neuron.outer.iter().map(|weight| weight / mass.sqrt()));
        curvatures.extend(used.iter().map(|&at| bend(inputs.spreads[at])));
        let spread = used.iter().map(|&at| neuron.inner[at].powi(2) * inputs.spreads[at]).sum();
        outer_curvatures.extend(std::iter::repeat_n(bend(spread), outputs));
    }
    place.extend(outer.iter().chain(&point.residual.intercept));
    curvatures.extend(outer_curvatures.into_iter().chain(std::iter::repeat_n(curvature, outputs)));
    let objective = Slide {
        z: gathered.as_deref().unwrap_or(inputs.narrowed()),
        targets: &problem.targets,
        norm: inputs.norm,
        size: used.len(),
        neurons: point.neurons.len(),
        price,
        spring: if let Form::Radius(radius) = form { (radius, 10.0 * price / radius) } else { (0.0, 0.0) },
        inverse_curvatures: curvatures.iter().map(|curvature| 1.0 / curvature.max(1e-100)).collect(),
    };
    minimise(&objective, &mut place, steps, tolerance, budget);
    let (inner, outer, intercept) = objective.parts(&place);
    let neuron = |(weights, outer): (&[f64], &[f64])| {
        let mut neuron = Neuron { inner: vec![0.0; inputs.size()], outer: outer.to_vec() };
        used.iter().zip(weights).for_each(|(&at, &weight)| neuron.inner[at] = weight);
        scale(&mut neuron.outer, inputs.norm.normalise(&mut neuron.inner));
        (length(&neuron.outer) > 0.0).then_some(neuron)
    };
    (inner.chunks(used.len()).zip(outer.chunks(outputs)).filter_map(neuron).collect(), intercept.to_vec())
}

impl Slide<'_> {
    fn parts<'a, T>(&self, place: &'a [T]) -> (&'a [T], &'a [T], &'a [T]) {
        let (inner, rest) = place.split_at(self.size * self.neurons);
        let (outer, intercept) = rest.split_at(self.targets.outputs() * self.neurons);
        (inner, outer, intercept)
    }

    /// What `rows` add to the mean loss and to its gradient.
    fn loss(&self, weights: &[f32], intercept: &[f64], rows: Range<usize>) -> (f64, Vec<f64>) {
        let (count, (inner, outer, _)) = (intercept.len(), self.parts(weights));
        let mut layer = Layer::new(view(inner, self.size), view(outer, count));
        let (mut loss, mut intercept_gradient) = (0.0, vec![0.0; count]);
        for rows in blocks(rows, BLOCK) {
            let block = view(self.z, self.targets.rows()).subrows(rows.start, rows.len());
            let mut runs = vec![0.0; rows.len() * count];
            let (mut outputs, mut slopes) = (vec![0.0; runs.len()], vec![0.0; runs.len()]);
            layer.activate(block);
            layer.forward(&mut runs);
            for (output, run) in runs.chunks_exact(rows.len()).enumerate() {
                run.iter().enumerate().for_each(|(row, &value)| {
                    outputs[row * count + output] = f64::from(value) + intercept[output]
                });
            }
            loss += self.targets.evaluate(rows.start, &outputs, &mut slopes);
            for (output, run) in runs.chunks_exact_mut(rows.len()).enumerate() {
                for (row, value) in run.iter_mut().enumerate() {
                    let slope = slopes[row * count + output];
                    intercept_gradient[output] += slope;
                    // Subnormal numbers would slow every product that they enter.
                    *value = if slope.abs() > 1e-25 { slope as f32 } else { 0.0 };
                }
            }
            layer.backward(block, &runs);
        }
        let (inner, outer) = layer.gradient();
        (loss, [widen(&inner), widen(&outer), intercept_gradient].concat())
    }

    /// The penalty at `place`. Adds its gradient.
    fn penalty(&self, place: &[f64], gradient: &mut [f64]) -> f64 {
        let (inner, outer, _) = self.parts(place);
        let norms: Vec<f64> = inner.chunks(self.size).map(|weights| self.norm.of(weights)).collect();
        let variation = 0.5 * (dot(&norms, &norms) + dot(outer, outer));
        let (radius, stiffness) = self.spring;
        let stretch =
            if stiffness > 0.0 { (variation - radius).max(-self.price / stiffness) } else { variation };
        let price = self.price + stiffness * stretch;
        add_scaled(&mut gradient[inner.len()..], price, outer);
        for ((gradient, weights), norm) in
            gradient.chunks_mut(self.size).zip(inner.chunks(self.size)).zip(norms)
        {
            for (slope, &weight) in gradient.iter_mut().zip(weights) {
                *slope += match self.norm {
                    Norm::L2 => price * weight,
                    Norm::L1 if weight != 0.0 => (price * norm).copysign(weight),
                    Norm::L1 => -(price * norm).min(slope.abs()).copysign(*slope),
                };
            }
        }
        self.price * (radius + stretch) + 0.5 * stiffness * stretch * stretch
    }
}

impl Objective for Slide<'_> {
    fn evaluate(&self, place: &[f64], gradient: &mut [f64]) -> f64 {
        let weights: Vec<f32> =
            narrow(place).into_iter().map(|weight| if weight.abs() > 1e-15 { weight } else { 0.0 }).collect();
        let tasks: Vec<Range<usize>> = blocks(0..self.targets.rows(), TASK).collect();
        let parts: Vec<_> = parallel::map(tasks, |rows| self.loss(&weights, self.parts(place).2, rows));
        gradient.fill(0.0);
        parts.iter().for_each(|(_, part)| add_scaled(gradient, 1.0, part));
        parts.iter().map(|(loss, _)| loss).sum::<f64>() + self.penalty(place, gradient)
    }

    fn precondition(&self, vector: &mut [f64]) {
        vector.iter_mut().zip(&self.inverse_curvatures).for_each(|(value, factor)| *value *= factor);
    }

    fn cost(&self) -> f64 {
        (self.targets.rows() * self.neurons) as f64 * Layer::cost(self.size, self.targets.outputs())
            + self.targets.cost()
    }

    fn kinked(&self) -> usize {
        if self.norm == Norm::L1 { self.size * self.neurons } else { 0 }
    }
}
