//! Keeps tied operands of inline assembly, and the phis that they flow through, in one register where they can be.
//!
//! This is more than tidiness. `wgmma` goes on working on its sums after it has been issued, even around a loop and
//! out of it. If ptxas sees them moved in that time, it has each `wgmma` wait for the one before.
//!
//! A value lives over a span of the text. Values whose spans do not meet may share a register.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tercet_mir::generic::{IMPLICIT_DEF, PHI};
use tercet_mir::{Flow, Function, Inst, Properties, Reg, refill};

use crate::instructions::{INTRINSIC, LITERAL, PURE_INTRINSIC, TEXT};

/// The most spans that one register is checked for.
const MOST_SPANS: usize = 256;

/// Each tied result of a [`TEXT`], with its input.
pub fn of(f: &Function, inst: Inst) -> impl Iterator<Item = (Reg, Reg)> {
    let [rest @ .., count, _, _] = f.operands(inst) else { unreachable!("a template has its place in the pool") };
    let ties = rest[rest.len() - count.imm() as usize..].iter().map(|tie| tie.imm() as usize);
    ties.map(move |tie| (f.reg(inst, tie >> 16), f.reg(inst, tie & 0xffff)))
}

/// Where a register must hold a value, with both ends. An instruction reads at an even point and writes at the next.
#[derive(Clone, Copy)]
struct Span {
    first: u32,
    last: u32,
    value: Reg,
    /// The tied input whose life ends where this one starts.
    follows: Reg,
}

impl Span {
    fn clashes(&self, other: &Self) -> bool {
        let meets = self.first <= other.last && other.first <= self.last;
        meets && self.value != other.value && self.follows != other.value && other.follows != self.value
    }
}

type Spans = SmallVec<[Span; 4]>;

struct Lives {
    spans: Vec<Span>,
    /// For each block, the point of the moves for its successors' phis.
    move_points: Vec<u32>,
    /// The first and the last point of what each backward branch spans, in order.
    loops: Vec<(u32, u32)>,
}

impl Lives {
    fn new(f: &Function, flow: &Flow) -> Self {
        let unseen = |reg| Span { first: 0, last: 0, value: Reg(reg), follows: Reg::NONE };
        let mut spans: Vec<_> = (0..f.reg_count() as u32).map(unseen).collect();
        let (mut move_points, mut starts) = (vec![0; f.block_count()], vec![0; f.block_count()]);
        let (mut loops, mut point) = (Vec::new(), 2);
        for &block in &flow.order {
            starts[block.index()] = point;
            for inst in f.insts(block).filter(|&inst| !f.is(inst, Properties::TERMINATOR)) {
                point += 2;
                // Several statements may write a result before they have read all their inputs.
                let written = match f.opcode(inst) {
                    PHI => starts[block.index()],
                    TEXT | INTRINSIC | PURE_INTRINSIC => point,
                    _ => point + 1,
                };
                for operand in f.operands(inst) {
                    if let Some(result) = operand.defined() {
                        (spans[result.index()].first, spans[result.index()].last) = (written, point + 1);
                    } else if let Some(input) = operand.used().filter(|_| f.opcode(inst) != PHI) {
                        spans[input.index()].last = point;
                    }
                }
            }
            move_points[block.index()] = point + 2;
            point += 4;
            let terminators = f.insts(block).filter(|&inst| f.is(inst, Properties::TERMINATOR));
            let inputs = terminators.flat_map(|inst| f.operands(inst)).filter_map(|operand| operand.used());
            inputs.for_each(|input| spans[input.index()].last = point);
            let backward =
                flow.successors(block).iter().filter(|edge| flow.position(edge.block) <= flow.position(block));
            loops.extend(backward.map(|edge| (starts[edge.block.index()], point)));
            point += 2;
        }
        for (input, from) in flow.order.iter().flat_map(|&block| f.phis(block)).flat_map(|phi| f.phi_inputs(phi)) {
            spans[input.index()].last = spans[input.index()].last.max(move_points[from.index()]);
        }
        loops.sort_unstable();
        Self { spans, move_points, loops }
    }

