//! The memory model: the waits, cache controls and cache bits that orderings and scopes need on each generation.

use std::ops::RangeInclusive;

use tercet_amdgpu_isa::Generation::{self, *};
use tercet_amdgpu_isa::Modifier::{self, Dlc, Glc, Sc1, Scope, Slc};
use tercet_amdgpu_isa::{Encoding, Op, Traits};
use tercet_ir::SyncScope::{self, Block, Device, System};
use tercet_ir::{Flags, Ordering};
use tercet_mir::generic::*;
use tercet_mir::{Inst, Memory, ops};

use self::Event::*;
use super::Selector;
use crate::instruction::{self, Modifiers, opcode};
use crate::passes::waits::Counters;
use crate::pseudo::WAIT;
use crate::space;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Event {
    Load(SyncScope),
    Store(SyncScope),
    Update(SyncScope),
    Release(SyncScope),
    Acquire(SyncScope),
    VolatileLoad,
    VolatileStore,
    StreamingLoad,
    StreamingStore,
}

/// The bits that an access gets. On gfx942, `Glc` is `sc0` and `Slc` is `nt`. On gfx12, `Glc` alone is the
/// hint `NT`, and the rest is said by the scope.
#[rustfmt::skip]
const BITS: &[(Event, RangeInclusive<Generation>, &[Modifier])] = &[
    (Load(Block),    Gfx942..=Gfx11,    &[Glc]),
    (Load(Device),   Gfx942..=Gfx942,   &[Sc1]),
    (Load(Device),   Gfx10_3..=Gfx10_3, &[Glc, Dlc]),
    (Load(Device),   Gfx6..=Gfx11,      &[Glc]),
    (Load(System),   Gfx942..=Gfx942,   &[Glc, Sc1]),
    (Load(System),   Gfx10_3..=Gfx10_3, &[Glc, Dlc]),
    (Load(System),   Gfx6..=Gfx11,      &[Glc]),
    (Store(Block),   Gfx942..=Gfx942,   &[Glc]),
    (Store(Device),  Gfx942..=Gfx942,   &[Sc1]),
    (Store(System),  Gfx942..=Gfx942,   &[Glc, Sc1]),
    (Update(System), Gfx942..=Gfx942,   &[Sc1]),
    (VolatileLoad,   Gfx942..=Gfx942,   &[Glc, Sc1]),
    (VolatileLoad,   Gfx10_3..=Gfx11,   &[Glc, Dlc]),
    (VolatileLoad,   Gfx6..=Gfx90a,     &[Glc]),
    (VolatileStore,  Gfx942..=Gfx942,   &[Glc, Sc1]),
    (VolatileStore,  Gfx11..=Gfx11,     &[Dlc]),
    (StreamingLoad,  Gfx6..=Gfx90a,     &[Glc, Slc]),
    (StreamingLoad,  Gfx942..=Gfx10_3,  &[Slc]),
    (StreamingLoad,  Gfx11..=Gfx11,     &[Slc, Dlc]),
    (StreamingStore, Gfx942..=Gfx942,   &[Slc]),
    (StreamingStore, Gfx11..=Gfx11,     &[Glc, Slc, Dlc]),
    (StreamingStore, Gfx6..=Gfx10_3,    &[Glc, Slc]),
    (StreamingLoad,  Gfx12..=Gfx12,     &[Glc]),
    (StreamingStore, Gfx12..=Gfx12,     &[Glc]),
];

type Control = (&'static [Event], RangeInclusive<Generation>, Op, &'static [Modifier]);

/// The instructions that write caches back before a release, and empty them after an acquire. Every row that fits
/// counts.
#[rustfmt::skip]
const CONTROLS: &[Control] = &[
    (&[Release(System)],                                  Gfx90a..=Gfx90a,  Op::BUFFER_WBL2,        &[]),
    (&[Release(Device)],                                  Gfx942..=Gfx942,  Op::BUFFER_WBL2,        &[Sc1]),
    (&[Release(System)],                                  Gfx942..=Gfx942,  Op::BUFFER_WBL2,        &[Glc, Sc1]),
    (&[Acquire(System)],                                  Gfx90a..=Gfx90a,  Op::BUFFER_INVL2,       &[]),
    (&[Acquire(Device), Acquire(System)],                 Gfx6..=Gfx6,      Op::BUFFER_WBINVL1,     &[]),
    (&[Acquire(Device), Acquire(System)],                 Gfx7..=Gfx90a,    Op::BUFFER_WBINVL1_VOL, &[]),
    (&[Acquire(Device)],                                  Gfx942..=Gfx942,  Op::BUFFER_INV,         &[Sc1]),
    (&[Acquire(System)],                                  Gfx942..=Gfx942,  Op::BUFFER_INV,         &[Glc, Sc1]),
    (&[Acquire(Device), Acquire(System)],                 Gfx10_3..=Gfx11,  Op::BUFFER_GL1_INV,     &[]),
    (&[Acquire(Block), Acquire(Device), Acquire(System)], Gfx10_3..=Gfx11,  Op::BUFFER_GL0_INV,     &[]),
    (&[Release(System)],                                  Gfx12..=Gfx12,    Op::GLOBAL_WB,          &[]),
    (&[Acquire(Block), Acquire(Device), Acquire(System)], Gfx12..=Gfx12,    Op::GLOBAL_INV,         &[]),
];

