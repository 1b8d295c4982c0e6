//! Gives the operands of inline assembly their places. What is left for emission is a template whose numbers count the
//! operands of one `ASSEMBLY` instruction.
//!
//! The labels of `asm goto` lead to stubs at the end of the text, which note in one more result which was taken. So a
//! statement never ends a block, and its outputs are valid on every path.

mod constraint;
mod instruction;

use std::fmt::Write;

use tercet_aarch64_isa::reg::{FP, x};
use tercet_assembler::OPERAND_MARK;
use tercet_codegen::{Assembly, Extend, Parts, Passed, Translator, unsupported};
use tercet_ir::{Error, Flags, Result, Type};
use tercet_mir::generic::{G_BITCAST, G_GLOBAL_VALUE, G_PTR_ADD};
use tercet_mir::{Function, Memory, PhysReg, Reg, SymbolUse};

use self::constraint::{Constraint, Direction, GENERAL, VECTOR};
use crate::machine::{SCRATCH, VECTOR_SCRATCH};

const SCRATCHES: u64 = 1 << SCRATCH.0 | 1 << VECTOR_SCRATCH.0;
/// Registers that the allocator never has, or not in every function. Their values travel through one block of memory,
/// since Rust's `clobber_abi` makes an output of every register but x19, and so leaves none to carry them.
const RESERVED: u64 = SCRATCHES | 1 << FP.0 | 1 << x(18).0;

/// What a reference in the text stands for. The indices are into [`Statement::places`].
#[derive(Clone, Copy)]
enum Meaning {
    Register(usize),
    Address(usize),
    Reserved(PhysReg),
    Number(i64),
    Zero,
    Symbol(usize),
    Label(usize),
}

/// One register of the statement.
struct Place {
    allowed: u64,
    input: Option<Reg>,
    output: Option<Reg>,
    is_early: bool,
}

/// An output, and how it becomes a value afterwards.
struct Output {
    ty: Type,
    source: Source,
    /// Where it is stored, if it is not a result.
    destination: Option<Reg>,
}

#[derive(Clone, Copy)]
enum Source {
    Place(usize),
    /// The address at which the statement writes it.
    Memory(Reg),
    /// The same for a reserved register, with the type in which that holds it.
    Reserved(Reg, Type),
}

#[derive(Default)]
struct Statement {
    meanings: Vec<Meaning>,
    places: Vec<Place>,
    symbols: Vec<SymbolUse>,
    outputs: Vec<Output>,
    clobbered: u64,
    /// The place and the address of the block for reserved registers.
    block: Option<(usize, Reg)>,
    /// The reserved registers that are inputs, and those that are outputs.
    reserved: [u64; 2],
    labels: usize,
    /// What is added before and after the text, with references to places.
    before: String,
    after: String,
}

fn mismatch() -> Error {
    Error::new("the constraints of inline assembly do not match its operands")
}

fn clash() -> Error {
    Error::new("two operands of inline assembly name one register")
}

fn refusal<T>(constraint: &Constraint<'_>, ty: Type) -> Result<T> {
    unsupported(format_args!("the inline assembly constraint {:?} with this operand of type {ty}", constraint.text))
}

fn symbol_of(f: &Function, reg: Reg) -> Option<SymbolUse> {
    let (base, offset) = f.with_constant(reg, G_PTR_ADD).unwrap_or((reg, 0));
    let symbol = f.symbol(f.operand(f.produced_by(base, G_GLOBAL_VALUE)?, 1))?;
    Some(SymbolUse { offset: symbol.offset.wrapping_add(offset), ..symbol })
}

fn only_reserved(allowed: u64) -> Option<PhysReg> {
    (allowed.is_power_of_two() && allowed & RESERVED != 0).then(|| PhysReg(allowed.trailing_zeros() as u16))
}

/// The type in which a register of this set holds a value: a general one is always whole.
fn held_type(t: &Translator<'_>, ty: Type, allowed: u64) -> Option<Type> {
    let (part, count) = t.shape(ty).ok()?;
    match ty.bits() {
        ..=64 if allowed & GENERAL != 0 => Some(Type::I64),
        _ if allowed & VECTOR == 0 => None,
        _ if !part.is_int() && count == 1 => Some(part),
        ..=64 => Some(Type::DOUBLE),
        128 => Some(Type::FP128),
        _ => None,
    }
}

fn hold(t: &mut Translator<'_>, ty: Type, parts: &[Reg], held: Type) -> Result<Reg> {
    if parts.len() == 1 && t.f.ty(parts[0]) == held {
        return Ok(parts[0]);
    }
    let bits = t.pack(ty, parts)?;
    let bits = t.resize(&bits, ty.bits(), held.bits(), Extend::Any);
    Ok(t.unpack(held, bits)?[0])
}

fn release(t: &mut Translator<'_>, ty: Type, reg: Reg) -> Result<Parts> {
    let held = t.f.ty(reg);
    if t.shape(ty)? == (held, 1) {
        return Ok(Parts::from_slice(&[reg]));
    }
    let bits = t.pack(held, &[reg])?;
    let bits = t.resize(&bits, held.bits(), ty.bits(), Extend::Any);
    t.unpack(ty, bits)
}

