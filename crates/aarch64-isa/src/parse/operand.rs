//! Reads one operand of each kind.

use tercet_assembler::{Cursor, Referring, Value};

use super::{Matcher, specifier, system};
use crate::field::{Class, Kind};
use crate::print::{CONDITIONS, SHIFTS};
use crate::reg::{SP_OPERAND, ZR_OPERAND};
use crate::{float_immediate, logical_immediate, operand_class};

const EXTENDS: [&str; 8] = ["uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"];

/// The class and the number of a register's name. A `v` register is of class `Q`.
pub fn register(name: &str) -> Option<(Class, i32)> {
    let name = name.to_ascii_lowercase();
    let (letter, digits) = match &*name {
        "sp" => return Some((Class::X, SP_OPERAND)),
        "wsp" => return Some((Class::W, SP_OPERAND)),
        "xzr" => return Some((Class::X, ZR_OPERAND)),
        "wzr" => return Some((Class::W, ZR_OPERAND)),
        "ip0" => ("x", "16"),
        "ip1" => ("x", "17"),
        "fp" => ("x", "29"),
        "lr" => ("x", "30"),
        _ => name.split_at_checked(1)?,
    };
    let class =
        [Class::W, Class::X, Class::B, Class::H, Class::S, Class::D, Class::Q, Class::Q]["wxbhsdqv".find(letter)?];
    let number = i32::from(digits.parse::<u8>().ok()?);
    if matches!(class, Class::W | Class::X) {
        (number < 31).then_some((class, number))
    } else {
        (number < 32).then_some((class, 32 + number))
    }
}

pub(super) fn condition(name: &str) -> Option<i32> {
    let name = name.to_ascii_lowercase().replace("cs", "hs").replace("cc", "lo");
    CONDITIONS.chunks(2).position(|known| known == name.as_bytes()).map(|code| code as i32)
}

fn position(names: &[&str], word: &str) -> Option<i32> {
    names.iter().position(|name| name.eq_ignore_ascii_case(word)).map(|index| index as i32)
}

/// Divides by `1 << scale`, if that leaves nothing over.
fn scaled(value: i64, scale: u8) -> Option<i32> {
    (value.trailing_zeros() >= scale.into()).then_some(value >> scale)?.try_into().ok()
}

