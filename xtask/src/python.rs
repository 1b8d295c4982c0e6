//! Checks the Python in the workspace, and runs the tests and the benchmark that are written in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::process::{cargo, read, run, target_folder, workspace};
use crate::tools;

pub const BINDINGS: &str = "tests/bindings";
pub const FRONT_ENDS: &str = "tests/front-ends";

fn python(search: &[PathBuf]) -> Result<Command> {
    let mut python = Command::new("python3");
    python.current_dir(workspace()).env("PYTHONPYCACHEPREFIX", workspace().join("target/tmp/python"));
    python.env("PYTHONPATH", env::join_paths([search, &[workspace().join(tools::PYTHON_PACKAGES)]].concat())?);
    Ok(python)
}

pub fn lint() -> Result<()> {
    for task in [&["check"][..], &["format", "--check"]] {
        let mut ruff = Command::new(workspace().join(tools::RUFF).join("bin/ruff"));
        run(ruff.current_dir(workspace()).args(task).args(["--no-cache", "--quiet"]))?;
    }
    run(python(&[workspace().join(tools::MYPY)])?.args(["-m", "mypy"]))
}

/// Python, with the package laid out around the native module that cargo has put in a folder.
fn with_package(built: &Path) -> Result<Command> {
    let package = built.join("python/tercet");
    if package.exists() {
        fs::remove_dir_all(&package)?;
    }
    fs::create_dir_all(&package)?;
    for entry in fs::read_dir(workspace().join("python/tercet"))? {
        let entry = entry?;
        fs::copy(entry.path(), package.join(entry.file_name()))?;
    }
    fs::hard_link(built.join("libtercet_python.so"), package.join("_native.abi3.so"))?;
    let mut python = python(&[built.join("python")])?;
    // tinygrad does not look for this version.
    python.env("LLVM_PATH", read(Command::new("cc").arg("-print-file-name=libLLVM-22.so"))?.trim_end());
    Ok(python)
}

pub fn test(folders: &[&str], arguments: &[String]) -> Result<()> {
    tools::install_missing(&[tools::FOR_PROGRAMS, tools::FOR_CHECKS, tools::FOR_FRONT_ENDS])?;
    // With a test among the targets, the crates have the features that all tests have, so nothing is built twice.
    run(cargo().args(["build", "--workspace", "--lib", "--bins", "--examples", "--test", "runner"]))?;
    let (built, scratch) = (target_folder().join("debug"), workspace().join("target/tmp"));
    fs::create_dir_all(&scratch)?;
    run(with_package(&built)?
        .env("TERCET_BUILD", &built)
        .args(["-m", "pytest", "-p", "no:cacheprovider", "--quiet", "--tb=short", "--numprocesses=auto", "--basetemp"])
        .arg(scratch.join("pytest"))
        .args(folders)
        .args(arguments))
}

pub fn bench() -> Result<()> {
    tools::install_missing(&[tools::FOR_PROGRAMS, tools::FOR_FRONT_ENDS])?;
    run(cargo().args(["build", "--profile=quick", "--package=tercet-python"]))?;
    run(with_package(&target_folder().join("quick"))?.arg(Path::new(FRONT_ENDS).join("compile_times.py")))
}
