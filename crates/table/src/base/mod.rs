//! Errors, limits and text.

pub mod error;
pub(crate) mod limits;
mod text;
pub mod words;

pub use self::{error::*, text::*};
pub(crate) use words::*;
