//! The registers and their classes.

use tercet_amdgpu_isa::{self as isa, reg};
use tercet_mir::{Class, Function, Machine, PhysReg, PropertyTable, Reg, RegClass};

use crate::{instruction, pseudo};

pub const SCALAR_BANK: u8 = 0;
pub const VECTOR_BANK: u8 = 1;
pub const ACCUMULATOR_BANK: u8 = 2;
/// Of the classes that only say which unit computes a generic register. None is left when registers are allocated.
const NO_BANK: u8 = ACCUMULATOR_BANK;

const FIRST_VECTOR: u16 = 128;
const FIRST_ACCUMULATOR: u16 = FIRST_VECTOR + 256;
const FIRST_SPECIAL: u16 = FIRST_ACCUMULATOR + 256;

pub const fn s(number: u16) -> PhysReg {
    PhysReg(number)
}

pub const fn v(number: u16) -> PhysReg {
    PhysReg(FIRST_VECTOR + number)
}

pub const fn a(number: u16) -> PhysReg {
    PhysReg(FIRST_ACCUMULATOR + number)
}

pub const fn next(reg: PhysReg, by: u16) -> PhysReg {
    PhysReg(reg.0 + by)
}

pub const VCC: PhysReg = s(reg::VCC as u16);
const TTMP: PhysReg = s(reg::TTMP as u16);
pub const M0: PhysReg = s(reg::M0 as u16);
pub const NULL: PhysReg = s(reg::NULL as u16);
pub const EXEC: PhysReg = s(reg::EXEC as u16);
pub const FLAT_SCRATCH: PhysReg = PhysReg(FIRST_SPECIAL);
pub const SHARED_BASE: PhysReg = PhysReg(FIRST_SPECIAL + 2);
pub const PRIVATE_BASE: PhysReg = PhysReg(FIRST_SPECIAL + 4);
/// These stand for the allocator's scratch registers until it is known which registers are left over.
pub const SCALAR_SPARE: PhysReg = PhysReg(FIRST_SPECIAL + 6);
pub const VECTOR_SPARE: PhysReg = PhysReg(FIRST_SPECIAL + 7);
pub const REGISTER_COUNT: usize = FIRST_SPECIAL as usize + 8;

/// The descriptor of the wave's scratch memory, where the hardware does not keep one itself.
pub const SCRATCH_RESOURCE: PhysReg = s(0);
pub const RETURN_ADDRESS: PhysReg = s(30);
pub const STACK_POINTER: PhysReg = s(32);
pub const FRAME_POINTER: PhysReg = s(33);

pub fn is_scalar(reg: PhysReg) -> bool {
    reg < v(0) || reg == SCALAR_SPARE
}

pub fn is_vector(reg: PhysReg) -> bool {
    (v(0)..a(0)).contains(&reg)
}

pub fn is_accumulator(reg: PhysReg) -> bool {
    (a(0)..FLAT_SCRATCH).contains(&reg)
}

pub fn to_isa(register: PhysReg) -> isa::Operand {
    match register {
        PhysReg(number @ ..FIRST_VECTOR) => isa::Operand::Scalar(number as u8),
        PhysReg(number @ ..FIRST_ACCUMULATOR) => isa::Operand::Vector((number - FIRST_VECTOR) as u8),
        PhysReg(number @ ..FIRST_SPECIAL) => isa::Operand::Accumulator((number - FIRST_ACCUMULATOR) as u8),
        SHARED_BASE => isa::Operand::SharedBase,
        PRIVATE_BASE => isa::Operand::PrivateBase,
        _ => isa::Operand::Scalar(reg::FLAT_SCRATCH + (register.0 - FIRST_SPECIAL) as u8),
    }
}

const fn class(name: &'static str, bank: u8, units: u8, align: u8) -> RegClass {
    RegClass { name, bank, units, align, unit_bytes: 4 }
}

/// The sizes that a tuple can have, in registers.
const UNITS: [u8; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32];

