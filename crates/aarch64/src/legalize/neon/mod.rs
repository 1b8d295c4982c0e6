//! The Advanced SIMD and cryptographic intrinsics, which become their instructions as they are translated.
//!
//! The instruction table says which register or constant each operand must be, so one routine checks and places the
//! arguments of nearly all of them.

mod idioms;
mod reduce;
mod structure;
mod table;

use smallvec::{SmallVec, smallvec};
use tercet_aarch64_isa::family::{self, Arrangement, Family};
use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::{self as isa, Class, Kind};
use tercet_codegen::{Extend, Parts, Passed, TargetIntrinsic, Translator};
use tercet_ir::{Error, Op, Result, Type};
use tercet_mir::generic::{G_BITCAST, G_CONCAT_VECTORS, G_EXTRACT_SUBVECTOR, G_EXTRACT_VECTOR_ELT};
use tercet_mir::{Function, Opcode, Operand, Reg, Role, ops};

pub use self::structure::list_of;
use self::table::{Form, GROUPS};
use crate::features::Features;
use crate::select::has_form;

/// `name` is without `llvm.`. The number holds the group, and below it a byte for the row.
pub fn find(name: &str) -> Option<TargetIntrinsic> {
    let name = name.strip_prefix("aarch64.")?;
    let within = |(group, (_, rows)): (usize, &(_, &[table::Row]))| {
        Some(group << 8 | rows.iter().position(|row| row.0 == name)?)
    };
    GROUPS.iter().enumerate().find_map(within).map(|number| TargetIntrinsic { number: number as u16, signature: "??*" })
}

/// Adds an instruction with one result. If it reads its result's register too, that is the first input.
pub fn build(f: &mut Function, opcode: Opcode, ty: Type, inputs: &[Operand]) -> Reg {
    let result = f.new_reg(ty);
    f.emit(opcode, &operands_of(opcode, result, inputs));
    result
}

pub fn operands_of(opcode: Opcode, result: Reg, inputs: &[Operand]) -> SmallVec<[Operand; 6]> {
    let mut operands: SmallVec<[Operand; 6]> =
        [Operand::def(result)].into_iter().chain(inputs.iter().copied()).collect();
    if isa::operand_kind(opcode, 1) == Some(Kind::Tied(0)) {
        operands[0] = Operand::with_role(result, Role::DEF | Role::TIED);
        operands[1] = Operand::with_role(inputs[0].reg(), Role::TIED);
    }
    operands
}

pub fn lower(t: &mut Translator<'_>, number: u16, result: Type, arguments: &[Passed]) -> Result<Parts> {
    let (mut needed, rows) = GROUPS[usize::from(number >> 8)];
    let (name, form) = rows[usize::from(number & 255)];
    let only_moves = matches!(form, Form::Load(..) | Form::Store(..) | Form::LoadLane(..) | Form::StoreLane(..));
    if !only_moves && [result, arguments[0].ty].iter().any(|ty| ty.element() == Type::HALF) {
        needed |= Features::FULLFP16;
    }
    Features::in_translation(t).require(needed, format_args!("llvm.aarch64.{name}"))?;
    let inputs = arguments.iter().map(|argument| register_type(t, argument.ty).map(|_| argument.parts[0]));
    let parts = inputs.collect::<Option<SmallVec<[Reg; 6]>>>().and_then(|inputs| match only_moves {
        true => structure::access(t, form, result, &inputs),
        false => compute(t, form, result, &inputs).map(|value| smallvec![value]),
    });
    parts.ok_or_else(|| Error::new(format!("llvm.aarch64.{name} has no form for these types and constants")))
}

/// The type of the register that holds a value as the instructions want it: a scalar, or a vector that fills it.
fn register_type(t: &Translator<'_>, ty: Type) -> Option<Type> {
    let ty = t.without_pointers(ty);
    let (part, count) = t.shape(ty).ok()?;
    (count == 1 && (part.bits() == ty.bits() || ty == Type::I16) && part != Type::FP128 && part != Type::I1)
        .then_some(part)
}

