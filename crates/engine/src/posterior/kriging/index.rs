//! The nearest points to a query, exactly: leaves of a k-d tree, each behind its bounding box.

use std::array::from_fn;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::metric::term;
use crate::base::{data::Matrix, math::clamp};

const LEAF: usize = 64;

/// The nearest points, in rising order of their jittered squared distances.
pub(super) struct Nearest<const COUNT: usize> {
    pub squares: [f32; COUNT],
    pub points: [u32; COUNT],
}

/// Added to the bits of a distance. A key is then never subnormal, which a process may have asked to read as zero.
const LIFT: u32 = 1 << 20;

/// A double with the bits of a squared distance and then those of a point's number, which sorts as they do.
#[inline(always)]
pub(super) fn key(square: f32, point: u32) -> f64 {
    f64::from_bits(u64::from(square.to_bits() + LIFT) << 32 | u64::from(point))
}

/// Points in rising order, down one lane after another, so that making room for one is a few vector instructions and no
/// branch. Each is its [`key`].
struct Ranking<S: Simd, const COUNT: usize>([S::f64s; COUNT]);

impl<S: Simd, const COUNT: usize> Ranking<S, COUNT> {
    /// The vectors in use.
    const DEPTH: usize = COUNT.div_ceil(S::F64_LANES);

    #[inline(always)]
    fn key(simd: S, square: f32, point: u32) -> S::f64s {
        simd.splat_f64s(key(square, point))
    }

    #[inline(always)]
    fn get(&self, place: usize) -> (f32, u32) {
        let bits: u64 = cast_slice(&self.0)[place % Self::DEPTH * S::F64_LANES + place / Self::DEPTH];
        (f32::from_bits((bits >> 32) as u32 - LIFT), bits as u32)
    }

    #[inline(always)]
    fn insert(&mut self, simd: S, key: S::f64s) {
        // Nothing comes before the first lane.
        let mut caps = [simd.splat_f64s(f64::MAX)];
        cast_slice_mut(&mut caps)[0] = 0.0_f64;
        let mut before = simd.min_f64s(simd.rotate_right_f64s(self.0[Self::DEPTH - 1], 1), caps[0]);
        for keys in &mut self.0[..Self::DEPTH] {
            before = std::mem::replace(keys, simd.max_f64s(before, simd.min_f64s(*keys, key)));
        }
    }
}

pub(super) struct Index {
    caps: Vec<f32>,
    /// For each leaf, a run for each axis and then one of jitters. The last leaf is filled up with infinite ones.
    runs: Vec<[f32; LEAF]>,
    /// The points, leaf by leaf.
    order: Vec<u32>,
    /// The least and the greatest coordinates of each leaf.
    lows: Matrix,
    highs: Matrix,
}

impl Index {
    /// The squared distances of each point are multiplied by its `jitter`, which is at least 1.
    pub fn new(points: &Matrix, caps: Vec<f32>, jitter: impl Fn(usize) -> f32) -> Self {
        let mut order: Vec<u32> = (0..points.rows() as u32).collect();
        arrange(points, &caps, &mut order);
        let leaves: Vec<&[u32]> = order.chunks(LEAF).collect();
        let mut runs = Vec::new();
        for leaf in &leaves {
            let run = |value: &dyn Fn(usize) -> f32, spare: f32| {
                from_fn(|place| leaf.get(place).map_or(spare, |&point| value(point as usize)))
            };
            runs.extend((0..caps.len()).map(|axis| run(&|point| points.column(axis)[point], 0.0)));
            runs.push(run(&jitter, f32::INFINITY));
        }
        let [lows, highs] = [f32::min, f32::max].map(|pick| {
            Matrix::from_fn(leaves.len(), caps.len(), |leaf, axis| {
                leaves[leaf].iter().map(|&point| points.column(axis)[point as usize]).fold(f32::NAN, pick)
            })
        });
        Self { caps, runs, order, lows, highs }
    }

