//! The processors, and what sets them apart.

use bitflags::bitflags;

/// Processors that share their layouts of bits and their rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Generation {
    Gfx6,
    Gfx7,
    Gfx8,
    Gfx9,
    Gfx906,
    Gfx908,
    Gfx90a,
    /// With gfx950, which adds [`Features::CDNA4`].
    Gfx942,
    Gfx10_3,
    Gfx11,
    Gfx12,
}

use Generation::*;

impl Generation {
    pub const ALL: [Self; 11] = [Gfx6, Gfx7, Gfx8, Gfx9, Gfx906, Gfx908, Gfx90a, Gfx942, Gfx10_3, Gfx11, Gfx12];
}

/// A column of the table: processors that have the same instructions under the same numbers. It is a generation, but
/// that gfx950 and gfx11.5 have their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Column(pub u8);

impl Column {
    pub const COUNT: usize = Generation::ALL.len() + 2;

    pub const fn of(generation: Generation) -> Self {
        let number = generation as u8;
        Self(number + (number > Gfx942 as u8) as u8 + (number > Gfx11 as u8) as u8)
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Buffer instructions take a 64-bit address.
        const ADDR64 = 1 << 0;
        /// M0 bounds the addresses of LDS instructions.
        const LDS_NEEDS_M0 = 1 << 1;
        const SDWA = 1 << 2;
        /// SDWA takes scalar sources, constants, `omod` and any result of a compare.
        const SDWA_SCALARS = 1 << 3;
        const DPP = 1 << 4;
        /// VOP3 and compares take DPP.
        const VOP3_DPP = 1 << 5;
        /// 1/(2π) is an inline constant.
        const INVERSE_TWO_PI = 1 << 6;
        /// The apertures of LDS and scratch can be read as operands.
        const APERTURE_REGISTERS = 1 << 7;
        /// `flat_scratch` is an address. Before, it is a size and an offset.
        const FLAT_SCRATCH_IS_POINTER = 1 << 8;
        /// The hardware sets up `flat_scratch`, and the kernel gets no scratch resource.
        const ARCHITECTED_FLAT_SCRATCH = 1 << 9;
        /// All three work-item ids are in `v0`.
        const PACKED_WORKITEM_IDS = 1 << 10;
        const ACCUMULATORS = 1 << 11;
        /// Accumulators follow the VGPRs in one file, memory instructions reach them, and tuples start at even
        /// registers.
        const UNIFIED_REGISTERS = 1 << 12;
        const WAVE32 = 1 << 13;
        /// VOP3 takes a literal, and an instruction may read two scalar values.
        const VOP3_LITERAL = 1 << 14;
        const CMPX_SETS_ONLY_EXEC = 1 << 15;
        /// Stores count in `vscnt`, not in `vmcnt`.
        const STORE_COUNTER = 1 << 16;
        /// Every 16-bit result keeps the other half of its register.
        const KEEPS_OTHER_HALF = 1 << 17;
        /// A 16-bit operand names a half of a VGPR.
        const TRUE16 = 1 << 18;
        const DUAL_ISSUE = 1 << 19;
        /// `v_fma_mix` stands in the place of `v_mad_mix`.
        const FMA_MIX = 1 << 20;
        const FAST_FMA_F32 = 1 << 21;
        /// Can replay a memory instruction after a page fault.
        const XNACK = 1 << 22;
        const SRAM_ECC = 1 << 23;
        /// Every kernel must declare 96 SGPRs.
        const FIXED_SGPR_COUNT = 1 << 24;
        /// The result of a transcendental instruction must be waited for.
        const TRANSCENDENTAL_USE_HAZARD = 1 << 25;
        /// gfx950: more LDS, and a matrix unit with its own timing.
        const CDNA4 = 1 << 26;
        /// Loads, stores, LDS and scalar memory each have a counter and a wait instruction.
        const SPLIT_COUNTERS = 1 << 27;
        /// A work-group's ids are in `ttmp9` and the halves of `ttmp7`.
        const GROUP_IDS_IN_TTMP = 1 << 28;
        /// In waves of 32, the hardware must be asked to set up at least 16 SGPRs.
        const SETS_UP_16_SGPRS = 1 << 29;
    }
}

