//! Priors over networks.

pub mod background;
pub mod blueprint;
mod contrasts;
pub mod default;
pub mod effects;
mod inputs;
pub mod paper;
pub mod rates;
pub(crate) mod scores;
pub mod theory;
pub mod variant;

use self::blueprint::Trend;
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
    /// Whether links from the inputs are smaller, which favours smoother functions.
    pub is_gentle: bool,
    /// If the spike may have a width, which gives every column a share in a dense background, the number of the chain.
    pub background: Option<usize>,
    /// Columns that are always in the model.
    pub keep: Vec<usize>,
    /// Inputs that the network may not read.
    pub unread: std::ops::Range<usize>,
    /// Beside levels in time: for each target, a factor on the links into its mean. Those links then start near zero.
    pub beside_levels: Vec<f32>,
    /// Inputs that no mean may fall with. A position among them needs three knots.
    pub increasing: Vec<usize>,
    /// The same for those that no mean may rise with.
    pub decreasing: Vec<usize>,
    /// Positions of numbers with long tails, each with the number at its knots, in standard deviations.
    pub tails: Vec<(usize, Vec<f32>)>,
}

impl Architecture {
    /// That of chain number `index`. No one prior suits every table, and the errors of different ones partly cancel.
    pub fn of_chain(self, index: usize) -> Self {
        match index % 3 {
            0 => self,
            1 => Self { activation: Activation::Tanh, ..self },
            _ => Self { is_gentle: true, ..self },
        }
    }

    fn trend(&self, input: usize) -> Trend {
        match (self.increasing.contains(&input), self.decreasing.contains(&input)) {
            (true, _) => Trend::Rising,
            (_, true) => Trend::Falling,
            _ => Trend::Flat,
        }
    }
}
