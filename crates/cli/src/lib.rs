//! The `slabnet` command as a function, which the binary and the Python package both call.

mod allocator;
mod commands;
mod flags;
mod interrupt;
mod output;
mod progress;
mod sheet;
mod show;

use std::{ffi::OsString, io, panic};

use clap::Parser;
use slabnet::{Error, ErrorKind};

/// Sparse Bayesian networks for tables: predictions, intervals and the columns that matter.
#[derive(Parser)]
#[command(name = "slabnet", version, after_help = "Start with `slabnet demo`.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// Runs the command with `args`, of which the first is the program's name, and gives its exit code.
///
/// It takes over Ctrl-C for the rest of the process, and ends it after one, or if memory runs out.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let cli = match Cli::try_parse_from(args.into_iter().map(Into::into)) {
        Ok(cli) => cli,
        Err(usage) => {
            // A closed pipe is no reason to fail, and there is nowhere to report anything else.
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    allocator::install();
    interrupt::install();
    let result = panic::catch_unwind(panic::AssertUnwindSafe(|| cli.command.run()));
    let fault = || Error::new(ErrorKind::Internal, "a fault in slabnet; RUST_BACKTRACE=1 shows where");
    let Err(error) = result.unwrap_or_else(|_| Err(fault())) else { return 0 };
    let code = exit_code(error.kind());
    match code {
        0 => {}
        interrupt::EXIT_CODE => {
            output::note(&error.to_string());
            interrupt::resume();
        }
        _ => output::error(&error.to_string()),
    }
    code
}

fn exit_code(kind: ErrorKind) -> u8 {
    use io::ErrorKind::{
        BrokenPipe, InvalidData, InvalidFilename, InvalidInput, IsADirectory, NotADirectory, NotFound,
        PermissionDenied, ReadOnlyFilesystem,
    };
    match kind {
        ErrorKind::Io(BrokenPipe) => 0,
        ErrorKind::Input
        | ErrorKind::Io(InvalidData | InvalidFilename | InvalidInput | IsADirectory | NotADirectory)
        | ErrorKind::Io(NotFound | PermissionDenied | ReadOnlyFilesystem) => 2,
        ErrorKind::Interrupted => interrupt::EXIT_CODE,
        _ => 1,
    }
}
