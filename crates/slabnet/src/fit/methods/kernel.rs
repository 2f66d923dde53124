//! The arc-cosine kernel, in closed form or by random ReLU features.

use slabnet_engine::{methods::convex::ridge, train::schedule::Watch};

use super::{
    ChainResult, Fitter, Needs,
    convex::{MOST_CELLS, NEEDS, check_size, result, settings},
    cost,
};
use crate::{
    error::{Error, Result},
    fit::{Plan, Problem},
    options::FitOptions,
};

/// The side of the largest matrix to factorise.
const MOST_SIDE: usize = 8000;

pub(super) struct Kernel;

impl Fitter for Kernel {
    fn needs(&self, _: &FitOptions) -> Needs {
        NEEDS
    }

    fn chains(&self, problem: &Problem) -> Result<usize> {
        check_size(problem)?;
        let (rows, inputs) = (problem.data.rows(), problem.data.x.columns());
        let by_rows = if rows > MOST_SIDE { MOST_SIDE.min(MOST_CELLS / rows) } else { usize::MAX };
        let most = by_rows.min(MOST_CELLS / 10 / (inputs + 1));
        let features = ridge::features(rows, &settings(&problem.options));
        let side = features.map_or(rows, |features| features.min(rows));
        match features.filter(|&features| features > most) {
            Some(features) => Err(Error::input(format!(
                "{features} random features are too many for {rows} rows by {inputs} inputs; give --features {most} or fewer"
            ))),
            // The rows and their features, and the products of those for the fit, a fold and a factorisation.
            None => cost::check_cells(
                rows * (inputs + side) + 4 * side * side,
                "lower --features, or use fewer rows",
            )
            .map(|()| 1),
        }
    }

    fn run(&self, problem: &Problem, _: &Plan, _: usize, watch: &dyn Watch) -> Result<ChainResult> {
        let Problem { data, heads, options, .. } = problem;
        let fit = if options.time.is_some() { ridge::fit_in_time } else { ridge::fit };
        Ok(result(fit(data, heads, &settings(options), options.seed, watch), options))
    }
}
