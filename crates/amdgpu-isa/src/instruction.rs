//! An instruction as its operation, operands and modifiers.

use std::ops::{Index, IndexMut};

use crate::{Dimension, Format, Generation, Isa, Op, Operand, Row, Traits, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// The only encoding of a row whose format is not [`Format::Vop`].
    Plain,
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
    /// Any permutation within eight lanes: [`Modifier::DppControl`] has three bits for each.
    Dpp8,
    /// One half of a VOPD pair.
    Dual,
}

/// An operand's place. The lane masks that a short encoding fixes to VCC are operands too.
///
/// | format | `Src0` | `Src1` | `Src2` | `Src3` |
/// |---|---|---|---|---|
/// | `Smem` | base | offset, or none | | |
/// | `Ds` | address | data | more data | |
/// | `Flat`, `Global`, `Scratch` | vector address, or none | data | scalar address, or none | |
/// | `Buffer` | vector address, or none | data | resource | scalar offset |
/// | `Image` | address | data | resource | sampler |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Dst,
    /// The result of a compare, or a carry.
    Sdst,
    Src0,
    Src1,
    Src2,
    Src3,
}

impl Slot {
    pub const ALL: [Self; 6] = [Self::Dst, Self::Sdst, Self::Src0, Self::Src1, Self::Src2, Self::Src3];
    /// The sources of an ALU instruction, in the order of their bits in a modifier.
    pub const SOURCES: [Self; 3] = [Self::Src0, Self::Src1, Self::Src2];
}

/// A field that is not an operand. It holds the hardware's value, unless it says otherwise here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    /// 16 bits, without a sign. For a branch, the distance from its end in words.
    Immediate,
    /// In bytes; for a [`Traits::PAIR`], `offset0 | offset1 << 8`.
    Offset,
    /// A bit for each source, as are the next five.
    Neg,
    Abs,
    Sext,
    NegHi,
    OpSelHi,
    /// Bit 3 is the destination's. With true 16-bit operands it marks the `.h` ones, in any encoding.
    OpSel,
    Clamp,
    Omod,
    DstSel,
    DstUnused,
    Src0Sel,
    Src1Sel,
    DppControl,
    RowMask,
    BankMask,
    BoundControl,
    FetchInactive,
    /// `sc0` on gfx942. An atomic never has it: its `_RTN` row sets the bit.
    ///
    /// On gfx12, this and the next two are the bits of the temporal hint `th`, from the lowest.
    Glc,
    /// `nt` on gfx942.
    Slc,
    Dlc,
    /// `scc` on gfx90a.
    Sc1,
    Offen,
    Idxen,
    Addr64,
    Cbsz,
    Abid,
    Blgp,
    /// On gfx12: 0 for the compute unit, then the shader engine, the device and the system.
    Scope,
    /// Of a [`Traits::TYPED`] access. Before gfx10, `dfmt | nfmt << 4`.
    DataFormat,
    /// Bit `4 * src0 + 2 * src1 + src2` is the result.
    TruthTable,
    ByteSelect,
    /// The channels of an image that are moved.
    Dmask,
    /// An index of [`Dimension::ALL`], on every generation.
    Dim,
    Unorm,
    D16,
    /// A byte for each of four words of an image's address after the first: how many registers are skipped before it.
    /// Likewise for the second scale of a [`Traits::SCALED`] product.
    Gaps,
    /// The same for the next four.
    MoreGaps,
}

pub(crate) const MODIFIER_COUNT: usize = Modifier::MoreGaps as usize + 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    pub encoding: Encoding,
    pub operands: [Operand; Slot::ALL.len()],
    pub(crate) modifiers: [i32; MODIFIER_COUNT],
}

impl Instruction {
    /// `operands` fill, in order, the slots that the row gives a type. The modifiers start out doing nothing.
    #[inline]
    pub fn new(op: Op, encoding: Encoding, operands: &[Operand]) -> Self {
        use Modifier::*;
        const DWORD: i32 = 6;
        const SAME_LANE: i32 = 0xe4;
        let row = op.row();
        let mut new = Self { op, encoding, operands: Default::default(), modifiers: [0; MODIFIER_COUNT] };
        let slots = Slot::ALL.into_iter().filter(|&slot| row.type_of(slot) != Type::None);
        operands.iter().zip(slots).for_each(|(&operand, slot)| new[slot] = operand);
        match encoding {
            Encoding::Sdwa => {
                for (slot, selector) in [(Slot::Dst, DstSel), (Slot::Src0, Src0Sel), (Slot::Src1, Src1Sel)] {
                    new[selector] = if row.type_of(slot) == Type::None { 0 } else { DWORD };
                }
            }
            Encoding::Dpp | Encoding::E64Dpp => (new[DppControl], new[RowMask], new[BankMask]) = (SAME_LANE, 15, 15),
            Encoding::Dpp8 => new[DppControl] = 0o7654_3210,
            _ if row.format == Format::Packed && !row.is(Traits::MIXED) => new[OpSelHi] = 7,
            _ => {}
        }
        new
    }

