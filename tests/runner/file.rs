//! Does what a test file asks for.

mod machine_ir;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::compiler::{self, ASSEMBLED_OBJECT, DIRECT_OBJECT, LEVELS};
use crate::directives::{Directives, Link, Peer};
use crate::gpu::{GPUS, Gpu};
use crate::scratch::{Run, Scratch};
use crate::target::{TARGETS, Target, support_folder};
use crate::{calls, trial};

pub struct TestFile {
    path: PathBuf,
    source: String,
    directives: Directives,
}

/// One trial for each target that the file is for.
pub fn trials(name: &str, path: &Path) -> Vec<Trial> {
    let for_target = |target: &'static Target| {
        let name = format!("{}::{name}", target.name);
        let file = match TestFile::read(path) {
            Ok(file) => file,
            Err(error) => return Some(trial(name, |_| Err(error))),
        };
        let Directives { targets, errors, .. } = &file.directives;
        let applies = targets.is_empty() || targets.iter().any(|name| name == target.name);
        let is_about_tercet_alone = !errors.is_empty() && compiler::is_llc();
        applies
            .then(|| trial(name, move |scratch| file.check(scratch, target)).with_ignored_flag(is_about_tercet_alone))
    };
    let for_gpu = |gpu: &'static Gpu| {
        let file = TestFile::read(path).ok().filter(|file| file.suits(gpu))?;
        let is_about_tercet_alone = !file.directives.errors.is_empty() && compiler::is_llc();
        Some(
            trial(format!("{}::{name}", gpu.name), move |scratch| file.check_on_gpu(scratch, gpu))
                .with_ignored_flag(is_about_tercet_alone),
        )
    };
    TARGETS
        .iter()
        .filter_map(for_target)
        .chain(GPUS.iter().filter_map(for_gpu))
        .chain(machine_ir::trials(name, path))
        .collect()
}

impl TestFile {
    pub fn read(path: &Path) -> Result<Self> {
        let source = fs::read_to_string(path)?;
        Ok(Self { path: path.into(), directives: Directives::parse(&source)?, source })
    }

    pub fn check(&self, scratch: &Scratch, target: &Target) -> Result<()> {
        let Directives { errors, has_checks, .. } = &self.directives;
        if !errors.is_empty() {
            return self.directives.levels.iter().try_for_each(|level| {
                self.check_refusal(
                    scratch,
                    &self.module(scratch, target, "-O2", self.directives.links[0])?,
                    &["-mtriple", target.triple, "-filetype=obj"],
                    level,
                )
            });
        }
        let runs = self.runs();
        ensure!(runs || *has_checks, "the file expects nothing");
        if runs {
            self.check_behaviour(scratch, target)?;
        }
        if *has_checks {
            self.check_text(scratch, target)?;
        }
        Ok(())
    }

    fn runs(&self) -> bool {
        let Directives { calls, output, .. } = &self.directives;
        self.is_c() || !calls.is_empty() || !output.is_empty() || self.source.contains("define void @test(")
    }

    /// A file that names no target suits a GPU if it is IR with `CALL` or `ERROR` lines.
    fn suits(&self, gpu: &Gpu) -> bool {
        let Directives { targets, calls, errors, .. } = &self.directives;
        targets.iter().any(|name| gpu.is_named(name))
            || targets.is_empty() && gpu.has_flat_pointers() && !self.is_c() && calls.len() + errors.len() > 0
    }

    fn check_on_gpu(&self, scratch: &Scratch, gpu: &Gpu) -> Result<()> {
        let Directives { targets, errors, calls, levels, has_checks, threads, .. } = &self.directives;
        if !errors.is_empty() {
            return levels.iter().try_for_each(|level| self.check_refusal(scratch, &self.path, gpu.flags, level));
        }
        let caller = if calls.is_empty() { String::new() } else { calls::caller(&self.source, calls, false)? };
        let module = format!("{}\n{caller}", self.source);
        let runs = module.contains("define void @test(");
        ensure!(runs || *has_checks, "the file expects nothing");
        for level in levels.iter().filter(|_| runs) {
            gpu.run_test(scratch, &module, &self.flags(level, Link::Fixed), threads.unwrap_or(1))
                .with_context(|| format!("at {level}"))?;
        }
        // The text of a file for all targets is AArch64's.
        if *has_checks && !targets.is_empty() {
            scratch.write("checked.ll", if runs { gpu.with_harness(&module) } else { module })?;
            gpu.build(scratch, "checked.ll", &self.flags("-O2", Link::Fixed))?;
            scratch.tool(&["FileCheck-22", "--input-file=text.s", "--dump-input=never"]).arg(&self.path).succeed()?;
        }
        Ok(())
    }

