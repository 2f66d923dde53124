//! Piecewise-linear lookups, forward and backward.
//!
//! Up to four neighbouring input nodes of one input form a bundle and are read with one short vector per row.

use std::ops::Range;

use pulp::Simd;

use super::{forward::load, tile};
use crate::{base::data::Matrix, network::Network};

const CHANNELS: usize = 4;

/// One number for each input node of a bundle.
type Channels = [f32; CHANNELS];

/// Forward, a knot's value and its rise to the next. Backward, the sum of the deltas that fell
/// between the two, and the same sum weighted by how far along they fell.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Bin([Channels; 2]);

struct Bundle {
    input: usize,
    input_nodes: Range<usize>,
    bins: Range<usize>,
}

#[derive(Default)]
pub(super) struct Lookups {
    bundles: Vec<Bundle>,
    bins: Vec<Bin>,
    /// For each bundle and row of the current tile, its bin and how far along that bin it is.
    places: Vec<u32>,
    fractions: Vec<f32>,
}

impl Lookups {
    pub(super) fn begin(&mut self, network: &Network, tile_rows: usize) {
        self.bundles.clear();
        self.bins.clear();
        for (node, input_node) in
            network.input_nodes.iter().enumerate().filter(|(_, input_node)| input_node.knots > 0)
        {
            let (input, knots) = (input_node.input as usize, &network.knots[input_node.lookup()]);
            let joins = |last: &Bundle| {
                (last.input, last.input_nodes.end, last.bins.len()) == (input, node, knots.len())
                    && last.input_nodes.len() < CHANNELS
            };
            if !self.bundles.last().is_some_and(joins) {
                let bins = self.bins.len()..self.bins.len() + knots.len();
                self.bins.resize(bins.end, Bin::default());
                self.bundles.push(Bundle { input, input_nodes: node..node, bins });
            }
            let last = self.bundles.len() - 1;
            let bundle = &mut self.bundles[last];
            let (bins, channel) = (&mut self.bins[bundle.bins.clone()], bundle.input_nodes.len());
            bundle.input_nodes.end += 1;
            for (bin, pair) in bins.iter_mut().zip(knots.windows(2)) {
                (bin.0[0][channel], bin.0[1][channel]) = (pair[0], pair[1] - pair[0]);
            }
            bins[knots.len() - 1].0[0][channel] = knots[knots.len() - 1];
        }
        self.places.resize(self.bundles.len() * tile_rows, 0);
        self.fractions.resize(self.bundles.len() * tile_rows, 0.0);
    }

    pub(super) fn bins(&self) -> usize {
        self.bins.len()
    }

    #[inline(always)]
    pub(super) fn forward<S: Simd>(&mut self, x: &Matrix, rows: Range<usize>, values: &mut [f32]) {
        let width = tile::rows::<S>();
        let mut by_row = [[0.0; CHANNELS]; tile::MOST_ROWS];
        let by_row = &mut by_row[..width];
        for (at, bundle) in self.bundles.iter().enumerate() {
            let places = &mut self.places[at * width..][..width];
            let fractions = &mut self.fractions[at * width..][..width];
            let bins = &self.bins[bundle.bins.clone()];
            load(&x.column(bundle.input)[rows.clone()], fractions);
            for (place, fraction) in places.iter_mut().zip(&mut *fractions) {
                (*place, *fraction) = locate(bins.len(), *fraction);
            }
            let runs = &mut values[bundle.input_nodes.start * width..];
            let read = |place: u32, fraction: f32| -> Channels {
                let [value, rise] = bins[place as usize].0;
                std::array::from_fn(|channel| value[channel] + fraction * rise[channel])
            };
            let rows = places.iter().zip(&*fractions);
            if bundle.input_nodes.len() == 1 {
                runs.iter_mut()
                    .zip(rows)
                    .for_each(|(out, (&place, &fraction))| *out = read(place, fraction)[0]);
                continue;
            }
            by_row.iter_mut().zip(rows).for_each(|(out, (&place, &fraction))| *out = read(place, fraction));
            match bundle.input_nodes.len() {
                2 => spread::<2>(by_row, runs),
                3 => spread::<3>(by_row, runs),
                _ => spread::<CHANNELS>(by_row, runs),
            }
        }
    }

    /// Adds the `deltas` of the input nodes on the current tile to `sums`, which has one entry per bin.
    #[inline(always)]
    pub(super) fn backward<S: Simd>(&self, deltas: &[f32], sums: &mut [Bin]) {
        let width = tile::rows::<S>();
        let mut by_row = [[0.0; CHANNELS]; tile::MOST_ROWS];
        let by_row = &mut by_row[..width];
        for (at, bundle) in self.bundles.iter().enumerate() {
            let places = &self.places[at * width..][..width];
            let fractions = &self.fractions[at * width..][..width];
            let sums = &mut sums[bundle.bins.clone()];
            if bundle.input_nodes.len() == 1 {
                let rows = deltas[bundle.input_nodes.start * width..].iter().zip(places).zip(fractions);
                for ((&delta, &place), &fraction) in rows {
                    let [whole, along] = &mut sums[place as usize].0;
                    (whole[0], along[0]) = (whole[0] + delta, along[0] + fraction * delta);
                }
                continue;
            }
            // Channels past the bundle's last input node repeat it, and are never read back.
            let runs: [&[f32]; CHANNELS] = std::array::from_fn(|channel| {
                &deltas[(bundle.input_nodes.start + channel).min(bundle.input_nodes.end - 1) * width..]
                    [..width]
            });
            for (row, channels) in by_row.iter_mut().enumerate() {
                *channels = [runs[0][row], runs[1][row], runs[2][row], runs[3][row]];
            }
            for ((&delta, &place), &fraction) in by_row.iter().zip(places).zip(fractions) {
                let [whole, along] = sums[place as usize].0;
                sums[place as usize].0 = [
                    std::array::from_fn(|channel| whole[channel] + delta[channel]),
                    std::array::from_fn(|channel| along[channel] + fraction * delta[channel]),
                ];
            }
        }
    }

    /// Turns the `sums` per bin into the gradient per knot.
    pub(super) fn finish(&self, network: &Network, sums: &[Bin], gradient: &mut [f32]) {
        for bundle in &self.bundles {
            for (channel, input_node) in network.input_nodes[bundle.input_nodes.clone()].iter().enumerate() {
                let mut from_below = 0.0;
                for (knot, Bin([whole, along])) in
                    gradient[input_node.lookup()].iter_mut().zip(&sums[bundle.bins.clone()])
                {
                    *knot += from_below + whole[channel] - along[channel];
                    from_below = along[channel];
                }
            }
        }
    }
}

/// Writes a run for each of the first channels.
#[inline(always)]
fn spread<const USED: usize>(by_row: &[Channels], runs: &mut [f32]) {
    let runs = &mut runs[..USED * by_row.len()];
    for (row, channels) in by_row.iter().enumerate() {
        for channel in 0..USED {
            runs[channel * by_row.len() + row] = channels[channel];
        }
    }
}

/// Splits a `place` among `knots` into its bin and the rest.
#[inline(always)]
pub(super) fn locate(knots: usize, place: f32) -> (u32, f32) {
    // Adding 2²³ leaves a whole number in the low bits, which vectorises where a checked cast does not.
    const SHIFT: f32 = (1 << 23) as f32;
    let last = (knots - 1) as f32;
    let inside = if place > 0.0 { place } else { 0.0 };
    let inside = if inside < last { inside } else { last };
    let bin = inside.floor();
    ((bin + SHIFT).to_bits() - SHIFT.to_bits(), inside - bin)
}
