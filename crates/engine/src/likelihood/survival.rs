//! Durations that may be censored. The target is the duration, with a minus sign if the event had yet to happen.

use std::array;

use super::{
    batch::{RowSlope, Runs},
    definition::*,
    hazard::{Curve, FRAILTY_ODDS, HEIGHT, Hazard, MOST_FRAILTY, OUTPUT, PIECES, SLOPE_SHARE},
    marginal::Durations,
    special::squarable,
};
use crate::base::math::{at_least, at_most, clamp, exp, ln, ln_1p, sigmoid};

const OUTPUTS: usize = 3 + PIECES;

#[derive(Clone, Copy)]
pub(super) struct Survival<'a> {
    pub curve: &'a Curve,
    /// Whether it has any output but the first.
    pub flexible: bool,
}

impl Definition for Survival<'_> {
    fn properties(&self) -> Properties {
        let (noise, shared) = if self.flexible { (1, OUTPUTS - 2) } else { (0, 0) };
        Properties {
            outputs: Outputs { mean: 1, noise, shared },
            support: Support::Durations,
            link: Link::Survival(*self.curve),
            loss: None,
            baseline: Likelihood::Survival { curve: *self.curve, flexible: false },
        }
    }

    fn log_density(&self, outputs: &[f64], Observed { y, .. }: Observed) -> f64 {
        let (total, slope) = Hazard::new(self.curve, outputs).at(y.abs().ln());
        if y > 0.0 { (slope / y).ln() - total } else { -total }
    }

    fn slopes(&self, runs: Runs) {
        if self.flexible { runs.fill::<OUTPUTS>(*self) } else { runs.fill::<1>(*self) }
    }

    fn constant(&self, _: &Sample) -> Vec<f64> {
        vec![0.0; if self.flexible { OUTPUTS } else { 1 }]
    }

    fn widen(&self, biases: &mut [f32], _: &mut [f32], amount: f32) {
        biases.iter_mut().skip(1).take(1).for_each(|steepness| *steepness -= amount);
    }

    fn marginal(&self, _: f64) -> Box<dyn Marginal> {
        Durations::boxed(*self.curve)
    }

    fn is_valid(&self) -> bool {
        self.curve.is_valid()
    }
}

/// For durations within the curve's range, as those of training are.
impl<const N: usize> RowSlope<N> for Survival<'_> {
    #[inline(always)]
    fn at(&self, outputs: [f32; N], y: f32) -> [f32; N] {
        let bounded = |at: usize| if at < N { clamp(outputs[at], -OUTPUT, OUTPUT) } else { 0.0 };
        let (Curve { points, slopes, level }, log, event) = (self.curve, ln(y.abs()), f32::from(y > 0.0));
        let (steepness, mut found) = (exp(bounded(1)), [0.0; OUTPUTS]);
        let mut rise = -steepness * squarable(outputs[0]);
        for piece in 0..PIECES {
            let (start, end) = (points[piece], points[piece + 1]);
            let reached = at_most(if piece == 0 { log } else { at_least(log, start) }, end);
            let width = reached - if piece < PIECES / 2 { end } else { start };
            found[3 + piece] = steepness * slopes[piece] * exp(SLOPE_SHARE * bounded(3 + piece)) * width;
            rise += found[3 + piece];
        }
        let rise = clamp(rise, -HEIGHT - level, HEIGHT - level);
        let share = sigmoid(bounded(2) + FRAILTY_ODDS);
        let frailty = MOST_FRAILTY * share;
        // Smaller slopes would turn subnormal, and so slow, on their way back through a network.
        let odds = frailty * exp(at_least(level + rise, -30.0));
        let push = (1.0 / frailty + event) * (odds / (1.0 + odds));
        let to_height = push - event;
        found[0] = -steepness * to_height;
        found[1] = rise * to_height - event;
        found[2] = (1.0 - share) * (push - ln_1p(odds) / frailty);
        let within = at_most(log, points[PIECES]);
        for piece in 0..PIECES {
            let is_here = (piece == 0 || points[piece] < within) & (within <= points[piece + 1]);
            found[3 + piece] = SLOPE_SHARE * (found[3 + piece] * to_height - event * f32::from(is_here));
        }
        array::from_fn(|output| found[output])
    }
}
