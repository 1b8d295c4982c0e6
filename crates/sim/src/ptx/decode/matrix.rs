//! `mma`, `wmma`, and the instructions that move matrices.

use super::{Decoded, Decoder};
use crate::float::{F16, Rounding};
use crate::ptx::code::{Operation, Source};
use crate::ptx::matrix::{Element, Fragment, Matrix, Placement, Product, Registers};
use crate::ptx::types::{B32, Kind, Type};

const HALF: Element = Element::Float(F16, 16);
const LAYOUTS: &[(&str, bool)] = &[("row", false), ("col", true)];

fn parse_shape(word: &str) -> Option<[usize; 3]> {
    let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
    let (n, k) = rest.split_once('k')?;
    let side =
        |digits: &str| digits.parse().ok().filter(|side: &usize| side.is_power_of_two() && (4..=256).contains(side));
    Some([side(m)?, side(n)?, side(k)?])
}

fn register_type(fragment: Fragment) -> Type {
    Type::scalar(Kind::Bits, fragment.element.register_bits())
}

/// A factor of `half` has eight registers in every shape.
fn opaque_factor(rows: usize, columns: usize, element: Element) -> Fragment {
    let fragment = Fragment::new(rows, columns, element, Placement::Opaque);
    if element == HALF { Fragment { registers: 8, ..fragment } } else { fragment }
}

impl Decoder<'_, '_> {
    pub(super) fn matrix(&mut self) -> Decoded {
        if self.modifiers.one_of(&["sp", "sp::ordered_metadata", "block_scale"]).is_some() {
            return Err("sparse and scaled matrices are not supported".into());
        }
        self.modifiers.discard(|word| matches!(word, "sync" | "aligned"));
        let matrix = match self.opcode {
            "mma" => self.product(false),
            "wmma" if self.modifiers.take("mma") => self.product(true),
            "wmma" => self.tile(),
            _ => self.squares(),
        };
        Ok(Operation::Matrix(Box::new(matrix?)))
    }

    fn matrix_shape(&mut self) -> Decoded<[usize; 3]> {
        Ok(self.modifiers.take_with(parse_shape).ok_or("unknown instruction: its shape is missing")?)
    }

    fn element(&mut self) -> Decoded<Element> {
        Ok(self.modifiers.take_with(Element::parse).ok_or("unknown instruction: a type is missing or not supported")?)
    }

    fn fragment_source(&mut self, fragment: Fragment) -> Decoded<(Fragment, Vec<Source>)> {
        Ok((fragment, self.vector_source(register_type(fragment), fragment.registers)?))
    }

    fn product(&mut self, is_opaque: bool) -> Decoded<Matrix> {
        let [m, n, k] = self.matrix_shape()?;
        let by_columns = [self.modifiers.require(LAYOUTS)?, self.modifiers.require(LAYOUTS)?];
        let (d, second) = (self.element()?, self.element()?);
        let (a, b, c) = match self.element() {
            Err(_) if is_opaque => (HALF, HALF, second),
            third => (second, third?, self.element()?),
        };
        let [d, a, b, c] = if is_opaque {
            let sums = |element| Fragment::new(m, n, element, Placement::Opaque);
            [sums(d), opaque_factor(m, k, a), opaque_factor(k, n, b), sums(c)]
        } else {
            let sums = |element| Fragment::new(m, n, element, Placement::Sums);
            [sums(d), Fragment::new(m, k, a, Placement::Left), Fragment::new(k, n, b, Placement::Right), sums(c)]
        };
        let has_places = is_opaque || matches!((m, n), (8 | 16, 8)) && by_columns == [false, true];
        if !has_places || [d, a, b, c].iter().any(|fragment| fragment.registers == 0) {
            return Err("this shape of a matrix product is not supported".into());
        }
        let counts_differences = a.element.bits() == 1 && self.modifiers.require(&[("xor", true), ("and", false)])?;
        self.modifiers.discard(|word| word == "popc" && a.element.bits() == 1);
        Ok(Matrix::Product(Product {
            result: (d, self.vector_destination(register_type(d), d.registers)?),
            inputs: [self.fragment_source(a)?, self.fragment_source(b)?, self.fragment_source(c)?],
            rounding: self.modifiers.rounding("").unwrap_or(Rounding::NearestEven),
            saturates: d.element == Element::Signed(32) && self.modifiers.take("satfinite"),
            counts_differences,
        }))
    }

    fn tile(&mut self) -> Decoded<Matrix> {
        let is_load = self.modifiers.require(&[("load", true), ("store", false)])?;
        let ([m, n, k], element, space) = (self.matrix_shape()?, self.element()?, self.modifiers.space());
        let fragment = match self.modifiers.require(&[("a", 'a'), ("b", 'b'), ("c", 'c'), ("d", 'c')])? {
            'a' => opaque_factor(m, k, element),
            'b' => opaque_factor(k, n, element),
            _ => Fragment::new(m, n, element, Placement::Opaque),
        };
        let (by_columns, ty) = (self.modifiers.require(LAYOUTS)?, register_type(fragment));
        let loaded = is_load.then(|| self.vector_destination(ty, fragment.registers)).transpose()?;
        let access = self.access(space, ty, 1)?;
        let registers = match loaded {
            Some(results) => Registers::Loaded(results),
            None if element.bits() < 8 => return Err("elements of less than a byte cannot be stored".into()),
            None => Registers::Stored(self.fragment_source(fragment)?.1),
        };
        let dense = if by_columns { fragment.rows } else { fragment.columns };
        let stride = if self.operands.is_empty() { self.linker.constant(dense as u64) } else { self.source(B32)? };
        Ok(Matrix::Tile { access, fragment, by_columns, stride, registers })
    }

    fn squares(&mut self) -> Decoded<Matrix> {
        self.modifiers.require(&[("m8n8", ())])?;
        self.modifiers.require(&[("b16", ())])?;
        let transposes = self.modifiers.take("trans");
        if self.opcode == "movmatrix" {
            return Ok(Matrix::Transpose { result: self.destination(B32)?, source: self.source(B32)? });
        }
        let (count, space) = (self.modifiers.require(&[("x1", 1), ("x2", 2), ("x4", 4)])?, self.modifiers.space());
        let loaded = (self.opcode == "ldmatrix").then(|| self.vector_destination(B32, count)).transpose()?;
        let access = self.access(space, B32, 4)?;
        let registers = match loaded {
            Some(results) => Registers::Loaded(results),
            None => Registers::Stored(self.vector_source(B32, count)?),
        };
        Ok(Matrix::Squares { access, transposes, registers })
    }
}
