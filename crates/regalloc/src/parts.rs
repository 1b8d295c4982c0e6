//! Steers the parts of a tuple into neighbouring registers, so that its `REG_SEQUENCE` needs no move.

use tercet_mir::{PhysReg, Reg};

use crate::RegSet;
use crate::state::Walk;

impl<const N: usize> Walk<'_, N> {
    /// The tuple that a value goes into as its last use.
    #[inline]
    fn tuple_of(&self, reg: Reg) -> Option<Reg> {
        let value = self.value(reg);
        let end = || self.value(value.tuple).start;
        (value.tuple != Reg::NONE && value.end <= end() && self.now <= end()).then_some(value.tuple)
    }

    /// The parts that are steered towards a tuple which is still to be made.
    fn parts_of(&self, tuple: Reg) -> impl Iterator<Item = Reg> {
        let parts = self.f.operands(self.f.defining_inst(tuple)).iter().filter_map(|operand| operand.used());
        parts.map(|part| self.value(part).alias).filter(move |&part| self.tuple_of(part) == Some(tuple))
    }

    /// Where a tuple would start if the parts that are in registers stayed there.
    fn begun_at(&self, tuple: Reg) -> Option<PhysReg> {
        let placed = self.parts_of(tuple).map(|part| self.value(part)).filter(|part| part.location != PhysReg::NONE);
        let mut starts = placed.filter_map(|part| part.location.0.checked_sub(part.unit.into())).map(PhysReg);
        starts.find(|&start| self.class(tuple).starts.contains(start))
    }

    /// Whether the registers from `start` on will be free by the time that each part needs its own.
    fn has_room(&self, tuple: Reg, start: PhysReg) -> bool {
        let free_by = |at: PhysReg, time: u32| !self.occupied.contains(at) || self.value(self.holder(at)).end <= time;
        let made = self.value(tuple).start;
        self.span(tuple, start).iter().all(|at| free_by(at, made))
            && self.parts_of(tuple).all(|part| {
                let value = self.value(part);
                self.span(part, PhysReg(start.0 + u16::from(value.unit))).iter().all(|at| free_by(at, value.start))
            })
    }

    /// One of `free` from which a value need not move to become part of its tuple.
    #[inline]
    pub fn place_in_tuple(&self, reg: Reg, free: RegSet<N>) -> Option<PhysReg> {
        self.tuple_of(reg).and_then(|tuple| self.place_in(tuple, self.value(reg).unit.into(), free))
    }

    fn place_in(&self, tuple: Reg, unit: u16, free: RegSet<N>) -> Option<PhysReg> {
        let own = |start: PhysReg| PhysReg(start.0 + unit);
        if let Some(at) = self.begun_at(tuple).map(own).filter(|&at| free.contains(at)) {
            return Some(at);
        }
        let outer = self.tuple_of(tuple).map(|outer| (outer, u16::from(self.value(tuple).unit)));
        if let Some(at) = outer.and_then(|(outer, first)| self.place_in(outer, first + unit, free)) {
            return Some(at);
        }
        let (value, class) = (self.value(tuple), self.class(tuple));
        let home = self.a.affinity.aimed_at(&self.a.live, tuple).map_or(PhysReg::NONE, |group| group.home);
        let usual = if value.crossing > 0.0 { class.safe } else { class.unsaved };
        let unclaimed = |start: &PhysReg| !self.span(tuple, *start).meets(self.awaited | self.reserved);
        let wishes = [home, value.hint].into_iter().filter(|&start| class.starts.contains(start));
        let mut starts = wishes.chain(usual.iter().filter(unclaimed));
        starts.find(|&start| free.contains(own(start)) && self.has_room(tuple, start)).map(own)
    }

    /// Keeps other values out of the way of the parts that are to follow this one.
    #[inline]
    pub fn await_siblings(&mut self, reg: Reg, at: PhysReg) {
        if let Some(tuple) = self.tuple_of(reg)
            && let Some(start) = at.0.checked_sub(self.value(reg).unit.into())
            && self.class(tuple).starts.contains(PhysReg(start))
        {
            self.awaited |= self.span(tuple, PhysReg(start));
            // A value that only becomes a part later is not among the tuple's operands, so it leaves word of its place.
            if self.value(reg).heir != reg && self.value(tuple).hint == PhysReg::NONE {
                self.a.live.values[tuple.index()].hint = PhysReg(start);
            }
        }
    }
}
