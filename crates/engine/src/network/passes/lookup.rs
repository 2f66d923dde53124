//! Piecewise-linear lookups, forward and backward.
//!
//! Up to four neighbouring input nodes of one input form a bundle, which is read with one short vector per row. A
//! transposition turns those into a vector of rows for each node.

use std::{array, ops::Range};

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::{
    places::{Places, Site},
    tile::Tile,
};
use crate::network::Network;

const CHANNELS: usize = 4;

/// One number for each input node of a bundle.
type Channels = [f32; CHANNELS];

/// For each channel, the sum of the deltas that fell between two knots. Then the same sums, weighted by how far along
/// they fell.
pub(super) type Bin = [f32; 2 * CHANNELS];

#[derive(Clone)]
struct Bundle {
    site: usize,
    input_nodes: Range<usize>,
    /// Its part of the table.
    entries: Range<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Lookups {
    bundles: Vec<Bundle>,
    /// The knots of each bundle, and then its last one again. One of up to two nodes has the next knots in its spare
    /// channels, and so needs half the reads.
    table: Vec<Channels>,
}

impl Lookups {
    /// Takes the lookups of `network`. `number` gives the position of a site among the [`Places`] to come.
    pub(super) fn prepare(&mut self, network: &Network, mut number: impl FnMut(Site) -> usize) {
        self.bundles.clear();
        self.table.clear();
        let mut node = 0;
        let alike = network.input_nodes.chunk_by(|a, b| (a.input, a.knots) == (b.input, b.knots));
        for own in alike.flat_map(|alike| alike.chunks(CHANNELS)) {
            let (input_nodes, knots, first) =
                (node..node + own.len(), own[0].knots as usize, self.table.len());
            node += own.len();
            if knots > 0 {
                // Channels past the last input node repeat it, and are never read back.
                let [a, b, c, d] =
                    array::from_fn(|channel| &network.knots[own[channel.min(own.len() - 1)].lookup()]);
                if own.len() > CHANNELS / 2 {
                    self.table.extend(a.iter().zip(b).zip(c).zip(d).map(|(((&a, &b), &c), &d)| [a, b, c, d]));
                } else {
                    self.table.extend(a.windows(2).zip(b.windows(2)).map(|(a, b)| [a[0], b[0], a[1], b[1]]));
                    self.table.push([a, b, a, b].map(|own| own[knots - 1]));
                }
                self.table.push(self.table[first + knots - 1]);
                let site = number(Site { input: own[0].input as usize, knots });
                self.bundles.push(Bundle { site, input_nodes, entries: first..self.table.len() });
            }
        }
    }

    /// Writes the `tiles` of the input nodes that have lookups, on the rows of `places` from the `first`.
    #[inline(always)]
    pub(super) fn forward<S: Simd, const V: usize>(
        &self,
        simd: S,
        places: &Places,
        first: usize,
        tiles: &mut [Tile<S, V>],
    ) {
        let slots = slots(simd);
        for bundle in &self.bundles {
            let (bins, fractions) = places.of(bundle.site, first, V * S::F32_LANES);
            let (table, tiles) =
                (&self.table[bundle.entries.clone()], &mut tiles[bundle.input_nodes.clone()]);
            let (lows, highs) = (&table[..table.len() - 1], &table[1..]);
            let rows = bins.chunks_exact(S::F32_LANES).zip(S::as_simd_f32s(fractions).0);
            if tiles.len() <= CHANNELS / 2 {
                for (v, (bins, &fraction)) in (0..V).zip(rows) {
                    let [a, b, next_a, next_b] = read(simd, table, bins, &slots);
                    interpolate(simd, [[a, b], [next_a, next_b]], fraction, tiles, v);
                }
                continue;
            }
            for (v, (bins, &fraction)) in (0..V).zip(rows) {
                let ends = [read(simd, lows, bins, &slots), read(simd, highs, bins, &slots)];
                interpolate(simd, ends, fraction, tiles, v);
            }
        }
    }