fn compute(t: &mut Translator<'_>, form: Form, result: Type, inputs: &[Reg]) -> Option<Reg> {
    let (ty, first) = (register_type(t, result)?, t.f.ty(inputs[0]));
    let member = |family: Family, ty: Type| family.at(Arrangement::of(ty));
    match (form, inputs) {
        (Form::Same(family), _) => apply(t, member(family, ty)?, ty, inputs),
        (Form::ByInput(family), _) => apply(t, member(family, first)?, ty, inputs),
        (Form::Fixed(opcode), _) => apply(t, opcode, ty, inputs),
        (Form::Generic(opcode, count), _) => {
            let fits = inputs.len() == count.into() && inputs.iter().all(|&input| t.f.ty(input) == ty);
            (fits && result != Type::I16 && has_form(opcode, ty, Features::in_translation(t)))
                .then(|| t.f.build_from(opcode, ty, inputs.iter().map(|&input| input.into())))
        }
        (Form::Shift(by_register, left, right), &[value, amount]) => {
            let bits = i64::from(ty.element_bits());
            // The scalar forms leave the other lanes undefined, which has made them zero.
            let first_only =
                t.f.pattern_value(amount).filter(|_| by_register.is_none()).and_then(|bits| i64::try_from(bits).ok());
            let by_constant = signed_constant(t.f, amount).or(first_only).and_then(|amount| {
                let family = if amount < 0 { right } else { left };
                Some((member(family.filter(|_| (-bits..bits).contains(&amount))?, ty)?, amount.abs()))
            });
            match by_constant {
                Some((opcode, amount)) => {
                    let amount = t.f.constant(Type::I32, amount);
                    apply(t, opcode, ty, &[value, amount])
                }
                None => apply(t, member(by_register?, ty)?, ty, inputs),
            }
        }
        (Form::WithLane(family), &[value, vector, lane]) if ty.is_vector() => {
            let lane = lane_number(t.f, lane, t.f.ty(vector)).filter(|_| t.f.ty(vector).element() == ty.element())?;
            let factor = t.f.build(member(family::DUP_LANE, ty)?, ty, ops![vector, lane]);
            apply(t, member(family, ty)?, ty, &[value, factor])
        }
        (Form::ToInteger(_, from_half), _) if first.is_float() && matches!(result, Type::I32 | Type::I64) => {
            let forms = [[FCVTNSUWHr, FCVTNSUXHr], [FCVTNSUWSr, FCVTNSUXSr], [FCVTNSUWDr, FCVTNSUXDr]];
            let like = forms[first.bits() as usize / 32][usize::from(ty == Type::I64)];
            apply(t, Opcode(like.0 - FCVTNSUWHr.0 + from_half.0), ty, inputs)
        }
        (Form::ToInteger(family, _), _) => apply(t, member(family, first)?, ty, inputs),
        (Form::Reduce(across, signed), &[vector]) if first.is_vector() => {
            let reduced = across.apply(t.f, vector)?;
            first_lane(t, reduced, ty, signed)
        }
        (Form::LongSum(signed), &[vector]) if first.is_vector() && first.element().is_int() => {
            let sum = reduce::long_sum(t.f, signed, vector)?;
            first_lane(t, sum, ty, signed)
        }
        (Form::Lookup(family, count), [before @ .., indices]) => {
            let opcode = member(family, ty).filter(|&opcode| isa::operand_count(opcode) + count == inputs.len() + 2)?;
            let (kept, table) = before.split_at(before.len() - count);
            let is_table = table.iter().all(|&vector| t.f.ty(vector) == Type::vector(Type::I8, 16));
            let table = is_table.then(|| list_of(t.f, table))?;
            apply(t, opcode, ty, &[kept, &[table, *indices]].concat())
        }
        (Form::ToBfloat, [low @ .., floats]) => to_bfloat(t, ty, low.first().copied(), *floats),
        _ => None,
    }
}

