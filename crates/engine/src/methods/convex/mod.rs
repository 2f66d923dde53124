//! Bach's convex neural networks, and the kernel that they are measured against.
//!
//! With z = (x, 1), a network is f(x) = c + Σ ηₖ (vₖ·z)₊ with ‖vₖ‖ = 1. [`network::fit`] penalises Σ‖ηₖ‖ and finds
//! the vₖ by Frank-Wolfe. [`ridge::fit`] samples them, or integrates them out, and penalises Σ‖ηₖ‖².

mod adapt;
mod budget;
mod certify;
mod classic;
pub mod frank_wolfe;
mod grow;
mod inputs;
mod lasso;
mod layer;
mod lbfgs;
pub mod network;
mod norm;
mod predictor;
mod problem;
mod refit;
pub mod ridge;
pub mod search;
mod slide;
mod targets;
#[cfg(test)]
mod tests;
mod validation;

use std::ops::Range;

use crate::{base::data::Matrix, train::schedule::Effort};

pub use budget::Budget;
pub use certify::Certificate;
use frank_wolfe::StepRule;
pub use inputs::Inputs;
pub use norm::Norm;
pub use predictor::Predictor;
pub use problem::Form;

/// What to fit, and how hard to try.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// None chooses a penalty by cross-validation.
    pub form: Option<Form>,
    /// The norm on input weights.
    pub norm: Norm,
    /// Whether a network whose penalty is chosen may also have its ℓ2 norm adapted to a first fit.
    pub adapts: bool,
    /// A classic rule for a network's steps, in place of refitting and sliding.
    pub classic: Option<StepRule>,
    /// The most neurons of a network, or the number of random features of a kernel.
    pub neurons: Option<usize>,
    /// Whether a kernel may take the closed form, which is made of the rows.
    pub may_keep_rows: bool,
    /// The gap to reach, as a share of the objective.
    pub tolerance: f64,
    /// Sets the budget.
    pub effort: Effort,
    /// Whether to fit folds for [`Fit::held_out`] when the form is given.
    pub holds_out: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            form: None,
            norm: Norm::L2,
            adapts: false,
            classic: None,
            neurons: None,
            may_keep_rows: true,
            tolerance: 1e-3,
            effort: Effort::Standard,
            holds_out: true,
        }
    }
}

impl Settings {
    /// The most work of one stage of a fit: the folds, the fit itself or the proof. A large table gets more.
    fn work(&self, x: &Matrix) -> f64 {
        let standard = 6e9f64.max(1500.0 * (x.rows() * (x.columns() + 10)) as f64);
        standard
            * match self.effort {
                Effort::Quick => 0.2,
                Effort::Standard => 1.0,
                Effort::Thorough => 8.0,
            }
    }
}

/// A fitted network or kernel.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The function, with a constant on each output that describes the noise.
    pub predictor: Predictor,
    /// Each fold's rows, with the outputs there of a fit that had not seen them.
    pub held_out: Vec<(Range<usize>, Matrix)>,
    /// The form that was given or chosen.
    pub form: Form,
    /// Σ‖η‖ for a network, and γ₂ for a kernel.
    pub norm: f64,
    /// Whether the problem is the one under an adapted norm.
    pub is_adapted: bool,
    /// How far it can be from the optimum.
    pub certificate: Certificate,
}
