//! The compiler under test: the `tercet` just built, or the program that `TERCET_UNDER_TEST` names.

use std::env;
use std::ffi::OsString;
use std::path::{self, Path};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};

use crate::objects;
use crate::scratch::{Run, Scratch};
use crate::target::Target;

pub const LEVELS: [&str; 2] = ["-O0", "-O2"];

/// Where `build` leaves the object that the compiler wrote, and the one that an assembler made of its text.
pub const DIRECT_OBJECT: &str = "direct.o";
pub const ASSEMBLED_OBJECT: &str = "assembled.o";

static PROGRAM: LazyLock<OsString> = LazyLock::new(|| match env::var_os("TERCET_UNDER_TEST") {
    Some(path) if Path::new(&path).components().count() > 1 => path::absolute(path).unwrap().into(),
    Some(name) => name,
    None => env!("CARGO_BIN_EXE_tercet").into(),
});

/// llc can stand in to confirm what the tests expect, but it has no `-j`, and other messages and limits.
pub fn is_llc() -> bool {
    Path::new(&*PROGRAM).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"llc"))
}

pub fn command(scratch: &Scratch) -> Command {
    scratch.command(&*PROGRAM)
}

/// Compiles to an object, and checks that threads and the way through assembly text change nothing.
pub fn build(scratch: &Scratch, target: &Target, source: &Path, flags: &[&str]) -> Result<()> {
    let compile = |tercet_flags: &[&str], output: [&str; 3]| {
        let mut command = command(scratch);
        command.args(["-mtriple", target.triple]).args(flags).args(if is_llc() {
            &["-global-isel=false"]
        } else {
            tercet_flags
        });
        command.args(output).arg(source).succeed()
    };
    compile(&["-j1", "-verify-machineinstrs"], ["-filetype=obj", "-o", DIRECT_OBJECT])?;
    compile(&["-j4"], ["-filetype=obj", "-o", "parallel.o"])?;
    let direct = scratch.read(DIRECT_OBJECT)?;
    ensure!(direct == scratch.read("parallel.o")?, "-j1 and -j4 give different objects");
    compile(&["-j4"], ["-filetype=asm", "-o", "text.s"])?;
    for assembler in target.assemblers {
        scratch.tool(assembler).args(["text.s", "-o", ASSEMBLED_OBJECT]).succeed()?;
        objects::compare(&direct, &scratch.read(ASSEMBLED_OBJECT)?)
            .with_context(|| format!("the object differs from what {} makes of the text", assembler[0]))?;
    }
    Ok(())
}
