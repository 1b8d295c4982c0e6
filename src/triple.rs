//! Picks the target from a triple.

use tercet_codegen::{Compiled, Settings};
use tercet_ir::{Error, Module, Result};

use crate::Options;

/// A target that this build has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Architecture {
    #[cfg(feature = "aarch64")]
    AArch64,
    #[cfg(feature = "amdgpu")]
    Amdgpu { hsa: bool },
    #[cfg(feature = "nvptx")]
    Nvptx { wide: bool, opencl: bool },
}

/// Systems whose object format or calling convention differs from Linux's.
#[cfg(feature = "aarch64")]
const OTHER_SYSTEMS: [&str; 13] = [
    "apple", "darwin", "macos", "ios", "tvos", "watchos", "xros", "windows", "win32", "mingw", "uefi", "macho", "coff",
];

/// What follows `amdgpu` in the name that LLVM 23 and later give the architecture, such as `amdgpu9.42`.
fn amdgpu_version(arch: &str) -> Option<&str> {
    arch.strip_prefix("amdgpu")
        .filter(|version| version.is_empty() || version.starts_with(|first: char| first.is_ascii_digit()))
}

fn is_amdgpu(arch: &str) -> bool {
    arch == "amdgcn" || amdgpu_version(arch).is_some()
}

/// Why this build has no target for an architecture.
fn missing(arch: &str) -> Error {
    let feature = match arch {
        "aarch64" | "arm64" => "aarch64",
        "nvptx" | "nvptx64" => "nvptx",
        _ if is_amdgpu(arch) => "amdgpu",
        _ => {
            let known = "aarch64, amdgcn, nvptx, nvptx64";
            return Error::new(format!("the architecture {arch:?} is not supported; these are: {known}"));
        }
    };
    Error::new(format!("the architecture {arch:?} is not in this build of tercet, which lacks the feature {feature}"))
}

/// The processor that a triple names, if it does: `amdgpu9.42` is gfx942, and `amdgpu10.3` is gfx10-3-generic.
pub(crate) fn implied_processor(triple: &str) -> Option<String> {
    let version = amdgpu_version(triple.split('-').next()?).filter(|version| !version.is_empty())?;
    Some(match version.split_once('.') {
        Some((major, rest)) if rest.len() > 1 => format!("gfx{major}{rest}"),
        _ => format!("gfx{}-generic", version.replace('.', "-")),
    })
}

impl Architecture {
    /// The options have the last word over the module's own triple.
    pub fn choose(options: &Options, module_triple: &str) -> Result<Self> {
        let triple = options.triple.as_deref().unwrap_or(module_triple);
        let mut parts = triple.split('-');
        let from_triple = parts.next().unwrap_or_default();
        match options.arch.as_deref().unwrap_or(from_triple) {
            #[cfg(feature = "aarch64")]
            "aarch64" | "arm64" => match parts
                .find(|part| part.ends_with("ilp32") || OTHER_SYSTEMS.iter().any(|system| part.starts_with(system)))
            {
                Some(_) => Err(Error::new(format!(
                    "the target {triple:?} is not supported: AArch64 code is for 64-bit ELF systems, not Mach-O or COFF"
                ))),
                None => Ok(Self::AArch64),
            },
            #[cfg(feature = "amdgpu")]
            name if is_amdgpu(name) => match parts.find(|part| matches!(*part, "amdhsa" | "amdpal" | "mesa3d")) {
                Some("amdhsa") | None => Ok(Self::Amdgpu { hsa: triple.contains("-amdhsa") }),
                Some(system) => Err(Error::new(format!("the system {system} is not supported; use amdgcn-amd-amdhsa"))),
            },
            #[cfg(feature = "nvptx")]
            name @ ("nvptx" | "nvptx64") => {
                Ok(Self::Nvptx { wide: name == "nvptx64", opencl: parts.any(|part| part == "nvcl") })
            }
            "" => Err(Error::new("the module has no target triple; give one, such as -mtriple=aarch64-linux-gnu")),
            other => Err(missing(other)),
        }
    }

    pub fn data_layout(self) -> &'static str {
        match self {
            #[cfg(feature = "aarch64")]
            Self::AArch64 => tercet_aarch64::DATA_LAYOUT,
            #[cfg(feature = "amdgpu")]
            Self::Amdgpu { .. } => tercet_amdgpu::DATA_LAYOUT,
            #[cfg(feature = "nvptx")]
            Self::Nvptx { wide, .. } => [tercet_nvptx::DATA_LAYOUT_32, tercet_nvptx::DATA_LAYOUT_64][usize::from(wide)],
        }
    }

    /// IR text with the constants that the target's device libraries expect to be defined.
    #[cfg_attr(not(feature = "amdgpu"), allow(unused_variables))]
    pub fn control_library(self, module: &Module<'_>, settings: &Settings) -> Result<String> {
        match self {
            #[cfg(feature = "amdgpu")]
            Self::Amdgpu { hsa } => tercet_amdgpu::control_library(module, settings, hsa),
            #[allow(unreachable_patterns)]
            _ => Ok(String::new()),
        }
    }

    /// What a library's function takes from the module. A GPU has one processor and one mode for all functions.
    pub fn inherited_attributes(self) -> &'static [&'static str] {
        match self {
            #[cfg(feature = "aarch64")]
            Self::AArch64 => &[],
            #[allow(unreachable_patterns)]
            _ => &["target-cpu", "target-features", "denormal-fp-math", "denormal-fp-math-f32"],
        }
    }

    pub fn has_objects(self) -> bool {
        match self {
            #[cfg(feature = "nvptx")]
            Self::Nvptx { .. } => false,
            #[allow(unreachable_patterns)]
            _ => true,
        }
    }

    pub fn compile(self, module: &Module<'_>, settings: &Settings) -> Result<Compiled> {
        match self {
            #[cfg(feature = "aarch64")]
            Self::AArch64 if settings.loadable => Err(Error::new("-filetype=hsaco is for AMDGPU; use -filetype=obj")),
            #[cfg(feature = "aarch64")]
            Self::AArch64 => tercet_aarch64::compile(module, settings),
            #[cfg(feature = "amdgpu")]
            Self::Amdgpu { hsa } => tercet_amdgpu::compile(module, settings, hsa),
            #[cfg(feature = "nvptx")]
            Self::Nvptx { opencl, .. } => tercet_nvptx::compile(module, settings, opencl),
        }
    }
}
