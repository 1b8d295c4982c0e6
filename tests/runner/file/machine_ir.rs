//! Takes a test file through machine IR: tercet's own at every pass boundary, and to and from llc.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use super::TestFile;
use crate::compiler::{self, DIRECT_OBJECT};
use crate::directives::Link;
use crate::gpu::{GPUS, Gpu};
use crate::scratch::{Run, Scratch};
use crate::target::AARCH64;
use crate::{amdgpu, calls, trial};

/// Our pass after which llc takes over, and the one of its own after which it starts.
const HANDOVERS: [(&str, &str); 2] =
    [("instruction-select", "-start-after=finalize-isel"), ("regalloc", "-start-before=virtregrewriter")];

/// On AMDGPU, llc can also add the waits to code that is otherwise finished.
const LAST_HANDOVER: (&str, &str) = ("block-placement", "-start-after=si-memory-legalizer");

/// llc's code for these lacks an `s_waitcnt_depctr` that the simulator asks for, across a return or inline assembly.
const HASTY_IN_LLC: [(&str, &str); 2] = [("amdgpu/math.ll", "gfx1100"), ("amdgpu/rare-operands.ll", "gfx1201")];

/// What `docs/mir.md` lists as having no equal in LLVM's machine IR.
const NOT_FOR_LLC: [&str; 3] = ["INVOKE", "MOVE_SP", "%label."];

/// The files that llc's generic machine IR is made from.
const FROM_LLC: [&str; 12] = [
    "abi/aggregates.c",
    "abi/byval-and-sret.ll",
    "abi/scalars.c",
    "addressing/symbols.c",
    "control/phi-cycles.ll",
    "control/setjmp-slots.c",
    "float/comparisons-and-conversions.ll",
    "frame/pressure.c",
    "integer/odd-widths-in-memory.ll",
    "integer/odd-widths.ll",
    "integer/wide.ll",
    "memory/atomics.ll",
];

pub fn trials(name: &str, path: &Path) -> Vec<Trial> {
    let read = || TestFile::read(path).ok().filter(|file| file.directives.errors.is_empty() && !compiler::is_llc());
    let mut trials = Vec::new();
    let for_aarch64 = || {
        read()
            .filter(|file| file.directives.targets.is_empty() || file.directives.targets.contains(&AARCH64.name.into()))
    };
    trials.extend(for_aarch64().map(|file| {
        trial(format!("mir::aarch64::{name}"), move |scratch| {
            let link = file.directives.links[0];
            let module = file.module(scratch, &AARCH64, "-O2", link)?;
            file.resume_everywhere(scratch, &module, &["-mtriple", AARCH64.triple, "-filetype=obj"], link)
        })
    }));
    let runnable = || for_aarch64().filter(TestFile::runs);
    trials.extend(runnable().map(|file| trial(format!("mir::to-llc::{name}"), move |scratch| file.hand_over(scratch))));
    if FROM_LLC.contains(&name) {
        trials.extend(
            runnable().map(|file| trial(format!("mir::from-llc::{name}"), move |scratch| file.take_over(scratch))),
        );
    }
    // A vendor's processors share their passes, so one of each will do.
    for gpu in GPUS.iter().filter(|gpu| matches!(gpu.name, "nvptx64" | "gfx900")) {
        trials.extend(read().filter(|file| file.suits(gpu) && !file.is_c()).map(|file| {
            trial(format!("mir::{}::{name}", gpu.name), move |scratch| {
                file.resume_everywhere(scratch, &file.path, gpu.flags, Link::Fixed)
            })
        }));
    }
    // Each file goes to llc on one of its processors.
    let suited = |gpu: &&Gpu| gpu.is_amd() && read().is_some_and(|file| file.suits(gpu) && file.suits_llc_on_amdgpu());
    let gpus: Vec<_> = GPUS.iter().filter(suited).filter(|gpu| !HASTY_IN_LLC.contains(&(name, gpu.name))).collect();
    let turn = name.bytes().map(usize::from).sum::<usize>() % gpus.len().max(1);
    if let Some(&gpu) = gpus.get(turn) {
        trials.extend(read().map(|file| {
            trial(format!("mir::to-llc-{}::{name}", gpu.name), move |scratch| file.hand_over_on_gpu(scratch, gpu))
        }));
    }
    trials
}

