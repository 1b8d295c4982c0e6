//! The opcodes of machine IR: as in LLVM, one for each encoding or addressing mode of a row.

use tercet_mir::{Opcode, OpcodeInfo, Properties};

use crate::{Encoding, Format, Isa, Op, ROWS, Slot, Traits, Type};

/// Which registers, beside a buffer's resource or a scalar load's base, add to an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// The row has no choice of address.
    Fixed,
    /// None: the immediate offset alone.
    Offset,
    Scalar,
    Vector,
    Index,
    /// For a buffer, an index and an offset; otherwise a scalar and a vector register.
    Both,
    Addr64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variant {
    pub op: Op,
    pub encoding: Encoding,
    pub addressing: Addressing,
}

impl Variant {
    /// `None` for an opcode that is not in this table.
    #[inline]
    pub fn of(opcode: Opcode) -> Option<Self> {
        VARIANTS.get(usize::from(opcode.0.checked_sub(Opcode::FIRST_TARGET)?)).copied()
    }

    pub fn opcode(self) -> Option<Opcode> {
        let first = FIRST_VARIANT[self.op as usize];
        let mut siblings = VARIANTS[usize::from(first)..].iter().take_while(|variant| variant.op == self.op);
        Some(Opcode(Opcode::FIRST_TARGET + first + siblings.position(|&variant| variant == self)? as u16))
    }
}

impl Op {
    /// The opcode of its first encoding or addressing mode.
    pub fn first_opcode(self) -> Opcode {
        Opcode(Opcode::FIRST_TARGET + FIRST_VARIANT[self as usize])
    }
}

/// One of the operands that an opcode has in machine IR.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub slot: Slot,
    width: u8,
}

const VARIES: u8 = 0;
const MASK: u8 = u8::MAX;

impl Place {
    /// In order. It is empty for an opcode that is not in this table.
    #[inline]
    pub fn all(opcode: Opcode) -> &'static [Self] {
        let found = PLACES.get(usize::from(opcode.0.wrapping_sub(Opcode::FIRST_TARGET)));
        found.map_or(&[], |(places, count)| &places[..usize::from(*count)])
    }

    /// How many registers it spans, or `None` where only [`Isa::width`] can tell.
    #[inline]
    pub fn width(self, isa: Isa) -> Option<u32> {
        match self.width {
            VARIES => None,
            MASK => Some(u32::from(isa.wave_size) / 32),
            width => Some(width.into()),
        }
    }

    const fn new(variant: Variant, slot: Slot) -> Option<Self> {
        use Addressing::*;
        let row = &ROWS[variant.op as usize];
        let kind = row.types[slot as usize];
        let width = match (row.format, slot, variant.addressing) {
            _ if matches!(kind, Type::None) => return None,
            (Format::Smem, Slot::Src1, Offset)
            | (Format::Buffer, Slot::Src0, Offset)
            | (Format::Scratch, Slot::Src0, Offset | Scalar)
            | (Format::Global | Format::Scratch, Slot::Src2, Offset | Vector) => return None,
            (Format::Buffer, Slot::Src0, Both | Addr64) => 2,
            (Format::Global, Slot::Src0, Both) => 1,
            (Format::Image, Slot::Dst | Slot::Src0 | Slot::Src1, _) => VARIES,
            (Format::Packed, ..) if row.traits.contains(Traits::MATRIX) => VARIES,
            _ if row.traits.intersects(Traits::ANY_FORMAT.union(Traits::TRANSPOSES)) => VARIES,
            _ if matches!(kind, Type::Mask) => MASK,
            _ => kind.bits(32).div_ceil(32) as u8,
        };
        Some(Self { slot, width })
    }
}

static PLACES: [([Place; 5], u8); VARIANTS.len()] = {
    let mut all = [([Place { slot: Slot::Dst, width: VARIES }; 5], 0); VARIANTS.len()];
    let mut index = 0;
    while index < all.len() * Slot::ALL.len() {
        let (opcode, slot) = (index / Slot::ALL.len(), Slot::ALL[index % Slot::ALL.len()]);
        if let Some(place) = Place::new(VARIANTS[opcode], slot) {
            let (places, count) = &mut all[opcode];
            places[*count as usize] = place;
            *count += 1;
        }
        index += 1;
    }
    all
};

include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));
