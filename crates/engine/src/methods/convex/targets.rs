//! The mean loss over a table's rows. Outputs and slopes are stored one row after another.

use std::ops::Range;

use faer::Mat;

use crate::{
    base::{
        data::Data,
        linear::{add_scaled, dot, scale, solve},
    },
    likelihood::{Likelihood, Observed, convex::Loss},
};

/// Stands in for a share of zero, since slopes are divided by their shares.
const LEAST_SHARE: f64 = 1e-100;

/// The targets of some rows, with a loss for each.
#[derive(Clone, Debug)]
pub(crate) struct Targets {
    /// Each loss, with the outputs that it reads.
    heads: Vec<(Loss, Range<usize>)>,
    y: Vec<f64>,
    offsets: Vec<f64>,
    /// Each row's share of the mean.
    pub shares: Vec<f64>,
    constant: f64,
}

/// The loss at some outputs, with the best intercept added.
#[derive(Clone, Debug, Default)]
pub(crate) struct Residual {
    pub intercept: Vec<f64>,
    pub loss: f64,
    /// The slopes of the mean loss, g / n. They sum to zero over the rows.
    pub slopes: Vec<f64>,
}

impl Targets {
    pub fn new(data: &Data, heads: &[Likelihood], rows: &[usize]) -> Self {
        let mut end = 0;
        // Only the outputs for the means are here, so they lie closer than in `Heads`.
        let place = |head: &Likelihood| {
            end += head.mean_outputs();
            (
                head.properties().loss.expect("the options allow only families with a convex loss"),
                end - head.mean_outputs()..end,
            )
        };
        let heads: Vec<_> = heads.iter().map(place).collect();
        let total: f64 = rows.iter().map(|&row| f64::from(data.weight(row))).sum();
        let shares: Vec<f64> =
            rows.iter().map(|&row| (f64::from(data.weight(row)) / total).max(LEAST_SHARE)).collect();
        let y: Vec<f64> = rows.iter().flat_map(|&row| data.y.row(row).map(f64::from)).collect();
        let constant_of =
            |y: &[f64]| heads.iter().zip(y).map(|((loss, _), &y)| loss.constant(y)).sum::<f64>();
        let constant = y.chunks(heads.len()).zip(&shares).map(|(y, share)| share * constant_of(y)).sum();
        Self {
            offsets: rows.iter().map(|&row| data.offset(row).into()).collect(),
            heads,
            y,
            shares,
            constant,
        }
    }

    /// The same rows, with those in `held_out` counting for nothing.
    pub fn without(&self, held_out: Range<usize>) -> Self {
        let mut rest = self.clone();
        rest.shares[held_out].fill(LEAST_SHARE);
        let total: f64 = rest.shares.iter().sum();
        scale(&mut rest.shares, 1.0 / total);
        rest
    }

    pub fn rows(&self) -> usize {
        self.shares.len()
    }

    pub fn outputs(&self) -> usize {
        self.heads.last().map_or(0, |(_, outputs)| outputs.end)
    }

    /// Whether the loss is its own quadratic model.
    pub fn is_quadratic(&self) -> bool {
        self.heads.iter().all(|(loss, _)| *loss == Loss::Squared)
    }

    /// The work of evaluating every row.
    pub fn cost(&self) -> f64 {
        self.rows() as f64
            * if self.is_quadratic() {
                6.0 * self.outputs() as f64
            } else {
                20.0 + 9.0 * self.outputs() as f64
            }
    }

    fn observed(&self, row: usize, head: usize) -> Observed {
        Observed { y: self.y[row * self.heads.len() + head], offset: self.offsets[row] }
    }

    /// What the rows from `first` on add to the mean loss, where they have these `outputs`. Writes their `slopes`.
    pub fn evaluate(&self, first: usize, outputs: &[f64], slopes: &mut [f64]) -> f64 {
        let (size, mut total) = (self.outputs(), 0.0);
        for (row, (outputs, slopes)) in
            (first..).zip(outputs.chunks_exact(size).zip(slopes.chunks_exact_mut(size)))
        {
            let mut value = self.constant;
            for (head, (loss, own)) in self.heads.iter().enumerate() {
                value +=
                    loss.value(&outputs[own.clone()], self.observed(row, head), &mut slopes[own.clone()]);
            }
            slopes.iter_mut().for_each(|slope| *slope *= self.shares[row]);
            total += self.shares[row] * value;
        }
        total
    }

    /// The loss of `outputs` plus `intercept`.
    pub fn residual(&self, outputs: &[f64], intercept: Vec<f64>) -> Residual {
        let shifted: Vec<f64> =
            outputs.iter().zip(intercept.iter().cycle()).map(|(output, shift)| output + shift).collect();
        let mut slopes = vec![0.0; outputs.len()];
        Residual { loss: self.evaluate(0, &shifted, &mut slopes), slopes, intercept }
    }

