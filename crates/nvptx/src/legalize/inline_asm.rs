//! Inline assembly. Its text goes into the output as it is, with registers in the places of its operands.

use std::fmt::Write;

use smallvec::SmallVec;
use tercet_codegen::{Assembly, Extend, Parts, Translator, template, unsupported};
use tercet_ir::{Error, Result, Type};
use tercet_mir::generic::{G_TRUNC, G_ZEXT};
use tercet_mir::{Function, Operand, Reg};

use crate::instructions::TEXT;
use crate::subtarget::{Subtarget, WIDE_REGISTERS};

pub type Operands = SmallVec<[Operand; 12]>;

/// Machine IR has no register this wide. The text declares one for such an operand, which travels as two halves.
const WIDE: u32 = 128;
/// So that a tie's two numbers fit one operand.
const MOST_OPERANDS: usize = 1 << 13;

/// What stands for an operand in the text.
#[derive(Clone, Copy)]
enum Place {
    Operand(usize),
    /// By the operand that is its lower half.
    Wide(usize),
}

impl Place {
    fn write(self, unique: u32, template: &mut String) -> std::fmt::Result {
        match self {
            Self::Operand(index) => write!(template, "${index}$."),
            Self::Wide(index) => write!(template, "%q{unique}_{index}"),
        }
    }
}

/// Adds a statement with a template of its own.
pub fn emit_text(f: &mut Function, template: &str, operands: &[Operand]) {
    emit_with_ties(f, template, Operands::from_slice(operands), &[]);
}

fn emit_with_ties(f: &mut Function, template: &str, mut operands: Operands, ties: &[usize]) {
    operands.extend(
        ties.iter().chain(&[ties.len(), f.pool.len(), template.len()]).map(|&number| Operand::Imm(number as i32)),
    );
    f.pool.extend_from_slice(template.as_bytes());
    f.emit(TEXT, &operands);
}

/// A value in one register of exactly this many bits.
pub fn to_register(t: &mut Translator<'_>, ty: Type, parts: &[Reg], bits: u32) -> Result<Reg> {
    let ty = t.without_pointers(ty);
    if let [only] = *parts
        && t.f.ty(only).bits() == bits
        && ty.bits() == bits
    {
        return Ok(only);
    }
    let packed = t.pack(ty, parts)?;
    let resized = t.resize(&packed, ty.bits(), bits, Extend::Zero)[0];
    Ok(if bits == 16 { t.f.convert(G_TRUNC, Type::I16, resized) } else { resized })
}

/// A new register of this many bits, for [`from_register`] to make a value of.
pub fn result_register(t: &mut Translator<'_>, ty: Type, bits: u32) -> Result<Reg> {
    let (part, count) = t.shape(ty)?;
    Ok(t.f.new_reg(if count == 1 && part.bits() == bits && ty.bits() == bits { part } else { Type::int(bits) }))
}

pub fn from_register(t: &mut Translator<'_>, ty: Type, reg: Reg) -> Result<Parts> {
    let held = t.f.ty(reg);
    if !held.is_int() {
        return Ok(Parts::from_slice(&[reg]));
    }
    let contained = if held == Type::I16 { t.f.convert(G_ZEXT, Type::I32, reg) } else { reg };
    let bits = t.resize(&[contained], held.bits(), ty.bits(), Extend::Zero);
    t.unpack(ty, bits)
}

/// The width of the register that a constraint asks for.
fn register_bits(constraint: &str, ty: Type) -> Result<u32> {
    let bits = match constraint.trim_start_matches(['=', '&', '%']) {
        "b" => 1,
        "c" | "h" => 16,
        "r" | "f" => 32,
        "l" | "N" | "d" => 64,
        "q" => WIDE,
        _ => return unsupported(format_args!("the inline assembly constraint {constraint:?}")),
    };
    if ty.is_compound() || !ty.is_int() && ty.bits() > bits {
        return Err(Error::new(format!("the inline assembly constraint {constraint:?} cannot hold {ty}")));
    }
    Ok(bits)
}

/// Appends the text in the notation of templates. `places` has the operand that stands for each of the text's own.
fn translate_text(text: &str, places: &[Place], unique: u32, out: &mut String) -> Result<()> {
    template::append(out, text, |number, modifier, out| {
        let _ = match (number.map(|number| places.get(number)), modifier) {
            (Some(Some(place)), _) => place.write(unique, out),
            (None, "$") => out.write_str("$$"),
            (None, "uid") => write!(out, "{unique}"),
            (None, "comment") => out.write_str("//"),
            (None, "private") => Ok(()),
            _ => return Err(template::no_operand(number, modifier)),
        };
        Ok(())
    })
}

