//! `tercet-cxx`, which is to `tercet-cc` what clang++ is to clang.

use std::env;
use std::process::{Command, ExitCode};

use tercet_host::workshop::{self, Failure};

fn main() -> ExitCode {
    workshop::exit_code("tercet-cxx", run())
}

fn run() -> Result<(), Failure> {
    let mut driver = Command::new(workshop::sibling("tercet-cc")?);
    workshop::hand_over(driver.arg("--driver-mode=g++").args(env::args_os().skip(1)))
}
