//! Lowers the target's intrinsics, mostly to instructions of the table on generic registers.

use tercet_amdgpu_isa::{Features, Generation, Modifier, Op, Slot, Traits, op};
use tercet_codegen::{Extend, Parts, Passed, Translator, unsupported};
use tercet_ir::{
    Access, Error, FloatPredicate, IntPredicate, Ordering, ParamAttributes, Result, RmwOp, SyncScope, Type,
};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Reg, ops};

use super::intrinsic_table::{Kind, kind};
use super::{across_lanes, buffer, clock, direct, image, math, matrix, wrap};
use crate::Amdgpu;
use crate::abi::inputs::{Input, item_id};
use crate::abi::{self, Words, from_words, to_words};

use crate::passes::waits::Counters;
use crate::pseudo::*;
use crate::subtarget::{Subtarget, largest_group};

/// The number of the work-group's own barrier on gfx12.
const WORK_GROUP: i32 = -1;

pub fn wrong_types<T>() -> Result<T> {
    Err(Error::new("the operands of this intrinsic have the wrong types"))
}

pub fn require(subtarget: &Subtarget, op: Op) -> Result<()> {
    match subtarget.has(op) {
        true => Ok(()),
        false => Err(Error::new(format!(
            "{} has no {}, which this intrinsic needs",
            subtarget.isa.processor.name(),
            op.row().name().to_lowercase()
        ))),
    }
}

/// The bits of a value, packed into words.
pub fn exact_words(t: &mut Translator<'_>, value: &Passed) -> Result<Words> {
    let ty = t.without_pointers(value.ty);
    if ty.is_compound() {
        return wrong_types();
    }
    if ty.element_bits() >= 16 {
        return to_words(t, value);
    }
    let parts = t.pack(ty, &value.parts)?;
    to_words(t, &Passed { ty: Type::int(ty.bits()), attributes: ParamAttributes::default(), parts })
}

pub fn from_exact_words(t: &mut Translator<'_>, ty: Type, words: &[Reg]) -> Result<Parts> {
    let ty = t.without_pointers(ty);
    if ty.element_bits() >= 16 {
        return from_words(t, ty, ParamAttributes::default(), words);
    }
    let bits = from_words(t, Type::int(ty.bits()), ParamAttributes::default(), words)?;
    t.unpack(ty, bits)
}

pub fn tuple_type(words: usize) -> Type {
    if words == 1 { Type::I32 } else { Type::vector(Type::I32, words as u32) }
}

pub fn join(t: &mut Translator<'_>, words: &[Reg]) -> Reg {
    if let [only] = words {
        *only
    } else {
        t.f.build_from(REG_SEQUENCE, tuple_type(words.len()), words.iter().map(|&word| word.into()))
    }
}

pub fn split(t: &mut Translator<'_>, tuple: Reg) -> Words {
    if t.f.ty(tuple) == Type::I32 {
        return Words::from_slice(&[tuple]);
    }
    let words: Words = (0..t.f.ty(tuple).bits() / 32).map(|_| t.f.new_reg(Type::I32)).collect();
    let operands: Vec<_> = words.iter().map(|&word| tercet_mir::Operand::def(word)).chain([tuple.into()]).collect();
    t.f.emit(REG_SPLIT, &operands);
    words
}

pub fn constant(t: &Translator<'_>, argument: &Passed) -> Result<i32> {
    let value = argument.parts.first().and_then(|&part| t.f.constant_value(part));
    value.map_or_else(|| Err(Error::new("an operand of this intrinsic must be a constant")), |value| Ok(value as i32))
}

pub fn word(t: &mut Translator<'_>, argument: &Passed) -> Result<Reg> {
    if argument.ty.is_int() {
        Ok(t.resize(&argument.parts, argument.ty.bits(), 32, Extend::Zero)[0])
    } else {
        wrong_types()
    }
}

