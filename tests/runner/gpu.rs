//! The GPU targets: ptxas must accept their code, and the simulator runs it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use tercet_sim::{Argument, Launch, Program};

use crate::scratch::{Run, Scratch};
use crate::{ROOT, compiler};

pub struct Gpu {
    /// As a `TARGETS` line spells it.
    pub name: &'static str,
    pub flags: &'static [&'static str],
    /// Where `cargo xtask test` puts an assembler that takes this target's PTX.
    ptxas: &'static str,
}

/// The second is old as well as narrow, so that what newer processors have as instructions is expanded.
pub const GPUS: &[Gpu] = &[
    Gpu {
        name: "nvptx64",
        flags: &["-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_90", "-mattr=+ptx87"],
        ptxas: "target/tools/cuda-12/nvidia/cuda_nvcc/bin/ptxas",
    },
    Gpu {
        name: "nvptx",
        flags: &["-mtriple=nvptx-nvidia-cuda", "-mcpu=sm_52", "-mattr=+ptx78"],
        ptxas: "target/tools/cuda-11/nvidia/cuda_nvcc/bin/ptxas",
    },
];

/// A kernel that calls `test`, and an `expect` that prints what it is given.
const HARNESS: &str = r#"
@harness.format = private addrspace(1) constant [14 x i8] c"%llx %llx %s\0A\00"
declare i32 @vprintf(ptr, ptr)
define void @expect(ptr %what, i64 %got, i64 %wanted) {
  %values = alloca { i64, i64, ptr }
  %first = insertvalue { i64, i64, ptr } poison, i64 %got, 0
  %second = insertvalue { i64, i64, ptr } %first, i64 %wanted, 1
  %all = insertvalue { i64, i64, ptr } %second, ptr %what, 2
  store { i64, i64, ptr } %all, ptr %values
  call i32 @vprintf(ptr addrspacecast (ptr addrspace(1) @harness.format to ptr), ptr %values)
  ret void
}
define ptx_kernel void @harness() {
  call void @test()
  ret void
}
"#;

pub fn with_harness(module: &str) -> String {
    let lines = module.lines().filter(|line| !line.starts_with("declare void @expect("));
    lines.flat_map(|line| [line, "\n"]).chain([HARNESS]).collect()
}

impl Gpu {
    /// Compiles and assembles, and checks that threads change nothing.
    pub fn build(&self, scratch: &Scratch, source: &str, flags: &[&str]) -> Result<Program> {
        let compile = |tercet_flags: &[&str], output: &str| {
            let mut command = compiler::command(scratch);
            command.args(self.flags).args(flags).args(if compiler::is_llc() { &[] } else { tercet_flags });
            command.args([source, "-o", output]).succeed().and_then(|_| scratch.read(output))
        };
        let text = compile(&["-j1", "-verify-machineinstrs"], "text.ptx")?;
        ensure!(text == compile(&["-j4"], "parallel.ptx")?, "-j1 and -j4 give different text");
        let processor = str::from_utf8(&text)?.lines().find_map(|line| line.strip_prefix(".target "));
        let mut ptxas = scratch.command(Path::new(ROOT).join(self.ptxas));
        ptxas.args(["-O0", "text.ptx", "-o", "text.cubin", "-arch", processor.context("the text has no .target")?]);
        ptxas.succeed()?;
        Ok(Program::load(&text)?)
    }

    /// Has each of a block's threads call the module's `test`.
    pub fn run_test(&self, scratch: &Scratch, module: &str, flags: &[&str], threads: u32) -> Result<()> {
        scratch.write("module.ll", with_harness(module))?;
        let (launch, mut output) = (Launch::new("harness", [1; 3], [threads, 1, 1]), Vec::new());
        self.build(scratch, "module.ll", flags)?.run_with_output(&launch, &mut [], &mut output)?;
        ensure!(!output.is_empty(), "nothing was checked");
        for line in String::from_utf8_lossy(&output).lines() {
            let words: Vec<_> = line.splitn(3, ' ').collect();
            ensure!(matches!(words[..], [got, wanted, _] if got == wanted), "got, wanted, what: {line}");
        }
        Ok(())
    }

    /// Runs the kernel `rows`, which takes a buffer of inputs and one for its results.
    pub fn run_rows(
        program: &Program,
        blocks: usize,
        threads: usize,
        inputs: Vec<u8>,
        bytes: usize,
    ) -> Result<Vec<u8>> {
        let mut arguments = [Argument::Buffer(inputs), Argument::Buffer(vec![0; bytes])];
        program.run(&Launch::new("rows", [blocks as u32, 1, 1], [threads as u32, 1, 1]), &mut arguments)?;
        Ok(arguments[1].buffer().context("the results are gone")?.to_vec())
    }
}
