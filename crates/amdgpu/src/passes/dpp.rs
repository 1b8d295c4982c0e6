//! Folds a move between lanes into the instruction that reads it.
//!
//! ```text
//! %t = v_mov_b32_dpp %a ; v_add_f32 %t, %b      =>      v_add_f32_dpp %a, %b
//! ```

use tercet_amdgpu_isa::{Encoding, Modifier, Slot, Traits, Type, Variant, op};
use tercet_codegen::Context;
use tercet_mir::{Definition, Function, Inst, Operand, Properties};

use crate::instruction::{Operands, modifiers_in, opcode};
use crate::machine::VGPR;
use crate::subtarget::Subtarget;

/// How far before its reader a move may stand.
const WINDOW: usize = 64;

pub fn fold_moves(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let f = &mut cx.f;
    for &block in &cx.flow.order {
        let (mut next, mut since_move) = (f.first(block), WINDOW);
        while let Some(inst) = next {
            next = f.next(inst);
            // Such an instruction may change which lanes are active.
            since_move = if f.is(inst, Properties::SIDE_EFFECTS) { WINDOW } else { since_move + 1 };
            if f.opcode(inst) == op::V_MOV_B32_dpp {
                since_move = 0;
            } else if since_move < WINDOW {
                fold(f, subtarget, inst);
            }
        }
    }
}

/// The move that gives an operand, if it writes every lane and nothing else reads it.
fn lone_move(f: &Function, operand: Operand, reader: Inst) -> Option<Inst> {
    let reg = operand.used().filter(|&reg| f.has_one_use(reg))?;
    let Definition::Explicit(inst) = f.definition(reg) else { return None };
    let earlier = std::iter::successors(f.previous(reader), |&inst| f.previous(inst)).take(WINDOW);
    let is_near =
        || earlier.take_while(|&between| !f.is(between, Properties::SIDE_EFFECTS)).any(|between| between == inst);
    let has_no_old = || f.operands(inst)[2..].iter().all(|operand| operand.as_virtual().is_none());
    (f.opcode(inst) == op::V_MOV_B32_dpp && has_no_old() && writes_every_lane(&f.operands(inst)[2..]) && is_near())
        .then_some(inst)
}

fn fold(f: &mut Function, subtarget: &Subtarget, inst: Inst) {
    let (Some(variant), &[result, first, second]) = (Variant::of(f.opcode(inst)), f.operands(inst)) else { return };
    let row = variant.op.row();
    let is_word = |slot| matches!(row.type_of(slot), Type::U32 | Type::I32 | Type::F32);
    if !matches!(variant.encoding, Encoding::E32 | Encoding::E64)
        || ![Slot::Dst, Slot::Src0, Slot::Src1].into_iter().all(is_word)
        || row.traits.intersects(Traits::CONVERGENT | Traits::TIED)
        || !subtarget.isa.has(variant.op, Encoding::Dpp)
    {
        return;
    }
    for (moved, other) in
        [(first, second), (second, first)].into_iter().take(1 + usize::from(row.is(Traits::COMMUTATIVE)))
    {
        if let Some(mover) = lone_move(f, moved, inst).filter(|_| other.used().is_some_and(|reg| f.class(reg) == VGPR))
        {
            let mut operands = Operands::from_slice(&[result, f.operand(mover, 1), other]);
            operands.extend_from_slice(&f.operands(mover)[2..]);
            f.replace(inst, opcode(variant.op, Encoding::Dpp), &operands);
            return f.erase(mover);
        }
    }
}

fn writes_every_lane(rest: &[Operand]) -> bool {
    let is = |wanted: (Modifier, i32)| modifiers_in(rest).any(|given| given == wanted);
    is((Modifier::RowMask, 15)) && is((Modifier::BankMask, 15)) && is((Modifier::BoundControl, 1))
}