    /// A value that is read in a loop, and made before it, lives all through it.
    fn span(&self, reg: Reg) -> Span {
        let mut span = self.spans[reg.index()];
        for &(start, end) in &self.loops[self.loops.partition_point(|&(start, _)| start <= span.first)..] {
            if start > span.last {
                break;
            }
            span.last = span.last.max(end);
        }
        span
    }

    /// What a register must hold for a value, which for a phi includes each input on its way. `None` if it cannot.
    fn demands(&self, f: &Function, reg: Reg) -> Option<Spans> {
        let ((opcode, inst), own) = (f.producer(reg), self.span(reg));
        let mut spans = Spans::new();
        if opcode == PHI {
            spans.extend(f.phi_inputs(inst).map(|(value, from)| {
                let point = self.move_points[from.index()];
                Span { first: point, last: point, value, follows: Reg::NONE }
            }));
        }
        if matches!(opcode, LITERAL | IMPLICIT_DEF) || spans.iter().any(|span| span.clashes(&own)) {
            return None;
        }
        spans.push(own);
        Some(spans)
    }
}

struct Sharing<'a> {
    f: &'a Function,
    lives: Lives,
    owners: &'a mut [Reg],
    /// By owner.
    groups: FxHashMap<Reg, (SmallVec<[Reg; 4]>, Spans)>,
}

impl Sharing<'_> {
    /// The owner of a value's group, which is made if there is none.
    fn group(&mut self, reg: Reg) -> Option<Reg> {
        if self.owners[reg.index()] == Reg::NONE {
            self.groups.insert(reg, ([reg][..].into(), self.lives.demands(self.f, reg)?));
            self.owners[reg.index()] = reg;
        }
        Some(self.owners[reg.index()])
    }

    fn join(&mut self, kept: Reg, other: Reg) -> Option<()> {
        let (kept, other) = (self.group(kept)?, self.group(other)?);
        let [these, those] = [kept, other].map(|owner| &self.groups[&owner].1);
        let is_refused = kept == other || these.len() + those.len() > MOST_SPANS;
        if is_refused || these.iter().any(|this| those.iter().any(|that| this.clashes(that))) {
            return None;
        }
        let ((members, spans), group) = (self.groups.remove(&other)?, self.groups.get_mut(&kept)?);
        members.iter().for_each(|member| self.owners[member.index()] = kept);
        group.0.extend(members);
        group.1.extend(spans);
        Some(())
    }
}

/// Finds whose register each value has. A phi with an owner, if only itself, needs no second register.
pub fn plan(f: &Function, flow: &Flow, owners: &mut Vec<Reg>) {
    refill(owners, f.reg_count(), Reg::NONE);
    if f.pool.is_empty() {
        return;
    }
    let texts = flow.order.iter().flat_map(|&block| f.insts(block)).filter(|&inst| f.opcode(inst) == TEXT);
    let ties: Vec<_> = texts.flat_map(|inst| of(f, inst)).collect();
    if ties.is_empty() {
        return;
    }
    let mut lives = Lives::new(f, flow);
    for &(result, input) in &ties {
        if f.has_one_use(input) && lives.span(input).last == lives.spans[result.index()].first {
            lives.spans[result.index()].follows = input;
        }
    }
    let mut sharing = Sharing { f, lives, owners, groups: FxHashMap::default() };
    for (result, input) in ties {
        sharing.join(input, result);
    }
    for phi in flow.order.iter().flat_map(|&block| f.phis(block)) {
        for (input, _) in f.phi_inputs(phi) {
            if sharing.owners[input.index()] != Reg::NONE {
                sharing.join(input, f.reg(phi, 0));
            }
        }
    }
}