pub fn lower(
    t: &mut Translator<'_>,
    target: &Amdgpu,
    number: u16,
    result: Type,
    arguments: &[Passed],
) -> Result<Parts> {
    let (subtarget, kernel) = (&target.subtarget, abi::is_entry(t.header));
    let call = |kind, op, roles| direct::Call { kind, op, roles, result, arguments };
    let value = match kind(number) {
        Kind::Math(math) => return math::lower(t, subtarget, math, result, arguments),
        Kind::Buffer(form) => return buffer::lower(t, subtarget, form, result, arguments),
        Kind::Image(form) => return image::lower(t, subtarget, form, result, arguments),
        Kind::Reduce(opcode) => return super::reduce::lower(t, subtarget, opcode, &arguments[0]),
        Kind::Atomic(operation) => return atomic(t, operation, &arguments[0], &arguments[1]),
        Kind::ActiveLanes => return Ok(arguments[0].parts.clone()),
        Kind::MakeResource => return buffer::make_resource(t, result, arguments),
        Kind::Matrix(op) => return matrix::lower(t, subtarget, op, result, arguments),
        kind @ (Kind::FirstLane | Kind::ReadLane | Kind::WriteLane | Kind::Permute(_) | Kind::Dpp | Kind::Dpp8) => {
            return across_lanes::lower(t, subtarget, kind, result, arguments);
        }
        Kind::Swap(op) => return across_lanes::swap(t, subtarget, op, result, arguments),
        Kind::Transposed(op) => return across_lanes::load_transposed(t, subtarget, op, result, &arguments[0]),
        Kind::Pure(ops) => {
            let bits = arguments[0].ty.bits();
            let op = ops.iter().find(|op| op.row().type_of(Slot::Src0).bits(64) == bits);
            return direct::lower(t, subtarget, call(G_PURE, *op.unwrap_or(&ops[0]), &[]));
        }
        Kind::Arranged(op, roles) => {
            let kind = if op.row().is(Traits::CONVERGENT) { G_CONVERGENT } else { G_PURE };
            return direct::lower(t, subtarget, call(kind, op, roles));
        }
        Kind::Convergent(op) => return direct::lower(t, subtarget, call(G_CONVERGENT, op, &[])),
        Kind::Effect(Op::S_BARRIER_SIGNAL) if constant(t, &arguments[0])? != WORK_GROUP => {
            return unsupported("a barrier other than the work-group's");
        }
        Kind::Effect(op @ (Op::S_MEMTIME | Op::S_MEMREALTIME)) if subtarget.generation() >= Generation::Gfx11 => {
            clock::read(t, subtarget, op)
        }
        Kind::Effect(op) => return direct::lower(t, subtarget, call(G_EFFECT, op, &[])),
        Kind::Input(Input::Arguments) if !kernel => t.f.constant(Type::I64, 0),
        Kind::Input(Input::WaveId) if !subtarget.supports(Features::GROUP_IDS_IN_TTMP) => {
            return unsupported("llvm.amdgcn.wave.id before gfx12");
        }
        Kind::Input(input) => input.value(t.f),
        Kind::ItemId(axis) => {
            let bits = largest_group(t.scope.module.attributes(t.header)).next_power_of_two().ilog2();
            item_id(t.f, subtarget, kernel, axis, bits.max(1))
        }
        Kind::HiddenArguments => abi::hidden_arguments(t, subtarget),
        Kind::WaveSize => t.f.constant(Type::I32, subtarget.isa.wave_size.into()),
        Kind::StaticLds => {
            let own = t
                .scope
                .module
                .globals
                .iter()
                .position(|global| global.function().is_some_and(|header| std::ptr::eq(header, t.header)));
            let Some(own) = own.filter(|_| kernel) else {
                return unsupported("llvm.amdgcn.groupstaticsize outside a kernel");
            };
            t.f.constant(Type::I32, target.lds.of(tercet_ir::GlobalId(own as u32)).bytes.into())
        }
        Kind::IsIn(space) if t.f.ty(arguments[0].parts[0]) == Type::I64 => {
            let (high, aperture) =
                (super::convert::halves(t.f, arguments[0].parts[0])[1], t.f.build(G_APERTURE, Type::I32, ops![space]));
            t.f.compare(IntPredicate::Eq, high, aperture)
        }
        Kind::Ballot if arguments[0].ty == Type::I1 => ballot(t, subtarget, arguments[0].parts[0], result),
        Kind::Compare => {
            let holds = comparison(t, arguments)?;
            ballot(t, subtarget, holds, result)
        }
        Kind::InverseBallot => {
            let bits =
                t.resize(&arguments[0].parts, arguments[0].ty.bits(), subtarget.isa.wave_size.into(), Extend::Zero);
            t.f.build(G_OWN_BIT, Type::I1, ops![bits[0]])
        }
        Kind::WaveSync(op) => {
            require(subtarget, op)?;
            let (count, resource) = (word(t, &arguments[0])?, word(t, &arguments[1])?);
            // Where tuples start at even registers, the count must too.
            let count = if subtarget.supports(Features::UNIFIED_REGISTERS) { join(t, &[count; 2]) } else { count };
            let m0 = t.f.binary_with(G_SHL, resource, 16);
            wrap(t.f, G_EFFECT, op.first_opcode(), None, &[count, m0], &[])
        }
        Kind::Swizzle => {
            let (value, pattern) = (word(t, &arguments[0])?, constant(t, &arguments[1])? & 0xffff);
            wrap(t.f, G_CONVERGENT, op::DS_SWIZZLE_B32, Some(Type::I32), &[value], &[(Modifier::Offset, pattern)])
        }
        Kind::PointerMask if result.is_pointer() && t.is_fat(result) => {
            let (offset, mask) = (t.offset_of(&arguments[0].parts), word(t, &arguments[1])?);
            let masked = t.f.binary(G_AND, offset, mask);
            return Ok(t.with_offset(&arguments[0].parts, masked));
        }
        Kind::PointerMask if result.is_pointer() && arguments[0].parts.len() == 1 => {
            let (pointer, mask) = (arguments[0].parts[0], &arguments[1]);
            let mask = t.resize(&mask.parts, mask.ty.bits(), t.f.ty(pointer).bits(), Extend::Zero)[0];
            t.f.binary(G_AND, pointer, mask)
        }
        Kind::Stack if arguments.is_empty() => t.f.build(G_STACKSAVE, Type::I32, &[]),
        Kind::Stack if t.f.ty(arguments[0].parts[0]) == Type::I32 => {
            t.f.frame.has_dynamic_size = true;
            t.f.emit(G_STACKRESTORE, ops![arguments[0].parts[0]]);
            Reg::NONE
        }
        kind @ (Kind::Barrier | Kind::SchedulingBarrier | Kind::AwaitLoads | Kind::Trap | Kind::Ignored) => {
            statement(t, subtarget, kind);
            Reg::NONE
        }
        _ => return wrong_types(),
    };
    let parts: Parts = (value != Reg::NONE).then_some(value).into_iter().collect();
    if t.part_types(result)?.into_iter().eq(parts.iter().map(|&part| t.f.ty(part))) { Ok(parts) } else { wrong_types() }
}

