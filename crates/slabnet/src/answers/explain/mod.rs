//! What a model's draws say about its columns: effects, shares of the variance, and each row's contributions.

mod contributions;
mod curves;
mod effects;
mod estimate;
mod gradients;
mod rows;
mod shares;
mod surface;
mod terms;
#[cfg(test)]
mod tests;

pub(super) use contributions::explain;
pub use curves::CurvePoint;
pub(super) use effects::effects;
pub use effects::{ColumnEffect, EffectOptions, Effects, Interaction, ResponseEffects};
pub use estimate::Estimate;
pub(crate) use estimate::mean_and_sd;
pub(super) use gradients::gradients;
pub use rows::{ColumnValues, ExplainOptions, Explanations};
pub(crate) use surface::Surface;
pub use terms::Term;
