//! Constants, arithmetic, comparisons and conversions.

use smallvec::smallvec;
use tercet_ir::{Error, Op, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::text::{Statement, Term};
use tercet_mir::{Opcode, Operand};

use super::{Extend, Importer, Parts, Value, as_floats, as_integers, immediate, term, unsupported, wrong_operands};
use crate::translate::intrinsic_table::shared_intrinsic;

/// The opcodes that stand for intrinsics under another name. `G_FSIN` and its like go by their own.
const INTRINSICS: &[(&str, &str)] = &[
    ("G_UADDO", "uadd.with.overflow"),
    ("G_SADDO", "sadd.with.overflow"),
    ("G_USUBO", "usub.with.overflow"),
    ("G_SSUBO", "ssub.with.overflow"),
    ("G_UMULO", "umul.with.overflow"),
    ("G_SMULO", "smul.with.overflow"),
    ("G_FSHL", "fshl"),
    ("G_FSHR", "fshr"),
    ("G_SCMP", "scmp"),
    ("G_UCMP", "ucmp"),
    ("G_LROUND", "lround"),
    ("G_LLROUND", "llround"),
    ("G_INTRINSIC_LRINT", "lrint"),
    ("G_INTRINSIC_LLRINT", "llrint"),
    ("G_FPTOSI_SAT", "fptosi.sat"),
    ("G_FPTOUI_SAT", "fptoui.sat"),
];

/// The bits of a float that IR spells this way.
fn float_bits(ty: Type, text: &str) -> Option<u128> {
    let double = match text.strip_prefix("0x") {
        // The low half comes first.
        Some(digits) if digits.starts_with('L') => {
            return Some(u128::from_str_radix(&digits[1..], 16).ok()?.rotate_left(64));
        }
        Some(digits) if digits.starts_with(['H', 'R']) => return u128::from_str_radix(&digits[1..], 16).ok(),
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => text.parse().ok()?,
    };
    let bits = double.to_bits();
    let (sign, exponent, fraction) = (bits >> 63, (bits >> 52 & 0x7ff) as i64, bits << 12);
    match ty {
        Type::DOUBLE => Some(bits.into()),
        Type::FLOAT if double.is_nan() => Some((sign << 31 | 0xff << 23 | fraction >> 41).into()),
        Type::FLOAT => Some((double as f32).to_bits().into()),
        _ if double == 0.0 => Some(u128::from(sign) << (ty.bits() - 1)),
        Type::HALF if (1..31).contains(&(exponent - 1008)) && fraction << 10 == 0 => {
            Some((sign << 15 | (exponent as u64 - 1008) << 10 | fraction >> 54).into())
        }
        _ => None,
    }
}

impl<'i> Importer<'i, '_, '_> {
    pub(super) fn operation(&mut self, statement: &Statement<'i>) -> Result<()> {
        if let Some(done) = self.memory_operation(statement).or_else(|| self.piecewise_operation(statement)) {
            return done;
        }
        let value = match statement.opcode {
            "COPY" | "G_BITCAST" | "G_CONSTANT_FOLD_BARRIER" | "G_ASSERT_ZEXT" | "G_ASSERT_SEXT" | "G_ASSERT_ALIGN" => {
                return self.copy(statement);
            }
            "G_TRAP" | "G_DEBUGTRAP" => {
                return self.vocabulary.opcode(statement.opcode).map(|op| _ = self.t.f.emit(op, &[]));
            }
            "G_UADDE" | "G_SADDE" | "G_USUBE" | "G_SSUBE" => return self.with_carry(statement),
            "G_INTRINSIC" | "G_INTRINSIC_W_SIDE_EFFECTS" | "G_INTRINSIC_CONVERGENT" => {
                return self.intrinsic(statement);
            }
            "G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS" => return self.intrinsic(statement),
            // A table's address is made where the table is used.
            "IMPLICIT_DEF" | "G_IMPLICIT_DEF" | "G_POISON" | "G_JUMP_TABLE" => {
                self.undefined(self.declared(statement, 0)?)?
            }
            "G_FREEZE" => {
                let Value { ty, parts } = self.value(statement, 1)?;
                Value { ty, parts: parts.into_iter().map(|part| self.t.freeze(part)).collect() }
            }
            "G_CONSTANT" | "G_FCONSTANT" => self.constant(statement)?,
            "G_ADDRSPACE_CAST" if self.t.target.converts_addresses() => return unsupported("this opcode"),
            "G_TRUNC" | "G_ANYEXT" => self.extension(statement, Extend::Any)?,
            "G_ZEXT" | "G_PTRTOINT" | "G_INTTOPTR" | "G_ADDRSPACE_CAST" => self.extension(statement, Extend::Zero)?,
            "G_SEXT" => self.extension(statement, Extend::Sign)?,
            "G_SEXT_INREG" => self.extend_in_place(statement)?,
            "G_FPEXT" => self.conversion(statement, Op::FpExt, [true, true])?,
            "G_FPTRUNC" => self.conversion(statement, Op::FpTrunc, [true, true])?,
            "G_FPTOSI" => self.conversion(statement, Op::FpToSi, [false, true])?,
            "G_FPTOUI" => self.conversion(statement, Op::FpToUi, [false, true])?,
            "G_SITOFP" => self.conversion(statement, Op::SiToFp, [true, false])?,
            "G_UITOFP" => self.conversion(statement, Op::UiToFp, [true, false])?,
            "G_ICMP" | "G_FCMP" => self.comparison(statement)?,
            "G_SELECT" => self.selection(statement)?,
            "G_ROTL" | "G_ROTR" => self.rotation(statement)?,
            "G_UMULH" => self.high_product(statement, G_UMULH, Extend::Zero)?,
            "G_SMULH" => self.high_product(statement, G_SMULH, Extend::Sign)?,
            "G_PTRMASK" => self.arithmetic(statement, G_AND)?,
            name if name.starts_with("G_VECREDUCE_") => self.reduction(statement, &name[12..].to_ascii_lowercase())?,
            name => {
                let renamed = INTRINSICS.iter().find(|row| row.0 == name).map(|row| row.1);
                let opcode =
                    self.vocabulary.opcode(name.trim_end_matches("_ZERO_UNDEF")).ok().filter(|_| renamed.is_none());
                match opcode {
                    Some(own) if own.0 >= Opcode::FIRST_TARGET => return self.target_instruction(statement, own),
                    Some(own) if (G_ADD..=G_BITREVERSE).contains(&own) || (G_FADD..=G_FMAXIMUM).contains(&own) => {
                        self.arithmetic(statement, own)?
                    }
                    _ => {
                        let routine = name.strip_prefix("G_F").unwrap_or_default().to_ascii_lowercase();
                        return self.like_intrinsic(statement, renamed.unwrap_or(&routine));
                    }
                }
            }
        };
        self.define(statement, 0, value.ty, value.parts)
    }

    fn constant(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let Term::Typed(given, text) = term(statement, 1)? else { return wrong_operands() };
        let ty = if given.is_float() { given } else { Type::int(self.declared(statement, 0)?.bits()) };
        let number = match text {
            _ if given.is_float() => float_bits(ty, text).map(|bits| bits as i128),
            "true" | "false" => Some((text == "true").into()),
            _ => text.parse::<i128>().ok(),
        };
        let number = number.ok_or_else(|| Error::new(format!("the constant {text} is not supported")))?;
        let words: Vec<u64> = (0..ty.bits().div_ceil(64)).map(|word| (number >> (64 * word).min(127)) as u64).collect();
        Ok(Value { ty, parts: self.t.scalar_constant(ty, &words)? })
    }

    fn extension(&mut self, statement: &Statement<'_>, extend: Extend) -> Result<Value> {
        let (ty, source) = (self.integer_type(statement, 0)?, self.value(statement, 1)?);
        if source.ty == Type::I1 && extend != Extend::Sign {
            return Ok(source);
        }
        Ok(Value { ty, parts: self.resized(statement, 1, ty, extend)? })
    }

    fn extend_in_place(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let (ty, bits) = (self.integer_type(statement, 0)?, immediate(statement, 2)?);
        if !(1..ty.element_bits()).contains(&bits) {
            return wrong_operands();
        } else if matches!(ty, Type::I32 | Type::I64) && bits > 1 {
            let whole = self.word(statement, 1)?;
            return Ok(Value { ty, parts: smallvec![self.t.extend_within(whole, bits, Extend::Sign)] });
        }
        let narrow = ty.with_element(Type::int(bits));
        let low = self.resized(statement, 1, narrow, Extend::Any)?;
        Ok(Value { ty, parts: self.t.cast(Op::SExt, narrow, ty, low)? })
    }

    fn typed(&self, statement: &Statement<'_>, index: usize, is_float: bool) -> Result<Type> {
        self.declared(statement, index).and_then(|ty| if is_float { as_floats(ty) } else { Ok(as_integers(ty)) })
    }

    /// `floats` says whether the result is a float, and whether the input is.
    fn conversion(&mut self, statement: &Statement<'_>, op: Op, floats: [bool; 2]) -> Result<Value> {
        let (ty, from) = (self.typed(statement, 0, floats[0])?, self.typed(statement, 1, floats[1])?);
        let source = self.input(statement, 1, from)?;
        Ok(Value { ty, parts: self.t.cast(op, from, ty, source)? })
    }

    fn comparison(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let (op, is_float) = match self.vocabulary.operand(self.t.f, term(statement, 1)?)? {
            Operand::IntPredicate(predicate) => (Op::ICmp(predicate), false),
            Operand::FloatPredicate(predicate) => (Op::FCmp(predicate), true),
            _ => return wrong_operands(),
        };
        let (compared, ty) = (self.typed(statement, 2, is_float)?, self.integer_type(statement, 0)?);
        let (left, right) = (self.input(statement, 2, compared)?, self.input(statement, 3, compared)?);
        let (parts, truths) = (self.t.comparison(op, compared, left, right)?, compared.with_element(Type::I1));
        if !ty.is_vector() || ty == truths {
            return Ok(Value { ty: truths, parts });
        }
        Ok(Value { ty, parts: self.t.cast(Op::SExt, truths, ty, parts)? })
    }

    fn selection(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let (declared, given) = (self.declared(statement, 0)?, self.likely_type(statement, 2)?);
        let (ty, mask) = (if declared.is_float() { declared } else { given }, self.declared(statement, 1)?);
        let (yes, no) = (self.input(statement, 2, ty)?, self.input(statement, 3, ty)?);
        if mask.is_vector() {
            let condition = self.resized(statement, 1, mask.with_element(Type::I1), Extend::Any)?;
            return Ok(Value { ty, parts: self.t.select_lanes(ty, [condition, yes, no])? });
        }
        let condition = self.input(statement, 1, Type::I1)?[0];
        Ok(Value { ty, parts: self.t.select(condition, &yes, &no) })
    }

    fn arithmetic(&mut self, statement: &Statement<'_>, opcode: Opcode) -> Result<Value> {
        let ty = self.typed(statement, 1, opcode >= G_FADD)?;
        let mut inputs = Vec::new();
        for index in 1..statement.terms.len() {
            inputs.push(match opcode {
                G_PTR_ADD => self.resized(statement, index, ty, Extend::Sign)?,
                G_SHL | G_LSHR | G_ASHR => self.resized(statement, index, ty, Extend::Zero)?,
                _ if self.declared(statement, index)?.bits() != ty.bits() => return unsupported("a mix of widths"),
                _ => self.input(statement, index, ty)?,
            });
        }
        let is_binary =
            opcode < G_ABS || (G_FADD..=G_FREM).contains(&opcode) || opcode == G_FCOPYSIGN || opcode >= G_FMINNUM;
        if inputs.len() != if opcode == G_FMA { 3 } else { 1 + usize::from(is_binary) } {
            return wrong_operands();
        }
        let parts = match opcode {
            G_PTR_ADD if !ty.is_vector() => smallvec![self.t.f.binary(opcode, inputs[0][0], inputs[1][0])],
            _ => self.t.elementwise(if opcode == G_PTR_ADD { G_ADD } else { opcode }, ty, &inputs, statement.flags)?,
        };
        // A count of bits may have a type of its own.
        let result = self.integer_type(statement, 0)?;
        if opcode < G_FADD && result != ty {
            return Ok(Value { ty: result, parts: self.t.cast(Op::ZExt, ty, result, parts)? });
        }
        Ok(Value { ty, parts })
    }

    fn reduction(&mut self, statement: &Statement<'_>, name: &str) -> Result<Value> {
        let found = shared_intrinsic(&format!("vector.reduce.{}", name.trim_start_matches("seq_")));
        let Some((intrinsic, signature)) = found.filter(|found| found.1.len() == statement.terms.len()) else {
            return unsupported("this opcode");
        };
        let mut inputs = Vec::new();
        for index in 1..signature.len() {
            let ty = self.typed(statement, index, name.trim_start_matches("seq_").starts_with('f'))?;
            inputs.push((ty, self.input(statement, index, ty)?));
        }
        let ty = inputs[inputs.len() - 1].0.element();
        Ok(Value { ty, parts: self.t.arithmetic_intrinsic(intrinsic, ty, &inputs, statement.flags)? })
    }

    fn rotation(&mut self, statement: &Statement<'_>) -> Result<Value> {
        let (ty, left) = (self.integer_type(statement, 0)?, statement.opcode == "G_ROTL");
        let (value, amount) = (self.input(statement, 1, ty)?, self.resized(statement, 2, ty, Extend::Zero)?);
        if !left && matches!(ty, Type::I32 | Type::I64) && self.t.target.supports(G_ROTR, ty) {
            return Ok(Value { ty, parts: smallvec![self.t.f.binary(G_ROTR, value[0], amount[0])] });
        }
        let inputs = [(ty, value.clone()), (ty, value), (ty, amount)];
        let shift = crate::translate::intrinsic_table::Intrinsic::FunnelShift { left };
        Ok(Value { ty, parts: self.t.arithmetic_intrinsic(shift, ty, &inputs, statement.flags)? })
    }

    fn high_product(&mut self, statement: &Statement<'_>, opcode: Opcode, extend: Extend) -> Result<Value> {
        let ty = self.integer_type(statement, 0)?;
        if matches!(ty, Type::I32 | Type::I64) && self.t.target.supports(opcode, ty) {
            let (a, b) = (self.word(statement, 1)?, self.word(statement, 2)?);
            return Ok(Value { ty, parts: smallvec![self.t.f.binary(opcode, a, b)] });
        } else if ty.is_vector() {
            return unsupported("the high half of a vector product");
        }
        let (bits, wide) = (ty.bits(), Type::int((2 * ty.bits()).min(Type::MAX_INT_BITS)));
        let (a, b) = (self.resized(statement, 1, wide, extend)?, self.resized(statement, 2, wide, extend)?);
        let product = self.t.integer(G_MUL, wide.bits(), &a, &b)?;
        let high = self.shift(G_LSHR, wide.bits(), product, bits)?;
        Ok(Value { ty, parts: self.t.resize(&high, wide.bits(), bits, Extend::Any) })
    }

    fn with_carry(&mut self, statement: &Statement<'i>) -> Result<()> {
        let (ty, signed) = (self.integer_type(statement, 0)?, statement.opcode.starts_with("G_S"));
        if ty.is_vector() || ty == Type::I1 {
            return unsupported(ty);
        }
        let opcode = if statement.opcode.ends_with("ADDE") { G_ADD } else { G_SUB };
        let (a, b, carry) =
            (self.input(statement, 2, ty)?, self.input(statement, 3, ty)?, self.input(statement, 4, Type::I1)?);
        let carry = self.t.resize(&carry, 1, ty.bits(), Extend::Zero);
        let (partial, first) = self.t.with_overflow(opcode, signed, ty.bits(), &a, &b)?;
        let (sum, second) = self.t.with_overflow(opcode, signed, ty.bits(), &partial, &carry)?;
        // A second overflow undoes the first.
        let overflow = self.t.f.binary(G_XOR, first, second);
        self.define(statement, 0, ty, sum)?;
        self.define(statement, 1, Type::I1, smallvec![overflow])
    }

    fn like_intrinsic(&mut self, statement: &Statement<'i>, name: &str) -> Result<()> {
        let is_arithmetic = |signature: &str| signature.bytes().all(|letter| b"IFjio".contains(&letter));
        let Some((intrinsic, signature)) = shared_intrinsic(name).filter(|found| is_arithmetic(found.1)) else {
            return unsupported("this opcode");
        };
        let (letters, first) = (signature.as_bytes(), 1 + usize::from(signature.starts_with('o')));
        let ty = self.typed(statement, 0, letters[0] == b'F')?;
        let mut inputs = Vec::new();
        for (index, &letter) in (first..).zip(&letters[1..]) {
            let own = self.typed(statement, index, letter == b'F')?;
            inputs.push(match letter {
                b'I' if letters[0] != b'j' => (ty, self.resized(statement, index, ty, Extend::Zero)?),
                _ => (own, self.input(statement, index, own)?),
            });
        }
        if first == 2 && ty.is_vector() {
            return unsupported("the overflow of a vector");
        }
        let mut parts: Parts = self.t.arithmetic_intrinsic(intrinsic, ty, &inputs, statement.flags)?;
        if first == 2 {
            self.define(statement, 1, Type::I1, parts.pop().into_iter().collect())?;
        }
        self.define(statement, 0, ty, parts)
    }
}
