//! Calls, and whether one may be a tail call. The target places the arguments.

use smallvec::SmallVec;
use tercet_ir::{
    Call, CallingConvention, ConstantKind, Error, FunctionFlags, GlobalId, Inst, Op, ParamAttributes, ParamFlags,
    Result, TailKind, Type, Value, ValueKind,
};
use tercet_mir::Reg;
use tercet_mir::generic::G_ZEXT;
use tercet_object::Target;

use super::intrinsic_table::{Intrinsic, Known};
use super::{Parts, Translator, unsupported};
use crate::target::{CallSite, Callee, Passed};

/// A short call can name thousands of huge integers, and each part costs a store.
const MOST_ARGUMENT_PARTS: usize = 1 << 16;

impl<'a> Translator<'a> {
    fn call_info(&self, inst: &Inst) -> Option<&'a Call> {
        match inst.op {
            Op::Call(index) | Op::Invoke(index) | Op::CallBr(index) => Some(&self.body().calls[index as usize]),
            _ => None,
        }
    }

    pub(super) fn direct_callee(&self, inst: &Inst) -> Option<GlobalId> {
        match self.scope.constant(self.body().operands(inst)[0])?.0.kind {
            ConstantKind::Global(id) => Some(id),
            _ => None,
        }
    }

    /// The attributes of a call together with its callee's.
    pub(super) fn call_flags(&self, inst: &Inst) -> FunctionFlags {
        let module = self.scope.module;
        let callee = self.direct_callee(inst).and_then(|id| module.global(id).function());
        let own = self.call_info(inst).map(|call| call.flags);
        own.unwrap_or_default() | callee.map(|callee| module.attributes(callee).flags).unwrap_or_default()
    }

    pub(super) fn passed_arguments(&mut self, inst: &Inst) -> Result<SmallVec<[Passed; 8]>> {
        let attributes =
            self.call_info(inst).map_or(&[][..], |call| &self.body().argument_attributes[call.arguments.range()]);
        let mut arguments = SmallVec::new();
        for (&value, &attributes) in self.body().operands(inst)[1..].iter().zip(attributes) {
            arguments.push(Passed { ty: self.scope.type_of(value), attributes, parts: self.parts(value)? });
        }
        Ok(arguments)
    }

    /// The call of an `invoke`, which is the last call that this emits.
    pub(super) fn invoked_call(&mut self, index: usize, inst: &Inst) -> Result<()> {
        let direct = self.direct_callee(inst);
        let is_assembly = self
            .scope
            .constant(self.body().operands(inst)[0])
            .is_some_and(|callee| matches!(callee.0.kind, ConstantKind::InlineAsm(_)));
        let is_intrinsic = direct.is_some_and(|id| self.scope.module.global(id).name.starts_with(b"llvm."));
        let Some(call) = self.call_info(inst).filter(|call| call.bundle.len == 0 && !is_assembly && !is_intrinsic)
        else {
            return unsupported(
                "an invoke of an intrinsic or of inline assembly that may unwind, or with an operand bundle,",
            );
        };
        let result = self.ordinary_call(index, inst, &Call { tail: TailKind::Plain, ..*call }, direct)?;
        self.define(index, result.as_deref().unwrap_or_default());
        Ok(())
    }

    /// Says whether the call has ended the block, as a tail call does.
    pub(super) fn call(&mut self, index: usize, inst: &Inst) -> Result<bool> {
        let (Some(call), operands) = (self.call_info(inst), self.body().operands(inst)) else { return Ok(false) };
        if call.bundle.len > 0 {
            let tag = String::from_utf8_lossy(&self.body().constants.bytes[call.bundle.range()]);
            return unsupported(format_args!("the operand bundle {tag:?}"));
        }
        let direct = self.direct_callee(inst);
        let result = match (direct, direct.map_or(Known::Nothing, |id| self.shared.known[id.0 as usize])) {
            (Some(id), Known::Intrinsic(intrinsic, signature)) => {
                self.intrinsic(id, intrinsic, signature, index, inst)?
            }
            (Some(id), Known::UnknownIntrinsic) => {
                let name = String::from_utf8_lossy(&self.scope.module.global(id).name);
                return unsupported(format_args!("the intrinsic {}", name.escape_debug()));
            }
            (_, Known::Query) => match self.answer(inst) {
                Some(answer) => Some(self.scalar_constant(inst.ty, &[answer])?),
                None => return unsupported("a query about the target that is not a constant string"),
            },
            (_, Known::BlockComparison) => match self.inline_comparison(inst)? {
                Some(differ) => Some(Parts::from_slice(&[differ])),
                None => self.ordinary_call(index, inst, call, direct)?,
            },
            _ => match self.scope.constant(operands[0]) {
                Some((&tercet_ir::Constant { kind: ConstantKind::InlineAsm(asm), .. }, pool)) => {
                    Some(self.inline_asm(inst, pool, asm)?)
                }
                _ => self.ordinary_call(index, inst, call, direct)?,
            },
        };
        self.define(index, result.as_deref().unwrap_or_default());
        Ok(result.is_none())
    }

    fn inline_comparison(&mut self, inst: &Inst) -> Result<Option<Reg>> {
        let &[_, a, b, length] = self.body().operands(inst) else { return Ok(None) };
        let types = [a, b, length].map(|value| self.scope.type_of(value));
        let builtin = !self.call_flags(inst).contains(FunctionFlags::NOBUILTIN);
        if !self.optimize
            || !self.rules.has_library
            || !builtin
            || inst.ty != Type::I32
            || types != [Type::PTR, Type::PTR, self.pointer]
        {
            return Ok(None);
        }
        let (a, b, length) = (self.reg(a)?, self.reg(b)?, self.reg(length)?);
        Ok(self.differ_inline(a, b, length).map(|differ| self.f.convert(G_ZEXT, Type::I32, differ)))
    }

    fn ordinary_call(
        &mut self,
        index: usize,
        inst: &Inst,
        call: &Call,
        direct: Option<GlobalId>,
    ) -> Result<Option<Parts>> {
        let callee = match direct {
            Some(id) => Callee::Direct(Target::Symbol(id.0)),
            None => Callee::Indirect(self.address(self.body().operands(inst)[0])?),
        };
        if call.tail == TailKind::MustTail
            && call.signature != self.signature
            && self.types().is_variadic(self.signature)
        {
            return Err(Error::new("a musttail call in a variadic function must have that function's type"));
        }
        let arguments = self.passed_arguments(inst)?;
        if arguments.iter().map(|argument| argument.parts.len()).sum::<usize>() > MOST_ARGUMENT_PARTS {
            return unsupported(format_args!("a call whose arguments fill more than {MOST_ARGUMENT_PARTS} registers"));
        }
        let returned = arguments.iter().position(|argument| argument.attributes.flags.contains(ParamFlags::RETURNED));
        let same_result = returned.map(|position| self.body().operands(inst)[1 + position]);
        let may_be_tail = call.tail == TailKind::MustTail || self.is_in_tail_position(index, inst, same_result);
        let site = CallSite {
            callee,
            convention: call.convention,
            signature: call.signature,
            arguments: &arguments,
            result: inst.ty,
            result_attributes: call.result,
            may_be_tail,
            must_be_tail: call.tail == TailKind::MustTail,
        };
        let result = self.target.lower_call(self, &site)?;
        if result.is_some() && call.tail == TailKind::MustTail {
            return unsupported("a musttail call that cannot be a jump on this target");
        }
        Ok(result)
    }

    /// Whether any call in the function may return twice.
    pub(super) fn returns_twice(&self) -> bool {
        let mut calls = self.body().insts.iter().filter(|inst| matches!(inst.op, Op::Call(_) | Op::Invoke(_)));
        let marked = |call: &Call| call.flags.contains(FunctionFlags::RETURNS_TWICE);
        self.body().calls.iter().any(marked)
            || self.shared.has_returns_twice
                && calls.any(|inst| self.call_flags(inst).contains(FunctionFlags::RETURNS_TWICE))
    }

    /// Whether nothing but a return of the call's result follows it, here or in the block that this one jumps to.
    /// `same_result` is an argument that the callee returns.
    pub(super) fn is_in_tail_position(&self, index: usize, inst: &Inst, same_result: Option<Value>) -> bool {
        let Some(call) = self.call_info(inst).filter(|call| call.tail == TailKind::Tail) else { return false };
        // `tailcc` and `swifttailcc` promise their tail calls.
        let is_promised = matches!(call.convention.0, 18 | 20) && call.convention == self.header.convention;
        if !self.optimize && !is_promised || self.f.frame.returns_twice {
            return false;
        }
        let body = self.body();
        let next_with_effect = |from: usize| body.insts[from..].iter().find(|inst| !self.has_no_effect(inst));
        let mut next = next_with_effect(index + 1);
        let joined = next.filter(|next| next.op == Op::Br).map(|jump| body.block(body.operands(jump)[0].as_block()));
        if let Some(block) = &joined {
            next = next_with_effect(block.start);
        }
        let Some(exit) = next.filter(|next| next.op == Op::Ret) else { return false };
        let mut value = body.operands(exit).first().copied();
        if let Some(ValueKind::Local(phi)) = value.map(Value::kind)
            && joined.is_some_and(|block| block.contains(&phi))
        {
            let mut inputs = body.operands(&body.insts[phi]).chunks_exact(2);
            value = inputs.find(|pair| pair[1].as_block() == self.block).map(|pair| pair[0]).or(value);
        }
        let extension = self.header.result.flags & (ParamFlags::ZEROEXT | ParamFlags::SIGNEXT);
        value.is_none_or(|value| value == Value::local(index) || Some(value) == same_result)
            && call.result.flags.contains(extension)
            && self.scope.module.attributes(self.header).get("disable-tail-calls") != Some("true")
    }

    fn has_no_effect(&self, inst: &Inst) -> bool {
        let known = || self.direct_callee(inst).map(|id| self.shared.known[id.0 as usize]);
        inst.op == Op::Phi
            || matches!(inst.op, Op::Call(_))
                && matches!(known(), Some(Known::Intrinsic(Intrinsic::Ignored | Intrinsic::Lifetime(_), _)))
    }

    /// Calls a routine of the C library or of the compiler's run-time library.
    pub(super) fn call_library(
        &mut self,
        name: &'static str,
        result: Type,
        arguments: &[(Type, &[Reg])],
    ) -> Result<Parts> {
        Ok(self.call_library_or_leave(name, result, arguments, false)?.unwrap_or_default())
    }

    /// Like [`Self::call_library`], but gives `None` after a tail call.
    pub(super) fn call_library_or_leave(
        &mut self,
        name: &'static str,
        result: Type,
        arguments: &[(Type, &[Reg])],
        may_be_tail: bool,
    ) -> Result<Option<Parts>> {
        if !self.rules.has_library {
            return unsupported(format_args!("an operation that needs the library routine `{name}`"));
        }
        let attributes = ParamAttributes::default();
        let arguments: SmallVec<[Passed; 4]> =
            arguments.iter().map(|&(ty, parts)| Passed { ty, attributes, parts: Parts::from_slice(parts) }).collect();
        let (callee, convention) = (Callee::Direct(Target::Library(name)), CallingConvention::C);
        self.target.lower_call(
            self,
            &CallSite {
                callee,
                convention,
                signature: Type::VOID,
                arguments: &arguments,
                result,
                result_attributes: attributes,
                may_be_tail,
                must_be_tail: false,
            },
        )
    }
}
