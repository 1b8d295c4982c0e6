//! Builds and starts the campaigns of `crates/fuzz`.

use anyhow::Result;

use crate::process::{cargo, run};
use crate::tools;

pub fn fuzz(arguments: &[String]) -> Result<()> {
    tools::install_missing(&[tools::FOR_PROGRAMS, tools::FOR_FUZZING])?;
    run(cargo().args(["run", "--quiet", "--profile", "fuzz", "--package", "tercet-fuzz", "--"]).args(arguments))
}
