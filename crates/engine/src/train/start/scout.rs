//! Looks in the residuals for columns that the network has not got, since a closed gate seldom opens by chance.

use std::ops::Range;

use crate::{
    base::data::{Data, InputKind, Matrix},
    likelihood::{self, Heads, Likelihood},
};

/// The most multiply-adds that one search for pairs may take.
const PAIR_WORK: usize = 600_000_000;

/// How strongly a column goes with the residuals, as the square of a z-score.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ZScores {
    pub(super) mean: f32,
    pub(super) noise: f32,
}

/// The centred slopes of the loss on some rows.
pub(super) struct Residuals<'a> {
    data: &'a Data,
    rows: Range<usize>,
    /// One for each output that decides a mean, and one for the spread of each head that has one.
    means: Vec<Vec<f32>>,
    noises: Vec<Vec<f32>>,
}

impl<'a> Residuals<'a> {
    /// The residuals of a network with these `outputs` on `rows`.
    pub(super) fn new(data: &'a Data, heads: &[Likelihood], rows: Range<usize>, outputs: &Matrix) -> Self {
        let slopes = likelihood::slopes_at(heads, data, rows.clone(), outputs);
        let (heads, of) = (Heads::new(heads), |output| standardised(slopes.column(output)));
        let means = heads.means().map(of).collect();
        let noises = heads.iter().flat_map(|head| head.noises.take(1)).map(of).collect();
        Self { data, rows, means, noises }
    }

    /// The evidence for each column on its own: a trend, a bend, or a difference between categories.
    pub(super) fn single_columns(&self) -> Vec<ZScores> {
        let mut evidence = vec![ZScores::default(); self.data.columns()];
        for (at, input) in self.data.inputs.iter().enumerate() {
            let cells = &self.data.x.column(at)[self.rows.clone()];
            let shapes = match input.kind {
                InputKind::Level { .. } => Vec::new(),
                InputKind::Number => vec![standardised(cells)],
                InputKind::Position { .. } => trend_and_bends(cells),
            };
            let strongest = |residuals: &[Vec<f32>]| {
                let strength = |residual: &Vec<f32>| match input.kind {
                    InputKind::Level { levels } => between_levels(cells, levels, residual),
                    _ => (shapes.iter().zip([0.0, 1.0, 2.0]))
                        .map(|(shape, handicap)| z_squared(shape, residual) - handicap)
                        .fold(0.0, f32::max),
                };
                residuals.iter().map(strength).fold(0.0, f32::max)
            };
            let found = &mut evidence[input.column];
            found.mean = found.mean.max(strongest(&self.means));
            found.noise = found.noise.max(strongest(&self.noises));
        }
        evidence
    }

    /// Raises the `evidence` for columns whose product with another goes with the residuals.
    pub(super) fn add_pairs(&self, evidence: &mut [ZScores]) {
        use faer::{Accum, Mat, Par, linalg::matmul::matmul};
        let numbers =
            self.data.inputs.iter().enumerate().filter(|(_, input)| input.kind == InputKind::Number);
        let numbers: Vec<(usize, usize)> = numbers.map(|(at, input)| (at, input.column)).collect();
        let count = numbers.len();
        let rows = self.rows.len().min(PAIR_WORK / (count * count * self.means.len()).max(1));
        if rows < 100 || count < 2 {
            return;
        }
        let mut cells = Mat::<f32>::zeros(rows, count);
        for (column, &(at, _)) in numbers.iter().enumerate() {
            let standard = standardised(&self.data.x.column(at)[self.rows.start..][..rows]);
            cells.col_as_slice_mut(column).copy_from_slice(&standard);
        }
        // There are many more pairs than columns, so a pair needs this much more evidence.
        let handicap = 2.0 * (count as f32).ln();
        let mut sums = Mat::<f32>::zeros(count, count);
        for residual in &self.means {
            let residual = standardised(&residual[..rows]);
            let weighted = Mat::from_fn(rows, count, |row, column| residual[row] * cells[(row, column)]);
            matmul(&mut sums, Accum::Replace, weighted.transpose(), &cells, 1.0, Par::Seq);
            for b in 0..count {
                let size = |a: &usize| sums[(*a, b)].abs();
                let Some(a) = (0..count).filter(|&a| a != b).max_by(|a, c| size(a).total_cmp(&size(c)))
                else {
                    continue;
                };
                let product: Vec<f32> = (0..rows).map(|row| cells[(row, a)] * cells[(row, b)]).collect();
                let found = &mut evidence[numbers[b].1].mean;
                *found = found.max(z_squared(&standardised(&product), &residual) - handicap);
            }
        }
    }
}

/// The sum of `term` over pairs, in eight lanes so that it vectorises.
fn sum(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        (0..8).for_each(|lane| lanes[lane] += term(a[lane], b[lane]));
    }
    lanes.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum::<f32>()
}

fn standardised(values: &[f32]) -> Vec<f32> {
    let count = values.len().max(1) as f32;
    let mean = sum(values, values, |value, _| value) / count;
    let precision = (sum(values, values, |value, _| (value - mean).powi(2)) / count).max(1e-20).powf(-0.5);
    values.iter().map(|value| (value - mean) * precision).collect()
}

/// The first three Legendre polynomials of a uniform input.
fn trend_and_bends(cells: &[f32]) -> Vec<Vec<f32>> {
    let trend = standardised(cells);
    let bend = standardised(&trend.iter().map(|z| z * z).collect::<Vec<_>>());
    let wave = standardised(&trend.iter().map(|z| z * (z * z - 1.8)).collect::<Vec<_>>());
    vec![trend, bend, wave]
}

/// The score test for standardised series. Taking the larger of two variances guards against outliers.
fn z_squared(shape: &[f32], residual: &[f32]) -> f32 {
    let observed = sum(shape, residual, |a, b| a * b * a * b);
    sum(shape, residual, |a, b| a * b).powi(2) / observed.max(shape.len() as f32)
}

/// The chi-squared test of equal means, turned into a z-score by the cube root of Wilson and Hilferty.
fn between_levels(cells: &[f32], levels: usize, residual: &[f32]) -> f32 {
    let mut sums = vec![(0.0f32, 0.0f32); levels];
    for (&cell, &residual) in cells.iter().zip(residual) {
        let (sum, count) = &mut sums[(cell as usize).min(levels - 1)];
        (*sum, *count) = (*sum + residual, *count + 1.0);
    }
    sums.retain(|&(_, count)| count > 0.0);
    let freedom = (sums.len() as f32 - 1.0).max(1.0);
    let statistic: f32 = sums.iter().map(|(sum, count)| sum * sum / count).sum();
    let variance = 2.0 / (9.0 * freedom);
    ((statistic / freedom).cbrt() - 1.0 + variance).max(0.0).powi(2) / variance
}
