//! Loads, stores and atomics through buffer resources.

use tercet_amdgpu_isa::{Addressing, Generation, Modifier};
use tercet_codegen::{Parts, Passed, Translator, unsupported};
use tercet_ir::{Flags, Result, Type};
use tercet_mir::generic::*;

use super::intrinsics::{constant, exact_words, from_exact_words, join, require, split, tuple_type, word, wrong_types};
use super::{row_named, wrap};
use crate::abi::Words;
use crate::instruction::addressed;
use crate::pseudo::{G_EFFECT, G_READ};
use crate::subtarget::Subtarget;

/// Each operation, with the names of its rows for one word and for two.
const OPERATIONS: [(&str, [&str; 2]); 18] = [
    ("load", ["", ""]),
    ("store", ["", ""]),
    ("atomic.cmpswap", ["CMPSWAP", "CMPSWAP_X2"]),
    ("atomic.swap", ["SWAP", "SWAP_X2"]),
    ("atomic.add", ["ADD", "ADD_X2"]),
    ("atomic.sub", ["SUB", "SUB_X2"]),
    ("atomic.smin", ["SMIN", "SMIN_X2"]),
    ("atomic.umin", ["UMIN", "UMIN_X2"]),
    ("atomic.smax", ["SMAX", "SMAX_X2"]),
    ("atomic.umax", ["UMAX", "UMAX_X2"]),
    ("atomic.and", ["AND", "AND_X2"]),
    ("atomic.or", ["OR", "OR_X2"]),
    ("atomic.xor", ["XOR", "XOR_X2"]),
    ("atomic.inc", ["INC", "INC_X2"]),
    ("atomic.dec", ["DEC", "DEC_X2"]),
    ("atomic.fadd", ["ADD_F32", "ADD_F64"]),
    ("atomic.fmin", ["FMIN", "FMIN_X2"]),
    ("atomic.fmax", ["FMAX", "FMAX_X2"]),
];
const VOLATILE: i32 = 1 << 31;
const LARGEST_OFFSET: i64 = 4095;

/// Twice the index of an operation, plus one if the buffer has an index.
#[derive(Clone, Copy)]
pub struct Form(pub u16);

impl Form {
    pub fn named(name: &str) -> Option<Self> {
        let (kind, rest) = name.split_once('.')?;
        let operation = rest.strip_prefix("ptr.").unwrap_or(rest).strip_prefix("buffer.")?;
        let indexed = ["raw", "struct"].iter().position(|&known| known == kind)?;
        Some(Self((2 * OPERATIONS.iter().position(|known| known.0 == operation)? + indexed) as u16))
    }
}

pub fn make_resource(t: &mut Translator<'_>, result: Type, arguments: &[Passed]) -> Result<Parts> {
    let (&[low, high], 128) = (&exact_words(t, &arguments[0])?[..], t.without_pointers(result).bits()) else {
        return unsupported("a buffer fat pointer");
    };
    let (stride, records, flags) = (word(t, &arguments[1])?, word(t, &arguments[2])?, word(t, &arguments[3])?);
    let (high, stride) = (t.f.binary_with(G_AND, high, 0xffff), t.f.binary_with(G_SHL, stride, 16));
    let second = t.f.binary(G_OR, high, stride);
    from_exact_words(t, result, &[low, second, records, flags])
}

pub fn lower(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    form: Form,
    result: Type,
    arguments: &[Passed],
) -> Result<Parts> {
    let ((name, rows), indexed) = (OPERATIONS[usize::from(form.0 / 2)], usize::from(form.0 % 2));
    let values = [0, 1, 2].get(usize::from(form.0 / 2)).copied().unwrap_or(1);
    let Some((data, [resource, index @ .., offset, scalar_offset, policy])) = arguments.split_at_checked(values) else {
        return wrong_types();
    };
    let ty = t.without_pointers(data.first().map_or(result, |first| first.ty));
    let resource = exact_words(t, resource)?;
    if index.len() != indexed
        || resource.len() != 4
        || ty.is_compound()
        || !rows[0].is_empty() && data.iter().any(|value| value.ty != result)
    {
        return wrong_types();
    }
    let size = match (ty.bits(), name) {
        (8, "load") => "UBYTE",
        (16, "load") => "USHORT",
        (8, "store") => "BYTE",
        (16, "store") => "SHORT",
        (bits @ (32 | 64 | 96 | 128), "load" | "store") => {
            ["DWORD", "DWORDX2", "DWORDX3", "DWORDX4"][bits as usize / 32 - 1]
        }
        (bits @ (32 | 64), _) if !ty.is_vector() => rows[bits as usize / 64],
        _ => return unsupported(format_args!("a buffer {name} of {ty}")),
    };
    let stem = name.split('.').next().unwrap_or(name).to_uppercase();
    let Some(row) = row_named(&format!("BUFFER_{stem}_{size}{}", if rows[0].is_empty() { "" } else { "_RTN" })) else {
        return wrong_types();
    };
    require(subtarget, row.op)?;

    let whole = word(t, offset)?;
    let is_small = |part: &(_, i64)| (0..=LARGEST_OFFSET).contains(&part.1);
    let (variable, fixed) = match t.f.constant_value(whole).map(|value| (None, value)).filter(is_small) {
        Some(known) => known,
        None => {
            t.f.with_constant(whole, G_ADD)
                .map(|(rest, value)| (Some(rest), value))
                .filter(is_small)
                .unwrap_or((Some(whole), 0))
        }
    };
    let mut address: Words = index.iter().map(|index| word(t, index)).collect::<Result<_>>()?;
    address.extend(variable);
    let addressing = [[Addressing::Offset, Addressing::Vector], [Addressing::Index, Addressing::Both]][indexed]
        [usize::from(variable.is_some())];
    let mut payload = Words::new();
    for value in data {
        payload.extend(exact_words(t, value)?);
    }
    let mut sources: Words = [&address, &payload, &resource]
        .into_iter()
        .filter(|words| !words.is_empty())
        .map(|words| join(t, words))
        .collect();
    sources.push(word(t, scalar_offset)?);

    let (policy, generation) = (constant(t, policy)?, subtarget.generation());
    let bit = |number: i32, exists: bool| policy >> number & i32::from(exists);
    let modifiers = [
        (Modifier::Offset, fixed as i32),
        (Modifier::Glc, bit(0, rows[0].is_empty())),
        (Modifier::Slc, bit(1, true)),
        (Modifier::Dlc, bit(2, generation >= Generation::Gfx10_3 && rows[0].is_empty())),
        (Modifier::Sc1, bit(4, generation == Generation::Gfx942)),
    ];
    let words = ty.bits().div_ceil(32) as usize;
    let made = (name != "store").then(|| tuple_type(payload.len().max(words)));
    let kind = if name == "load" && policy & VOLATILE == 0 { G_READ } else { G_EFFECT };
    let value = wrap(t.f, kind, addressed(row.op, addressing), made, &sources, &modifiers);
    if made.is_none() {
        return if result == Type::VOID { Ok(Parts::new()) } else { wrong_types() };
    }
    t.f.set_flags(t.f.defining_inst(value), if policy & VOLATILE == 0 { Flags::empty() } else { Flags::VOLATILE });
    let all = split(t, value);
    from_exact_words(t, result, &all[..words])
}
