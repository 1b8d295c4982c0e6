//! Pairs of 16-bit lanes in one register.

use smallvec::SmallVec;
use tercet_amdgpu_isa::Modifier;
use tercet_amdgpu_isa::Op::*;
use tercet_ir::{Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Reg};

use super::Selector;
use super::values::{Src, Value};
use crate::instruction::Modifiers;

impl Selector<'_> {
    /// A lane in the low half of a register, whatever is in the other half.
    fn loose_lane(&mut self, vector: Reg, index: usize) -> Src {
        let (value, whole) = (self.value(vector), self.src(vector));
        value.halves[index].unwrap_or_else(|| {
            let lane = self.binary(G_LSHR, whole, Src::Imm(16 * index as i64));
            match whole {
                Src::Reg(reg) if index == 1 && self.is_vector(whole) => self.note_lane(lane, Some((reg, true))),
                _ => lane,
            }
        })
    }

    /// The VGPR in which a lane can be read, and whether it is the high half there.
    fn origin(&self, lane: Src) -> Option<(Reg, bool)> {
        let Src::Reg(reg) = lane else { return None };
        self.is_vector(lane).then(|| self.buffers.lanes.get(&reg).copied().unwrap_or((reg, false)))
    }

    fn note_lane(&mut self, lane: Src, origin: Option<(Reg, bool)>) -> Src {
        if let (Src::Reg(lane), Some(origin)) = (lane, origin)
            && lane >= self.first_fresh
        {
            self.buffers.lanes.insert(lane, origin);
        }
        lane
    }

    /// A source, and which of its halves each lane of the instruction reads. Lanes of one register need no packing.
    fn swizzled(&mut self, generic: Reg) -> (Src, [bool; 2]) {
        match self.value(generic).halves.map(|lane| self.origin(lane?)) {
            [Some(low), Some(high)] if low.0 == high.0 => (Src::Reg(low.0), [low.1, high.1]),
            _ => (self.src(generic), [false, true]),
        }
    }

    pub(super) fn lane(&mut self, inst: Inst, ty: Type) -> Src {
        let (vector, index) = (self.f.reg(inst, 1), self.f.operand(inst, 2).imm() as usize);
        let lane = self.loose_lane(vector, index);
        let is_extended = index == 1 && self.value(vector).halves[1].is_none();
        if !ty.is_int() || is_extended {
            return lane;
        }
        let extended = self.binary(G_AND, lane, Src::Imm(0xffff));
        self.note_lane(extended, self.origin(lane))
    }

    fn pack(&mut self, [low, high]: [Src; 2]) -> Value {
        let is_constant = |lane| matches!(lane, Src::Imm(_));
        let whole = if self.all_scalar(&[low, high])
            && self.subtarget.has(S_PACK_LL_B32_B16)
            && !(is_constant(low) && is_constant(high))
        {
            self.scalar(S_PACK_LL_B32_B16, &[low, high])
        } else if self.is_vector(low) && self.is_vector(high) && self.subtarget.has(V_PERM_B32) {
            self.vector(V_PERM_B32, &[high, low, Src::Imm(0x0504_0100)])
        } else {
            let (lower, upper) = (self.binary(G_AND, low, Src::Imm(0xffff)), self.binary(G_SHL, high, Src::Imm(16)));
            self.binary(G_OR, lower, upper)
        };
        Value { whole: Some(whole), halves: [Some(low), Some(high)] }
    }

    pub(super) fn packed(&mut self, inst: Inst) -> Result<Value> {
        let opcode = self.f.opcode(inst);
        let mut generics: SmallVec<[Reg; 3]> =
            self.f.operands(inst).iter().filter_map(|operand| operand.used()).collect();
        let (mut negated, product) = (if opcode == G_FSUB { 2 } else { 0 }, self.fusable_product(inst));
        if let (G_FADD | G_FSUB, Some((product, side))) = (opcode, product) {
            generics = [self.f.reg(product, 1), self.f.reg(product, 2), generics[2 - side]].into();
            negated = if opcode == G_FSUB { [4, 1][side - 1] } else { 0 };
        }
        let integer_product = |side: usize| {
            let term = self.f.reg(inst, side);
            Some((
                self.f
                    .produced_by(term, G_MUL)
                    .filter(|&product| self.f.has_one_use(term) && self.f.block_of(product) == self.f.block_of(inst))?,
                side,
            ))
        };
        if let Some((product, side)) = [1, 2].into_iter().filter(|_| opcode == G_ADD).find_map(integer_product) {
            generics = [self.f.reg(product, 1), self.f.reg(product, 2), generics[2 - side]].into();
        }
        let sources: SmallVec<[Src; 3]> = generics.iter().map(|&generic| self.src(generic)).collect();
        let op = match opcode {
            G_SPLAT_VECTOR => return Ok(self.pack([sources[0]; 2])),
            G_INSERT_VECTOR_ELT => {
                let index = self.f.operand(inst, 3).imm() as usize;
                let mut lanes = [self.loose_lane(generics[0], 1 - index); 2];
                lanes[index] = sources[1];
                return Ok(self.pack(lanes));
            }
            G_AND | G_OR | G_XOR => return Ok(self.binary(opcode, sources[0], sources[1]).into()),
            G_FNEG => return Ok(self.binary(G_XOR, sources[0], Src::word(0x8000_8000)).into()),
            G_FABS => return Ok(self.binary(G_AND, sources[0], Src::word(0x7fff_7fff)).into()),
            G_FADD | G_FSUB | G_FMA if sources.len() == 3 => V_PK_FMA_F16,
            G_FADD | G_FSUB => V_PK_ADD_F16,
            G_FMUL => V_PK_MUL_F16,
            G_FMINNUM => V_PK_MIN_F16,
            G_FMAXNUM => V_PK_MAX_F16,
            G_ADD if sources.len() == 3 => V_PK_MAD_U16,
            G_ADD | G_UADDSAT => V_PK_ADD_U16,
            G_SUB | G_USUBSAT => V_PK_SUB_U16,
            G_SADDSAT => V_PK_ADD_I16,
            G_SSUBSAT => V_PK_SUB_I16,
            G_MUL => V_PK_MUL_LO_U16,
            G_SMIN => V_PK_MIN_I16,
            G_SMAX => V_PK_MAX_I16,
            G_UMIN => V_PK_MIN_U16,
            G_UMAX => V_PK_MAX_U16,
            G_SHL | G_LSHR | G_ASHR => {
                generics.swap(0, 1);
                [V_PK_LSHLREV_B16, V_PK_LSHRREV_B16, V_PK_ASHRREV_I16][usize::from(opcode.0 - G_SHL.0)]
            }
            _ => return self.cannot_select(inst),
        };
        let (mut sources, mut picks) = (sources, [0, 7]);
        for (index, &generic) in generics.iter().enumerate() {
            let (source, [low, high]) = self.swizzled(generic);
            (sources[index], picks) =
                (source, [picks[0] | i32::from(low) << index, picks[1] ^ i32::from(!high) << index]);
        }
        let saturates = (G_UADDSAT..=G_SSUBSAT).contains(&opcode);
        let mut modifiers = Modifiers::from_slice(&[
            (Modifier::Neg, negated),
            (Modifier::NegHi, negated),
            (Modifier::Clamp, saturates.into()),
        ]);
        if picks != [0, 7] {
            modifiers.extend([(Modifier::OpSel, picks[0]), (Modifier::OpSelHi, picks[1])]);
        }
        Ok(self.modified(op, &sources, &modifiers).into())
    }
}
