//! The text of loads, stores, atomics and fences, whose qualifiers come from their memory operands.

use tercet_ir::{Access, Flags, Ordering, RmwOp, SyncScope};
use tercet_mir::{Inst, Memory, Opcode, Operand};

use super::text::Writer;
use crate::instructions::{ATOM, ATOMIC_OPERATIONS, FENCE, LD_SIGNED, ST};
use crate::space;
use crate::subtarget::{ATOMIC_SCOPES, HOPPER, MEMORY_MODEL, Subtarget};

pub fn scope_modifier(subtarget: &Subtarget, scope: SyncScope) -> &'static str {
    match scope {
        SyncScope::Thread | SyncScope::Wave | SyncScope::Block => ".cta",
        SyncScope::Cluster if subtarget.has(HOPPER) => ".cluster",
        SyncScope::Cluster | SyncScope::Device => ".gpu",
        SyncScope::System => ".sys",
    }
}

pub fn ordering_modifier(ordering: Ordering) -> &'static str {
    match ordering {
        Ordering::Acquire => ".acquire",
        Ordering::Release => ".release",
        Ordering::AcqRel => ".acq_rel",
        _ => ".relaxed",
    }
}

impl Writer<'_> {
    pub fn access(&mut self, inst: Inst, opcode: Opcode) {
        let Some(&memory) = self.f.memory(inst) else { return };
        match opcode {
            FENCE => self.fence(memory.access),
            ATOM => self.atomic(inst, memory),
            _ => self.transfer(inst, opcode, memory),
        }
        self.put(";\n");
    }

    fn scope(&mut self, scope: SyncScope) {
        self.put(scope_modifier(&self.target.subtarget, scope));
    }

    fn semantics(&mut self, access: Access) {
        self.put(ordering_modifier(access.ordering));
        self.scope(access.scope);
    }

    fn fence(&mut self, access: Access) {
        if self.target.subtarget.has(MEMORY_MODEL) {
            self.put(if access.ordering == Ordering::SeqCst { "\tfence.sc" } else { "\tfence.acq_rel" });
            return self.scope(access.scope);
        }
        self.put("\tmembar");
        match access.scope {
            SyncScope::Cluster | SyncScope::Device => self.put(".gl"),
            scope => self.scope(scope),
        }
    }

    fn address(&mut self, operands: &[Operand]) {
        let [.., base, offset] = *operands else { return };
        self.put("[");
        match base {
            Operand::Imm(_) => self.parameter(base),
            _ => self.operand(base),
        }
        self.offset(offset.imm().into());
        self.put("]");
    }

    fn atomic(&mut self, inst: Inst, memory: Memory) {
        let operands = self.f.operands(inst);
        let [result, ref values @ .., row, _, _] = *operands else { return };
        self.put("\tatom");
        if self.target.subtarget.has(MEMORY_MODEL) {
            self.semantics(memory.access);
        } else if self.target.subtarget.has(ATOMIC_SCOPES) {
            self.scope(memory.access.scope);
        }
        self.put(space::suffix(memory.space).unwrap_or_default());
        let (operation, template) = ATOMIC_OPERATIONS[row.imm() as usize];
        if operation == Some(RmwOp::FAdd) {
            self.put(if memory.bytes == 2 { ".add.noftz" } else { ".add" });
        }
        self.fill(template.as_bytes(), operands);
        self.fill(b" $0, ", &[result]);
        self.address(operands);
        values.iter().for_each(|&value| self.fill(b", $0", &[value]));
    }

    fn values(&mut self, values: &[Operand]) {
        if let [only] = *values {
            return self.operand(only);
        }
        for (index, &value) in values.iter().enumerate() {
            self.put(if index == 0 { "{" } else { ", " });
            self.operand(value);
        }
        self.put("}");
    }

    fn transfer(&mut self, inst: Inst, opcode: Opcode, memory: Memory) {
        let operands = self.f.operands(inst);
        let values = &operands[..operands.len() - 2];
        self.put(if opcode == ST { "\tst" } else { "\tld" });
        if self.f.is_ordered(inst) && space::is_contended(memory.space) {
            match memory.access.ordering != Ordering::NotAtomic && self.target.subtarget.has(MEMORY_MODEL) {
                true => self.semantics(memory.access),
                false => self.put(".volatile"),
            }
        }
        self.put(space::suffix(memory.space).unwrap_or_default());
        if opcode != ST && self.f.flags(inst).contains(Flags::INVARIANT) {
            self.put(".nc");
        }
        self.put(["", "", ".v2", "", ".v4"][values.len()]);
        self.put(if opcode == LD_SIGNED { ".s" } else { ".u" });
        self.number(i64::from(memory.bytes * 8) / values.len() as i64);
        self.put(" ");
        if opcode == ST {
            self.address(operands);
            self.put(", ");
            self.values(values);
        } else {
            self.values(values);
            self.put(", ");
            self.address(operands);
        }
    }
}
