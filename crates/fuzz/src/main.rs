//! The command behind `cargo xtask fuzz`.

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use tercet_fuzz::campaigns::{CAMPAIGNS, Campaign, parsers};
use tercet_fuzz::case::{Case, signature};
use tercet_fuzz::generate::FAMILIES;
use tercet_fuzz::session::{self, Settings};
use tercet_fuzz::subject::{SUBJECTS, Subject, Target};

const USAGE: &str = "\
Usage: cargo xtask fuzz [CAMPAIGN]... [OPTION]...
       cargo xtask fuzz replay FILE
       cargo xtask fuzz offer PROCESSOR FILE

  --target NAME   aarch64, nvptx, amdgpu, or one processor such as gfx1100-w64; may be repeated (default: all)
  --seed N        the first seed (default: a fresh one)
  --count N       how many seeds each campaign tries on each target
  --seconds N     how long each campaign runs on each target (default, with no count: 60)
  --quick         a few fixed seeds, as in `cargo xtask test`
  --family NAME   only this family of generated programs
  --jobs N        how many threads work (default: all cores)
  --findings N    a campaign leaves a target after so many (default: 20)
  --reduce N      how many seconds the reducer gets for each finding (default: 60)

Findings go to target/findings. The campaigns are:
";

struct Request {
    campaigns: Vec<&'static Campaign>,
    subjects: Vec<&'static Subject>,
    is_quick: bool,
    settings: Settings,
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match dispatch(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(arguments: &[&str]) -> Result<bool> {
    match *arguments {
        ["--help" | "-h"] => {
            println!("{USAGE}");
            CAMPAIGNS.iter().for_each(|campaign| println!("  {:16}{}", campaign.name, campaign.about));
            Ok(true)
        }
        ["replay", file] => {
            let failure = Case::load(file.as_ref())?.failure()?;
            println!("{}", failure.as_deref().unwrap_or("no failure"));
            Ok(failure.is_none())
        }
        ["offer", processor, file] => {
            println!("{:?}", parsers::offer(Subject::named(processor)?, file)?);
            Ok(true)
        }
        // The child process of a campaign against a parser.
        ["try-mutants", processor, file, first, end] => {
            parsers::try_mutants(Subject::named(processor)?, file, first.parse()?..end.parse()?).map(|()| true)
        }
        // The reducer's test.
        ["still-fails", kind, original, candidate] => {
            let case = Case { text: fs::read_to_string(candidate)?, ..Case::load(original.as_ref())? };
            Ok(case.failure()?.is_some_and(|failure| signature(&failure) == kind))
        }
        _ => hunt(&parse(arguments)?),
    }
}

fn parse(arguments: &[&str]) -> Result<Request> {
    let (mut campaigns, mut subjects, mut words) = (Vec::new(), Vec::new(), arguments.iter().copied());
    let (mut seed, mut count, mut is_quick) = (None, None, false);
    let mut settings = Settings {
        seeds: 0..0,
        time: None,
        jobs: thread::available_parallelism()?.get(),
        reduce_seconds: 60,
        most_findings: 20,
        family: None,
        folder: Path::new("target/findings").into(),
    };
    while let Some(word) = words.next() {
        let mut value = || words.next().with_context(|| format!("{word} needs a value"));
        let number = |text: &str| text.parse::<u32>().with_context(|| format!("{word} takes a number, not {text:?}"));
        match word {
            "--target" => {
                let name = value()?;
                let all: Vec<_> = SUBJECTS.iter().filter(|subject| subject.target.name() == name).collect();
                subjects.extend(if all.is_empty() { vec![Subject::named(name)?] } else { all });
            }
            "--family" => {
                let (name, names) = (value()?, FAMILIES.iter().map(|family| family.name).collect::<Vec<_>>());
                let family = FAMILIES.iter().find(|family| family.name == name);
                settings.family = Some(family.with_context(|| format!("the families are: {}", names.join(", ")))?);
            }
            "--seed" => seed = Some(number(value()?)?),
            "--count" => count = Some(number(value()?)?),
            "--seconds" => settings.time = Some(Duration::from_secs(number(value()?)?.into())),
            "--jobs" => settings.jobs = number(value()?)?.max(1) as usize,
            "--findings" => settings.most_findings = number(value()?)?.max(1).into(),
            "--reduce" => settings.reduce_seconds = number(value()?)?,
            "--quick" => is_quick = true,
            _ => match CAMPAIGNS.iter().find(|campaign| campaign.name == word) {
                Some(campaign) => campaigns.push(campaign),
                None => bail!("{word:?} is no campaign and no option; see --help"),
            },
        }
    }
    let first = u64::from(seed.unwrap_or_else(|| if is_quick { 0 } else { fastrand::u32(..4_000_000) * 1000 }));
    settings.seeds = first..first + u64::from(count.unwrap_or(u32::MAX));
    settings.time = settings.time.or((count.is_none() && !is_quick).then_some(Duration::from_secs(60)));
    campaigns.extend(if campaigns.is_empty() { CAMPAIGNS } else { &[] });
    subjects.extend(if subjects.is_empty() { &SUBJECTS[..] } else { &[] });
    Ok(Request { campaigns, subjects, is_quick, settings })
}

/// Gives whether nothing was found.
fn hunt(request: &Request) -> Result<bool> {
    let (mut is_clean, mut has_run) = (true, false);
    for (campaign, target) in
        request.campaigns.iter().flat_map(|&campaign| Target::ALL.map(|target| (campaign, target)))
    {
        let subjects: Vec<_> = request.subjects.iter().copied().filter(|subject| subject.target == target).collect();
        if subjects.is_empty() || !campaign.targets.contains(&target) {
            continue;
        }
        let (mut settings, start) = (request.settings.clone(), Instant::now());
        if request.is_quick {
            settings.seeds.end = settings.seeds.start + campaign.quick;
        }
        let tally = session::run(campaign, &subjects, &settings)?;
        let (name, found) = (format!("{} on {}", campaign.name, target.name()), tally.findings.values().sum::<u64>());
        let (seed, seconds) = (settings.seeds.start, start.elapsed().as_secs_f64());
        println!("{name}, from seed {seed}: {} programs in {seconds:.1} s, {found} findings", tally.programs);
        tally.skipped.iter().for_each(|(cause, count)| println!("  {count:6} skipped: {cause}"));
        tally.findings.iter().for_each(|(kind, count)| println!("  {count:6} found: {kind}"));
        tally.reduce(settings.reduce_seconds);
        let skipped: u64 = tally.skipped.values().sum();
        ensure!(skipped < 20 || skipped < tally.programs, "{name} skips most of its programs");
        (is_clean, has_run) = (is_clean && found == 0, true);
    }
    ensure!(has_run, "none of these campaigns is for these targets");
    Ok(is_clean)
}
