//! Joins loads, or stores, of neighbouring addresses within a block.
//!
//! ```text
//!     %a = LD %p, 0    (align 8)
//!     %b = LD %p, 4                 =>      %a, %b = LD %p, 0
//! ```

use smallvec::SmallVec;
use tercet_codegen::Context;
use tercet_codegen::passes::neighbours::{self, Group, Joiner, Kind, join_neighbours};
use tercet_ir::Flags;
use tercet_mir::{Function, Inst, Memory, Opcode, Operand};

use crate::instructions::{LD, LD_SIGNED, ST};
use crate::space;

const WIDEST_ACCESS: u32 = 16;

/// What the lanes of one vector have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Lane {
    opcode: Opcode,
    bytes: u32,
    register_bits: u32,
}

type Access = neighbours::Access<Lane>;

struct Vectorizer<'a> {
    f: &'a mut Function,
}

pub fn vectorize(cx: &mut Context<'_>) {
    join_neighbours(&cx.flow, Vectorizer { f: &mut cx.f });
}

impl Joiner for Vectorizer<'_> {
    type Class = Lane;
    const RESERVE: usize = 8;
    const READ_ONLY_SPACE: Option<u32> = None;

    fn function(&self) -> &Function {
        self.f
    }

    fn access_of(&mut self, inst: Inst, position: u32) -> Option<Access> {
        let f = &*self.f;
        let (opcode, memory) = (f.opcode(inst), *f.memory(inst)?);
        let (LD | LD_SIGNED | ST, false, &[value, base, offset]) = (opcode, f.is_ordered(inst), f.operands(inst))
        else {
            return None;
        };
        let class = Lane { opcode, bytes: memory.bytes, register_bits: f.ty(value.reg()).bits() };
        let flags = f.flags(inst) & Flags::INVARIANT;
        let kind = Kind { stores: opcode == ST, base, space: memory.space, flags, class };
        Some(Access { inst, position, kind, offset: offset.imm().into(), memory })
    }

    fn may_overlap(a: u32, b: u32) -> bool {
        space::may_overlap(a, b)
    }

    fn may_start(access: &Access) -> bool {
        1 << access.memory.access.align >= WIDEST_ACCESS
    }

    fn join(&mut self, group: &mut Group<Lane>) {
        let mut rest = &group[..];
        while let [first, _, ..] = rest {
            let fits = |&lanes: &usize| {
                let bytes = first.memory.bytes * lanes as u32;
                bytes <= WIDEST_ACCESS
                    && u64::from(bytes) <= 1 << first.memory.access.align
                    && rest.get(..lanes).is_some_and(|run| run.windows(2).all(|pair| pair[0].end() == pair[1].offset))
            };
            let lanes = [4, 2].into_iter().find(fits).unwrap_or(1);
            if lanes > 1 {
                make_vector(self.f, &rest[..lanes]);
            }
            rest = &rest[lanes..];
        }
    }
}

fn make_vector(f: &mut Function, run: &[Access]) {
    let (first, kept) = (run[0], Access::place_of(run).inst);
    let mut operands: SmallVec<[Operand; 6]> = run.iter().map(|access| f.operand(access.inst, 0)).collect();
    operands.extend_from_slice(&f.operands(first.inst)[1..]);
    run.iter().filter(|access| access.inst != kept).for_each(|access| f.erase(access.inst));
    f.replace(kept, first.kind.class.opcode, &operands);
    f.set_memory(kept, Memory { bytes: first.memory.bytes * run.len() as u32, ..first.memory });
}
