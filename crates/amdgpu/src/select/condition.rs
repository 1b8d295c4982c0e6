//! Conditions. In a register, a condition is always a lane mask. SCC never holds one for long: a scalar compare is made
//! again for each select or branch that reads it.

use smallvec::SmallVec;
use tercet_amdgpu_isa::Op::{self, *};
use tercet_amdgpu_isa::{Traits, Variant};
use tercet_ir::{IntPredicate, Type};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Operand, Properties, Reg, ops};

use super::values::{Src, Value, ZERO};
use super::{Selector, compares};
use crate::machine::{self, EXEC};
use crate::pseudo::{G_BALLOT, G_OWN_BIT};

const ALL: Src = Src::Imm(-1);

impl Selector<'_> {
    fn mask_operation(&mut self, opcode: Opcode, a: Src, b: Src) -> Src {
        let inputs = [self.operand(a), self.operand(b)];
        Src::Reg(self.make(opcode, self.subtarget.masks().class, &inputs))
    }

    pub(super) fn mask_register(&mut self, mask: Src) -> Reg {
        let (masks, input) = (self.subtarget.masks(), self.operand(mask));
        match mask {
            Src::Reg(reg) if machine::is_mask(self.f, reg) => reg,
            _ => self.make(masks.mov, masks.class, &[input]),
        }
    }

    pub(super) fn logic(&mut self, opcode: Opcode, a: Src, b: Src) -> Src {
        let masks = self.subtarget.masks();
        match (opcode, a, b) {
            (G_XOR, Src::Imm(x), Src::Imm(y)) => Src::Imm(x ^ y),
            (G_AND, ZERO, _) | (G_AND, _, ZERO) => ZERO,
            (G_OR, ALL, _) | (G_OR, _, ALL) => ALL,
            (G_AND, ALL, other) | (G_AND, other, ALL) | (G_OR | G_XOR, ZERO, other) | (G_OR | G_XOR, other, ZERO) => {
                other
            }
            (G_AND, ..) => self.mask_operation(masks.and, a, b),
            (G_OR, ..) => self.mask_operation(masks.or, a, b),
            _ => self.mask_operation(masks.xor, a, b),
        }
    }

    /// The instruction and the sources of an integer compare. It is scalar if it can be.
    fn comparison(&mut self, inst: Inst) -> (Op, [Src; 2]) {
        let (mut predicate, generics) =
            (self.f.operand(inst, 1).int_predicate(), [2, 3].map(|index| self.f.reg(inst, index)));
        let [a, b] = generics.map(|generic| self.halves_or_word(generic));
        let mut words = (self.f.ty(generics[0]) == Type::I32).then_some([a[0], b[0]]);
        if words.is_none() {
            let are_extended = generics.iter().all(|&generic| self.buffers.known.significant(self.f, generic) <= 32);
            match (predicate, b) {
                _ if a[1] == ZERO && b[1] == ZERO => (predicate, words) = (predicate.unsigned(), Some([a[0], b[0]])),
                _ if are_extended => words = Some([a[0], b[0]]),
                (IntPredicate::Slt | IntPredicate::Sge | IntPredicate::Ult | IntPredicate::Uge, [ZERO, _])
                | (IntPredicate::Sgt | IntPredicate::Sle | IntPredicate::Ugt | IntPredicate::Ule, [ALL, _]) => {
                    words = Some([a[1], b[1]])
                }
                _ => {}
            }
        }
        let row = compares::INTEGER[predicate as usize];
        if let Some(words) = words {
            return (row[usize::from(!self.all_scalar(&words))], words);
        }
        let wholes = generics.map(|generic| self.src(generic));
        let scalar = [S_CMP_EQ_U64, S_CMP_LG_U64]
            .get(predicate as usize)
            .filter(|&&op| self.subtarget.has(op) && self.all_scalar(&wholes));
        (scalar.copied().unwrap_or(row[2]), wholes)
    }

    /// Makes SCC say whether a uniform condition holds, or the opposite. It returns `true` for the opposite.
    /// Before a branch it is always set anew, so that the inputs of phis can be made just before that.
    fn set_scc(&mut self, mut condition: Reg, anew: bool) -> bool {
        let mut inverted = false;
        if let Some((inner, 1)) = self.f.with_constant(condition, G_XOR) {
            (condition, inverted) = (inner, true);
        }
        if let Some(compare) = self.f.produced_by(condition, G_ICMP) {
            let (op, sources) = self.comparison(compare);
            if op.row().is(Traits::SETS_SCC) {
                if anew {
                    _ = self.scalar(op, &sources)
                } else {
                    self.compare_scalars(op, sources)
                }
                return inverted;
            }
        }
        let mask = self.src(condition);
        self.mask_operation(self.subtarget.masks().and, mask, Src::Fixed(EXEC));
        inverted
    }

    /// A scalar compare, unless SCC still has its result.
    fn compare_scalars(&mut self, op: Op, sources: [Src; 2]) {
        let (operands, (block, before)) = (sources.map(|source| self.operand(source)), self.f.cursor());
        let f = &*self.f;
        let earlier =
            std::iter::successors(before.map_or(f.last(block), |inst| f.previous(inst)), |&inst| f.previous(inst));
        let changes = Properties::WRITES_FLAGS | Properties::CALL | Properties::SIDE_EFFECTS;
        let last = earlier.take(16).find(|&inst| f.is(inst, changes));
        if !last.is_some_and(|last| {
            Variant::of(f.opcode(last)).is_some_and(|known| known.op == op) && f.operands(last) == operands
        }) {
            self.scalar(op, &sources);
        }
    }

    /// Picks each of some words by a condition.
    pub(super) fn choose(&mut self, condition: Reg, if_true: &[Src], if_false: &[Src]) -> SmallVec<[Src; 2]> {
        let (mut mask, mut sides) = (self.src(condition), [if_true, if_false]);
        if let Src::Imm(value) = mask {
            return sides[usize::from(value == 0)].into();
        }
        let is_scalar = self.is_uniform(condition) && sides.iter().all(|side| self.all_scalar(side));
        let negated = self.f.with_constant(condition, G_XOR).filter(|not| not.1 == 1 && !is_scalar);
        mask = negated.map_or(mask, |not| self.src(not.0));
        if negated.is_some() || is_scalar && self.set_scc(condition, false) {
            sides.swap(0, 1);
        }
        let pick = |(&yes, &no): (&Src, &Src)| match is_scalar {
            _ if yes == no => yes,
            true => self.scalar(S_CSELECT_B32, &[yes, no]),
            false => self.vector(V_CNDMASK_B32, &[no, yes, mask]),
        };
        sides[0].iter().zip(sides[1]).map(pick).collect()
    }

    /// A select between the two sides of its own compare.
    fn extremum(&mut self, inst: Inst) -> Option<Src> {
        let compare = self.f.produced_by(self.f.reg(inst, 1), G_ICMP)?;
        let ([left, right], [yes, no]) =
            ([2, 3].map(|index| self.f.reg(compare, index)), [2, 3].map(|index| self.f.reg(inst, index)));
        let predicate = self.f.operand(compare, 1).int_predicate();
        let predicate = [((left, right), predicate), ((right, left), predicate.swapped())]
            .into_iter()
            .find(|way| way.0 == (yes, no))?
            .1;
        let opcode = *[G_UMAX, G_UMIN, G_SMAX, G_SMIN].get((predicate as usize).checked_sub(2)? / 2)?;
        let (no, yes) = (self.src(no), self.src(yes));
        Some(self.binary(opcode, no, yes))
    }

    fn mask_of(&mut self, op: Op, sources: [Src; 2]) -> Src {
        if !op.row().is(Traits::SETS_SCC) {
            return self.vector(op, &sources);
        }
        self.compare_scalars(op, sources);
        self.mask_operation(self.subtarget.masks().select, ALL, ZERO)
    }

    pub(super) fn condition(&mut self, inst: Inst, ty: Type) -> Value {
        let (opcode, masks) = (self.f.opcode(inst), self.subtarget.masks());
        match opcode {
            G_ICMP => {
                let (op, sources) = self.comparison(inst);
                self.mask_of(op, sources)
            }
            G_FCMP => {
                let (predicate, generics) =
                    (self.f.operand(inst, 1).float_predicate(), [2, 3].map(|index| self.f.reg(inst, index)));
                match compares::FLOAT.get(usize::from(predicate.0).wrapping_sub(1)) {
                    Some(ops) => self.float_instruction(ops[self.f.ty(generics[0]).bits() as usize / 32], &generics),
                    None => Src::Imm(-i64::from(predicate.0 & 1)),
                }
            }
            G_TRUNC => {
                let word = self.halves_or_word(self.f.reg(inst, 1))[0];
                let bit = self.binary(G_AND, word, Src::Imm(1));
                self.mask_of(
                    compares::INTEGER[IntPredicate::Ne as usize][usize::from(self.is_vector(bit))],
                    [bit, ZERO],
                )
            }
            G_BALLOT => {
                let mask = self.input(inst, 1);
                let inputs = [self.operand(mask), EXEC.into()];
                Src::Reg(self.make(masks.and, self.class(false, ty.bits() / 32), &inputs))
            }
            G_OWN_BIT => {
                let bits = self.register(false, self.f.reg(inst, 1));
                Src::Reg(self.make(masks.mov, masks.class, ops![bits]))
            }
            G_SELECT if ty == Type::I1 => {
                let [condition, yes, no] = [1, 2, 3].map(|index| self.input(inst, index));
                let (kept, rest) =
                    (self.logic(G_AND, condition, yes), self.mask_operation(masks.and_not, no, condition));
                self.logic(G_OR, kept, rest)
            }
            G_SELECT if ty.bits() == 64 => {
                let [yes, no] = [2, 3].map(|index| self.halves(self.f.reg(inst, index)));
                let halves = self.choose(self.f.reg(inst, 1), &yes, &no);
                return self.pair([halves[0], halves[1]]);
            }
            G_SELECT => (ty == Type::I32).then(|| self.extremum(inst)).flatten().unwrap_or_else(|| {
                let [yes, no] = [2, 3].map(|index| self.input(inst, index));
                self.choose(self.f.reg(inst, 1), &[yes], &[no])[0]
            }),
            _ => {
                let [a, b] = [1, 2].map(|index| self.input(inst, index));
                self.logic(opcode, a, b)
            }
        }
        .into()
    }

    pub(super) fn branch(&mut self, condition: Reg, target: Operand) {
        if self.is_uniform(condition) {
            let inverted = self.set_scc(condition, true);
            self.f.emit(
                if inverted { tercet_amdgpu_isa::op::S_CBRANCH_SCC0 } else { tercet_amdgpu_isa::op::S_CBRANCH_SCC1 },
                &[target],
            );
        } else {
            let mask = self.src(condition);
            let mask = self.mask_register(mask);
            self.f.emit(crate::pseudo::SI_NON_UNIFORM_BRCOND_PSEUDO, ops![mask, target]);
        }
    }
}
