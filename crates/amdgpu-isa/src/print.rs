//! From an instruction to text that llvm-mc assembles to the same bytes.

mod image;

use std::fmt::{Display, Formatter, Result};

use crate::Modifier::{self, *};
use crate::Slot::{self, *};
use crate::hint::{SCOPES, hint_name};
use crate::operand::FLOATS;
use crate::{Encoding, Format, Generation, Instruction, Isa, Op, Operand, Traits, Type, WaitCounts, reg};

pub(crate) const SELECTORS: [&str; 8] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD", "7"];
pub(crate) const UNUSED: [&str; 4] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE", "3"];
pub(crate) const DELAYS: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
pub(crate) const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// An instruction's text. The halves of a VOPD pair are printed one by one, with ` :: ` between.
pub struct Assembly<'a> {
    isa: Isa,
    instruction: &'a Instruction,
    symbol: Option<&'a dyn Display>,
}

impl Isa {
    pub fn display(self, instruction: &Instruction) -> Assembly<'_> {
        Assembly { isa: self, instruction, symbol: None }
    }
}

impl<'a> Assembly<'a> {
    /// Prints `symbol` in place of the literal, or of a branch's distance.
    pub fn with_symbol(self, symbol: &'a dyn Display) -> Self {
        Self { symbol: Some(symbol), ..self }
    }
}

impl Display for Assembly<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        self.mnemonic(f)?;
        let (instruction, row) = (self.instruction, self.instruction.row());
        if row.format == Format::Image {
            return self.image(f);
        }
        let is_setreg = matches!(row.op, Op::S_SETREG_B32 | Op::S_SETREG_IMM32_B32);
        let mut separator = " ";
        if is_setreg {
            write!(f, " {:#x}", instruction[Immediate])?;
            separator = ", ";
        }
        let slots: &[Slot] = match row.format {
            Format::Buffer if row.is(Traits::STORES) => &[Src1, Src0, Src2, Src3],
            Format::Smem if instruction[Src1] == Operand::None => &[Dst, Src0],
            _ if instruction.encoding == Encoding::Dual && row.op == Op::V_CNDMASK_B32 => &[Dst, Src0, Src1],
            _ => &Slot::ALL,
        };
        for &slot in slots.iter().filter(|&&slot| self.isa.type_of(row, slot) != Type::None) {
            f.write_str(std::mem::replace(&mut separator, ", "))?;
            match instruction.scales().filter(|_| slot == Src3 && row.is(Traits::SCALED)) {
                Some([a, b]) => write!(f, "v{a}, v{b}")?,
                None => self.modified_operand(f, slot)?,
            }
        }
        match row.format {
            _ if row.is(Traits::IMMEDIATE) && !is_setreg => {
                f.write_str(separator)?;
                self.immediate(f)
            }
            format if format.is_scalar_alu() => Ok(()),
            format if format.is_vector_alu() => self.alu_modifiers(f),
            _ => self.memory_modifiers(f),
        }
    }
}

