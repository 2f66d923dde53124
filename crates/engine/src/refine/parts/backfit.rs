//! A ridge on numbers and on categories of any size, solved one input at a time.

use crate::{
    base::data::{Data, InputKind},
    network::look_up,
    prior::scores,
};

const SWEEPS: usize = 8;

/// For each output and each regressor: a value for each category, or a weight and a shift.
pub(super) type Effects = Vec<Vec<Vec<f64>>>;

/// One input on the rows of a fit.
pub(super) struct Regressor {
    pub input: usize,
    /// The lookup through which a number is read.
    pub knots: Vec<f32>,
    pub cells: Cells,
}

pub(super) enum Cells {
    Codes { codes: Vec<u32>, levels: usize },
    Numbers(Vec<f32>),
}

impl Regressor {
    pub fn new(data: &Data, input: usize, rows: &[usize]) -> Self {
        let (column, kind) = (data.x.column(input), data.inputs[input].kind);
        let is_position = matches!(kind, InputKind::Position { .. });
        let knots = if is_position { scores::normal_scores(data, input) } else { Vec::new() };
        let cells = rows.iter().map(|&row| column[row]);
        let cells = match kind {
            InputKind::Level { levels } => {
                Cells::Codes { codes: cells.map(|it| it as u32).collect(), levels }
            }
            _ => Cells::Numbers(cells.map(|cell| look_up(&knots, cell.into()) as f32).collect()),
        };
        Self { input, knots, cells }
    }

    /// The best effect given the `slopes` without it, which add up to nothing: a value for each category, or a
    /// weight and a shift. It is centred, as a free intercept would make it.
    fn solve(&self, variance: f64, slopes: &[f64], curvatures: &[f64]) -> Vec<f64> {
        let rows = slopes.iter().zip(curvatures);
        match &self.cells {
            Cells::Codes { codes, levels } => {
                let mut sums = vec![[0.0; 2]; *levels];
                for (&code, (slope, curvature)) in codes.iter().zip(rows) {
                    let [own_slope, own_curvature] = &mut sums[code as usize];
                    (*own_slope, *own_curvature) = (*own_slope + slope, *own_curvature + curvature);
                }
                let shrunk =
                    |part: usize| sums.iter().map(|it| it[part] / (1.0 + variance * it[1])).sum::<f64>();
                let shift = shrunk(0) / shrunk(1).max(f64::MIN_POSITIVE);
                sums.iter()
                    .map(|[slope, curvature]| (shift + variance * slope) / (1.0 + variance * curvature))
                    .collect()
            }
            Cells::Numbers(values) => {
                let [mut total, mut sum, mut square, mut along] = [0.0; 4];
                for (value, (slope, curvature)) in values.iter().map(|&it| f64::from(it)).zip(rows) {
                    (total, sum) = (total + curvature, sum + curvature * value);
                    (square, along) = (square + curvature * value * value, along + slope * value);
                }
                let mean = sum / total.max(f64::MIN_POSITIVE);
                let weight = along / (square - mean * sum + 4.0 / variance);
                vec![weight, -weight * mean]
            }
        }
    }

    /// Adds to `slopes` what this much of an `effect` explains.
    fn explain(&self, effect: &[f64], amount: f64, slopes: &mut [f64], curvatures: &[f64]) {
        let rows = slopes.iter_mut().zip(curvatures);
        match &self.cells {
            Cells::Codes { codes, .. } => {
                rows.zip(codes)
                    .for_each(|((slope, by), &code)| *slope += amount * by * effect[code as usize]);
            }
            Cells::Numbers(values) => rows.zip(values).for_each(|((slope, by), &value)| {
                *slope += amount * by * (effect[0] * f64::from(value) + effect[1]);
            }),
        }
    }
}

/// The effect of each regressor under a quadratic log likelihood with these `slopes` and `curvatures`.
pub(super) fn backfit(
    regressors: &[Regressor],
    variances: &[f64],
    mut slopes: Vec<f64>,
    curvatures: &[f64],
) -> Vec<Vec<f64>> {
    let intercept = slopes.iter().sum::<f64>() / curvatures.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    slopes.iter_mut().zip(curvatures).for_each(|(slope, curvature)| *slope -= intercept * curvature);
    let mut effects = vec![Vec::new(); regressors.len()];
    for sweep in 0..SWEEPS {
        for ((regressor, &variance), effect) in regressors.iter().zip(variances).zip(&mut effects) {
            if sweep > 0 {
                regressor.explain(effect, 1.0, &mut slopes, curvatures);
            }
            *effect = regressor.solve(variance, &slopes, curvatures);
            regressor.explain(effect, -1.0, &mut slopes, curvatures);
        }
    }
    effects
}

#[cfg(test)]
mod tests {
    use faer::Mat;
    use rand::RngExt;

    use super::*;
    use crate::base::{linear::solve, random::random};

    #[test]
    fn it_solves_the_normal_equations() {
        let (rows, random) = (60, &mut random(1, 0));
        let mut draw = |low, high| (0..rows).map(|_| random.random_range(low..high)).collect::<Vec<f64>>();
        let [codes, numbers, slopes, curvatures] =
            [draw(0.0, 4.0), draw(0.0, 2.0), draw(-0.3, 0.7), draw(0.05, 0.25)];
        // An intercept, a number, and five categories of which no row has the last.
        let cell = |row: usize, at: usize| match at {
            0 => 1.0,
            1 => numbers[row],
            _ => f64::from(codes[row] as usize == at - 2),
        };
        let products = Mat::from_fn(7, 7, |a, b| {
            let penalty = if a == b { [0.0, 4.0 / 0.7, 1.0 / 0.3][a.min(2)] } else { 0.0 };
            penalty + (0..rows).map(|row| curvatures[row] * cell(row, a) * cell(row, b)).sum::<f64>()
        });
        let mut exact: Vec<f64> =
            (0..7).map(|at| (0..rows).map(|row| slopes[row] * cell(row, at)).sum()).collect();
        assert!(solve(products, &mut exact));
        let regressors = [
            Cells::Numbers(numbers.iter().map(|&it| it as f32).collect()),
            Cells::Codes { codes: codes.iter().map(|&it| it as u32).collect(), levels: 5 },
        ]
        .map(|cells| Regressor { input: 0, knots: Vec::new(), cells });
        let found = backfit(&regressors, &[0.7, 0.3], slopes, &curvatures);
        let levels = found[1].iter().map(|value| value - found[1][4]);
        for (found, exact) in [found[0][0]].into_iter().chain(levels).zip(&exact[1..]) {
            assert!((found - exact).abs() < 1e-5, "{found} for {exact}");
        }
    }
}
