//! What the target has: its answers to the shared passes, and the expansions of what they take for granted.
//!
//! Narrow integers live in 32-bit registers. Vectors are taken apart, but for pairs of 16-bit lanes.

mod across_lanes;
mod buffer;
mod clock;
mod convert;
mod direct;
mod divide;
mod image;
pub mod inline_asm;
mod intrinsic_table;
mod intrinsics;
mod math;
mod matrix;
pub mod memory;
mod reduce;

use tercet_amdgpu_isa::{Encoding, Generation, Modifier, Op, Row, op};
use tercet_codegen::{
    Assembly, Atomic, CallSite, Context, Parts, Passed, Rules, Target, TargetIntrinsic, Translator, unsupported,
};
use tercet_ir::{Flags, Result, RmwOp, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Machine, Memory, Opcode, Operand, Reg};

use crate::instruction::{self, Operands};
use crate::{Amdgpu, abi, machine, pseudo, space};

static RULES: Rules = Rules {
    narrowest_int: 32,
    block_types: &[(Type::I64, 8), (Type::I32, 4), (Type::I32, 2), (Type::I32, 1)],
    stack_align: 4,
    va_list_bytes: 8,
    has_space: space::exists,
    has_library: false,
    shares_slots: true,
    needs_alignment: false,
    converts_nan_to_zero: true,
};

/// Adds an instruction of the table on generic registers, as one of the opcodes that wrap one.
pub fn wrap(
    f: &mut Function,
    kind: Opcode,
    opcode: Opcode,
    result: Option<Type>,
    sources: &[Reg],
    modifiers: &[(Modifier, i32)],
) -> Reg {
    let result = result.map(|ty| f.new_reg(ty));
    let mut operands: Operands = result.map(Operand::def).into_iter().collect();
    operands.push(Operand::Imm(opcode.0.into()));
    operands.extend(sources.iter().map(|&source| Operand::from(source)));
    instruction::push_modifiers(&mut operands, modifiers);
    f.emit(kind, &operands);
    result.unwrap_or(Reg::NONE)
}

pub fn pure(f: &mut Function, op: Op, ty: Type, sources: &[Reg]) -> Reg {
    wrap(f, pseudo::G_PURE, instruction::opcode(op, Encoding::E64), Some(ty), sources, &[])
}

/// A `float` or a `double`.
pub fn number(f: &mut Function, ty: Type, value: f64) -> Reg {
    f.bit_pattern(ty, if ty == Type::FLOAT { (value as f32).to_bits().into() } else { value.to_bits().into() })
}

pub fn row_named(name: &str) -> Option<&'static Row> {
    Op::named(name).map(Op::row)
}

/// Replaces the arithmetic that has no instruction. It runs after division by constants has been simplified.
pub fn expand(cx: &mut Context<'_>, target: &Amdgpu) {
    let (f, mut quotients) = (&mut cx.f, divide::Quotients::default());
    for &block in &cx.flow.order {
        let mut next = f.first(block);
        quotients.clear();
        while let Some(inst) = next {
            next = f.next(inst);
            let value = match f.opcode(inst) {
                G_UDIV | G_SDIV | G_UREM | G_SREM => quotients.expand(f, inst),
                opcode if (G_FSQRT..=G_UITOFP).contains(&opcode) => match convert::expand(f, &target.subtarget, inst) {
                    Some(value) => value,
                    None => continue,
                },
                _ => continue,
            };
            f.replace(inst, COPY, &[f.operand(inst, 0), value.into()]);
        }
    }
}

