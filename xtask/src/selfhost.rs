//! tercet compiles its own bitcode for AArch64. Under qemu, that build must do exactly what the host's build does.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use crate::process::{cargo, read, run, workspace};
use crate::tools;

const TARGET: &str = "aarch64-unknown-linux-gnu";
const LINKER: &str = "aarch64-linux-gnu-gcc";
const CONDA_VERSION: &str = env!("CARGO_PKG_RUST_VERSION");

/// An example is compiled for its own triple, and for each of these. Both builds must refuse the same ones.
const OTHER_TARGETS: [&[&str]; 3] = [
    &["-mtriple", TARGET],
    &["-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_90"],
    &["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a"],
];

fn exists(program: &str) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|ran| ran.status.success())
}

/// The prefix of a toolchain that has the target's standard library.
fn toolchain() -> Result<PathBuf> {
    let has_library = |prefix: &Path| prefix.join("lib/rustlib").join(TARGET).join("lib").is_dir();
    if let Some(prefix) = env::var_os("TERCET_RUST").map(PathBuf::from) {
        ensure!(has_library(&prefix), "{} has no standard library for {TARGET}", prefix.display());
        return Ok(prefix);
    }
    let own = PathBuf::from(read(Command::new("rustc").args(["--print", "sysroot"]))?.trim());
    let installed = workspace().join("target/tools/rust");
    if let Some(prefix) = [&own, &installed].into_iter().find(|prefix| has_library(prefix)) {
        return Ok(prefix.clone());
    }
    if exists("rustup") && run(Command::new("rustup").args(["target", "add", TARGET])).is_ok() && has_library(&own) {
        return Ok(own);
    }
    if !exists("micromamba") {
        bail!("Rust's standard library for {TARGET} is missing: install rustup or micromamba, or set TERCET_RUST");
    }
    let packages = [format!("rust={CONDA_VERSION}"), format!("rust-std-{TARGET}={CONDA_VERSION}")];
    run(Command::new("micromamba")
        .args(["create", "-y", "-q", "-c", "conda-forge", "-p"])
        .arg(&installed)
        .args(packages))?;
    Ok(installed)
}

fn files(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(&is_wanted));
    paths.sort();
    Ok(paths)
}

/// The release profile has link-time optimization, so one module holds the command and the standard library.
fn bitcode(prefix: &Path, folder: &Path) -> Result<PathBuf> {
    let mut build = Command::new(prefix.join("bin/cargo"));
    build.current_dir(workspace()).env("RUSTC", prefix.join("bin/rustc")).env("CARGO_TARGET_DIR", folder);
    build.args(["rustc", "--release", "--bin=tercet", "--target", TARGET, "--", "--emit=llvm-bc"]);
    run(build.arg(format!("-Clinker={LINKER}")))?;
    let modules =
        files(&folder.join(TARGET).join("release/deps"), |name| name.starts_with("tercet-") && name.ends_with(".bc"))?;
    let newest = modules.into_iter().max_by_key(|module| module.metadata().and_then(|facts| facts.modified()).ok());
    newest.context("rustc wrote no bitcode")
}

struct Builds {
    host: PathBuf,
    own: PathBuf,
}

impl Builds {
    fn compare(&self, input: &Path, flags: &[&str]) -> Result<Output> {
        let mut emulated = Command::new("qemu-aarch64");
        emulated.args(["-L", "/usr/aarch64-linux-gnu"]).arg(&self.own);
        let [host, own] = [Command::new(&self.host), emulated]
            .map(|mut build| build.args(flags).arg(input).args(["-o", "-"]).output());
        let (host, own) = (host?, own?);
        ensure!(
            host == own,
            "the builds differ on {} with {flags:?}:\n{}",
            input.display(),
            String::from_utf8_lossy(&own.stderr)
        );
        Ok(host)
    }
}

pub fn selfhost() -> Result<()> {
    tools::install_missing(&[tools::FOR_PROGRAMS])?;
    let (prefix, folder) = (toolchain()?, workspace().join("target/selfhost"));
    let module = bitcode(&prefix, &folder)?;
    run(cargo().args(["build", "--bin=tercet", "--target-dir"]).arg(workspace().join("target")))?;
    let (builds, object) =
        (Builds { host: workspace().join("target/debug/tercet"), own: folder.join("tercet") }, folder.join("tercet.o"));
    let flags = ["-O2", "-relocation-model=pic", "-filetype=obj"];
    run(Command::new(&builds.host).args(flags).arg(&module).arg("-o").arg(&object))?;
    let builtins = files(&prefix.join("lib/rustlib").join(TARGET).join("lib"), |name| {
        name.starts_with("libcompiler_builtins-") && name.ends_with(".rlib")
    })?;
    run(Command::new(LINKER).arg(&object).args(builtins).args(["-lgcc_s", "-lm", "-o"]).arg(&builds.own))?;
    let (mut outputs, mut refusals) = (0, 0);
    for example in files(&workspace().join("examples"), |name| name.ends_with(".ll"))? {
        let mut compiles = false;
        for target in [&[][..]].into_iter().chain(OTHER_TARGETS) {
            for choice in [["-O0", "-filetype=asm"], ["-O2", "-filetype=asm"], ["-O2", "-filetype=obj"]] {
                let succeeds = builds.compare(&example, &[target, &choice].concat())?.status.success();
                *if succeeds { &mut outputs } else { &mut refusals } += 1;
                compiles |= succeeds;
            }
        }
        ensure!(compiles, "{} compiles for no target", example.display());
    }
    ensure!(builds.compare(&module, &flags)?.stdout == fs::read(&object)?, "the second generation differs");
    println!(
        "Both builds give the same {outputs} outputs and {refusals} errors on the examples, and the same object for tercet."
    );
    Ok(())
}
