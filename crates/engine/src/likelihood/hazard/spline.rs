//! A row's z in single precision, in loops that vectorise. [`Hazard`](super::Hazard) is the plain version.

use std::array::from_fn;

use super::{Curve, FIRST_SLOPE, FRAILTY_ODDS, HEIGHT, MOST_FRAILTY, OUTPUT, OUTPUTS, PIECES, SLOPE_SHARE};
use crate::{
    base::{
        math::{at_least, clamp, exp, ln, ln_1p, sigmoid},
        simd::vectorised,
    },
    likelihood::special::squarable,
};

/// Where Gauss's two nodes lie in an interval.
const NODES: [f32; 2] = [0.211_324_87, 0.788_675_1];

/// What all rows share.
#[derive(Clone, Copy)]
pub(in crate::likelihood) struct Spline {
    pub curve: Curve,
    centres: [f32; PIECES],
    /// The [`areas`](Self::areas) at the curve's middle point.
    anchors: [f32; PIECES],
}

/// One row's outputs, as the model reads them.
pub(in crate::likelihood) struct Row {
    pub delay: f32,
    pub steepness: f32,
    /// θ as a share of the most that it can be.
    pub frailty: f32,
    pub stretch: f32,
    /// That of h at each centre.
    pub slopes: [f32; PIECES],
}

/// The curve h at one log duration of a row.
pub(in crate::likelihood) struct Place {
    /// z less its level.
    pub rise: f32,
    /// What each of the row's slopes adds to h, and to its slope.
    pub areas: [f32; PIECES],
    pub hats: [f32; PIECES],
    /// The second derivative.
    pub bend: f32,
    /// θe^z
    pub odds: f32,
}

impl Spline {
    pub fn new(curve: &Curve) -> Self {
        let spline = Self { curve: *curve, centres: curve.centres(), anchors: [0.0; PIECES] };
        Self { anchors: spline.areas(curve.points[PIECES / 2]).0, ..spline }
    }

    /// With a single output, the rest count as zero and nothing is stretched.
    #[inline(always)]
    pub fn row<const N: usize>(&self, outputs: [f32; N]) -> Row {
        let bounded = |at: usize| if at < N { clamp(outputs[at], -OUTPUT, OUTPUT) } else { 0.0 };
        let mut slopes = self.curve.slopes;
        for (piece, slope) in slopes.iter_mut().enumerate() {
            *slope *= exp(SLOPE_SHARE * bounded(FIRST_SLOPE + piece));
        }
        Row {
            delay: squarable(outputs[0]),
            steepness: exp(bounded(1)),
            frailty: sigmoid(bounded(2) + FRAILTY_ODDS),
            stretch: if N > 1 { sigmoid(bounded(3)) } else { 0.0 },
            slopes,
        }
    }

    /// For the hat function on each centre: its integral up to `log`, its value, and its slope.
    #[inline(always)]
    fn areas(&self, log: f32) -> ([f32; PIECES], [f32; PIECES], [f32; PIECES]) {
        let [mut areas, mut hats, mut bends] = [[0.0; PIECES]; 3];
        (areas[0], hats[0]) = (log, 1.0);
        // Each ramp hands over from one hat to the next.
        for next in 1..PIECES {
            let (start, end) = (self.centres[next - 1], self.centres[next]);
            let ramp = clamp((log - start) * (end - start).recip(), 0.0, 1.0);
            let area = 0.5 * (end - start) * ramp * ramp + at_least(log - end, 0.0);
            let bend = if (start < log) & (log <= end) { (end - start).recip() } else { 0.0 };
            (areas[next], hats[next], bends[next]) = (area, ramp, bend);
            areas[next - 1] -= area;
            hats[next - 1] -= ramp;
            bends[next - 1] -= bend;
        }
        (areas, hats, bends)
    }

    /// For a log duration within the curve's range.
    #[inline(always)]
    pub fn place(&self, row: &Row, log: f32) -> Place {
        let (mut areas, mut hats, bends) = self.areas(log - row.stretch * row.delay * self.curve.reach());
        let (mut height, mut bend, level) = ((row.stretch - 1.0) * row.delay, 0.0, self.curve.level);
        for piece in 0..PIECES {
            areas[piece] = (areas[piece] - self.anchors[piece]) * row.slopes[piece];
            hats[piece] *= row.slopes[piece];
            (height, bend) = (height + areas[piece], bend + bends[piece] * row.slopes[piece]);
        }
        let rise = clamp(row.steepness * height, -HEIGHT - level, HEIGHT - level);
        // Smaller slopes would turn subnormal, and so slow, on their way back through a network.
        let odds = MOST_FRAILTY * row.frailty * exp(at_least(level + rise, -30.0));
        Place { rise, areas, hats, bend, odds }
    }

    /// The mean of the duration, cut off at the longest in training. Gauss's rule on each piece approximates it.
    pub fn restricted_mean(&self, outputs: &[f64]) -> f64 {
        if outputs.iter().any(|output| output.is_nan()) {
            return f64::NAN;
        }
        let mean = vectorised(
            #[inline(always)]
            || {
                let row = match outputs {
                    &[delay] => self.row([delay as f32]),
                    _ => self.row::<OUTPUTS>(from_fn(|output| outputs[output] as f32)),
                };
                let mut ends = [0.0; PIECES + 1];
                ends.iter_mut().zip(self.curve.points).skip(1).for_each(|(end, log)| *end = exp(log));
                let mut areas = [[0.0; PIECES]; NODES.len()];
                for (areas, node) in areas.iter_mut().zip(NODES) {
                    for piece in 0..PIECES {
                        let width = ends[piece + 1] - ends[piece];
                        let odds = self.place(&row, ln(ends[piece] + node * width)).odds;
                        let total = ln_1p(odds) / (MOST_FRAILTY * row.frailty);
                        areas[piece] = 0.5 * width * exp(at_least(-total, -60.0));
                    }
                }
                areas.as_flattened().iter().sum::<f32>()
            },
        );
        mean.into()
    }
}
