//! Moves the sums of matrix products to the accumulator registers: all of them on gfx908, which has them nowhere else,
//! and on later processors as many as the 256 VGPRs have no room for.
//!
//! A chain of products and the phis between them moves as one. Values cross over where they enter or leave it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tercet_amdgpu_isa::{Features, Generation, Traits, Variant, op};
use tercet_codegen::Context;
use tercet_ir::Type;
use tercet_mir::generic::{IMPLICIT_DEF, INLINEASM, PHI, REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Class, Flow, Function, Inst, Operand, Reg, Role, ops};

use super::dead::erase_dead;
use super::schedule;

use crate::instruction::Operands;
use crate::legalize::inline_asm;
use crate::machine::{AGPR, VECTOR_BANK, VGPR, other_file};
use crate::pseudo::V_CONSTANT;
use crate::select::go_before_branch;
use crate::subtarget::Subtarget;

/// With more VGPRs live than this, the allocator may have to spill.
const CROWDED: i32 = 232;

/// For a matrix instruction, the index of the operand that the product is added to.
#[inline]
pub fn addend(f: &Function, inst: Inst) -> Option<usize> {
    Variant::of(f.opcode(inst)).filter(|variant| variant.op.row().is(Traits::MATRIX))?;
    let is_tied = |operand: &Operand| operand.as_virtual().is_some_and(|own| own.role - Role::IMPLICIT == Role::TIED);
    Some(f.operands(inst).iter().position(is_tied).unwrap_or(3))
}

/// The results of some products and phis, and how often a value enters or leaves them.
struct Chain {
    members: Vec<Reg>,
    crossings: f32,
}

fn products(cx: &Context<'_>) -> Vec<Reg> {
    let all = cx.flow.order.iter().flat_map(|&block| cx.f.insts(block));
    all.filter(|&inst| addend(&cx.f, inst).is_some()).map(|inst| cx.f.reg(inst, 0)).collect()
}

/// Moves the chains that are worth it, before scheduling.
pub fn relieve_vgprs(cx: &mut Context<'_>, subtarget: &Subtarget, buffers: &mut schedule::Buffers) {
    let spare = subtarget.vector_budget(cx.attributes).saturating_sub(256) as i32;
    if subtarget.generation() == Generation::Gfx908 {
        move_chains(cx, products(cx), i32::MAX, i32::MAX);
    } else if subtarget.supports(Features::UNIFIED_REGISTERS) && spare > 0 && !cx.f.frame.has_calls {
        let products = products(cx);
        let excess =
            if products.is_empty() { 0 } else { schedule::lower_pressure(cx, subtarget, buffers).vector - CROWDED };
        move_chains(cx, products, excess, spare);
    }
}

/// Moves what the hardware or inline assembly must have in accumulators.
pub fn meet_demands(cx: &mut Context<'_>, subtarget: &Subtarget) {
    if subtarget.generation() == Generation::Gfx908 {
        move_chains(cx, products(cx), i32::MAX, i32::MAX);
    }
    if subtarget.supports(Features::ACCUMULATORS) {
        let all = cx.flow.order.iter().flat_map(|&block| cx.f.insts(block));
        let statements: Vec<Inst> = all.filter(|&inst| cx.f.opcode(inst) == INLINEASM).collect();
        statements.iter().for_each(|&inst| move_operands(&mut cx.f, inst));
        if !statements.is_empty() {
            erase_dead(cx, false);
        }
    }
}

fn move_chains(cx: &mut Context<'_>, mut products: Vec<Reg>, mut wanted: i32, mut room: i32) {
    products.retain(|&product| cx.f.class_info(product).bank == VECTOR_BANK);
    if wanted <= 0 || products.is_empty() {
        return;
    }
    let mut chains = find_chains(&mut cx.f, &cx.flow, products);
    // Those with phis come first: they are the ones that stay live around a loop.
    let is_brief = |chain: &Chain| chain.members.iter().all(|&member| cx.f.produced_by(member, PHI).is_none());
    chains.sort_by_cached_key(|chain| (is_brief(chain), chain.crossings.to_bits()));
    for chain in chains {
        let units = i32::from(cx.f.class_info(chain.members[0]).units);
        if wanted > 0 && units <= room {
            move_chain(&mut cx.f, &chain.members);
            (wanted, room) = (wanted - units, room - units);
        }
    }
    cx.f.discard_use_lists();
    erase_dead(cx, false);
}

fn find_chains(f: &mut Function, flow: &Flow, products: Vec<Reg>) -> Vec<Chain> {
    let (mut chains, mut seen) = (Vec::new(), vec![false; f.reg_count()]);
    for first in products {
        let (mut chain, mut pending) = (Chain { members: Vec::new(), crossings: 0.0 }, vec![first]);
        while let Some(reg) = pending.pop() {
            let maker = f.defining_inst(reg);
            if f.opcode(maker) != PHI && addend(f, maker).is_none() {
                chain.crossings += flow.frequency(f.block_of(maker));
                continue;
            }
            if std::mem::replace(&mut seen[reg.index()], true) {
                continue;
            }
            chain.members.push(reg);
            pending.extend(chained_inputs(f, maker).filter_map(|index| f.operand(maker, index).used()));
            for user in f.users(reg) {
                match chained_inputs(f, user).any(|index| f.operand(user, index).used() == Some(reg)) {
                    true => pending.push(f.reg(user, 0)),
                    false => chain.crossings += flow.frequency(f.block_of(user)),
                }
            }
        }
        chains.extend((!chain.members.is_empty()).then_some(chain));
    }
    chains
}

