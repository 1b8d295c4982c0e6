//! The processor and the system that a module is compiled for, and the limits that a function's attributes set.

use tercet_amdgpu_isa::{Encoding, Features, Generation, Isa, Op, PROCESSORS, Processor, op};
use tercet_codegen::Settings;
use tercet_ir::{Error, FunctionAttributes, Module, Result};
use tercet_mir::{Class, Opcode};

use crate::machine::{MASK_32, MASK_64};

/// The scalar instructions on lane masks, for one size of wave.
pub struct MaskOps {
    pub class: Class,
    pub mov: Opcode,
    pub and: Opcode,
    pub or: Opcode,
    pub xor: Opcode,
    pub and_not: Opcode,
    pub select: Opcode,
    pub and_save_exec: Opcode,
    pub or_save_exec: Opcode,
}

const WAVE_32: MaskOps = MaskOps {
    class: MASK_32,
    mov: op::S_MOV_B32,
    and: op::S_AND_B32,
    or: op::S_OR_B32,
    xor: op::S_XOR_B32,
    and_not: op::S_ANDN2_B32,
    select: op::S_CSELECT_B32,
    and_save_exec: op::S_AND_SAVEEXEC_B32,
    or_save_exec: op::S_OR_SAVEEXEC_B32,
};

const WAVE_64: MaskOps = MaskOps {
    class: MASK_64,
    mov: op::S_MOV_B64,
    and: op::S_AND_B64,
    or: op::S_OR_B64,
    xor: op::S_XOR_B64,
    and_not: op::S_ANDN2_B64,
    select: op::S_CSELECT_B64,
    and_save_exec: op::S_AND_SAVEEXEC_B64,
    or_save_exec: op::S_OR_SAVEEXEC_B64,
};

#[derive(Clone, Copy)]
pub struct Subtarget {
    pub isa: Isa,
    /// Whether the code is for the HSA runtime, and so has descriptors and metadata.
    pub hsa: bool,
    pub code_object_version: u8,
    /// For each of these two, `None` if the code must run with either setting.
    pub xnack: Option<bool>,
    pub sram_ecc: Option<bool>,
    /// Whether a work-group stays on one compute unit, where it could spread over two.
    pub cu_mode: bool,
}

fn find_processor(name: &str, hsa: bool) -> Result<&'static Processor> {
    let name = match name {
        "" | "generic" | "generic-hsa" => ["gfx600", "gfx700"][usize::from(hsa)],
        _ => name,
    };
    Processor::named(name).ok_or_else(|| {
        let names = PROCESSORS.iter().flat_map(|processor| processor.names);
        let nearest = names.min_by_key(|known| strsim::damerau_levenshtein(name, known)).unwrap_or(&"gfx900");
        Error::new(format!("the AMDGPU processor {name:?} is not supported; the nearest name is {nearest}"))
    })
}

/// What the last mention of a feature says.
fn setting<'a>(features: impl IntoIterator<Item = &'a str>, name: &str) -> Option<bool> {
    let mentions = features.into_iter().filter(|feature| feature.get(1..) == Some(name));
    mentions.last().map(|feature| feature.starts_with('+'))
}

fn features_of<'a>(attributes: &'a FunctionAttributes<'_>) -> impl Iterator<Item = &'a str> {
    attributes.get("target-features").unwrap_or_default().split(',')
}

impl Subtarget {
    /// A code object is for one processor and one size of wave. What the settings leave open, the functions say.
    pub fn new(module: &Module<'_>, settings: &Settings, hsa: bool) -> Result<Self> {
        let defined = module.globals.iter().filter(|global| global.is_defined());
        let attributes =
            || defined.clone().filter_map(|global| global.function()).map(|header| module.attributes(header));
        let named = attributes().find_map(|attributes| attributes.get("target-cpu"));
        let processor = find_processor(if settings.cpu.is_empty() { named.unwrap_or("") } else { &settings.cpu }, hsa)?;
        let feature = |name: &str| {
            let own = || attributes().find_map(|attributes| setting(features_of(attributes), name));
            setting(settings.features.iter().map(String::as_str), name).or_else(own)
        };
        let wide = feature("wavefrontsize64").or(feature("wavefrontsize32").map(|narrow| !narrow));
        let is_narrow = processor.features.contains(Features::WAVE32) && wide != Some(true);
        if !is_narrow && wide == Some(false) {
            return Err(Error::new(format!("{} has no waves of 32 lanes", processor.name())));
        }
        if let Some(name) = ["tgsplit", "enable-flat-scratch"].into_iter().find(|name| feature(name) == Some(true))
            && (name == "tgsplit" || !processor.features.contains(Features::ARCHITECTED_FLAT_SCRATCH))
        {
            return Err(Error::new(format!("the AMDGPU feature +{name} is not supported")));
        }
        let from_flag = module.flag("amdhsa_code_object_version").map(|version| version / 100);
        let code_object_version = match from_flag.or(settings.code_object_version.map(u64::from)).unwrap_or(6) {
            version @ 4..=6 => version as u8,
            other => return Err(Error::new(format!("code object version {other} is not supported; use 4, 5 or 6"))),
        };
        let optional = |name, has| if processor.features.contains(has) { feature(name) } else { Some(false) };
        Ok(Self {
            isa: Isa { processor, wave_size: if is_narrow { 32 } else { 64 } },
            hsa,
            code_object_version,
            xnack: optional("xnack", Features::XNACK),
            sram_ecc: optional("sramecc", Features::SRAM_ECC),
            cu_mode: feature("cumode") == Some(true),
        })
    }