pub fn lower(t: &mut Translator<'_>, assembly: &Assembly<'_>) -> Result<Parts> {
    if assembly.text.contains(OPERAND_MARK) {
        return Err(Error::new("inline assembly holds a control character"));
    }
    let mut statement = Statement::default();
    let (mut arguments, mut results) = (assembly.arguments.iter(), t.leaves(assembly.result)?.into_iter());
    for constraint in assembly.constraints.split(',').filter(|text| !text.is_empty()).map(Constraint::parse) {
        let meaning = match constraint.direction {
            Direction::Clobber => {
                statement.clobbered |= constraint.named_register().map_or(0, |register| 1 << register.0);
                continue;
            }
            Direction::Label => {
                statement.labels += 1;
                Meaning::Label(statement.labels)
            }
            Direction::Output if !constraint.is_indirect => {
                statement.output(t, &constraint, results.next().ok_or_else(mismatch)?.ty, None)?
            }
            _ => statement.argument(t, &constraint, arguments.next().ok_or_else(mismatch)?)?,
        };
        statement.meanings.push(meaning);
    }
    if arguments.next().is_some() || results.next().is_some() {
        return Err(mismatch());
    }
    statement.add_stubs(t);
    statement.emit(t, assembly.text)?;
    let mut parts = Parts::new();
    for &Output { ty, source, destination } in &statement.outputs {
        let value = match source {
            Source::Place(place) => release(t, ty, statement.places[place].output.ok_or_else(mismatch)?)?,
            Source::Memory(address) => t.load(ty, address, Memory::plain(0, 0), Flags::empty())?,
            Source::Reserved(address, held) => {
                let whole = t.load(held, address, Memory::plain(0, 0), Flags::empty())?;
                release(t, ty, whole[0])?
            }
        };
        match destination {
            Some(address) => t.store(ty, &value, address, Memory::plain(0, 0), Flags::empty())?,
            None => parts.extend(value),
        }
    }
    Ok(parts)
}

impl Statement {
    fn add(&mut self, allowed: u64, input: Option<Reg>, output: Option<Reg>, is_early: bool) -> usize {
        self.places.push(Place { allowed, input, output, is_early });
        self.places.len() - 1
    }

    fn address(&mut self, address: Reg) -> Meaning {
        Meaning::Address(self.add(GENERAL, Some(address), None, false))
    }

    /// Has the text load a reserved register first, or store it last. Gives the address.
    fn pass_reserved(&mut self, t: &mut Translator<'_>, register: PhysReg, is_output: bool) -> Result<Reg> {
        let (bit, named) = (1 << register.0, &mut self.reserved[usize::from(is_output)]);
        if std::mem::replace(named, *named | bit) & bit != 0 {
            return Err(clash());
        }
        self.clobbered |= bit;
        let (place, address) = self.block.unwrap_or_else(|| {
            let address = t.frame_object(16 * u64::from(RESERVED.count_ones()), 4);
            (self.add(GENERAL, Some(address), None, true), address)
        });
        self.block = Some((place, address));
        let (letter, offset) = (if bit & GENERAL != 0 { 'x' } else { 'q' }, 16 * (RESERVED & (bit - 1)).count_ones());
        let operands = format!("{letter}{}, [${place}, #{offset}]", register.0 & 31);
        let _ = if is_output {
            write!(self.after, "\n\tstr {operands}")
        } else {
            write!(self.before, "ldr {operands}\n\t")
        };
        Ok(t.f.offset_address(address, offset.into()))
    }

    fn reserved_input(&mut self, t: &mut Translator<'_>, register: PhysReg, value: Reg) -> Result<Meaning> {
        let address = self.pass_reserved(t, register, false)?;
        t.store(t.f.ty(value), &[value], address, Memory::plain(0, 0), Flags::empty())?;
        Ok(Meaning::Reserved(register))
    }

    fn output(
        &mut self,
        t: &mut Translator<'_>,
        constraint: &Constraint<'_>,
        ty: Type,
        destination: Option<Reg>,
    ) -> Result<Meaning> {
        let allowed = constraint.registers(ty.is_int());
        let Some(held) = held_type(t, ty, allowed) else {
            if !constraint.allows_memory() {
                return refusal(constraint, ty);
            }
            let address = t.frame_object(t.types().size(ty).unwrap_or(0), 4);
            self.outputs.push(Output { ty, source: Source::Memory(address), destination });
            return Ok(self.address(address));
        };
        if let Some(register) = only_reserved(allowed) {
            let source = Source::Reserved(self.pass_reserved(t, register, true)?, held);
            self.outputs.push(Output { ty, source, destination });
            return Ok(Meaning::Reserved(register));
        }
        let place = self.add(allowed, None, Some(t.f.new_reg(held)), constraint.is_early);
        self.outputs.push(Output { ty, source: Source::Place(place), destination });
        if let Some(condition) = constraint.condition() {
            let _ = write!(self.after, "\n\tcset ${{{place}:w}}, {}", condition.replace('$', ""));
        }
        Ok(Meaning::Register(place))
    }

