//! The counters of cycles and of steady time from gfx11 on, which has no instructions of their own for them.

use tercet_amdgpu_isa::{Generation, Modifier, Op, op};
use tercet_codegen::{Extend, Translator};
use tercet_ir::{IntPredicate, Type};
use tercet_mir::generic::{G_OR, G_SELECT, G_SHL};
use tercet_mir::{Reg, ops};

use super::wrap;
use crate::pseudo::G_EFFECT;
use crate::subtarget::Subtarget;

const GET_REALTIME: i32 = 0x83;
const CYCLES: i32 = 29;
const CYCLES_HIGH: i32 = 30;

fn hardware_register(t: &mut Translator<'_>, number: i32, bits: i32) -> Reg {
    wrap(t.f, G_EFFECT, op::S_GETREG_B32, Some(Type::I32), &[], &[(Modifier::Immediate, number | (bits - 1) << 11)])
}

/// What `older` reads where it exists.
pub fn read(t: &mut Translator<'_>, subtarget: &Subtarget, older: Op) -> Reg {
    let widened = |t: &mut Translator<'_>, word: Reg| t.resize(&[word], 32, 64, Extend::Zero)[0];
    if older == Op::S_MEMREALTIME {
        return wrap(
            t.f,
            G_EFFECT,
            op::S_SENDMSG_RTN_B64,
            Some(Type::I64),
            &[],
            &[(Modifier::Immediate, GET_REALTIME)],
        );
    } else if subtarget.generation() == Generation::Gfx11 {
        let cycles = hardware_register(t, CYCLES, 20);
        return widened(t, cycles);
    }
    // If the low word wraps between the reads, the moment at which it did is a true reading.
    let [before, low, high] = [CYCLES_HIGH, CYCLES, CYCLES_HIGH].map(|number| hardware_register(t, number, 32));
    let (is_same, zero) = (t.f.compare(IntPredicate::Eq, before, high), t.f.constant(Type::I32, 0));
    let low = t.f.build(G_SELECT, Type::I32, ops![is_same, low, zero]);
    let [low, high] = [low, high].map(|word| widened(t, word));
    let high = t.f.binary_with(G_SHL, high, 32);
    t.f.binary(G_OR, high, low)
}
