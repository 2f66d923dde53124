//! The arc-cosine kernel: the mean of (v·z)₊ (v·z′)₊ over the unit sphere.

use std::{
    f64::consts::{PI, SQRT_2},
    ops::Range,
};

use faer::MatRef;

use crate::base::{
    data::Matrix,
    linear::{blocks, product, view, with_ones},
    simd::vectorised,
};

/// f(x) = c + Σ αᵢ k(x, xᵢ), over the training rows xᵢ.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelModel {
    /// The training rows.
    pub rows: Matrix,
    /// For each output in turn, α for each row and then c. They are large and cancel, so they need f64.
    pub coefficients: Vec<f64>,
}

impl KernelModel {
    /// Whether it is whole and finite, for these numbers of inputs and outputs.
    pub fn is_valid(&self, inputs: usize, outputs: usize) -> bool {
        self.rows.rows() > 0
            && self.rows.columns() == inputs
            && (self.rows.rows() + 1).checked_mul(outputs) == Some(self.coefficients.len())
            && self.rows.values().iter().all(|value| value.is_finite())
            && self.coefficients.iter().all(|value| value.is_finite())
    }

    /// The outputs on `rows` of `x`, one column each.
    pub fn outputs(&self, x: &Matrix, rows: Range<usize>) -> Matrix {
        let (count, training) = (self.rows.rows(), with_ones(&self.rows));
        let coefficients = view(&self.coefficients, count + 1);
        let mut outputs = Matrix::zeros(rows.len(), coefficients.ncols());
        for block in blocks(rows.clone(), 128) {
            let z = with_ones(&x.select_rows(&block.clone().collect::<Vec<_>>()));
            let mut kernel = between(view(&z, block.len()), view(&training, count));
            kernel.resize(block.len() * (count + 1), 1.0);
            for (output, run) in
                product(view(&kernel, block.len()), coefficients).chunks(block.len()).enumerate()
            {
                let places = &mut outputs.column_mut(output)[block.start - rows.start..];
                places.iter_mut().zip(run).for_each(|(place, &value)| *place = value as f32);
            }
        }
        outputs
    }
}

/// The kernel between each row z of `left` and each of `right`, one run for each of the latter.
pub(crate) fn between(left: MatRef<f64>, right: MatRef<f64>) -> Vec<f64> {
    let squares =
        |z: MatRef<f64>| -> Vec<f64> { z.row_iter().map(|row| row.iter().map(|z| z * z).sum()).collect() };
    let (left_squares, factor) = (squares(left), 0.5 / (PI * left.ncols() as f64));
    let mut kernel = product(left, right.transpose());
    vectorised(
        #[inline(always)]
        || {
            for (run, right_square) in kernel.chunks_mut(left.nrows()).zip(squares(right)) {
                for (value, left_square) in run.iter_mut().zip(&left_squares) {
                    // The cosine and sine of their angle, both times their lengths.
                    let (cosine, sine) =
                        (*value, (left_square * right_square - *value * *value).max(0.0).sqrt());
                    *value = factor * (sine + (PI - angle(sine, cosine)) * cosine);
                }
            }
        },
    );
    kernel
}

/// `atan2` for a `sine` of 0 or more, to 1e-13 and without a call.
#[inline(always)]
fn angle(sine: f64, cosine: f64) -> f64 {
    // Reflections bring the tangent within that of π/8, where a fitted ratio of polynomials serves.
    let is_steep = sine > cosine.abs();
    let (low, high) = if is_steep { (cosine.abs(), sine) } else { (sine, cosine.abs()) };
    let (base, above, below) =
        if low > (SQRT_2 - 1.0) * high { (PI / 4.0, low - high, low + high) } else { (0.0, low, high) };
    let tangent = above / (below + f64::MIN_POSITIVE);
    let square = tangent * tangent;
    let even = |[a, b, c, d]: [f64; 4]| a + square * (b + square * (c + square * d));
    let ratio = even([0.9999999999997871, 1.2444840288389427, 0.36715779284329086, 0.014653392938834322])
        / even([1.0, 1.5778173621226306, 0.6930969169111374, 0.07297926796309002]);
    let least = base + tangent * ratio;
    let acute = if is_steep { PI / 2.0 - least } else { least };
    if cosine < 0.0 { PI - acute } else { acute }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        base::{
            linear::{dot, gaussian},
            random::random,
        },
        methods::convex::Norm,
    };

    #[test]
    fn the_angle_is_the_standard_librarys() {
        for step in 0..=1000 {
            let (sine, cosine) = (f64::from(step) * PI / 1000.0).sin_cos();
            assert!((angle(3.0 * sine, 3.0 * cosine) - sine.atan2(cosine)).abs() < 1e-13);
        }
        assert_eq!(angle(0.0, 0.0), 0.0);
    }

    #[test]
    fn the_closed_form_is_the_mean_over_the_sphere() {
        let (mut random, draws) = (random(5, 0), 50_000);
        for (left, right) in [([0.3, -2.0, 1.0], [1.5, 0.4, 1.0]), ([0.7, 0.2, 1.0], [0.7, 0.2, 1.0])] {
            let draw = |_| {
                let mut v = gaussian(3, &mut random);
                Norm::L2.normalise(&mut v);
                dot(&v, &left).max(0.0) * dot(&v, &right).max(0.0)
            };
            let products: Vec<f64> = (0..draws).map(draw).collect();
            let mean = products.iter().sum::<f64>() / draws as f64;
            let error = ((dot(&products, &products) / draws as f64 - mean * mean) / draws as f64).sqrt();
            assert!((between(view(&left, 1), view(&right, 1))[0] - mean).abs() < 4.0 * error);
        }
    }
}
