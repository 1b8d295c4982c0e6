//! Comparisons and selections.

use std::cmp::Ordering;

use super::float::Mode;
use super::{Decoded, Decoder};
use crate::float::Rounding;
use crate::ptx::code::{Assignment, Operation, Predicate, SINK};
use crate::ptx::types::{Kind, PREDICATE, Type, ones};

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// The outcomes for which each comparison holds.
const ORDERED: &[(&str, u8)] = &[
    ("eq", EQUAL),
    ("ne", LESS | GREATER),
    ("lt", LESS),
    ("le", LESS | EQUAL),
    ("gt", GREATER),
    ("ge", GREATER | EQUAL),
];
const UNSIGNED: &[(&str, u8)] = &[("lo", LESS), ("ls", LESS | EQUAL), ("hi", GREATER), ("hs", GREATER | EQUAL)];
const WITH_NAN: &[(&str, u8)] = &[
    ("equ", UNORDERED | EQUAL),
    ("neu", UNORDERED | LESS | GREATER),
    ("ltu", UNORDERED | LESS),
    ("leu", UNORDERED | LESS | EQUAL),
    ("gtu", UNORDERED | GREATER),
    ("geu", UNORDERED | GREATER | EQUAL),
    ("num", LESS | EQUAL | GREATER),
    ("nan", UNORDERED),
];

#[derive(Clone, Copy)]
struct Comparison {
    ty: Type,
    flushes: bool,
    outcomes: u8,
}

impl Comparison {
    #[inline]
    fn holds(self, a: u64, b: u64) -> bool {
        let ordering = match self.ty.kind {
            Kind::Float(format) => {
                let mode = Mode { flushes: self.flushes, ..Mode::plain(format) };
                mode.read(a).partial_cmp(&mode.read(b))
            }
            _ => Some(self.ty.value(a).cmp(&self.ty.value(b))),
        };
        let outcome = match ordering {
            Some(Ordering::Less) => LESS,
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            None => UNORDERED,
        };
        self.outcomes & outcome != 0
    }
}

impl Decoder<'_, '_> {
    fn comparison(&mut self) -> Decoded<Comparison> {
        let ty = self.modifiers.ty()?;
        let further = match ty.kind {
            Kind::Float(_) => WITH_NAN,
            Kind::Signed => &[],
            _ => UNSIGNED,
        };
        let outcomes = self.modifiers.choose(further).map_or_else(|| self.modifiers.require(ORDERED), Ok)?;
        Ok(Comparison { ty, flushes: self.modifiers.take("ftz"), outcomes })
    }

    pub(super) fn compare(&mut self) -> Decoded {
        let result = if self.opcode == "set" { self.modifiers.ty()? } else { PREDICATE };
        let comparison = self.comparison()?;
        let (ty, [first, second]) = (comparison.ty, self.destination_and_predicate(result)?);
        let [a, b] = self.sources([ty; 2])?;
        let table = self.modifiers.choose(&[("and", 0b1000u8), ("or", 0b1110), ("xor", 0b0110)]);
        let other = if table.is_some() { self.predicate()? } else { Predicate { source: a, negated: false } };
        let (table, sources) = (table.unwrap_or(0b1100), [a, b, other.source]);
        let combine = move |holds: bool, c: u64| {
            table >> (u8::from(holds) << 1 | (c as u8 & 1) ^ u8::from(other.negated)) & 1 != 0
        };

        if result != PREDICATE {
            let truth = result.format().map_or(ones(result.bits), |format| format.encode(1.0, Rounding::NearestEven));
            let element = move |a, b, c| if combine(comparison.holds(a, b), c) { truth } else { 0 };
            let set = move |[a, b, c]: [u64; 3]| {
                if ty.pair { ty.each([a, b], |[a, b]| element(a, b, c)) } else { element(a, b, c) }
            };
            return Ok(Operation::Compute(vec![Assignment::new(first, sources, set)]));
        }
        let mut assignments =
            vec![Assignment::new(first, sources, move |[a, b, c]| combine(comparison.holds(a, b), c).into())];
        if second.register != SINK.register {
            // The second result is about the upper halves of pairs, and otherwise the first one's complement.
            assignments.push(Assignment::new(second, sources, move |[a, b, c]| {
                let holds =
                    if ty.pair { comparison.holds(a >> ty.bits, b >> ty.bits) } else { !comparison.holds(a, b) };
                combine(holds, c).into()
            }));
        }
        Ok(Operation::Compute(assignments))
    }

    pub(super) fn select(&mut self) -> Decoded {
        let ty = self.modifiers.ty()?;
        if self.opcode == "slct" {
            let sign =
                Comparison { ty: self.modifiers.ty()?, flushes: self.modifiers.take("ftz"), outcomes: GREATER | EQUAL };
            return self.compute(ty, [ty, ty, sign.ty], move |[a, b, c]| if sign.holds(c, 0) { a } else { b });
        }
        let (result, [a, b], condition) = (self.destination(ty)?, self.sources([ty; 2])?, self.predicate()?);
        let sources = if condition.negated { [b, a, condition.source] } else { [a, b, condition.source] };
        Ok(Operation::Compute(vec![Assignment::new(result, sources, |[a, b, c]| if c != 0 { a } else { b })]))
    }
}
