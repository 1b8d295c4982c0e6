//! The operands that LLVM gives an instruction of the table. They follow from the row's format, types and traits.
//!
//! ```text
//! V_ADD_F32_e64 %1, %2, (neg, 2)      =>      V_ADD_F32_e64 0, %1, 1, %2, 0, 0, implicit $mode, implicit $exec
//! ```

use tercet_amdgpu_isa::Modifier::{self, *};
use tercet_amdgpu_isa::Slot::{self, *};
use tercet_amdgpu_isa::{Encoding, Features, Format, Generation, Instruction, Isa, Op, Row, Traits, Type, Variant};
use tercet_mir::Role;

use super::name::{Placement, has_op_sel, has_whole_registers, is_bounded_by_m0, name};
use crate::instruction::slots;

pub const WRITES: Role = Role::IMPLICIT.union(Role::DEF);

/// The bits of the operand that stands before a source.
const NEGATE: i32 = 1;
const ABSOLUTE: i32 = 2;
const HIGH_HALF: i32 = 4;
/// For a packed source, the upper lane reads the upper half. On another first source, the result goes there.
const OTHER_HIGH_HALF: i32 = 8;
const SIGN_EXTEND: i32 = 16;

/// The texts of an instruction's operands.
pub trait Texts {
    fn at(&mut self, slot: Slot) -> String;

    /// What the register of a result holds before.
    fn old(&mut self, slot: Slot) -> String;

    /// The block that a branch goes to.
    fn target(&mut self) -> Option<String>;
}

struct Builder<'a> {
    isa: Isa,
    row: &'static Row,
    variant: Variant,
    texts: &'a mut dyn Texts,
    /// With the modifiers that no operand has taken yet, and without any.
    left: Instruction,
    plain: Instruction,
    operands: Vec<(Role, String)>,
}

/// LLVM's opcode and operands, but for SCC. `None` if the row is irregular, or if they have no place for a modifier.
pub fn form(
    isa: Isa,
    variant: Variant,
    instruction: &Instruction,
    placement: Placement,
    texts: &mut dyn Texts,
) -> Option<(String, Vec<(Role, String)>)> {
    let (row, mut plain) = (instruction.row(), Instruction::new(variant.op, variant.encoding, &[]));
    plain.operands = instruction.operands;
    if is_irregular(row) {
        return None;
    }
    let mut builder = Builder { isa, row, variant, texts, left: *instruction, plain, operands: Vec::new() };
    match row.format {
        Format::Vop => builder.vector()?,
        Format::Packed => builder.packed(),
        Format::Matrix => {
            builder.slots(&Slot::ALL);
            builder.modifiers(if row.is(Traits::SPARSE) { &[Cbsz, Abid] } else { &[Cbsz, Abid, Blgp] });
            builder.old(row.is(Traits::SPARSE));
        }
        Format::Smem => builder.scalar_load(),
        Format::Ds => builder.local(),
        Format::Buffer => builder.buffer(),
        Format::Flat | Format::Global | Format::Scratch => builder.flat(),
        _ => builder.scalar(),
    }
    builder.implicit_registers();
    let name = name(isa, variant, instruction, placement)?;
    (builder.left == plain).then_some((name, builder.operands))
}

