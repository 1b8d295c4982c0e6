//! The intrinsics that move values between lanes.

use tercet_amdgpu_isa::{Addressing, Encoding, Features, Format, Generation, Instruction, Modifier, Op, Slot, op};
use tercet_codegen::{Parts, Passed, Translator, unsupported};
use tercet_ir::{Result, Type};
use tercet_mir::{Opcode, Reg};

use super::convert::halves;
use super::intrinsic_table::Kind;
use super::intrinsics::{constant, exact_words, from_exact_words, require, split, tuple_type, word, wrong_types};
use super::wrap;
use crate::abi::Words;
use crate::instruction::opcode;
use crate::pseudo::{G_CONVERGENT, G_FIRST_LANE, G_READ};
use crate::subtarget::Subtarget;

/// These take any type, a word at a time.
pub fn lower(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    kind: Kind,
    result: Type,
    arguments: &[Passed],
) -> Result<Parts> {
    let first = exact_words(t, &arguments[0])?;
    let each = |t: &mut Translator<'_>,
                opcode: Opcode,
                source: &[Reg],
                scalars: &[Reg],
                old: Option<&[Reg]>,
                modifiers: &[(Modifier, i32)]| {
        let one = |index: usize| {
            let sources: Words =
                [source[index]].iter().chain(scalars).chain(old.map(|old| &old[index])).copied().collect();
            wrap(t.f, G_CONVERGENT, opcode, Some(Type::I32), &sources, modifiers)
        };
        (0..source.len()).map(one).collect::<Words>()
    };
    let words = match kind {
        Kind::FirstLane => first.iter().map(|&word| t.f.unary(G_FIRST_LANE, word)).collect(),
        Kind::ReadLane => {
            let lane = word(t, &arguments[1])?;
            each(t, op::V_READLANE_B32, &first, &[lane], None, &[])
        }
        Kind::WriteLane => {
            let (lane, old) = (word(t, &arguments[1])?, exact_words(t, &arguments[2])?);
            each(t, op::V_WRITELANE_B32, &first, &[lane], Some(&old), &[])
        }
        Kind::Permute(op) if arguments.len() == 1 => {
            require(subtarget, op).map(|()| each(t, opcode(op, Encoding::E32), &first, &[], None, &[]))?
        }
        Kind::Permute(op) => {
            require(subtarget, op)?;
            let (source, lanes) = (exact_words(t, &arguments[1])?, [word(t, &arguments[2])?, word(t, &arguments[3])?]);
            let controls = constant(t, &arguments[4])? & 1 | (constant(t, &arguments[5])? & 1) << 1;
            each(t, opcode(op, Encoding::E64), &source, &lanes, Some(&first), &[(Modifier::OpSel, controls)])
        }
        Kind::Dpp8 if subtarget.isa.has(Op::V_MOV_B32, Encoding::Dpp8) => {
            let lanes = [(Modifier::DppControl, constant(t, &arguments[1])? & 0xff_ffff)];
            each(t, opcode(Op::V_MOV_B32, Encoding::Dpp8), &first, &[], None, &lanes)
        }
        Kind::Dpp8 => return unsupported(format_args!("DPP8 on {}", subtarget.isa.processor.name())),
        _ if !subtarget.supports(Features::DPP) => {
            return unsupported(format_args!("DPP on {}", subtarget.isa.processor.name()));
        }
        _ => {
            let (source, controls) =
                (exact_words(t, &arguments[arguments.len() - 5])?, &arguments[arguments.len() - 4..]);
            let fields = [
                (Modifier::DppControl, 0x1ff),
                (Modifier::RowMask, 15),
                (Modifier::BankMask, 15),
                (Modifier::BoundControl, 1),
            ];
            let modifiers =
                fields.iter().zip(controls).map(|(field, value)| Ok((field.0, constant(t, value)? & field.1)));
            let modifiers = modifiers.collect::<Result<Vec<_>>>()?;
            if !has_dpp_control(subtarget, modifiers[0].1) {
                return unsupported(format_args!(
                    "the DPP control {:#x} on {}",
                    modifiers[0].1,
                    subtarget.isa.processor.name()
                ));
            }
            // With all rows and banks, and zero from a lane that is missing, nothing of the old value is left.
            let old = modifiers[1..].iter().map(|field| field.1).ne([15, 15, 1]).then_some(&first[..]);
            each(t, op::V_MOV_B32_dpp, &source, &[], old, &modifiers)
        }
    };
    from_exact_words(t, result, &words)
}

fn has_dpp_control(subtarget: &Subtarget, control: i32) -> bool {
    match control {
        0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => true,
        0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143 => subtarget.generation() < Generation::Gfx10_3,
        0x150..=0x15f => subtarget.generation() >= Generation::Gfx90a,
        0x160..=0x16f => subtarget.generation() >= Generation::Gfx10_3,
        _ => false,
    }
}

/// Exchanges rows of lanes between two registers, and gives both.
pub fn swap(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    op: Op,
    result: Type,
    arguments: &[Passed],
) -> Result<Parts> {
    require(subtarget, op)?;
    if !result.is_compound() || t.types().members(result) != [Type::I32; 2] {
        return wrong_types();
    }
    let sources = [word(t, &arguments[0])?, word(t, &arguments[1])?];
    let modifiers = [
        (Modifier::FetchInactive, constant(t, &arguments[2])? & 1),
        (Modifier::BoundControl, constant(t, &arguments[3])? & 1),
    ];
    let both = wrap(t.f, G_CONVERGENT, opcode(op, Encoding::E64), Some(Type::I64), &sources, &modifiers);
    Ok(Parts::from_slice(&halves(t.f, both)))
}

/// A load that hands its elements out across lanes.
pub fn load_transposed(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    op: Op,
    result: Type,
    address: &Passed,
) -> Result<Parts> {
    require(subtarget, op)?;
    let width = subtarget.isa.width(&Instruction::new(op, Encoding::Plain, &[]), Slot::Dst);
    let (pointer, addressing) = match op.row().format {
        Format::Ds => (Type::I32, Addressing::Fixed),
        _ => (Type::I64, Addressing::Vector),
    };
    if result.is_compound() || t.without_pointers(result).bits() != 32 * width || t.f.ty(address.parts[0]) != pointer {
        return wrong_types();
    }
    let opcode = crate::instruction::addressed(op, addressing);
    let tuple = wrap(t.f, G_READ, opcode, Some(tuple_type(width as usize)), &address.parts[..1], &[]);
    let words = split(t, tuple);
    from_exact_words(t, result, &words)
}
