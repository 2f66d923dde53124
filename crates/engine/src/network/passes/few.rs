//! The forward pass over no more rows than one vector holds. It rounds as the pass over a tile does.

use std::ops::Range;

use pulp::Simd;

use super::{forward::activated, lookup::locate, tile::Aligned};
use crate::{base::data::Matrix, network::Network};

/// Leaves a vector for each node in `values`. It prepares no lookups, which would cost more than reading them.
#[inline(always)]
pub(super) fn run<S: Simd>(simd: S, network: &Network, x: &Matrix, rows: Range<usize>, values: &mut Aligned) {
    values.resize(network.nodes() * S::F32_LANES);
    for (input_node, run) in network.input_nodes.iter().zip(values.get_mut().chunks_exact_mut(S::F32_LANES)) {
        let knots = &network.knots[input_node.lookup()];
        run.fill(0.0);
        for (value, &cell) in run.iter_mut().zip(&x.column(input_node.input as usize)[rows.clone()]) {
            *value = if let Some(last) = knots.len().checked_sub(1) {
                let (bin, fraction) = locate(knots.len(), cell);
                let [low, high] = [bin, bin + 1].map(|knot| knots[last.min(knot as usize)]);
                low + fraction * (high - low)
            } else {
                cell
            };
        }
    }
    let vectors = S::as_mut_simd_f32s(values.get_mut()).0;
    for (unit, &bias) in network.biases.iter().enumerate() {
        let (links, mut sum) = (network.links(unit), simd.splat_f32s(bias));
        for (&source, &weight) in network.sources[links.clone()].iter().zip(&network.weights[links]) {
            sum = simd.mul_add_e_f32s(simd.splat_f32s(weight), vectors[source as usize], sum);
        }
        activated(
            simd,
            network,
            unit,
            [sum],
            std::array::from_mut(&mut vectors[network.input_nodes.len() + unit]),
        );
    }
}
