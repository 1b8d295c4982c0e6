//! Compiles the bitcode in a file that rustc has written.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use tercet_host::workshop::{Failure, Workshop};

use crate::archive::Archive;

const MAGIC: &[u8] = b"BC\xc0\xde";

/// The object or the archive that takes the file's place; `None` if it holds no bitcode.
pub fn compile_file(workshop: &Workshop, flags: &[OsString], path: &Path) -> Result<Option<Vec<u8>>, Failure> {
    let read = |path: &Path| fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()));
    let compile = |input: &Path| {
        let object = workshop.folder().join("unit.o");
        workshop.compile(flags, input, path.as_os_str(), &object)?;
        Ok::<_, Failure>(read(&object)?)
    };
    let bytes = read(path)?;
    if bytes.starts_with(MAGIC) {
        return compile(path).map(Some);
    }
    if !Archive::is_one(&bytes) {
        return Ok(None);
    }
    let damaged = || format!("{} is damaged, or too large", path.display());
    let (mut archive, mut has_changed) = (Archive::read(&bytes).ok_or_else(damaged)?, false);
    for contents in archive.contents().filter(|contents| contents.starts_with(MAGIC)) {
        *contents = compile(&workshop.write("unit.bc", contents)?)?.into();
        has_changed = true;
    }
    Ok(if has_changed { Some(archive.write().ok_or_else(damaged)?) } else { None })
}
