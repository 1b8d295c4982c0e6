//! Takes an instruction's operands in order, and checks each against its type.

use super::names::{Binding, Register};
use super::{Decoded, Decoder};
use crate::ptx::code::{Destination, FRAME_BASE, Predicate, SINK, Source};
use crate::ptx::syntax::{Literal, Operand, Value};
use crate::ptx::types::{PREDICATE, Type, ones};

/// An element of a vector operand.
enum Element<'a> {
    Written(Value<'a>),
    Part(Register),
}

impl<'a> Decoder<'_, 'a> {
    pub(super) fn operand(&mut self) -> Decoded<&'a Operand<'a>> {
        Ok(self.operands.split_off_first().ok_or("an operand is missing")?)
    }

    pub(super) fn value(&mut self) -> Decoded<Value<'a>> {
        match self.operand()? {
            Operand::Value(value) => Ok(*value),
            Operand::Vector(values) if values.len() == 1 => Ok(values[0]),
            _ => Err("expected a single register, name or number".into()),
        }
    }

    pub(super) fn name(&mut self) -> Decoded<&'a str> {
        match self.value()? {
            Value::Name { name, offset: 0, generic: false } => Ok(name),
            _ => Err("expected a name".into()),
        }
    }

    pub(super) fn immediate(&mut self) -> Decoded<u64> {
        match self.value()? {
            Value::Literal(Literal::Integer(value)) => Ok(value),
            _ => Err("expected an integer constant".into()),
        }
    }

    pub(super) fn binding(&mut self, name: &str) -> Decoded<Binding> {
        self.names.binding(self.scope, name).map_or_else(|| self.linker.symbol(name).map(Binding::Placed), Ok)
    }

    fn check(&self, register: Register, ty: Type) -> Decoded<Register> {
        let (has, needs) = (register.bits * register.count, ty.width());
        if register.count == 1 && (has == needs || self.wide_registers && has > needs) {
            Ok(register)
        } else {
            Err(format!("a {has}-bit register stands where a {needs}-bit one is needed"))
        }
    }

    pub(super) fn source_of(&mut self, value: Value<'a>, ty: Type) -> Decoded<Source> {
        let (name, offset, generic) = match value {
            Value::Literal(literal) => return Ok(self.linker.constant(literal.bits(ty)? & ones(ty.width()))),
            Value::Name { name, offset, generic } => (name, offset, generic),
        };
        match self.binding(name) {
            Ok(Binding::Register(register)) if offset == 0 && !generic => {
                Ok(Source::Register(self.check(register, ty)?.first))
            }
            Ok(Binding::Frame { offset: start, .. }) if !generic => {
                Ok(Source::Register(match start.wrapping_add(offset) {
                    0 => FRAME_BASE,
                    offset => self.names.frame_address(offset),
                }))
            }
            Ok(Binding::Placed(placed)) => {
                let window = if generic { self.linker.layout.window(placed.space) } else { 0 };
                Ok(self.linker.constant((window + placed.address).wrapping_add(offset) & ones(ty.width())))
            }
            Ok(_) => Err(format!("`{name}` cannot be part of an expression")),
            Err(cause) => self.linker.special(name).filter(|_| offset == 0).ok_or(cause),
        }
    }

    pub(super) fn source(&mut self, ty: Type) -> Decoded<Source> {
        let value = self.value()?;
        self.source_of(value, ty)
    }

    pub(super) fn sources<const N: usize>(&mut self, types: [Type; N]) -> Decoded<[Source; N]> {
        let mut sources = [Source::Register(SINK.register); N];
        for (source, ty) in sources.iter_mut().zip(types) {
            *source = self.source(ty)?;
        }
        Ok(sources)
    }

    fn destination_of(&mut self, value: Value<'a>, ty: Type) -> Decoded<Destination> {
        if let Value::Name { name, offset: 0, generic: false } = value {
            if name == "_" {
                return Ok(SINK);
            }
            if let Binding::Register(register) = self.binding(name)? {
                return Ok(self.check(register, ty)?.destination());
            }
        }
        Err("a result must go to a register".into())
    }

    pub(super) fn destination(&mut self, ty: Type) -> Decoded<Destination> {
        let value = self.value()?;
        self.destination_of(value, ty)
    }

    /// Takes `d` or `d|p`.
    pub(super) fn destination_and_predicate(&mut self, ty: Type) -> Decoded<[Destination; 2]> {
        let Some(&Operand::Pair(first, second)) = self.operands.first() else {
            return Ok([self.destination(ty)?, SINK]);
        };
        self.operand()?;
        Ok([self.destination_of(first, ty)?, self.destination_of(second, PREDICATE)?])
    }

    pub(super) fn predicate_of(&mut self, operand: &Operand<'a>) -> Decoded<Predicate> {
        let (Operand::Value(value) | Operand::Not(value)) = operand else { return Err("expected a predicate".into()) };
        Ok(Predicate { source: self.source_of(*value, PREDICATE)?, negated: matches!(operand, Operand::Not(_)) })
    }

    pub(super) fn predicate(&mut self) -> Decoded<Predicate> {
        let operand = self.operand()?;
        self.predicate_of(operand)
    }

    fn elements(&mut self, count: usize) -> Decoded<Vec<Element<'a>>> {
        let elements: Vec<_> = match *self.operand()? {
            Operand::Vector(ref values) => values.iter().copied().map(Element::Written).collect(),
            Operand::Value(value) if count == 1 => vec![Element::Written(value)],
            // A literal of 128 bits is its 64 bits, zero-extended.
            Operand::Value(low @ Value::Literal(_)) if count == 2 => {
                vec![Element::Written(low), Element::Written(Value::Literal(Literal::Integer(0)))]
            }
            Operand::Value(Value::Name { name: "_", .. }) => return Ok(Vec::new()),
            Operand::Value(Value::Name { name, offset: 0, .. }) => match self.binding(name)? {
                Binding::Register(whole) => (0..whole.count).map(|index| Element::Part(whole.part(index))).collect(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        };
        if elements.len() == count { Ok(elements) } else { Err(format!("expected an operand of {count} elements")) }
    }

    pub(super) fn vector_source(&mut self, ty: Type, count: usize) -> Decoded<Vec<Source>> {
        let elements = self.elements(count)?;
        if elements.is_empty() {
            return Err("`_` cannot be read".into());
        }
        let source = |element| match element {
            Element::Written(value) => self.source_of(value, ty),
            Element::Part(register) => Ok(Source::Register(self.check(register, ty)?.first)),
        };
        elements.into_iter().map(source).collect()
    }

    /// Gives no destinations for a whole vector that is discarded with `_`.
    pub(super) fn vector_destination(&mut self, ty: Type, count: usize) -> Decoded<Vec<Destination>> {
        let elements = self.elements(count)?;
        let destination = |element| match element {
            Element::Written(value) => self.destination_of(value, ty),
            Element::Part(register) => Ok(self.check(register, ty)?.destination()),
        };
        elements.into_iter().map(destination).collect()
    }

    /// Takes the type and any `.v2`, `.v4` or `.v8`. A 128-bit value counts as two of 64 bits.
    pub(super) fn vector_type(&mut self) -> Decoded<(Type, usize)> {
        let count = self.modifiers.choose(&[("v2", 2), ("v4", 4), ("v8", 8)]).unwrap_or(1);
        let ty = self.modifiers.type_where(|ty| ty.bits <= 64 || count == 1)?;
        Ok(if ty.bits == 128 { (Type { bits: 64, ..ty }, 2) } else { (ty, count) })
    }
}
