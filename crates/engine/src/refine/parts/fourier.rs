//! Bayesian linear regression on the random Fourier features of a covariance.

use std::{f64::consts::TAU, ops::Range};

use faer::{
    Accum, Mat, MatRef, Par, Side,
    linalg::matmul::triangular::{BlockStructure, matmul},
};

use super::{Fitted, spectrum::spectrum};
use crate::{
    base::{
        data::Matrix,
        linear::{blocks, gaussian, multiply, view},
        parallel,
        random::Random,
    },
    network::Rows,
    posterior::{
        formula::Term,
        kriging::{Basis, Features, metric::spacing},
    },
    refine::{constants::KERNEL_ROWS, shape::Shape, study::Study},
};

/// The errors that a model keeps.
const ERRORS: usize = 32;
/// The mean's coefficients are a sum of the rows' features, from which a few rows could be solved for. This share of an
/// error prevents that, and adds a hundredth to the variance.
const MASK: f64 = 0.1;
/// The features of so many rows are multiplied at once, and a task has so many such blocks.
const BLOCK: usize = 256;
const BLOCKS_PER_TASK: usize = 8;
/// The least noise that double precision can solve for, for each row.
const SOLVABLE_NOISE: f64 = 1e-13;

/// A basis, with the products of its features on the rows.
pub(super) struct Design<'a> {
    study: &'a Study<'a>,
    basis: Basis,
    /// The prior sd of each feature's coefficient.
    amplitudes: Vec<f64>,
    /// The sign that each must have, or 0.
    signs: Vec<f32>,
    /// The share of noise that the shape suggests.
    noise: f64,
    /// The root of each row's weight. It is the same for all splits, so that they can share the products.
    roots: Vec<f64>,
    /// The lower half of the products.
    gram: Mat<f64>,
}

impl<'a> Design<'a> {
    /// With so many `frequencies`. A column that must keep an order enters only by a straight line, and a long tail has one too.
    pub fn new(study: &'a Study, shape: &Shape, frequencies: usize, random: &mut Random) -> Self {
        let ((metric, lines), rows) = (shape.embedded(study.task, random), study.rows().min(KERNEL_ROWS));
        // Rows that stand for several have less noise.
        let noise = shape
            .noise((0..rows).map(|row| f64::from(study.task.data.weight(row))).sum::<f64>() / rows as f64);
        let caps: Vec<f32> = lines.iter().map(|line| line.map_or(f32::MAX, |_| 0.0)).collect();
        let finest = spacing(&metric.points(&Rows::new(&study.task.data.x, 0..rows)), &caps);
        let waved: Vec<usize> = (0..lines.len()).filter(|&axis| lines[axis].is_none()).collect();
        let (drawn, powers) =
            spectrum(shape.share().into(), (noise / rows as f64, finest), (frequencies, waved.len()), random);
        let frequencies = Matrix::from_fn(lines.len(), frequencies, |axis, at| {
            waved.binary_search(&axis).map_or(0.0, |axis| (drawn[at][axis] / TAU) as f32)
        });
        let of_lines = lines.iter().map(|line| f64::from(line.is_some()));
        let amplitudes: Vec<f64> = powers.repeat(2).into_iter().map(f64::sqrt).chain(of_lines).collect();
        let signs = std::iter::repeat_n(0.0, 2 * powers.len())
            .chain(lines.iter().map(|it| it.unwrap_or(0.0)))
            .collect();
        let roots =
            study.working(study.whole()).weights[..rows].iter().map(|&it| f64::from(it).sqrt()).collect();
        let mut design = Self {
            study,
            basis: Basis { metric, frequencies },
            amplitudes,
            signs,
            noise,
            roots,
            gram: Mat::new(),
        };
        design.gram = design.gram_of(0..design.rows());
        design
    }

    fn rows(&self) -> usize {
        self.study.rows().min(KERNEL_ROWS)
    }

    /// The sum over blocks of `rows` of what `add` makes of their weighted features, a column for each row.
    fn sum(
        &self,
        rows: Range<usize>,
        width: usize,
        add: impl Fn(&mut Mat<f64>, Range<usize>, MatRef<f64>) + Sync,
    ) -> Mat<f64> {
        let (size, x) = (self.basis.size(), &self.study.task.data.x);
        let of_task = |rows: Range<usize>| {
            let mut sum = Mat::zeros(size, width);
            for rows in blocks(rows, BLOCK) {
                let features = self.basis.at(&self.basis.metric.points(&Rows::new(x, rows.clone())));
                let (roots, mut all) = (&self.roots[rows.clone()], Vec::with_capacity(size * rows.len()));
                for (features, amplitude) in features.values().chunks_exact(rows.len()).zip(&self.amplitudes)
                {
                    all.extend(
                        features
                            .iter()
                            .zip(roots)
                            .map(|(&feature, root)| root * amplitude * f64::from(feature)),
                    );
                }
                let all = view(&all, rows.len()).transpose();
                add(&mut sum, rows, all);
            }
            sum
        };
        let sums = parallel::map(blocks(rows, BLOCK * BLOCKS_PER_TASK), of_task);
        sums.into_iter().reduce(|a, b| a + b).unwrap_or_else(|| Mat::zeros(size, width))
    }

