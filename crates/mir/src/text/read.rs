//! Reads a function that tercet has printed, and turns the copies beside an instruction back into fixed operands.

use rustc_hash::{FxHashMap, FxHashSet};
use tercet_ir::{Error, Flags, Result, Type, Value};
use tercet_object::Target;

use super::dialect::usual_ties;
use super::print::table_entry;
use super::spelling::read_type;
use super::syntax::Notes;
use super::{Document, Listing, Register, Statement, Term, Vocabulary, header};
use crate::generic::*;
use crate::{
    Block, Class, Function, Inst, MemoryBase, Operand, PhysReg, Properties, Reg, Role, Slot, Stage, SymbolRef, verify,
};

struct Reader<'a, 'v> {
    f: &'a mut Function,
    vocabulary: &'a mut Vocabulary<'v>,
    registers: FxHashMap<String, Reg>,
    blocks: FxHashSet<u32>,
    /// The copies to physical registers that no instruction has read yet.
    sent: Vec<(PhysReg, Reg)>,
    /// The instruction whose results the next copies may take.
    last: Option<Inst>,
    /// The table index of each instance of a symbol or a wide immediate.
    entries: FxHashMap<((Option<Target>, i64), usize), u32>,
}

/// The function is checked as far as [`verify`] goes.
pub fn read(f: &mut Function, document: &Document<'_>, vocabulary: &mut Vocabulary<'_>) -> Result<()> {
    f.clear();
    let mut listings = document.blocks()?;
    let mut blocks = FxHashSet::default();
    for (index, listing) in listings.iter_mut().enumerate() {
        if !blocks.insert(listing.number) || index == 0 && listing.number != 0 {
            return Err(Error::new("each block must have its own number, and the first 0").at(listing.position));
        }
        block_numbered(f, document, listing.number).map_err(|error| error.at(listing.position))?;
        for statement in &mut listing.statements {
            let opcode = statement.opcode;
            statement.terms.retain(|term| !vocabulary.is_implied(opcode, term));
            if !statement.is_own {
                vocabulary.dialect.respell(statement);
            }
        }
    }
    header::read(f, document, vocabulary.names, |f, number| block_numbered(f, document, number))?;
    let mut reader = Reader {
        f,
        vocabulary,
        registers: FxHashMap::default(),
        blocks,
        sent: Vec::new(),
        last: None,
        entries: FxHashMap::default(),
    };
    reader.declare_registers(document, &listings)?;
    listings.iter().try_for_each(|listing| reader.block(listing).map_err(|error| error.at(listing.position)))?;
    if f.stage == Stage::LaidOut {
        f.layout.extend(listings.iter().map(|listing| Block(listing.number)));
    }
    use_up_numbers(f, document)?;
    verify(f).map_err(|fault| Error::new(format!("bad machine code: {fault}")))?;
    let constants: Vec<_> = f.insts(Block::ENTRY).take_while(|&inst| f.is(inst, Properties::CONSTANT)).collect();
    constants.into_iter().for_each(|inst| f.share_constant(inst));
    Ok(())
}

/// Numbers are never used twice, and the next ones may sway a pass's choices.
fn use_up_numbers(f: &mut Function, document: &Document<'_>) -> Result<()> {
    let [registers, blocks, instructions] = document.numbers::<u32>("numbersUsed")?[..] else { return Ok(()) };
    (f.reg_count() as u32..document.within_limit(registers)?).for_each(|_| add_gap(f));
    block_numbered(f, document, blocks.saturating_sub(1))?;
    for _ in f.inst_count() as u32..document.within_limit(instructions)? {
        let gap = f.emit(UNREACHABLE, &[]);
        f.erase(gap);
    }
    Ok(())
}

/// Passes that go through all registers expect each to have a type, and in the end a class.
fn add_gap(f: &mut Function) {
    let gap = f.new_reg(Type::I32);
    f.set_class(gap, if f.stage == Stage::Generic { Class::NONE } else { Class(0) });
}

fn block_numbered(f: &mut Function, document: &Document<'_>, number: u32) -> Result<Block> {
    (f.block_count() as u32..=document.within_limit(number)?).for_each(|_| _ = f.new_block());
    Ok(Block(number))
}

/// The two registers of a copy that stands for a fixed operand.
fn fixing_copy<'s, 'a>(statement: &'s Statement<'a>) -> Option<(&'s Register<'a>, &'s Register<'a>)> {
    let [Term::Register(to), Term::Register(from)] = &statement.terms[..] else { return None };
    (statement.opcode == "COPY" && !statement.is_own && to.is_physical() != from.is_physical()).then_some((to, from))
}

