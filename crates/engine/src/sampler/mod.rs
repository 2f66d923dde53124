//! Samplers of the posterior.

pub mod sticky;
