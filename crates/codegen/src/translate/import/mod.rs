//! Translates a function of LLVM's own machine IR, generic or selected, into our generic form.
//!
//! ```text
//! %0:fpr(s32) = COPY $s0                  ENTRY implicit-def %0(float) in $s0
//! %1:gpr(s32) = G_FCMP oeq, %0, %0   =>   %1(i1) = G_FCMP oeq, %0, %0
//! G_BRCOND %1, %bb.2                      G_BRCOND %1, %bb.2; G_BR %bb.1
//! ```
//!
//! LLVM's types do not tell floats from integers. So a value keeps the type that it was made with, and is converted
//! where an instruction wants another. The translator's own methods do the work, and legalize as they always do.

mod blocks;
mod memory;
mod operations;
mod pieces;
mod target;

use rustc_hash::FxHashMap;
use tercet_ir::{Error, Result, Type};
use tercet_mir::text::{Document, Listing, Register, Statement, Term, Vocabulary};
use tercet_mir::{Block, PhysReg, Reg, Slot};

use crate::{Context, Extend, Parts, Translator, unsupported};

#[derive(Clone)]
struct Value {
    /// It may be narrower than the declared type: an `i1` then stands for 0 or 1, and any other lacks its upper bits.
    ty: Type,
    parts: Parts,
}

/// What a physical register holds.
#[derive(Clone, Copy)]
struct Held {
    place: PhysReg,
    reg: Reg,
    /// Whether it was copied there, and nothing has read it since.
    is_unread: bool,
}

struct Importer<'i, 't, 'v> {
    t: &'i mut Translator<'t>,
    vocabulary: &'i mut Vocabulary<'v>,
    /// Each virtual register's type, with pointers as integers, and floats where the bank suggests them.
    declared: FxHashMap<String, Type>,
    values: FxHashMap<&'i str, Value>,
    held: Vec<Held>,
    /// Whether a physical register may carry a new value from one block into another.
    passes_registers_on: bool,
    blocks: FxHashMap<u32, Block>,
    /// By whether it is fixed and its id: a frame object's address, and its slot if that lies just there.
    slots: FxHashMap<(bool, u32), (Reg, Option<Slot>)>,
    jump_tables: FxHashMap<u32, Vec<u32>>,
}

pub(crate) fn import(cx: &mut Context<'_>, document: &Document<'_>, vocabulary: &mut Vocabulary<'_>) -> Result<()> {
    if !vocabulary.dialect.reads_llvm() {
        return Err(Error::new("this target reads only the machine IR that tercet writes, which has `#: format`"));
    }
    let mut listings = document.blocks()?;
    for listing in &mut listings {
        listing.statements.retain(|statement| !statement.opcode.starts_with("DBG_"));
        for statement in &mut listing.statements {
            let opcode = statement.opcode;
            statement.terms.retain(|term| !vocabulary.is_implied(opcode, term));
            vocabulary.dialect.respell(statement);
        }
    }
    if document.value("noVRegs")?.is_set("") && document.value("selected")?.is_set("") {
        return unsupported("reading a function that LLVM has allocated");
    }
    let Some(mut translator) = super::begin(cx) else { return Ok(()) };
    let mut importer = Importer {
        t: &mut translator,
        vocabulary,
        declared: FxHashMap::default(),
        values: FxHashMap::default(),
        held: Vec::new(),
        passes_registers_on: false,
        blocks: FxHashMap::default(),
        slots: FxHashMap::default(),
        jump_tables: FxHashMap::default(),
    };
    importer.declare(document, &listings)?;
    importer.function(document, &listings)?;
    cx.update_flow();
    Ok(())
}

fn wrong_operands<T>() -> Result<T> {
    Err(Error::new("its operands are of the wrong kinds"))
}

fn term<'a>(statement: &Statement<'a>, index: usize) -> Result<Term<'a>> {
    statement.terms.get(index).copied().map_or_else(wrong_operands, Ok)
}

fn register<'a>(statement: &Statement<'a>, index: usize) -> Result<Register<'a>> {
    term(statement, index)?.register().copied().map_or_else(wrong_operands, Ok)
}

fn immediate<T: TryFrom<i64>>(statement: &Statement<'_>, index: usize) -> Result<T> {
    let Term::Number(value) = term(statement, index)? else { return wrong_operands() };
    T::try_from(value).or_else(|_| wrong_operands())
}

fn as_integers(ty: Type) -> Type {
    ty.with_element(Type::int(ty.element_bits()))
}

fn as_floats(ty: Type) -> Result<Type> {
    let floats = [Type::HALF, Type::FLOAT, Type::DOUBLE, Type::FP128];
    let element = floats.into_iter().find(|float| float.bits() == ty.element_bits());
    element
        .map_or_else(|| unsupported(format_args!("a float of {} bits", ty.element_bits())), |e| Ok(ty.with_element(e)))
}

