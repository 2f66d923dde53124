//! Regression by a Gaussian process with a mean of zero, on several channels of values at once: from random
//! features, which hold no rows, or from the rows themselves.

mod covariance;
mod exact;
mod features;
mod index;
mod local;
pub(crate) mod metric;
mod rows;
#[cfg(test)]
mod tests;
mod waves;

pub use self::{
    covariance::Covariance,
    exact::Exact,
    features::{Basis, Features},
    local::{LEAST_PIVOT, Neighbourhood},
    metric::{Axis, LEAST_ROOM, Metric},
    rows::{Kriging, Observations},
    waves::Wave,
};
use crate::base::data::Matrix;

/// What a process says at some rows.
#[derive(Default)]
pub struct Field {
    /// The rows as points.
    pub points: Matrix,
    /// A column for each channel.
    pub means: Matrix,
    /// For each channel, the variance of the process.
    pub variances: Matrix,
    /// The share of that which the training rows leave unknown.
    pub unknown: Vec<f32>,
    /// Some functions that the error of the mean might be, if the variance were 1.
    pub errors: Matrix,
}
