//! Finds the `byval` parameters that are only read, and so need no copy in the frame.

use tercet_ir::{ConstantKind, Flags, Inst, Op, Ordering, ParamFlags, Scope, Value, ValueKind};

/// How many `getelementptr`s may lie between a parameter and its load.
pub const LONGEST_CHAIN: usize = 8;

/// The parameter that a pointer is an offset from, and through how many steps.
fn origin(scope: Scope<'_>, mut pointer: Value) -> Option<(usize, usize)> {
    for steps in 0..=LONGEST_CHAIN {
        let ValueKind::Local(index) = pointer.kind() else { return None };
        let inst = &scope.body.insts[index];
        match inst.op {
            Op::Argument => return Some((index, steps)),
            Op::GetElementPtr { .. } | Op::Bitcast if inst.ty.is_pointer() => pointer = scope.body.operands(inst)[0],
            _ => return None,
        }
    }
    None
}

/// Whether an instruction does no more with its nth operand than to read through it, or to add an offset to it.
fn only_reads(scope: Scope<'_>, inst: &Inst, position: usize, kernel: bool) -> bool {
    let operands = scope.body.operands(inst);
    match inst.op {
        Op::Load(access) => access.ordering == Ordering::NotAtomic && !inst.flags.contains(Flags::VOLATILE),
        Op::Bitcast => inst.ty.is_pointer(),
        // Only a kernel's parameters have addresses that can be computed with.
        Op::GetElementPtr { .. } => {
            let is_near = |&index: &Value| scope.bits(index).is_some_and(|count| count < 1 << 16);
            inst.ty.is_pointer() && (kernel || operands[1..].iter().all(is_near))
        }
        Op::Call(call) if position > 0 => {
            let attributes = &scope.body.argument_attributes[scope.body.calls[call as usize].arguments.range()];
            let copies = matches!(
                scope.constant(operands[0]).map(|callee| callee.0.kind),
                Some(ConstantKind::Global(id)) if scope.module.global(id).name.starts_with(b"llvm.memcpy.")
            );
            attributes[position - 1].flags.contains(ParamFlags::BYVAL) || kernel && copies && position == 2
        }
        _ => false,
    }
}

/// For each of the function's `count` parameters, whether it may be read where it arrives.
pub fn read_in_place(scope: Scope<'_>, count: usize, kernel: bool) -> Vec<bool> {
    let mut in_place = vec![true; count];
    for inst in &scope.body.insts {
        for (position, &operand) in scope.body.operands(inst).iter().enumerate() {
            if let Some((parameter, steps)) = origin(scope, operand) {
                in_place[parameter] &= steps < LONGEST_CHAIN && only_reads(scope, inst, position, kernel);
            }
        }
    }
    in_place
}
