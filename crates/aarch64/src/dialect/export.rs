//! Turns our instructions into LLVM's. One that has no equal keeps its name, which llc then refuses.

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::SP;
use tercet_mir::generic::*;
use tercet_mir::text::{Export, Exporter};
use tercet_mir::{Block, Class, Operand, PhysReg, RegClass, Role, Stage, Type};

use super::{NO_HIGH_VECTORS, NO_SP, NO_ZR, UNSHIFTED, narrowed, reads_float_control};
use crate::machine::{MACHINE, class_of};
use crate::pseudo::{self, modifier};

fn info(class: Class) -> &'static RegClass {
    &MACHINE.classes[usize::from(class.0)]
}

fn number(value: impl ToString) -> (Role, String) {
    (Role::empty(), value.to_string())
}

fn physical(register: PhysReg, ty: Type) -> String {
    format!("${}", (MACHINE.register_name)(register, Some(class_of(ty))))
}

pub struct Handover {
    /// Whether the function touches each page of its stack.
    pub probes: bool,
}

impl Exporter for Handover {
    fn export(&self, e: &mut Export<'_>) {
        export(e, self.probes);
    }
}

fn export(e: &mut Export<'_>, probes: bool) {
    let (f, opcode) = (e.f, e.f.opcode(e.inst));
    if f.stage == Stage::Generic || f.stage == Stage::LaidOut || super::sequences::export(e) {
        return;
    }
    let operands = f.operands(e.inst);
    let class = |index: usize| operands.get(index)?.as_virtual().map(|operand| f.class(operand.reg));
    // The low bits have an opcode of their own.
    let tests_low_bit = matches!(opcode, TBZX | TBNZX) && matches!(operands[1], Operand::Imm(..32));
    let is_float_zero = opcode == MOVID
        && operands[1] == Operand::Imm(0)
        && operands[0].defined().is_some_and(|reg| matches!(f.ty(reg), Type::FLOAT | Type::DOUBLE));
    for index in (0..operands.len()).filter(|_| !is_float_zero) {
        let wanted = match (opcode, index) {
            (COPY, 1) => class(0),
            (SUBREG_TO_REG, 1) => Some(class_of(Type::I32)),
            (_, 0) if tests_low_bit => Some(class_of(Type::I32)),
            (pseudo::MOVi64imm, 0) => Some(class_of(Type::I64)),
            (pseudo::LOADliteral, 0) => Some(class_of(literal_type(operands[2]))),
            _ => (MACHINE.operand_class)(opcode, index),
        };
        wanted.into_iter().for_each(|wanted| adapt(e, index, wanted));
    }
    e.is_reversible = e.before.is_empty() && e.after.is_empty() && !tests_low_bit;
    if tests_low_bit {
        e.opcode = e.opcode.replace('X', "W");
    } else if is_float_zero {
        e.opcode = if class(0) == Some(class_of(Type::FLOAT)) { "FMOVS0" } else { "FMOVD0" }.into();
        e.operands.pop();
    } else if !respell_reversibly(e) {
        e.is_reversible &= !expand(e, probes);
    }
}

fn literal_type(bytes: Operand) -> Type {
    if bytes.imm() == 16 { Type::FP128 } else { Type::DOUBLE }
}

