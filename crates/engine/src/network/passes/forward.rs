//! The forward pass over one tile, by destination.

use std::ops::Range;

use pulp::Simd;

use super::{
    lookup::Lookups,
    tile::{self, Aligned},
};
use crate::{
    base::{data::Matrix, math},
    network::{Activation, Network},
};

#[derive(Default)]
pub(super) struct Forward {
    /// One tile per node.
    pub(super) values: Aligned,
    pub(super) lookups: Lookups,
}

impl Forward {
    #[inline(always)]
    pub(super) fn begin<S: Simd>(&mut self, network: &Network) {
        self.values.resize(network.nodes() * tile::rows::<S>());
        self.lookups.begin(network, tile::rows::<S>());
    }

    #[inline(always)]
    pub(super) fn run<S: Simd>(&mut self, simd: S, network: &Network, x: &Matrix, rows: Range<usize>) {
        let (values, width) = (self.values.get_mut(), tile::rows::<S>());
        for (input_node, run) in network.input_nodes.iter().zip(values.chunks_exact_mut(width)) {
            if input_node.knots == 0 {
                load(&x.column(input_node.input as usize)[rows.clone()], run);
            }
        }
        self.lookups.forward::<S>(x, rows, values);

        let tiles = tile::as_tiles_mut::<S>(values);
        for (unit, &bias) in network.biases.iter().enumerate() {
            let (links, node) = (network.links(unit), network.input_nodes.len() + unit);
            let (sources, weights) = (&network.sources[links.clone()], &network.weights[links]);
            let sum = tile::weighted_sum(simd, bias, tiles, sources, weights);
            activated(simd, network, unit, sum, &mut tiles[node]);
        }
    }

    #[inline(always)]
    pub(super) fn outputs<S: Simd>(&self, network: &Network) -> &[f32] {
        &self.values.get()[network.first_output() * tile::rows::<S>()..]
    }
}

/// Writes the value of `unit` to `out`, given its weighted `sum`.
#[inline(always)]
pub(super) fn activated<S: Simd, const VECTORS: usize>(
    simd: S,
    network: &Network,
    unit: usize,
    mut sum: [S::f32s; VECTORS],
    out: &mut [S::f32s; VECTORS],
) {
    let activation = network.is_hidden(unit).then_some(network.activation);
    if activation == Some(Activation::Relu) {
        for vector in &mut sum {
            *vector = simd.max_f32s(*vector, simd.splat_f32s(0.0));
        }
    }
    *out = sum;
    let run: &mut [f32] = bytemuck::cast_slice_mut(out);
    match (activation, network.bound) {
        (Some(Activation::Sigmoid), _) => run.iter_mut().for_each(|value| *value = math::sigmoid(*value)),
        (Some(Activation::Tanh), _) => run.iter_mut().for_each(|value| *value = math::tanh(*value)),
        (None, Some(bound)) if unit + network.outputs == network.biases.len() => {
            run.iter_mut().for_each(|value| *value = value.max(-bound).min(bound));
        }
        _ => {}
    }
}

/// Copies `cells` to `run` and pads it with zeros.
#[inline(always)]
pub(super) fn load(cells: &[f32], run: &mut [f32]) {
    // A plain copy becomes a call, which costs more than the work. Adding zero keeps a full tile inline.
    if cells.len() == run.len() {
        run.iter_mut().zip(cells).for_each(|(value, cell)| *value = cell + 0.0);
    } else {
        run.fill(0.0);
        run[..cells.len()].copy_from_slice(cells);
    }
}
