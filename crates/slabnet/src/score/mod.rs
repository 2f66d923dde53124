//! Scores. Only the interface so far.
#![allow(missing_docs)]

use serde::{Deserialize, Serialize};
use slabnet_engine::{chain::Chain, data::Data};

use crate::target::Target;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Score {
    pub targets: Vec<Score>,
}

impl Score {
    pub fn metrics(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeldOut {
    pub rows: usize,
    pub model: Score,
    pub constant: Score,
    pub linear: Score,
}

pub(crate) fn held_out(_: &Data, _: &mut [Target], _: &[&Chain]) -> Option<HeldOut> {
    None
}