    fn is_c(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "c" || extension == "cpp")
    }

    /// The file as IR. Only C depends on the level and the way of linking.
    fn module(&self, scratch: &Scratch, target: &Target, level: &str, link: Link) -> Result<PathBuf> {
        if !self.is_c() {
            return Ok(self.path.clone());
        }
        let model = match link {
            Link::Pie | Link::Assembly => "-fPIE",
            Link::Fixed => "-fno-pic",
            Link::Shared => "-fPIC",
        };
        let mut clang = scratch.tool(&["clang-22", "-target", target.triple, "-c", "-emit-llvm", "-o", "clang.bc"]);
        // `optnone` would keep the optimizing pipeline from ever seeing unoptimized IR.
        clang.args([level, model, "-Werror", "-Xclang", "-disable-O0-optnone", "-I"]).arg(support_folder());
        clang.args(&self.directives.clang_flags).arg(&self.path).succeed()?;
        Ok("clang.bc".into())
    }

    fn flags<'a>(&'a self, level: &'a str, link: Link) -> Vec<&'a str> {
        let model = if link == Link::Fixed { "-relocation-model=static" } else { "-relocation-model=pic" };
        [level, model].into_iter().chain(self.directives.flags.iter().map(String::as_str)).collect()
    }

    fn check_behaviour(&self, scratch: &Scratch, target: &Target) -> Result<()> {
        let companions = self.build_companions(scratch, target)?;
        let clang_levels = if self.is_c() { &LEVELS[..] } else { &LEVELS[..1] };
        for &link in &self.directives.links {
            for clang_level in clang_levels {
                let module = self.module(scratch, target, clang_level, link)?;
                let origin = if self.is_c() { format!(", from clang {clang_level}") } else { String::new() };
                for level in &self.directives.levels {
                    compiler::build(scratch, target, &module, &self.flags(level, link))
                        .and_then(|()| self.link_and_run(scratch, target, link, &companions))
                        .with_context(|| format!("at {level}{origin}, linked as {link:?}"))?;
                }
            }
        }
        Ok(())
    }

    /// The parts of the program that trusted compilers make.
    fn build_companions(&self, scratch: &Scratch, target: &Target) -> Result<Vec<PathBuf>> {
        let mut companions = Vec::new();
        // A file that states its output has its own `main`.
        if self.directives.output.is_empty() {
            companions.push(target.support("expect.c")?);
        }
        if !self.directives.calls.is_empty() {
            ensure!(self.directives.output.is_empty(), "a file cannot have both CALL and OUTPUT lines");
            scratch.write("caller.ll", calls::caller(&self.source, &self.directives.calls, true)?)?;
            target.compile_reference(scratch, "caller.ll", "caller.o")?;
            companions.push("caller.o".into());
        }
        if let Some(peer) = self.directives.peer {
            let (kind, name) = if peer == Peer::Shared { ("-shared", "./peer.so") } else { ("-c", "peer.o") };
            let mut gcc = scratch.tool(target.gcc);
            gcc.args(["-O1", "-fPIC", "-DPEER", kind, "-o", name, "-I"])
                .arg(support_folder())
                .arg(&self.path)
                .succeed()?;
            companions.push(name.into());
        }
        Ok(companions)
    }

    fn link_and_run(&self, scratch: &Scratch, target: &Target, link: Link, companions: &[PathBuf]) -> Result<()> {
        let inputs: &[&str] = match link {
            Link::Pie => &["-pie", DIRECT_OBJECT],
            Link::Assembly => &["-pie", ASSEMBLED_OBJECT],
            Link::Fixed => &["-no-pie", DIRECT_OBJECT],
            Link::Shared => {
                target.link(scratch, "tested.so").args(["-shared", DIRECT_OBJECT]).succeed()?;
                &["-pie", "./tested.so"]
            }
        };
        let mut linker = target.link(scratch, "program");
        linker
            .arg("-Wl,--no-as-needed")
            .args(companions)
            .args(inputs)
            .args(["-Wl,--as-needed", "-lstdc++", "-lm"])
            .succeed()?;
        let output = target
            .execute(scratch, "program")
            .envs(self.directives.cpu.iter().map(|cpu| ("QEMU_CPU", cpu)))
            .succeed()?;
        let (output, wanted) = (String::from_utf8_lossy(&output), &self.directives.output);
        ensure!(output == *wanted, "the program printed\n{output}instead of\n{wanted}");
        Ok(())
    }

    fn check_text(&self, scratch: &Scratch, target: &Target) -> Result<()> {
        let link = self.directives.links[0];
        let module = self.module(scratch, target, "-O2", link)?;
        let mut compile = compiler::command(scratch);
        compile
            .args(["-mtriple", target.triple, "-o", "text.s"])
            .args(self.flags("-O2", link))
            .arg(module)
            .succeed()?;
        scratch.tool(&["FileCheck-22", "--input-file=text.s", "--dump-input=never"]).arg(&self.path).succeed().map(drop)
    }

    fn check_refusal(&self, scratch: &Scratch, module: &Path, target_flags: &[&str], level: &str) -> Result<()> {
        const EARLIER: &[u8] = b"an earlier output";
        scratch.write("output", EARLIER)?;
        let link = self.directives.links[0];
        let mut compile = compiler::command(scratch);
        compile.args(target_flags).args(["-o", "output"]).args(self.flags(level, link));
        let ran = compile.arg(module).finish()?;
        let message = String::from_utf8_lossy(&ran.stderr);
        ensure!(ran.status.code() == Some(1), "at {level}: {} instead of 1\n{message}", ran.status);
        // Neither the file's name nor the quoted source line may be what matches.
        let headline = message.lines().next().and_then(|line| line.strip_prefix(&*module.to_string_lossy()));
        let headline = headline.with_context(|| format!("the message does not start with the file:\n{message}"))?;
        for wanted in self.directives.errors.iter().map(String::as_str).chain([" error: "]) {
            ensure!(headline.contains(wanted), "at {level}: the message lacks {wanted:?}:\n{message}");
        }
        ensure!(scratch.read("output")? == EARLIER, "at {level}: the earlier output was overwritten");
        Ok(())
    }
}
