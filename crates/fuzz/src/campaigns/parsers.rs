//! Mutants of good files, which a parser must take or refuse, with no panic, abort or hang and in bounded memory.
//!
//! A batch of mutants of one original is tried in a child process, so that nothing it does ends the campaign.

use std::cell::RefCell;
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, panic};

use anyhow::{Context, Result};
use fastrand::Rng;

use crate::case::signature;
use crate::mutants::{self, Ending, Form};
use crate::session::Session;
use crate::subject::Subject;

pub const BATCH: u64 = 250;
const CAPS: [&str; 3] = ["--cpu=10", "--as=2147483648", "--core=0"];
const DONOR: &str = "donor";

pub fn run(session: &Session<'_>, mut seeds: Range<u64>, form: Form) -> Result<()> {
    let (subject, rng) = (session.subject(seeds.start), &mut Rng::with_seed(seeds.start / BATCH));
    let (original, donor) = (mutants::original(form, subject, rng)?, mutants::original(form, subject, rng)?);
    let folder = tempfile::tempdir()?;
    let path = folder.path().join(format!("original.{}", form.extension()));
    fs::write(&path, &original)?;
    fs::write(path.with_file_name(DONOR), &donor)?;
    while !seeds.is_empty() {
        let mut child = capped("try-mutants", subject, &path)?;
        let output = child.args([seeds.start, seeds.end].map(|seed| seed.to_string())).output()?;
        let clean = output.stdout.iter().filter(|&&byte| byte == b'\n').count();
        session.count(clean);
        seeds.start += clean as u64;
        let Some(seed) = seeds.next() else { break };
        // Only a second try tells a mutant that hangs from a batch that has used up its time.
        let mutant = form.mutant(&original, &donor, seed);
        let trial = Trial { form, subject, folder: folder.path() };
        session.count(1);
        if let Some(failure) = trial.failure(&mutant)? {
            trial.report(session, seed, mutant, &failure)?;
        }
    }
    Ok(())
}

/// This program again, under the caps.
fn capped(task: &str, subject: &Subject, file: &Path) -> Result<Command> {
    let mut command = Command::new("prlimit");
    command.args(CAPS).arg(env::current_exe()?).args([task, subject.name]).arg(file);
    Ok(command)
}

/// The child's part: prints a line for each mutant that ends cleanly, and stops at the first that does not.
pub fn try_mutants(subject: &Subject, file: &str, seeds: Range<u64>) -> Result<()> {
    let (form, original) = (Form::of_file(file)?, fs::read(file)?);
    let donor = fs::read(Path::new(file).with_file_name(DONOR))?;
    panic::set_hook(Box::new(|_| {}));
    for seed in seeds {
        println!("{:?}", form.offer(subject, &form.mutant(&original, &donor, seed))?);
    }
    Ok(())
}

/// Offers one file. An error is a finding, and starts with the place of the panic if there was one.
pub fn offer(subject: &Subject, file: &str) -> Result<Ending> {
    thread_local!(static PLACE: RefCell<Option<String>> = const { RefCell::new(None) });
    let (form, input) = (Form::of_file(file)?, fs::read(file).with_context(|| format!("cannot read {file}"))?);
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        PLACE.set(panic.location().map(|place| format!("{}:{}", place.file(), place.line())));
        if env::var_os("RUST_BACKTRACE").is_some() {
            usual(panic);
        }
    }));
    form.offer(subject, &input).map_err(|error| match PLACE.take() {
        Some(place) => error.context(format!("panic at {place}")),
        None => error,
    })
}

struct Trial<'a> {
    form: Form,
    subject: &'a Subject,
    folder: &'a Path,
}

/// What tells one kind of fault from another.
fn kind(failure: &str) -> String {
    match failure.split_once(": ") {
        Some((place, _)) if place.starts_with("panic at") => place.into(),
        _ => signature(failure),
    }
}

impl Trial<'_> {
    fn failure(&self, input: &[u8]) -> Result<Option<String>> {
        let path = self.folder.join(format!("trial.{}", self.form.extension()));
        fs::write(&path, input)?;
        let output = capped("offer", self.subject, &path)?.env_remove("RUST_BACKTRACE").output();
        let output = output.context("cannot start prlimit")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        Ok(match (output.status.code(), complaint.trim()) {
            (Some(0), _) => None,
            (None, "") => Some("it runs for more than ten seconds".into()),
            (_, complaint) => Some(complaint.trim_start_matches("error: ").chars().take(2000).collect()),
        })
    }

    fn report(&self, session: &Session<'_>, seed: u64, mutant: Vec<u8>, failure: &str) -> Result<()> {
        let name = format!("{}-{seed}", self.subject.name);
        let Some(folder) = session.report(&name, &kind(failure), failure)? else { return Ok(()) };
        fs::write(folder.join(format!("found.{}", self.form.extension())), &mutant)?;
        // A campaign's workers are taken to hang after some minutes.
        let seconds = session.settings.reduce_seconds.min(30);
        if seconds > 0 && !self.form.is_binary() {
            let reduced = self.reduce(&mutant, &kind(failure), Instant::now() + Duration::from_secs(seconds.into()))?;
            fs::write(folder.join(format!("reduced.{}", self.form.extension())), reduced)?;
        }
        Ok(())
    }

    /// Drops ever shorter runs of lines, while the fault stays.
    fn reduce(&self, text: &[u8], wanted: &str, deadline: Instant) -> Result<Vec<u8>> {
        let mut lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
        for length in (0..=lines.len().max(1).ilog2()).rev().map(|power| 1 << power) {
            // From the end, since uses follow their definitions.
            let mut end = lines.len();
            while end > 0 && Instant::now() < deadline {
                let start = end.saturating_sub(length);
                let fewer = [&lines[..start], &lines[end..]].concat();
                if self.failure(&fewer.concat())?.is_some_and(|failure| kind(&failure) == wanted) {
                    lines = fewer;
                }
                end = start;
            }
        }
        Ok(lines.concat())
    }
}
