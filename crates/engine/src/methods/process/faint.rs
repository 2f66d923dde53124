//! Faint effects: a linear kernel on what the networks of a class leave.
//!
//! A weight is a product of factors that each have a spike, so the prior all but erases a weak effect, and many weak
//! effects add up. One Newton step of a ridge gives them back. It is no part of the posterior.

use super::{
    Fold, Task,
    backfit::{Cells, Regressor, backfit},
    consensus::{consensus, residuals},
    fitter::MOST_ROWS,
    stack::{Stack, Trial, Trials},
};
use crate::{
    base::{data::Matrix, parallel},
    network::{Network, look_up},
    posterior::inclusion::Usage,
    prior::scores,
};

/// The prior sd of what a category adds to the log odds of two classes, or two sds of a number do.
const SD: f64 = 0.5;
/// The held-out rows choose among these factors on the effects.
const FACTORS: [f64; 6] = [0.0, 0.25, 0.5, 0.75, 1.0, 1.25];
/// Effects that keep less than this are not worth their place in the draws.
const LEAST_FACTOR: f32 = 0.15;
/// Every draw stores a value for each category and class, so a column with more gets none.
const MOST_KNOTS: usize = 1 << 15;

/// The faint effects of some networks.
pub struct Faint {
    terms: Vec<Term>,
}

/// One input node, and what it adds to the outputs.
struct Term {
    column: usize,
    /// The share of the networks that include the column.
    inclusion: f64,
    input: usize,
    knots: Vec<f32>,
    /// An output, a weight and a shift.
    links: Vec<(usize, f32, f32)>,
}

/// The faint effects of the draws, and then those of each fold. None if the held-out rows do not ask for any.
pub fn fit(task: &Task) -> Option<(Faint, Vec<Faint>)> {
    // A longer table shows the networks its weak effects.
    if !task.head.is_classes() || !task.has_trials() || task.data.rows() > MOST_ROWS {
        return None;
    }
    let of_fold = |fold: &Fold| {
        let rows: Vec<usize> = (0..task.data.rows()).filter(|row| !fold.rows.contains(row)).collect();
        let outputs = consensus(task, &fold.unseen, 0..task.data.rows());
        let faint = Faint::new(task, &fold.unseen, &outputs, &rows);
        let trial =
            |row: usize| Trial { row, outputs: outputs.row(row).collect(), field: faint.at(task, row) };
        (fold.rows.clone().map(trial).collect::<Vec<_>>(), faint)
    };
    let (trials, of_folds): (Vec<_>, Vec<_>) = parallel::map(&task.folds, of_fold).into_iter().unzip();
    let trials = Trials::new(task, trials.into_iter().flatten().collect());
    let factor = Stack::new(task, &trials, |_| FACTORS.to_vec(), None).mean_factor();
    (factor > LEAST_FACTOR).then(|| {
        let (networks, rows) = (task.chains.concat(), 0..task.data.rows());
        let outputs = consensus(task, &networks, rows.clone());
        let whole = Faint::new(task, &networks, &outputs, &rows.collect::<Vec<_>>());
        (whole.times(factor), of_folds.into_iter().map(|faint| faint.times(factor)).collect())
    })
}

impl Faint {
    /// Fitted on `rows`, where the `networks` have these `outputs`. A column's prior variance is in proportion to its
    /// inclusion.
    fn new(task: &Task, networks: &[&Network], outputs: &Matrix, rows: &[usize]) -> Self {
        let (data, width) = (task.data, outputs.columns());
        let usage = Usage::new(&task.ensemble(networks.iter().copied()), true);
        let inclusion = usage.shares(0..networks.len(), data.columns());
        let is_read = |&input: &usize| {
            let (column, knots) = (data.inputs[input].column, data.inputs[input].kind.knots());
            let is_ranked = scores::position_of(data, input).is_some();
            inclusion[column] > 0.0
                && !task.barred.contains(&column)
                && !is_ranked
                && knots * width <= MOST_KNOTS
        };
        let regressors: Vec<Regressor> =
            (0..data.inputs.len()).filter(is_read).map(|input| Regressor::new(data, input, rows)).collect();
        let variances: Vec<f64> =
            (regressors.iter()).map(|it| SD * SD * inclusion[data.inputs[it.input].column]).collect();
        let left = residuals(task, data.rows(), |row, output| outputs.column(output)[row]);
        let of_output = |output: usize| {
            let class = if width == 1 { 1.0 } else { output as f32 };
            let slope_and_curvature = |&row: &usize| {
                let (residual, weight) = (f64::from(left.column(output)[row]), f64::from(data.weight(row)));
                let chance = f64::from(data.y.column(0)[row] == class) - residual;
                (weight * residual, weight * (chance * (1.0 - chance)).max(1e-9))
            };
            let (slopes, curvatures): (Vec<f64>, Vec<f64>) = rows.iter().map(slope_and_curvature).unzip();
            backfit(&regressors, &variances, slopes, &curvatures)
        };
        let (fitted, mut terms) = (parallel::map(0..width, of_output), Vec::new());
        // Where two classes compete, the score of each makes half of the step in their log odds.
        let share = if width == 1 { 1.0 } else { 0.5 };
        for (at, Regressor { input, knots, cells }) in regressors.into_iter().enumerate() {
            let column = data.inputs[input].column;
            let term = |knots, links| Term { column, inclusion: inclusion[column], input, knots, links };
            let own =
                fitted.iter().map(|all| all[at].iter().map(|&it| share * it as f32).collect::<Vec<_>>());
            match cells {
                Cells::Codes { .. } => {
                    terms.extend(own.enumerate().map(|(output, own)| term(own, vec![(output, 1.0, 0.0)])));
                }
                Cells::Numbers(_) => {
                    terms.push(term(
                        knots,
                        own.enumerate().map(|(output, it)| (output, it[0], it[1])).collect(),
                    ));
                }
            }
        }
        Self { terms }
    }

    /// What they add to each output in `row`.
    fn at(&self, task: &Task, row: usize) -> Vec<f32> {
        let mut sums = vec![0.0; task.head.mean_outputs()];
        for Term { input, knots, links, .. } in &self.terms {
            let value = look_up(knots, task.data.x.column(*input)[row].into()) as f32;
            links.iter().for_each(|&(output, weight, shift)| sums[output] += weight * value + shift);
        }
        sums
    }

    fn times(mut self, factor: f32) -> Self {
        for (_, weight, shift) in self.terms.iter_mut().flat_map(|term| &mut term.links) {
            (*weight, *shift) = (factor * *weight, factor * *shift);
        }
        self
    }

    /// Adds them to one of their networks, which includes these `columns`. Those that include a column share its whole
    /// effect between them, so no inclusion changes.
    pub fn add_to(&self, network: &mut Network, columns: &[usize]) {
        for term in self.terms.iter().filter(|term| columns.contains(&term.column)) {
            let factor = term.inclusion.recip() as f32;
            let links = term.links.iter().map(|&(output, weight, _)| (output, factor * weight));
            network.add_shared_lookup(term.input, term.knots.iter().copied(), links);
            term.links.iter().for_each(|&(output, _, shift)| network.rescale(output, 1.0, factor * shift));
        }
    }
}
