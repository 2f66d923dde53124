//! The continuous ranked probability score: the integral over x of (cdf(x) − [x ≥ y])².

use crate::base::sort::sortable;

/// For whole numbers, nearly all of whose mass lies in `low..=high`.
pub(super) fn by_sum(cdf: impl Fn(f64) -> f64, low: f64, high: f64, y: f64) -> f64 {
    let inside = (0..=(high - low) as usize).map(|step| {
        let x = low + step as f64;
        // The share of the cell from x to x + 1 that lies below y.
        let (level, below) = (cdf(x), (y - x).clamp(0.0, 1.0));
        below * level * level + (1.0 - below) * (1.0 - level).powi(2)
    });
    inside.sum::<f64>() + (low - y).max(0.0) + (y - high - 1.0).max(0.0)
}

/// For a distribution with the median `middle`, nearly all of whose mass lies in `low..=high`.
pub(super) fn by_quadrature(cdf: impl Fn(f64) -> f64, [low, middle, high]: [f64; 3], y: f64) -> f64 {
    let mut cuts = [low, middle, high, y.max(low).min(high)];
    cuts.sort_by(f64::total_cmp);
    let levels = cuts.map(&cdf);
    let piece = |at: usize| {
        let step = f64::from(cuts[at] >= y);
        let half = cdf(0.5 * (cuts[at] + cuts[at + 1]));
        Piece {
            start: cuts[at],
            width: cuts[at + 1] - cuts[at],
            levels: [levels[at], half, levels[at + 1]],
            step,
        }
    };
    let mut pieces: Vec<Halves> = (0..3).map(|at| piece(at).halve(&cdf)).collect();
    let outside = (low - y).max(0.0) + (y - high).max(0.0);
    let total = |pieces: &[Halves]| outside + pieces.iter().map(Halves::area).sum::<f64>();
    // Simpson's rule, always refining the piece that is least sure.
    while pieces.len() < 100 && pieces.iter().map(|piece| piece.error).sum::<f64>() > 2e-3 * total(&pieces) {
        pieces.sort_by_cached_key(|it| sortable(it.error));
        let worst = pieces.pop().into_iter().flat_map(|worst| worst.halves);
        pieces.extend(worst.map(|half| half.halve(&cdf)));
    }
    total(&pieces)
}

/// A stretch of x that lies on one side of y.
struct Piece {
    start: f64,
    width: f64,
    /// The cdf at its start, middle and end.
    levels: [f64; 3],
    /// 1 above y and 0 below it.
    step: f64,
}

struct Halves {
    halves: [Piece; 2],
    error: f64,
}

impl Piece {
    fn area(&self) -> f64 {
        let [start, middle, end] = self.levels.map(|level| (level - self.step).powi(2));
        self.width * (start + 4.0 * middle + end) / 6.0
    }

    fn halve(self, cdf: impl Fn(f64) -> f64) -> Halves {
        let width = 0.5 * self.width;
        let halves = [0, 1].map(|half| {
            let start = self.start + half as f64 * width;
            let levels = [self.levels[half], cdf(start + 0.5 * width), self.levels[half + 1]];
            Self { start, width, levels, step: self.step }
        });
        Halves { error: (halves[0].area() + halves[1].area() - self.area()).abs(), halves }
    }
}

impl Halves {
    fn area(&self) -> f64 {
        self.halves.iter().map(Piece::area).sum()
    }
}
