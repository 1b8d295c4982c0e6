//! Finds the loads, or stores, of a block that a target may join into wider ones.
//!
//! ```text
//! load %p + 4 ; load %q ; load %p ; store %r ; load %p + 8      =>      the group [%p, %p + 4]
//! ```
//!
//! Loads rise to the first of their group and stores sink to the last, so a group is closed by the first access between
//! them that could touch the same memory.

use smallvec::SmallVec;
use tercet_ir::Flags;
use tercet_mir::{Flow, Function, Inst, Memory, Operand, Properties};

/// The most accesses that wait for neighbours at one time.
const WINDOW: usize = 64;

#[derive(Clone, Copy)]
pub struct Access<C> {
    pub inst: Inst,
    /// Its place in the block.
    pub position: u32,
    pub kind: Kind<C>,
    pub offset: i64,
    pub memory: Memory,
}

/// What the members of one group have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Kind<C> {
    pub stores: bool,
    pub base: Operand,
    pub space: u32,
    pub flags: Flags,
    /// Whatever else the target tells accesses apart by.
    pub class: C,
}

pub type Group<C> = SmallVec<[Access<C>; 16]>;

pub trait Joiner {
    type Class: Copy + Eq;
    /// How many of the window's last places are kept for the accesses that complete a wide one.
    const RESERVE: usize;
    /// The address space that nothing writes, if its loads may rise past any instruction.
    const READ_ONLY_SPACE: Option<u32>;

    fn function(&self) -> &Function;

    /// `None` for an instruction that cannot be joined. No access is moved past it.
    fn access_of(&mut self, inst: Inst, position: u32) -> Option<Access<Self::Class>>;

    /// Whether an address in one space and an address in another can reach the same byte.
    fn may_overlap(a: u32, b: u32) -> bool;

    /// Whether a wide access may start here.
    fn may_start(access: &Access<Self::Class>) -> bool;

    /// Joins what it can of two or more accesses, which are sorted by their offsets.
    fn join(&mut self, group: &mut Group<Self::Class>);
}

impl<C: Copy> Access<C> {
    pub fn end(&self) -> i64 {
        self.offset + i64::from(self.memory.bytes)
    }

    /// The member of a run whose place the joined access takes.
    pub fn place_of(run: &[Self]) -> Self {
        let position = |access: &&Self| access.position;
        let kept = if run[0].kind.stores { run.iter().max_by_key(position) } else { run.iter().min_by_key(position) };
        *kept.unwrap_or(&run[0])
    }

    /// Whether this waiting access must be settled before a later one is passed.
    fn conflicts_with<J: Joiner>(&self, later: &Self) -> bool {
        let (own, other) = (self.kind, later.kind);
        if !own.stores && !other.stores || (own.flags | other.flags).contains(Flags::INVARIANT) {
            return false;
        }
        // A load's neighbours are still to come, so its own offset says nothing.
        let is_apart = own.stores
            && (own.base, own.space) == (other.base, other.space)
            && (self.end() <= later.offset || later.end() <= self.offset);
        J::may_overlap(own.space, other.space) && !is_apart
    }
}

pub fn join_neighbours<J: Joiner>(flow: &Flow, joiner: J) {
    let mut window = Window { joiner, waiting: SmallVec::new() };
    for &block in &flow.order {
        let (mut next, mut position) = (window.joiner.function().first(block), 0);
        while let Some(inst) = next {
            let f = window.joiner.function();
            (next, position) = (f.next(inst), position + 1);
            if f.is(inst, Properties::LOADS | Properties::STORES | Properties::SIDE_EFFECTS) {
                window.pass(inst, position);
            }
        }
        window.settle(|_| true);
    }
}

struct Window<J: Joiner> {
    joiner: J,
    waiting: SmallVec<[Access<J::Class>; WINDOW]>,
}

impl<J: Joiner> Window<J> {
    fn pass(&mut self, inst: Inst, position: u32) {
        let Some(access) = self.joiner.access_of(inst, position) else {
            return self.settle(|kind| Some(kind.space) != J::READ_ONLY_SPACE);
        };
        while let Some(closed) = self.waiting.iter().find(|own| own.conflicts_with::<J>(&access)).map(|own| own.kind) {
            self.close(closed);
        }
        // Where a wide access may start, none is cut in two.
        if self.waiting.len() == WINDOW || self.waiting.len() >= WINDOW - J::RESERVE && J::may_start(&access) {
            self.settle(|_| true);
        }
        self.waiting.push(access);
    }

    fn settle(&mut self, chosen: impl Fn(&Kind<J::Class>) -> bool) {
        while let Some(kind) = self.waiting.iter().map(|access| access.kind).find(&chosen) {
            self.close(kind);
        }
    }

    /// Hands the accesses of one kind to the target, and stops waiting for them.
    fn close(&mut self, kind: Kind<J::Class>) {
        let mut group = Group::new();
        self.waiting.retain(|access| {
            access.kind != kind || {
                group.push(*access);
                false
            }
        });
        if group.len() > 1 {
            group.sort_by_key(|access| access.offset);
            self.joiner.join(&mut group);
        }
    }
}
