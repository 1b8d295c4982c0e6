//! Values that are put together from pieces or taken apart: bit fields, words and lanes.

use tercet_ir::{Flags, IntPredicate, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::text::{Statement, Term};
use tercet_mir::{Opcode, Role};

use super::{Extend, Importer, Parts, Value, immediate, term, wrong_operands};

impl<'i> Importer<'i, '_, '_> {
    /// `None` if the opcode is not one of these.
    pub(super) fn piecewise_operation(&mut self, statement: &Statement<'i>) -> Option<Result<()>> {
        let made = match statement.opcode {
            "G_UNMERGE_VALUES" => return Some(self.unmerge(statement)),
            "G_MERGE_VALUES" => self.merge(statement),
            "G_EXTRACT" => immediate(statement, 2).and_then(|at| self.extract(statement, 0, 1, at)),
            "G_INSERT" => immediate(statement, 3).and_then(|at| self.insert(statement, at)),
            "G_SBFX" | "G_UBFX" => self.bit_field(statement),
            "SUBREG_TO_REG" => self
                .integer_type(statement, 0)
                .and_then(|ty| Ok(Value { ty, parts: self.resized(statement, 2, ty, Extend::Zero)? })),
            "G_BUILD_VECTOR" | "G_BUILD_VECTOR_TRUNC" | "G_CONCAT_VECTORS" | "G_SPLAT_VECTOR" => self.gather(statement),
            "G_SHUFFLE_VECTOR" => self.shuffle(statement),
            "G_EXTRACT_VECTOR_ELT" | "G_INSERT_VECTOR_ELT" => self.one_lane(statement),
            _ => return None,
        };
        Some(made.and_then(|value| self.define(statement, 0, value.ty, value.parts)))
    }

    pub(super) fn shift(&mut self, opcode: Opcode, bits: u32, value: Parts, amount: u32) -> Result<Parts> {
        if amount == 0 {
            return Ok(value);
        }
        let amount = self.t.small(&value, amount.into());
        self.t.integer(opcode, bits, &value, &amount)
    }

    /// All of an input's bits, as an integer of `bits` bits with zeros above them.
    fn widened(&mut self, statement: &Statement<'_>, index: usize, bits: u32) -> Result<Parts> {
        let own = self.declared(statement, index)?.bits();
        let parts = self.input(statement, index, Type::int(own))?;
        self.t.shape(Type::int(bits))?;
        Ok(self.t.resize(&parts, own, bits, Extend::Zero))
    }

    /// The bits of an input from `at` on, for a result.
    fn extract(&mut self, statement: &Statement<'_>, result: usize, input: usize, at: u32) -> Result<Value> {
        let (width, bits) = (self.declared(statement, result)?.bits(), self.declared(statement, input)?.bits());
        if at.saturating_add(width) > bits {
            return wrong_operands();
        }
        let (words, rest) = (self.widened(statement, input, bits)?, bits - at / 64 * 64);
        let words =
            if bits > 64 { self.t.resize(&words[at as usize / 64..], rest.max(64), rest, Extend::Any) } else { words };
        let low = self.shift(G_LSHR, rest, words, at % 64)?;
        Ok(Value { ty: Type::int(width), parts: self.t.resize(&low, rest, width, Extend::Any) })
    }

    fn insert(&mut self, statement: &Statement<'_>, at: u32) -> Result<Value> {
        let (bits, width) = (self.declared(statement, 0)?.bits(), self.declared(statement, 2)?.bits());
        if at.saturating_add(width) > bits {
            return wrong_operands();
        }
        let is_kept = |bit: u32| u64::from(!(at..at + width).contains(&bit)) << (bit % 64);
        let mask: Vec<u64> =
            (0..bits.div_ceil(64)).map(|word| (64 * word..64 * word + 64).map(is_kept).sum()).collect();
        let (whole, mask) = (self.widened(statement, 1, bits)?, self.t.scalar_constant(Type::int(bits), &mask)?);
        let (kept, piece) = (self.t.integer(G_AND, bits, &whole, &mask)?, self.widened(statement, 2, bits)?);
        let placed = self.shift(G_SHL, bits, piece, at)?;
        Ok(Value { ty: Type::int(bits), parts: self.t.integer(G_OR, bits, &kept, &placed)? })
    }

    fn merge(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let (bits, width) = (self.declared(statement, 0)?.bits(), self.declared(statement, 1)?.bits());
        if u64::from(width) * (statement.terms.len() as u64 - 1) != u64::from(bits) {
            return wrong_operands();
        }
        let mut parts = Parts::new();
        for index in 1..statement.terms.len() {
            if width % 64 == 0 {
                parts.extend(self.widened(statement, index, width)?);
                continue;
            }
            let piece = self.widened(statement, index, bits)?;
            let placed = self.shift(G_SHL, bits, piece, (index as u32 - 1) * width)?;
            parts = if index == 1 { placed } else { self.t.integer(G_OR, bits, &parts, &placed)? };
        }
        Ok(Value { ty: Type::int(bits), parts })
    }

    fn unmerge(&mut self, statement: &Statement<'i>) -> Result<()> {
        let is_result = |term: &&Term<'_>| term.register().is_some_and(|register| register.role.contains(Role::DEF));
        let count = statement.terms.iter().take_while(is_result).count();
        let (piece, whole) = (self.declared(statement, 0)?, self.likely_type(statement, count)?);
        if whole.is_vector() && whole.element_bits() == piece.element_bits() {
            let (ty, lanes) = (piece.with_element(whole.element()), self.lanes(statement, count, whole.element())?);
            for (index, own) in lanes.chunks(ty.lanes() as usize).enumerate() {
                let parts = self.assemble(ty, own)?.parts;
                self.define(statement, index, ty, parts)?;
            }
            return Ok(());
        }
        (0..count).try_for_each(|index| {
            let value = self.extract(statement, index, count, index as u32 * piece.bits())?;
            self.define(statement, index, value.ty, value.parts)
        })
    }

    fn bit_field(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let ty = self.integer_type(statement, 0)?;
        let (value, all) = (self.input(statement, 1, ty)?, self.t.scalar_constant(ty, &[ty.bits().into()])?);
        let (first, width) =
            (self.resized(statement, 2, ty, Extend::Zero)?, self.resized(statement, 3, ty, Extend::Zero)?);
        let mut less = |a: &Parts, b: &Parts| match [a, b].map(|parts| self.t.f.constant_value(parts[0])) {
            [Some(a), Some(b)] => self.t.scalar_constant(ty, &[a.wrapping_sub(b) as u64]),
            _ => self.t.integer(G_SUB, ty.bits(), a, b),
        };
        let down = less(&all, &width)?;
        let up = less(&down, &first)?;
        let raised = self.t.elementwise(G_SHL, ty, &[value, up], Flags::empty())?;
        let opcode = if statement.opcode == "G_SBFX" { G_ASHR } else { G_LSHR };
        Ok(Value { ty, parts: self.t.elementwise(opcode, ty, &[raised, down], Flags::empty())? })
    }

    /// The lanes of a vector, or a scalar as one lane.
    fn lanes(&mut self, statement: &Statement<'_>, index: usize, element: Type) -> Result<Vec<Parts>> {
        let ty = self.declared(statement, index)?.with_element(element);
        let parts = self.input(statement, index, ty)?;
        if ty.is_vector() {
            (0..ty.lanes()).map(|lane| self.t.lane(ty, &parts, lane)).collect()
        } else {
            Ok(vec![parts])
        }
    }

    fn assemble(&mut self, ty: Type, lanes: &[Parts]) -> Result<Value> {
        match lanes {
            _ if lanes.len() != ty.lanes() as usize => wrong_operands(),
            [only] if !ty.is_vector() => Ok(Value { ty, parts: only.clone() }),
            _ => Ok(Value { ty, parts: self.t.build_vector(ty, lanes)? }),
        }
    }

    /// The result's type, with the kind of lanes that the first input has.
    fn type_like_input(&mut self, statement: &Statement<'_>) -> Result<Type> {
        let (ty, given) = (self.integer_type(statement, 0)?, self.likely_type(statement, 1)?.element());
        Ok(if given.bits() == ty.element_bits() { ty.with_element(given) } else { ty })
    }

    fn gather(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let (ty, mut lanes) = (self.type_like_input(statement)?, Vec::new());
        for index in 1..statement.terms.len() {
            lanes.extend(self.lanes(statement, index, ty.element())?);
        }
        match statement.opcode {
            "G_SPLAT_VECTOR" => Ok(Value { ty, parts: self.t.splat(ty, lanes.swap_remove(0))? }),
            _ => self.assemble(ty, &lanes),
        }
    }

    fn shuffle(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let Term::Applied("shufflemask", mask) = term(statement, 3)? else { return wrong_operands() };
        let ty = self.type_like_input(statement)?;
        let sources = [self.lanes(statement, 1, ty.element())?, self.lanes(statement, 2, ty.element())?].concat();
        let pick = |index: &str| match index.trim() {
            "undef" | "poison" => sources.first().cloned(),
            digits => sources.get(digits.parse::<usize>().ok()?).cloned(),
        };
        let Some(lanes) = mask.split(',').map(pick).collect::<Option<Vec<_>>>() else { return wrong_operands() };
        self.assemble(ty, &lanes)
    }

    fn one_lane(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let (ty, inserts) = (self.likely_type(statement, 1)?, statement.opcode == "G_INSERT_VECTOR_ELT");
        let mut lanes = self.lanes(statement, 1, ty.element())?;
        let index = self.resized(statement, 2 + usize::from(inserts), Type::I32, Extend::Zero)?[0];
        let mut chosen = if inserts { self.input(statement, 2, ty.element())? } else { lanes[0].clone() };
        for (number, lane) in (0..).zip(&mut lanes) {
            let (new, kept) = if inserts { (&chosen, lane) } else { (&*lane, &mut chosen) };
            *kept = match self.t.f.constant_value(index) {
                Some(known) if known == number => new.clone(),
                Some(_) => continue,
                None => {
                    let is_meant = self.t.f.compare_with(IntPredicate::Eq, index, number);
                    self.t.select(is_meant, new, kept)
                }
            };
        }
        if inserts { self.assemble(ty, &lanes) } else { Ok(Value { ty: ty.element(), parts: chosen }) }
    }
}
