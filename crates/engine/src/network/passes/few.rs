//! The forward pass over no more rows than one vector holds. It rounds as the pass over a tile does.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use pulp::{Arch, Simd, WithSimd};

use super::{Scratch, forward, pairs::Pairs, places::locate, tile};
use crate::{base::data::Matrix, network::Network};

/// Whether one vector holds so many `rows`.
pub(super) fn suffices(arch: Arch, rows: usize) -> bool {
    struct Lanes;
    impl WithSimd for Lanes {
        type Output = usize;
        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }
    (1..=arch.dispatch(Lanes)).contains(&rows)
}

/// It prepares no lookups, which would cost more than reading them.
pub(super) fn run(
    arch: Arch,
    (network, pairs): (&Network, Option<&Pairs>),
    x: &Matrix,
    rows: Range<usize>,
    out: &mut [f32],
) {
    Scratch::lend(|scratch| arch.dispatch(FewPass { network, pairs, x, rows, scratch, out }));
}

pub(super) struct FewPass<'a> {
    pub network: &'a Network,
    pub pairs: Option<&'a Pairs>,
    pub x: &'a Matrix,
    pub rows: Range<usize>,
    pub scratch: &'a mut Scratch,
    pub out: &'a mut [f32],
}

impl WithSimd for FewPass<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { network, pairs, x, rows, scratch: Scratch { values, .. }, out } = self;
        values.resize((network.nodes() + 1) * S::F32_LANES);
        let tiles = tile::as_tiles::<S, 1>(values.get_mut());
        for (input_node, tile) in network.input_nodes.iter().zip(&mut *tiles) {
            let (knots, cells) =
                (&network.knots[input_node.lookup()], &x.column(input_node.input as usize)[rows.clone()]);
            let mut parts = [[simd.splat_f32s(0.0)]; 3];
            for (lane, &cell) in cells.iter().enumerate() {
                let own = knots.len().checked_sub(1).map_or([0.0, 0.0, cell], |last| {
                    let (bin, fraction) = locate(knots.len(), cell);
                    let [low, high] = [bin, bin + 1].map(|knot| knots[last.min(knot as usize)]);
                    [fraction, high - low, low]
                });
                for (part, own) in parts.iter_mut().zip(own) {
                    // One row fills all the lanes, since a vector that is read just after a lane is written stalls.
                    if lane == 0 { *part = [simd.splat_f32s(own)] } else { cast_slice_mut(part)[lane] = own }
                }
            }
            *tile = [simd.mul_add_e_f32s(parts[0][0], parts[1][0], parts[2][0])];
        }
        match pairs {
            Some(pairs) => pairs.run(simd, network, tiles),
            None => forward::units(simd, network, tiles),
        }
        forward::copy_outputs(network, (values.get(), S::F32_LANES), (&rows, rows.clone()), out);
    }
}
