//! Inline assembly.
//!
//! `INLINEASM` has its results, its inputs, then an immediate for each of those, which has its register file and its
//! number of registers, and last the place of its text in the function's pool. There, `$n$.` stands for the nth
//! operand.

use std::fmt::Write;

use smallvec::SmallVec;
use tercet_amdgpu_isa::Features;
use tercet_codegen::{Assembly, Parts, Passed, Translator, template, unsupported};
use tercet_ir::{Error, Result, Type};
use tercet_mir::generic::INLINEASM;
use tercet_mir::{Function, Inst, Operand, PhysReg, Reg, Role};

use super::intrinsics::{exact_words, from_exact_words, join, split, tuple_type};
use crate::instruction::{Operands, Span};
use crate::machine::{self, VCC, a, s, v};
use crate::subtarget::Subtarget;

const SCALAR: i32 = 1 << 8;
const ACCUMULATOR: i32 = 1 << 9;

/// How many register operands a statement has. The allocator makes statements with one and nothing else.
fn register_count(f: &Function, inst: Inst) -> usize {
    f.operands(inst).len().saturating_sub(2) / 2
}

fn shape(f: &Function, inst: Inst, index: usize) -> i32 {
    let count = register_count(f, inst);
    match f.operands(inst).get(count + index) {
        Some(&Operand::Imm(shape)) if index < count => shape,
        _ => 1,
    }
}

pub fn units_of(f: &Function, inst: Inst, index: usize) -> u16 {
    (shape(f, inst, index) % SCALAR) as u16
}

pub fn is_scalar(f: &Function, inst: Inst, index: usize) -> bool {
    shape(f, inst, index) & SCALAR != 0
}

pub fn is_accumulator(f: &Function, inst: Inst, index: usize) -> bool {
    shape(f, inst, index) & ACCUMULATOR != 0
}

/// The text of an allocated statement.
pub fn text(f: &Function, inst: Inst) -> String {
    let (&[.., Operand::Imm(start), Operand::Imm(length)], mut text) = (f.operands(inst), String::new()) else {
        return String::new();
    };
    let template =
        String::from_utf8_lossy(f.pool.get(start as usize..start.wrapping_add(length) as usize).unwrap_or_default());
    for (index, piece) in template.split('$').enumerate() {
        let register =
            piece.parse::<usize>().ok().and_then(|number| Some((f.operands(inst).get(number)?.as_physical()?, number)));
        match register {
            _ if index == 0 => text += piece,
            Some((first, number)) => text += &spell(first, units_of(f, inst, number)),
            None => {
                text += &if let Some(rest) = piece.strip_prefix('.') {
                    rest.to_owned()
                } else {
                    piece.replacen('!', "$", 1)
                }
            }
        }
    }
    text
}

fn spell(first: PhysReg, units: u16) -> String {
    let (file, number) = match machine::to_isa(first) {
        _ if first == machine::next(VCC, 1) => return "vcc_hi".into(),
        _ if first == VCC => return ["vcc_lo", "vcc"][usize::from(units > 1)].into(),
        tercet_amdgpu_isa::Operand::Vector(number) => ('v', number),
        tercet_amdgpu_isa::Operand::Accumulator(number) => ('a', number),
        _ => ('s', first.0 as u8),
    };
    if units == 1 { format!("{file}{number}") } else { format!("{file}[{number}:{}]", u16::from(number) + units - 1) }
}

/// The registers that a constraint names, as in `{v3}` and `{s[4:5]}`.
fn named(subtarget: &Subtarget, name: &str) -> Option<Span> {
    match name {
        "vcc" => return Some(Span::new(VCC, u16::from(subtarget.isa.wave_size) / 32)),
        "vcc_lo" => return Some(Span::new(VCC, 1)),
        "vcc_hi" => return Some(Span::new(machine::next(VCC, 1), 1)),
        _ => {}
    }
    let (file, numbers) = name.split_at_checked(1)?;
    let numbers = numbers.trim_start_matches('[').trim_end_matches(']');
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let (first, last) = (first.parse::<u16>().ok()?, last.parse::<u16>().ok()?);
    let accumulators = if subtarget.supports(Features::ACCUMULATORS) { 256 } else { 0 };
    let (start, count) = [
        ("s", s(first), subtarget.isa.sgpr_count().into()),
        ("v", v(first.min(256)), 256),
        ("a", a(first.min(256)), accumulators),
    ]
    .into_iter()
    .find(|row| row.0 == file)
    .map(|row| (row.1, row.2))?;
    (first <= last && last < count).then(|| Span::new(start, last - first + 1))
}

struct Register {
    reg: Reg,
    role: Role,
    fixed: PhysReg,
    scalar: bool,
    accumulator: bool,
    units: u16,
    /// For an input, the result that it shares its register with.
    tie: Option<usize>,
}

/// What a constraint has become: a register, by its index among the results and then the inputs, or a number.
enum Place {
    Result(usize),
    Input(usize),
    Number(i64),
}

struct Statement<'a> {
    subtarget: &'a Subtarget,
    results: Vec<Register>,
    inputs: Vec<Register>,
    places: Vec<Place>,
    clobbered: Vec<Span>,
}