    /// An intercept that cancels the mean offset. Far below the targets, an exponential has no curvature to go by.
    pub fn first_guess(&self) -> Vec<f64> {
        let (mut intercept, offset) = (vec![0.0; self.outputs()], dot(&self.shares, &self.offsets));
        self.heads.iter().for_each(|(_, own)| intercept[own.start] -= offset);
        intercept
    }

    /// The loss of `outputs` plus the best intercept, which Newton's method finds from `guess`.
    pub fn centred(&self, outputs: &[f64], guess: Vec<f64>) -> Residual {
        let size = self.outputs();
        let mut residual = self.residual(outputs, guess);
        for _ in 0..200 {
            let mut step = vec![0.0; size];
            residual.slopes.chunks_exact(size).for_each(|slopes| add_scaled(&mut step, -1.0, slopes));
            let (downhill, magnitude) =
                (step.clone(), residual.slopes.iter().map(|slope| slope.abs()).sum::<f64>());
            if step.iter().all(|sum| sum.abs() <= 1e-12 * magnitude)
                || !solve(self.intercept_hessian(&residual.slopes), &mut step)
            {
                break;
            }
            // An exponential's quadratic model holds only nearby.
            let longest = step.iter().fold(0.0, |most: f64, step| most.max(step.abs()));
            let first = if self.is_quadratic() { 1.0 } else { (5.0 / longest).min(1.0) };
            let moved = |halvings: i32| {
                let mut intercept = residual.intercept.clone();
                add_scaled(&mut intercept, first * 0.5f64.powi(halvings), &step);
                self.residual(outputs, intercept)
            };
            let is_last = dot(&downhill, &step) <= 1e-13 * residual.loss.abs();
            let Some(next) = (0..20).map(moved).find(|next| is_last || next.loss < residual.loss) else {
                break;
            };
            residual = next;
            if is_last {
                break;
            }
        }
        residual
    }

    fn intercept_hessian(&self, slopes: &[f64]) -> Mat<f64> {
        let mut hessian = Mat::zeros(self.outputs(), self.outputs());
        let own_slopes = self.own_slopes(slopes);
        for (first, second) in self.coupled() {
            hessian[(first, second)] = self.curvatures(&own_slopes, first, second).sum();
        }
        // Softmax ignores a shift of all its outputs, so rounding must not drive one.
        (0..self.outputs()).for_each(|at| hessian[(at, at)] *= 1.0 + 1e-9);
        hessian
    }

    /// The pairs (first, second ≤ first) of outputs that share a loss.
    pub fn coupled(&self) -> impl Iterator<Item = (usize, usize)> {
        self.heads.iter().flat_map(|(_, own)| {
            own.clone().flat_map(|first| (own.start..=first).map(move |second| (first, second)))
        })
    }

    /// The slopes of each row's own loss, from those of the mean.
    pub fn own_slopes(&self, slopes: &[f64]) -> Vec<f64> {
        let rows = slopes.chunks_exact(self.outputs()).zip(&self.shares);
        rows.flat_map(|(slopes, share)| slopes.iter().map(move |slope| slope / share)).collect()
    }

    /// Row by row, the mean loss's second derivative for a coupled pair of outputs.
    pub fn curvatures(&self, own_slopes: &[f64], first: usize, second: usize) -> impl Iterator<Item = f64> {
        let head = self.heads.partition_point(|(_, own)| own.end <= first);
        let (loss, own) = &self.heads[head];
        own_slopes.chunks_exact(self.outputs()).enumerate().map(move |(row, slopes)| {
            let observed = self.observed(row, head);
            self.shares[row]
                * loss.curvature(&slopes[own.clone()], observed, first - own.start, second - own.start)
        })
    }

    /// The mean loss's second derivative in one output's intercept, averaged over the outputs.
    pub fn mean_curvature(&self, slopes: &[f64]) -> f64 {
        let own_slopes = self.own_slopes(slopes);
        let total: f64 =
            (0..self.outputs()).flat_map(|output| self.curvatures(&own_slopes, output, output)).sum();
        (total / self.outputs() as f64).max(1e-12)
    }

    /// The dual objective at `share` times `slopes`.
    pub fn dual(&self, slopes: &[f64], share: f64) -> f64 {
        let scaled: Vec<f64> = self.own_slopes(slopes).iter().map(|slope| share * slope).collect();
        let conjugate = |(row, slopes): (usize, &[f64])| {
            let heads = self.heads.iter().enumerate();
            self.shares[row]
                * heads
                    .map(|(head, (loss, own))| loss.conjugate(&slopes[own.clone()], self.observed(row, head)))
                    .sum::<f64>()
        };
        self.constant - scaled.chunks_exact(self.outputs()).enumerate().map(conjugate).sum::<f64>()
    }
}
