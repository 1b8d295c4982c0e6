//! The frame is one array in the local space, the depot.
//!
//! `%SPL` is its address there, and `%SP` its generic address. Selection only reads the two; afterwards each gets its
//! definition if anything uses it, however many uses that is.

use tercet_codegen::unsupported;
use tercet_ir::{Result, Type};
use tercet_mir::generic::G_FRAME_INDEX;
use tercet_mir::{Block, Function, Inst, Operand, Reg, ops};

use crate::instructions::{DEPOT, FRAME_ADDRESS, GENERIC_DEPOT};

pub struct FramePointers {
    local: Reg,
    generic: Reg,
}

impl FramePointers {
    /// Gives each object its offset.
    pub fn lay_out(f: &mut Function, pointer: Type) -> Result<Self> {
        let mut end = 0u64;
        for object in &mut f.frame.objects {
            let offset = end.next_multiple_of(1 << object.align);
            (object.offset, end) = (offset as i64, offset + object.bytes);
            if end > i32::MAX as u64 {
                return unsupported("a frame of more than 2 GiB");
            }
        }
        Ok(Self { local: f.new_reg(pointer), generic: f.new_reg(pointer) })
    }

    /// Where in the depot a `G_FRAME_INDEX` or a `LOCAL_INDEX` points.
    fn offset(f: &Function, inst: Inst) -> i64 {
        f.frame[f.operand(inst, 1).slot()].offset + i64::from(f.operand(inst, 2).imm())
    }

    pub fn address(&self, f: &mut Function, inst: Inst) {
        let base = if f.opcode(inst) == G_FRAME_INDEX { self.generic } else { self.local };
        let offset = f.immediate(Self::offset(f, inst));
        f.replace(inst, FRAME_ADDRESS, ops![f.operand(inst, 0), base, offset]);
    }

    /// The address of a `LOCAL_INDEX`, made again at the cursor. ptxas can keep a slot in a register only if it finds
    /// the address in the block of each access.
    pub fn address_here(&self, f: &mut Function, inst: Inst) -> Reg {
        let offset = f.immediate(Self::offset(f, inst));
        f.build(FRAME_ADDRESS, f.ty(self.local), ops![self.local, offset])
    }

    pub fn define(&self, f: &mut Function, function_number: u32) {
        if !f.is_unused(self.generic) {
            f.insert_in(Block::ENTRY, f.first(Block::ENTRY));
            f.emit(GENERIC_DEPOT, ops![Operand::def(self.generic), self.local]);
        }
        if !f.is_unused(self.local) {
            f.insert_in(Block::ENTRY, f.first(Block::ENTRY));
            f.emit(DEPOT, ops![Operand::def(self.local), function_number]);
        }
    }
}
