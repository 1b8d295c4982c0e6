//! Tells gfx11 and gfx12 which vector instructions need a result that is not ready, so that another wave gets the ALU
//! meanwhile. These are hints: the result is the same without them.
//!
//! ```text
//! v_mul_f32 v0, v1, v1 ; v_add_f32 v2, v0, v1      =>      ... ; s_delay_alu instid0(VALU_DEP_1) ; v_add_f32 v2, v0, v1
//! ```

use tercet_amdgpu_isa::{Encoding, Features, Format, Modifier, Slot, Traits, op};
use tercet_codegen::Context;
use tercet_mir::{Function, Inst, Operand};

use crate::instruction::{self, Footprint, Span};
use crate::subtarget::Subtarget;

/// For an ordinary result and a transcendental one: how many later ones of its kind a hint can count past, the hint's
/// code for the latest, and after how many cycles it is so nearly ready that a hint is not worth its four bytes.
const KINDS: [(u32, u32, u32); 2] = [(4, 1, 4), (3, 5, 9)];
/// How many instructions after its first a hint's second may be.
const FARTHEST: u32 = 5;

struct Pending {
    span: Span,
    kind: usize,
    /// Its instruction's number among those of its kind.
    number: u32,
    ready: u32,
}

#[derive(Default)]
struct Timeline {
    pending: Vec<Pending>,
    counts: [u32; 2],
    /// In instructions, and in cycles.
    time: u32,
    cycle: u32,
    /// The latest hint if it has room for a second, with its code and time.
    open: Option<(Inst, u32, u32)>,
}

impl Timeline {
    /// Takes the results of one kind that an instruction must wait for, and gives the code of the latest.
    fn await_results(&mut self, kind: usize, reads: &[Span]) -> Option<u32> {
        let is_read = |result: &&Pending| result.kind == kind && reads.iter().any(|span| span.overlaps(result.span));
        let &Pending { number, ready, .. } = self.pending.iter().rfind(is_read)?;
        self.cycle = self.cycle.max(ready);
        self.pending.retain(|result| result.ready > ready);
        Some(KINDS[kind].1 + self.counts[kind] - number)
    }

    fn hint(&mut self, f: &mut Function, inst: Inst, code: u32) {
        match self.open.take().filter(|open| self.time - open.2 <= FARTHEST) {
            Some((hint, first, time)) => {
                f.set_operand(hint, 1, Operand::Imm((first | (self.time - time) << 4 | code << 7) as i32))
            }
            None => {
                f.insert_before(inst);
                self.open = Some((
                    instruction::emit(f, op::S_DELAY_ALU, &[], &[(Modifier::Immediate, code as i32)]),
                    code,
                    self.time,
                ));
            }
        }
    }

    fn advance(&mut self) {
        self.time += 1;
        self.cycle += 1;
        let (counts, cycle) = (self.counts, self.cycle);
        self.pending
            .retain(|result| counts[result.kind] - result.number < KINDS[result.kind].0 && result.ready > cycle);
    }
}

pub fn insert_delays(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let (isa, f) = (subtarget.isa, &mut cx.f);
    if !isa.supports(Features::DUAL_ISSUE) {
        return;
    }
    let (mut timeline, mut footprint) = (Timeline::default(), Footprint::default());
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    for place in 0..f.layout.len() {
        let (mut next, mut first_half) = (f.first(f.layout[place]), None);
        timeline.open = None;
        while let Some(inst) = next {
            next = f.next(inst);
            footprint.read(isa, f, inst);
            match footprint.form {
                Some((row, encoding)) if row.format.is_vector_alu() => {
                    // A product adds to the one before without a pause.
                    let is_sum = |slot| row.is(Traits::MATRIX) && matches!(slot, None | Some(Slot::Src2));
                    for access in footprint.accesses.iter().filter(|access| !is_sum(access.slot)) {
                        if access.writes { &mut writes } else { &mut reads }.push(access.span);
                    }
                    if encoding == Encoding::Dual {
                        first_half = Some(inst);
                        continue;
                    }
                    let start = first_half.take().unwrap_or(inst);
                    for kind in [1, 0] {
                        if let Some(code) = timeline.await_results(kind, &reads) {
                            timeline.hint(f, start, code);
                        }
                    }
                    let kind = usize::from(row.is(Traits::TRANSCENDENTAL));
                    timeline.counts[kind] += 1;
                    let (number, ready) = (timeline.counts[kind], timeline.cycle + KINDS[kind].2);
                    timeline.pending.extend(writes.drain(..).map(|span| Pending { span, kind, number, ready }));
                    reads.clear();
                }
                // A memory instruction waits for the ALU by itself.
                Some((row, _)) if row.format.is_vector_memory() || row.format == Format::Ds => timeline.pending.clear(),
                Some((row, _)) if !row.traits.intersects(Traits::CALL | Traits::TERMINATOR) => {}
                _ => {
                    timeline.pending.clear();
                    timeline.open = None;
                }
            }
            timeline.advance();
        }
    }
}
