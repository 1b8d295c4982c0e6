//! Does the same float arithmetic on two neighbouring words of a tuple in one instruction.
//!
//! ```text
//! %a, %b = REG_SPLIT %t ; v_mul_f32 %a, %s ; v_mul_f32 %b, %s      =>      v_pk_mul_f32 %t, %s
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tercet_amdgpu_isa::{Encoding, Modifier, Op, Variant};
use tercet_codegen::Context;
use tercet_ir::Type;
use tercet_mir::generic::{EXTRACT_SUBREG, IMPLICIT_DEF, REG_SEQUENCE, REG_SPLIT};
use tercet_mir::{Class, Function, Inst, Operand, Reg, ops};

use crate::instruction::{self, Operands, modifiers_in, opcode};
use crate::machine::{SGPR, VECTOR_BANK, VGPR, scalar_class, vector_class};
use crate::pseudo::S_CONSTANT;
use crate::subtarget::Subtarget;

/// An operation on single floats, in the terms of its packed form.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape {
    op: u16,
    negated: i32,
    sources: SmallVec<[Source; 3]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    /// A word of the nth aligned pair of a tuple.
    Pair(Reg, usize),
    /// The same value for both.
    Both(Operand),
}

/// The tuple that a word is taken from, and its place there.
fn place_of(f: &Function, word: Reg) -> Option<(Reg, usize)> {
    match f.producer(word) {
        _ if f.class(word) != VGPR => None,
        (EXTRACT_SUBREG, inst) => Some((f.reg(inst, 1), f.operand(inst, 2).imm() as usize)),
        // A word that is read again would have to be copied.
        (REG_SPLIT, inst) if f.has_one_use(word) => {
            let (whole, parts) = f.operands(inst).split_last()?;
            let index = parts.iter().position(|part| part.reg() == word)?;
            (parts.len() == usize::from(f.class_info(whole.reg()).units)).then_some((whole.reg(), index))
        }
        _ => None,
    }
}

/// The packed opcode, the shape, which half of each pair it reads, and its sources.
fn describe(f: &Function, inst: Inst) -> Option<(Op, Shape, usize, Operands)> {
    let variant =
        Variant::of(f.opcode(inst)).filter(|variant| matches!(variant.encoding, Encoding::E32 | Encoding::E64))?;
    let (op, count, mut negated) = match variant.op {
        Op::V_ADD_F32 => (Op::V_PK_ADD_F32, 2, 0),
        Op::V_SUB_F32 => (Op::V_PK_ADD_F32, 2, 2),
        Op::V_MUL_F32 => (Op::V_PK_MUL_F32, 2, 0),
        Op::V_FMA_F32 | Op::V_FMAC_F32 => (Op::V_PK_FMA_F32, 3, 0),
        _ => return None,
    };
    let (operands, rest) = f.operands(inst)[1..].split_at_checked(count)?;
    for (modifier, bits) in modifiers_in(rest) {
        negated ^= (modifier == Modifier::Neg).then_some(bits)?;
    }
    let (mut half, mut sources) = (None, SmallVec::new());
    for &operand in operands {
        sources.push(match (operand, operand.used().and_then(|word| place_of(f, word))) {
            (_, Some((whole, index))) if *half.get_or_insert(index % 2) == index % 2 => Source::Pair(whole, index / 2),
            (Operand::Virtual { reg, .. }, _) => Source::Both(reg.into()),
            (Operand::Imm(_), _) => Source::Both(operand),
            _ => return None,
        });
    }
    let is_scalar = |operand: &&Operand| operand.used().is_none_or(|reg| f.class_info(reg).bank != VECTOR_BANK);
    let fits_bus = operands.iter().filter(is_scalar).count() <= 1;
    Some((op, Shape { op: op as u16, negated, sources }, half.filter(|_| fits_bus)?, operands.into()))
}

pub fn pack_floats(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let (known, f) = (cx.f.inst_count(), &mut cx.f);
    for &block in cx.flow.order.iter().filter(|_| subtarget.has(Op::V_PK_FMA_F32)) {
        let (mut waiting, mut doubled, mut next, mut place) =
            (FxHashMap::default(), FxHashMap::default(), f.first(block), 0);
        while let Some(inst) = next {
            (next, place) = (f.next(inst), place + 1);
            // The rounding mode may change.
            if f.is(inst, tercet_mir::Properties::SIDE_EFFECTS) && !waiting.is_empty() {
                waiting = FxHashMap::default();
            }
            let Some((op, shape, half, sources)) = describe(f, inst) else { continue };
            let Some((first, first_place, others)) = waiting.remove(&(shape.clone(), 1 - half)) else {
                waiting.insert((shape, half), (inst, place, sources));
                continue;
            };
            let ([low, high], [lows, highs]) =
                if half == 1 { ([first, inst], [others, sources]) } else { ([inst, first], [sources, others]) };
            f.insert_before(first);
            let (result, mut high_halves) = (new_pair(f, true), 0);
            let mut operands = Operands::from_slice(&[Operand::def(result)]);
            for (index, &source) in shape.sources.iter().enumerate() {
                high_halves |= i32::from(matches!(source, Source::Pair(..))) << index;
                operands.push(
                    match source {
                        Source::Pair(whole, _) if f.class_info(whole).units == 2 => whole,
                        Source::Pair(..) => sequence(f, lows[index].reg(), highs[index].reg()),
                        Source::Both(value) => {
                            let known = doubled
                                .get(&value)
                                .filter(|&&(_, made_at)| made_at <= first_place)
                                .map(|known: &(Reg, u32)| known.0);
                            known.unwrap_or_else(|| {
                                let pair = lone_word(f, value);
                                doubled.insert(value, (pair, first_place));
                                pair
                            })
                        }
                    }
                    .into(),
                );
            }
            let unused = if operands.len() == 3 { 4 } else { 0 };
            let modifiers = [
                (Modifier::Neg, shape.negated),
                (Modifier::NegHi, shape.negated),
                (Modifier::OpSelHi, high_halves | unused),
            ];
            instruction::emit(f, opcode(op, Encoding::Plain), &operands, &modifiers);
            let halves = [low, high].map(|inst| Operand::def(f.reg(inst, 0)));
            f.erase(low);
            f.erase(high);
            f.emit(REG_SPLIT, ops![halves[0], halves[1], result]);
        }
    }
    if f.inst_count() > known {
        super::join::share_sequences(f, &cx.flow);
        f.discard_use_lists();
        super::dead::erase_dead(cx, false);
    }
}

fn pair_class(vector: bool) -> Class {
    if vector { vector_class(2, true) } else { scalar_class(2) }.unwrap_or(VGPR)
}

fn new_pair(f: &mut Function, vector: bool) -> Reg {
    let pair = f.new_reg(Type::I32);
    f.set_class(pair, pair_class(vector));
    pair
}

fn sequence(f: &mut Function, low: Reg, high: Reg) -> Reg {
    let pair = new_pair(f, f.class(low) == VGPR);
    f.emit(REG_SEQUENCE, ops![Operand::def(pair), low, high]);
    pair
}

/// A pair whose high word is not read.
fn lone_word(f: &mut Function, value: Operand) -> Reg {
    let word = value.used().unwrap_or_else(|| {
        let constant = f.shared_constant(S_CONSTANT, Type::I32, (value.imm() as u32 as u64, 0), |_| [value]);
        f.set_class(constant, SGPR);
        constant
    });
    let class = f.class(word);
    let nothing = f.shared_constant(IMPLICIT_DEF, Type::I1, (class.0.into(), 1), |_| []);
    f.set_class(nothing, class);
    sequence(f, word, nothing)
}