impl Statement<'_> {
    fn register(&self, t: &Translator<'_>, constraint: &str, ty: Type) -> Result<Register> {
        let ty = t.without_pointers(ty);
        let name = constraint.strip_prefix('{').and_then(|name| name.strip_suffix('}'));
        let fixed = name.and_then(|name| named(self.subtarget, name));
        let scalar = match (fixed, constraint) {
            (Some(span), _) => machine::is_scalar(span.first),
            (_, "v" | "VA") => false,
            (_, "a") if self.subtarget.supports(Features::ACCUMULATORS) => false,
            (_, "s" | "r") => true,
            _ => return unsupported(format_args!("the inline assembly constraint {constraint:?}")),
        };
        let units = if ty == Type::I1 && scalar { self.subtarget.isa.wave_size.into() } else { ty.bits() }.div_ceil(32);
        let class = if scalar { machine::scalar_class(units) } else { machine::vector_class(units, false) };
        if ty.is_compound()
            || class.is_none()
            || fixed.is_some_and(|span| u32::from(span.len) != units && span.len != 1)
        {
            return Err(Error::new(format!("the inline assembly constraint {constraint:?} cannot hold {ty}")));
        }
        let fixed = fixed.map_or(PhysReg::NONE, |span| span.first);
        let accumulator = constraint == "a" || machine::is_accumulator(fixed);
        Ok(Register { reg: Reg::NONE, role: Role::empty(), fixed, scalar, accumulator, units: units as u16, tie: None })
    }

    fn output(&mut self, t: &mut Translator<'_>, constraint: &str, ty: Type) -> Result<()> {
        let early = constraint.strip_prefix('&');
        let mut register = self.register(t, early.unwrap_or(constraint), ty)?;
        // A wide matrix product's result must not partly overlap its sum, though statements seldom say so.
        let is_early = early.is_some() || !register.scalar && register.units > 4;
        register.role = Role::DEF | if is_early { Role::EARLY_CLOBBER } else { Role::empty() };
        register.reg =
            t.f.new_reg(if ty == Type::I1 && register.scalar { ty } else { tuple_type(register.units.into()) });
        self.places.push(Place::Result(self.results.len()));
        self.results.push(register);
        Ok(())
    }

    fn input(&mut self, t: &mut Translator<'_>, constraint: &str, argument: &Passed) -> Result<()> {
        if matches!(constraint, "i" | "n" | "I" | "J" | "A" | "B" | "C" | "^DA" | "^DB") {
            let part = argument.parts.first().copied().filter(|_| argument.parts.len() == 1);
            let value =
                part.and_then(|part| t.f.constant_value(part).or(t.f.pattern_value(part).map(|bits| bits as i64)));
            let value = value
                .ok_or_else(|| Error::new(format!("the inline assembly constraint {constraint:?} needs a number")))?;
            let spare = if argument.ty.is_int() && argument.ty.bits() > 1 { 64 - argument.ty.bits() } else { 0 };
            self.places.push(Place::Number(value << spare >> spare));
            return Ok(());
        }
        let tie = constraint.parse::<usize>().ok();
        let mut register = match tie.map(|tie| self.results.get(tie)) {
            Some(Some(result)) if result.accumulator => self.register(t, "a", argument.ty)?,
            Some(Some(result)) => self.register(t, if result.scalar { "s" } else { "v" }, argument.ty)?,
            _ => self.register(t, constraint, argument.ty)?,
        };
        if let Some(result) = tie.and_then(|tie| self.results.get_mut(tie)) {
            if result.units != register.units || result.role.contains(Role::TIED) {
                return unsupported(
                    "an inline assembly input that is tied to a result of another size, or with another input,",
                );
            }
            (result.role, register.role, register.tie) = (result.role | Role::TIED, Role::TIED, tie);
        }
        register.reg = if argument.ty == Type::I1 && register.scalar {
            argument.parts[0]
        } else {
            let words = exact_words(t, argument)?;
            join(t, &words)
        };
        self.places.push(Place::Input(self.inputs.len()));
        self.inputs.push(register);
        Ok(())
    }

    /// Nothing is kept across a statement in a register that has no name here.
    fn clobber(&mut self, constraint: &str) {
        self.clobbered.extend(named(self.subtarget, constraint.trim_start_matches('{').trim_end_matches('}')));
    }

    /// The allocator takes fixed registers or ties, but not both. So with the first, all the others are fixed here too.
    fn fix_all(&mut self) -> Result<()> {
        let all = || self.results.iter().chain(&self.inputs);
        let is_fixed = |register: &&Register| register.fixed != PhysReg::NONE;
        if self.clobbered.is_empty() && !all().any(|register| is_fixed(&register)) {
            return Ok(());
        }
        let mut taken: Vec<Span> =
            all().filter(is_fixed).map(|own| Span::new(own.fixed, own.units)).chain(self.clobbered.clone()).collect();
        taken.push(Span::new(machine::RETURN_ADDRESS, 4));
        for register in self
            .results
            .iter_mut()
            .chain(&mut self.inputs)
            .filter(|own| own.fixed == PhysReg::NONE && own.tie.is_none())
        {
            let file = if register.accumulator { a } else { v };
            let starts = if register.scalar { s(4).0..s(88).0 } else { file(0).0..file(224).0 };
            let spans = starts
                .step_by(usize::from(register.units.min(4).next_power_of_two()))
                .map(|first| Span::new(PhysReg(first), register.units));
            let free = spans.into_iter().find(|span| taken.iter().all(|other| !other.overlaps(*span)));
            let free = free.ok_or_else(|| Error::new("inline assembly needs more registers than there are"))?;
            register.fixed = free.first;
            taken.push(free);
        }
        self.inputs
            .iter_mut()
            .for_each(|input| input.fixed = input.tie.map_or(input.fixed, |tie| self.results[tie].fixed));
        self.results.iter_mut().chain(&mut self.inputs).for_each(|register| register.role &= Role::DEF);
        Ok(())
    }

    fn template(&self, text: &str, order: &[usize], unique: u32) -> Result<String> {
        template::expand(text, |number, modifier, out| {
            let _ = match (number.map(|number| self.places.get(number)), modifier) {
                (Some(Some(Place::Result(index))), _) => write!(out, "${index}$."),
                (Some(Some(Place::Input(index))), _) => write!(out, "${}$.", order[*index]),
                (Some(Some(Place::Number(value))), "n") => write!(out, "{}", value.wrapping_neg()),
                (Some(Some(Place::Number(value))), _) => write!(out, "{value}"),
                (None, "$") => out.write_str("$!"),
                (None, "uid") => write!(out, "{unique}"),
                (None, "comment") => out.write_str(";"),
                (None, "private") => out.write_str(".L"),
                _ => return Err(template::no_operand(number, modifier)),
            };
            Ok(())
        })
    }
}

