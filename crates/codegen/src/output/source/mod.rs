//! What a worker learns about its function's source: the location of each instruction, and where the variables are.
//!
//! It only reads the machine IR and keeps its own tables, so debug information never changes the code. A target that
//! calls only [`describe`] gets line tables and inlined frames. For variables, it also calls [`read_records`] after
//! translation, and [`before_allocation`] and [`after_allocation`].

pub(crate) mod expression;
mod facts;
mod follow;
mod homes;

use std::ops::Range;

use tercet_ir::debug::Location;
use tercet_mir::{Block, Function, Inst, PhysReg, Properties, RegClass, Slot};
use tercet_object::dwarf::{Row, Source};

pub use self::facts::read_records;
pub use self::follow::{after_allocation, before_allocation};
use crate::Context;

/// What following values needs to know about a target.
pub struct Registers {
    /// DWARF's number; `None` for a register that instructions overwrite without naming it.
    pub number: fn(PhysReg) -> Option<u16>,
    /// Whether a value of a class outlasts an `Operand::Clobbers` in a register.
    pub survives: fn(u8, &RegClass, PhysReg) -> bool,
}

#[derive(Default)]
pub(crate) struct Buffers {
    facts: facts::Facts,
    follower: follow::Follower,
    /// The instructions that the allocator added, which have no location of their own.
    glue: Range<u32>,
}

/// Whether the function in hand has debug information to write.
#[inline]
pub fn is_wanted(cx: &Context<'_>) -> bool {
    cx.body.debug.subprogram.some().is_some()
}

/// Gives the distance of a frame object from the canonical frame address, if it has a place.
pub type SlotOffset<'a> = &'a dyn Fn(&Function, Slot) -> Option<i64>;

/// An instruction with its bytes in the code.
type Placed = (Inst, Range<u32>);

/// Completes the fragment. `starts` has every instruction with its offset, in order.
pub fn describe(cx: &mut Context<'_>, starts: &[(Inst, u32)], code_bytes: u32, slot_offset: SlotOffset<'_>) {
    let ends = starts.iter().skip(1).map(|start| start.1).chain([code_bytes]);
    let placed: Vec<Placed> = starts.iter().zip(ends).map(|(&(inst, start), end)| (inst, start..end)).collect();
    let mut source =
        Source { subprogram: cx.body.debug.subprogram.0, code_bytes, rows: rows(cx, &placed), ..Source::default() };
    homes::add(cx, &placed, slot_offset, &mut source);
    cx.fragment.source = Some(Box::new(source));
}

/// Code with no location belongs to what follows it if it starts a block or brings in an operand, and else to what
/// comes before it.
fn rows(cx: &Context<'_>, placed: &[Placed]) -> Vec<Row> {
    let (mut rows, mut latest) = (Vec::new(), None);
    let (mut block, mut starts_block, mut waiting) = (Block::ENTRY, false, None);
    for (inst, code) in placed.iter().filter(|(_, code)| !code.is_empty()).cloned() {
        if std::mem::replace(&mut block, cx.f.block_of(inst)) != block {
            (starts_block, waiting) = (true, None);
        }
        let is_glue = cx.debug.glue.contains(&inst.0);
        let location =
            cx.body.debug.location(cx.f.source_of(inst)).filter(|own| !is_glue && own.scope.some().is_some());
        let Some(&location @ Location { line, column, scope, inlined_at }) = location else {
            let goes_ahead = starts_block || is_glue && !cx.f.is(inst, Properties::STORES);
            waiting = waiting.or(Some(code.start)).filter(|_| goes_ahead);
            continue;
        };
        let offset = waiting.take().unwrap_or(code.start);
        starts_block = false;
        if latest.replace(location) != Some(location) {
            rows.push(Row { offset, line, column, scope: scope.0, inlined_at: inlined_at.0 });
        }
    }
    rows
}
