//! Builds `.eh_frame`: a common entry for each personality routine, and an entry for each function.

use super::layout::Place;
use crate::leb128::{push_signed, push_unsigned};
use crate::{Cfi, Fragment, Unwinding};

const ADVANCE_LOC: u8 = 0x40;
const OFFSET: u8 = 0x80;
const RESTORE: u8 = 0xc0;
const ADVANCE_LOC1: u8 = 0x02;
const ADVANCE_LOC2: u8 = 0x03;
const ADVANCE_LOC4: u8 = 0x04;
const RESTORE_EXTENDED: u8 = 0x06;
const REMEMBER_STATE: u8 = 0x0a;
const RESTORE_STATE: u8 = 0x0b;
const DEF_CFA: u8 = 0x0c;
const DEF_CFA_OFFSET: u8 = 0x0e;
const OFFSET_EXTENDED_SF: u8 = 0x11;
const NEGATE_RA_STATE: u8 = 0x2d;
/// Addresses are signed four-byte distances from their own place.
const RELATIVE_ADDRESSES: u8 = 0x1b;
const INDIRECT: u8 = 0x80;

#[derive(Default)]
pub struct UnwindTable {
    pub bytes: Vec<u8>,
    /// The offset of each entry's address field, and the function that it must lead to.
    pub functions: Vec<(u64, Place)>,
    /// The same for the fields that lead to symbols.
    pub symbols: Vec<(u64, u32)>,
    /// With the offset of each one's entry.
    common: Vec<(Common, usize)>,
}

/// What the functions of one common entry share.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Common {
    /// The symbol that holds its address.
    personality: Option<u32>,
    is_signal_frame: bool,
    uses_b_key: bool,
}

impl UnwindTable {
    pub fn add(&mut self, facts: &Unwinding, function: Place, fragment: &Fragment) {
        let personality = fragment.handlers.map(|handlers| handlers.personality);
        let is_signal_frame = fragment.cfi.iter().any(|rule| rule.1 == Cfi::SignalFrame);
        let shared = Common { personality, is_signal_frame, uses_b_key: fragment.uses_b_key };
        let known = self.common.iter().find(|entry| entry.0 == shared).map(|entry| entry.1);
        let common = known.unwrap_or_else(|| self.common_entry(facts, shared));
        let start = self.bytes.len();
        self.functions.push((start as u64 + 8, function));
        for word in [0, (start + 4 - common) as u32, 0, fragment.code.len() as u32] {
            self.bytes.extend_from_slice(&word.to_le_bytes());
        }
        self.bytes.push(if personality.is_some() { 4 } else { 0 });
        fragment.handlers.into_iter().for_each(|handlers| self.address_of(handlers.table));
        let (mut location, mut frame_register) = (0, Some(facts.stack_pointer));
        for &(offset, change) in &fragment.cfi {
            self.advance((offset - location) / facts.code_factor);
            location = offset;
            self.change(facts, change, &mut frame_register);
        }
        self.end_entry(start);
    }

    fn address_of(&mut self, symbol: u32) {
        self.symbols.push((self.bytes.len() as u64, symbol));
        self.bytes.extend_from_slice(&[0; 4]);
    }

    fn common_entry(&mut self, facts: &Unwinding, shared: Common) -> usize {
        let (start, Common { personality, is_signal_frame, uses_b_key }) = (self.bytes.len(), shared);
        self.common.push((shared, start));
        self.bytes.extend_from_slice(b"\0\0\0\0\0\0\0\0\x01");
        self.bytes.extend_from_slice(if personality.is_some() { b"zPLR" } else { b"zR" });
        self.bytes.extend(is_signal_frame.then_some(b'S'));
        self.bytes.extend_from_slice(if uses_b_key { b"B\0" } else { b"\0" });
        push_unsigned(&mut self.bytes, facts.code_factor.into());
        push_signed(&mut self.bytes, facts.data_factor.into());
        self.bytes.push(facts.return_address);
        match personality {
            Some(pointer) => {
                self.bytes.extend_from_slice(&[7, INDIRECT | RELATIVE_ADDRESSES]);
                self.address_of(pointer);
                self.bytes.extend_from_slice(&[RELATIVE_ADDRESSES; 2]);
            }
            None => self.bytes.extend_from_slice(&[1, RELATIVE_ADDRESSES]),
        }
        self.change(facts, Cfi::DefCfa { register: facts.stack_pointer, offset: 0 }, &mut None);
        self.end_entry(start);
        start
    }

    fn end_entry(&mut self, start: usize) {
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        let length = (self.bytes.len() - start - 4) as u32;
        self.bytes[start..start + 4].copy_from_slice(&length.to_le_bytes());
    }

    fn advance(&mut self, steps: u32) {
        let [a, b, c, d] = steps.to_le_bytes();
        match steps {
            0 => {}
            1..0x40 => self.bytes.push(ADVANCE_LOC | a),
            0x40..0x100 => self.bytes.extend_from_slice(&[ADVANCE_LOC1, a]),
            0x100..0x1_0000 => self.bytes.extend_from_slice(&[ADVANCE_LOC2, a, b]),
            _ => self.bytes.extend_from_slice(&[ADVANCE_LOC4, a, b, c, d]),
        }
    }

    /// `frame_register` is the register that the canonical frame address is known to be based on.
    fn change(&mut self, facts: &Unwinding, change: Cfi, frame_register: &mut Option<u16>) {
        match change {
            Cfi::DefCfa { register, offset } => {
                if frame_register.replace(register) == Some(register) {
                    self.bytes.push(DEF_CFA_OFFSET);
                } else {
                    self.with_register(DEF_CFA, register);
                }
                push_unsigned(&mut self.bytes, offset);
            }
            Cfi::Offset { register, offset } => {
                debug_assert!(offset % facts.data_factor == 0);
                let factored = offset / facts.data_factor;
                if register < 64 && factored >= 0 {
                    self.bytes.push(OFFSET | register as u8);
                    push_unsigned(&mut self.bytes, factored as u64);
                } else {
                    self.with_register(OFFSET_EXTENDED_SF, register);
                    push_signed(&mut self.bytes, factored.into());
                }
            }
            Cfi::Restore { register: register @ 0..64 } => self.bytes.push(RESTORE | register as u8),
            Cfi::Restore { register } => self.with_register(RESTORE_EXTENDED, register),
            Cfi::Escape(byte) => {
                self.bytes.push(byte);
                *frame_register = None;
            }
            Cfi::ToggleSigned => self.bytes.push(NEGATE_RA_STATE),
            Cfi::SignalFrame => {}
            Cfi::RememberState => self.bytes.push(REMEMBER_STATE),
            Cfi::RestoreState => {
                self.bytes.push(RESTORE_STATE);
                *frame_register = None;
            }
        }
    }

    fn with_register(&mut self, instruction: u8, register: u16) {
        self.bytes.push(instruction);
        push_unsigned(&mut self.bytes, register.into());
    }
}
