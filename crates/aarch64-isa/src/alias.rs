//! The preferred spellings of special cases, such as `cmp` for a `subs` whose result is dropped.

#![allow(non_upper_case_globals)]

use tercet_mir::Opcode;

use crate::op::*;
use crate::reg::{SP_OPERAND as SP, ZR_OPERAND as ZR};
use crate::{Class, logical_value, operand_class};

/// A syntax like a row's, in which `%n` is also one of the numbers, `&n` an operand as a W register, and `~n` the
/// inverse of a condition.
pub(crate) type Alias = (&'static str, [i64; 2]);

const UXTW: i32 = 2 << 3;
const UXTX: i32 = 3 << 3;

/// `symbolic` says that an immediate's value is not known.
pub(crate) fn alias(opcode: Opcode, operands: &[i32], symbolic: bool) -> Option<Alias> {
    let syntax = match (opcode, operands) {
        (SUBSWri | SUBSXri | SUBSWrs | SUBSXrs | SUBSWrx | SUBSXrx | SUBSXrx64, [ZR, ..]) => "cmp $1, $2$3",
        (ADDSWri | ADDSXri | ADDSWrs | ADDSXrs | ADDSWrx | ADDSXrx | ADDSXrx64, [ZR, ..]) => "cmn $1, $2$3",
        (ANDSWri | ANDSXri, [ZR, ..]) => "tst $1, $2",
        (ANDSWrs | ANDSXrs, [ZR, ..]) => "tst $1, $2$3",
        (ADDWri | ADDXri, [SP, _, 0, 0] | [_, SP, 0, 0]) if !symbolic => "mov $0, $1",
        (ADDWrx, [SP, _, _, UXTW] | [_, SP, _, UXTW]) => "add $0, $1, $2",
        (ADDXrx64, [SP, _, _, UXTX] | [_, SP, _, UXTX]) => "add $0, $1, $2",
        (SUBXrx64, [SP, _, _, UXTX] | [_, SP, _, UXTX]) => "sub $0, $1, $2",
        (ORRWrs | ORRXrs, [_, ZR, _, 0]) => "mov $0, $2",
        (ORNWrs | ORNXrs, [_, ZR, ..]) => "mvn $0, $2$3",
        (SUBWrs | SUBXrs, [_, ZR, ..]) => "neg $0, $2$3",
        (SUBSWrs | SUBSXrs, [_, ZR, ..]) => "negs $0, $2$3",
        (SBCWr | SBCXr, [_, ZR, _]) => "ngc $0, $2",
        (SBCSWr | SBCSXr, [_, ZR, _]) => "ngcs $0, $2",
        (MADDWrrr | MADDXrrr, [.., ZR]) => "mul $0, $1, $2",
        (MSUBWrrr | MSUBXrrr, [.., ZR]) => "mneg $0, $1, $2",
        (SMADDLrrr, [.., ZR]) => "smull $0, $1, $2",
        (UMADDLrrr, [.., ZR]) => "umull $0, $1, $2",
        (SMSUBLrrr, [.., ZR]) => "smnegl $0, $1, $2",
        (UMSUBLrrr, [.., ZR]) => "umnegl $0, $1, $2",
        (CSINCWr | CSINCXr, [_, ZR, ZR, 0..14]) => "cset $0, ~3",
        (CSINVWr | CSINVXr, [_, ZR, ZR, 0..14]) => "csetm $0, ~3",
        (CSINCWr | CSINCXr, [_, n, m, 0..14]) if n == m => "cinc $0, $1, ~3",
        (CSINVWr | CSINVXr, [_, n, m, 0..14]) if n == m => "cinv $0, $1, ~3",
        (CSNEGWr | CSNEGXr, [_, n, m, 0..14]) if n == m => "cneg $0, $1, ~3",
        (EXTRWrri | EXTRXrri, [_, n, m, _]) if n == m => "ror $0, $1, $3",
        (ORRv8i8, [_, n, m]) if n == m => "mov $0.8b, $1.8b",
        (ORRv16i8, [_, n, m]) if n == m => "mov $0.16b, $1.16b",
        (RET, [30]) => "ret",
        (HINT, [0]) => "nop",
        (HINT, [1]) => "yield",
        (ISB, [15]) => "isb",
        (CLREX, [15]) => "clrex",
        (MOVZWi | MOVZXi | MOVNWi | MOVNXi | ORRWri | ORRXri, _) if !symbolic => return constant(opcode, operands),
        (SBFMWri | SBFMXri | UBFMWri | UBFMXri | BFMWri | BFMXri, &[.., immr, imms]) => {
            return Some(bit_field(opcode, immr.into(), imms.into()));
        }
        _ => return None,
    };
    Some((syntax, [0; 2]))
}

fn width(opcode: Opcode) -> u32 {
    if operand_class(opcode, 0).is_some_and(|result| result.class == Class::W) { 32 } else { 64 }
}

/// Assemblers try `movz`, then `movn`, then `orr`, each with the least shift. Only the first that works is a `mov`.
fn constant(opcode: Opcode, operands: &[i32]) -> Option<Alias> {
    let bits = width(opcode);
    let all = u64::MAX >> (64 - bits);
    let is_one_half = |value: u64| (0..4).any(|half| value & !(0xffff << (16 * half)) == 0);
    let value = match (opcode, operands) {
        (ORRWri | ORRXri, &[_, ZR, pattern]) => {
            logical_value(pattern as u16, bits).filter(|&value| !is_one_half(value) && !is_one_half(value ^ all))?
        }
        (ORRWri | ORRXri, _) | (_, [_, 0, 1..64]) => return None,
        (MOVZWi | MOVZXi, &[_, half, shift]) => (half as u64) << shift,
        (_, &[_, half, shift]) => Some((half as u64) << shift ^ all).filter(|&value| !is_one_half(value))?,
        _ => return None,
    };
    Some(("mov $0, %0", [(value << (64 - bits)) as i64 >> (64 - bits), 0]))
}

fn bit_field(opcode: Opcode, immr: i64, imms: i64) -> Alias {
    let bits = i64::from(width(opcode));
    let (inserted, extracted) = ([bits - immr, imms + 1], [immr, imms - immr + 1]);
    match (opcode, immr, imms) {
        (BFMWri | BFMXri, ..) if imms < immr => ("bfi $0, $2, %0, %1", inserted),
        (BFMWri | BFMXri, ..) => ("bfxil $0, $2, %0, %1", extracted),
        (UBFMWri, 0, 7) => ("uxtb $0, $1", extracted),
        (UBFMWri, 0, 15) => ("uxth $0, $1", extracted),
        (UBFMWri | UBFMXri, ..) if imms == bits - 1 => ("lsr $0, $1, %0", extracted),
        (UBFMWri | UBFMXri, ..) if imms + 1 == immr => ("lsl $0, $1, %0", inserted),
        (UBFMWri | UBFMXri, ..) if imms < immr => ("ubfiz $0, $1, %0, %1", inserted),
        (UBFMWri | UBFMXri, ..) => ("ubfx $0, $1, %0, %1", extracted),
        (_, 0, 7) => ("sxtb $0, &1", extracted),
        (_, 0, 15) => ("sxth $0, &1", extracted),
        (SBFMXri, 0, 31) => ("sxtw $0, &1", extracted),
        _ if imms == bits - 1 => ("asr $0, $1, %0", extracted),
        _ if imms < immr => ("sbfiz $0, $1, %0, %1", inserted),
        _ => ("sbfx $0, $1, %0, %1", extracted),
    }
}
