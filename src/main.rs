//! The `tercet` command, which takes llc's command line.

mod command;

use std::process::ExitCode;

fn main() -> ExitCode {
    let errors = command::run(std::env::args_os().skip(1));
    errors.iter().for_each(|error| tercet_host::diagnostic::show(error));
    if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
