//! Constants and constant expressions.

use super::cursor::{error_at, unescape};
use super::keywords;
use super::parser::Parser;
use crate::{
    CompoundKind, Constant, ConstantKind, GlobalId, InlineAsm, Inst, Op, Position, Result, Span, Type, Value, ValueKind,
};

/// A short literal of a very wide type takes much room, so the sum needs a bound.
const MAX_WORDS: usize = 1 << 26;

impl Parser<'_, '_> {
    #[inline]
    pub fn add_constant(&mut self, ty: Type, kind: ConstantKind) -> Value {
        let index = self.pool.constants.len();
        self.pool.constants.push(Constant { ty, kind });
        if self.module_types.is_some() { Value::body_constant(index) } else { Value::module_constant(index) }
    }

    /// A constant that this parser made.
    pub fn made(&self, value: Value) -> Constant {
        self.pool.constants[pool_index(value)]
    }

    pub fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    #[inline]
    pub fn constant(&mut self, ty: Type) -> Result<Value> {
        if ty.is_int() && ty.bits() <= 64 && matches!(self.peek(), b'0'..=b'9' | b'-') {
            let bits = self.narrow_integer(ty.bits())?;
            return Ok(self.add_constant(ty, ConstantKind::Bits(bits)));
        }
        self.other_constant(ty)
    }

    fn other_constant(&mut self, ty: Type) -> Result<Value> {
        let kind = match self.rest() {
            _ if matches!(ty, Type::LABEL | Type::METADATA) => return Err(self.not_a_constant_of(ty)),
            [b'@', ..] if ty.is_pointer() => self.global()?,
            [b'0'..=b'9' | b'-' | b'+', ..] | [b'u' | b's' | b'f', b'0', b'x', ..] => self.literal(ty)?,
            [b'[' | b'{' | b'<', ..] => self.nested(|parser| parser.aggregate(ty))?,
            [b'c', b'"', ..] => self.text(ty)?,
            _ => return self.keyword_constant(ty),
        };
        Ok(self.add_constant(ty, kind))
    }

    #[cold]
    fn not_a_constant_of(&self, ty: Type) -> crate::Error {
        self.expected(&format!("a constant of type {}", self.types().name(ty)))
    }

    fn global(&mut self) -> Result<ConstantKind> {
        if let Some(&intrinsic) = self.symbols.undeclared.get(&self.at) {
            self.skip_token()?;
            return Ok(ConstantKind::Global(intrinsic));
        }
        Ok(ConstantKind::Global(GlobalId(self.symbols.globals.read(&mut self.cursor, b'@')?)))
    }

    fn keyword_constant(&mut self, ty: Type) -> Result<Value> {
        let (start, word) = (self.at, self.word());
        self.advance(word.len());
        let kind = match word {
            b"true" | b"false" if ty == Type::I1 => ConstantKind::Bits((word == b"true").into()),
            b"null" if ty.is_pointer() => ConstantKind::Zero,
            b"none" if ty == Type::TOKEN => ConstantKind::Zero,
            b"undef" | b"poison" => ConstantKind::Undef,
            b"zeroinitializer" if ty.is_int() || ty.is_float() => self.scalar(ty, 0)?,
            b"zeroinitializer" => ConstantKind::Zero,
            b"dso_local_equivalent" | b"no_cfi" if ty.is_pointer() => self.global()?,
            b"splat" if ty.is_vector() => self.nested(|parser| parser.splat(ty))?,
            b"blockaddress" if ty.is_pointer() => {
                let (function, label, _) = self.symbols.block_address(&mut self.cursor)?;
                let label = self.symbols.label_indices.get(&(function, label));
                let label = *label.ok_or_else(|| error_at(start, "this `blockaddress` is malformed"))?;
                ConstantKind::BlockAddress { function, label }
            }
            b"ptrauth" if ty.is_pointer() => {
                self.skip_arguments()?;
                ConstantKind::Unsupported(&"ptrauth")
            }
            _ => {
                self.at = start;
                if keywords::operation(word).is_none() {
                    return Err(self.not_a_constant_of(ty));
                }
                let value = self.expression()?;
                let found = self.made(value).ty;
                return if found == ty { Ok(value) } else { Err(self.mismatch(start, "this expression", found, ty)) };
            }
        };
        Ok(self.add_constant(ty, kind))
    }

    /// An integer or a float from its lowest bits.
    fn scalar(&mut self, ty: Type, bits: u128) -> Result<ConstantKind> {
        if ty.bits() <= 64 {
            return Ok(ConstantKind::Bits(bits as u64));
        }
        let words = self.zeroed_words(ty)?;
        self.pool.words[words.range()][..2].copy_from_slice(&[bits as u64, (bits >> 64) as u64]);
        Ok(ConstantKind::Wide(words))
    }

