//! How far from the best row so far a model can be trusted.
//!
//! A few rows teach a network little about a hard function, and its draws then promise most at the corners of
//! the ranges. Near the best row they need only get the local slopes right.

use super::SuggestOptions;
use crate::{answers::explain::Surface, metrics::Score};

/// The reach of a model that leaves at least `POOR` of the variance unexplained. It grows as that share falls.
const LEAST_REACH: f64 = 0.1;
const POOR: f64 = 0.2;
/// Rows enough for a grid of this many values of each column leave no corner far from them.
const GRID: f64 = 3.0;
/// Past so many training rows the search has no limit.
const MOST_ROWS: usize = 256;

/// The reach around the best run, or nothing if the search has no limit. The search varies so many `columns`.
pub(super) fn trusted(surface: &Surface, columns: usize, options: &SuggestOptions) -> Option<f64> {
    let (model, response) = (surface.model, &surface.responses[0]);
    if response.class.is_some() || model.training.rows > MOST_ROWS {
        return None;
    }
    let earned = || {
        let rmse = |score: &Score| score.by_target().get(response.head)?.rmse;
        let held_out = model.held_out.as_ref()?;
        let unexplained = (rmse(&held_out.model)? / rmse(&held_out.constant)?).powi(2);
        Some(LEAST_REACH * (POOR / unexplained).max(1.0))
    };
    let filled = (model.training.rows as f64 >= GRID.powf(columns as f64)).then_some(1.0);
    let reach = options.reach.or(filled).or_else(earned).unwrap_or(LEAST_REACH);
    (reach < 1.0).then_some(reach)
}

pub(super) fn notice(reach: f64) -> String {
    format!(
        "the model is not yet accurate, so the search stays within {reach:.2} of each range from the best row; \
         --reach 1 lifts the limit"
    )
}
