//! The dominator tree, over the positions of a [`Flow`].

use crate::{Block, Flow, refill};

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    /// The node's number in a preorder walk of the tree, and how many nodes its subtree has.
    number: u32,
    size: u32,
}

const UNKNOWN: u32 = u32::MAX;

#[derive(Default)]
pub struct Dominators {
    nodes: Vec<Node>,
    next_number: Vec<u32>,
}

impl Dominators {
    pub fn compute(&mut self, flow: &Flow) {
        refill(&mut self.nodes, flow.order.len(), Node { parent: UNKNOWN, number: 0, size: 1 });
        self.nodes[0].parent = 0;
        // One sweep is exact unless a loop has a second way in.
        let reducible = flow.loops.iter().all(|body| body.reducible);
        while self.sweep(flow) && !reducible {}
        for position in (1..self.nodes.len()).rev() {
            let node = self.nodes[position];
            self.nodes[node.parent as usize].size += node.size;
        }
        refill(&mut self.next_number, self.nodes.len(), 1);
        for (position, node) in self.nodes.iter_mut().enumerate().skip(1) {
            node.number = self.next_number[node.parent as usize];
            self.next_number[node.parent as usize] += node.size;
            self.next_number[position] = node.number + 1;
        }
    }

    fn sweep(&mut self, flow: &Flow) -> bool {
        let mut changed = false;
        for (position, &block) in flow.order.iter().enumerate().skip(1) {
            // From the last predecessor to the first, a chain of tests that share an exit takes linear time.
            let sources = flow.predecessors(block).iter().rev().map(|edge| flow.position(edge.block));
            let known = sources.filter(|&source| self.nodes[source as usize].parent != UNKNOWN);
            let parent = known.reduce(|a, b| self.meet(a, b)).unwrap_or(0);
            changed |= std::mem::replace(&mut self.nodes[position].parent, parent) != parent;
        }
        changed
    }

    fn meet(&self, mut a: u32, mut b: u32) -> u32 {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.nodes[*later as usize].parent;
        }
        a
    }

    /// The immediate dominator; for the entry block, itself.
    #[inline]
    pub fn parent(&self, flow: &Flow, block: Block) -> Block {
        flow.order[self.nodes[flow.position(block) as usize].parent as usize]
    }

    /// The block's number in a preorder walk of the tree that visits children as they stand in the flow's order.
    pub fn preorder(&self, flow: &Flow, block: Block) -> u32 {
        self.nodes[flow.position(block) as usize].number
    }

    /// Whether every path to `lower` leads through `upper`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, flow: &Flow, upper: Block, lower: Block) -> bool {
        let (upper, lower) = (&self.nodes[flow.position(upper) as usize], &self.nodes[flow.position(lower) as usize]);
        lower.number.wrapping_sub(upper.number) < upper.size
    }

    /// The lowest block that dominates both. It takes as many steps as the result lies above `a`.
    pub fn common(&self, flow: &Flow, mut a: Block, b: Block) -> Block {
        while !self.dominates(flow, a, b) {
            a = self.parent(flow, a);
        }
        a
    }
}
