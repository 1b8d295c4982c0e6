//! Atomic loads, stores, exchanges and compare-and-swaps of 16 bytes. The shared code builds the rest on the last.

use std::fmt::Write;

use tercet_codegen::{Atomic, Parts, Translator};
use tercet_ir::{Ordering, Result, RmwOp, SyncScope, Type};
use tercet_mir::{Memory, Operand, Reg};

use super::inline_asm::{Operands, emit_text};
use crate::emit::{ordering_modifier, scope_modifier};
use crate::select::own_ordering;
use crate::space;
use crate::subtarget::{Since, Subtarget};

pub fn lower(
    t: &mut Translator<'_>,
    subtarget: &Subtarget,
    atomic: Atomic<'_>,
    address: Reg,
    memory: Memory,
) -> Option<Result<Parts>> {
    if memory.bytes != 16 || !space::is_contended(memory.space) {
        return None;
    }
    // The values are `%v0` and `%v1`, the result is `%old`, and `@` is the address.
    let (opcode, rest, values, sm): (_, _, &[&[Reg]], _) = match atomic {
        Atomic::Load => ("ld", ".b128 %old, @", &[], 70),
        Atomic::Store(value) => ("st", ".b128 @, %v0", &[value], 70),
        Atomic::Update(RmwOp::Xchg, value) => ("atom", ".exch.b128 %old, @, %v0", &[value], 90),
        Atomic::CompareExchange { expected, new } => ("atom", ".cas.b128 %old, @, %v0, %v1", &[expected, new], 90),
        Atomic::Update(..) => return None,
    };
    let (ordering, scope) = (memory.access.ordering, memory.access.scope);
    let since = Since(sm, if scope == SyncScope::System { 84 } else { 83 });
    if let Err(error) = subtarget.require(since, "an atomic access of 16 bytes") {
        return Some(Err(error));
    }
    let (reads, writes) = (opcode != "st", opcode != "ld");
    let old: Parts = (0..2 * usize::from(reads)).map(|_| t.f.new_reg(Type::I64)).collect();
    let mut operands: Operands = old.iter().map(|&half| Operand::def(half)).collect();
    let (mut text, scope) = (String::from("{ .reg .b128 %old, %v0, %v1; "), scope_modifier(subtarget, scope));
    for (index, value) in values.iter().enumerate() {
        let _ = write!(text, "mov.b128 %v{index}, {{${}, ${}}}; ", operands.len(), operands.len() + 1);
        operands.extend(value.iter().map(|&half| Operand::from(half)));
    }
    if ordering == Ordering::SeqCst {
        let _ = write!(text, "fence.sc{scope}; ");
    }
    let semantics = ordering_modifier(own_ordering(ordering, reads, writes));
    let (space, rest) = (space::suffix(memory.space)?, rest.replace('@', &format!("[${}]", operands.len())));
    let _ = write!(text, "{opcode}{semantics}{scope}{space}{rest}; ");
    text.push_str(if reads { "mov.b128 {$0, $1}, %old; }" } else { "}" });
    operands.push(address.into());
    emit_text(t.f, &text, &operands);
    Some(Ok(old))
}
