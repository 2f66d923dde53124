//! What a model's draws say about its columns: effects, shares of the variance, and each row's contributions.

mod contributions;
mod curves;
mod effects;
mod estimate;
mod gradients;
mod rows;
mod shares;
mod surface;
#[cfg(test)]
mod tests;

pub use curves::CurvePoint;
pub use effects::{ColumnEffect, EffectOptions, Effects, Interaction, ResponseEffects};
pub use estimate::Estimate;
pub(crate) use estimate::mean_and_sd;
pub use rows::{ColumnValues, ExplainOptions, Explanations};
pub(crate) use surface::Surface;
