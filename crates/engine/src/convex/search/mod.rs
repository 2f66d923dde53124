//! The neuron search: maximise ‖Σ gᵢ (v·zᵢ)₊‖ over the unit sphere.

mod ascent;
mod propose;

pub use propose::{Proposal, Query};

/// A neuron that a search found.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Candidate {
    /// Its input weights v, of norm one.
    pub inner: Vec<f64>,
    /// The direction of Σ gᵢ (v·zᵢ)₊ among the outputs. The loss falls the opposite way.
    pub outer: Vec<f64>,
    /// The length of that sum.
    pub correlation: f64,
}

impl Candidate {
    /// Puts the best first.
    fn rank(candidates: &mut [Self]) {
        candidates.sort_by(|left, right| right.correlation.total_cmp(&left.correlation));
    }
}
