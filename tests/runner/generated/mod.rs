//! The programs of `crates/fuzz`, built by the command and through the outside assemblers. The campaigns leave those
//! out.

mod neon_header;

use std::env;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use tercet_fuzz::evaluate::evaluate;
use tercet_fuzz::generate::Family;
use tercet_fuzz::program::{self, CPU_ROWS, Expected, OUTPUT_BYTES, Program};
use tercet_fuzz::subject::Subject;

use crate::compiler::{self, DIRECT_OBJECT, LEVELS};
use crate::gpu::{GPUS, Gpu};
use crate::scratch::{Run, Scratch};
use crate::target::AARCH64;
use crate::trial;

const DEFAULT_SEEDS: Range<u64> = 0..1;

/// ptxas is slow, and AMD's processors are many and alike.
const PROGRAMS_ON_CPU: u64 = 400;
const PROGRAMS_ON_GPU: u64 = 100;

pub fn trials() -> Result<Vec<Trial>> {
    let seeds = seeds().context("TERCET_SEEDS must be a number, or a range such as 10..20")?;
    let mut subjects = vec![("aarch64", "armv8.0", None), ("aarch64", "armv8.6", None)];
    subjects.extend(GPUS.iter().map(|gpu| (gpu.name, gpu.subject, Some(gpu))));
    let mut trials = Vec::new();
    for seed in seeds.clone() {
        for (stream, &(target, name, gpu)) in (1..).zip(&subjects) {
            let (subject, first) = (Subject::named(name)?, seed * 100_000 + stream * 1000);
            let programs = first..first + if gpu.is_some() { PROGRAMS_ON_GPU } else { PROGRAMS_ON_CPU };
            let name = format!("{target}::generated/{name}/{seed}");
            trials.push(trial(name, move |scratch| check(scratch, subject, gpu, programs)));
        }
    }
    let seed = seeds.start;
    trials.extend((0..neon_header::SHARES).map(|share| {
        trial(format!("aarch64::generated/neon-header/{seed}/{share}"), move |scratch| {
            neon_header::check(scratch, seed, share)
        })
    }));
    Ok(trials)
}

fn seeds() -> Result<Range<u64>> {
    let Ok(text) = env::var("TERCET_SEEDS") else { return Ok(DEFAULT_SEEDS) };
    Ok(match text.split_once("..") {
        Some((first, end)) => first.parse()?..end.parse()?,
        None => text.parse()?..text.parse::<u64>()? + 1,
    })
}

fn check(scratch: &Scratch, subject: &Subject, gpu: Option<&Gpu>, seeds: Range<u64>) -> Result<()> {
    let programs = seeds.clone().map(|seed| Family::of(seed, false).program(subject, seed, false));
    let cases: Vec<(Program, Expected)> =
        programs.filter_map(|program| evaluate(subject, &program).ok().map(|expected| (program, expected))).collect();
    ensure!(cases.len() * 10 > seeds.count() * 9, "too many programs are undefined");
    let programs: Vec<_> = cases.iter().map(|case| &case.0).collect();
    scratch.write("cases.ll", program::module(subject, &programs))?;
    for level in LEVELS {
        let outputs = match gpu {
            Some(gpu) => on_gpu(scratch, gpu, level, &programs)?,
            None => on_cpu(scratch, subject, level, &programs)?,
        };
        ensure!(outputs.len() == cases.len(), "the program stopped early");
        for ((program, expected), got) in cases.iter().zip(outputs) {
            program.compare(&got, expected).with_context(|| format!("@{} at {level}", program.name))?;
        }
    }
    Ok(())
}

fn on_cpu(scratch: &Scratch, subject: &Subject, level: &str, programs: &[&Program]) -> Result<Vec<Vec<u8>>> {
    let [.., features] = subject.flags();
    compiler::build(scratch, &AARCH64, "cases.ll".as_ref(), &[level, &features, "-relocation-model=pic"])?;
    scratch.write("inputs", programs.iter().map(|program| &program.inputs[..]).collect::<Vec<_>>().concat())?;
    let output = run_rows(scratch, !subject.features.is_empty(), DIRECT_OBJECT)?;
    Ok(output.chunks_exact(CPU_ROWS * OUTPUT_BYTES).map(Vec::from).collect())
}

fn on_gpu(scratch: &Scratch, gpu: &Gpu, level: &str, programs: &[&Program]) -> Result<Vec<Vec<u8>>> {
    let code = gpu.build(scratch, "cases.ll", &[level])?;
    let loaded = tercet_sim::Program::load(&code)?;
    let run = |program: &Program| {
        if !gpu.is_on_hardware() {
            return program.simulate(&loaded);
        }
        let buffers = vec![program.inputs.clone(), vec![0; program.rows() * OUTPUT_BYTES]];
        Ok(crate::driver::run(&code, &program.name, program.blocks, program.threads, buffers)?.swap_remove(1))
    };
    programs.iter().map(|program| run(program).with_context(|| format!("@{} at {level}", program.name))).collect()
}

/// Links a module of cases, and runs it on the rows in the file `inputs`.
fn run_rows(scratch: &Scratch, has_every_feature: bool, object: &str) -> Result<Vec<u8>> {
    AARCH64.link(scratch, "program").arg(AARCH64.support("rows.c")?).args([object, "-lm"]).succeed()?;
    let mut program = AARCH64.execute(scratch, "program");
    program.envs(has_every_feature.then_some(("QEMU_CPU", "max"))).arg("inputs").succeed()
}