    pub fn check_function(&self, attributes: &FunctionAttributes<'_>) -> Result<()> {
        let other = if self.isa.wave_size == 32 { "wavefrontsize64" } else { "wavefrontsize32" };
        match setting(features_of(attributes), other) {
            Some(true) if self.supports(Features::WAVE32) => {
                Err(Error::new(format!("+{other} differs from the size of the module's waves")))
            }
            _ => Ok(()),
        }
    }

    pub fn generation(&self) -> Generation {
        self.isa.generation()
    }

    pub fn supports(&self, features: Features) -> bool {
        self.isa.supports(features)
    }

    pub fn has(&self, op: Op) -> bool {
        [Encoding::Plain, Encoding::E64, Encoding::E32].into_iter().any(|encoding| self.isa.has(op, encoding))
    }

    pub fn masks(&self) -> &'static MaskOps {
        if self.isa.wave_size == 32 { &WAVE_32 } else { &WAVE_64 }
    }

    /// Whether the stack is reached with `scratch_` instructions, and not through a buffer.
    pub fn has_flat_stack(&self) -> bool {
        self.supports(Features::ARCHITECTED_FLAT_SCRATCH)
    }

    /// The logarithm of how far the stack pointer moves for each byte of a lane's stack.
    pub fn stack_scale(&self) -> u32 {
        if self.has_flat_stack() { 0 } else { self.isa.wave_size.trailing_zeros() }
    }

    pub fn lds_limit(&self) -> u32 {
        match self.generation() {
            Generation::Gfx6 => 32 << 10,
            _ if self.supports(Features::CDNA4) => 160 << 10,
            _ => 64 << 10,
        }
    }

    /// The step in which LDS is given out, in bytes.
    pub fn lds_granule(&self) -> u32 {
        match self.generation() {
            Generation::Gfx6 => 256,
            _ if self.supports(Features::CDNA4) => 1280,
            _ => 512,
        }
    }

    /// How many VGPRs the waves of one SIMD share, and the step in which they are given out.
    pub fn vector_file(&self) -> (u32, u32) {
        let large = matches!(self.isa.processor.name(), "gfx1100" | "gfx1101" | "gfx1151" | "gfx1200" | "gfx1201");
        let halved = u32::from(self.isa.wave_size) / 32;
        match self.generation() {
            _ if self.supports(Features::UNIFIED_REGISTERS) => (512, 8),
            _ if large => (1536 / halved, 24 / halved),
            generation if generation >= Generation::Gfx10_3 => (1024 / halved, 16 / halved),
            _ => (256, 4),
        }
    }

    /// The most vector registers that leave room for a whole work-group, and for the waves that the function asks for.
    pub fn vector_budget(&self, attributes: &FunctionAttributes<'_>) -> u32 {
        let (file, step) = self.vector_file();
        let units = if self.supports(Features::WAVE32) && self.cu_mode { 2 } else { 4 };
        let for_group = largest_group(attributes).div_ceil(self.isa.wave_size.into()).div_ceil(units);
        let asked = numbers(attributes, "amdgpu-waves-per-eu").next().unwrap_or(1).min(self.most_waves());
        let budget = file / for_group.max(asked).max(1) / step * step;
        numbers(attributes, "amdgpu-num-vgpr").next().filter(|&count| count >= 24).map_or(budget, |n| n.min(budget))
    }

    pub fn most_waves(&self) -> u32 {
        match self.generation() {
            _ if self.supports(Features::UNIFIED_REGISTERS) => 8,
            generation if generation >= Generation::Gfx10_3 => 16,
            _ => 10,
        }
    }

    /// As a code object's metadata and the assembler have it.
    pub fn target_id(&self) -> String {
        let mut id = format!("amdgcn-amd-amdhsa--{}", self.isa.processor.name());
        for (name, state, has) in
            [("sramecc", self.sram_ecc, Features::SRAM_ECC), ("xnack", self.xnack, Features::XNACK)]
        {
            if let Some(on) = state.filter(|_| self.supports(has)) {
                id += &format!(":{name}{}", if on { '+' } else { '-' });
            }
        }
        id
    }
}

/// The numbers in a string attribute.
pub fn numbers<'a>(attributes: &'a FunctionAttributes<'_>, key: &str) -> impl Iterator<Item = u32> + use<'a> {
    attributes.get(key).unwrap_or_default().split(',').map_while(|number| number.trim().parse().ok())
}

pub fn largest_group(attributes: &FunctionAttributes<'_>) -> u32 {
    numbers(attributes, "amdgpu-flat-work-group-size").nth(1).filter(|size| (1..=1024).contains(size)).unwrap_or(1024)
}

/// Whether subnormal numbers are kept, in `float` and in the other formats.
pub fn keeps_subnormals(attributes: &FunctionAttributes<'_>) -> (bool, bool) {
    let keeps =
        |key| attributes.get(key).map(|mode| !mode.contains("preserve-sign") && !mode.contains("positive-zero"));
    let others = keeps("denormal-fp-math").unwrap_or(true);
    (keeps("denormal-fp-math-f32").unwrap_or(others), others)
}
