//! Tiles: the rows that pass through a network together.

use std::ops::Range;

use pulp::{Simd, WithSimd};

/// No tile has more rows.
pub(super) const MOST_ROWS: usize = 64;

/// One node's values on the rows of a tile.
pub(super) type Tile<S, const V: usize> = [<S as Simd>::f32s; V];

/// Work on tiles of `V` vectors.
pub(super) trait Pass {
    fn run<S: Simd, const V: usize>(self, simd: S);
}

/// A pass, with the tile that suits the vectors.
pub(super) struct Tiled<P>(pub P);

impl<P: Pass> WithSimd for Tiled<P> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if const { is_wide::<S>() } { self.0.run::<S, 4>(simd) } else { self.0.run::<S, 8>(simd) }
    }
}

/// Eight independent sums keep two FMA units with a latency of four cycles busy. But a tile of eight wide vectors is 512
/// bytes, and two layers of those overflow a first-level cache. So there a tile has four, and two sums for each.
pub(super) const fn is_wide<S: Simd>() -> bool {
    S::F32_LANES >= 16
}

/// Runs `work`, which must be marked `#[inline(always)]`, as a function of its own. Within a whole pass, its inner loops
/// would run short of registers.
#[inline(never)]
pub(super) fn apart<S: Simd>(simd: S, work: impl FnOnce()) {
    simd.vectorize(work);
}

#[inline(always)]
pub(super) fn split(all: Range<usize>, rows: usize) -> impl Iterator<Item = Range<usize>> {
    all.clone().step_by(rows).map(move |start| start..(start + rows).min(all.end))
}

#[inline(always)]
pub(super) fn as_tiles<S: Simd, const V: usize>(values: &mut [f32]) -> &mut [Tile<S, V>] {
    S::as_mut_simd_f32s(values).0.as_chunks_mut().0
}

/// `start` plus the weighted sum of the tiles at `places`.
#[inline(always)]
pub(super) fn weighted_sum<S: Simd, const V: usize>(
    simd: S,
    start: f32,
    tiles: &[Tile<S, V>],
    mut places: &[u32],
    mut weights: &[f32],
) -> Tile<S, V> {
    let mut sum = [simd.splat_f32s(start); V];
    if const { is_wide::<S>() } {
        let (mut other, place_pairs, weight_pairs);
        other = [simd.splat_f32s(0.0); V];
        ((place_pairs, places), (weight_pairs, weights)) =
            (places.as_chunks::<2>(), weights.as_chunks::<2>());
        for (places, weights) in place_pairs.iter().zip(weight_pairs) {
            add_scaled(simd, &mut sum, weights[0], &tiles[places[0] as usize]);
            add_scaled(simd, &mut other, weights[1], &tiles[places[1] as usize]);
        }
        for v in 0..V {
            sum[v] = simd.add_f32s(sum[v], other[v]);
        }
    }
    for (&place, &weight) in places.iter().zip(weights) {
        add_scaled(simd, &mut sum, weight, &tiles[place as usize]);
    }
    sum
}

#[inline(always)]
pub(super) fn add_scaled<S: Simd, const V: usize>(
    simd: S,
    sum: &mut Tile<S, V>,
    weight: f32,
    tile: &Tile<S, V>,
) {
    let weight = simd.splat_f32s(weight);
    for v in 0..V {
        sum[v] = simd.mul_add_e_f32s(weight, tile[v], sum[v]);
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

/// Numbers that begin on a cache line, so that no vector straddles two.
#[derive(Default)]
pub(super) struct Aligned {
    storage: Vec<f32>,
    used: Range<usize>,
}

impl Aligned {
    /// The contents are unspecified afterwards, but for being zeros if they all were.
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
