//! Chooses which of a warp's diverged lanes run next.

use std::cmp::Reverse;

/// Where lanes are: in which call, and at which instruction.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub frame: usize,
    pub pc: usize,
}

/// Lanes that run together.
#[derive(Clone, Copy)]
pub struct Group {
    pub lanes: u32,
    pub position: Position,
    /// How many calls deep the frame is. Lanes that have returned wait for those that have not.
    pub depth: u32,
    pub rank: u32,
    /// The lanes seem to be spinning on memory, so all others go first.
    pub yielded: bool,
}

#[derive(Default)]
pub struct Ready(Vec<Group>);

impl Ready {
    /// Adds a group, or merges it into the one that is at the same place.
    pub fn insert(&mut self, group: Group) {
        match self.0.iter_mut().find(|other| other.position == group.position) {
            Some(other) => {
                other.lanes |= group.lanes;
                other.rank = other.rank.min(group.rank);
                other.yielded |= group.yielded;
            }
            None => self.0.push(group),
        }
    }

    /// Removes the group that runs next, and gives the rank at which it must let another catch up.
    pub fn next(&mut self) -> Option<(Group, u32)> {
        let urgency = |group: &Group| (group.yielded, Reverse(group.depth), group.rank);
        let index = (0..self.0.len()).min_by_key(|&index| urgency(&self.0[index]))?;
        let group = self.0.swap_remove(index);
        if group.yielded {
            // All have yielded, so a new round starts.
            self.0.iter_mut().for_each(|other| other.yielded = false);
        }
        let rivals = self.0.iter().filter(|other| other.position.frame == group.position.frame && !other.yielded);
        Some((group, rivals.map(|other| other.rank).min().unwrap_or(u32::MAX)))
    }
}
