//! The constants by which ROCm's device libraries learn of the processor, and of the options for floats.

use tercet_codegen::Settings;
use tercet_ir::{Module, Result};

use crate::subtarget::Subtarget;

/// A library in IR text that defines them all. The options are those that keep to IEEE 754.
pub fn control_library(module: &Module<'_>, settings: &Settings, hsa: bool) -> Result<String> {
    let subtarget = Subtarget::new(module, settings, hsa)?;
    let wave_size = u32::from(subtarget.isa.wave_size);
    let controls = [
        ("ISA_version", "i32", version(subtarget.isa.processor.name())),
        ("ABI_version", "i32", 100 * u32::from(subtarget.code_object_version)),
        ("wavefrontsize64", "i8", u32::from(wave_size == 64)),
        ("wavefrontsize_log2", "i32", wave_size.ilog2()),
        ("correctly_rounded_sqrt32", "i8", 1),
        ("daz_opt", "i8", 0),
        ("finite_only_opt", "i8", 0),
        ("unsafe_math_opt", "i8", 0),
    ];
    Ok(controls.map(|(name, ty, value)| format!("@__oclc_{name} = addrspace(4) constant {ty} {value}\n")).concat())
}

/// A processor's name has its major version in decimal, and then two hexadecimal digits that a generic one may lack.
fn version(name: &str) -> u32 {
    let digits = name.trim_start_matches("gfx");
    let (major, rest) = digits.split_once('-').unwrap_or(digits.split_at(digits.len().saturating_sub(2)));
    let digit = |index| rest.chars().nth(index).and_then(|digit| digit.to_digit(16)).unwrap_or(0);
    major.parse().unwrap_or(0) * 1000 + digit(0) * 100 + if digits.contains('-') { 0 } else { digit(1) }
}

#[test]
fn versions_are_numbered_as_rocm_does() {
    let names = ["gfx803", "gfx90a", "gfx942", "gfx1151", "gfx10-3-generic", "gfx12-generic"];
    assert_eq!(names.map(version), [8003, 9010, 9402, 11501, 10300, 12000]);
}