pub fn lower(t: &mut Translator<'_>, subtarget: &Subtarget, assembly: &Assembly<'_>) -> Result<Parts> {
    let constraints = assembly.constraints.split(',').filter(|text| !text.is_empty() && !text.starts_with('~'));
    let (outputs, inputs): (SmallVec<[&str; 8]>, SmallVec<[&str; 8]>) =
        constraints.partition(|text| text.starts_with('='));
    if outputs.len() + inputs.len() > MOST_OPERANDS {
        return unsupported(format_args!("inline assembly with more than {MOST_OPERANDS} operands"));
    }
    let leaves = t.leaves(assembly.result)?;
    if inputs.len() != assembly.arguments.len() || outputs.len() != leaves.len() {
        if let Some(indirect) = outputs.iter().find(|text| text.contains('*')) {
            return unsupported(format_args!("the inline assembly constraint {indirect:?}"));
        }
        return Err(Error::new("the constraints of inline assembly do not match its operands"));
    }
    let (mut operands, mut template, unique) = (Operands::new(), String::new(), t.f.source);
    let (mut places, mut ties) = (SmallVec::<[Place; 12]>::new(), SmallVec::<[usize; 8]>::new());
    let declare_wide = |index: usize, template: &mut String| {
        let _ = write!(template, ".reg .b128 %q{unique}_{index};\n\t");
        subtarget.require(WIDE_REGISTERS, "the inline assembly constraint \"q\"").map(|()| Place::Wide(index))
    };
    for (constraint, leaf) in outputs.iter().zip(&leaves) {
        match register_bits(constraint, leaf.ty)? {
            WIDE => {
                places.push(declare_wide(operands.len(), &mut template)?);
                operands.extend([(); 2].map(|()| Operand::def(t.f.new_reg(Type::I64))));
            }
            bits => {
                places.push(Place::Operand(operands.len()));
                operands.push(Operand::def(result_register(t, leaf.ty, bits)?));
            }
        }
    }
    for (&constraint, argument) in inputs.iter().zip(assembly.arguments) {
        let (ty, index) = (t.without_pointers(argument.ty), operands.len());
        let tie = constraint.parse::<usize>().ok().filter(|&output| output < outputs.len());
        if matches!(constraint, "n" | "i") {
            let value = argument.parts.first().and_then(|&part| t.f.constant_value(part));
            let value = value.ok_or_else(|| Error::new("an \"n\" operand of inline assembly is not a constant"))?;
            let unused = if ty == Type::I1 { 0 } else { 64 - ty.bits().min(64) };
            operands.push(t.f.immediate(value << unused >> unused));
            places.push(Place::Operand(index));
            continue;
        }
        let bits = register_bits(tie.map_or(constraint, |output| outputs[output]), ty)?;
        let place = match tie {
            Some(output) => places[output],
            None if bits == WIDE => declare_wide(index, &mut template)?,
            None => Place::Operand(index),
        };
        places.push(place);
        match place {
            Place::Wide(name) => {
                let packed = t.pack(ty, &argument.parts)?;
                operands.extend(t.resize(&packed, ty.bits(), WIDE, Extend::Zero).into_iter().map(Operand::from));
                let _ = write!(template, "mov.b128 %q{unique}_{name}, {{${index}, ${}}};\n\t", index + 1);
            }
            Place::Operand(output) => {
                operands.push(to_register(t, ty, &argument.parts, bits)?.into());
                if output != index {
                    ties.push(output << 16 | index);
                }
            }
        }
    }
    translate_text(assembly.text, &places, unique, &mut template)?;
    for &place in &places[..outputs.len()] {
        if let Place::Wide(index) = place {
            let _ = write!(template, "\n\tmov.b128 {{${index}, ${}}}, %q{unique}_{index};", index + 1);
        }
    }
    emit_with_ties(t.f, &template, operands.clone(), &ties);
    let mut parts = Parts::new();
    for (leaf, &place) in leaves.iter().zip(&places) {
        parts.extend(match place {
            Place::Operand(index) => from_register(t, leaf.ty, operands[index].reg())?,
            Place::Wide(index) => {
                let halves = [operands[index].reg(), operands[index + 1].reg()];
                let bits = t.resize(&halves, WIDE, leaf.ty.bits(), Extend::Zero);
                t.unpack(leaf.ty, bits)?
            }
        });
    }
    Ok(parts)
}
