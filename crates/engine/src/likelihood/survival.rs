//! Durations that may be censored. The target is the duration, with a minus sign if the event had yet to happen.

use std::array;

use super::{
    batch::{RowSlope, Runs},
    definition::*,
    hazard::{Curve, FIRST_SLOPE, Hazard, MOST_FRAILTY, OUTPUTS, PIECES, SLOPE_SHARE, Spline},
    marginal::Durations,
};
use crate::base::math::{at_least, ln, ln_1p};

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
        let spline = Spline::new(self.curve);
        if self.flexible { runs.fill::<OUTPUTS>(spline) } else { runs.fill::<1>(spline) }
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
impl<const N: usize> RowSlope<N> for Spline {
    #[inline(always)]
    fn at(&self, outputs: [f32; N], y: f32) -> [f32; N] {
        let (row, event, mut found) = (self.row(outputs), f32::from(y > 0.0), [0.0; OUTPUTS]);
        let (place, frailty) = (self.place(&row, ln(y.abs())), MOST_FRAILTY * row.frailty);
        let slope = at_least(place.hats.iter().sum(), f32::MIN_POSITIVE);
        let push = (1.0 / frailty + event) * (place.odds / (1.0 + place.odds));
        let to_height = row.steepness * (push - event);
        // A delay may lower z, or read the curve at an earlier time.
        let [to_lowering, to_stretching] =
            [-to_height, self.reach() * (event * place.bend / slope - to_height * slope)];
        found[0] = to_lowering + row.stretch * (to_stretching - to_lowering);
        found[1] = place.rise * (push - event) - event;
        found[2] = (1.0 - row.frailty) * (push - ln_1p(place.odds) / frailty);
        found[3] = row.stretch * (1.0 - row.stretch) * row.delay * (to_stretching - to_lowering);
        for piece in 0..PIECES {
            found[FIRST_SLOPE + piece] =
                SLOPE_SHARE * (place.areas[piece] * to_height - event * place.hats[piece] / slope);
        }
        array::from_fn(|output| found[output])
    }
}
