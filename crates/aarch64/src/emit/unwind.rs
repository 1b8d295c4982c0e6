//! The unwind rules, which hold at every instruction.
//!
//! Rules run through the code in the order of addresses, so they are stated again where a block that has the frame
//! follows one that has not, and the other way round.

use tercet_mir::{Opcode, PhysReg};
use tercet_object::Cfi;

use super::Emitter;
use super::sink::Sink;
use crate::machine::dwarf_number;
use crate::pseudo;

impl<S: Sink> Emitter<'_, S> {
    pub(super) fn unwind_mark(&mut self, opcode: Opcode) {
        match opcode {
            _ if !self.unwinds => {}
            pseudo::CFI_CFA => {
                let (register, offset) =
                    (self.f.operand(self.inst, 0).physical(), self.f.value_of(self.f.operand(self.inst, 1)));
                self.state_frame_address((register, offset));
            }
            pseudo::CFI_SAVED => self.state_saves(),
            pseudo::CFI_SIGNED => self.state_signed(),
            _ => self.forget_frame(),
        }
    }

    #[inline]
    pub(super) fn set_framed(&mut self, framed: bool) {
        if !self.unwinds || framed == self.framed {
        } else if framed {
            if self.layout.key.is_some() {
                self.state_signed();
            }
            self.state_frame_address(self.layout.frame_address());
            self.state_saves();
        } else {
            self.forget_frame();
        }
    }

    fn forget_frame(&mut self) {
        if std::mem::take(&mut self.remembered) {
            self.sink.rule(Cfi::RestoreState);
        }
        self.framed = false;
    }

    /// The first change sets the rules of a function without a frame aside.
    fn remember(&mut self) {
        if !std::mem::replace(&mut self.remembered, true) {
            self.sink.rule(Cfi::RememberState);
        }
    }

    fn state_signed(&mut self) {
        self.remember();
        self.sink.rule(Cfi::ToggleSigned);
    }

    fn state_frame_address(&mut self, (register, offset): (PhysReg, i64)) {
        self.remember();
        self.sink.rule(Cfi::DefCfa { register: dwarf_number(register), offset: offset as u64 });
    }

    fn state_saves(&mut self) {
        for &(first, second, offset) in &self.layout.saves {
            for (register, offset) in [(Some(first), offset), (second, offset + self.layout.saved_bytes(first))] {
                if let Some(register) = register {
                    self.sink.rule(Cfi::Offset {
                        register: dwarf_number(register),
                        offset: offset - self.layout.save_bytes as i32,
                    });
                }
            }
        }
        self.framed = true;
    }
}