/// The first and last generation in which every processor has the features.
const SPANS: [(Features, Generation, Generation); 18] = [
    (Features::ADDR64, Gfx6, Gfx7),
    (Features::LDS_NEEDS_M0, Gfx6, Gfx8),
    (Features::SDWA, Gfx8, Gfx10_3),
    (Features::SDWA_SCALARS, Gfx9, Gfx10_3),
    (Features::DPP.union(Features::INVERSE_TWO_PI), Gfx8, Gfx12),
    (Features::APERTURE_REGISTERS.union(Features::FLAT_SCRATCH_IS_POINTER).union(Features::FAST_FMA_F32), Gfx9, Gfx12),
    (Features::XNACK, Gfx9, Gfx942),
    (Features::SRAM_ECC, Gfx906, Gfx942),
    (Features::FMA_MIX, Gfx906, Gfx12),
    (Features::ACCUMULATORS, Gfx908, Gfx942),
    (Features::UNIFIED_REGISTERS.union(Features::PACKED_WORKITEM_IDS), Gfx90a, Gfx942),
    (Features::ARCHITECTED_FLAT_SCRATCH, Gfx942, Gfx942),
    (Features::WAVE32.union(Features::VOP3_LITERAL).union(Features::CMPX_SETS_ONLY_EXEC), Gfx10_3, Gfx12),
    (Features::STORE_COUNTER.union(Features::KEEPS_OTHER_HALF), Gfx10_3, Gfx12),
    (Features::ARCHITECTED_FLAT_SCRATCH.union(Features::PACKED_WORKITEM_IDS), Gfx11, Gfx12),
    (Features::TRUE16.union(Features::VOP3_DPP), Gfx11, Gfx12),
    (Features::DUAL_ISSUE, Gfx11, Gfx12),
    (Features::SPLIT_COUNTERS.union(Features::GROUP_IDS_IN_TTMP), Gfx12, Gfx12),
];

#[derive(Debug, PartialEq, Eq)]
pub struct Processor {
    /// Its `gfx` name, then the others that llc knows.
    pub names: &'static [&'static str],
    /// The low byte of an ELF file's flags.
    pub elf_machine: u8,
    pub generation: Generation,
    pub features: Features,
    pub(crate) column: Column,
}

const fn processor(names: &'static [&'static str], elf_machine: u8, generation: Generation) -> Processor {
    let (mut features, mut index) = (Features::empty(), 0);
    while index < SPANS.len() {
        let (span, first, last) = SPANS[index];
        if first as u8 <= generation as u8 && generation as u8 <= last as u8 {
            features = features.union(span);
        }
        index += 1;
    }
    Processor { names, elf_machine, generation, features, column: Column::of(generation) }
}

