//! From the words of an instruction to what they mean on a target.

use rustc_hash::FxHashMap;
use tercet_ir::{Error, FloatPredicate, IntPredicate, Result};

use super::{Dialect, Names, Term};
use crate::{Class, Function, Machine, Opcode, Operand, PhysReg, SymbolUse, generic};

/// No target has a register from this number on.
const REGISTER_LIMIT: u16 = 1024;

pub struct Vocabulary<'a> {
    pub dialect: &'static dyn Dialect,
    pub names: &'a Names<'a>,
    machine: &'static Machine,
    opcodes: FxHashMap<&'static str, Opcode>,
    /// The names of the registers below `spelled`. More are added as they are asked for.
    registers: FxHashMap<String, (PhysReg, Class)>,
    spelled: u16,
}

/// A modifier's spelling, with a space behind it. One that LLVM does not know goes by its number.
pub(super) fn modifier_name(machine: &Machine, modifier: u8) -> String {
    let name = (machine.modifier_name)(modifier);
    let is_taken = (0..modifier).any(|earlier| (machine.modifier_name)(earlier) == name);
    match name {
        _ if is_taken => format!("target-flags(tercet-{modifier}) "),
        _ if name.is_empty() || name.starts_with("target-flags(") => name.to_owned(),
        _ => format!("target-flags({name}) "),
    }
}

impl<'a> Vocabulary<'a> {
    pub fn new(machine: &'static Machine, names: &'a Names<'a>) -> Self {
        let own = (Opcode::FIRST_TARGET..).zip(machine.opcodes.iter().copied().flatten());
        let opcodes = (0..).zip(generic::INFO).chain(own).map(|(number, info)| (info.name, Opcode(number))).collect();
        Self { dialect: machine.dialect, names, machine, opcodes, registers: FxHashMap::default(), spelled: 0 }
    }

    pub fn opcode(&self, name: &str) -> Result<Opcode> {
        self.opcodes.get(name).copied().ok_or_else(|| Error::new(format!("the opcode `{name}` is not supported")))
    }

    /// A register, and the first class that gives it this name.
    pub fn physical(&mut self, name: &str) -> Result<(PhysReg, Class)> {
        let bare = name.trim_start_matches('$');
        if let Some(number) = bare.strip_prefix("physreg").and_then(|digits| digits.parse().ok()) {
            return Ok((PhysReg(number), Class(0)));
        }
        if let Some(known) = self.dialect.register_named(bare) {
            return Ok(known);
        }
        while !self.registers.contains_key(bare) && self.spelled < REGISTER_LIMIT {
            let register = PhysReg(self.spelled);
            let classes = (0..self.machine.classes.len() as u8).map(Class);
            for class in classes.filter(|&class| self.dialect.holds(class, register)).map(Some).chain([None]) {
                let meaning = (register, class.unwrap_or(Class(0)));
                self.registers.entry((self.machine.register_name)(register, class)).or_insert(meaning);
            }
            self.spelled += 1;
        }
        self.registers.get(bare).copied().ok_or_else(|| Error::new(format!("the register {name} is not supported")))
    }

    /// Whether a term is one of the implicit operands that the opcode has in LLVM alone.
    pub fn is_implied(&self, opcode: &str, term: &Term<'_>) -> bool {
        term.register().filter(|register| register.role.contains(crate::Role::IMPLICIT)).is_some_and(|register| {
            let name = register.name.strip_prefix('$');
            name == Some(self.machine.flags_name) || self.dialect.implied(opcode).iter().any(|row| name == Some(row.1))
        })
    }

    pub fn symbol(&self, name: &str, offset: i64) -> Result<SymbolUse> {
        let target = self.names.find(name).ok_or_else(|| Error::new(format!("{name} is not defined")))?;
        Ok(SymbolUse { target, offset })
    }

    /// An operand that means the same in any function.
    pub fn operand(&self, f: &mut Function, term: Term<'_>) -> Result<Operand> {
        let place = |names: &[&str], name| names.iter().position(|&known| known == name);
        let operand = match term {
            Term::Number(value) => Some(f.immediate(value)),
            Term::Typed(ty, digits) if ty.is_int() => digits.parse().ok().map(|value| f.immediate(value)),
            Term::Symbol { flags, name, offset } => {
                let modifier = (0..=u8::MAX).find(|&number| modifier_name(self.machine, number).trim_end() == flags);
                let modifier = modifier.ok_or_else(|| Error::new(format!("{flags} is not supported")))?;
                Some(f.symbol_operand(self.symbol(name, offset)?, modifier))
            }
            Term::Applied("intpred", name) => place(&IntPredicate::NAMES, name).map(|at| IntPredicate::ALL[at].into()),
            Term::Applied("floatpred", name) => {
                place(&FloatPredicate::NAMES, name).map(|at| FloatPredicate(at as u8).into())
            }
            Term::Applied("clobbers", number) => number.parse().ok().map(Operand::Clobbers),
            Term::Word(word) => place(self.machine.clobber_names, word).map(|at| Operand::Clobbers(at as u8)),
            _ => None,
        };
        operand.ok_or_else(|| match term {
            Term::Word(word) | Term::Typed(_, word) => Error::new(format!("the operand `{word}` is not supported")),
            Term::Applied(word, inner) => Error::new(format!("the operand `{word}({inner})` is not supported")),
            _ => Error::new("an operand is of the wrong kind"),
        })
    }
}