    fn gram_of(&self, rows: Range<usize>) -> Mat<f64> {
        let (size, whole) = (self.basis.size(), BlockStructure::Rectangular);
        self.sum(rows, size, |sum, _, features| {
            let lower = BlockStructure::TriangularLower;
            matmul(sum, lower, Accum::Add, features, whole, features.transpose(), whole, 1.0, Par::Seq);
        })
    }

    /// The posterior on the rows of `split`, at the likeliest noise. None if there is no stable one.
    pub fn solve(&self, split: usize, random: &mut Random) -> Option<Fitted> {
        let (size, fold, channels) =
            (self.basis.size(), &self.study.splits[split].fold, self.study.channels(split));
        let left_out = fold.start.min(self.rows())..fold.end.min(self.rows());
        let weights =
            (0..self.rows()).filter(|row| !fold.contains(row)).map(|row| self.study.task.data.weight(row));
        let (rows, width) = (weights.map(f64::from).sum::<f64>(), channels.columns());
        let values = Mat::from_fn(self.rows(), width, |row, at| {
            if fold.contains(&row) { 0.0 } else { self.roots[row] * f64::from(channels.column(at)[row]) }
        });
        let mut gram = &self.gram - self.gram_of(left_out);
        let mut right = self.sum(0..self.rows(), width, |sum, rows, features| {
            multiply(sum.as_mut(), Accum::Add, features, values.subrows(rows.start, rows.len()));
        });
        let at_noise = |gram: &Mat<f64>, right: &Mat<f64>, noise: f64| {
            let mut system = gram.clone();
            (0..size).for_each(|at| system[(at, at)] += noise);
            let (factor, mut whitened) = (system.llt(Side::Lower).ok()?.L().to_owned(), right.clone());
            factor.solve_lower_triangular_in_place(&mut whitened);
            let left = |at: usize| {
                (values.col(at).squared_norm_l2() - whitened.col(at).squared_norm_l2()).max(1e-30)
            };
            let variances: Vec<f64> = (0..width).map(|at| left(at) / rows / noise).collect();
            let of_target = variances[width / 2..].iter().sum::<f64>() / (width / 2) as f64;
            let log_determinant: f64 = (0..size).map(|at| (factor[(at, at)].powi(2) / noise).ln()).sum();
            Some(Solution {
                loss: rows * (of_target * noise).ln() + log_determinant,
                noise,
                factor,
                whitened,
                variances,
            })
        };
        // Finitely many features leave more unexplained than the covariance does, so the search goes up.
        let noises = (0..24).map(|step| (self.noise / 2.0).max(SOLVABLE_NOISE * rows) * 4.0_f64.powi(step));
        let mut solutions = noises.filter_map(|noise| at_noise(&gram, &right, noise));
        let mut best = solutions.next()?;
        while let Some(next) = solutions.next().filter(|next| next.loss < best.loss) {
            best = next;
        }
        // A line that runs against its order is left out.
        loop {
            let means = best.solved(best.whitened.clone());
            let is_against =
                |&at: &usize| (width / 2..width).any(|it| f64::from(self.signs[at]) * means[(at, it)] < 0.0);
            let Some(against) = (0..size).find(is_against) else {
                let term = Term::Features(self.features(&best, means, random));
                return Some(Fitted { noise: best.noise as f32, ..term.into() });
            };
            gram.row_mut(against).fill(0.0);
            gram.col_mut(against).fill(0.0);
            right.row_mut(against).fill(0.0);
            best = at_noise(&gram, &right, best.noise)?;
        }
    }

    fn features(&self, solution: &Solution, means: Mat<f64>, random: &mut Random) -> Features {
        let (size, width) = (self.basis.size(), means.ncols());
        let errors = solution.solved(view(&gaussian(size * (width + ERRORS), random), size).to_owned());
        let coefficients = Matrix::from_fn(size, width + ERRORS, |at, column| {
            let error = solution.noise.sqrt() * errors[(at, column)];
            let coefficient = match column < width {
                // Only the target's own line is known to keep the order.
                _ if self.signs[at] != 0.0 && (width / 2..width).contains(&column) => means[(at, column)],
                _ if self.signs[at] != 0.0 => 0.0,
                true => means[(at, column)] + MASK * solution.variances[column].sqrt() * error,
                false => error,
            };
            (self.amplitudes[at] * coefficient) as f32
        });
        let variances = solution.variances.iter().map(|&variance| variance as f32).collect();
        Features { basis: self.basis.clone(), coefficients, variances }
    }
}

/// The normal equations at one share of noise.
struct Solution {
    /// Twice the negative log of the marginal likelihood, up to a constant.
    loss: f64,
    noise: f64,
    /// Cholesky's factor L, and L⁻¹ times the right side.
    factor: Mat<f64>,
    whitened: Mat<f64>,
    variances: Vec<f64>,
}

impl Solution {
    /// L⁻ᵀ times `columns`.
    fn solved(&self, mut columns: Mat<f64>) -> Mat<f64> {
        self.factor.transpose().solve_upper_triangular_in_place(&mut columns);
        columns
    }
}
