//! Cells such as `<0.05` and `>20`: each is a number just past its limit, and a flag.

use slabnet_engine::base::sort::sortable;

use super::{Feature, TrainingRows, Transform, number::flag_centre, privacy::CROWD};
use crate::table::{Bound, Column};

/// A column's rarer bounds are only numbers.
const MOST_FLAGS: usize = 4;

/// A flag for each of the commonest bounds among the `values` of `column`.
pub(super) fn flags(column: &Column, values: &[f64], training: TrainingRows) -> Vec<Transform> {
    let mut weights: Vec<(Bound, f64, usize)> =
        column.bounds().iter().map(|&bound| (bound, 0.0, 0)).collect();
    let mut total = 0.0;
    for (row, weight) in training.weighted_rows() {
        total += weight;
        if let Ok(at) = weights.binary_search_by(|(bound, ..)| bound.value.total_cmp(&values[row])) {
            weights[at].1 += weight;
            weights[at].2 += 1;
        }
    }
    weights.retain(|&(.., rows)| rows >= if training.private { CROWD } else { 1 });
    weights.sort_by_cached_key(|it| sortable(-it.1));
    let flag = |(Bound { value, below }, weight, _): (Bound, f64, usize)| Transform::Bound {
        value,
        below,
        centre: flag_centre((weight / total).min(1.0), training),
    };
    weights.into_iter().take(MOST_FLAGS).map(flag).collect()
}

impl Feature {
    /// The bounds that have a flag.
    pub fn bounds(&self) -> impl Iterator<Item = Bound> {
        self.transforms().filter_map(|transform| match *transform {
            Transform::Bound { value, below, .. } => Some(Bound { value, below }),
            _ => None,
        })
    }

    /// The tightest flagged bound that follows from `bound`, as `<0.05` does from `<0.02`.
    pub fn bound_for(&self, bound: Bound) -> Option<Bound> {
        let slack =
            |known: &Bound| if bound.below { known.value - bound.value } else { bound.value - known.value };
        let implied = self.bounds().filter(|known| known.below == bound.below && slack(known) >= 0.0);
        implied.min_by(|a, b| slack(a).total_cmp(&slack(b)))
    }
}
