//! The AAPCS64 calling convention, as it applies to IR that a front end has already lowered.

pub mod assembly;
mod assign;
mod variadic;

use smallvec::SmallVec;
use tercet_aarch64_isa::op::{BL, BLR};
use tercet_aarch64_isa::reg::x;
use tercet_codegen::{CallSite, Callee, Extend, Parts, Passed, Translator, unsupported};
use tercet_ir::{CallingConvention, CompoundKind, Flags, ParamFlags, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Operand, PhysReg, Reg, SymbolUse, ops};

use self::assign::{Assigner, Place, Placed};
pub use self::variadic::start_list;
use crate::pseudo::{self, modifier};

/// Holds the address of a result in memory.
const RESULT_ADDRESS: PhysReg = x(8);
/// Holds the target of an indirect tail call: no argument uses it, and no epilogue restores it.
const TAIL_TARGET: PhysReg = x(17);

fn check_convention(convention: CallingConvention) -> Result<()> {
    match convention {
        CallingConvention::C | CallingConvention::FAST | CallingConvention::COLD => Ok(()),
        CallingConvention(number) => unsupported(format_args!("the calling convention cc{number}")),
    }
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
    check_convention(t.header.convention)?;
    let (mut assigner, mut places, mut ends) =
        (Assigner::default(), SmallVec::<[Placed; 4]>::new(), SmallVec::<[usize; 8]>::new());
    for parameter in parameters.iter() {
        assigner.assign(t, parameter.ty, parameter.attributes, &mut places)?;
        ends.push(places.len());
    }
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
    let is_variadic = t.types().compound_kind(t.signature) == Some(CompoundKind::Function { variadic: true });
    let unnamed: SmallVec<[Reg; 16]> = variadic::unnamed_registers(&assigner)
        .filter(|_| is_variadic)
        .map(|(ty, register)| arrive(t, ty, register))
        .collect();
    t.f.emit(ENTRY, &entry);
    t.f.frame.incoming_bytes = assigner.stack_bytes;
    let mut start = 0;
    for (parameter, end) in parameters.iter_mut().zip(ends) {
        for index in start..end {
            let Placed { ty, place } = places[index];
            let value = match place {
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
    t.f.emit(pseudo::RET_ReallyLR, &operands);
    Ok(())
}

pub fn lower_call(t: &mut Translator<'_>, call: &CallSite<'_>) -> Result<Option<Parts>> {
    check_convention(call.convention)?;
    let (mut assigner, mut places) = (Assigner::default(), SmallVec::<[Placed; 4]>::new());
    let mut operands = SmallVec::<[Operand; 12]>::from_slice(&[Operand::Imm(0), Operand::Clobbers(0)]);
    let mut in_memory = SmallVec::<[(Reg, Place); 4]>::new();
    for argument in call.arguments {
        places.clear();
        assigner.assign(t, argument.ty, argument.attributes, &mut places)?;
        for (placed, &part) in places.iter().zip(&argument.parts) {
            let value = send(t, argument, part);
            match placed.place {
                Place::Register(register) => operands.push(Operand::fixed_use(value, register)),
                place => in_memory.push((value, place)),
            }
        }
    }
    let results = result_places(t, call.result)?;
    let is_weak = |callee| matches!(callee, tercet_object::Target::Symbol(index) if t.scope.module.globals[index as usize].linkage == tercet_ir::Linkage::ExternWeak);
    // The linker turns a call to a missing weak function into a no-op, which would be wrong for a jump.
    let may_jump = !matches!(call.callee, Callee::Direct(callee) if is_weak(callee));
    // Parameters have left the stack on entry, so arguments can take their places. A copy might overlap its source.
    let fits = assigner.stack_bytes <= t.f.frame.incoming_bytes
        && in_memory.iter().all(|argument| matches!(argument.1, Place::Stack { .. }));
    let is_tail = call.may_be_tail && may_jump && fits && results.is_some() && t.result_address.is_none();
    let opcodes = if is_tail { [pseudo::TCRETURNdi, pseudo::TCRETURNri] } else { [BL, BLR] };
    operands[0] = match call.callee {
        Callee::Direct(target) => t.f.symbol_operand(SymbolUse { target, offset: 0 }, modifier::WHOLE),
        Callee::Indirect(address) if is_tail => {
            Operand::Virtual { role: tercet_mir::Role::empty(), fixed: TAIL_TARGET, reg: address }
        }
        Callee::Indirect(address) => address.into(),
    };
    let opcode = opcodes[usize::from(matches!(call.callee, Callee::Indirect(_)))];
    if !in_memory.is_empty() {
        let own_area = is_tail.then(|| t.f.frame.add_incoming(0, assigner.stack_bytes));
        let area = match own_area {
            Some(slot) => t.f.slot_address(Type::I64, slot, 0),
            None => t.f.build(G_OUTGOING_ARGUMENTS, Type::I64, ops![]),
        };
        store_arguments(t, area, &in_memory)?;
    }
    if is_tail {
        t.f.emit(opcode, &operands);
        return Ok(None);
    }
    t.f.frame.has_calls = true;
    t.f.frame.outgoing_bytes = t.f.frame.outgoing_bytes.max(assigner.stack_bytes.next_multiple_of(16));
    let Some(results) = results else {
        claim_result_address(&assigner)?;
        let space = t.frame_object(
            t.types().size(call.result).unwrap_or(0),
            t.types().align(call.result).trailing_zeros() as u8,
        );
        operands.push(Operand::fixed_use(space, RESULT_ADDRESS));
        t.f.emit(opcode, &operands);
        return t.load(call.result, space, Memory::plain(0, 0), Flags::empty()).map(Some);
    };
    let arrived: Parts = results.iter().map(|placed| t.f.new_reg(travel_type(placed.ty))).collect();
    operands.extend(
        results.iter().zip(&arrived).filter_map(|(placed, &reg)| Some(Operand::fixed_def(reg, placed.register()?))),
    );
    t.f.emit(opcode, &operands);
    Ok(Some(
        results
            .iter()
            .zip(arrived)
            .map(|(placed, reg)| receive(t, (call.result, call.result_attributes.flags), placed.ty, reg))
            .collect(),
    ))
}

fn store_arguments(t: &mut Translator<'_>, area: Reg, arguments: &[(Reg, Place)]) -> Result<()> {
    for &(value, place) in arguments {
        match place {
            Place::Copy { offset, bytes } => {
                let address = t.f.offset_address(area, offset as i64);
                t.copy(address, value, bytes)?;
            }
            Place::Stack { offset, bytes } => {
                let address = t.f.offset_address(area, offset as i64);
                t.f.store(value, address, Memory::plain(bytes as u32, offset.trailing_zeros().min(4) as u8));
            }
            Place::Register(_) => {}
        }
    }
    Ok(())
}
