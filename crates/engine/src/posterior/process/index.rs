//! The nearest points to a query, exactly: leaves of a k-d tree, each behind its bounding box.

use super::metric::term;
use crate::base::{
    data::Matrix,
    math::{at_most, clamp},
};

const LEAF: usize = 64;

/// A point's squared distances are multiplied by this, so that ties fall the same way in any program.
pub fn jitter(point: usize) -> f32 {
    1.0 + 0.02 * ((point as u32).wrapping_mul(0x9E37_79B9) as f32 / u32::MAX as f32)
}

/// The nearest points so far, in rising order of their jittered squared distances.
pub(super) struct Nearest<const COUNT: usize> {
    pub squares: [f32; COUNT],
    pub points: [u32; COUNT],
}

impl<const COUNT: usize> Nearest<COUNT> {
    #[inline(always)]
    fn reach(&self) -> f32 {
        self.squares[COUNT - 1]
    }

    #[inline(always)]
    fn insert(&mut self, square: f32, point: u32) {
        let mut place = COUNT - 1;
        while place > 0 && self.squares[place - 1] > square {
            (self.squares[place], self.points[place]) = (self.squares[place - 1], self.points[place - 1]);
            place -= 1;
        }
        (self.squares[place], self.points[place]) = (square, point);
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
    pub fn new(points: &Matrix, caps: Vec<f32>) -> Self {
        let mut order: Vec<u32> = (0..points.rows() as u32).collect();
        arrange(points, &caps, &mut order);
        let leaves: Vec<&[u32]> = order.chunks(LEAF).collect();
        let mut runs = Vec::new();
        for leaf in &leaves {
            let run = |value: &dyn Fn(usize) -> f32, spare: f32| {
                std::array::from_fn(|place| leaf.get(place).map_or(spare, |&point| value(point as usize)))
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
    #[inline(always)]
    pub fn nearest<const COUNT: usize>(&self, query: &[f32], bounds: &mut Vec<f32>) -> Nearest<COUNT> {
        bounds.clear();
        bounds.resize(self.lows.rows(), 0.0);
        for (axis, (&own, &cap)) in query.iter().zip(&self.caps).enumerate() {
            let ends = self.lows.column(axis).iter().zip(self.highs.column(axis));
            for (bound, (&low, &high)) in bounds.iter_mut().zip(ends) {
                *bound += term(own, clamp(own, low, high), cap);
            }
        }
        let mut nearest = Nearest { squares: [f32::MAX; COUNT], points: [0; COUNT] };
        let least = bounds.iter().fold(f32::MAX, |least, &bound| at_most(bound, least));
        // The near leaves go first, since what they hold rules out most of the others.
        for share in [0.0, 0.3, 1.0] {
            for (leaf, bound) in bounds.iter_mut().enumerate() {
                if *bound <= (1.0 - share) * least + share * nearest.reach() {
                    self.scan(leaf, query, &mut nearest);
                    *bound = f32::INFINITY;
                }
            }
        }
        nearest
    }

    #[inline(always)]
    fn scan<const COUNT: usize>(&self, leaf: usize, query: &[f32], nearest: &mut Nearest<COUNT>) {
        let runs = &self.runs[leaf * (query.len() + 1)..][..query.len() + 1];
        let mut squares = [0.0; LEAF];
        for ((run, &own), &cap) in runs.iter().zip(query).zip(&self.caps) {
            for (square, &other) in squares.iter_mut().zip(run) {
                *square += term(own, other, cap);
            }
        }
        let (reach, mut within) = (nearest.reach(), 0_u64);
        for (place, (square, jitter)) in squares.iter_mut().zip(&runs[query.len()]).enumerate() {
            *square *= jitter;
            within |= u64::from(*square < reach) << place;
        }
        while within != 0 {
            let place = within.trailing_zeros() as usize;
            within &= within - 1;
            if squares[place] < nearest.reach() {
                nearest.insert(squares[place], self.order[leaf * LEAF + place]);
            }
        }
    }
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
