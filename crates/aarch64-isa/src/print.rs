//! From operands to a line of assembly text.

use std::io::Write;

use tercet_mir::Opcode;

use crate::alias::alias;
use crate::field::{Class, Kind};
use crate::immediate::{float_value, logical_value};
use crate::reg::{SP_OPERAND, ZR_OPERAND};
use crate::rows::Row;

pub(crate) const CONDITIONS: &[u8; 32] = b"eqnehslomiplvsvchilsgeltgtlealnv";
pub(crate) const SHIFTS: [[u8; 3]; 4] = [*b"lsl", *b"lsr", *b"asr", *b"ror"];

/// Appends `\tmnemonic\toperands\n`. `symbolic` gives ready text for the operand at an index.
pub fn print(opcode: Opcode, operands: &[i32], symbolic: Option<(usize, &[u8])>, out: &mut Vec<u8>) {
    let row = Row::of(opcode);
    let fields = row.fields();
    let (syntax, numbers) = match alias(opcode, operands, symbolic.is_some()) {
        Some((syntax, numbers)) => (syntax.as_bytes(), numbers),
        None => (row.syntax(), [0; 2]),
    };
    let mut line = Line(out);
    line.byte(b'\t');
    let mut space = b'\t';
    let mut bytes = syntax.iter().copied();
    while let Some(byte) = bytes.next() {
        if !matches!(byte, b'$' | b'%' | b'&' | b'~') {
            line.byte(if byte == b' ' { std::mem::replace(&mut space, b' ') } else { byte });
            continue;
        }
        let index = bytes.next().map_or(0, |digit| usize::from(digit - b'0'));
        match (byte, symbolic) {
            (b'%', _) => line.immediate(numbers[index]),
            (b'&', _) => line.register(Class::W, operands[index]),
            (b'~', _) => line.condition(operands[index] ^ 1),
            (_, Some((at, text))) if at == index => {
                if matches!(fields[index].kind, Kind::Offset { .. }) {
                    line.text(b", ");
                }
                line.text(text)
            }
            _ => line.operand(fields[index].kind, operands, index),
        };
    }
    line.byte(b'\n');
}

struct Line<'a>(&'a mut Vec<u8>);

