//! The group lasso on a quadratic: coordinate descent finds the support, and Newton's method solves on it.

use faer::Mat;

use super::{budget::Budget, problem::Form};
use crate::base::linear::{add_scaled, dot, length, root, scale, solve};

/// A quadratic in weights that are stored one output after another. A neuron's weights form a group.
pub(crate) struct Lasso {
    /// Over all weights, or over one output's if every output shares it.
    pub hessian: Mat<f64>,
    pub groups: usize,
    pub weights: Vec<f64>,
    /// The quadratic's gradient at `weights`.
    pub gradient: Vec<f64>,
}

impl Lasso {
    /// Moves the weights to the minimum. `price` is the penalty, or a guess at a radius's multiplier.
    pub fn solve(&mut self, form: Form, price: f64, budget: &mut Budget) {
        let Form::Radius(radius) = form else { return self.solve_at(price, budget) };
        let steepest =
            (0..self.groups).map(|group| length(&self.gather(&self.gradient, group))).fold(0.0, f64::max);
        let first = if price > 0.0 { price } else { 0.5 * steepest };
        let mut room = |price: f64| {
            self.solve_at(price, budget);
            if budget.is_cut_short() { 0.0 } else { radius - self.variation(&self.weights) }
        };
        let (mut near, mut factor) = ((first, room(first)), 1.05f64);
        while near.1 != 0.0 && factor < 1e8 {
            let price = if near.1 < 0.0 { near.0 * factor } else { near.0 / factor };
            let far = (price, room(price));
            if far.1 * near.1 < 0.0 {
                root(&mut room, if near.1 < 0.0 { [near, far] } else { [far, near] }, 1e-10 * radius);
                break;
            }
            (near, factor) = (far, factor * factor);
        }
        let variation = self.variation(&self.weights);
        scale(&mut self.weights, (radius / variation).min(1.0));
    }

    fn solve_at(&mut self, penalty: f64, budget: &mut Budget) {
        let is_shared = self.hessian.nrows() < self.weights.len();
        for _ in 0..if is_shared { 20 } else { 12 } {
            budget
                .spend(0.4 * (self.weights.len() * self.hessian.nrows()) as f64 + 100.0 * self.groups as f64);
            if self.sweep(penalty) <= 1e-10 * penalty || budget.is_cut_short() {
                return;
            }
            while !is_shared && self.newton(penalty, budget) && !budget.is_cut_short() {}
        }
    }

    fn members(&self, group: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        (group..self.weights.len()).step_by(self.groups)
    }

    fn gather(&self, values: &[f64], group: usize) -> Vec<f64> {
        self.members(group).map(|at| values[at]).collect()
    }

    fn variation(&self, weights: &[f64]) -> f64 {
        (0..self.groups)
            .map(|group| self.members(group).map(|at| weights[at].powi(2)).sum::<f64>().sqrt())
            .sum()
    }

    /// Adds to `gradient` what a `change` in weight `at` does to it.
    fn shift(&self, gradient: &mut [f64], at: usize, change: f64) {
        if change != 0.0 {
            let column = at % self.hessian.nrows();
            add_scaled(&mut gradient[at - column..], change, self.hessian.col_as_slice(column));
        }
    }

    /// One pass of block coordinate descent. Gives the largest breach of optimality that it met.
    fn sweep(&mut self, penalty: f64) -> f64 {
        let (mut gradient, mut breach) = (std::mem::take(&mut self.gradient), 0.0f64);
        for group in 0..self.groups {
            let block = self.members(group).filter(|&at| at < self.hessian.nrows());
            let row_sum =
                |row: usize| block.clone().map(|column| self.hessian[(row, column)].abs()).sum::<f64>();
            let curvature = block.clone().map(row_sum).fold(1e-100, f64::max);
            let pull: Vec<f64> =
                self.members(group).map(|at| curvature * self.weights[at] - gradient[at]).collect();
            let factor = (1.0 - penalty / length(&pull)).max(0.0) / curvature;
            for (at, pull) in self.members(group).zip(pull) {
                let change = factor * pull - self.weights[at];
                self.weights[at] = factor * pull;
                self.shift(&mut gradient, at, change);
                breach = breach.max(curvature * change.abs());
            }
        }
        self.gradient = gradient;
        breach
    }

    /// A Newton step on the nonzero groups, which stops where one reaches zero. Gives whether one did.
    fn newton(&mut self, penalty: f64, budget: &mut Budget) -> bool {
        let norms: Vec<f64> =
            (0..self.groups).map(|group| length(&self.gather(&self.weights, group))).collect();
        let live: Vec<usize> = (0..self.groups).filter(|&group| norms[group] > 0.0).collect();
        let support: Vec<usize> = live.iter().flat_map(|&group| self.members(group)).collect();
        let (size, width) = (support.len(), self.weights.len() / self.groups);
        budget.spend(2000.0 + (size * size) as f64 * (4.0 + 0.012 * size as f64));
        let units: Vec<f64> = support.iter().map(|&at| self.weights[at] / norms[at % self.groups]).collect();
        let mut hessian =
            Mat::from_fn(size, size, |row, column| self.hessian[(support[row], support[column])]);
        for row in (0..size).filter(|_| width > 1) {
            for column in row - row % width..=row {
                hessian[(row, column)] += penalty / norms[live[row / width]]
                    * (f64::from(row == column) - units[row] * units[column]);
            }
        }
        let mut direction: Vec<f64> =
            support.iter().zip(&units).map(|(&at, unit)| -self.gradient[at] - penalty * unit).collect();
        if size == 0 || !solve(hessian, &mut direction) {
            return false;
        }
        let (mut reach, mut dying) = (1.0, None);
        for (&group, (unit, direction)) in live.iter().zip(units.chunks(width).zip(direction.chunks(width))) {
            let crossing = -norms[group] / dot(unit, direction);
            if crossing > 0.0 && crossing < reach {
                (reach, dying) = (crossing, Some(group));
            }
        }
        for _ in 0..8 {
            let mut weights = self.weights.clone();
            support.iter().zip(&direction).for_each(|(&at, change)| weights[at] += reach * change);
            dying.iter().flat_map(|&group| self.members(group)).for_each(|at| weights[at] = 0.0);
            if self.try_move(weights, penalty) {
                return dying.is_some();
            }
            (reach, dying) = (0.5 * reach, None);
        }
        false
    }

    /// Moves to `weights` unless they are worse by more than rounding.
    fn try_move(&mut self, weights: Vec<f64>, penalty: f64) -> bool {
        let step: Vec<f64> = weights.iter().zip(&self.weights).map(|(new, old)| new - old).collect();
        let mut gradient = self.gradient.clone();
        step.iter().enumerate().for_each(|(at, &change)| self.shift(&mut gradient, at, change));
        let smooth_rise = 0.5 * (dot(&step, &gradient) + dot(&step, &self.gradient));
        let is_better = smooth_rise + penalty * self.variation(&weights)
            <= penalty * self.variation(&self.weights) * (1.0 + 1e-14);
        if is_better {
            (self.weights, self.gradient) = (weights, gradient);
        }
        is_better
    }
}