/// Our instructions take any width of a register, and LLVM's only one.
fn adapt(e: &mut Export<'_>, index: usize, wanted: Class) {
    let (role, reg) = match e.f.operand(e.inst, index) {
        Operand::Virtual { role, fixed: PhysReg::NONE, reg } => (role, reg),
        Operand::Physical { reg, .. } => {
            return e.operands[index].1 = format!("${}", (MACHINE.register_name)(reg, Some(wanted)));
        }
        _ => return,
    };
    let own = e.f.class(reg);
    if own == wanted || info(own).units > 1 || info(own).bank != info(wanted).bank {
        return;
    }
    let (text, part) = (e.operands[index].1.clone(), (MACHINE.subregister_name)(Class(own.0.min(wanted.0))));
    let (defines, is_wider) = (role.contains(Role::DEF), own.0 > wanted.0);
    if is_wider && !defines {
        return e.operands[index].1 = format!("{text}.{part}");
    }
    let class =
        narrowed(info(wanted).name, NO_SP | NO_ZR | super::exclusions(e.f.opcode(e.inst), index) & NO_HIGH_VECTORS);
    let stand_in = e.temporary();
    e.operands[index].1 = if defines { format!("{stand_in}:{class}") } else { stand_in.clone() };
    if !defines {
        let rest = e.temporary();
        e.before.push(format!("{rest}:{class} = IMPLICIT_DEF"));
        e.before.push(format!("{stand_in}:{class} = INSERT_SUBREG {rest}, {text}, %subreg.{part}"));
    } else if is_wider {
        e.after.push(format!("{text} = SUBREG_TO_REG 0, {stand_in}, %subreg.{part}"));
    } else {
        e.after.push(format!("{text} = COPY {stand_in}.{part}"));
    }
}

/// Makes the changes that [`super::respell`] undoes, and says whether there was one.
fn respell_reversibly(e: &mut Export<'_>) -> bool {
    let operands = e.f.operands(e.inst);
    let flagged = |modifier, symbol: &str| number(format!("{}{symbol}", (MACHINE.modifier_name)(modifier)));
    match e.f.opcode(e.inst) {
        pseudo::MOVaddr => {
            let symbol = e.operands.remove(1).1;
            e.operands.extend([modifier::PAGE, modifier::LOW_12].map(|part| flagged(part, &symbol)));
        }
        pseudo::LOADgot => e.operands[1].1.insert_str(0, "target-flags(aarch64-got) "),
        pseudo::TCRETURNdi | pseudo::TCRETURNri => e.operands.insert(1, number(0)),
        pseudo::FRAMEaddr => {
            e.opcode = "ADDXri".into();
            e.operands.push(number(0));
        }
        pseudo::OUTGOING_BYTES => {
            e.opcode = "MOVi64imm".into();
            e.operands.push(number(e.f.frame.outgoing_bytes));
        }
        _ if reads_float_control(&e.opcode) => e.opcode.insert_str(0, "nofpexcept "),
        _ => match UNSHIFTED.iter().find(|row| row.0 == e.opcode) {
            Some(row) if e.f.stage == Stage::Selected && operands.last() == Some(&Operand::Imm(0)) => {
                e.opcode = row.1.into();
                e.operands.pop();
            }
            _ => return false,
        },
    }
    true
}

