//! A ridge on what the networks leave.
//!
//! They shrink a weak effect more than a ridge would, and do not tell rare categories apart. One Newton step gives
//! each number a slope in its normal score, and each category a value.

use super::{Learner, additive};
use crate::{
    base::data::Matrix,
    likelihood::Link,
    posterior::formula::{Role, Term},
    refine::{
        Reason,
        constants::{LOGISTIC_VARIANCE, RIDGE_SD},
        study::Study,
        working::Working,
    },
    train::linear::Ridge,
};

/// The most pairs of a row and an output.
const MOST_CELLS: usize = 1 << 22;

pub(super) fn start<'a>(study: &'a Study) -> Result<Learner<'a>, Reason> {
    let (rows, outputs) = (study.rows(), study.centres.len());
    if rows * outputs > MOST_CELLS {
        return Err("the table has too many classes for its rows");
    }
    let design = additive::design(study)?;
    let fit = move |split: usize| {
        let (Working { slopes, curvatures, .. }, fold) = (study.working(split), &study.splits[split].fold);
        let mean = |all: &Matrix, power: i32| {
            (all.values().iter().map(|&it| f64::from(it).powi(power)).sum::<f64>() / rows as f64).max(1e-30)
        };
        // In units of the dispersion, the noise has the inverse of a row's curvature as its variance.
        let (noise, step) = match study.head.likelihood.link() {
            Link::Softmax(_) => (LOGISTIC_VARIANCE, 0.5),
            Link::Logit | Link::Cumulative(_) => (LOGISTIC_VARIANCE, 1.0),
            _ => (mean(curvatures, 1).recip(), 1.0),
        };
        let penalty =
            |input: usize| (RIDGE_SD * RIDGE_SD * noise * study.usage(split, input).max(1e-6)).recip();
        let mut penalties = vec![0.0; design.len()];
        design.numbers().for_each(|(input, term)| penalties[term] = 4.0 * penalty(input));
        design.levels().for_each(|(input, terms)| penalties[terms].fill(penalty(input)));

        let own = vec![0..fold.start.min(rows), fold.end.min(rows)..rows];
        let curvature = mean(curvatures, 1) * rows as f64 / outputs as f64;
        let mut ridge = Ridge::new(&design, &vec![0.0; outputs], (own, curvature), |rows, effects, found| {
            let stride = effects.len() / outputs;
            found.fill(0.0);
            for (output, (found, effects)) in
                found.chunks_exact_mut(stride).zip(effects.chunks_exact(stride)).enumerate()
            {
                let terms =
                    slopes.column(output)[rows.clone()].iter().zip(&curvatures.column(output)[rows.clone()]);
                for ((found, effect), (slope, curvature)) in found.iter_mut().zip(effects).zip(terms) {
                    *found = step * slope + curvature * effect;
                }
            }
        });
        ridge.solve(&penalties, mean(slopes, 2) / mean(curvatures, 1));
        Ok(Term::Additive(ridge.network.pruned()).into())
    };
    Ok(Learner { roles: &[Role::Residual], price: 0.0, fit: Box::new(fit) })
}
