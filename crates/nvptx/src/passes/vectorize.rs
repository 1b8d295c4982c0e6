//! Joins loads, or stores, of neighbouring addresses within a block.
//!
//! ```text
//!     %a = LD %p, 0    (align 8)
//!     %b = LD %p, 4                 =>      %a, %b = LD %p, 0
//! ```
//!
//! Loads rise to the first of their group and stores sink to the last, so a group is closed by the first access between
//! them that could touch the same memory.

use smallvec::SmallVec;
use tercet_codegen::Context;
use tercet_ir::Flags;
use tercet_mir::{Function, Inst, Memory, Opcode, Operand, Properties};

use crate::instructions::{LD, LD_SIGNED, ST};
use crate::space;

/// The most accesses that wait for neighbours at one time.
const WINDOW: usize = 64;
const WIDEST_ACCESS: u32 = 16;

#[derive(Clone, Copy)]
struct Access {
    inst: Inst,
    /// Its place in the block.
    position: u32,
    kind: Kind,
    offset: i64,
    align: u8,
}

/// What the members of one vector have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Kind {
    opcode: Opcode,
    base: Operand,
    space: u32,
    bytes: u32,
    register_bits: u32,
    invariant: bool,
}

impl Access {
    fn of(f: &Function, inst: Inst, position: u32) -> Option<Self> {
        let (opcode, memory) = (f.opcode(inst), f.memory(inst)?);
        let (LD | LD_SIGNED | ST, false, &[value, base, offset]) = (opcode, f.is_ordered(inst), f.operands(inst))
        else {
            return None;
        };
        let (register_bits, invariant) = (f.ty(value.reg()).bits(), f.flags(inst).contains(Flags::INVARIANT));
        let kind = Kind { opcode, base, space: memory.space, bytes: memory.bytes, register_bits, invariant };
        Some(Self { inst, position, kind, offset: offset.imm().into(), align: memory.access.align })
    }

    fn end(&self) -> i64 {
        self.offset + i64::from(self.kind.bytes)
    }

    /// Whether this waiting access must be settled before a later one is passed.
    fn conflicts_with(&self, later: &Self) -> bool {
        let (own, other) = (self.kind, later.kind);
        if own.opcode != ST && other.opcode != ST || own.invariant || other.invariant {
            return false;
        }
        // A load's neighbours are still to come, so its own offset says nothing.
        let is_apart = own.opcode == ST
            && (own.base, own.space) == (other.base, other.space)
            && (self.end() <= later.offset || later.end() <= self.offset);
        space::may_overlap(own.space, other.space) && !is_apart
    }
}

pub fn vectorize(cx: &mut Context<'_>) {
    let (f, mut waiting) = (&mut cx.f, SmallVec::<[Access; WINDOW]>::new());
    for &block in &cx.flow.order {
        let (mut next, mut position) = (f.first(block), 0);
        while let Some(inst) = next {
            (next, position) = (f.next(inst), position + 1);
            if !f.is(inst, Properties::LOADS | Properties::STORES | Properties::SIDE_EFFECTS) {
                continue;
            }
            let access = Access::of(f, inst, position);
            let Some(access) = access else {
                settle(f, &mut waiting, |_| true);
                continue;
            };
            while let Some(kind) = waiting.iter().find(|own| own.conflicts_with(&access)).map(|own| own.kind) {
                settle(f, &mut waiting, |own| own.kind == kind);
            }
            // Where a vector may start, none is cut in two.
            if waiting.len() == WINDOW || waiting.len() >= WINDOW - 8 && 1 << access.align >= WIDEST_ACCESS {
                settle(f, &mut waiting, |_| true);
            }
            waiting.push(access);
        }
        settle(f, &mut waiting, |_| true);
    }
}

/// Makes vectors of the chosen accesses where it can, and stops waiting for them.
fn settle(f: &mut Function, waiting: &mut SmallVec<[Access; WINDOW]>, chosen: impl Fn(&Access) -> bool) {
    while let Some(kind) = waiting.iter().find(|access| chosen(access)).map(|access| access.kind) {
        let mut group: SmallVec<[Access; 16]> = waiting.iter().filter(|access| access.kind == kind).copied().collect();
        waiting.retain(|access| access.kind != kind);
        group.sort_by_key(|access| access.offset);
        let mut rest = &group[..];
        while let [first, _, ..] = rest {
            let fits = |&lanes: &usize| {
                let bytes = kind.bytes * lanes as u32;
                bytes <= WIDEST_ACCESS
                    && u64::from(bytes) <= 1 << first.align
                    && rest.get(..lanes).is_some_and(|run| run.windows(2).all(|pair| pair[0].end() == pair[1].offset))
            };
            let lanes = [4, 2].into_iter().find(fits).unwrap_or(1);
            if lanes > 1 {
                join(f, &rest[..lanes]);
            }
            rest = &rest[lanes..];
        }
    }
}

fn join(f: &mut Function, run: &[Access]) {
    let first = run[0];
    let Some(&memory) = f.memory(first.inst) else { return };
    let mut operands: SmallVec<[Operand; 6]> = run.iter().map(|access| f.operand(access.inst, 0)).collect();
    operands.extend_from_slice(&f.operands(first.inst)[1..]);
    let by_place = |access: &&Access| access.position;
    let kept = if first.kind.opcode == ST { run.iter().max_by_key(by_place) } else { run.iter().min_by_key(by_place) };
    let kept = kept.unwrap_or(&first).inst;
    run.iter().filter(|access| access.inst != kept).for_each(|access| f.erase(access.inst));
    f.replace(kept, first.kind.opcode, &operands);
    f.set_memory(kept, Memory { bytes: memory.bytes * run.len() as u32, ..memory });
}
