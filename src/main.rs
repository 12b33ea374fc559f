//! The `downtime` command.

fn main() -> std::process::ExitCode {
    downtime::cli::main()
}
