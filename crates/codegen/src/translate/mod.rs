//! Translates an IR body to generic MIR, and legalizes it on the way.
//!
//! ```text
//! %sum = add i128 %a, %b      =>      %low = G_ADD %a0, %b0
//!                                     %high = G_ADD (G_ADD %a1, %b1), (G_ZEXT (G_ICMP ult %low, %a0))
//! ```
//!
//! Each value maps to its parts: registers of legal types. The bits of a register above the value's own width are
//! unspecified, and whatever depends on them extends the value first.

mod atomic;
mod bits;
mod block_loop;
mod block_memory;
mod bulk;
mod call;
mod cast;
mod composite;
mod constant;
mod constrained;
mod control;
mod derived;
mod exceptions;
mod fat_pointers;
mod float;
mod float_expansion;
mod for_targets;
mod import;
mod inline_asm;
mod integer;
mod intrinsic;
mod intrinsic_table;
mod loops;
mod masked;
mod memory;
mod narrowing;
mod query;
mod reduce;
mod shape;
mod shuffle;
mod simd;
mod switch;
mod unaligned;
mod vector;
mod vector_cast;
mod vector_memory;
mod wide;

use smallvec::{SmallVec, smallvec};
use tercet_ir::{
    BlockId, Body, Error, Flags, Function as Header, Inst, Op, Result, Scope, Type, Types, Value, ValueKind,
};
use tercet_mir::generic::*;
use tercet_mir::{Block, Function, Opcode, Operand, Reg, refill};

pub use self::atomic::updated_value;
pub use self::cast::Extend;
pub(crate) use self::import::import;
pub use self::intrinsic_table::is_type_suffix;
pub(crate) use self::intrinsic_table::{Known, recognize};
pub use self::shape::Leaf;
pub use self::simd::{Simd, VectorIdiom};
use crate::target::{Passed, Rules, Target};
use crate::{Context, Shared};

pub type Parts = SmallVec<[Reg; 4]>;

/// Marks an entry of `locals` that is a position in `lists`.
const LIST: u32 = 1 << 31;

#[derive(Default)]
pub(crate) struct Buffers {
    /// For each instruction, its one part or its list of parts.
    locals: Vec<u32>,
    /// Lists of parts, each after its length.
    lists: Vec<Reg>,
    body_constants: Vec<Reg>,
    /// Each with the number of the function that it was made for.
    module_constants: Vec<(u32, Reg)>,
    latest_struct: Option<Type>,
    field_starts: Vec<usize>,
    control: control::Buffers,
    exceptions: exceptions::Buffers,
    vectors: narrowing::Buffers,
}

pub struct Translator<'a> {
    pub f: &'a mut Function,
    pub scope: Scope<'a>,
    pub header: &'a Header,
    pub signature: Type,
    /// Where a result that does not fit in registers goes.
    pub result_address: Option<Reg>,
    /// What the target keeps from entry for `va_start`.
    pub variadic_state: Parts,
    shared: &'a Shared<'a>,
    target: &'a dyn Target,
    rules: &'static Rules,
    buffers: &'a mut Buffers,
    function_number: u32,
    expression_steps: u32,
    collects_phi_inputs: bool,
    optimize: bool,
    /// The type of a pointer into address space 0.
    pointer: Type,
    /// See [`Target::fat_pointer_space`].
    fat_space: Option<u32>,
    /// The IR block that is being translated.
    block: BlockId,
}

pub fn translate(cx: &mut Context<'_>) -> Result<()> {
    let Some(mut translator) = begin(cx) else { return Ok(()) };
    translator.translate_blocks()?;
    cx.update_flow();
    cx.translation.control.fill_phis(&mut cx.f, &cx.flow);
    Ok(())
}

