//! The usual call, `-c one.c -o one.o`, with one start of clang in place of two. A start takes as long as a small file.
//!
//! clang is told to write bitcode, and to log its jobs. If the log shows that the call was of another kind after all,
//! or that more than the output was named after `-o`, the result is dropped.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use tercet_host::workshop::{self, Failure, Workshop};

use crate::plan::Plan;
use crate::{flags, trips_over_assembly};

const SOURCES: [&str; 6] = ["c", "cc", "cpp", "cxx", "i", "ii"];
/// The starts of words with which the shortcut would be in vain, or would print or write something twice.
const UNUSUAL: &[&str] = &[
    "@",
    "-v",
    "--verbose",
    "--output",
    "-Xclang",
    "-Wp,",
    "-MJ",
    "-gen-cdb",
    "--write-",
    "-emit-",
    "-flto",
    "-save-",
    "--coverage",
    "-ftest-coverage",
    "-fprofile-arcs",
    "-ftime-trace",
    "-fsave-",
    "-fmodule",
    "-fno-integrated-as",
    "-mcpu=",
    "-march=armv9",
    "-march=native",
];

/// Tells whether the call is done. `clang` makes a command of arguments.
pub fn attempt(
    workshop: &Workshop,
    arguments: &[OsString],
    is_coloured: bool,
    clang: impl FnOnce(&[OsString]) -> Command,
) -> Result<bool, Failure> {
    let (module, log) = (workshop.folder().join("shortcut"), workshop.folder().join("jobs"));
    let Some((mut redirected, output)) = redirect(arguments, &module) else { return Ok(false) };
    redirected.splice(
        ..0,
        ["-Xclang", "-emit-llvm-bc"].into_iter().chain(is_coloured.then_some("-fcolor-diagnostics")).map(Into::into),
    );
    let mut command = clang(&redirected);
    command.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", &log).env("TMPDIR", workshop.folder());
    let ended = workshop.output(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let Ok([mut job]) = <[_; 1]>::try_from(Plan::read(&fs::read(log).unwrap_or_default()).jobs) else {
        return Ok(false);
    };

    let Some(ours) = job.arguments.iter().rposition(|word| word == "-emit-llvm-bc") else { return Ok(false) };
    job.arguments.remove(ours);
    let mentions =
        job.arguments.iter().filter(|word| word.to_string_lossy().contains(&*module.to_string_lossy())).count();
    let is_usual = mentions == 1
        && job.output() == Some(module.as_os_str())
        && !trips_over_assembly(&ended)
        // A configuration file can turn SVE on too.
        && !job.drop_scalable_vectors();
    let Some(action) = job.code_generation().filter(|_| is_usual) else { return Ok(false) };
    let flags = flags::for_tercet(&job, action)?;
    let _ = (io::stdout().write_all(&ended.stdout), io::stderr().write_all(&ended.stderr));
    workshop::check(&command, ended.status)?;
    workshop.compile(&flags, &module, job.source(), output).map(|()| true)
}

/// The arguments with another output, and the output that they had.
fn redirect<'a>(arguments: &'a [OsString], module: &Path) -> Option<(Vec<OsString>, &'a Path)> {
    let has = |word: &str| arguments.iter().any(|argument| argument == word);
    let starting =
        |start: &str| arguments.iter().filter(|word| word.as_encoded_bytes().starts_with(start.as_bytes())).count();
    let is_source =
        |word: &&OsString| Path::new(word).extension().is_some_and(|kind| SOURCES.map(OsStr::new).contains(&kind));
    let is_usual = has("-c") && starting("-o") == 1 && arguments.iter().filter(is_source).count() == 1;
    let names_sve = |word: &OsString| word.to_string_lossy().contains("+sve");
    if !is_usual
        || arguments.iter().any(names_sve)
        || ["-", "-E", "-M", "-MM"].into_iter().any(has)
        || UNUSUAL.iter().any(|start| starting(start) > 0)
    {
        return None;
    }
    let place = arguments.iter().position(|word| word == "-o")? + 1;
    let (output, mut redirected) = (Path::new(arguments.get(place)?), arguments.to_vec());
    redirected[place] = module.into();
    // A dependency file and its target are named after the output.
    if has("-MD") || has("-MMD") {
        if starting("-MF") == 0 {
            redirected.splice(..0, ["-MF".into(), output.with_extension("d").into()]);
        }
        if starting("-MT") + starting("-MQ") == 0 {
            redirected.splice(..0, ["-MQ".into(), output.into()]);
        }
    }
    Some((redirected, output))
}
