//! Kriging from the training rows.

use std::fmt;

use super::{
    Field,
    covariance::Covariance,
    exact::Exact,
    local::{Local, Neighbourhood},
    metric::Metric,
};
use crate::{base::data::Matrix, network::Rows};

/// A file that asks to solve for more points at once is damaged.
const MOST_SOLVED: usize = 4096;

/// What the process has seen.
#[derive(Clone, Debug, PartialEq)]
pub struct Observations {
    /// From inputs to points.
    pub metric: Metric,
    /// From distances to correlations.
    pub covariance: Covariance,
    /// The points that a query is predicted from. None stands for all.
    pub neighbourhood: Option<Neighbourhood>,
    /// A column for each axis.
    pub points: Matrix,
    /// A column for each channel.
    pub values: Matrix,
    /// The variance of each point's noise, as a share of that of the process.
    pub noises: Vec<f32>,
}

enum Solver {
    Exact(Exact),
    Local(Local),
}

/// Observations, made ready to predict from.
pub struct Kriging {
    observations: Observations,
    solver: Solver,
}

impl Kriging {
    /// None if the `observations` are inconsistent, as those from a file may be.
    pub fn new(observations: Observations) -> Option<Self> {
        let Observations { metric, points, values, noises, covariance, neighbourhood } = &observations;
        let is_sound = points.rows() > 0
            && points.columns() == metric.axes.len()
            && [values.rows(), noises.len()] == [points.rows(); 2]
            && points.values().iter().chain(values.values()).chain(noises).all(|value| value.is_finite())
            && neighbourhood.map_or(points.rows() <= MOST_SOLVED, |it| it.is_valid(points.rows()))
            && covariance.0.iter().all(|it| (0.0..=1.0).contains(it));
        if !is_sound || metric.axes.is_empty() {
            return None;
        }
        let solver = match *neighbourhood {
            None => Solver::Exact(Exact::new(&observations)?),
            Some(neighbourhood) => Solver::Local(Local::new(&observations, neighbourhood)),
        };
        Some(Self { observations, solver })
    }

    /// What it was made of.
    pub fn observations(&self) -> &Observations {
        &self.observations
    }

    /// The solved system, unless each query has its own.
    pub fn exact(&self) -> Option<&Exact> {
        if let Solver::Exact(exact) = &self.solver { Some(exact) } else { None }
    }

    /// The field at `rows`.
    pub fn at(&self, rows: &Rows) -> Field {
        let channels = Matrix::zeros(rows.count(), self.observations.values.columns());
        let (unknown, points) = (vec![0.0; rows.count()], self.observations.metric.points(rows));
        let mut field =
            Field { points, means: channels.clone(), variances: channels, unknown, ..Field::default() };
        match &self.solver {
            Solver::Exact(exact) => exact.fill(&self.observations, &mut field),
            Solver::Local(local) => local.fill(&self.observations, &mut field),
        }
        field
    }

    /// About what one row costs, in links of a network.
    pub fn cost(&self) -> usize {
        let (count, axes) = (self.observations.points.rows(), self.observations.points.columns());
        match &self.solver {
            Solver::Exact(_) => count * (4 * axes + 300 + count),
            Solver::Local(local) => axes * (count / 2 + 100 * local.neighbourhood.count) + 50_000,
        }
    }
}

impl PartialEq for Kriging {
    fn eq(&self, other: &Self) -> bool {
        self.observations == other.observations
    }
}

impl fmt::Debug for Kriging {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kriging").field("points", &self.observations.points.rows()).finish_non_exhaustive()
    }
}
