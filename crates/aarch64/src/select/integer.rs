//! Scalar integer arithmetic, with the shifts and extensions that its second operand can take.

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::ZR;
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Operand, Reg, Type, ops};

use super::Selector;

/// The 32-bit and 64-bit opcodes of an addition or a subtraction.
pub(super) struct Arithmetic {
    pub immediate: [Opcode; 2],
    pub shifted: [Opcode; 2],
    pub extended: [Opcode; 2],
}

pub(super) const ADD: Arithmetic =
    Arithmetic { immediate: [ADDWri, ADDXri], shifted: [ADDWrs, ADDXrs], extended: [ADDWrx, ADDXrx] };
pub(super) const SUB: Arithmetic =
    Arithmetic { immediate: [SUBWri, SUBXri], shifted: [SUBWrs, SUBXrs], extended: [SUBWrx, SUBXrx] };

/// A value that is the extension of the low bits of another.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    pub source: Reg,
    pub bits: u32,
    pub signed: bool,
}

/// The second register operand of an arithmetic instruction, with its encoded shift or extension.
#[derive(Clone, Copy)]
pub(super) enum Second {
    Shifted(Reg, u32),
    Extended(Reg, u32),
}

/// The twelve bits and the shift that make a number, if there are such.
pub(super) fn arithmetic_immediate(value: u64) -> Option<(u32, u32)> {
    match value {
        ..0x1000 => Some((value as u32, 0)),
        _ if value & !0xff_f000 == 0 => Some((value as u32 >> 12, 12)),
        _ => None,
    }
}

