//! `mma` and `wmma`. A warp holds a matrix in equal shares, so its shape and its type give the count of registers.

use super::{Kind, Signature, Variant, Words};
use crate::subtarget::{AMPERE, HOPPER, Since};

/// Types that may be multiplied with each other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Half,
    Bfloat,
    Tensor32,
    Double,
    Byte,
    Nibble,
    Bit,
    /// Floats of 8 bits or fewer, each in a byte.
    Small,
    /// Floats of 4 bits, two in a byte.
    Tiny,
}

use Class::*;

impl Class {
    fn bits(self) -> usize {
        match self {
            Double => 64,
            Tensor32 => 32,
            Half | Bfloat => 16,
            Byte | Small => 8,
            Nibble | Tiny => 4,
            Bit => 1,
        }
    }

    /// The type of the sums, where the name does not give it.
    fn accumulator(self) -> &'static str {
        match self {
            Double => "f64",
            Byte | Nibble | Bit => "s32",
            _ => "f32",
        }
    }
}

const FACTORS: &[(&str, Class)] = &[
    ("f16", Half),
    ("bf16", Bfloat),
    ("tf32", Tensor32),
    ("f64", Double),
    ("s8", Byte),
    ("u8", Byte),
    ("s4", Nibble),
    ("u4", Nibble),
    ("b1", Bit),
];
const SMALL_FLOATS: &[&str] = &["e4m3", "e5m2", "e3m2", "e2m3", "e2m1"];
const LAYOUTS: &[&str] = &["row", "col"];
const BIT_OPERATIONS: &[(&str, &str)] = &[("and.popc", ".and.popc"), ("xor.popc", ".xor.popc")];
/// The processors with `kind::f8f6f4` and with scaled blocks.
const SCALING: Kind = Kind::Only(&[120, 121]);

/// M, N and K.
type Shape = [usize; 3];
type Shapes = &'static [(Class, &'static [Shape], Since)];

const DENSE: Shapes = &[
    (Half, &[[8, 8, 4]], Since(70, 64)),
    (Half, &[[16, 8, 8]], Since(75, 65)),
    (Half, &[[16, 8, 16]], AMPERE),
    (Bfloat, &[[16, 8, 8], [16, 8, 16]], AMPERE),
    (Tensor32, &[[16, 8, 4], [16, 8, 8]], AMPERE),
    (Double, &[[8, 8, 4]], AMPERE),
    (Double, &[[16, 8, 4], [16, 8, 8], [16, 8, 16]], HOPPER),
    (Byte, &[[8, 8, 16]], Since(75, 65)),
    (Byte, &[[16, 8, 16], [16, 8, 32]], AMPERE),
    (Nibble, &[[8, 8, 32]], Since(75, 65)),
    (Nibble, &[[16, 8, 32], [16, 8, 64]], AMPERE),
    (Bit, &[[8, 8, 128]], Since(75, 70)),
    (Bit, &[[16, 8, 128], [16, 8, 256]], AMPERE),
    (Small, &[[16, 8, 32]], Since(89, 84)),
    (Small, &[[16, 8, 16]], Since(89, 87)),
    (Tiny, &[[16, 8, 64]], Since(120, 87)),
];

const SPARSE: Shapes = &[
    (Half, &[[16, 8, 16], [16, 8, 32]], Since(80, 71)),
    (Bfloat, &[[16, 8, 16], [16, 8, 32]], Since(80, 71)),
    (Tensor32, &[[16, 8, 8], [16, 8, 16]], Since(80, 71)),
    (Byte, &[[16, 8, 32], [16, 8, 64]], Since(80, 71)),
    (Nibble, &[[16, 8, 64], [16, 8, 128]], Since(80, 71)),
    (Small, &[[16, 8, 64]], Since(89, 84)),
    (Tiny, &[[16, 8, 128]], Since(120, 87)),
];

const TILES: &[Shape] = &[[16, 16, 16], [32, 8, 16], [8, 32, 16]];
const OPAQUE: Shapes = &[
    (Half, TILES, Since(70, 63)),
    (Byte, TILES, Since(72, 63)),
    (Bfloat, TILES, AMPERE),
    (Tensor32, &[[16, 16, 8]], AMPERE),
    (Double, &[[8, 8, 4]], AMPERE),
    (Nibble, &[[8, 8, 32]], Since(75, 63)),
    (Bit, &[[8, 8, 128]], Since(75, 63)),
];

fn spell([m, n, k]: Shape) -> String {
    format!("m{m}n{n}k{k}")
}

