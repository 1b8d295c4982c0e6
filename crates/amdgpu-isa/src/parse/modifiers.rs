//! The named fields that follow the operands.

use super::cursor::{Cursor, Result};
use crate::Modifier::{self, *};
use crate::Slot::{self, *};
use crate::hint::{SCOPES, hint_names};
use crate::print::{SELECTORS, UNUSED};
use crate::{Encoding, Format, Generation, Instruction, Isa, Op, Traits, Type};

impl Isa {
    pub(super) fn read_modifiers(self, text: &mut Cursor, instruction: &mut Instruction) -> Result<()> {
        let (row, encoding) = (instruction.row(), instruction.encoding);
        let mut lacks_control = matches!(encoding, Encoding::Dpp | Encoding::Dpp8 | Encoding::E64Dpp);
        let (mut lacks_lds, mut hint) = (self.has_lds_bit(row), None);
        instruction[DataFormat] = row.is(Traits::TYPED).into();
        if encoding == Encoding::Sdwa && row.type_of(Dst) != Type::None && !row.is(Traits::UNPACKS) {
            instruction[DstUnused] = 2;
        }
        while !text.rest.is_empty() {
            text.eat(",");
            let start = *text;
            let name = text.word();
            text.eat(":");
            let found = match encoding {
                _ if name == "gds" && row.is(Traits::GDS) => continue,
                _ if name == "lds" && std::mem::take(&mut lacks_lds) => continue,
                _ if name == "th" && self.generation() == Generation::Gfx12 && hint.is_none() => {
                    hint = Some(text.word());
                    continue;
                }
                _ if row.format.is_scalar_alu() => None,
                _ if !row.format.is_vector_alu() => self.memory_modifier(name, text, instruction)?,
                Encoding::Sdwa => sdwa_modifier(name, text)?,
                Encoding::Dpp => self.dpp_modifier(name, text)?,
                Encoding::Dpp8 if name == "dpp8" => {
                    Some((DppControl, text.expect("[").and_then(|()| lanes(text, 8, "]"))?))
                }
                Encoding::Dpp8 if name == "fi" => self.dpp_modifier(name, text)?,
                Encoding::E64 if row.is(Traits::SWAPS) => self.dpp_modifier(name, text)?,
                Encoding::E64Dpp => match self.dpp_modifier(name, text)? {
                    None => long_modifier(name, text, instruction)?,
                    found => found,
                },
                Encoding::E64 | Encoding::Plain => long_modifier(name, text, instruction)?,
                Encoding::E32 | Encoding::Dpp8 | Encoding::Dual => None,
            };
            let Some((modifier, value)) = found else {
                *text = start;
                return text.expected("a modifier of this instruction");
            };
            lacks_control &= modifier != DppControl;
            instruction[modifier] = value;
        }
        // What a hint's name means depends on the scope, which follows it.
        if let Some(name) = hint {
            let (start, ends) = hint_names(row, instruction[Scope]);
            let value = ends.iter().position(|&end| !end.is_empty() && name.strip_prefix(start) == Some(end));
            let value = value.ok_or_else(|| format!("{name} is not a hint for this instruction and scope"))? as i32;
            (instruction[Glc], instruction[Slc], instruction[Dlc]) = (value & 1, value >> 1 & 1, value >> 2);
        }
        match (lacks_control, lacks_lds) {
            (true, _) => text.expected("a DPP control"),
            (_, true) => text.expected("`lds`"),
            _ => Ok(()),
        }
    }

    fn memory_modifier(self, name: &str, text: &mut Cursor, instruction: &Instruction) -> Result<Found> {
        let (row, offset) = (instruction.row(), instruction[Offset]);
        if row.format == Format::Image
            && let Some(found) = self.image_modifier(name, text)?
        {
            return Ok(Some(found));
        }
        let has_scopes = self.generation() == Generation::Gfx942 && row.format != Format::Smem;
        Ok(Some(match (name, has_scopes) {
            ("offset", _) if row.op == Op::DS_SWIZZLE_B32 && text.opens("swizzle") => (Offset, swizzle(text)?),
            ("offset", _) if !row.is(Traits::PAIR) => (Offset, text.number(self.offsets(row.format))?),
            ("offset0", _) if row.is(Traits::PAIR) => (Offset, offset & !0xff | text.number(0..=255)?),
            ("offset1", _) if row.is(Traits::PAIR) => (Offset, offset & 0xff | text.number(0..=255)? << 8),
            ("offen", _) => (Offen, 1),
            ("idxen", _) => (Idxen, 1),
            ("addr64", _) => (Addr64, 1),
            ("format", _) => (DataFormat, text.number(0..=127)?),
            ("scope", _) => (Scope, text.choice(&SCOPES)?),
            _ if self.generation() == Generation::Gfx12 => return Ok(None),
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
            ("quad_perm", _) => text.expect("[").and_then(|()| lanes(text, 4, "]"))?,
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
    let is_packed = instruction.row().format == Format::Packed || instruction.row().is(Traits::SCALED);
    let (modifier, slots): (_, &[Slot]) = match name {
        "cbsz" => return Ok(Some((Cbsz, text.number(0..=7)?))),
        "abid" => return Ok(Some((Abid, text.number(0..=15)?))),
        "blgp" => return Ok(Some((Blgp, text.number(0..=7)?))),
        "bitop3" => return Ok(Some((TruthTable, text.number(0..=255)?))),
        "byte_sel" => return Ok(Some((ByteSelect, text.number(0..=3)?))),
        "index_key" if instruction.row().is(Traits::SPARSE) => return Ok(Some((OpSel, text.number(0..=3)?))),
        "op_sel" if instruction.row().is(Traits::SETS_BYTE) => {
            ["[", "0", ",", "0", ","].into_iter().try_for_each(|part| text.expect(part))?;
            return lanes(text, 2, "]").map(|byte| Some((ByteSelect, byte)));
        }
        "op_sel" if !is_packed => (OpSel, &[Src0, Src1, Src2, Dst]),
        "op_sel" => (OpSel, &Slot::SOURCES),
        "op_sel_hi" if is_packed => (OpSelHi, &Slot::SOURCES),
        "neg" if instruction.row().format == Format::Matrix && instruction.row().name().ends_with("F64") => {
            (Blgp, &Slot::SOURCES)
        }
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

/// The lane that each of `count` neighbours reads.
fn lanes(text: &mut Cursor, count: i32, closer: &str) -> Result<i32> {
    (0..count).try_fold(0, |lanes, index| {
        let lane = text.number(0..=count - 1)?;
        text.expect(if index == count - 1 { closer } else { "," })?;
        Ok(lanes | lane << (count.ilog2() as i32 * index))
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
        0 => return lanes(text, 4, ")").map(|quad| 0x8000 | quad),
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
