//! The named fields that follow the operands.

use super::cursor::{Cursor, Result};
use crate::Modifier::{self, *};
use crate::Slot::{self, *};
use crate::print::{SELECTORS, UNUSED};
use crate::{Encoding, Format, Generation, Instruction, Isa, Op, Traits, Type};

impl Isa {
    pub(super) fn read_modifiers(self, text: &mut Cursor, instruction: &mut Instruction) -> Result<()> {
        let (row, encoding) = (instruction.row(), instruction.encoding);
        let mut lacks_control = matches!(encoding, Encoding::Dpp | Encoding::E64Dpp);
        if encoding == Encoding::Sdwa && row.type_of(Dst) != Type::None {
            instruction[DstUnused] = 2;
        }
        while !text.rest.is_empty() {
            text.eat(",");
            let start = *text;
            let name = text.word();
            text.eat(":");
            let found = match encoding {
                _ if row.format.is_scalar_alu() => None,
                _ if !row.format.is_vector_alu() => self.memory_modifier(name, text, instruction)?,
                Encoding::Sdwa => sdwa_modifier(name, text)?,
                Encoding::Dpp => self.dpp_modifier(name, text)?,
                Encoding::E64Dpp => match self.dpp_modifier(name, text)? {
                    None => long_modifier(name, text, instruction)?,
                    found => found,
                },
                Encoding::E64 | Encoding::Plain => long_modifier(name, text, instruction)?,
                Encoding::E32 | Encoding::Dual => None,
            };
            let Some((modifier, value)) = found else {
                *text = start;
                return text.expected("a modifier of this instruction");
            };
            lacks_control &= modifier != DppControl;
            instruction[modifier] = value;
        }
        if lacks_control { text.expected("a DPP control") } else { Ok(()) }
    }

    fn memory_modifier(self, name: &str, text: &mut Cursor, instruction: &Instruction) -> Result<Found> {
        let (row, offset) = (instruction.row(), instruction[Offset]);
        let has_scopes = self.generation() == Generation::Gfx942 && row.format != Format::Smem;
        Ok(Some(match (name, has_scopes) {
            ("offset", _) if row.op == Op::DS_SWIZZLE_B32 && text.opens("swizzle") => (Offset, swizzle(text)?),
            ("offset", _) if !row.is(Traits::PAIR) => (Offset, text.number(self.offsets(row.format))?),
            ("offset0", _) if row.is(Traits::PAIR) => (Offset, offset & !0xff | text.number(0..=255)?),
            ("offset1", _) if row.is(Traits::PAIR) => (Offset, offset & 0xff | text.number(0..=255)? << 8),
            ("offen", _) => (Offen, 1),
            ("idxen", _) => (Idxen, 1),
            ("addr64", _) => (Addr64, 1),
            ("glc", false) | ("sc0", true) => (Glc, 1),
            ("slc", false) | ("nt", true) => (Slc, 1),
            ("scc", false) | ("sc1", true) => (Sc1, 1),
            ("dlc", _) => (Dlc, 1),
            _ => return Ok(None),
        }))
    }

    fn dpp_modifier(self, name: &str, text: &mut Cursor) -> Result<Found> {
        let generation = self.generation();
        let is_late = generation >= Generation::Gfx10_3;
        let control = match (name, is_late) {
            ("row_mask", _) => return Ok(Some((RowMask, text.number(0..=15)?))),
            ("bank_mask", _) => return Ok(Some((BankMask, text.number(0..=15)?))),
            ("fi", _) => return Ok(Some((FetchInactive, text.number(0..=1)?))),
            // Before gfx11, `bound_ctrl:0` sets the bit too: the 0 is what a lane then reads.
            ("bound_ctrl", _) => {
                return Ok(Some((BoundControl, text.number(0..=1)? | i32::from(generation < Generation::Gfx11))));
            }
            ("quad_perm", _) => text.expect("[").and_then(|()| quad(text, "]"))?,
            ("row_shl", _) => 0x100 + text.number(1..=15)?,
            ("row_shr", _) => 0x110 + text.number(1..=15)?,
            ("row_ror", _) => 0x120 + text.number(1..=15)?,
            ("wave_shl", false) => text.number(1..=1).map(|_| 0x130)?,
            ("wave_rol", false) => text.number(1..=1).map(|_| 0x134)?,
            ("wave_shr", false) => text.number(1..=1).map(|_| 0x138)?,
            ("wave_ror", false) => text.number(1..=1).map(|_| 0x13c)?,
            ("row_mirror", _) => 0x140,
            ("row_half_mirror", _) => 0x141,
            ("row_bcast", false) => 0x142 + text.choice(&["15", "31"])?,
            ("row_newbcast", false) if generation >= Generation::Gfx90a => 0x150 + text.number(0..=15)?,
            ("row_share", true) => 0x150 + text.number(0..=15)?,
            ("row_xmask", true) => 0x160 + text.number(0..=15)?,
            _ => return Ok(None),
        };
        Ok(Some((DppControl, control)))
    }
}

