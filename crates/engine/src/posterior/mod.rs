//! What the draws of a fit say.

pub mod adjustment;
pub mod arc_cosine;
pub mod chain;
pub mod diagnostics;
pub mod ensemble;
pub mod importance;
pub mod inclusion;
pub mod limits;
pub mod predictive;
pub mod process;
pub(crate) mod slab;
mod two_groups;
