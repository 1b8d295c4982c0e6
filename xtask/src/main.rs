//! `cargo xtask`: installs and drives the outside tools. It depends on no other crate of the workspace.

mod bench;
mod dist;
mod fuzz;
mod process;
mod python;
mod selfhost;
mod tools;

use std::process::ExitCode;
use std::thread;

use anyhow::{Result, bail};

use process::{cargo, run};

const USAGE: &str = "\
Usage: cargo xtask <task>

  test [FILTER]   install missing tools, then run rustfmt, clippy, ruff, mypy and the tests
  front-ends [ARGUMENT]...
                  run only the tests of Triton and tinygrad; the arguments go to pytest, such as -k gfx942
    --beside LLC    also print the estimated cycles of the AMDGPU code beside those of that compiler's
  bindings [ARGUMENT]...
                  run only the tests of the C interface and the Python package, in the same way
  dist            build the crates, the C libraries and the wheel into target/dist, and try each way of installing
  fuzz [ARGUMENT]...
                  run random campaigns against the compiler; --help lists the arguments
  fuzz-coverage [ARGUMENT]...
                  the same, and report which rules of selection and combining are not reached
  gpu             run the NVPTX tests on an NVIDIA GPU (sm_90 or later) too, and compare with the simulator
  selfhost        compile tercet with tercet for AArch64, and compare that build's output with the host's;
                  TERCET_RUST may name the prefix of a Rust toolchain that has the AArch64 standard library
  hot-functions   trace usual compiles, and write the list of the functions that are linked side by side
  bench-front-ends
                  measure Triton's and tinygrad's whole time for a kernel, with tercet and without
  bench           measure tercet beside llc-22 on real programs, as Markdown tables
    --only NAME     one of sqlite, lua, zstd, bzip2, nvptx, amdgpu, threads and latency; may be repeated
    --hottest       list instead the functions and kernels that exceed llc's by most, with both listings
    --chart FILE    where to draw compile time against code quality (default: target/bench/chart.svg)
    --rounds N      how often to compile each; the quickest round counts (default: 3)
    --compiler PATH measure this program instead of a fresh release build";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match dispatch(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(arguments: &[String]) -> Result<()> {
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", rest)) => test(rest),
        Some(("front-ends", rest)) => python::test(&[python::FRONT_ENDS], rest),
        Some(("bindings", rest)) => python::test(&[python::BINDINGS], rest),
        Some(("bench-front-ends", [])) => python::bench(),
        Some(("hot-functions", [])) => bench::write_hot_functions(),
        Some(("dist", [])) => dist::dist(),
        Some(("fuzz", rest)) => fuzz::fuzz(rest),
        Some(("fuzz-coverage", rest)) => fuzz::coverage(rest),
        Some(("gpu", [])) => gpu(),
        Some(("selfhost", [])) => selfhost::selfhost(),
        Some(("bench", rest)) => bench::bench(rest),
        Some(("help" | "--help" | "-h", _)) => {
            println!("{USAGE}");
            Ok(())
        }
        Some((task, _)) => bail!("there is no task {task:?}\n\n{USAGE}"),
        None => bail!("name a task\n\n{USAGE}"),
    }
}

fn test(arguments: &[String]) -> Result<()> {
    tools::install_missing(&[tools::FOR_LINTS])?;
    // Installing leaves a core idle, and these checks need none of the other tools.
    thread::scope(|scope| {
        let installing = scope.spawn(|| tools::install_missing(tools::FOR_TESTS));
        run(cargo().args(["fmt", "--all", "--check"]))?;
        run(cargo().args(["clippy", "--workspace", "--all-targets", "--", "--deny", "warnings"]))?;
        installing.join().expect("installing does not panic")
    })?;
    python::lint()?;
    let in_rust = run(cargo().args(["test", "--workspace", "--no-fail-fast"]).args(arguments));
    // A filter names tests in Rust.
    in_rust.and(if arguments.is_empty() { python::test(&[python::FRONT_ENDS, python::BINDINGS], &[]) } else { Ok(()) })
}

fn gpu() -> Result<()> {
    tools::install_missing(&[tools::FOR_PROGRAMS, tools::FOR_PTX, tools::FOR_CHECKS])?;
    run(cargo().args(["test", "--test", "runner", "--", "nvptx64::"]).env("TERCET_ON_HARDWARE", "1"))
}
