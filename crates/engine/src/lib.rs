//! The numerical core of slabnet: numbers only, no files and no text. It makes no stability promise.

pub mod adam;
pub mod baseline;
pub mod blueprint;
pub mod chain;
pub mod convex;
pub mod data;
pub mod diagnostics;
pub mod kernel;
pub mod likelihood;
pub mod math;
pub mod network;
pub mod objective;
pub mod optimise;
pub mod predictive;
pub mod prior;
pub mod sampler;
mod start;
pub mod theory;