/// No ordering or scope that these intrinsics can ask for is stronger.
fn atomic(t: &mut Translator<'_>, operation: RmwOp, pointer: &Passed, value: &Passed) -> Result<Parts> {
    let (space, bytes) = (pointer.ty.address_space(), value.ty.bits() / 8);
    if !crate::space::exists(space) || pointer.parts.len() != 1 || !matches!(bytes, 4 | 8) {
        return wrong_types();
    }
    let access = Access { align: bytes.ilog2() as u8, ordering: Ordering::SeqCst, scope: SyncScope::Device };
    t.atomic_update(
        operation,
        value.ty,
        pointer.parts[0],
        Memory { space, access, ..Memory::plain(bytes, 0) },
        &value.parts,
    )
}

fn statement(t: &mut Translator<'_>, subtarget: &Subtarget, kind: Kind) {
    let is_one_wave = || largest_group(t.scope.module.attributes(t.header)) <= subtarget.isa.wave_size.into();
    match kind {
        Kind::Barrier if !is_one_wave() && !subtarget.has(Op::S_BARRIER) => {
            let barrier = t.f.constant(Type::I32, WORK_GROUP.into());
            wrap(t.f, G_EFFECT, op::S_BARRIER_SIGNAL, None, &[barrier], &[]);
            wrap(t.f, G_EFFECT, op::S_BARRIER_WAIT, None, &[], &[(Modifier::Immediate, WORK_GROUP & 0xffff)]);
        }
        Kind::Barrier if !is_one_wave() => {
            // Older processors cannot take a memory fault while a wave stands at a barrier.
            if subtarget.generation() < Generation::Gfx90a {
                t.f.emit(WAIT, ops![Counters::ALL.0]);
            }
            wrap(t.f, G_EFFECT, op::S_BARRIER, None, &[], &[]);
        }
        Kind::Barrier | Kind::SchedulingBarrier => _ = t.f.emit(SCHED_BARRIER, ops![0]),
        Kind::AwaitLoads => _ = t.f.emit(WAIT, ops![Counters::LOADS.0]),
        Kind::Trap => _ = t.f.emit(G_TRAP, &[]),
        _ => {}
    }
}

fn ballot(t: &mut Translator<'_>, subtarget: &Subtarget, condition: Reg, result: Type) -> Reg {
    let lanes = u32::from(subtarget.isa.wave_size);
    let bits = t.f.build(G_BALLOT, Type::int(lanes), ops![condition]);
    t.resize(&[bits], lanes, result.bits(), Extend::Zero)[0]
}

fn comparison(t: &mut Translator<'_>, arguments: &[Passed]) -> Result<Reg> {
    let (ty, predicate) = (t.without_pointers(arguments[0].ty), constant(t, &arguments[2])?);
    let [left, right] = [0, 1].map(|index| arguments[index].parts[0]);
    match IntPredicate::ALL.get((predicate as usize).wrapping_sub(32)) {
        Some(&predicate) if ty.is_int() && ty.bits() <= 64 => {
            let extend = if predicate.is_signed() { Extend::Sign } else { Extend::Zero };
            let [left, right] = [left, right]
                .map(|side| t.resize_register(side, ty.bits(), ty.bits().max(32).next_power_of_two(), extend));
            Ok(t.f.compare(predicate, left, right))
        }
        None if matches!(ty, Type::HALF | Type::FLOAT | Type::DOUBLE) && (1..15).contains(&predicate) => {
            let [left, right] =
                [left, right].map(|side| if ty == Type::HALF { t.f.convert(G_FPEXT, Type::FLOAT, side) } else { side });
            Ok(t.f.build(G_FCMP, Type::I1, ops![FloatPredicate(predicate as u8), left, right]))
        }
        // The result is poison.
        _ => Ok(t.f.constant(Type::I1, 0)),
    }
}
