//! The columns that go with a kept one.
//!
//! Selection drops a column that says little about the target, however much it says about a treatment, and the
//! treatment is then credited with its effect.

use rayon::prelude::*;
use slabnet_engine::base::standard_normal;

use super::association::Keys;
use crate::fit::Problem;

const MEASURED_ROWS: usize = 2000;
/// The chance that a kept column is paired with any that is independent of it.
const FALSE_ALARMS: f64 = 0.01;
/// About a squared correlation. Below it, a dropped column moves an effect by under a third of its standard error.
const LEAST_SHARE: f64 = 0.01;

/// Each column of `--keep` with each column that is not kept, and is associated with it.
pub(super) fn find(problem: &Problem) -> Vec<[usize; 2]> {
    let Problem { data, encoder, options, keep, .. } = problem;
    let rows = data.rows().min(MEASURED_ROWS);
    let ranks = |column: usize| Keys::new(problem, column, rows).ranks();
    let kept = keep.iter().filter(|&&column| options.keep.contains(&encoder.features[column].name));
    let kept: Vec<_> = kept.map(|&column| (column, ranks(column))).collect();
    let least_score = -standard_normal::score(FALSE_ALARMS / data.columns() as f64);
    let pairs = |other: usize| {
        let own = ranks(other);
        let is_associated = |(statistic, freedom): (f64, f64)| {
            // Wilson and Hilferty's normal score of a chi-squared variable.
            let variance = 2.0 / (9.0 * freedom);
            let score = ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt();
            freedom > 0.0 && score > least_score && statistic - freedom > LEAST_SHARE * rows as f64
        };
        let found = kept.iter().filter(|(_, ranks)| is_associated(ranks.chi_squared(&own)));
        found.map(|&(column, _)| [column, other]).collect::<Vec<_>>()
    };
    let others = (0..data.columns()).into_par_iter().filter(|it| !kept.is_empty() && !keep.contains(it));
    others.flat_map_iter(pairs).collect()
}
