//! The GPU targets: the time to compile the benchmark's kernels, and the size of their machine code.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::listing::{self, Counts, Line};
use super::measure::{self, Cost};
use super::{cache, hottest, own_file, programs};
use crate::process::{run, workspace};
use crate::tools;

pub struct Gpu {
    pub name: &'static str,
    title: &'static str,
    clang_flags: &'static [&'static str],
    pub llc_flags: &'static [&'static str],
    /// The file with the machine code of a compiler's output.
    machine_code: fn(&Path) -> Result<PathBuf>,
    listing: fn(&Path, &str) -> Result<Vec<Line>>,
}

pub const GPUS: &[Gpu] = &[
    Gpu {
        name: "nvptx",
        title: "NVPTX (sm_90, code after ptxas)",
        clang_flags: &["-xcuda", "--offload-arch=sm_90", "--cuda-feature=+ptx87"],
        llc_flags: &["-mcpu=sm_90", "-mattr=+ptx87"],
        machine_code: assemble,
        listing: ptx_listing,
    },
    Gpu {
        name: "amdgpu",
        title: "AMDGPU (gfx942)",
        clang_flags: &["-xhip", "--offload-arch=gfx942", "--no-gpu-bundle-output"],
        llc_flags: &["-mcpu=gfx942", "-filetype=obj"],
        machine_code: |object| Ok(object.into()),
        listing: |object, kernel| listing::disassemble(object, kernel, &Counts::new()),
    },
];

fn assemble(ptx: &Path) -> Result<PathBuf> {
    tools::install_missing(&[tools::FOR_PTX])?;
    let (ptxas, cubin) = (workspace().join(tools::CUDA_12).join(tools::PTXAS), ptx.with_extension("cubin"));
    run(Command::new(ptxas).args(["-arch=sm_90", "-o"]).args([&cubin, ptx]))?;
    Ok(cubin)
}

fn ptx_listing(ptx: &Path, kernel: &str) -> Result<Vec<Line>> {
    let (text, header) = (fs::read_to_string(ptx)?, format!(".entry {kernel}("));
    let lines = text.lines().skip_while(|line| !line.contains(&header)).take_while(|&line| line != "}");
    Ok(lines.map(|line| Line { count: 0, text: line.trim().replace('\t', " ") }).collect())
}

/// The kernels' bitcode, and where the two compilers' outputs go.
fn prepare(gpu: &Gpu) -> Result<(PathBuf, [PathBuf; 2])> {
    let folder = cache(gpu.name)?;
    let (module, outputs) = (folder.join("kernels.bc"), ["tercet.out", "llc.out"].map(|name| folder.join(name)));
    run(Command::new("clang-22")
        .args(gpu.clang_flags)
        .args(["--offload-device-only", "-nogpuinc", "-nogpulib", "-O3", "-w", "-c", "-emit-llvm", "-o"])
        .args([&module, &own_file("kernels.cu")]))?;
    Ok((module, outputs))
}

pub fn as_text(gpu: &Gpu) -> Result<PathBuf> {
    let module = prepare(gpu)?.0;
    run(Command::new("llvm-dis-22").arg(&module))?;
    Ok(module.with_extension("ll"))
}

/// The kernels whose code exceeds llc's by most.
pub fn largest_excess(gpu: &Gpu, compilers: &[PathBuf; 2]) -> Result<String> {
    let (module, outputs) = prepare(gpu)?;
    let sizes = |side: usize| {
        run(Command::new(&compilers[side]).args(gpu.llc_flags).arg("-o").args([&outputs[side], &module]))?;
        hottest::by_function(&(gpu.machine_code)(&outputs[side])?, |range| range.end - range.start)
    };
    let mut text = format!("\n### {}: the greatest excess\n\n", gpu.title);
    text += "| kernel | code, bytes | listings |\n| --- | ---: | --- |\n";
    for (name, [ours, theirs]) in hottest::by_excess([sizes(0)?, sizes(1)?]).iter().take(hottest::SHOWN) {
        let listings = [(gpu.listing)(&outputs[0], name)?, (gpu.listing)(&outputs[1], name)?];
        let path = listing::side_by_side(&format!("{}-{name}", gpu.name), &listings)?;
        writeln!(text, "| {name} | {ours} / {theirs} | {} |", path.display())?;
    }
    Ok(text)
}

pub fn table(gpu: &Gpu, compilers: &[PathBuf; 2], rounds: u32) -> Result<String> {
    eprintln!("Measuring the kernels for {}", gpu.name);
    let (module, outputs) = prepare(gpu)?;
    let mut text = format!("\n### {}, {} IR instructions\n\n", gpu.title, programs::count_instructions(&module)?);
    text += "| level | CPU, ms | wall, ms | code, KiB |\n| --- | ---: | ---: | ---: |\n";
    for level in super::LEVELS {
        let mut costs = [Cost::UNMEASURED; 2];
        for side in (0..rounds).flat_map(|_| 0..2) {
            let mut command = Command::new(&compilers[side]);
            command.args(gpu.llc_flags).args([level, "-o"]).args([&outputs[side], &module]);
            costs[side] = costs[side].best(measure::cost_of(&mut command)?);
        }
        let size = |side: usize| measure::code_bytes(&(gpu.machine_code)(&outputs[side])?);
        let sizes = [size(0)?, size(1)?].map(|bytes| bytes as f64 / 1024.0);
        let times = [costs.map(|cost| cost.cpu), costs.map(|cost| cost.wall)];
        write!(text, "| {level} |")?;
        for [ours, theirs] in times.map(|pair| pair.map(|time| time.as_secs_f64() * 1e3)).into_iter().chain([sizes]) {
            write!(text, " {ours:.0} / {theirs:.0} ({}) |", super::report::ratio(ours / theirs))?;
        }
        text.push('\n');
    }
    Ok(text)
}
