//! Advanced SIMD: the shapes that its families range over, and how their rows are put together.

mod arithmetic;
mod assembly_only;
mod crypto;
mod extensions;
mod lanes;
mod shift;
mod structure;
mod unary;

use std::fmt;

use crate::operands::*;

pub fn rows(t: &mut Table) {
    arithmetic::rows(t);
    unary::rows(t);
    shift::rows(t);
    lanes::rows(t);
    structure::rows(t);
    crypto::rows(t);
    extensions::rows(t);
    assembly_only::rows(t);
}

// A family's code is its `opcode` field with any of these. The first two are the instruction's own bits.
const U: u32 = 1 << 29;
const A: u32 = 1 << 23;
/// The result's register is also read.
const TIED: u32 = 1 << 31;

/// A set of shapes has a bit for each element size: the low four for vectors, the high four for scalars.
type Shapes = u8;
const VECTOR_B: Shapes = 0x01;
const VECTOR_H: Shapes = 0x02;
const VECTOR_BH: Shapes = 0x03;
const VECTOR_S: Shapes = 0x04;
const VECTOR_HS: Shapes = 0x06;
const VECTOR_BHS: Shapes = 0x07;
const VECTOR_SD: Shapes = 0x0c;
const VECTOR_HSD: Shapes = 0x0e;
const VECTORS: Shapes = 0x0f;
const VECTORS_AND_D: Shapes = 0x8f;
const SCALAR_HSD: Shapes = 0xe0;
const ALL_HS: Shapes = 0x66;
const ALL_BHS: Shapes = 0x77;
const ALL_SD: Shapes = 0xcc;
const ALL_HSD: Shapes = 0xee;
const ALL: Shapes = 0xff;

type Family = (&'static str, u32, Shapes);

/// `lanes` elements of `1 << size` bytes. One lane is a scalar.
#[derive(Clone, Copy)]
struct Shape {
    size: u8,
    lanes: u8,
}

fn shapes(set: Shapes) -> impl Iterator<Item = Shape> {
    let vectors = (0..4).flat_map(|size| [8 >> size, 16 >> size].map(|lanes| Shape { size, lanes }));
    let scalars = (0..4).filter(move |size| set >> (4 + size) & 1 == 1).map(|size| Shape { size, lanes: 1 });
    vectors.filter(move |shape| shape.lanes > 1 && set >> shape.size & 1 == 1).chain(scalars)
}

/// Each family's name and code, with each of its shapes.
fn members(families: &[Family]) -> impl Iterator<Item = (&'static str, u32, Shape)> {
    families.iter().flat_map(|&(name, code, set)| shapes(set).map(move |shape| (name, code, shape)))
}

/// Moves a code's `opcode` field into place.
fn place(code: u32, at: u8) -> u32 {
    code & !31 | (code & 31) << at
}

/// An operand with the text that follows it.
type Written = (Field, String);

fn bare(field: Field) -> Written {
    (field, String::new())
}

fn followed((field, suffix): Written, number: &str) -> Written {
    (field, format!("{suffix}, #{number}"))
}

/// Makes the next row the member of a family for this shape.
fn join<'a>(t: &'a mut Table, family: &str, s: Shape) -> &'a mut Table {
    let arrangement = match (s.is_scalar(), s.size) {
        (scalar, 3) => 6 + u8::from(scalar),
        (true, size) => 8 + size,
        (false, size) => 2 * size + u8::from(s.is_full()),
    };
    t.join(family, arrangement.into());
    t
}

impl Shape {
    fn is_scalar(self) -> bool {
        self.lanes == 1
    }

    fn is_full(self) -> bool {
        self.lanes << self.size == 16
    }

    fn class(self) -> Class {
        if self.is_full() { Q } else { D }
    }

    fn element(self) -> Class {
        [B, H, S, D][usize::from(self.size)]
    }

    fn letter(self) -> String {
        self.element().to_string().to_lowercase()
    }

    fn element_bits(self) -> u8 {
        8 << self.size
    }

    fn scalar(self) -> Self {
        Self { lanes: 1, ..self }
    }

    /// The other side of a widening or narrowing instruction.
    fn widened(self) -> Self {
        Self { size: self.size + 1, lanes: if self.is_scalar() { 1 } else { 8 >> self.size } }
    }

    /// The bits that tell a scalar, a half vector and a full one apart.
    fn form(self) -> u32 {
        if self.is_scalar() { 0x5000_0000 } else { u32::from(self.is_full()) << 30 }
    }

    fn bits(self) -> u32 {
        self.form() | u32::from(self.size) << 22
    }

    fn float_bits(self) -> u32 {
        self.form() | u32::from(self.size & 1) << 22
    }

    /// For an operation on one vector, where `half` has an encoding of its own.
    fn unary_float_bits(self) -> u32 {
        self.float_bits() | if self.size == 1 { 0x18_0000 } else { 0 }
    }

    fn float_name(self) -> String {
        format!("v{}f{}", self.lanes, self.element_bits())
    }

    /// The mnemonic of a widening or narrowing instruction whose narrow side has this shape.
    fn half_mnemonic(self, name: &str) -> String {
        format!("{name}{}", if self.is_full() { "2" } else { "" })
    }

    /// Narrowing into the upper half keeps the lower one.
    fn narrowing_bits(self) -> u32 {
        if self.is_full() { TIED } else { 0 }
    }

    fn at(self, at: u8) -> Written {
        if self.is_scalar() {
            return bare(register(self.element(), at));
        }
        (vector(self.class(), at), format!(".{}{}", self.lanes, self.letter()))
    }

    /// A register of which the next operand picks a lane.
    fn element_at(self, at: u8) -> Written {
        (vector(Q, at), format!(".{}", self.letter()))
    }

    fn lane_kind(self) -> Kind {
        Kind::Lane(16 >> self.size)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "v{}i{}", self.lanes, self.element_bits())
    }
}

/// Adds a row whose text lists its operands in order. [`TIED`] in `bits` repeats the result as the first input.
fn add(t: &mut Table, name: &str, mnemonic: &str, bits: u32, operands: &[Written]) {
    add_row(t, name, mnemonic, bits & !TIED, bits & TIED != 0, operands);
}

fn add_row(t: &mut Table, name: &str, mnemonic: &str, bits: u32, is_tied: bool, operands: &[Written]) {
    let mut syntax = mnemonic.to_lowercase();
    let mut fields = Vec::new();
    for (field, suffix) in operands {
        let index = fields.len();
        syntax += &match field.kind {
            Kind::Lane(_) => format!("[${index}]{suffix}"),
            Kind::LeftShift { .. } | Kind::OnesShift => format!("${index}"),
            _ => format!("{} ${index}{suffix}", if index == 0 { "" } else { "," }),
        };
        fields.push(*field);
        if index == 0 && is_tied {
            fields.push(tied(0));
        }
    }
    let reads_register = |field: &Field| !matches!(field.kind, Kind::Number { .. } | Kind::Float | Kind::ByteMask);
    let properties = if reads_register(&fields[1]) { "" } else { "CONSTANT" };
    row!(t, "{name}", bits, "{syntax}", fields, properties);
}
