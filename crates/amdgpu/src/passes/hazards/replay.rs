//! After a page fault, the hardware may run a whole run of memory instructions again. They must then find their
//! addresses as they were, so a run is broken before it would write what it reads.

use tercet_amdgpu_isa::{Format, Traits};

use super::Step;
use crate::instruction::SpanSet;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Run {
    /// Whether its instructions are scalar ones. `None` outside a run.
    kind: Option<bool>,
    has_result: bool,
    /// Whether its first instruction already writes what it reads.
    is_spoilt: bool,
    read: SpanSet,
    written: SpanSet,
}

fn kind_of(step: &Step) -> Option<bool> {
    let format = step.footprint.format()?;
    (format == Format::Smem || format.is_vector_memory()).then_some(format == Format::Smem)
}

fn overwrites_own_source(step: &Step) -> bool {
    step.footprint.writes().any(|written| step.footprint.reads().any(|read| read.overlaps(written)))
}

impl Run {
    /// A branch ends a run, so only the block before can bring one.
    pub fn merge(&mut self, other: &Self) -> bool {
        if other.kind.is_none() {
            return false;
        }
        let before = self.clone();
        self.kind = other.kind;
        self.has_result |= other.has_result;
        self.is_spoilt |= other.is_spoilt;
        self.read.add(&other.read);
        self.written.add(&other.written);
        *self != before
    }

    pub fn end(&mut self) {
        if self.kind.is_some() {
            *self = Self::default();
        }
    }

    pub(super) fn must_end_before(&self, step: &Step) -> bool {
        let footprint = &step.footprint;
        let clashes = || {
            footprint.writes().any(|span| self.read.meets(span))
                || footprint.reads().any(|span| self.written.meets(span))
        };
        self.has_result
            && kind_of(step) == self.kind
            && (self.is_spoilt || footprint.is(Traits::STORES) || clashes() || overwrites_own_source(step))
    }

    pub(super) fn extend(&mut self, step: &Step) {
        let kind = kind_of(step);
        if kind != self.kind && (step.footprint.form.is_some() || step.is_assembly) {
            self.end();
        }
        if kind.is_some() {
            self.kind = kind;
            for access in &step.footprint.accesses {
                self.is_spoilt |= if access.writes { &self.read } else { &self.written }.meets(access.span);
                self.has_result |= access.writes;
                if access.writes { &mut self.written } else { &mut self.read }.insert(access.span);
            }
        }
    }
}
