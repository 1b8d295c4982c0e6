//! Writes a little-endian ELF64 relocatable object: places the contents, copies them while resolving or recording
//! their references, and appends the tables.

mod layout;
mod relocate;
mod tables;
mod unwind;

use crate::{Contents, Error, Object};

impl Object<'_> {
    /// `contents` has each symbol that is defined as code or data once, in the order of the output.
    pub fn write_elf(&self, contents: &[(u32, Contents<'_>)]) -> Result<Vec<u8>, Error> {
        let layout = layout::Layout::new(self, contents)?;
        let mut file = layout.copy(contents)?;
        let relocations = relocate::relocate(&layout, contents, &mut file)?;
        tables::append(&layout, relocations, &mut file);
        Ok(file)
    }
}