    fn zeroed_words(&mut self, ty: Type) -> Result<Span> {
        let start = self.pool.words.len();
        let end = start + ty.bits().div_ceil(64) as usize;
        if end > MAX_WORDS {
            return Err(self.error("the wide constants take more than 512 MiB"));
        }
        self.pool.words.resize(end, 0);
        Ok(Span::between(start, end))
    }

    fn literal(&mut self, ty: Type) -> Result<ConstantKind> {
        if ty.is_float() {
            let bits = self.float(ty)?;
            self.scalar(ty, bits)
        } else if !ty.is_int() {
            Err(self.not_a_constant_of(ty))
        } else if ty.bits() <= 64 {
            self.narrow_integer(ty.bits()).map(ConstantKind::Bits)
        } else {
            let words = self.zeroed_words(ty)?;
            self.cursor.wide_integer(ty.bits(), &mut self.pool.words[words.range()])?;
            Ok(ConstantKind::Wide(words))
        }
    }

    /// Reads a string into the pool's bytes.
    pub fn pooled_string(&mut self) -> Result<Span> {
        let start = self.pool.bytes.len();
        unescape(self.cursor.raw_string()?, &mut self.pool.bytes);
        Ok(Span::between(start, self.pool.bytes.len()))
    }

    fn text(&mut self, ty: Type) -> Result<ConstantKind> {
        let start = self.at;
        self.at += 1;
        let bytes = self.pooled_string()?;
        let types = self.types();
        if types.compound_kind(ty) != Some(CompoundKind::Array { len: bytes.len.into() })
            || types.members(ty) != [Type::I8]
        {
            let message = format!("this string has type [{} x i8], but {} is expected", bytes.len, types.name(ty));
            return Err(error_at(start, message));
        }
        let all_zero = self.pool.bytes[bytes.range()].iter().all(|&byte| byte == 0);
        Ok(if all_zero { ConstantKind::Zero } else { ConstantKind::Data(bytes) })
    }

    /// A type, which must be `wanted`, and a constant.
    fn member(&mut self, wanted: Type) -> Result<Value> {
        let start = self.at;
        match self.any_type()? {
            found if found == wanted => self.constant(wanted),
            found => Err(self.mismatch(start, "this member", found, wanted)),
        }
    }

    fn is_zero(&self, constant: &Constant) -> bool {
        match constant.kind {
            ConstantKind::Wide(words) => self.pool.words[words.range()].iter().all(|&word| word == 0),
            kind => matches!(kind, ConstantKind::Zero | ConstantKind::Bits(0)),
        }
    }

    fn splat(&mut self, ty: Type) -> Result<ConstantKind> {
        self.expect(b'(')?;
        let lane = self.member(ty.element())?;
        self.expect(b')')?;
        Ok(match self.made(lane) {
            constant if self.is_zero(&constant) => ConstantKind::Zero,
            Constant { kind: ConstantKind::Undef, .. } => ConstantKind::Undef,
            _ => ConstantKind::Splat(lane),
        })
    }

    fn aggregate(&mut self, ty: Type) -> Result<ConstantKind> {
        let start = self.at;
        let (open, close, element): (&[u8], u8, _) = match self.types().compound_kind(ty) {
            Some(CompoundKind::Array { .. }) => (b"[", b']', Some(self.types().members(ty)[0])),
            Some(CompoundKind::Struct { packed }) => (if packed { b"<{" } else { b"{" }, b'}', None),
            _ if ty.is_vector() => (b"<", b'>', Some(ty.element())),
            _ => return Err(self.not_a_constant_of(ty)),
        };
        open.iter().try_for_each(|&bracket| self.expect(bracket))?;
        let count = if ty.is_vector() { ty.lanes().into() } else { self.types().member_count(ty) };
        let wrong_count = |parser: &Self, offset: usize, amount: &str| {
            error_at(offset, format!("too {amount} members for a constant of type {}", parser.types().name(ty)))
        };
        let (first, first_constant) = (self.stacks.values.len(), self.pool.constants.len());
        let mut index = 0;
        while self.next_item(index == 0, close)? {
            if index == count {
                return Err(wrong_count(self, self.at, "many"));
            }
            let member = self.member(element.unwrap_or_else(|| self.types().members(ty)[index as usize]))?;
            self.stacks.values.push(member);
            index += 1;
        }
        if index < count {
            return Err(wrong_count(self, start, "few"));
        }
        if open == b"<{" {
            self.expect(b'>')?;
        }
        let Some(kind) = self.compact(first, element) else {
            return Ok(ConstantKind::Aggregate(self.take_operands(first)));
        };
        self.stacks.values.truncate(first);
        self.pool.constants.truncate(first_constant);
        Ok(kind)
    }