/// An integer constant, or the one in every lane of a vector.
pub fn signed_constant(f: &Function, reg: Reg) -> Option<i64> {
    let (Some(bits), ty) = (f.pattern_value(reg), f.ty(reg)) else { return f.constant_value(reg) };
    let spare = 64u32.checked_sub(ty.element_bits())?;
    let lane = |index: u32| ((bits >> (index * ty.element_bits())) as i64) << spare >> spare;
    (1..ty.lanes()).all(|index| lane(index) == lane(0)).then(|| lane(0))
}

fn lane_number(f: &Function, number: Reg, vector: Type) -> Option<i32> {
    f.constant_value(number).filter(|lane| (0..vector.lanes().into()).contains(lane)).map(|lane| lane as i32)
}

/// The type in which a value of type `ty` is a register operand. Integers go through the vector registers as floats.
fn operand_type(opcode: Opcode, index: usize, ty: Type) -> Option<Type> {
    let (bits, is_general) = match isa::operand_class(opcode, index)?.class {
        Class::W => (32, true),
        Class::X => (64, true),
        Class::B => (8, false),
        Class::H => (16, false),
        Class::S => (32, false),
        Class::D => (64, false),
        Class::Q => (128, false),
    };
    if ty.is_int() && !is_general {
        return (bits <= ty.bits()).then_some(if ty == Type::I64 { Type::DOUBLE } else { Type::FLOAT });
    }
    (bits == ty.bits() && is_general == ty.is_int()).then_some(ty)
}

/// The instruction on these inputs, if they suit its operands.
fn apply(t: &mut Translator<'_>, opcode: Opcode, result: Type, inputs: &[Reg]) -> Option<Reg> {
    let held = operand_type(opcode, 0, result).filter(|_| isa::operand_count(opcode) == 1 + inputs.len())?;
    let mut operands = SmallVec::<[Operand; 5]>::new();
    for (index, &input) in (1..).zip(inputs) {
        let range = match isa::operand_kind(opcode, index)? {
            Kind::Number { min, max } => min..=max,
            Kind::Lane(count) => 0..=i32::from(count) - 1,
            _ => {
                let ty = operand_type(opcode, index, t.f.ty(input))?;
                operands.push(t.reinterpret(ty, input).into());
                continue;
            }
        };
        operands.push(i32::try_from(t.f.constant_value(input)?).ok().filter(|number| range.contains(number))?.into());
    }
    let value = build(t.f, opcode, held, &operands);
    Some(if held == result { value } else { t.f.convert(G_BITCAST, result, value) })
}

fn first_lane(t: &mut Translator<'_>, vector: Reg, result: Type, signed: bool) -> Option<Reg> {
    let lane = t.f.ty(vector).element();
    if result != if lane.is_int() { t.container(lane.bits()) } else { lane } {
        return None;
    }
    let value = t.f.build(G_EXTRACT_VECTOR_ELT, result, ops![vector, 0]);
    Some(t.extend_within(value, lane.bits(), if signed { Extend::Sign } else { Extend::Any }))
}

/// A vector goes above the low half of `below`, or else below zeros.
fn to_bfloat(t: &mut Translator<'_>, result: Type, below: Option<Reg>, floats: Reg) -> Option<Reg> {
    let (from, whole) = (t.f.ty(floats), Type::vector(Type::BFLOAT, 8));
    let fits = [(Type::FLOAT, Type::BFLOAT), (Type::vector(Type::FLOAT, 4), whole)].contains(&(from, result));
    if !fits || below.is_some_and(|below| t.f.ty(below) != whole) {
        return None;
    }
    let half = from.with_element(Type::BFLOAT);
    let narrow = t.converted(Op::FpTrunc, from, half, &[floats]).ok()?[0];
    let (low, high) = match below {
        _ if half == result => return Some(narrow),
        Some(below) => (t.f.build(G_EXTRACT_SUBVECTOR, half, ops![below, 0]), narrow),
        None => (narrow, t.f.bit_pattern(half, 0)),
    };
    Some(t.f.build(G_CONCAT_VECTORS, whole, ops![low, high]))
}