/// `None` within a wave, whose accesses are in order anyway.
fn scope(memory: Memory) -> Option<SyncScope> {
    match memory.access.scope {
        SyncScope::Thread | SyncScope::Wave => None,
        _ if memory.access.ordering == Ordering::NotAtomic => None,
        // Only the work-group can see its LDS.
        _ if memory.space == space::LOCAL => Some(Block),
        SyncScope::Cluster => Some(Device),
        scope => Some(scope),
    }
}

fn modifiers(generation: Generation, event: Event, bits: &[Modifier]) -> Modifiers {
    let scope = match event {
        _ if generation < Gfx12 => 0,
        StreamingLoad | StreamingStore => 0,
        VolatileLoad | VolatileStore => 3,
        // A work-group may spread over two compute units, so its scope is the shader engine's.
        Load(scope) | Store(scope) | Update(scope) | Release(scope) | Acquire(scope) => match scope {
            Block => 1,
            Device => 2,
            _ => 3,
        },
    };
    bits.iter().map(|&bit| (bit, 1)).chain([(Scope, scope)]).collect()
}

impl Selector<'_> {
    fn control_caches(&mut self, event: Event) {
        let generation = self.subtarget.generation();
        for (_, _, op, bits) in CONTROLS.iter().filter(|row| row.0.contains(&event) && row.1.contains(&generation)) {
            instruction::emit(self.f, opcode(*op, Encoding::Plain), &[], &modifiers(generation, event, bits));
        }
    }

    /// Within a compute unit, vector memory keeps its order by itself.
    fn wait_for_scope(&mut self, scope: SyncScope) {
        let is_one_unit = scope == Block && self.subtarget.generation() < Gfx10_3;
        self.f.emit(WAIT, ops![if is_one_unit { Counters::LDS.0 } else { Counters::ALL.0 }]);
    }

    pub(super) fn release(&mut self, inst: Inst, memory: Memory) {
        let opcode = self.f.opcode(inst);
        let is_volatile_store = opcode == G_STORE && self.f.flags(inst).contains(Flags::VOLATILE);
        let is_load = matches!(opcode, G_LOAD | G_SEXTLOAD);
        if let Some(scope) = scope(memory).filter(|_| memory.access.ordering.releases()) {
            if !is_load {
                self.control_caches(Release(scope));
            }
            self.wait_for_scope(scope);
        } else if is_volatile_store && memory.space != space::LOCAL && self.subtarget.generation() == Gfx12 {
            // A store at the system's scope could overtake the accesses before it.
            self.f.emit(WAIT, ops![Counters::LOADS.0 | Counters::STORES.0]);
        }
    }

    pub(super) fn acquire(&mut self, inst: Inst, memory: Memory) {
        if let Some(scope) =
            scope(memory).filter(|_| memory.access.ordering.acquires() && self.f.opcode(inst) != G_STORE)
        {
            self.wait_for_scope(scope);
            self.control_caches(Acquire(scope));
        } else if self.f.flags(inst).contains(Flags::VOLATILE)
            && !matches!(memory.space, space::LOCAL | space::CONSTANT)
        {
            self.f.emit(WAIT, ops![Counters::LOADS.0 | Counters::STORES.0]);
        }
    }

    pub(super) fn cache_policy(&self, inst: Inst, op: Op) -> Modifiers {
        let (row, flags) = (op.row(), self.f.flags(inst));
        let loads = !row.is(Traits::STORES);
        let event = match self.f.memory(inst).copied().and_then(scope) {
            _ if !row.format.is_vector_memory() => None,
            Some(scope) if row.is(Traits::LOADS | Traits::STORES) => Some(Update(scope)),
            _ if row.is(Traits::LOADS | Traits::STORES) => None,
            _ if flags.contains(Flags::VOLATILE) => Some(if loads { VolatileLoad } else { VolatileStore }),
            Some(scope) => Some(if loads { Load(scope) } else { Store(scope) }),
            None => flags.contains(Flags::NONTEMPORAL).then_some(if loads { StreamingLoad } else { StreamingStore }),
        };
        let (generation, Some(event)) = (self.subtarget.generation(), event) else { return Modifiers::new() };
        let found = BITS.iter().find(|row| row.0 == event && row.1.contains(&generation));
        modifiers(generation, event, found.map_or(&[], |row| row.2))
    }
}
