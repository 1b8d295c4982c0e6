//! How long the matrix unit of gfx908 to gfx950 takes for a product.

use crate::{Features, Format, Generation, Instruction, Isa, Modifier, Slot, Traits};

/// The part of the matrix unit that computes a product. Each forwards its results in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixUnit {
    /// For factors narrower than `float`.
    Narrow,
    Single,
    Double,
}

impl Isa {
    /// For an MFMA: where it runs, and for how many passes of four cycles.
    pub fn matrix_passes(self, instruction: &Instruction) -> Option<(MatrixUnit, u8)> {
        let row = instruction.row();
        if row.format != Format::Matrix {
            return None;
        }
        let (name, sums) = (row.name(), row.type_of(Slot::Dst).bits(64) / 32);
        // A name goes on with the result's type, and then with the number of its rows.
        let by_rows = match name.split('_').nth(3).and_then(|shape| shape.bytes().next()) {
            Some(b'4') => 2,
            Some(b'1') => 8,
            _ => 16,
        };
        Some(if name.ends_with("F64") {
            let large = if self.supports(Features::CDNA4) { 16 } else { 8 };
            (MatrixUnit::Double, if by_rows == 2 { 4 } else { large })
        } else if name.ends_with("F32") && !name.ends_with("XF32") {
            (MatrixUnit::Single, by_rows)
        } else if by_rows == 2 || self.generation() < Generation::Gfx942 {
            (MatrixUnit::Narrow, by_rows)
        } else {
            let has_bytes =
                row.is(Traits::ANY_FORMAT) && instruction[Modifier::Cbsz].min(instruction[Modifier::Blgp]) < 2;
            (MatrixUnit::Narrow, (sums as u8 / 2).max(4) << u8::from(has_bytes))
        })
    }
}