impl Selector<'_> {
    pub(super) fn integer(&mut self, opcode: Opcode) -> bool {
        let first = self.input(1);
        match opcode {
            G_ADD | G_PTR_ADD => self.add(first, self.input(2)),
            G_SUB => self.subtract(first, self.input(2)),
            G_MUL => self.multiply(first, self.input(2)),
            G_UMULH => self.f.set_opcode(self.inst, UMULHrr),
            G_SMULH => self.f.set_opcode(self.inst, SMULHrr),
            G_UDIV => self.f.set_opcode(self.inst, self.sized([UDIVWr, UDIVXr])),
            G_SDIV => self.f.set_opcode(self.inst, self.sized([SDIVWr, SDIVXr])),
            G_AND | G_OR | G_XOR => self.logic(opcode, first, self.input(2)),
            G_SHL | G_LSHR | G_ASHR | G_ROTR => self.shift(opcode, first, self.input(2)),
            G_SMIN | G_SMAX | G_UMIN | G_UMAX => self.extreme(opcode, first, self.input(2)),
            G_FSHR => self.f.set_opcode(self.inst, self.sized([EXTRWrri, EXTRXrri])),
            G_CTLZ => self.f.set_opcode(self.inst, self.sized([CLZWr, CLZXr])),
            G_BSWAP => self.f.set_opcode(self.inst, self.sized([REVWr, REVXr])),
            G_BITREVERSE => self.f.set_opcode(self.inst, self.sized([RBITWr, RBITXr])),
            G_CTTZ => {
                let reversed = self.f.unary(self.sized([RBITWr, RBITXr]), first);
                self.finish(self.sized([CLZWr, CLZXr]), ops![reversed]);
            }
            G_CTPOP => {
                let bytes = self.f.convert(self.sized([FMOVWSr, FMOVXDr]), Type::DOUBLE, first);
                let counts = self.f.unary(CNTv8i8, bytes);
                let sum = self.f.unary(ADDVv8i8v, counts);
                self.finish(self.sized([FMOVSWr, FMOVDXr]), ops![sum]);
            }
            G_SEXT_INREG | G_SEXT | G_ZEXT | G_ANYEXT | G_TRUNC | G_ASSERT_ZEXT => self.resize(opcode, first),
            _ => return false,
        }
        true
    }

    /// What a value is the extension of, seen through the ways in which generic MIR spells one.
    pub(super) fn extension(&self, reg: Reg) -> Option<Extension> {
        let (opcode, inst) = self.f.producer(reg);
        if !matches!(opcode, G_SEXT | G_ZEXT | G_SEXT_INREG | G_AND) {
            return None;
        }
        let source = self.f.reg(inst, 1);
        let found = |bits, signed| Some(Extension { source, bits, signed });
        match opcode {
            G_SEXT_INREG => found(self.f.operand(inst, 2).imm() as u32, true),
            G_AND => match self.f.constant_value(self.f.reg(inst, 2))? {
                0xff => found(8, false),
                0xffff => found(16, false),
                0xffff_ffff => found(32, false),
                _ => None,
            },
            _ if self.f.ty(source) != Type::I32 => None,
            _ => {
                let inner = self
                    .extension(source)
                    .filter(|inner| self.f.has_one_use(source) && (!inner.signed || opcode == G_SEXT));
                inner.or(found(32, opcode == G_SEXT))
            }
        }
    }

    /// A shift by a constant that an instruction can apply to an operand: its input and its encoding.
    pub(super) fn shifted(&self, reg: Reg) -> Option<(Reg, u32)> {
        let (opcode, inst) = self.f.producer(reg);
        let kind = match opcode {
            G_SHL => 0,
            G_LSHR => 1,
            G_ASHR => 2,
            _ => return None,
        };
        let amount = u32::try_from(self.f.constant_value(self.f.reg(inst, 2))?)
            .ok()
            .filter(|&amount| amount < self.f.ty(reg).bits())?;
        self.may_fold(reg).then(|| (self.f.reg(inst, 1), kind << 6 | amount))
    }

    /// An extension that is worth applying to an operand. One that costs nothing by itself is not.
    pub(super) fn foldable_extension(&self, reg: Reg) -> Option<Extension> {
        let is_free = |found: &Extension| found.bits == 32 && !found.signed && self.clears_upper_half(found.source);
        self.extension(reg).filter(|found| matches!(found.bits, 8 | 16 | 32) && self.may_fold(reg) && !is_free(found))
    }

    /// How a register can be the second operand with some of its work folded in.
    pub(super) fn second(&self, reg: Reg) -> Option<Second> {
        let shift = self.shifted(reg);
        let (inner, amount) = shift.filter(|shift| shift.1 <= 4).unwrap_or((reg, 0));
        match self.foldable_extension(inner) {
            Some(Extension { source, bits, signed }) => {
                let option = u32::from(signed) << 2 | (bits.trailing_zeros() - 3);
                Some(Second::Extended(source, option << 3 | amount))
            }
            None => shift.map(|(source, code)| Second::Shifted(source, code)),
        }
    }

    fn finish_arithmetic(&mut self, opcodes: &Arithmetic, left: Reg, right: Second) {
        match right {
            Second::Shifted(right, code) => {
                self.finish(self.sized(opcodes.shifted), ops![self.or_zero(left), right, code])
            }
            Second::Extended(right, code) => self.finish(self.sized(opcodes.extended), ops![left, right, code]),
        }
    }

    fn add(&mut self, left: Reg, right: Reg) {
        if self.f.constant_value(right).is_some_and(|constant| self.add_immediate(left, constant)) {
            return;
        }
        for (base, other) in [(left, right), (right, left)] {
            if self.multiply_add(other, base.into(), false) || self.add_boolean(base, other) {
                return;
            }
        }
        let folded = self.second(right).map(|second| (left, second)).or_else(|| Some((right, self.second(left)?)));
        let (left, right) = folded.unwrap_or((left, Second::Shifted(right, 0)));
        self.finish_arithmetic(&ADD, left, right);
    }

    fn add_immediate(&mut self, mut value: Reg, constant: i64) -> bool {
        let (opcode, size) =
            (self.sized(if constant < 0 { SUB.immediate } else { ADD.immediate }), constant.unsigned_abs());
        let (bits, shift) = match arithmetic_immediate(size) {
            Some(found) => found,
            // Two additions beat an addition and the two moves that would make the number.
            None if (1 << 16..1 << 24).contains(&size) => {
                value = self.f.build(opcode, self.ty, ops![value, size as u32 >> 12, 12]);
                (size as u32 & 0xfff, 0)
            }
            None => return false,
        };
        self.finish(opcode, ops![value, bits, shift]);
        true
    }

    fn subtract(&mut self, left: Reg, right: Reg) {
        let done =
            self.f.constant_value(right).is_some_and(|constant| self.add_immediate(left, constant.wrapping_neg()))
                || self.multiply_add(right, self.or_zero(left), true);
        if !done {
            // An extended operand goes with SP, not with the zero register.
            let second = self
                .second(right)
                .filter(|second| matches!(second, Second::Shifted(..)) || self.f.constant_value(left).is_none());
            self.finish_arithmetic(&SUB, left, second.unwrap_or(Second::Shifted(right, 0)));
        }
    }

    /// Adds a product to a value, or subtracts it, if `product` is one.
    fn multiply_add(&mut self, product: Reg, value: Operand, subtracts: bool) -> bool {
        let Some(multiply) = self.only_use_of(product, G_MUL) else { return false };
        self.finish_product(self.f.reg(multiply, 1), self.f.reg(multiply, 2), value, subtracts);
        true
    }

    /// The 32-bit value that a 64-bit factor is the extension of.
    fn narrow_factor(&self, reg: Reg, signed: bool) -> Option<Reg> {
        match self.f.constant_value(reg) {
            Some(value) => {
                (if signed { i32::try_from(value).is_ok() } else { u32::try_from(value).is_ok() }).then_some(reg)
            }
            None if signed && self.f.produced_by(reg, G_SEXTLOAD).is_some() => Some(reg),
            None => self
                .extension(reg)
                .filter(|found| found.bits == 32 && found.signed == signed && self.may_fold(reg))
                .map(|found| found.source),
        }
    }

    fn finish_product(&mut self, a: Reg, b: Reg, value: Operand, subtracts: bool) {
        let long = [(true, [SMADDLrrr, SMSUBLrrr]), (false, [UMADDLrrr, UMSUBLrrr])]
            .into_iter()
            .filter(|_| self.ty == Type::I64);
        let long = long
            .filter_map(|(signed, opcodes)| {
                Some((opcodes, self.narrow_factor(a, signed)?, self.narrow_factor(b, signed)?))
            })
            .next();
        let (opcodes, a, b) =
            long.unwrap_or(([self.sized([MADDWrrr, MADDXrrr]), self.sized([MSUBWrrr, MSUBXrrr])], a, b));
        self.finish(opcodes[usize::from(subtracts)], ops![a, b, value]);
    }

    fn multiply(&mut self, value: Reg, factor: Reg) {
        let constant = self.f.constant_value(factor).unwrap_or(0);
        let power = |number: i64| (number > 1 && number.count_ones() == 1).then(|| number.trailing_zeros());
        if let Some(shift) = power(constant.wrapping_sub(1)) {
            self.finish(self.sized(ADD.shifted), ops![value, value, shift]);
        } else if let Some(shift) = power(1i64.wrapping_sub(constant)).filter(|&shift| shift < self.width()) {
            self.finish(self.sized(SUB.shifted), ops![value, value, shift]);
        } else {
            self.finish_product(value, factor, ZR.into(), false);
        }
    }

    /// Whether the register of a 32-bit value has zeros above it. Any instruction that writes 32 bits leaves them.
    pub(super) fn clears_upper_half(&self, reg: Reg) -> bool {
        self.clears_upper_half_within(reg, 2, reg)
    }

    fn clears_upper_half_within(&self, reg: Reg, depth: u32, root: Reg) -> bool {
        let (opcode, inst) = self.f.producer(reg);
        match opcode {
            _ if self.f.ty(reg) == Type::I1 => true,
            _ if self.f.ty(reg) != Type::I32 => false,
            PHI => {
                let clears = |(input, _)| input == root || self.clears_upper_half_within(input, depth - 1, root);
                depth > 0 && self.f.operands(inst).len() <= 17 && self.f.phi_inputs(inst).all(clears)
            }
            G_TRUNC | G_ASSERT_ZEXT => false,
            _ => opcode >= G_CONSTANT && !self.f.is(inst, tercet_mir::Properties::CALL),
        }
    }

    fn resize(&mut self, opcode: Opcode, value: Reg) {
        let from_boolean = self.f.ty(value) == Type::I1;
        match opcode {
            G_TRUNC if self.ty == Type::I1 => self.extract_bits(value, 1),
            G_TRUNC | G_ANYEXT | G_ASSERT_ZEXT => self.finish(COPY, ops![value]),
            G_SEXT if from_boolean => self.all_ones_if(value),
            G_ZEXT if self.ty != Type::I64 => self.finish(COPY, ops![value]),
            G_ZEXT if self.clears_upper_half(value) => self.finish(SUBREG_TO_REG, ops![value]),
            G_ZEXT => {
                let cleared = self.f.build(ORRWrs, Type::I32, ops![ZR, value, 0]);
                self.finish(SUBREG_TO_REG, ops![cleared]);
            }
            _ => {
                let bits = if opcode == G_SEXT { 32 } else { self.f.operand(self.inst, 2).imm() as u32 };
                let field = self
                    .shifted(value)
                    .filter(|&(_, code)| code >> 6 != 0 && (code & 63) + bits <= self.f.ty(value).bits());
                let (source, low) = field.map_or((value, 0), |(source, code)| (source, code & 63));
                self.finish(self.sized([SBFMWri, SBFMXri]), ops![source, low, low + bits - 1]);
            }
        }
    }
}