impl Builder<'_> {
    fn has(&self, slot: Slot) -> bool {
        slots(self.variant).any(|given| given == slot)
    }

    fn take(&mut self, modifier: Modifier) -> i32 {
        std::mem::replace(&mut self.left[modifier], self.plain[modifier])
    }

    fn take_bit(&mut self, modifier: Modifier, slot: Slot, value: i32) -> i32 {
        let is_set = self.left.flag(modifier, slot);
        self.left[modifier] = self.left[modifier] & !slot.bit() | self.plain[modifier] & slot.bit();
        if is_set { value } else { 0 }
    }

    fn number(&mut self, value: i32) {
        self.operands.push((Role::empty(), value.to_string()));
    }

    fn modifiers(&mut self, modifiers: &[Modifier]) {
        for &modifier in modifiers {
            let value = self.take(modifier);
            self.number(value);
        }
    }

    fn slots(&mut self, slots: &[Slot]) {
        for &slot in slots {
            if self.has(slot) {
                let role = if matches!(slot, Dst | Sdst) { Role::DEF } else { Role::empty() };
                self.operands.push((role, self.texts.at(slot)));
            }
        }
    }

    fn old(&mut self, is_read: bool) {
        if is_read {
            self.operands.push((Role::empty(), self.texts.old(Dst)));
        }
    }

    fn keeps_half(&self) -> bool {
        self.has(Dst) && self.row.traits.intersects(Traits::LOW | Traits::HIGH)
    }

    fn scalar(&mut self) {
        let row = self.row;
        self.slots(&Slot::ALL);
        self.old(row.is(Traits::TIED) && !row.is(Traits::READS_SCC));
        let (immediate, target) = (self.take(Immediate), self.texts.target());
        let is_signed = row.format == Format::Sopk && !row.name().ends_with("_U32");
        match target {
            Some(block) => self.operands.push((Role::empty(), block)),
            None if is_signed => self.number((immediate as i16).into()),
            None if row.is(Traits::IMMEDIATE) || row.op == Op::S_ENDPGM => self.number(immediate),
            None => {}
        }
    }

    fn cache_policy(&mut self) {
        let returns = self.row.is(Traits::STORES) && self.has(Dst);
        let bits = [(Glc, 0), (Slc, 1), (Dlc, 2), (Scope, 3), (Sc1, 4)].map(|(modifier, at)| self.take(modifier) << at);
        self.number(bits.into_iter().fold(returns.into(), |all, bit| all | bit));
    }

    fn scalar_load(&mut self) {
        self.slots(&Slot::ALL);
        if !self.has(Src0) {
            return;
        }
        let generation = self.isa.generation();
        if !self.has(Src1) || self.left[Offset] != 0 || generation >= Generation::Gfx10_3 {
            let bytes = self.take(Offset);
            self.number(if generation < Generation::Gfx8 { bytes / 4 } else { bytes });
        }
        self.cache_policy();
    }

    fn local(&mut self) {
        self.slots(&Slot::ALL);
        let offset = self.take(Offset);
        if self.row.is(Traits::PAIR) {
            self.number(offset & 0xff);
        }
        self.number(if self.row.is(Traits::PAIR) { offset >> 8 } else { offset });
        // The bit for GDS.
        if !self.row.name().contains("PERMUTE") {
            self.number(0);
        }
        self.old(self.keeps_half());
    }

    fn buffer(&mut self) {
        if !self.has(Src2) {
            if matches!(self.row.op, Op::BUFFER_WBL2 | Op::BUFFER_INV) {
                self.cache_policy();
            }
            return;
        }
        // The opcode says these.
        [Offen, Idxen, Addr64].into_iter().for_each(|modifier| _ = self.take(modifier));
        self.slots(&[Dst, Src1, Src0, Src2, Src3]);
        self.modifiers(if self.row.is(Traits::TYPED) { &[Offset, DataFormat] } else { &[Offset] });
        self.cache_policy();
        // Whether the buffer is known to be swizzled.
        if !self.row.name().contains("ATOMIC") {
            self.number(0);
        }
        self.old(self.keeps_half());
    }

    fn flat(&mut self) {
        self.slots(match (self.row.format, self.has(Src1)) {
            (Format::Scratch, _) => &[Dst, Src1, Src0, Src2],
            (_, false) => &[Dst, Src2, Src0],
            (_, true) => &[Dst, Src0, Src1, Src2],
        });
        self.modifiers(if self.operands.is_empty() { &[] } else { &[Offset] });
        self.cache_policy();
        self.old(self.keeps_half());
    }

    fn sources(&self) -> Vec<Slot> {
        Slot::SOURCES.into_iter().filter(|&slot| self.has(slot) && self.row.type_of(slot) != Type::Mask).collect()
    }

    fn is_float(&self, slot: Slot) -> bool {
        self.row.type_of(slot).element().is_float()
    }

    fn signs(&mut self, slot: Slot) -> i32 {
        self.take_bit(Neg, slot, NEGATE) | self.take_bit(Abs, slot, ABSOLUTE) | self.take_bit(Sext, slot, SIGN_EXTEND)
    }

    fn takes_signs(&self) -> bool {
        self.is_float(Src0) || self.row.name().starts_with("V_CNDMASK")
    }

    fn vector(&mut self) -> Option<()> {
        let (row, sources, encoding) = (self.row, self.sources(), self.variant.encoding);
        let accumulates = row.is(Traits::TIED);
        match encoding {
            Encoding::E32 | Encoding::E64 if row.is(Traits::SWAPS) => {
                self.operands.extend([Dst, Src0].map(|slot| (Role::DEF, self.texts.at(slot))));
                self.operands.extend([Dst, Src0].map(|slot| (Role::empty(), self.texts.old(slot))));
                self.modifiers(if encoding == Encoding::E64 { &[FetchInactive, BoundControl] } else { &[] });
            }
            Encoding::E32 => {
                self.slots(&[Dst]);
                self.slots(&sources);
                self.old(accumulates);
            }
            Encoding::E64 => self.long(),
            Encoding::Sdwa => {
                self.slots(&[if row.is_compare() { Sdst } else { Dst }]);
                sources.iter().for_each(|&slot| self.signed_source(slot, true));
                self.old(accumulates);
                self.modifiers(&[Clamp]);
                let has_omod = self.is_float(Dst) || row.op == Op::V_CVT_PKRTZ_F16_F32;
                self.modifiers(if has_omod { &[Omod] } else { &[] });
                self.modifiers(if row.is_compare() { &[] } else { &[DstSel, DstUnused] });
                self.modifiers(&[Src0Sel, Src1Sel][..sources.len()]);
            }
            Encoding::Dpp if !row.is_compare() && !has_whole_registers(self.isa, row) => {
                self.slots(&[Dst]);
                self.old(!accumulates);
                sources.iter().for_each(|&slot| self.signed_source(slot, self.takes_signs()));
                self.old(accumulates);
                self.modifiers(&[DppControl, RowMask, BankMask, BoundControl]);
            }
            _ => return None,
        }
        Some(())
    }

    fn signed_source(&mut self, slot: Slot, has_signs: bool) {
        if has_signs {
            let bits = self.signs(slot);
            self.number(bits);
        }
        self.slots(&[slot]);
    }

    fn long(&mut self) {
        let (row, name) = (self.row, self.row.name());
        let (has_op_sel, is_class) = (has_op_sel(self.isa, row), name.contains("_CLASS_"));
        self.slots(&[Dst, Sdst]);
        for slot in self.sources() {
            let is_bare = is_class && slot == Src1 && !has_whole_registers(self.isa, row);
            if has_op_sel {
                let result = if slot == Src0 { self.take_bit(OpSel, Dst, OTHER_HIGH_HALF) } else { 0 };
                let bits = self.signs(slot) | self.take_bit(OpSel, slot, HIGH_HALF) | result;
                self.number(bits);
            }
            self.signed_source(slot, !has_op_sel && self.takes_signs() && !is_bare);
        }
        if row.type_of(Src2) == Type::Mask {
            self.slots(&[Src2]);
        }
        if row.is(Traits::TIED) {
            self.number(0);
        }
        let is_permutation = row.is(Traits::CONVERGENT);
        self.old(row.is(Traits::TIED) || is_permutation && has_op_sel);
        let is_float = self.is_float(Dst) || self.is_float(Src0);
        if (is_float || has_op_sel || saturates(row)) && !is_class && !is_permutation {
            self.modifiers(&[Clamp]);
        }
        let lacks_omod =
            ["_RPI_", "_FLR_", "EXP_I32_F32", "_PKNORM_", "_PK_U8_"].iter().any(|word| name.contains(word));
        if self.is_float(Dst) || is_float && !row.is_compare() && !has_op_sel && !lacks_omod {
            self.modifiers(&[Omod]);
        }
        self.modifiers(if row.is(Traits::TRUTH_TABLE) { &[TruthTable] } else { &[] });
        // The bits before the sources say it all.
        if has_op_sel {
            self.number(0);
        }
    }

    fn packed(&mut self) {
        let row = self.row;
        if row.name().starts_with("V_ACCVGPR") {
            return self.slots(&Slot::ALL);
        }
        let is_gfx12_product = row.is(Traits::MATRIX) && self.isa.generation() >= Generation::Gfx12;
        let has_bytes = row.name().ends_with("P8") || row.name().ends_with("F8");
        let is_bare = |slot| is_gfx12_product && if slot == Src2 { row.name().contains("_IU") } else { has_bytes };
        self.slots(&[Dst]);
        for slot in self.sources() {
            if is_bare(slot) {
                self.slots(&[slot]);
                continue;
            }
            let halves = self.take_bit(OpSel, slot, HIGH_HALF) | self.take_bit(OpSelHi, slot, OTHER_HIGH_HALF);
            let bits = halves | self.signs(slot) | self.take_bit(NegHi, slot, ABSOLUTE);
            self.number(bits);
            self.slots(&[slot]);
        }
        let is_integer = row.name().starts_with("V_WMMA_I32");
        if !row.is(Traits::MATRIX) || is_integer {
            self.modifiers(&[Clamp]);
        }
        self.old(self.keeps_half());
        // These repeat the bits before the sources, and nothing reads them.
        let repeats = match row.is(Traits::MATRIX) {
            true if is_integer && is_gfx12_product => 1,
            true if is_integer || self.isa.generation() >= Generation::Gfx12 => 2,
            true => 2 + 2 * usize::from(!row.name().starts_with("V_WMMA_F32")),
            false => 2 + 2 * usize::from(row.type_of(Src0).element() != row.type_of(Src0)),
        };
        (0..repeats).for_each(|_| self.number(0));
    }

    fn implicit_registers(&mut self) {
        let (row, name) = (self.row, self.row.name());
        let is_short = row.format == Format::Vop && self.variant.encoding != Encoding::E64;
        let names_result = row.is_compare() && self.variant.encoding == Encoding::Sdwa && !name.contains("_CLASS_");
        let sets_mode = name.starts_with("S_SETREG") || name.ends_with("_MODE");
        let is_float = row.format == Format::Matrix
            || name.contains("BF16")
            || Slot::ALL.into_iter().any(|slot| self.is_float(slot));
        let is_alu = row.format.is_vector_alu() || row.format.is_scalar_alu();
        let is_scalar = row.format.is_scalar_alu() || row.format == Format::Smem;
        let reads_exec = !is_scalar && !matches!(row.op, Op::V_READLANE_B32 | Op::V_WRITELANE_B32);
        let has_lds_bound = is_bounded_by_m0(row) && self.isa.supports(Features::LDS_NEEDS_M0);
        for (applies, role, register) in [
            (is_short && row.type_of(Sdst) == Type::Mask && !names_result, WRITES, "$vcc"),
            (row.is(Traits::SETS_EXEC), WRITES, "$exec"),
            (sets_mode, WRITES, "$mode"),
            (sets_mode || row.op == Op::S_GETREG_B32 || is_float && is_alu, Role::IMPLICIT, "$mode"),
            (row.is(Traits::READS_VCC) || is_short && row.type_of(Src2) == Type::Mask, Role::IMPLICIT, "$vcc"),
            (row.is(Traits::READS_M0) || has_lds_bound, Role::IMPLICIT, "$m0"),
            (reads_exec || name.contains("EXEC") || name.starts_with("S_SENDMSG"), Role::IMPLICIT, "$exec"),
            (matches!(row.format, Format::Flat | Format::Scratch), Role::IMPLICIT, "$flat_scr"),
        ] {
            self.operands.extend(applies.then(|| (role, register.into())));
        }
    }
}

