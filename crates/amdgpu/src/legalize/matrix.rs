//! The intrinsics of MFMA and WMMA, dense and sparse. Each has the name of its row in the instruction table.

use smallvec::SmallVec;
use tercet_amdgpu_isa::{Encoding, Format, Generation, Instruction, Modifier, Op, ROWS, Slot, Traits};
use tercet_codegen::{Parts, Passed, Translator};
use tercet_ir::{Result, Type};
use tercet_mir::generic::{REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Operand, Reg};

use super::intrinsics::{constant, exact_words, from_exact_words, join, require, split, tuple_type, word, wrong_types};
use super::wrap;
use crate::instruction::{Modifiers, Operands, opcode};
use crate::pseudo::G_CONVERGENT;
use crate::subtarget::Subtarget;

/// The name is without `llvm.amdgcn.`.
pub fn named(name: &str) -> Option<Op> {
    ["mfma.", "smfmac.", "wmma.", "swmmac."].iter().find(|family| name.starts_with(**family))?;
    let name = name.strip_suffix(".tied").unwrap_or(name).replace("mfma.scale.", "mfma.");
    // The rows do not all part their words as the intrinsics do.
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(u8::is_ascii_alphanumeric).map(|letter| letter.to_ascii_uppercase())
    }
    ROWS.iter()
        .find(|row| row.is(Traits::MATRIX) && !row.is(Traits::SCALED) && letters(&row.name()[1..]).eq(letters(&name)))
        .map(|row| row.op)
}

fn modifiers(subtarget: &Subtarget, op: Op, controls: &[i32]) -> Result<Modifiers> {
    use Modifier::*;
    let row = op.row();
    Ok(match (row.format, controls) {
        (Format::Matrix, &[first, second, a_byte, b_byte]) if row.is(Traits::ANY_FORMAT) && first.max(second) < 5 => {
            let bits = |at: i32| a_byte >> at & 1 | (b_byte >> at & 1) << 1;
            let bytes = [(OpSel, bits(0)), (OpSelHi, bits(1))].into_iter().filter(|_| row.is(Traits::SCALED));
            [(Cbsz, first & 7), (Blgp, second & 7)].into_iter().chain(bytes).collect()
        }
        (Format::Matrix, &[cbsz, abid]) if row.is(Traits::SPARSE) => {
            Modifiers::from_slice(&[(Cbsz, cbsz & 7), (Abid, abid & 15)])
        }
        (Format::Matrix, &[cbsz, abid, blgp]) if !row.is(Traits::SPARSE) => {
            Modifiers::from_slice(&[(Cbsz, cbsz & 7), (Abid, abid & 15), (Blgp, blgp & 7)])
        }
        (Format::Packed, &[] | &[0]) => Modifiers::new(),
        (Format::Packed, &[_]) if subtarget.generation() == Generation::Gfx11 => Modifiers::from_slice(&[(OpSel, 4)]),
        (Format::Packed, &[first_signed, second_signed, clamp]) => {
            Modifiers::from_slice(&[(Neg, first_signed & 1 | (second_signed & 1) << 1), (Clamp, clamp & 1)])
        }
        _ => return wrong_types(),
    })
}

pub fn lower(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    op: Op,
    result: Type,
    arguments: &[Passed],
) -> Result<Parts> {
    require(subtarget, op)?;
    let (row, mut values, mut controls) = (op.row(), SmallVec::<[&Passed; 4]>::new(), Vec::new());
    let mut scales = SmallVec::<[Reg; 2]>::new();
    let count = 3 + usize::from(row.is(Traits::SPARSE));
    for argument in arguments {
        if argument.ty != Type::I1 && values.len() < count {
            values.push(argument);
        } else if row.is(Traits::ANY_FORMAT) && scales.len() < 2 && controls.len() == 3 + scales.len() {
            scales.push(word(t, argument)?);
        } else {
            controls.push(constant(t, argument)?);
        }
    }
    if values.len() < count || values[2].ty != result || row.is(Traits::ANY_FORMAT) && scales.len() != 2 {
        return wrong_types();
    }
    // Two constant zeros stand for no scales.
    let scaled = op.scaled().filter(|_| scales.iter().any(|&scale| t.f.constant_value(scale) != Some(0)));
    let op = scaled.unwrap_or(op);
    let (modifiers, mut encoded) = (modifiers(subtarget, op, &controls)?, Instruction::new(op, Encoding::Plain, &[]));
    modifiers.iter().for_each(|&(modifier, value)| encoded[modifier] = value);
    // A sparse product has the positions as its third source, and then what it adds to.
    values.swap(2, count - 1);
    let (has_doubles, mut sources) = (result.element() == Type::DOUBLE, SmallVec::<[Reg; 4]>::new());
    for (value, slot) in values.into_iter().zip([Slot::Src0, Slot::Src1, Slot::Src2, Slot::Dst]) {
        let width = subtarget.isa.width(&encoded, slot) as usize;
        sources.push(match value.parts[..] {
            [only] if has_doubles && t.f.ty(only).bits() == 64 && width == 2 => only,
            _ if has_doubles && value.ty == result && 2 * value.parts.len() == width => {
                t.f.build_from(REG_SEQUENCE, tuple_type(width), value.parts.iter().map(|&part| part.into()))
            }
            _ => match exact_words(t, value)? {
                // The narrower formats may come in vectors that have room for the widest.
                words
                    if words.len() == width
                        || row.is(Traits::ANY_FORMAT) && slot != Slot::Src2 && words.len() > width =>
                {
                    join(t, &words[..width])
                }
                _ => return wrong_types(),
            },
        });
    }
    sources.extend(scaled.map(|_| join(t, &scales)));
    let product =
        wrap(t.f, G_CONVERGENT, opcode(op, Encoding::Plain), Some(t.f.ty(sources[count - 1])), &sources, &modifiers);
    match result {
        Type::DOUBLE => Ok(Parts::from_slice(&[product])),
        _ if has_doubles => {
            let parts: Parts = (0..result.lanes()).map(|_| t.f.new_reg(Type::DOUBLE)).collect();
            t.f.emit(
                REG_SPLIT,
                &parts.iter().map(|&part| Operand::def(part)).chain([product.into()]).collect::<Operands>(),
            );
            Ok(parts)
        }
        _ => {
            let words = split(t, product);
            from_exact_words(t, result, &words)
        }
    }
}
