//! The GPU targets: the time to compile the benchmark's kernels, and the size of their machine code.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::measure::{self, Cost};
use super::{cache, own_file, programs};
use crate::process::{run, workspace};
use crate::tools;

pub struct Gpu {
    pub name: &'static str,
    title: &'static str,
    clang_flags: &'static [&'static str],
    llc_flags: &'static [&'static str],
    code_bytes: fn(&Path) -> Result<u64>,
}

pub const GPUS: &[Gpu] = &[
    Gpu {
        name: "nvptx",
        title: "NVPTX (sm_90, code after ptxas)",
        clang_flags: &["-xcuda", "--offload-arch=sm_90", "--cuda-feature=+ptx87"],
        llc_flags: &["-mcpu=sm_90", "-mattr=+ptx87"],
        code_bytes: assembled_bytes,
    },
    Gpu {
        name: "amdgpu",
        title: "AMDGPU (gfx942)",
        clang_flags: &["-xhip", "--offload-arch=gfx942", "--no-gpu-bundle-output"],
        llc_flags: &["-mcpu=gfx942", "-filetype=obj"],
        code_bytes: measure::code_bytes,
    },
];

fn assembled_bytes(ptx: &Path) -> Result<u64> {
    tools::install_missing(&[tools::FOR_PTX])?;
    let (ptxas, cubin) = (workspace().join(tools::CUDA_12).join(tools::PTXAS), ptx.with_extension("cubin"));
    run(Command::new(ptxas).args(["-arch=sm_90", "-o"]).args([&cubin, ptx]))?;
    measure::code_bytes(&cubin)
}

pub fn table(gpu: &Gpu, compilers: &[PathBuf; 2], rounds: u32) -> Result<String> {
    eprintln!("Measuring the kernels for {}", gpu.name);
    let folder = cache(gpu.name)?;
    let (module, outputs) = (folder.join("kernels.bc"), ["tercet.out", "llc.out"].map(|name| folder.join(name)));
    run(Command::new("clang-22")
        .args(gpu.clang_flags)
        .args(["--offload-device-only", "-nogpuinc", "-nogpulib", "-O3", "-w", "-c", "-emit-llvm", "-o"])
        .args([&module, &own_file("kernels.cu")]))?;
    let mut text = format!("\n### {}, {} IR instructions\n\n", gpu.title, programs::count_instructions(&module)?);
    text += "| level | CPU, ms | wall, ms | code, KiB |\n| --- | ---: | ---: | ---: |\n";
    for level in super::LEVELS {
        let mut costs = [Cost::UNMEASURED; 2];
        for side in (0..rounds).flat_map(|_| 0..2) {
            let mut command = Command::new(&compilers[side]);
            command.args(gpu.llc_flags).args([level, "-o"]).args([&outputs[side], &module]);
            costs[side] = costs[side].best(measure::cost_of(&mut command)?);
        }
        let sizes = [(gpu.code_bytes)(&outputs[0])?, (gpu.code_bytes)(&outputs[1])?].map(|bytes| bytes as f64 / 1024.0);
        let times = [costs.map(|cost| cost.cpu), costs.map(|cost| cost.wall)];
        write!(text, "| {level} |")?;
        for [ours, theirs] in times.map(|pair| pair.map(|time| time.as_secs_f64() * 1e3)).into_iter().chain([sizes]) {
            write!(text, " {ours:.0} / {theirs:.0} ({}) |", super::report::ratio(ours / theirs))?;
        }
        text.push('\n');
    }
    Ok(text)
}
