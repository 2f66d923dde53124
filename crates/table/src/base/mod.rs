//! Errors, limits and text.

pub mod error;
pub(crate) mod limits;
mod notice;
mod text;
pub mod words;

pub use self::{error::*, notice::*, text::*};
pub(crate) use words::*;
