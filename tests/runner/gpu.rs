//! The GPU targets: ptxas must accept their code, and the simulator runs it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use tercet_sim::{Argument, Launch, Program};

use crate::scratch::{Run, Scratch};
use crate::{ROOT, compiler, driver};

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

/// A kernel that calls `test`, and an `expect` that counts the checks that fail and those that hold.
const HARNESS: &str = r#"
@harness.counts = internal addrspace(1) global ptr null
@harness.format = private addrspace(1) constant [27 x i8] c"got %llx, wanted %llx: %s\0A\00"
declare i32 @vprintf(ptr, ptr)
define void @expect(ptr %what, i64 %got, i64 %wanted) {
  %values = alloca { i64, i64, ptr }
  %holds = icmp eq i64 %got, %wanted
  %index = zext i1 %holds to i32
  %counts = load ptr, ptr addrspace(1) @harness.counts
  %count = getelementptr i32, ptr %counts, i32 %index
  atomicrmw add ptr %count, i32 1 monotonic
  br i1 %holds, label %done, label %complain
complain:
  %first = insertvalue { i64, i64, ptr } poison, i64 %got, 0
  %second = insertvalue { i64, i64, ptr } %first, i64 %wanted, 1
  %all = insertvalue { i64, i64, ptr } %second, ptr %what, 2
  store { i64, i64, ptr } %all, ptr %values
  call i32 @vprintf(ptr addrspacecast (ptr addrspace(1) @harness.format to ptr), ptr %values)
  br label %done
done:
  ret void
}
define ptx_kernel void @harness(ptr %counts) {
  store ptr %counts, ptr addrspace(1) @harness.counts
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
    pub fn build(&self, scratch: &Scratch, source: &str, flags: &[&str]) -> Result<Vec<u8>> {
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
        Ok(text)
    }

    /// Has each of a block's threads call the module's `test`.
    pub fn run_test(&self, scratch: &Scratch, module: &str, flags: &[&str], threads: u32) -> Result<()> {
        scratch.write("module.ll", with_harness(module))?;
        let counts = launch(&self.build(scratch, "module.ll", flags)?, "harness", 1, threads, vec![vec![0; 8]])?;
        ensure!(counts[0][..4] == [0; 4], "a check has failed");
        ensure!(counts[0][4..] != [0; 4], "nothing was checked");
        Ok(())
    }
}

/// Runs a kernel that must print nothing, and gives what it leaves in its buffers.
pub fn launch(ptx: &[u8], kernel: &str, blocks: u32, threads: u32, buffers: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
    let (mut arguments, mut printed): (Vec<_>, _) =
        (buffers.iter().cloned().map(Argument::Buffer).collect(), Vec::new());
    let launch = Launch::new(kernel, [blocks, 1, 1], [threads, 1, 1]);
    Program::load(ptx)?.run_with_output(&launch, &mut arguments, &mut printed)?;
    ensure!(printed.is_empty(), "{}", String::from_utf8_lossy(&printed));
    let simulated: Vec<_> = arguments.iter().filter_map(|argument| Some(argument.buffer()?.to_vec())).collect();
    if std::env::var_os("TERCET_ON_HARDWARE").is_some() {
        ensure!(driver::run(ptx, kernel, blocks, threads, buffers)? == simulated, "the GPU and the simulator differ");
    }
    Ok(simulated)
}
