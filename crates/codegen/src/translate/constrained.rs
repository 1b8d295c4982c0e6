//! The constrained floating-point intrinsics, whose operations read the rounding mode and raise exceptions.
//!
//! Each is the ordinary operation between two empty statements, one that gives its inputs and one that takes its
//! result. No pass moves, merges or drops those, so none can do that to the operation. Vectors go lane by lane, since
//! unused lanes and vector compares could raise exceptions of their own.

use smallvec::SmallVec;
use tercet_ir::{ConstantKind, Error, Flags, FloatPredicate, Op, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Operand, Reg, Role};

use super::VectorIdiom;
use super::intrinsic_table::{Intrinsic, fits, shared_intrinsic};
use super::{Parts, Translator, opcode_of};
use crate::Passed;

/// In the order of their numbers, from 1.
const PREDICATES: [&str; 14] =
    ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];

#[derive(Clone, Copy)]
enum Operation {
    Instruction(Op),
    Compare { predicate: FloatPredicate, signals: bool },
    Intrinsic(Intrinsic),
}

impl Translator<'_> {
    /// `name` is the operation's, as in `fadd`.
    pub(super) fn constrained(&mut self, name: &str, result: Type, arguments: &[Value]) -> Result<Parts> {
        let (values, notes) = arguments
            .split_at(arguments.iter().take_while(|&&value| self.scope.type_of(value) != Type::METADATA).count());
        // Without a library nothing sees the mode, so a target's own math is as good.
        if let Some(own) = self.target.find_intrinsic(name).filter(|_| !self.rules.has_library)
            && fits(self.scope, own.signature, result, values)
        {
            let passed = |&value| {
                Ok(Passed { ty: self.scope.type_of(value), attributes: Default::default(), parts: self.parts(value)? })
            };
            let arguments = values.iter().map(passed).collect::<Result<Vec<_>>>()?;
            return self.target.lower_intrinsic(self, own.number, result, &arguments);
        }
        let found = self.constrained_operation(name, notes).filter(|found| fits(self.scope, found.1, result, values));
        let Some((operation, _)) = found else {
            return Err(Error::new(format!(
                "llvm.experimental.constrained.{name} is not supported with these operands"
            )));
        };
        let inputs = values.iter().map(|&value| Ok((self.type_of(value), self.parts(value)?)));
        let inputs = inputs.collect::<Result<SmallVec<[_; 3]>>>()?;
        let scalar = |t: &mut Self, inputs: &[(Type, Parts)]| t.in_place(operation, result.element(), inputs);
        if result.is_vector() { self.lane_by_lane(result, &inputs, scalar) } else { scalar(self, &inputs) }
    }

    /// With its signature.
    fn constrained_operation(&self, name: &str, notes: &[Value]) -> Option<(Operation, &'static str)> {
        let (op, signature) = match name {
            "fadd" => (Op::FAdd, "FFF"),
            "fsub" => (Op::FSub, "FFF"),
            "fmul" => (Op::FMul, "FFF"),
            "fdiv" => (Op::FDiv, "FFF"),
            "frem" => (Op::FRem, "FFF"),
            "fpext" => (Op::FpExt, "Fg"),
            "fptrunc" => (Op::FpTrunc, "Fg"),
            "fptosi" => (Op::FpToSi, "jF"),
            "fptoui" => (Op::FpToUi, "jF"),
            "sitofp" => (Op::SiToFp, "Fj"),
            "uitofp" => (Op::UiToFp, "Fj"),
            "fcmp" | "fcmps" => {
                let (constant, pool) = self.scope.constant(*notes.first()?)?;
                let ConstantKind::Metadata(text) = constant.kind else { return None };
                let index = PREDICATES.iter().position(|known| known.as_bytes() == &pool.bytes[text.range()])?;
                return Some((
                    Operation::Compare { predicate: FloatPredicate(index as u8 + 1), signals: name == "fcmps" },
                    "mFF",
                ));
            }
            _ => {
                let (intrinsic, signature) = shared_intrinsic(name)?;
                let is_arithmetic = matches!(
                    intrinsic,
                    Intrinsic::Elementwise(..)
                        | Intrinsic::Library(_)
                        | Intrinsic::RoundToInt(_)
                        | Intrinsic::MultiplyAdd
                );
                return (is_arithmetic && signature.contains('F'))
                    .then_some((Operation::Intrinsic(intrinsic), signature));
            }
        };
        Some((Operation::Instruction(op), signature))
    }

    fn in_place(&mut self, operation: Operation, result: Type, inputs: &[(Type, Parts)]) -> Result<Parts> {
        let inputs: SmallVec<[_; 3]> = inputs.iter().map(|(ty, parts)| (*ty, self.pinned(parts))).collect();
        let ((from, first), last) = (&inputs[0], &inputs[inputs.len() - 1].1);
        let parts = match operation {
            Operation::Instruction(op) => match opcode_of(op) {
                Some(opcode) => self.both(opcode, result, first, last)?,
                None => self.convert(op, *from, result, first)?,
            },
            Operation::Compare { predicate, signals } => {
                if let Some(simd) = self.target.simd().filter(|_| signals && from.bits() <= 64) {
                    let wide = if *from == Type::DOUBLE { *from } else { Type::FLOAT };
                    let pair = [self.resize_float(first[0], wide)?, self.resize_float(last[0], wide)?];
                    let outcome = simd.idiom(self.f, VectorIdiom::SignallingCompare, false, &pair);
                    self.pinned(outcome.as_slice());
                }
                self.comparison(Op::FCmp(predicate), *from, first.clone(), last.clone())?
            }
            Operation::Intrinsic(intrinsic) => self.arithmetic_intrinsic(intrinsic, result, &inputs, Flags::empty())?,
        };
        Ok(self.pinned(&parts))
    }

    /// The same values, which are sure to be computed before this place and to be read after it.
    fn pinned(&mut self, parts: &[Reg]) -> Parts {
        // Only a library can change the rounding mode or ask for the exceptions.
        if !self.rules.has_library {
            return parts.into();
        }
        let pin = |&part: &Reg| {
            let result = self.f.new_reg(self.f.ty(part));
            self.f.emit(
                INLINEASM,
                &[Operand::with_role(result, Role::DEF | Role::TIED), Operand::with_role(part, Role::TIED)],
            );
            result
        };
        parts.iter().map(pin).collect()
    }
}
