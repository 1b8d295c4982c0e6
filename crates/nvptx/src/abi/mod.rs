//! PTX's calling convention: every parameter and result is a variable in the `.param` space.
//!
//! They are read and written with ordinary loads and stores, which later passes widen like any others.

mod by_value;
mod call;
mod form;

use tercet_codegen::{Extend, Parts, Passed, Translator, unsupported};
use tercet_ir::{CallingConvention, Flags, Function as Header, ParamFlags, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Memory, Operand, Reg, ops};

pub use self::by_value::LONGEST_CHAIN;
pub use self::call::lower_call;
pub use self::form::Form;
use crate::instructions::{PARAMETER, RET};
use crate::subtarget::{PARAMETER_WINDOW, Subtarget};
use crate::{image, space};

/// A variable in the `.param` space.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    /// One of this function's own.
    Formal(u32),
    /// This function's result.
    Result,
    /// An argument of the call in hand.
    Argument(u32),
    /// The result of the call in hand.
    Returned,
}

impl Parameter {
    fn encode(self) -> u32 {
        match self {
            Self::Formal(index) => index << 2,
            Self::Result => 1,
            Self::Argument(index) => index << 2 | 2,
            Self::Returned => 3,
        }
    }

    pub fn decode(operand: Operand) -> Self {
        let code = operand.imm() as u32;
        [Self::Formal(code >> 2), Self::Result, Self::Argument(code >> 2), Self::Returned][code as usize & 3]
    }

    fn place(self, t: &mut Translator<'_>, form: Form) -> Place {
        let (code, pointer) = (self.encode(), t.without_pointers(Type::PTR));
        let address = t.f.shared_constant(PARAMETER, pointer, (code.into(), 0), |_| [code.into()]);
        Place { address, memory: Memory { space: space::PARAM, ..Memory::plain(0, form.align()) } }
    }
}

#[derive(Clone, Copy)]
struct Place {
    address: Reg,
    memory: Memory,
}

pub fn is_kernel(header: &Header) -> bool {
    header.convention == CallingConvention::PTX_KERNEL
}

fn check_convention(convention: CallingConvention) -> Result<()> {
    match convention {
        CallingConvention::C | CallingConvention::FAST | CallingConvention::COLD | CallingConvention::PTX_DEVICE => {
            Ok(())
        }
        CallingConvention::PTX_KERNEL => unsupported("a call to a kernel"),
        CallingConvention(number) => unsupported(format_args!("the calling convention cc{number}")),
    }
}

/// Copies with no loop, in the widest pieces that both alignments allow.
fn copy(f: &mut Function, to: Place, from: Place, size: u64) {
    let widest = 1 << to.memory.access.align.min(from.memory.access.align).min(3);
    let mut offset = 0;
    while offset < size as u32 {
        let bytes = (1 << (size as u32 - offset).ilog2()).min(widest);
        let source = f.offset_address(from.address, offset.into());
        let value = f.load(if bytes == 8 { Type::I64 } else { Type::I32 }, source, from.memory.part(offset, bytes));
        let target = f.offset_address(to.address, offset.into());
        f.store(value, target, to.memory.part(offset, bytes));
        offset += bytes;
    }
}

fn receive(t: &mut Translator<'_>, ty: Type, form: Form, from: Place) -> Result<Parts> {
    match form {
        Form::Scalar { bits } if ty.is_int() && bits != ty.bits() => {
            let whole = t.load(Type::int(bits), from.address, from.memory, Flags::empty())?;
            Ok(t.resize(&whole, bits, ty.bits(), Extend::Any))
        }
        _ => t.load(ty, from.address, from.memory, Flags::empty()),
    }
}

fn send(t: &mut Translator<'_>, passed: &Passed, form: Form, to: Place) -> Result<()> {
    let Passed { ty, attributes, ref parts } = *passed;
    match form {
        Form::Bytes { size, .. } if attributes.flags.contains(ParamFlags::BYVAL) => {
            let align = attributes.align.unwrap_or_else(|| t.types().align(attributes.pointee).trailing_zeros() as u8);
            let memory = Memory { space: ty.address_space(), ..Memory::plain(0, align) };
            copy(t.f, to, Place { address: parts[0], memory }, size);
            Ok(())
        }
        Form::Scalar { bits } if ty.is_int() && bits != ty.bits() => {
            let extend = if attributes.flags.contains(ParamFlags::SIGNEXT) { Extend::Sign } else { Extend::Zero };
            let whole = t.resize(parts, ty.bits(), bits, extend);
            t.store(Type::int(bits), &whole, to.address, to.memory, Flags::empty())
        }
        _ => t.store(ty, parts, to.address, to.memory, Flags::empty()),
    }
}

