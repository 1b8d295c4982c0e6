//! Reads the arguments and the input, compiles, and writes the output.

mod arguments;
mod diagnostic;
mod flags;
mod heap;
mod llc_flags;
mod output;
mod resources;
mod response;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::panic;
use std::path::Path;

use tercet::{Compiler, Language};

use arguments::{Invocation, Task};

/// The name that stands for standard input or output.
const STANDARD_STREAM: &str = "-";

/// The error is the whole text for standard error.
pub fn run(arguments: impl Iterator<Item = OsString>) -> Result<(), String> {
    let invocation = response::expand(arguments).and_then(|arguments| Invocation::parse(arguments.into_iter()));
    let invocation = invocation.map_err(|message| diagnostic::plain("tercet", &message))?;
    let standard_output = Path::new(STANDARD_STREAM);
    match invocation.task {
        Task::Compile => compile(invocation),
        Task::ListPasses => {
            let list = Compiler::new(invocation.options).list_passes();
            write(standard_output, list.map_err(|error| diagnostic::plain("tercet", error.message()))?.as_bytes())
        }
        Task::Help => write(standard_output, flags::help().as_bytes()),
        Task::Version => write(standard_output, concat!("tercet ", env!("CARGO_PKG_VERSION"), "\n").as_bytes()),
    }
}

fn compile(invocation: Invocation) -> Result<(), String> {
    let (source, target) = (invocation.source(), invocation.target());
    let name = display(source, "<stdin>");
    let input = read(source).map_err(|error| diagnostic::plain(&name, &format!("cannot read the input: {error}")))?;
    if invocation.options.language.unwrap_or_else(|| Language::of(&input)) == Language::Mir {
        // The library turns a pass's panic on machine IR from outside into an error, which says all that there is.
        panic::set_hook(Box::new(|_| {}));
    }
    let output = Compiler::new(invocation.options.clone()).compile(&input).map_err(|error| match error.offset() {
        Some(offset) => diagnostic::located(&name, &input, offset, error.message()),
        None => diagnostic::plain(&name, error.message()),
    })?;
    // A log that nobody reads is no reason to withhold the output.
    let _ = io::stderr().write_all(output.log.as_bytes());
    if let Some(report) = invocation.resources {
        let cause = "--resources is for AMDGPU code; for PTX, ptxas chooses the registers, and `ptxas -v` reports them";
        let text = report.of(output.kernels.as_deref().ok_or_else(|| diagnostic::plain(&name, cause))?);
        match target.as_deref().is_some_and(|target| target.as_os_str() == STANDARD_STREAM) {
            true => _ = io::stderr().write_all(text.as_bytes()),
            false => write(Path::new(STANDARD_STREAM), text.as_bytes())?,
        }
    }
    target.map_or(Ok(()), |target| write(&target, &output.bytes))
}

fn read(source: &Path) -> io::Result<Vec<u8>> {
    if source.as_os_str() != STANDARD_STREAM {
        heap::prepare(fs::metadata(source).map_or(0, |file| file.len()));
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
