//! After allocation: folds the step of a pointer into a load or a store through it, pairs neighbouring spills,
//! and drops moves that change nothing.
//!
//! ```text
//! $w1 = LDRBBui $x0, 0
//! $x0 = ADDXri $x0, 1, 0      =>      $x0, $w1 = LDRBBpost $x0, 1
//! ```

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::SP;
use tercet_codegen::Context;
use tercet_mir::generic::MOVE;
use tercet_mir::{Function, Inst, Operand, PhysReg, Properties, Role, ops};

use super::pair::{self, Site};
use crate::machine::SCRATCH;

const WINDOW: usize = 12;

pub fn merge_accesses(cx: &mut Context<'_>) {
    let f = &mut cx.f;
    for &block in &cx.flow.order {
        let mut next = f.first(block);
        while let Some(inst) = next {
            next = f.next(inst);
            if let Some(site) = pair::site(f, inst) {
                let after = next.and_then(|next| f.next(next));
                if site.base == SP.into() && pair::with_later(f, inst) {
                    next = after;
                }
            } else if f.opcode(inst) == MOVE && moves_back(f, inst) {
                f.erase(inst);
            } else if let Some((pointer, step)) = pointer_step(f, inst) {
                let _ = fold_into_earlier(f, inst, pointer, step) || fold_into_later(f, inst, pointer, step);
            }
        }
    }
}

/// Whether a move copies a register back to where it was just copied from.
fn moves_back(f: &Function, inst: Inst) -> bool {
    let registers = |inst| [0, 1].map(|index| f.operand(inst, index).physical());
    let [to, from] = registers(inst);
    let writes = |operand: &Operand| match *operand {
        Operand::Physical { role, reg } => role.contains(Role::DEF) && (reg == to || reg == from),
        _ => false,
    };
    let mut earlier = std::iter::successors(f.previous(inst), |&inst| f.previous(inst)).take(WINDOW);
    let writer = earlier.find(|&inst| f.is(inst, Properties::CALL) || f.operands(inst).iter().any(writes));
    // A vector register may also be written as a later member of a list, and x16 within an expansion.
    to < SP
        && to != SCRATCH
        && from != SCRATCH
        && writer.is_some_and(|writer| f.opcode(writer) == MOVE && registers(writer) == [from, to])
}

/// The register that an instruction moves by a short constant, and the constant.
fn pointer_step(f: &Function, inst: Inst) -> Option<(PhysReg, i64)> {
    let (opcode @ (ADDXri | SUBXri), &[to, from, Operand::Imm(size @ 1..256), Operand::Imm(0)]) =
        (f.opcode(inst), f.operands(inst))
    else {
        return None;
    };
    let pointer = to.as_physical().filter(|&pointer| pointer != SP && from.as_physical() == Some(pointer))?;
    Some((pointer, if opcode == ADDXri { size.into() } else { (-size).into() }))
}

/// The nearest of some instructions that touches a pointer, if it is a load or a store through it.
fn nearest_access(f: &Function, insts: impl Iterator<Item = Inst>, pointer: PhysReg) -> Option<(Inst, Site)> {
    let touches = |inst: &Inst| {
        f.is(*inst, Properties::CALL) || f.operands(*inst).iter().any(|operand| operand.as_physical() == Some(pointer))
    };
    let inst = insts.take(WINDOW).find(touches)?;
    let site =
        pair::site(f, inst).filter(|site| site.base == pointer.into() && site.data.as_physical() != Some(pointer))?;
    Some((inst, site))
}

fn write_back(f: &mut Function, (inst, site): (Inst, Site), step: (Inst, i64), before: bool) -> bool {
    f.replace(
        inst,
        site.access.writing_back(before),
        ops![Operand::physical_def(site.base.physical()), site.data, site.base, step.1 as i32],
    );
    f.erase(step.0);
    true
}

fn fold_into_earlier(f: &mut Function, inst: Inst, pointer: PhysReg, step: i64) -> bool {
    let found = nearest_access(f, std::iter::successors(f.previous(inst), |&inst| f.previous(inst)), pointer);
    found.is_some_and(|found| {
        (found.1.offset == 0 || found.1.offset == step) && write_back(f, found, (inst, step), found.1.offset != 0)
    })
}

fn fold_into_later(f: &mut Function, inst: Inst, pointer: PhysReg, step: i64) -> bool {
    let found = nearest_access(f, std::iter::successors(f.next(inst), |&inst| f.next(inst)), pointer);
    found.is_some_and(|found| {
        (found.1.offset == 0 || found.1.offset == -step) && write_back(f, found, (inst, step), found.1.offset == 0)
    })
}
