//! The operands of image instructions, whose widths follow from their modifiers.
//!
//! An address has the derivatives by x, those by y, the coordinates, and last the level. From gfx10 on, its words need
//! not be neighbours.

use crate::Modifier::{D16, Dim, Dmask, Gaps, MoreGaps};
use crate::layout::{MODIFIERS, MORE_WORDS, Values};
use crate::{Generation, Instruction, Isa, Op, Operand, Slot};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dimension {
    /// In an intrinsic's name.
    pub name: &'static str,
    pub(crate) spelling: &'static str,
    pub axes: u32,
    /// A layer or a face follows the axes.
    pub is_layered: bool,
}

const fn dimension(name: &'static str, spelling: &'static str, axes: u32, is_layered: bool) -> Dimension {
    Dimension { name, spelling, axes, is_layered }
}

impl Dimension {
    /// By the value of [`Dim`].
    pub const ALL: [Self; 6] = [
        dimension("1d", "1D", 1, false),
        dimension("2d", "2D", 2, false),
        dimension("3d", "3D", 3, false),
        dimension("cube", "CUBE", 2, true),
        dimension("1darray", "1D_ARRAY", 1, true),
        dimension("2darray", "2D_ARRAY", 2, true),
    ];

    pub fn of(instruction: &Instruction) -> Self {
        Self::ALL[instruction[Dim] as usize % Self::ALL.len()]
    }

    pub fn address_words(self, op: Op) -> u32 {
        let others = match op {
            Op::IMAGE_LOAD_MIP | Op::IMAGE_STORE_MIP | Op::IMAGE_SAMPLE_L => 1,
            Op::IMAGE_SAMPLE_D => 2 * self.axes,
            _ => 0,
        };
        self.axes + u32::from(self.is_layered) + others
    }
}

/// All that gfx9 encodes of a dimension is whether it is layered, which decodes as this one.
const LAYERED: u32 = 4;

pub(crate) fn data_words(instruction: &Instruction) -> u32 {
    let elements = if instruction.op == Op::IMAGE_GATHER4_LZ { 4 } else { instruction[Dmask].count_ones().max(1) };
    elements.div_ceil(if instruction[D16] != 0 { 2 } else { 1 })
}

fn gaps(instruction: &Instruction) -> [u8; 8] {
    (u64::from(instruction[Gaps] as u32) | u64::from(instruction[MoreGaps] as u32) << 32).to_le_bytes()
}

fn halves(bytes: [u8; 8]) -> [u32; 2] {
    let bits = u64::from_le_bytes(bytes);
    [bits as u32, (bits >> 32) as u32]
}

impl Instruction {
    /// The VGPR of each word of an image instruction's address.
    pub fn image_address(&self) -> impl Iterator<Item = u8> + use<> {
        let mut next = if let Operand::Vector(first) = self[Slot::Src0] { first } else { 0 };
        let registers = [0].into_iter().chain(gaps(self)).map(move |gap| {
            let register = next.wrapping_add(gap);
            next = register.wrapping_add(1);
            register
        });
        registers.take(Dimension::of(self).address_words(self.op) as usize)
    }

    /// Words beyond those given follow the last one.
    pub(crate) fn set_image_address(&mut self, registers: &[u8]) {
        let mut gaps = [0; 8];
        for (gap, pair) in gaps.iter_mut().zip(registers.windows(2)) {
            *gap = pair[1].wrapping_sub(pair[0]).wrapping_sub(1);
        }
        self[Slot::Src0] = Operand::Vector(registers[0]);
        [self[Gaps], self[MoreGaps]] = halves(gaps).map(|half| half as i32);
    }
}

impl Isa {
    fn most_address_fields(self) -> usize {
        match self.generation() {
            Generation::Gfx10_3 => 9,
            Generation::Gfx11 => 5,
            Generation::Gfx12 => 4,
            _ => 1,
        }
    }

    /// How many of an address's registers the encoding names. The last starts a tuple with the remaining words.
    pub(crate) fn address_fields(self, instruction: &Instruction) -> usize {
        let is_tuple = gaps(instruction) == [0; 8] && self.generation() < Generation::Gfx12;
        if is_tuple { 1 } else { instruction.image_address().count().min(self.most_address_fields()) }
    }

    pub(crate) fn image_fields(self, instruction: &Instruction, values: &mut Values) -> Option<()> {
        let more = self.address_fields(instruction) - 1;
        let is_one_channel = instruction[Dmask].count_ones() == 1;
        if gaps(instruction)[more..].iter().any(|&gap| gap != 0)
            || instruction[Dim] as usize >= Dimension::ALL.len()
            || instruction.op == Op::IMAGE_GATHER4_LZ && !is_one_channel
        {
            return None;
        }
        let mut registers = [0; 8];
        registers[..more].iter_mut().zip(instruction.image_address().skip(1)).for_each(|(field, own)| *field = own);
        [values[MODIFIERS + Gaps as usize], values[MODIFIERS + MoreGaps as usize]] = halves(registers);
        match self.generation() {
            Generation::Gfx12 => {}
            Generation::Gfx10_3 | Generation::Gfx11 => values[MORE_WORDS] = more.div_ceil(4) as u32,
            _ => values[MODIFIERS + Dim as usize] = LAYERED * u32::from(Dimension::of(instruction).is_layered),
        }
        Some(())
    }

    /// Turns the registers that the address fields hold into gaps.
    pub(crate) fn read_image_fields(self, instruction: &mut Instruction, values: &Values) {
        let is_tuple = values[MORE_WORDS] == 0 && self.generation() < Generation::Gfx12;
        let count = if is_tuple { 1 } else { instruction.image_address().count().min(self.most_address_fields()) };
        let registers: Vec<u8> = instruction.image_address().take(1).chain(gaps(instruction)).take(count).collect();
        instruction.set_image_address(&registers);
    }
}
