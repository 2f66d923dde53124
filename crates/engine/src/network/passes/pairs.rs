//! A network's units two at a time.
//!
//! Loads limit the plain forward pass, which needs one for each multiply-add. Two units that read the same node need
//! half as many, and with a good choice of partners that is so for over half of the links. The choice takes too long
//! to make while training.

use pulp::Simd;

use super::{
    forward::{activate, bound},
    tile::{Tile, add_scaled, apart},
};
use crate::network::{Activation, Network};

/// A unit's partner is the best of so many.
const CANDIDATES: usize = 64;

/// A source and a weight.
type Link = (u32, f32);
/// A source and the weights of two units.
type Shared = (u32, [f32; 2]);

#[derive(Clone)]
struct Pair {
    /// The first has no fewer links than the second, which may be a spare node past the outputs.
    nodes: [u32; 2],
    biases: [f32; 2],
    /// Its sources in common, and the other links of each.
    shared: u32,
    own: [u32; 2],
}

/// Units that do not read each other.
#[derive(Clone)]
struct Layer {
    pairs: Vec<Pair>,
    activation: Option<Activation>,
}

/// The pairs in an order in which they can run.
#[derive(Clone, Default)]
pub(super) struct Pairs {
    layers: Vec<Layer>,
    shared: Vec<Shared>,
    /// Those of a pair's units in turn, and then the rest of the first's.
    own: Vec<Link>,
}

impl Pairs {
    /// Units that lead to a `chief` output are paired among themselves, so they round alike with or without the others.
    pub(super) fn new(network: &Network, chief: impl Fn(usize) -> bool) -> Self {
        let is_chief = network.reaching(chief);
        let (inputs, depths) = (network.input_nodes.len(), network.depths());
        let layer = |&unit: &usize| (depths[inputs + unit], network.is_hidden(unit), is_chief[inputs + unit]);
        let sources =
            |unit: usize| network.sources[network.links(unit)].iter().map(|&source| source as usize);
        let mut units: Vec<usize> = (0..network.biases.len()).collect();
        units.sort_by_key(|unit| (layer(unit), network.links(*unit).len()));
        let (mut found, mut reader) = (Self::default(), vec![usize::MAX; network.nodes()]);
        for mut free in units.chunk_by(|a, b| layer(a) == layer(b)).map(<[usize]>::to_vec) {
            let (activation, mut pairs) =
                (network.is_hidden(free[0]).then_some(network.activation), Vec::new());
            while let Some(unit) = free.pop() {
                sources(unit).for_each(|source| reader[source] = unit);
                let in_common =
                    |&at: &usize| sources(free[at]).filter(|&source| reader[source] == unit).count();
                let best = (free.len().saturating_sub(CANDIDATES)..free.len()).max_by_key(in_common);
                pairs.push(found.pair(network, unit, best.map(|at| free.remove(at))));
            }
            found.layers.push(Layer { pairs, activation });
        }
        found
    }

    /// Takes the links of `unit` and of its `partner`.
    fn pair(&mut self, network: &Network, unit: usize, partner: Option<usize>) -> Pair {
        let links =
            |unit: usize| network.links(unit).map(|link| (network.sources[link], network.weights[link]));
        let mut others: Vec<Link> = partner.into_iter().flat_map(links).collect();
        others.sort_by_key(|link| link.0);
        let (before, mut own) = (self.shared.len(), Vec::new());
        for (source, weight) in links(unit) {
            match others.binary_search_by_key(&source, |link| link.0) {
                Ok(at) => self.shared.push((source, [weight, others.remove(at).1])),
                Err(_) => own.push((source, weight)),
            }
        }
        self.own.extend(own.iter().zip(&others).flat_map(|(&own, &other)| [own, other]));
        self.own.extend(&own[others.len()..]);
        let units = [unit, partner.unwrap_or(network.biases.len())];
        Pair {
            nodes: units.map(|unit| (network.input_nodes.len() + unit) as u32),
            biases: units.map(|unit| network.biases.get(unit).copied().unwrap_or(0.0)),
            shared: (self.shared.len() - before) as u32,
            own: [own.len() as u32, others.len() as u32],
        }
    }

    /// Works out the `tiles` of the units of `network` from those of its input nodes. There is one tile to spare.
    #[inline(always)]
    pub(super) fn run<S: Simd, const V: usize>(&self, simd: S, network: &Network, tiles: &mut [Tile<S, V>]) {
        let mut links = (&self.shared[..], &self.own[..]);
        for Layer { pairs, activation } in &self.layers {
            // The sums leave no registers for a smooth activation, which therefore has a loop of its own.
            let is_relu = *activation == Some(Activation::Relu);
            apart(
                simd,
                #[inline(always)]
                || links = sums(simd, pairs, links, is_relu, tiles),
            );
            match activation {
                Some(Activation::Tanh) => apart(
                    simd,
                    #[inline(always)]
                    || in_place(simd, Activation::Tanh, pairs, tiles),
                ),
                Some(Activation::Sigmoid) => in_place(simd, Activation::Sigmoid, pairs, tiles),
                Some(Activation::Relu) | None => {}
            }
        }
        bound::<S, V>(network, tiles);
    }
}

/// Applies `activation` to the sums of `pairs`.
#[inline(always)]
fn in_place<S: Simd, const V: usize>(
    simd: S,
    activation: Activation,
    pairs: &[Pair],
    tiles: &mut [Tile<S, V>],
) {
    for pair in pairs {
        for node in pair.nodes {
            for vector in &mut tiles[node as usize] {
                activate(simd, Some(activation), [*vector], std::array::from_mut(vector));
            }
        }
    }
}

/// Writes the sums of `pairs`, rectified if `is_relu`. Their links come first, and it gives back the others.
#[inline(always)]
fn sums<'a, S: Simd, const V: usize>(
    simd: S,
    pairs: &[Pair],
    (mut shared, mut own): (&'a [Shared], &'a [Link]),
    is_relu: bool,
    tiles: &mut [Tile<S, V>],
) -> (&'a [Shared], &'a [Link]) {
    for pair in pairs {
        let (common, in_turn, rest);
        (common, shared) = shared.split_at(pair.shared as usize);
        (in_turn, own) = own.split_at(2 * pair.own[1] as usize);
        (rest, own) = own.split_at((pair.own[0] - pair.own[1]) as usize);
        let (mut first, mut second) =
            ([simd.splat_f32s(pair.biases[0]); V], [simd.splat_f32s(pair.biases[1]); V]);
        for &(source, weights) in common {
            let (tile, [one, other]) =
                (&tiles[source as usize], [simd.splat_f32s(weights[0]), simd.splat_f32s(weights[1])]);
            for v in 0..V {
                first[v] = simd.mul_add_e_f32s(one, tile[v], first[v]);
                second[v] = simd.mul_add_e_f32s(other, tile[v], second[v]);
            }
        }
        for &[one, other] in in_turn.as_chunks().0 {
            add_scaled(simd, &mut first, one.1, &tiles[one.0 as usize]);
            add_scaled(simd, &mut second, other.1, &tiles[other.0 as usize]);
        }
        let activation = is_relu.then_some(Activation::Relu);
        activate(simd, activation, second, &mut tiles[pair.nodes[1] as usize]);
        for &(source, weight) in rest {
            add_scaled(simd, &mut first, weight, &tiles[source as usize]);
        }
        activate(simd, activation, first, &mut tiles[pair.nodes[0] as usize]);
    }
    (shared, own)
}
