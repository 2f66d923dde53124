//! The linear model on a table's inputs. The baselines, the pilot and the additive parts all use it.

mod design;
mod ridge;
#[cfg(test)]
mod tests;

pub(crate) use self::{design::Design, ridge::Ridge};
