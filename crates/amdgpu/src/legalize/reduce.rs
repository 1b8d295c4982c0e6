//! Reductions over a wave's active lanes, as a scalar loop that takes one lane in each turn.

use tercet_amdgpu_isa::op;
use tercet_codegen::{Parts, Passed, Translator};
use tercet_ir::{Flags, IntPredicate, ParamAttributes, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, ops};

use super::intrinsics::wrong_types;
use super::wrap;
use crate::abi::{Words, from_words, to_words};
use crate::pseudo::{G_BALLOT, G_CONVERGENT};
use crate::subtarget::Subtarget;

/// A difference starts from zero, and the others from the first lane's value.
pub fn lower(t: &mut Translator<'_>, subtarget: &Subtarget, opcode: Opcode, value: &Passed) -> Result<Parts> {
    let ty = value.ty;
    if ty.is_vector() || !matches!(ty.bits(), 32 | 64) {
        return wrong_types();
    }
    let (words, always) = (to_words(t, value)?, t.f.constant(Type::I1, 1));
    let active = t.f.build(G_BALLOT, Type::int(subtarget.isa.wave_size.into()), ops![always]);
    // Gives the lowest lane's value, and the other lanes.
    let take = |t: &mut Translator<'_>, lanes: Reg| -> Result<(Parts, Reg)> {
        let (lowest, less) = (t.f.unary(G_CTTZ, lanes), t.f.binary_with(G_ADD, lanes, -1));
        let lane = t.resize_register(lowest, t.f.ty(lanes).bits(), 32, tercet_codegen::Extend::Any);
        let read = |&word: &Reg| wrap(t.f, G_CONVERGENT, op::V_READLANE_B32, Some(Type::I32), &[word, lane], &[]);
        let own: Words = words.iter().map(read).collect();
        Ok((from_words(t, ty, ParamAttributes::default(), &own)?, t.f.binary(G_AND, lanes, less)))
    };
    let (first, others) = match opcode {
        G_SUB | G_FSUB => (t.f.bit_pattern(ty, 0), active),
        _ => take(t, active).map(|(first, others)| (first[0], others))?,
    };
    let has_lanes = |t: &mut Translator<'_>, state: &[Reg]| Ok(t.f.compare_with(IntPredicate::Ne, state[1], 0));
    let last = t.repeat_while(&[first, others], has_lanes, |t, state| {
        let (next, others) = take(t, state[1])?;
        let mut state = t.elementwise(opcode, ty, &[state[..1].into(), next], Flags::empty())?;
        state.push(others);
        Ok(state)
    })?;
    Ok(last[..1].into())
}
