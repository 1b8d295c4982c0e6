//! Module-level assembly, to which the note about branch protection is added.

use std::sync::Arc;

use tercet_aarch64_isa::DIALECT;
use tercet_assembler::{Assembler, Definitions};
use tercet_ir::{Error, Module, Result};
use tercet_object::assembly::Assembly;

/// Text, and what it assembles to.
type Assembled = (String, Assembly);

/// The module's assembly, if it has any, and what it defines for inline assembly.
pub fn assemble(module: &Module<'_>) -> Result<(Option<Assembled>, Arc<Definitions>)> {
    let blame = |message: String| Error::new(format!("in module-level assembly: {message}"));
    let text = str::from_utf8(&module.inline_asm).map_err(|_| blame("it is not UTF-8".to_owned()))?.to_owned()
        + &crate::protection::property_note(module);
    if text.trim().is_empty() {
        return Ok((None, Arc::default()));
    }
    let assembler = Assembler::for_module(&DIALECT, &text).map_err(blame)?;
    let definitions = Arc::new(assembler.definitions());
    let assembly = assembler.finish(None).map_err(|(_, message)| blame(message))?;
    Ok((Some((text, assembly)), definitions))
}
