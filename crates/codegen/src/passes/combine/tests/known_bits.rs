//! For all that can be known about two inputs of four bits, what is concluded must hold for all values that fit.

use tercet_mir::generic::*;
use tercet_mir::{Function, Reg, Type, ops};

use super::super::known_bits::{Known, transfer};
use super::model::{MACHINE, ones, result, signed, start};

const WIDTH: u32 = 4;
const NARROW: Type = Type::int(WIDTH);

fn fits(known: Known, value: u64, width: u32) -> bool {
    value & !known.possible == 0 && signed(value, known.significant.clamp(1, width)) == signed(value, width)
}

/// Each fact with the values that fit it.
fn facts() -> Vec<(Known, Vec<u64>)> {
    let all = (0..16).flat_map(|possible| (1..=WIDTH).map(move |significant| Known { possible, significant }));
    let normal = all.filter(|&known| known.within(NARROW) == known);
    normal.map(|known| (known, (0..16).filter(|&value| fits(known, value, WIDTH)).collect())).collect()
}

fn check(build: impl Fn(&mut Function, [Reg; 2]) -> Reg) {
    let (mut f, facts) = (Function::new(&MACHINE), facts());
    let [x, y] = start(&mut f, [NARROW; 2]);
    let made = build(&mut f, [x, y]);
    let (inst, ty) = (f.defining_inst(made), f.ty(made));
    for ((first, firsts), (second, seconds)) in facts.iter().flat_map(|a| facts.iter().map(move |b| (a, b))) {
        let known = transfer(&f, inst, |reg| if reg == x { *first } else { *second }).within(ty);
        for (&a, &b) in firsts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
            let value = |reg| {
                f.constant_value(reg)
                    .map_or([b, a][usize::from(reg == x)], |number| number as u64 & ones(f.ty(reg).bits()))
            };
            if let Some(got) = result(&f, inst, u64::MAX, value) {
                let opcode = f.opcode(inst);
                assert!(fits(known, got, ty.bits()), "{opcode:?} of {a} {first:?} and {b} {second:?} is not {known:?}");
            }
        }
    }
}

#[test]
fn of_two_inputs() {
    let arithmetic = [G_ADD, G_PTR_ADD, G_SUB, G_MUL, G_UMULH, G_SMULH, G_UDIV, G_SDIV, G_UREM, G_SREM];
    for opcode in
        arithmetic.into_iter().chain([G_AND, G_OR, G_XOR, G_SHL, G_LSHR, G_ASHR, G_SMIN, G_SMAX, G_UMIN, G_UMAX])
    {
        check(|f, [x, y]| f.binary(opcode, x, y));
    }
    for holds in 0..2 {
        check(|f, [x, y]| {
            let condition = f.constant(Type::I1, holds);
            f.select(condition, x, y)
        });
    }
}

#[test]
fn of_one_input() {
    for (opcode, by) in [G_SHL, G_LSHR, G_ASHR].into_iter().flat_map(|opcode| (0..4).map(move |by| (opcode, by))) {
        check(|f, [x, _]| f.binary_with(opcode, x, by));
    }
    for (opcode, bits) in
        [G_SEXT_INREG, G_ASSERT_ZEXT].into_iter().flat_map(|opcode| (1..4).map(move |bits| (opcode, bits)))
    {
        check(|f, [x, _]| f.build(opcode, NARROW, ops![x, tercet_mir::Operand::Imm(bits)]));
    }
    for (opcode, bits) in
        [(G_CTLZ, 4), (G_CTTZ, 4), (G_CTPOP, 4), (COPY, 4), (G_TRUNC, 2), (G_ZEXT, 7), (G_SEXT, 7), (G_ANYEXT, 7)]
    {
        check(|f, [x, _]| f.convert(opcode, Type::int(bits), x));
    }
}
