//! Generated programs, at both levels, beside the evaluator.

use std::ops::Range;

use anyhow::Result;
use tercet::OptLevel;

use crate::case::{Case, Judge};
use crate::evaluate::evaluate;
use crate::generate::Family;
use crate::program::{self, Expected, Program};
use crate::session::Session;
use crate::subject::{LEVELS, Subject};

pub fn run(session: &Session<'_>, seeds: Range<u64>, few_registers: bool) -> Result<()> {
    let (subject, mut origins, mut cases) = (session.subject(seeds.start), Vec::new(), Vec::new());
    for seed in seeds {
        let family = session.settings.family.unwrap_or_else(|| Family::of(seed, few_registers));
        let program = family.program(subject, seed, few_registers);
        match evaluate(subject, &program) {
            Ok(expected) => {
                origins.push((seed, family.name));
                cases.push((program, expected));
            }
            Err(invalid) => session.skip(&format!("{}: {}", family.name, invalid.0)),
        }
    }
    // Linking and starting qemu cost more than a program does. The simulator has no such cost.
    let together = if subject.is_gpu() { 1 } else { cases.len().max(1) };
    for (origins, cases) in origins.chunks(together).zip(cases.chunks(together)) {
        LEVELS.into_iter().try_for_each(|level| blame(session, subject, level, origins, cases).map(drop))?;
    }
    session.count(cases.len());
    Ok(())
}

/// Halves a module that fails until single programs do, and gives whether it failed.
fn blame(
    session: &Session<'_>,
    subject: &'static Subject,
    level: OptLevel,
    origins: &[(u64, &str)],
    cases: &[(Program, Expected)],
) -> Result<bool> {
    let Err(failure) = program::check(subject, level, cases) else { return Ok(false) };
    let (half, (seed, family)) = (cases.len() / 2, origins[0]);
    if let [(program, _)] = cases {
        let case = Case { subject, level, text: program.text.clone(), judge: Judge::Evaluator(program.clone()) };
        session.report_case(seed, family, case, &failure)?;
    } else if !blame(session, subject, level, &origins[..half], &cases[..half])?
        & !blame(session, subject, level, &origins[half..], &cases[half..])?
    {
        let name = format!("{}-{level:?}-{seed}-together", subject.name);
        if let Some(folder) = session.report(&name, "programs fail only together", &format!("{failure:#}"))? {
            let programs: Vec<_> = cases.iter().map(|case| &case.0).collect();
            std::fs::write(folder.join("module.ll"), program::module(subject, &programs))?;
        }
    }
    Ok(true)
}
