//! Reads the arguments and the inputs, compiles, and writes the outputs.

mod arguments;
mod flags;
#[cfg(target_os = "linux")]
mod heap;
mod llc_flags;
mod resources;
mod threads;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::panic;
use std::path::Path;

use tercet::{Compiler, Language};
use tercet_host::progress::Progress;
use tercet_host::{diagnostic, output, response};

use arguments::{Invocation, Task};

/// The name that stands for standard input or output.
const STANDARD_STREAM: &str = "-";

/// Gives the text of each error.
pub fn run(arguments: impl Iterator<Item = OsString>) -> Vec<String> {
    let invocation = match response::expand(arguments).and_then(|arguments| Invocation::parse(arguments.into_iter())) {
        Ok(invocation) => invocation,
        Err(message) => return vec![diagnostic::plain("tercet", &message)],
    };
    let text = match invocation.task {
        Task::Compile => return compile_all(invocation),
        Task::ListPasses => Compiler::new(invocation.options).list_passes(),
        Task::Help => Ok(flags::SHORT_HELP.into()),
        Task::HelpWithAllFlags => Ok(flags::long_help()),
        Task::Version => Ok(concat!("tercet ", env!("CARGO_PKG_VERSION"), "\n").into()),
    };
    let text = text.map_err(|error| diagnostic::plain("tercet", error.message()));
    text.and_then(|text| write(Path::new(STANDARD_STREAM), text.as_bytes())).err().into_iter().collect()
}

/// What is to be said about an input that has compiled.
struct Remarks {
    log: String,
    report: String,
}

/// An error in one input does not stop the others. All that is printed comes in the order of the inputs.
fn compile_all(mut invocation: Invocation) -> Vec<String> {
    for path in &invocation.libraries {
        match fs::read(path) {
            Ok(library) => invocation.options.libraries.push(library.into()),
            Err(error) => {
                return vec![diagnostic::plain(&path.to_string_lossy(), &format!("cannot read the library: {error}"))];
            }
        }
    }
    let progress = Progress::new(invocation.inputs.len());
    let results = threads::spread(&invocation.inputs, invocation.options.threads, |source, threads| {
        let result = compile(&invocation, source, threads);
        progress.step();
        result
    });
    drop(progress);
    let print = |Remarks { log, report }| {
        // A log that nobody reads is no failure.
        let _ = io::stderr().write_all(log.as_bytes());
        if report.is_empty() { Ok(()) } else { write(Path::new(STANDARD_STREAM), report.as_bytes()) }
    };
    results.into_iter().filter_map(|result| result.and_then(print).err()).collect()
}

fn compile(invocation: &Invocation, source: &Path, threads: Option<NonZeroUsize>) -> Result<Remarks, String> {
    let (name, target) = (display(source, "<stdin>"), invocation.target(source));
    let input = read(source).map_err(|error| diagnostic::plain(&name, &format!("cannot read the input: {error}")))?;
    if invocation.options.language.unwrap_or_else(|| Language::of(&input)) == Language::Mir {
        // The library turns a pass's panic on machine IR from outside into an error, which says all that there is.
        panic::set_hook(Box::new(|_| {}));
    }
    let share = threads.is_none().then(|| threads::share_for(input.len() as u64));
    let mut options = invocation.options.clone();
    options.threads = threads.or_else(|| NonZeroUsize::new(share.as_ref()?.threads));
    let output = Compiler::new(options).compile(&input).map_err(|error| {
        match (error.offset(), library_at_fault(invocation, error.message())) {
            (Some(offset), _) => diagnostic::located(&name, &input, offset, error.message()),
            (None, Some((library, message))) => diagnostic::plain(&library.to_string_lossy(), message),
            (None, None) => diagnostic::plain(&name, error.message()),
        }
    })?;
    // A reader of the output may be slow.
    drop(share);
    let mut remarks = Remarks { log: output.log, report: String::new() };
    if let Some(report) = invocation.resources {
        let cause = "--resources is for AMDGPU code; for PTX, ptxas chooses the registers, and `ptxas -v` reports them";
        let text = report.of(output.kernels.as_deref().ok_or_else(|| diagnostic::plain(&name, cause))?);
        match target.as_deref().is_some_and(|target| target.as_os_str() == STANDARD_STREAM) {
            true => remarks.log += &text,
            false => remarks.report = text,
        }
    }
    target.map_or(Ok(()), |target| write(&target, &output.bytes)).map(|()| remarks)
}

/// The compiler knows a library only by its number. This gives its file, and the rest of the message.
fn library_at_fault<'a>(invocation: &'a Invocation, message: &'a str) -> Option<(&'a Path, &'a str)> {
    let (number, rest) = message.strip_prefix("in library ")?.split_once(": ")?;
    Some((invocation.libraries.get(number.parse::<usize>().ok()?.checked_sub(1)?)?, rest))
}

fn read(source: &Path) -> io::Result<Vec<u8>> {
    if source.as_os_str() != STANDARD_STREAM {
        #[cfg(target_os = "linux")]
        heap::expect_input(source.metadata().map_or(0, |file| file.len()));
        return fs::read(source);
    }
    let mut input = Vec::new();
    io::stdin().lock().read_to_end(&mut input)?;
    Ok(input)
}

fn write(target: &Path, bytes: &[u8]) -> Result<(), String> {
    let written = if target.as_os_str() == STANDARD_STREAM {
        let mut stream = io::stdout().lock();
        stream.write_all(bytes).and_then(|()| stream.flush())
    } else {
        output::write_file(target, bytes)
    };
    written
        .map_err(|error| diagnostic::plain(&display(target, "<stdout>"), &format!("cannot write the output: {error}")))
}

fn display(path: &Path, stream_name: &str) -> String {
    if path.as_os_str() == STANDARD_STREAM { stream_name.to_owned() } else { path.display().to_string() }
}
