//! What the methods that fit a blueprint share.

pub mod adam;
pub mod objective;
pub mod schedule;
pub(crate) mod start;
