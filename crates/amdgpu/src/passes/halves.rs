//! Loads or rounds the halves of a register straight into it, and stores its high half straight from it.
//!
//! ```text
//! %a = ds_read_u16 ; %b = ds_read_u16 ; %p = pack %a, %b      =>      %a = ds_read_u16 ; %p = ds_read_u16_d16_hi, tied %a
//! ```

use tercet_amdgpu_isa::{Encoding, Features, Generation, Op, Slot, Variant};
use tercet_codegen::Context;
use tercet_mir::{Definition, Function, Inst, Operand, Reg, Role, refill};

use super::sdwa::{high_half_of, number};
use crate::instruction::{Operands, opcode, slots};
use crate::machine::VGPR;
use crate::subtarget::Subtarget;

/// The selector with which `v_perm_b32` joins the low halves of its sources.
const LOW_HALVES: i32 = 0x0504_0100;

/// A load, and those that write only the low and only the high half.
#[rustfmt::skip]
const LOADS: [[Op; 3]; 4] = [
    [Op::DS_READ_U16, Op::DS_READ_U16_D16, Op::DS_READ_U16_D16_HI],
    [Op::BUFFER_LOAD_USHORT, Op::BUFFER_LOAD_SHORT_D16, Op::BUFFER_LOAD_SHORT_D16_HI],
    [Op::GLOBAL_LOAD_USHORT, Op::GLOBAL_LOAD_SHORT_D16, Op::GLOBAL_LOAD_SHORT_D16_HI],
    [Op::SCRATCH_LOAD_USHORT, Op::SCRATCH_LOAD_SHORT_D16, Op::SCRATCH_LOAD_SHORT_D16_HI],
];

#[rustfmt::skip]
const STORES: [[Op; 2]; 4] = [
    [Op::DS_WRITE_B16, Op::DS_WRITE_B16_D16_HI], [Op::BUFFER_STORE_SHORT, Op::BUFFER_STORE_SHORT_D16_HI],
    [Op::GLOBAL_STORE_SHORT, Op::GLOBAL_STORE_SHORT_D16_HI], [Op::SCRATCH_STORE_SHORT, Op::SCRATCH_STORE_SHORT_D16_HI],
];

/// `places` is for each instruction's place in its block.
pub fn access_halves(cx: &mut Context<'_>, subtarget: &Subtarget, places: &mut Vec<u32>) {
    if subtarget.generation() < Generation::Gfx9 {
        return;
    }
    // With error correction, a load of one half clears the other.
    let keeps_other_half = !subtarget.supports(Features::SRAM_ECC) || subtarget.sram_ecc == Some(false);
    let f = &mut cx.f;
    refill(places, f.inst_count(), 0);
    for &block in &cx.flow.order {
        let (mut next, mut place) = (f.first(block), 0);
        while let Some(inst) = next {
            (next, place) = (f.next(inst), place + 1);
            places[inst.index()] = place;
            let Some(variant) = Variant::of(f.opcode(inst)) else { continue };
            if let Some(row) = STORES.iter().find(|row| row[0] == variant.op) {
                store_high_half(f, inst, variant, row[1]);
            } else if variant.op == Op::V_PERM_B32
                && let &[_, Operand::Virtual { reg: high, .. }, Operand::Virtual { reg: low, .. }, selector] =
                    f.operands(inst)
                && number(f, selector) == Some(LOW_HALVES)
                && !convert_both(f, subtarget, inst, [low, high])
                && keeps_other_half
            {
                fold(f, places, inst, low, high);
            }
        }
    }
}

/// Says whether one instruction now rounds both halves.
fn convert_both(f: &mut Function, subtarget: &Subtarget, pack: Inst, halves: [Reg; 2]) -> bool {
    let source = |half: Reg| match f.definition(half) {
        Definition::Explicit(inst) if f.has_one_use(half) && f.block_of(inst) == f.block_of(pack) => {
            let (op, float) = match (Variant::of(f.opcode(inst))?.op, f.operands(inst)) {
                (Op::V_CVT_F16_F32, &[_, float]) => (Op::V_CVT_PK_F16_F32, float),
                (Op::V_CVT_PK_BF16_F32, &[_, float, _]) => (Op::V_CVT_PK_BF16_F32, float),
                _ => return None,
            };
            float.used().filter(|&float| f.class(float) == VGPR && subtarget.has(op)).map(|float| (op, float))
        }
        _ => None,
    };
    let [Some((op, low)), Some((other, high))] = halves.map(source) else { return false };
    if op == other {
        f.replace(pack, opcode(op, Encoding::E64), &[f.operand(pack, 0), low.into(), high.into()]);
    }
    op == other
}

fn store_high_half(f: &mut Function, store: Inst, variant: Variant, op: Op) {
    let Some(index) = slots(variant).position(|slot| slot == Slot::Src1) else { return };
    if let Some(whole) = f.operand(store, index).used().and_then(|data| high_half_of(f, data)) {
        f.set_reg(store, index, whole);
        f.set_opcode(store, crate::instruction::addressed(op, variant.addressing));
    }
}

/// The load of a half that only `reader` reads, with its row of [`LOADS`].
fn load_of(f: &Function, half: Reg, reader: Inst) -> Option<(Inst, [Op; 3])> {
    let Definition::Explicit(load) = f.definition(half) else { return None };
    let row = LOADS.into_iter().find(|row| Variant::of(f.opcode(load)).is_some_and(|variant| variant.op == row[0]))?;
    (f.has_one_use(half) && f.block_of(load) == f.block_of(reader)).then_some((load, row))
}

fn fold(f: &mut Function, places: &[u32], pack: Inst, low: Reg, high: Reg) {
    let (Some((upper, upper_row)), true) = (load_of(f, high, pack), f.class(low) == VGPR) else { return };
    let (result, lower) = (f.reg(pack, 0), f.defining_inst(low));
    if f.block_of(lower) != f.block_of(pack) || places[lower.index()] < places[upper.index()] {
        f.erase(pack);
        change(f, upper, upper_row[2], result, Some(low));
    } else if let Some((_, lower_row)) = load_of(f, low, pack) {
        f.erase(pack);
        change(f, upper, upper_row[2], high, None);
        change(f, lower, lower_row[1], result, Some(high));
    }
}

fn change(f: &mut Function, load: Inst, op: Op, result: Reg, old: Option<Reg>) {
    let Some(variant) = Variant::of(f.opcode(load)) else { return };
    let mut operands = Operands::from_slice(f.operands(load));
    operands[0] = Operand::with_role(result, if old.is_some() { Role::DEF | Role::TIED } else { Role::DEF });
    operands.insert_many(slots(variant).count(), old.map(|old| Operand::with_role(old, Role::TIED | Role::IMPLICIT)));
    f.replace(load, crate::instruction::addressed(op, variant.addressing), &operands);
}
