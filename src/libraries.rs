//! Links [`Options::libraries`] into a module.

use std::mem::discriminant;

use tercet_codegen::Settings;
use tercet_ir::{DataLayout, Error, Module, Result};

use crate::Options;
use crate::triple::Architecture;

/// `controls` receives the text of the library that the target adds behind the others.
pub(crate) fn link<'a>(
    module: &mut Module<'a>,
    options: &'a Options,
    settings: &Settings,
    controls: &'a mut String,
) -> Result<()> {
    let architecture = Architecture::choose(options, &module.triple)?;
    *controls = architecture.control_library(module, settings)?;
    let is_ours = |triple: &str| {
        let theirs = Architecture::choose(&Options::default(), triple);
        triple.is_empty() || theirs.is_ok_and(|theirs| discriminant(&theirs) == discriminant(&architecture))
    };
    let mut layout = |triple: &str, _: &str| match is_ours(triple) {
        true => DataLayout::parse(architecture.data_layout()),
        false => Err(Error::new(format!("it is for {}, which is not the module's target", triple.escape_debug()))),
    };
    let inputs = options.libraries.iter().map(|library| &**library).chain([controls.as_bytes()]).enumerate();
    let libraries =
        inputs.map(|(index, input)| Module::read(input, &mut layout).map_err(|error| error.in_library(index)));
    module.link(&libraries.collect::<Result<Vec<_>>>()?, architecture.inherited_attributes())
}
