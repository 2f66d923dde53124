//! What the draws of a fit say.

pub mod adjustment;
pub mod arc_cosine;
pub mod chain;
pub mod diagnostics;
pub mod ensemble;
pub mod formula;
pub mod importance;
pub mod imputation;
pub mod inclusion;
pub mod kriging;
pub mod limits;
pub mod predictive;
pub(crate) mod slab;