impl<'i> Importer<'i, '_, '_> {
    fn declare(&mut self, document: &Document<'_>, listings: &[Listing<'_>]) -> Result<()> {
        let mut known = FxHashMap::<String, (String, Option<Type>)>::default();
        document.each("registers", |entry| {
            known.insert(format!("%{}", entry.text("id")), (entry.text("class").into(), None));
            Ok(())
        })?;
        let terms = listings.iter().flat_map(|listing| &listing.statements).flat_map(|statement| &statement.terms);
        for register in terms.filter_map(Term::register).filter(|register| !register.is_physical()) {
            let (class, ty) = known.entry(register.name.into()).or_default();
            *ty = register.ty.or(*ty);
            if !register.class.is_empty() {
                *class = register.class.into();
            }
        }
        let (machine, dialect) = (self.t.f.machine, self.vocabulary.dialect);
        for (name, (class, ty)) in known {
            let ty = match ty.filter(|&ty| ty != Type::VOID).map(|ty| self.t.without_pointers(ty)) {
                Some(ty) if !ty.is_vector() && dialect.is_float_bank(&class) => Some(as_floats(ty).unwrap_or(ty)),
                None => dialect.class_named(machine, &class).map(|class| dialect.usual_type(machine, class)),
                ty => ty,
            };
            self.declared.extend(ty.map(|ty| (name, ty)));
        }
        Ok(())
    }

    fn declared(&self, statement: &Statement<'_>, index: usize) -> Result<Type> {
        let name = register(statement, index)?.name;
        self.declared.get(name).copied().ok_or_else(|| Error::new(format!("{name} has no type or class that is known")))
    }

    fn integer_type(&self, statement: &Statement<'_>, index: usize) -> Result<Type> {
        self.declared(statement, index).map(as_integers)
    }

    fn value(&mut self, statement: &Statement<'_>, index: usize) -> Result<Value> {
        let register = register(statement, index)?;
        let machine = self.t.f.machine;
        let mut low_parts =
            (0..machine.classes.len() as u8).map(|class| (machine.subregister_name)(tercet_mir::Class(class)));
        if !register.part.is_empty() && !low_parts.any(|name| name == register.part) {
            return unsupported(format_args!("the subregister {}", register.part));
        }
        match self.values.get(register.name) {
            Some(value) => Ok(value.clone()),
            None if register.is_undefined => self.declared(statement, index).and_then(|ty| self.undefined(ty)),
            None => Err(Error::new(format!("{} is not defined here", register.name))),
        }
    }

    fn undefined(&mut self, ty: Type) -> Result<Value> {
        Ok(Value { ty, parts: self.t.part_types(ty)?.into_iter().map(|part| self.t.undefined(part)).collect() })
    }

    /// The low bits of a value, as another type.
    fn convert(&mut self, Value { ty, parts }: Value, wanted: Type) -> Result<Parts> {
        if ty.bits() == wanted.bits() {
            return self.t.bitcast(ty, wanted, parts);
        }
        let (bits, resized) = (self.t.bitcast(ty, Type::int(ty.bits()), parts)?, Type::int(wanted.bits()));
        self.t.shape(resized)?;
        let bits =
            self.t.resize(&bits, ty.bits(), wanted.bits(), if ty == Type::I1 { Extend::Zero } else { Extend::Any });
        self.t.bitcast(resized, wanted, bits)
    }

    fn input(&mut self, statement: &Statement<'_>, index: usize, wanted: Type) -> Result<Parts> {
        let value = self.value(statement, index)?;
        self.convert(value, wanted)
    }

    /// An input that is an integer or a pointer in one register.
    fn word(&mut self, statement: &Statement<'_>, index: usize) -> Result<Reg> {
        match self.input(statement, index, self.integer_type(statement, index)?)?[..] {
            [only] => Ok(only),
            _ => wrong_operands(),
        }
    }

    /// An input that is extended or cut, lane by lane, to another integer type.
    fn resized(&mut self, statement: &Statement<'_>, index: usize, to: Type, extend: Extend) -> Result<Parts> {
        let from = self.integer_type(statement, index)?;
        let parts = self.input(statement, index, from)?;
        self.t.shape(to)?;
        match from.is_vector() {
            _ if from == to => Ok(parts),
            _ if from.is_vector() != to.is_vector() || from.lanes() != to.lanes() => wrong_operands(),
            true => self.t.resize_lanes(from, to, parts, extend),
            false => Ok(self.t.resize(&parts, from.bits(), to.bits(), extend)),
        }
    }

    /// The type to handle an input's bits in: its own, if that has the declared shape.
    fn likely_type(&mut self, statement: &Statement<'_>, index: usize) -> Result<Type> {
        let declared = self.declared(statement, index)?;
        let own = self.values.get(register(statement, index)?.name).map(|value| value.ty);
        Ok(own.filter(|&own| as_integers(own) == as_integers(declared)).unwrap_or(declared))
    }

    fn define(&mut self, statement: &Statement<'i>, index: usize, ty: Type, parts: Parts) -> Result<()> {
        let register = register(statement, index)?;
        if !register.role.contains(tercet_mir::Role::DEF) || !register.part.is_empty() {
            return wrong_operands();
        } else if register.is_physical() {
            return self.send(register.name, Value { ty, parts });
        }
        match self.values.insert(register.name, Value { ty, parts }) {
            Some(_) => Err(Error::new(format!("{} is defined twice", register.name))),
            None => Ok(()),
        }
    }
}
