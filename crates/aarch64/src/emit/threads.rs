//! The sequences for atomic updates and thread-local addresses. Nothing may come between their instructions, so they
//! are single instructions until here.

use tercet_aarch64_isa::op::*;
use tercet_ir::RmwOp;
use tercet_mir::Opcode;

use super::expand::X16;
use super::sink::{Label, Sink};
use super::{Emitter, Reference};
use crate::legalize::system::THREAD_POINTER;
use crate::pseudo::{self, modifier};

impl<S: Sink> Emitter<'_, S> {
    fn branch_unless_zero(&mut self, wide: bool, instructions: i32) {
        self.sink.put_with(
            if wide { CBNZX } else { CBNZW },
            &mut [X16, 0],
            1,
            Reference::Label(Label::Relative(4 * instructions)),
        );
    }

    /// A loop of an exclusive load and an exclusive store.
    pub(super) fn atomic(&mut self, opcode: Opcode) {
        let Some(memory) = self.f.memory(self.inst) else { return };
        let (size, ordering) = (memory.bytes.trailing_zeros() as usize, memory.access.ordering);
        let load =
            if ordering.acquires() { [LDAXRB, LDAXRH, LDAXRW, LDAXRX] } else { [LDXRB, LDXRH, LDXRW, LDXRX] }[size];
        let store =
            if ordering.releases() { [STLXRB, STLXRH, STLXRW, STLXRX] } else { [STXRB, STXRH, STXRW, STXRX] }[size];
        let ([old, new, address, value], wide) = ([0, 1, 2, 3].map(|index| self.register(index)), size == 3);
        self.sink.put(load, &[old, address]);
        if opcode == pseudo::CMP_SWAP {
            self.sink.put(if wide { EORXrs } else { EORWrs }, &[X16, old, value, 0]);
            self.branch_unless_zero(wide, 3);
            self.sink.put(store, &[X16, new, address]);
            return self.branch_unless_zero(false, -4);
        }
        let operation = match RmwOp::ALL[self.f.operand(self.inst, 4).imm() as usize] {
            RmwOp::Add => Some(ADDXrs),
            RmwOp::Sub => Some(SUBXrs),
            RmwOp::And => Some(ANDXrs),
            RmwOp::Or => Some(ORRXrs),
            RmwOp::Xor => Some(EORXrs),
            _ => None,
        };
        if let Some(operation) = operation {
            self.sink.put(operation, &[new, old, value, 0]);
        }
        self.sink.put(store, &[X16, if operation.is_some() { new } else { value }, address]);
        self.branch_unless_zero(false, -2 - i32::from(operation.is_some()));
    }

    pub(super) fn wide_atomic(&mut self, opcode: Opcode) {
        let Some(ordering) = self.f.memory(self.inst).map(|memory| memory.access.ordering) else { return };
        let [acquires, releases] = [ordering.acquires(), ordering.releases()].map(usize::from);
        let [low, high, expected_low, expected_high, new_low, new_high, address] =
            std::array::from_fn(|index| self.register(index));
        if opcode == pseudo::CASP {
            let opcode = [[CASPX, CASPLX], [CASPAX, CASPALX]][acquires][releases];
            return self.sink.put(opcode, &[low, low, new_low, address]);
        }
        let store = [STXPX, STLXPX][releases];
        self.sink.put([LDXPX, LDAXPX][acquires], &[low, high, address]);
        for (found, expected, distance) in [(low, expected_low, 6), (high, expected_high, 4)] {
            self.sink.put(EORXrs, &[X16, found, expected, 0]);
            self.branch_unless_zero(true, distance);
        }
        self.sink.put(store, &[X16, new_low, new_high, address]);
        self.branch_unless_zero(false, -6);
        self.sink.put_with(B, &mut [0], 0, Reference::Label(Label::Relative(12)));
        // Only a store that succeeds shows that both halves were read at once.
        self.sink.put(store, &[X16, low, high, address]);
        self.branch_unless_zero(false, -9);
    }

    pub(super) fn thread_local(&mut self, opcode: Opcode) {
        if opcode == pseudo::TLSDESC_CALLSEQ {
            self.put_symbol(ADRP, &mut [0, 0], 1, (0, modifier::DESCRIPTOR_PAGE));
            self.put_symbol(LDRXui, &mut [1, 0, 0], 2, (0, modifier::DESCRIPTOR_LOW_12));
            self.put_symbol(ADDXri, &mut [0, 0, 0, 0], 2, (0, modifier::DESCRIPTOR_LOW_12));
            return self.put_symbol(BLR, &mut [1], 0, (0, modifier::DESCRIPTOR_CALL));
        }
        let to = self.register(0);
        if opcode == pseudo::TLS_LOCAL_EXEC {
            self.sink.put(MRS, &[to, THREAD_POINTER]);
            self.put_symbol(ADDXri, &mut [to, to, 0, 12], 2, (1, modifier::THREAD_HIGH_12));
            return self.put_symbol(ADDXri, &mut [to, to, 0, 0], 2, (1, modifier::THREAD_LOW_12));
        }
        self.put_symbol(ADRP, &mut [to, 0], 1, (1, modifier::THREAD_GOT_PAGE));
        self.put_symbol(LDRXui, &mut [to, to, 0], 2, (1, modifier::THREAD_GOT_LOW_12));
        self.sink.put(MRS, &[X16, THREAD_POINTER]);
        self.sink.put(ADDXrs, &[to, X16, to, 0]);
    }
}
