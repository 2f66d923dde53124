//! What a model keeps of its training table, so that it can be explained without that table.

mod association;
mod background;
mod marks;
mod substitute;
mod twins;

use serde::{Deserialize, Serialize};

pub(crate) use background::Background;
use marks::Marks;
pub(crate) use twins::{Twins, Usage};

use crate::{fit::Problem, model::Model};

/// A small summary of a training table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Digest {
    pub background: Background,
    /// No column is in two of them.
    pub twins: Vec<Twins>,
    pub marks: Marks,
}

impl Digest {
    /// The digest of the `problem` that `model` was fitted to, on the current pool.
    pub fn take(model: &Model, problem: &Problem) -> Self {
        Self {
            background: problem.background.of_features(&model.used),
            twins: twins::find(model, problem),
            marks: Marks::take(model, &problem.data),
        }
    }

    /// Adds what another fit to the same table knows and this one does not.
    pub fn absorb(&mut self, other: &Self) {
        self.background.absorb(&other.background);
        for twins in &other.twins {
            let overlaps = |own: &Twins| own.columns.iter().any(|column| twins.columns.contains(column));
            if !self.twins.iter().any(overlaps) {
                self.twins.push(twins.clone());
            }
        }
    }

    /// Whether one from a file fits a model that reads the features marked in `used`.
    pub fn is_valid(&self, used: &[bool]) -> bool {
        self.background.is_valid(used) && self.twins.iter().all(|twins| twins.is_valid(used.len()))
    }
}

/// At most `most` of the numbers below `count`, evenly spread.
pub(crate) fn thinned(count: usize, most: usize) -> Vec<usize> {
    let kept = count.min(most);
    (0..kept).map(|step| (2 * step + 1) * count / (2 * kept)).collect()
}
