//! The spellings of a scalar instruction's 16-bit immediate.

use std::ops::RangeInclusive;

use super::cursor::{Cursor, Result};
use crate::Generation::{self, *};
use crate::print::{DELAYS, SKIPS};
use crate::{Isa, Op, WaitCounts};

type Named = (&'static str, i32, RangeInclusive<Generation>);

const HARDWARE_REGISTERS: &[Named] = &[
    ("HW_REG_MODE", 1, Gfx6..=Gfx12),
    ("HW_REG_STATUS", 2, Gfx6..=Gfx12),
    ("HW_REG_TRAPSTS", 3, Gfx6..=Gfx11),
    ("HW_REG_HW_ID", 4, Gfx6..=Gfx942),
    ("HW_REG_GPR_ALLOC", 5, Gfx6..=Gfx12),
    ("HW_REG_LDS_ALLOC", 6, Gfx6..=Gfx12),
    ("HW_REG_IB_STS", 7, Gfx6..=Gfx12),
    ("HW_REG_SH_MEM_BASES", 15, Gfx9..=Gfx11),
    ("HW_REG_TBA_LO", 16, Gfx9..=Gfx10_3),
    ("HW_REG_TBA_HI", 17, Gfx9..=Gfx10_3),
    ("HW_REG_TMA_LO", 18, Gfx9..=Gfx10_3),
    ("HW_REG_TMA_HI", 19, Gfx9..=Gfx10_3),
    ("HW_REG_XCC_ID", 20, Gfx942..=Gfx942),
    ("HW_REG_FLAT_SCR_LO", 20, Gfx10_3..=Gfx11),
    ("HW_REG_FLAT_SCR_HI", 21, Gfx10_3..=Gfx11),
    ("HW_REG_HW_ID", 23, Gfx10_3..=Gfx10_3),
    ("HW_REG_HW_ID1", 23, Gfx10_3..=Gfx12),
    ("HW_REG_HW_ID2", 24, Gfx10_3..=Gfx12),
    ("HW_REG_POPS_PACKER", 25, Gfx10_3..=Gfx10_3),
    ("HW_REG_SHADER_CYCLES", 29, Gfx10_3..=Gfx11),
    ("HW_REG_SHADER_CYCLES_LO", 29, Gfx12..=Gfx12),
    ("HW_REG_SHADER_CYCLES_HI", 30, Gfx12..=Gfx12),
];

const MESSAGES: &[Named] = &[
    ("MSG_INTERRUPT", 1, Gfx6..=Gfx12),
    ("MSG_GS", 2, Gfx6..=Gfx10_3),
    ("MSG_HS_TESSFACTOR", 2, Gfx11..=Gfx12),
    ("MSG_GS_DONE", 3, Gfx6..=Gfx10_3),
    ("MSG_DEALLOC_VGPRS", 3, Gfx11..=Gfx12),
    ("MSG_SAVEWAVE", 4, Gfx8..=Gfx10_3),
    ("MSG_STALL_WAVE_GEN", 5, Gfx9..=Gfx11),
    ("MSG_HALT_WAVES", 6, Gfx9..=Gfx11),
    ("MSG_ORDERED_PS_DONE", 7, Gfx9..=Gfx10_3),
    ("MSG_EARLY_PRIM_DEALLOC", 8, Gfx9..=Gfx10_3),
    ("MSG_GS_ALLOC_REQ", 9, Gfx9..=Gfx12),
    ("MSG_GET_DOORBELL", 10, Gfx9..=Gfx10_3),
    ("MSG_GET_DDID", 11, Gfx10_3..=Gfx10_3),
    ("MSG_RTN_GET_DOORBELL", 128, Gfx11..=Gfx12),
    ("MSG_RTN_GET_REALTIME", 131, Gfx11..=Gfx12),
    ("MSG_SYSMSG", 15, Gfx6..=Gfx10_3),
];

const MESSAGE_OPERATIONS: &[Named] = &[
    ("GS_OP_NOP", 0, Gfx6..=Gfx10_3),
    ("GS_OP_CUT", 1, Gfx6..=Gfx10_3),
    ("GS_OP_EMIT", 2, Gfx6..=Gfx10_3),
    ("GS_OP_EMIT_CUT", 3, Gfx6..=Gfx10_3),
    ("SYSMSG_OP_ECC_ERR_INTERRUPT", 1, Gfx6..=Gfx10_3),
    ("SYSMSG_OP_REG_RD", 2, Gfx6..=Gfx10_3),
    ("SYSMSG_OP_TTRACE_PC", 4, Gfx6..=Gfx10_3),
];

/// The counters of `s_waitcnt_depctr`, each with its position and its greatest value.
const DEPENDENCY_COUNTERS: [(&str, u8, i32); 7] = [
    ("depctr_sa_sdst", 0, 1),
    ("depctr_va_vcc", 1, 1),
    ("depctr_vm_vsrc", 2, 7),
    ("depctr_hold_cnt", 7, 1),
    ("depctr_va_ssrc", 8, 1),
    ("depctr_va_sdst", 9, 7),
    ("depctr_va_vdst", 12, 15),
];

/// Reads `name(value)` to the end of the line. `read` is given the name's index, and reads the value.
fn each_field(text: &mut Cursor, names: &[&str], mut read: impl FnMut(&mut Cursor, usize) -> Result<()>) -> Result<()> {
    while !text.rest.is_empty() {
        let index = text.choice(names)?;
        text.expect("(")?;
        read(text, index as usize)?;
        text.expect(")")?;
        let _ = text.eat("&") || text.eat(",") || text.eat("|");
    }
    Ok(())
}

impl Isa {
    pub(super) fn read_immediate(self, text: &mut Cursor, op: Op) -> Result<i32> {
        let mut ahead = *text;
        let is_named = !ahead.word().is_empty() && ahead.eat("(");
        match op {
            Op::S_WAITCNT if is_named => self.wait_counts(text),
            Op::S_WAITCNT_DEPCTR if is_named => {
                let mut value = DEPENDENCY_COUNTERS.iter().map(|&(_, at, most)| most << at).sum();
                each_field(text, &DEPENDENCY_COUNTERS.map(|counter| counter.0), |text, index| {
                    let (_, at, most) = DEPENDENCY_COUNTERS[index];
                    text.number(0..=most).map(|count| value = value & !(most << at) | count << at)
                })?;
                Ok(value)
            }
            Op::S_DELAY_ALU if is_named => {
                let mut value = 0;
                each_field(text, &["instid0", "instskip", "instid1"], |text, index| {
                    let names = if index == 1 { &SKIPS[..] } else { &DELAYS };
                    text.choice(names).map(|field| value |= field << [0, 4, 7][index])
                })?;
                Ok(value)
            }
            Op::S_GETREG_B32 | Op::S_SETREG_B32 | Op::S_SETREG_IMM32_B32 if text.opens("hwreg") => {
                let register = self.named(text, HARDWARE_REGISTERS, 63)?;
                let (mut first, mut width) = (0, 32);
                if text.eat(",") {
                    first = text.number(0..=31)?;
                    text.expect(",")?;
                    width = text.number(1..=32)?;
                }
                text.expect(")").map(|()| register | first << 6 | (width - 1) << 11)
            }
            Op::S_SENDMSG | Op::S_SENDMSG_RTN_B32 | Op::S_SENDMSG_RTN_B64 if text.opens("sendmsg") => {
                self.message(text)
            }
            Op::S_SET_GPR_IDX_ON if text.opens("gpr_idx") => {
                let mut operands = 0;
                while !text.eat(")") {
                    operands |= 1 << text.choice(&["SRC0", "SRC1", "SRC2", "DST"])?;
                    text.eat(",");
                }
                Ok(operands)
            }
            _ => text.number(-0x8000..=0xffff).map(|value| value & 0xffff),
        }
    }

    /// Reads `sendmsg(…)`, after its parenthesis.
    fn message(self, text: &mut Cursor) -> Result<i32> {
        let mut value = self.named(text, MESSAGES, if self.generation() >= Gfx11 { 255 } else { 15 })?;
        if self.generation() < Gfx11 && text.eat(",") {
            value |= self.named(text, MESSAGE_OPERATIONS, 7)? << 4;
            value |= if text.eat(",") { text.number(0..=3)? << 8 } else { 0 };
        }
        text.expect(")").map(|()| value)
    }

    fn named(self, text: &mut Cursor, names: &[Named], most: i32) -> Result<i32> {
        let name = text.peek();
        let mut meanings = names.iter().filter(|named| named.0 == name).peekable();
        if meanings.peek().is_none() {
            return text.number(0..=most);
        }
        text.word();
        let meaning = meanings.find(|named| named.2.contains(&self.generation()));
        meaning.map(|named| named.1).ok_or_else(|| format!("{} has no {name}", self.processor.name()))
    }

    fn wait_counts(self, text: &mut Cursor) -> Result<i32> {
        let WaitCounts { vm, exp, lgkm } = WaitCounts::greatest(self);
        let most = [vm, exp, lgkm];
        let mut counts = most;
        let names = ["vmcnt", "expcnt", "lgkmcnt", "vmcnt_sat", "expcnt_sat", "lgkmcnt_sat"];
        each_field(text, &names, |text, index| {
            let limit = i32::from(most[index % 3]);
            let count = text.number(0..=if index < 3 { limit } else { i32::MAX })?;
            counts[index % 3] = count.min(limit) as u8;
            Ok(())
        })?;
        let [vm, exp, lgkm] = counts;
        Ok(WaitCounts { vm, exp, lgkm }.encode(self).into())
    }
}
