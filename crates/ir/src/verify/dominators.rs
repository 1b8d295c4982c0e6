//! Dominators by Lengauer and Tarjan's simple algorithm, without recursion.

/// Each node's neighbours, in one vector.
#[derive(Debug, Default)]
pub(super) struct Graph {
    /// Where each node's neighbours start, and last their total.
    starts: Vec<u32>,
    neighbours: Vec<u32>,
}

impl Graph {
    pub fn clear(&mut self) {
        self.starts.clear();
        self.starts.push(0);
        self.neighbours.clear();
    }

    #[inline]
    pub fn add_node(&mut self, neighbours: impl Iterator<Item = u32>) {
        neighbours.for_each(|neighbour| self.neighbours.push(neighbour));
        self.starts.push(self.neighbours.len() as u32);
    }

    fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    pub fn of(&self, node: u32) -> &[u32] {
        &self.neighbours[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    pub fn source_of_edge_to(&self, target: u32) -> Option<u32> {
        let edge = self.neighbours.iter().position(|&neighbour| neighbour == target)?;
        Some(self.starts.partition_point(|&start| start as usize <= edge) as u32 - 1)
    }

    /// Becomes the other graph with every edge turned round.
    pub fn reverse(&mut self, other: &Self) {
        self.starts.clear();
        self.starts.resize(other.starts.len(), 0);
        for &target in &other.neighbours {
            self.starts[target as usize] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        self.neighbours.resize(other.neighbours.len(), 0);
        for source in 0..other.node_count() as u32 {
            for &target in other.of(source) {
                self.starts[target as usize] -= 1;
                self.neighbours[self.starts[target as usize] as usize] = source;
            }
        }
    }
}

const NONE: u32 = u32::MAX;

/// A reachable node. These are numbered, and refer to each other, in depth-first order.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    node: u32,
    parent: u32,
    /// A shortcut up the depth-first tree.
    ancestor: u32,
    /// The vertex with the least semidominator that the shortcut leaps over, this one included.
    least: u32,
    semidominator: u32,
    dominator: u32,
    /// The list of vertices whose semidominator this is.
    first_waiting: u32,
    next_waiting: u32,
    /// How many vertices this one dominates.
    size: u32,
    /// The next free place in the dominator tree's preorder among those.
    free_place: u32,
}

#[derive(Debug, Default)]
pub(super) struct Dominators {
    vertices: Vec<Vertex>,
    vertex_of: Vec<u32>,
    /// For each node, its place in the dominator tree's preorder and its subtree's size.
    subtrees: Vec<(u32, u32)>,
    /// Nodes to visit, each with its parent vertex.
    pending: Vec<(u32, u32)>,
    path: Vec<u32>,
}

impl Dominators {
    /// Node 0 is the entry.
    pub fn compute(&mut self, successors: &Graph, predecessors: &Graph) {
        self.search(successors);
        for current in (1..self.vertices.len()).rev() {
            self.settle_waiting(current);
            let mut semidominator = self.vertices[current].parent;
            for &source in predecessors.of(self.vertices[current].node) {
                let source = self.vertex_of[source as usize];
                if source as usize <= current {
                    semidominator = semidominator.min(source);
                } else if source != NONE {
                    let least = self.least_below(source, current);
                    semidominator = semidominator.min(self.vertices[least as usize].semidominator);
                }
            }
            let vertex = &mut self.vertices[current];
            (vertex.semidominator, vertex.dominator) = (semidominator, semidominator);
            if semidominator != vertex.parent {
                let first = &mut self.vertices[semidominator as usize].first_waiting;
                self.vertices[current].next_waiting = std::mem::replace(first, current as u32);
            }
        }
        self.settle_waiting(0);
        for current in 1..self.vertices.len() {
            let Vertex { dominator, semidominator, .. } = self.vertices[current];
            if dominator != semidominator {
                self.vertices[current].dominator = self.vertices[dominator as usize].dominator;
            }
        }
        self.number_tree();
    }

    fn search(&mut self, successors: &Graph) {
        self.vertices.clear();
        self.vertex_of.clear();
        self.vertex_of.resize(successors.node_count(), NONE);
        self.pending.push((0, 0));
        while let Some((node, parent)) = self.pending.pop() {
            if self.vertex_of[node as usize] != NONE {
                continue;
            }
            let number = self.vertices.len() as u32;
            self.vertex_of[node as usize] = number;
            self.vertices.push(Vertex {
                node,
                parent,
                ancestor: parent,
                least: number,
                semidominator: number,
                dominator: parent,
                first_waiting: NONE,
                next_waiting: NONE,
                size: 1,
                free_place: 1,
            });
            for &target in successors.of(node) {
                self.pending.push((target, number));
            }
        }
    }

    /// Gives each vertex whose semidominator is `current` that dominator, or a vertex that has the same one.
    #[inline]
    fn settle_waiting(&mut self, current: usize) {
        let mut waiting = self.vertices[current].first_waiting;
        while waiting != NONE {
            let least = self.least_below(waiting, current);
            if (self.vertices[least as usize].semidominator as usize) < current {
                self.vertices[waiting as usize].dominator = least;
            }
            waiting = self.vertices[waiting as usize].next_waiting;
        }
    }

    /// The vertex with the least semidominator among `start` and its ancestors that are numbered above `limit`.
    #[inline]
    fn least_below(&mut self, start: u32, limit: usize) -> u32 {
        let mut top = start;
        while self.vertices[top as usize].ancestor as usize > limit {
            self.path.push(top);
            top = self.vertices[top as usize].ancestor;
        }
        let Vertex { ancestor, mut least, .. } = self.vertices[top as usize];
        while let Some(lower) = self.path.pop() {
            let own = self.vertices[lower as usize].least;
            if self.vertices[own as usize].semidominator <= self.vertices[least as usize].semidominator {
                least = own;
            }
            let lower = &mut self.vertices[lower as usize];
            (lower.ancestor, lower.least) = (ancestor, least);
        }
        least
    }

    /// A dominator has a lower number than all that it dominates, so two sweeps do the work of a tree walk.
    fn number_tree(&mut self) {
        for current in (1..self.vertices.len()).rev() {
            let Vertex { dominator, size, .. } = self.vertices[current];
            self.vertices[dominator as usize].size += size;
        }
        self.subtrees.clear();
        self.subtrees.resize(self.vertex_of.len(), (NONE, 0));
        self.subtrees[0] = (0, self.vertices[0].size);
        for current in 1..self.vertices.len() {
            let Vertex { node, dominator, size, .. } = self.vertices[current];
            let place = self.vertices[dominator as usize].free_place;
            self.vertices[dominator as usize].free_place += size;
            self.vertices[current].free_place = place + 1;
            self.subtrees[node as usize] = (place, size);
        }
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.subtrees[node as usize].0 != NONE
    }

    /// Every node dominates itself and all unreachable nodes.
    #[inline]
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        let ((first, size), (place, _)) = (self.subtrees[above as usize], self.subtrees[below as usize]);
        place == NONE || place.wrapping_sub(first) < size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reached_without(graph: &Graph, removed: u32) -> Vec<bool> {
        let (mut reached, mut pending) = (vec![false; graph.node_count()], vec![0]);
        while let Some(node) = pending.pop() {
            if node != removed && !std::mem::replace(&mut reached[node as usize], true) {
                pending.extend(graph.of(node));
            }
        }
        reached
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut state = 1u64;
        let mut below = |limit: u32| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as u32 % limit
        };
        let (mut graph, mut reversed, mut dominators) = (Graph::default(), Graph::default(), Dominators::default());
        for _ in 0..3000 {
            let nodes = 2 + below(24);
            graph.clear();
            for _ in 0..nodes {
                graph.add_node((0..1 + below(3)).map(|_| 1 + below(nodes - 1)));
            }
            reversed.reverse(&graph);
            dominators.compute(&graph, &reversed);
            for above in 0..nodes {
                for (node, reached) in (0..).zip(reached_without(&graph, above)) {
                    assert_eq!(dominators.dominates(above, node), !reached, "{above} over {node} in {graph:?}");
                }
            }
        }
    }
}
