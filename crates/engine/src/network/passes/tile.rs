//! Tiles: the rows that pass through a network together.

use std::ops::Range;

use pulp::Simd;

/// Eight independent sums keep two FMA units with a latency of four cycles busy.
pub(super) const VECTORS: usize = 8;

/// The rows of a tile on the widest vectors.
pub(super) const MOST_ROWS: usize = VECTORS * 16;

/// One node's values on the rows of a tile.
pub(super) type Tile<S> = [<S as Simd>::f32s; VECTORS];

#[inline(always)]
pub(super) const fn rows<S: Simd>() -> usize {
    VECTORS * S::F32_LANES
}

#[inline(always)]
pub(super) fn split<S: Simd>(all: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(rows::<S>()).map(move |start| start..(start + rows::<S>()).min(all.end))
}

#[inline(always)]
pub(super) fn as_tiles<S: Simd>(values: &[f32]) -> &[Tile<S>] {
    S::as_simd_f32s(values).0.as_chunks().0
}

#[inline(always)]
pub(super) fn as_tiles_mut<S: Simd>(values: &mut [f32]) -> &mut [Tile<S>] {
    S::as_mut_simd_f32s(values).0.as_chunks_mut().0
}

/// `start` plus the weighted sum of the tiles at `places`.
#[inline(always)]
pub(super) fn weighted_sum<S: Simd>(
    simd: S,
    start: f32,
    tiles: &[Tile<S>],
    places: &[u32],
    weights: &[f32],
) -> Tile<S> {
    let mut sum = [simd.splat_f32s(start); VECTORS];
    for (&place, &weight) in places.iter().zip(weights) {
        let (tile, weight) = (&tiles[place as usize], simd.splat_f32s(weight));
        for v in 0..VECTORS {
            sum[v] = simd.mul_add_e_f32s(weight, tile[v], sum[v]);
        }
    }
    sum
}

/// Numbers that begin on a cache line, so that no vector straddles two.
#[derive(Default)]
pub(super) struct Aligned {
    storage: Vec<f32>,
    used: Range<usize>,
}

impl Aligned {
    /// The contents are unspecified afterwards.
    pub(super) fn resize(&mut self, length: usize) {
        const LINE: usize = 64;
        let needed = length + LINE / size_of::<f32>();
        if self.storage.len() < needed {
            self.storage.resize(needed, 0.0);
        }
        let start = self.storage.as_ptr().addr().wrapping_neg() % LINE / size_of::<f32>();
        self.used = start..start + length;
    }

    #[inline(always)]
    pub(super) fn get(&self) -> &[f32] {
        &self.storage[self.used.clone()]
    }

    #[inline(always)]
    pub(super) fn get_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.used.clone()]
    }
}
