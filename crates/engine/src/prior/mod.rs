//! Priors over networks.

pub mod blueprint;
mod contrasts;
pub mod default;
pub mod effects;
mod inputs;
pub mod paper;
pub mod rates;
pub mod theory;
pub mod variant;

use crate::network::Activation;

/// What the user may fix about the default network.
#[derive(Clone, Debug, Default)]
pub struct Architecture {
    /// The number of hidden layers.
    pub depth: Option<usize>,
    /// The units in each.
    pub width: Option<usize>,
    /// What they apply.
    pub activation: Activation,
    /// Columns that are always in the model.
    pub keep: Vec<usize>,
}
