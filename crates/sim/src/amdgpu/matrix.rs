//! MFMA and WMMA: `D = A × B + C`, with the matrices spread over the wave's lanes.
//!
//! An instruction's name gives its shape and its types, and these give the place of each element. The sum is taken in
//! double precision and rounded once. All lanes take part, whatever `exec` is.

use tercet_amdgpu_isa::Modifier::{Abid, Blgp, Cbsz, Clamp, Neg, NegHi, OpSel, OpSelHi};
use tercet_amdgpu_isa::Slot::{self, Dst, Src0, Src1, Src2};
use tercet_amdgpu_isa::{Features, Generation, Instruction, Isa, Traits, Type};

use super::element::Element;
use super::step::{VGPRS, register};
use super::wave::Wave;
use super::{Result, truncate};
use crate::float::{E2M1, E2M3, E3M2, E4M3, E5M2, F32, F64};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Mfma,
    /// gfx11's WMMA, in which each 16 lanes hold all of A and of B.
    Replicated,
    /// gfx12's WMMA.
    Spread,
}

/// A is `side` by `depth`, B is `depth` by `side`, and there are `blocks` independent products.
pub struct Product {
    family: Family,
    /// Of each four elements in a row of A two are stored, and the product is added to D.
    pub is_sparse: bool,
    side: usize,
    depth: usize,
    blocks: usize,
    lanes: usize,
    factors: [Element; 2],
    sum: Element,
    /// The modifiers that elsewhere broadcast say the factors' formats.
    has_any_format: bool,
    /// How long it holds the matrix unit, in units of four cycles.
    pub passes: u64,
}

/// A lane, and the index of an element among those that the lane holds.
type Place = (usize, usize);

impl Product {
    pub fn of(isa: Isa, instruction: &Instruction) -> Option<Self> {
        let row = Some(instruction.row()).filter(|row| row.is(Traits::MATRIX))?;
        let mut words = row.name().split('_').skip(1);
        let family = match words.next()? {
            "MFMA" => Family::Mfma,
            "SMFMAC" if isa.width(instruction, Src1) == 4 => Family::Mfma,
            "WMMA" if isa.generation() == Generation::Gfx11 => Family::Replicated,
            "WMMA" | "SWMMAC" => Family::Spread,
            _ => return None,
        };
        let sum = Element::named(isa, words.next()?, true)?;
        let [side, _, rest] = words.next()?.splitn(3, 'X').collect::<Vec<_>>()[..] else { return None };
        let (depth, attached) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        let first = if attached.is_empty() { words.next()? } else { attached };
        let second = words.next().filter(|word| word.ends_with('8')).unwrap_or(first);
        let has_any_format = row.is(Traits::ANY_FORMAT);
        let factor = |word, slot, format| match has_any_format {
            true => [E4M3, E5M2, E2M3, E3M2, E2M1].get(instruction[format] as usize).copied().map(Element::Float),
            false => Element::named(isa, word, instruction.flag(Neg, slot)),
        };
        let factors = [factor(first, Src0, Cbsz)?, factor(second, Src1, Blgp)?];
        let (side, depth, lanes): (usize, _, _) = (side.parse().ok()?, depth.parse().ok()?, isa.wave_size.into());
        let sums = (isa.width(instruction, Dst) * 32 / sum.bits()) as usize * lanes;
        let blocks = if family == Family::Mfma { sums / (side * side) } else { 1 };
        let product = Self {
            family,
            is_sparse: row.is(Traits::SPARSE),
            side,
            depth,
            blocks,
            lanes,
            factors,
            sum,
            has_any_format,
            passes: 0,
        };
        Some(Self { passes: product.count_passes(isa), ..product })
    }

    pub fn is_double(&self) -> bool {
        self.sum == Element::Float(F64)
    }

    pub fn has_single_factors(&self) -> bool {
        self.factors[0] == Element::Float(F32)
    }

    fn count_passes(&self, isa: Isa) -> u64 {
        let (full, widest) = (self.side as u64 / 2, self.factors[0].bits().max(self.factors[1].bits()));
        match self.family {
            Family::Replicated => {
                if widest == 4 {
                    4
                } else {
                    8
                }
            }
            Family::Spread => {
                if widest == 16 {
                    4
                } else {
                    2
                }
            }
            _ if self.is_double() && self.side == 4 => 4,
            _ if self.is_double() && isa.supports(Features::CDNA4) => 16,
            _ if isa.generation() < Generation::Gfx942
                || self.blocks > 1
                || self.is_double()
                || self.has_single_factors() =>
            {
                full
            }
            _ if self.has_any_format && widest == 8 => full,
            _ => full / 2,
        }
    }

