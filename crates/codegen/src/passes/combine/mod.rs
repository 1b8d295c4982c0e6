//! Simplifies generic MIR in one sweep, in dominance order.
//!
//! Each instruction first takes the replacements of its inputs, then meets the rules, and last is looked up among the
//! instructions already seen. What a rule emits goes through the same steps at once.

mod divide;
mod known_bits;
mod lanes;
mod rules;
#[cfg(test)]
mod tests;

use tercet_mir::generic::*;
use tercet_mir::{Dominators, Flow, Function, Inst, Operand, Reg, refill};

use self::known_bits::Known;
pub use self::known_bits::KnownBits;
use crate::{Context, Target};

/// How often the rules are tried on one instruction, and how deeply what they emit may emit more.
const MOST_ROUNDS: u32 = 4;

#[derive(Default)]
pub(crate) struct Buffers {
    replacements: Vec<Reg>,
    known: Vec<Known>,
    /// Instructions by hash. A collision forgets the older one.
    seen: Vec<Inst>,
}

/// What a rule has done.
enum Outcome {
    Nothing,
    /// The instruction has become another.
    Changed,
    /// This register has its value.
    Same(Reg),
}

struct Combiner<'a> {
    f: &'a mut Function,
    flow: &'a Flow,
    dominators: &'a Dominators,
    target: &'a dyn Target,
    buffers: &'a mut Buffers,
}

pub fn combine(cx: &mut Context<'_>) {
    cx.need_dominators();
    let (flow, dominators, buffers) = (&cx.flow, &cx.dominators, &mut cx.buffers.combine);
    Combiner { f: &mut cx.f, flow, dominators, target: cx.shared.target, buffers }.sweep();
}

impl Combiner<'_> {
    fn sweep(&mut self) {
        refill(&mut self.buffers.replacements, self.f.reg_count(), Reg::NONE);
        refill(&mut self.buffers.known, self.f.reg_count(), Known::NOTHING);
        refill(&mut self.buffers.seen, self.f.inst_count().next_power_of_two(), Inst::NONE);
        for &block in &self.flow.order {
            let mut next = self.f.first(block);
            while let Some(inst) = next {
                next = self.f.next(inst);
                self.take_replacements(inst);
                self.visit(inst, 0);
            }
        }
        // Inputs that come around a loop were not ready when their phis were visited.
        for body in &self.flow.loops {
            let mut next = self.f.first(body.header);
            while let Some(phi) = next.filter(|&inst| self.f.opcode(inst) == PHI) {
                next = self.f.next(phi);
                self.take_replacements(phi);
            }
        }
    }

    #[inline]
    fn take_replacements(&mut self, inst: Inst) {
        for index in 0..self.f.operands(inst).len() {
            let Some(old) = self.f.operand(inst, index).used() else { continue };
            if let Some(&new) = self.buffers.replacements.get(old.index()).filter(|&&new| new != Reg::NONE) {
                self.f.set_reg(inst, index, new);
                if self.f.is_unused(old) {
                    self.f.erase(self.f.defining_inst(old));
                }
            }
        }
    }

    fn visit(&mut self, inst: Inst, depth: u32) {
        let opcode = self.f.opcode(inst);
        if opcode == PHI {
            self.learn(inst);
        }
        if !opcode.is_generic() || opcode <= G_OUTGOING_ARGUMENTS {
            return;
        }
        for _ in depth..MOST_ROUNDS {
            let first_new = self.f.inst_count();
            self.f.insert_before(inst);
            let outcome = self.simplify(inst);
            if self.f.inst_count() > first_new {
                for new in (first_new as u32..self.f.inst_count() as u32).map(Inst) {
                    if !self.f.is_erased(new) {
                        self.take_replacements(new);
                        self.visit(new, depth + 1);
                    }
                }
            }
            match outcome {
                Outcome::Nothing => break,
                Outcome::Changed => self.take_replacements(inst),
                Outcome::Same(value) => return self.replace_result(inst, value),
            }
        }
        if let Some(result) = self.f.operands(inst).first().and_then(|first| first.defined()) {
            match self.earlier_twin(inst, result) {
                Some(twin) => self.replace_result(inst, twin),
                None => self.learn(inst),
            }
        }
    }

    /// Turns the instruction into a copy, which goes when its last user has taken the replacement.
    fn replace_result(&mut self, inst: Inst, mut value: Reg) {
        let (result, replacements) = (self.f.reg(inst, 0), &mut self.buffers.replacements);
        value = replacements.get(value.index()).copied().filter(|&newer| newer != Reg::NONE).unwrap_or(value);
        if result.index() >= replacements.len() {
            replacements.resize(result.index() + 64, Reg::NONE);
        }
        replacements[result.index()] = value;
        self.rewrite(inst, COPY, &[value.into()]);
    }

    /// Gives an instruction another opcode and other inputs, and erases what only the old ones needed.
    fn rewrite<const N: usize>(&mut self, inst: Inst, opcode: tercet_mir::Opcode, inputs: &[Operand; N]) -> Outcome {
        let old: smallvec::SmallVec<[Reg; 4]> =
            self.f.operands(inst).iter().filter_map(|operand| operand.used()).collect();
        let mut operands = [self.f.operand(inst, 0); 4];
        operands[1..=N].copy_from_slice(inputs);
        self.f.replace(inst, opcode, &operands[..=N]);
        self.f.set_flags(inst, tercet_mir::Flags::empty());
        old.into_iter().for_each(|reg| self.f.erase_if_dead(reg));
        Outcome::Changed
    }

    /// The result of an equal instruction that dominates this one.
    #[inline]
    fn earlier_twin(&mut self, inst: Inst, result: Reg) -> Option<Reg> {
        let (f, opcode) = (&*self.f, self.f.opcode(inst));
        // A compare is made again for each of its users anyway, and costs least if it has one.
        if opcode >= G_LOAD || matches!(opcode, G_ICMP | G_FCMP) {
            return None;
        }
        let inputs = &f.operands(inst)[1..];
        let word = |operand: &Operand| match *operand {
            Operand::Virtual { reg, .. } => reg.0,
            Operand::Imm(value) => value as u32,
            _ => 0,
        };
        let hash = inputs.iter().fold(u32::from(opcode.0), |hash, operand| {
            (hash ^ word(operand)).wrapping_mul(0x9e37_79b9).rotate_left(15)
        });
        let mask = self.buffers.seen.len() - 1;
        let entry = &mut self.buffers.seen[hash as usize & mask];
        let twin = *entry;
        if twin != Inst::NONE
            && f.opcode(twin) == opcode
            && !f.is_erased(twin)
            && f.operands(twin)[1..] == *inputs
            && f.ty(f.reg(twin, 0)) == f.ty(result)
            && self.dominators.dominates(self.flow, f.block_of(twin), f.block_of(inst))
            && twin != inst
        {
            self.f.set_flags(twin, self.f.flags(twin) & self.f.flags(inst));
            return Some(self.f.reg(twin, 0));
        }
        *entry = inst;
        None
    }
}
