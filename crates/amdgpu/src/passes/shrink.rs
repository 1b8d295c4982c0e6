//! Gives each instruction its shortest encoding once its registers are known, and joins moves of neighbours.
//!
//! ```text
//! v_add_f32_e64 v0, v1, s2      =>      v_add_f32_e32 v0, s2, v1
//! ```

use tercet_amdgpu_isa::{Encoding, Features, Format, Modifier, Op, Slot, Traits, Type, Variant, op};
use tercet_codegen::Context;
use tercet_mir::{Function, Inst, Opcode, Operand, PhysReg, ops};

use crate::instruction::{Operands, opcode, push_modifiers, slots};
use crate::machine::{VCC, is_scalar, is_vector, v};
use crate::select::compares;
use crate::subtarget::Subtarget;

/// The compares that take a signed 16-bit immediate, then those that take an unsigned one.
#[rustfmt::skip]
const WITH_IMMEDIATE: [(Opcode, Opcode); 10] = [
    (op::S_CMP_EQ_U32, op::S_CMPK_EQ_I32), (op::S_CMP_LG_U32, op::S_CMPK_LG_I32), (op::S_CMP_GT_I32, op::S_CMPK_GT_I32),
    (op::S_CMP_GE_I32, op::S_CMPK_GE_I32), (op::S_CMP_LT_I32, op::S_CMPK_LT_I32), (op::S_CMP_LE_I32, op::S_CMPK_LE_I32),
    (op::S_CMP_GT_U32, op::S_CMPK_GT_U32), (op::S_CMP_GE_U32, op::S_CMPK_GE_U32), (op::S_CMP_LT_U32, op::S_CMPK_LT_U32),
    (op::S_CMP_LE_U32, op::S_CMPK_LE_U32),
];

pub fn shrink(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let f = &mut cx.f;
    for &block in &cx.flow.order {
        let mut next = f.first(block);
        while let Some(inst) = next {
            join_moves(f, subtarget, inst);
            next = f.next(inst);
            match Variant::of(f.opcode(inst)) {
                Some(variant) if variant.encoding == Encoding::E64 => shrink_vector(f, subtarget, inst, variant),
                Some(variant) if variant.op.row().format.is_scalar_alu() => shrink_scalar(f, subtarget, inst),
                _ => {}
            }
        }
    }
}

fn join_moves(f: &mut Function, subtarget: &Subtarget, first: Inst) {
    let joined = match f.opcode(first) {
        op::S_MOV_B32 => op::S_MOV_B64,
        op::V_MOV_B32_e32 if subtarget.has(Op::V_MOV_B64) => op::V_MOV_B64_e32,
        _ => return,
    };
    let Some(second) = f.next(first).filter(|&second| f.opcode(second) == f.opcode(first)) else { return };
    let mut moves = [first, second].map(|inst| (f.operand(inst, 0).physical(), f.operand(inst, 1)));
    moves.sort_by_key(|one| one.0);
    let is_pair =
        |low: PhysReg, high: PhysReg| low.0.is_multiple_of(2) && high.0 == low.0 + 1 && (low <= VCC || is_vector(low));
    let fits = match (moves[0].1, moves[1].1) {
        (Operand::Imm(low), Operand::Imm(high)) => (-16..=64).contains(&low) && high == low >> 31,
        (Operand::Physical { reg: low, .. }, Operand::Physical { reg: high, .. }) => is_pair(low, high),
        _ => false,
    };
    if fits && is_pair(moves[0].0, moves[1].0) {
        f.replace(first, joined, &[Operand::physical_def(moves[0].0), moves[0].1]);
        f.erase(second);
    }
}

fn shrink_vector(f: &mut Function, subtarget: &Subtarget, inst: Inst, variant: Variant) {
    let (isa, count, mut op) = (subtarget.isa, slots(variant).count(), variant.op);
    let mut operands = Operands::from_slice(f.operands(inst));
    let accumulating =
        [(Op::V_FMA_F32, Op::V_FMAC_F32), (Op::V_FMA_F64, Op::V_FMAC_F64)].into_iter().find(|pair| pair.0 == op);
    if let Some((_, short)) =
        accumulating.filter(|_| operands.len() == 4 && operands[3].as_physical() == operands[0].as_physical())
    {
        op = short;
    }
    // On gfx942, the short form of a conversion from 8-bit floats is not reliable.
    if !isa.has(op, Encoding::E32)
        || op.row().is(Traits::UNPACKS)
        || operands[count..].iter().any(|operand| matches!(operand, Operand::Imm(_)))
    {
        return;
    }
    let (row, first) = (op.row(), slots(variant).position(|slot| slot == Slot::Src0).unwrap_or(0));
    let is_encodable = |(slot, operand): (Slot, &Operand)| match row.type_of(slot) {
        Type::Mask => operand.as_physical() == Some(VCC),
        // The top bit of a register's number says which half is meant.
        kind => {
            !(kind.is_half()
                && isa.supports(Features::TRUE16)
                && operand.as_physical().is_some_and(|reg| reg >= v(128)))
        }
    };
    if row.format != Format::Vop || !slots(variant).zip(&operands).all(is_encodable) {
        return;
    }
    let in_vgpr = |operand: Operand| operand.as_physical().is_some_and(is_vector);
    if row.type_of(Slot::Src1) != Type::None && !in_vgpr(operands[first + 1]) {
        let Some(other) =
            compares::swapped(op).filter(|&other| in_vgpr(operands[first]) && isa.has(other, Encoding::E32))
        else {
            return;
        };
        operands.swap(first, first + 1);
        op = other;
    }
    f.replace(inst, opcode(op, Encoding::E32), &operands);
}

fn shrink_scalar(f: &mut Function, subtarget: &Subtarget, inst: Inst) {
    let (opcode, &[first, .., Operand::Imm(value)]) = (f.opcode(inst), f.operands(inst)) else { return };
    let is_literal =
        matches!(subtarget.isa.constant(value as u64, Type::U32), Some(tercet_amdgpu_isa::Operand::Literal(_)));
    let (is_signed, is_unsigned) = (i16::try_from(value).is_ok(), u16::try_from(value).is_ok());
    let updates = || f.operand(inst, 1).as_physical() == first.as_physical();
    let short = match opcode {
        _ if !is_literal || !first.as_physical().is_some_and(is_scalar) => return,
        op::S_MOV_B32 if is_signed => op::S_MOVK_I32,
        op::S_ADD_I32 if is_signed && updates() => op::S_ADDK_I32,
        op::S_MUL_I32 if is_signed && updates() => op::S_MULK_I32,
        _ if !subtarget.has(Op::S_CMPK_EQ_I32) => return,
        _ => match WITH_IMMEDIATE.iter().position(|pair| pair.0 == opcode) {
            Some(index) if if index < 6 { is_signed } else { is_unsigned } => WITH_IMMEDIATE[index].1,
            _ => return,
        },
    };
    let mut operands = Operands::from_slice(&[first]);
    operands
        .extend_from_slice(&ops![first.physical()][..usize::from(matches!(short, op::S_ADDK_I32 | op::S_MULK_I32))]);
    push_modifiers(&mut operands, &[(Modifier::Immediate, value & 0xffff)]);
    f.replace(inst, short, &operands);
}
