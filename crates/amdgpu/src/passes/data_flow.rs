//! Carries a state forward through the blocks, once they are laid out, until no block's state on entry grows.

use tercet_mir::{Function, Inst, Properties};

pub trait State: Clone {
    /// Adds what holds on another path, and says whether that was news.
    fn merge(&mut self, other: &Self) -> bool;
}

/// `step` may put instructions before the one that it is given. It meets those itself on a later visit.
pub fn walk<S: State>(f: &mut Function, first: S, mut step: impl FnMut(&mut Function, &mut S, Inst)) {
    let mut places = vec![0; f.block_count()];
    f.layout.iter().enumerate().for_each(|(place, block)| places[block.index()] = place);
    let mut entries: Vec<Option<S>> = vec![None; f.layout.len()];
    entries[0] = Some(first);
    let mut pending = std::collections::BTreeSet::from([0]);
    while let Some(place) = pending.pop_first() {
        let (block, Some(mut state)) = (f.layout[place], entries[place].clone()) else { continue };
        let mut pass_on = |state: &S, target: usize| {
            let Some(entry) = entries.get_mut(target) else { return };
            if entry.as_mut().is_none_or(|known| known.merge(state)) {
                entry.get_or_insert_with(|| state.clone());
                pending.insert(target);
            }
        };
        let mut next = f.first(block);
        while let Some(inst) = next {
            next = f.next(inst);
            step(f, &mut state, inst);
            if let Some(target) = f.operands(inst).first().and_then(|first| first.as_block()) {
                pass_on(&state, places[target.index()]);
            }
        }
        if !f.last(block).is_some_and(|last| f.is(last, Properties::BARRIER)) {
            pass_on(&state, place + 1);
        }
    }
}
