//! Loads and stores of vectors in consecutive registers.

use smallvec::SmallVec;
use tercet_aarch64_isa::family::{self, Arrangement, Family};
use tercet_codegen::{Parts, Translator};
use tercet_mir::generic::{REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Function, Opcode, Operand, Reg, Type, ops};

use super::table::Form;
use super::{build, lane_number, register_type};
use crate::machine::list_class;

/// Some vectors of one type, in consecutive registers.
pub fn list_of(f: &mut Function, vectors: &[Reg]) -> Reg {
    let [first, _, ..] = *vectors else { return vectors[0] };
    let list = f.build_from(REG_SEQUENCE, f.ty(first), vectors.iter().map(|&vector| vector.into()));
    f.set_class(list, list_class(f.ty(first), vectors.len()));
    list
}

/// The vectors that an instruction loads.
pub fn load_list(f: &mut Function, opcode: Opcode, ty: Type, count: usize, inputs: &[Operand]) -> Parts {
    let list = build(f, opcode, ty, inputs);
    f.set_class(list, list_class(ty, count));
    let vectors: Parts = (0..count).map(|_| f.new_reg(ty)).collect();
    let operands: SmallVec<[Operand; 5]> =
        vectors.iter().map(|&vector| Operand::def(vector)).chain([list.into()]).collect();
    f.emit(REG_SPLIT, &operands);
    vectors
}

pub fn access(t: &mut Translator<'_>, form: Form, result: Type, inputs: &[Reg]) -> Option<Parts> {
    let (&address, rest) = inputs.split_last().filter(|(address, _)| t.f.ty(**address) == Type::I64)?;
    let (family, count, loads, has_lane) = match form {
        Form::Load(family, count) => (family, count, true, false),
        Form::Store(family, count) => (family, count, false, false),
        Form::LoadLane(family, count) => (family, count, true, true),
        Form::StoreLane(family, count) => (family, count, false, true),
        _ => return None,
    };
    let (members, given) = (t.types().members(result), if loads && !has_lane { 0 } else { count });
    let (vectors, lane) = rest.split_at_checked(given).filter(|(_, lane)| lane.len() == usize::from(has_lane))?;
    let ty = if loads { register_type(t, *members.first()?)? } else { t.f.ty(vectors[0]) };
    let result_fits = match loads {
        true => members.len() == count && members.iter().all(|&member| member == members[0]),
        false => result == Type::VOID,
    };
    if !result_fits || ty.is_int() || ty.bits() < 64 || vectors.iter().any(|&vector| t.f.ty(vector) != ty) {
        return None;
    }
    let mut operands = SmallVec::<[Operand; 3]>::new();
    let opcode = match lane {
        &[lane] => {
            operands.push(lane_number(t.f, lane, ty)?.into());
            family.at(Arrangement::scalar(ty.element_bits()))?
        }
        // With one lane in each vector there is nothing to interleave.
        _ => family.at(Arrangement::of(ty)).or_else(|| in_order(loads, count).at(Arrangement::of(ty)))?,
    };
    operands.push(address.into());
    if given > 0 {
        operands.insert(0, list_of(t.f, vectors).into());
    }
    if loads {
        return Some(load_list(t.f, opcode, ty, count, &operands));
    }
    t.f.emit(opcode, &operands);
    Some(Parts::new())
}

fn in_order(loads: bool, count: usize) -> Family {
    use family::*;
    [[ST1_X2, ST1_X3, ST1_X4], [LD1_X2, LD1_X3, LD1_X4]][usize::from(loads)][count - 2]
}

pub fn store_list(f: &mut Function, opcode: Opcode, vectors: &[Reg], address: Reg) {
    let list = list_of(f, vectors);
    f.emit(opcode, ops![list, address]);
}
