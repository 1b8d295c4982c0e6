//! Loads, stores, atomics, fences and addresses.

use tercet_codegen::unsupported;
use tercet_ir::{Access, Flags, IntPredicate, Ordering, Result, RmwOp, SyncScope};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Memory, Opcode, Operand, Reg, ops};
use tercet_object::Target;

use super::Selector;
use crate::abi::LONGEST_CHAIN;
use crate::instructions::*;
use crate::space::{self, CLUSTER, GENERIC, GLOBAL, LOCAL, PARAM};
use crate::subtarget::{DYNAMIC_STACK, HOPPER, MEMORY_MODEL, PARAMETER_WINDOW, READ_ONLY_CACHE};

/// As much of an ordering as an access can ask for itself.
pub fn own_ordering(ordering: Ordering, reads: bool, writes: bool) -> Ordering {
    match (reads && ordering.acquires(), writes && ordering.releases()) {
        (true, true) => Ordering::AcqRel,
        (true, false) => Ordering::Acquire,
        (false, true) => Ordering::Release,
        (false, false) => Ordering::Monotonic,
    }
}

impl Selector<'_> {
    pub(super) fn memory(&mut self, inst: Inst, opcode: Opcode) -> Result<()> {
        match (opcode, self.f.memory(inst).copied()) {
            (G_ADDRSPACE_CAST, _) => self.cast_space(inst),
            (G_DYN_STACKALLOC | G_STACKSAVE | G_STACKRESTORE, _) => self.move_stack(inst, opcode),
            (G_FENCE, Some(memory)) => {
                match memory.access.scope {
                    SyncScope::Thread => self.f.erase(inst),
                    _ => self.f.set_opcode(inst, FENCE),
                }
                Ok(())
            }
            (G_LOAD | G_SEXTLOAD | G_STORE | G_ATOMICRMW | G_ATOMIC_CMPXCHG, Some(memory)) => {
                self.access(inst, opcode, memory)
            }
            _ => self.refuse(inst),
        }
    }

    fn check_space(&self, space: u32) -> Result<()> {
        match space {
            CLUSTER => self.subtarget.require(HOPPER, "address space 7"),
            _ if space::suffix(space).is_none() => unsupported(format_args!("address space {space}")),
            _ => Ok(()),
        }
    }

    fn cast_space(&mut self, inst: Inst) -> Result<()> {
        let [from, to] = [2, 3].map(|index| self.f.operand(inst, index).imm() as u32);
        self.check_space(from).and(self.check_space(to))?;
        if (from, to, self.kernel) == (PARAM, GENERIC, true) {
            self.subtarget.require(PARAMETER_WINDOW, "the address of a parameter")?;
        } else if from == PARAM || to == PARAM || !space::may_overlap(from, to) {
            return unsupported(format_args!("an addrspacecast from address space {from} to {to}"));
        }
        let mut address = self.in_register(self.f.reg(inst, 1));
        if to == GENERIC {
            self.rewrite(inst, TO_GENERIC, ops![address, from]);
            return Ok(());
        }
        if from != GENERIC {
            address = self.f.build(TO_GENERIC, self.f.ty(address), ops![address, from]);
        }
        self.rewrite(inst, FROM_GENERIC, ops![address, to]);
        Ok(())
    }

    fn move_stack(&mut self, inst: Inst, opcode: Opcode) -> Result<()> {
        self.subtarget.require(DYNAMIC_STACK, "an alloca of unknown size, or saving the stack,")?;
        let pointer = self.subtarget.pointer;
        let local = match opcode {
            G_STACKRESTORE => {
                let generic = self.in_register(self.f.reg(inst, 0));
                let local = self.f.build(FROM_GENERIC, pointer, ops![generic, LOCAL]);
                self.f.replace(inst, STACKRESTORE, ops![local]);
                return Ok(());
            }
            G_STACKSAVE => self.f.build(STACKSAVE, pointer, ops![]),
            _ => match self.f.operand(inst, 2).imm() {
                align @ ..24 => self.f.build(ALLOCA, pointer, ops![self.f.reg(inst, 1), 1 << align.max(3)]),
                _ => return unsupported("an alloca with an alignment above 8 MiB"),
            },
        };
        self.rewrite(inst, TO_GENERIC, ops![local, LOCAL]);
        Ok(())
    }

    /// An address as a base and an offset.
    fn address(&mut self, mut base: Reg, space: u32) -> [Operand; 2] {
        let mut offset = 0i32;
        for _ in 0..2 * LONGEST_CHAIN {
            let (inner, step) = match self.f.producer(base) {
                (COPY, copy) => (self.f.reg(copy, 1), Some(0)),
                (G_PTR_ADD | G_ADD, sum) => (self.f.reg(sum, 1), self.f.constant_value(self.f.reg(sum, 2))),
                _ => break,
            };
            let Some(total) = step.and_then(|step| offset.checked_add(step.try_into().ok()?)) else { break };
            (base, offset) = (inner, total);
        }
        let base = match self.f.producer(base) {
            (PARAMETER | SYMBOL, name) if space != GENERIC => self.f.operand(name, 1),
            (G_GLOBAL_VALUE, name) if space != GENERIC && self.space_of(self.f.operand(name, 1)) == Some(space) => {
                self.f.operand(name, 1)
            }
            (LOCAL_INDEX, slot) => self.frame.address_here(self.f, slot).into(),
            _ => self.in_register(base).into(),
        };
        [base, offset.into()]
    }

    fn space_of(&self, symbol: Operand) -> Option<u32> {
        match self.f.symbol(symbol)?.target {
            Target::Symbol(index) => Some(self.module.globals[index as usize].address_space),
            _ => None,
        }
    }

    fn access(&mut self, inst: Inst, opcode: Opcode, memory: Memory) -> Result<()> {
        self.check_space(memory.space)?;
        let is_load = matches!(opcode, G_LOAD | G_SEXTLOAD);
        if memory.space == space::CONSTANT && !is_load {
            return unsupported("a store to constant memory");
        }
        if memory.space == LOCAL && !is_load && opcode != G_STORE {
            return self.update_privately(inst, memory);
        }
        let is_cached = memory.space == GLOBAL && !self.f.is_ordered(inst) && self.subtarget.has(READ_ONLY_CACHE);
        if !is_cached {
            self.f.set_flags(inst, self.f.flags(inst) - Flags::INVARIANT);
        }
        if memory.access.ordering != Ordering::NotAtomic {
            self.order(inst, opcode, memory);
        }
        let (first, [base, offset]) = (self.f.operand(inst, 0), self.address(self.f.reg(inst, 1), memory.space));
        let operation = |wanted| ATOMIC_OPERATIONS.iter().position(|row| row.0 == wanted).map(|index| index as u32);
        match opcode {
            G_LOAD => self.f.replace(inst, LD, &[first, base, offset]),
            G_SEXTLOAD => self.f.replace(inst, LD_SIGNED, &[first, base, offset]),
            G_STORE => {
                let value = self.in_register(first.reg());
                self.f.replace(inst, ST, ops![value, base, offset]);
            }
            _ => {
                let is_update = opcode == G_ATOMICRMW;
                let (value, last) = (self.f.operand(inst, 2), self.f.operand(inst, 3));
                let Some(row) = operation(is_update.then(|| RmwOp::ALL[last.imm() as usize])) else {
                    return self.refuse(inst);
                };
                match is_update {
                    true => self.f.replace(inst, ATOM, ops![first, value, row, base, offset]),
                    false => self.f.replace(inst, ATOM, ops![first, value, last, row, base, offset]),
                }
            }
        }
        Ok(())
    }

    /// Puts fences around an atomic access for whatever order it cannot ask for itself.
    fn order(&mut self, inst: Inst, opcode: Opcode, memory: Memory) {
        let Access { ordering, scope, .. } = memory.access;
        let (reads, writes) = (opcode != G_STORE, !matches!(opcode, G_LOAD | G_SEXTLOAD));
        let fence = |selector: &mut Self| {
            let fence = selector.f.emit(FENCE, &[]);
            selector.f.set_memory(fence, memory);
        };
        let own = if scope == SyncScope::Thread || !space::is_contended(memory.space) {
            Ordering::Monotonic
        } else if self.subtarget.has(MEMORY_MODEL) {
            if ordering == Ordering::SeqCst {
                fence(self);
            }
            own_ordering(ordering, reads, writes)
        } else {
            if ordering.releases() {
                fence(self);
            }
            if reads && ordering.acquires() {
                self.f.insert_after(inst);
                fence(self);
                self.f.insert_before(inst);
            }
            Ordering::Monotonic
        };
        self.f.set_memory(inst, Memory { access: Access { ordering: own, ..memory.access }, ..memory });
    }

    /// `atom` cannot reach the local space, and need not: no other thread can.
    fn update_privately(&mut self, inst: Inst, memory: Memory) -> Result<()> {
        let memory = Memory { access: Access { align: memory.access.align, ..Access::default() }, ..memory };
        let (address, value) = (self.f.reg(inst, 1), self.f.reg(inst, 2));
        let old = self.f.load(self.f.ty(value), address, memory);
        let new = if self.f.opcode(inst) == G_ATOMIC_CMPXCHG {
            let equal = self.f.compare(IntPredicate::Eq, old, value);
            self.f.select(equal, self.f.reg(inst, 3), old)
        } else {
            let operation = RmwOp::ALL[self.f.operand(inst, 3).imm() as usize];
            let Some(new) = tercet_codegen::updated_value(self.f, operation, old, value) else {
                return self.refuse(inst);
            };
            new
        };
        self.f.store(new, address, memory);
        self.rewrite(inst, MOV, ops![old]);
        Ok(())
    }
}
