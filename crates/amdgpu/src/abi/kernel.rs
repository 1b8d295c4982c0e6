//! A kernel's arguments, which lie in constant memory.

use tercet_codegen::{Passed, Translator, unsupported};
use tercet_ir::{Flags, ParamAttributes, ParamFlags, Result, Type, Types};
use tercet_mir::{Function, Memory, Reg};

use super::inputs::Input;
use crate::space;
use crate::subtarget::Subtarget;

/// Without HSA, the sizes of the grid come before the arguments.
const GRID_BYTES: u64 = 36;
const MOST_BYTES: u64 = 1 << 19;

#[derive(Clone, Copy)]
pub struct Argument {
    pub offset: u64,
    pub size: u64,
    pub align: u64,
}

pub struct Layout {
    pub arguments: Vec<Argument>,
    pub end: u64,
}

impl Layout {
    pub fn new(subtarget: &Subtarget, types: Types<'_>, signature: Type, attributes: &[ParamAttributes]) -> Self {
        let (start, mut end) = (if subtarget.hsa { 0 } else { GRID_BYTES }, 0u64);
        let place = |(&ty, attributes): (&Type, &ParamAttributes)| {
            let by_reference = attributes.flags.contains(ParamFlags::BYREF);
            let ty = if by_reference { attributes.pointee } else { ty };
            let align = attributes.align.filter(|_| by_reference).map_or(types.align(ty).into(), |log| 1 << log);
            let (offset, size) = (end.next_multiple_of(align), types.size(ty).unwrap_or(0).min(MOST_BYTES));
            end = offset + size;
            Argument { offset: start + offset, size, align }
        };
        let arguments = types.members(signature)[1..].iter().zip(attributes).map(place).collect();
        Self { arguments, end: start + end }
    }

    pub fn of(t: &Translator<'_>, subtarget: &Subtarget) -> Self {
        Self::new(subtarget, t.types(), t.signature, &t.scope.module.parameter_attributes[t.header.parameters.range()])
    }

    pub fn hidden_offset(&self, subtarget: &Subtarget) -> u64 {
        self.end.next_multiple_of(if subtarget.hsa { 8 } else { 4 })
    }

    pub fn hidden_end(&self, subtarget: &Subtarget) -> u64 {
        self.hidden_offset(subtarget) + if subtarget.code_object_version == 4 { 56 } else { 256 }
    }

    /// The address of the hidden arguments, in the kernel that has this layout.
    pub fn hidden_address(&self, f: &mut Function, subtarget: &Subtarget) -> Reg {
        Input::HiddenArguments.value(f);
        let segment = Input::Arguments.value(f);
        f.offset_address(segment, self.hidden_offset(subtarget) as i64)
    }
}

pub fn constant_memory(bytes: u32, align: u8) -> Memory {
    Memory { space: space::CONSTANT, ..Memory::plain(bytes, align) }
}

pub fn load_arguments(t: &mut Translator<'_>, subtarget: &Subtarget, parameters: &mut [Passed]) -> Result<()> {
    let (layout, segment) = (Layout::of(t, subtarget), Input::Arguments.value(t.f));
    if layout.end >= MOST_BYTES {
        return unsupported("a kernel with over 512 KiB of arguments");
    }
    for (parameter, argument) in parameters.iter_mut().zip(layout.arguments) {
        let address = t.f.offset_address(segment, argument.offset as i64);
        parameter.parts = if parameter.attributes.flags.contains(ParamFlags::BYREF) {
            [t.cast_space(address, space::CONSTANT, parameter.ty.address_space())].into_iter().collect()
        } else if parameter.attributes.flags.contains(ParamFlags::BYVAL) {
            return unsupported("a byval argument of a kernel; byref takes its place, and it");
        } else {
            let memory = constant_memory(0, argument.offset.trailing_zeros().min(4) as u8);
            t.load(parameter.ty, address, memory, Flags::INVARIANT)?
        };
    }
    Ok(())
}
