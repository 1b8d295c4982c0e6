//! The call as rustc's linker.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use tercet_host::response;
use tercet_host::workshop::{Failure, Workshop};

use crate::bitcode;

/// Runs the real linker, on a compiled copy of each input that holds bitcode.
pub fn link(linker: &OsStr, flags: &[OsString], arguments: Vec<OsString>) -> Result<(), Failure> {
    let (workshop, arguments) = (Workshop::open()?, response::expand(arguments.into_iter())?);
    let output = arguments.windows(2).find(|pair| pair[0] == "-o").map_or(Path::new(""), |pair| pair[1].as_ref());
    let mut command = Command::new(linker);
    for (index, argument) in arguments.iter().enumerate() {
        let (path, text) = (Path::new(argument), argument.as_encoded_bytes());
        let kind = path.extension().filter(|&kind| (kind == "o" || kind == "rlib") && path != output && path.is_file());
        if let Some(kind) = kind
            && let Some(compiled) = bitcode::compile_file(&workshop, flags, path)?
        {
            command.arg(workshop.write(&format!("{index}.{}", kind.display()), &compiled)?);
        } else if !text.strip_prefix(b"-Wl,").unwrap_or(text).starts_with(b"-plugin-opt") {
            command.arg(argument);
        }
    }
    workshop.make(&mut command, output)
}
