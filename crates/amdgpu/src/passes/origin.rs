//! The kernel argument that an access goes through.

use tercet_codegen::Context;
use tercet_ir::{Op as IrOp, ParamFlags, Value, ValueKind};
use tercet_mir::{Inst, MemoryBase};

/// How many instructions are looked through for the argument that an address comes from.
const DEEPEST: usize = 16;
/// Stands for every pointer that is not a `noalias` argument.
const OTHER: u64 = 1 << 63;

/// A bit for the `noalias` argument that an access goes through, or `OTHER` for another argument. If neither is known,
/// it could be any of them.
pub fn origin(cx: &Context<'_>, inst: Inst) -> u64 {
    let Some(MemoryBase::Value(mut pointer)) = cx.f.memory(inst).map(|memory| memory.base) else { return u64::MAX };
    let attributes = cx
        .shared
        .module
        .global(cx.id)
        .function()
        .map(|header| &cx.shared.module.parameter_attributes[header.parameters.range()]);
    for _ in 0..DEEPEST {
        let ValueKind::Local(index) = Value::kind(pointer) else { return OTHER };
        let Some(source) = cx.body.insts.get(index) else { break };
        match source.op {
            IrOp::GetElementPtr { .. } | IrOp::AddrSpaceCast | IrOp::Bitcast => pointer = cx.body.operands(source)[0],
            IrOp::Argument => {
                let is_apart = attributes.is_some_and(|all| all[index].flags.contains(ParamFlags::NOALIAS));
                return if is_apart && index < 63 { 1 << index } else { OTHER };
            }
            _ => break,
        }
    }
    u64::MAX
}
