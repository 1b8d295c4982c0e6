//! The instructions whose results follow from their operands alone.

use tercet_ir::{Flags, Inst, Op, RmwOp, Type, Types};

use super::memory::Memory;
use super::value::{Lane, POISON, Value, lane_count, members, regroup, scalar, signed};
use super::{Result, float, integer, invalid};

#[derive(Clone, Copy)]
pub struct Operand<'v> {
    pub ty: Type,
    pub lanes: &'v [Lane],
}

impl Operand<'_> {
    /// A scalar stands for itself in every lane.
    pub fn lane(&self, index: usize) -> Lane {
        self.lanes[if self.ty.is_vector() { index } else { 0 }]
    }

    pub fn width(&self) -> u32 {
        self.ty.element_bits()
    }
}

pub fn each_lane(ty: Type, lane: impl FnMut(usize) -> Result<Lane>) -> Result<Value> {
    let mut lane = lane;
    if ty.is_vector() { (0..ty.lanes() as usize).map(lane).collect() } else { lane(0).map(scalar) }
}

pub fn compute(types: Types<'_>, memory: &Memory, inst: &Inst, operands: &[Operand<'_>]) -> Result<Value> {
    let (ty, first) = (inst.ty, operands[0]);
    let index = |operand: &Operand<'_>| operand.lanes[0].exact().filter(|&index| index < first.lanes.len() as u128);
    Ok(match inst.op {
        Op::Select if !first.ty.is_vector() && inst.flags.is_empty() => match first.lanes[0].exact() {
            Some(holds) => operands[if holds != 0 { 1 } else { 2 }].lanes.into(),
            None => Value::from_elem(POISON, operands[1].lanes.len()),
        },
        // No choice for poison is known to be the compiler's, so it stays unknown.
        Op::Freeze | Op::AddrSpaceCast => first.lanes.into(),
        Op::Bitcast if ty.element().is_pointer() => first.lanes.into(),
        Op::Bitcast => regroup(first.lanes, first.width(), ty.element_bits(), lane_count(types, ty)),
        Op::ExtractElement => scalar(index(&operands[1]).map_or(POISON, |index| first.lanes[index.as_usize()])),
        Op::InsertElement => {
            let place = index(&operands[2]).map(|index| index.as_usize());
            let lane = |at| if Some(at) == place { operands[1].lanes[0] } else { first.lanes[at] };
            each_lane(ty, |at| Ok(place.map_or(POISON, |_| lane(at))))?
        }
        Op::ShuffleVector => {
            let (count, mask) = (first.lanes.len(), operands[2].lanes.iter().map(|lane| lane.exact()));
            mask.map(|at| at.map_or(POISON, |at| operands[at.as_usize() / count].lanes[at.as_usize() % count]))
                .collect()
        }
        Op::GetElementPtr { source } => {
            each_lane(ty, |at| Ok(offset(types, memory, source, inst.flags, operands, at).unwrap_or(POISON)))?
        }
        _ => each_lane(ty, |at| lane(inst, operands, at))?,
    })
}

