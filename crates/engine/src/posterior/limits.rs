//! The range that a draw's mean is truncated to.

use serde::{Deserialize, Serialize};

use crate::likelihood::Head;

/// Bounds on the outputs that decide one head's mean. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The most that the first of them may be: a mean, its log, or the log of an amount.
    pub ceiling: Option<f32>,
    /// The least that the last of them may be: that mean or its log, or the log odds of an amount.
    pub floor: Option<f32>,
}

impl Limits {
    /// Holds one draw's `outputs` within them, which are a run of `rows` for each output. NaN stays NaN.
    pub fn apply(self, head: &Head, outputs: &mut [f32], rows: usize) {
        if let Some(floor) = self.floor {
            let run = &mut outputs[(head.means.end - 1) * rows..][..rows];
            run.iter_mut().for_each(|it| *it = if *it < floor { floor } else { *it });
        }
        if let Some(ceiling) = self.ceiling {
            let run = &mut outputs[head.means.start * rows..][..rows];
            run.iter_mut().for_each(|it| *it = if *it > ceiling { ceiling } else { *it });
        }
    }

    /// The narrowest limits that are as wide as each of the two, which two fits to one table both have or both lack.
    pub fn union(self, other: Self) -> Self {
        Self {
            ceiling: self.ceiling.into_iter().chain(other.ceiling).reduce(f32::max),
            floor: self.floor.into_iter().chain(other.floor).reduce(f32::min),
        }
    }

    /// Whether they are usable, as those read from a file may not be.
    pub fn is_valid(self) -> bool {
        self.ceiling.into_iter().chain(self.floor).all(f32::is_finite)
    }
}