    fn argument(&mut self, t: &mut Translator<'_>, constraint: &Constraint<'_>, passed: &Passed) -> Result<Meaning> {
        let ty = t.without_pointers(passed.ty);
        if !constraint.is_indirect {
            return self.input(t, constraint, ty, &passed.parts);
        }
        let (address, pointee) = match passed.parts[..] {
            [address] if passed.ty.is_pointer() && ty == Type::I64 => {
                (address, t.without_pointers(passed.attributes.pointee))
            }
            _ => return refusal(constraint, ty),
        };
        if constraint.allows_memory() {
            return Ok(self.address(address));
        }
        let pointee = match t.types().size(pointee) {
            Some(bytes @ 1..=16) if pointee.is_compound() => Type::int(8 * bytes as u32),
            Some(1..) => pointee,
            _ => return refusal(constraint, ty),
        };
        if constraint.direction == Direction::Output {
            return self.output(t, constraint, pointee, Some(address));
        }
        let parts = t.load(pointee, address, Memory::plain(0, 0), Flags::empty())?;
        self.input(t, constraint, pointee, &parts)
    }

    fn input(
        &mut self,
        t: &mut Translator<'_>,
        constraint: &Constraint<'_>,
        ty: Type,
        parts: &[Reg],
    ) -> Result<Meaning> {
        if let Some(number) = constraint.tied_to() {
            return self.tie(t, constraint, self.meanings.get(number).copied().ok_or_else(mismatch)?, ty, parts);
        }
        if let &[only] = parts {
            let unused = if ty.is_int() && ty != Type::I1 { 64 - ty.bits() } else { 0 };
            let number = t.f.constant_value(only).map(|number| number << unused >> unused);
            if (number == Some(0) || t.f.pattern_value(only) == Some(0)) && constraint.allows_zero_register() {
                return Ok(Meaning::Zero);
            } else if let Some(number) = number.filter(|&number| constraint.allows_number(number)) {
                return Ok(Meaning::Number(number));
            } else if let Some(symbol) = symbol_of(t.f, only).filter(|_| constraint.allows_symbol()) {
                self.symbols.push(symbol);
                return Ok(Meaning::Symbol(self.symbols.len() - 1));
            }
        }
        let allowed = constraint.registers(ty.is_int());
        if let Some(held) = held_type(t, ty, allowed) {
            let value = hold(t, ty, parts, held)?;
            return match only_reserved(allowed) {
                Some(register) => self.reserved_input(t, register, value),
                None => Ok(Meaning::Register(self.add(allowed, Some(value), None, false))),
            };
        }
        if !constraint.allows_memory() {
            return refusal(constraint, ty);
        }
        let address = t.frame_object(t.types().size(ty).unwrap_or(0), 4);
        t.store(ty, parts, address, Memory::plain(0, 0), Flags::empty())?;
        Ok(self.address(address))
    }

    fn tie(
        &mut self,
        t: &mut Translator<'_>,
        constraint: &Constraint<'_>,
        output: Meaning,
        ty: Type,
        parts: &[Reg],
    ) -> Result<Meaning> {
        match output {
            Meaning::Register(index) => {
                let place = &mut self.places[index];
                let wanted = t.f.ty(place.output.filter(|_| place.input.is_none()).ok_or_else(mismatch)?);
                let Some(held) = held_type(t, ty, place.allowed).filter(|held| held.bits() == wanted.bits()) else {
                    return refusal(constraint, ty);
                };
                let input = hold(t, ty, parts, held)?;
                place.input = Some(if held == wanted { input } else { t.f.convert(G_BITCAST, wanted, input) });
            }
            Meaning::Reserved(register) => {
                let Some(held) = held_type(t, ty, 1 << register.0) else { return refusal(constraint, ty) };
                let value = hold(t, ty, parts, held)?;
                self.reserved_input(t, register, value)?;
            }
            Meaning::Address(index) if ty.bits() <= 128 && !ty.is_compound() => {
                let address = self.places[index].input.ok_or_else(mismatch)?;
                t.store(ty, parts, address, Memory::plain(0, 0), Flags::empty())?;
            }
            _ => return Err(mismatch()),
        }
        Ok(output)
    }

    fn add_stubs(&mut self, t: &mut Translator<'_>) {
        if self.labels == 0 {
            return;
        }
        let taken = self.add(GENERAL, None, Some(t.f.new_reg(Type::I64)), true);
        self.outputs.push(Output { ty: Type::I64, source: Source::Place(taken), destination: None });
        let _ = write!(self.before, "mov ${taken}, #0\n\t");
        let mut stubs = String::new();
        for label in 1..=self.labels {
            let _ = write!(stubs, "\n\tb .LGOTO${{:uid}}_0\n.LGOTO${{:uid}}_{label}:\n\tmov ${taken}, #{label}");
        }
        self.after.insert_str(0, &(stubs + "\n.LGOTO${:uid}_0:"));
    }
}
