//! From text in LLVM's syntax to instructions. Each row and encoding that the mnemonic may mean is tried in turn, the
//! shortest first, and the encoder decides what fits.

mod block;
mod cursor;
mod image;
mod immediates;
mod limits;
mod modifiers;
mod operands;

use std::sync::LazyLock;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use self::cursor::{Cursor, Result, Symbols};
use self::operands::ANY_WIDTH;
use crate::Encoding::{self, *};
use crate::Slot::{self, *};
use crate::{Format, Generation, Instruction, Isa, Modifier, Op, Operand, ROWS, Row, Traits, Type, reg};

/// The rows that any generation knows by a name.
static BY_MNEMONIC: LazyLock<FxHashMap<&str, SmallVec<[&Row; 2]>>> = LazyLock::new(|| {
    let mut index = FxHashMap::<_, SmallVec<_>>::with_capacity_and_hasher(2 * ROWS.len(), FxBuildHasher);
    for row in ROWS.iter() {
        row.distinct_mnemonics().for_each(|name| index.entry(name).or_default().push(row));
    }
    index
});

/// What a mnemonic's ending allows, in order of preference.
const SUFFIXES: [(&str, &[Encoding]); 6] = [
    ("_e64_dpp", &[E64Dpp]),
    ("_e32", &[E32, Plain]),
    ("_e64", &[E64, Plain]),
    ("_sdwa", &[Sdwa]),
    ("_dpp", &[Dpp, Dpp8, E64Dpp]),
    ("", &[Plain, E32, E64, Sdwa, Dpp, Dpp8, E64Dpp]),
];

impl Isa {
    /// Reads one instruction, or one half of a VOPD pair. The error gives the cause, but not the text.
    pub fn parse(&self, line: &str) -> std::result::Result<Instruction, String> {
        self.read_instruction(Cursor::new(block::without_comment(line), &Symbols::new()))
    }

    fn read_instruction(self, mut text: Cursor) -> Result<Instruction> {
        let written = text.word();
        let mnemonic = written.to_ascii_lowercase();
        let dual = mnemonic.strip_prefix("v_dual").map(|stem| format!("v{stem}"));
        let (stem, encodings) = match &dual {
            Some(stem) => (stem.as_str(), &[Dual][..]),
            None => {
                SUFFIXES.iter().find_map(|(end, all)| Some((mnemonic.strip_suffix(end)?, *all))).unwrap_or_default()
            }
        };
        let rows = self.rows_named(stem);
        // The attempt that read the most explains best. Among equals, that is the one that took all the modifiers.
        let mut failure: Option<(usize, String)> = None;
        for &encoding in encodings {
            for row in rows.iter().filter(|row| self.has(row.op, encoding)) {
                let mut attempt = text;
                let cause = match self.read_as(&mut attempt, row, encoding) {
                    Ok(instruction) => return Ok(instruction),
                    Err(cause) => cause,
                };
                let left = attempt.rest.len();
                if failure.as_ref().is_none_or(|best| left < best.0 || left == best.0 && encoding == E64) {
                    failure = Some((left, cause));
                }
            }
        }
        Err(failure
            .map_or_else(|| format!("`{written}` is not a known instruction of {}", self.processor.name()), |f| f.1))
    }