impl Matcher<'_> {
    pub(super) fn expect(&mut self, text: &str) -> Option<()> {
        self.input.eat(text).then_some(())
    }

    pub(super) fn numeral(cursor: &mut Cursor<'_>) -> Option<f64> {
        cursor.run(|next| next.is_ascii_digit() || ".eE+-".contains(next)).parse().ok()
    }

    fn scalar(&mut self, class: Class) -> Option<i32> {
        let word = self.input.word();
        register(word).filter(|found| found.0 == class && !word.starts_with(['v', 'V'])).map(|found| found.1)
    }

    fn vector(&mut self) -> Option<i32> {
        let word = self.input.word();
        register(word).filter(|_| word.starts_with(['v', 'V'])).map(|found| found.1)
    }

    fn starts_with_register(&self) -> bool {
        register({ self.input }.run(|next| next.is_alphanumeric() || "_$".contains(next))).is_some()
    }

    fn value(&mut self) -> Option<Value> {
        let (has_hash, next) = (self.input.eat("#"), self.input.peek()?);
        if !has_hash && self.starts_with_register() || "[{:".contains(next) {
            return None;
        }
        self.symbols.expression(&mut self.input).map_err(|complaint| *self.complaint = Some(complaint)).ok()
    }

    fn number(&mut self) -> Option<i64> {
        self.value()?.constant()
    }

    fn small_number(&mut self, limit: i64) -> Option<i32> {
        self.number().filter(|number| (0..limit).contains(number)).map(|number| number as i32)
    }

    /// A constant, or zero for a symbol, which is then noted.
    fn number_or_symbol(&mut self, kind: Kind) -> Option<i64> {
        let mut ahead = self.input;
        ahead.eat("#");
        let mut name = "";
        if ahead.eat(":") {
            (name, self.input) = (ahead.word(), ahead);
            self.expect(":")?;
        }
        let value = self.value()?;
        if let Some(number) = value.constant() {
            return name.is_empty().then_some(number);
        }
        let (relocation, shift) = specifier::relocation(&name.to_ascii_lowercase(), self.opcode, kind)?;
        let is_distance = name.is_empty() && kind != Kind::Page;
        (self.reference, self.implied_shift) = (Some(Referring { value, relocation, is_distance }), Some(shift));
        Some(0)
    }

    /// `, name` and an amount if there is one.
    fn modifier(&mut self) -> Option<Option<(&str, Option<i32>)>> {
        if !self.input.eat(",") {
            return Some(None);
        }
        let name = self.input.word();
        let amount = if matches!(self.input.peek(), None | Some(']')) { None } else { Some(self.small_number(64)?) };
        Some(Some((name, amount)))
    }

    fn list(&mut self, count: u8, lanes: u8, element: Class) -> Option<i32> {
        let arrangement = if lanes == 0 { format!("{element:?}") } else { format!("{lanes}{element:?}") };
        let member = |this: &mut Self| {
            let number = this.vector()?;
            this.expect(".")?;
            this.input.word().eq_ignore_ascii_case(&arrangement).then_some(number)
        };
        self.expect("{")?;
        let first = member(self)?;
        let skipped = if self.input.eat("-") { count.checked_sub(2)? } else { 0 };
        for step in 1 + skipped..count {
            self.input.eat(",");
            ((member(self)? - first) & 31 == step.into()).then_some(())?;
        }
        self.expect("}").map(|()| first)
    }

    pub(super) fn operand(&mut self, kind: Kind, index: usize) -> Option<i32> {
        match kind {
            Kind::Register(class) | Kind::RegisterOrSp(class) => self.scalar(class),
            Kind::Numbered => self.scalar(Class::X),
            Kind::Pair(class) => {
                let first = self.scalar(class)?;
                self.expect(",")?;
                (self.scalar(class)? == if first == 30 { ZR_OPERAND } else { first + 1 }).then_some(first)
            }
            Kind::Vector { .. } => self.vector(),
            Kind::List { count, lanes, element, .. } => self.list(count, lanes, element),
            Kind::PostIndex(_) if self.starts_with_register() => self.scalar(Class::X).filter(|&own| own != ZR_OPERAND),
            Kind::PostIndex(bytes) => (self.number()? == bytes.into()).then_some(ZR_OPERAND),
            Kind::Number { min: 0, max: 4095 } => match self.number_or_symbol(kind)? {
                number @ 4096.. if self.input.peek().is_none() => {
                    self.implied_shift = Some(12);
                    scaled(number, 12)
                }
                number => scaled(number, 0),
            },
            Kind::Number { .. } | Kind::Label { .. } | Kind::Lane(_) => scaled(self.number_or_symbol(kind)?, 0),
            Kind::Page => scaled(self.number_or_symbol(kind)?, 12),
            Kind::Offset { optional, .. } if !self.input.eat(",") => optional.then_some(0),
            Kind::Offset { scale, .. } => scaled(self.number_or_symbol(kind)?, scale),
            Kind::LeftShift { .. } | Kind::OnesShift | Kind::Shift { .. } => self.shift(kind),
            Kind::Extend(_) => {
                let is_wide = operand_class(self.opcode, 1)?.class == Class::X;
                let plain = self.operands[..2].contains(&SP_OPERAND).then_some(2 + i32::from(is_wide));
                let Some((name, amount)) = self.modifier()? else { return Some(plain? << 3) };
                let option = if name.eq_ignore_ascii_case("lsl") { plain? } else { position(&EXTENDS, name)? };
                Some(option << 3 | amount.unwrap_or(0)).filter(|_| amount < Some(8))
            }
            Kind::IndexScaled { class, scale } => {
                let Some((name, amount)) = self.modifier()? else { return (class == Class::X).then_some(0) };
                let signed = position(if class == Class::X { &["lsl", "sxtx"] } else { &["uxtw", "sxtw"] }, name)?;
                self.operands[index - 1] = signed;
                if amount == Some(scale.into()) { Some(1) } else { (amount.unwrap_or(0) == 0).then_some(0) }
            }
            Kind::Logical(bits) => {
                let number = self.number().filter(|number| bits == 64 || matches!(number >> 32, 0 | -1))?;
                logical_immediate(number as u64, bits.into()).map(i32::from)
            }
            Kind::Float => {
                self.input.eat("#");
                float_immediate(Self::numeral(&mut self.input)?).map(i32::from)
            }
            Kind::ByteMask => self
                .number()?
                .to_be_bytes()
                .iter()
                .try_fold(0, |mask, &byte| matches!(byte, 0 | 255).then_some(mask << 1 | i32::from(byte & 1))),
            Kind::Condition => condition(self.input.word()),
            Kind::Barrier | Kind::Prefetch if !self.input.peek()?.is_ascii_alphabetic() => self.small_number(32),
            Kind::Barrier => system::barrier(&self.input.word().to_ascii_lowercase()),
            Kind::Prefetch => system::prefetch(&self.input.word().to_ascii_lowercase()),
            Kind::SystemRegister => system::system_register(self.input.word()),
            Kind::Control => self.input.word().strip_prefix(['c', 'C'])?.parse().ok(),
            Kind::Tied(_) | Kind::IndexSigned => Some(0),
        }
    }

    fn shift(&mut self, kind: Kind) -> Option<i32> {
        let implied = self.implied_shift;
        let Some((name, amount)) = self.modifier()? else { return implied.or(Some(0)) };
        let name = name.to_ascii_lowercase();
        match kind {
            Kind::OnesShift => Some(256 + amount?).filter(|_| name == "msl"),
            Kind::LeftShift { .. } => amount.filter(|&amount| name == "lsl" && implied.is_none_or(|own| own == amount)),
            _ => Some((SHIFTS.iter().position(|known| known == name.as_bytes())? as i32) << 6 | amount?),
        }
    }
}