pub fn lower_entry(t: &mut Translator<'_>, subtarget: &Subtarget, parameters: &mut [Passed]) -> Result<()> {
    let kernel = is_kernel(t.header);
    if !kernel {
        check_convention(t.header.convention)?;
    } else if t.types().is_variadic(t.signature) {
        return unsupported("a variadic kernel");
    }
    t.f.emit(ENTRY, &[]);
    let by_value = |parameter: &Passed| parameter.attributes.flags.contains(ParamFlags::BYVAL);
    // Reading in place relies on the inference of address spaces.
    let in_place = match t.optimizes() && parameters.iter().any(by_value) {
        true => by_value::read_in_place(t.scope, parameters.len(), kernel),
        false => Vec::new(),
    };
    let (module, id) = (t.scope.module, t.function());
    let is_image = |index: u32| kernel && image::of_parameter(module, id, index as usize).is_some();
    for (index, parameter) in (0..).zip(parameters.iter_mut()) {
        let form = Form::of(t.types(), parameter.ty, parameter.attributes, kernel)?;
        let from = Parameter::Formal(index).place(t, form);
        parameter.parts = match form {
            Form::Bytes { size, align } if by_value(parameter) => {
                let own_space = parameter.ty.address_space();
                if !matches!(own_space, space::GENERIC | space::LOCAL) {
                    return unsupported(format_args!("a byval parameter in address space {own_space}"));
                }
                // The hardware cannot read a tensor map from a copy in the frame.
                let keeps_address = kernel
                    && subtarget.sm >= PARAMETER_WINDOW.0
                    && parameter.attributes.flags.contains(ParamFlags::GRID_CONSTANT);
                let is_in_place = keeps_address || in_place.get(index as usize) == Some(&true);
                let address = if own_space == space::GENERIC && is_in_place {
                    t.cast_space(from.address, space::PARAM, space::GENERIC)
                } else {
                    let align = align.max(parameter.attributes.align.unwrap_or(0));
                    let address = t.frame_object(size, align);
                    copy(t.f, Place { address, memory: Memory::plain(0, align) }, from, size);
                    t.cast_space(address, space::GENERIC, own_space)
                };
                Parts::from_slice(&[address])
            }
            _ if subtarget.opencl && parameter.ty == Type::I64 && is_image(index) => {
                let code = Parameter::Formal(index).encode();
                Parts::from_slice(&[t.f.build(PARAMETER, Type::I64, ops![code])])
            }
            _ => receive(t, parameter.ty, form, from)?,
        };
    }
    if t.types().is_variadic(t.signature) {
        let form = Form::of(t.types(), Type::PTR, Default::default(), false)?;
        let from = Parameter::Formal(parameters.len() as u32).place(t, form);
        t.variadic_state = receive(t, Type::PTR, form, from)?;
    }
    Ok(())
}

pub fn lower_return(t: &mut Translator<'_>, result: &Passed) -> Result<()> {
    // Nothing can read what a kernel returns.
    if let Some(form) = Form::of_result(t.types(), result.ty, result.attributes)?.filter(|_| !is_kernel(t.header)) {
        let to = Parameter::Result.place(t, form);
        send(t, result, form, to)?;
    }
    t.f.emit(RET, ops![]);
    Ok(())
}

/// A `va_list` is a pointer into the buffer in which the caller has packed the unnamed arguments.
pub fn start_list(t: &mut Translator<'_>, list: Reg) -> Result<()> {
    let Some(&buffer) = t.variadic_state.first() else {
        return unsupported("va_start in a function that is not variadic");
    };
    let bytes = t.f.ty(buffer).bits() / 8;
    t.f.store(buffer, list, Memory::plain(bytes, bytes.trailing_zeros() as u8));
    Ok(())
}
