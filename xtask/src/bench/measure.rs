//! Measures a compiler's run, and the run of its code.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection, SectionKind};
use wait4::Wait4;

use super::listing::Counts;
use super::own_file;
use crate::process::{read, run};

/// For all the modules of a program, one process after another.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// User and system time of all threads.
    pub cpu: Duration,
    pub wall: Duration,
    pub peak_bytes: u64,
}

impl Cost {
    pub const UNMEASURED: Self = Self { cpu: Duration::MAX, wall: Duration::MAX, peak_bytes: 0 };

    /// Noise only adds time; memory is reported at its worst.
    pub fn best(self, other: Self) -> Self {
        Self {
            cpu: self.cpu.min(other.cpu),
            wall: self.wall.min(other.wall),
            peak_bytes: self.peak_bytes.max(other.peak_bytes),
        }
    }
}

pub struct Quality {
    /// Instructions executed in the program itself, not in the C library.
    pub executed: u64,
    pub code_bytes: u64,
}

pub struct Execution {
    pub quality: Quality,
    pub counts: Counts,
    pub output: String,
}

/// The linked program's name.
pub const PROGRAM: &str = "program";

fn object_for(module: &Path, folder: &Path) -> PathBuf {
    folder.join(module.file_name().unwrap_or_default()).with_extension("o")
}

pub fn cost_of(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let ended = command.spawn().with_context(|| format!("cannot start {command:?}"))?.wait4()?;
    ensure!(ended.status.success(), "{command:?} failed ({})", ended.status);
    Ok(Cost { cpu: ended.rusage.utime + ended.rusage.stime, wall: start.elapsed(), peak_bytes: ended.rusage.maxrss })
}

pub fn compile(compiler: &Path, flags: &[&str], modules: &[PathBuf], folder: &Path) -> Result<Cost> {
    let mut cost = Cost::default();
    for module in modules {
        let mut command = Command::new(compiler);
        command
            .args(flags)
            .args(["-relocation-model=pic", "-filetype=obj", "-o"])
            .arg(object_for(module, folder))
            .arg(module);
        let own = cost_of(&mut command)?;
        cost = Cost {
            cpu: cost.cpu + own.cpu,
            wall: cost.wall + own.wall,
            peak_bytes: cost.peak_bytes.max(own.peak_bytes),
        };
    }
    Ok(cost)
}

/// Links what `compile` left in the folder and runs it.
pub fn execute(modules: &[PathBuf], folder: &Path) -> Result<Execution> {
    let objects: Vec<_> = modules.iter().map(|module| object_for(module, folder)).collect();
    run(Command::new("aarch64-linux-gnu-gcc").current_dir(folder).args(&objects).args(["-lm", "-o", PROGRAM]))?;
    build_counter(folder)?;
    let mut qemu = Command::new("qemu-aarch64");
    qemu.args(["-cpu", "cortex-a72", "-L", "/usr/aarch64-linux-gnu", "-seed", "1", "-plugin", "./count.so"]);
    let output = read(qemu.args(["-d", "plugin", "-D", "count", PROGRAM]).current_dir(folder))?;
    let mut counts = Counts::new();
    // The program is position-independent, and its first segment holds the code, so an offset is an address.
    for line in fs::read_to_string(folder.join("count"))?.lines() {
        let numbers = line.split(' ').map(str::parse).collect::<Result<Vec<u64>, _>>()?;
        let [offset, length, count] = numbers[..] else { bail!("the plugin wrote {line:?}") };
        (0..length).for_each(|index| *counts.entry(offset + 4 * index).or_default() += count);
    }
    ensure!(!counts.is_empty(), "the plugin left no count");
    let code_bytes = objects.iter().map(|object| code_bytes(object)).sum::<Result<_>>()?;
    Ok(Execution { quality: Quality { executed: counts.values().sum(), code_bytes }, counts, output })
}

fn build_counter(folder: &Path) -> Result<()> {
    let banner = read(Command::new("qemu-aarch64").arg("--version"))?;
    let major = banner.split_once("version ").and_then(|(_, rest)| rest.split('.').next());
    let define = format!("-DQEMU_MAJOR={}", major.context("qemu does not tell its version")?);
    run(Command::new("cc")
        .current_dir(folder)
        .args(["-O2", "-shared", "-fPIC", &define, "-o", "count.so"])
        .arg(own_file("count.c")))
}

pub fn code_bytes(object: &Path) -> Result<u64> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(&*bytes)?;
    Ok(file.sections().filter(|section| section.kind() == SectionKind::Text).map(|section| section.size()).sum())
}