impl TestFile {
    /// Each pass gets the text that the one before it wrote, which must also read back as itself.
    fn resume_everywhere(&self, scratch: &Scratch, module: &Path, target_flags: &[&str], link: Link) -> Result<()> {
        // C files are large, and the optimizing list has all that the quick one has.
        for level in self.directives.levels.iter().filter(|level| !self.is_c() || *level == "-O2") {
            let run = |input: &Path, flags: &[&str]| {
                let mut command = compiler::command(scratch);
                command
                    .args(target_flags)
                    .args(self.flags(level, link))
                    .args(flags)
                    .args(["-o", "-"])
                    .arg(input)
                    .succeed()
            };
            let list = String::from_utf8(run(module, &["-list-passes"])?)?;
            let passes: Vec<_> =
                list.lines().filter(|row| row.contains(&**level)).filter_map(|row| row.split(' ').next()).collect();
            ensure!(passes.len() > 2, "too few passes:\n{list}");
            let mut input = module.to_owned();
            for (index, pass) in passes[..passes.len() - 1].iter().enumerate() {
                let simplify = format!("-simplify-mir={}", index % 2);
                let start = format!("-start-after={}", index.checked_sub(1).map_or("", |before| passes[before]));
                let text = run(&input, &[&start, "-stop-after", pass, &simplify])?;
                input = format!("{index}-{pass}.mir").into();
                fs::write(scratch.path("").join(&input), &text)?;
                ensure!(
                    run(&input, &["-run-pass=none", &simplify])? == text,
                    "at {level}, {input:?} does not read back"
                );
            }
            ensure!(
                run(&input, &[])? == run(module, &[])?,
                "at {level}, the output differs after stopping at each pass"
            );
        }
        Ok(())
    }

    /// The module as text, since only that reaches llc whole.
    fn module_text(&self, scratch: &Scratch, link: Link) -> Result<PathBuf> {
        let module = self.module(scratch, &AARCH64, "-O2", link)?;
        if !self.is_c() {
            return Ok(module);
        }
        scratch.tool(&["llvm-dis-22", "-o", "clang.ll"]).arg(module).succeed().map(|_| "clang.ll".into())
    }

