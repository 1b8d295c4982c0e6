//! Slots, and where values are stored to them.
//!
//! A value is stored either once, after its definition, or wherever it leaves its register without being in its slot.
//! Stores of the second kind are emitted as the need arises, and taken back if the first kind turns out cheaper.

use rustc_hash::FxHashMap;
use tercet_mir::generic::SPILL;
use tercet_mir::{Inst, PhysReg, Reg, Slot, SlotKind, ops};

use crate::liveness::Kind;
use crate::state::Walk;

/// How many slots are tried for reuse before a new one is made.
const SLOTS_TRIED: usize = 32;

#[derive(Default)]
pub(crate) struct Stores {
    /// For each value, its defining instruction (none for a phi) and the register that it starts in.
    definitions: Vec<(Inst, PhysReg)>,
    /// For each value that needs stores, how often they would run.
    cost: FxHashMap<Reg, f32>,
    needing: Vec<Reg>,
    tentative: Vec<(Reg, Inst)>,
    /// Each slot, with the event from which it is free, and the number and the size of its units.
    slots: Vec<(Slot, u32, (u8, u8))>,
    next_tried: usize,
    leftovers: Vec<Inst>,
}

impl Stores {
    pub fn clear(&mut self) {
        self.needing.drain(..).for_each(|reg| _ = self.cost.remove(&reg));
        self.tentative.clear();
        self.slots.clear();
        self.next_tried = 0;
        self.leftovers.clear();
    }

    #[inline]
    pub fn defined(&mut self, reg: Reg, inst: Inst, at: PhysReg) {
        if reg.index() >= self.definitions.len() {
            self.definitions.resize(reg.index() + 64, (Inst::NONE, PhysReg::NONE));
        }
        self.definitions[reg.index()] = (inst, at);
    }

    /// Keeps an instruction that has done its work as a mark for stores, until those are placed.
    pub fn erase_later(&mut self, inst: Inst) {
        self.leftovers.push(inst);
    }
}

impl<const N: usize> Walk<'_, N> {
    pub fn slot(&mut self, reg: Reg) -> Slot {
        let info = self.class(reg).info;
        let (group, stores) = (self.a.affinity.group(&self.a.live, reg), &mut self.a.stores);
        *group.slot.get_or_insert_with(|| {
            let bytes = u64::from(info.unit_bytes) * u64::from(info.units);
            let tries = if self.f.frame.returns_twice { 0 } else { SLOTS_TRIED.min(stores.slots.len()) };
            for _ in 0..tries {
                stores.next_tried = (stores.next_tried + 1) % stores.slots.len();
                let (slot, free_from, shape) = &mut stores.slots[stores.next_tried];
                if *free_from < group.start && *shape == (info.units, info.unit_bytes) {
                    *free_from = group.end;
                    return *slot;
                }
            }
            let slot = self.f.frame.add(SlotKind::Spill, bytes, bytes.trailing_zeros().min(4) as u8);
            stores.slots.push((slot, group.end, (info.units, info.unit_bytes)));
            slot
        })
    }

    /// Whether a value can be behind in its slot: it is no constant, nor a phi that starts there.
    fn needs_stores(&self, reg: Reg) -> bool {
        self.value(reg).kind == Kind::Ordinary && self.a.stores.definitions[reg.index()].1 != PhysReg::NONE
    }

    /// Counts a store that would run this often.
    pub fn count_store(&mut self, reg: Reg, frequency: f32) {
        if self.needs_stores(reg) {
            let definition = self.flow.frequency(self.a.live.events[self.value(reg).start as usize].block);
            let stores = &mut self.a.stores;
            let cost = stores.cost.entry(reg).or_insert_with(|| {
                stores.needing.push(reg);
                0.0
            });
            // Each store counts a little for its size too.
            *cost += frequency + 0.05 * definition;
        }
    }

    /// Stores a value at the cursor, for now.
    pub fn store_here(&mut self, reg: Reg) {
        if self.needs_stores(reg) {
            self.count_store(reg, self.flow.frequency(self.block));
            self.emit_store(reg, self.value(reg).location, true);
        }
    }

    fn emit_store(&mut self, reg: Reg, at: PhysReg, tentative: bool) {
        let (slot, info) = (self.slot(reg), self.class(reg).info);
        for unit in 0..info.units {
            let (register, bytes) = (PhysReg(at.0 + u16::from(unit)), u32::from(info.unit_bytes));
            let store = self.f.emit(SPILL, ops![register, slot, u32::from(unit) * bytes, bytes]);
            self.a.stores.tentative.extend(tentative.then_some((reg, store)));
        }
    }

    /// Once all stores are counted: whether a value is stored where it leaves its register.
    pub fn is_stored_late(&self, reg: Reg) -> bool {
        let definition = || self.flow.frequency(self.a.live.events[self.value(reg).start as usize].block);
        self.a.stores.cost.get(&reg).is_some_and(|&cost| cost < definition())
    }

    /// Stores the values that are best stored after their definitions, and takes back their other stores.
    pub fn place_stores(&mut self) {
        for index in 0..self.a.stores.tentative.len() {
            let (reg, store) = self.a.stores.tentative[index];
            if !self.is_stored_late(reg) {
                self.f.erase(store);
            }
        }
        for index in 0..self.a.stores.needing.len() {
            let reg = self.a.stores.needing[index];
            if !self.is_stored_late(reg) {
                let (inst, at) = self.a.stores.definitions[reg.index()];
                let block = self.a.live.events[self.value(reg).start as usize].block;
                if inst == Inst::NONE {
                    let first = self.f.insts(block).find(|&inst| !self.f.opcode(inst).is_phi());
                    self.f.insert_in(block, first);
                } else {
                    self.f.insert_after(inst);
                }
                self.emit_store(reg, at, false);
            }
        }
        for &inst in &self.a.stores.leftovers {
            self.f.unlink(inst);
        }
    }
}
