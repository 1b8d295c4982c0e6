//! Inline assembly. Its text goes into the output as it is, with registers in the places of its operands.

use std::fmt::Write;

use smallvec::SmallVec;
use tercet_codegen::{Assembly, Extend, Parts, Translator, unsupported};
use tercet_ir::{Error, Result, Type};
use tercet_mir::generic::{G_TRUNC, G_ZEXT};
use tercet_mir::{Function, Operand, Reg};

use crate::instructions::TEXT;

pub type Operands = SmallVec<[Operand; 12]>;

/// Adds a statement with a template of its own.
pub fn emit_text(f: &mut Function, template: &str, operands: &[Operand]) {
    let mut operands = Operands::from_slice(operands);
    operands.extend([f.pool.len(), template.len()].map(|number| Operand::Imm(number as i32)));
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
        _ => return unsupported(format_args!("the inline assembly constraint {constraint:?}")),
    };
    if ty.is_compound() || !ty.is_int() && ty.bits() > bits {
        return Err(Error::new(format!("the inline assembly constraint {constraint:?} cannot hold {ty}")));
    }
    Ok(bits)
}

/// Appends the text in the notation of templates. `places` has the operand that stands for each of the text's own.
fn translate_text(mut text: &str, places: &[usize], unique: u32, template: &mut String) -> Result<()> {
    while let Some((before, rest)) = text.split_once('$') {
        template.push_str(before);
        let digits = rest.len() - rest.trim_start_matches(|letter: char| letter.is_ascii_digit()).len();
        let (name, after) = match rest.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
            Some(braced) => braced,
            None => rest.split_at_checked(digits.max(1)).unwrap_or_default(),
        };
        let place = name.split(':').next().and_then(|number| places.get(number.parse::<usize>().ok()?));
        let _ = match (name, place) {
            (_, Some(place)) => write!(template, "${place}$."),
            ("$", _) => template.write_str("$$"),
            ("(", _) => template.write_str("{"),
            (")", _) => template.write_str("}"),
            ("|", _) => template.write_str("|"),
            (":uid", _) => write!(template, "{unique}"),
            (":comment", _) => template.write_str("//"),
            _ => return Err(Error::new(format!("inline assembly has no operand ${}", name.escape_debug()))),
        };
        text = after;
    }
    template.push_str(text);
    Ok(())
}

pub fn lower(t: &mut Translator<'_>, assembly: &Assembly<'_>) -> Result<Parts> {
    let constraints = assembly.constraints.split(',').filter(|text| !text.is_empty() && !text.starts_with('~'));
    let (outputs, inputs): (SmallVec<[&str; 8]>, SmallVec<[&str; 8]>) =
        constraints.partition(|text| text.starts_with('='));
    let leaves = t.leaves(assembly.result)?;
    if inputs.len() != assembly.arguments.len() || outputs.len() != leaves.len() {
        if let Some(indirect) = outputs.iter().find(|text| text.contains('*')) {
            return unsupported(format_args!("the inline assembly constraint {indirect:?}"));
        }
        return Err(Error::new("the constraints of inline assembly do not match its operands"));
    }
    let (mut operands, mut template) = (Operands::new(), String::new());
    let mut places: SmallVec<[usize; 12]> = (0..outputs.len() + inputs.len()).collect();
    for (constraint, leaf) in outputs.iter().zip(&leaves) {
        operands.push(Operand::def(result_register(t, leaf.ty, register_bits(constraint, leaf.ty)?)?));
    }
    for (&constraint, argument) in inputs.iter().zip(assembly.arguments) {
        let (ty, place) = (t.without_pointers(argument.ty), operands.len());
        let tie = constraint.parse::<usize>().ok().filter(|&output| output < outputs.len());
        if matches!(constraint, "n" | "i") {
            let value = argument.parts.first().and_then(|&part| t.f.constant_value(part));
            let value = value.ok_or_else(|| Error::new("an \"n\" operand of inline assembly is not a constant"))?;
            let unused = if ty == Type::I1 { 0 } else { 64 - ty.bits().min(64) };
            operands.push(t.f.immediate(value << unused >> unused));
            continue;
        }
        let bits = register_bits(tie.map_or(constraint, |output| outputs[output]), ty)?;
        operands.push(to_register(t, ty, &argument.parts, bits)?.into());
        if let Some(output) = tie {
            let _ = write!(template, "mov.$!{output} ${output}, ${place};\n\t");
            places[place] = output;
        }
    }
    translate_text(assembly.text, &places, t.f.source, &mut template)?;
    emit_text(t.f, &template, &operands);
    let mut parts = Parts::new();
    for (leaf, operand) in leaves.iter().zip(&operands) {
        parts.extend(from_register(t, leaf.ty, operand.reg())?);
    }
    Ok(parts)
}
