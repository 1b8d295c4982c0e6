//! Textures, samplers and surfaces. The IR has them as `i64` variables and parameters, which an annotation marks.

use tercet_ir::{GlobalId, Module};

/// The opaque type in PTX of the variable with this number.
pub fn of_variable(module: &Module<'_>, index: u32) -> Option<&'static str> {
    module.annotations_of(GlobalId(index)).find_map(|(key, _)| match key {
        b"texture" => Some(".texref"),
        b"surface" => Some(".surfref"),
        b"sampler" => Some(".samplerref"),
        _ => None,
    })
}

/// The opaque type in PTX of a kernel's parameter.
pub fn of_parameter(module: &Module<'_>, kernel: GlobalId, index: usize) -> Option<&'static str> {
    module.annotations_of(kernel).filter(|&(_, value)| value == index as u64).find_map(|(key, _)| match key {
        b"rdoimage" => Some(".texref"),
        b"wroimage" | b"rdwrimage" => Some(".surfref"),
        b"sampler" => Some(".samplerref"),
        _ => None,
    })
}
