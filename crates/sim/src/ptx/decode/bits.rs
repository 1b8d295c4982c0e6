//! Moves, logic, shifts and bit fields.

use super::{Decoded, Decoder};
use crate::ptx::code::{Assignment, MAX_OUTPUTS, Operation};
use crate::ptx::syntax::{Operand, Value};
use crate::ptx::types::{B32, Kind, PREDICATE, Type, ones};

/// For each mode of `prmt`, the selector that each value of the last operand's low two bits stands for.
const PERMUTE_MODES: &[(&str, [u64; 4])] = &[
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

const CLOCKS: &[&str] = &["%clock", "%clock_hi", "%clock64", "%globaltimer", "%globaltimer_lo", "%globaltimer_hi"];

const NOT_FOUND: u64 = 0xffff_ffff;

fn truth_table(table: u64, [a, b, c]: [u64; 3]) -> u64 {
    let side = |input: u64, set: u64| if set != 0 { input } else { !input };
    let rows = (0..8).filter(|row| table >> row & 1 != 0);
    rows.fold(0, |result, row| result | side(a, row & 4) & side(b, row & 2) & side(c, row & 1))
}

fn extract_field(ty: Type, [value, start, length]: [u64; 3]) -> u64 {
    let (start, length) = ((start & 0xff) as u32, (length & 0xff) as u32);
    if length == 0 {
        return 0;
    }
    Type { bits: length.min(64), ..ty }.extend((ty.value(value) >> start.min(127)) as u64)
}

fn nth_set_bit([mask, base, offset]: [u64; 3]) -> u64 {
    let (offset, is_set) = (offset as i32, |bit: &u64| mask >> bit & 1 != 0);
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        _ if base > 31 => None,
        0 => Some(base).filter(is_set),
        1.. => (base..32).filter(is_set).nth(skipped),
        _ => (0..=base).rev().filter(is_set).nth(skipped),
    };
    found.unwrap_or(NOT_FOUND)
}

impl Decoder<'_, '_> {
    pub(super) fn copy(&mut self) -> Decoded {
        let (ty, count) = self.vector_type()?;
        let pieces = |parts: usize| match parts {
            2 | 4 if ty.kind == Kind::Bits && ty.bits >= 8 * parts as u32 => {
                Ok(Type { bits: ty.bits / parts as u32, ..ty })
            }
            _ => Err(format!("this type cannot be split into {parts} parts")),
        };
        match self.operands {
            _ if count > MAX_OUTPUTS => Err("a vector in registers has at most four elements".into()),
            _ if count > 1 => {
                let pairs = self.vector_destination(ty, count)?.into_iter().zip(self.vector_source(ty, count)?);
                Ok(Operation::Compute(pairs.map(|(to, from)| Assignment::new(to, [from], |[a]| a)).collect()))
            }
            [Operand::Vector(parts), _] if parts.len() > 1 => {
                let piece = pieces(parts.len())?;
                let (results, whole) = (self.vector_destination(piece, parts.len())?, self.source(ty)?);
                let unpack = |(to, index): (_, u32)| Assignment::new(to, [whole], move |[a]| a >> (index * piece.bits));
                Ok(Operation::Compute(results.into_iter().zip(0..).map(unpack).collect()))
            }
            [_, Operand::Vector(parts)] if parts.len() > 1 => {
                let (piece, result) = (pieces(parts.len())?, self.destination(ty)?);
                let mut sources = [self.linker.constant(0); 4];
                sources[..parts.len()].copy_from_slice(&self.vector_source(piece, parts.len())?);
                let pack = move |parts: [u64; 4]| parts.iter().rev().fold(0, |whole, part| whole << piece.bits | part);
                Ok(Operation::Compute(vec![Assignment::new(result, sources, pack)]))
            }
            [_, Operand::Value(Value::Name { name, .. })] if CLOCKS.contains(name) => {
                let (result, shift) = (self.destination(ty)?, if name.ends_with("_hi") { 32 } else { 0 });
                self.operand().map(|_| Operation::Clock { result, shift })
            }
            _ => self.compute(ty, [ty], |[a]| a),
        }
    }

    pub(super) fn logic(&mut self) -> Decoded {
        let ty = self.modifiers.type_where(|ty| ty.format().is_none() && ty.width() <= 64)?;
        if self.opcode == "lop3" {
            return self.three_input_logic();
        }
        if ty == PREDICATE && matches!(self.opcode, "and" | "or" | "xor") {
            let (result, a, b) = (self.destination(ty)?, self.predicate()?, self.predicate()?);
            let table: u64 = match self.opcode {
                "and" => 0b1000,
                "or" => 0b1110,
                _ => 0b0110,
            };
            let flips = u64::from(a.negated) << 1 | u64::from(b.negated);
            let look_up = move |[a, b]: [u64; 2]| table >> (((a & 1) << 1 | b & 1) ^ flips);
            return Ok(Operation::Compute(vec![Assignment::new(result, [a.source, b.source], look_up)]));
        }
        match self.opcode {
            "and" => self.compute(ty, [ty; 2], |[a, b]| a & b),
            "or" => self.compute(ty, [ty; 2], |[a, b]| a | b),
            "xor" => self.compute(ty, [ty; 2], |[a, b]| a ^ b),
            "not" => self.compute(ty, [ty], |[a]| !a),
            _ => self.compute(ty, [ty], |[a]| (a == 0).into()),
        }
    }