/// The rows whose operands in LLVM follow none of the rules here.
fn is_irregular(row: &Row) -> bool {
    const WORDS: [&str; 15] = [
        "V_S_",
        "V_SWAP",
        "MOVREL",
        "GPR_IDX",
        "CODE_END",
        "SWMMAC",
        "_VAR_",
        "DOT4_F32",
        "DOT2_F16",
        "DOT2_BF16",
        "CVT_SCALE",
        "CVT_F32_BF16",
        "BITOP3_B16",
        "ISFIRST",
        "_FI_",
    ];
    let name = row.name();
    row.traits.intersects(Traits::ANY_FORMAT | Traits::UNPACKS | Traits::SETS_BYTE | Traits::GDS)
        || row.format == Format::Image
        || row.format == Format::Vop && (row.is(Traits::SETS_EXEC) || name.contains("P8_") || name.contains("F8_"))
        || WORDS.iter().any(|word| name.contains(word))
}

/// Whether an operation on integers can clamp its result.
fn saturates(row: &Row) -> bool {
    let words: Vec<&str> = row.name().split('_').collect();
    match words[1] {
        "ADD" | "SUB" | "SUBREV" => words[2] != "LSHL",
        "MUL" => words[2] != "HI" && row.name().ends_with("24"),
        verb => ["ADDC", "SUBB", "SUBBREV", "MAD", "SAD", "MSAD", "QSAD", "MQSAD"].contains(&verb),
    }
}
