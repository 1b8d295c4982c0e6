//! `cargo xtask bench`: what tercet and llc spend on real programs, and what their code spends in turn.

mod chart;
mod hottest;
mod kernels;
mod latency;
mod layout;
mod listing;
mod measure;
mod programs;
mod report;

use std::fs;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::process::{cargo, run, workspace};
use crate::tools;
pub use layout::write_hot_functions;
use measure::{Cost, Quality};
use programs::{PROGRAMS, Program};

const REFERENCE: &str = "llc-22";

/// Each is given to clang too, so a level compiles the IR that it would meet in use.
const LEVELS: [&str; 2] = ["-O2", "-O0"];

#[derive(Default)]
struct Settings {
    programs: Vec<&'static Program>,
    gpus: Vec<&'static kernels::Gpu>,
    threads: bool,
    latency: bool,
    rounds: u32,
    compiler: Option<PathBuf>,
    hottest: bool,
    chart: Option<PathBuf>,
}

/// One program at one level. The pairs hold tercet's figures, then llc's.
struct Row {
    name: &'static str,
    ir_instructions: u64,
    costs: [Cost; 2],
    qualities: [Quality; 2],
}

pub fn bench(arguments: &[String]) -> Result<()> {
    let settings = Settings::parse(arguments)?;
    tools::install_missing(&[tools::FOR_PROGRAMS])?;
    let compilers = [settings.compiler.map_or_else(build_compiler, Ok)?, REFERENCE.into()];
    if settings.hottest {
        for program in settings.programs {
            print!("{}", hottest::tables(program, &compilers)?);
        }
        return settings
            .gpus
            .iter()
            .try_for_each(|gpu| kernels::largest_excess(gpu, &compilers).map(|text| print!("{text}")));
    }
    let mut tables = report::heading(settings.rounds);
    for level in LEVELS.into_iter().filter(|_| !settings.programs.is_empty()) {
        let rows = settings.programs.iter().map(|program| {
            eprintln!("Measuring {} at {level}", program.name);
            measure_row(program, level, &compilers, settings.rounds)
                .with_context(|| format!("{} at {level}", program.name))
        });
        let rows = rows.collect::<Result<Vec<_>>>()?;
        tables += &report::tables(level, &rows);
        if let Some(path) = settings.chart.as_ref().filter(|_| level == "-O2") {
            fs::write(path, chart::draw(&settings.programs, &rows, &compilers)?)?;
        }
    }
    for gpu in settings.gpus {
        tables += &kernels::table(gpu, &compilers, settings.rounds)?;
    }
    if settings.threads {
        tables += &latency::threads(&compilers[0], settings.rounds)?;
    }
    if settings.latency {
        tables += &latency::small_kernels(&compilers[0])?;
    }
    print!("{tables}");
    Ok(())
}

fn build_compiler() -> Result<PathBuf> {
    run(cargo().args(["build", "--release", "--bin", "tercet", "--target-dir", "target"]))?;
    Ok(workspace().join("target/release/tercet"))
}

impl Settings {
    fn parse(arguments: &[String]) -> Result<Self> {
        let mut settings = Self { rounds: 3, ..Self::default() };
        let mut words = arguments.iter();
        while let Some(flag) = words.next() {
            let mut value = || words.next().with_context(|| format!("{flag} needs a value"));
            match flag.as_str() {
                "--only" => {
                    let name = value()?;
                    match kernels::GPUS.iter().find(|gpu| gpu.name == name) {
                        Some(gpu) => settings.gpus.push(gpu),
                        None if name == "threads" => settings.threads = true,
                        None if name == "latency" => settings.latency = true,
                        None => settings.programs.push(Program::named(name)?),
                    }
                }
                "--rounds" => settings.rounds = value()?.parse().context("--rounds takes a number")?,
                "--hottest" => settings.hottest = true,
                "--chart" => settings.chart = Some(path::absolute(value()?)?),
                "--compiler" => settings.compiler = Some(path::absolute(value()?)?),
                _ => bail!("bench has no flag {flag}; `cargo xtask help` lists them"),
            }
        }
        ensure!(settings.rounds > 0, "--rounds must be at least 1");
        if settings.programs.is_empty() && settings.gpus.is_empty() && !settings.threads && !settings.latency {
            (settings.threads, settings.latency) = (true, true);
            settings.chart.get_or_insert(cache("")?.join("chart.svg"));
            settings.gpus.extend(kernels::GPUS);
            settings.programs.extend(PROGRAMS);
        }
        Ok(settings)
    }
}

fn measure_row(program: &Program, level: &str, compilers: &[PathBuf; 2], rounds: u32) -> Result<Row> {
    let modules = program.modules(level)?;
    let folders = [cache("tercet")?, cache("llc")?];
    let mut costs = [Cost::UNMEASURED; 2];
    // The compilers take turns, so that a busy spell of the machine hits both.
    for _ in 0..rounds {
        for side in 0..2 {
            costs[side] = costs[side].best(measure::compile(&compilers[side], &[level], &modules, &folders[side])?);
        }
    }
    let (ours, theirs) = (measure::execute(&modules, &folders[0])?, measure::execute(&modules, &folders[1])?);
    ensure!(ours.output == theirs.output, "tercet's build prints\n{}but llc's prints\n{}", ours.output, theirs.output);
    let ir_instructions = modules.iter().map(|module| programs::count_instructions(module)).sum::<Result<_>>()?;
    Ok(Row { name: program.name, ir_instructions, costs, qualities: [ours.quality, theirs.quality] })
}

/// A folder for what the benchmark fetches and builds.
fn cache(name: &str) -> Result<PathBuf> {
    let folder = workspace().join("target/bench").join(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// One of the benchmark's own C files.
fn own_file(name: &str) -> PathBuf {
    workspace().join("xtask/bench").join(name)
}
