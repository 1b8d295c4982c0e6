//! `tercet-rustc`, for cargo's `RUSTC_WRAPPER`.
//!
//! With `-C linker-plugin-lto`, rustc writes bitcode wherever it would write an object. This program compiles what ends
//! up in a library once rustc is done, and stands in for the linker to compile the rest.

mod archive;
mod bitcode;
mod invocation;
mod link;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use tercet_host::workshop::{self, Failure, Workshop};
use tercet_host::{output, response};

use invocation::Invocation;

const NAME: &str = "tercet-rustc";
/// For the call as the linker: the real linker, and then tercet's flags.
const LINK_VARIABLE: &str = "TERCET_RUSTC_LINK";
const USAGE: &str =
    "cargo runs this program: RUSTC_WRAPPER=tercet-rustc cargo build --target aarch64-unknown-linux-gnu";

fn main() -> ExitCode {
    workshop::exit_code(NAME, run(env::args_os().skip(1).collect()))
}

fn run(arguments: Vec<OsString>) -> Result<(), Failure> {
    let Some((rustc, rest)) = arguments.split_first() else { return Err(USAGE.to_owned().into()) };
    // A procedural macro inherits the variable, and may run cargo.
    let is_rustc = Path::new(rustc).file_stem().is_some_and(|name| name == "rustc" || name == "clippy-driver");
    if let Some(setup) = env::var_os(LINK_VARIABLE).filter(|_| !is_rustc)
        && let [linker, flags @ ..] = &response::words(setup.as_encoded_bytes())[..]
    {
        return link::link(linker, flags, arguments);
    }
    if rustc.as_encoded_bytes().starts_with(b"-") {
        return Err(USAGE.to_owned().into());
    }
    let mut command = Command::new(rustc);
    command.args(rest).env_remove(LINK_VARIABLE);
    if rest.last().is_some_and(|word| word == "-vV") {
        // cargo builds anew when this text changes, so it never mixes up LLVM's output and ours.
        Workshop::open()?.run(&mut command)?;
        let _ = writeln!(io::stdout(), "tercet: {}", env!("CARGO_PKG_VERSION"));
        return Ok(());
    }
    let invocation = Invocation::read(rest)?;
    if !invocation.is_for_tercet()? {
        return workshop::hand_over(&mut command);
    }
    let (workshop, flags) = (Workshop::open()?, invocation.tercet_flags());
    let setup = response::join([invocation.linker()].iter().chain(&flags).map(|word| &**word));
    let mut linker = OsString::from("-Clinker=");
    linker.push(workshop::sibling(NAME)?);
    command.args(invocation.rustc_flags()).arg(linker).env(LINK_VARIABLE, response::word(&setup));
    // rustc does not clean up after a signal.
    workshop.run(command.env("TMPDIR", workshop.folder()))?;
    for library in invocation.libraries() {
        compile_library(&workshop, &flags, &library).inspect_err(|_| _ = fs::remove_file(&library))?;
    }
    Ok(())
}

fn compile_library(workshop: &Workshop, flags: &[OsString], path: &Path) -> Result<(), Failure> {
    let Some(compiled) = bitcode::compile_file(workshop, flags, path)? else { return Ok(()) };
    Ok(output::write_file(path, &compiled).map_err(|error| format!("cannot write {}: {error}", path.display()))?)
}
