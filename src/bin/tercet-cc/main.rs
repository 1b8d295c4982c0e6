//! `tercet-cc`, a stand-in for clang.
//!
//! clang's driver alone knows what its command line means, so it is asked for its list of jobs. They run as listed,
//! but a job that would generate code stops at optimized bitcode, and tercet does the rest.

mod flags;
mod plan;
mod shortcut;

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output, Stdio};

use tercet_host::workshop::{self, Failure, Workshop};
use tercet_host::{diagnostic, interrupt, response};

use plan::{Job, Plan};

const NAME: &str = "tercet-cc";
/// The versions that are looked for by number, where there is no plain `clang`.
const CLANG_VERSIONS: std::ops::RangeInclusive<u32> = 15..=22;

fn main() -> ExitCode {
    workshop::exit_code(NAME, run(&env::args_os().skip(1).collect::<Vec<_>>()))
}

fn run(arguments: &[OsString]) -> Result<(), Failure> {
    let program = find_clang()?;
    let clang_with = |first: &[&str], arguments: &[OsString]| {
        let mut clang = Command::new(&program);
        if !cfg!(all(target_arch = "aarch64", target_os = "linux")) {
            clang.arg("--target=aarch64-linux-gnu");
        }
        clang.args(first).args(arguments);
        clang
    };
    let clang = |first: &[&str]| clang_with(first, arguments);
    if arguments.iter().any(|word| word == "-###" || word == "-fdriver-only") {
        return workshop::hand_over(&mut clang(&[]));
    }
    let words = response::expand(arguments.iter().cloned()).unwrap_or_else(|_| arguments.into());
    // clang sees a pipe in place of the terminal.
    let is_about_colour = |word: &str| word.starts_with("-f") && word.contains("color");
    let is_coloured = diagnostic::is_coloured() && !words.iter().filter_map(|word| word.to_str()).any(is_about_colour);
    let workshop = Workshop::open()?;
    if shortcut::attempt(&workshop, arguments, is_coloured, |arguments| clang_with(&[], arguments))? {
        return Ok(());
    }
    let mut listing = clang(&["-###"]);
    // The driver names its temporary files, and so they go when the folder goes.
    listing.env("TMPDIR", workshop.folder()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let listed = workshop.output(&mut listing)?;
    if interrupt::is_pending() {
        return Err(Failure::Status(1));
    }
    let mut plan = Plan::read(&listed.stderr);
    if plan.has_error {
        plan.show_remarks();
        return Err(Failure::Status(1));
    }
    if !listed.status.success() || !plan.is_clangs() {
        let _ = io::stderr().write_all(&listed.stderr);
        return Err(format!("{} does not list its jobs as clang does", program.display()).into());
    }
    if plan.jobs.is_empty() {
        // The driver answers a question, such as `--version`. Build systems tell compilers apart by that answer.
        workshop.run(&mut clang(&[]))?;
        if arguments.iter().any(|word| word == "--version") {
            let _ = writeln!(io::stdout(), "Code generator: tercet {}", env!("CARGO_PKG_VERSION"));
        }
        return Ok(());
    }
    let is_verbose = words.iter().any(|word| word == "-v" || word == "--verbose");
    if is_verbose {
        let _ = io::stderr().write_all(&plan.banner);
    }
    plan.show_remarks();
    if words.iter().any(|word| word.as_encoded_bytes().starts_with(b"-MJ") || word == "-gen-cdb-fragment-path") {
        // A compilation database is the one file that the driver writes itself.
        workshop.run(clang(&["-fdriver-only", "-w"]).env("TMPDIR", workshop.folder()))?;
    }
    if is_coloured {
        let compilers = plan.jobs.iter_mut().filter(|job| job.arguments.first().is_some_and(|first| first == "-cc1"));
        compilers.for_each(|job| job.arguments.push("-fcolor-diagnostics".into()));
    }
    plan.jobs.iter_mut().for_each(|job| _ = job.drop_scalable_vectors());
    run_jobs(&workshop, &plan.jobs, is_verbose)
}

/// Like clang, this goes on after a failure with the jobs that do not need its output.
fn run_jobs(workshop: &Workshop, jobs: &[Job], is_verbose: bool) -> Result<(), Failure> {
    let (mut status, mut missing) = (None, Vec::<&OsStr>::new());
    for job in jobs {
        if status.is_some() && (!job.is_compiler() || job.arguments.iter().any(|word| missing.contains(&&**word))) {
            missing.extend(job.output());
            continue;
        }
        if is_verbose {
            let _ = io::stderr().write_all(&job.line());
        }
        if let Err(failure) = run_job(workshop, job) {
            missing.extend(job.output().filter(|&output| output != "-"));
            status = status.or(Some(failure.report(NAME)));
        }
    }
    status.map_or(Ok(()), |status| Err(Failure::Status(status)))
}

fn run_job(workshop: &Workshop, job: &Job) -> Result<(), Failure> {
    let (mut command, output) = (Command::new(&job.program), Path::new(job.output().unwrap_or("-".as_ref())));
    let Some(action) = job.code_generation() else {
        return workshop.make(command.args(&job.arguments), output).inspect_err(|failure| {
            if let (Failure::Status(status), false) = (failure, job.is_compiler()) {
                let message = format!("{} failed with exit status {status}", job.program.display());
                diagnostic::show(&diagnostic::plain(NAME, &message));
            }
        });
    };
    let (flags, module) = (flags::for_tercet(job, action)?, workshop.folder().join("optimized.bc"));
    let emit = |form: &str| {
        let mut clang = Command::new(&job.program);
        clang.args(&job.arguments[..action]).arg(form).args(&job.arguments[action + 1..]).arg("-o").arg(&module);
        workshop.output(clang.stderr(Stdio::piped()))
    };
    let mut ended = emit("-emit-llvm-bc")?;
    if trips_over_assembly(&ended) && job.source() != "-" {
        ended = emit("-emit-llvm")?;
    }
    let _ = io::stderr().write_all(&ended.stderr);
    workshop::check(&command, ended.status)?;
    workshop.compile(&flags, &module, job.source(), output)
}

/// To list the symbols of bitcode, clang parses module-level assembly, but for a processor with no features.
fn trips_over_assembly(clang: &Output) -> bool {
    !clang.status.success() && String::from_utf8_lossy(&clang.stderr).contains("<inline asm>:")
}

fn find_clang() -> Result<PathBuf, String> {
    if let Some(named) = env::var_os("TERCET_CLANG").filter(|name| !name.is_empty()) {
        return Ok(named.into());
    }
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    // The `clang` on the path may be a link to one of our commands, or to a cache that leads back here.
    let is_clang = |path: &PathBuf| {
        let real = path.canonicalize().unwrap_or_default();
        real.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"clang"))
    };
    let names = ["clang".into()].into_iter().chain(CLANG_VERSIONS.rev().map(|version| format!("clang-{version}")));
    let mut paths = names.flat_map(|name: String| folders.iter().map(move |folder| folder.join(&name)));
    paths.find(is_clang).ok_or_else(|| "there is no clang on the PATH; install one, or name it in TERCET_CLANG".into())
}
