//! Durations that may be censored. The target is the duration, with a minus sign if the event had yet to happen.

use std::array;

use super::{
    batch::{RowSlope, Runs},
    definition::*,
    hazard::{Curve, FIRST_SLOPE, Hazard, MOST_FRAILTY, OUTPUTS, PIECES, Row, SLOPE_SHARE, Spline},
    marginal::Durations,
};
use crate::base::math::{at_least, at_most, exp, ln, ln_1p};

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
        let hazard = Hazard::new(self.curve, outputs);
        let (total, slope) = hazard.at(y.abs().ln());
        if y < 0.0 {
            return -total;
        } else if self.curve.step == 0.0 {
            return (slope / y).ln() - total;
        }
        // The mean density over the step. At one time alone, ties would reward a spike.
        let before = f64::from(self.curve.before(y as f32));
        let earlier = if before > 0.0 { hazard.at(before.ln()).0 } else { 0.0 };
        if earlier < total {
            (-(earlier - total).exp_m1() / (y - before)).ln() - earlier
        } else {
            (slope / y).ln() - total
        }
    }

    fn slopes(&self, runs: Runs) {
        let spline = Spline::new(self.curve);
        match (self.flexible, self.curve.step > 0.0) {
            (true, false) => runs.fill::<OUTPUTS>(spline),
            (false, false) => runs.fill::<1>(spline),
            (true, true) => runs.fill::<OUTPUTS>(Stepped(spline)),
            (false, true) => runs.fill::<1>(Stepped(spline)),
        }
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
        let (found, _) = slopes(self, &self.row(outputs), y.abs(), f32::from(y > 0.0));
        array::from_fn(|output| found[output])
    }
}

/// The same where an event lies anywhere in the step before its duration.
#[derive(Clone, Copy)]
struct Stepped(Spline);

impl<const N: usize> RowSlope<N> for Stepped {
    #[inline(always)]
    fn at(&self, outputs: [f32; N], y: f32) -> [f32; N] {
        let (Self(spline), row) = (self, self.0.row(outputs));
        let before = spline.curve.before(y.abs());
        let (late, total) = slopes(spline, &row, y.abs(), 0.0);
        let (early, earlier) = slopes(spline, &row, at_least(before, 1e-6 * y.abs()), 0.0);
        let has_earlier = f32::from(before > 0.0);
        // Rounding can leave nothing between the two.
        let gap = at_most(at_least(total - has_earlier * earlier, 1e-5 * total + 1e-20), 60.0);
        let odds = if gap < 0.03 { gap * (1.0 + gap * (0.5 + gap / 6.0)) } else { exp(gap) - 1.0 };
        let mut found = [0.0; N];
        for (output, found) in found.iter_mut().enumerate() {
            let early = has_earlier * early[output];
            *found = if y > 0.0 { early - (late[output] - early) / odds } else { late[output] };
        }
        found
    }
}

/// The slopes of the loss of a row that lasts to `time` and may have an `event` there, and its cumulative hazard.
#[inline(always)]
fn slopes(spline: &Spline, row: &Row, time: f32, event: f32) -> ([f32; OUTPUTS], f32) {
    let mut found = [0.0; OUTPUTS];
    let (place, frailty) = (spline.place(row, ln(time)), MOST_FRAILTY * row.frailty);
    let slope = at_least(place.hats.iter().sum(), f32::MIN_POSITIVE);
    let push = (1.0 / frailty + event) * (place.odds / (1.0 + place.odds));
    let to_height = row.steepness * (push - event);
    // A delay may lower z, or read the curve at an earlier time.
    let [to_lowering, to_stretching] =
        [-to_height, spline.curve.reach() * (event * place.bend / slope - to_height * slope)];
    found[0] = to_lowering + row.stretch * (to_stretching - to_lowering);
    found[1] = place.rise * (push - event) - event;
    let total = ln_1p(place.odds) / frailty;
    found[2] = (1.0 - row.frailty) * (push - total);
    found[3] = row.stretch * (1.0 - row.stretch) * row.delay * (to_stretching - to_lowering);
    for piece in 0..PIECES {
        found[FIRST_SLOPE + piece] =
            SLOPE_SHARE * (place.areas[piece] * to_height - event * place.hats[piece] / slope);
    }
    (found, total)
}
