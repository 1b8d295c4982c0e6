//! gfx950's scaled MFMA: two words that name the scales' registers, and then the plain product with `abid:1`.

use crate::Modifier::{Abid, Gaps, OpSel, OpSelHi};
use crate::Slot::Src3;
use crate::operand::VECTOR;
use crate::{Instruction, Op, Operand};

const ROWS: [(Op, Op); 2] = [
    (Op::V_MFMA_F32_16X16X128_F8F6F4, Op::V_MFMA_F32_16X16X128_F8F6F4_SCALED),
    (Op::V_MFMA_F32_32X32X64_F8F6F4, Op::V_MFMA_F32_32X32X64_F8F6F4_SCALED),
];
const PREFIX: u64 = 0xd3ac_0000;

impl Op {
    /// The product that takes scales too.
    pub fn scaled(self) -> Option<Self> {
        ROWS.iter().find(|pair| pair.0 == self).map(|pair| pair.1)
    }
}

impl Instruction {
    /// The VGPRs with the scales of A and of B.
    pub fn scales(&self) -> Option<[u8; 2]> {
        let Operand::Vector(first) = self[Src3] else { return None };
        Some([first, first.wrapping_add(1).wrapping_add(self[Gaps] as u8)])
    }

    pub(crate) fn set_scales(&mut self, [first, second]: [u8; 2]) {
        (self[Src3], self[Gaps]) = (Operand::Vector(first), second.wrapping_sub(first).wrapping_sub(1).into());
    }
}

/// The first two words, and the product that follows them.
pub(crate) fn split(scaled: &Instruction) -> Option<(u64, Instruction)> {
    let [a, b] = scaled.scales()?.map(|register| u64::from(VECTOR) | u64::from(register));
    let [low, high] = [OpSel, OpSelHi].map(|modifier| scaled[modifier] as u64);
    let mut plain = scaled.with(OpSel, 0).with(OpSelHi, 0).with(Gaps, 0).with(Abid, 1);
    (plain.op, plain[Src3]) = (ROWS.iter().find(|pair| pair.1 == scaled.op)?.0, Operand::None);
    (low | high < 4 && scaled[Abid] == 0).then_some((PREFIX | low << 11 | a << 32 | b << 41 | high << 59, plain))
}

pub(crate) fn is_prefix(word: u64) -> bool {
    word & 0xffff_0000 == PREFIX
}

pub(crate) fn join(prefix: u64, plain: Instruction) -> Option<Instruction> {
    let mut scaled = plain.with(OpSel, (prefix >> 11 & 3) as i32).with(OpSelHi, (prefix >> 59 & 3) as i32);
    (scaled.op, scaled[Abid]) = (plain.op.scaled()?, 0);
    scaled.set_scales([(prefix >> 32) as u8, (prefix >> 41) as u8]);
    Some(scaled)
}
