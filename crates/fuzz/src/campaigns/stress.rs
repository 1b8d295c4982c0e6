//! llvm-stress's modules. They are full of undefined behaviour, so they are compiled and not run.

use std::env;
use std::ops::Range;

use anyhow::Result;
use tercet::OptLevel;

use crate::case::{Case, Judge};
use crate::session::Session;
use crate::subject::{LEVELS, Subject};
use crate::tool;

pub fn run(session: &Session<'_>, seeds: Range<u64>) -> Result<()> {
    for seed in seeds {
        let (subject, mut rng) = (session.subject(seed), fastrand::Rng::with_seed(seed));
        let flags = [format!("-seed={}", seed as u32), format!("-size={}", 20 << rng.u32(..5))];
        let mut text = String::from_utf8(tool::run(&env::temp_dir(), 60, &["llvm-stress-22", &flags[0], &flags[1]])?)?;
        if rng.bool() {
            text = text.replacen(") {\n", &format!(") \"tercet-spare-registers\"=\"{}\" {{\n", rng.u32(..8)), 1);
        }
        let mut refusal = None;
        for level in LEVELS {
            match check(subject, level, &text) {
                Ok(refused) => refusal = refusal.or(refused),
                Err(failure) => {
                    let case = Case { subject, level, judge: Judge::Compiles, text: text.clone() };
                    session.report_case(seed, "compiling", case, &failure)?;
                }
            }
        }
        match refusal {
            Some(cause) => session.skip(&format!("refused: {cause}")),
            None => session.count(1),
        }
    }
    Ok(())
}

/// Gives the cause if the module is refused for a documented limit.
pub fn check(subject: &Subject, level: OptLevel, text: &str) -> Result<Option<&'static str>> {
    let Err(error) = subject.compile(level, text.as_bytes()) else { return Ok(None) };
    let is_limit = !subject.has_flat_pointers() && error.message().contains("flat") && error.line().is_some();
    if is_limit { Ok(Some("gfx6 has no flat pointers")) } else { Err(error.into()) }
}
