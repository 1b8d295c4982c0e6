//! Decides which values stay in registers around a loop.
//!
//! A value earns its register if the loop reads it more often than the loop runs short of registers without it.
//! The same sum, over the registers that survive calls, decides which values get those.

use tercet_mir::{Loop, PhysReg, Reg};

use crate::RegSet;
use crate::liveness::Action;
use crate::merge::Candidate;
use crate::registers::MAX_BANKS;
use crate::state::Walk;

/// Only so many of a loop's blocks and of a value's uses are looked at.
const BLOCKS_SEEN: usize = 4096;
const USES_SEEN: usize = 48;
/// What a register is worth, for each turn, to a value that the loop does not read: a store and a reload outside it.
const IDLE_WEIGHT: f32 = 0.02;
/// How often in a turn a value must be read to be worth loading before the loop, which may turn only a few times.
const LOAD_WEIGHT: f32 = 0.25;
const LEVELS: usize = 40;

/// The most registers that are live in a block, and across its calls, for each bank.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pressure {
    known: bool,
    peak: [u16; MAX_BANKS],
    across: [u16; MAX_BANKS],
}

/// For each number of registers, how often in one turn the loop's own values need more than that.
struct Demand([f32; LEVELS]);

impl Demand {
    fn add(&mut self, needed: i32, frequency: f32) {
        if needed > 0 {
            self.0[(needed as usize - 1).min(LEVELS - 1)] += frequency;
        }
    }

    fn beyond(&self, available: i32) -> f32 {
        self.0[(available.max(0) as usize).min(LEVELS)..].iter().sum()
    }
}

