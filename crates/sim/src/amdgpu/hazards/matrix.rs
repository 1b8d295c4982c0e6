//! What must keep its distance from a matrix or a dot product. For MFMA, the distance grows with its passes.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use tercet_amdgpu_isa::Generation::{self, *};
use tercet_amdgpu_isa::Slot::{Dst, Src0, Src1, Src2};
use tercet_amdgpu_isa::{Features, Isa};

use super::overlap;
use crate::amdgpu::Result;
use crate::amdgpu::matrix::Product;
use crate::amdgpu::step::{Span, Step};

const LONGEST: u64 = 20;

/// The part of the matrix unit that runs a product.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pipe {
    /// All but `double` before gfx942; from then on, all that is narrower than `float`.
    Wide,
    Single,
    Double,
}

fn pipe(product: &Product, generation: Generation) -> Pipe {
    match () {
        _ if product.is_double() => Pipe::Double,
        _ if product.has_single_factors() && generation >= Gfx942 => Pipe::Single,
        _ => Pipe::Wide,
    }
}

/// What a later instruction does to the registers of an MFMA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Use {
    /// Another MFMA adds to just the result.
    Accumulates,
    /// Another MFMA adds to registers that overlap the result.
    AddsToPartOfResult,
    MultipliesResult,
    ReadsResult,
    StoresResult,
    OverwritesResult,
    OverwritesAddend,
}

/// The wait states that `how` needs after `first`; `then` is the later instruction, if that is a product too.
fn distance(isa: Isa, first: &Product, how: Use, then: Option<&Product>) -> u64 {
    use Use::*;
    let (passes, generation, is_gfx950) = (first.passes, isa.generation(), isa.supports(Features::CDNA4));
    if generation == Gfx908 {
        return match how {
            Accumulates | StoresResult => 0,
            AddsToPartOfResult => 2,
            MultipliesResult => 4,
            ReadsResult => passes + 2,
            OverwritesResult => passes - 1,
            OverwritesAddend => passes.saturating_sub(3),
        };
    }
    let next = then.map(|then| pipe(then, generation));
    let slower = u64::from(is_gfx950 && passes > 2);
    match (pipe(first, generation), how) {
        (Pipe::Double, Accumulates) if passes == 4 && then.is_some_and(|then| then.passes == 4) => 4,
        (_, Accumulates) if passes == 2 && generation >= Gfx942 => 2,
        (_, Accumulates) => 0,
        (Pipe::Double | Pipe::Single, AddsToPartOfResult) if next == Some(Pipe::Wide) => 0,
        (Pipe::Double | Pipe::Single, OverwritesAddend) => 0,
        (Pipe::Double, AddsToPartOfResult) => passes + u64::from(passes > 4),
        (Pipe::Double, StoresResult) => {
            if passes == 4 {
                9
            } else {
                18
            }
        }
        (Pipe::Double, _) if passes == 4 => 6,
        (Pipe::Double, OverwritesResult) => 11,
        (Pipe::Double, _) => passes + 3,
        (Pipe::Single, AddsToPartOfResult) => passes,
        (Pipe::Single, _) => passes + 2,
        (Pipe::Wide, AddsToPartOfResult) if generation == Gfx90a => passes + u64::from(next == Some(Pipe::Double)),
        (Pipe::Wide, AddsToPartOfResult) if next == Some(Pipe::Wide) => passes + 1 + u64::from(is_gfx950),
        (Pipe::Wide, AddsToPartOfResult) => passes + 1 + slower,
        (Pipe::Wide, OverwritesAddend) => passes - 1,
        (Pipe::Wide, _) => passes + 3 + slower,
    }
}

fn touches(spans: &[Span], registers: &Range<u32>) -> bool {
    spans.iter().any(|span| overlap(&span.registers, registers))
}

fn addend(step: &Step) -> Range<u32> {
    let is_sparse = step.product.as_ref().is_some_and(|product| product.is_sparse);
    step.registers(if is_sparse || step.registers(Src2).is_empty() && is_dot(step) { Dst } else { Src2 })
}

fn is_dot(step: &Step) -> bool {
    step.first().row().name().starts_with("V_DOT")
}

fn multiplies(step: &Step, registers: &Range<u32>) -> bool {
    [Src0, Src1].into_iter().any(|slot| overlap(&step.registers(slot), registers))
}

/// The greatest distance that `step` must keep from `earlier`, and why.
fn needs(earlier: &Step, step: &Step) -> Option<(u64, Use)> {
    let result = earlier.registers(Dst);
    let is_alu = step.first().row().format.is_vector_alu();
    let Some(first) = &earlier.product else {
        // A dot product forwards its result only to the addend of another like it.
        let is_like = earlier.first().op == step.first().op;
        let reads = if is_like { multiplies(step, &result) } else { touches(&step.reads, &result) };
        let writes = !is_like && step.product.is_none() && touches(&step.writes, &result);
        return (reads || writes).then_some((3, if reads { Use::ReadsResult } else { Use::OverwritesResult }));
    };
    let uses: &[_] = match step.product {
        Some(_) => &[
            (Use::Accumulates, addend(step) == result),
            (Use::AddsToPartOfResult, addend(step) != result && overlap(&addend(step), &result)),
            (Use::MultipliesResult, multiplies(step, &result)),
        ],
        None => &[
            (if is_alu { Use::ReadsResult } else { Use::StoresResult }, touches(&step.reads, &result)),
            (Use::OverwritesResult, touches(&step.writes, &result)),
            (Use::OverwritesAddend, touches(&step.writes, &addend(earlier))),
        ],
    };
    let found = uses.iter().filter(|(_, applies)| *applies);
    found.map(|&(how, _)| (distance(step.isa, first, how, step.product.as_ref()), how)).max_by_key(|need| need.0)
}

/// The products that a wave has issued lately, each with the count of wait states just after it.
#[derive(Default)]
pub struct Pipeline(VecDeque<(Rc<Step>, u64)>);

impl Pipeline {
    pub fn issue(&mut self, step: &Rc<Step>, now: u64) -> Result<()> {
        if step.isa.supports(Features::WAVE32) {
            return self.issue_beside_wmma(step);
        }
        while self.0.pop_front_if(|(_, time)| now - *time >= LONGEST).is_some() {}
        for (earlier, time) in self.0.iter().rev() {
            if let Some((needed, how)) = needs(earlier, step).filter(|need| need.0 > now - time) {
                let (text, passed) = (earlier.text(), now - time);
                return Err(format!(
                    "hazard: it needs {needed} wait state(s) after `{text}`, but has {passed} ({how:?})"
                ));
            }
        }
        if step.product.is_some() || step.isa.supports(Features::UNIFIED_REGISTERS) && is_dot(step) {
            self.0.push_back((Rc::clone(step), now + 1));
        }
        Ok(())
    }

    /// A WMMA cannot multiply the result of the vector instruction just before it, if that is a WMMA too.
    fn issue_beside_wmma(&mut self, step: &Rc<Step>) -> Result<()> {
        if !step.first().row().format.is_vector_alu() {
            return Ok(());
        }
        let before = self.0.pop_front();
        if step.product.is_some() {
            if let Some((earlier, _)) = before.filter(|(earlier, _)| multiplies(step, &earlier.registers(Dst))) {
                return Err(format!(
                    "hazard: it needs a vector instruction, such as `v_nop`, after `{}`",
                    earlier.text()
                ));
            }
            self.0.push_back((Rc::clone(step), 0));
        }
        Ok(())
    }
}
