//! Where a row lies, in the space in which a Gaussian process measures distance.

use crate::{
    base::{
        data::{Input, Matrix},
        math::{at_least, at_most},
        simd::vectorised,
    },
    network::{Network, Rows},
};

/// Undoing a soft clip divides by the root of no less than this.
pub const LEAST_ROOM: f32 = 1e-6;

/// What becomes of one output of a metric's map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    /// It is the coordinate.
    Number,
    /// It is z / √(1 + (z / limit)²), and the coordinate is `scale` times z.
    Clipped {
        /// What the input tends to.
        limit: f32,
        /// The inverse of the length scale.
        scale: f32,
    },
    /// It is a multiple of a category's code, so that any two categories are further apart than the cap.
    Category {
        /// The squared distance between two categories.
        cap: f32,
    },
}

impl Axis {
    /// The most that it adds to a squared distance.
    pub fn cap(self) -> f32 {
        if let Self::Category { cap } = self { cap } else { 1e30 }
    }
}

/// A map from inputs to points.
#[derive(Clone, Debug, PartialEq)]
pub struct Metric {
    /// It has one output for each axis.
    pub map: Network,
    /// At least one.
    pub axes: Vec<Axis>,
}

impl Metric {
    /// The points of `rows`, a column for each axis.
    pub fn points(&self, rows: &Rows) -> Matrix {
        let mut points = rows.outputs(&self.map);
        for (position, axis) in self.axes.iter().enumerate() {
            if let &Axis::Clipped { limit, scale } = axis {
                let values = points.column_mut(position);
                vectorised(
                    #[inline(always)]
                    move || {
                        for value in values {
                            *value *= scale / at_least(1.0 - (*value / limit).powi(2), LEAST_ROOM).sqrt();
                        }
                    },
                );
            }
        }
        points
    }

    /// The [`cap`](Axis::cap) of each axis.
    pub fn caps(&self) -> Vec<f32> {
        self.axes.iter().map(|axis| axis.cap()).collect()
    }

    /// The columns that it reads, in order.
    pub fn columns(&self, inputs: &[Input]) -> Vec<usize> {
        self.map.columns_used(inputs, |_| true)
    }

    /// Whether it is safe to run, as one from a file may not be.
    pub fn is_valid(&self, inputs: &[Input]) -> bool {
        let is_valid = |axis: &Axis| match *axis {
            Axis::Number => true,
            Axis::Clipped { limit, scale } => limit.is_normal() && scale.is_finite(),
            Axis::Category { cap } => cap.is_finite() && cap >= 0.0,
        };
        self.map.is_valid(inputs) && self.map.outputs == self.axes.len() && self.axes.iter().all(is_valid)
    }
}

/// What two coordinates add to a squared distance.
#[inline(always)]
pub(crate) fn term(one: f32, other: f32, cap: f32) -> f32 {
    at_most((one - other) * (one - other), cap)
}

/// Writes the squared distance from `point` to each of `points`.
#[inline(always)]
pub(crate) fn squared_distances(
    points: &Matrix,
    caps: &[f32],
    point: impl Iterator<Item = f32>,
    out: &mut [f64],
) {
    out.fill(0.0);
    for (axis, (own, &cap)) in point.zip(caps).enumerate() {
        for (sum, &other) in out.iter_mut().zip(points.column(axis)) {
            let (square, cap) = ((f64::from(own) - f64::from(other)).powi(2), f64::from(cap));
            *sum += if square < cap { square } else { cap };
        }
    }
}

/// The root mean square distance from one of `points` to the nearest other, judged on the first few.
pub(crate) fn spacing(points: &Matrix, caps: &[f32]) -> f64 {
    let (count, mut squares) = (points.rows().min(32), vec![0.0; points.rows()]);
    let nearest = |point: usize| {
        squared_distances(points, caps, points.row(point), &mut squares);
        squares.iter().copied().filter(|&square| square > 0.0).fold(1e6, f64::min)
    };
    ((0..count).map(nearest).sum::<f64>() / count as f64).sqrt().max(1e-12)
}
