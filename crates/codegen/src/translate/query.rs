//! Calls that ask the compiler about the target, such as `__nvvm_reflect("__CUDA_ARCH")`.
//!
//! Libraries branch on the answer, and the side not taken may hold what the target lacks. So such branches are settled
//! before any block is translated, at every optimization level.

use tercet_ir::{ConstantKind, GlobalKind, Inst, Op, Value, ValueKind};

use super::Translator;
use super::intrinsic_table::Known;

/// How many instructions may lie between a query and a branch, or between a string and its query.
const DEEPEST: u32 = 6;

impl<'a> Translator<'a> {
    /// The constant string that a pointer points at.
    fn string_at(&self, mut pointer: Value) -> Option<&'a [u8]> {
        for _ in 0..DEEPEST {
            let (inst, operands) = match (pointer.kind(), self.scope.constant(pointer)) {
                (ValueKind::Local(index), _) => (&self.body().insts[index], &self.body().operands),
                (_, Some((constant, pool))) => match constant.kind {
                    ConstantKind::Expression(index) => (&pool.expressions[index as usize], &pool.operands),
                    ConstantKind::Global(id) => {
                        let GlobalKind::Variable(variable) = self.scope.module.global(id).kind else { return None };
                        let (contents, pool) = self.scope.constant(variable.initializer?)?;
                        let ConstantKind::Data(bytes) = contents.kind else { return None };
                        return pool.bytes[bytes.range()].split(|&byte| byte == 0).next();
                    }
                    _ => return None,
                },
                _ => return None,
            };
            let is_cast = |callee| self.callee_name(callee).is_some_and(|name| name.starts_with(b"llvm.nvvm.ptr."));
            pointer = match (inst.op, &operands[inst.operands.range()]) {
                (Op::Call(_), &[callee, inner]) if is_cast(callee) => inner,
                (Op::AddrSpaceCast | Op::Bitcast | Op::GetElementPtr { .. }, [inner, indices @ ..])
                    if indices.iter().all(|&index| self.scope.bits(index) == Some(0)) =>
                {
                    *inner
                }
                _ => return None,
            };
        }
        None
    }

    fn callee_name(&self, callee: Value) -> Option<&'a [u8]> {
        let ConstantKind::Global(id) = self.scope.constant(callee)?.0.kind else { return None };
        Some(&self.scope.module.global(id).name)
    }

    /// The result of a call, if it is a query with a constant question.
    pub(super) fn answer(&self, call: &Inst) -> Option<u64> {
        let is_query = matches!(self.shared.known[self.direct_callee(call)?.0 as usize], Known::Query);
        let (true, &[_, question]) = (is_query && call.ty.is_int(), self.body().operands(call)) else { return None };
        Some(self.target.answer(self.string_at(question)?))
    }

    /// The bits of a value that is a constant, or follows from the answer to a query.
    #[inline]
    pub(super) fn settled(&self, value: Value) -> Option<u64> {
        if self.shared.has_queries { self.evaluate(value, DEEPEST) } else { self.scope.bits(value) }
    }

    fn evaluate(&self, value: Value, depth: u32) -> Option<u64> {
        let ValueKind::Local(index) = value.kind() else { return self.scope.bits(value) };
        let inst = &self.body().insts[index];
        let input = |index: usize| self.evaluate(self.body().operands(inst)[index], depth.checked_sub(1)?);
        let unused = 64u32.checked_sub(Some(inst.ty).filter(|ty| ty.is_int())?.bits())?;
        let bits = match inst.op {
            Op::Call(_) => self.answer(inst)?,
            Op::ZExt | Op::Trunc => input(0)?,
            Op::And => input(0)? & input(1)?,
            Op::Or => input(0)? | input(1)?,
            Op::Xor => input(0)? ^ input(1)?,
            Op::Add => input(0)?.wrapping_add(input(1)?),
            Op::ICmp(predicate) => {
                predicate.holds(input(0)?, input(1)?, self.type_of(self.body().operands(inst)[0]).bits()).into()
            }
            _ => return None,
        };
        Some(bits << unused >> unused)
    }
}
