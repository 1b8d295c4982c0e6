//! Gathers each phi and its inputs into a group, the busiest edges first, as far as their live ranges do not overlap.
//! The members of a group want one register, and share one slot.

use tercet_mir::{Flow, Function, PhysReg, Reg, Slot};

use crate::liveness::{Action, Kind, Liveness};
use crate::ranges::Ranges;

/// Two groups that both have more segments than this stay apart, which bounds the work.
const LARGEST_JOIN: usize = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Group {
    /// The register that its members go back to.
    pub home: PhysReg,
    pub hint: PhysReg,
    /// Until this event, the home is that of a phi at the head of a loop, and stays.
    pub settled_until: u32,
    pub slot: Option<Slot>,
    pub crossing: f32,
    /// How often its members are defined and read, phis aside.
    pub activity: f32,
    pub start: u32,
    pub end: u32,
}

#[derive(Default)]
pub(crate) struct Affinity {
    /// For each leader, an index into `groups`; others get one when they first need it.
    index: Vec<u32>,
    groups: Vec<Group>,
    ranges: Vec<Ranges>,
    wishes: Vec<(f32, Reg, Reg)>,
}

impl Affinity {
    /// The group of a value, if it has phi partners or has needed one.
    #[inline]
    pub fn find(&self, live: &Liveness, reg: Reg) -> Option<&Group> {
        self.groups.get(self.index[live.values[reg.index()].leader.index()] as usize)
    }

    /// The group whose register a value should take: its own, or that of the value which it is updated into.
    #[inline]
    pub fn aimed_at(&self, live: &Liveness, reg: Reg) -> Option<&Group> {
        let heir = live.values[reg.index()].heir;
        self.find(live, reg).or_else(|| (heir != reg).then(|| self.find(live, heir)).flatten())
    }

    #[inline]
    pub fn group(&mut self, live: &Liveness, reg: Reg) -> &mut Group {
        let value = &live.values[reg.index()];
        let index = &mut self.index[value.leader.index()];
        if *index == u32::MAX {
            *index = self.groups.len() as u32;
            self.groups.push(Group {
                home: PhysReg::NONE,
                hint: value.hint,
                settled_until: 0,
                slot: None,
                crossing: value.crossing,
                activity: 0.0,
                start: value.start,
                end: value.end,
            });
        }
        &mut self.groups[*index as usize]
    }

    pub fn compute(&mut self, f: &Function, live: &mut Liveness, flow: &Flow) {
        tercet_mir::refill(&mut self.index, live.values.len(), u32::MAX);
        self.groups.clear();
        if live.segment_lists.is_empty() {
            return;
        }
        self.start_groups(live, flow);
        // A call that returns twice finds values in their slots that seemed to be dead.
        if f.frame.returns_twice {
            return;
        }
        self.wishes.clear();
        for &block in flow.order.iter().filter(|&&block| !live.phis(block).is_empty()) {
            for (index, &edge) in flow.predecessors(block).iter().enumerate() {
                let pairs = live.phis(block).iter().zip(live.inputs(block, index));
                let pairs = pairs.filter(|(_, input)| live.values[input.index()].kind == Kind::Ordinary);
                self.wishes.extend(pairs.map(|(&phi, &input)| (flow.incoming_frequency(edge), phi, input)));
            }
        }
        self.wishes.sort_unstable_by_key(|wish| (!wish.0.to_bits(), wish.1, wish.2));
        for index in 0..self.wishes.len() {
            let (_, phi, input) = self.wishes[index];
            let (a, b) = (leader(live, phi), leader(live, input));
            // An input may be wider than its phi, where an erased copy truncated it.
            if a != b && f.class_info(a).unit_bytes == f.class_info(b).unit_bytes {
                self.join(live, a, b);
            }
        }
        for index in 0..live.segment_lists.len() {
            let reg = live.segment_lists[index].0;
            live.values[reg.index()].leader = leader(live, reg);
        }
    }

    fn start_groups(&mut self, live: &Liveness, flow: &Flow) {
        if self.ranges.len() < live.segment_lists.len() {
            self.ranges.resize_with(live.segment_lists.len(), Ranges::default);
        }
        for (index, &(reg, start, end)) in live.segment_lists.iter().enumerate() {
            self.ranges[index].set(&live.segments[start as usize..end as usize]);
            let group = self.group(live, reg);
            let definition = &live.events[group.start as usize];
            let is_phi =
                group.start <= live.blocks[definition.block.index()].start + live.phis(definition.block).len() as u32;
            let events = std::iter::successors(Some(definition), |event| live.events.get(event.next as usize));
            let real = events.skip(is_phi.into()).filter(|event| event.action != Action::PhiUse);
            group.activity = real.map(|event| flow.frequency(event.block)).sum();
            group.start = live.segments[start as usize].0;
        }
    }

    fn join(&mut self, live: &mut Liveness, mut large: Reg, mut small: Reg) {
        let size = |reg: Reg| self.ranges[self.index[reg.index()] as usize].len();
        if size(large) < size(small) {
            (large, small) = (small, large);
        }
        let indices = [large, small].map(|reg| self.index[reg.index()] as usize);
        let Ok([kept, added]) = self.ranges.get_disjoint_mut(indices) else { return };
        if added.len() > LARGEST_JOIN || !kept.join(added) {
            return;
        }
        live.values[small.index()].leader = large;
        let other = self.groups[indices[1]];
        let group = &mut self.groups[indices[0]];
        group.crossing += other.crossing;
        group.activity += other.activity;
        (group.start, group.end) = (group.start.min(other.start), group.end.max(other.end));
        if group.hint == PhysReg::NONE {
            group.hint = other.hint;
        }
    }
}

fn leader(live: &mut Liveness, mut reg: Reg) -> Reg {
    loop {
        let parent = live.values[reg.index()].leader;
        if parent == reg {
            return reg;
        }
        live.values[reg.index()].leader = live.values[parent.index()].leader;
        reg = parent;
    }
}