fn shape(words: &mut Words<'_>, shapes: Shapes) -> Option<Shape> {
    shapes.iter().flat_map(|row| row.1).copied().find(|&shape| words.take(&spell(shape)))
}

fn since(shapes: Shapes, shape: Shape, fits: impl Fn(Class) -> bool) -> Option<Since> {
    shapes.iter().find(|row| fits(row.0) && row.1.contains(&shape)).map(|row| row.2)
}

fn factor(words: &mut Words<'_>) -> Option<(&'static str, Class)> {
    FACTORS.iter().copied().find(|row| words.take(row.0))
}

/// The letter and the number of the registers in which each lane has its share of some elements.
fn registers(elements: usize, bits: usize) -> (char, usize) {
    (if bits == 64 { 'd' } else { 'w' }, elements * bits / bits.max(32) / 32)
}

fn sums(elements: usize, ty: &str) -> (char, usize) {
    registers(elements, ty[1..].parse().unwrap_or_default())
}

/// The types of D, A, B and C. A name gives only those that cannot be told from the others.
fn types(words: &mut Words<'_>) -> Option<([&'static str; 4], Class)> {
    let Some(result) = words.one_of(&["f16", "f32"]) else {
        let (left, class) = factor(words)?;
        let right = FACTORS.iter().find(|row| row.1 == class && words.take(row.0)).map_or(left, |row| row.0);
        return Some(([class.accumulator(), left, right, class.accumulator()], class));
    };
    let (left, right, class) = match words.one_of(SMALL_FLOATS) {
        Some(left) => (left, words.one_of(SMALL_FLOATS)?, Small),
        None => ("f16", "f16", Half),
    };
    Some(([result, left, right, words.one_of(&["f16", "f32"])?], class))
}

/// Adds D, A, B and C to a signature, and gives their text.
fn operands(signature: &mut Signature, [d, a, b, c]: [(char, usize); 4]) -> String {
    let result = signature.results(d.0, d.1);
    let [a, b, c] = [a, b, c].map(|(letter, count)| signature.vector(letter, count));
    format!("{result}, {a}, {b}, {c}")
}

pub fn mma(words: &mut Words<'_>) -> Option<Variant> {
    let sparsity = words.choose(&[("sp.ordered.metadata", ".sp::ordered_metadata"), ("sp", ".sp")]);
    let (is_scaled, bit_operation) = (words.take("block.scale"), words.choose(BIT_OPERATIONS));
    let shapes = if sparsity.is_some() { SPARSE } else { DENSE };
    let shape @ [m, n, k] = shape(words, shapes)?;
    let layouts = [words.one_of(LAYOUTS)?, words.one_of(LAYOUTS)?];
    let format = match is_scaled {
        true => Some(words.one_of(&["mxf4", "mxf4nvf4", "mxf8f6f4"])?),
        false => words.choose(&[("kind.f8f6f4", "f8f6f4")]),
    };
    let mut modifiers = format.map(|format| format!(".kind::{format}")).unwrap_or_default();
    if is_scaled {
        let sizes = [("scale.1x", ".scale_vec::1X"), ("scale.2x", ".scale_vec::2X"), ("scale.4x", ".scale_vec::4X")];
        modifiers.extend([".block_scale", words.choose(&sizes).unwrap_or_default()]);
    }
    modifiers.push_str(words.modifier(".satfinite"));
    let (types @ [result, left, right, addend], mut class) = types(words)?;
    let scale = if is_scaled { words.choose(&[("ue8m0", ".ue8m0"), ("ue4m3", ".ue4m3")])? } else { "" };
    if class == Small && format.is_some_and(|format| format.starts_with("mxf4")) {
        class = Tiny;
    }

    // Volta's shape is four products at once, each by a quarter of the warp.
    let copies = if (class, shape) == (Half, [8, 8, 4]) { 4 } else { 1 };
    let is_sound = (layouts == ["row", "col"] && result == addend || copies > 1 && (result, addend) != ("f16", "f32"))
        && bit_operation.is_some() == (class == Bit)
        && match format {
            Some(_) => matches!(class, Small | Tiny),
            None => [left, right].iter().all(|ty| !SMALL_FLOATS[2..].contains(ty)),
        };
    let mut since = since(shapes, shape, |own| own == class).filter(|_| is_sound)?;
    let additions = [
        (bit_operation == Some(".and.popc"), Since(80, 71)),
        (sparsity.is_some_and(|text| text != ".sp"), Since(80, 85)),
        (class == Small && result == "f16", Since(89, 87)),
        (format.is_some(), Since(120, 87)),
    ];
    additions.into_iter().filter(|addition| addition.0).for_each(|addition| since = since.and(addition.1));

    let (mut signature, stored) = (Signature::default(), if sparsity.is_some() { k / 2 } else { k });
    let [d, c] = [result, addend].map(|ty| sums(copies * m * n, ty));
    let [a, b] = [m * stored, k * n].map(|elements| registers(copies * elements, class.bits()));
    let mut operands = operands(&mut signature, [d, a, b, c]);
    if sparsity.is_some() {
        operands = format!("{operands}, {}, {}", signature.one('r'), signature.one('n'));
    }
    for _ in 0..2 * usize::from(is_scaled) {
        operands = format!("{operands}, {}, {}", signature.one('r'), signature.vector('h', 2));
    }
    let (sparsity, bit_operation) = (sparsity.unwrap_or_default(), bit_operation.unwrap_or_default());
    let (shape, layouts, types) = (spell(shape), layouts.join("."), types.join("."));
    let text =
        format!("mma{sparsity}.sync.aligned.{shape}.{layouts}{modifiers}.{types}{scale}{bit_operation} {operands}");
    Some(signature.variant(if format.is_some() { SCALING } else { Kind::Pinned }, since, text))
}