    /// A form of the members on the stack that does not refer to them one by one.
    fn compact(&mut self, first: usize, element: Option<Type>) -> Option<ConstantKind> {
        let members = self.stacks.values[first..].iter().map(|&value| &self.pool.constants[pool_index(value)]);
        if members.clone().all(|member| self.is_zero(member)) {
            return Some(ConstantKind::Zero);
        }
        if members.clone().all(|member| member.kind == ConstantKind::Undef) {
            return Some(ConstantKind::Undef);
        }
        if !members.clone().all(|member| matches!(member.kind, ConstantKind::Bits(_))) {
            return None;
        }
        let width = element.map(Type::bits).filter(|bits| matches!(bits, 8 | 16 | 32 | 64))? as usize / 8;
        let start = self.pool.bytes.len();
        for member in members {
            if let ConstantKind::Bits(bits) = member.kind {
                self.pool.bytes.extend_from_slice(&bits.to_le_bytes()[..width]);
            }
        }
        Some(ConstantKind::Data(Span::between(start, self.pool.bytes.len())))
    }

    fn take_operands(&mut self, first: usize) -> Span {
        let start = self.pool.operands.len();
        self.pool.operands.extend(self.stacks.values.drain(first..));
        Span::between(start, self.pool.operands.len())
    }

    /// A constant expression, which says its own type.
    pub fn expression(&mut self) -> Result<Value> {
        self.nested(|parser| {
            let position = parser.position();
            let mut op = parser.keyword("a constant expression", keywords::operation)?;
            let flags = parser.modifiers(&mut op)?;
            if parser.eat_word(b"inrange") {
                parser.skip_arguments()?;
            }
            parser.expect(b'(')?;
            if let Op::GetElementPtr { source } = &mut op {
                *source = parser.any_type()?;
                parser.expect(b',')?;
            }
            let first = parser.stacks.values.len();
            loop {
                parser.eat_word(b"inrange");
                let operand = parser.typed_constant()?;
                parser.stacks.values.push(operand);
                if !parser.eat(b',') {
                    break;
                }
            }
            let ty = parser.expression_type(op, first, position)?;
            parser.expect(b')')?;
            // What is left of a cast between typed pointers.
            if op == Op::Bitcast
                && let [operand] = parser.stacks.values[first..]
                && parser.made(operand).ty == ty
            {
                parser.stacks.values.truncate(first);
                return Ok(operand);
            }
            let operands = parser.take_operands(first);
            parser.pool.expressions.push(Inst { op, flags, ty, operands, position });
            Ok(parser.add_constant(ty, ConstantKind::Expression(parser.pool.expressions.len() as u32 - 1)))
        })
    }

    /// The verifier checks the operands against the type found here.
    fn expression_type(&mut self, op: Op, first: usize, position: Position) -> Result<Type> {
        if keywords::is_cast(op) {
            self.expect_word(b"to")?;
            return self.value_type();
        }
        let operands = &self.stacks.values[first..];
        let (head, last) = (self.made(operands[0]).ty, self.made(operands[operands.len() - 1]).ty);
        Ok(match op {
            Op::ICmp(_) | Op::FCmp(_) => head.with_element(Type::I1),
            Op::Select => last,
            Op::ExtractElement => head.element(),
            Op::ShuffleVector => vector_of(head.element(), last, position)?,
            Op::GetElementPtr { .. } => {
                operands.iter().try_fold(head, |ty, &index| vector_of(ty, self.made(index).ty, position))?
            }
            Op::FNeg | Op::InsertElement => head,
            _ if keywords::is_binary(op) => head,
            _ => return Err(error_at(position.0 as usize, "this operation cannot be a constant expression")),
        })
    }

    /// What follows `asm`.
    pub fn inline_asm(&mut self, ty: Type) -> Result<Value> {
        let side_effects = self.eat_word(b"sideeffect");
        let align_stack = self.eat_word(b"alignstack");
        self.eat_word(b"inteldialect");
        let can_unwind = self.eat_word(b"unwind");
        let text = self.pooled_string()?;
        self.expect(b',')?;
        let constraints = self.pooled_string()?;
        self.pool.inline_asm.push(InlineAsm { text, constraints, side_effects, align_stack, can_unwind });
        Ok(self.add_constant(ty, ConstantKind::InlineAsm(self.pool.inline_asm.len() as u32 - 1)))
    }
}

/// A scalar `ty` takes the length of `shape`, if that is a vector.
#[inline]
pub(super) fn vector_of(ty: Type, shape: Type, position: Position) -> Result<Type> {
    if ty.is_vector() || !shape.is_vector() {
        return Ok(ty);
    }
    Type::checked_vector(ty, shape.lanes().into()).map_err(|error| error.at(position))
}

fn pool_index(value: Value) -> usize {
    match value.kind() {
        ValueKind::BodyConstant(index) | ValueKind::ModuleConstant(index) => index,
        ValueKind::Local(_) | ValueKind::Block(_) => unreachable!("only constants are on the stack"),
    }
}
