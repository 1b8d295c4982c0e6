//! 32-bit integers.

use tercet_amdgpu_isa::Op::{self, *};
use tercet_amdgpu_isa::{self as isa, Generation, Modifier};
use tercet_ir::{Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Reg};

use super::Selector;
use super::values::{Src, ZERO};

/// An operation, the one whose result it reads, and the instruction that does both.
const FUSED: [(Opcode, Opcode, Op); 12] = [
    (G_ADD, G_SHL, V_LSHL_ADD_U32),
    (G_ADD, G_ADD, V_ADD3_U32),
    (G_ADD, G_XOR, V_XAD_U32),
    (G_SHL, G_ADD, V_ADD_LSHL_U32),
    (G_OR, G_SHL, V_LSHL_OR_B32),
    (G_OR, G_AND, V_AND_OR_B32),
    (G_OR, G_OR, V_OR3_B32),
    (G_XOR, G_XOR, V_XOR3_B32),
    (G_SMIN, G_SMIN, V_MIN3_I32),
    (G_UMIN, G_UMIN, V_MIN3_U32),
    (G_SMAX, G_SMAX, V_MAX3_I32),
    (G_UMAX, G_UMAX, V_MAX3_U32),
];

fn plain(opcode: Opcode) -> Opcode {
    if opcode == G_PTR_ADD { G_ADD } else { opcode }
}