/// Empties the function in hand.
fn begin<'a>(cx: &'a mut Context<'_>) -> Option<Translator<'a>> {
    let (shared, global) = (cx.shared, cx.shared.module.global(cx.id));
    let header = global.function()?;
    let target = cx.subtarget();
    cx.f.clear();
    let buffers = &mut cx.translation;
    refill(&mut buffers.locals, cx.body.insts.len(), 0);
    refill(&mut buffers.body_constants, cx.body.constants.constants.len(), Reg::NONE);
    buffers.module_constants.resize(shared.module.constants.constants.len(), (u32::MAX, Reg::NONE));
    buffers.lists.clear();
    buffers.latest_struct = None;
    buffers.exceptions.clear();
    buffers.vectors.clear();
    Some(Translator {
        f: &mut cx.f,
        scope: Scope { module: shared.module, body: &cx.body },
        header,
        signature: global.ty,
        result_address: None,
        variadic_state: Parts::new(),
        shared,
        target,
        rules: shared.target.rules(),
        buffers,
        function_number: cx.id.0,
        expression_steps: 0,
        collects_phi_inputs: false,
        optimize: cx.optimize,
        pointer: Type::int(shared.module.layout.pointer_bits(0)),
        fat_space: target.fat_pointer_space(),
        block: BlockId(0),
    })
}

pub fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(format!("{what} is not supported")))
}

/// The generic opcode of an IR operation that works lane by lane on operands of its own type.
fn opcode_of(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::Add => G_ADD,
        Op::Sub => G_SUB,
        Op::Mul => G_MUL,
        Op::UDiv => G_UDIV,
        Op::SDiv => G_SDIV,
        Op::URem => G_UREM,
        Op::SRem => G_SREM,
        Op::Shl => G_SHL,
        Op::LShr => G_LSHR,
        Op::AShr => G_ASHR,
        Op::And => G_AND,
        Op::Or => G_OR,
        Op::Xor => G_XOR,
        Op::FNeg => G_FNEG,
        Op::FAdd => G_FADD,
        Op::FSub => G_FSUB,
        Op::FMul => G_FMUL,
        Op::FDiv => G_FDIV,
        Op::FRem => G_FREM,
        _ => return None,
    })
}

