//! What the table says of each operation.

use bitflags::bitflags;

use crate::processor::Column;
use crate::{Encoding, Features, Generation, Isa, Slot};

/// A family of instructions that share their layout of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    /// VOP1, VOP2, VOPC and VOP3.
    Vop,
    /// VOP3P.
    Packed,
    /// MFMA.
    Matrix,
    Ds,
    Buffer,
    Flat,
    Global,
    Scratch,
    Image,
}

impl Format {
    pub fn is_scalar_alu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopc | Self::Sopk | Self::Sopp)
    }

    pub fn is_vector_alu(self) -> bool {
        matches!(self, Self::Vop | Self::Packed | Self::Matrix)
    }

    pub fn is_vector_memory(self) -> bool {
        matches!(self, Self::Buffer | Self::Flat | Self::Global | Self::Scratch | Self::Image)
    }
}

/// What an operand holds. Plain bits count as unsigned. For a load or a store, it is the type in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    None,
    U8,
    I8,
    U16,
    I16,
    F16,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
    B96,
    B128,
    B192,
    B256,
    B512,
    B1024,
    PairU16,
    PairI16,
    PairF16,
    /// Two `bfloat`s. The table gives them no inline floats.
    PairB16,
    PairU32,
    PairF32,
    /// A bit for each lane, in scalar registers.
    Mask,
    /// A scalar operand of a vector instruction.
    S32,
    /// An accumulator register.
    A32,
    /// A constant that is always a literal.
    K16,
    K32,
}

impl Type {
    pub const fn bits(self, wave_size: u8) -> u32 {
        use Type::*;
        match self {
            None => 0,
            U8 | I8 => 8,
            U16 | I16 | F16 | K16 => 16,
            U32 | I32 | F32 | PairU16 | PairI16 | PairF16 | PairB16 | S32 | A32 | K32 => 32,
            U64 | I64 | F64 | PairU32 | PairF32 => 64,
            B96 => 96,
            B128 => 128,
            B192 => 192,
            B256 => 256,
            B512 => 512,
            B1024 => 1024,
            Mask => wave_size as u32,
        }
    }