fn fold(opcode: Opcode, a: i32, b: i32) -> Option<i32> {
    Some(match opcode {
        G_ADD => a.wrapping_add(b),
        G_SUB => a.wrapping_sub(b),
        G_MUL => a.wrapping_mul(b),
        G_AND => a & b,
        G_OR => a | b,
        G_XOR => a ^ b,
        G_SHL => a.wrapping_shl(b as u32),
        G_LSHR => (a as u32).wrapping_shr(b as u32) as i32,
        G_ASHR => a.wrapping_shr(b as u32),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn binary(&mut self, opcode: Opcode, a: Src, b: Src) -> Src {
        let commutes = self.f.properties_of(opcode).contains(tercet_mir::Properties::COMMUTATIVE);
        match (opcode, a, b) {
            (_, Src::Imm(x), Src::Imm(y)) => {
                if let Some(value) = fold(opcode, x as i32, y as i32) {
                    return Src::Imm(value.into());
                }
            }
            (_, Src::Imm(_), _) if commutes => return self.binary(opcode, b, a),
            (G_ADD | G_SUB | G_OR | G_XOR | G_SHL | G_LSHR | G_ASHR, _, ZERO)
            | (G_AND, _, Src::Imm(-1))
            | (G_MUL, _, Src::Imm(1)) => return a,
            (G_AND | G_MUL | G_UMULH | G_SMULH, _, ZERO)
            | (G_SHL | G_LSHR | G_ASHR, ZERO, _)
            | (G_UMULH, _, Src::Imm(1)) => return ZERO,
            (G_OR, _, Src::Imm(-1)) => return b,
            (G_MUL, _, Src::Imm(-1)) => return self.binary(G_SUB, ZERO, a),
            (G_XOR, _, Src::Imm(-1)) => return self.either(S_NOT_B32, V_NOT_B32, &[a]),
            _ => {}
        }
        let generation = self.subtarget.generation();
        let (scalar, vector) = match opcode {
            G_ADD => (S_ADD_I32, if generation < Generation::Gfx9 { V_ADD_CO_U32 } else { V_ADD_U32 }),
            G_SUB => (S_SUB_I32, if generation < Generation::Gfx9 { V_SUB_CO_U32 } else { V_SUB_U32 }),
            G_MUL => (S_MUL_I32, if generation < Generation::Gfx8 { V_MUL_LO_I32 } else { V_MUL_LO_U32 }),
            G_UMULH => (S_MUL_HI_U32, V_MUL_HI_U32),
            G_SMULH => (S_MUL_HI_I32, V_MUL_HI_I32),
            G_AND => (S_AND_B32, V_AND_B32),
            G_OR => (S_OR_B32, V_OR_B32),
            G_XOR => (S_XOR_B32, V_XOR_B32),
            G_SHL => (S_LSHL_B32, V_LSHLREV_B32),
            G_LSHR => (S_LSHR_B32, V_LSHRREV_B32),
            G_ASHR => (S_ASHR_I32, V_ASHRREV_I32),
            G_SMIN => (S_MIN_I32, V_MIN_I32),
            G_SMAX => (S_MAX_I32, V_MAX_I32),
            G_UMIN => (S_MIN_U32, V_MIN_U32),
            _ => (S_MAX_U32, V_MAX_U32),
        };
        match opcode {
            G_SHL | G_LSHR | G_ASHR if !self.all_scalar(&[a, b]) => self.vector(vector, &[b, a]),
            _ => self.either(scalar, vector, &[a, b]),
        }
    }

    pub(super) fn either(&mut self, scalar: Op, vector: Op, sources: &[Src]) -> Src {
        if self.all_scalar(sources) && self.subtarget.has(scalar) {
            self.scalar(scalar, sources)
        } else {
            self.vector(vector, sources)
        }
    }

    pub(super) fn field(&mut self, signed: bool, value: Src, offset: i64, width: i64) -> Src {
        match (value, signed, offset, width) {
            (Src::Imm(bits), true, ..) => Src::Imm(bits << (64 - offset - width) >> (64 - width)),
            _ if self.is_vector(value) => {
                self.vector(if signed { V_BFE_I32 } else { V_BFE_U32 }, &[value, Src::Imm(offset), Src::Imm(width)])
            }
            (_, true, 0, 8) => self.scalar(S_SEXT_I32_I8, &[value]),
            (_, true, 0, 16) => self.scalar(S_SEXT_I32_I16, &[value]),
            _ => self.scalar(if signed { S_BFE_I32 } else { S_BFE_U32 }, &[value, Src::Imm(offset | width << 16)]),
        }
    }

    /// The low word of `high:low`, shifted right by an amount below 32.
    pub(super) fn funnel(&mut self, high: Src, low: Src, amount: Src) -> Src {
        match (high, low, amount) {
            (ZERO, ..) | (_, _, ZERO) => self.binary(G_LSHR, low, amount),
            (_, ZERO, Src::Imm(by)) => self.binary(G_SHL, high, Src::Imm(32 - by)),
            (_, _, Src::Imm(by)) if self.all_scalar(&[high, low]) => {
                let (upper, lower) = (self.binary(G_SHL, high, Src::Imm(32 - by)), self.binary(G_LSHR, low, amount));
                self.binary(G_OR, upper, lower)
            }
            _ => self.vector(V_ALIGNBIT_B32, &[high, low, amount]),
        }
    }

    /// Where `mask` has ones, the bits of `ones`; elsewhere those of `zeros`.
    pub(super) fn blend(&mut self, mask: Src, ones: Src, zeros: Src) -> Src {
        if !self.all_scalar(&[mask, ones, zeros]) {
            return self.vector(V_BFI_B32, &[mask, ones, zeros]);
        }
        let (kept, rest) = (self.binary(G_AND, ones, mask), self.scalar(S_ANDN2_B32, &[zeros, mask]));
        self.binary(G_OR, kept, rest)
    }

    /// A count or a reversal. Counting finds no bit in zero, and then gives -1.
    pub(super) fn bits(&mut self, opcode: Opcode, value: Src) -> Src {
        match opcode {
            G_CTLZ => self.either(S_FLBIT_I32_B32, V_FFBH_U32, &[value]),
            G_CTTZ => self.either(S_FF1_I32_B32, V_FFBL_B32, &[value]),
            G_CTPOP if self.is_vector(value) => self.vector(V_BCNT_U32_B32, &[value, ZERO]),
            G_CTPOP => self.scalar(S_BCNT1_I32_B32, &[value]),
            G_BITREVERSE => self.either(S_BREV_B32, V_BFREV_B32, &[value]),
            _ if self.subtarget.has(V_PERM_B32) => self.vector(V_PERM_B32, &[ZERO, value, Src::Imm(0x0001_0203)]),
            _ => {
                let [even, odd] = [24, 8].map(|by| self.vector(V_ALIGNBIT_B32, &[value, value, Src::Imm(by)]));
                self.blend(Src::Imm(0x00ff_00ff), even, odd)
            }
        }
    }

    /// Whether both factors have at most 24 bits, and if so whether those are signed.
    pub(super) fn narrow_factors(&self, a: Reg, b: Reg) -> Option<bool> {
        let significant = |reg| self.buffers.known.significant(self.f, reg);
        if (self.possible(a) | self.possible(b)) >> 24 == 0 {
            Some(false)
        } else {
            (significant(a).max(significant(b)) <= 24).then_some(true)
        }
    }

    /// The instruction that makes a register, if nothing else reads it and it may as well be made here.
    pub(super) fn private_producer(&self, reg: Reg, user: Inst) -> Option<(Opcode, Inst)> {
        let (opcode, inst) = self.f.producer(reg);
        (self.f.has_one_use(reg) && self.f.block_of(inst) == self.f.block_of(user)).then_some((plain(opcode), inst))
    }

    /// Whether a three-source instruction takes these with no move.
    pub(super) fn takes(&self, op: Op, sources: &[Src; 3]) -> bool {
        let on_bus = |index: &usize| {
            let source = sources[*index];
            !self.is_vector(source) && !self.is_inline(source, isa::Type::U32) && !sources[..*index].contains(&source)
        };
        self.subtarget.has(op) && !self.all_scalar(&sources[..2]) && (0..3).filter(on_bus).count() <= self.bus_width(op)
    }

    fn fused(&mut self, inst: Inst, opcode: Opcode) -> Option<Src> {
        for side in [1, 2].into_iter().take(if opcode == G_SHL { 1 } else { 2 }) {
            let Some((inner_opcode, inner)) = self.private_producer(self.f.reg(inst, side), inst) else { continue };
            let op = match (opcode, inner_opcode) {
                (G_ADD, G_MUL) => self
                    .narrow_factors(self.f.reg(inner, 1), self.f.reg(inner, 2))
                    .map(|signed| if signed { V_MAD_I32_I24 } else { V_MAD_U32_U24 }),
                _ => FUSED.iter().find(|row| (row.0, row.1) == (opcode, inner_opcode)).map(|row| row.2),
            };
            let Some(op) = op.filter(|&op| self.subtarget.has(op)) else { continue };
            let sources = [self.input(inner, 1), self.input(inner, 2), self.input(inst, 3 - side)];
            if self.takes(op, &sources) {
                return Some(self.vector(op, &sources));
            }
        }
        None
    }

    /// The mask and the two sides of `(x ^ z) & m ^ z`, which is how the optimizer writes a choice of bits.
    pub(super) fn choice_of_bits(&self, inst: Inst) -> Option<[Reg; 3]> {
        [(1, 1), (1, 2), (2, 1), (2, 2)].into_iter().find_map(|(outer, inner)| {
            let (_, and) = self.private_producer(self.f.reg(inst, outer), inst).filter(|own| own.0 == G_AND)?;
            let (xor, zeros) = (self.f.produced_by(self.f.reg(and, inner), G_XOR)?, self.f.reg(inst, 3 - outer));
            let side = [1, 2].into_iter().find(|&side| self.f.reg(xor, side) == zeros)?;
            Some([self.f.reg(and, 3 - inner), self.f.reg(xor, 3 - side), zeros])
        })
    }

    fn chosen_bits(&mut self, inst: Inst) -> Option<Src> {
        let sources = self.choice_of_bits(inst)?.map(|generic| self.src(generic));
        (!self.all_scalar(&sources)).then(|| self.vector(V_BFI_B32, &sources))
    }

    /// `low >> n | high << 1 << (31 - n)`, which is how translation spells a funnel shift by an unknown amount.
    fn funnel_shift(&mut self, inst: Inst) -> Option<Src> {
        let f = &*self.f;
        let (lower, upper) = (f.produced_by(f.reg(inst, 1), G_LSHR)?, f.produced_by(f.reg(inst, 2), G_SHL)?);
        let ((high, _), amount) =
            (f.with_constant(f.reg(upper, 1), G_SHL).filter(|once| once.1 == 1)?, f.reg(lower, 2));
        let rest = f.produced_by(f.reg(upper, 2), G_SUB)?;
        if f.constant_value(f.reg(rest, 1)) != Some(31) || f.reg(rest, 2) != amount {
            return None;
        }
        let sources = [self.src(high), self.input(lower, 1), self.amount(amount, 32)];
        (!self.all_scalar(&sources)).then(|| self.vector(V_ALIGNBIT_B32, &sources))
    }

    /// An `and` or an `or` with a complement.
    fn with_complement(&mut self, inst: Inst, opcode: Opcode) -> Option<Src> {
        let (side, (inner, _)) = [2, 1].into_iter().find_map(|side| {
            Some((side, self.f.with_constant(self.f.reg(inst, side), G_XOR).filter(|not| not.1 == -1)?))
        })?;
        let (negated, other) = (self.src(inner), self.input(inst, 3 - side));
        Some(match (self.all_scalar(&[negated, other]), opcode) {
            (true, _) => self.scalar(if opcode == G_AND { S_ANDN2_B32 } else { S_ORN2_B32 }, &[other, negated]),
            _ if !self.is_vector(negated) || !self.f.has_one_use(self.f.reg(inst, side)) => return None,
            (_, G_AND) => self.vector(V_BFI_B32, &[negated, ZERO, other]),
            _ => self.vector(V_BFI_B32, &[negated, other, Src::Imm(-1)]),
        })
    }

    /// A shift to the right and a mask or a sign extension.
    fn extraction(&mut self, inst: Inst, opcode: Opcode) -> Option<Src> {
        let width = match opcode {
            G_AND => self
                .f
                .constant_value(self.f.reg(inst, 2))
                .filter(|&mask| mask > 0 && mask & (mask + 1) == 0)?
                .count_ones()
                .into(),
            _ => self.f.operand(inst, 2).imm().into(),
        };
        let shifted = self.f.reg(inst, 1);
        let shift = self.f.with_constant(shifted, G_LSHR).or(self.f.with_constant(shifted, G_ASHR));
        let (value, offset) = shift.filter(|shift| shift.1 > 0 && shift.1 + width < 32)?;
        let value = self.src(value);
        Some(self.field(opcode != G_AND, value, offset, width))
    }

    /// An amount, without a mask that the instruction applies anyway.
    pub(super) fn amount(&mut self, generic: Reg, bits: i64) -> Src {
        let unmasked = self.f.with_constant(generic, G_AND).filter(|mask| mask.1 & (bits - 1) == bits - 1);
        match self.halves_or_word(unmasked.map_or(generic, |inner| inner.0))[0] {
            Src::Imm(value) => Src::Imm(value & (bits - 1)),
            other => other,
        }
    }

    pub(super) fn integer(&mut self, inst: Inst) -> Result<Src> {
        let (opcode, first) = (plain(self.f.opcode(inst)), self.f.reg(inst, 1));
        let special = match opcode {
            G_AND => self.extraction(inst, opcode).or_else(|| self.with_complement(inst, opcode)),
            G_SEXT_INREG => self.extraction(inst, opcode),
            G_OR => self
                .funnel_shift(inst)
                .or_else(|| self.with_complement(inst, opcode))
                .or_else(|| self.fused(inst, opcode)),
            G_XOR => self.chosen_bits(inst).or_else(|| self.fused(inst, opcode)),
            G_ADD | G_SHL | G_SMIN | G_SMAX | G_UMIN | G_UMAX => self.fused(inst, opcode),
            G_TRUNC => Some(self.low_word(first)),
            G_ZEXT | G_SEXT | G_ANYEXT => {
                Some(self.choose(first, &[Src::Imm(if opcode == G_SEXT { -1 } else { 1 })], &[ZERO])[0])
            }
            _ => None,
        };
        if let Some(value) = special {
            return Ok(value);
        }
        let a = self.src(first);
        Ok(match opcode {
            G_SHL | G_LSHR | G_ASHR | G_ROTR => {
                let amount = self.amount(self.f.reg(inst, 2), 32);
                if opcode == G_ROTR { self.funnel(a, a, amount) } else { self.binary(opcode, a, amount) }
            }
            G_FSHR => {
                let low = self.input(inst, 2);
                self.funnel(a, low, Src::Imm(self.f.operand(inst, 3).imm().into()))
            }
            G_SEXT_INREG => self.field(true, a, 0, self.f.operand(inst, 2).imm().into()),
            G_ABS if self.is_vector(a) => {
                let negated = self.binary(G_SUB, ZERO, a);
                self.binary(G_SMAX, negated, a)
            }
            G_ABS => self.scalar(S_ABS_I32, &[a]),
            G_CTLZ | G_CTTZ => {
                let count = self.bits(opcode, a);
                self.binary(G_UMIN, count, Src::Imm(32))
            }
            G_CTPOP | G_BSWAP | G_BITREVERSE => self.bits(opcode, a),
            G_UADDSAT | G_SADDSAT | G_USUBSAT | G_SSUBSAT => {
                let unsigned =
                    if self.subtarget.has(V_ADD_U32) { [V_ADD_U32, V_SUB_U32] } else { [V_ADD_CO_U32, V_SUB_CO_U32] };
                let (op, b) = (
                    [unsigned[0], V_ADD_I32, unsigned[1], V_SUB_I32][usize::from(opcode.0 - G_UADDSAT.0)],
                    self.input(inst, 2),
                );
                self.modified(op, &[a, b], &[(Modifier::Clamp, 1)])
            }
            G_ADD | G_SUB | G_MUL | G_UMULH | G_SMULH | G_AND | G_OR | G_XOR | G_SMIN | G_SMAX | G_UMIN | G_UMAX => {
                let b = self.input(inst, 2);
                match self
                    .narrow_factors(first, self.f.reg(inst, 2))
                    .filter(|_| opcode == G_MUL && !self.all_scalar(&[a, b]))
                {
                    Some(signed) => self.vector(if signed { V_MUL_I32_I24 } else { V_MUL_U32_U24 }, &[a, b]),
                    None => self.binary(opcode, a, b),
                }
            }
            _ => return self.cannot_select(inst),
        })
    }

    /// The low half of a 64-bit value, made apart if nothing reads the other half.
    fn low_word(&mut self, wide: Reg) -> Src {
        let (opcode, inst) = self.f.producer(wide);
        if self.f.has_one_use(wide) && self.f.ty(wide) == Type::I64 {
            match (opcode, (G_ADD..=G_ASHR).contains(&opcode).then(|| self.f.constant_value(self.f.reg(inst, 2)))) {
                (G_LSHR | G_ASHR, Some(Some(by @ 1..32))) => {
                    let [low, high] = self.halves(self.f.reg(inst, 1));
                    if !self.all_scalar(&[low, high]) {
                        return self.funnel(high, low, Src::Imm(by));
                    }
                }
                (G_ADD | G_SUB | G_MUL, _) | (G_SHL, Some(Some(0..32))) => {
                    let [a, b] = [1, 2].map(|index| self.halves(self.f.reg(inst, index))[0]);
                    return self.binary(opcode, a, b);
                }
                _ => {}
            }
        }
        self.halves(wide)[0]
    }
}
