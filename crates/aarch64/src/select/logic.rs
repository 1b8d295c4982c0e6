//! Bitwise operations, shifts and bit fields.

use tercet_aarch64_isa::logical_immediate;
use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::ZR;
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, Type, ops};

use super::Selector;

/// The position and the length of a mask that is one run of ones.
fn run_of_ones(mask: u64) -> Option<(u32, u32)> {
    let low = mask.trailing_zeros();
    let length = mask.checked_shr(low)?.trailing_ones();
    (length == mask.count_ones()).then_some((low, length))
}

impl Selector<'_> {
    /// A constant as an unsigned number of its own type.
    pub(super) fn unsigned_constant(&self, reg: Reg) -> Option<u64> {
        Some(self.f.constant_value(reg)? as u64 & u64::MAX >> (64 - self.f.ty(reg).bits()))
    }

    /// The value that `reg` is the complement of.
    pub(super) fn complemented(&self, reg: Reg) -> Option<Reg> {
        self.f.with_constant(reg, G_XOR).filter(|&(_, mask)| mask == -1 && self.may_fold(reg)).map(|found| found.0)
    }

    /// A shift or a rotation that a logical instruction can apply to its second operand.
    pub(super) fn shifted_or_rotated(&self, reg: Reg) -> Option<(Reg, u32)> {
        let rotation = self
            .f
            .produced_by(reg, G_FSHR)
            .filter(|&inst| self.f.reg(inst, 1) == self.f.reg(inst, 2) && self.may_fold(reg));
        rotation
            .map(|inst| (self.f.reg(inst, 1), 3 << 6 | self.f.operand(inst, 3).imm() as u32))
            .or_else(|| self.shifted(reg))
    }

    pub(super) fn logic(&mut self, opcode: Opcode, left: Reg, right: Reg) {
        if self.ty == Type::I1 && self.is_chain(self.input(0)) {
            return self.boolean();
        }
        let (immediate, plain, inverted) = match opcode {
            G_AND => ([ANDWri, ANDXri], [ANDWrs, ANDXrs], [BICWrs, BICXrs]),
            G_OR => ([ORRWri, ORRXri], [ORRWrs, ORRXrs], [ORNWrs, ORNXrs]),
            _ => ([EORWri, EORXri], [EORWrs, EORXrs], [EONWrs, EONXrs]),
        };
        if let Some(mask) = self.unsigned_constant(right) {
            if opcode == G_XOR && self.f.constant_value(right) == Some(-1) {
                let (source, code) = self.shifted_or_rotated(left).unwrap_or((left, 0));
                return self.finish(self.sized([ORNWrs, ORNXrs]), ops![ZR, source, code]);
            }
            if opcode == G_AND && self.masked_field(left, mask) {
                return;
            }
            if let Some(code) = logical_immediate(mask, self.width()) {
                return self.finish(self.sized(immediate), ops![left, u32::from(code)]);
            }
        }
        if opcode == G_OR && (self.insert_field(left, right) || self.insert_field(right, left)) {
            return;
        }
        let folded = |(first, second): (Reg, Reg)| match self.complemented(second) {
            Some(source) => Some((inverted, first, self.shifted_or_rotated(source).unwrap_or((source, 0)))),
            None => Some((plain, first, self.shifted_or_rotated(second)?)),
        };
        let (opcodes, first, (second, code)) =
            [(left, right), (right, left)].into_iter().find_map(folded).unwrap_or((plain, left, (right, 0)));
        self.finish(self.sized(opcodes), ops![first, second, code]);
    }

    /// A constant shift behind a value, which may have been truncated since: its opcode, its input and its amount.
    fn shift_behind(&self, mut reg: Reg) -> Option<(Opcode, Reg, u32)> {
        if let Some(truncation) = self.f.produced_by(reg, G_TRUNC).filter(|_| self.ty != Type::I1 && self.may_fold(reg))
        {
            reg = self.f.reg(truncation, 1);
        }
        self.shifted(reg).map(|(source, code)| ([G_SHL, G_LSHR, G_ASHR][code as usize >> 6], source, code & 63))
    }

    /// A move of a bit field at the width of its source. A result of 32 bits has zeros above it.
    fn unsigned_field(&mut self, source: Reg, rotation: u32, top: u32) {
        self.finish(
            if self.f.ty(source) == Type::I64 { UBFMXri } else { self.sized([UBFMWri, UBFMXri]) },
            ops![source, rotation, top],
        );
    }

    /// The low bits of a value, which may be the result of a right shift.
    pub(super) fn extract_bits(&mut self, value: Reg, count: u32) {
        if !self.masked_field(value, u64::MAX >> (64 - count)) {
            self.finish(ANDWri, ops![value, count - 1]);
        }
    }

    /// A mask of a shifted value, if that is one bit field.
    fn masked_field(&mut self, value: Reg, mask: u64) -> bool {
        let Some((opcode, source, amount)) = self.shift_behind(value) else { return false };
        let bits = self.f.ty(source).bits();
        match (opcode, run_of_ones(if opcode == G_SHL { mask >> amount << amount } else { mask })) {
            (G_SHL, Some((low, length))) if low == amount && amount > 0 => {
                self.unsigned_field(source, bits - amount, length - 1)
            }
            (G_LSHR, Some((0, length))) => self.unsigned_field(source, amount, (amount + length).min(bits) - 1),
            (G_ASHR, Some((0, length))) if amount + length <= bits => {
                self.unsigned_field(source, amount, amount + length - 1)
            }
            _ => return false,
        }
        true
    }

    /// The source, position and length of a value that is the low bits of another, moved left.
    fn placed_field(&self, reg: Reg) -> Option<(Reg, u32, u32)> {
        let masked = |reg: Reg| {
            self.only_use_of(reg, G_AND)
                .and_then(|and| Some((self.f.reg(and, 1), run_of_ones(self.unsigned_constant(self.f.reg(and, 2))?)?)))
        };
        let left_shift = |reg: Reg| self.shifted(reg).filter(|shift| shift.1 < 64);
        match (masked(reg), left_shift(reg)) {
            (Some((source, (0, length))), _) => Some((source, 0, length)),
            (Some((shifted, (low, length))), _) => {
                left_shift(shifted).filter(|shift| shift.1 == low).map(|shift| (shift.0, low, length))
            }
            (_, Some((inner, low))) => Some(match masked(inner) {
                Some((source, (0, length))) => (source, low, length.min(self.width() - low)),
                _ => (inner, low, self.width() - low),
            }),
            _ => None,
        }
    }

    /// `kept | field`, where `kept` is a value with just that field cleared.
    fn insert_field(&mut self, kept: Reg, field: Reg) -> bool {
        let Some(and) = self.only_use_of(kept, G_AND) else { return false };
        let hole = self
            .unsigned_constant(self.f.reg(and, 2))
            .and_then(|mask| run_of_ones(!mask & u64::MAX >> (64 - self.width())));
        let Some((source, low, length)) = self.placed_field(field).filter(|placed| Some((placed.1, placed.2)) == hole)
        else {
            return false;
        };
        self.finish_tied(
            self.sized([BFMWri, BFMXri]),
            self.f.reg(and, 1),
            ops![source, (self.width() - low) % self.width(), length - 1],
        );
        true
    }

    pub(super) fn shift(&mut self, opcode: Opcode, value: Reg, amount: Reg) {
        let width = self.width();
        let Some(amount) = self.f.constant_value(amount).map(|amount| amount as u32 % width) else {
            return self.variable_shift(opcode, value, amount);
        };
        let (unsigned, signed) = (self.sized([UBFMWri, UBFMXri]), self.sized([SBFMWri, SBFMXri]));
        let extension = self
            .extension(value)
            .filter(|_| self.may_fold(value))
            .map(|found| (found.source, found.bits, found.signed));
        let low_bits = || {
            self.only_use_of(value, G_AND).and_then(|and| {
                match run_of_ones(self.unsigned_constant(self.f.reg(and, 2))?)? {
                    (low, length) if low == 0 || low <= amount && opcode == G_LSHR => {
                        Some((self.f.reg(and, 1), low + length, false))
                    }
                    _ => None,
                }
            })
        };
        let raised = self.shifted(value).filter(|shift| shift.1 < 64);
        let right = if opcode == G_ASHR { signed } else { unsigned };
        match (opcode, extension.or_else(low_bits), raised) {
            (G_ROTR, ..) => self.finish(self.sized([EXTRWrri, EXTRXrri]), ops![value, value, amount]),
            (G_SHL, field, _) => {
                let (source, bits, is_signed) = field.unwrap_or((value, width, false));
                self.finish(
                    if is_signed { signed } else { unsigned },
                    ops![source, (width - amount) % width, bits.min(width - amount) - 1],
                );
            }
            (_, Some((source, bits, is_signed)), _) if amount < bits && is_signed == (opcode == G_ASHR) => {
                self.finish(right, ops![source, amount, bits - 1])
            }
            (_, _, Some((source, up))) => {
                self.finish(right, ops![source, (width + amount - up) % width, width - 1 - up])
            }
            _ => self.finish(right, ops![value, amount, width - 1]),
        }
    }

    /// The instruction reads only the low bits of the amount, so what changes none of those is left out.
    fn variable_shift(&mut self, opcode: Opcode, value: Reg, mut amount: Reg) {
        let read = i64::from(self.width()) - 1;
        for _ in 0..3 {
            let (inner, inst) = self.f.producer(amount);
            let harmless = match inner {
                G_ZEXT | G_SEXT | G_ANYEXT | G_TRUNC => self.f.ty(self.f.reg(inst, 1)) != Type::I1,
                G_AND => self.f.constant_value(self.f.reg(inst, 2)).is_some_and(|mask| mask & read == read),
                _ => false,
            };
            if harmless && self.may_fold(amount) {
                amount = self.f.reg(inst, 1);
            }
        }
        if let Some(subtract) = self.only_use_of(amount, G_SUB)
            && self.f.constant_value(self.f.reg(subtract, 1)).is_some_and(|from| from & read == 0)
        {
            amount = self.f.build(SUBWrs, Type::I32, ops![ZR, self.f.reg(subtract, 2), 0]);
        }
        let opcodes = match opcode {
            G_SHL => [LSLVWr, LSLVXr],
            G_LSHR => [LSRVWr, LSRVXr],
            G_ASHR => [ASRVWr, ASRVXr],
            _ => [RORVWr, RORVXr],
        };
        self.finish(self.sized(opcodes), ops![value, amount]);
    }
}
