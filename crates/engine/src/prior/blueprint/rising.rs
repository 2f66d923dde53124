//! A warp that never falls: the log of its slope is a sum of hats, and its whole rise is fixed.

use super::Hats;
use crate::base::math::exp;

/// From the first knot to the last, about as much as a free warp spans.
const RISE: f32 = 3.0;

/// The basis for one input. With every coefficient at zero the knots are the mid-ranks.
#[derive(Clone, Debug)]
pub struct Rising {
    /// Over the intervals between knots.
    pub hats: Hats,
    /// The share of the rows in each interval, and at each knot.
    widths: Vec<f32>,
    shares: Vec<f32>,
}

impl Rising {
    /// The basis for three or more knots, given the positive share of the rows that lies at each.
    pub fn new(shares: Vec<f32>) -> Self {
        let total: f32 = shares.windows(2).flatten().sum();
        let widths: Vec<f32> = shares.windows(2).map(|pair| (pair[0] + pair[1]) / total).collect();
        Self { hats: Hats::new(widths.clone()), widths, shares }
    }

    /// The `knots` of these `coefficients`.
    pub(super) fn expand(&self, coefficients: &[f32], knots: &mut [f32]) {
        let rises = &mut knots[1..];
        self.hats.expand(coefficients, rises);
        let top = rises.iter().copied().fold(f32::MIN, f32::max);
        rises
            .iter_mut()
            .zip(&self.widths)
            .for_each(|(rise, width)| *rise = width * exp((*rise - top).max(-30.0)));
        let scale = RISE / rises.iter().sum::<f32>();
        knots[0] = 0.0;
        (1..knots.len()).for_each(|at| knots[at] = knots[at - 1] + scale * knots[at]);
        let mean: f32 = knots.iter().zip(&self.shares).map(|(knot, share)| knot * share).sum();
        knots.iter_mut().for_each(|knot| *knot -= mean);
    }

    /// From the `slopes` in these `knots`, which it uses up, to those in their `coefficients`.
    pub(super) fn contract(&self, knots: &[f32], slopes: &mut [f32], coefficients: &mut [f32]) {
        let total: f32 = slopes.iter().sum();
        let (mut above, mut mean) = (0.0, 0.0);
        for at in (1..knots.len()).rev() {
            above += slopes[at] - self.shares[at] * total;
            slopes[at] = above;
            mean += above * (knots[at] - knots[at - 1]) / RISE;
        }
        (1..knots.len()).for_each(|at| slopes[at] = (slopes[at] - mean) * (knots[at] - knots[at - 1]));
        self.hats.contract(&mut slopes[1..], coefficients);
    }
}
