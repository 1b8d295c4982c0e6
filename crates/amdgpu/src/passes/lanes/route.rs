//! The order in which a wave visits the blocks, and where lanes wait for it.
//!
//! The wave always goes on to the earliest block that any lane is bound for, and the other lanes wait. The order keeps
//! each loop together, and also the blocks that a block dominates, so a scalar value still dominates its uses.

use smallvec::SmallVec;
use tercet_mir::{Block, Dominators, Flow, LoopId, refill};

/// Places in the order, rising.
type Places = SmallVec<[u32; 6]>;

#[derive(Default)]
pub struct Route {
    pub order: Vec<Block>,
    places: Vec<u32>,
    /// For each place, those that lanes may be waiting for when the wave gets there.
    waiting: Vec<Places>,
    /// For each block, whether lanes may wait for it.
    awaited: Vec<bool>,
    /// For each loop, whether some lanes may leave it while others go on.
    divergent: Vec<bool>,
    pub has_divergent_loop: bool,
    /// For each loop, the places that its exits lead to.
    exits: Vec<Places>,
    /// Whether a visit has found a loop to be divergent since this was last cleared.
    pub changed: bool,
}

fn insert(places: &mut Places, place: u32) {
    if let Err(index) = places.binary_search(&place) {
        places.insert(index, place);
    }
}

/// The loops that hold a block, from the innermost outward.
pub fn loops_around(flow: &Flow, block: Block) -> impl Iterator<Item = LoopId> {
    let parent = |id: &LoopId| flow.get_loop(*id).map(|body| body.parent);
    std::iter::successors(Some(flow.loop_id(block)), parent).take_while(|&id| id != LoopId::NONE)
}

pub fn holds(flow: &Flow, id: LoopId, block: Block) -> bool {
    flow.loops[id.0 as usize].holds(flow.position(block))
}

impl Route {
    pub fn start(&mut self, flow: &Flow, dominators: &Dominators, blocks: usize) {
        self.arrange(flow, dominators, blocks);
        refill(&mut self.waiting, flow.order.len(), Places::new());
        refill(&mut self.awaited, blocks, false);
        refill(&mut self.divergent, flow.loops.len(), false);
        self.has_divergent_loop = false;
        refill(&mut self.exits, flow.loops.len(), Places::new());
        for &block in &flow.order {
            for target in flow.successors(block).iter().map(|edge| edge.block) {
                for id in loops_around(flow, block).take_while(|&id| !holds(flow, id, target)) {
                    insert(&mut self.exits[id.0 as usize], self.places[target.index()]);
                }
            }
        }
    }

    fn arrange(&mut self, flow: &Flow, dominators: &Dominators, blocks: usize) {
        let mut by_dominance = flow.order.clone();
        by_dominance.sort_unstable_by_key(|&block| dominators.preorder(flow, block));
        refill(&mut self.places, blocks, 0);
        refill(&mut self.order, flow.order.len(), Block::NONE);
        // The next place in each loop, and last the next one outside all.
        let mut next = vec![0; flow.loops.len() + 1];
        for block in by_dominance {
            let (own, heads) = (flow.loop_id(block), flow.loop_headed_by(block));
            let (holder, size) = heads.map_or((own, 1), |body| (body.parent, body.end - body.start));
            let counter = &mut next[(holder.0 as usize).min(flow.loops.len())];
            let place = std::mem::replace(counter, *counter + size);
            if heads.is_some() {
                next[own.0 as usize] = place + 1;
            }
            (self.places[block.index()], self.order[place as usize]) = (place, block);
        }
    }

    pub fn place(&self, block: Block) -> u32 {
        self.places[block.index()]
    }

    /// How many places lanes may be waiting for at one that is about to be visited.
    pub fn awaited_at(&self, place: usize) -> usize {
        self.waiting[place].len()
    }

    pub fn is_awaited(&self, block: Block) -> bool {
        self.awaited[block.index()]
    }

    /// The places that lanes may wait for between the turns of a loop.
    pub fn carried_by(&self, id: LoopId) -> &[u32] {
        if self.is_divergent(id) { &self.exits[id.0 as usize] } else { &[] }
    }

    pub fn is_divergent(&self, id: LoopId) -> bool {
        self.divergent.get(id.0 as usize) == Some(&true)
    }

    /// Whether a value that is made in one block may have been made in different turns of a loop for the lanes that
    /// read it in another.
    pub fn leaves_divergent_loop(&self, flow: &Flow, from: Block, to: Block) -> bool {
        loops_around(flow, from).take_while(|&id| !holds(flow, id, to)).any(|id| self.is_divergent(id))
    }

    /// Follows the wave out of a block. Blocks are visited in order, and again until nothing has changed.
    pub fn visit(&mut self, flow: &Flow, block: Block, lanes_part: bool) {
        let own = self.place(block);
        let mut waiting = std::mem::take(&mut self.waiting[own as usize]);
        waiting.retain(|&mut place| place != own);
        if self.is_awaited(block) {
            self.go_on(&waiting);
        }
        if flow.loop_headed_by(block).is_some() {
            self.carried_by(flow.loop_id(block)).iter().for_each(|&place| insert(&mut waiting, place));
        }
        let targets: Places = flow.successors(block).iter().map(|edge| self.place(edge.block)).collect();
        match targets[..] {
            [] => self.go_on(&waiting),
            [first, second] if lanes_part => {
                let (near, far) = (first.min(second), first.max(second));
                self.note_parting(flow, block, waiting.first().map_or(near, |&next| next.min(near)), far);
                insert(&mut waiting, far);
                self.go_on(&waiting);
                self.follow(flow, block, near, &waiting);
            }
            _ => targets.iter().for_each(|&target| self.follow(flow, block, target, &waiting)),
        }
    }

    /// Takes the lanes of a block along an edge, unless others wait for an earlier block.
    fn follow(&mut self, flow: &Flow, block: Block, target: u32, waiting: &Places) {
        match waiting.first() {
            Some(&next) if next < target => {
                let mut waiting = waiting.clone();
                insert(&mut waiting, target);
                self.note_parting(flow, block, next, target);
                self.go_on(&waiting);
            }
            Some(&next) if next == target => self.go_on(waiting),
            _ if target <= self.place(block) => {}
            _ => waiting.iter().for_each(|&place| insert(&mut self.waiting[target as usize], place)),
        }
    }

    /// Goes to the first place that lanes wait for.
    fn go_on(&mut self, waiting: &Places) {
        if let Some(&next) = waiting.first() {
            self.awaited[self.order[next as usize].index()] = true;
            waiting.iter().for_each(|&place| insert(&mut self.waiting[next as usize], place));
        }
    }

    /// The wave goes from a block to the place `next`, while lanes wait for `target`.
    fn note_parting(&mut self, flow: &Flow, block: Block, next: u32, target: u32) {
        let (next, target) = (self.order[next as usize], self.order[target as usize]);
        for id in
            loops_around(flow, block).take_while(|&id| !holds(flow, id, target)).filter(|&id| holds(flow, id, next))
        {
            self.changed |= !std::mem::replace(&mut self.divergent[id.0 as usize], true);
            self.has_divergent_loop = true;
        }
    }
}
