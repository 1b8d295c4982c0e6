//! Builds what a release hands out, and tries each way of installing it, outside the checkout.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{cargo, read, run, target_folder, workspace};
use crate::tools;

const UNPUBLISHED: [&str; 4] = ["xtask", "tercet-c", "tercet-fuzz", "tercet-python"];

/// A file of `examples/`, its processor, and an instruction that its code must hold.
const EXAMPLES: [(&str, &str, &str); 3] = [
    ("collatz.ll", "generic", "\tret"),
    ("saxpy-nvptx.ll", "sm_80", "fma.rn.f32"),
    ("saxpy-amdgpu.ll", "gfx942", "s_endpgm"),
];

const COMPILE_IN_PYTHON: &str =
    "import sys, tercet; print(tercet.compile(sys.stdin.read(), mcpu=sys.argv[1]).code.decode())";

struct Release {
    /// What is handed out.
    products: PathBuf,
    builds: PathBuf,
    outside: PathBuf,
}

pub fn dist() -> Result<()> {
    tools::install_missing(&[tools::FOR_DIST])?;
    let changes = read(Command::new("git").current_dir(workspace()).args(["status", "--porcelain"]))?;
    ensure!(changes.is_empty(), "a release is of a commit, but these files have changed:\n{changes}");
    let outside = tempfile::tempdir()?;
    let release =
        Release { products: workspace().join("target/dist"), builds: target_folder(), outside: outside.path().into() };
    if release.products.exists() {
        fs::remove_dir_all(&release.products)?;
    }
    release.wheel()?;
    release.c_libraries()?;
    release.crates()?;
    release.repository()?;
    println!("Every way of installing compiles for all three targets. The files are in {}", release.products.display());
    Ok(())
}

impl Release {
    fn wheel(&self) -> Result<()> {
        let (wheels, environment) = (self.products.join("wheels"), self.outside.join("python"));
        run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        let program = |name: &str| self.command(environment.join("bin").join(name));
        run(program("pip")
            .env("CARGO_TARGET_DIR", &self.builds)
            // The tag of the oldest Linux that the native module runs on.
            .env("MATURIN_PEP517_ARGS", "--compatibility pypi")
            .args(["wheel", "--no-deps", "--wheel-dir"])
            .args([&wheels, workspace()]))?;
        run(program("pip").args(["install", "--no-index"]).args(files(&wheels, ".whl")?))?;
        check_commands(&environment)?;
        check_examples(|processor| with(program("python"), &["-c", COMPILE_IN_PYTHON, processor]))
    }

    fn c_libraries(&self) -> Result<()> {
        run(cargo().args(["build", "--release", "--locked", "--package=tercet-c"]))?;
        let (include, lib) = (self.products.join("include"), self.products.join("lib"));
        copy_into(&include, &workspace().join("crates/c/include/tercet.h"))?;
        for name in ["libtercet.a", "libtercet.so"] {
            copy_into(&lib, &self.builds.join("release").join(name))?;
            let program = self.outside.join("compile");
            let mut build = with(self.command("cc"), &["-o", "compile", "-I"]);
            run(build.args([&include, &workspace().join("examples/compile.c"), &lib.join(name)]).arg("-lm"))?;
            check_examples(|processor| with(self.command(&program), &["mcpu", processor]))?;
        }
        Ok(())
    }

    fn crates(&self) -> Result<()> {
        let (packaged, unpacked) = (self.outside.join("packaged"), self.outside.join("crates"));
        // Installing from them is the verification.
        let mut package = with(cargo(), &["package", "--workspace", "--locked", "--no-verify", "--target-dir"]);
        run(package.arg(&packaged).args(UNPUBLISHED.map(|name| format!("--exclude={name}"))))?;
        fs::create_dir(&unpacked)?;
        let mut patches = Vec::new();
        let folder = |name: &str| unpacked.join(format!("{name}-{}", env!("CARGO_PKG_VERSION")));
        for archive in files(&packaged.join("package"), ".crate")? {
            copy_into(&self.products.join("crates"), &archive)?;
            run(Command::new("tar").current_dir(&unpacked).arg("xf").arg(&archive))?;
            let (name, _) =
                archive.file_name().and_then(|name| name.to_str()?.rsplit_once('-')).context("no version")?;
            // The registry does not have them yet.
            patches.push(format!("--config=patch.crates-io.{name}.path={:?}", folder(name)));
        }
        let install = |name: &str, root: &Path, flags: &[&str]| {
            run(self.install(root).args(&patches).args(flags).arg("--path").arg(folder(name)))
        };
        let root = self.outside.join("from-crates");
        install("tercet", &root, &[])?;
        install("tercet-sim", &root, &[])?;
        check_commands(&root)?;

        install("tercet", &root, &["--force", "--debug", "--bin=tercet", "--no-default-features", "--features=nvptx"])?;
        let compile = |triple: &str| self.command(root.join("bin/tercet")).args(["-mtriple", triple]).output();
        let refusal = String::from_utf8(compile("aarch64")?.stderr)?;
        ensure!(refusal.contains("lacks the feature aarch64"), "a build for NVPTX alone says {refusal:?} of AArch64");
        ensure!(compile("nvptx64")?.status.success(), "a build for NVPTX alone refuses NVPTX");
        Ok(())
    }

    fn repository(&self) -> Result<()> {
        let (root, address) = (self.outside.join("from-git"), format!("file://{}", workspace().display()));
        let commit = read(Command::new("git").current_dir(workspace()).args(["rev-parse", "HEAD"]))?;
        run(self.install(&root).args(["--locked", "--git", &address, "--rev", commit.trim(), "tercet", "tercet-sim"]))?;
        check_commands(&root)
    }

    fn install(&self, root: &Path) -> Command {
        let mut install = cargo();
        install.current_dir(&self.outside).args(["install", "--root"]).arg(root).arg("--target-dir");
        install.arg(self.outside.join("builds"));
        install
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.outside);
        command
    }
}

fn with(mut command: Command, arguments: &[&str]) -> Command {
    command.args(arguments);
    command
}

/// Checks the programs that were installed under a prefix.
fn check_commands(prefix: &Path) -> Result<()> {
    let command = |name: &str| Command::new(prefix.join("bin").join(name));
    for source in files(&workspace().join("src/bin"), "")? {
        let name = source.file_stem().unwrap_or_default();
        ensure!(prefix.join("bin").join(name).is_file(), "{name:?} is not in {}", prefix.display());
    }
    read(command("tercet-sim").arg("--help"))?;
    check_examples(|processor| with(command("tercet"), &["-mcpu", processor]))
}

/// `compiler` gives a command that compiles its standard input for a processor.
fn check_examples(compiler: impl Fn(&str) -> Command) -> Result<()> {
    for (file, processor, instruction) in EXAMPLES {
        let mut command = compiler(processor);
        let code = read(command.stdin(fs::File::open(workspace().join("examples").join(file))?))?;
        ensure!(code.contains(instruction), "{command:?} gives no {instruction:?} for {file}:\n{code}");
    }
    Ok(())
}

/// The entries of a folder whose names have an ending.
fn files(folder: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    Ok(entries.into_iter().filter(|path| path.to_string_lossy().ends_with(ending)).collect())
}

fn copy_into(folder: &Path, file: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::copy(file, folder.join(file.file_name().unwrap_or_default()))
        .with_context(|| format!("cannot copy {file:?}"))?;
    Ok(())
}
