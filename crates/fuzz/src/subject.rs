//! The processors that programs are compiled for.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use tercet::{Compiler, FileType, OptLevel, Options, Relocation};
use tercet_amdgpu_isa::{Features, Generation, Processor};

pub const LEVELS: [OptLevel; 2] = [OptLevel::O0, OptLevel::O2];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    AArch64,
    Nvptx,
    Amdgpu,
}

impl Target {
    pub const ALL: [Self; 3] = [Self::AArch64, Self::Nvptx, Self::Amdgpu];

    pub fn name(self) -> &'static str {
        ["aarch64", "nvptx", "amdgpu"][self as usize]
    }
}

/// A processor, and after a dash what is not its default.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "armv8.0", "armv8.6", "sm_52", "sm_52-32", "sm_70", "sm_80", "sm_90", "sm_90-32", "sm_100", "gfx600", "gfx601", "gfx700",
    "gfx802", "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1030-w64", "gfx1100",
    "gfx1100-w64", "gfx1151", "gfx1201", "gfx1201-w64",
];

pub static SUBJECTS: LazyLock<Vec<Subject>> = LazyLock::new(|| NAMES.iter().map(|name| Subject::new(name)).collect());

pub struct Subject {
    pub name: &'static str,
    pub target: Target,
    pub triple: &'static str,
    pub cpu: &'static str,
    pub features: &'static [&'static str],
    amd: Option<&'static Processor>,
}

impl Subject {
    fn new(name: &'static str) -> Self {
        let (cpu, variant) = name.split_once('-').unwrap_or((name, ""));
        let amd = Processor::named(cpu);
        let (target, triple, cpu, features): (_, _, _, &[_]) = match (cpu, variant) {
            ("armv8.0", _) => (Target::AArch64, "aarch64-linux-gnu", "generic", &[]),
            ("armv8.6", _) => {
                (Target::AArch64, "aarch64-linux-gnu", "generic", &["+fullfp16", "+bf16", "+dotprod", "+lse"])
            }
            (_, "w64") => (Target::Amdgpu, "amdgcn-amd-amdhsa", cpu, &["+wavefrontsize64"]),
            _ if amd.is_some() => (Target::Amdgpu, "amdgcn-amd-amdhsa", cpu, &[]),
            (_, "32") => (Target::Nvptx, "nvptx-nvidia-cuda", cpu, &["+ptx78"]),
            _ => (Target::Nvptx, "nvptx64-nvidia-cuda", cpu, &["+ptx87"]),
        };
        Self { name, target, triple, cpu, features, amd }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let found = SUBJECTS.iter().find(|subject| subject.name == name);
        found.with_context(|| format!("there is no processor {name:?}; these are: {}", NAMES.join(", ")))
    }

    pub fn is_gpu(&self) -> bool {
        self.target != Target::AArch64
    }

    pub fn has_flat_pointers(&self) -> bool {
        self.amd.is_none_or(|amd| amd.generation != Generation::Gfx6)
    }

    fn has(&self, features: Features) -> bool {
        self.amd.is_some_and(|amd| amd.features.contains(features))
    }

    pub fn has_dpp(&self) -> bool {
        self.has(Features::DPP)
    }

    pub fn has_matrices(&self) -> bool {
        self.has(Features::ACCUMULATORS)
    }

    pub fn wave_size(&self) -> usize {
        if self.amd.is_some() && (!self.has(Features::WAVE32) || self.name.ends_with("-w64")) { 64 } else { 32 }
    }

    /// As llc and the command take them.
    pub fn flags(&self) -> [String; 3] {
        [
            format!("-mtriple={}", self.triple),
            format!("-mcpu={}", self.cpu),
            format!("-mattr={}", self.features.join(",")),
        ]
    }

    pub fn compile(&self, level: OptLevel, input: &[u8]) -> Result<Vec<u8>, tercet::Error> {
        Compiler::new(self.options(level)).compile(input).map(|output| output.bytes)
    }

    /// For what can be linked or loaded. The verifier and the allocator's checker run too.
    pub fn options(&self, level: OptLevel) -> Options {
        let mut options = Options::default();
        (options.triple, options.cpu) = (Some(self.triple.into()), Some(self.cpu.into()));
        options.features = self.features.iter().map(|&feature| feature.into()).collect();
        options.file_type = [FileType::Object, FileType::Assembly, FileType::Hsaco][self.target as usize];
        (options.level, options.relocation) = (level, Some(Relocation::Pic));
        (options.verify, options.threads) = (true, Some(NonZeroUsize::MIN));
        options
    }
}
