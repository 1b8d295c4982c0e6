//! The text reader and the verifier, through the crate's public interface.

mod damage;
mod literals;
mod meaning;
mod refusals;

use tercet_ir::{Body, DataLayout, Decoder, GlobalId, Module, Result};

const GRAMMAR: &str = include_str!("grammar.ll");
const OLD_FORMS: &str = include_str!("old-forms.ll");

fn read(input: &[u8]) -> Result<Module<'_>> {
    Module::read(input, &mut |_, layout| DataLayout::parse(layout))
}

/// Reads a module and all its bodies, with one set of buffers.
fn read_all(input: &[u8]) -> Result<()> {
    let module = read(input)?;
    let (mut decoder, mut body) = (Decoder::default(), Body::default());
    for (id, global) in (0..).zip(&module.globals) {
        if global.function().is_some_and(|function| function.body.is_some()) {
            module.decode(GlobalId(id), &mut decoder, &mut body)?;
        }
    }
    Ok(())
}
