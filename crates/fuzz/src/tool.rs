//! Runs outside programs.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Runs a program in a folder, ends it after so many seconds of CPU time, and gives its standard output.
pub fn run(folder: &Path, seconds: u32, words: &[&str]) -> Result<Vec<u8>> {
    let mut command = Command::new("prlimit");
    command.args([&format!("--cpu={seconds}"), "--core=0"]).args(words).current_dir(folder).stdin(Stdio::null());
    let output = command.output().context("cannot start prlimit")?;
    let complaint = String::from_utf8_lossy(&output.stderr[..output.stderr.len().min(2000)]);
    ensure!(output.status.success(), "{} fails ({})\n{}", words[0], output.status, complaint.trim_end());
    Ok(output.stdout)
}
