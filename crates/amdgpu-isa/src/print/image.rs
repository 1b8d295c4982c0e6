//! The text of an image instruction, after its mnemonic.

use std::fmt::{Formatter, Result};

use super::Assembly;
use crate::Modifier::{D16, Dmask, Unorm};
use crate::Slot::*;
use crate::{Dimension, Generation, Traits};

impl Assembly<'_> {
    pub(super) fn image(&self, f: &mut Formatter<'_>) -> Result {
        let (row, dimension) = (self.instruction.row(), Dimension::of(self.instruction));
        f.write_str(" ")?;
        self.operand(f, if row.is(Traits::STORES) { Src1 } else { Dst })?;
        f.write_str(", ")?;
        self.image_address(f)?;
        for slot in [Src2].into_iter().chain(row.is(Traits::SAMPLES).then_some(Src3)) {
            f.write_str(", ")?;
            self.operand(f, slot)?;
        }
        write!(f, " dmask:{:#x}", self.instruction[Dmask])?;
        let names_dimension = self.isa.generation() >= Generation::Gfx10_3;
        if names_dimension {
            write!(f, " dim:SQ_RSRC_IMG_{}", dimension.spelling)?;
        }
        self.switches(f, &[(Unorm, "unorm")])?;
        self.memory_modifiers(f)?;
        f.write_str(if dimension.is_layered && !names_dimension { " da" } else { "" })?;
        self.switches(f, &[(D16, "d16")])
    }

    fn image_address(&self, f: &mut Formatter<'_>) -> Result {
        let (fields, words) = (self.isa.address_fields(self.instruction), self.instruction.image_address().count());
        if fields == 1 {
            return self.operand(f, Src0);
        }
        for (index, register) in self.instruction.image_address().take(fields).enumerate() {
            f.write_str(if index == 0 { "[" } else { ", " })?;
            match words - fields {
                rest @ 1.. if index == fields - 1 => write!(f, "v[{register}:{}]", usize::from(register) + rest)?,
                _ => write!(f, "v{register}")?,
            }
        }
        f.write_str("]")
    }
}
