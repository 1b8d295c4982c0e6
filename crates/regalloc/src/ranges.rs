//! The events during which some member of a group is alive.

use std::collections::BTreeMap;

/// A list is quicker than a tree, but to insert in the middle of a longer one would be quadratic in all.
const LONGEST_LIST: usize = 1024;

/// Ranges that do not overlap, each a start and an end. They are all in one of the two fields.
#[derive(Default)]
pub(crate) struct Ranges {
    list: Vec<(u32, u32)>,
    tree: BTreeMap<u32, u32>,
}

impl Ranges {
    pub fn set(&mut self, sorted: &[(u32, u32)]) {
        self.list.clear();
        self.list.extend_from_slice(sorted);
        if !self.tree.is_empty() {
            self.tree.clear();
        }
    }

    pub fn len(&self) -> usize {
        self.list.len() + self.tree.len()
    }

    fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        self.list.iter().copied().chain(self.tree.iter().map(|(&start, &end)| (start, end)))
    }

    fn overlaps(&self, (start, end): (u32, u32)) -> bool {
        if self.tree.is_empty() {
            return self.list.get(self.list.partition_point(|own| own.1 <= start)).is_some_and(|own| own.0 < end);
        }
        self.tree.range(..end).next_back().is_some_and(|(_, &own_end)| own_end > start)
    }

    /// Adds the others if none of them overlaps, and says whether it has.
    pub fn join(&mut self, others: &Self) -> bool {
        if others.iter().any(|range| self.overlaps(range)) {
            return false;
        }
        // In the tree, an empty range would take the key of the one that starts there.
        let has_events = |range: &(u32, u32)| range.0 < range.1;
        if self.list.len() > LONGEST_LIST {
            self.tree.extend(self.list.drain(..).filter(has_events));
        }
        match self.tree.is_empty() {
            true => others.iter().for_each(|range| self.insert_in_list(range)),
            false => others.iter().filter(has_events).for_each(|range| self.insert_in_tree(range)),
        }
        true
    }

    fn insert_in_list(&mut self, (start, end): (u32, u32)) {
        let list = &mut self.list;
        let at = list.partition_point(|own| own.0 < start);
        match (at > 0 && list[at - 1].1 == start, list.get(at).is_some_and(|next| next.0 == end)) {
            (true, true) => list[at - 1].1 = list.remove(at).1,
            (true, false) => list[at - 1].1 = end,
            (false, true) => list[at].0 = start,
            (false, false) => list.insert(at, (start, end)),
        }
    }

    fn insert_in_tree(&mut self, (start, end): (u32, u32)) {
        let end = self.tree.remove(&end).unwrap_or(end);
        match self.tree.range_mut(..start).next_back() {
            Some((_, own_end)) if *own_end == start => *own_end = end,
            _ => _ = self.tree.insert(start, end),
        }
    }
}

#[test]
fn a_range_joins_exactly_where_no_event_is_taken() {
    let (mut all, mut one, mut taken) = (Ranges::default(), Ranges::default(), vec![false; 20_010]);
    for step in 0..20_000u32 {
        let start = step * 7919 % 20_000;
        let events = &mut taken[start as usize..][..1 + step as usize % 3];
        one.set(&[(start, start + events.len() as u32)]);
        let is_free = !events.contains(&true);
        assert_eq!(all.join(&one), is_free, "step {step}");
        events.iter_mut().for_each(|event| *event |= is_free);
    }
    assert!(all.list.is_empty());
    assert_eq!(all.len(), taken.chunk_by(|a, b| a == b).filter(|run| run[0]).count());
}