impl Reader<'_, '_> {
    /// Numbered registers keep their numbers, and named ones follow.
    fn declare_registers(&mut self, document: &Document<'_>, listings: &[Listing<'_>]) -> Result<()> {
        let (machine, dialect) = (self.f.machine, self.vocabulary.dialect);
        let class_named = |name: &str| match name {
            "" | "_" => Ok(None),
            _ => dialect
                .class_named(machine, name)
                .map(Some)
                .ok_or_else(|| Error::new(format!("no class is named {name}"))),
        };
        let mut known = FxHashMap::<String, (Option<Class>, Option<Type>)>::default();
        document.each("registers", |entry| {
            let name = format!("%{}", document.within_limit(entry.number("id")?)?);
            known.insert(name, (class_named(entry.text("class"))?, read_type(entry.text("type"))));
            Ok(())
        })?;
        let mut named = Vec::new();
        for statement in listings.iter().flat_map(|listing| &listing.statements) {
            for register in statement.terms.iter().filter_map(Term::register).filter(|term| !term.is_physical()) {
                match register.name[1..].parse() {
                    Ok(number) => _ = document.within_limit(number).map_err(|error| error.at(statement.position))?,
                    Err(_) if !known.contains_key(register.name) => named.push(register.name),
                    Err(_) => {}
                }
                let (class, ty) = known.entry(register.name.to_owned()).or_default();
                *class = class_named(register.class).map_err(|error| error.at(statement.position))?.or(*class);
                // The list only says which kind of value has the width that the line gives.
                let agrees = |listed: &Type| {
                    register
                        .ty
                        .is_none_or(|own| own.element_bits() == listed.element_bits() && own.lanes() == listed.lanes())
                };
                *ty = ty.filter(agrees).or(register.ty);
            }
        }
        let count = known.keys().filter_map(|name| name[1..].parse::<u32>().ok()).max().map_or(0, |most| most + 1);
        for name in (0..count).map(|number| format!("%{number}")).chain(named.into_iter().map(String::from)) {
            let Some((class, ty)) = known.get(&name).copied() else {
                add_gap(self.f);
                continue;
            };
            let ty = ty.or(class.map(|class| dialect.usual_type(machine, class)));
            let reg = self.f.new_reg(ty.ok_or_else(|| Error::new(format!("{name} has no type and no class")))?);
            self.f.set_class(reg, class.unwrap_or(Class::NONE));
            self.registers.insert(name, reg);
        }
        Ok(())
    }

    fn virtual_register(&self, name: &str) -> Result<Reg> {
        self.registers.get(name).copied().ok_or_else(|| Error::new(format!("{name} is not defined")))
    }

    fn block(&mut self, listing: &Listing<'_>) -> Result<()> {
        let block = Block(listing.number);
        if listing.attributes.contains("address-taken") {
            self.f.pin(block);
        }
        self.f.set_framed(block, listing.notes.get("framed").is_some());
        self.f.append_to(block);
        self.last = None;
        let implies_entry = block == Block::ENTRY
            && self.f.stage < Stage::Allocated
            && !listing.live_ins.is_empty()
            && listing.statements.iter().all(|statement| statement.opcode != "ENTRY");
        let entry = implies_entry.then(|| self.entry(listing)).transpose()?;
        for statement in &listing.statements {
            self.statement(statement).map_err(|error| error.at(statement.position))?;
        }
        if !self.sent.is_empty() {
            return Err(Error::new("no instruction of this block reads a register that is copied to"));
        }
        entry.map_or(Ok(()), |entry| self.finish_entry(entry, listing))
    }

    fn entry(&mut self, listing: &Listing<'_>) -> Result<Inst> {
        let arrival =
            |name| Ok(Operand::Physical { role: Role::IMPLICIT | Role::DEF, reg: self.vocabulary.physical(name)?.0 });
        let operands = listing.live_ins.iter().copied().map(arrival).collect::<Result<Vec<_>>>()?;
        Ok(*self.last.insert(self.f.emit(ENTRY, &operands)))
    }

    /// Gives a register to each value that no copy took, and moves `ENTRY` behind the constants.
    fn finish_entry(&mut self, entry: Inst, listing: &Listing<'_>) -> Result<()> {
        let mut unused = listing.live_in_notes.numbers::<u32>("unused")?.unwrap_or_default().into_iter();
        for (index, name) in listing.live_ins.iter().enumerate() {
            let Some(fixed) = self.f.operand(entry, index).as_physical() else { continue };
            let noted = unused.next().and_then(|number| self.virtual_register(&format!("%{number}")).ok());
            let class = self.vocabulary.physical(name)?.1;
            let reg = noted.filter(|&reg| !self.f.is_defined(reg)).unwrap_or_else(|| {
                let reg = self.f.new_reg(self.vocabulary.dialect.usual_type(self.f.machine, class));
                self.f.set_class(reg, if self.f.stage == Stage::Generic { Class::NONE } else { class });
                reg
            });
            self.f.set_operand(entry, index, Operand::fixed_def(reg, fixed));
        }
        let behind = self.f.insts(Block::ENTRY).skip(1).find(|&inst| !self.f.is(inst, Properties::CONSTANT));
        self.f.insert_in(Block::ENTRY, behind);
        self.f.move_to_cursor(entry);
        Ok(())
    }

    fn statement(&mut self, statement: &Statement<'_>) -> Result<()> {
        match fixing_copy(statement) {
            Some((to, from)) if to.is_physical() => {
                let sent = (self.vocabulary.physical(to.name)?.0, self.virtual_register(from.name)?);
                self.sent.push(sent);
                Ok(())
            }
            Some((to, from)) => self.receive(to, from),
            None => self.instruction(statement),
        }
    }

    fn receive(&mut self, to: &Register<'_>, from: &Register<'_>) -> Result<()> {
        let (reg, fixed) = (self.virtual_register(to.name)?, self.vocabulary.physical(from.name)?.0);
        let result = self.last.and_then(|last| {
            self.f.operands(last).iter().enumerate().find_map(|(index, operand)| match *operand {
                Operand::Physical { role, reg } if reg == fixed && role.contains(Role::DEF) => {
                    Some((last, index, role))
                }
                _ => None,
            })
        });
        let stray = || Error::new(format!("a copy from {} must follow what defines it, or the liveins", from.name));
        let (inst, index, role) = result.ok_or_else(stray)?;
        self.f.set_operand(inst, index, Operand::Virtual { role, fixed, reg });
        Ok(())
    }

    fn instruction(&mut self, statement: &Statement<'_>) -> Result<()> {
        let (opcode, notes) = (self.vocabulary.opcode(statement.opcode)?, statement.notes);
        let usual = || usual_ties(self.vocabulary.dialect, opcode, statement.terms.len());
        let ties = notes.numbers("tied")?.unwrap_or_else(usual);
        let mut weights = notes.numbers("weights")?.unwrap_or_default().into_iter();
        let mut operands = Vec::new();
        for (index, &term) in statement.terms.iter().enumerate() {
            operands.push(match term {
                Term::Register(register) => self.register(register, ties.contains(&index))?,
                Term::Block(number) if self.blocks.contains(&number) => {
                    Operand::Block { weight: weights.next().unwrap_or(Operand::EVEN_WEIGHT), block: Block(number) }
                }
                Term::Slot { id, .. } if (id as usize) < self.f.frame.objects.len() => Operand::Slot(Slot(id)),
                Term::JumpTable(id) if (id as usize) < self.f.jump_tables.len() => Operand::JumpTable(id),
                Term::Block(_) | Term::Slot { .. } | Term::JumpTable(_) => {
                    return Err(Error::new("a block, frame object or jump table is not defined"));
                }
                _ => self.vocabulary.operand(self.f, term)?,
            });
        }
        let mut instances = notes.numbers("instances")?.unwrap_or_default().into_iter();
        for operand in &mut operands {
            let Some((value, index)) = table_entry(self.f, *operand) else { continue };
            let index = *self.entries.entry((value, instances.next().unwrap_or(0))).or_insert(index);
            *operand = match *operand {
                Operand::Symbol { modifier, .. } => Operand::Symbol { modifier, symbol: SymbolRef(index) },
                _ => Operand::Wide(index),
            };
        }
        self.f.source = number(notes, "source")?.unwrap_or(self.f.source);
        let inst = *self.last.insert(self.f.emit(opcode, &operands));
        self.f.set_flags(inst, statement.flags | Flags::from_bits_retain(number(notes, "flags")?.unwrap_or(0)));
        if let Some(mut memory) = statement.memory {
            let kinds = [Value::local, Value::body_constant, Value::module_constant];
            for (key, value) in ["base", "constant-base", "global-base"].into_iter().zip(kinds) {
                let index = number(notes, key)?.filter(|&index| index < Value::LIMIT);
                memory.base = index.map_or(memory.base, |index| MemoryBase::Value(value(index)));
            }
            memory.offset = number(notes, "offset")?.unwrap_or(0);
            self.f.set_memory(inst, memory);
        }
        if matches!(opcode, LIFETIME_START | LIFETIME_END) {
            self.f.frame.lifetime_markers.push(inst);
        }
        crate::verify::check_operands(self.f, inst).map_err(Error::new)
    }

    fn register(&mut self, register: Register<'_>, is_tied: bool) -> Result<Operand> {
        let role = register.role | if is_tied { Role::TIED } else { Role::empty() };
        if !register.is_physical() {
            return Ok(Operand::with_role(self.virtual_register(register.name)?, role));
        }
        let fixed = self.vocabulary.physical(register.name)?.0;
        Ok(match self.sent.iter().position(|sent| sent.0 == fixed && !role.contains(Role::DEF)) {
            Some(index) => Operand::Virtual { role, fixed, reg: self.sent.remove(index).1 },
            None => Operand::Physical { role, reg: fixed },
        })
    }
}

fn number<T: std::str::FromStr>(notes: Notes<'_>, key: &str) -> Result<Option<T>> {
    Ok(notes.numbers(key)?.and_then(|numbers| numbers.into_iter().next()))
}
