//! The command line: the only part that prints.

mod arguments;
mod authoring;
mod commands;
mod each;
mod examples;
mod folder;
mod manifest;
mod output;
mod signals;
mod wording;

use std::io::IsTerminal;
use std::process::ExitCode;

use crate::error::{Error, ErrorKind};
use arguments::{Arguments, Command};
use wording::Flags;

/// Room for the deepest nesting that the limits allow, on any platform.
const STACK_BYTES: usize = 16 << 20;

/// Runs the command in the process's arguments. The status is 0 when done, 2 for bad input, and 1 for anything else.
pub fn main() -> ExitCode {
    let arguments = Arguments::read(std::env::args_os()).unwrap_or_else(|error| error.exit());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.threads).stack_size(STACK_BYTES).build_global();
    let done = match pool {
        // The server waits most of the time, and must not hold one of the pool's threads meanwhile.
        Ok(()) if matches!(arguments.command, Command::Serve { .. }) => commands::execute(arguments),
        Ok(()) => rayon::scope(|_| commands::execute(arguments)),
        Err(cause) => Err(Error::failed("cannot start the threads", cause)),
    };
    let Err(error) = done else { return ExitCode::SUCCESS };
    output::tell(&error.render_in(&Flags::default(), output::wants_colour(std::io::stderr().is_terminal())));
    match error.kind() {
        ErrorKind::BadInput | ErrorKind::Runaway | ErrorKind::TooBigToSolve => ExitCode::from(2),
        ErrorKind::Cancelled | ErrorKind::Failed => ExitCode::FAILURE,
    }
}