impl<'a> Translator<'a> {
    #[inline]
    pub fn types(&self) -> Types<'a> {
        self.scope.types()
    }

    #[inline]
    pub fn optimizes(&self) -> bool {
        self.optimize
    }

    /// See [`Target::features`].
    pub fn features(&self) -> u64 {
        self.target.features()
    }

    #[inline]
    fn body(&self) -> &'a Body {
        self.scope.body
    }

    /// The type of a value, with pointers as integers.
    #[inline]
    fn type_of(&self, value: Value) -> Type {
        self.without_pointers(self.scope.type_of(value))
    }

    /// The only part of a value that has just one.
    #[inline(always)]
    fn reg(&mut self, value: Value) -> Result<Reg> {
        match value.kind() {
            ValueKind::Local(index) if self.buffers.locals[index] & LIST == 0 => Ok(Reg(self.buffers.locals[index])),
            _ => self.first_part(value),
        }
    }

    #[inline(never)]
    fn first_part(&mut self, value: Value) -> Result<Reg> {
        match self.known_reg(value) {
            Some(reg) => Ok(reg),
            None => self.parts(value)?.first().copied().map_or_else(|| unsupported("an empty value here"), Ok),
        }
    }

    #[inline]
    fn known_reg(&self, value: Value) -> Option<Reg> {
        let entry = match value.kind() {
            ValueKind::Local(index) => self.buffers.locals[index],
            ValueKind::BodyConstant(index) => self.buffers.body_constants[index].0,
            ValueKind::ModuleConstant(index) => match self.buffers.module_constants[index] {
                (number, reg) if number == self.function_number => reg.0,
                _ => LIST,
            },
            ValueKind::Block(_) => LIST,
        };
        (entry & LIST == 0).then_some(Reg(entry))
    }

    #[inline]
    fn parts(&mut self, value: Value) -> Result<Parts> {
        if let Some(reg) = self.known_reg(value) {
            return Ok(smallvec![reg]);
        }
        let ValueKind::Local(index) = value.kind() else { return self.constant(value) };
        let start = (self.buffers.locals[index] & !LIST) as usize + 1;
        Ok(Parts::from_slice(&self.buffers.lists[start..start + self.buffers.lists[start - 1].index()]))
    }

    #[inline]
    fn define(&mut self, index: usize, parts: &[Reg]) {
        self.buffers.locals[index] = match parts {
            [only] => only.0,
            _ => {
                let start = self.buffers.lists.len() as u32;
                self.buffers.lists.push(Reg(parts.len() as u32));
                self.buffers.lists.extend_from_slice(parts);
                start | LIST
            }
        };
    }

    fn translate_entry(&mut self) -> Result<()> {
        let attributes = &self.scope.module.parameter_attributes[self.header.parameters.range()];
        let types = &self.types().members(self.signature)[1..];
        let mut parameters: SmallVec<[Passed; 8]> = types
            .iter()
            .zip(attributes)
            .map(|(&ty, &attributes)| Passed { ty, attributes, parts: Parts::new() })
            .collect();
        self.target.lower_entry(self, &mut parameters)?;
        parameters.iter().enumerate().for_each(|(index, parameter)| self.define(index, &parameter.parts));
        Ok(())
    }

    /// Translates an instruction that is not a terminator, a phi or a call.
    #[inline]
    fn instruction(&mut self, index: usize, inst: &Inst) -> Result<()> {
        let operands = self.body().operands(inst);
        // The commonest cases have one part in and one out, and take a short way.
        let reg = match inst.op {
            Op::Load(access) if self.is_plain(inst.ty) && self.is_simple_access(operands[0], access) => {
                let (address, memory) = (self.reg(operands[0])?, self.simple_memory(inst.ty, operands[0], access));
                let result = self.f.new_reg(self.container(8 * memory.bytes));
                self.f.emit_access(G_LOAD, [Operand::def(result), address.into()], inst.flags, memory);
                result
            }
            Op::Load(access) if self.is_plain(inst.ty) => self.load_plain(inst, operands[0], access)?,
            Op::Store(access)
                if self.is_plain(self.scope.type_of(operands[0])) && self.is_simple_access(operands[1], access) =>
            {
                let (address, value) = (self.reg(operands[1])?, self.reg(operands[0])?);
                let memory = self.simple_memory(self.scope.type_of(operands[0]), operands[1], access);
                self.f.emit_access(G_STORE, [value.into(), address.into()], inst.flags, memory);
                return Ok(());
            }
            Op::Store(access) => return self.store_instruction(inst, operands, access),
            Op::GetElementPtr { source } if !inst.ty.is_vector() && !self.is_fat(inst.ty) => {
                self.element_address(inst, source, operands)?
            }
            Op::ICmp(predicate) if self.has_masks() && self.tested_mask(predicate, operands).is_some() => {
                self.test_mask(predicate, operands)?
            }
            Op::ICmp(predicate) if self.is_plain(self.scope.type_of(operands[0])) && !inst.ty.is_vector() => {
                let (left, right) = (self.reg(operands[0])?, self.reg(operands[1])?);
                self.compare_within(predicate, self.type_of(operands[0]).bits(), left, right)
            }
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::LShr | Op::AShr | Op::And | Op::Or | Op::Xor
                if inst.ty == Type::I32 || inst.ty == Type::I64 =>
            {
                let (left, right) = (self.reg(operands[0])?, self.reg(operands[1])?);
                let result = self.f.binary(opcode_of(inst.op).unwrap_or(G_ADD), left, right);
                self.f.set_flags(self.f.defining_inst(result), inst.flags);
                result
            }
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr
                if self.is_plain(inst.ty) && self.is_plain(self.scope.type_of(operands[0])) =>
            {
                let (source, from) = (self.reg(operands[0])?, self.type_of(operands[0]).bits());
                let extend = if inst.op == Op::SExt { Extend::Sign } else { Extend::Zero };
                self.resize_register(source, from, self.without_pointers(inst.ty).bits(), extend)
            }
            Op::FAdd | Op::FSub | Op::FMul if matches!(inst.ty, Type::FLOAT | Type::DOUBLE) => {
                let inputs = [self.reg(operands[0])?, self.reg(operands[1])?];
                self.float_operation(opcode_of(inst.op).unwrap_or(G_FADD), inst.ty, &inputs, inst.flags)?
            }
            Op::Alloca { allocated, align } => self.alloca(inst, allocated, align, operands[0])?,
            _ => {
                let narrowed =
                    if inst.ty.is_vector() && self.optimize { self.narrowed(index, inst, operands)? } else { None };
                let parts = narrowed.map_or_else(|| self.operation(inst, operands), Ok)?;
                self.define(index, &parts);
                return Ok(());
            }
        };
        self.buffers.locals[index] = reg.0;
        Ok(())
    }

    /// The general way, for constant expressions too.
    fn operation(&mut self, inst: &Inst, operands: &[Value]) -> Result<Parts> {
        let ty = self.without_pointers(inst.ty);
        if let Some(opcode) = opcode_of(inst.op) {
            let inputs = [self.parts(operands[0])?, self.parts(operands[operands.len() - 1])?];
            return self.elementwise(opcode, ty, &inputs[..operands.len()], inst.flags);
        }
        match inst.op {
            Op::ICmp(_) | Op::FCmp(_) => {
                let (left, right) = (self.parts(operands[0])?, self.parts(operands[1])?);
                self.comparison(inst.op, self.type_of(operands[0]), left, right)
            }
            Op::Select => {
                let inputs = [self.parts(operands[0])?, self.parts(operands[1])?, self.parts(operands[2])?];
                match self.type_of(operands[0]) {
                    Type::I1 => Ok(self.select(inputs[0][0], &inputs[1], &inputs[2])),
                    _ => self.select_lanes(ty, inputs),
                }
            }
            Op::Freeze => {
                let parts = self.parts(operands[0])?;
                Ok(parts.into_iter().map(|part| self.freeze(part)).collect())
            }
            Op::Load(_) if self.is_bulk(ty) => {
                let address = self.address(operands[0])?;
                let address = self.cast_space(address, self.scope.type_of(operands[0]).address_space(), 0);
                self.load_bulk(ty, address)
            }
            Op::ExtractValue { indices } | Op::InsertValue { indices }
                if self.is_bulk(self.scope.type_of(operands[0])) =>
            {
                self.bulk_member(inst, operands, self.body().numbers_at(indices))
            }
            Op::Load(access) => {
                let (address, memory) = (self.access_address(operands[0])?, self.memory_of(operands[0], access));
                let mut parts = self.load(inst.ty, address, memory, inst.flags)?;
                self.turn_fat_pointers(inst.ty, &mut parts, false).map(|()| parts)
            }
            Op::GetElementPtr { source } if inst.ty.is_vector() => self.element_addresses(inst, source, operands),
            Op::GetElementPtr { source } if self.is_fat(inst.ty) => self.fat_element_address(inst, source, operands),
            Op::GetElementPtr { source } => Ok(smallvec![self.element_address(inst, source, operands)?]),
            Op::Fence(access) => {
                let fence = self.f.emit(G_FENCE, &[]);
                self.f.set_memory(fence, tercet_mir::Memory { access, ..tercet_mir::Memory::plain(0, 0) });
                Ok(Parts::new())
            }
            Op::ExtractValue { indices } => {
                let range = self.member_parts(self.scope.type_of(operands[0]), self.body().numbers_at(indices))?;
                Ok(Parts::from_slice(&self.parts(operands[0])?[range]))
            }
            Op::InsertValue { indices } => {
                let range = self.member_parts(inst.ty, self.body().numbers_at(indices))?;
                let mut parts = self.parts(operands[0])?;
                parts[range].copy_from_slice(&self.parts(operands[1])?);
                Ok(parts)
            }
            Op::ExtractElement => self.extract_element(operands[0], operands[1]),
            Op::InsertElement => self.insert_element(operands),
            Op::ShuffleVector => self.shuffle(ty, operands),
            Op::CmpXchg { .. } | Op::AtomicRmw(..) => self.atomic_instruction(inst, operands),
            Op::AddrSpaceCast | Op::PtrToInt | Op::IntToPtr
                if self.is_fat(inst.ty) || self.is_fat(self.scope.type_of(operands[0])) =>
            {
                self.cast_fat(inst.op, inst.ty, operands[0])
            }
            Op::AddrSpaceCast if self.target.converts_addresses() => self.cast_addresses(inst.ty, operands[0]),
            Op::VaArg if self.rules.va_list_bytes * 8 == self.pointer.bits().into() => {
                self.next_argument(inst.ty, operands[0])
            }
            Op::VaArg => unsupported("the va_arg instruction"),
            Op::LandingPad { .. } => self.landing_pad(inst.ty),
            Op::FuncletPad => unsupported("a funclet pad"),
            _ => {
                let source = self.parts(operands[0])?;
                self.cast(inst.op, self.type_of(operands[0]), ty, source)
            }
        }
    }

    /// An operation whose inputs and result all have one type, of any shape.
    pub fn elementwise(&mut self, opcode: Opcode, ty: Type, inputs: &[Parts], flags: Flags) -> Result<Parts> {
        if ty.is_vector() {
            self.vector_operation(opcode, ty, inputs, flags)
        } else if ty.is_float() {
            Ok(smallvec![self.float_operation(
                opcode,
                ty,
                &inputs.iter().map(|input| input[0]).collect::<Parts>(),
                flags
            )?])
        } else {
            let result = self.integer(opcode, ty.bits(), &inputs[0], &inputs[inputs.len() - 1])?;
            // A quotient that leaves nothing over is a shift and a product.
            if let (G_UDIV | G_SDIV, &[only]) = (opcode, &result[..])
                && let Some(division) = self.f.produced_by(only, opcode)
            {
                self.f.set_flags(division, flags & Flags::EXACT);
            }
            Ok(result)
        }
    }

    fn comparison(&mut self, op: Op, ty: Type, left: Parts, right: Parts) -> Result<Parts> {
        match op {
            _ if ty.is_vector() => self.compare_lanes(op, ty, left, right),
            Op::FCmp(predicate) => Ok(smallvec![self.compare_floats(predicate, left[0], right[0])?]),
            Op::ICmp(predicate) => Ok(smallvec![self.compare(predicate, ty.bits(), &left, &right)]),
            _ => unsupported("this comparison"),
        }
    }

    fn select(&mut self, condition: Reg, if_true: &[Reg], if_false: &[Reg]) -> Parts {
        let pick = |(&yes, &no): (&Reg, &Reg)| match self.f.ty(yes) {
            // `i1` is always 0 or 1, even where the IR has poison, so a logical operation may be a bitwise one.
            Type::I1 if self.f.constant_value(no) == Some(0) => self.f.binary(G_AND, condition, yes),
            Type::I1 if self.f.constant_value(yes) == Some(1) => self.f.binary(G_OR, condition, no),
            _ => self.f.select(condition, yes, no),
        };
        if_true.iter().zip(if_false).map(pick).collect()
    }

    /// Every register but an undefined one holds some fixed value already.
    fn freeze(&mut self, part: Reg) -> Reg {
        if self.f.produced_by(part, IMPLICIT_DEF).is_some() { self.f.bit_pattern(self.f.ty(part), 0) } else { part }
    }

    /// A register with no particular contents. An `i1` must be 0 or 1 even so.
    pub fn undefined(&mut self, ty: Type) -> Reg {
        if ty == Type::I1 { self.f.constant(ty, 0) } else { self.f.shared_constant(IMPLICIT_DEF, ty, (0, 0), |_| []) }
    }

    /// A block for code that belongs to the present IR block.
    fn new_block(&mut self) -> Block {
        self.buffers.control.origins.push(self.block);
        self.f.new_block()
    }
}