    /// Where A's element of row `index`, or B's of that column, is at depth `k`.
    fn factor_place(&self, element: Element, block: usize, index: usize, k: usize) -> Place {
        let held = self.depth * self.side * self.blocks / self.lanes;
        match self.family {
            Family::Replicated => (16 * block + index, k),
            // Eight registers are two operands of four, one for each half of the depth.
            _ if self.has_any_format && element.bits() == 8 => {
                let (half, k) = (k / (self.depth / 2), k % (self.depth / 2));
                (index + self.side * (k / 16), 16 * half + k % 16)
            }
            _ => {
                let held = if self.family == Family::Spread { held.max(32 / element.bits() as usize) } else { held };
                (index + self.side * (block + self.blocks * (k / held)), k % held)
            }
        }
    }

    /// The block, row and column of an element of C or D.
    fn sum_at(&self, (lane, item): Place) -> (usize, usize, usize) {
        let (group, column, groups) = (lane / self.side, lane % self.side, self.lanes / self.side);
        let (block, row) = match self.family {
            // A group of lanes reads its own copy of the factors.
            Family::Replicated => (group, item * groups + group),
            Family::Spread => (0, 8 * (group % 2) + 4 * (group / 2) + item),
            _ if self.is_double() && self.side == 4 => (group % 4, group / 4),
            _ => {
                // The groups of lanes take turns at runs of rows.
                let run = if self.is_double() { 1 } else { 4 };
                let row = (item / run * groups + group) * run + item % run;
                (row / self.side, row % self.side)
            }
        };
        (block, row, column)
    }

    /// Where an element of C or D starts among a lane's bits.
    fn sum_offset(&self, instruction: &Instruction, item: usize) -> u32 {
        match self.family {
            Family::Replicated => 32 * item as u32 + if instruction.flag(OpSel, Src2) { 16 } else { 0 },
            _ => self.sum.bits() * item as u32,
        }
    }

    fn is_wmma(&self) -> bool {
        matches!(self.family, Family::Replicated | Family::Spread)
    }

    fn broadcasts(&self) -> bool {
        self.family == Family::Mfma && !self.is_sparse && !self.has_any_format && !self.is_double()
    }

    /// Whether a modifier changes the sign of the operand's `item`.
    fn negates(&self, instruction: &Instruction, slot: Slot, item: usize) -> bool {
        match self.sum {
            _ if self.is_sparse && slot == Src2 => false,
            Element::Integer { .. } => false,
            _ if self.is_wmma() => instruction.flag(if slot != Src2 && item % 2 == 1 { NegHi } else { Neg }, slot),
            _ => self.is_double() && instruction.flag(Blgp, slot),
        }
    }
}

/// The lane whose part of B `lane` reads.
fn lane_by_pattern(pattern: i32, lane: usize) -> usize {
    match pattern as usize {
        0 => lane,
        half @ (1 | 2) => lane % 32 + 32 * (half - 1),
        3 => (lane + 16) % 64,
        quarter => lane % 16 + 16 * (quarter - 4),
    }
}

