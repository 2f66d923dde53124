//! The exact optimum of a small problem, from a cone solver that shares no code with ours.
//!
//! A neuron is linear on each pattern of active rows, so the problem is a group lasso over all patterns, with
//! each group held to its pattern's cone (Pilanci and Ergen).

use clarabel::{
    algebra::CscMatrix,
    solver::{
        DefaultSettings, DefaultSolver, IPSolver, SolverStatus, SupportedConeT,
        SupportedConeT::{ExponentialConeT, NonnegativeConeT, SecondOrderConeT, ZeroConeT},
    },
};

use crate::{
    base::data::Data,
    likelihood::Likelihood,
    methods::convex::{Form, Norm},
};

/// A constant plus (variable, coefficient) terms.
type Affine = (f64, Vec<(usize, f64)>);

/// Minimises `linear`·x + Σ `squares`·x² / 2 with affine expressions in cones.
#[derive(Default)]
struct Program {
    linear: Vec<f64>,
    squares: Vec<f64>,
    rows: Vec<Affine>,
    cones: Vec<SupportedConeT<f64>>,
}

impl Program {
    fn variable(&mut self, linear: f64, square: f64) -> usize {
        self.linear.push(linear);
        self.squares.push(square);
        self.linear.len() - 1
    }

    fn require(&mut self, cone: SupportedConeT<f64>, rows: impl IntoIterator<Item = Affine>) {
        self.cones.push(cone);
        self.rows.extend(rows);
    }

    fn at_least_zero(&mut self, row: Affine) {
        self.require(NonnegativeConeT(1), [row]);
    }

    /// A new variable of this cost that is at least exp(`terms`).
    fn exponential(&mut self, cost: f64, terms: Vec<(usize, f64)>) -> usize {
        let above = self.variable(cost, 0.0);
        self.require(ExponentialConeT(), [(0.0, terms), (1.0, vec![]), (0.0, vec![(above, 1.0)])]);
        above
    }

    /// A new variable of this cost that is at least the norm of `vector`.
    fn norm(&mut self, cost: f64, norm: Norm, vector: &[usize]) -> Vec<usize> {
        let groups = vector.chunks(if norm == Norm::L1 { 1 } else { vector.len() });
        let bound = |group: &[usize]| {
            let above = self.variable(cost, 0.0);
            self.require(
                SecondOrderConeT(group.len() + 1),
                [above].iter().chain(group).map(|&at| (0.0, vec![(at, 1.0)])),
            );
            above
        };
        groups.map(bound).collect()
    }

    fn minimum(&self) -> Option<f64> {
        let size = self.linear.len();
        let squares = CscMatrix::new_from_triplets(
            size,
            size,
            (0..size).collect(),
            (0..size).collect(),
            self.squares.clone(),
        );
        let terms = self
            .rows
            .iter()
            .enumerate()
            .flat_map(|(row, (_, terms))| terms.iter().map(move |&(at, value)| (row, at, -value)));
        let (rows, columns, values) = terms.collect();
        let matrix = CscMatrix::new_from_triplets(self.rows.len(), size, rows, columns, values);
        let constants: Vec<f64> = self.rows.iter().map(|row| row.0).collect();
        let settings = DefaultSettings { verbose: false, ..DefaultSettings::default() };
        let mut solver =
            DefaultSolver::new(&squares, &self.linear, &matrix, &constants, &self.cones, settings).unwrap();
        solver.solve();
        matches!(solver.solution.status, SolverStatus::Solved | SolverStatus::AlmostSolved)
            .then_some(solver.solution.obj_val)
    }
}

/// Requires each row of `z` to be on its side of `v`, by `margin`.
fn hold_to_pattern(program: &mut Program, z: &[Vec<f64>], pattern: &[bool], v: &[usize], margin: f64) {
    for (z, &is_on) in z.iter().zip(pattern) {
        program.at_least_zero((
            -margin,
            v.iter().zip(z).map(|(&at, &z)| (at, if is_on { z } else { -z })).collect(),
        ));
    }
}

/// Every set of rows that some neuron is active on.
fn patterns(z: &[Vec<f64>]) -> Vec<Vec<bool>> {
    let is_possible = |pattern: &Vec<bool>| {
        let mut program = Program::default();
        let v: Vec<usize> = z[0].iter().map(|_| program.variable(0.0, 0.0)).collect();
        hold_to_pattern(&mut program, z, pattern, &v, 1.0);
        program.minimum().is_some()
    };
    z.iter().fold(vec![vec![]], |patterns, _| {
        patterns
            .iter()
            .flat_map(|pattern| [false, true].map(|is_on| [&pattern[..], &[is_on]].concat()))
            .filter(is_possible)
            .collect()
    })
}

/// The least objective for one target under a squared, logistic or Poisson loss.
pub fn optimum(data: &Data, head: Likelihood, form: Form, norm: Norm) -> f64 {
    let z: Vec<Vec<f64>> =
        (0..data.rows()).map(|row| data.x.row(row).map(f64::from).chain([1.0]).collect()).collect();
    let mut program = Program::default();
    let intercept = program.variable(0.0, 0.0);
    let (mut fitted, mut norms) = (vec![vec![(intercept, 1.0)]; z.len()], Vec::new());
    for (pattern, sign) in patterns(&z).iter().flat_map(|pattern| [(pattern, 1.0), (pattern, -1.0)]) {
        let v: Vec<usize> = z[0].iter().map(|_| program.variable(0.0, 0.0)).collect();
        hold_to_pattern(&mut program, &z, pattern, &v, 0.0);
        norms.extend(program.norm(if let Form::Penalty(penalty) = form { penalty } else { 0.0 }, norm, &v));
        for row in (0..z.len()).filter(|&row| pattern[row]) {
            fitted[row].extend(v.iter().zip(&z[row]).map(|(&at, z)| (at, sign * z)));
        }
    }
    if let Form::Radius(radius) = form {
        program.at_least_zero((radius, norms.iter().map(|&at| (at, -1.0)).collect()));
    }
    let (total, mut constant) = ((0..z.len()).map(|row| f64::from(data.weight(row))).sum::<f64>(), 0.0);
    for (row, mut terms) in fitted.into_iter().enumerate() {
        let (y, share) = (f64::from(data.y.column(0)[row]), f64::from(data.weight(row)) / total);
        let is_squared = matches!(head, Likelihood::Gaussian { .. });
        let f = program.variable(-share * y, if is_squared { share } else { 0.0 });
        terms.push((f, -1.0));
        program.require(ZeroConeT(1), [(data.offset(row).into(), terms)]);
        match head {
            Likelihood::Bernoulli => {
                let softplus = program.variable(share, 0.0);
                let parts = [vec![(softplus, -1.0)], vec![(f, 1.0), (softplus, -1.0)]]
                    .map(|terms| (program.exponential(0.0, terms), -1.0));
                program.at_least_zero((1.0, parts.to_vec()));
            }
            Likelihood::Poisson => {
                program.exponential(share, vec![(f, 1.0)]);
                constant += share * libm::lgamma(y + 1.0);
            }
            _ => constant += share * 0.5 * y * y,
        }
    }
    program.minimum().unwrap() + constant
}
