//! A quadratic in place of each row's loss, under which effects of time integrate out.

use super::{
    cells::Cells,
    losses::{Losses, on_link},
    process::Reading,
};

/// A curvature at one row is a secant over this share of its output.
const NEAR: f32 = 1e-3;
/// How far from its best output a row is taken to be if it has none, as a class or a count of zero has.
const FAR: f32 = 4.0;

/// Each list has an entry for each row.
pub(super) struct Quadratic {
    slopes: Vec<f64>,
    curvatures: Vec<f64>,
}

impl Quadratic {
    /// That in `output`, with the slope of the loss where it stands. Where the loss flattens, as at an outlier, its
    /// curvature is that of reweighted least squares.
    ///
    /// At the `start`, it is that about each row's best output instead. Otherwise a series that lies far from the others
    /// would pass for a run of outliers, and never be fitted.
    pub fn new(losses: &Losses, output: usize, start: bool) -> Self {
        let (present, direction) = (losses.outputs.column(output), &[(output, 1.0)]);
        let gap =
            |row: usize| on_link(losses.data, &losses.head, output, row).map(|best| best - present[row]);
        let gaps: Vec<Option<f32>> = (0..present.len()).map(gap).collect();
        let leap = |row: usize| if start { gaps[row].unwrap_or(0.0) } else { 0.0 };
        let reach = |row: usize| NEAR * (1.0 + (present[row] + leap(row)).abs());
        let (slopes, nearby) =
            (losses.slopes(direction, leap), losses.slopes(direction, |row| leap(row) + reach(row)));
        let of_row = |row: usize| {
            let pull = slopes[row].abs();
            // Under skewed noise a row pulls even at its own value, which must not make it seem precise.
            let distance = gaps[row].map_or(FAR, |gap| (gap - leap(row)).abs().max((FAR / pull).min(1.0)));
            let curvature = ((nearby[row] - slopes[row]) / reach(row)).max(pull / distance);
            (f64::from(slopes[row] - curvature * leap(row)), f64::from(curvature))
        };
        let (slopes, curvatures) = (0..present.len()).map(of_row).unzip();
        Self { slopes, curvatures }
    }

    /// What it says of an effect on each of `cells`, which now has the value `effect(cell)`.
    pub fn readings(&self, cells: &Cells, effect: impl Fn(usize) -> f32) -> Vec<Reading> {
        let [slopes, precisions] = [&self.slopes, &self.curvatures].map(|it| cells.sums(it.iter().copied()));
        let reading = |cell: usize| {
            let precision = precisions[cell].max(1e-12);
            Reading { value: f64::from(effect(cell)) - slopes[cell] / precision, precision }
        };
        (0..cells.count()).map(reading).collect()
    }

    /// Follows the effects of `cells` from `old` to `new`.
    pub fn follow(&mut self, cells: &Cells, old: &[f32], new: &[f32]) {
        for ((slope, curvature), &cell) in self.slopes.iter_mut().zip(&self.curvatures).zip(&cells.owners) {
            *slope += curvature * f64::from(new[cell as usize] - old[cell as usize]);
        }
    }
}
