//! The operands of an image instruction, and the modifiers that only it has.

use super::cursor::{Cursor, Result};
use super::operands::ANY_WIDTH;
use crate::Modifier::{self, D16, Dim, Dmask, Unorm};
use crate::Slot::{self, *};
use crate::{Dimension, Generation, Instruction, Isa, Operand, Traits};

impl Isa {
    /// Reads the operands and the modifiers, and returns the widths that the operands were written with.
    pub(super) fn read_image(self, text: &mut Cursor, instruction: &mut Instruction) -> Result<[u32; Slot::ALL.len()]> {
        let (row, mut widths) = (instruction.row(), [ANY_WIDTH; _]);
        let data = if row.is(Traits::STORES) { Src1 } else { Dst };
        widths[data as usize] = self.read_operand(text, instruction, data)?;
        text.expect(",")?;
        let address = self.read_image_address(text)?;
        instruction.set_image_address(&address);
        for slot in [Src2].into_iter().chain(row.is(Traits::SAMPLES).then_some(Src3)) {
            text.expect(",")?;
            widths[slot as usize] = self.read_operand(text, instruction, slot)?;
        }
        self.read_modifiers(text, instruction)?;
        if self.generation() < Generation::Gfx10_3 {
            // Only the address's width and `da` tell the dimension.
            let is_layered = Dimension::of(instruction).is_layered;
            let fits =
                |own: &Dimension| own.is_layered == is_layered && own.address_words(row.op) == address.len() as u32;
            instruction[Dim] = Dimension::ALL.iter().position(fits).map_or(instruction[Dim], |index| index as i32);
        }
        match (address.len(), instruction.image_address().count()) {
            (written, needed) if written == needed => Ok(widths),
            (written, needed) => Err(format!("the address has {written} registers, and must have {needed}")),
        }
    }

    fn read_image_address(self, text: &mut Cursor) -> Result<Vec<u8>> {
        let (is_list, mut registers) = (text.eat("["), Vec::new());
        loop {
            match self.read_register(text)?.map(|register| (register.operand, register.width)) {
                Some((Operand::Vector(first), width)) => registers.extend((first..=u8::MAX).take(width as usize)),
                _ => return text.expected("a VGPR"),
            }
            if !is_list {
                return Ok(registers);
            } else if !text.eat(",") {
                return text.expect("]").map(|()| registers);
            }
        }
    }

    pub(super) fn image_modifier(self, name: &str, text: &mut Cursor) -> Result<Option<(Modifier, i32)>> {
        let place = |spelling: &str| Dimension::ALL.iter().position(|own| own.spelling == spelling).map(|at| at as i32);
        Ok(match (name, self.generation() >= Generation::Gfx10_3) {
            ("dmask", _) => Some((Dmask, text.number(0..=15)?)),
            ("unorm", _) => Some((Unorm, 1)),
            ("d16", _) => Some((D16, 1)),
            ("da", false) => place("1D_ARRAY").map(|value| (Dim, value)),
            ("dim", true) => place(text.word().trim_start_matches("SQ_RSRC_IMG_")).map(|value| (Dim, value)),
            _ => None,
        })
    }
}
