//! Branches, and the moves that stand for phis.
//!
//! The moves of an edge run only when it is taken: otherwise ptxas keeps registers for all the edges at once. They run
//! one after another, so a phi that a sibling reads gets its input in a second register, and its block moves that on.

use tercet_mir::generic::{IMPLICIT_DEF, PHI};
use tercet_mir::{Block, Flow, Function, Inst, Operand, Reg, refill};

use super::text::Writer;
use crate::instructions::{BRA, BRA_IF, BRX, template};

pub struct Move {
    /// The position of the block that the edge leaves.
    pub position: u32,
    to: Block,
    phi: Reg,
    input: Reg,
}

/// Lists the moves by edge, and marks the phis that need a second register.
pub fn plan(f: &Function, flow: &Flow, moves: &mut Vec<Move>, relayed: &mut Vec<bool>) {
    moves.clear();
    refill(relayed, f.reg_count(), false);
    for &to in &flow.order {
        for phi in f.phis(to) {
            for (input, from) in f.phi_inputs(phi) {
                let (opcode, source) = f.producer(input);
                if opcode != IMPLICIT_DEF {
                    relayed[input.index()] |= opcode == PHI && source != phi && f.block_of(source) == to;
                    moves.push(Move { position: flow.position(from), to, phi: f.reg(phi, 0), input });
                }
            }
        }
    }
    moves.sort_by_key(|entry| (entry.position, entry.to));
}

fn towards(moves: &[Move], to: Block) -> &[Move] {
    &moves[moves.partition_point(|entry| entry.to < to)..moves.partition_point(|entry| entry.to <= to)]
}

impl Writer<'_> {
    /// Ends a block. `moves` are those of its edges, and `next` is the block that follows in the text.
    pub fn leave(&mut self, terminator: Inst, moves: &[Move], next: Option<Block>) {
        let (f, from) = (self.f, self.f.block_of(terminator));
        match (f.opcode(terminator), f.operands(terminator), f.next(terminator)) {
            (BRA, [to], _) => self.take_edge(to.block(), moves, next),
            (BRA_IF, &[condition, yes], Some(jump)) => {
                let (yes, no) = (yes.block(), f.operand(jump, 0).block());
                // The branch goes where there is least to do, and the other edge is written here.
                let effort = |to| (!towards(moves, to).is_empty(), Some(to) == next);
                let inverts = effort(no) < effort(yes);
                let (far, near) = if inverts { (no, yes) } else { (yes, no) };
                self.line(if inverts { b"@!$0 bra " } else { b"@$0 bra " }, &[condition], "");
                self.edge_label(from, far, moves);
                self.put(";\n");
                let far_moves = towards(moves, far);
                self.take_edge(near, moves, next.filter(|_| far_moves.is_empty()));
                self.write_edges(from, far_moves, next);
            }
            (BRX, &[index, Operand::JumpTable(table), ..], _) => {
                let name = format!("$L__table{}_{table}", self.function);
                self.put(&name);
                self.put(": .branchtargets");
                for (entry, &to) in f.jump_tables[table as usize].iter().enumerate() {
                    self.put(if entry == 0 { "\n\t\t" } else { ",\n\t\t" });
                    self.edge_label(from, to, moves);
                }
                self.put(";\n");
                self.line(b"brx.idx $0, ", &[index], &name);
                self.put(";\n");
                self.write_edges(from, moves, next);
            }
            (opcode, operands, _) => self.line(template(opcode).as_bytes(), operands, ";\n"),
        }
    }

    /// An edge with moves has a label of its own.
    fn edge_label(&mut self, from: Block, to: Block, moves: &[Move]) {
        self.operand(to.into());
        if !towards(moves, to).is_empty() {
            self.put("_");
            self.number(from.0.into());
        }
    }

    fn write_edges(&mut self, from: Block, moves: &[Move], next: Option<Block>) {
        let last = moves.last().map(|entry| entry.to);
        for edge in moves.chunk_by(|a, b| a.to == b.to) {
            self.edge_label(from, edge[0].to, edge);
            self.put(":\n");
            self.take_edge(edge[0].to, edge, next.filter(|_| Some(edge[0].to) == last));
        }
    }

    fn take_edge(&mut self, to: Block, moves: &[Move], next: Option<Block>) {
        towards(moves, to).iter().for_each(|entry| self.move_to_phi(entry.phi, entry.input));
        if Some(to) != next {
            self.line(template(BRA).as_bytes(), &[to.into()], ";\n");
        }
    }
}
