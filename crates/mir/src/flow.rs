//! The control-flow graph with its loops and estimated frequencies. It is derived from the branches, and a pass that
//! changes them computes it again.

use crate::{Block, Function, Loop, LoopId, Operand, Properties, refill};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The other end.
    pub block: Block,
    /// How likely control is to take the edge from its source.
    pub probability: f32,
}

pub(crate) const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub(crate) successors: (u32, u32),
    predecessors: (u32, u32),
    /// The range of preorder numbers that the block and its descendants have in the depth-first search.
    pub(crate) subtree: (u32, u32),
    pub(crate) position: u32,
    pub(crate) innermost: LoopId,
    pub(crate) frequency: f32,
}

#[derive(Default)]
pub struct Flow {
    pub(crate) nodes: Vec<Node>,
    pub(crate) successors: Vec<Edge>,
    pub(crate) predecessors: Vec<Edge>,
    /// The reachable blocks. Only edges into loop headers go backward, and each loop's blocks stand together.
    pub order: Vec<Block>,
    /// Inner loops come before the loops that hold them.
    pub loops: Vec<Loop>,
    pub(crate) headers: Vec<Block>,
    pub(crate) stack: Vec<(Block, u32)>,
    pub(crate) scratch: Vec<u32>,
    pub(crate) side_entries: Vec<(Block, u32)>,
    pub(crate) exits: Vec<(Block, f32)>,
    lacks_frequencies: bool,
}

impl Flow {
    /// Computes the edges, the order, the loops and the frequencies.
    pub fn compute(&mut self, f: &Function) {
        self.find_shape(f);
        self.need_frequencies();
    }

    /// The same, but leaves the probabilities and the frequencies to [`Self::need_frequencies`].
    pub fn compute_shape(&mut self, f: &Function) {
        self.find_shape(f);
        if !self.loops.is_empty() {
            self.list_predecessors();
        }
    }

    pub fn need_frequencies(&mut self) {
        if std::mem::take(&mut self.lacks_frequencies) {
            self.estimate_frequencies();
            self.list_predecessors();
        }
    }

    /// Loops may leave the predecessors out of order.
    fn find_shape(&mut self, f: &Function) {
        let unreached = Node {
            successors: (0, 0),
            predecessors: (0, 0),
            subtree: (UNREACHED, UNREACHED),
            position: UNREACHED,
            innermost: LoopId::NONE,
            frequency: 0.0,
        };
        refill(&mut self.nodes, f.block_count(), unreached);
        self.search(f);
        self.count_predecessors();
        self.list_predecessors();
        self.find_loops();
        self.lacks_frequencies = true;
    }

    /// A depth-first search that lists the edges and the targets of those that close a cycle.
    fn search(&mut self, f: &Function) {
        self.successors.clear();
        self.order.clear();
        self.headers.clear();
        refill(&mut self.scratch, f.block_count(), UNREACHED);
        let mut visited = 0;
        let mut entered = Some(Block::ENTRY);
        loop {
            if let Some(block) = entered.take() {
                self.list_successors(f, block);
                let node = &mut self.nodes[block.index()];
                node.subtree.0 = visited;
                visited += 1;
                self.stack.push((block, node.successors.1));
            }
            let Some((block, remaining)) = self.stack.last_mut() else { break };
            // The last successor goes first, which leaves the first one next to its block in the order.
            if *remaining > self.nodes[block.index()].successors.0 {
                *remaining -= 1;
                let target = self.successors[*remaining as usize].block;
                match self.nodes[target.index()].subtree {
                    (UNREACHED, _) => entered = Some(target),
                    (_, UNREACHED) => self.headers.push(target),
                    _ => {}
                }
            } else {
                self.nodes[block.index()].subtree.1 = visited;
                self.order.push(*block);
                self.stack.pop();
            }
        }
        self.order.reverse();
    }

    fn list_successors(&mut self, f: &Function, block: Block) {
        let start = self.successors.len();
        let mut add = |target: Block, weight: u16| {
            let weight = f32::from(weight.max(1));
            let seen = &mut self.scratch[target.index()];
            match self.successors.get_mut(*seen as usize).filter(|_| *seen as usize >= start) {
                Some(edge) => edge.probability += weight,
                None => {
                    *seen = self.successors.len() as u32;
                    self.successors.push(Edge { block: target, probability: weight });
                }
            }
        };
        for inst in std::iter::successors(f.first_terminator(block), |&inst| f.next(inst)) {
            debug_assert!(f.is(inst, Properties::TERMINATOR));
            for &operand in f.operands(inst) {
                if let Operand::Block { weight, block } = operand {
                    add(block, weight);
                }
            }
        }
        self.nodes[block.index()].successors = (start as u32, self.successors.len() as u32);
    }

    fn count_predecessors(&mut self) {
        self.successors.iter().for_each(|edge| self.nodes[edge.block.index()].predecessors.1 += 1);
        let mut end = 0;
        for block in &self.order {
            let range = &mut self.nodes[block.index()].predecessors;
            *range = (end, end + range.1);
            end = range.1;
        }
        refill(&mut self.predecessors, end as usize, Edge { block: Block::NONE, probability: 0.0 });
    }

    /// Lists each block's predecessors as they stand in the order.
    fn list_predecessors(&mut self) {
        self.order.iter().for_each(|block| self.scratch[block.index()] = self.nodes[block.index()].predecessors.0);
        for &block in &self.order {
            let (start, end) = self.nodes[block.index()].successors;
            for edge in &self.successors[start as usize..end as usize] {
                let next = &mut self.scratch[edge.block.index()];
                self.predecessors[*next as usize] = Edge { block, probability: edge.probability };
                *next += 1;
            }
        }
    }

    /// Each successor once.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Edge] {
        let (start, end) = self.nodes[block.index()].successors;
        &self.successors[start as usize..end as usize]
    }

    /// Each reachable predecessor once, as they stand in the order.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Edge] {
        let (start, end) = self.nodes[block.index()].predecessors;
        &self.predecessors[start as usize..end as usize]
    }

    /// A block's index in [`Self::order`].
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.nodes[block.index()].position
    }

    /// Whether the block was reachable when the graph was computed.
    #[inline]
    pub fn reaches(&self, block: Block) -> bool {
        self.nodes.get(block.index()).is_some_and(|node| node.position != UNREACHED)
    }

    /// An estimate of how often a block runs in one call of the function.
    #[inline]
    pub fn frequency(&self, block: Block) -> f32 {
        self.nodes[block.index()].frequency
    }

    /// An estimate of how often control comes along one of a block's [`Self::predecessors`].
    #[inline]
    pub fn incoming_frequency(&self, edge: Edge) -> f32 {
        self.frequency(edge.block) * edge.probability
    }
}
