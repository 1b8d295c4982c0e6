//! The intrinsics that are one instruction each, whose operands and modifiers are their arguments.

use tercet_amdgpu_isa::{Encoding, Modifier, Op, Slot, Traits};
use tercet_codegen::{Parts, Passed, Translator};
use tercet_ir::{Result, Type};
use tercet_mir::generic::G_LSHR;
use tercet_mir::{Opcode, Reg};

use super::intrinsics::{constant, exact_words, from_exact_words, join, require, split, tuple_type, wrong_types};
use super::wrap;
use crate::abi::Words;
use crate::instruction::{Modifiers, opcode};
use crate::subtarget::Subtarget;

/// What an argument is to the instruction.
#[derive(Clone, Copy)]
pub enum Argument {
    Source,
    /// What the result's register holds before.
    Old,
    /// A constant that gives these bits of a modifier.
    Bits(Modifier, i32),
    /// A constant that says which field of this many bits the first source has its value in.
    Field(i64),
}

/// The immediate if the instruction has one, then its sources, and last `clamp`.
fn usual_arguments(op: Op) -> impl Iterator<Item = Argument> {
    let row = op.row();
    let sources = Slot::SOURCES.into_iter().filter(|&slot| row.type_of(slot).bits(64) > 0).count();
    (row.is(Traits::IMMEDIATE).then_some(Argument::Bits(Modifier::Immediate, 0xffff)).into_iter())
        .chain(std::iter::repeat_n(Argument::Source, sources + usize::from(row.is(Traits::READS_M0))))
        .chain([Argument::Bits(Modifier::Clamp, 1)])
}

/// One register with all of a value.
fn register(t: &mut Translator<'_>, value: &Passed) -> Result<Reg> {
    match value.parts[..] {
        [only] if t.f.ty(only).bits() > 1 => Ok(only),
        _ => exact_words(t, value).map(|words| join(t, &words)),
    }
}

pub struct Call<'a> {
    /// The opcode that wraps the instruction.
    pub kind: Opcode,
    pub op: Op,
    /// Empty for the usual ones.
    pub roles: &'static [Argument],
    pub result: Type,
    pub arguments: &'a [Passed],
}

pub fn lower(t: &mut Translator<'_>, subtarget: &Subtarget, call: Call<'_>) -> Result<Parts> {
    let (mut sources, mut old, mut modifiers) = (Words::new(), None, Modifiers::new());
    let Call { kind, mut op, roles, result, arguments } = call;
    // From gfx11 on, the signs of the factors are modifiers.
    if let Some(&(_, general)) = [(Op::V_DOT4_I32_I8, Op::V_DOT4_I32_IU8), (Op::V_DOT8_I32_I4, Op::V_DOT8_I32_IU4)]
        .iter()
        .find(|pair| pair.0 == op && subtarget.has(pair.1))
    {
        op = general;
        modifiers.push((Modifier::Neg, 3));
    }
    require(subtarget, op)?;
    let row = op.row();
    for (role, argument) in roles.iter().copied().chain(usual_arguments(op).filter(|_| roles.is_empty())).zip(arguments)
    {
        match role {
            Argument::Source => sources.push(register(t, argument)?),
            Argument::Old => old = Some(register(t, argument)?),
            Argument::Bits(modifier, mask) => {
                let bits = constant(t, argument)? << mask.trailing_zeros() & mask;
                match modifiers.iter_mut().find(|known| known.0 == modifier) {
                    Some(known) => known.1 |= bits,
                    None => modifiers.push((modifier, bits)),
                }
            }
            Argument::Field(bits) if t.f.ty(sources[0]) == Type::I32 => {
                let shift = (i64::from(constant(t, argument)?) * bits) & 31;
                sources[0] = t.f.binary_with(G_LSHR, sources[0], shift);
            }
            Argument::Field(_) => return wrong_types(),
        }
    }
    let words = |slot: Slot| row.type_of(slot).bits(64).div_ceil(32);
    let fits = |(&reg, slot): (&Reg, Slot)| t.f.ty(reg).bits().div_ceil(32) == words(slot).max(1);
    let made =
        if result == Type::VOID || result.is_compound() { 0 } else { t.without_pointers(result).bits().div_ceil(32) };
    if !sources.iter().zip(Slot::SOURCES).chain(old.iter().zip([Slot::Dst])).all(fits)
        || row.is_compare() != (result == Type::I1)
        || !row.is_compare() && made != words(Slot::Dst)
    {
        return wrong_types();
    }
    sources.extend(old);
    let (part, count) = if made == 0 { (Type::VOID, 0) } else { t.shape(result)? };
    let ty = if count > 1 { tuple_type(made as usize) } else { part };
    let value = wrap(t.f, kind, opcode(op, Encoding::E64), (made > 0).then_some(ty), &sources, &modifiers);
    match count {
        0 | 1 => Ok([value].into_iter().take(count as usize).collect()),
        _ => {
            let words = split(t, value);
            from_exact_words(t, result, &words)
        }
    }
}
