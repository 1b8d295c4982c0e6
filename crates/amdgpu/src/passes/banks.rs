//! Moves to the vector unit the uniform values that the scalar unit cannot compute, and then all that reads them.
//!
//! ```text
//! %n:sgpr = G_FPTOSI %x ; %c:sgpr = G_ICMP %n, %m ; %r:sgpr = G_MUL %n, %n      =>      all three in uniform_vgpr
//! ```
//!
//! The worklist holds an instruction once, however many of its operands moved. A compare that moves gives a lane mask
//! and no longer sets SCC, so what reads it follows. Selection splits the 64-bit operations that have moved into
//! halves.

use tercet_amdgpu_isa::{Op, Slot, Variant};
use tercet_codegen::Context;
use tercet_ir::{Flags, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Opcode, Properties, Worklist, refill};

use super::origin::origin;
use crate::instruction::needs_scalar;
use crate::machine::{DIVERGENT, UNIFORM, UNIFORM_VECTOR};
use crate::pseudo::*;
use crate::subtarget::Subtarget;
use crate::{abi, space};

#[derive(Default)]
pub struct Buffers {
    worklist: Worklist,
    /// For each block, the arguments that may have been written through on the way there.
    written: Vec<u64>,
}

fn writes(cx: &Context<'_>, inst: Inst) -> u64 {
    let f = &cx.f;
    match (f.opcode(inst), f.memory(inst)) {
        (G_FENCE | WAIT | SCHED_BARRIER, _) => 0,
        (G_EFFECT, _) if wrapped(f, inst).is_some_and(|op| !op.row().format.is_vector_memory()) => 0,
        _ if !f.is(inst, Properties::STORES) => 0,
        (_, Some(memory)) if !space::may_overlap(memory.space, space::GLOBAL) => 0,
        _ => origin(cx, inst),
    }
}

fn wrapped(f: &Function, inst: Inst) -> Option<Op> {
    let number = f.operands(inst).iter().find(|operand| operand.defined().is_none())?;
    Variant::of(Opcode(number.imm() as u16)).map(|variant| variant.op)
}

/// Whether a load may go through the scalar cache, which does not see what the kernel itself stores.
fn is_scalar_load(cx: &Context<'_>, inst: Inst, written: u64) -> bool {
    let Some(memory) = cx.f.memory(inst).filter(|memory| memory.bytes >= 4 && memory.access.align >= 2) else {
        return false;
    };
    match memory.space {
        space::CONSTANT => memory.access.ordering == tercet_ir::Ordering::NotAtomic,
        space::GLOBAL if cx.f.is_ordered(inst) => false,
        space::GLOBAL => cx.f.flags(inst).contains(Flags::INVARIANT) || written == 0 || written & origin(cx, inst) == 0,
        _ => false,
    }
}

fn has_scalar_form(f: &Function, subtarget: &Subtarget, inst: Inst) -> bool {
    let ty = f.ty(f.reg(inst, 0));
    match f.opcode(inst) {
        G_UMULH | G_SMULH => subtarget.has(Op::S_MUL_HI_U32),
        G_MUL => ty == Type::I32 || subtarget.has(Op::S_MUL_HI_U32),
        G_FNEG | G_FABS | G_AND | G_OR | G_XOR => true,
        G_UADDSAT | G_SADDSAT | G_USUBSAT | G_SSUBSAT | G_BSWAP | G_FCMP => false,
        opcode if (G_FADD..=G_UITOFP).contains(&opcode) => false,
        opcode if (G_ADD..=G_ABS).contains(&opcode) => !ty.is_vector(),
        G_PURE => wrapped(f, inst).is_some_and(|op| needs_scalar(op, Slot::Dst)),
        _ => true,
    }
}

/// Whether an instruction's result is scalar even if it reads a VGPR.
fn stays_scalar(opcode: Opcode) -> bool {
    matches!(
        opcode,
        G_LOAD
            | G_SEXTLOAD
            | G_BALLOT
            | G_FIRST_LANE
            | G_PREFER_SCALAR
            | G_DYN_STACKALLOC
            | G_CONVERGENT
            | G_EFFECT
            | INLINEASM
    )
}

pub fn assign_banks(cx: &mut Context<'_>, subtarget: &Subtarget, buffers: &mut Buffers) {
    let Buffers { worklist, written } = buffers;
    refill(written, cx.f.block_count(), if abi::is_kernel(cx) && cx.optimize { 0 } else { u64::MAX });
    for &block in &cx.flow.order {
        let mut so_far = cx
            .flow
            .predecessors(block)
            .iter()
            .fold(written[block.index()], |all, edge| all | written[edge.block.index()]);
        if let Some(body) =
            cx.flow.loop_headed_by(block).filter(|body| cx.flow.get_loop(body.parent).is_none() && so_far != u64::MAX)
        {
            let insts =
                cx.flow.order[body.start as usize..body.end as usize].iter().flat_map(|&block| cx.f.insts(block));
            so_far = insts.fold(so_far, |all, inst| all | writes(cx, inst));
        }
        for inst in cx.f.insts(block) {
            let result = cx.f.operands(inst).first().and_then(|first| first.defined());
            let is_scalar = || match cx.f.opcode(inst) {
                G_LOAD | G_SEXTLOAD => is_scalar_load(cx, inst, so_far),
                _ => has_scalar_form(&cx.f, subtarget, inst),
            };
            if result.is_some_and(|result| cx.f.class(result) == UNIFORM) && !is_scalar() {
                worklist.insert(inst);
            }
            if so_far != u64::MAX && cx.f.is(inst, Properties::STORES) {
                so_far |= writes(cx, inst);
            }
        }
        written[block.index()] = so_far;
    }
    let f = &mut cx.f;
    while let Some(inst) = worklist.pop(f) {
        for index in 0..f.operands(inst).len() {
            let Some(result) = f.operand(inst, index).defined().filter(|&result| f.class(result) == UNIFORM) else {
                break;
            };
            f.set_class(result, UNIFORM_VECTOR);
            for user in f.users(result) {
                let first = f.operands(user).first().and_then(|first| first.defined());
                if first.is_some_and(|first| f.class(first) != DIVERGENT) && !stays_scalar(f.opcode(user)) {
                    worklist.insert(user);
                }
            }
        }
    }
    f.discard_use_lists();
}
