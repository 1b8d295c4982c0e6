//! Picks a register for a value, and the values to evict when none is free.

use tercet_mir::{PhysReg, Reg};

use crate::RegSet;
use crate::liveness::{Action, Kind};
use crate::state::Walk;

/// A callee-saved register is worth its save and restore if the value crosses calls at least this often for each
/// time that the frame is made. It is low because spills around many rare calls make much code.
const WORTH_SAVING: f32 = 0.05;
/// How many of a value's next uses its priority looks at.
const USES_AHEAD: usize = 6;

impl<const N: usize> Walk<'_, N> {
    /// Where a value could start, outside `avoid`, without disturbing another.
    #[inline]
    pub fn free_starts(&self, reg: Reg, avoid: RegSet<N>) -> RegSet<N> {
        let class = self.class(reg);
        let taken = self.occupied | avoid;
        if class.info.units == 1 {
            return class.starts - taken;
        }
        let allocatable = self.registers.banks[usize::from(class.info.bank)].allocatable;
        (allocatable - taken).run_starts(class.info.units) & class.starts
    }

    /// Those of `starts` that keep a value across calls and are worth their cost.
    #[inline]
    pub fn worthwhile_safe(&self, reg: Reg, starts: RegSet<N>, crossing: f32) -> RegSet<N> {
        let safe = starts & self.class(reg).safe;
        if !self.in_frame {
            RegSet::EMPTY
        } else if crossing >= WORTH_SAVING * self.flow.frequency(self.frame_block) {
            safe
        } else {
            safe & self.touched
        }
    }

    /// The best of some free registers for a value.
    #[inline]
    pub fn best_of(&self, reg: Reg, free: RegSet<N>) -> Option<PhysReg> {
        let value = self.value(reg);
        let (mut hint, mut crossing) = (value.hint, value.crossing);
        if let Some(group) = self.a.affinity.aimed_at(&self.a.live, reg) {
            let unfit = crossing >= self.flow.frequency(self.block) && !self.class(reg).safe.contains(group.home);
            let unsaved = !self.in_frame && self.registers.callee_saved.contains(group.home);
            if free.contains(group.home) && !unsaved && !(unfit && free.meets(self.class(reg).safe)) {
                return Some(group.home);
            }
            if group.home == PhysReg::NONE {
                (hint, crossing) = (if hint == PhysReg::NONE { group.hint } else { hint }, group.crossing);
            }
        }
        if crossing > 0.0 {
            let safe = self.worthwhile_safe(reg, free, crossing);
            if !safe.is_empty() {
                return safe.shun(self.reserved).prefer(self.touched).first();
            }
        }
        if free.contains(hint) {
            return Some(hint);
        }
        if let Some(at) = self.place_in_tuple(reg, free) {
            return Some(at);
        }
        if let Some((_, at)) = self
            .a
            .favourite
            .filter(|&(class, at)| class.0 == value.class && !value.global && !value.in_phi && free.contains(at))
        {
            return Some(at);
        }
        let cheap = free.prefer(self.class(reg).unsaved).prefer(self.touched | self.registers.clobbers[0].wholly);
        cheap.shun(self.reserved | self.awaited).shun(self.registers.contested).shun(self.cached).first()
    }

    /// Finds registers outside `locked` for a value, and frees them if it must. Values that are moved away go outside
    /// `busy` too. Code goes at the cursor.
    #[inline]
    pub fn choose(&mut self, reg: Reg, locked: RegSet<N>, busy: RegSet<N>) -> PhysReg {
        match self.best_of(reg, self.free_starts(reg, locked)) {
            Some(at) => at,
            None => self.make_room(reg, locked, busy),
        }
    }

    /// Makes a register the one that a value's group goes back to.
    #[inline]
    pub fn settle(&mut self, reg: Reg, at: PhysReg) {
        let group = self.a.affinity.group(&self.a.live, reg);
        if group.settled_until <= self.now {
            group.home = at;
            let (end, until) = (group.end, &mut self.a.reserved_until[usize::from(at.0)]);
            *until = if self.reserved.contains(at) { end.max(*until) } else { end };
            let until = *until;
            for at in self.span(reg, at).iter() {
                self.a.reserved_until[usize::from(at.0)] = until;
                self.reserved |= RegSet::one(at);
            }
        }
    }

    /// The place for a value, outside `locked`, whose present holders are needed least.
    pub fn cheapest_window(&self, reg: Reg, locked: RegSet<N>) -> Option<PhysReg> {
        let cost =
            |at: PhysReg| (self.span(reg, at) & self.occupied).iter().map(|at| self.priority(self.holder(at))).sum();
        let costs = self.windows(reg, locked).map(|at| (cost(at), at));
        costs.min_by(|a: &(f32, _), b| a.0.total_cmp(&b.0)).map(|cheapest| cheapest.1)
    }

    /// The places for a value that keep clear of `locked`, whether they are free or not.
    pub fn windows(&self, reg: Reg, locked: RegSet<N>) -> impl Iterator<Item = PhysReg> {
        self.class(reg).starts.iter().filter(move |&at| !self.span(reg, at).meets(locked))
    }

    /// Evicts whatever keeps a value from a place.
    pub fn clear_window(&mut self, reg: Reg, at: PhysReg) {
        while let Some(taken) = (self.span(reg, at) & self.occupied).first() {
            self.evict(self.holder(taken));
        }
    }

    #[cold]
    fn make_room(&mut self, reg: Reg, locked: RegSet<N>, busy: RegSet<N>) -> PhysReg {
        let Some(at) = self.cheapest_window(reg, locked) else {
            self.failure = self.failure.or(self.f.cursor().1);
            return self.class(reg).starts.first().unwrap_or(PhysReg(0));
        };
        let window = self.span(reg, at);
        while let Some(taken) = (window & self.occupied).first() {
            let other = self.holder(taken);
            match self.best_of(other, self.free_starts(other, window | locked | busy)) {
                Some(elsewhere) => {
                    self.relocate(other, elsewhere);
                    self.emit_copy();
                }
                None => self.evict(other),
            }
        }
        at
    }

    /// What is lost by taking a value out of its register: more if it is likely to be needed, and soon.
    pub fn priority(&self, reg: Reg) -> f32 {
        let (live, value) = (&self.a.live, self.value(reg));
        let here = self.flow.frequency(self.block);
        let mut best = 0.0f32;
        let (mut at, mut likelihood) = (value.cursor, 0.0);
        for _ in 0..USES_AHEAD {
            let Some(event) = live.events.get(at as usize) else { break };
            let share = if event.action == Action::PhiUse { 0.5 } else { 1.0 };
            likelihood = (likelihood + share * self.flow.frequency(event.block) / here).min(1.0);
            best = best.max(likelihood / (at.saturating_sub(self.now) + 16) as f32);
            if likelihood == 1.0 {
                break;
            }
            at = event.next;
        }
        // What the loop's header expects in a register is needed by the end of the loop.
        if let Some(group) = self.a.affinity.find(live, reg).filter(|group| group.settled_until > self.now) {
            best = best.max(1.0 / (group.settled_until - self.now + 32) as f32);
        }
        match value.kind {
            Kind::Constant => 0.5 * best,
            _ if self.clean.contains(value.location) => 0.7 * best,
            _ => best,
        }
    }

    /// Takes a live value out of its register. Its store goes at the cursor.
    pub fn evict(&mut self, reg: Reg) {
        assert!(self.value(reg).location != PhysReg::NONE, "only a value in a register is evicted");
        if !self.clean.contains(self.value(reg).location) {
            self.store_here(reg);
        }
        self.release(reg);
    }

    /// Moves a value to free registers, as part of the pending parallel copy.
    pub fn relocate(&mut self, reg: Reg, to: PhysReg) {
        let clean = self.clean.contains(self.value(reg).location);
        self.plan_load(reg, to);
        self.release(reg);
        self.place(reg, to, clean);
    }
}
