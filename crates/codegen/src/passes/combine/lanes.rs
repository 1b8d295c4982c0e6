//! The rules for vectors that are taken apart and put together again.

use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Reg, ops};

use super::{Combiner, Outcome};

/// How many insertions are looked through for a lane.
const DEEPEST: usize = 4;

/// Where a lane of a vector comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Scalar(Reg),
    Of(Reg),
}

impl Combiner<'_> {
    pub(super) fn lanes(&mut self, inst: Inst, opcode: Opcode) -> Outcome {
        let (ty, source) = (self.f.ty(self.f.reg(inst, 0)), self.f.reg(inst, 1));
        match opcode {
            G_BITCAST => match self.f.produced_by(source, G_BITCAST).map(|inner| self.f.reg(inner, 1)) {
                Some(original) if self.f.ty(original) == ty => Outcome::Same(original),
                _ => Outcome::Nothing,
            },
            G_EXTRACT_VECTOR_ELT => {
                let (index, bits) = (self.f.operand(inst, 2), self.f.ty(source).element_bits());
                match self.lane(source, index.imm()) {
                    Lane::Scalar(scalar) if self.f.ty(scalar) != ty => Outcome::Nothing,
                    Lane::Scalar(scalar) if ty.bits() == bits => Outcome::Same(scalar),
                    Lane::Scalar(scalar) => self.rewrite_with(inst, G_AND, scalar, (1 << bits) - 1),
                    Lane::Of(vector) if vector != source => self.rewrite(inst, opcode, ops![vector, index]),
                    Lane::Of(_) => Outcome::Nothing,
                }
            }
            _ if ty.lanes() == 2 => self.pair(inst),
            _ => Outcome::Nothing,
        }
    }

    fn lane(&self, mut vector: Reg, index: i32) -> Lane {
        for _ in 0..DEEPEST {
            match self.f.producer(vector) {
                (G_SPLAT_VECTOR, splat) => return Lane::Scalar(self.f.reg(splat, 1)),
                (G_INSERT_VECTOR_ELT, insert) if self.f.operand(insert, 3).imm() == index => {
                    return Lane::Scalar(self.f.reg(insert, 2));
                }
                (G_INSERT_VECTOR_ELT, insert) => vector = self.f.reg(insert, 1),
                _ => break,
            }
        }
        Lane::Of(vector)
    }

    /// Two lanes that both come from their own places in one vector.
    fn pair(&mut self, inst: Inst) -> Outcome {
        let result = self.f.reg(inst, 0);
        let [first, second] = [0, 1].map(|index| match self.lane(result, index) {
            Lane::Of(vector) => Some(vector),
            Lane::Scalar(scalar) => {
                let extract = self.f.produced_by(scalar, G_EXTRACT_VECTOR_ELT)?;
                (self.f.operand(extract, 2).imm() == index).then(|| self.f.reg(extract, 1))
            }
        });
        match first {
            Some(vector) if first == second && self.f.ty(vector) == self.f.ty(result) => Outcome::Same(vector),
            _ => Outcome::Nothing,
        }
    }
}
