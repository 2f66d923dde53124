//! What the methods that fit a blueprint share.

pub mod adam;
pub(crate) mod descent;
pub(crate) mod effects;
pub(crate) mod flip;
pub mod groups;
pub mod objective;
mod pruning;
pub mod schedule;
pub(crate) mod start;
