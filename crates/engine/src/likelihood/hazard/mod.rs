//! From a network's outputs to the distribution of a duration.
//!
//! A row survives to t with the probability (1 + θe^z)^(−1/θ), where z = e^s (h(ln t − a r f) − (1 − a) f) + z₀. The
//! first output f delays the event, and the second s lets curves cross. The rest are shared: θ, which leads from
//! proportional hazards at 0 to proportional odds at 1, the share a of a delay that stretches time, and the slopes of
//! h. Past the longest duration in training, the hazard stays as it was there.

mod curve;
mod spline;

use std::array;

pub use self::curve::Curve;
pub(super) use self::spline::{Row, Spline};
use super::special::probability;

/// The pieces of a curve.
pub(super) const PIECES: usize = 8;
/// The output of the first piece's slope, and how many outputs there are.
pub(super) const FIRST_SLOPE: usize = 4;
pub(super) const OUTPUTS: usize = FIRST_SLOPE + PIECES;
/// θ with its output at zero, the most that it can be, and the log odds of the one as a share of the other.
const USUAL_FRAILTY: f64 = 0.5;
pub(super) const MOST_FRAILTY: f32 = 2.0;
const FRAILTY_ODDS: f32 = -1.098_612_3;
/// An output changes a log slope by this share of itself, so that a slope stays near the table's own.
pub(super) const SLOPE_SHARE: f32 = 0.25;
/// The bounds on every output but the first, and on z.
const OUTPUT: f32 = 8.0;
const HEIGHT: f32 = 60.0;

/// The distribution of one row's duration in one draw.
pub(crate) struct Hazard {
    /// Log durations, with the slope of z and its value at each. The slope is linear between them, and level outside.
    centres: [f64; PIECES],
    slopes: [f64; PIECES],
    heights: [f64; PIECES],
    longest: f64,
    frailty: f64,
}

impl Hazard {
    /// With a single output, the rest count as zero and nothing is stretched.
    pub(crate) fn new(curve: &Curve, outputs: &[f64]) -> Self {
        let bounded =
            |at: usize| outputs.get(at).map_or(0.0, |it| it.max((-OUTPUT).into()).min(OUTPUT.into()));
        let (centres, steepness) = (curve.centres().map(f64::from), bounded(1).exp());
        let slopes: [f64; PIECES] = array::from_fn(|piece| {
            let factor = (f64::from(SLOPE_SHARE) * bounded(FIRST_SLOPE + piece)).exp();
            steepness * f64::from(curve.slopes[piece]) * factor
        });
        let mut heights = [0.0; PIECES];
        for next in 1..PIECES {
            let slope = (slopes[next - 1] + slopes[next]) / 2.0;
            heights[next] = heights[next - 1] + slope * (centres[next] - centres[next - 1]);
        }
        let frailty = f64::from(MOST_FRAILTY) * probability(bounded(2) + f64::from(FRAILTY_ODDS));
        let usual = Self { centres, slopes, heights, longest: curve.points[PIECES].into(), frailty };
        let stretch = if outputs.len() > 1 { probability(bounded(3)) } else { 0.0 };
        let level = f64::from(curve.level) - usual.height(curve.points[PIECES / 2].into()).0;
        Self {
            centres: centres.map(|centre| centre + stretch * outputs[0] * f64::from(curve.reach())),
            heights: heights.map(|height| height + level - steepness * (1.0 - stretch) * outputs[0]),
            ..usual
        }
    }

    /// The centre to go on from, given how many lie `below`, and the second derivative from there.
    fn start(&self, below: usize) -> (usize, f64) {
        let change = |of: &[f64; PIECES]| of[below] - of[below - 1];
        let bend =
            if (1..PIECES).contains(&below) { change(&self.slopes) / change(&self.centres) } else { 0.0 };
        (below.saturating_sub(1), bend)
    }

    /// z at the log duration `log`, and its slope in that.
    fn height(&self, log: f64) -> (f64, f64) {
        let (from, bend) = self.start(self.centres.partition_point(|&centre| centre < log));
        let (gap, slope) = (log - self.centres[from], self.slopes[from]);
        (self.heights[from] + gap * (slope + bend * gap / 2.0), slope + bend * gap)
    }

    /// The cumulative hazard at the log duration `log`, and its slope in that.
    pub(crate) fn at(&self, log: f64) -> (f64, f64) {
        let within = log.min(self.longest);
        let (height, slope) = self.height(within);
        let odds = self.frailty * height.clamp((-HEIGHT).into(), HEIGHT.into()).exp();
        let (total, slope) = (odds.ln_1p() / self.frailty, slope * odds / (1.0 + odds) / self.frailty);
        let beyond = if log > within { slope * (log - within).exp_m1() } else { 0.0 };
        (total + beyond, slope + beyond)
    }

    /// The log of the median duration.
    pub(crate) fn log_median(&self) -> f64 {
        let half = std::f64::consts::LN_2;
        let (total, slope) = self.at(self.longest);
        if total < half {
            return self.longest + ((half - total) / slope).ln_1p();
        }
        let height = ((self.frailty * half).exp_m1() / self.frailty).ln();
        let (from, bend) = self.start(self.heights.partition_point(|&other| other < height));
        let (rise, slope) = (height - self.heights[from], self.slopes[from]);
        self.centres[from] + 2.0 * rise / (slope + (slope * slope + 2.0 * bend * rise).max(0.0).sqrt())
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::random::random;

    #[test]
    fn the_median_and_the_restricted_mean_are_those_of_the_curve() {
        let random = &mut random(1, 0);
        let curve = Curve::new((0..200).map(|_| (random.random_range(0.02..3.0), 1.0)).collect(), 0.01);
        let (longest, surviving) = (curve.range().1, |it: &Hazard, log: f64| (-it.at(log).0).exp());
        // The last row mostly outlasts the curve.
        for delay in [-2.0, 0.0, 1.0, 4.0] {
            let mut outputs: Vec<f64> = (0..OUTPUTS).map(|_| random.random_range(-0.5..0.5)).collect();
            outputs[0] = delay;
            let hazard = Hazard::new(&curve, &outputs);
            assert!((surviving(&hazard, hazard.log_median()) - 0.5).abs() < 1e-9, "{delay}");
            let times = (0..10_000).map(|step| longest * (f64::from(step) + 0.5) / 1e4);
            let area: f64 = times.map(|time| surviving(&hazard, time.ln()) * longest / 1e4).sum();
            let found = Spline::new(&curve).restricted_mean(&outputs);
            assert!((found / area - 1.0).abs() < 0.005, "{found} for {area}");
        }
    }
}
