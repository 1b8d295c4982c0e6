//! How soon an answer comes: with a second thread for a large module, and at all for a small kernel.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::programs::Program;
use super::{cache, measure};
use crate::process::{cargo, read, workspace};

const KERNEL_RUNS: usize = 201;

pub fn threads(tercet: &Path, rounds: u32) -> Result<String> {
    eprintln!("Measuring threads");
    let (modules, folder, mut best) = (Program::named("sqlite")?.modules("-O2")?, cache("tercet")?, [Duration::MAX; 2]);
    for _ in 0..5 * rounds {
        for (best, flag) in best.iter_mut().zip(["-j1", "-j2"]) {
            *best = measure::compile(tercet, &["-O2", flag], &modules, &folder)?.wall.min(*best);
        }
    }
    let [one, two] = best.map(|time| time.as_secs_f64() * 1e3);
    Ok(format!(
        "\n### Threads\n\nSQLite takes {one:.0} ms by the clock with `-j1` and {two:.0} ms with `-j2`, which is {:.2} times as fast.\n",
        one / two
    ))
}

/// The library's figure is this checkout's, whatever command is measured.
pub fn small_kernels(tercet: &Path) -> Result<String> {
    eprintln!("Measuring small kernels");
    let mut text = String::from(
        "\n### A small kernel\n\n| kernel | as a process, µs | through the library, µs |\n| --- | ---: | ---: |\n",
    );
    for line in read(cargo().args(["bench", "--quiet", "--bench", "latency"]))?.lines() {
        let [library, file, flags @ ..] = &line.split(' ').collect::<Vec<_>>()[..] else { continue };
        let mut command = Command::new(tercet);
        command.current_dir(workspace()).arg(file).args(flags).arg("-o").arg(cache("tercet")?.join("kernel"));
        let mut times =
            (0..KERNEL_RUNS).map(|_| Ok(measure::cost_of(&mut command)?.wall)).collect::<Result<Vec<_>>>()?;
        times.sort();
        writeln!(text, "| `{file} {}` | {} | {library} |", flags.join(" "), times[KERNEL_RUNS / 2].as_micros())?;
    }
    Ok(text)
}
