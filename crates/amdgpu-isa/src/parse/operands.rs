//! Registers and constants, with the modifiers that wrap them.

use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert, Status};

use super::cursor::{Cursor, Result};
use crate::operand::FLOATS;
use crate::{Encoding, Format, Instruction, Isa, Modifier, Op, Operand, Slot, Traits, Type, reg};

/// A register's width where it suits any operand.
pub const ANY_WIDTH: u32 = 0;

const NAMED: [(&str, Operand, u32); 18] = [
    ("off", Operand::None, ANY_WIDTH),
    ("null", Operand::Scalar(reg::NULL), ANY_WIDTH),
    ("m0", Operand::Scalar(reg::M0), 1),
    ("vcc", Operand::Scalar(reg::VCC), 2),
    ("vcc_lo", Operand::Scalar(reg::VCC), 1),
    ("vcc_hi", Operand::Scalar(reg::VCC + 1), 1),
    ("exec", Operand::Scalar(reg::EXEC), 2),
    ("exec_lo", Operand::Scalar(reg::EXEC), 1),
    ("exec_hi", Operand::Scalar(reg::EXEC + 1), 1),
    ("flat_scratch", Operand::Scalar(reg::FLAT_SCRATCH), 2),
    ("flat_scratch_lo", Operand::Scalar(reg::FLAT_SCRATCH), 1),
    ("flat_scratch_hi", Operand::Scalar(reg::FLAT_SCRATCH + 1), 1),
    ("src_shared_base", Operand::SharedBase, ANY_WIDTH),
    ("shared_base", Operand::SharedBase, ANY_WIDTH),
    ("src_private_base", Operand::PrivateBase, ANY_WIDTH),
    ("private_base", Operand::PrivateBase, ANY_WIDTH),
    ("src_scc", Operand::Scc, ANY_WIDTH),
    ("scc", Operand::Scc, ANY_WIDTH),
];

#[derive(Clone, Copy)]
pub struct Register {
    pub operand: Operand,
    pub width: u32,
    /// With `.l` or `.h`: whether it is the high half.
    half: Option<bool>,
}

impl Isa {
    /// `None`, with nothing taken, if what comes next is no register.
    pub(super) fn read_register(self, text: &mut Cursor) -> Result<Option<Register>> {
        if !text.eat("[") {
            return self.read_range(text);
        }
        let Some(mut list) = self.read_range(text)? else { return text.expected("a register") };
        while text.eat(",") {
            let code = |register: Register| self.code(register.operand);
            let next = self.read_range(text)?.filter(|next| next.width == 1).and_then(code);
            if next.is_none() || next != code(list).map(|first| first + list.width) {
                return Err("the registers of a list must follow each other".into());
            }
            list.width += 1;
        }
        text.expect("]").map(|()| Some(list))
    }