/// The operands that must be in the same register file as an instruction's result.
fn chained_inputs(f: &Function, inst: Inst) -> std::iter::StepBy<std::ops::Range<usize>> {
    let range =
        if f.opcode(inst) == PHI { 1..f.operands(inst).len() } else { addend(f, inst).map_or(0..0, |at| at..at + 1) };
    range.step_by(2)
}

fn move_chain(f: &mut Function, members: &[Reg]) {
    let vector_class = f.class(members[0]);
    members.iter().for_each(|&member| f.set_class(member, other_file(vector_class)));
    for &member in members {
        let maker = f.defining_inst(member);
        for index in chained_inputs(f, maker) {
            let Some(input) = f.operand(maker, index).used().filter(|&input| f.class(input) == vector_class) else {
                continue;
            };
            match f.opcode(maker) {
                PHI => go_before_branch(f, f.operand(maker, index + 1).block()),
                _ => f.insert_before(maker),
            }
            let moved = cross(f, input);
            f.set_reg(maker, index, moved);
        }
        let mut copies = FxHashMap::default();
        for user in f.users(member) {
            for index in 0..f.operands(user).len() {
                if f.operand(user, index).used() != Some(member) || chained_inputs(f, user).any(|own| own == index) {
                    continue;
                }
                f.insert_before(user);
                if f.opcode(user) == REG_SPLIT && index == usize::from(f.class_info(member).units) {
                    read_into_parts(f, user, member);
                    break;
                }
                let copy = *copies.entry(user).or_insert_with(|| cross(f, member));
                f.set_reg(user, index, copy);
            }
        }
    }
}

/// Has the words of a split come from the accumulators.
fn read_into_parts(f: &mut Function, split: Inst, tuple: Reg) {
    for (index, word) in words(f, tuple, AGPR).into_iter().enumerate() {
        f.emit(op::V_ACCVGPR_READ_B32, ops![f.operand(split, index), word]);
    }
    f.erase(split);
}

/// Moves the operands of inline assembly whose constraint asks for accumulators.
fn move_operands(f: &mut Function, inst: Inst) {
    for index in
        (0..f.operands(inst).len()).filter(|&index| inline_asm::is_accumulator(f, inst, index)).collect::<Vec<_>>()
    {
        let Some(own) = f.operand(inst, index).as_virtual().filter(|own| f.class_info(own.reg).bank == VECTOR_BANK)
        else {
            continue;
        };
        if own.role.contains(Role::DEF) {
            let made = new_reg(f, other_file(f.class(own.reg)));
            f.set_reg(inst, index, made);
            f.insert_after(inst);
            let copy = cross(f, made);
            f.set_reg(f.defining_inst(copy), 0, own.reg);
        } else {
            f.insert_before(inst);
            let moved = cross(f, own.reg);
            f.set_reg(inst, index, moved);
        }
    }
}

fn new_reg(f: &mut Function, class: Class) -> Reg {
    let reg = f.new_reg(Type::I32);
    f.set_class(reg, class);
    reg
}

fn words(f: &mut Function, value: Reg, class: Class) -> SmallVec<[Reg; 16]> {
    let units = usize::from(f.class_info(value).units);
    match f.produced_by(value, REG_SEQUENCE) {
        _ if units == 1 => [value].into_iter().collect(),
        Some(sequence) if f.operands(sequence).len() == units + 1 => {
            (1..=units).map(|index| f.reg(sequence, index)).collect()
        }
        _ => {
            let words: SmallVec<[Reg; 16]> = (0..units).map(|_| new_reg(f, class)).collect();
            f.emit(
                REG_SPLIT,
                &words.iter().map(|&word| Operand::def(word)).chain([value.into()]).collect::<Operands>(),
            );
            words
        }
    }
}

/// Copies a value to the other file of registers, at the cursor.
fn cross(f: &mut Function, value: Reg) -> Reg {
    let class = other_file(f.class(value));
    if f.produced_by(value, IMPLICIT_DEF).is_some() {
        let nothing = f.shared_constant(IMPLICIT_DEF, Type::I1, (class.0.into(), 1), |_| []);
        f.set_class(nothing, class);
        return nothing;
    }
    let (opcode, from) =
        if class.0 >= AGPR.0 { (op::V_ACCVGPR_WRITE_B32, VGPR) } else { (op::V_ACCVGPR_READ_B32, AGPR) };
    let mut parts = Operands::new();
    for word in words(f, value, from) {
        let constant = f.produced_by(word, V_CONSTANT).map(|constant| f.operand(constant, 1));
        let source = constant.filter(|constant| (-16..=64).contains(&constant.imm())).unwrap_or(word.into());
        let part = new_reg(f, other_file(from));
        f.emit(opcode, &[Operand::def(part), source]);
        parts.push(part.into());
    }
    if let [only] = parts[..] {
        return only.reg();
    }
    let whole = f.build_from(REG_SEQUENCE, Type::I32, parts);
    f.set_class(whole, class);
    whole
}
