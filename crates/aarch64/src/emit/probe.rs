//! Loops that move the stack pointer down a page at a time and touch each page, so that none skips the guard page.

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::{SP, ZR};

use super::expand::X16;
use super::sink::{Label, Sink};
use super::{Emitter, Reference};

const STACK: i32 = SP.0 as i32;
/// The operand is extended from 64 bits, which is the form that can name the stack pointer.
const WHOLE: i32 = 3 << 3;

impl<S: Sink> Emitter<'_, S> {
    fn take_page(&mut self) {
        self.sink.put(SUBXri, &[STACK, STACK, 1, 12]);
        self.sink.put(STRXui, &[ZR.0.into(), STACK, 0]);
    }

    /// Down to x16, which is a whole number of pages away.
    pub(super) fn probe_pages(&mut self) {
        self.take_page();
        self.sink.put(SUBSXrx64, &[ZR.0.into(), STACK, X16, WHOLE]);
        self.sink.put_with(Bcc, &mut [1, 0], 1, Reference::Label(Label::Relative(-12)));
    }

    /// To any address. The flags may be in use here.
    pub(super) fn probe_down_to(&mut self, bottom: i32) {
        self.sink.put(SUBXrx64, &[X16, STACK, bottom, WHOLE]);
        self.sink.put(SUBXri, &[X16, X16, 1, 12]);
        self.sink.put_with(TBNZX, &mut [X16, 63, 0], 2, Reference::Label(Label::Relative(16)));
        self.take_page();
        self.sink.put_with(B, &mut [0], 0, Reference::Label(Label::Relative(-20)));
        self.sink.put(ADDXri, &[STACK, bottom, 0, 0]);
        self.sink.put(LDRXui, &[ZR.0.into(), STACK, 0]);
    }
}
