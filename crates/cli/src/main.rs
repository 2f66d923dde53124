//! The `slabnet` command.

use std::{env, panic, process::ExitCode};

fn main() -> ExitCode {
    // A panic is caught and reported as an error. Only someone who asks for a backtrace wants it twice.
    if env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(|_| ()));
    }
    ExitCode::from(slabnet_cli::run(env::args_os()))
}
