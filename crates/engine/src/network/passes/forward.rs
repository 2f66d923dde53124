//! The forward pass, by destination.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use pulp::Simd;

use super::{
    Scratch,
    lookup::Lookups,
    places::{Places, Site},
    tile::{self, Pass, Tile},
};
use crate::{
    base::{data::Matrix, math},
    network::{Activation, Network},
};

pub(super) struct ForwardPass<'a> {
    pub network: &'a Network,
    pub lookups: &'a Lookups,
    pub sites: &'a [Site],
    pub x: &'a Matrix,
    pub rows: Range<usize>,
    pub scratch: &'a mut Scratch,
    pub out: &'a mut [f32],
}

impl Pass for ForwardPass<'_> {
    #[inline(always)]
    fn run<S: Simd, const V: usize>(self, simd: S) {
        let Self { network, lookups, sites, x, rows, scratch: Scratch { values, places, .. }, out } = self;
        let width = V * S::F32_LANES;
        values.resize(network.nodes() * width);
        for own in tile::split(rows.clone(), width) {
            places.fill(sites, x, own.clone(), width);
            run::<S, V>(simd, (network, lookups), (x, own.clone()), places, values.get_mut());
            copy_outputs(network, (values.get(), width), (&rows, own), out);
        }
    }
}

/// Leaves a tile for each node in `values`.
#[inline(always)]
pub(super) fn run<S: Simd, const V: usize>(
    simd: S,
    (network, lookups): (&Network, &Lookups),
    rows: (&Matrix, Range<usize>),
    places: &Places,
    values: &mut [f32],
) {
    let tiles = tile::as_tiles::<S, V>(values);
    inputs(simd, (network, lookups), rows, (places, 0), tiles);
    tile::apart(
        simd,
        #[inline(always)]
        || units(simd, network, tiles),
    );
}

/// Writes the `tiles` of the input nodes. Their `rows` are those of `places` from the `first`.
#[inline(always)]
pub(super) fn inputs<S: Simd, const V: usize>(
    simd: S,
    (network, lookups): (&Network, &Lookups),
    (x, rows): (&Matrix, Range<usize>),
    (places, first): (&Places, usize),
    tiles: &mut [Tile<S, V>],
) {
    for (input_node, tile) in network.input_nodes.iter().zip(&mut *tiles) {
        if input_node.knots == 0 {
            tile::load(&x.column(input_node.input as usize)[rows.clone()], cast_slice_mut(tile));
        }
    }
    tile::apart(
        simd,
        #[inline(always)]
        || lookups.forward(simd, places, first, tiles),
    );
}

/// Works out the `tiles` of the units from those of the input nodes.
#[inline(always)]
pub(super) fn units<S: Simd, const V: usize>(simd: S, network: &Network, tiles: &mut [Tile<S, V>]) {
    let (inputs, activation, mut start) = (network.input_nodes.len(), network.activation, 0);
    let hidden = inputs + network.linear..network.first_output();
    let (sources, weights) = (&network.sources[..], &network.weights[..network.sources.len()]);
    for ((node, &bias), &end) in (inputs..tiles.len()).zip(&network.biases).zip(&network.ends) {
        let links = std::mem::replace(&mut start, end as usize)..end as usize;
        let sum = tile::weighted_sum(simd, bias, tiles, &sources[links.clone()], &weights[links]);
        activate(simd, hidden.contains(&node).then_some(activation), sum, &mut tiles[node]);
    }
    bound::<S, V>(network, tiles);
}

/// Clips the first output, if the network asks for that.
#[inline(always)]
pub(super) fn bound<S: Simd, const V: usize>(network: &Network, tiles: &mut [Tile<S, V>]) {
    if let Some(bound) = network.bound {
        let run: &mut [f32] = cast_slice_mut(&mut tiles[network.first_output()]);
        run.iter_mut().for_each(|value| *value = value.max(-bound).min(bound));
    }
}

/// Copies the outputs on the rows `own` from tiles of this `width` to `out`, which has a run of `all` the rows for each.
#[inline(always)]
pub(super) fn copy_outputs(
    network: &Network,
    (values, width): (&[f32], usize),
    (all, own): (&Range<usize>, Range<usize>),
    out: &mut [f32],
) {
    for (run, values) in
        out.chunks_exact_mut(all.len()).zip(values[network.first_output() * width..].chunks_exact(width))
    {
        let run = &mut run[own.start - all.start..][..own.len()];
        if run.len() == width { tile::load(values, run) } else { run.copy_from_slice(&values[..run.len()]) }
    }
}

#[inline(always)]
pub(super) fn activate<S: Simd, const V: usize>(
    simd: S,
    activation: Option<Activation>,
    sum: Tile<S, V>,
    out: &mut Tile<S, V>,
) {
    match activation {
        None => *out = sum,
        Some(Activation::Relu) => {
            for v in 0..V {
                out[v] = simd.max_f32s(sum[v], simd.splat_f32s(0.0));
            }
        }
        Some(Activation::Tanh) => {
            for v in 0..V {
                out[v] = math::vector_tanh(simd, sum[v]);
            }
        }
        Some(Activation::Sigmoid) => {
            *out = sum;
            let run: &mut [f32] = cast_slice_mut(out);
            run.iter_mut().for_each(|value| *value = math::sigmoid(*value));
        }
    }
}
