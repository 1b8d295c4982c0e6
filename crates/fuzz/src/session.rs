//! One run of one campaign on one target: hands out seeds to workers until they or the time run out, and keeps count.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, bail};

use crate::campaigns::Campaign;
use crate::case::{Case, FOUND, REDUCED, signature};
use crate::generate::Family;
use crate::subject::Subject;

/// A batch that takes this long is taken to hang.
const PATIENCE: Duration = Duration::from_secs(300);
/// Of findings that look alike, only so many are saved.
const MOST_ALIKE: u64 = 3;

#[derive(Clone)]
pub struct Settings {
    pub seeds: Range<u64>,
    pub time: Option<Duration>,
    pub jobs: usize,
    /// How long the reducer may work on each finding.
    pub reduce_seconds: u32,
    /// The run ends after so many.
    pub most_findings: u64,
    pub family: Option<&'static Family>,
    pub folder: PathBuf,
}

#[derive(Default)]
pub struct Tally {
    /// Programs that were judged.
    pub programs: u64,
    /// By their cause, the programs that could not be.
    pub skipped: BTreeMap<String, u64>,
    /// By their signature.
    pub findings: BTreeMap<String, u64>,
    cases: Vec<(PathBuf, Case, String)>,
}

pub struct Session<'a> {
    pub settings: &'a Settings,
    campaign: &'a Campaign,
    subjects: &'a [&'static Subject],
    tally: Mutex<Tally>,
}

impl Session<'_> {
    fn tally(&self) -> std::sync::MutexGuard<'_, Tally> {
        self.tally.lock().expect("no worker panics while it counts")
    }

    /// The processors take turns, a batch each.
    pub fn subject(&self, seed: u64) -> &'static Subject {
        self.subjects[(seed / self.campaign.batch % self.subjects.len() as u64) as usize]
    }

    pub fn count(&self, programs: usize) {
        self.tally().programs += programs as u64;
    }

    pub fn skip(&self, cause: &str) {
        *self.tally().skipped.entry(cause.into()).or_default() += 1;
    }

    /// Counts a finding. Unless there are enough like it, this shows it and gives an empty folder for its files.
    pub fn report(&self, name: &str, kind: &str, failure: &str) -> Result<Option<PathBuf>> {
        if *self.tally().findings.entry(kind.into()).and_modify(|count| *count += 1).or_insert(1) > MOST_ALIKE {
            return Ok(None);
        }
        let folder = self.settings.folder.join(format!("{}-{name}", self.campaign.name));
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("failure"), format!("{failure}\n"))?;
        println!("{}: {}", folder.display(), failure.lines().take(10).collect::<Vec<_>>().join("\n"));
        Ok(Some(folder))
    }

    /// Reports a finding in IR, which is reduced when the run has ended.
    pub fn report_case(&self, seed: u64, origin: &str, case: Case, failure: &anyhow::Error) -> Result<()> {
        let (name, failure) = (format!("{}-{:?}-{seed}", case.subject.name, case.level), format!("{failure:#}"));
        if let Some(folder) = self.report(&name, &format!("{origin}: {}", signature(&failure)), &failure)? {
            case.save(&folder)?;
            self.tally().cases.push((folder, case, failure));
        }
        Ok(())
    }

    fn work(&self, left: &Mutex<Range<u64>>, start: Instant, current: &Mutex<(Range<u64>, Instant)>) -> Result<()> {
        while self.settings.time.is_none_or(|time| start.elapsed() < time)
            && self.tally().findings.values().sum::<u64>() < self.settings.most_findings
        {
            let mut left = left.lock().expect("no worker panics while it takes seeds");
            let seeds = left.start..(left.start + 1).next_multiple_of(self.campaign.batch).min(left.end);
            left.start = seeds.end;
            drop(left);
            if seeds.is_empty() {
                break;
            }
            *current.lock().expect("the watcher does not panic") = (seeds.clone(), Instant::now());
            (self.campaign.run)(self, seeds)?;
        }
        Ok(())
    }
}

pub fn run(campaign: &Campaign, subjects: &[&'static Subject], settings: &Settings) -> Result<Tally> {
    let session = Session { settings, campaign, subjects, tally: Mutex::default() };
    let (left, start) = (Mutex::new(settings.seeds.clone()), Instant::now());
    let batches: Vec<_> = (0..settings.jobs).map(|_| Mutex::new((0..0, start))).collect();
    thread::scope(|scope| {
        let workers: Vec<_> = batches.iter().map(|batch| scope.spawn(|| session.work(&left, start, batch))).collect();
        while workers.iter().any(|worker| !worker.is_finished()) {
            thread::sleep(Duration::from_millis(20));
            for (_, batch) in workers.iter().zip(&batches).filter(|(worker, _)| !worker.is_finished()) {
                let (seeds, begun) = batch.lock().expect("no worker panics while it notes its seeds").clone();
                if begun.elapsed() > PATIENCE {
                    // A thread cannot be stopped, so the scope would never end.
                    eprintln!(
                        "error: {} hangs on {}, at seeds {seeds:?}",
                        campaign.name,
                        session.subject(seeds.start).name
                    );
                    std::process::exit(1);
                }
            }
        }
        workers.into_iter().try_for_each(|worker| worker.join().unwrap_or_else(|_| bail!("a worker has panicked")))
    })?;
    Ok(std::mem::take(&mut *session.tally()))
}

impl Tally {
    pub fn reduce(&self, seconds: u32) {
        for (folder, case, failure) in self.cases.iter().filter(|_| seconds > 0) {
            match case.reduce(folder, failure, seconds) {
                Ok(()) => println!("reduced to {}", folder.join(REDUCED).display()),
                Err(error) => println!("cannot reduce {}: {error:#}", folder.join(FOUND).display()),
            }
        }
    }
}
