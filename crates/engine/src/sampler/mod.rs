//! Samplers of the posterior.

pub mod exact;
pub mod sticky;
