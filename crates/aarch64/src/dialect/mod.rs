//! How this target's machine IR is spelled for LLVM, and how LLVM's is read.

mod export;
mod respell;
mod sequences;
mod state;

use std::any::Any;

use tercet_aarch64_isa::reg::{SP, ZR};
use tercet_aarch64_isa::{self as isa, Kind};
use tercet_mir::text::{Dialect, Exporter, Statement, Surroundings};
use tercet_mir::{Block, Class, Function, Machine, Opcode, PhysReg, Role, Type};

use crate::machine::{GENERAL, MACHINE, SCRATCH, VECTOR_SCRATCH, class_of};
use crate::pseudo;

pub struct Llvm;

/// What an operand rules out. LLVM has a class for each choice.
const NO_SP: u8 = 1;
const NO_ZR: u8 = 2;
const NO_HIGH_VECTORS: u8 = 4;

/// The forms with a shifted register, and LLVM's names for them with no shift.
const UNSHIFTED: [(&str, &str); 24] = {
    macro_rules! both_widths {
        ($($stem:literal)*) => { [$((concat!($stem, "Wrs"), concat!($stem, "Wrr")), (concat!($stem, "Xrs"), concat!($stem, "Xrr"))),*] };
    }
    both_widths!("ADD" "ADDS" "SUB" "SUBS" "AND" "ANDS" "BIC" "BICS" "ORR" "ORN" "EOR" "EON")
};

fn row_kind(opcode: Opcode, index: usize) -> Option<Kind> {
    (opcode.0 >= Opcode::FIRST_TARGET && !pseudo::is_pseudo(opcode)).then(|| isa::operand_kind(opcode, index))?
}

fn exclusions(opcode: Opcode, index: usize) -> u8 {
    match (opcode, row_kind(opcode, index)) {
        (_, Some(Kind::Tied(result))) => exclusions(opcode, result.into()),
        (_, Some(Kind::RegisterOrSp(_))) | (pseudo::FRAMEaddr, _) => NO_ZR,
        (_, Some(Kind::Vector { limit: ..=16, .. })) => NO_HIGH_VECTORS,
        (pseudo::MOVaddr | pseudo::LOADgot | pseudo::ASSEMBLY, _) => NO_SP | NO_ZR,
        _ if (pseudo::TLS_LOCAL_EXEC..=pseudo::CASP).contains(&opcode) => NO_SP | NO_ZR,
        (tercet_mir::generic::COPY | tercet_mir::generic::SUBREG_TO_REG | tercet_mir::generic::ENTRY, _) => 0,
        _ => NO_SP,
    }
}

fn narrowed(name: &'static str, excluded: u8) -> &'static str {
    let general = usize::from(excluded & (NO_SP | NO_ZR));
    match name {
        "gpr32" => ["gpr32all", "gpr32", "gpr32sp", "gpr32common"][general],
        "gpr64" => ["gpr64all", "gpr64", "gpr64sp", "gpr64common"][general],
        "fpr128" if excluded & NO_HIGH_VECTORS != 0 => "fpr128_lo",
        "fpr64" if excluded & NO_HIGH_VECTORS != 0 => "fpr64_lo",
        _ => name,
    }
}

/// Whether an instruction's result depends on the rounding mode, or it can raise an exception.
fn reads_float_control(opcode: &str) -> bool {
    let starts = |stems: &[&str]| stems.iter().any(|stem| opcode.starts_with(stem));
    starts(&["F", "SCVTF", "UCVTF", "BFCVT", "BFML", "SQDMULH", "SQRDMULH"])
        && !starts(&["FMOV", "FABS", "FNEG", "FCSEL", "FRAME"])
}

impl Dialect for Llvm {
    fn reads_llvm(&self) -> bool {
        true
    }

    fn constrain(&self, f: &Function, blocks: &[Block], names: &mut [&'static str]) {
        let mut excluded = vec![0; names.len()];
        for inst in blocks.iter().flat_map(|&block| f.insts(block)) {
            for (index, operand) in f.operands(inst).iter().enumerate() {
                if let Some(operand) = operand.as_virtual().filter(|operand| operand.fixed == PhysReg::NONE) {
                    excluded[operand.reg.index()] |= exclusions(f.opcode(inst), index);
                }
            }
        }
        names.iter_mut().zip(excluded).for_each(|(name, excluded)| *name = narrowed(name, excluded));
    }

    fn class_named(&self, machine: &Machine, name: &str) -> Option<Class> {
        let name = if name.starts_with("tcgpr") { "gpr64" } else { name };
        let holds = |own: &str| if own.contains("pr") { name.starts_with(own) } else { name == own };
        machine.classes.iter().position(|class| holds(class.name)).map(|index| Class(index as u8))
    }

    fn usual_type(&self, _: &Machine, class: Class) -> Type {
        let types = [Type::I32, Type::I64, Type::HALF, Type::HALF, Type::FLOAT, Type::DOUBLE, Type::FP128];
        types.get(usize::from(class.0)).copied().unwrap_or(Type::VOID)
    }

    fn usual_class(&self, ty: Type) -> Option<Class> {
        Some(class_of(ty))
    }

    fn holds(&self, class: Class, register: PhysReg) -> bool {
        (MACHINE.classes[usize::from(class.0)].bank == GENERAL) == (register <= SP || register == ZR)
    }

    fn is_reserved(&self, register: PhysReg) -> bool {
        matches!(register, SP | ZR | SCRATCH | VECTOR_SCRATCH)
    }

    fn is_float_bank(&self, name: &str) -> bool {
        name.starts_with("fpr")
    }

    fn implied(&self, opcode: &str) -> &'static [(Role, &'static str)] {
        const WRITES: Role = Role::IMPLICIT.union(Role::DEF);
        match opcode.trim_start_matches("nofpexcept ") {
            "BL" | "BLR" => &[(WRITES, "lr"), (Role::IMPLICIT, "sp")],
            "TCRETURNdi" | "TCRETURNri" => &[(Role::IMPLICIT, "sp")],
            name if reads_float_control(name) => &[(Role::IMPLICIT, "fpcr")],
            _ => &[],
        }
    }

    fn tied_result(&self, opcode: Opcode, index: usize) -> Option<usize> {
        let Kind::Tied(result) = row_kind(opcode, index)? else { return None };
        Some(result.into())
    }

    fn exporter<'a>(&self, _: &'a Function, around: Surroundings<'a>) -> Option<Box<dyn Exporter + 'a>> {
        let attributes = around.module.attributes(around.module.global(around.id).function()?);
        Some(Box::new(export::Handover { probes: attributes.get("probe-stack").is_some() }))
    }

    fn respell(&self, statement: &mut Statement<'_>) {
        respell::respell(statement);
    }

    fn save_state(&self, state: &dyn Any, passes: &[&str]) -> Option<Vec<i64>> {
        let layout = &state.downcast_ref::<crate::State>()?.frame;
        Some(if passes.contains(&crate::FRAME.name) { state::save(layout) } else { Vec::new() })
    }

    fn load_state(&self, state: &mut dyn Any, numbers: &[i64]) -> Option<()> {
        state::load(&mut state.downcast_mut::<crate::State>()?.frame, numbers)
    }
}