    /// The type of a pair's halves; any other type itself.
    pub fn element(self) -> Self {
        match self {
            Self::PairU16 | Self::PairB16 => Self::U16,
            Self::PairI16 => Self::I16,
            Self::PairF16 => Self::F16,
            Self::PairU32 => Self::U32,
            Self::PairF32 => Self::F32,
            other => other,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn is_half(self) -> bool {
        matches!(self, Self::U16 | Self::I16 | Self::F16)
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Self::K16 | Self::K32)
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Mask | Self::S32)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u64 {
        const LOADS = 1 << 0;
        const STORES = 1 << 1;
        /// Does something that its operands and the other traits do not describe.
        const EFFECTS = 1 << 2;
        const CALL = 1 << 3;
        const TERMINATOR = 1 << 4;
        /// Control never reaches the next instruction.
        const BARRIER = 1 << 5;
        const RETURN = 1 << 6;
        const CONVERGENT = 1 << 7;
        /// Its first two sources can change places.
        const COMMUTATIVE = 1 << 8;
        const READS_SCC = 1 << 9;
        const SETS_SCC = 1 << 10;
        /// Reads VCC, which is not among its operands.
        const READS_VCC = 1 << 11;
        const READS_M0 = 1 << 12;
        const SETS_EXEC = 1 << 13;
        /// Reads its destination too.
        const TIED = 1 << 14;
        /// Has a 16-bit [`Immediate`](crate::Modifier::Immediate).
        const IMMEDIATE = 1 << 15;
        /// Has one encoding, the shortest, and LLVM's name has no suffix. It counts as [`Encoding::E32`].
        const SHORT = 1 << 16;
        /// Takes `op_sel` wherever VOP3 has the field; a 16-bit result then keeps the register's other half.
        const OP_SEL = 1 << 17;
        /// Its data is the low half of a register, and the other half is kept.
        const LOW = 1 << 18;
        const HIGH = 1 << 19;
        /// An LDS access with two 8-bit offsets, which count elements.
        const PAIR = 1 << 20;
        /// `op_sel_hi` says which sources are 16-bit floats.
        const MIXED = 1 << 21;
        const TRANSCENDENTAL = 1 << 22;
        const NO_DPP = 1 << 23;
        /// A matrix product across the wave.
        const MATRIX = 1 << 24;
        /// A matrix product that adds to its destination. `Src2` says where the elements of a sparse `Src0` stand, and
        /// [`OpSel`](crate::Modifier::OpSel) or, in an MFMA, `abid` says which part of it counts.
        const SPARSE = 1 << 25;
        /// `cbsz` and `blgp` give the formats of the two factors, and so their widths.
        const ANY_FORMAT = 1 << 26;
        /// Writes `Src0` too.
        const SWAPS = 1 << 27;
        /// A load whose data goes to LDS, at the address in M0.
        const TO_LDS = 1 << 28;
        /// A load that hands its elements out across lanes.
        const TRANSPOSES = 1 << 29;
        /// A buffer access that converts its elements.
        const FORMATTED = 1 << 30;
        /// Has its own [`DataFormat`](crate::Modifier::DataFormat), and a numbering of its own.
        const TYPED = 1 << 31;
        /// Has a [`TruthTable`](crate::Modifier::TruthTable).
        const TRUTH_TABLE = 1 << 32;
        /// Widens 8-bit floats. SDWA picks them; on gfx12, [`ByteSelect`](crate::Modifier::ByteSelect) or a half does.
        const UNPACKS = 1 << 33;
        /// Writes the byte that [`ByteSelect`](crate::Modifier::ByteSelect) names, and keeps the others.
        const SETS_BYTE = 1 << 34;
        /// A dot product within each lane.
        const DOT = 1 << 35;
        /// Can be the first half of a VOPD pair, and has an opcode for that.
        const LEADS_PAIR = 1 << 36;
        /// Reads an image through a sampler.
        const SAMPLES = 1 << 37;
        /// Always has its `gds` bit.
        const GDS = 1 << 38;
        /// A product whose `Src3` has the scales of both factors. A factor's bits of `op_sel` and `op_sel_hi` pick a
        /// byte.
        const SCALED = 1 << 39;
    }
}

/// A start and a length in `POOL`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Text(u16, u8);

impl Text {
    fn get(self) -> &'static str {
        &POOL[self.0.into()..][..self.1.into()]
    }
}

#[derive(Debug)]
pub struct Row {
    pub op: Op,
    pub format: Format,
    pub traits: Traits,
    /// By [`Slot`].
    pub types: [Type; Slot::ALL.len()],
    name: Text,
    numbers: [u16; Column::COUNT],
    mnemonics: [Text; Column::COUNT],
}

include!(concat!(env!("OUT_DIR"), "/rows.rs"));

impl Op {
    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// The operation that LLVM's name stands for, given without a suffix.
    pub fn named(name: &str) -> Option<Self> {
        BY_NAME.binary_search_by_key(&name, |op| op.row().name()).ok().map(|place| BY_NAME[place])
    }
}

impl Row {
    pub fn name(&self) -> &'static str {
        self.name.get()
    }

    #[inline]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    #[inline]
    pub fn type_of(&self, slot: Slot) -> Type {
        self.types[slot as usize]
    }

    #[inline]
    pub fn is_compare(&self) -> bool {
        self.types[..2] == [Type::None, Type::Mask]
    }

    pub(crate) fn distinct_mnemonics(&self) -> impl Iterator<Item = &'static str> {
        let firsts =
            self.mnemonics.iter().enumerate().filter(|&(column, name)| !self.mnemonics[..column].contains(name));
        firsts.map(|(_, name)| name.get())
    }

    pub(crate) fn mnemonic_in(&self, generation: Generation) -> &'static str {
        self.mnemonics[usize::from(Column::of(generation).0)].get()
    }

    pub(crate) fn is_in(&self, generation: Generation) -> bool {
        self.numbers[usize::from(Column::of(generation).0)] != u16::MAX
    }

    /// An atomic in vector memory whose `glc` bit asks for the old value.
    pub(crate) fn returns_by_glc(&self) -> bool {
        self.format.is_vector_memory() && self.is(Traits::STORES) && self.type_of(Slot::Dst) != Type::None
    }
}

