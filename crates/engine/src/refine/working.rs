//! What the likelihood asks of a part, in the terms of iteratively reweighted least squares.

use super::constants::{LONGEST_LOG_STEP, WILD};
use crate::{
    base::data::{Data, Matrix},
    likelihood::{Head, Link, Observed},
};

/// One row's loss, with its slopes and its curvatures in the outputs of the mean.
pub(super) struct RowLoss<'a> {
    data: &'a Data,
    head: &'a Head,
    /// All the outputs of the head.
    pub outputs: Vec<f64>,
    pub slopes: Vec<f64>,
    pub curvatures: Vec<f64>,
}

impl<'a> RowLoss<'a> {
    pub fn new(data: &'a Data, head: &'a Head) -> Self {
        let zeros = vec![0.0; head.means.len()];
        Self { data, head, outputs: vec![0.0; head.outputs.len()], slopes: zeros.clone(), curvatures: zeros }
    }

    /// Takes its outputs from the row at `place` of those of `all` heads.
    pub fn load(&mut self, all: &Matrix, place: usize) {
        self.outputs
            .iter_mut()
            .zip(self.head.outputs.clone())
            .for_each(|(own, at)| *own = all.column(at)[place].into());
    }

    /// The loss of `row` at its outputs. Where the likelihood has a loss for the mean alone, it is that one, since a
    /// model of the noise can explain away the very errors that a part is for.
    pub fn at(&mut self, row: usize) -> f64 {
        let (observed, likelihood) = (Observed::new(self.data, self.head.target, row), self.head.likelihood);
        if let Some(loss) = likelihood.properties().loss {
            let value = loss.value(&self.outputs[..self.slopes.len()], observed, &mut self.slopes);
            for (at, curvature) in self.curvatures.iter_mut().enumerate() {
                *curvature = loss.curvature(&self.slopes, observed, at, at).max(0.0);
            }
            return value;
        }
        const STEP: f64 = 0.01;
        let centre = self.outputs[0];
        let [low, high, value] = [-STEP, STEP, 0.0].map(|step| {
            self.outputs[0] = centre + step;
            -likelihood.log_density(&self.outputs, observed).max(-1e3)
        });
        self.slopes[0] = (high - low) / (2.0 * STEP);
        self.curvatures[0] = ((high + low - 2.0 * value) / (STEP * STEP)).max(0.0);
        value
    }
}

/// The loss of the first rows, as a quadratic about what the networks say.
pub(super) struct Working {
    /// For each row and output of the mean, the step that the row asks for.
    pub residuals: Matrix,
    /// What a unit of that is worth in each row, with a mean of about 1.
    pub weights: Vec<f32>,
    /// The loss's own, times the row's weight.
    pub slopes: Matrix,
    pub curvatures: Matrix,
}

impl Working {
    /// About these `outputs` of all heads.
    pub fn new(data: &Data, head: &Head, outputs: &Matrix) -> Self {
        let (rows, mut loss) = (outputs.rows(), RowLoss::new(data, head));
        let (mut slopes, mut bends) = (Matrix::zeros(rows, head.means.len()), Vec::new());
        let mut curvatures = slopes.clone();
        for row in 0..rows {
            loss.load(outputs, row);
            loss.at(row);
            for (at, (slope, curvature)) in loss.slopes.iter().zip(&loss.curvatures).enumerate() {
                (slopes.column_mut(at)[row], curvatures.column_mut(at)[row]) =
                    (*slope as f32, *curvature as f32);
            }
            // Where classes compete, the score of each makes half of the step in their log odds.
            let rivals = if let Link::Softmax(_) = head.likelihood.link() { 2.0 } else { 1.0 };
            bends.push(rivals * loss.curvatures.iter().copied().fold(0.0, f64::max));
        }
        // A row that the networks are sure of has next to no curvature, and would ask for an endless step.
        let usual = (bends.iter().sum::<f64>() / rows as f64).max(1e-12);
        bends.iter_mut().for_each(|bend| *bend = bend.midpoint(usual));
        if head.likelihood.link().is_log() {
            let least =
                |row: usize| slopes.row(row).fold(0.0, |most, it| it.abs().max(most)) / LONGEST_LOG_STEP;
            bends.iter_mut().enumerate().for_each(|(row, bend)| *bend = bend.max(least(row).into()));
        }
        let residuals =
            Matrix::from_fn(rows, slopes.columns(), |row, at| -slopes.column(at)[row] / bends[row] as f32);
        let sizes: Vec<f64> = (0..rows)
            .map(|row| slopes.row(row).map(|it| f64::from(it).powi(2)).sum::<f64>() / bends[row])
            .collect();
        let mut weights = Vec::new();
        for (row, share) in tame(head, &sizes).into_iter().enumerate() {
            let share = share as f32 * data.weight(row);
            weights.push(share * (bends[row] / usual) as f32);
            for at in 0..slopes.columns() {
                slopes.column_mut(at)[row] *= share;
                curvatures.column_mut(at)[row] *= share;
            }
        }
        Self { residuals, weights, slopes, curvatures }
    }
}