impl Line<'_> {
    fn byte(&mut self, byte: u8) -> &mut Self {
        self.0.push(byte);
        self
    }

    #[inline]
    fn text(&mut self, text: &[u8]) -> &mut Self {
        self.0.extend_from_slice(text);
        self
    }

    fn decimal(&mut self, value: impl Into<i64>) -> &mut Self {
        let value = value.into();
        if value < 0 {
            self.byte(b'-');
        }
        let (start, mut rest) = (self.0.len(), value.unsigned_abs());
        while rest >= 10 {
            self.byte(b'0' + (rest % 10) as u8);
            rest /= 10;
        }
        self.byte(b'0' + rest as u8).0[start..].reverse();
        self
    }

    fn immediate(&mut self, value: impl Into<i64>) -> &mut Self {
        self.byte(b'#').decimal(value)
    }

    fn hexadecimal(&mut self, value: u64) -> &mut Self {
        self.text(b"#0x");
        let digits = (0..=(value | 1).ilog2() / 4).rev();
        self.0.extend(digits.map(|place| b"0123456789abcdef"[(value >> (4 * place) & 15) as usize]));
        self
    }

    fn letter(&mut self, class: Class) -> &mut Self {
        self.byte(b"wxbhsdq"[class as usize])
    }

    fn register(&mut self, class: Class, number: i32) -> &mut Self {
        match number {
            SP_OPERAND if class == Class::X => self.text(b"sp"),
            SP_OPERAND => self.text(b"wsp"),
            ZR_OPERAND => self.letter(class).text(b"zr"),
            _ => self.letter(class).decimal(number & 31),
        }
    }

    fn condition(&mut self, code: i32) -> &mut Self {
        self.text(&CONDITIONS[2 * code as usize..][..2])
    }

    fn operand(&mut self, kind: Kind, operands: &[i32], index: usize) -> &mut Self {
        let value = operands[index];
        match kind {
            Kind::Register(class) | Kind::RegisterOrSp(class) => self.register(class, value),
            Kind::Pair(class) => self
                .register(class, value)
                .text(b", ")
                .register(class, if value == 30 { ZR_OPERAND } else { value + 1 }),
            Kind::Vector { .. } => self.byte(b'v').decimal(value & 31),
            Kind::List { count, lanes, element, .. } => {
                for next in 0..i32::from(count) {
                    self.text(if next == 0 { b"{ v" } else { b", v" }).decimal((value + next) & 31).byte(b'.');
                    if lanes != 0 {
                        self.decimal(lanes);
                    }
                    self.letter(element);
                }
                self.text(b" }")
            }
            Kind::PostIndex(bytes) if value == ZR_OPERAND => self.immediate(bytes),
            Kind::PostIndex(_) | Kind::Numbered => self.register(Class::X, value),
            Kind::Number { .. } => self.immediate(value),
            Kind::Lane(_) => self.decimal(value),
            Kind::Offset { optional: true, .. } | Kind::LeftShift { .. } | Kind::Shift { .. } if value == 0 => self,
            Kind::Offset { scale, .. } => self.text(b", ").immediate(value << scale),
            Kind::Label { .. } => self.text(if value < 0 { b"." } else { b".+" }).decimal(value),
            Kind::Page => self.decimal(i64::from(value) << 12),
            Kind::LeftShift { .. } => self.text(b", lsl ").immediate(value),
            Kind::OnesShift => self.text(b", msl ").immediate(value & 63),
            Kind::Shift { .. } => self.text(b", ").text(&SHIFTS[value as usize >> 6]).byte(b' ').immediate(value & 63),
            Kind::Extend(_) => {
                self.text(if value & 32 == 0 { b", uxt" } else { b", sxt" }).byte(b"bhwx"[value as usize >> 3 & 3]);
                if value & 7 == 0 { self } else { self.byte(b' ').immediate(value & 7) }
            }
            Kind::IndexScaled { class, scale } => {
                match (class, operands[index - 1] != 0) {
                    (_, true) => self.text(b", sxt").letter(class),
                    (Class::W, false) => self.text(b", uxtw"),
                    _ if value == 0 => self,
                    _ => self.text(b", lsl"),
                };
                if value == 0 { self } else { self.byte(b' ').immediate(scale) }
            }
            Kind::Logical(bits) => self.hexadecimal(logical_value(value as u16, bits.into()).unwrap_or(0)),
            Kind::Float => {
                write!(self.0, "#{:.8}", float_value(value as u8)).expect("a vector takes any bytes");
                self
            }
            Kind::ByteMask => self.hexadecimal((0..8).map(|bit| ((value as u64 >> bit & 1) * 0xff) << (8 * bit)).sum()),
            Kind::Condition => self.condition(value),
            Kind::Barrier => self.barrier(value),
            Kind::Prefetch => self.prefetch(value),
            Kind::SystemRegister => self.system_register(value),
            Kind::Control => self.byte(b'c').decimal(value),
            Kind::Tied(_) | Kind::IndexSigned => self,
        }
    }

    fn barrier(&mut self, option: i32) -> &mut Self {
        match (option & 3, option >> 2) {
            (0, _) => self.immediate(option),
            (3, 3) => self.text(b"sy"),
            (accesses, domain) => self
                .text(["osh", "nsh", "ish", ""][domain as usize].as_bytes())
                .text(["", "ld", "st", ""][accesses as usize].as_bytes()),
        }
    }

    fn prefetch(&mut self, hint: i32) -> &mut Self {
        let level = (hint >> 1 & 3) + 1;
        if level == 4 {
            return self.immediate(hint);
        }
        self.text(&[*b"pldl", *b"plil", *b"pstl"][hint as usize >> 3]).decimal(level);
        self.text(if hint & 1 == 0 { b"keep" } else { b"strm" })
    }

    fn system_register(&mut self, number: i32) -> &mut Self {
        match number {
            0xda10 => self.text(b"NZCV"),
            0xda20 => self.text(b"FPCR"),
            0xda21 => self.text(b"FPSR"),
            0xde82 => self.text(b"TPIDR_EL0"),
            _ => {
                self.byte(b'S').decimal(number >> 14).byte(b'_').decimal(number >> 11 & 7);
                self.text(b"_C").decimal(number >> 7 & 15).text(b"_C").decimal(number >> 3 & 15);
                self.byte(b'_').decimal(number & 7)
            }
        }
    }
}