    fn hand_over(&self, scratch: &Scratch) -> Result<()> {
        let link = self.directives.links[0];
        let (module, companions) = (self.module_text(scratch, link)?, self.build_companions(scratch, &AARCH64)?);
        let flags = self.flags("-O2", link);
        for (ours, theirs) in HANDOVERS {
            let mut tercet = compiler::command(scratch);
            tercet
                .args(["-mtriple", AARCH64.triple, "-stop-after", ours, "-o", "ours.mir"])
                .args(&flags)
                .arg(&module)
                .succeed()?;
            let text = String::from_utf8(scratch.read("ours.mir")?)?;
            // llc crashes on a jump table from a `.mir` file if the function has inline assembly, even an empty one.
            if text.contains("JumpTableDest32") {
                let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("    INLINEASM &\"\", 25 "));
                scratch.write("ours.mir", lines.collect::<String>())?;
            }
            let mut code =
                text.lines().filter(|line| line.starts_with("    ")).filter_map(|line| line.split(';').next());
            let is_foreign =
                code.any(|line| line.split(' ').any(|word| NOT_FOR_LLC.iter().any(|name| word.starts_with(name))));
            let mut llc = scratch.tool(&["llc-22", "-verify-machineinstrs", "-filetype=obj", "-o", DIRECT_OBJECT]);
            llc.args(&flags).args([theirs, "ours.mir"]);
            if is_foreign {
                ensure!(!llc.finish()?.status.success(), "after {ours}, llc takes what it cannot mean");
                continue;
            }
            // llc cannot measure a repetition, and so leaves a branch around a long one too short.
            if text.contains(".rept") {
                llc.arg("-stop-before=branch-relaxation").succeed()?;
                continue;
            }
            llc.succeed()
                .and_then(|_| self.run_object(scratch, link, &companions))
                .with_context(|| format!("after {ours}"))?;
        }
        Ok(())
    }

    fn suits_llc_on_amdgpu(&self) -> bool {
        let is_flat_alloca = |line: &str| line.contains("= alloca ") && !line.contains("addrspace(5)");
        self.runs() && !self.is_c() && !self.source.lines().any(is_flat_alloca)
    }

    fn hand_over_on_gpu(&self, scratch: &Scratch, gpu: &Gpu) -> Result<()> {
        let calls = &self.directives.calls;
        let caller = if calls.is_empty() { String::new() } else { calls::caller(&self.source, calls, false)? };
        // With a branch in `expect`, llc could never go on from selection.
        let (counting, rest) = amdgpu::HARNESS.split_once("  %is.later").context("no harness")?;
        let harness = format!("{counting}{}", &rest[rest.find("  ret void").context("no harness")?..]);
        let module = gpu.with_harness(&format!("{}\n{caller}", self.source)).replace(amdgpu::HARNESS, &harness);
        // As above, llc cannot measure a repetition.
        scratch.write("module.ll", module.replace(".rept 33000", ".rept 3"))?;
        let flags = [gpu.flags, &self.flags("-O2", Link::Fixed)].concat();
        for (ours, theirs) in HANDOVERS.into_iter().chain([LAST_HANDOVER]) {
            compiler::command(scratch)
                .args(&flags)
                .args(["-stop-after", ours, "module.ll", "-o", "ours.mir"])
                .succeed()?;
            let mut llc = scratch.tool(&["llc-22", "-verify-machineinstrs", "-filetype=obj", "-o", DIRECT_OBJECT]);
            llc.args(&flags).args([theirs, "ours.mir"]);
            let text = String::from_utf8(scratch.read("ours.mir")?)?;
            // llc makes gfx12's cache controls only later, and this pass of its own crashes on them.
            if text.contains("GLOBAL_WB") || text.contains("GLOBAL_INV") {
                llc.arg("-mattr=-load-store-opt");
            }
            if text.contains("SI_NON_UNIFORM_BRCOND") {
                let ran = llc.finish()?;
                let complaint = String::from_utf8(ran.stderr)?;
                let is_refused = complaint.contains("cannot lower a divergent branch") && ran.status.code() == Some(1);
                ensure!(is_refused, "after {ours}, llc must stop at a divergent branch and no sooner:\n{complaint}");
                continue;
            }
            (llc.succeed())
                .and_then(|_| scratch.tool(&["ld.lld-22", "-shared", DIRECT_OBJECT, "-o", "linked.hsaco"]).succeed())
                .and_then(|_| gpu.run_harness(&scratch.read("linked.hsaco")?, self.directives.threads.unwrap_or(1)))
                .with_context(|| format!("after {ours}"))?;
        }
        Ok(())
    }

    fn take_over(&self, scratch: &Scratch) -> Result<()> {
        let link = self.directives.links[0];
        let (module, companions) = (self.module_text(scratch, link)?, self.build_companions(scratch, &AARCH64)?);
        for (pass, level) in [("irtranslator", "-O2"), ("regbankselect", "-O0")] {
            let mut llc = scratch.tool(&["llc-22", "-mtriple", AARCH64.triple, "-global-isel", "-o", "theirs.mir"]);
            llc.args(self.flags("-O0", link))
                .args(["-global-isel-abort=2", "-stop-after", pass])
                .arg(&module)
                .succeed()?;
            // A function that llc gives up on is compiled from its IR.
            let text = String::from_utf8(scratch.read("theirs.mir")?)?;
            let kept: Vec<_> =
                text.split("\n---\n").filter(|document| !document.contains("failedISel:      true")).collect();
            scratch.write("theirs.mir", kept.join("\n---\n"))?;
            let mut tercet = compiler::command(scratch);
            tercet.args(self.flags(level, link)).args(["-verify-machineinstrs", "-filetype=obj", "-o", DIRECT_OBJECT]);
            (tercet.args(["-start-after", pass, "theirs.mir"]).succeed())
                .and_then(|_| self.run_object(scratch, link, &companions))
                .with_context(|| format!("after {pass}"))?;
        }
        Ok(())
    }

    fn run_object(&self, scratch: &Scratch, link: Link, companions: &[PathBuf]) -> Result<()> {
        self.link_and_run(scratch, &AARCH64, if link == Link::Assembly { Link::Pie } else { link }, companions)
    }
}