    /// The points nearest to `query`. `bounds` is scratch memory.
    pub fn nearest<const COUNT: usize>(&self, query: &[f32], bounds: &mut Vec<f32>) -> Nearest<COUNT> {
        struct Search<'a, const COUNT: usize>(&'a Index, &'a [f32], &'a mut Vec<f32>);
        impl<const COUNT: usize> WithSimd for Search<'_, COUNT> {
            type Output = Nearest<COUNT>;

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) -> Nearest<COUNT> {
                self.0.search(simd, self.1, self.2)
            }
        }
        Arch::new().dispatch(Search(self, query, bounds))
    }

    #[inline(always)]
    fn search<S: Simd, const COUNT: usize>(
        &self,
        simd: S,
        query: &[f32],
        bounds: &mut Vec<f32>,
    ) -> Nearest<COUNT> {
        bounds.clear();
        bounds.resize(self.lows.rows(), 0.0);
        for (axis, (&own, &cap)) in query.iter().zip(&self.caps).enumerate() {
            let ends = self.lows.column(axis).iter().zip(self.highs.column(axis));
            for (bound, (&low, &high)) in bounds.iter_mut().zip(ends) {
                *bound += term(own, clamp(own, low, high), cap);
            }
        }
        let mut ranking = Ranking([Ranking::<S, COUNT>::key(simd, f32::MAX, 0); COUNT]);
        // The bits of a positive number rise with it, and their minimum vectorises.
        let least =
            f32::from_bits(bounds.iter().fold(f32::MAX.to_bits(), |least, bound| least.min(bound.to_bits())));
        // The near leaves go first, since what they hold rules out most of the others.
        for share in [0.0, 0.3, 1.0] {
            let limit =
                |ranking: &Ranking<S, COUNT>| (1.0 - share) * least + share * ranking.get(COUNT - 1).0;
            for (chunk, bounds) in bounds.chunks_mut(64).enumerate() {
                let first_limit = limit(&ranking);
                for place in places_where(bounds, |bound| bound <= first_limit) {
                    if bounds[place] <= limit(&ranking) {
                        self.scan(simd, 64 * chunk + place, query, ranking.get(COUNT - 1).0, &mut ranking);
                        bounds[place] = f32::INFINITY;
                    }
                }
            }
        }
        Nearest { squares: from_fn(|at| ranking.get(at).0), points: from_fn(|at| ranking.get(at).1) }
    }

    /// Ranks the points of `leaf` that are within `reach`.
    #[inline(always)]
    fn scan<S: Simd, const COUNT: usize>(
        &self,
        simd: S,
        leaf: usize,
        query: &[f32],
        reach: f32,
        ranking: &mut Ranking<S, COUNT>,
    ) {
        let runs = &self.runs[leaf * (query.len() + 1)..][..query.len() + 1];
        let mut squares = [0.0; LEAF];
        for ((run, &own), &cap) in runs.iter().zip(query).zip(&self.caps) {
            for (square, &other) in squares.iter_mut().zip(run) {
                *square += term(own, other, cap);
            }
        }
        squares.iter_mut().zip(&runs[query.len()]).for_each(|(square, jitter)| *square *= jitter);
        for place in places_where(&squares, |square| square < reach) {
            ranking.insert(
                simd,
                Ranking::<S, COUNT>::key(simd, squares[place], self.order[leaf * LEAF + place]),
            );
        }
    }
}

/// The places among up to 64 `values` at which a condition `holds`, with no branch for the others.
#[inline(always)]
fn places_where<F: Fn(f32) -> bool>(values: &[f32], holds: F) -> impl Iterator<Item = usize> + use<F> {
    let mut mask = values
        .iter()
        .enumerate()
        .fold(0_u64, |mask, (place, &value)| mask | u64::from(holds(value)) << place);
    std::iter::from_fn(move || {
        let place = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        place
    })
}

/// Sorts `order` into leaves, by halving it along the axis on which it is widest.
fn arrange(points: &Matrix, caps: &[f32], order: &mut [u32]) {
    if order.len() <= LEAF {
        return;
    }
    let width = |axis: usize| {
        let value = |place: usize| points.column(axis)[order[place] as usize];
        let places = (0..order.len() / 2).step_by(order.len() / LEAF);
        places.map(|place| term(value(place), value(place + order.len() / 2), caps[axis])).sum::<f32>()
    };
    let widest = (0..caps.len()).map(|axis| (width(axis), axis)).max_by(|a, b| a.0.total_cmp(&b.0));
    let (values, middle) =
        (points.column(widest.map_or(0, |it| it.1)), (order.len() / 2).next_multiple_of(LEAF));
    order.select_nth_unstable_by(middle, |&a, &b| values[a as usize].total_cmp(&values[b as usize]));
    let (low, high) = order.split_at_mut(middle);
    arrange(points, caps, low);
    arrange(points, caps, high);
}
