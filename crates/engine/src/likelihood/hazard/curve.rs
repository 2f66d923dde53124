//! The survival curve of a whole table, from which every row's own is a departure.

use serde::{Deserialize, Serialize};

use super::{PIECES, USUAL_FRAILTY};
use crate::base::math::at_least;

/// The shares of the events at which the pieces meet.
const JOINTS: [f64; PIECES - 1] = [0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95];
/// A piece with this many events has a slope halfway between its own and the whole curve's.
const DOUBTFUL_EVENTS: f64 = 5.0;
/// A step counts if the median duration has no more than this many.
const COARSE: f64 = 30.0;
const LEAST_GAP: f32 = 0.01;

/// About the log of the cumulative hazard, against the log duration.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// The logs of a duration before the first, of those at which the pieces meet, and of the longest.
    pub points: [f32; PIECES + 1],
    /// That of each piece.
    pub slopes: [f32; PIECES],
    /// Its height at the middle point.
    pub level: f32,
    /// Where durations are recorded coarsely, the gap between them, and else zero.
    pub step: f32,
    /// What a duration of zero is read as, if there is any, and else zero.
    pub zero: f32,
}

impl Curve {
    /// The curve through the Nelson–Aalen estimate. Each of `rows` is a duration, negative if it is censored, and
    /// its weight. None is shorter than `first`, and there is an event.
    pub fn new(mut rows: Vec<(f64, f64)>, first: f64) -> Self {
        rows.sort_by(|a, b| {
            a.0.abs().total_cmp(&b.0.abs()).then(a.0.total_cmp(&b.0)).then(a.1.total_cmp(&b.1))
        });
        let step = coarse_step(&rows, first);
        // At each time with an event: its log, and the events and the cumulative hazard so far.
        let (mut steps, mut at_risk) = (Vec::new(), rows.iter().map(|row| row.1).sum::<f64>());
        let (mut events, mut hazard) = (0.0, 0.0);
        for ties in rows.chunk_by(|a, b| a.0.abs() == b.0.abs()) {
            let (own, all) = ties.iter().fold((0.0, 0.0), |sums, &(y, weight)| {
                (sums.0 + weight * f64::from(y > 0.0), sums.1 + weight)
            });
            (events, hazard) = (events + own, hazard + own / at_risk.max(all));
            steps.extend((own > 0.0).then_some([ties[0].0.abs().ln(), events, hazard]));
            at_risk -= all;
        }
        let end = [rows[rows.len() - 1].0.abs().ln(), events, hazard];
        let mut points = [end; PIECES + 1];
        points[0] = [first.ln(), 0.0, 0.5 * steps[0][2]];
        for (point, share) in points[1..].iter_mut().zip(JOINTS) {
            if let [[before, events, hazard], [after, ..], ..] =
                steps[steps.partition_point(|it| it[1] < share * events)..]
            {
                // With a step, tied events lie before their time. Without one they lie about it.
                *point = [if step > 0.0 { before } else { 0.5 * (before + after) }, events, hazard];
            }
        }
        let height = |point: &[f64; 3]| ((USUAL_FRAILTY * point[2]).exp_m1() / USUAL_FRAILTY).ln();
        let slope = |from: &[f64; 3], to: &[f64; 3]| (height(to) - height(from)) / (to[0] - from[0]);
        let whole = Some(slope(&points[0], &end)).filter(|it| it.is_normal()).unwrap_or(1.0);
        let slopes = std::array::from_fn(|piece| {
            let (own, events) =
                (slope(&points[piece], &points[piece + 1]), points[piece + 1][1] - points[piece][1]);
            let trust = events / (events + DOUBTFUL_EVENTS);
            (if own.is_normal() { whole * (own / whole).powf(trust) } else { whole }) as f32
        });
        Self {
            points: points.map(|point| point[0] as f32),
            slopes,
            level: height(&points[PIECES / 2]) as f32,
            step: step as f32,
            zero: if rows[0].0.abs() <= first { first as f32 } else { 0.0 },
        }
    }

    /// The time after which an event lay that was recorded at this `duration`, where there is a step.
    #[inline(always)]
    pub(in crate::likelihood) fn before(&self, duration: f32) -> f32 {
        // The margin is for rounding.
        let earlier = if duration > 1.01 * self.step { duration - self.step } else { 0.0 };
        if duration > 1.01 * self.zero { at_least(earlier, self.zero) } else { 0.0 }
    }

    /// The shortest duration that it tells from zero, and the longest that it has seen.
    pub fn range(&self) -> (f64, f64) {
        (f64::from(self.points[0]).exp(), f64::from(self.points[PIECES]).exp())
    }

    /// The middle of each piece, where it has its slope. They are kept apart, since ties can leave a piece no width.
    pub(super) fn centres(&self) -> [f32; PIECES] {
        let mut last = f32::MIN;
        std::array::from_fn(|piece| {
            last = (last + LEAST_GAP).max((self.points[piece] + self.points[piece + 1]) / 2.0);
            last
        })
    }

    /// The change in the log duration that raises it by 1, at its middle.
    #[inline(always)]
    pub(in crate::likelihood) fn reach(&self) -> f32 {
        2.0 / (self.slopes[PIECES / 2 - 1] + self.slopes[PIECES / 2])
    }

    pub(crate) fn is_valid(&self) -> bool {
        self.points.iter().chain([&self.level]).all(|it| it.is_finite())
            && self.points.is_sorted()
            && [self.step, self.zero].iter().all(|it| (0.0..f32::MAX).contains(it))
            && self.slopes.iter().all(|&slope| slope.is_normal() && slope > 0.0)
    }
}

/// The least gap between the usual times of an event among sorted `rows`, if that is coarse, and else zero.
fn coarse_step(rows: &[(f64, f64)], first: f64) -> f64 {
    let events: Vec<f64> = rows.iter().map(|row| row.0).filter(|&time| time > first).collect();
    let most = events.chunk_by(f64::eq).map(<[f64]>::len).max().unwrap_or(0);
    // A few events off the grid do not make it finer.
    let usual: Vec<&[f64]> = events.chunk_by(f64::eq).filter(|ties| 20 * ties.len() >= most).collect();
    let on_grid: usize = usual.iter().map(|ties| ties.len()).sum();
    if events.is_empty() || on_grid < 2 * usual.len() || 5 * on_grid < 4 * events.len() {
        return 0.0;
    }
    let step = usual.windows(2).map(|pair| pair[1][0] - pair[0][0]).fold(usual[0][0], f64::min);
    if events[events.len() / 2] <= COARSE * step { step } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_events_that_are_tied_on_a_coarse_grid_have_a_step() {
        let step = |time: fn(f64) -> f64| {
            Curve::new((0..400).map(|row| (time(row.into()), 1.0)).collect(), 0.1).step
        };
        assert_eq!(step(|row| 2.0 + row % 4.0), 1.0);
        assert_eq!(step(|row| if row < 3.0 { 2.1 + row / 7.0 } else { 2.0 + row % 4.0 }), 1.0);
        assert_eq!(step(|row| if row < 200.0 { -1.0 - row / 99.0 } else { 2.0 + row % 4.0 }), 1.0);
        assert_eq!(step(|row| 1.0 + row), 0.0);
        assert_eq!(step(|row| 1.0 + row % 100.0), 0.0);
        assert_eq!(step(|row| if row < 200.0 { 1.0 + row / 99.0 } else { 5.0 }), 0.0);
    }
}
