//! A dense ReLU layer and its gradient in f32, one block of rows at a time. The search and the slide share it.

use faer::{Accum, MatRef};

use crate::base::{
    linear::{multiply, view, view_mut},
    simd::vectorised,
};

/// Rows per block, so that the sums of a few hundred neurons stay in cache.
pub(crate) const BLOCK: usize = 256;

/// Neurons (v·z)₊ with a vector of outer weights each, and the gradient gathered so far.
pub(crate) struct Layer<'a> {
    /// One column v per neuron.
    inner: MatRef<'a, f32>,
    /// One column of outer weights per neuron.
    outer: MatRef<'a, f32>,
    activations: Vec<f32>,
    pulls: Vec<f32>,
    inner_gradient: Vec<f32>,
    outer_gradient: Vec<f32>,
}

impl<'a> Layer<'a> {
    pub fn new(inner: MatRef<'a, f32>, outer: MatRef<'a, f32>) -> Self {
        Self {
            inner,
            outer,
            activations: Vec::new(),
            pulls: Vec::new(),
            inner_gradient: vec![0.0; inner.nrows() * inner.ncols()],
            outer_gradient: vec![0.0; outer.nrows() * outer.ncols()],
        }
    }

    /// The work of one neuron on one row, forward and back.
    pub fn cost(inputs: usize, outputs: usize) -> f64 {
        0.5 + 0.06 * inputs as f64 + if outputs > 1 { 0.4 + 0.09 * outputs as f64 } else { 0.0 }
    }

    /// Computes the activations on a block of rows.
    pub fn activate(&mut self, block: MatRef<f32>) {
        let activations = &mut self.activations;
        activations.resize(block.nrows() * self.inner.ncols(), 0.0);
        multiply(view_mut(activations, block.nrows()), Accum::Replace, block, self.inner);
        vectorised(
            #[inline(always)]
            || activations.iter_mut().for_each(|sum| *sum = if *sum > 0.0 { *sum } else { 0.0 }),
        );
    }

    /// Writes the outputs on the activated block, one run per output.
    pub fn forward(&self, outputs: &mut [f32]) {
        let rows = outputs.len() / self.outer.nrows();
        multiply(
            view_mut(outputs, rows),
            Accum::Replace,
            view(&self.activations, rows),
            self.outer.transpose(),
        );
    }

    /// Adds the gradient of Σ slope × output over the activated block. `slopes` has one run per output.
    pub fn backward(&mut self, block: MatRef<f32>, slopes: &[f32]) {
        let (rows, outputs) = (block.nrows(), self.outer.nrows());
        if outputs == 1 {
            // The outer weight factors out, and `gradient` puts it back.
            for activations in self.activations.chunks_exact_mut(rows) {
                gate(activations, slopes);
            }
        } else {
            let slopes = view(slopes, rows);
            let gradient = view_mut(&mut self.outer_gradient, outputs);
            multiply(gradient, Accum::Add, slopes.transpose(), view(&self.activations, rows));
            self.pulls.resize(self.activations.len(), 0.0);
            multiply(view_mut(&mut self.pulls, rows), Accum::Replace, slopes, self.outer);
            gate(&mut self.activations, &self.pulls);
        }
        let gradient = view_mut(&mut self.inner_gradient, block.ncols());
        multiply(gradient, Accum::Add, block.transpose(), view(&self.activations, rows));
    }

    /// The gradients for the inner and the outer weights, neuron by neuron.
    pub fn gradient(mut self) -> (Vec<f32>, Vec<f32>) {
        if self.outer.nrows() == 1 {
            for (neuron, sums) in self.inner_gradient.chunks_exact_mut(self.inner.nrows()).enumerate() {
                // Where a neuron is active it is linear, so Σ g (v·z)₊ = v · Σ g z.
                let weights = self.inner.col(neuron);
                self.outer_gradient[neuron] = sums.iter().zip(weights.iter()).map(|(sum, v)| sum * v).sum();
                sums.iter_mut().for_each(|sum| *sum *= self.outer[(0, neuron)]);
            }
        }
        (self.inner_gradient, self.outer_gradient)
    }
}

/// Replaces each positive activation by its pull.
fn gate(activations: &mut [f32], pulls: &[f32]) {
    vectorised(
        #[inline(always)]
        || {
            for (activation, &pull) in activations.iter_mut().zip(pulls) {
                *activation = if *activation > 0.0 { pull } else { 0.0 };
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{
        linear::{gaussian, narrow},
        random::random,
    };

    #[test]
    fn the_gradient_matches_a_plain_loop() {
        let (rows, inputs, neurons) = (37, 5, 3);
        for outputs in [1, 4] {
            let mut random = random(1, outputs as u64);
            let [z, inner, outer, slopes] =
                [rows * inputs, inputs * neurons, outputs * neurons, rows * outputs]
                    .map(|size| narrow(&gaussian(size, &mut random)));
            let mut layer = Layer::new(view(&inner, inputs), view(&outer, outputs));
            layer.activate(view(&z, rows));
            layer.backward(view(&z, rows), &slopes);
            let (mut inner_left, mut outer_left) = layer.gradient();
            for (row, neuron) in (0..rows).flat_map(|row| (0..neurons).map(move |neuron| (row, neuron))) {
                let sum: f32 = (0..inputs).map(|j| z[j * rows + row] * inner[neuron * inputs + j]).sum();
                for output in (0..outputs).filter(|_| sum > 0.0) {
                    let (slope, link) = (slopes[output * rows + row], neuron * outputs + output);
                    outer_left[link] -= slope * sum;
                    (0..inputs).for_each(|j| {
                        inner_left[neuron * inputs + j] -= slope * outer[link] * z[j * rows + row]
                    });
                }
            }
            assert!(inner_left.iter().chain(&outer_left).all(|left| left.abs() < 1e-4));
        }
    }
}
