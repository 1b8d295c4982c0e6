//! csmith's programs, through clang at each of its levels, beside llc's build.

use std::fs;
use std::ops::Range;

use anyhow::{Result, ensure};
use tercet::OptLevel;

use crate::case::{Case, Judge};
use crate::session::Session;
use crate::subject::{LEVELS, Subject};
use crate::{qemu, tool};

/// An odd number of them, so that each meets both processors.
const CLANG: &[&[&str]] =
    &[&["-O0"], &["-O1"], &["-O2"], &["-O3"], &["-Os"], &["-Oz"], &["-O0", "-Xclang", "-disable-O0-optnone"]];

pub fn run(session: &Session<'_>, seeds: Range<u64>) -> Result<()> {
    for seed in seeds {
        let (folder, subject) = (tempfile::tempdir()?, session.subject(seed));
        let flags = CLANG[seed as usize % CLANG.len()];
        // It keeps only 32 bits of a seed.
        tool::run(folder.path(), 60, &["csmith", "--no-argc", "--seed", &(seed as u32).to_string(), "-o", "case.c"])?;
        let clang =
            ["clang-22", "--target=aarch64-linux-gnu", "-w", "-I/usr/include/csmith", "-S", "-emit-llvm", "-o-"];
        let text = String::from_utf8(tool::run(folder.path(), 120, &[&clang[..], flags, &["case.c"]].concat())?)?;
        let Some(expected) = reference(subject, &text, "-O0")? else {
            session.skip("llc's build runs too long");
            continue;
        };
        for level in LEVELS {
            if let Err(failure) = check(subject, level, &text, &expected) {
                session.report_case(
                    seed,
                    flags[0],
                    Case { subject, level, judge: Judge::Llc, text: text.clone() },
                    &failure,
                )?;
            }
        }
        session.count(1);
    }
    Ok(())
}

/// What llc's build prints, unless it is killed. Many of these programs never end.
pub fn reference(subject: &Subject, text: &str, level: &str) -> Result<Option<Vec<u8>>> {
    let (folder, [triple, cpu, features]) = (tempfile::tempdir()?, subject.flags());
    fs::write(folder.path().join("case.ll"), text)?;
    let words = ["llc-22", &triple, &cpu, &features, level, "-relocation-model=pic", "-filetype=obj", "case.ll"];
    tool::run(folder.path(), 120, &words)?;
    match qemu::run(folder.path(), subject, &["case.o"], 1) {
        Err(error) if error.to_string().starts_with("qemu-aarch64 fails (signal") => Ok(None),
        other => other.map(Some),
    }
}

pub fn check(subject: &Subject, level: OptLevel, text: &str, expected: &[u8]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("case.o"), subject.compile(level, text.as_bytes())?)?;
    let printed = qemu::run(folder.path(), subject, &["case.o"], 10)?;
    let [got, wanted] = [&printed, expected].map(String::from_utf8_lossy);
    ensure!(got == wanted, "wrong result\n  got    {}\n  wanted {}", got.trim_end(), wanted.trim_end());
    Ok(())
}
