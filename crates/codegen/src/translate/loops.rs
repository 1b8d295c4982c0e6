//! Loops and branches that stand for one IR instruction.

use tercet_ir::Result;
use tercet_mir::generic::PHI;
use tercet_mir::{Block, Operand, Reg, ops};

use super::{Parts, Translator};

/// A loop whose phis still lack the inputs that come around it.
pub(super) struct Open {
    before: Block,
    pub header: Block,
    pub phis: Parts,
}

impl Translator<'_> {
    pub(super) fn open_loop(&mut self, initial: &[Reg]) -> Open {
        let (before, header) = (self.f.cursor().0, self.new_block());
        self.f.jump(header);
        self.f.append_to(header);
        Open { before, header, phis: initial.iter().map(|&value| self.f.build(PHI, self.f.ty(value), &[])).collect() }
    }

    pub(super) fn close_loop(&mut self, open: &Open, initial: &[Reg], next: &[Reg], after: Block) {
        let latch = self.f.cursor().0;
        for (index, &phi) in open.phis.iter().enumerate() {
            let operands = ops![Operand::def(phi), initial[index], open.before, next[index], latch];
            self.f.replace(self.f.defining_inst(phi), PHI, operands);
        }
        self.f.append_to(after);
    }

    /// Runs `turn` at least once. It gives the next value, and whether to go on. The result is the last value.
    pub(super) fn repeat(
        &mut self,
        initial: Reg,
        turn: impl FnOnce(&mut Self, Reg) -> Result<(Reg, Reg)>,
    ) -> Result<Reg> {
        let open = self.open_loop(&[initial]);
        let ((next, again), after) = (turn(self, open.phis[0])?, self.new_block());
        self.f.branch(again, open.header.into(), after.into());
        self.close_loop(&open, &[initial], &[next], after);
        Ok(next)
    }

    /// What `work` gives where the condition holds, and elsewhere `otherwise`.
    pub(super) fn when(
        &mut self,
        condition: Reg,
        otherwise: &[Reg],
        work: impl FnOnce(&mut Self) -> Result<Parts>,
    ) -> Result<Parts> {
        if let Some(known) = self.f.constant_value(condition) {
            return if known == 0 { Ok(otherwise.into()) } else { work(self) };
        }
        let (before, body, after) = (self.f.cursor().0, self.new_block(), self.new_block());
        self.f.branch(condition, body.into(), after.into());
        self.f.append_to(body);
        let (made, last) = (work(self)?, self.f.cursor().0);
        self.f.jump(after);
        self.f.append_to(after);
        let merge = |(&made, &other): (&Reg, &Reg)| self.f.build(PHI, self.f.ty(made), ops![made, last, other, before]);
        Ok(made.iter().zip(otherwise).map(merge).collect())
    }

    /// Runs `turn` on the values while `holds` for them, and gives the first for which it does not.
    pub fn repeat_while(
        &mut self,
        initial: &[Reg],
        holds: impl FnOnce(&mut Self, &[Reg]) -> Result<Reg>,
        turn: impl FnOnce(&mut Self, &[Reg]) -> Result<Parts>,
    ) -> Result<Parts> {
        let open = self.open_loop(initial);
        let (condition, body, after) = (holds(self, &open.phis)?, self.new_block(), self.new_block());
        self.f.branch(condition, body.into(), after.into());
        self.f.append_to(body);
        let next = turn(self, &open.phis)?;
        self.f.jump(open.header);
        self.close_loop(&open, initial, &next, after);
        Ok(open.phis)
    }
}
