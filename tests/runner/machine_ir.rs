//! The stored files of machine IR, the flags that pick passes, and damaged input.

use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::gpu::GPUS;
use crate::scratch::{Run, Scratch};
use crate::target::AARCH64;
use crate::{ROOT, compiler, trial};

const MODULE: &str = "target triple = \"aarch64-unknown-linux-gnu\"
define i32 @main() {
  %r = call i32 @less(i32 7)
  ret i32 %r
}
define i32 @less(i32 %x) {
  %r = sub i32 %x, 5
  ret i32 %r
}
";

type Test = fn(&Scratch) -> Result<()>;

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, Test); _] = [
        ("stored-files", stored_files),
        ("stored-amdgpu-files", stored_amdgpu_files),
        ("edit-and-resume", edit_and_resume),
        ("llvm-names", llvm_names),
        ("printing", printing),
        ("refusals", refusals),
        ("damage", damage),
    ];
    let to_trial = |(name, test): (&str, Test)| {
        let body = move |scratch: &Scratch| scratch.write("in.ll", MODULE).and_then(|()| test(scratch));
        trial(format!("mir::{name}"), body).with_ignored_flag(compiler::is_llc())
    };
    tests.map(to_trial).into()
}

fn stored() -> [PathBuf; 2] {
    ["format-1.mir", "llvm.mir"].map(|name| Path::new(ROOT).join("tests/machine-ir").join(name))
}

fn tercet(scratch: &Scratch, line: &str) -> Result<Output> {
    compiler::command(scratch).args(line.split_whitespace()).finish()
}

fn printed(scratch: &Scratch, line: &str) -> Result<String> {
    Ok(String::from_utf8(compiler::command(scratch).args(line.split_whitespace()).args(["-o", "-"]).succeed()?)?)
}

fn exit_status(scratch: &Scratch, input: &Path, level: &str) -> Result<Option<i32>> {
    let flags = [level, "-verify-machineinstrs", "-filetype=obj", "-o", "out.o"];
    compiler::command(scratch).args(flags).arg(input).succeed()?;
    AARCH64.link(scratch, "program").args(["-no-pie", "out.o"]).succeed()?;
    Ok(AARCH64.execute(scratch, "program").finish()?.status.code())
}

fn stored_files(scratch: &Scratch) -> Result<()> {
    for (file, level) in stored().iter().flat_map(|file| compiler::LEVELS.map(|level| (file, level))) {
        ensure!(exit_status(scratch, file, level)? == Some(0), "{file:?} computes a wrong value at {level}");
    }
    Ok(())
}

/// The kernel takes each lane's number one step along its Collatz sequence.
fn stored_amdgpu_files(scratch: &Scratch) -> Result<()> {
    let gpu = GPUS.iter().find(|gpu| gpu.name == "gfx900").context("no gfx900")?;
    let bytes = |step: fn(u32) -> u32| (100..164).flat_map(|number| step(number).to_le_bytes()).collect::<Vec<_>>();
    for stage in ["generic", "selected"] {
        let text = std::fs::read_to_string(format!("{ROOT}/tests/machine-ir/format-1-gfx900-{stage}.mir"))?;
        scratch.write("stored.mir", text.replace("#: stage", "#: laneEdges: [ 0, 0 ]\n#: stage"))?;
        for level in compiler::LEVELS {
            let results =
                gpu.launch(&gpu.build(scratch, "stored.mir", &[level])?, "step", 1, 64, vec![bytes(|n| n)])?;
            ensure!(results == [bytes(|n| if n % 2 == 0 { n / 2 } else { 3 * n + 1 })], "{stage} is wrong at {level}");
        }
    }
    Ok(())
}

fn edit_and_resume(scratch: &Scratch) -> Result<()> {
    let generic = printed(scratch, "in.ll -stop-after=irtranslator")?;
    scratch.write("generic.mir", generic.replace("G_SUB", "G_MUL"))?;
    ensure!(exit_status(scratch, Path::new("generic.mir"), "-O2")? == Some(35));
    let selected = printed(scratch, "generic.mir -run-pass=stack-protector,instruction-select")?;
    scratch.write("selected.mir", selected.replace("MOVi32imm 7", "MOVi32imm 3"))?;
    ensure!(exit_status(scratch, Path::new("selected.mir"), "-O2")? == Some(15));
    Ok(())
}

fn llvm_names(scratch: &Scratch) -> Result<()> {
    let list = printed(scratch, "-mtriple=aarch64 -list-passes")?;
    for (theirs, ours) in [
        ("-stop-after=legalizer", "-stop-after=irtranslator"),
        ("-stop-after=regbankselect", "-stop-before=instruction-select"),
        ("-stop-after=finalize-isel", "-stop-after=instruction-select"),
        ("-stop-before=greedy", "-stop-before=regalloc"),
    ] {
        ensure!(
            printed(scratch, &format!("in.ll {theirs}"))? == printed(scratch, &format!("in.ll {ours}"))?,
            "{theirs}"
        );
        let [theirs, ours] = [theirs, ours].map(|flag| flag.rsplit('=').next().unwrap_or(flag));
        ensure!(list.lines().any(|row| row.starts_with(ours) && row.contains(theirs)), "no {theirs} in\n{list}");
    }
    Ok(())
}