    /// Adds the `deltas` of the input nodes on the rows of `places` to `sums`.
    #[inline(always)]
    pub(super) fn backward<S: Simd, const V: usize>(
        &self,
        simd: S,
        places: &Places,
        deltas: &[Tile<S, V>],
        sums: &mut [Bin],
    ) {
        #[repr(align(64))]
        struct OnCacheLines<T>(T);
        if self.bundles.is_empty() {
            return;
        }
        let (slots, mut by_row) = (slots(simd), OnCacheLines([[simd.splat_f32s(0.0); CHANNELS]; V]));
        for bundle in &self.bundles {
            let (bins, fractions) = places.of(bundle.site, 0, V * S::F32_LANES);
            let (sums, deltas) = (&mut sums[bundle.entries.clone()], &deltas[bundle.input_nodes.clone()]);
            let deltas: [_; CHANNELS] = array::from_fn(|channel| &deltas[channel.min(deltas.len() - 1)]);
            for (v, rows) in by_row.0.iter_mut().enumerate() {
                *rows = simd.interleave_shfl_f32s([deltas[0][v], deltas[1][v], deltas[2][v], deltas[3][v]]);
            }
            // A row that was read just after its vector was written would stall.
            let rows = bins.chunks_exact(S::F32_LANES).zip(fractions.chunks_exact(S::F32_LANES));
            for ((bins, fractions), deltas) in rows.zip(&by_row.0) {
                for ((&bin, &fraction), &slot) in bins.iter().zip(fractions).zip(&slots) {
                    let (delta, mut sum): (Channels, Bin) = (cast_slice(deltas)[slot], sums[bin as usize]);
                    for (at, sum) in sum.iter_mut().enumerate() {
                        *sum += delta[at % CHANNELS] * if at < CHANNELS { 1.0 } else { fraction };
                    }
                    sums[bin as usize] = sum;
                }
            }
        }
    }

    /// Moves `sums` to `slopes`, which has [`CHANNELS`] numbers for each: those in the entry of the table.
    #[inline(always)]
    pub(super) fn drain(sums: &mut [Bin], slopes: &mut [f32]) {
        // The last bin of a bundle is empty, so nothing carries over to the next.
        let mut from_below = [0.0; CHANNELS];
        for (sum, slopes) in sums.iter_mut().zip(slopes.as_chunks_mut::<CHANNELS>().0) {
            let [whole, along]: [Channels; 2] = bytemuck::cast(std::mem::take(sum));
            *slopes = array::from_fn(|channel| from_below[channel] + (whole[channel] - along[channel]));
            from_below = along;
        }
    }

    /// The length of those slopes.
    pub(super) fn slopes(&self) -> usize {
        CHANNELS * self.table.len()
    }

    /// Adds those `slopes` to the `gradient` in the knots of `network`.
    pub(super) fn unpack(&self, network: &Network, slopes: &[f32], gradient: &mut [f32]) {
        for bundle in &self.bundles {
            let slopes = &slopes.as_chunks::<CHANNELS>().0[bundle.entries.clone()];
            for (channel, input_node) in (0..CHANNELS).zip(&network.input_nodes[bundle.input_nodes.clone()]) {
                gradient[input_node.lookup()]
                    .iter_mut()
                    .zip(slopes)
                    .for_each(|(knot, slopes)| *knot += slopes[channel]);
            }
        }
    }
}

/// A vector for each channel, with the entries of `table` at these `bins`.
#[inline(always)]
fn read<S: Simd>(simd: S, table: &[Channels], bins: &[u32], slots: &[usize]) -> [S::f32s; CHANNELS] {
    let mut entries = [simd.splat_f32s(0.0); CHANNELS];
    for (&bin, &slot) in bins.iter().zip(slots) {
        cast_slice_mut(&mut entries)[slot] = table[bin as usize];
    }
    simd.deinterleave_shfl_f32s(entries)
}

/// Writes vector `v` of each of `tiles`.
#[inline(always)]
fn interpolate<S: Simd, const N: usize, const V: usize>(
    simd: S,
    [low, high]: [[S::f32s; N]; 2],
    fraction: S::f32s,
    tiles: &mut [Tile<S, V>],
    v: usize,
) {
    for channel in 0..N {
        if let Some(tile) = tiles.get_mut(channel) {
            tile[v] = simd.mul_add_e_f32s(fraction, simd.sub_f32s(high[channel], low[channel]), low[channel]);
        }
    }
}

/// For each lane, which of the interleaved [`Channels`] it comes from. Each instruction set has its own order, which
/// the compiler works out here.
#[inline(always)]
fn slots<S: Simd>(simd: S) -> [usize; 16] {
    let (mut numbered, mut slots) = ([simd.splat_f32s(0.0); CHANNELS], [0; 16]);
    for (slot, channels) in cast_slice_mut::<_, [u32; CHANNELS]>(&mut numbered).iter_mut().enumerate() {
        *channels = [slot as u32; CHANNELS];
    }
    let lanes = [simd.deinterleave_shfl_f32s(numbered)[0]];
    slots.iter_mut().zip(cast_slice::<_, u32>(&lanes)).for_each(|(slot, &own)| *slot = own as usize);
    slots
}
