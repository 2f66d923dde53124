//! Finding a quantile by Newton's method, kept safe by a bracket.

use crate::base::standard_normal;

/// A distribution at one point.
#[derive(Clone, Copy)]
pub(super) struct Point {
    /// The normal score of its cdf.
    pub(super) score: f64,
    pub(super) density: f64,
}

/// The point at which `at` has the given score. `scale` is roughly the distance per unit of score.
///
/// The score is a straight line in x for one Gaussian, and nearly so for most mixtures: three steps are usual.
pub(super) fn solve(score: f64, start: f64, scale: f64, at: impl Fn(f64) -> Point) -> f64 {
    let (mut low, mut high) = (f64::NEG_INFINITY, f64::INFINITY);
    let (mut x, mut reach, mut last_miss) = (start, 2.0 * scale, f64::INFINITY);
    for _ in 0..200 {
        let point = at(x);
        let miss = score - point.score;
        *(if miss > 0.0 { &mut low } else { &mut high }) = x;
        let step = miss * standard_normal::density(point.score) / point.density;
        let newton = x + step.clamp(-reach, reach);
        let inside = low <= newton && newton <= high;
        if miss.abs() < 1e-3 && inside && step.abs() < 0.01 * scale {
            return newton;
        }
        let next = if inside && newton != x && miss.abs() < 0.7 * last_miss {
            newton
        } else if (high - low).is_finite() {
            0.5 * (low + high)
        } else {
            x + reach.copysign(miss)
        };
        if next == x || high - low < 1e-9 * scale {
            break;
        }
        reach = reach.max(2.0 * (next - x).abs());
        (x, last_miss) = (next, miss.abs());
    }
    x
}