/// The operations of VOPD, by their number in it. Those from 16 on can only come second.
pub(crate) const DUAL: [(u16, Op); 15] = [
    (0, Op::V_FMAC_F32),
    (1, Op::V_FMAAK_F32),
    (2, Op::V_FMAMK_F32),
    (3, Op::V_MUL_F32),
    (4, Op::V_ADD_F32),
    (5, Op::V_SUB_F32),
    (6, Op::V_SUBREV_F32),
    (7, Op::V_MUL_LEGACY_F32),
    (8, Op::V_MOV_B32),
    (9, Op::V_CNDMASK_B32),
    (10, Op::V_MAX_F32),
    (11, Op::V_MIN_F32),
    (16, Op::V_ADD_U32),
    (17, Op::V_LSHLREV_B32),
    (18, Op::V_AND_B32),
];

const FIRST_FOLLOWER: usize = 12;

impl Isa {
    #[inline]
    fn column(self, row: &Row) -> usize {
        let borrows = row.is(Traits::MIXED) && self.supports(Features::FMA_MIX);
        self.processor.column.max(Column::of(if borrows { Generation::Gfx906 } else { Generation::Gfx6 })).0.into()
    }

    #[inline]
    pub(crate) fn number(self, row: &Row) -> Option<u16> {
        Some(row.numbers[self.column(row)]).filter(|&number| number != u16::MAX)
    }

    pub fn mnemonic(self, op: Op) -> &'static str {
        op.row().mnemonics[self.column(op.row())].get()
    }

    /// Whether this processor has `op` in that encoding.
    #[inline]
    pub fn has(self, op: Op, encoding: Encoding) -> bool {
        let row = op.row();
        let Some(number) = self.number(row) else { return false };
        if row.format != Format::Vop {
            return encoding == Encoding::Plain;
        }
        let (short, only_short) = (self.short_form(number).is_some(), row.is(Traits::SHORT));
        let extensible = || {
            !row.traits.intersects(Traits::SHORT | Traits::READS_M0 | Traits::SWAPS)
                && row.types.iter().all(|kind| kind.bits(32) <= 32)
        };
        let permutes = || self.supports(Features::DPP) && extensible() && !row.is(Traits::NO_DPP);
        match encoding {
            Encoding::Plain => false,
            Encoding::E32 => short || only_short,
            Encoding::E64 => !only_short,
            Encoding::Sdwa => {
                let accumulates = row.is(Traits::TIED) && self.generation() != Generation::Gfx8;
                self.supports(Features::SDWA) && short && (extensible() || row.is(Traits::UNPACKS)) && !accumulates
            }
            Encoding::Dpp => permutes() && short && (!row.is_compare() || self.supports(Features::VOP3_DPP)),
            Encoding::Dpp8 => self.generation() >= Generation::Gfx10_3 && self.has(op, Encoding::Dpp),
            Encoding::E64Dpp => permutes() && self.supports(Features::VOP3_DPP),
            Encoding::Dual => {
                self.supports(Features::DUAL_ISSUE)
                    && self.wave_size == 32
                    && (row.is(Traits::LEADS_PAIR) || DUAL[FIRST_FOLLOWER..].iter().any(|dual| dual.1 == op))
            }
        }
    }

    /// The type in `slot` on this processor, where `v_cmpx` may have lost its result.
    pub fn type_of(self, row: &Row, slot: Slot) -> Type {
        let lost = slot == Slot::Sdst && row.is(Traits::SETS_EXEC) && self.supports(Features::CMPX_SETS_ONLY_EXEC);
        if lost { Type::None } else { row.type_of(slot) }
    }
}
