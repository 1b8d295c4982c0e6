//! Says where the variables are in terms of the final code and frame.

use std::ops::Range;

use tercet_mir::{Function, Operand, Properties, Slot};
use tercet_object::dwarf::numbers::op;
use tercet_object::dwarf::{Home, Source};
use tercet_object::leb128::{push_signed, push_unsigned};

use super::expression::{Outcome, truncate};
use super::facts::{Base, Fact, Facts};
use super::follow::{NO_STEP, Place};
use super::{Placed, SlotOffset};
use crate::Context;

/// The code of one step, and the end of the run of steps whose code follows on from it.
struct Stretch {
    step: u32,
    code: Range<u32>,
    run_end: usize,
}

/// By rising step. An instruction that was added after allocation takes the step of the next in its block.
fn stretches(f: &Function, steps: &[u32], placed: &[Placed]) -> Vec<Stretch> {
    let (mut all, mut start) = (Vec::new(), None);
    for (inst, code) in placed {
        let (block, step) = (f.block_of(*inst), steps.get(inst.index()).copied().unwrap_or(NO_STEP));
        let (_, first) = start.take().filter(|start: &(_, u32)| start.0 == block).unwrap_or((block, code.start));
        if step == NO_STEP || first == code.end {
            start = Some((block, first));
            continue;
        }
        // A debugger looks up a caller's variables one byte before the return address.
        let middle = code.end - u32::from(f.is(*inst, Properties::CALL));
        all.push(Stretch { step, code: first..middle, run_end: 0 });
        all.extend((middle < code.end).then_some(Stretch { step: step + 1, code: middle..code.end, run_end: 0 }));
    }
    all.sort_by_key(|stretch| stretch.step);
    for index in (0..all.len()).rev() {
        let next = all.get(index + 1).filter(|next| next.code.start == all[index].code.end);
        all[index].run_end = next.map_or(index + 1, |next| next.run_end);
    }
    all
}

struct Writer<'a> {
    f: &'a Function,
    facts: &'a Facts,
    slot_offset: SlotOffset<'a>,
}

impl Writer<'_> {
    fn frame_address(&self, slot: Slot, within: i64, out: &mut Vec<u8>) -> Option<()> {
        let offset = (self.slot_offset)(self.f, slot)?.wrapping_add(within);
        out.push(op::FBREG);
        push_signed(out, offset);
        Some(())
    }

    fn write(&self, fact: &Fact, place: Place, out: &mut Vec<u8>) -> Option<()> {
        let expression = &self.facts.expressions[fact.expression as usize];
        let is_itself = expression.outcome == Outcome::Same && !fact.is_address;
        match (place, fact.base) {
            (Place::Register(_, number @ ..32), _) if is_itself => out.push(op::REG0 + number as u8),
            (Place::Register(_, number), _) if is_itself => {
                out.push(op::REGX);
                push_unsigned(out, number.into());
            }
            (Place::Register(_, number @ ..32), _) => out.extend([op::BREG0 + number as u8, 0]),
            (Place::Spill(slot, within), _) => {
                self.frame_address(slot, within.into(), out)?;
                out.extend((!is_itself).then_some(op::DEREF));
            }
            (Place::Everywhere, Base::Constant(value)) => {
                out.push(op::CONSTU);
                push_unsigned(out, value);
            }
            (Place::Everywhere, Base::Frame(inst, within)) => {
                let Some(&Operand::Slot(slot)) = self.f.operands(inst).get(1) else { return None };
                self.frame_address(slot, within, out)?;
            }
            _ => return None,
        }
        match fact.base {
            // The bits above a narrow value are unspecified.
            Base::Register(_, bits) if !is_itself => truncate(bits, false, out),
            Base::Constant(_) | Base::Frame(..) if is_itself => out.push(op::STACK_VALUE),
            _ => {}
        }
        out.extend_from_slice(&self.facts.operations[expression.operations.clone()]);
        // A value that is loaded last is in memory.
        out.truncate(out.len() - usize::from(expression.outcome == Outcome::Loaded && !fact.is_address));
        Some(())
    }

    fn expression(&self, fact: &Fact, place: Place, out: &mut Vec<u8>) -> Option<Range<u32>> {
        let start = out.len() as u32;
        self.write(fact, place, out).map(|()| start..out.len() as u32)
    }
}

pub fn add(cx: &Context<'_>, placed: &[Placed], slot_offset: SlotOffset<'_>, source: &mut Source) {
    let (facts, follower) = (&cx.debug.facts, &cx.debug.follower);
    let writer = Writer { f: &cx.f, facts, slot_offset };
    let mut all = Vec::new();
    for fact in &facts.settled {
        let expression = writer.expression(fact, Place::Everywhere, &mut source.expressions);
        all.extend(expression.map(|expression| (fact.variable, facts.bits(fact).clone(), Home::ALL, expression)));
    }
    let stretches = if follower.spans.is_empty() { Vec::new() } else { stretches(&cx.f, &follower.steps, placed) };
    for span in &follower.spans {
        let [mut next, end] =
            [span.steps.start, span.steps.end].map(|step| stretches.partition_point(|own| own.step < step));
        let fact = &facts.passing[span.fact as usize].1;
        let Some(Some(expression)) = (next < end).then(|| writer.expression(fact, span.place, &mut source.expressions))
        else {
            continue;
        };
        while next < end {
            let first = next;
            next = stretches[first].run_end.min(end);
            let code = stretches[first].code.start..stretches[next - 1].code.end;
            all.push((fact.variable, facts.bits(fact).clone(), code, expression.clone()));
        }
    }
    all.sort_by_key(|home| (home.0, home.2.start));
    let mut all = all.into_iter().peekable();
    for (number, variable) in (0..).zip(&facts.variables) {
        let (first, inlined_at, variable) = (source.homes.len(), variable.inlined_at.0, variable.node.0);
        let own = std::iter::from_fn(|| all.next_if(|home| home.0 == number));
        source.homes.extend(own.map(|(_, bits, code, expression)| Home {
            variable,
            inlined_at,
            bits,
            code,
            expression,
        }));
        if source.homes.len() == first {
            source.homes.push(Home { variable, inlined_at, bits: Home::ALL, code: Home::ALL, expression: 0..0 });
        }
    }
}
