//! Kriging from all the points at once, in double precision.

use faer::{Mat, Side};

use super::{Field, Observations, metric::squared_distances};
use crate::base::{
    data::Matrix,
    linear::{blocks, dot, product, view, widen},
    simd::vectorised,
};

/// The solved system. Its matrices lie column by column.
pub struct Exact {
    /// The inverse of Cholesky's factor of the points' covariance.
    pub whitening: Vec<f64>,
    /// For each channel, the coefficient of each point.
    pub coefficients: Vec<f64>,
    /// For each channel, the likeliest variance of the process.
    pub variances: Vec<f64>,
}

impl Exact {
    /// None if the covariance is singular.
    pub(super) fn new(observations: &Observations) -> Option<Self> {
        let count = observations.points.rows();
        let mut covariance =
            view(&covariances(observations, &observations.points, 0..count), count).to_owned();
        (0..count).for_each(|point| covariance[(point, point)] += f64::from(observations.noises[point]));
        let mut inverse = Mat::<f64>::identity(count, count);
        covariance.llt(Side::Lower).ok()?.L().solve_lower_triangular_in_place(&mut inverse);
        let whitened = product(inverse.as_ref(), view(&widen(observations.values.values()), count));
        Some(Self {
            whitening: inverse.col_iter().flat_map(|column| column.iter().copied()).collect(),
            coefficients: product(inverse.transpose(), view(&whitened, count)),
            variances: whitened.chunks_exact(count).map(|run| dot(run, run) / count as f64).collect(),
        })
    }

    pub(super) fn fill(&self, observations: &Observations, field: &mut Field) {
        let count = observations.points.rows();
        for rows in blocks(0..field.points.rows(), 128) {
            let covariances = covariances(observations, &field.points, rows.clone());
            for (channel, coefficients) in self.coefficients.chunks_exact(count).enumerate() {
                for (row, own) in rows.clone().zip(covariances.chunks_exact(count)) {
                    field.means.column_mut(channel)[row] = dot(own, coefficients) as f32;
                    field.variances.column_mut(channel)[row] = self.variances[channel] as f32;
                }
            }
            let whitened = product(view(&self.whitening, count), view(&covariances, count));
            for (row, own) in rows.zip(whitened.chunks_exact(count)) {
                field.unknown[row] = (1.0 - dot(own, own)) as f32;
            }
        }
    }
}

/// For each of `rows` of `queries`, its covariance with every point.
fn covariances(observations: &Observations, queries: &Matrix, rows: std::ops::Range<usize>) -> Vec<f64> {
    let (count, caps) = (observations.points.rows(), observations.metric.caps());
    let mut found = vec![0.0; rows.len() * count];
    vectorised(
        #[inline(always)]
        || {
            for (row, own) in rows.zip(found.chunks_exact_mut(count)) {
                squared_distances(&observations.points, &caps, queries.row(row), own);
            }
        },
    );
    found.iter_mut().for_each(|entry| *entry = observations.covariance.at(entry.sqrt()));
    found
}
