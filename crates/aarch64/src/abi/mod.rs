//! The AAPCS64 calling convention, as it applies to IR that a front end has already lowered.

pub mod assembly;
mod assign;
mod call;
pub mod convention;
pub mod odd_vectors;
mod variadic;

use smallvec::SmallVec;
use tercet_aarch64_isa::reg::x;
use tercet_codegen::{Extend, Passed, Translator, unsupported};
use tercet_ir::{Flags, ParamAttributes, ParamFlags, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Operand, PhysReg, Reg, Slot, SlotKind, ops};

use self::assign::{Assigner, Place, Placed};
pub use self::call::{call_routine, lower_call};
use self::convention::{Convention, SWIFT_ERROR};
pub use self::variadic::start_list;
use crate::pseudo;

/// Holds the address of a result in memory.
const RESULT_ADDRESS: PhysReg = x(8);
/// A `swifterror` parameter points to this local, whose contents arrive and leave in a register.
const ERROR_SLOT: Slot = Slot(0);

fn own_parameters<'a>(t: &Translator<'a>) -> impl Iterator<Item = ParamAttributes> + use<'a> {
    t.scope.module.parameter_attributes[t.header.parameters.range()].iter().copied()
}

fn own_convention(t: &Translator<'_>) -> Result<Convention> {
    Convention::new(t.header.convention, own_parameters(t), t.types().is_variadic(t.signature))
}

fn is_error(attributes: ParamAttributes) -> bool {
    attributes.flags.contains(ParamFlags::SWIFTERROR)
}

fn check_stack(assigner: &Assigner) -> Result<()> {
    if assigner.convention.pops_arguments() && assigner.stack_bytes > 0 {
        return unsupported("tailcc or swifttailcc with arguments on the stack");
    }
    Ok(())
}

/// Where the parts of a result go, or `None` if it does not fit in registers.
fn result_places(t: &Translator<'_>, ty: Type) -> Result<Option<SmallVec<[Placed; 4]>>> {
    let mut places = SmallVec::new();
    Assigner { is_result: true, ..Assigner::default() }.assign(t, ty, Default::default(), &mut places)?;
    Ok(places.iter().all(|placed| matches!(placed.place, Place::Register(_))).then_some(places))
}

fn claim_result_address(assigner: &Assigner) -> Result<()> {
    if assigner.special[0] { unsupported("an sret parameter beside a result that goes in memory") } else { Ok(()) }
}

/// The type in which a part travels: an `i1` is a byte.
fn travel_type(part: Type) -> Type {
    if part == Type::I1 { Type::I32 } else { part }
}

/// Makes a part ready to leave, extended as its attributes say.
#[inline]
fn send(t: &mut Translator<'_>, passed: &Passed, part: Reg) -> Reg {
    let flags = passed.attributes.flags;
    let extend = if flags.contains(ParamFlags::SIGNEXT) { Extend::Sign } else { Extend::Zero };
    if t.f.ty(part) == Type::I1 {
        t.resize_register(part, 1, 32, extend)
    } else if flags.intersects(ParamFlags::SIGNEXT | ParamFlags::ZEROEXT) && passed.ty.is_int() && passed.ty.bits() < 64
    {
        t.extend_within(part, passed.ty.bits(), extend)
    } else {
        part
    }
}

/// The part that a register brings, for a value of type `ty`.
#[inline]
fn receive(t: &mut Translator<'_>, (ty, flags): (Type, ParamFlags), part: Type, arrived: Reg) -> Reg {
    if part == Type::I1 {
        t.f.convert(G_TRUNC, part, arrived)
    } else if flags.contains(ParamFlags::ZEROEXT) && ty.is_int() && ty.bits() < 32 {
        t.f.build(G_ASSERT_ZEXT, part, ops![arrived, ty.bits()])
    } else {
        arrived
    }
}

