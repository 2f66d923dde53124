//! Minimises mean loss + λ‖w‖² / 2 over weights on fixed features, by L-BFGS with a Cholesky preconditioner.
//!
//! The preconditioner is the Hessian of a loss with constant curvature, so the squared loss takes one step.

use std::ops::Range;

use faer::{
    Accum, Mat, MatRef, Par, Side,
    linalg::{
        matmul::triangular::{self, BlockStructure},
        solvers::{Llt, Solve},
    },
};

use crate::{
    base::linear::{add_scaled, blocks, dot, product, view, view_mut},
    methods::convex::{
        Budget,
        lbfgs::{Objective, minimise},
        targets::Targets,
    },
};

/// Features, the last of them a constant, with targets. Weights hold each feature's outputs in turn.
pub(super) struct Solver<'a> {
    features: MatRef<'a, f64>,
    pub targets: Targets,
    /// The lower triangle of the mean products of the features.
    gram: Mat<f64>,
}

struct Penalised<'a> {
    solver: &'a Solver<'a>,
    penalty: f64,
    hessian: Llt<f64>,
}

impl<'a> Solver<'a> {
    pub fn new(features: MatRef<'a, f64>, targets: Targets, budget: &Budget) -> Self {
        let mut solver = Self { gram: Mat::zeros(features.ncols(), features.ncols()), features, targets };
        solver.add_products(0..features.nrows(), 1.0, budget);
        solver
    }

    /// The solver for all rows but `held_out`.
    pub fn without(&self, held_out: Range<usize>, budget: &Budget) -> Self {
        let mut rest =
            Self { features: self.features, targets: self.targets.clone(), gram: self.gram.clone() };
        rest.add_products(held_out.clone(), -1.0, budget);
        rest.gram *=
            faer::Scale(1.0 / (1.0 - self.targets.shares[held_out.clone()].iter().sum::<f64>()).max(1e-12));
        rest.targets = self.targets.without(held_out);
        rest
    }

    fn add_products(&mut self, rows: Range<usize>, sign: f64, budget: &Budget) {
        for rows in blocks(rows, 1024).take_while(|_| !budget.is_cut_short()) {
            let (block, shares) =
                (self.features.subrows(rows.start, rows.len()), &self.targets.shares[rows.clone()]);
            let scaled =
                Mat::from_fn(rows.len(), block.ncols(), |row, column| shares[row] * block[(row, column)]);
            let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            triangular::matmul(
                self.gram.as_mut(),
                lower,
                Accum::Add,
                block.transpose(),
                full,
                scaled.as_ref(),
                full,
                sign,
                Par::Seq,
            );
        }
    }

    /// The weights of the best constant.
    pub fn origin(&self) -> Vec<f64> {
        let slopes = vec![0.0; (self.features.ncols() - 1) * self.targets.outputs()];
        self.centred([slopes, self.targets.first_guess()].concat())
    }

    /// `weights` with the best intercept.
    pub fn centred(&self, mut weights: Vec<f64>) -> Vec<f64> {
        let (outputs, size) = (self.outputs(&weights, 0..self.features.nrows()), self.targets.outputs());
        let first = weights.len() - size;
        add_scaled(&mut weights[first..], 1.0, &self.targets.centred(&outputs, vec![0.0; size]).intercept);
        weights
    }

    /// The part of `weights` that is penalised: all but the intercept.
    pub fn penalised<'w>(&self, weights: &'w [f64]) -> &'w [f64] {
        &weights[..weights.len() - self.targets.outputs()]
    }

    /// A penalty that leaves little but the constant.
    pub fn largest_penalty(&self, origin: &[f64]) -> f64 {
        let last = self.gram.nrows() - 1;
        let variance: f64 = (0..last).map(|at| self.gram[(at, at)] - self.gram[(last, at)].powi(2)).sum();
        (self.curvature(origin) * variance).max(1e-30)
    }

    fn curvature(&self, weights: &[f64]) -> f64 {
        let outputs = self.outputs(weights, 0..self.features.nrows());
        self.targets
            .mean_curvature(&self.targets.residual(&outputs, vec![0.0; self.targets.outputs()]).slopes)
    }

    pub fn outputs(&self, weights: &[f64], rows: Range<usize>) -> Vec<f64> {
        product(
            view(weights, self.targets.outputs()),
            self.features.subrows(rows.start, rows.len()).transpose(),
        )
    }

    /// The mean loss and its gradient.
    pub fn loss(&self, weights: &[f64]) -> (f64, Vec<f64>) {
        let outputs = self.outputs(weights, 0..self.features.nrows());
        let mut slopes = vec![0.0; outputs.len()];
        let loss = self.targets.evaluate(0, &outputs, &mut slopes);
        (loss, product(view(&slopes, self.targets.outputs()), self.features))
    }

    /// The weights for `penalty`, after at most `steps` from `weights`.
    pub fn solve(
        &self,
        mut weights: Vec<f64>,
        penalty: f64,
        steps: usize,
        tolerance: f64,
        budget: &mut Budget,
    ) -> Vec<f64> {
        if budget.is_spent() {
            return weights;
        }
        let (size, curvature) = (self.gram.nrows(), self.curvature(&weights));
        let factor = |share: f64| {
            let mut hessian = &self.gram * faer::Scale(curvature);
            (0..size).for_each(|at| {
                hessian[(at, at)] += share * hessian[(at, at)] + if at + 1 < size { penalty } else { 0.0 }
            });
            hessian.llt(Side::Lower).ok()
        };
        if let Some(hessian) = [1e-14, 1e-10, 1e-6].into_iter().find_map(factor) {
            minimise(&Penalised { solver: self, penalty, hessian }, &mut weights, steps, tolerance, budget);
        }
        budget.spend((size * size) as f64 * (8.0 + 0.01 * size as f64));
        weights
    }
}

impl Objective for Penalised<'_> {
    fn evaluate(&self, weights: &[f64], gradient: &mut [f64]) -> f64 {
        let ((loss, slopes), penalised) = (self.solver.loss(weights), self.solver.penalised(weights));
        gradient.copy_from_slice(&slopes);
        add_scaled(gradient, self.penalty, penalised);
        loss + 0.5 * self.penalty * dot(penalised, penalised)
    }

    fn precondition(&self, vector: &mut [f64]) {
        self.hessian.solve_in_place(view_mut(vector, self.solver.targets.outputs()).transpose_mut());
    }

    fn cost(&self) -> f64 {
        let (rows, size) = self.solver.features.shape();
        ((rows + size) * size) as f64 * (0.8 + 0.12 * self.solver.targets.outputs() as f64)
            + self.solver.targets.cost()
    }
}
