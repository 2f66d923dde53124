//! The numerical core of slabnet: numbers only, no files and no text. It makes no stability promise.

pub mod base;
pub mod likelihood;
pub mod methods;
pub mod network;
pub mod posterior;
pub mod prior;
pub mod refine;
pub mod train;
