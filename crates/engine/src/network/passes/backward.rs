//! The backward pass over one tile, by source.

use pulp::Simd;

use super::{
    Gradient,
    forward::Forward,
    lookup::{Bin, Lookups},
    tile::{self, Aligned, Tile, VECTORS},
};
use crate::network::{Activation, Network};

/// Smaller slopes would decay into subnormal numbers, which some processors handle very slowly.
const SMALLEST_SLOPE: f32 = 1e-18;
const HALF: usize = VECTORS / 2;

#[derive(Default)]
pub(super) struct Backward {
    /// The links in order of source: where each node's begin, and each one's destination, place in
    /// the network and weight.
    starts: Vec<u32>,
    destinations: Vec<u32>,
    links: Vec<u32>,
    weights: Vec<f32>,
    /// One tile per node: the slope of the loss in the node's sum.
    deltas: Aligned,
    /// One vector per link and per unit, reduced only at the end of a batch.
    link_sums: Aligned,
    bias_sums: Aligned,
    bin_sums: Vec<Bin>,
}

impl Backward {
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

    #[inline(always)]
    pub(super) fn begin<S: Simd>(&mut self, network: &Network, lookups: &Lookups) {
        debug_assert_eq!(self.links.len(), network.weights.len(), "the structure changed since `prepare`");
        self.weights.clear();
        self.weights.extend(self.links.iter().map(|&link| network.weights[link as usize]));
        self.deltas.resize(network.nodes() * tile::rows::<S>());
        for (sums, count) in
            [(&mut self.link_sums, self.links.len()), (&mut self.bias_sums, network.biases.len())]
        {
            sums.resize(count * S::F32_LANES);
            sums.get_mut().fill(0.0);
        }
        self.bin_sums.clear();
        self.bin_sums.resize(lookups.bins(), Bin::default());
    }

    #[inline(always)]
    pub(super) fn output_slopes<S: Simd>(&mut self, network: &Network) -> &mut [f32] {
        &mut self.deltas.get_mut()[network.first_output() * tile::rows::<S>()..]
    }

    #[inline(always)]
    pub(super) fn run<S: Simd>(&mut self, simd: S, network: &Network, forward: &Forward) {
        let slopes = self.output_slopes::<S>(network);
        for slope in slopes.iter_mut() {
            *slope = if slope.abs() < SMALLEST_SLOPE { 0.0 } else { *slope };
        }
        if let Some(bound) = network.bound {
            for (slope, value) in slopes.iter_mut().zip(&forward.outputs::<S>(network)[..tile::rows::<S>()]) {
                *slope = if value.abs() < bound { *slope } else { 0.0 };
            }
        }

        let values = tile::as_tiles::<S>(forward.values.get());
        let deltas = tile::as_tiles_mut::<S>(self.deltas.get_mut());
        let link_sums = S::as_mut_simd_f32s(self.link_sums.get_mut()).0;
        for node in (0..network.first_output()).rev() {
            let links = self.starts[node] as usize..self.starts[node + 1] as usize;
            let (destinations, weights) = (&self.destinations[links.clone()], &self.weights[links.clone()]);
            let (value, sums) = (values[node], &mut link_sums[links]);
            if network.input_nodes.get(node).is_some_and(|input_node| input_node.knots == 0) {
                add_link_slopes(simd, value, deltas, destinations, sums);
                continue;
            }
            let mut delta = [simd.splat_f32s(0.0); VECTORS];
            let links = (destinations, weights);
            if S::REGISTER_COUNT >= 32 || S::F32_LANES >= 16 {
                fused::<S, 0, VECTORS>(simd, value, deltas, links, sums, &mut delta);
            } else {
                fused::<S, 0, HALF>(simd, value, deltas, links, sums, &mut delta);
                fused::<S, HALF, HALF>(simd, value, deltas, links, sums, &mut delta);
            }
            let hidden =
                node.checked_sub(network.input_nodes.len()).is_some_and(|unit| network.is_hidden(unit));
            deltas[node] =
                if hidden { through(simd, network.activation, &values[node], delta) } else { delta };
        }

        let bias_sums = S::as_mut_simd_f32s(self.bias_sums.get_mut()).0;
        for (sum, delta) in bias_sums.iter_mut().zip(&deltas[network.input_nodes.len()..]) {
            for &vector in delta {
                *sum = simd.add_f32s(*sum, vector);
            }
        }
        forward.lookups.backward::<S>(self.deltas.get(), &mut self.bin_sums);
    }

