//! Picks the target from a triple.

use tercet_ir::{Error, Result};

use crate::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Architecture {
    AArch64,
    Amdgpu { hsa: bool },
    Nvptx { wide: bool, opencl: bool },
}

/// Systems whose object format or calling convention differs from Linux's.
const OTHER_SYSTEMS: [&str; 13] = [
    "apple", "darwin", "macos", "ios", "tvos", "watchos", "xros", "windows", "win32", "mingw", "uefi", "macho", "coff",
];

/// What follows `amdgpu` in the name that LLVM 23 and later give the architecture, such as `amdgpu9.42`.
fn amdgpu_version(arch: &str) -> Option<&str> {
    arch.strip_prefix("amdgpu")
        .filter(|version| version.is_empty() || version.starts_with(|first: char| first.is_ascii_digit()))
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
            "aarch64" | "arm64" => match parts
                .find(|part| part.ends_with("ilp32") || OTHER_SYSTEMS.iter().any(|system| part.starts_with(system)))
            {
                Some(_) => Err(Error::new(format!(
                    "the target {triple:?} is not supported: AArch64 code is for 64-bit ELF systems, not Mach-O or COFF"
                ))),
                None => Ok(Self::AArch64),
            },
            name if name == "amdgcn" || amdgpu_version(name).is_some() => match parts
                .find(|part| matches!(*part, "amdhsa" | "amdpal" | "mesa3d"))
            {
                Some("amdhsa") | None => Ok(Self::Amdgpu { hsa: triple.contains("-amdhsa") }),
                Some(system) => Err(Error::new(format!("the system {system} is not supported; use amdgcn-amd-amdhsa"))),
            },
            name @ ("nvptx" | "nvptx64") => {
                Ok(Self::Nvptx { wide: name == "nvptx64", opencl: parts.any(|part| part == "nvcl") })
            }
            "" => Err(Error::new("the module has no target triple; give one, such as -mtriple=aarch64-linux-gnu")),
            other => Err(Error::new(format!(
                "the architecture {other:?} is not supported; these are: aarch64, amdgcn, nvptx, nvptx64"
            ))),
        }
    }

    pub fn data_layout(self) -> &'static str {
        match self {
            Self::AArch64 => tercet_aarch64::DATA_LAYOUT,
            Self::Amdgpu { .. } => tercet_amdgpu::DATA_LAYOUT,
            Self::Nvptx { wide: true, .. } => tercet_nvptx::DATA_LAYOUT_64,
            Self::Nvptx { wide: false, .. } => tercet_nvptx::DATA_LAYOUT_32,
        }
    }
}
