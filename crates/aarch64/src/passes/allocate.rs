//! Tells the shared allocator about the registers, and runs it.

use tercet_aarch64_isa::op::B;
use tercet_aarch64_isa::reg::{FP, v, x};
use tercet_codegen::Context;
use tercet_codegen::output::source;
use tercet_ir::{Error, Result};
use tercet_mir::Stage;
use tercet_regalloc::{Allocator, Bank, Checker, OutOfRegisters, QuickAllocator, RegSet, Registers};

use crate::abi::convention::{CLOBBERS, Convention};
use crate::machine::{SCRATCH, VECTOR_SCRATCH, dwarf_number};
use crate::subtarget;

const FOLLOWED: source::Registers = source::Registers {
    number: |register| (register < VECTOR_SCRATCH && register != SCRATCH).then(|| dwarf_number(register)),
    survives: |clobbers, class, register| !CLOBBERS[usize::from(clobbers)].of(class).contains(register),
};

#[derive(Default)]
pub struct Allocators {
    thorough: Allocator<1>,
    quick: QuickAllocator,
}

pub fn allocate(cx: &mut Context<'_>, allocators: &mut Allocators) -> Result<()> {
    let mut general = RegSet::run(x(0), 31) - RegSet::one(SCRATCH) - RegSet([subtarget::reserved_registers(cx)]);
    if subtarget::frame_pointer_use(cx).1 {
        general -= RegSet::one(FP);
    }
    let mut registers = Registers {
        jump: B,
        banks: [
            Bank { allocatable: general, scratch: SCRATCH, carrier: VECTOR_SCRATCH },
            Bank { allocatable: RegSet::run(v(0), 31), scratch: VECTOR_SCRATCH, carrier: VECTOR_SCRATCH },
            Bank::UNUSED,
        ],
        clobbers: CLOBBERS,
        callee_saved: Convention::of(cx).callee_saved(),
        contested: RegSet::run(x(0), 8) | RegSet::run(v(0), 2),
    };
    if let Some(spare) = cx.spare_registers() {
        registers.starve(&cx.f, spare);
    }
    let checker = cx.shared.settings.verify.then(|| Checker::new(&cx.f, &registers));
    let shrinks = cx.optimize && cx.f.frame.has_calls && !cx.f.frame.returns_twice && !cx.f.frame.has_dynamic_size;
    if shrinks {
        cx.need_dominators();
    }
    source::before_allocation(cx);
    let blocks_before = cx.f.block_count();
    let outcome = match !cx.optimize && QuickAllocator::takes(&cx.f) {
        true => allocators.quick.run(&mut cx.f, &cx.flow, &registers),
        false => {
            cx.limit_loop_nesting()?;
            cx.flow.need_frequencies();
            allocators.thorough.run(&mut cx.f, &cx.flow, shrinks.then_some(&cx.dominators), &registers)
        }
    };
    if let Err(OutOfRegisters(inst)) = outcome {
        return Err(cx.blame(inst, Error::new("an instruction needs more registers than there are")));
    }
    cx.f.stage = Stage::Allocated;
    if cx.f.block_count() > blocks_before {
        cx.update_flow();
    }
    if let Some(Err(fault)) = checker.map(|checker| checker.check(&cx.f, &registers)) {
        return Err(Error::new(format!("bad register allocation: {fault}")));
    }
    source::after_allocation(cx, &FOLLOWED);
    // Without their marks, the blocks behind calls that can unwind may be empty or alike.
    for &block in &cx.flow.order[1..] {
        if let Some(mark) = cx.f.first(block).filter(|&first| cx.f.opcode(first) == tercet_mir::generic::ENTRY) {
            cx.f.erase(mark);
        }
    }
    Ok(())
}