impl<const N: usize> Walk<'_, N> {
    pub fn enter_loop(&mut self, body: &Loop, candidates: &mut [Candidate]) {
        let end = self.a.live.blocks[self.flow.order[body.end as usize - 1].index()].end;
        for candidate in candidates.iter_mut() {
            candidate.weight = self.weight_in_loop(candidate, end);
        }
        candidates.sort_unstable_by(|a, b| b.weight.total_cmp(&a.weight).then(a.value.cmp(&b.value)));
        for bank in 0..MAX_BANKS {
            self.seat_bank(body, bank, candidates);
        }
        for candidate in candidates.iter() {
            let at = self.value(candidate.value).location;
            if at != PhysReg::NONE {
                let group = self.a.affinity.group(&self.a.live, candidate.value);
                let outer = std::mem::take(&mut group.settled_until);
                if candidate.weight > IDLE_WEIGHT || outer <= self.now {
                    self.settle(candidate.value, at);
                }
                self.a.affinity.group(&self.a.live, candidate.value).settled_until = end.max(outer);
            }
        }
    }

    fn weight_in_loop(&self, candidate: &Candidate, end: u32) -> f32 {
        let (live, reg) = (&self.a.live, candidate.value);
        let mut reads = 0.0;
        let mut at = self.value(reg).cursor;
        for _ in 0..USES_SEEN {
            let Some(event) = live.events.get(at as usize).filter(|_| at < end) else { break };
            if event.action == Action::Use || !candidate.is_phi {
                reads += self.flow.frequency(event.block);
            }
            at = event.next;
        }
        if at < end {
            // The rest are taken to be as dense as those seen.
            reads *= (end - self.now) as f32 / (at - self.now).max(1) as f32;
        }
        if candidate.is_phi {
            reads = reads.max(self.a.affinity.find(live, reg).map_or(0.0, |group| group.activity));
        }
        let idle = if candidate.support > 0.5 { IDLE_WEIGHT } else { -LOAD_WEIGHT };
        (reads / self.flow.frequency(self.block)).min(8.0) + idle
    }

    fn crosses_calls(&self, candidate: &Candidate) -> bool {
        !candidate.is_phi
            || self.a.affinity.find(&self.a.live, candidate.value).is_some_and(|group| group.crossing > 0.0)
    }

    fn seat_bank(&mut self, body: &Loop, bank: usize, candidates: &[Candidate]) {
        let in_bank = |walk: &Self, reg: Reg| usize::from(walk.class(reg).info.bank) == bank;
        let units = |walk: &Self, reg: Reg| i32::from(walk.class(reg).info.units);
        let own = || candidates.iter().filter(|candidate| in_bank(self, candidate.value));
        let through: i32 = own().map(|candidate| units(self, candidate.value)).sum();
        let crossing: i32 = own().filter(|c| self.crosses_calls(c)).map(|c| units(self, c.value)).sum();
        if through == 0 {
            return;
        }
        let (mut demand, mut safe_demand, mut call_rate) = (Demand([0.0; LEVELS]), Demand([0.0; LEVELS]), 0.0);
        let per_turn = 1.0 / self.flow.frequency(body.header);
        for position in (body.start..body.end).take(BLOCKS_SEEN) {
            let block = self.flow.order[position as usize];
            let (pressure, frequency) = (self.pressure(position), (self.flow.frequency(block) * per_turn).min(1.0));
            // Two more, for reloading the values that get no register.
            demand.add((i32::from(pressure.peak[bank]) - through).max(2), frequency);
            if self.a.live.blocks[block.index()].calls > 0 {
                safe_demand.add(i32::from(pressure.across[bank]) - crossing, frequency);
                call_rate += frequency;
            }
        }
        let allocatable = self.registers.banks[bank].allocatable;
        let mut room = allocatable.len() as i32;
        let mut safe_room = (allocatable - self.registers.clobbers[0].wholly).len() as i32;
        let mut seats = smallvec::SmallVec::<[(&Candidate, RegSet<N>); 32]>::new();
        for candidate in candidates.iter().filter(|candidate| in_bank(self, candidate.value)) {
            let (class, size) = (self.class(candidate.value), units(self, candidate.value));
            if size > room || candidate.weight <= demand.beyond(room - size) {
                continue;
            }
            let wanted = if call_rate == 0.0 || !self.crosses_calls(candidate) {
                class.starts
            } else if size <= safe_room
                && candidate.weight > safe_demand.beyond(safe_room - size)
                && !class.safe.is_empty()
            {
                safe_room -= size;
                class.safe
            } else if candidate.weight > call_rate + 0.1 && call_rate < 0.7 {
                class.starts - class.safe
            } else {
                continue;
            };
            room -= size;
            seats.push((candidate, wanted));
        }
        seats.retain(|&mut (candidate, wanted)| {
            let stays = (self.free_starts(candidate.value, RegSet::EMPTY) & wanted).contains(candidate.at);
            if stays {
                self.place(candidate.value, candidate.at, !candidate.dirty);
            }
            !stays
        });
        for (candidate, wanted) in seats {
            let free = self.free_starts(candidate.value, RegSet::EMPTY);
            if let Some(at) = self.best_of(candidate.value, free.prefer(wanted)) {
                self.place(candidate.value, at, !candidate.dirty);
            }
        }
    }

    fn pressure(&mut self, position: u32) -> Pressure {
        self.a.pressure.resize(self.flow.order.len(), Pressure::default());
        if self.a.pressure[position as usize].known {
            return self.a.pressure[position as usize];
        }
        let (live, block) = (&self.a.live, self.flow.order[position as usize]);
        let size = |reg: Reg| (usize::from(self.class(reg).info.bank), u16::from(self.class(reg).info.units));
        let mut now = [0u16; MAX_BANKS];
        for (bank, units) in live.live_in(block).iter().map(|&reg| size(reg)) {
            now[bank] = now[bank].saturating_add(units);
        }
        let mut pressure = Pressure { known: true, peak: now, across: [0; MAX_BANKS] };
        let facts = &live.blocks[block.index()];
        for event in &live.events[facts.start as usize + 1..facts.end as usize] {
            if event.action == Action::Call {
                pressure.across = std::array::from_fn(|bank| pressure.across[bank].max(now[bank]));
                continue;
            }
            let (bank, units) = size(event.value);
            if event.action == Action::Def {
                now[bank] = now[bank].saturating_add(units);
                pressure.peak[bank] = pressure.peak[bank].max(now[bank]);
            }
            if event.last {
                now[bank] = now[bank].saturating_sub(units);
            }
        }
        self.a.pressure[position as usize] = pressure;
        pressure
    }
}
