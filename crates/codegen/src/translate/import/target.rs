//! Physical registers, and the target's own instructions and intrinsics.

use smallvec::smallvec;
use tercet_ir::{Error, ParamAttributes, Result, Type};
use tercet_mir::generic::ENTRY;
use tercet_mir::text::{Listing, Register, Statement, Term};
use tercet_mir::{Class, Opcode, Operand, PhysReg, Properties, Reg, Role};

use super::{Held, Importer, Parts, Value, as_floats, as_integers, register, unsupported, wrong_operands};
use crate::Passed;

impl<'i> Importer<'i, '_, '_> {
    fn type_in(&self, class: Class) -> Type {
        self.vocabulary.dialect.usual_type(self.t.f.machine, class)
    }

    /// Emits `ENTRY`, with the live-in registers and those that a block copies before it has set them.
    pub(super) fn enter(&mut self, listings: &[Listing<'_>]) -> Result<()> {
        let mut named: Vec<_> =
            listings[0].live_ins.iter().filter_map(|name| self.vocabulary.physical(name).ok()).collect();
        for listing in listings {
            let mut set = Vec::new();
            for statement in &listing.statements {
                for register in statement.terms.iter().filter_map(Term::register).filter(|r| r.is_physical()) {
                    match self.vocabulary.physical(register.name) {
                        Ok((place, _)) if register.role.contains(Role::DEF) => set.push(place),
                        Ok(found) if statement.opcode == "COPY" && !set.contains(&found.0) => named.push(found),
                        _ => {}
                    }
                }
            }
        }
        for &(place, _) in named.iter().filter(|named| !self.vocabulary.dialect.is_reserved(named.0)) {
            if self.held.iter().all(|held| held.place != place) {
                let types = named.iter().filter(|named| named.0 == place).map(|named| self.type_in(named.1));
                let reg = self.t.f.new_reg(types.max_by_key(|ty| ty.bits()).unwrap_or(Type::I32));
                self.held.push(Held { place, reg, is_unread: false });
            }
        }
        let operands: Vec<_> = self.held.iter().map(|held| Operand::fixed_def(held.reg, held.place)).collect();
        self.t.f.emit(ENTRY, &operands);
        Ok(())
    }

    fn hold(&mut self, place: PhysReg, reg: Reg, is_unread: bool) {
        self.held.retain(|held| held.place != place);
        self.held.push(Held { place, reg, is_unread });
    }

    fn take(&mut self, place: PhysReg) -> Option<Reg> {
        let held = self.held.iter_mut().find(|held| held.place == place)?;
        held.is_unread = false;
        Some(held.reg)
    }

    /// What has been copied to registers for whoever comes after the function.
    pub(super) fn unread_registers(&self) -> Vec<Operand> {
        self.held.iter().filter(|held| held.is_unread).map(|held| Operand::fixed_use(held.reg, held.place)).collect()
    }

    /// A value in one register of a class's bank. Its width need not be the class's.
    fn in_bank(&mut self, value: Value, class: Class) -> Result<Reg> {
        let classes = self.t.f.machine.classes;
        let bank = |class: Class| classes[usize::from(class.0)].bank;
        if classes[usize::from(class.0)].units > 1 && self.type_in(class) == Type::VOID {
            return unsupported("a list of registers");
        }
        let own = self.vocabulary.dialect.usual_class(self.t.f.ty(value.parts[0])).map(bank);
        let is_whole = value.ty == self.t.f.ty(value.parts[0]) || !value.ty.is_vector() && value.parts.len() == 1;
        if is_whole && value.ty != Type::I1 && own == Some(bank(class)) {
            return Ok(value.parts[0]);
        }
        Ok(self.convert(value, self.type_in(class))?[0])
    }

    pub(super) fn send(&mut self, name: &str, value: Value) -> Result<()> {
        let (place, class) = self.vocabulary.physical(name)?;
        if self.vocabulary.dialect.is_reserved(place) {
            return unsupported(format_args!("a copy to {name}"));
        }
        let wanted = self.type_in(class);
        let reg = if value.ty.bits() == wanted.bits() {
            self.in_bank(value, class)?
        } else {
            self.convert(value, wanted)?[0]
        };
        self.hold(place, reg, true);
        Ok(())
    }

    pub(super) fn copy(&mut self, statement: &Statement<'i>) -> Result<()> {
        let source = register(statement, 1)?;
        let value = if source.is_physical() {
            let place = self.vocabulary.physical(source.name)?.0;
            let reg = self.take(place).ok_or_else(|| lacks_value(source))?;
            Value { ty: self.t.f.ty(reg), parts: smallvec![reg] }
        } else {
            self.value(statement, 1)?
        };
        self.define(statement, 0, value.ty, value.parts)
    }

    pub(super) fn target_instruction(&mut self, statement: &Statement<'i>, opcode: Opcode) -> Result<()> {
        let (dialect, count) = (self.vocabulary.dialect, statement.terms.len());
        let ties: Vec<_> = (0..count).filter_map(|at| Some([at, dialect.tied_result(opcode, at)?])).flatten().collect();
        let (mut operands, mut results) = (Vec::new(), Vec::new());
        for (index, &term) in statement.terms.iter().enumerate() {
            let class = (self.t.f.machine.operand_class)(opcode, index);
            let operand = match term {
                Term::Register(mut register) => {
                    register.role |= if ties.contains(&index) { Role::TIED } else { Role::empty() };
                    let Some(operand) = self.register_operand(statement, index, register, class)? else { continue };
                    results
                        .extend(operand.as_virtual().filter(|_| operand.defined().is_some()).map(|own| (index, own)));
                    operand
                }
                Term::Block(_) => self.branch_target(statement, index)?.into(),
                Term::Slot { is_fixed, id } => {
                    let slot = self.slots.get(&(is_fixed, id)).and_then(|slot| slot.1);
                    slot.ok_or_else(|| Error::new("its frame object is not defined, or is over-aligned"))?.into()
                }
                Term::Symbol { name, .. } if name.starts_with(['%', 'b']) => return unsupported(name),
                _ => self.vocabulary.operand(self.t.f, term)?,
            };
            operands.push(operand);
        }
        let properties = self.t.f.properties_of(opcode);
        if properties.contains(Properties::RETURN) {
            operands.extend(self.unread_registers());
        } else if properties.contains(Properties::CALL) {
            self.t.f.frame.has_calls = true;
            self.held.clear();
        }
        let inst = self.t.f.emit(opcode, &operands);
        self.t.f.set_flags(inst, statement.flags);
        if let Some(memory) = statement.memory {
            let bytes = if memory.bytes == 0 { self.t.pointer.bits() / 8 } else { memory.bytes };
            self.t.f.set_memory(inst, tercet_mir::Memory { bytes, ..memory });
        }
        for (index, result) in results {
            match result.fixed {
                PhysReg::NONE => self.define(statement, index, self.t.f.ty(result.reg), smallvec![result.reg])?,
                place => self.hold(place, result.reg, false),
            }
        }
        tercet_mir::check_operands(self.t.f, inst).map_err(Error::new)
    }

    /// `None` for an implicit operand that means nothing to us.
    fn register_operand(
        &mut self,
        statement: &Statement<'_>,
        index: usize,
        register: Register<'_>,
        class: Option<Class>,
    ) -> Result<Option<Operand>> {
        let (role, dialect) = (register.role, self.vocabulary.dialect);
        let (defines, is_implicit) = (role.contains(Role::DEF), role.contains(Role::IMPLICIT));
        if !register.is_physical() {
            let declared = self.declared(statement, index)?;
            let class = class.or(dialect.usual_class(declared));
            let reg = match class {
                Some(class) if self.type_in(class) == Type::VOID => return unsupported("a list of registers"),
                _ if defines => self.t.f.new_reg(class.map_or(declared, |class| self.type_in(class))),
                Some(class) => self.value(statement, index).and_then(|value| self.in_bank(value, class))?,
                None => self.input(statement, index, declared)?[0],
            };
            return Ok(Some(Operand::with_role(reg, role)));
        }
        let (fixed, class) = match self.vocabulary.physical(register.name) {
            Err(_) if is_implicit => return Ok(None),
            found => found?,
        };
        Ok(match self.take(fixed) {
            _ if dialect.is_reserved(fixed) => (!is_implicit).then_some(Operand::Physical { role, reg: fixed }),
            _ if defines => Some(Operand::Virtual { role, fixed, reg: self.t.f.new_reg(self.type_in(class)) }),
            Some(reg) => Some(Operand::Virtual { role, fixed, reg }),
            None if is_implicit && !self.passes_registers_on => None,
            None => return Err(lacks_value(register)),
        })
    }

    pub(super) fn intrinsic(&mut self, statement: &Statement<'i>) -> Result<()> {
        let named = statement.terms.iter().enumerate().find_map(|(index, term)| match term {
            Term::Applied("intrinsic", name) => Some((index, name.strip_prefix("@llvm.")?)),
            _ => None,
        });
        let Some((results, name)) = named else { return wrong_operands() };
        let count = statement.terms.len() - results;
        let found = self.t.target.find_intrinsic(name).filter(|found| found.signature.len() == count && results < 2);
        // Where the signature leaves it open, only the IR says whether lanes are floats.
        let Some(found) = found.filter(|found| found.signature.bytes().all(|letter| b"IFjgibpvc".contains(&letter)))
        else {
            return unsupported(format_args!("llvm.{name}"));
        };
        let letters = found.signature.as_bytes();
        let typed = |ty, letter| if b"Fg".contains(&letter) { as_floats(ty) } else { Ok(as_integers(ty)) };
        let outer = |ty, letter| if letter == b'p' { Type::PTR } else { ty };
        let bytes =
            statement.memory.map(|memory| if memory.bytes == 0 { self.t.pointer.bits() / 8 } else { memory.bytes });
        let pointee = bytes.filter(|&bytes| bytes <= 16).map_or(Type::VOID, |bytes| Type::int(8 * bytes));
        let mut arguments = Vec::new();
        for (index, &letter) in (results + 1..).zip(&letters[1..]) {
            let (ty, parts) = match statement.terms[index] {
                Term::Number(value) => (Type::I32, Parts::from_slice(&[self.t.f.constant(Type::I32, value)])),
                _ => {
                    let ty = typed(self.declared(statement, index)?, letter)?;
                    (ty, self.input(statement, index, ty)?)
                }
            };
            if letter == b'c' && self.t.f.constant_value(parts[0]).is_none() {
                return wrong_operands();
            }
            arguments.push(Passed {
                ty: outer(ty, letter),
                attributes: ParamAttributes { pointee, ..Default::default() },
                parts,
            });
        }
        let ty = if results == 0 { Type::VOID } else { typed(self.declared(statement, 0)?, letters[0])? };
        let parts = self.t.target.lower_intrinsic(self.t, found.number, outer(ty, letters[0]), &arguments)?;
        if results == 0 { Ok(()) } else { self.define(statement, 0, ty, parts) }
    }
}

fn lacks_value(register: Register<'_>) -> Error {
    Error::new(format!("{} must be set in this block, or be as it was on entry", register.name))
}
