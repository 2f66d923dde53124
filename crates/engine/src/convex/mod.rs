//! Bach's convex neural networks.

mod layer;
mod linear;
mod norm;
pub mod search;

pub use norm::Norm;