type Found = Option<(Modifier, i32)>;

fn output_modifier(name: &str, text: &mut Cursor) -> Result<Found> {
    Ok(Some(match name {
        "clamp" => (Clamp, 1),
        "mul" => (Omod, text.choice(&["1", "2", "4"])?),
        "div" => (Omod, 3 * text.choice(&["1", "2"])?),
        _ => return Ok(None),
    }))
}

fn sdwa_modifier(name: &str, text: &mut Cursor) -> Result<Found> {
    Ok(Some(match name {
        "dst_sel" => (DstSel, text.choice(&SELECTORS[..7])?),
        "dst_unused" => (DstUnused, text.choice(&UNUSED[..3])?),
        "src0_sel" => (Src0Sel, text.choice(&SELECTORS[..7])?),
        "src1_sel" => (Src1Sel, text.choice(&SELECTORS[..7])?),
        _ => return output_modifier(name, text),
    }))
}

/// A modifier of VOP3, VOP3P or MFMA.
fn long_modifier(name: &str, text: &mut Cursor, instruction: &Instruction) -> Result<Found> {
    let is_packed = instruction.row().format == Format::Packed;
    let (modifier, slots): (_, &[Slot]) = match name {
        "cbsz" => return Ok(Some((Cbsz, text.number(0..=7)?))),
        "abid" => return Ok(Some((Abid, text.number(0..=15)?))),
        "blgp" => return Ok(Some((Blgp, text.number(0..=7)?))),
        "op_sel" if !is_packed => (OpSel, &[Src0, Src1, Src2, Dst]),
        "op_sel" => (OpSel, &Slot::SOURCES),
        "op_sel_hi" if is_packed => (OpSelHi, &Slot::SOURCES),
        "neg_lo" if is_packed => (Neg, &Slot::SOURCES),
        "neg_hi" if is_packed => (NegHi, &Slot::SOURCES),
        _ => return output_modifier(name, text),
    };
    let mut bits = slots.iter().filter(|&&slot| instruction.row().type_of(slot) != Type::None).map(|slot| slot.bit());
    // Only `op_sel_hi` starts out set. The others may have bits from the operands' own spelling.
    let mut value = instruction[modifier] & !if modifier == OpSelHi { bits.clone().sum() } else { 0 };
    text.expect("[")?;
    loop {
        match (text.number(0..=1)?, bits.next()) {
            (given, Some(bit)) => value |= given * bit,
            (given, None) if given == 0 || modifier == OpSelHi => {}
            _ => return Err(format!("{name} has more bits than there are operands")),
        }
        if !text.eat(",") {
            return text.expect("]").map(|()| Some((modifier, value)));
        }
    }
}

/// The lane that each of four neighbours reads.
fn quad(text: &mut Cursor, closer: &str) -> Result<i32> {
    (0..4).try_fold(0, |lanes, index| {
        let lane = text.number(0..=3)?;
        text.expect(if index == 3 { closer } else { "," }).map(|()| lanes | lane << (2 * index))
    })
}

/// The offset of `ds_swizzle_b32`, after `swizzle(`. But for a quad, it is three masks for the lane's number.
fn swizzle(text: &mut Cursor) -> Result<i32> {
    let mode = text.choice(&["QUAD_PERM", "BITMASK_PERM", "BROADCAST", "SWAP", "REVERSE"])?;
    text.expect(",")?;
    let group = |text: &mut Cursor, sizes| match text.number(sizes)? {
        size if size.count_ones() == 1 => Ok(size),
        size => Err(format!("{size} is not a power of two")),
    };
    let [and, or, xor] = match mode {
        0 => return quad(text, ")").map(|lanes| 0x8000 | lanes),
        1 => {
            text.expect("\"")?;
            let pattern = text.word();
            if pattern.len() != 5 || pattern.contains(|c| !"01pi".contains(c)) || !text.eat("\"") {
                return Err("a swizzle's mask is five of 0, 1, p and i".into());
            }
            ["pi", "1", "i"].map(|set| pattern.chars().fold(0, |mask, c| mask << 1 | i32::from(set.contains(c))))
        }
        2 => {
            let size = group(text, 2..=32)?;
            text.expect(",")?;
            [32 - size, text.number(0..=size - 1)?, 0]
        }
        3 => [31, 0, group(text, 1..=16)?],
        _ => [31, 0, group(text, 2..=32)? - 1],
    };
    text.expect(")").map(|()| and | or << 5 | xor << 10)
}
