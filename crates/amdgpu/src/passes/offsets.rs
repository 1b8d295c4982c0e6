//! Lets the accesses of a block share the part of their offsets that an instruction has no room for.
//!
//! ```text
//! load %p + 8192 ; load %p + 8224      =>      %q = %p + 8192 ; load %q ; load %q + 32
//! ```

use rustc_hash::FxHashMap;
use tercet_amdgpu_isa::{Format, Generation};
use tercet_codegen::Context;
use tercet_mir::generic::*;
use tercet_mir::{Function, Reg};

use crate::legalize::memory::base_and_offset;
use crate::machine::UNIFORM;
use crate::space;
use crate::subtarget::Subtarget;

pub fn share_offsets(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let (f, mut anchors) = (&mut cx.f, FxHashMap::<(Reg, i64), Reg>::default());
    for &block in &cx.flow.order {
        if !anchors.is_empty() {
            anchors = FxHashMap::default();
        }
        let mut next = f.first(block);
        while let Some(inst) = next {
            next = f.next(inst);
            let format = match (f.opcode(inst), f.memory(inst).map(|memory| memory.space)) {
                (G_LOAD | G_SEXTLOAD, _) if f.class(f.reg(inst, 0)) == UNIFORM => continue,
                (G_LOAD | G_SEXTLOAD | G_STORE, Some(space::GLOBAL | space::CONSTANT))
                    if subtarget.generation() >= Generation::Gfx9 =>
                {
                    Format::Global
                }
                (G_LOAD | G_SEXTLOAD | G_STORE, Some(space::LOCAL)) => Format::Ds,
                _ => continue,
            };
            let ((base, offset), reach) = (base_and_offset(f, f.reg(inst, 1)), subtarget.isa.offsets(format));
            let (least, span) = (i64::from(*reach.start()), i64::from(*reach.end()) - i64::from(*reach.start()) + 1);
            let far = (offset - least).div_euclid(span) * span;
            if far != 0 {
                f.insert_before(inst);
                let anchor = *anchors.entry((base, far)).or_insert_with(|| advance(f, base, far));
                let address = f.offset_address(anchor, offset - far);
                f.set_class(address, f.class(base));
                f.set_reg(inst, 1, address);
            }
        }
    }
}

/// An address that is further on, in a form that selection does not take for a base and an offset again.
fn advance(f: &mut Function, base: Reg, by: i64) -> Reg {
    let is_word = |index: Reg| {
        let unscaled = f.with_constant(index, G_SHL).map_or(index, |shift| shift.0);
        f.produced_by(unscaled, G_ZEXT).is_some()
    };
    let sum = f.produced_by(base, G_PTR_ADD).map(|sum| (f.reg(sum, 1), f.reg(sum, 2)));
    let anchor = match sum.filter(|&(start, index)| f.class(start) == UNIFORM && is_word(index)) {
        // The scalar unit adds it, and the vector register stays as it is.
        Some((start, index)) => {
            let moved = f.binary_with(G_ADD, start, by);
            f.set_class(moved, UNIFORM);
            f.binary(G_PTR_ADD, moved, index)
        }
        None => f.binary_with(G_ADD, base, by),
    };
    f.set_class(anchor, f.class(base));
    anchor
}
