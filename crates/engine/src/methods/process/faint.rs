//! Faint effects: a linear kernel on what the networks of a class leave.
//!
//! A weight is a product of factors that each have a spike, so the prior all but erases a weak effect, and many weak
//! effects add up. One Newton step of a ridge gives them back.

use super::{
    Task,
    backfit::{Effects, Regressor, backfit},
    consensus::residuals,
};
use crate::base::{data::Matrix, parallel};

/// The prior sd of what a category adds to the log odds of two classes, or two sds of a number do.
const SD: f64 = 0.5;

/// Fitted on `rows`, where the networks have these `outputs`. A regressor's prior variance is in proportion to its
/// `inclusion`.
pub(super) fn effects(
    task: &Task,
    regressors: &[Regressor],
    inclusion: &[f64],
    rows: &[usize],
    outputs: &Matrix,
) -> Effects {
    let (data, width) = (task.data, outputs.columns());
    let variances: Vec<f64> = inclusion.iter().map(|inclusion| SD * SD * inclusion).collect();
    let left = residuals(task, data.rows(), |row, output| outputs.column(output)[row]);
    // Where two classes compete, the score of each makes half of the step in their log odds.
    let step = if width == 1 { 1.0 } else { 0.5 };
    let of_output = |output: usize| {
        let class = if width == 1 { 1.0 } else { output as f32 };
        let slope_and_curvature = |&row: &usize| {
            let (residual, weight) = (f64::from(left.column(output)[row]), f64::from(data.weight(row)));
            let chance = f64::from(data.y.column(0)[row] == class) - residual;
            (step * weight * residual, weight * (chance * (1.0 - chance)).max(1e-9))
        };
        let (slopes, curvatures): (Vec<f64>, Vec<f64>) = rows.iter().map(slope_and_curvature).unzip();
        backfit(regressors, &variances, slopes, &curvatures)
    };
    parallel::map(0..width, of_output)
}