    fn three_input_logic(&mut self) -> Decoded {
        let [result, predicate] = self.destination_and_predicate(B32)?;
        let ([a, b, c], table) = (self.sources([B32; 3])?, self.immediate()?);
        let mut assignments = vec![Assignment::new(result, [a, b, c], move |inputs| truth_table(table, inputs))];
        if let Some(needed) = self.modifiers.choose(&[("or", 1), ("and", 2)]) {
            assignments.push(Assignment::new(
                predicate,
                [a, b, c, self.source(PREDICATE)?],
                move |[a, b, c, other]| (u64::from(truth_table(table, [a, b, c]) as u32 != 0) + other >= needed).into(),
            ));
        }
        Ok(Operation::Compute(assignments))
    }

    /// Takes `.clamp` or `.wrap`, and gives what it makes of a bit count.
    fn count_limit(&mut self) -> Decoded<impl Fn(u64) -> u32 + use<>> {
        let clamps = self.modifiers.require(&[("clamp", true), ("wrap", false)])?;
        Ok(move |count: u64| if clamps { count.min(32) } else { count % 32 } as u32)
    }

    pub(super) fn shift(&mut self) -> Decoded {
        let ty = self.modifiers.integer_type()?;
        match self.opcode {
            "shl" => self.compute(ty, [ty, B32], |[a, count]| a.checked_shl(count as u32).unwrap_or(0)),
            "shr" if ty.is_signed() => {
                self.compute(ty, [ty, B32], move |[a, count]| (ty.extend(a) as i64 >> count.min(63)) as u64)
            }
            "shr" => self.compute(ty, [ty, B32], |[a, count]| a.checked_shr(count as u32).unwrap_or(0)),
            _ => {
                let (left, limit) = (self.modifiers.require(&[("l", true), ("r", false)])?, self.count_limit()?);
                self.compute(B32, [B32; 3], move |[low, high, count]| {
                    (high << 32 | low) >> if left { 32 - limit(count) } else { limit(count) }
                })
            }
        }
    }

    pub(super) fn bit_field(&mut self) -> Decoded {
        let ty = self.modifiers.integer_type()?;
        let unused = 64 - ty.bits;
        match self.opcode {
            "popc" => self.compute(B32, [ty], |[a]| a.count_ones().into()),
            "clz" => self.compute(B32, [ty], move |[a]| (a << unused).leading_zeros().min(ty.bits).into()),
            "brev" => self.compute(ty, [ty], move |[a]| a.reverse_bits() >> unused),
            "bfind" => {
                let as_shift = self.modifiers.take("shiftamt");
                self.compute(B32, [ty], move |[a]| {
                    let significant = if ty.value(a) < 0 { !ty.extend(a) } else { ty.extend(a) };
                    let report = |bit: u32| u64::from(if as_shift { ty.bits - 1 - bit } else { bit });
                    significant.checked_ilog2().map_or(NOT_FOUND, report)
                })
            }
            "fns" => self.compute(B32, [B32; 3], nth_set_bit),
            "bfe" => self.compute(ty, [ty, B32, B32], move |inputs| extract_field(ty, inputs)),
            "bfi" => self.compute(ty, [ty, ty, B32, B32], |[field, base, start, length]| {
                let place = |bits: u64| bits.checked_shl(start as u32 & 0xff).unwrap_or(0);
                let mask = place(ones(length as u32 & 0xff));
                base & !mask | place(field) & mask
            }),
            "bmsk" => {
                let limit = self.count_limit()?;
                self.compute(B32, [B32; 2], move |[start, length]| ones(limit(length)) << limit(start))
            }
            _ => {
                let limit = self.count_limit()?;
                self.compute(ty, [ty, B32], move |[a, length]| extract_field(ty, [a, 0, limit(length).into()]))
            }
        }
    }

    pub(super) fn permute(&mut self) -> Decoded {
        let (ty, mode) = (self.modifiers.word_type()?, self.modifiers.choose(PERMUTE_MODES));
        self.compute(ty, [ty; 3], move |[low, high, control]| {
            let selectors = mode.map_or(control, |mode| mode[control as usize % 4]);
            (0..4).fold(0, |result, index| {
                let selector = selectors >> (4 * index);
                let byte = ((high << 32 | low) >> (8 * (selector & 7))) as u8;
                let byte = if selector & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 };
                result | u64::from(byte) << (8 * index)
            })
        })
    }
}
