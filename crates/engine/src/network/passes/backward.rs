//! The backward pass, by source.
//!
//! A node's value is last needed just when its delta, the slope of the loss in its sum, is found. So the one takes the
//! place of the other.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::{
    Evaluator, Gradient, Scratch, Slopes, forward,
    lookup::Lookups,
    tile::{self, Aligned, Pass, Tile},
};
use crate::{
    base::{data::Matrix, simd::vectorised},
    network::{Activation, Network},
};

/// Smaller slopes would decay into subnormal numbers, which some processors handle very slowly.
const SMALLEST_SLOPE: f32 = 1e-18;
/// The vectors that are summed over their lanes at once.
const FOLDED: usize = 4;

/// The links in order of source: where each node's begin, and each one's destination, place in the network and weight.
#[derive(Default)]
pub(super) struct BySource {
    starts: Vec<u32>,
    destinations: Vec<u32>,
    links: Vec<u32>,
    weights: Vec<f32>,
}

/// What a pass adds up over its tiles. Between passes the links and the bins are all zero.
#[derive(Default)]
pub(super) struct Sums {
    /// A vector for each link, and then for each unit.
    links: Aligned,
    bins: Aligned,
    /// A tile for each output.
    slopes: Aligned,
}

pub(super) struct GradientPass<'a, 'b> {
    pub evaluator: &'a Evaluator,
    pub network: &'a Network,
    pub x: &'a Matrix,
    pub batch: &'a [Range<usize>],
    pub slopes: &'a mut Slopes<'b>,
    pub scratch: &'a mut Scratch,
    /// It gets the slopes in the links by source, in the biases, and in the table of the lookups.
    pub part: &'a mut Vec<f32>,
}

impl Pass for GradientPass<'_, '_> {
    #[inline(always)]
    fn run<S: Simd, const V: usize>(self, simd: S) {
        let Self { evaluator, network, x, batch, slopes, scratch: Scratch { values, places, sums }, part } =
            self;
        let (Evaluator { sites, lookups, by_source, .. }, width) = (evaluator, V * S::F32_LANES);
        values.resize(network.nodes() * width);
        sums.links.resize(summed(network) * S::F32_LANES);
        sums.bins.resize(2 * lookups.slopes());
        sums.slopes.resize(network.outputs * width);
        let (values, link_sums) = (values.get_mut(), S::as_mut_simd_f32s(sums.links.get_mut()).0);
        let (bins, output_slopes) = (sums.bins.get_mut().as_chunks_mut().0, sums.slopes.get_mut());
        for rows in batch {
            for rows in tile::split(rows.clone(), width) {
                places.fill(sites, x, rows.clone(), width);
                forward::run::<S, V>(simd, (network, lookups), (x, rows.clone()), places, values);
                let outputs = &mut values[network.first_output() * width..];
                slopes(rows, outputs, output_slopes);
                if let Some(bound) = network.bound {
                    for (slope, value) in output_slopes.iter_mut().zip(&outputs[..width]) {
                        *slope = if value.abs() < bound { *slope } else { 0.0 };
                    }
                }
                for (delta, &slope) in outputs.iter_mut().zip(&*output_slopes) {
                    *delta = if slope.abs() < SMALLEST_SLOPE { 0.0 } else { slope };
                }
                let tiles = tile::as_tiles::<S, V>(values);
                tile::apart(
                    simd,
                    #[inline(always)]
                    || by_source.run(simd, network, tiles, link_sums),
                );
                tile::apart(
                    simd,
                    #[inline(always)]
                    || lookups.backward(simd, places, tiles, bins),
                );
            }
        }
        part.resize(summed(network) + lookups.slopes(), 0.0);
        let (of_links, of_lookups) = part.split_at_mut(summed(network));
        drain(simd, link_sums, of_links);
        Lookups::drain(bins, of_lookups);
    }
}

/// The links and the units, and some padding.
fn summed(network: &Network) -> usize {
    (network.weights.len() + network.biases.len()).next_multiple_of(FOLDED)
}

