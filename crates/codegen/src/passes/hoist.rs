//! Moves what does not change in a loop out of it, after selection.
//!
//! A constant that a loop reads gets a definition of its own before the loop. That only offers it a register: the
//! allocator decides whether one can be spared.

use tercet_mir::generic::{COPY, ENTRY, IMPLICIT_DEF, SUBREG_TO_REG};
use tercet_mir::{Block, Dominators, Flow, Function, Inst, Loop, Operand, PhysReg, Properties, Reg, Role, refill};

use crate::Context;

/// How many loops an instruction may leave.
const MOST_LEVELS: usize = 6;

#[derive(Default)]
pub(crate) struct Buffers {
    /// For each constant of the entry block, its latest copy.
    copies: Vec<Reg>,
}

struct Hoister<'a> {
    f: &'a mut Function,
    flow: &'a Flow,
    dominators: &'a Dominators,
    copies: &'a mut Vec<Reg>,
}

pub fn hoist(cx: &mut Context<'_>) {
    if cx.flow.loops.is_empty() {
        return;
    }
    cx.need_dominators();
    let copies = &mut cx.buffers.hoist.copies;
    refill(copies, cx.f.reg_count(), Reg::NONE);
    for inst in cx.f.insts(Block::ENTRY).take_while(|&inst| cx.f.opcode(inst) != ENTRY) {
        if cx.f.opcode(inst) != IMPLICIT_DEF {
            copies[cx.f.reg(inst, 0).index()] = cx.f.reg(inst, 0);
        }
    }
    let mut hoister = Hoister { f: &mut cx.f, flow: &cx.flow, dominators: &cx.dominators, copies };
    for &block in &cx.flow.order {
        let Some(body) = cx.flow.loop_of(block) else { continue };
        let mut next = hoister.f.first(block);
        while let Some(inst) = next {
            next = hoister.f.next(inst);
            if !hoister.f.opcode(inst).is_phi() {
                hoister.hoist_instruction(inst, body);
                hoister.offer_constants(inst);
            }
        }
    }
}

impl Hoister<'_> {
    /// The block before the outermost loop that `may_leave`, from `body` outward, if it runs less often than `from`.
    fn place_outside(&self, body: &Loop, from: Block, may_leave: impl Fn(&Loop) -> bool) -> Option<Block> {
        let loops = std::iter::successors(Some(body), |inner| self.flow.get_loop(inner.parent));
        let places = loops.take(MOST_LEVELS).take_while(|body| body.reducible && may_leave(body));
        let places = places.map(|body| self.dominators.parent(self.flow, body.header));
        places.take_while(|&place| self.flow.frequency(place) * 1.5 < self.flow.frequency(from)).last()
    }

    fn go_to_end_of(&mut self, block: Block) {
        self.f.insert_in(block, self.f.first_terminator(block));
    }

    fn hoist_instruction(&mut self, inst: Inst, body: &Loop) {
        let (f, flow) = (&*self.f, self.flow);
        let home = |reg: Reg| flow.position(f.block_of(f.defining_inst(reg)));
        let Some(latest) = f.operands(inst).iter().filter_map(|operand| operand.used()).map(home).max() else { return };
        if latest >= body.start || !f.may_speculate(inst) {
            return;
        }
        let is_copy = matches!(f.opcode(inst), COPY | SUBREG_TO_REG);
        let place = self.place_outside(body, f.block_of(inst), |body| latest < body.start);
        // Anything but a copy holds a register through the loop, so it must run in most turns.
        if let Some(place) =
            place.filter(|_| is_copy || flow.frequency(f.block_of(inst)) >= 0.3 * flow.frequency(body.header))
        {
            self.go_to_end_of(place);
            self.f.move_to_cursor(inst);
        }
    }

    fn offer_constants(&mut self, inst: Inst) {
        let block = self.f.block_of(inst);
        for index in 0..self.f.operands(inst).len() {
            let Operand::Virtual { role, fixed: PhysReg::NONE, reg } = self.f.operand(inst, index) else { continue };
            let Some(&latest) =
                self.copies.get(reg.index()).filter(|&&copy| copy != Reg::NONE && role == Role::empty())
            else {
                continue;
            };
            let Some(place) = self.flow.loop_of(block).and_then(|body| self.place_outside(body, block, |_| true))
            else {
                return;
            };
            if latest == reg || self.f.block_of(self.f.defining_inst(latest)) != place {
                let original = self.f.defining_inst(reg);
                debug_assert!(self.f.is(original, Properties::CONSTANT));
                let inputs = smallvec::SmallVec::<[Operand; 4]>::from_slice(&self.f.operands(original)[1..]);
                self.go_to_end_of(place);
                let copy = self.f.build_from(self.f.opcode(original), self.f.ty(reg), inputs);
                self.f.set_class(copy, self.f.class(reg));
                self.copies[reg.index()] = copy;
            }
            self.f.set_reg(inst, index, self.copies[reg.index()]);
        }
    }
}
