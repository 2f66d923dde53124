//! What the draws of a fit say.

pub mod chain;
pub mod diagnostics;
pub mod predictive;
