//! What the target has: its answers to the shared passes.
//!
//! Narrow integers live in 32-bit registers, as they do in the hardware. Vectors are taken apart, but for pairs of
//! 16-bit floats.

mod families;
mod inline_asm;
mod intrinsic_table;
mod intrinsics;
mod wide_atomic;

use tercet_codegen::{Assembly, Atomic, CallSite, Parts, Passed, Rules, Target, TargetIntrinsic, Translator};
use tercet_ir::{Result, RmwOp, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Machine, Memory, Opcode, Reg};

pub use self::inline_asm::emit_text;
pub use self::intrinsics::Intrinsics;
use crate::instructions::{BRA, BRA_IF, BRA_UNLESS};
use crate::subtarget::*;
use crate::{Nvptx, abi, machine, space};

const fn rules(va_list_bytes: u64) -> Rules {
    Rules {
        narrowest_int: 32,
        block_types: &[(Type::I64, 8), (Type::I32, 4), (Type::I32, 2), (Type::I32, 1)],
        // The frame is declared with whatever alignment its objects need.
        stack_align: 8,
        va_list_bytes,
        has_space: |space| space != space::PARAM && space::suffix(space).is_some(),
        has_library: false,
        shares_slots: false,
        needs_alignment: true,
        converts_nan_to_zero: false,
    }
}

static RULES_32: Rules = rules(4);
static RULES_64: Rules = rules(8);

/// Since when there is an instruction for an operation on 16-bit floats, alone or in pairs.
fn narrow_float(opcode: Opcode, ty: Type) -> Option<Since> {
    let is_half = ty.element() == Type::HALF;
    Some(match opcode {
        G_FADD | G_FSUB | G_FMUL | G_FMA if is_half => HALF_ARITHMETIC,
        G_FCMP if ty == Type::HALF => HALF_ARITHMETIC,
        G_FNEG if is_half => Since(53, 60),
        G_FABS if is_half => Since(53, 65),
        G_FPEXT | G_FPTRUNC if ty == Type::HALF => ALWAYS,
        G_FMA | G_FNEG | G_FABS | G_FMINNUM | G_FMAXNUM | G_FMINIMUM | G_FMAXIMUM => AMPERE,
        G_FADD | G_FSUB | G_FMUL => AMPERE,
        G_FCMP if ty == Type::BFLOAT => HOPPER,
        _ => return None,
    })
}

impl Target for Nvptx {
    fn machine(&self) -> &'static Machine {
        &machine::MACHINE
    }

    fn rules(&self) -> &'static Rules {
        if self.subtarget.pointer == Type::I64 { &RULES_64 } else { &RULES_32 }
    }

    fn vector_part(&self, vector: Type) -> Option<Type> {
        let is_packed = matches!(vector.element(), Type::HALF | Type::BFLOAT) && vector.lanes() > 1;
        is_packed.then(|| Type::vector(vector.element(), 2))
    }

    fn supports(&self, opcode: Opcode, ty: Type) -> bool {
        let has = |since| self.subtarget.has(since);
        match ty.element() {
            Type::I32 | Type::I64 => match opcode {
                G_ROTR => has(FUNNEL_SHIFT),
                _ => !matches!(opcode, G_UADDSAT | G_SADDSAT | G_USUBSAT | G_SSUBSAT),
            },
            Type::FLOAT | Type::DOUBLE => match opcode {
                G_FMINIMUM | G_FMAXIMUM => ty == Type::FLOAT && has(AMPERE),
                _ => !matches!(opcode, G_FREM | G_INTRINSIC_ROUND),
            },
            Type::HALF | Type::BFLOAT => narrow_float(opcode, ty).is_some_and(has),
            _ => false,
        }
    }

    fn narrows_to_bfloat(&self, from: Type) -> bool {
        self.subtarget.has(if from == Type::FLOAT { AMPERE } else { HOPPER })
    }

    fn has_jump_tables(&self) -> bool {
        self.subtarget.has(BRANCH_TABLES)
    }

    fn has_atomic(&self, operation: Option<RmwOp>, ty: Type, _space: u32) -> bool {
        use RmwOp::*;
        self.subtarget.has(match (operation, ty) {
            (None | Some(Xchg | Add), Type::I32 | Type::I64) | (Some(FAdd), Type::FLOAT) => ALWAYS,
            (Some(And | Or | Xor | Max | Min | UMax | UMin | UIncWrap | UDecWrap), Type::I32) => ALWAYS,
            (Some(And | Or | Xor | Max | Min | UMax | UMin), Type::I64) => WIDE_ATOMICS,
            (Some(FAdd), Type::DOUBLE) => ATOMIC_SCOPES,
            (Some(FAdd), Type::HALF) => Since(70, 63),
            (Some(FAdd), Type::BFLOAT) => HOPPER,
            _ => return false,
        })
    }

    fn lower_atomic(
        &self,
        t: &mut Translator<'_>,
        atomic: Atomic<'_>,
        address: Reg,
        memory: Memory,
    ) -> Option<Result<Parts>> {
        wide_atomic::lower(t, &self.subtarget, atomic, address, memory)
    }

    fn converts_addresses(&self) -> bool {
        true
    }

    fn is_query(&self, name: &[u8]) -> bool {
        matches!(name, b"__nvvm_reflect" | b"__nvvm_reflect_ocl" | b"llvm.nvvm.reflect")
    }

    fn answer(&self, question: &[u8]) -> u64 {
        match question {
            b"__CUDA_ARCH" => u64::from(self.subtarget.sm) * 10,
            b"__CUDA_FTZ" => self.subtarget.reflect_ftz,
            b"__CUDA_PREC_SQRT" => self.subtarget.reflect_precise_sqrt,
            _ => 0,
        }
    }

    fn jump(&self) -> Opcode {
        BRA
    }

    fn invert_branch(&self, f: &mut Function, branch: Inst) {
        f.set_opcode(branch, if f.opcode(branch) == BRA_IF { BRA_UNLESS } else { BRA_IF });
    }

    fn lower_entry(&self, t: &mut Translator<'_>, parameters: &mut [Passed]) -> Result<()> {
        abi::lower_entry(t, &self.subtarget, parameters)
    }

    fn lower_call(&self, t: &mut Translator<'_>, call: &CallSite<'_>) -> Result<Option<Parts>> {
        abi::lower_call(t, call)
    }

    fn lower_return(&self, t: &mut Translator<'_>, result: &Passed) -> Result<()> {
        abi::lower_return(t, result)
    }

    fn lower_va_start(&self, t: &mut Translator<'_>, list: Reg) -> Result<()> {
        abi::start_list(t, list)
    }

    fn lower_assembly(&self, t: &mut Translator<'_>, assembly: &Assembly<'_>) -> Option<Result<Parts>> {
        Some(inline_asm::lower(t, &self.subtarget, assembly))
    }

    fn find_intrinsic(&self, name: &str) -> Option<TargetIntrinsic> {
        self.intrinsics.find(name)
    }

    fn lower_intrinsic(
        &self,
        t: &mut Translator<'_>,
        number: u16,
        result: Type,
        arguments: &[Passed],
    ) -> Result<Parts> {
        self.intrinsics.lower(t, &self.subtarget, number, result, arguments)
    }
}
