//! The processor and the PTX version, and what each has.

use std::fmt::Display;
use std::sync::atomic::{AtomicU16, Ordering};

use tercet_codegen::Settings;
use tercet_ir::{Error, FunctionAttributes, Module, Result, Type};

/// Each processor, the first PTX version that knows it, and the first that knows its `a` variant.
const PROCESSORS: &[(u16, u16, Option<u16>)] = &[
    (20, 32, None),
    (21, 32, None),
    (30, 32, None),
    (32, 40, None),
    (35, 32, None),
    (37, 41, None),
    (50, 40, None),
    (52, 41, None),
    (53, 42, None),
    (60, 50, None),
    (61, 50, None),
    (62, 50, None),
    (70, 60, None),
    (72, 61, None),
    (75, 63, None),
    (80, 70, None),
    (86, 71, None),
    (87, 74, None),
    (88, 90, None),
    (89, 78, None),
    (90, 78, Some(80)),
    (100, 86, Some(86)),
    (101, 86, Some(86)),
    (103, 88, Some(88)),
    (110, 90, Some(90)),
    (120, 87, Some(87)),
    (121, 88, Some(88)),
];

/// The version that brought the `f` variants, which every processor from sm_100 on has.
const FAMILY_VERSION: u16 = 88;

/// The oldest processor and PTX version (times ten) that have something.
#[derive(Clone, Copy)]
pub struct Since(pub u16, pub u16);

impl Since {
    pub fn and(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }
}

pub const ALWAYS: Since = Since(20, 32);
pub const FUNNEL_SHIFT: Since = Since(32, 32);
pub const READ_ONLY_CACHE: Since = Since(32, 32);
pub const WIDE_ATOMICS: Since = Since(32, 32);
pub const BRANCH_TABLES: Since = Since(30, 60);
pub const DYNAMIC_STACK: Since = Since(52, 73);
pub const HALF_ARITHMETIC: Since = Since(53, 42);
pub const ATOMIC_SCOPES: Since = Since(60, 50);
pub const MEMORY_MODEL: Since = Since(70, 60);
pub const AMPERE: Since = Since(80, 70);
pub const HOPPER: Since = Since(90, 78);
pub const CLUSTERS: Since = Since(90, 80);
pub const PARAMETER_WINDOW: Since = Since(70, 77);
pub const WIDE_REGISTERS: Since = Since(70, 83);

/// The processors whose `a` and `f` variants have tensor memory.
pub const TENSOR_MEMORY: &[u16] = &[100, 101, 103, 110];

pub struct Subtarget {
    pub name: String,
    pub sm: u16,
    ptx: u16,
    /// If no version was asked for, the newest that the code has needed. It never steers the choice of code.
    needed: Option<AtomicU16>,
    /// The integer type of an address.
    pub pointer: Type,
    pub opencl: bool,
    /// The module's answer to `__nvvm_reflect("__CUDA_FTZ")`.
    pub reflect_ftz: u64,
    pub reflect_precise_sqrt: u64,
}

fn processor(name: &str) -> Option<(u16, u16)> {
    let model = name.strip_prefix("sm_")?;
    let digits = model.trim_end_matches(['a', 'f']);
    let &(sm, plain, specific) = PROCESSORS.iter().find(|row| row.0.to_string() == digits)?;
    match &model[digits.len()..] {
        "" => Some((sm, plain)),
        "a" => Some((sm, specific?)),
        "f" if sm >= 100 => Some((sm, plain.max(FAMILY_VERSION))),
        _ => None,
    }
}

fn version(feature: &str) -> Option<u16> {
    feature.strip_prefix("+ptx")?.parse().ok().filter(|version| (32..100).contains(version))
}

impl Subtarget {
    /// Without `-mcpu`, the first function that names a processor chooses it, and its PTX version too.
    pub fn new(module: &Module<'_>, settings: &Settings, opencl: bool) -> Result<Self> {
        let mut sets = module.function_attributes.iter().filter(|_| settings.cpu.is_empty());
        let chooser = sets.find(|set| set.get("target-cpu").is_some_and(|cpu| cpu.starts_with("sm_")));
        let attribute = |key| chooser.and_then(|set| set.get(key));
        let name = attribute("target-cpu").unwrap_or(if settings.cpu.is_empty() { "sm_30" } else { &settings.cpu });
        let (sm, oldest) = processor(name).ok_or_else(|| {
            Error::new(format!("the processor {name:?} is not supported; NVPTX has sm_20 to sm_121, such as sm_90a"))
        })?;
        let is_known =
            |feature: &str| version(feature).is_some() || feature.starts_with(['-']) || feature.starts_with("+sm_");
        if let Some(feature) = settings.features.iter().find(|feature| !is_known(feature)) {
            return Err(Error::new(format!("the feature {feature:?} is not supported; NVPTX has +ptx32 to +ptx90")));
        }
        let asked = settings.features.iter().filter_map(|feature| version(feature)).max();
        let asked = asked.or_else(|| attribute("target-features")?.split(',').filter_map(version).max());
        Ok(Self {
            name: name.to_owned(),
            sm,
            ptx: asked.unwrap_or(0).max(oldest),
            needed: asked.is_none().then(AtomicU16::default),
            pointer: Type::int(module.layout.pointer_bits(0)),
            opencl,
            reflect_ftz: module.flag("nvvm-reflect-ftz").unwrap_or(0),
            reflect_precise_sqrt: module.flag("nvvm-reflect-prec-sqrt").unwrap_or(0),
        })
    }

    /// The PTX version for the header, once all code is compiled.
    pub fn version(&self) -> u16 {
        self.needed.as_ref().map_or(0, |needed| needed.load(Ordering::Relaxed)).max(self.ptx)
    }

    /// Whether this is the `a` or the `f` variant of one of some processors.
    pub fn is_variant_of(&self, processors: &[u16]) -> bool {
        self.name.ends_with(['a', 'f']) && processors.contains(&self.sm)
    }

    #[inline]
    pub fn has(&self, since: Since) -> bool {
        self.sm >= since.0 && self.ptx >= since.1
    }

    pub fn require(&self, Since(sm, ptx): Since, what: impl Display) -> Result<()> {
        if self.sm < sm {
            Err(Error::new(format!("{what} needs sm_{sm}, but -mcpu is {}", self.name)))
        } else if let Some(needed) = self.needed.as_ref().filter(|_| self.ptx < ptx) {
            needed.fetch_max(ptx, Ordering::Relaxed);
            Ok(())
        } else if self.ptx < ptx {
            let (major, minor) = (self.ptx / 10, self.ptx % 10);
            Err(Error::new(format!("{what} needs -mattr=+ptx{ptx}, but the PTX version is {major}.{minor}")))
        } else {
            Ok(())
        }
    }
}

/// Whether a function's `float` arithmetic takes denormals for zeros.
pub fn flushes_denormals(attributes: &FunctionAttributes<'_>) -> bool {
    let mode = attributes.get("denormal-fp-math-f32").or_else(|| attributes.get("denormal-fp-math"));
    mode.is_some_and(|mode| mode.starts_with("preserve-sign")) || attributes.get("nvptx-f32ftz") == Some("true")
}