    #[inline(always)]
    pub(super) fn finish<S: Simd>(
        &self,
        simd: S,
        network: &Network,
        lookups: &Lookups,
        gradient: &mut Gradient,
    ) {
        gradient.weights.resize(self.links.len(), 0.0);
        for (&link, &sum) in self.links.iter().zip(S::as_simd_f32s(self.link_sums.get()).0) {
            gradient.weights[link as usize] = simd.reduce_sum_f32s(sum);
        }
        gradient.biases.resize(network.biases.len(), 0.0);
        for (bias, &sum) in gradient.biases.iter_mut().zip(S::as_simd_f32s(self.bias_sums.get()).0) {
            *bias = simd.reduce_sum_f32s(sum);
        }
        gradient.knots.clear();
        gradient.knots.resize(network.knots.len(), 0.0);
        lookups.finish(network, &self.bin_sums, &mut gradient.knots);
    }
}

/// Adds `value` times each destination's delta to that link's sum.
#[inline(always)]
fn add_link_slopes<S: Simd>(
    simd: S,
    value: Tile<S>,
    deltas: &[Tile<S>],
    destinations: &[u32],
    sums: &mut [S::f32s],
) {
    for (&destination, sum) in destinations.iter().zip(sums) {
        *sum = add_products(simd, *sum, &value, &deltas[destination as usize]);
    }
}

/// [`add_link_slopes`] and the source's `delta` from one load of each destination, on so many vectors of the tile.
/// It needs two registers for each, and four more.
#[inline(always)]
fn fused<S: Simd, const FIRST: usize, const COUNT: usize>(
    simd: S,
    value: Tile<S>,
    deltas: &[Tile<S>],
    (destinations, weights): (&[u32], &[f32]),
    sums: &mut [S::f32s],
    delta: &mut Tile<S>,
) {
    for ((&destination, &weight), sum) in destinations.iter().zip(weights).zip(sums) {
        let (next, weight) = (&deltas[destination as usize], simd.splat_f32s(weight));
        let mut own = *sum;
        for v in FIRST..FIRST + COUNT {
            delta[v] = simd.mul_add_e_f32s(weight, next[v], delta[v]);
            own = simd.mul_add_e_f32s(value[v], next[v], own);
        }
        *sum = own;
    }
}

/// Two short chains of multiply-adds overlap better than one long one.
#[inline(always)]
fn add_products<S: Simd>(simd: S, sum: S::f32s, a: &Tile<S>, b: &Tile<S>) -> S::f32s {
    let mut halves = [simd.mul_add_e_f32s(a[0], b[0], sum), simd.mul_f32s(a[1], b[1])];
    for v in 2..VECTORS {
        halves[v % 2] = simd.mul_add_e_f32s(a[v], b[v], halves[v % 2]);
    }
    simd.add_f32s(halves[0], halves[1])
}

/// Carries `delta` back through the activation, whose slope is a function of its `value`.
#[inline(always)]
fn through<S: Simd>(simd: S, activation: Activation, value: &Tile<S>, mut delta: Tile<S>) -> Tile<S> {
    let (zero, one) = (simd.splat_f32s(0.0), simd.splat_f32s(1.0));
    for (delta, &value) in delta.iter_mut().zip(value) {
        *delta = match activation {
            Activation::Relu => simd.select_f32s(simd.greater_than_f32s(value, zero), *delta, zero),
            Activation::Sigmoid => simd.mul_f32s(*delta, simd.mul_f32s(value, simd.sub_f32s(one, value))),
            Activation::Tanh => simd.mul_f32s(*delta, simd.negate_mul_add_e_f32s(value, value, one)),
        };
    }
    delta
}