fn printing(scratch: &Scratch) -> Result<()> {
    scratch.write("flags", "-print-before=regalloc '-print-after=combine,finalize-isel'\n-filter-print-funcs less")?;
    let log = String::from_utf8(tercet(scratch, "in.ll @flags")?.stderr)?;
    let titles: Vec<_> =
        log.lines().filter_map(|line| line.strip_prefix("# *** IR Dump ")?.strip_suffix(" ***:")).collect();
    ensure!(
        titles == ["After combine", "After instruction-select", "Before regalloc"] && !log.contains("main"),
        "{log}"
    );
    Ok(())
}

fn refusals(scratch: &Scratch) -> Result<()> {
    let text = printed(scratch, "in.ll -stop-after=instruction-select")?;
    scratch.write("selected.mir", &text)?;
    scratch.write("newer.mir", text.replace("format: 1", "format: 2"))?;
    scratch.write("unknown.mir", text.replace("RET_ReallyLR", "LEAVE"))?;
    scratch.write("undefined.mir", text.replace("BL @less", "BL @more"))?;
    scratch.write("theirs.mir", "name: f\nbody: |\n  bb.0:\n")?;
    scratch.write("bare.mir", text.replacen("RET_ReallyLR", "LOADgot\n    RET_ReallyLR", 1))?;
    let moved = "$x9 = MOVE $x20, 8\n    %999:gpr64 = COPY $x9\n    RET_ReallyLR";
    scratch.write("moved.mir", text.replacen("RET_ReallyLR", moved, 1))?;
    scratch.write("circle", "@circle")?;
    scratch.write("sparse.mir", text.replace("numbersUsed: [ ", "numbersUsed: [ 1, 16000000, 1 ]\n#: was: [ "))?;
    let gpu = std::fs::read_to_string(format!("{ROOT}/tests/machine-ir/format-1-gfx900-selected.mir"))?;
    scratch.write("short.mir", gpu.replacen("SI_RETURN ;", "WAIT\n    SI_RETURN ;", 1))?;
    scratch.write("part.mir", gpu.replace("EXTRACT_SUBREG %49, 1", "EXTRACT_SUBREG %49, -1"))?;
    scratch.write("phi.mir", gpu.replace("PHI %62,", "PHI $vgpr2,"))?;
    for (line, wanted) in [
        ("in.ll -stop-after=nothing", "has no pass \"nothing\""),
        ("in.ll -start-after=regalloc", "only machine IR"),
        ("in.ll -x=mir", "in.ll:1:1: error: expected a key"),
        ("in.ll @circle", "back to itself"),
        ("selected.mir -x ir", "selected.mir:1:1"),
        ("selected.mir -run-pass=combine", "too late for combine"),
        ("selected.mir -start-after=regalloc", "needs regalloc first"),
        ("selected.mir -start-after=hoist -stop-after=combine", "lies before"),
        ("selected.mir -run-pass=hoist -stop-after=hoist", "cannot go with"),
        ("theirs.mir -mtriple=nvptx64", "only the machine IR that tercet writes"),
        ("sparse.mir", "15999999 is too large"),
        ("short.mir -mcpu=gfx900", "operands are of the wrong kinds"),
        ("part.mir -mcpu=gfx900", "operands are of the wrong kinds"),
        ("phi.mir -mcpu=gfx900", "operands are of the wrong kinds"),
        ("moved.mir", "operands are of the wrong kinds"),
        ("bare.mir", "operands are of the wrong kinds"),
        ("newer.mir", "only format version 1"),
        ("unknown.mir", ":5: error: in @main: the opcode `LEAVE`"),
        ("undefined.mir", "@more is not defined"),
    ] {
        let Output { status, stderr, .. } = tercet(scratch, line)?;
        let message = String::from_utf8(stderr)?;
        ensure!(status.code() == Some(1) && message.contains(wanted), "`{line}` gives {status}: {message}");
    }
    Ok(())
}

/// With a word replaced by another, or a line lost, a file compiles or is refused.
fn damage(scratch: &Scratch) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for file in stored() {
        let text = std::fs::read_to_string(file)?;
        let (module, functions) = text.split_once("...\n").context("no module")?;
        for round in 0..150 {
            let mut pieces: Vec<_> =
                functions.split_inclusive(if round % 4 == 0 { &['\n'][..] } else { &[' ', '\n'] }).collect();
            let [to, from] = [(); 2].map(|()| random.usize(..pieces.len()));
            pieces[to] = if round % 8 == 0 { "" } else { pieces[from] };
            scratch.write("damaged.mir", format!("{module}...\n{}", pieces.concat()))?;
            let Output { status, stderr, .. } = tercet(scratch, "damaged.mir -filetype=null")?;
            let message = String::from_utf8(stderr)?;
            ensure!(status.success() || status.code() == Some(1) && message.contains("error: "), "{status}: {message}");
        }
    }
    Ok(())
}
