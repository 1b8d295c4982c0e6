//! The tests in Python, which have Triton and tinygrad emit IR.

use std::process::Command;

use anyhow::Result;

use crate::process::{cargo, run, workspace};
use crate::tools;

const TESTS: &str = "tests/front-ends";

pub fn lint() -> Result<()> {
    for task in [&["check"][..], &["format", "--check"]] {
        let mut ruff = Command::new(workspace().join(tools::RUFF).join("bin/ruff"));
        run(ruff.current_dir(workspace()).args(task).args(["--no-cache", "--quiet"]))?;
    }
    Ok(())
}

pub fn test(arguments: &[String]) -> Result<()> {
    tools::install_missing(&[tools::FOR_PROGRAMS, tools::FOR_CHECKS, tools::FOR_FRONT_ENDS])?;
    // With a test among the targets, the crates have the features that all tests have, so nothing is built twice.
    run(cargo().args(["build", "--workspace", "--bins", "--test", "runner"]))?;
    let folder = workspace().join("target/tmp");
    std::fs::create_dir_all(&folder)?;
    run(Command::new("python3")
        .current_dir(workspace())
        .env("PYTHONPATH", workspace().join(tools::PYTHON_PACKAGES))
        .env("PYTHONPYCACHEPREFIX", folder.join("python"))
        .args(["-m", "pytest", TESTS, "-p", "no:cacheprovider", "--quiet", "--tb=short", "--numprocesses=auto"])
        .arg("--basetemp")
        .arg(folder.join("front-ends"))
        .args(arguments))
}
