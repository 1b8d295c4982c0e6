//! Links AArch64 objects, and runs them.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;

use crate::subject::Subject;
use crate::tool;

const GCC: &str = "aarch64-linux-gnu-gcc";

/// Links some objects in a folder, and gives what the program prints.
pub fn run(folder: &Path, subject: &Subject, objects: &[&str], seconds: u32) -> Result<Vec<u8>> {
    tool::run(folder, 60, &[&[GCC, "-o", "program"], objects, &["-lm"]].concat())?;
    let cpu = if subject.features.is_empty() { "cortex-a72" } else { "max,pauth=off" };
    tool::run(folder, seconds, &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu, "program", "inputs"])
}

/// Gives each of a module's cases its rows.
pub fn run_rows(subject: &Subject, object: &[u8], inputs: &[u8]) -> Result<Vec<u8>> {
    static MAIN: OnceLock<Vec<u8>> = OnceLock::new();
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    if let Some(main) = MAIN.get() {
        fs::write(path("rows.o"), main)?;
    } else {
        fs::write(path("rows.c"), include_str!("../../../tests/support/rows.c"))?;
        tool::run(folder.path(), 60, &[GCC, "-O1", "-c", "rows.c"])?;
        MAIN.set(fs::read(path("rows.o"))?).ok();
    }
    fs::write(path("cases.o"), object)?;
    fs::write(path("inputs"), inputs)?;
    run(folder.path(), subject, &["rows.o", "cases.o"], 4)
}
