//! Features whose products give the kernel, and the way from weights on them back to a function.

use faer::{Accum, Mat, Par, Side, linalg::triangular_solve::solve_upper_triangular_in_place};
use rand::RngExt;
use rand_distr::{Distribution, Exp1};

use crate::{
    base::{
        data::Matrix,
        linear::{add_scaled, gaussian, multiply, product, scale, view, view_mut, with_ones},
        random::Random,
    },
    likelihood::Likelihood,
    methods::convex::{
        Norm,
        predictor::{Predictor, one_layer},
        validation::fitted_outputs,
    },
    posterior::arc_cosine::{KernelModel, between},
};

/// Random neurons whose activations are held at once, when there are more of them than rows.
const CHUNK: usize = 512;

/// Features of the training rows.
pub(super) struct Basis<'a> {
    x: &'a Matrix,
    z: Vec<f64>,
    /// Each random neuron's v in turn. None for the closed form.
    neurons: Option<Vec<f64>>,
    /// Whether the features are a Cholesky factor of the kernel matrix, rather than the activations.
    is_factor: bool,
    /// One run per feature, and then a run of ones.
    pub features: Vec<f64>,
}

impl<'a> Basis<'a> {
    /// The features for `count` random neurons, or with no count for the closed form.
    pub fn new(x: &'a Matrix, count: Option<usize>, norm: Norm, random: &mut Random) -> Self {
        let (rows, size) = (x.rows(), x.columns() + 1);
        let neurons = count.map(|count| (0..count).flat_map(|_| on_sphere(size, norm, random)).collect());
        let is_factor = count.is_none_or(|count| count > rows);
        let mut basis = Self { x, z: with_ones(x), neurons, is_factor, features: Vec::new() };
        basis.features = match &basis.neurons {
            None => factor(between(view(&basis.z, rows), view(&basis.z, rows)), rows),
            Some(neurons) if is_factor => {
                let mut kernel = vec![0.0; rows * rows];
                for activations in neurons.chunks(CHUNK * size).map(|chunk| basis.activations(chunk)) {
                    let activations = view(&activations, rows);
                    multiply(view_mut(&mut kernel, rows), Accum::Add, activations, activations.transpose());
                }
                factor(kernel, rows)
            }
            Some(neurons) => basis.activations(neurons),
        };
        basis.features.reserve_exact(rows);
        basis.features.resize(basis.features.len() + rows, 1.0);
        basis
    }

    /// Makes a sum of squares over the random neurons a mean.
    fn shrinkage(&self) -> f64 {
        self.neurons
            .as_ref()
            .map_or(1.0, |neurons| ((self.x.columns() + 1) as f64 / neurons.len() as f64).sqrt())
    }

    fn activations(&self, neurons: &[f64]) -> Vec<f64> {
        let (mut sums, shrinkage) =
            (product(view(&self.z, self.x.rows()), view(neurons, self.x.columns() + 1)), self.shrinkage());
        sums.iter_mut().for_each(|sum| *sum = shrinkage * sum.max(0.0));
        sums
    }

    /// The function with these `weights`: for each feature in turn, one per fitted output.
    pub fn predictor(&self, heads: &[Likelihood], weights: &[f64], biases: &[f64]) -> Predictor {
        let (rows, size, fitted) = (self.x.rows(), self.x.columns() + 1, fitted_outputs(heads));
        let mut weights = view(weights, fitted.len()).transpose().to_owned();
        if self.is_factor {
            solve_upper_triangular_in_place(
                view(&self.features[..rows * rows], rows).transpose(),
                weights.as_mut(),
                Par::Seq,
            );
        }
        let Some(neurons) = &self.neurons else {
            let mut coefficients = vec![0.0; (rows + 1) * biases.len()];
            for (output, run) in coefficients.chunks_mut(rows + 1).enumerate() {
                fitted
                    .binary_search(&output)
                    .iter()
                    .for_each(|&own| add_scaled(run, 1.0, weights.col_as_slice(own)));
                run[rows] = biases[output];
            }
            return Predictor::Kernel(KernelModel { rows: self.x.clone(), coefficients });
        };
        let mut outer: Vec<f64> = if self.is_factor {
            neurons
                .chunks(CHUNK * size)
                .flat_map(|chunk| product(weights.transpose(), view(&self.activations(chunk), rows)))
                .collect()
        } else {
            weights.row_iter().flat_map(|row| row.iter().copied()).collect()
        };
        scale(&mut outer, self.shrinkage());
        let neurons: Vec<_> = neurons
            .chunks(size)
            .zip(outer.chunks(fitted.len()))
            .map(|(inner, outer)| (inner.to_vec(), outer.to_vec()))
            .collect();
        Predictor::Network(one_layer(heads, size - 1, &neurons, biases))
    }
}

/// A uniform draw from the unit sphere of `norm`.
fn on_sphere(size: usize, norm: Norm, random: &mut Random) -> Vec<f64> {
    let mut draw = match norm {
        Norm::L1 => {
            (0..size).map(|_| f64::copysign(Exp1.sample(random), random.random_range(-1.0..1.0))).collect()
        }
        Norm::L2 => gaussian(size, random),
    };
    norm.normalise(&mut draw);
    draw
}

/// The Cholesky factor of a kernel matrix, whose diagonal is raised a little so that rows may repeat.
fn factor(mut kernel: Vec<f64>, rows: usize) -> Vec<f64> {
    let mut share = 1e-12;
    loop {
        kernel.iter_mut().step_by(rows + 1).for_each(|value| *value += share * *value + 1e-100);
        match view(&kernel, rows).llt(Side::Lower) {
            Ok(factor) => return factor.L().col_iter().flat_map(|column| column.iter().copied()).collect(),
            Err(_) if share < 1.0 => share *= 100.0,
            Err(_) => {
                return Mat::<f64>::identity(rows, rows)
                    .col_iter()
                    .flat_map(|column| column.iter().copied())
                    .collect();
            }
        }
    }
}
