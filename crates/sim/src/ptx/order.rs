//! Ranks a function's instructions so that diverged lanes meet again.
//!
//! The ranks follow control flow, whatever the order of the text: an instruction comes after all that lead
//! to it, and a loop's exits come after its whole body. If the lanes with the least rank always run, those
//! that reach a join first wait there for the others.

use super::code::{Instruction, Operation};

/// Loops nested deeper count as part of the loop around them, which keeps the work linear.
const MAX_LOOP_DEPTH: usize = 24;

fn successors(instruction: &Instruction, index: usize) -> Vec<usize> {
    let (mut targets, continues) = match &instruction.operation {
        Operation::Branch(target) => (vec![*target], false),
        Operation::BranchTable { targets, .. } => (targets.clone(), false),
        Operation::Return | Operation::Exit | Operation::Trap => (Vec::new(), false),
        _ => (Vec::new(), true),
    };
    targets.extend((continues || instruction.guard.is_some()).then_some(index + 1));
    targets
}

fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; successors.len()]);
    let mut path = vec![(0, successors[0].iter())];
    seen[0] = true;
    while let Some((node, rest)) = path.last_mut() {
        match rest.find(|&&next| !seen[next]) {
            Some(&next) => {
                seen[next] = true;
                path.push((next, successors[next].iter()));
            }
            None => {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// For each node, the headers of the loops around it, outermost first. Nodes are in reverse postorder.
fn enclosing_loops(predecessors: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut loops = vec![Vec::new(); predecessors.len()];
    for (header, entries) in predecessors.iter().enumerate() {
        let mut work: Vec<usize> = entries.iter().copied().filter(|&latch| latch >= header).collect();
        while let Some(node) = work.pop() {
            if node >= header && loops[node].last() != Some(&header) && loops[node].len() < MAX_LOOP_DEPTH {
                loops[node].push(header);
                if node != header {
                    work.extend(&predecessors[node]);
                }
            }
        }
    }
    loops
}

/// The last instruction must be an unguarded return.
pub fn assign_ranks(instructions: &mut [Instruction]) {
    let successors: Vec<_> = instructions.iter().zip(0..).map(|(it, index)| successors(it, index)).collect();
    let order = reverse_postorder(&successors);
    let mut node_of = vec![0; instructions.len()];
    order.iter().enumerate().for_each(|(node, &index)| node_of[index] = node);
    let mut predecessors = vec![Vec::new(); order.len()];
    for (node, &index) in order.iter().enumerate() {
        successors[index].iter().for_each(|&next| predecessors[node_of[next]].push(node));
    }
    let mut paths = enclosing_loops(&predecessors);
    paths.iter_mut().enumerate().for_each(|(node, path)| path.push(node));
    let mut nodes: Vec<usize> = (0..order.len()).collect();
    nodes.sort_by_key(|&node| &paths[node]);
    // Odd ranks are for lanes that wait at the end of an iteration.
    for (node, rank) in nodes.into_iter().zip((0..).step_by(2)) {
        instructions[order[node]].rank = rank;
        paths[node].iter().for_each(|&header| instructions[order[header]].repeat_rank = rank + 1);
    }
}
