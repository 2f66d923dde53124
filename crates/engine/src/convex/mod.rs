//! Bach's convex neural networks.

mod layer;
pub(crate) mod linear;
mod norm;
pub mod search;

pub use norm::Norm;
