//! The command, run as the real binary.

mod answers;
mod errors;
mod everyday;
mod files;
mod paper;
mod released;
mod scoring;
#[cfg(unix)]
mod signals;
mod support;
