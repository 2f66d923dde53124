//! The ways to fit.

pub mod baseline;
pub mod convex;
pub mod crossfit;
pub mod distil;
pub mod exact;
pub mod optimise;
pub mod sticky;