    /// Some generations that have their own name for an operation take the row's name too.
    fn rows_named(self, stem: &str) -> Vec<&'static Row> {
        let namesakes = BY_MNEMONIC.get(stem).into_iter().flatten().copied();
        let rows: Vec<_> =
            namesakes.filter(|row| self.number(row).is_some() && self.mnemonic(row.op) == stem).collect();
        if !rows.is_empty() {
            return rows;
        }
        let has_aliases = !(Generation::Gfx8..=Generation::Gfx10_3).contains(&self.generation());
        let present = ROWS.iter().filter(|row| self.number(row).is_some());
        let renamed = present.filter(|row| has_aliases || row.format == Format::Matrix);
        let is_named = |row: &&Row| {
            row.name().trim_end_matches("_RTN").eq_ignore_ascii_case(stem)
                || self.generation() == Generation::Gfx12 && row.mnemonic_in(Generation::Gfx11) == stem
        };
        renamed.filter(is_named).collect()
    }

    fn read_as(self, text: &mut Cursor, row: &Row, encoding: Encoding) -> Result<Instruction> {
        let mut instruction = Instruction::new(row.op, encoding, &[]);
        let widths = if row.format == Format::Image {
            self.read_image(text, &mut instruction)?
        } else {
            let widths = self.read_operands(text, &mut instruction)?;
            self.read_modifiers(text, &mut instruction).map(|()| widths)?
        };
        if row.returns_by_glc() && std::mem::take(&mut instruction[Modifier::Glc]) == 0 {
            return Err("an atomic that returns a value needs glc, sc0 or th:TH_ATOMIC_RETURN".into());
        }
        self.check_limits(&instruction, widths)?;
        if encoding != Dual && self.encode(&instruction).is_none() {
            return Err("its operands and modifiers fit no encoding".into());
        }
        Ok(instruction)
    }

    fn read_operands(self, text: &mut Cursor, instruction: &mut Instruction) -> Result<[u32; Slot::ALL.len()]> {
        let row = instruction.row();
        let is_setreg = matches!(row.op, Op::S_SETREG_B32 | Op::S_SETREG_IMM32_B32);
        if is_setreg {
            instruction[Modifier::Immediate] = self.read_immediate(text, row.op)?;
            text.eat(",");
        }
        let stores_from_first = row.format == Format::Buffer && row.is(Traits::STORES);
        let slots: &[Slot] = if stores_from_first { &[Src1, Src0, Src2, Src3] } else { &Slot::ALL };
        let mut widths = [ANY_WIDTH; _];
        for &slot in slots.iter().filter(|&&slot| self.type_of(row, slot) != Type::None) {
            let mut ahead = *text;
            let next = self.read_register(&mut ahead).ok().flatten().map(|register| register.operand);
            let implies_vcc = row.type_of(slot) == Type::Mask
                && matches!(instruction.encoding, E32 | Dpp | Dpp8 | Dual)
                && (row.is_compare() || row.op == Op::V_CNDMASK_B32);
            if implies_vcc && next != Some(Operand::Scalar(reg::VCC)) {
                instruction[slot] = Operand::Scalar(reg::VCC);
            } else if row.is(Traits::SCALED) && slot == Src3 {
                let first = self.read_scale(text)?;
                text.expect(",")?;
                instruction.set_scales([first, self.read_scale(text)?]);
            } else if row.format == Format::Smem && slot == Src1 && next.is_none() {
                instruction[Modifier::Offset] = self.read_scalar_offset(text)?;
            } else {
                widths[slot as usize] = self.read_operand(text, instruction, slot)?;
            }
            text.eat(",");
        }
        if stores_from_first && row.type_of(Dst) != Type::None {
            instruction[Dst] = instruction[Src1];
        }
        if row.is(Traits::IMMEDIATE) && !is_setreg {
            instruction[Modifier::Immediate] = self.read_immediate(text, row.op)?;
        }
        Ok(widths)
    }

    fn read_scale(self, text: &mut Cursor) -> Result<u8> {
        match self.read_register(text)?.map(|register| (register.operand, register.width)) {
            Some((Operand::Vector(number), 1)) => Ok(number),
            _ => text.expected("a VGPR"),
        }
    }

    /// In bytes. It may be left out, and before gfx8 it is written in words.
    fn read_scalar_offset(self, text: &mut Cursor) -> Result<i32> {
        if matches!(text.peek(), "offset" | "glc" | "dlc" | "th" | "scope") || text.rest.is_empty() {
            return Ok(0);
        }
        let unit = if self.generation() < Generation::Gfx8 { 4 } else { 1 };
        let offsets = self.offsets(Format::Smem);
        Ok(unit * text.number(offsets.start() / unit..=offsets.end() / unit)?)
    }
}
