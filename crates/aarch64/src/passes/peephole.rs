//! One sweep over selected code in SSA form: drops compares that repeat, and pairs loads and stores.
//!
//! ```text
//! SUBSWrs %a, %b                      SUBSWrs %a, %b
//! %r = CSELWr %x, %y, lt      =>      %r = CSELWr %x, %y, lt
//! SUBSWrs %a, %b                      %s = CSELWr %y, %x, lt
//! %s = CSELWr %y, %x, lt
//! ```

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::ZR;
use tercet_codegen::Context;
use tercet_mir::{Definition, Function, Inst, Opcode, Operand, Properties};

use super::pair;

/// How far back an instruction is looked for that could set the flags itself.
const WINDOW: usize = 12;

/// Each instruction that has a twin which also sets the flags.
const TWINS: [(Opcode, Opcode); 12] = [
    (SUBWri, SUBSWri),
    (SUBXri, SUBSXri),
    (SUBWrs, SUBSWrs),
    (SUBXrs, SUBSXrs),
    (ADDWri, ADDSWri),
    (ADDXri, ADDSXri),
    (ADDWrs, ADDSWrs),
    (ADDXrs, ADDSXrs),
    (ANDWri, ANDSWri),
    (ANDXri, ANDSXri),
    (ANDWrs, ANDSWrs),
    (ANDXrs, ANDSXrs),
];

fn twin(opcode: Opcode) -> Option<Opcode> {
    TWINS.iter().find(|pair| pair.0 == opcode).map(|pair| pair.1)
}

pub fn peephole(cx: &mut Context<'_>) {
    let f = &mut cx.f;
    for &block in &cx.flow.order {
        // The instruction whose flags stand.
        let mut setter = None;
        let mut next = f.first(block);
        while let Some(inst) = next {
            let properties = f.properties(inst);
            if properties.intersects(Properties::LOADS | Properties::STORES) {
                let previous = f.previous(inst);
                if pair::with_later(f, inst) {
                    next = previous.map_or(f.first(block), |previous| f.next(previous));
                    continue;
                }
            }
            next = f.next(inst);
            if properties.contains(Properties::CALL) {
                setter = None;
            } else if properties.contains(Properties::WRITES_FLAGS) {
                setter = Some(merge_compare(f, inst, setter));
            }
        }
    }
}

/// Erases a compare if another instruction sets its flags, or can. Returns the one that sets them.
fn merge_compare(f: &mut Function, compare: Inst, setter: Option<Inst>) -> Inst {
    let opcode = f.opcode(compare);
    if f.is(compare, Properties::READS_FLAGS) {
        return compare;
    }
    let has_result = f.operand(compare, 0) == Operand::physical_def(ZR);
    let same_inputs = |f: &Function, other: Inst| {
        f.operands(other)[usize::from(has_result)..] == f.operands(compare)[usize::from(has_result)..]
    };
    if let Some(setter) = setter.filter(|&setter| f.opcode(setter) == opcode && same_inputs(f, setter)) {
        f.erase(compare);
        return setter;
    }
    if !has_result {
        return compare;
    }
    let touches_flags = Properties::READS_FLAGS | Properties::WRITES_FLAGS | Properties::CALL;
    let earlier = std::iter::successors(f.previous(compare), |&inst| f.previous(inst)).take(WINDOW);
    let mut earlier = earlier.take_while(|&inst| !f.is(inst, touches_flags));
    let tested = compared_with_zero(f, compare);
    let found =
        earlier.find(|&inst| Some(inst) == tested || twin(f.opcode(inst)) == Some(opcode) && same_inputs(f, inst));
    match found.and_then(|inst| Some((inst, twin(f.opcode(inst))?))) {
        Some((inst, setting)) if f.operand(inst, 0).defined().is_some() => {
            if Some(inst) == tested {
                test_sign_directly(f, compare);
            }
            f.set_opcode(inst, setting);
            f.erase(compare);
            inst
        }
        _ => compare,
    }
}

/// The position of the condition code of the one instruction that reads a compare's flags.
fn only_reader(f: &Function, compare: Inst) -> Option<(Inst, usize)> {
    let reader = f.next(compare).filter(|&next| f.is(next, Properties::READS_FLAGS))?;
    Some((reader, if f.opcode(reader) == Bcc { 0 } else { f.operands(reader).len() - 1 }))
}

/// The instruction whose result a compare tests for being zero or negative.
fn compared_with_zero(f: &Function, compare: Inst) -> Option<Inst> {
    let (SUBSWri | SUBSXri, &[_, value, Operand::Imm(0), _]) = (f.opcode(compare), f.operands(compare)) else {
        return None;
    };
    let Definition::Explicit(inst) = f.definition(value.used()?) else { return None };
    let (reader, position) = only_reader(f, compare)?;
    let same_width = (f.machine.operand_class)(f.opcode(inst), 0) == (f.machine.operand_class)(f.opcode(compare), 1);
    // Equal, not equal, greater or equal, less.
    (same_width && matches!(f.operand(reader, position).imm(), 0 | 1 | 10 | 11)).then_some(inst)
}

/// Against zero, `lt` and `ge` are `mi` and `pl`, which do not depend on overflow.
fn test_sign_directly(f: &mut Function, compare: Inst) {
    if let Some((reader, position)) = only_reader(f, compare)
        && let code @ (10 | 11) = f.operand(reader, position).imm()
    {
        f.set_operand(reader, position, Operand::Imm(15 - code));
    }
}
