//! The sparse kernel: a network's outputs and gradient, written once and dispatched at run time.
//!
//! Each node's values for a tile of rows sit in eight vectors, so a link is eight fused multiply-adds
//! and a dead link is nothing at all.

mod backward;
mod few;
mod forward;
mod lookup;
mod peak;
#[cfg(test)]
mod tests;
mod tile;

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

pub use self::peak::multiply_adds;
use self::{backward::Backward, forward::Forward};
use crate::{base::data::Matrix, network::Network};

/// Turns a tile's outputs into the slopes of the loss: (rows, outputs, slopes), one run per output.
pub type Slopes<'a> = dyn FnMut(Range<usize>, &[f32], &mut [f32]) + 'a;

/// The gradient of a loss, laid out as the [`Network`] is.
#[derive(Clone, Debug, Default)]
pub struct Gradient {
    /// One per link.
    pub weights: Vec<f32>,
    /// One per unit.
    pub biases: Vec<f32>,
    /// One per knot.
    pub knots: Vec<f32>,
}

/// Scratch memory for one thread.
#[derive(Default)]
pub struct Evaluator {
    arch: Arch,
    forward: Forward,
    backward: Backward,
    gradient: Gradient,
}

impl Evaluator {
    /// A kernel on the widest vectors that this machine has.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes the outputs on `rows` of `x` to `out`, as one run of `rows.len()` per output.
    pub fn forward(&mut self, network: &Network, x: &Matrix, rows: Range<usize>, out: &mut [f32]) {
        self.arch.dispatch(ForwardPass { evaluator: self, network, x, rows, out });
    }

    /// The outputs on `rows` of `x`, one column per output.
    pub fn outputs(&mut self, network: &Network, x: &Matrix, rows: Range<usize>) -> Matrix {
        let mut out = Matrix::zeros(rows.len(), network.outputs);
        self.forward(network, x, rows, out.values_mut());
        out
    }

    /// Learns the structure of `network`. Call it before [`gradient`](Self::gradient), and again
    /// whenever more than the values change.
    pub fn prepare(&mut self, network: &Network) {
        self.backward.prepare(network);
    }

    /// The gradient of the loss, summed over the rows of `batch`.
    pub fn gradient(
        &mut self,
        network: &Network,
        x: &Matrix,
        batch: &[Range<usize>],
        slopes: &mut Slopes,
    ) -> &Gradient {
        self.arch.dispatch(GradientPass { evaluator: self, network, x, batch, slopes });
        &self.gradient
    }
}

struct ForwardPass<'a> {
    evaluator: &'a mut Evaluator,
    network: &'a Network,
    x: &'a Matrix,
    rows: Range<usize>,
    out: &'a mut [f32],
}

impl WithSimd for ForwardPass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { evaluator, network, x, rows, out } = self;
        if (1..=S::F32_LANES).contains(&rows.len()) {
            let values = &mut evaluator.forward.values;
            few::run(simd, network, x, rows.clone(), values);
            let outputs = values.get().chunks_exact(S::F32_LANES).skip(network.first_output());
            let runs = out.chunks_exact_mut(rows.len()).zip(outputs);
            return runs.for_each(|(run, values)| run.copy_from_slice(&values[..rows.len()]));
        }
        evaluator.forward.begin::<S>(network);
        for tile in tile::split::<S>(rows.clone()) {
            evaluator.forward.run(simd, network, x, tile.clone());
            let outputs = evaluator.forward.outputs::<S>(network).chunks_exact(tile::rows::<S>());
            for (run, values) in out.chunks_exact_mut(rows.len()).zip(outputs) {
                run[tile.start - rows.start..][..tile.len()].copy_from_slice(&values[..tile.len()]);
            }
        }
    }
}

struct GradientPass<'a, 'b> {
    evaluator: &'a mut Evaluator,
    network: &'a Network,
    x: &'a Matrix,
    batch: &'a [Range<usize>],
    slopes: &'a mut Slopes<'b>,
}

impl WithSimd for GradientPass<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { evaluator: Evaluator { forward, backward, gradient, .. }, network, x, batch, slopes } =
            self;
        forward.begin::<S>(network);
        backward.begin::<S>(network, &forward.lookups);
        for rows in batch {
            for tile in tile::split::<S>(rows.clone()) {
                forward.run(simd, network, x, tile.clone());
                slopes(tile, forward.outputs::<S>(network), backward.output_slopes::<S>(network));
                backward.run(simd, network, forward);
            }
        }
        backward.finish(simd, network, &forward.lookups, gradient);
    }
}
