//! What a cross-fitted regression predicts: each target in the simplest form that shows how its mean moves.

use super::{Design, Folds, LANES, Lanes, Outputs};
use crate::{
    base::data::{Data, Matrix},
    likelihood::{self, Heads, Likelihood, Link, Support},
};

/// Rarer classes share the last score.
const MOST_CLASSES: usize = 64;
/// This share of a number's values at either end is drawn in, so that a few wild ones do not decide the terms.
const WILD: f64 = 0.005;

/// The targets and the folds of some rows.
pub struct Task {
    pub(super) heads: Vec<Likelihood>,
    /// It has no inputs.
    pub(super) data: Data,
    pub(super) folds: Folds,
    pub(super) intercept: Design,
    /// The outputs of the best constant.
    pub(super) constants: Vec<f32>,
    /// The mean curvature of a row's loss there.
    pub(super) information: f32,
}

impl Task {
    /// The task of predicting the targets of `data`, which have these `heads`.
    pub fn new(mut data: Data, heads: &[Likelihood], folds: Folds) -> Self {
        let (rows, mut simple) = (data.rows(), Vec::new());
        for (target, head) in heads.iter().enumerate() {
            simple.push(simplify(head, data.y.column_mut(target), data.offsets.as_deref()));
        }
        let constants = Heads::new(&simple).constants(&data);
        let intercept = Design::of_categories((0..rows).map(|_| Some(0)));
        let mut task = Self { heads: simple, data, folds, intercept, constants, information: 0.0 };
        const NUDGE: f32 = 0.1;
        let rise = |output: usize| {
            let [before, after] = [0.0, NUDGE].map(|shift| {
                let nudged = |_, at| task.constants[at] + if at == output { shift } else { 0.0 };
                let slopes = task.slopes(&Matrix::from_fn(rows, task.outputs(), nudged));
                slopes.column(output).iter().map(|&it| f64::from(it)).sum::<f64>()
            });
            (after - before) as f32 / NUDGE
        };
        let total: f32 = (0..task.outputs()).map(rise).sum();
        task.information = (total / (rows * task.outputs()) as f32).max(1e-9);
        task
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.data.rows()
    }

    /// The number of scores that a design gives.
    pub fn outputs(&self) -> usize {
        self.constants.len()
    }

    /// How closely the terms of `design` follow the targets: their mean chi-squared statistic, in rough standard
    /// errors above chance.
    pub fn relevance(&self, design: &Design) -> f64 {
        let slopes = self.slopes(&Matrix::from_fn(self.rows(), self.outputs(), |_, at| self.constants[at]));
        let of_output = |output: usize| {
            let lanes: Vec<Lanes> = slopes.column(output).iter().map(|&slope| [slope; LANES]).collect();
            let variance = lanes.iter().map(|it| f64::from(it[0]).powi(2)).sum::<f64>() / self.rows() as f64;
            let terms = design.backward(&lanes).into_iter().zip(&design.squares).filter(|it| *it.1 > 0.0);
            terms
                .map(|(sum, square)| f64::from(sum[0] * sum[0] / square) / variance.max(1e-30) - 1.0)
                .sum::<f64>()
        };
        (0..self.outputs()).map(of_output).sum::<f64>() / (design.terms().max(1) as f64).sqrt()
    }

    /// The total loss of the rows, each under the `outputs` of the lane that holds it out.
    pub(super) fn loss(&self, outputs: &Outputs) -> f64 {
        likelihood::loss(&self.heads, &self.data, 0..self.rows(), self.held_out(outputs).values())
    }

    /// The variance of the loss's slope over its curvature, on the way from `one` to `other`. It is 1 where the
    /// likelihood is right, and allows for an unknown noise, overdispersion and related rows.
    pub(super) fn dispersion(&self, one: &Outputs, other: &Outputs) -> f64 {
        let ends = [one, other].map(|outputs| self.held_out(outputs));
        let [before, after] = ends.each_ref().map(|outputs| {
            let (slopes, mut sums) = (self.slopes(outputs), vec![0.0; self.rows()]);
            let changes = ends[0].values().iter().zip(ends[1].values()).map(|(from, to)| to - from);
            for ((slope, change), &unit) in
                slopes.values().iter().zip(changes).zip(self.folds.units.iter().cycle())
            {
                sums[unit] += f64::from(slope * change);
            }
            sums
        });
        let variance = before.iter().chain(&after).map(|slope| slope * slope).sum::<f64>() / 2.0;
        let curvature = after.iter().sum::<f64>() - before.iter().sum::<f64>();
        if curvature > 0.0 { variance / curvature } else { f64::INFINITY }
    }

    fn held_out(&self, outputs: &Outputs) -> Matrix {
        Matrix::from_fn(self.rows(), self.outputs(), |row, at| outputs[at][row][self.folds.own[row] as usize])
    }

    fn slopes(&self, outputs: &Matrix) -> Matrix {
        likelihood::slopes_at(&self.heads, &self.data, 0..self.rows(), outputs)
    }
}

/// Rewrites the values `y` of a target with this `head` for a likelihood without outputs for noise, and gives that.
fn simplify(head: &Likelihood, y: &mut [f32], offsets: Option<&[f32]>) -> Likelihood {
    const SQUARES: Likelihood = Likelihood::Gaussian { sd: 1.0 };
    match (head.link(), head.support()) {
        (Link::Softmax(classes), _) if classes > MOST_CLASSES => {
            let (mut counts, mut order) = (vec![0; classes], (0..classes).collect::<Vec<_>>());
            y.iter().for_each(|&class| counts[class as usize] += 1);
            order.sort_by_key(|&class| std::cmp::Reverse(counts[class]));
            let rank = |class: f32| order[..MOST_CLASSES - 1].iter().position(|&it| it == class as usize);
            y.iter_mut().for_each(|class| *class = rank(*class).unwrap_or(MOST_CLASSES - 1) as f32);
            Likelihood::Softmax { classes: MOST_CLASSES }
        }
        (Link::Softmax(_) | Link::Logit | Link::Survival(_), _) => head.baseline(),
        (Link::Cumulative(_), _) => SQUARES,
        (_, Support::Positive) => {
            let offset = |row: usize| offsets.map_or(0.0, |offsets| offsets[row]);
            y.iter_mut().enumerate().for_each(|(row, y)| *y = y.ln() - offset(row));
            SQUARES
        }
        (Link::Identity | Link::Log | Link::Hurdle, _) => {
            // An amount that is nearly always zero keeps its events.
            let mut sorted: Vec<f32> = y.iter().copied().filter(|&it| it != 0.0).collect();
            sorted.sort_unstable_by(f32::total_cmp);
            let wild = (WILD * sorted.len() as f64) as usize;
            if offsets.is_none() && wild > 0 {
                let (low, high) = (sorted[wild].min(0.0), sorted[sorted.len() - 1 - wild].max(0.0));
                y.iter_mut().for_each(|y| *y = y.clamp(low, high));
            }
            head.baseline()
        }
    }
}