impl BySource {
    pub(super) fn prepare(&mut self, network: &Network) {
        self.starts.clear();
        self.starts.resize(network.nodes() + 2, 0);
        for &source in &network.sources {
            self.starts[source as usize + 2] += 1;
        }
        for node in 2..self.starts.len() {
            self.starts[node] += self.starts[node - 1];
        }
        self.destinations.resize(network.sources.len(), 0);
        self.links.resize(network.sources.len(), 0);
        for unit in 0..network.biases.len() {
            for link in network.links(unit) {
                let next = &mut self.starts[network.sources[link] as usize + 1];
                self.destinations[*next as usize] = (network.input_nodes.len() + unit) as u32;
                self.links[*next as usize] = link as u32;
                *next += 1;
            }
        }
    }

    pub(super) fn take_weights(&mut self, network: &Network) {
        debug_assert_eq!(self.links.len(), network.weights.len(), "the structure changed since `prepare`");
        self.weights.clear();
        self.weights.extend(self.links.iter().map(|&link| network.weights[link as usize]));
    }

    /// Turns the values in `tiles` into deltas, given those of the outputs, and adds to the `sums`.
    #[inline(always)]
    fn run<S: Simd, const V: usize>(
        &self,
        simd: S,
        network: &Network,
        tiles: &mut [Tile<S, V>],
        sums: &mut [S::f32s],
    ) {
        let (inputs, first_output, count) =
            (network.input_nodes.len(), network.first_output(), self.links.len());
        let (link_sums, bias_sums) = sums.split_at_mut(count);
        let (destinations, weights) = (&self.destinations[..count], &self.weights[..count]);
        for (node, ends) in self.starts[..=first_output].windows(2).enumerate().rev() {
            let links = ends[0] as usize..ends[1] as usize;
            let (own, sums) =
                ((&destinations[links.clone()], &weights[links.clone()]), &mut link_sums[links]);
            if network.input_nodes.get(node).is_some_and(|input_node| input_node.knots == 0) {
                add_link_slopes(simd, tiles[node], tiles, own.0, sums);
                continue;
            }
            let activation = (node >= inputs + network.linear).then_some(network.activation);
            let total = if const { V == 4 || S::REGISTER_COUNT >= 2 * V + 4 } {
                fused::<S, V, V>(simd, (tiles, node, 0), activation, own, sums)
            } else {
                let first = fused::<S, V, 4>(simd, (tiles, node, 0), activation, own, sums);
                simd.add_f32s(first, fused::<S, V, 4>(simd, (tiles, node, V - 4), activation, own, sums))
            };
            if let Some(unit) = node.checked_sub(inputs) {
                bias_sums[unit] = simd.add_f32s(bias_sums[unit], total);
            }
        }
        for (sum, delta) in bias_sums[first_output - inputs..].iter_mut().zip(&tiles[first_output..]) {
            for &vector in delta {
                *sum = simd.add_f32s(*sum, vector);
            }
        }
    }

    /// Lays out the `part` of a [`GradientPass`] as the network is.
    pub(super) fn unpack(&self, network: &Network, lookups: &Lookups, part: &[f32], gradient: &mut Gradient) {
        gradient.weights.resize(self.links.len(), 0.0);
        self.links.iter().zip(part).for_each(|(&link, &slope)| gradient.weights[link as usize] = slope);
        part[self.links.len()..][..network.biases.len()].clone_into(&mut gradient.biases);
        gradient.knots.clear();
        gradient.knots.resize(network.knots.len(), 0.0);
        lookups.unpack(network, &part[summed(network)..], &mut gradient.knots);
    }
}

/// Adds the other `parts` to the first, in order.
pub(super) fn add_up(parts: &mut [Vec<f32>]) {
    let Some((total, others)) = parts.split_first_mut() else { return };
    vectorised(
        #[inline(always)]
        || {
            for part in others {
                total.iter_mut().zip(part).for_each(|(total, own)| *total += *own);
            }
        },
    );
}