fn offset(
    types: Types<'_>,
    memory: &Memory,
    source: Type,
    flags: Flags,
    all: &[Operand<'_>],
    at: usize,
) -> Option<Lane> {
    let (base, mut ty) = (all[0].lane(at), source);
    let (object, mut offset) = (*base.exact()?.high() as usize, base.bits.as_u64());
    for (position, operand) in all[1..].iter().enumerate() {
        let index = signed(operand.lane(at).exact()?, operand.width()).as_i64();
        let step = match types.compound_kind(ty) {
            Some(tercet_ir::CompoundKind::Struct { .. }) if position > 0 => {
                let (member, step) = types.member(ty, index as u64)?;
                ty = member;
                step as i64
            }
            _ => {
                ty = match position {
                    0 => ty,
                    _ if ty.is_vector() => ty.element(),
                    _ => *types.members(ty).first()?,
                };
                index.wrapping_mul(types.size(ty)? as i64)
            }
        };
        let is_inside = |offset| memory.contains(Lane::pointer(object, offset));
        let next = offset.wrapping_add_signed(step);
        // Whether an address outside its object wraps depends on where the object lies.
        let stays_inside = is_inside(offset) && is_inside(next);
        if !flags.is_empty() && !stays_inside || flags.contains(Flags::NUW) && step < 0 {
            return None;
        }
        offset = next;
    }
    Some(Lane::pointer(object, offset))
}

fn lane(inst: &Inst, operands: &[Operand<'_>], at: usize) -> Result<Lane> {
    let (ty, flags, from) = (inst.ty, inst.flags, operands[0].ty);
    let (a, b) = (operands[0].lane(at), operands.get(1).map_or(POISON, |operand| operand.lane(at)));
    let (width, both) = (operands[0].width(), a.exact().zip(b.exact()));
    let real = |name, operands: &[Lane]| float::operation(name, ty, flags, operands).unwrap_or(POISON);
    Ok(match inst.op {
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem if !integer::may_divide(inst.op, a.exact(), b.exact(), width) => {
            return invalid("a division is undefined");
        }
        Op::Add | Op::Sub | Op::Mul | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => binary(inst, both, width),
        Op::Shl | Op::LShr | Op::AShr | Op::And | Op::Or | Op::Xor => binary(inst, both, width),
        Op::FNeg => real("fneg", &[a]),
        Op::FAdd => real("fadd", &[a, b]),
        Op::FSub => real("fsub", &[a, b]),
        Op::FMul => real("fmul", &[a, b]),
        Op::FDiv => real("fdiv", &[a, b]),
        Op::FRem => real("frem", &[a, b]),
        Op::Trunc | Op::ZExt | Op::SExt => {
            let to = ty.element_bits();
            Lane::wrapped(a.exact().and_then(|a| integer::resize(inst.op, flags, a, width, to)), to)
        }
        Op::FpTrunc | Op::FpExt => float::convert(from, ty, a),
        Op::FpToUi | Op::FpToSi if ty.element_bits() <= 128 => {
            float::to_integer(from, a, ty.element_bits(), inst.op == Op::FpToSi, false)
        }
        Op::UiToFp if flags.contains(Flags::NNEG) && signed(a.bits, width) < 0 => POISON,
        Op::UiToFp | Op::SiToFp => float::from_integer(ty, a, width, inst.op == Op::SiToFp),
        Op::PtrToInt | Op::IntToPtr => POISON,
        Op::ICmp(predicate) if from.element().is_pointer() => {
            let comparable = both.filter(|(a, b)| a.high() == b.high() && !predicate.is_signed());
            Lane::wrapped(comparable.map(|(a, b)| integer::compare(predicate, a, b, 256).into()), 1)
        }
        Op::ICmp(predicate) => Lane::wrapped(both.map(|(a, b)| integer::compare(predicate, a, b, width).into()), 1),
        Op::FCmp(predicate) => float::compare(predicate, from, flags, a, b),
        Op::Select => {
            let chosen = a.exact().map_or(POISON, |holds| if holds != 0 { b } else { operands[2].lane(at) });
            float::with_flags(ty, flags, &[], chosen)
        }
        other => return invalid(format!("{other:?} is not modelled")),
    })
}

fn binary(inst: &Inst, both: Option<(ethnum::U256, ethnum::U256)>, width: u32) -> Lane {
    Lane::wrapped(both.and_then(|(a, b)| integer::binary(inst.op, inst.flags, a, b, width)), width)
}

/// Where a member's lanes start among those of the whole.
pub fn member_start(types: Types<'_>, mut ty: Type, indices: &[u32]) -> usize {
    let mut start = 0;
    for &index in indices {
        start += members(types, ty).take(index as usize).map(|(member, _)| lane_count(types, member)).sum::<usize>();
        ty = types.member(ty, index.into()).map_or(ty, |(member, _)| member);
    }
    start
}

/// What `atomicrmw` leaves in memory.
pub fn modify(operation: RmwOp, ty: Type, old: Lane, operand: Lane) -> Lane {
    let real = |name| float::operation(name, ty, Flags::empty(), &[old, operand]).unwrap_or(POISON);
    let width = ty.element_bits();
    let whole = |(a, b): (ethnum::U256, ethnum::U256)| match operation {
        RmwOp::Add => a.wrapping_add(b),
        RmwOp::And => a & b,
        RmwOp::Nand => !(a & b),
        RmwOp::Or => a | b,
        RmwOp::Xor => a ^ b,
        RmwOp::Max => signed(a, width).max(signed(b, width)).as_u256(),
        RmwOp::Min => signed(a, width).min(signed(b, width)).as_u256(),
        RmwOp::UMax => a.max(b),
        RmwOp::UMin => a.min(b),
        RmwOp::UIncWrap if a >= b => ethnum::U256::ZERO,
        RmwOp::UIncWrap => a + 1,
        RmwOp::UDecWrap if a == 0 || a > b => b,
        RmwOp::UDecWrap => a - 1,
        RmwOp::USubCond if a < b => a,
        RmwOp::USubSat => a.saturating_sub(b),
        _ => a.wrapping_sub(b),
    };
    match operation {
        RmwOp::Xchg => operand.as_bits(),
        RmwOp::FAdd => real("fadd"),
        RmwOp::FSub => real("fsub"),
        RmwOp::FMax => real("maxnum"),
        RmwOp::FMin => real("minnum"),
        RmwOp::FMaximum => real("maximum"),
        RmwOp::FMinimum => real("minimum"),
        _ => Lane::wrapped(old.exact().zip(operand.exact()).map(whole), width),
    }
}
