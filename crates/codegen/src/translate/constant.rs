//! The parts of constants.

use smallvec::smallvec;
use tercet_ir::{ConstantKind, ConstantPool, GlobalId, Result, Span, Type, Value, ValueKind};
use tercet_mir::{Properties, Reg, SymbolUse};
use tercet_object::Target;

use super::{Parts, Translator, unsupported};

/// Expressions share operands, so one that is small in the input can be huge once written out.
const MAX_EXPRESSION_STEPS: u32 = 1 << 20;

impl Translator<'_> {
    pub(super) fn constant(&mut self, value: Value) -> Result<Parts> {
        let Some((constant, pool)) = self.scope.constant(value) else { return unsupported("a label as a value") };
        let ty = self.without_pointers(constant.ty);
        let parts = match constant.kind {
            ConstantKind::Bits(bits) => self.scalar_constant(ty, &[bits])?,
            ConstantKind::Wide(words) => self.scalar_constant(ty, &pool.words[words.range()])?,
            // So that a value that is computed from it reads the same at each use, an undefined scalar is zero, unless
            // it goes into a phi. A mask is zero even there, because its lanes must be all ones or all zeros.
            ConstantKind::Undef
                if ty.element() == Type::I1 || !ty.is_vector() && !ty.is_compound() && !self.collects_phi_inputs =>
            {
                self.part_types(ty)?.into_iter().map(|part| self.f.bit_pattern(part, 0)).collect()
            }
            ConstantKind::Zero => self.part_types(ty)?.into_iter().map(|part| self.f.bit_pattern(part, 0)).collect(),
            ConstantKind::Undef => self.part_types(ty)?.into_iter().map(|part| self.undefined(part)).collect(),
            ConstantKind::Global(id) => smallvec![self.global_address(ty, id)?],
            ConstantKind::BlockAddress { function, label } => {
                let target = Target::Label { function: function.0, label };
                smallvec![self.f.symbol_address(ty, SymbolUse { target, offset: 0 })]
            }
            ConstantKind::Aggregate(members) => {
                self.part_count(ty)?;
                let members = pool.operands[members.range()].iter().map(|&member| self.parts(member));
                let members = members.collect::<Result<Vec<_>>>()?;
                self.gather(ty, members)?
            }
            ConstantKind::Data(bytes) => self.data_constant(ty, pool, bytes)?,
            ConstantKind::Splat(lane) => {
                let lane = self.parts(lane)?;
                self.splat(ty, lane)?
            }
            ConstantKind::Expression(index) => {
                self.expression_steps += 1;
                if self.expression_steps > MAX_EXPRESSION_STEPS {
                    return unsupported("a function with over a million operations in constant expressions");
                }
                let expression = &pool.expressions[index as usize];
                self.operation(expression, &pool.operands[expression.operands.range()])?
            }
            ConstantKind::InlineAsm(_) => return unsupported("the address of inline assembly"),
            ConstantKind::Metadata(_) => Parts::new(),
            ConstantKind::Unsupported(name) => return unsupported(format_args!("the constant `{name}`")),
        };
        if let [reg] = parts[..]
            && self.f.is(self.f.defining_inst(reg), Properties::CONSTANT)
        {
            match value.kind() {
                ValueKind::BodyConstant(index) => self.buffers.body_constants[index] = reg,
                ValueKind::ModuleConstant(index) => self.buffers.module_constants[index] = (self.function_number, reg),
                _ => {}
            }
        }
        Ok(parts)
    }

    /// A scalar from its bits, the lowest word first. Missing words are zero.
    pub(super) fn scalar_constant(&mut self, ty: Type, words: &[u64]) -> Result<Parts> {
        let word = |index: u32| u128::from(words.get(index as usize).copied().unwrap_or(0));
        let (part, count) = self.shape(ty)?;
        let above = if part.bits() > 64 { word(1) << 64 } else { 0 };
        let mut parts = Parts::new();
        (0..count).for_each(|index| parts.push(self.f.bit_pattern(part, word(index) | above)));
        Ok(parts)
    }

    pub(super) fn global_address(&mut self, ty: Type, id: GlobalId) -> Result<Reg> {
        let global = self.scope.module.global(id);
        let name = || String::from_utf8_lossy(&global.name);
        if global.thread_local.is_some() {
            let address =
                self.target.thread_local_address(self, self.shared.settings, id).filter(|_| ty == self.pointer);
            return address
                .map_or_else(|| unsupported(format_args!("the thread-local variable @{}", name().escape_debug())), Ok);
        }
        if global.name.starts_with(b"llvm.") {
            return unsupported(format_args!("taking the address of @{}", name().escape_debug()));
        }
        if ty != self.container(ty.bits().min(64)) {
            return unsupported(format_args!("a global with a {}-bit address", ty.bits()));
        }
        Ok(self.f.symbol_address(ty, SymbolUse { target: Target::Symbol(id.0), offset: 0 }))
    }

    fn data_constant(&mut self, ty: Type, pool: &ConstantPool, bytes: Span) -> Result<Parts> {
        self.part_count(ty)?;
        let element = if ty.is_vector() { ty.element() } else { self.types().members(ty)[0] };
        let members = pool.bytes[bytes.range()].chunks_exact(element.bits() as usize / 8).map(|bytes| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            self.scalar_constant(element, &[bits])
        });
        let members = members.collect::<Result<Vec<_>>>()?;
        self.gather(ty, members)
    }

    fn gather(&mut self, ty: Type, members: Vec<Parts>) -> Result<Parts> {
        if ty.is_vector() { self.build_vector(ty, &members) } else { Ok(members.into_iter().flatten().collect()) }
    }
}
