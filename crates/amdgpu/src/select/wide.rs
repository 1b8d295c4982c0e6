//! 64-bit integers. The vector unit has few instructions for them, so most operations work on the halves.

use tercet_amdgpu_isa::Generation;
use tercet_amdgpu_isa::Op::*;
use tercet_ir::{Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Opcode, Reg};

use super::Selector;
use super::encode::Extras;
use super::values::{Src, Value, ZERO};

type Halves = [Src; 2];

impl Selector<'_> {
    pub(super) fn add_halves(&mut self, subtracts: bool, a: Halves, b: Halves) -> Halves {
        let opcode = if subtracts { G_SUB } else { G_ADD };
        if b[0] == ZERO || a[0] == ZERO && !subtracts {
            return [0, 1].map(|half| self.binary(opcode, a[half], b[half]));
        }
        if self.all_scalar(&[a, b].concat()) {
            let ops = if subtracts { [S_SUB_U32, S_SUBB_U32] } else { [S_ADD_U32, S_ADDC_U32] };
            return [0, 1].map(|half| self.scalar(ops[half], &[a[half], b[half]]));
        }
        if self.subtarget.has(V_LSHL_ADD_U64) && !subtracts {
            let (a, b) = (self.join(a), self.join(b));
            let sum = self.vector(V_LSHL_ADD_U64, &[a, ZERO, b]);
            return self.halves_of(sum.into());
        }
        let ops = if subtracts { [V_SUB_CO_U32, V_SUBB_U32] } else { [V_ADD_CO_U32, V_ADDC_U32] };
        let [low, carry] = self.with_mask(ops[0], &[a[0], b[0]], Extras::default());
        [low, self.vector(ops[1], &[a[1], b[1], carry])]
    }

    /// The whole product of two words, plus a number.
    fn product(&mut self, signed: bool, a: Src, b: Src, addend: Halves) -> Halves {
        if a == ZERO || b == ZERO {
            return addend;
        }
        let is_scalar = self.all_scalar(&[a, b]) && self.subtarget.has(S_MUL_HI_U32);
        if !is_scalar && self.subtarget.has(V_MAD_U64_U32) {
            let addend = self.join(addend);
            let sum = self.vector(if signed { V_MAD_I64_I32 } else { V_MAD_U64_U32 }, &[a, b, addend]);
            return self.halves_of(sum.into());
        }
        let halves = [G_MUL, if signed { G_SMULH } else { G_UMULH }].map(|opcode| self.binary(opcode, a, b));
        self.add_halves(false, halves, addend)
    }

    fn multiply(&mut self, inst: Inst, addend: Halves) -> Halves {
        let factors = [1, 2].map(|index| self.f.reg(inst, index));
        let [a, b] = factors.map(|factor| self.halves(factor));
        let are_words = factors.iter().all(|&factor| self.buffers.known.significant(self.f, factor) <= 32);
        if are_words && (a[1] != ZERO || b[1] != ZERO) {
            return self.product(true, a[0], b[0], addend);
        }
        let [low, high] = self.product(false, a[0], b[0], addend);
        let crossed = [self.binary(G_MUL, a[0], b[1]), self.binary(G_MUL, a[1], b[0])];
        if crossed.iter().all(|&term| self.is_vector(term)) && self.subtarget.has(V_ADD3_U32) {
            return [low, self.vector(V_ADD3_U32, &[high, crossed[0], crossed[1]])];
        }
        let both = self.binary(G_ADD, crossed[0], crossed[1]);
        [low, self.binary(G_ADD, high, both)]
    }

    /// The upper 64 bits of a product. No partial sum can overflow, since each adds one word to a product of two.
    fn high_product(&mut self, signed: bool, a: Halves, b: Halves) -> Halves {
        let lowest = self.binary(G_UMULH, a[0], b[0]);
        let first = self.product(false, a[1], b[0], [lowest, ZERO]);
        let second = self.product(false, a[0], b[1], [first[0], ZERO]);
        let carried = self.add_halves(false, [first[1], ZERO], [second[1], ZERO]);
        let mut high = self.product(false, a[1], b[1], carried);
        for (factor, other) in [(a, b), (b, a)].into_iter().filter(|_| signed) {
            let sign = self.binary(G_ASHR, factor[1], Src::Imm(31));
            let excess = other.map(|half| self.binary(G_AND, half, sign));
            high = self.add_halves(true, high, excess);
        }
        high
    }

    fn sum(&mut self, inst: Inst) -> Value {
        for side in [2, 1] {
            let Some((opcode, inner)) = self.private_producer(self.f.reg(inst, side), inst) else { continue };
            let is_vector =
                self.buffers.values[self.f.reg(inst, side).index()].whole.is_some_and(|whole| self.is_vector(whole));
            match opcode {
                G_MUL if is_vector && self.subtarget.has(V_MAD_U64_U32) => {
                    let addend = self.halves(self.f.reg(inst, 3 - side));
                    let halves = self.multiply(inner, addend);
                    return self.pair(halves);
                }
                G_SHL if is_vector && !self.subtarget.has(V_LSHL_ADD_U64) && self.subtarget.has(V_MAD_U64_U32) => {
                    // An index, extended and scaled.
                    let (index, by) = (self.f.reg(inner, 1), self.f.constant_value(self.f.reg(inner, 2)));
                    let (is_unsigned, is_signed) =
                        (self.possible(index) >> 32 == 0, self.buffers.known.significant(self.f, index) <= 32);
                    let is_word = self.possible(self.f.reg(inner, 0)) >> 32 == 0;
                    if let Some(by @ 0..=6) = by.filter(|_| (is_unsigned || is_signed) && !is_word) {
                        let (index, addend) = (self.halves(index)[0], self.halves(self.f.reg(inst, 3 - side)));
                        let halves = self.product(!is_unsigned, index, Src::Imm(1 << by), addend);
                        return self.pair(halves);
                    }
                }
                G_SHL if is_vector && self.subtarget.has(V_LSHL_ADD_U64) => {
                    if let Some(by @ 0..=4) = self.f.constant_value(self.f.reg(inner, 2)) {
                        let sources = [self.input(inner, 1), Src::Imm(by), self.input(inst, 3 - side)];
                        return self.vector(V_LSHL_ADD_U64, &sources).into();
                    }
                }
                _ => {}
            }
        }
        let [a, b] = [1, 2].map(|index| self.halves(self.f.reg(inst, index)));
        let halves = self.add_halves(false, a, b);
        self.pair(halves)
    }

    fn shift(&mut self, opcode: Opcode, generic: Reg, amount: Src) -> Value {
        let [low, high] = self.halves(generic);
        let halves = match (opcode, amount) {
            (_, ZERO) => [low, high],
            (G_SHL, Src::Imm(by @ 32..)) => [ZERO, self.binary(G_SHL, low, Src::Imm(by - 32))],
            (G_LSHR, Src::Imm(by @ 32..)) => [self.binary(G_LSHR, high, Src::Imm(by - 32)), ZERO],
            (G_ASHR, Src::Imm(by @ 32..)) => [by - 32, 31].map(|by| self.binary(G_ASHR, high, Src::Imm(by))),
            (G_LSHR, Src::Imm(_)) if high == ZERO => [self.binary(G_LSHR, low, amount), ZERO],
            // This costs no more than putting a zero beside the word and shifting both.
            (G_SHL, Src::Imm(by)) if high == ZERO => {
                [self.binary(G_SHL, low, amount), self.binary(G_LSHR, low, Src::Imm(32 - by))]
            }
            _ => {
                let (value, index) = (self.src(generic), usize::from(opcode.0 - G_SHL.0));
                return match self.subtarget.generation() {
                    _ if self.all_scalar(&[value, amount]) => {
                        self.scalar([S_LSHL_B64, S_LSHR_B64, S_ASHR_I64][index], &[value, amount])
                    }
                    Generation::Gfx6 | Generation::Gfx7 => {
                        self.vector([V_LSHL_B64, V_LSHR_B64, V_ASHR_I64][index], &[value, amount])
                    }
                    _ => self.vector([V_LSHLREV_B64, V_LSHRREV_B64, V_ASHRREV_I64][index], &[amount, value]),
                }
                .into();
            }
        };
        self.pair(halves)
    }

    fn count(&mut self, opcode: Opcode, value: Halves) -> Src {
        let [low, high] = value.map(|half| self.bits(opcode, half));
        if opcode == G_CTPOP {
            return self.binary(G_ADD, low, high);
        }
        // A count of -1 stays the greatest number, and any other gains 32.
        let (near, far) = if opcode == G_CTLZ { (high, low) } else { (low, high) };
        let far = self.binary(G_OR, far, Src::Imm(32));
        let first = self.binary(G_UMIN, near, far);
        self.binary(G_UMIN, first, Src::Imm(64))
    }

    /// The low half alone, if the high one is known to be zero.
    fn as_word(&mut self, inst: Inst, opcode: Opcode) -> Option<Src> {
        let fits = self.possible(self.f.reg(inst, 0)) >> 32 == 0;
        let amount = || self.f.constant_value(self.f.reg(inst, 2)).filter(|by| (0..32).contains(by));
        if !fits || !(matches!(opcode, G_ADD | G_PTR_ADD | G_MUL) || opcode == G_SHL && amount().is_some()) {
            return None;
        }
        let [a, b] = [1, 2].map(|index| self.halves(self.f.reg(inst, index))[0]);
        Some(match opcode {
            G_MUL
                if !self.all_scalar(&[a, b])
                    && self.narrow_factors(self.f.reg(inst, 1), self.f.reg(inst, 2)) == Some(false) =>
            {
                self.vector(V_MUL_U32_U24, &[a, b])
            }
            G_PTR_ADD => self.binary(G_ADD, a, b),
            _ => self.binary(opcode, a, b),
        })
    }

    /// Two or three bitwise operations that the vector unit does in one instruction for each half.
    fn three_way_logic(&mut self, inst: Inst, opcode: Opcode) -> Option<Halves> {
        let chain = |op| {
            let inner = |side| self.private_producer(self.f.reg(inst, side), inst).filter(|own| own.0 == opcode);
            let (inner, other) =
                [1, 2].into_iter().find_map(|side| Some((inner(side)?.1, self.f.reg(inst, 3 - side))))?;
            self.subtarget.has(op).then(|| (op, [self.f.reg(inner, 1), self.f.reg(inner, 2), other]))
        };
        let (op, generics) = match opcode {
            G_XOR => self.choice_of_bits(inst).map(|generics| (V_BFI_B32, generics)).or_else(|| chain(V_XOR3_B32))?,
            _ => return None,
        };
        let sides = generics.map(|generic| self.halves(generic));
        let sources = [0, 1].map(|half| sides.map(|side| side[half]));
        sources.iter().all(|sources| self.takes(op, sources)).then(|| sources.map(|sources| self.vector(op, &sources)))
    }

    pub(super) fn wide(&mut self, inst: Inst) -> Result<Value> {
        let (opcode, first) = (self.f.opcode(inst), self.f.reg(inst, 1));
        if let Some(low) = self.as_word(inst, opcode) {
            return Ok(self.pair([low, ZERO]));
        }
        if let Some(halves) = self.three_way_logic(inst, opcode) {
            return Ok(self.pair(halves));
        }
        let both = |selector: &mut Self| [1, 2].map(|index| selector.halves(selector.f.reg(inst, index)));
        let halves = match opcode {
            G_ADD | G_PTR_ADD => return Ok(self.sum(inst)),
            G_SHL | G_LSHR | G_ASHR => {
                let amount = self.amount(self.f.reg(inst, 2), 64);
                return Ok(self.shift(opcode, first, amount));
            }
            G_MUL => self.multiply(inst, [ZERO; 2]),
            G_FSHR => {
                let ([high, low], by) = (both(self), self.f.operand(inst, 3).imm());
                let words = &[low, high].concat()[by as usize / 32..];
                [0, 1].map(|half| self.funnel(words[half + 1], words[half], Src::Imm((by % 32).into())))
            }
            G_SUB | G_UMULH | G_SMULH => {
                let [a, b] = both(self);
                if opcode == G_SUB { self.add_halves(true, a, b) } else { self.high_product(opcode == G_SMULH, a, b) }
            }
            G_AND | G_OR | G_XOR => {
                let [a, b] = both(self);
                if [a, b].concat().iter().all(|&half| matches!(half, Src::Reg(_)) && !self.is_vector(half)) {
                    let sources = [self.input(inst, 1), self.input(inst, 2)];
                    return Ok(self
                        .scalar([S_AND_B64, S_OR_B64, S_XOR_B64][usize::from(opcode.0 - G_AND.0)], &sources)
                        .into());
                }
                [0, 1].map(|half| self.binary(opcode, a[half], b[half]))
            }
            G_ZEXT | G_ANYEXT | G_SEXT if self.f.ty(first) == Type::I1 => {
                let low = self.choose(first, &[Src::Imm(if opcode == G_SEXT { -1 } else { 1 })], &[ZERO])[0];
                [low, if opcode == G_SEXT { low } else { ZERO }]
            }
            G_ZEXT | G_ANYEXT => [self.src(first), ZERO],
            G_SEXT => {
                let low = self.src(first);
                [low, self.binary(G_ASHR, low, Src::Imm(31))]
            }
            G_SEXT_INREG => match (self.halves(first), i64::from(self.f.operand(inst, 2).imm())) {
                ([low, high], bits @ 33..) => [low, self.field(true, high, 0, bits - 32)],
                ([low, _], bits) => {
                    let low = if bits == 32 { low } else { self.field(true, low, 0, bits) };
                    [low, self.binary(G_ASHR, low, Src::Imm(31))]
                }
            },
            G_CTLZ | G_CTTZ | G_CTPOP => {
                let value = self.halves(first);
                [self.count(opcode, value), ZERO]
            }
            G_BSWAP | G_BITREVERSE => {
                let [low, high] = self.halves(first);
                [high, low].map(|half| self.bits(opcode, half))
            }
            _ => return self.cannot_select(inst),
        };
        Ok(self.pair(halves))
    }
}
