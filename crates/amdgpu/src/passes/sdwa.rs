//! Folds the extraction of a byte or a word into the instruction that reads it.
//!
//! ```text
//! %high = v_lshrrev_b32 16, %a ; v_xor_b32 %high, %b      =>      v_xor_b32_sdwa %a, %b, src0_sel:WORD_1
//! ```
//!
//! Only an explicit definition says what a register holds. Any kind may define the register that is extracted from.

use tercet_amdgpu_isa::{Encoding, Features, Modifier, Op, Slot, Traits, Variant};
use tercet_codegen::Context;
use tercet_mir::{Definition, Function, Inst, Operand, Reg};

use crate::instruction::{Modifiers, Operands, modifiers_in, opcode, push_modifiers, slots};
use crate::machine::{VCC, VECTOR_BANK};
use crate::pseudo::{S_CONSTANT, V_CONSTANT};
use crate::subtarget::Subtarget;

struct Extraction {
    source: Reg,
    selector: i32,
    signed: bool,
}

fn is_vector(f: &Function, operand: Operand) -> bool {
    operand.used().is_some_and(|reg| f.class_info(reg).bank == VECTOR_BANK)
}

pub fn number(f: &Function, operand: Operand) -> Option<i32> {
    match operand {
        Operand::Imm(value) => Some(value),
        _ => match f.definition(operand.used()?) {
            Definition::Explicit(inst) if matches!(f.opcode(inst), S_CONSTANT | V_CONSTANT) => {
                Some(f.operand(inst, 1).imm())
            }
            _ => None,
        },
    }
}

fn extraction(f: &Function, reg: Reg) -> Option<Extraction> {
    let Definition::Explicit(inst) = f.definition(reg) else { return None };
    let variant =
        Variant::of(f.opcode(inst)).filter(|variant| matches!(variant.encoding, Encoding::E32 | Encoding::E64))?;
    let (source, offset, width) = match (variant.op, f.operands(inst)) {
        (Op::V_LSHRREV_B32 | Op::V_ASHRREV_I32, &[_, amount, source]) => {
            (source, number(f, amount)?, 32 - number(f, amount)?)
        }
        (Op::V_BFE_U32 | Op::V_BFE_I32, &[_, source, offset, width]) => (source, number(f, offset)?, number(f, width)?),
        (Op::V_AND_B32, &[_, a, b]) => {
            let (source, mask) = number(f, a).map(|mask| (b, mask)).or_else(|| Some((a, number(f, b)?)))?;
            (source, 0, [0xff, 0xffff].contains(&mask).then_some(mask.count_ones() as i32)?)
        }
        _ => return None,
    };
    let selector = match (width, offset) {
        (8, 0 | 8 | 16 | 24) => offset / 8,
        (16, 0 | 16) => 4 + offset / 16,
        _ => return None,
    };
    let signed = matches!(variant.op, Op::V_ASHRREV_I32 | Op::V_BFE_I32);
    is_vector(f, source).then(|| Extraction { source: source.reg(), selector, signed })
}

/// The register whose high half is in the low half of this one.
pub fn high_half_of(f: &Function, reg: Reg) -> Option<Reg> {
    extraction(f, reg).filter(|found| found.selector == 5).map(|found| found.source)
}

pub fn fold_extractions(cx: &mut Context<'_>, subtarget: &Subtarget) {
    for &block in cx.flow.order.iter().filter(|_| subtarget.supports(Features::SDWA)) {
        let mut next = cx.f.first(block);
        while let Some(inst) = next {
            next = cx.f.next(inst);
            let is_plain = |variant: &Variant| {
                matches!(variant.encoding, Encoding::E32 | Encoding::E64)
                    && subtarget.isa.has(variant.op, Encoding::Sdwa)
                    && !variant.op.row().is(Traits::UNPACKS)
            };
            if let Some(variant) = Variant::of(cx.f.opcode(inst)).filter(is_plain) {
                fold(&mut cx.f, subtarget, inst, variant);
            }
        }
    }
}

fn fold(f: &mut Function, subtarget: &Subtarget, inst: Inst, variant: Variant) {
    let (row, count, takes_scalars) =
        (variant.op.row(), slots(variant).count(), subtarget.supports(Features::SDWA_SCALARS));
    let mut operands = Operands::from_slice(&f.operands(inst)[..count]);
    let (mut selectors, mut extended) = (Modifiers::new(), 0);
    for (index, slot) in slots(variant).enumerate() {
        let (operand, kind) = (operands[index], row.type_of(slot));
        match slot {
            Slot::Dst => {}
            // Only a compare's mask can be in another register than VCC.
            Slot::Sdst if row.is_compare() && takes_scalars => {}
            Slot::Sdst if !row.is_compare() && f.is_unused(operand.reg()) => {
                operands[index] = Operand::Virtual { role: tercet_mir::Role::DEF, fixed: VCC, reg: operand.reg() };
            }
            Slot::Src0 | Slot::Src1 if is_vector(f, operand) => {
                let found = extraction(f, operand.reg())
                    .filter(|found| f.use_count(operand.reg()) <= 2 && !(found.signed && kind.is_float()));
                if let Some(Extraction { source, selector, signed }) = found {
                    operands[index] = source.into();
                    selectors.push((if slot == Slot::Src0 { Modifier::Src0Sel } else { Modifier::Src1Sel }, selector));
                    extended |= if signed { slot.bit() } else { 0 };
                }
            }
            // The assembler takes a small constant here, but llc never gives the hardware one.
            Slot::Src0 | Slot::Src1 if takes_scalars && !matches!(operand, Operand::Imm(_)) => {}
            _ => return,
        }
    }
    let rest = &f.operands(inst)[count..];
    if selectors.is_empty() || rest.iter().any(|operand| operand.as_virtual().is_some()) {
        return;
    }
    selectors.extend(modifiers_in(rest).chain([(Modifier::Sext, extended)]));
    push_modifiers(&mut operands, &selectors);
    f.replace(inst, opcode(variant.op, Encoding::Sdwa), &operands);
}
