//! Builds and starts the campaigns of `crates/fuzz`.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::process::{cargo, run, target_folder, workspace};
use crate::tools;

const START: [&str; 7] = ["run", "--quiet", "--profile", "fuzz", "--package", "tercet-fuzz", "--"];
/// Where the rules of selection and combining are.
const RULES: [&str; 4] = [
    "crates/codegen/src/passes/combine",
    "crates/aarch64/src/select",
    "crates/amdgpu/src/select",
    "crates/nvptx/src/select",
];

pub fn fuzz(arguments: &[String]) -> Result<()> {
    tools::install_missing(&[tools::FOR_PROGRAMS, tools::FOR_FUZZING])?;
    run(cargo().args(START).args(arguments))
}

/// Runs campaigns in a build that counts, and reports the rules that they do not reach.
pub fn coverage(arguments: &[String]) -> Result<()> {
    tools::install_missing(&[tools::FOR_PROGRAMS, tools::FOR_FUZZING])?;
    let folder = target_folder().join("coverage");
    let [raw, merged, listings] = ["counts.profraw", "counts.profdata", "listings"].map(|name| folder.join(name));
    let flags = [("RUSTFLAGS", "-C instrument-coverage"), ("CARGO_PROFILE_FUZZ_OPT_LEVEL", "1")];
    let mut campaigns = cargo();
    // Threads would fight over the counters.
    campaigns.args(START).args(arguments).args(["--jobs", "1"]);
    run(campaigns.envs(flags).env("CARGO_TARGET_DIR", &folder).env("LLVM_PROFILE_FILE", &raw))?;
    run(Command::new("llvm-profdata-22").arg("merge").arg(&raw).arg("-o").arg(&merged))?;
    let describe = |words: &[&str]| {
        let mut command = Command::new("llvm-cov-22");
        command.args(words).arg(folder.join("fuzz/tercet-fuzz")).arg("-instr-profile").arg(&merged);
        command.args(RULES.map(|rules| workspace().join(rules)));
        command
    };
    run(&mut describe(&["report", "-show-region-summary=false", "-show-branch-summary=false"]))?;
    fs::create_dir_all(&listings)?;
    run(describe(&["show", "-show-instantiations=false"]).arg("-output-dir").arg(&listings))?;
    println!("Each line's count is under {}", listings.display());
    Ok(())
}
