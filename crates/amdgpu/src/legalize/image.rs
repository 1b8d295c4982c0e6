//! Loads, stores and samples of images. An intrinsic's arguments are in the order of its instruction's address.
//!
//! ```text
//! image.sample.l.2d(15, %s, %t, %level, %image, %sampler, ...)   =>   IMAGE_SAMPLE_L {%s, %t, %level}, %image, %sampler
//! ```

use tercet_amdgpu_isa::Op::{self, *};
use tercet_amdgpu_isa::{Dimension, Features, Generation, Modifier, Traits};
use tercet_codegen::{Parts, Passed, Translator, unsupported};
use tercet_ir::{Flags, Result, Type};

use super::buffer::{VOLATILE, cache_modifiers};
use super::intrinsics::{constant, exact_words, from_exact_words, join, require, split, tuple_type, wrong_types};
use super::wrap;
use crate::abi::Words;
use crate::instruction::Modifiers;
use crate::pseudo::{G_EFFECT, G_READ};
use crate::subtarget::Subtarget;

#[rustfmt::skip]
const OPERATIONS: [(&str, Op); 9] = [
    ("load", IMAGE_LOAD), ("load.mip", IMAGE_LOAD_MIP), ("store", IMAGE_STORE), ("store.mip", IMAGE_STORE_MIP),
    ("sample", IMAGE_SAMPLE), ("sample.d", IMAGE_SAMPLE_D), ("sample.l", IMAGE_SAMPLE_L), ("sample.lz", IMAGE_SAMPLE_LZ),
    ("gather4.lz", IMAGE_GATHER4_LZ),
];

/// An operation's index and a dimension's, in one number.
#[derive(Clone, Copy)]
pub struct Form(pub u16);

impl Form {
    pub fn named(name: &str) -> Option<Self> {
        let (operation, dimension) = name.strip_prefix("image.")?.rsplit_once('.')?;
        let operation = OPERATIONS.iter().position(|known| known.0 == operation)?;
        let dimension = Dimension::ALL.iter().position(|known| known.name == dimension)?;
        Some(Self((operation * Dimension::ALL.len() + dimension) as u16))
    }

    fn parts(self) -> (Op, usize) {
        (OPERATIONS[usize::from(self.0) / Dimension::ALL.len()].1, usize::from(self.0) % Dimension::ALL.len())
    }
}

fn descriptor(t: &mut Translator<'_>, value: &Passed, count: usize) -> Result<Words> {
    match exact_words(t, value)? {
        words if words.len() == count => Ok(words),
        words => unsupported(format_args!("an image or a sampler with a descriptor of {} words", words.len())),
    }
}

fn address(t: &mut Translator<'_>, subtarget: &Subtarget, arguments: &[Passed]) -> Result<Words> {
    let mut words = Words::new();
    for argument in arguments {
        if !matches!(argument.ty, Type::I32 | Type::FLOAT) {
            return unsupported(format_args!("an image address of {}", t.types().name(argument.ty)));
        }
        words.extend(exact_words(t, argument)?);
    }
    // Where tuples start at even registers, an address of one word must too.
    if words.len() == 1 && subtarget.supports(Features::UNIFIED_REGISTERS) {
        words.push(words[0]);
    }
    Ok(words)
}

pub fn lower(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    form: Form,
    result: Type,
    arguments: &[Passed],
) -> Result<Parts> {
    let (op, dimension) = form.parts();
    require(subtarget, op)?;
    let (stores, samples) = (op.row().is(Traits::STORES), op.row().is(Traits::SAMPLES));
    let (data, [mask, middle @ .., failures, policy]) = arguments.split_at(stores.into()) else { return wrong_types() };
    let count = Dimension::ALL[dimension].address_words(op) as usize;
    let Some((coordinates, [image, sampling @ ..])) = middle.split_at_checked(count) else { return wrong_types() };
    if sampling.len() != 2 * usize::from(samples) || stores != (result == Type::VOID) {
        return wrong_types();
    }
    let (ty, mask, policy) =
        (data.first().map_or(result, |data| data.ty), constant(t, mask)? & 15, constant(t, policy)?);
    let gathers = op == IMAGE_GATHER4_LZ;
    if constant(t, failures)? != 0 {
        return unsupported("an image access that reports failures (tfe or lwe)");
    } else if ty.is_compound() || !matches!(ty.element(), Type::I32 | Type::FLOAT | Type::HALF | Type::I16) {
        return unsupported(format_args!("an image access of {}", t.types().name(ty)));
    } else if mask == 0 || gathers && mask.count_ones() != 1 {
        return unsupported(format_args!("this image access with a dmask of {mask}"));
    } else if gathers && ty.element_bits() == 16 {
        return unsupported("a gather of 16-bit elements");
    }
    let width = (if gathers { 4 } else { mask.count_ones() } * ty.element_bits()).div_ceil(32) as usize;
    let zero = t.f.constant(Type::I32, 0);

    let mut tuples = vec![address(t, subtarget, coordinates)?];
    if let [data] = data {
        let mut words = exact_words(t, data)?;
        words.resize(width, zero);
        tuples.push(words);
    }
    tuples.push(descriptor(t, image, 8)?);
    let mut counts_texels = subtarget.generation() < Generation::Gfx12;
    if let [sampler, unnormalized] = sampling {
        tuples.push(descriptor(t, sampler, 4)?);
        counts_texels = constant(t, unnormalized)? != 0;
    }
    let sources: Words = tuples.iter().map(|words| join(t, words)).collect();
    let own = [
        (Modifier::Dmask, mask),
        (Modifier::Dim, dimension as i32),
        (Modifier::Unorm, counts_texels.into()),
        (Modifier::D16, (ty.element_bits() == 16).into()),
    ];
    let modifiers: Modifiers = own.into_iter().chain(cache_modifiers(subtarget, op, policy)).collect();

    let is_volatile = policy & VOLATILE != 0;
    let kind = if stores || is_volatile { G_EFFECT } else { G_READ };
    let value = wrap(t.f, kind, op.first_opcode(), (!stores).then(|| tuple_type(width)), &sources, &modifiers);
    if stores {
        return Ok(Parts::new());
    }
    t.f.set_flags(t.f.defining_inst(value), if is_volatile { Flags::VOLATILE } else { Flags::empty() });
    let mut words = split(t, value);
    words.resize(ty.bits().div_ceil(32) as usize, zero);
    from_exact_words(t, ty, &words)
}