impl Assembly<'_> {
    fn mnemonic(&self, f: &mut Formatter<'_>) -> Result {
        let Instruction { op, encoding, .. } = *self.instruction;
        let mnemonic = self.isa.mnemonic(op);
        let suffix = match encoding {
            Encoding::E32 if self.isa.has(op, Encoding::E64) => "_e32",
            Encoding::E64 if self.isa.has(op, Encoding::E32) => "_e64",
            Encoding::Sdwa => "_sdwa",
            Encoding::Dpp | Encoding::Dpp8 => "_dpp",
            Encoding::E64Dpp => "_e64_dpp",
            Encoding::Dual => return write!(f, "v_dual{}", &mnemonic[1..]),
            _ => "",
        };
        write!(f, "{mnemonic}{suffix}")
    }

    /// For gfx12, llvm-mc reads `.l` and `.h` only with `+real-true16`, so there they stand only where nothing else
    /// can.
    fn names_half(&self, slot: Slot) -> bool {
        let row = self.instruction.row();
        let has_no_other_spelling = || {
            matches!(row.op, Op::V_MOV_B16 | Op::V_SWAP_B16) || self.instruction[OpSel] != 0 && !row.is(Traits::OP_SEL)
        };
        self.isa.is_true16(row, slot) && (self.isa.generation() == Generation::Gfx11 || has_no_other_spelling())
    }

    fn modified_operand(&self, f: &mut Formatter<'_>, slot: Slot) -> Result {
        let row = self.instruction.row();
        let has =
            |modifier| (row.format == Format::Vop || row.is(Traits::MIXED)) && self.instruction.flag(modifier, slot);
        let is_constant = self.instruction[slot].value(Type::U32).is_some();
        let wrappers = [
            (has(Neg) && is_constant, "neg(", ")"),
            (has(Neg) && !is_constant, "-", ""),
            (has(Abs) || has(NegHi), "|", "|"),
            (has(Sext), "sext(", ")"),
        ];
        wrappers.iter().filter(|wrapper| wrapper.0).try_for_each(|wrapper| f.write_str(wrapper.1))?;
        self.operand(f, slot)?;
        wrappers.iter().rev().filter(|wrapper| wrapper.0).try_for_each(|wrapper| f.write_str(wrapper.2))
    }

    fn operand(&self, f: &mut Formatter<'_>, slot: Slot) -> Result {
        let width = self.isa.width(self.instruction, slot);
        let mut tuple = |file: &str, first: u8| match width {
            1 => write!(f, "{file}{first}"),
            _ => write!(f, "{file}[{first}:{}]", (u32::from(first) + width).saturating_sub(1)),
        };
        match self.instruction[slot] {
            Operand::None => f.write_str("off"),
            Operand::Scalar(reg::M0) => f.write_str("m0"),
            Operand::Scalar(reg::NULL) => f.write_str("null"),
            Operand::Scalar(number @ reg::TTMP..reg::M0) => tuple("ttmp", number - reg::TTMP),
            Operand::Scalar(number @ reg::VCC..) => {
                let pair = match number & !1 {
                    reg::VCC => "vcc",
                    reg::EXEC => "exec",
                    _ => "flat_scratch",
                };
                write!(f, "{pair}{}", if width > 1 { "" } else { ["_lo", "_hi"][usize::from(number % 2)] })
            }
            Operand::Scalar(number) => tuple("s", number),
            Operand::Accumulator(number) => tuple("a", number),
            Operand::Vector(number) if self.names_half(slot) => {
                write!(f, "v{number}.{}", if self.instruction.flag(OpSel, slot) { 'h' } else { 'l' })
            }
            Operand::Vector(number) => tuple("v", number),
            Operand::Integer(value) => write!(f, "{value}"),
            Operand::Float(index) => f.write_str(FLOATS.get(usize::from(index)).map_or("?", |float| float.0)),
            Operand::Literal(bits) => match self.symbol {
                Some(symbol) => symbol.fmt(f),
                None => write!(f, "{bits:#x}"),
            },
            Operand::SharedBase => f.write_str("src_shared_base"),
            Operand::PrivateBase => f.write_str("src_private_base"),
            Operand::Scc => f.write_str("src_scc"),
        }
    }

    fn immediate(&self, f: &mut Formatter<'_>) -> Result {
        let value = self.instruction[Immediate] as u16;
        let name = |names: &[&'static str], field: u16| names.get(usize::from(field)).copied();
        if self.instruction.op == Op::S_DELAY_ALU
            && let [Some(first), Some(skip), Some(second)] =
                [name(&DELAYS, value & 15), name(&SKIPS, value >> 4 & 7), name(&DELAYS, value >> 7)]
        {
            write!(f, "instid0({first})")?;
            return if value < 16 { Ok(()) } else { write!(f, " | instskip({skip}) | instid1({second})") };
        }
        let counts = WaitCounts::decode(self.isa, value);
        let most = WaitCounts::greatest(self.isa);
        match self.symbol {
            Some(symbol) => symbol.fmt(f),
            None if self.instruction.op == Op::S_WAITCNT && counts != most && counts.encode(self.isa) == value => {
                let all = [("vm", counts.vm, most.vm), ("exp", counts.exp, most.exp), ("lgkm", counts.lgkm, most.lgkm)];
                let mut separator = "";
                all.into_iter().filter(|(_, count, most)| count != most).try_for_each(|(name, count, _)| {
                    write!(f, "{}{name}cnt({count})", std::mem::replace(&mut separator, " "))
                })
            }
            None if value <= 64 => write!(f, "{value}"),
            None => write!(f, "{value:#x}"),
        }
    }

    fn switches(&self, f: &mut Formatter<'_>, names: &[(Modifier, &str)]) -> Result {
        names.iter().filter(|name| self.instruction[name.0] != 0).try_for_each(|(_, name)| write!(f, " {name}"))
    }

    fn numbers(f: &mut Formatter<'_>, numbers: &[(&str, i32)]) -> Result {
        numbers.iter().filter(|number| number.1 != 0).try_for_each(|(name, value)| write!(f, " {name}:{value}"))
    }

    fn memory_modifiers(&self, f: &mut Formatter<'_>) -> Result {
        let (instruction, row) = (self.instruction, self.instruction.row());
        let offset = instruction[Offset];
        if row.is(Traits::TYPED) {
            write!(f, " format:{}", instruction[DataFormat])?;
        }
        self.switches(f, &[(Idxen, "idxen"), (Offen, "offen"), (Addr64, "addr64")])?;
        if row.format == Format::Smem && row.is(Traits::LOADS) && instruction[Src1] == Operand::None {
            let units = if self.isa.generation() < Generation::Gfx8 { offset / 4 } else { offset };
            write!(f, ", {}{:#x}", if units < 0 { "-" } else { "" }, units.unsigned_abs())?;
        } else if row.is(Traits::PAIR) {
            Self::numbers(f, &[("offset0", offset & 0xff), ("offset1", offset >> 8)])?;
        } else {
            Self::numbers(f, &[("offset", offset)])?;
        }
        if self.isa.generation() == Generation::Gfx12 {
            if let Some((start, end)) = hint_name(instruction).filter(|name| name.1 != "RT") {
                write!(f, " th:{start}{end}")?;
            }
            return match instruction[Scope] {
                0 => Ok(()),
                scope => write!(f, " scope:{}", SCOPES[scope as usize % 4]),
            };
        }
        let has_scopes = self.isa.generation() == Generation::Gfx942 && row.format != Format::Smem;
        let (glc, slc, sc1) = if has_scopes { ("sc0", "nt", "sc1") } else { ("glc", "slc", "scc") };
        if row.returns_by_glc() {
            write!(f, " {glc}")?;
        }
        self.switches(f, &[(Glc, glc), (Slc, slc), (Dlc, "dlc"), (Sc1, sc1)])?;
        f.write_str(if row.is(Traits::GDS) { " gds" } else { "" })?;
        f.write_str(if self.isa.has_lds_bit(row) { " lds" } else { "" })
    }

    /// Prints a modifier's bit for each of `slots`, unless they are all as `usual` has them.
    fn list(&self, f: &mut Formatter<'_>, name: &str, modifier: Modifier, slots: &[Slot], usual: bool) -> Result {
        let present = slots.iter().filter(|&&slot| self.instruction.row().type_of(slot) != Type::None);
        let bits = present.map(|&slot| self.instruction.flag(modifier, slot));
        if bits.clone().all(|bit| bit == usual) {
            return Ok(());
        }
        write!(f, " {name}:")?;
        bits.enumerate()
            .try_for_each(|(index, bit)| write!(f, "{}{}", if index == 0 { '[' } else { ',' }, u8::from(bit)))?;
        f.write_str("]")
    }

    fn alu_modifiers(&self, f: &mut Formatter<'_>) -> Result {
        let (instruction, row) = (self.instruction, self.instruction.row());
        Self::numbers(f, &[("bitop3", instruction[TruthTable])])?;
        if row.is(Traits::SCALED) {
            self.list(f, "op_sel", OpSel, &Slot::SOURCES, false)?;
            self.list(f, "op_sel_hi", OpSelHi, &Slot::SOURCES, true)?;
        } else if row.format == Format::Packed {
            if row.is(Traits::SPARSE) {
                Self::numbers(f, &[("index_key", instruction[OpSel])])?;
            } else {
                self.list(f, "op_sel", OpSel, &Slot::SOURCES, false)?;
            }
            self.list(f, "op_sel_hi", OpSelHi, &Slot::SOURCES, !row.is(Traits::MIXED))?;
            if !row.is(Traits::MIXED) {
                self.list(f, "neg_lo", Neg, &Slot::SOURCES, false)?;
                self.list(f, "neg_hi", NegHi, &Slot::SOURCES, false)?;
            }
        } else if row.is(Traits::SWAPS) {
            self.switches(f, &[(BoundControl, "bound_ctrl:1"), (FetchInactive, "fi:1")])?;
        } else if let byte @ 1.. = instruction[ByteSelect] {
            match self.isa.generation() {
                Generation::Gfx12 => write!(f, " byte_sel:{byte}")?,
                _ => write!(f, " op_sel:[0,0,{},{}]", byte & 1, byte >> 1)?,
            }
        } else if row.is(Traits::CONVERGENT | Traits::OP_SEL) {
            self.list(f, "op_sel", OpSel, &[Src0, Src1], false)?;
        } else if matches!(instruction.encoding, Encoding::E64 | Encoding::E64Dpp) {
            let is_named = |slot| self.names_half(slot) && matches!(instruction[slot], Operand::Vector(_));
            if Slot::ALL.into_iter().any(|slot| instruction.flag(OpSel, slot) && !is_named(slot)) {
                self.list(f, "op_sel", OpSel, &[Src0, Src1, Src2, Dst], false)?;
            }
        }
        Self::numbers(f, &[("cbsz", instruction[Cbsz]), ("abid", instruction[Abid])])?;
        // From gfx942 on, a product of doubles has its signs in that field.
        if self.isa.generation() == Generation::Gfx942 && row.name().ends_with("F64") {
            self.list(f, "neg", Blgp, &Slot::SOURCES, false)?;
        } else {
            Self::numbers(f, &[("blgp", instruction[Blgp])])?;
        }
        self.switches(f, &[(Clamp, "clamp")])?;
        f.write_str(["", " mul:2", " mul:4", " div:2"][instruction[Omod] as usize % 4])?;
        match instruction.encoding {
            Encoding::Sdwa => self.sdwa(f),
            Encoding::Dpp | Encoding::E64Dpp => self.dpp(f),
            Encoding::Dpp8 => {
                let lane = |index: i32| instruction[DppControl] >> (3 * index) & 7;
                write!(f, " dpp8:[{}", lane(0))?;
                (1..8).try_for_each(|index| write!(f, ",{}", lane(index)))?;
                f.write_str("]")?;
                self.switches(f, &[(FetchInactive, "fi:1")])
            }
            _ => Ok(()),
        }
    }

    fn sdwa(&self, f: &mut Formatter<'_>) -> Result {
        let instruction = self.instruction;
        let selector = |modifier: Modifier| SELECTORS[instruction[modifier] as usize % 8];
        if instruction[Dst] != Operand::None && !instruction.row().is(Traits::UNPACKS) {
            write!(f, " dst_sel:{} dst_unused:{}", selector(DstSel), UNUSED[instruction[DstUnused] as usize % 4])?;
        }
        write!(f, " src0_sel:{}", selector(Src0Sel))?;
        if instruction[Src1] != Operand::None {
            write!(f, " src1_sel:{}", selector(Src1Sel))?;
        }
        Ok(())
    }

    fn dpp(&self, f: &mut Formatter<'_>) -> Result {
        let control = self.instruction[DppControl];
        let count = control & 15;
        match control {
            ..=0xff => {
                write!(f, " quad_perm:[{},{},{},{}]", control & 3, control >> 2 & 3, control >> 4 & 3, control >> 6)
            }
            0x101..=0x10f => write!(f, " row_shl:{count}"),
            0x111..=0x11f => write!(f, " row_shr:{count}"),
            0x121..=0x12f => write!(f, " row_ror:{count}"),
            0x130 => f.write_str(" wave_shl:1"),
            0x134 => f.write_str(" wave_rol:1"),
            0x138 => f.write_str(" wave_shr:1"),
            0x13c => f.write_str(" wave_ror:1"),
            0x140 => f.write_str(" row_mirror"),
            0x141 => f.write_str(" row_half_mirror"),
            0x142 => f.write_str(" row_bcast:15"),
            0x143 => f.write_str(" row_bcast:31"),
            0x150..0x160 if self.isa.generation() < Generation::Gfx10_3 => write!(f, " row_newbcast:{count}"),
            0x150..0x160 => write!(f, " row_share:{count}"),
            0x160..0x170 => write!(f, " row_xmask:{count}"),
            _ => write!(f, " dpp_ctrl:{control:#x}"),
        }?;
        write!(f, " row_mask:{:#x} bank_mask:{:#x}", self.instruction[RowMask], self.instruction[BankMask])?;
        self.switches(f, &[(BoundControl, "bound_ctrl:1"), (FetchInactive, "fi:1")])
    }
}
