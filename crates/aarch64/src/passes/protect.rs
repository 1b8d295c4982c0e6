//! Stack protectors: a secret word above the locals, which is checked on the way out.

use tercet_aarch64_isa::op::BL;
use tercet_codegen::Context;
use tercet_ir::{Flags, FunctionFlags, Op};
use tercet_mir::generic::{ENTRY, UNREACHABLE};
use tercet_mir::{Block, Function, IntPredicate, Memory, Operand, Properties, Reg, SlotKind, SymbolUse, Type};
use tercet_object::Target;

use crate::pseudo::modifier;

fn is_wanted(cx: &Context<'_>) -> bool {
    let flags = cx.attributes.flags;
    let mut allocated = cx.body.insts.iter().filter_map(|inst| match inst.op {
        Op::Alloca { allocated, .. } => Some(allocated),
        _ => None,
    });
    // Both levels protect a few more functions than LLVM's do: they do not look inside structs, nor at escapes.
    flags.contains(FunctionFlags::SSPREQ)
        || flags.contains(FunctionFlags::SSPSTRONG) && allocated.next().is_some()
        || flags.contains(FunctionFlags::SSP) && (cx.f.frame.has_dynamic_size || allocated.any(Type::is_compound))
}

fn load_volatile(f: &mut Function, address: Reg) -> Reg {
    let value = f.load(Type::I64, address, Memory::plain(8, 3));
    f.set_flags(f.defining_inst(value), Flags::VOLATILE);
    value
}

pub fn protect_stack(cx: &mut Context<'_>) {
    if !is_wanted(cx) {
        return;
    }
    let f = &mut cx.f;
    let Some(entry) = f.insts(Block::ENTRY).find(|&inst| f.opcode(inst) == ENTRY) else { return };
    let library = |name| SymbolUse { target: Target::Library(name), offset: 0 };
    let slot = f.frame.add(SlotKind::Guard, 8, 3);
    let (secret, copy) =
        (f.symbol_address(Type::I64, library("__stack_chk_guard")), f.slot_address(Type::I64, slot, 0));
    f.insert_after(entry);
    let value = load_volatile(f, secret);
    let store = f.store(value, copy, Memory::plain(8, 3));
    f.set_flags(store, Flags::VOLATILE);
    let failure = f.new_block();
    f.append_to(failure);
    let handler = f.symbol_operand(library("__stack_chk_fail"), modifier::WHOLE);
    f.emit(BL, &[handler, Operand::Clobbers(0)]);
    f.emit(UNREACHABLE, &[]);
    f.frame.has_calls = true;
    for &block in &cx.flow.order {
        let Some(exit) = f.last(block).filter(|&last| f.is(last, Properties::RETURN)) else { continue };
        let intact = f.new_block();
        f.append_to(intact);
        f.move_to_cursor(exit);
        f.append_to(block);
        let [expected, found] = [secret, copy].map(|address| load_volatile(f, address));
        let same = f.compare(IntPredicate::Eq, expected, found);
        f.branch(same, intact.into(), Operand::Block { weight: 1, block: failure });
    }
    cx.update_flow();
}
