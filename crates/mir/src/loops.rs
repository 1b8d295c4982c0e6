//! Finds the loops, irreducible ones too, and orders the blocks so that each loop is one run.
//!
//! A loop's header is the target of an edge that closes a cycle in the depth-first search. Its body is the header's
//! descendants that lead back to it.

use crate::{Block, Flow};

/// An index into [`Flow::loops`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoopId(pub u32);

impl LoopId {
    pub const NONE: Self = Self(u32::MAX);
}

const END: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Block,
    pub parent: LoopId,
    /// The positions of its blocks, those of inner loops included. The header is the first.
    pub start: u32,
    pub end: u32,
    /// Whether every way in leads through the header.
    pub reducible: bool,
    /// While loops are found: a loop that holds this one, or this one.
    outer: LoopId,
    /// While loops are found: the list of blocks that enter it other than at the header.
    side_entries: u32,
}

impl Loop {
    #[inline]
    pub fn holds(&self, position: u32) -> bool {
        (self.start..self.end).contains(&position)
    }
}

impl Flow {
    /// The innermost loop that holds a block.
    #[inline]
    pub fn loop_id(&self, block: Block) -> LoopId {
        self.nodes[block.index()].innermost
    }

    #[inline]
    pub fn get_loop(&self, id: LoopId) -> Option<&Loop> {
        self.loops.get(id.0 as usize)
    }

    /// The innermost loop that holds a block.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<&Loop> {
        self.get_loop(self.loop_id(block))
    }

    /// The loop whose header this block is.
    #[inline]
    pub fn loop_headed_by(&self, block: Block) -> Option<&Loop> {
        self.loop_of(block).filter(|found| found.header == block)
    }

    pub(crate) fn find_loops(&mut self) {
        self.loops.clear();
        self.side_entries.clear();
        let mut headers = std::mem::take(&mut self.headers);
        headers.sort_unstable_by_key(|header| std::cmp::Reverse(self.nodes[header.index()].subtree.0));
        headers.dedup();
        headers.iter().for_each(|&header| self.collect_loop(header));
        self.headers = headers;
        self.order_by_loops();
    }

    /// Walks backward from the edges that return to a header. Until the blocks are ordered, `end` counts them.
    fn collect_loop(&mut self, header: Block) {
        let id = LoopId(self.loops.len() as u32);
        let (first, last) = self.nodes[header.index()].subtree;
        let parent = LoopId::NONE;
        self.loops.push(Loop { header, parent, start: 0, end: 1, reducible: true, outer: id, side_entries: END });
        self.nodes[header.index()].innermost = id;
        let mut pending = std::mem::take(&mut self.stack);
        let descends = |flow: &Self, block: Block| (first..last).contains(&flow.nodes[block.index()].subtree.0);
        pending.extend(self.predecessors(header).iter().filter(|e| descends(self, e.block)).map(|e| (e.block, 0)));
        while let Some((mut block, _)) = pending.pop() {
            if !descends(self, block) {
                let this = &mut self.loops[id.0 as usize];
                self.side_entries.push((block, this.side_entries));
                (this.reducible, this.side_entries) = (false, self.side_entries.len() as u32 - 1);
                continue;
            }
            let size = match self.outermost_so_far(block) {
                inner if inner == id => continue,
                LoopId::NONE => {
                    self.nodes[block.index()].innermost = id;
                    1
                }
                inner => {
                    let inner = &mut self.loops[inner.0 as usize];
                    (inner.parent, inner.outer, block) = (id, id, inner.header);
                    let mut entry = inner.side_entries;
                    while let Some(&(source, next)) = self.side_entries.get(entry as usize) {
                        pending.push((source, 0));
                        entry = next;
                    }
                    inner.end
                }
            };
            self.loops[id.0 as usize].end += size;
            pending.extend(self.predecessors(block).iter().map(|edge| (edge.block, 0)));
        }
        self.stack = pending;
    }

    fn outermost_so_far(&mut self, block: Block) -> LoopId {
        let mut id = self.loop_id(block);
        while let Some(outer) = self.get_loop(id).map(|found| found.outer).filter(|&outer| outer != id) {
            self.loops[id.0 as usize].outer = self.loops[outer.0 as usize].outer;
            id = outer;
        }
        id
    }

    /// Keeps the reverse postorder, but gathers each loop's blocks behind its header.
    fn order_by_loops(&mut self) {
        let mut next_outside = 0;
        for &block in &self.order {
            let node = &mut self.nodes[block.index()];
            let id = node.innermost.0 as usize;
            let (holder, size) = match self.loops.get(id) {
                Some(own) if own.header == block => (own.parent.0 as usize, own.end),
                _ => (id, 1),
            };
            let next = self.loops.get_mut(holder).map_or(&mut next_outside, |holder| &mut holder.end);
            node.position = *next;
            *next += size;
            if holder != id {
                (self.loops[id].start, self.loops[id].end) = (node.position, node.position + 1);
            }
        }
        if !self.loops.is_empty() {
            self.headers.clone_from(&self.order);
            self.headers.iter().for_each(|&block| self.order[self.nodes[block.index()].position as usize] = block);
        }
    }
}
