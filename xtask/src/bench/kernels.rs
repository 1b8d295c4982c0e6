//! The NVPTX target: the time to make PTX of the benchmark's kernels, and the code that ptxas makes of that.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::measure::{self, Cost};
use super::{cache, own_file, programs};
use crate::process::{run, workspace};
use crate::tools;

fn assembled_bytes(ptx: &Path) -> Result<u64> {
    let (ptxas, cubin) = (workspace().join(tools::CUDA_12).join(tools::PTXAS), ptx.with_extension("cubin"));
    run(Command::new(ptxas).args(["-arch=sm_90", "-o"]).args([&cubin, ptx]))?;
    measure::code_bytes(&cubin)
}

pub fn table(compilers: &[PathBuf; 2], rounds: u32) -> Result<String> {
    eprintln!("Measuring the kernels for NVPTX");
    let folder = cache("nvptx")?;
    let (module, outputs) = (folder.join("kernels.bc"), ["tercet.ptx", "llc.ptx"].map(|name| folder.join(name)));
    run(Command::new("clang-22")
        .args(["-xcuda", "--offload-arch=sm_90", "--offload-device-only", "--cuda-feature=+ptx87"])
        .args(["-nogpuinc", "-nogpulib", "-O3", "-w", "-c", "-emit-llvm", "-o"])
        .args([&module, &own_file("kernels.cu")]))?;
    let mut text = format!("\n### NVPTX, {} IR instructions\n\n", programs::count_instructions(&module)?);
    text += "| level | CPU, ms | wall, ms | code after ptxas, KiB |\n| --- | ---: | ---: | ---: |\n";
    for level in super::LEVELS {
        let mut costs = [Cost::UNMEASURED; 2];
        for side in (0..rounds).flat_map(|_| 0..2) {
            let mut command = Command::new(&compilers[side]);
            command.args([level, "-mcpu=sm_90", "-mattr=+ptx87", "-o"]).args([&outputs[side], &module]);
            costs[side] = costs[side].best(measure::cost_of(&mut command)?);
        }
        let sizes = [assembled_bytes(&outputs[0])?, assembled_bytes(&outputs[1])?].map(|bytes| bytes as f64 / 1024.0);
        let times = [costs.map(|cost| cost.cpu), costs.map(|cost| cost.wall)];
        write!(text, "| {level} |")?;
        for [ours, theirs] in times.map(|pair| pair.map(|time| time.as_secs_f64() * 1e3)).into_iter().chain([sizes]) {
            write!(text, " {ours:.0} / {theirs:.0} ({}) |", super::report::ratio(ours / theirs))?;
        }
        text.push('\n');
    }
    Ok(text)
}
