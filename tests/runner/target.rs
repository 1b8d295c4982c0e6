//! The targets, each with the outside tools that build and run its programs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::Result;

use crate::ROOT;
use crate::scratch::{Run, Scratch};

pub struct Target {
    /// As a `TARGETS` line spells it.
    pub name: &'static str,
    pub triple: &'static str,
    /// Compiles peers and support code, and links.
    pub gcc: &'static [&'static str],
    pub assemblers: &'static [&'static [&'static str]],
    emulator: &'static [&'static str],
}

pub const AARCH64: Target = Target {
    name: "aarch64",
    triple: "aarch64-unknown-linux-gnu",
    gcc: &["aarch64-linux-gnu-gcc"],
    assemblers: &[&["aarch64-linux-gnu-as"], &["llvm-mc-22", "-triple=aarch64-unknown-linux-gnu", "-filetype=obj"]],
    emulator: &["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
};

pub const TARGETS: &[Target] = &[AARCH64];

pub fn support_folder() -> PathBuf {
    Path::new(ROOT).join("tests/support")
}

impl Target {
    /// The object of a C file in `tests/support`, which is compiled once in a run.
    pub fn support(&self, name: &str) -> Result<PathBuf> {
        static BUILT: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
        let mut built = BUILT.lock().unwrap();
        let object = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{}-{name}.o", self.name));
        if !built.contains(&object) {
            // Other runs may be linking the object, so it is replaced in one step.
            let scratch = Scratch::new(&format!("support-{}", std::process::id()))?;
            let source = support_folder().join(name);
            scratch.tool(self.gcc).args(["-O1", "-fPIC", "-c", "-o", "support.o"]).arg(source).succeed()?;
            std::fs::rename(scratch.path("support.o"), &object)?;
            scratch.remove()?;
            built.push(object.clone());
        }
        Ok(object)
    }

    /// Compiles IR with llc. Its other selectors, the default at -O0, are less reliable on odd types.
    pub fn compile_reference(&self, scratch: &Scratch, source: &str, object: &str) -> Result<()> {
        let flags = ["-O0", "-global-isel=false", "-fast-isel=false", "-relocation-model=pic", "-filetype=obj"];
        scratch.command("llc-22").args(flags).args(["-mtriple", self.triple, source, "-o", object]).succeed().map(drop)
    }

    pub fn link(&self, scratch: &Scratch, output: &str) -> Command {
        let mut command = scratch.tool(self.gcc);
        // A warning is about relocations in read-only code, an executable stack or a broken unwind table.
        command.args(["-Wl,--fatal-warnings,-z,text,-rpath,$ORIGIN", "-o", output]);
        command
    }

    pub fn execute(&self, scratch: &Scratch, program: &str) -> Command {
        let mut command = scratch.tool(self.emulator);
        command.env("QEMU_CPU", "cortex-a72").arg(program);
        command
    }
}