/// All classes, from the registers and the bits of each size above two.
macro_rules! classes {
    ($($units:literal $bits:literal)*) => {
        &[
            class("sgpr", NO_BANK, 1, 1),
            class("uniform_vgpr", NO_BANK, 1, 1),
            class("vgpr", NO_BANK, 1, 1),
            class("sreg_32_xm0_xexec", SCALAR_BANK, 1, 1),
            class("sreg_64_xexec", SCALAR_BANK, 2, 2),
            class("sreg_32", SCALAR_BANK, 1, 1),
            class("sreg_64", SCALAR_BANK, 2, 2),
            $(class(concat!("sgpr_", $bits), SCALAR_BANK, $units, 4),)*
            class("vgpr_32", VECTOR_BANK, 1, 1),
            class("vreg_64", VECTOR_BANK, 2, 1),
            $(class(concat!("vreg_", $bits), VECTOR_BANK, $units, 1),)*
            class("vreg_64_align2", VECTOR_BANK, 2, 2),
            $(class(concat!("vreg_", $bits, "_align2"), VECTOR_BANK, $units, 2),)*
            class("agpr_32", ACCUMULATOR_BANK, 1, 1),
            class("areg_64", ACCUMULATOR_BANK, 2, 1),
            $(class(concat!("areg_", $bits), ACCUMULATOR_BANK, $units, 1),)*
            class("areg_64_align2", ACCUMULATOR_BANK, 2, 2),
            $(class(concat!("areg_", $bits, "_align2"), ACCUMULATOR_BANK, $units, 2),)*
        ]
    };
}

const CLASSES: &[RegClass] = classes!(3 96 4 128 5 160 6 192 7 224 8 256 9 288 10 320 11 352 12 384 16 512 32 1024);
const SIZES: u8 = UNITS.len() as u8;

/// A generic register that is the same in all lanes, and that the scalar unit computes.
pub const UNIFORM: Class = Class(0);
/// The same in all lanes, but computed by the vector unit.
pub const UNIFORM_VECTOR: Class = Class(1);
pub const DIVERGENT: Class = Class(2);
/// A bit for each lane. Those of inactive lanes mean nothing.
pub const MASK_32: Class = Class(3);
pub const MASK_64: Class = Class(4);
pub const SGPR: Class = Class(5);
pub const VGPR: Class = Class(SGPR.0 + SIZES);

pub const AGPR: Class = Class(VGPR.0 + 2 * SIZES - 1);

/// The accumulators' class for one of VGPRs, and the other way around.
pub fn other_file(class: Class) -> Class {
    Class(if class.0 < AGPR.0 { class.0 + (AGPR.0 - VGPR.0) } else { class.0 - (AGPR.0 - VGPR.0) })
}

pub fn scalar_class(units: u32) -> Option<Class> {
    UNITS.iter().position(|&known| u32::from(known) == units).map(|index| Class(SGPR.0 + index as u8))
}

pub fn vector_class(units: u32, aligned: bool) -> Option<Class> {
    let index = UNITS.iter().position(|&known| u32::from(known) == units)? as u8;
    Some(Class(VGPR.0 + index + if aligned && index > 0 { SIZES - 1 } else { 0 }))
}

pub fn is_mask(f: &Function, reg: Reg) -> bool {
    matches!(f.class(reg), MASK_32 | MASK_64)
}

fn register_name(register: PhysReg, class: Option<Class>) -> String {
    let units = class.and_then(|class| CLASSES.get(usize::from(class.0))).map_or(1, |class| u16::from(class.units));
    let tuple =
        |file: &str, first: u16| (first..first + units).map(|n| format!("{file}{n}")).collect::<Vec<_>>().join("_");
    let pair = |name: &str| {
        if units > 1 { name.into() } else { format!("{name}_{}", ["lo", "hi"][usize::from(register.0 % 2)]) }
    };
    match register {
        M0 => "m0".into(),
        NULL => "sgpr_null".into(),
        SHARED_BASE => "src_shared_base".into(),
        PRIVATE_BASE => "src_private_base".into(),
        SCALAR_SPARE => "sgpr_spare".into(),
        VECTOR_SPARE => "vgpr_spare".into(),
        _ if register.0 & !1 == VCC.0 => pair("vcc"),
        _ if register.0 & !1 == EXEC.0 => pair("exec"),
        _ if (TTMP..M0).contains(&register) => tuple("ttmp", register.0 - TTMP.0),
        PhysReg(number @ ..FIRST_VECTOR) => tuple("sgpr", number),
        PhysReg(number @ ..FIRST_ACCUMULATOR) => tuple("vgpr", number - FIRST_VECTOR),
        PhysReg(number @ ..FIRST_SPECIAL) => tuple("agpr", number - FIRST_ACCUMULATOR),
        _ => pair("flat_scr"),
    }
}

pub static MACHINE: Machine = Machine {
    opcodes: &[&isa::INFO, pseudo::INFO],
    properties: &PropertyTable::new(&[&isa::INFO, pseudo::INFO]),
    classes: CLASSES,
    clobber_names: &["csr_amdgpu"],
    flags_name: "scc",
    register_name,

    subregister_name: |_| "sub0",
    modifier_name: |modifier| if modifier == pseudo::THROUGH_GOT { "target-flags(amdgpu-gotprel32-lo) " } else { "" },
    check: instruction::check,
    dialect: &crate::dialect::Llvm,
    ..Machine::DEFAULT
};