/// How much each row counts, given the `squares` of their errors. These are Cauchy's weights, and only a number can be wild.
pub(super) fn tame(head: &Head, squares: &[f64]) -> Vec<f64> {
    let mut sorted = squares.to_vec();
    let far = WILD * WILD * *sorted.select_nth_unstable_by(squares.len() * 19 / 20, f64::total_cmp).1;
    let is_number = head.likelihood.link() == Link::Identity && far > 0.0;
    squares.iter().map(|square| if is_number { far / (far + square) } else { 1.0 }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::likelihood::{Heads, Likelihood};

    fn working(likelihood: Likelihood, y: &[f32], first: f32) -> Working {
        let data = Data { y: Matrix::from_fn(y.len(), 1, |row, _| y[row]), ..Data::default() };
        let outputs =
            Matrix::from_fn(y.len(), likelihood.outputs(), |_, at| if at == 0 { first } else { 0.0 });
        Working::new(&data, &Heads::new(&[likelihood]).get(0), &outputs)
    }

    #[test]
    fn a_residual_is_the_step_to_the_target_on_the_scale_of_the_link() {
        let number = working(Likelihood::Mixture { floor: 0.0 }, &[1.5, 0.25], 1.0);
        assert_eq!(number.residuals.values(), [0.5, -0.75]);
        let amount = working(Likelihood::Gamma, &[1.02_f32.exp(), 0.98_f32.exp()], 1.0);
        assert!(
            amount.residuals.values().iter().zip([0.02, -0.02]).all(|(found, it)| (found - it).abs() < 1e-5)
        );
    }

    #[test]
    fn a_large_count_keeps_its_pull_and_asks_for_no_leap() {
        let Working { residuals, weights, .. } = working(Likelihood::Poisson, &[0.0, 2.0, 88.0], 0.0);
        assert_eq!(residuals.values(), [-1.0, 1.0, LONGEST_LOG_STEP]);
        assert!((weights[2] * LONGEST_LOG_STEP - 87.0).abs() < 1e-4);
    }

    #[test]
    fn two_ordered_classes_ask_for_what_two_plain_ones_do() {
        let [plain, ordered] = [Likelihood::Bernoulli, Likelihood::Ordinal { classes: 2 }]
            .map(|it| working(it, &[0.0, 1.0], 0.7));
        let pairs = plain.residuals.values().iter().zip(ordered.residuals.values());
        assert!({ pairs }.all(|(a, b)| (a - b).abs() < 1e-3), "{:?}", ordered.residuals);
    }

    #[test]
    fn only_a_wild_row_loses_its_say() {
        let y: Vec<f32> = (0..100).map(|row| if row == 0 { 1e3 } else { (row as f32).sin() }).collect();
        let weights = working(Likelihood::Mixture { floor: 0.0 }, &y, 0.0).weights;
        assert!(weights[0] < 1e-4 && weights[1..].iter().all(|&it| it > 0.98));
    }
}