/// Moves the sum over the lanes of each of `sums` to `totals`.
#[inline(always)]
fn drain<S: Simd>(simd: S, sums: &mut [S::f32s], totals: &mut [f32]) {
    for (sums, totals) in sums.as_chunks_mut::<FOLDED>().0.iter_mut().zip(totals.as_chunks_mut::<FOLDED>().0)
    {
        let [a, b, c, d] = simd.interleave_shfl_f32s(std::mem::replace(sums, [simd.splat_f32s(0.0); FOLDED]));
        if const { S::F32_LANES < FOLDED } {
            cast_slice_mut(totals).copy_from_slice(&[a, b, c, d]);
            continue;
        }
        let sum = [simd.add_f32s(simd.add_f32s(a, b), simd.add_f32s(c, d))];
        let parts: &[[f32; FOLDED]] = cast_slice(&sum);
        *totals = parts[1..].iter().fold(parts[0], |sum, part| std::array::from_fn(|at| sum[at] + part[at]));
    }
}

/// Adds `value` times each destination's delta to that link's sum.
#[inline(always)]
fn add_link_slopes<S: Simd, const V: usize>(
    simd: S,
    value: Tile<S, V>,
    deltas: &[Tile<S, V>],
    destinations: &[u32],
    sums: &mut [S::f32s],
) {
    for (&destination, sum) in destinations.iter().zip(sums) {
        // Two short chains of multiply-adds overlap better than one long one.
        let delta = &deltas[destination as usize];
        let mut halves = [simd.mul_add_e_f32s(value[0], delta[0], *sum), simd.mul_f32s(value[1], delta[1])];
        for v in 2..V {
            halves[v % 2] = simd.mul_add_e_f32s(value[v], delta[v], halves[v % 2]);
        }
        *sum = simd.add_f32s(halves[0], halves[1]);
    }
}

/// [`add_link_slopes`] and the delta of `node` from one load of each destination, on `COUNT` vectors of the tile from the
/// `first`. Gives the sum of those. It needs two registers for each, and four more.
#[inline(always)]
fn fused<S: Simd, const V: usize, const COUNT: usize>(
    simd: S,
    (tiles, node, first): (&mut [Tile<S, V>], usize, usize),
    activation: Option<Activation>,
    (destinations, weights): (&[u32], &[f32]),
    sums: &mut [S::f32s],
) -> S::f32s {
    let (zero, one) = (simd.splat_f32s(0.0), simd.splat_f32s(1.0));
    let (value, mut delta): (Tile<S, COUNT>, _) =
        (std::array::from_fn(|v| tiles[node][first + v]), [zero; COUNT]);
    for ((&destination, &weight), sum) in destinations.iter().zip(weights).zip(sums) {
        let (next, weight) = (&tiles[destination as usize], simd.splat_f32s(weight));
        let mut own = *sum;
        for v in 0..COUNT {
            delta[v] = simd.mul_add_e_f32s(weight, next[first + v], delta[v]);
            own = simd.mul_add_e_f32s(value[v], next[first + v], own);
        }
        *sum = own;
    }
    // The slope of an activation is a function of its value.
    for (delta, value) in delta.iter_mut().zip(value) {
        *delta = match activation {
            None => *delta,
            Some(Activation::Relu) => simd.select_f32s(simd.greater_than_f32s(value, zero), *delta, zero),
            Some(Activation::Sigmoid) => {
                simd.mul_f32s(*delta, simd.mul_f32s(value, simd.sub_f32s(one, value)))
            }
            Some(Activation::Tanh) => simd.mul_f32s(*delta, simd.negate_mul_add_e_f32s(value, value, one)),
        };
    }
    let mut total = delta[0];
    for v in 0..COUNT {
        tiles[node][first + v] = delta[v];
        total = if v > 0 { simd.add_f32s(total, delta[v]) } else { total };
    }
    total
}