    fn read_range(self, text: &mut Cursor) -> Result<Option<Register>> {
        let mut ahead = *text;
        let word = ahead.word();
        if let Some(&(_, operand, width)) = NAMED.iter().find(|named| named.0 == word) {
            *text = ahead;
            return Ok(Some(Register { operand, width, half: None }));
        }
        let (name, half) = match word.split_once('.') {
            Some((name, half @ ("l" | "h"))) => (name, Some(half == "h")),
            _ => (word, None),
        };
        let (file, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
        let (make, count): (fn(u8) -> Operand, i32) = match file {
            "s" => (Operand::Scalar, self.sgpr_count().into()),
            "ttmp" => (|number| Operand::Scalar(reg::TTMP + number), 16),
            "v" => (Operand::Vector, 256),
            "a" | "acc" => (Operand::Accumulator, 256),
            _ => return Ok(None),
        };
        let (first, last) = match digits.parse::<i32>() {
            Ok(number) => (number, number),
            Err(_) if digits.is_empty() && ahead.eat("[") => {
                let first = ahead.number(0..=255)?;
                let last = if ahead.eat(":") { ahead.number(first..=255)? } else { first };
                ahead.expect("]")?;
                (first, last)
            }
            Err(_) => return Ok(None),
        };
        *text = ahead;
        if last >= count {
            return Err(format!("{} has no register {file}{last}", self.processor.name()));
        }
        Ok(Some(Register { operand: make(first as u8), width: (last - first + 1) as u32, half }))
    }

    /// Reads the operand in `slot`, and returns the width that it was written with.
    pub(super) fn read_operand(self, text: &mut Cursor, instruction: &mut Instruction, slot: Slot) -> Result<u32> {
        let (row, kind) = (instruction.row(), instruction.row().type_of(slot));
        let sext = text.opens("sext");
        let mut ahead = *text;
        let minus =
            ahead.eat("-") && (ahead.eat("|") || ahead.opens("abs") || self.read_register(&mut ahead)?.is_some());
        let neg = if minus { text.eat("-") } else { text.opens("neg") };
        let bars = text.eat("|");
        let abs = bars || text.opens("abs");

        let mut float_modifiers = [(neg, Modifier::Neg), (abs, Modifier::Abs)];
        let mut width = ANY_WIDTH;
        instruction[slot] = if let Some(register) = self.read_register(text)? {
            if register.half.is_some() && !self.is_true16(row, slot) {
                return Err("this operand cannot be half of a register".into());
            }
            instruction[Modifier::OpSel] |= if register.half == Some(true) { slot.bit() } else { 0 };
            width = register.width;
            register.operand
        } else if let Some(mut value) = text.float() {
            // The short encoding has no modifiers, but a constant can do without.
            if instruction.encoding == Encoding::E32 && kind.is_float() {
                value = if abs { value.abs() } else { value } * if neg { -1.0 } else { 1.0 };
                float_modifiers.iter_mut().for_each(|modifier| modifier.0 = false);
            }
            self.float_operand(value, kind).ok_or_else(|| format!("{value} does not fit its operand"))?
        } else {
            let value = if bars { text.term() } else { text.expression() }?;
            self.integer_operand(value, kind).ok_or_else(|| format!("{value} does not fit its operand"))?
        };
        for (_, closer) in
            [(bars, "|"), (abs && !bars, ")"), (neg && !minus, ")"), (sext, ")")].iter().filter(|wrapper| wrapper.0)
        {
            text.expect(closer)?;
        }

        let is_source = Slot::SOURCES.contains(&slot);
        let selects = matches!(row.op, Op::V_CNDMASK_B16 | Op::V_CNDMASK_B32) && kind != Type::Mask;
        let is_float =
            (kind.element().is_float() || selects) && (row.format == Format::Vop || row.is(Traits::MIXED)) && is_source;
        if (neg || abs) && !is_float || sext && (kind.is_float() || !is_source) {
            return Err("this operand does not take that modifier".into());
        }
        if row.is(Traits::MIXED) {
            float_modifiers[1].1 = Modifier::NegHi;
        }
        for (given, modifier) in float_modifiers.into_iter().chain([(sext, Modifier::Sext)]) {
            instruction[modifier] |= if given { slot.bit() } else { 0 };
        }
        Ok(width)
    }

    /// The width of a constant of type `kind`. For a pair or a tuple, it fills the first part or each.
    fn constant_bits(self, kind: Type) -> u32 {
        match kind.bits(self.wave_size) {
            64 if kind.element() == kind => 64,
            bits => bits.min(32),
        }
    }

    fn integer_operand(self, value: i64, kind: Type) -> Option<Operand> {
        let fits = |bits: u32| (-1 << (bits - 1)..1 << bits).contains(&value);
        match self.constant_bits(kind) {
            _ if (-16..=64).contains(&value) && !kind.is_literal() => Some(Operand::Integer(value as i8)),
            // The number is the literal itself, however the hardware extends it.
            64 if fits(32) => Some(Operand::Literal(value as u32)),
            64 => self.constant(value as u64, kind),
            32 if kind.bits(self.wave_size) > 32 => self.integer_operand(value, Type::U32),
            bits => self.constant(value as u64, kind).filter(|_| fits(bits)),
        }
    }

    fn float_operand(self, value: f64, kind: Type) -> Option<Operand> {
        let inline =
            FLOATS.iter().position(|float| float.3 == value.to_bits()).map(|index| Operand::Float(index as u8));
        if let Some(operand) = inline.filter(|&operand| !kind.is_literal() && self.code(operand).is_some()) {
            return Some(operand);
        }
        let bits = match self.constant_bits(kind) {
            64 => return self.constant(value.to_bits(), kind).filter(|_| kind == Type::F64 || value.to_bits() == 0),
            _ if matches!(kind.element(), Type::F16 | Type::K16) => {
                let half = FloatConvert::<Half>::convert(Double::from_bits(value.to_bits().into()), &mut false);
                (!half.status.intersects(Status::OVERFLOW | Status::UNDERFLOW)).then(|| half.value.to_bits() as u32)?
            }
            _ => Some(value as f32).filter(|single| single.is_finite())?.to_bits(),
        };
        self.integer_operand(bits.into(), kind)
    }
}
