//! llc's wait-count and hazard passes must find nothing to add to our final AMDGPU machine IR.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::scratch::{Run, Scratch};
use crate::{ROOT, compiler, trial};

const SOURCES: [&str; 10] = [
    "amdgpu/buffers.ll",
    "amdgpu/division.ll",
    "amdgpu/dependences.ll",
    "amdgpu/lanes.ll",
    "amdgpu/math.ll",
    "amdgpu/stack.ll",
    "control/irreducible.ll",
    "gpu/neighbours.ll",
    "memory/atomics.ll",
    "integer/wide.ll",
];

struct Gpu {
    name: &'static str,
    flags: &'static [&'static str],
    /// Beside `SOURCES`, under `second-opinion/`.
    sources: &'static [&'static str],
}

const HSA: &str = "-mtriple=amdgcn-amd-amdhsa";

#[rustfmt::skip]
const GPUS: &[Gpu] = &[
    Gpu { name: "gfx803", flags: &[HSA, "-mcpu=gfx803"], sources: &[] },
    Gpu { name: "gfx900", flags: &[HSA, "-mcpu=gfx900"], sources: &[] },
    Gpu { name: "gfx908", flags: &[HSA, "-mcpu=gfx908"], sources: &["mfma.ll"] },
    Gpu { name: "gfx90a", flags: &[HSA, "-mcpu=gfx90a"], sources: &["mfma.ll", "mfma-double.ll"] },
    Gpu { name: "gfx942", flags: &[HSA, "-mcpu=gfx942"], sources: &["mfma.ll", "mfma-double.ll"] },
    Gpu { name: "gfx950", flags: &[HSA, "-mcpu=gfx950"], sources: &["mfma.ll", "mfma-double.ll", "gfx950.ll"] },
    Gpu { name: "gfx1030", flags: &[HSA, "-mcpu=gfx1030"], sources: &[] },
    Gpu { name: "gfx1100", flags: &[HSA, "-mcpu=gfx1100", "-mattr=+wavefrontsize64"], sources: &[] },
    Gpu { name: "gfx1101", flags: &[HSA, "-mcpu=gfx1101"], sources: &["wmma-gfx11.ll"] },
    Gpu { name: "gfx1201", flags: &[HSA, "-mcpu=gfx1201"], sources: &["wmma-gfx12.ll"] },
];

const PASSES: &str = "si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards";

pub fn trials() -> Vec<Trial> {
    let one = |gpu: &'static Gpu| {
        trial(format!("{}::second-opinion", gpu.name), move |scratch| check(scratch, gpu))
            .with_ignored_flag(compiler::is_llc())
    };
    GPUS.iter().map(one).collect()
}

fn check(scratch: &Scratch, gpu: &Gpu) -> Result<()> {
    join_sources(scratch, gpu)?;
    let mut tercet = compiler::command(scratch);
    let text = String::from_utf8(tercet.args(gpu.flags).args(["all.ll", "-stop-before=emit", "-o", "-"]).succeed()?)?;
    // llc's text of the machine IR, without the instructions whose names start so, after some passes.
    let judge = |dropped: &str, passes: &str| -> Result<String> {
        let is_kept = |line: &&str| dropped.is_empty() || !line.trim_start().starts_with(dropped);
        scratch.write("final.mir", text.split_inclusive('\n').filter(is_kept).collect::<String>())?;
        let mut llc = scratch.tool(&["llc-22", "-O0", "-run-pass", passes, "final.mir", "-o", "-"]);
        Ok(String::from_utf8(llc.args(gpu.flags).succeed()?)?)
    };
    let plain = judge("", "none")?;
    let added = additions(&plain, &judge("", PASSES)?);
    ensure!(added.is_empty(), "llc adds or changes:\n{}", added.join("\n"));
    let waitless: String = plain.split_inclusive('\n').filter(|line| !line.starts_with("    S_WAIT")).collect();
    ensure!(
        !additions(&waitless, &judge("S_WAIT", PASSES)?).is_empty(),
        "llc does not miss the waits when they are deleted"
    );
    let (ours, theirs) = (wait_states(&plain), wait_states(&judge("S_NOP", PASSES)?));
    ensure!(ours <= theirs + theirs / 5 + 8, "we pause for {ours} wait states, where llc needs {theirs}");
    Ok(())
}

/// Makes `all.ll`, in which each source's names have a prefix of their own.
fn join_sources(scratch: &Scratch, gpu: &Gpu) -> Result<()> {
    let own = gpu.sources.iter().map(|source| format!("{ROOT}/tests/second-opinion/{source}"));
    let mut link = scratch.tool(&["llvm-link-22", "-S", "-o", "all.ll"]);
    for (number, path) in SOURCES.iter().map(|source| format!("{ROOT}/tests/cases/{source}")).chain(own).enumerate() {
        let (name, prefix) = (format!("{number}.ll"), format!("@file{number}."));
        let renamed = std::fs::read_to_string(path)?.replace('@', &prefix).replace(&format!("{prefix}llvm."), "@llvm.");
        scratch.write(&name, renamed)?;
        link.arg(name);
    }
    link.succeed().map(drop)
}

fn wait_states(text: &str) -> u32 {
    text.lines()
        .filter_map(|line| line.trim_start().strip_prefix("S_NOP ")?.parse::<u32>().ok())
        .map(|more| more + 1)
        .sum()
}

/// The first instruction in each function that llc's passes have added or changed, with those before it.
fn additions(before: &str, after: &str) -> Vec<String> {
    let first_change = |(before, after): (&str, &str)| {
        let [before, after] = [before, after].map(instructions);
        let mut rest = before.iter().peekable();
        let at = after.iter().position(|line| {
            if rest.peek().is_some_and(|own| *own != line && repeats(own, line)) {
                return false;
            }
            // llc may leave out a wait that it finds needless.
            while rest.next_if(|own| *own != line && own.starts_with("S_WAIT")).is_some() {}
            rest.next() != Some(line)
        })?;
        Some(after[at.saturating_sub(4)..after.len().min(at + 2)].join("\n") + "\n")
    };
    before.split("\nbody:").zip(after.split("\nbody:")).skip(1).filter_map(first_change).collect()
}

/// llc writes its wait for an overwritten mask even where one follows, and folds earlier ones into it.
fn repeats(ours: &str, theirs: &str) -> bool {
    const COUNTERS: u32 = 0xff9f;
    let zeroed = |line: &str| line.strip_prefix("S_WAITCNT_DEPCTR ")?.parse::<u32>().ok().map(|bits| !bits & COUNTERS);
    zeroed(ours).zip(zeroed(theirs)).is_some_and(|(ours, theirs)| ours & theirs != 0)
}

fn instructions(body: &str) -> Vec<&str> {
    let lines = body.lines().take_while(|&line| line != "...").filter_map(|line| line.strip_prefix("    "));
    let lines = lines.filter(|line| line.starts_with(|first: char| first == '$' || first.is_ascii_uppercase()));
    lines.filter_map(|line| line.split(", implicit").next()).collect()
}