/// A factor of `half` has eight registers in every shape.
fn opaque_factor(elements: usize, class: Class) -> (char, usize) {
    if class == Half { ('w', 8) } else { registers(elements, class.bits()) }
}

pub fn wmma(words: &mut Words<'_>) -> Option<Variant> {
    let shape = shape(words, OPAQUE)?;
    if words.take("mma") { opaque_product(words, shape) } else { opaque_transfer(words, shape) }
}

fn opaque_product(words: &mut Words<'_>, shape @ [m, n, k]: Shape) -> Option<Variant> {
    let (bit_operation, layouts) = (words.choose(BIT_OPERATIONS), [words.one_of(LAYOUTS)?, words.one_of(LAYOUTS)?]);
    let rounding = words.choose(&[("rn", ".rn"), ("rz", ".rz"), ("rm", ".rm"), ("rp", ".rp")]);
    let (types @ [result, left, right, addend], class) = types(words)?;
    let is_sound = left == right
        && bit_operation.is_some() == (class == Bit)
        && (rounding.is_none() || class == Double)
        && (layouts == ["row", "col"] || class.bits() >= 8);
    let mut since = since(OPAQUE, shape, |own| own == class).filter(|_| is_sound)?;
    if bit_operation == Some(".and.popc") {
        since = since.and(Since(80, 71));
    }
    let mut signature = Signature::default();
    let [a, b] = [m * k, k * n].map(|elements| opaque_factor(elements, class));
    let operands = operands(&mut signature, [sums(m * n, result), a, b, sums(m * n, addend)]);
    let types = if class == Half { format!("{result}.{addend}") } else { types.join(".") };
    let (bit_operation, rounding) = (bit_operation.unwrap_or_default(), rounding.unwrap_or_default());
    let (shape, layouts, clamp) = (spell(shape), layouts.join("."), words.modifier(".satfinite"));
    let text = format!("wmma.mma{bit_operation}.sync.aligned.{layouts}.{shape}{rounding}.{types}{clamp} {operands}");
    Some(signature.variant(Kind::Pinned, since, text))
}

fn opaque_transfer(words: &mut Words<'_>, shape @ [m, n, k]: Shape) -> Option<Variant> {
    let action = words.one_of(&["load.a", "load.b", "load.c", "store.d"])?;
    let (layout, has_stride) = (words.one_of(LAYOUTS)?, words.take("stride"));
    let (ty, (letter, count), since) = if let "load.a" | "load.b" = action {
        let ((ty, class), rows) = (factor(words)?, if action == "load.a" { m } else { n });
        (ty, opaque_factor(rows * k, class), since(OPAQUE, shape, |own| own == class)?)
    } else {
        let ty = words.one_of(&["f16", "f32", "s32", "f64"])?;
        (ty, sums(m * n, ty), since(OPAQUE, shape, |own| own.accumulator() == ty || (own, ty) == (Half, "f16"))?)
    };
    let mut signature = Signature::default();
    let mut operands = match action {
        "store.d" => format!("[{}], {}", signature.one('p'), signature.vector(letter, count)),
        _ => format!("{}, [{}]", signature.results(letter, count), signature.one('p')),
    };
    if has_stride {
        operands = format!("{operands}, {}", signature.one('k'));
    }
    let text = format!("wmma.{action}.sync.aligned.{layout}.{}$@{}.{ty} {operands}", spell(shape), signature.len());
    Some(signature.variant(Kind::Pinned, since, text))
}
