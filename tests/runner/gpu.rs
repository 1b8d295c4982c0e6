//! The GPU targets: an outside assembler must accept their code, and the simulator runs it.

use anyhow::{Result, ensure};
use tercet_sim::{Argument, Launch, Program};

use crate::scratch::{Run, Scratch};
use crate::{amdgpu, compiler, driver, nvptx};

pub struct Gpu {
    /// As a `TARGETS` line spells it.
    pub name: &'static str,
    /// As the campaigns name it.
    pub subject: &'static str,
    pub flags: &'static [&'static str],
    /// For NVPTX, where `cargo xtask test` puts an assembler that takes this target's PTX.
    pub ptxas: Option<&'static str>,
}

const fn amd(name: &'static str, flags: &'static [&'static str]) -> Gpu {
    Gpu { name, subject: name, flags, ptxas: None }
}

const HSA: &str = "-mtriple=amdgcn-amd-amdhsa";

/// Some are old, so that what newer processors have as instructions is expanded.
pub const GPUS: &[Gpu] = &[
    Gpu {
        name: "nvptx64",
        subject: "sm_90",
        flags: &["-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_90", "-mattr=+ptx87"],
        ptxas: Some("target/tools/cuda-12/nvidia/cuda_nvcc/bin/ptxas"),
    },
    Gpu {
        name: "nvptx",
        subject: "sm_52-32",
        flags: &["-mtriple=nvptx-nvidia-cuda", "-mcpu=sm_52", "-mattr=+ptx78"],
        ptxas: Some("target/tools/cuda-11/nvidia/cuda_nvcc/bin/ptxas"),
    },
    amd("gfx600", &[HSA, "-mcpu=gfx600"]),
    amd("gfx803", &[HSA, "-mcpu=gfx803"]),
    amd("gfx900", &[HSA, "-mcpu=gfx900"]),
    amd("gfx942", &[HSA, "-mcpu=gfx942"]),
    amd("gfx950", &[HSA, "-mcpu=gfx950"]),
    amd("gfx1030", &[HSA, "-mcpu=gfx1030"]),
    Gpu { subject: "gfx1100-w64", ..amd("gfx1100", &[HSA, "-mcpu=gfx1100", "-mattr=+wavefrontsize64"]) },
    amd("gfx1201", &[HSA, "-mcpu=gfx1201"]),
];

impl Gpu {
    pub fn is_amd(&self) -> bool {
        self.ptxas.is_none()
    }

    pub fn is_on_hardware(&self) -> bool {
        std::env::var_os("TERCET_ON_HARDWARE").is_some() && !self.is_amd()
    }

    pub fn has_flat_pointers(&self) -> bool {
        self.name != "gfx600"
    }

    /// Whether a `TARGETS` line's word means this one. `amdgpu` is every AMD processor with flat pointers.
    pub fn is_named(&self, word: &str) -> bool {
        word == self.name || word == "amdgpu" && self.is_amd() && self.has_flat_pointers()
    }

    /// A module with a `test`, with the kernel `harness` that calls it.
    pub fn with_harness(&self, module: &str) -> String {
        let lines = module.lines().filter(|line| !line.starts_with("declare void @expect("));
        let harness = if self.is_amd() { amdgpu::HARNESS } else { nvptx::HARNESS };
        lines.flat_map(|line| [line, "\n"]).chain([harness]).collect()
    }

    /// Gives what a driver would load, leaves the text in `text.s`, and checks that threads change nothing.
    pub fn build(&self, scratch: &Scratch, source: &str, flags: &[&str]) -> Result<Vec<u8>> {
        let compile = |tercet_flags: &[&str], output: &str| {
            let mut command = compiler::command(scratch);
            let own = |flag: &&&str| !compiler::is_llc() || flag.starts_with("-filetype");
            command.args(self.flags).args(flags).args(tercet_flags.iter().filter(own));
            command.args([source, "-o", output]).succeed().and_then(|_| scratch.read(output))
        };
        let text = compile(&["-j1", "-verify-machineinstrs"], "text.s")?;
        ensure!(text == compile(&["-j4"], "parallel.s")?, "-j1 and -j4 give different text");
        match self.ptxas {
            Some(ptxas) => nvptx::assemble(scratch, ptxas, &text).map(|()| text),
            None => amdgpu::code_object(scratch, self.flags, compile),
        }
    }

    /// Has each of a block's threads call the module's `test`.
    pub fn run_test(&self, scratch: &Scratch, module: &str, flags: &[&str], threads: u32) -> Result<()> {
        scratch.write("module.ll", self.with_harness(module))?;
        self.run_harness(&self.build(scratch, "module.ll", flags)?, threads)
    }

    pub fn run_harness(&self, code: &[u8], threads: u32) -> Result<()> {
        let record = self.launch(code, "harness", 1, threads, vec![vec![0; 256]])?;
        ensure!(record[0][..4] == [0; 4], "a check has failed{}", amdgpu::complaint(&record[0]));
        ensure!(record[0][4..8] != [0; 4], "nothing was checked");
        Ok(())
    }

    /// Runs a kernel that must print nothing, and gives what it leaves in its buffers.
    pub fn launch(
        &self,
        code: &[u8],
        kernel: &str,
        blocks: u32,
        threads: u32,
        buffers: Vec<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>> {
        let (mut arguments, mut printed): (Vec<_>, _) =
            (buffers.iter().cloned().map(Argument::Buffer).collect(), Vec::new());
        let launch = Launch::new(kernel, [blocks, 1, 1], [threads, 1, 1]);
        Program::load(code)?.run_with_output(&launch, &mut arguments, &mut printed)?;
        ensure!(printed.is_empty(), "{}", String::from_utf8_lossy(&printed));
        let simulated: Vec<_> = arguments.iter().filter_map(|argument| Some(argument.buffer()?.to_vec())).collect();
        if self.is_on_hardware() {
            ensure!(
                driver::run(code, kernel, blocks, threads, buffers)? == simulated,
                "the GPU and the simulator differ"
            );
        }
        Ok(simulated)
    }
}
