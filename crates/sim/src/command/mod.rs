//! Reads the files that the command line names, runs the kernel, and writes the results.

mod options;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use options::{Options, Request};
use tercet_sim::{Error, Program, Stats};

/// On failure, gives the whole diagnostic.
pub fn run(words: impl Iterator<Item = OsString>) -> Result<(), String> {
    let plain = |cause: String| format!("tercet-sim: error: {cause}");
    let Options { code, launch, mut arguments, outputs, stats } = match options::parse(words).map_err(plain)? {
        Request::Print(text) => {
            return io::stdout().write_all(text.as_bytes()).map_err(|error| plain(error.to_string()));
        }
        Request::Run(options) => *options,
    };
    let located = |Error { line, message }| {
        format!("{}{}: error: {message}", code.display(), line.map(|line| format!(":{line}")).unwrap_or_default())
    };
    let program = Program::load(&read(&code).map_err(plain)?).map_err(located)?;
    let counts = program.run(&launch, &mut arguments).map_err(located)?;

    let json = json(counts);
    let buffers = outputs.iter().filter_map(|(index, path)| Some((path, arguments[*index].buffer()?)));
    for (path, bytes) in buffers.chain(stats.iter().map(|path| (path, json.as_bytes()))) {
        replace(path, bytes).map_err(|error| plain(format!("cannot write {}: {error}", path.display())))?;
    }
    Ok(())
}

fn json(Stats { instructions, lane_instructions, cycles, stall_cycles, .. }: Stats) -> String {
    let estimate =
        if cycles == 0 { String::new() } else { format!(", \"cycles\": {cycles}, \"stall_cycles\": {stall_cycles}") };
    format!("{{\"instructions\": {instructions}, \"lane_instructions\": {lane_instructions}{estimate}}}\n")
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

/// Writes a file so that a failure leaves its old contents whole.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Some(metadata) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) else {
        return fs::write(path, bytes);
    };
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(metadata.permissions())?;
    file.persist(path)?;
    Ok(())
}
