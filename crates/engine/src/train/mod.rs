//! What the methods share.

pub mod adam;
pub(crate) mod descent;
pub(crate) mod effects;
pub(crate) mod flip;
pub mod groups;
pub(crate) mod linear;
pub mod objective;
mod pruning;
pub mod schedule;
pub(crate) mod start;
