//! What a fitted model can be asked, beyond its predictions.

pub(crate) mod explain;
pub(crate) mod export;
pub(crate) mod score;
pub(crate) mod suggest;
