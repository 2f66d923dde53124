//! The command, run as the real binary.

mod answers;
mod errors;
mod everyday;
mod files;
mod limits;
mod meanings;
mod paper;
mod released;
mod scoring;
#[cfg(unix)]
mod signals;
#[cfg(unix)]
mod streams;
mod support;