impl Wave<'_> {
    /// `width` bits of a lane's part of an operand. A constant fills every element.
    fn field(&self, instruction: &Instruction, slot: Slot, lane: usize, (at, width): (u32, u32)) -> u64 {
        let Some(first) = register(instruction[slot]) else {
            let kind = [Type::F16, Type::F32, Type::F64][(width / 32) as usize];
            return self.read(instruction[slot], kind, lane);
        };
        let word = |index: u32| u64::from(self.word(first + at / 32 + index, lane));
        let both = if at % 32 + width > 32 { word(1) << 32 | word(0) } else { word(0) };
        truncate(both >> (at % 32), width)
    }

    /// Each lane has a power of two for 32 elements of a row of A, and one for as many of a column of B.
    fn scale(&self, instruction: &Instruction, slot: Slot, lane: usize) -> f64 {
        let Some(registers) = instruction.scales() else { return 1.0 };
        let byte = usize::from(instruction.flag(OpSel, slot)) + 2 * usize::from(instruction.flag(OpSelHi, slot));
        match self.word(VGPRS + u32::from(registers[usize::from(slot == Src1)]), lane).to_le_bytes()[byte] {
            u8::MAX => f64::NAN,
            exponent => 2f64.powi(i32::from(exponent) - 127),
        }
    }

    /// A's rows or B's columns, block after block.
    fn factor(&self, instruction: &Instruction, product: &Product, slot: Slot) -> Vec<f64> {
        let element = product.factors[usize::from(slot == Src1)];
        let blocks = if product.family == Family::Replicated { product.lanes / 16 } else { product.blocks };
        let value = |(lane, item): Place| {
            let value =
                element.decode(self.field(instruction, slot, lane, (item as u32 * element.bits(), element.bits())));
            if product.negates(instruction, slot, item) { -value } else { value }
        };
        let mut values = Vec::with_capacity(blocks * product.side * product.depth);
        for (block, index) in (0..blocks).flat_map(|block| (0..product.side).map(move |index| (block, index))) {
            let place = |block, k| product.factor_place(element, block, index, k);
            values.extend((0..product.depth).map(|k| match (slot, place(block, k)) {
                (Src0, _) if product.broadcasts() && instruction[Cbsz] > 0 => {
                    value(place((block >> instruction[Cbsz] << instruction[Cbsz]) + instruction[Abid] as usize, k))
                }
                (Src1, (lane, item)) if product.broadcasts() => value((lane_by_pattern(instruction[Blgp], lane), item)),
                (Src0, (lane, item)) if product.is_sparse => {
                    // Two bits for each stored element give its place among its four.
                    let width = (product.depth * product.side / product.lanes).max(8) as u32;
                    let set = if instruction[Cbsz] == 0 { instruction[Abid] | instruction[OpSel] } else { 0 };
                    let set = set as u32 % (32 / width);
                    let places = self.field(instruction, Src2, lane, (set * width, width));
                    let stored =
                        (item / 4 * 2..).take(2).filter(|stored| places as usize >> (2 * stored) & 3 == item % 4);
                    stored.map(|stored| value((lane, stored))).sum()
                }
                (_, place) => value(place) * self.scale(instruction, slot, index + product.side * (k / 32)),
            }));
        }
        values
    }

    pub fn multiply(&mut self, instruction: &Instruction, product: &Product) -> Result<()> {
        let Product { side, depth, blocks, lanes, sum, .. } = *product;
        let sharing = 1 << instruction[Cbsz];
        if product.broadcasts() && sharing > 1 && (sharing > blocks || instruction[Abid] as usize >= sharing) {
            return Err(format!("cbsz or abid leads beyond the {blocks} block(s)"));
        }
        let [a, b] = [Src0, Src1].map(|slot| self.factor(instruction, product, slot));
        let addend = if product.is_sparse { Dst } else { Src2 };
        let places = || (0..lanes).flat_map(|lane| (0..blocks * side * side / lanes).map(move |item| (lane, item)));
        let result = |(lane, item): Place| {
            let (block, row, column) = product.sum_at((lane, item));
            let mut c =
                sum.decode(self.field(instruction, addend, lane, (product.sum_offset(instruction, item), sum.bits())));
            c = if product.is_wmma() && instruction.flag(NegHi, Src2) { c.abs() } else { c };
            c = if product.negates(instruction, Src2, item) { -c } else { c };
            let terms = a[(block * side + row) * depth..][..depth].iter().zip(&b[(block * side + column) * depth..]);
            let total = match product.is_double() {
                true => terms.fold(c, |total, (a, b)| a.mul_add(*b, total)),
                false => terms.fold(c, |total, (a, b)| total + a * b),
            };
            sum.encode(total, instruction[Clamp] != 0)
        };
        let results: Vec<_> = places().map(result).collect();
        let first = register(instruction[Dst]).ok_or("the result has no registers")?;
        for ((lane, item), bits) in places().zip(results) {
            let at = product.sum_offset(instruction, item);
            let (register, shift) = (first + at / 32, at % 32);
            let kept = if sum.bits() == 16 { self.word(register, lane) & !(0xffff << shift) } else { 0 };
            self.set_word(register, lane, kept | (bits as u32) << shift);
            if product.is_double() {
                self.set_word(register + 1, lane, (bits >> 32) as u32);
            }
        }
        Ok(())
    }
}
