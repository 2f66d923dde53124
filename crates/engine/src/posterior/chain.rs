//! What every fitting method hands back, one independent chain at a time.

use std::ops::Range;

use crate::network::Network;

/// One network from the posterior, or a method's single answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draw {
    /// Only what lies on a path to an output.
    pub network: Network,
    /// Nonzero weights and biases, on a path to an output or not.
    pub links: usize,
    /// The columns that may be in the slab, in order, each with its chance: for any target, and then for each of
    /// several. Empty if they are just those that a path joins to a mean.
    pub inclusion: Vec<Vec<(u32, f32)>>,
    /// One draw of the columns in the slab, in order, if `inclusion` has chances. It shows which take turns.
    pub slab: Vec<u32>,
    /// N, under the prior of Polson and Ročková.
    pub width_multiplier: Option<usize>,
}

/// What one chain found. It depends only on the data, the settings, the seed and the chain's index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chain {
    /// Draws that saw every row, in the order drawn. Empty if the chain was stopped before it had any.
    pub draws: Vec<Draw>,
    /// The rows that `unseen` had not seen.
    pub held_out: Range<usize>,
    /// Draws made without the held-out rows, for an honest score and for calibration.
    pub unseen: Vec<Network>,
}