pub static PROCESSORS: &[Processor] = &[
    processor(&["gfx600", "tahiti"], 0x20, Gfx6).with(Features::FAST_FMA_F32),
    processor(&["gfx601", "pitcairn", "verde"], 0x21, Gfx6),
    processor(&["gfx602", "hainan", "oland"], 0x3a, Gfx6),
    processor(&["gfx700", "kaveri"], 0x22, Gfx7),
    processor(&["gfx701", "hawaii"], 0x23, Gfx7).with(Features::FAST_FMA_F32),
    processor(&["gfx702"], 0x24, Gfx7).with(Features::FAST_FMA_F32),
    processor(&["gfx703", "kabini", "mullins"], 0x25, Gfx7),
    processor(&["gfx704", "bonaire"], 0x26, Gfx7),
    processor(&["gfx705"], 0x3b, Gfx7),
    processor(&["gfx801", "carrizo"], 0x28, Gfx8).with(Features::FAST_FMA_F32).with(Features::XNACK),
    processor(&["gfx802", "iceland", "tonga"], 0x29, Gfx8).with(Features::FIXED_SGPR_COUNT),
    processor(&["gfx803", "fiji", "polaris10", "polaris11"], 0x2a, Gfx8),
    processor(&["gfx805", "tongapro"], 0x3c, Gfx8).with(Features::FIXED_SGPR_COUNT),
    processor(&["gfx810", "stoney"], 0x2b, Gfx8).with(Features::XNACK),
    processor(&["gfx900"], 0x2c, Gfx9),
    processor(&["gfx902"], 0x2d, Gfx9),
    processor(&["gfx904"], 0x2e, Gfx9).with(Features::FMA_MIX),
    processor(&["gfx909"], 0x31, Gfx9),
    processor(&["gfx90c"], 0x32, Gfx9),
    processor(&["gfx906"], 0x2f, Gfx906),
    processor(&["gfx908"], 0x30, Gfx908),
    processor(&["gfx90a"], 0x3f, Gfx90a),
    processor(&["gfx942"], 0x4c, Gfx942),
    processor(&["gfx950"], 0x4f, Gfx942).with(Features::CDNA4).in_next_column(),
    processor(&["gfx1030"], 0x36, Gfx10_3),
    processor(&["gfx1031"], 0x37, Gfx10_3),
    processor(&["gfx1032"], 0x38, Gfx10_3),
    processor(&["gfx1033"], 0x39, Gfx10_3),
    processor(&["gfx1034"], 0x3e, Gfx10_3),
    processor(&["gfx1035"], 0x3d, Gfx10_3),
    processor(&["gfx1036"], 0x45, Gfx10_3),
    processor(&["gfx10-3-generic"], 0x53, Gfx10_3),
    processor(&["gfx1100"], 0x41, Gfx11).with(Features::TRANSCENDENTAL_USE_HAZARD).with(Features::SETS_UP_16_SGPRS),
    processor(&["gfx1101"], 0x46, Gfx11).with(Features::TRANSCENDENTAL_USE_HAZARD),
    processor(&["gfx1102"], 0x47, Gfx11).with(Features::TRANSCENDENTAL_USE_HAZARD).with(Features::SETS_UP_16_SGPRS),
    processor(&["gfx1103"], 0x44, Gfx11).with(Features::TRANSCENDENTAL_USE_HAZARD),
    processor(&["gfx11-generic"], 0x54, Gfx11)
        .with(Features::TRANSCENDENTAL_USE_HAZARD)
        .with(Features::SETS_UP_16_SGPRS),
    processor(&["gfx1150"], 0x43, Gfx11).in_next_column(),
    processor(&["gfx1151"], 0x4a, Gfx11).in_next_column(),
    processor(&["gfx1152"], 0x55, Gfx11).in_next_column(),
    processor(&["gfx1153"], 0x58, Gfx11).in_next_column(),
    processor(&["gfx1200"], 0x48, Gfx12),
    processor(&["gfx1201"], 0x4e, Gfx12),
    processor(&["gfx12-generic"], 0x59, Gfx12),
];

impl Processor {
    const fn with(self, features: Features) -> Self {
        Self { features: self.features.union(features), ..self }
    }

    const fn in_next_column(self) -> Self {
        Self { column: Column(self.column.0 + 1), ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        PROCESSORS.iter().find(|processor| processor.names.contains(&name))
    }

    pub fn name(&self) -> &'static str {
        self.names[0]
    }
}

/// A processor and the size of its waves, which together decide what an instruction's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa {
    pub processor: &'static Processor,
    /// 32 or 64.
    pub wave_size: u8,
}

impl Isa {
    pub fn generation(self) -> Generation {
        self.processor.generation
    }

    pub fn supports(self, features: Features) -> bool {
        self.processor.features.contains(features)
    }

    /// How many SGPRs have a plain number.
    pub fn sgpr_count(self) -> u8 {
        match self.generation() {
            Gfx6 | Gfx7 => 104,
            Gfx10_3 | Gfx11 | Gfx12 => 106,
            _ => 102,
        }
    }
}