impl Target for Amdgpu {
    fn machine(&self) -> &'static Machine {
        &machine::MACHINE
    }

    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn vector_part(&self, vector: Type) -> Option<Type> {
        let is_packed = matches!(vector.element(), Type::HALF | Type::BFLOAT | Type::I16) && vector.lanes() > 1;
        is_packed.then(|| Type::vector(vector.element(), 2))
    }

    fn supports(&self, opcode: Opcode, ty: Type) -> bool {
        let generation = self.subtarget.generation();
        match (ty.element(), ty.is_vector()) {
            (Type::I16, true) => match opcode {
                G_AND | G_OR | G_XOR => true,
                G_ADD | G_SUB | G_MUL | G_SHL | G_LSHR | G_ASHR => generation >= Generation::Gfx9,
                _ => (G_SMIN..=G_SSUBSAT).contains(&opcode) && generation >= Generation::Gfx9,
            },
            (Type::HALF, true) => match opcode {
                G_FNEG | G_FABS => true,
                G_FADD | G_FSUB | G_FMUL | G_FMA | G_FMINNUM | G_FMAXNUM => generation >= Generation::Gfx9,
                _ => false,
            },
            (_, true) => false,
            (Type::I32, _) => match opcode {
                G_UADDSAT | G_USUBSAT => generation >= Generation::Gfx8,
                G_SADDSAT | G_SSUBSAT => generation >= Generation::Gfx9,
                _ => true,
            },
            (Type::I64, _) => opcode != G_ROTR && !(G_SMIN..=G_ABS).contains(&opcode),
            (Type::FLOAT | Type::DOUBLE, _) => !matches!(opcode, G_FREM | G_INTRINSIC_ROUND | G_FMINIMUM | G_FMAXIMUM),
            (Type::HALF, _) => match opcode {
                G_FPEXT | G_FPTRUNC | G_FNEG | G_FABS | G_FCOPYSIGN => true,
                G_FDIV | G_FREM | G_INTRINSIC_ROUND | G_FMINIMUM | G_FMAXIMUM => false,
                _ => generation >= Generation::Gfx8,
            },
            _ => false,
        }
    }

    fn narrows_to_bfloat(&self, from: Type) -> bool {
        from == Type::FLOAT && self.subtarget.has(Op::V_CVT_PK_BF16_F32)
    }

    fn has_jump_tables(&self) -> bool {
        false
    }

    fn has_atomic(&self, operation: Option<RmwOp>, ty: Type, space: u32) -> bool {
        use RmwOp::*;
        let generation = self.subtarget.generation();
        match (operation, ty) {
            (
                None | Some(Xchg | Add | Sub | And | Or | Xor | Max | Min | UMax | UMin | UIncWrap | UDecWrap),
                Type::I32 | Type::I64,
            ) => true,
            (Some(FAdd), Type::FLOAT) if space == space::LOCAL => generation >= Generation::Gfx8,
            (Some(FAdd), Type::DOUBLE) if space == space::LOCAL => self.subtarget.has(Op::DS_ADD_F64),
            // Elsewhere they do not work on fine-grained memory, or they drop subnormal numbers.
            (Some(FAdd), Type::FLOAT | Type::DOUBLE) => space == space::GLOBAL && generation == Generation::Gfx942,
            _ => false,
        }
    }

    fn lower_atomic(
        &self,
        t: &mut Translator<'_>,
        atomic: Atomic<'_>,
        address: Reg,
        memory: Memory,
    ) -> Option<Result<Parts>> {
        (memory.space == space::FAT).then(|| buffer::atomic(t, &self.subtarget, atomic, (address, memory)))?
    }

    fn fat_pointer_space(&self) -> Option<u32> {
        Some(space::FAT)
    }

    fn access_buffer(
        &self,
        t: &mut Translator<'_>,
        ty: Type,
        stored: Option<&[Reg]>,
        at: (Reg, Memory),
        flags: Flags,
    ) -> Result<Parts> {
        buffer::through_pointer(t, &self.subtarget, ty, stored, at, flags)
    }

    fn converts_addresses(&self) -> bool {
        true
    }

    fn jump(&self) -> Opcode {
        op::S_BRANCH
    }

    fn invert_branch(&self, f: &mut Function, branch: Inst) {
        f.set_opcode(branch, opposite_branch(f.opcode(branch)));
    }

    fn lower_entry(&self, t: &mut Translator<'_>, parameters: &mut [Passed]) -> Result<()> {
        self.subtarget.check_function(t.scope.module.attributes(t.header))?;
        abi::lower_entry(t, &self.subtarget, parameters)
    }

    fn lower_call(&self, t: &mut Translator<'_>, call: &CallSite<'_>) -> Result<Option<Parts>> {
        abi::lower_call(t, &self.subtarget, call)
    }

    fn lower_return(&self, t: &mut Translator<'_>, result: &Passed) -> Result<()> {
        abi::lower_return(t, result)
    }

    fn lower_va_start(&self, _: &mut Translator<'_>, _: Reg) -> Result<()> {
        unsupported("a variadic function on AMDGPU")
    }

    fn lower_assembly(&self, t: &mut Translator<'_>, assembly: &Assembly<'_>) -> Option<Result<Parts>> {
        Some(inline_asm::lower(t, &self.subtarget, assembly))
    }

    fn find_intrinsic(&self, name: &str) -> Option<TargetIntrinsic> {
        intrinsic_table::find(name)
    }

    fn lower_intrinsic(
        &self,
        t: &mut Translator<'_>,
        number: u16,
        result: Type,
        arguments: &[Passed],
    ) -> Result<Parts> {
        intrinsics::lower(t, self, number, result, arguments)
    }
}

pub fn opposite_branch(opcode: Opcode) -> Opcode {
    match opcode {
        op::S_CBRANCH_SCC0 => op::S_CBRANCH_SCC1,
        op::S_CBRANCH_SCC1 => op::S_CBRANCH_SCC0,
        op::S_CBRANCH_EXECZ => op::S_CBRANCH_EXECNZ,
        _ => op::S_CBRANCH_EXECZ,
    }
}
