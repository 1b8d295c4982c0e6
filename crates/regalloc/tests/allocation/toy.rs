//! A small machine with a scalar and a vector bank, and aligned tuples. The vector bank crosses a word of the sets.

use tercet_mir::{
    Class, Function, Machine, Opcode, OpcodeInfo, PhysReg, Properties, PropertyTable, Reg, RegClass, Stage, Type,
};
use tercet_regalloc::{Bank, Clobbers, RegSet, Registers};

tercet_mir::opcodes! {
    Opcode::FIRST_TARGET;
    WORK: SIDE_EFFECTS,
    NUMBER: CONSTANT,
    CALL: CALL,
    BRANCH: TERMINATOR,
    JUMP: TERMINATOR | BARRIER,
    EXIT: TERMINATOR | BARRIER | RETURN,
}

pub const SCALAR: Class = Class(0);
pub const VECTOR: Class = Class(1);
pub const PAIR: Class = Class(2);
pub const QUAD: Class = Class(3);
/// One vector register, of which a call keeps too little.
pub const WIDE: Class = Class(4);
pub const FIRST_VECTOR: u16 = 56;

const fn class(name: &'static str, bank: u8, units: u8) -> RegClass {
    RegClass { name, bank, units, align: units, unit_bytes: 4 }
}

static MACHINE: Machine = Machine {
    opcodes: &[INFO],
    properties: &PropertyTable::new(&[INFO]),
    classes: &[
        class("scalar", 0, 1),
        class("vector", 1, 1),
        class("pair", 1, 2),
        class("quad", 1, 4),
        RegClass { unit_bytes: 8, ..class("wide", 1, 1) },
    ],
    clobber_names: &["call"],
    flags_name: "flags",
    register_name: |register, _| format!("r{}", register.0),
    ..Machine::DEFAULT
};

/// A call overwrites the first four scalar and the first eight vector registers, and half of each other one.
const CLOBBERS: &[Clobbers<2>] =
    &[Clobbers { wholly: RegSet([15 | 255 << 56, 0]), partly: RegSet([0, u64::MAX]), kept_bytes: 4 }];

/// A budget of zero leaves a bank alone.
pub fn registers(scalars: u8, vectors: u8) -> Registers<2> {
    let bank = |first, count, scratch| match count {
        0 => Bank::UNUSED,
        _ => Bank {
            allocatable: RegSet::run(PhysReg(first), count),
            scratch: PhysReg(scratch),
            carrier: PhysReg(scratch),
        },
    };
    Registers {
        jump: JUMP,
        banks: [bank(0, scalars, 40), bank(FIRST_VECTOR, vectors, 120), Bank::UNUSED],
        clobbers: CLOBBERS,
        callee_saved: RegSet([u64::MAX; 2]) - CLOBBERS[0].wholly,
        contested: RegSet::EMPTY,
    }
}

/// Registers that fit one word, with five vectors.
pub fn narrow_registers(scalars: u8) -> Registers<1> {
    const NARROW: &[Clobbers<1>] =
        &[Clobbers { wholly: RegSet([CLOBBERS[0].wholly.0[0]]), partly: RegSet::EMPTY, kept_bytes: 4 }];
    let bank = |first, count, scratch| Bank {
        allocatable: RegSet::run(PhysReg(first), count),
        scratch: PhysReg(scratch),
        carrier: PhysReg(scratch),
    };
    Registers {
        jump: JUMP,
        banks: [bank(0, scalars, 40), bank(FIRST_VECTOR, 5, 63), Bank::UNUSED],
        clobbers: NARROW,
        callee_saved: RegSet([u64::MAX]) - NARROW[0].wholly,
        contested: RegSet::run(PhysReg(0), 2),
    }
}

pub fn function(blocks: usize) -> Function {
    let mut f = Function::new(&MACHINE);
    (0..blocks).for_each(|_| _ = f.new_block());
    f.stage = Stage::Selected;
    f
}

pub fn fresh(f: &mut Function, class: Class) -> Reg {
    let reg = f.new_reg(Type::I32);
    f.set_class(reg, class);
    reg
}
