//! From a `DIExpression` to DWARF's operations.

use std::ops::Range;

use tercet_object::dwarf::Home;
use tercet_object::dwarf::numbers::op;
use tercet_object::leb128::{push_signed, push_unsigned};

const FRAGMENT: u64 = 0x1000;
const CONVERT: u64 = 0x1001;
const TAG_OFFSET: u64 = 0x1002;
const ARGUMENT: u64 = 0x1005;

/// What an expression does with the value that it starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// It has no operations.
    Same,
    /// It leaves an address, or ends in `DW_OP_stack_value`.
    Complete,
    /// Its last operation is `DW_OP_deref`.
    Loaded,
    Unsupported,
}

/// Keeps the low bits of the value on the stack.
pub fn truncate(bits: u32, is_signed: bool, out: &mut Vec<u8>) {
    if is_signed && (1..64).contains(&bits) {
        out.extend([op::SHL, op::SHRA].into_iter().flat_map(|shift| [op::CONSTU, 64 - bits as u8, shift]));
    } else if bits < 64 {
        out.push(op::CONSTU);
        push_unsigned(out, (1 << bits) - 1);
        out.push(op::AND);
    }
}

/// Appends the operations, and gives the bits of the variable that they are about.
pub fn encode(mut rest: &[u64], out: &mut Vec<u8>) -> (Outcome, Range<u32>) {
    let mut bits = Home::ALL;
    if let [before @ .., FRAGMENT, offset @ ..0x7fff_ffff, size @ ..0x7fff_ffff] = rest {
        (bits, rest) = (*offset as u32..(offset + size) as u32, before);
    }
    let mut outcome = Outcome::Same;
    rest = rest.strip_prefix(&[ARGUMENT, 0]).unwrap_or(rest);
    while let Some(&operation) = rest.first() {
        let code = u8::try_from(operation).unwrap_or(0);
        let length = match (code, rest) {
            (_, [TAG_OFFSET, _, later @ ..]) => {
                rest = later;
                continue;
            }
            (_, &[CONVERT, bits, encoding, ..]) => {
                truncate(bits.min(64) as u32, matches!(encoding, 5 | 6), out);
                3
            }
            (op::CONSTU | op::PLUS_UCONST | op::CONSTS | op::DEREF_SIZE, &[_, operand, ..]) => {
                out.push(code);
                match code {
                    op::CONSTS => push_signed(out, operand as i64),
                    op::DEREF_SIZE => out.push(operand as u8),
                    _ => push_unsigned(out, operand),
                }
                2
            }
            // Those that work on the stack alone, and the small literals.
            (
                op::DEREF
                | op::STACK_VALUE
                | 0x12..=0x14
                | 0x16
                | 0x1a..=0x22
                | 0x24..=0x27
                | 0x29..=0x2e
                | 0x30..=0x4f,
                _,
            ) => {
                out.push(code);
                1
            }
            _ => return (Outcome::Unsupported, bits),
        };
        (outcome, rest) = (if code == op::DEREF { Outcome::Loaded } else { Outcome::Complete }, &rest[length..]);
    }
    (outcome, bits)
}