/// Says whether the instruction itself was changed.
fn expand(e: &mut Export<'_>, probes: bool) -> bool {
    let (f, opcode, operands) = (e.f, e.f.opcode(e.inst), e.f.operands(e.inst));
    let is_allocated = f.stage == Stage::Allocated;
    let moved = |bytes: Operand| match (operands[0].physical() < SP, bytes.imm()) {
        (true, _) => (Type::I64, 'X'),
        (_, 16) => (Type::FP128, 'Q'),
        _ => (Type::DOUBLE, 'D'),
    };
    let part = |list: Operand, index: usize| format!("{}sub{index}", &f.class_info(list.reg()).name[..1]);
    match opcode {
        MOVE => {
            e.opcode = "COPY".into();
            e.operands.pop();
            (0..2).for_each(|index| e.operands[index].1 = physical(operands[index].physical(), moved(operands[2]).0));
        }
        SPILL | RELOAD => {
            let (ty, letter) = moved(operands[3]);
            e.opcode = format!("{}R{letter}ui", if opcode == SPILL { "ST" } else { "LD" });
            e.operands[0].1 = physical(operands[0].physical(), ty);
            e.operands.splice(2.., [number(operands[2].imm() / (ty.bits() / 8) as i32)]);
        }
        SUBREG_TO_REG => {
            e.operands.insert(1, number(0));
            e.operands.push(number("%subreg.sub_32"));
        }
        REG_SEQUENCE => (1..operands.len()).rev().for_each(|index| {
            e.operands.insert(index + 1, number(format!("%subreg.{}", part(operands[0], index - 1))));
        }),
        REG_SPLIT => {
            let (list, results) = (operands[operands.len() - 1], &e.operands[..operands.len() - 1]);
            let copy = |(index, result): (usize, &(Role, String))| {
                format!("{} = COPY %{}.{}", result.1, list.reg().0, part(list, index))
            };
            e.before.extend(results.iter().enumerate().map(copy));
            e.opcode.clear();
        }
        EXTRACT_SUBREG => e.opcode.insert_str(0, "TERCET_"),
        pseudo::RANDOM => {
            let (failed, narrow) =
                (e.operands.remove(1).1, operands[1].as_physical().map(|reg| physical(reg, Type::I32)));
            e.after.push(format!("{} = CSINCWr $wzr, $wzr, 1, implicit $nzcv", narrow.unwrap_or(failed)));
            e.opcode = "MRS".into();
        }
        // A move of 32 bits is there to clear the upper half, which LLVM must be told.
        ORRWrs if is_allocated => {
            e.operands.push((Role::IMPLICIT | Role::DEF, physical(operands[0].physical(), Type::I64)));
        }
        // Our move down to a new top would touch each page on the way.
        pseudo::MOVE_SP if !(probes && operands[0] == Operand::physical_def(SP)) => e.opcode = "COPY".into(),
        // In a frame of dynamic size, LLVM would make room for arguments at each call, after we have stored them.
        ENTRY if f.frame.has_dynamic_size && f.block_of(e.inst) == Block::ENTRY => {
            e.before.extend(make_room(f.frame.outgoing_bytes));
            return false;
        }
        BL | BLR if f.frame.outgoing_bytes > 0 && !f.frame.has_dynamic_size => {
            let rest = format!("{}, 0, implicit-def $sp, implicit $sp", f.frame.outgoing_bytes);
            e.before.push(format!("ADJCALLSTACKDOWN {rest}"));
            e.after.push(format!("ADJCALLSTACKUP {rest}"));
            return false;
        }
        pseudo::BRindirect => {
            e.opcode = "BR".into();
            e.operands.truncate(1);
        }
        pseudo::LOADliteral => {
            let (symbol, page) = (e.operands[1].1.clone(), if is_allocated { "$x16".into() } else { e.temporary() });
            let class = if is_allocated { "" } else { ":gpr64common" };
            e.before.push(format!("{page}{class} = ADRP {}{symbol}", (MACHINE.modifier_name)(modifier::PAGE)));
            e.opcode = if literal_type(operands[2]) == Type::FP128 { "LDRQui" } else { "LDRDui" }.into();
            let low = format!("{}{symbol}", (MACHINE.modifier_name)(modifier::LOW_12));
            e.operands.splice(1.., [number(page), number(low)]);
        }
        pseudo::JumpTableDest32 => jump_table(e, is_allocated),
        _ => return false,
    }
    true
}

fn make_room(bytes: u64) -> impl Iterator<Item = String> {
    let steps = [(bytes >> 12, 12), (bytes & 0xfff, 0)].into_iter().filter(|step| step.0 > 0);
    steps.map(|(count, shift)| format!("$sp = SUBXri $sp, {count}, {shift}"))
}

/// LLVM makes a table of its own. The register that has the address of ours serves no one else.
fn jump_table(e: &mut Export<'_>, is_allocated: bool) {
    let [result, own, index, table] = [0, 1, 2, 3].map(|index| e.operands[index].1.clone());
    let [page, low] = [modifier::PAGE, modifier::LOW_12].map(MACHINE.modifier_name);
    let (address, class) = if is_allocated { (own, "") } else { (e.temporary(), ":gpr64common") };
    e.before.push(format!("{address}{class} = MOVaddrJT {page}{table}, {low}{table}"));
    let results = if is_allocated {
        e.after.push(format!("{result} = COPY $x16"));
        ["$x16".into(), address.clone()]
    } else {
        [result, e.temporary() + class]
    };
    e.operands = results.map(|text| (Role::DEF | Role::EARLY_CLOBBER, text)).into();
    e.operands.extend([address, index, table].map(number));
}
