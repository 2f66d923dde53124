//! The command, run as the real binary.

mod errors;
mod everyday;
#[cfg(unix)]
mod signals;
mod support;
