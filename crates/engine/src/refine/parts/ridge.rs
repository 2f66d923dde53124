//! A ridge on what the networks leave.
//!
//! They shrink a weak effect more than a ridge would, and do not tell rare categories apart. One Newton step gives
//! each number a slope in its normal score, and each category a value.

use std::f64::consts::PI;

use super::{Learner, additive, backfit::backfit};
use crate::{
    base::{data::Matrix, parallel},
    likelihood::Link,
    posterior::formula::Role,
    refine::{Reason, constants::RIDGE_SD, study::Study, working::Working},
};

/// The most pairs of a row and an output.
const MOST_CELLS: usize = 1 << 22;

pub(super) fn start<'a>(study: &'a Study) -> Result<Learner<'a>, Reason> {
    if study.rows() * study.centres.len() > MOST_CELLS {
        return Err("the table has too many classes for its rows");
    }
    let fit = |split: usize| {
        let (regressors, usage) = additive::regressors(study, split)?;
        let Working { slopes, curvatures, .. } = study.working(split);
        let of_output = |output: usize| {
            let own = |all: &Matrix| -> Vec<f64> {
                study.splits[split].rows.iter().map(|&row| all.column(output)[row].into()).collect()
            };
            let (slopes, curvatures) = (own(slopes), own(curvatures));
            // In units of the dispersion, the noise has the inverse of a row's curvature as its variance.
            let (noise, step) = match study.head.likelihood.link() {
                Link::Softmax(_) => (PI * PI / 3.0, -0.5),
                Link::Logit | Link::Cumulative(_) => (PI * PI / 3.0, -1.0),
                _ => (curvatures.len() as f64 / curvatures.iter().sum::<f64>().max(1e-12), -1.0),
            };
            let variances: Vec<f64> = usage.iter().map(|usage| RIDGE_SD * RIDGE_SD * noise * usage).collect();
            backfit(&regressors, &variances, slopes.iter().map(|slope| step * slope).collect(), &curvatures)
        };
        Ok(additive::term(&regressors, &parallel::map(0..study.centres.len(), of_output)).into())
    };
    Ok(Learner { roles: &[Role::Residual], price: 0.0, fit: Box::new(fit) })
}
