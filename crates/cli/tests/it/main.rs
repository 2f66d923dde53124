//! The command, run as the real binary.

mod errors;
mod everyday;
mod files;
#[cfg(unix)]
mod signals;
mod support;
