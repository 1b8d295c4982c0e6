//! Register classes, and how machine IR names and checks this target's instructions.

use tercet_aarch64_isa::{self as isa, Kind, reg};
use tercet_mir::{Class, Function, Inst, Machine, Opcode, Operand, PhysReg, PropertyTable, RegClass, Role, Type};

use crate::pseudo::{self, modifier};

pub const GENERAL: u8 = 0;
pub const VECTOR: u8 = 1;

/// Never allocated: x16 and v31 serve within one instruction's expansion and within one parallel copy.
pub const SCRATCH: PhysReg = reg::x(16);
pub const VECTOR_SCRATCH: PhysReg = reg::v(31);

const GPR32: Class = Class(0);
const GPR64: Class = Class(1);
const FPR8: Class = Class(2);
const FPR16: Class = Class(3);
const FPR32: Class = Class(4);
const FPR64: Class = Class(5);
const FPR128: Class = Class(6);

const fn class(name: &'static str, bank: u8, units: u8, unit_bytes: u8) -> RegClass {
    RegClass { name, bank, units, align: 1, unit_bytes }
}

pub static MACHINE: Machine = Machine {
    opcodes: &[isa::INFO, pseudo::INFO],
    properties: &PropertyTable::new(&[isa::INFO, pseudo::INFO]),
    // A 32-bit value is moved with the zeros above it, which lets it stand for its own zero extension.
    classes: &[
        class("gpr32", GENERAL, 1, 8),
        class("gpr64", GENERAL, 1, 8),
        class("fpr8", VECTOR, 1, 8),
        class("fpr16", VECTOR, 1, 8),
        class("fpr32", VECTOR, 1, 8),
        class("fpr64", VECTOR, 1, 8),
        class("fpr128", VECTOR, 1, 16),
        class("dd", VECTOR, 2, 8),
        class("ddd", VECTOR, 3, 8),
        class("dddd", VECTOR, 4, 8),
        class("qq", VECTOR, 2, 16),
        class("qqq", VECTOR, 3, 16),
        class("qqqq", VECTOR, 4, 16),
    ],
    clobber_names: crate::abi::convention::CLOBBER_NAMES,
    flags_name: "nzcv",
    register_name,
    operand_class,
    subregister_name: |class| {
        ["sub_32", "", "bsub", "hsub", "ssub", "dsub"].get(usize::from(class.0)).copied().unwrap_or_default()
    },
    modifier_name,
    check,
    dialect: &crate::dialect::Llvm,
};

#[inline]
pub fn class_of(ty: Type) -> Class {
    match (ty.is_int(), ty.bits()) {
        (true, 64) => GPR64,
        (true, _) => GPR32,
        (_, 16) => FPR16,
        (_, 32) => FPR32,
        (_, 64) => FPR64,
        _ => FPR128,
    }
}

/// The class of a list of one to four vectors.
pub fn list_class(part: Type, count: usize) -> Class {
    if count == 1 { class_of(part) } else { Class(FPR128.0 + count as u8 - 1 + if part.bits() == 128 { 3 } else { 0 }) }
}

pub fn dwarf_number(register: PhysReg) -> u16 {
    if register <= reg::SP { register.0 } else { 32 + register.0 }
}

fn register_name(register: PhysReg, class: Option<Class>) -> String {
    let (narrow, number) = (class == Some(GPR32), register.0 & 31);
    match register {
        reg::SP => if narrow { "wsp" } else { "sp" }.to_owned(),
        reg::ZR => if narrow { "wzr" } else { "xzr" }.to_owned(),
        reg::FP if !narrow => "fp".to_owned(),
        reg::LR if !narrow => "lr".to_owned(),
        _ if register < reg::SP => format!("{}{number}", if narrow { 'w' } else { 'x' }),
        _ => match class.map_or(FPR128.0, |class| class.0.max(FPR8.0)) {
            single @ ..=6 => format!("{}{number}", ["b", "h", "s", "d", "q"][usize::from(single - FPR8.0)]),
            list => {
                let info = &MACHINE.classes[usize::from(list)];
                let names = (0..u16::from(info.units)).map(|unit| format!("{}{}", &info.name[..1], number + unit));
                names.collect::<Vec<_>>().join("_")
            }
        },
    }
}

fn operand_class(opcode: Opcode, index: usize) -> Option<Class> {
    if opcode.0 < Opcode::FIRST_TARGET || pseudo::is_pseudo(opcode) {
        return (opcode == pseudo::MOVi32imm).then_some(GPR32);
    }
    let operand = isa::operand_class(opcode, index)?;
    Some(match operand.class {
        isa::Class::W => GPR32,
        isa::Class::X => GPR64,
        isa::Class::B => FPR8,
        isa::Class::H => FPR16,
        isa::Class::S => FPR32,
        isa::Class::D => list_class(Type::DOUBLE, operand.count.into()),
        isa::Class::Q => list_class(Type::FP128, operand.count.into()),
    })
}

fn modifier_name(part: u8) -> &'static str {
    match part {
        modifier::PAGE => "target-flags(aarch64-page) ",
        modifier::LOW_12 => "target-flags(aarch64-pageoff, aarch64-nc) ",
        _ => "",
    }
}

/// Fills in what is not decided yet with something that would do, and asks the instruction table.
fn check(f: &Function, inst: Inst) -> Result<(), String> {
    let opcode = f.opcode(inst);
    if opcode == pseudo::ASSEMBLY && !matches!(f.operands(inst).last(), Some(Operand::Imm(_))) {
        return Err("it does not end in the number of a statement".to_owned());
    }
    if pseudo::is_pseudo(opcode) {
        return tercet_mir::require_operands(f, inst, pseudo::operand_kinds(opcode));
    }
    if f.operands(inst).len() < isa::operand_count(opcode) {
        return Err("it has too few operands".to_owned());
    }
    let mut numbers = Vec::new();
    for (index, &operand) in f.operands(inst).iter().enumerate().take(isa::operand_count(opcode)) {
        let tied = match isa::operand_kind(opcode, index) {
            Some(Kind::Tied(result)) => Some(usize::from(result)),
            _ => None,
        };
        numbers.push(match operand {
            Operand::Virtual { role, .. } if tied.is_some() && !role.contains(Role::TIED) => {
                return Err(format!("operand {index} must be tied"));
            }
            Operand::Virtual { reg, .. } if f.class(reg) == Class::NONE => return Ok(()),
            Operand::Virtual { reg, .. } => {
                tied.map_or(32 * i32::from(f.class_info(reg).bank) + 4 * index as i32, |result| numbers[result])
            }
            Operand::Physical { reg, .. } => reg.0.into(),
            Operand::Slot(_) => reg::SP.0.into(),
            Operand::Imm(value) => value,
            _ => 0,
        });
    }
    if isa::fits(opcode, &numbers) { Ok(()) } else { Err("its operands do not fit the instruction".to_owned()) }
}