pub fn lower(t: &mut Translator<'_>, subtarget: &Subtarget, assembly: &Assembly<'_>) -> Result<Parts> {
    let mut statement =
        Statement { subtarget, results: Vec::new(), inputs: Vec::new(), places: Vec::new(), clobbered: Vec::new() };
    let types: SmallVec<[Type; 4]> = match assembly.result {
        Type::VOID => SmallVec::new(),
        ty if ty.is_compound() => t.types().members(ty).into(),
        ty => [ty].into_iter().collect(),
    };
    let (mut arguments, mismatch) =
        (assembly.arguments.iter(), || Error::new("inline assembly and its constraints disagree"));
    for constraint in assembly.constraints.split(',').filter(|constraint| !constraint.is_empty()) {
        match (constraint.strip_prefix('='), constraint.strip_prefix('~')) {
            (Some(rest), _) => statement.output(t, rest, *types.get(statement.results.len()).ok_or_else(mismatch)?)?,
            (_, Some(rest)) => statement.clobber(rest),
            _ => statement.input(t, constraint, arguments.next().ok_or_else(mismatch)?)?,
        }
    }
    if statement.results.len() != types.len() {
        return Err(mismatch());
    }
    statement.fix_all()?;
    let is_result = |results: &[Register], at: PhysReg| {
        results.iter().any(|own| Span::new(own.fixed, own.units).overlaps(Span::new(at, 1)))
    };
    for fixed in statement.clobbered.iter().flat_map(|span| (0..span.len).map(|unit| machine::next(span.first, unit))) {
        if !is_result(&statement.results, fixed) {
            let (reg, scalar) = (t.f.new_reg(Type::I32), machine::is_scalar(fixed));
            let accumulator = machine::is_accumulator(fixed);
            statement.results.push(Register { reg, role: Role::DEF, fixed, scalar, accumulator, units: 1, tie: None });
        }
    }
    // The nth tied input goes with the nth tied result.
    let mut sorted: Vec<usize> = (0..statement.inputs.len()).collect();
    sorted.sort_by_key(|&index| statement.inputs[index].tie);
    let place = |index| statement.results.len() + sorted.iter().position(|&other| other == index).unwrap_or(0);
    let order: Vec<usize> = (0..sorted.len()).map(place).collect();
    let template = statement.template(assembly.text, &order, t.f.source)?;
    let registers = || statement.results.iter().chain(sorted.iter().map(|&index| &statement.inputs[index]));
    let mut operands: Operands =
        registers().map(|own| Operand::Virtual { role: own.role, fixed: own.fixed, reg: own.reg }).collect();
    operands.extend(registers().map(|own| {
        Operand::Imm(i32::from(own.units) + SCALAR * i32::from(own.scalar) + ACCUMULATOR * i32::from(own.accumulator))
    }));
    operands.extend([t.f.pool.len(), template.len()].map(|number| Operand::Imm(number as i32)));
    t.f.pool.extend_from_slice(template.as_bytes());
    t.f.emit(INLINEASM, &operands);
    let mut parts = Parts::new();
    for (result, ty) in statement.results.iter().zip(types) {
        if t.f.ty(result.reg) == Type::I1 {
            parts.push(result.reg);
        } else {
            let words = split(t, result.reg);
            parts.extend(from_exact_words(t, ty, &words)?);
        }
    }
    Ok(parts)
}