    pub fn with(mut self, modifier: Modifier, value: i32) -> Self {
        self[modifier] = value;
        self
    }

    pub fn row(&self) -> &'static Row {
        self.op.row()
    }

    /// The bit of a modifier that belongs to the operand in `slot`.
    pub fn flag(&self, modifier: Modifier, slot: Slot) -> bool {
        self[modifier] & slot.bit() != 0
    }
}

impl Slot {
    /// Its bit in a modifier that has one for each operand.
    pub fn bit(self) -> i32 {
        [8, 0, 1, 2, 4, 0][self as usize]
    }
}

impl Isa {
    /// How many registers the operand in `slot` spans.
    pub fn width(self, instruction: &Instruction, slot: Slot) -> u32 {
        let given = |modifier: Modifier| instruction[modifier] as u32;
        match (instruction.row().format, slot) {
            (Format::Buffer, Slot::Src0) => {
                given(Modifier::Offen) + given(Modifier::Idxen) + 2 * given(Modifier::Addr64)
            }
            (Format::Image, Slot::Src0) => Dimension::of(instruction).address_words(instruction.op),
            (Format::Image, Slot::Dst | Slot::Src1) if instruction.row().type_of(slot) != Type::None => {
                crate::image::data_words(instruction)
            }
            (Format::Global, Slot::Src0) if instruction[Slot::Src2] != Operand::None => 1,
            (Format::Packed, _) if instruction.row().is(Traits::MATRIX) => self.wmma_width(instruction.row(), slot),
            (Format::Matrix, Slot::Src0 | Slot::Src1) if instruction.row().is(Traits::ANY_FORMAT) => {
                match given(if slot == Slot::Src0 { Modifier::Cbsz } else { Modifier::Blgp }) {
                    2 | 3 => 6,
                    4 => 4,
                    _ => 8,
                }
            }
            (Format::Global, Slot::Dst) if instruction.row().is(Traits::TRANSPOSES) => {
                instruction.row().type_of(slot).bits(32) / u32::from(self.wave_size)
            }
            _ => self.type_of(instruction.row(), slot).bits(self.wave_size).div_ceil(32),
        }
    }

    /// A row has the widths for waves of 32 on the first generation with it. gfx11 repeats the factors in every 16
    /// lanes and gives a 16-bit sum a whole register; gfx12 does neither.
    fn wmma_width(self, row: &Row, slot: Slot) -> u32 {
        let (is_factor, is_gfx12) = (matches!(slot, Slot::Src0 | Slot::Src1), self.generation() == Generation::Gfx12);
        let has_half_sums = matches!(row.op, Op::V_WMMA_F16_16X16X16_F16 | Op::V_WMMA_BF16_16X16X16_BF16);
        let is_denser = is_gfx12 && row.is_in(Generation::Gfx11) && (is_factor || has_half_sums);
        let is_spread = self.wave_size == 64 && (is_gfx12 || !is_factor);
        row.type_of(slot).bits(32).div_ceil(32 << (u32::from(is_denser) + u32::from(is_spread)))
    }
}

impl Index<Slot> for Instruction {
    type Output = Operand;

    fn index(&self, slot: Slot) -> &Operand {
        &self.operands[slot as usize]
    }
}

impl IndexMut<Slot> for Instruction {
    fn index_mut(&mut self, slot: Slot) -> &mut Operand {
        &mut self.operands[slot as usize]
    }
}

impl Index<Modifier> for Instruction {
    type Output = i32;

    fn index(&self, modifier: Modifier) -> &i32 {
        &self.modifiers[modifier as usize]
    }
}

impl IndexMut<Modifier> for Instruction {
    fn index_mut(&mut self, modifier: Modifier) -> &mut i32 {
        &mut self.modifiers[modifier as usize]
    }
}