pub fn lower_entry(t: &mut Translator<'_>, parameters: &mut [Passed]) -> Result<()> {
    if own_parameters(t).any(is_error) {
        let slot = t.f.frame.add(SlotKind::Local, 8, 3);
        debug_assert_eq!(slot, ERROR_SLOT);
    }
    let mut assigner = Assigner { convention: own_convention(t)?, ..Assigner::default() };
    let (mut places, mut ends) = (SmallVec::<[Placed; 4]>::new(), SmallVec::<[usize; 8]>::new());
    for parameter in parameters.iter() {
        assigner.assign(t, parameter.ty, parameter.attributes, &mut places)?;
        ends.push(places.len());
    }
    check_stack(&assigner)?;
    let mut entry = SmallVec::<[Operand; 8]>::new();
    let mut arrive = |t: &mut Translator<'_>, ty, register| {
        let reg = t.f.new_reg(travel_type(ty));
        entry.push(Operand::fixed_def(reg, register));
        reg
    };
    let arrived: SmallVec<[Reg; 8]> = places
        .iter()
        .map(|placed| placed.register().map_or(Reg::NONE, |register| arrive(t, placed.ty, register)))
        .collect();
    if result_places(t, t.types().members(t.signature)[0])?.is_none() {
        claim_result_address(&assigner)?;
        t.result_address = Some(arrive(t, Type::I64, RESULT_ADDRESS));
    }
    let is_variadic = t.types().is_variadic(t.signature);
    let unnamed: SmallVec<[Reg; 16]> = variadic::unnamed_registers(&assigner)
        .filter(|_| is_variadic)
        .map(|(ty, register)| arrive(t, ty, register))
        .collect();
    let has_spare_address = is_variadic && !assigner.special[0] && t.result_address.is_none();
    let spare_address = has_spare_address.then(|| arrive(t, Type::I64, RESULT_ADDRESS));
    t.f.emit(ENTRY, &entry);
    t.f.frame.incoming_bytes = assigner.stack_bytes;
    let mut start = 0;
    for (parameter, end) in parameters.iter_mut().zip(ends) {
        for index in start..end {
            let Placed { ty, place } = places[index];
            let value = match place {
                Place::Register(SWIFT_ERROR) if is_error(parameter.attributes) => {
                    let address = t.f.slot_address(Type::I64, ERROR_SLOT, 0);
                    t.f.store(arrived[index], address, Memory::plain(8, 3));
                    address
                }
                Place::Register(_) => arrived[index],
                Place::Stack { offset, bytes } | Place::Copy { offset, bytes } => {
                    let slot = t.f.frame.add_incoming(offset, bytes);
                    let (address, memory) =
                        (t.f.slot_address(Type::I64, slot, 0), Memory::plain(bytes as u32, t.f.frame[slot].align));
                    if matches!(place, Place::Copy { .. }) {
                        address
                    } else {
                        t.f.load(travel_type(ty), address, memory)
                    }
                }
            };
            // On the stack, only the value's own bytes are sure to be written.
            let flags =
                if matches!(place, Place::Register(_)) { parameter.attributes.flags } else { ParamFlags::empty() };
            parameter.parts.push(receive(t, (parameter.ty, flags), ty, value));
        }
        start = end;
    }
    if is_variadic {
        variadic::save_registers(t, &assigner, &unnamed);
        t.variadic_state.extend(unnamed.into_iter().chain(spare_address));
    }
    Ok(())
}

pub fn lower_return(t: &mut Translator<'_>, result: &Passed) -> Result<()> {
    let mut operands = SmallVec::<[Operand; 4]>::new();
    if let Some(address) = t.result_address {
        t.store(result.ty, &result.parts, address, Memory::plain(0, 0), Flags::empty())?;
    }
    for (placed, &part) in result_places(t, result.ty)?.iter().flatten().zip(&result.parts) {
        operands.extend(placed.register().map(|register| Operand::fixed_use(send(t, result, part), register)));
    }
    if own_parameters(t).any(is_error) {
        let address = t.f.slot_address(Type::I64, ERROR_SLOT, 0);
        operands.push(Operand::fixed_use(t.f.load(Type::I64, address, Memory::plain(8, 3)), SWIFT_ERROR));
    }
    t.f.emit(pseudo::RET_ReallyLR, &operands);
    Ok(())
}
