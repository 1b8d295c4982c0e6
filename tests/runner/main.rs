//! Runs every test of the compiler as a whole. `tests/README.md` says how to write one.

mod amdgpu;
mod beside_llc;
mod calls;
mod command_line;
mod compiler;
mod directives;
mod driver;
mod far_branches;
mod file;
mod generated;
mod gpu;
mod kernel_reports;
mod machine_ir;
mod nvptx;
mod objects;
mod scratch;
mod second_opinion;
mod target;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use libtest_mimic::{Arguments, Trial};

use scratch::Scratch;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn main() -> Result<ExitCode> {
    let arguments = Arguments::from_args();
    let mut trials = Vec::new();
    for (base, folder) in [("tests/cases", ""), ("", "examples")] {
        let base = Path::new(ROOT).join(base);
        let is_module = |path: &PathBuf| folder.is_empty() || path.extension().is_some_and(|found| found == "ll");
        for path in files_under(&base.join(folder))?.into_iter().filter(is_module) {
            trials.extend(file::trials(&path.strip_prefix(&base)?.to_string_lossy(), &path));
        }
    }
    trials.extend(beside_llc::trials());
    trials.extend(kernel_reports::trials());
    trials.extend(far_branches::trials());
    trials.extend(generated::trials()?);
    trials.extend(machine_ir::trials());
    trials.extend(second_opinion::trials());
    trials.extend(command_line::trials());
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

fn files_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() { files.extend(files_under(&path)?) } else { files.push(path) }
    }
    files.sort();
    Ok(files)
}

/// A test with a folder of its own, which is kept if it fails.
fn trial(name: String, body: impl FnOnce(&Scratch) -> Result<()> + Send + 'static) -> Trial {
    Trial::test(name.clone(), move || {
        let scratch = Scratch::new(&name)?;
        body(&scratch).map_err(|error| format!("{error:#}\nThe files are in {}", scratch.path("").display()))?;
        Ok(scratch.remove()?)
    })
}
