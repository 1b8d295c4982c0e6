//! `!nvvm.annotations`, which older front ends write where newer ones use a calling convention and attributes.

use crate::{CallingConvention, GlobalId, GlobalKind, Module, ParamFlags};

/// One key of a node, with its value. A key whose value is a list stands once for each element.
#[derive(Debug)]
pub(crate) struct Annotation {
    pub global: GlobalId,
    pub key: Vec<u8>,
    pub value: u64,
}

/// The attribute that a key has become, and which of its numbers the key gives.
fn attribute(key: &[u8]) -> Option<(&'static str, usize)> {
    let (&last, stem) = key.split_last()?;
    let axis = b"xyz".iter().position(|&axis| axis == last);
    Some(match (key, stem) {
        (b"minctasm", _) => ("nvvm.minctasm", 0),
        (b"maxnreg", _) => ("nvvm.maxnreg", 0),
        (b"maxclusterrank" | b"cluster_max_blocks", _) => ("nvvm.maxclusterrank", 0),
        (_, b"maxntid") => ("nvvm.maxntid", axis?),
        (_, b"reqntid") => ("nvvm.reqntid", axis?),
        (_, b"cluster_dim_") => ("nvvm.cluster_dim", axis?),
        _ => return None,
    })
}

impl Module<'_> {
    /// The keys and values that `!nvvm.annotations` has for a global.
    pub fn annotations_of(&self, global: GlobalId) -> impl Iterator<Item = (&[u8], u64)> {
        let rest = &self.annotations[self.annotations.partition_point(|entry| entry.global < global)..];
        rest.iter().take_while(move |entry| entry.global == global).map(|entry| (&entry.key[..], entry.value))
    }
}

pub(crate) fn upgrade(module: &mut Module<'_>, mut annotations: Vec<Annotation>) {
    annotations.sort_by_key(|entry| entry.global);
    for &Annotation { global, ref key, value } in &annotations {
        let GlobalKind::Function(function) = &mut module.globals[global.0 as usize].kind else { continue };
        if key == b"kernel" && value != 0 {
            function.convention = CallingConvention::PTX_KERNEL;
        } else if key == b"align" && (value as u16).is_power_of_two() {
            // The upper half counts the parameters from 1, after the result.
            let parameters = &mut module.parameter_attributes[function.parameters.range()];
            if let Some(place) = [&mut function.result].into_iter().chain(parameters).nth((value >> 16) as usize) {
                place.stack_align = Some(value.trailing_zeros() as u8);
            }
        } else if key == b"grid_constant" {
            let parameters = &mut module.parameter_attributes[function.parameters.range()];
            if let Some(parameter) = parameters.get_mut((value as usize).wrapping_sub(1)) {
                parameter.flags |= ParamFlags::GRID_CONSTANT;
            }
        } else if let Some((name, axis)) = attribute(key) {
            // Other functions may share the set.
            let mut attributes = module.function_attributes[function.attributes as usize].clone();
            let mut numbers: Vec<String> =
                attributes.get(name).iter().flat_map(|old| old.split(',')).map(Into::into).collect();
            numbers.resize(numbers.len().max(axis + 1), "1".into());
            numbers[axis] = value.to_string();
            attributes.set(name.into(), numbers.join(",").into());
            function.attributes = module.function_attributes.len() as u32;
            module.function_attributes.push(attributes);
        }
    }
    module.annotations = annotations;
}
