//! From a network's outputs to the distribution of a duration.
//!
//! A row survives to t with the probability (1 + θe^z)^(−1/θ), where z = e^s (h(ln t) − f) + z₀. The first output f
//! delays the event, and the second s lets curves cross. The rest are shared: θ, which leads from proportional hazards
//! at 0 to proportional odds at 1, and the slopes of the piecewise-linear h. Past the longest duration in training,
//! the hazard stays as it was there.

mod curve;

use std::array;

pub use self::curve::Curve;
use super::special::probability;

/// The pieces of a curve.
pub(super) const PIECES: usize = 8;
/// θ with its output at zero, the most that it can be, and the log odds of the one as a share of the other.
const USUAL_FRAILTY: f64 = 0.5;
pub(super) const MOST_FRAILTY: f32 = 2.0;
pub(super) const FRAILTY_ODDS: f32 = -1.098_612_3;
/// An output changes a log slope by this share of itself, so that a slope stays near the table's own.
pub(super) const SLOPE_SHARE: f32 = 0.25;
/// The bounds on every output but the first, and on z.
pub(super) const OUTPUT: f32 = 8.0;
pub(super) const HEIGHT: f32 = 60.0;

/// The distribution of one row's duration in one draw.
pub(crate) struct Hazard {
    points: [f64; PIECES + 1],
    /// Those of z, and its value at each point.
    slopes: [f64; PIECES],
    heights: [f64; PIECES + 1],
    frailty: f64,
}

impl Hazard {
    /// Outputs that are missing count as zero.
    pub(crate) fn new(curve: &Curve, outputs: &[f64]) -> Self {
        let bounded =
            |at: usize| outputs.get(at).map_or(0.0, |it| it.max((-OUTPUT).into()).min(OUTPUT.into()));
        let (points, steepness) = (curve.points.map(f64::from), bounded(1).exp());
        let slopes: [f64; PIECES] = array::from_fn(|piece| {
            steepness * f64::from(curve.slopes[piece]) * (f64::from(SLOPE_SHARE) * bounded(3 + piece)).exp()
        });
        let rise = |piece: usize| slopes[piece] * (points[piece + 1] - points[piece]);
        let mut heights = [f64::from(curve.level)
            - steepness * outputs[0]
            - (0..PIECES / 2).map(rise).sum::<f64>(); PIECES + 1];
        (0..PIECES).for_each(|piece| heights[piece + 1] = heights[piece] + rise(piece));
        let frailty = f64::from(MOST_FRAILTY) * probability(bounded(2) + f64::from(FRAILTY_ODDS));
        Self { points, slopes, heights, frailty }
    }

    /// The cumulative hazard at the log duration `log`, and its slope in that.
    pub(crate) fn at(&self, log: f64) -> (f64, f64) {
        let within = log.min(self.points[PIECES]);
        let piece = self.points[1..PIECES].partition_point(|&point| point < within);
        let height = self.heights[piece] + self.slopes[piece] * (within - self.points[piece]);
        let odds = self.frailty * height.clamp((-HEIGHT).into(), HEIGHT.into()).exp();
        let (total, slope) =
            (odds.ln_1p() / self.frailty, self.slopes[piece] * odds / (1.0 + odds) / self.frailty);
        let beyond = if log > within { slope * (log - within).exp_m1() } else { 0.0 };
        (total + beyond, slope + beyond)
    }

    /// The log of the median duration.
    pub(crate) fn log_median(&self) -> f64 {
        let half = std::f64::consts::LN_2;
        let height = ((self.frailty * half).exp_m1() / self.frailty).ln();
        if height > self.heights[PIECES] {
            let (total, slope) = self.at(self.points[PIECES]);
            return self.points[PIECES] + ((half - total) / slope).ln_1p();
        }
        let piece = self.heights[1..PIECES].partition_point(|&other| other < height);
        self.points[piece] + (height - self.heights[piece]) / self.slopes[piece]
    }
}
