//! The command line: the only part that prints.

mod arguments;
mod authoring;
mod commands;
mod flags;
mod folder;
mod manifest;
mod output;
mod studies;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;

use crate::error::ErrorKind;
use arguments::{Arguments, Command};

/// Room for the deepest nesting that the limits allow, on any platform.
const STACK_BYTES: usize = 16 << 20;

/// Runs the command in the process's arguments. The status is 0 when done, 2 for bad input, and 1 for anything else.
pub fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(command.threads()).stack_size(STACK_BYTES).build_global();
    let done = match pool {
        // The server waits most of the time, and must not hold one of the pool's threads meanwhile.
        Ok(()) if matches!(command, Command::Serve { .. }) => commands::execute(command),
        Ok(()) => rayon::scope(|_| commands::execute(command)),
        Err(cause) => Err(crate::Error::failed("cannot start the threads", cause)),
    };
    done.map_or_else(
        |error| {
            output::tell(&error.render(output::wants_colour(std::io::stderr().is_terminal())));
            ExitCode::from(
                if matches!(error.kind(), ErrorKind::BadInput | ErrorKind::Runaway | ErrorKind::TooBigToSolve) {
                    2
                } else {
                    1
                },
            )
        },
        |()| ExitCode::SUCCESS,
    )
}
