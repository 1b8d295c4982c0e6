//! A block of constants, of the module or of one function.
//!
//! A constant may use one that comes after it. So operands are first kept as value numbers, and linked and checked
//! for cycles when the block ends.

use super::check_growth;
use super::codes::{self, constant as code, unknown};
use super::stream::{Block, Fields, Record, Stream, bytes_of, locate, signed};
use super::types::{TypeEntry, TypeList, refuse_scalable};
use super::values::{Slot, Values};
use crate::{
    CompoundKind, Constant, ConstantKind, ConstantPool, Error, Flags, GlobalId, InlineAsm, Inst, Op, Position, Result,
    Span, Type, TypeKind, Types, Value, ValueKind,
};

/// The module's constants, as a function's constants see them.
#[derive(Clone, Copy)]
pub struct Outer<'r> {
    pub pool: &'r ConstantPool,
    pub slots: &'r [Slot],
    pub depths: &'r [u16],
}

pub struct ConstantReader<'r> {
    pub stream: &'r Stream<'r>,
    pub types: Types<'r>,
    pub type_list: &'r TypeList,
    /// `None` while the module's own constants are read.
    pub outer: Option<Outer<'r>>,
    pub pool: &'r mut ConstantPool,
    pub slots: &'r mut Vec<Slot>,
    /// How deeply each constant of the pool nests; zero, or missing, where that has not been worked out.
    pub depths: &'r mut Vec<u16>,
}

impl ConstantReader<'_> {
    pub fn read(mut self, block: Block, record: &mut Record) -> Result<()> {
        let (first_slot, first_operand) = (self.slots.len(), self.pool.operands.len());
        let mut current = TypeEntry { ty: Type::I32, pointee: Type::VOID };
        self.stream.for_each_record(block, record, |code, fields| {
            let mut fields = Fields(fields);
            if code == code::SET_TYPE {
                current = self.type_list.entry(fields.next()?)?;
            } else {
                let kind = self.decode(code, fields, current.ty)?;
                let value = self.add(current.ty, kind);
                self.slots.push(Slot { value, ty: current.ty, pointee: current.pointee });
            }
            Ok(())
        })?;
        if self.pool.operands.len() > first_operand {
            self.link(first_slot, first_operand).map_err(|error| locate(error, block.start))?;
        }
        Ok(())
    }

    #[inline]
    fn add(&mut self, ty: Type, kind: ConstantKind) -> Value {
        let index = self.pool.constants.len();
        self.pool.constants.push(Constant { ty, kind });
        if self.outer.is_some() { Value::body_constant(index) } else { Value::module_constant(index) }
    }

    fn values(&self) -> Values<'_> {
        Values { outer: self.outer.map_or(&[], |outer| outer.slots), inner: self.slots }
    }

    #[inline]
    fn decode(&mut self, code: u32, mut fields: Fields<'_>, ty: Type) -> Result<ConstantKind> {
        Ok(match code {
            code::INTEGER if ty.is_int() && ty.bits() <= 64 => {
                ConstantKind::Bits(signed(fields.next()?) as u64 & u64::MAX >> (64 - ty.bits()))
            }
            code::INTEGER | code::WIDE_INTEGER | code::FLOAT => self.number(code, fields, ty)?,
            code::NULL | code::UNDEF | code::POISON if matches!(ty, Type::VOID | Type::LABEL | Type::METADATA) => {
                return Err(self.mismatch(ty));
            }
            code::NULL if ty.is_int() || ty.is_float() => self.scalar(ty, std::iter::repeat(0))?,
            code::NULL => ConstantKind::Zero,
            code::UNDEF | code::POISON => ConstantKind::Undef,
            code::AGGREGATE => {
                if fields.0.len() as u64 != if ty.is_vector() { ty.lanes().into() } else { self.types.member_count(ty) }
                {
                    return Err(self.mismatch(ty));
                }
                ConstantKind::Aggregate(self.operands(fields.0.iter().copied()))
            }
            code::STRING | code::C_STRING | code::DATA => self.data(fields.0, code == code::C_STRING, ty)?,
            code::BLOCK_ADDRESS => {
                let (_, function, block) = (fields.next()?, fields.next()?, fields.next()?);
                let label = u32::try_from(block).map_err(|_| unknown("block number", block))?;
                ConstantKind::BlockAddress { function: self.global(function)?, label }
            }
            code::DSO_LOCAL_EQUIVALENT | code::NO_CFI => ConstantKind::Global(self.global(fields.take(2)?[1])?),
            code::ASM_1 | code::ASM_2 | code::ASM_3 | code::ASM => self.inline_asm(code, fields)?,
            code::PTRAUTH | code::PTRAUTH_2 => ConstantKind::Unsupported(&"ptrauth"),
            _ => self.expression(code, fields, refuse_scalable(self.types, ty)?)?,
        })
    }

    #[cold]
    fn mismatch(&self, ty: Type) -> Error {
        Error::new(format!("a constant does not fit its type, {}", self.types.name(ty)))
    }

    fn global(&self, id: u64) -> Result<GlobalId> {
        let pool = self.outer.map_or(&*self.pool, |outer| outer.pool);
        if let ValueKind::ModuleConstant(index) = self.values().get(id)?.value.kind()
            && let ConstantKind::Global(global) = pool.constants[index].kind
        {
            return Ok(global);
        }
        Err(Error::new(format!("value number {id} is not a global")))
    }

    /// An integer or a float. One that has a vector type stands in every lane.
    fn number(&mut self, code: u32, mut fields: Fields<'_>, ty: Type) -> Result<ConstantKind> {
        let lane = refuse_scalable(self.types, ty)?.element();
        let zeros = std::iter::repeat(0);
        let kind = match (code, lane.kind()) {
            (code::INTEGER, TypeKind::Int) => {
                let value = signed(fields.next()?);
                self.scalar(lane, std::iter::once(value as u64).chain(std::iter::repeat((value >> 63) as u64)))?
            }
            (code::WIDE_INTEGER, TypeKind::Int) => {
                self.scalar(lane, fields.0.iter().map(|&word| signed(word) as u64).chain(zeros))?
            }
            (code::FLOAT, TypeKind::X86Fp80) => {
                let (high, low) = (fields.next()?, fields.next()?);
                self.scalar(lane, [high << 16 | low & 0xffff, high >> 48].into_iter())?
            }
            (code::FLOAT, _) if lane.is_float() => self.scalar(lane, fields.0.iter().copied().chain(zeros))?,
            _ => return Err(self.mismatch(ty)),
        };
        Ok(if lane == ty { kind } else { ConstantKind::Splat(self.add(lane, kind)) })
    }

    /// Cuts `words`, which are enough, to the width of `ty`.
    #[inline]
    fn scalar(&mut self, ty: Type, mut words: impl Iterator<Item = u64>) -> Result<ConstantKind> {
        let top_mask = u64::MAX >> (ty.bits().wrapping_neg() % 64);
        if ty.bits() <= 64 {
            return Ok(ConstantKind::Bits(words.next().unwrap_or(0) & top_mask));
        }
        let start = self.pool.words.len();
        let end = start + ty.bits().div_ceil(64) as usize;
        check_growth(end, self.stream.bytes)?;
        self.pool.words.extend(words.take(end - start));
        self.pool.words[end - 1] &= top_mask;
        Ok(ConstantKind::Wide(Span::between(start, end)))
    }

    fn data(&mut self, items: &[u64], add_zero: bool, ty: Type) -> Result<ConstantKind> {
        let (item, count) = match self.types.compound_kind(ty) {
            Some(CompoundKind::Array { len }) => (self.types.members(ty)[0], len),
            None if ty.is_vector() => (ty.element(), ty.lanes().into()),
            _ => return Err(self.mismatch(ty)),
        };
        let is_number = item.is_int() || item.is_float();
        if !is_number || !matches!(item.bits(), 8 | 16 | 32 | 64) || items.len() as u64 + u64::from(add_zero) != count {
            return Err(self.mismatch(ty));
        }
        let (bytes, size) = (&mut self.pool.bytes, item.bits() as usize / 8);
        let start = bytes.len();
        if size == 1 {
            bytes.extend(bytes_of(items));
        } else {
            items.iter().for_each(|item| bytes.extend_from_slice(&item.to_le_bytes()[..size]));
        }
        bytes.resize(start + count as usize * size, 0);
        check_growth(bytes.len(), self.stream.bytes)?;
        Ok(ConstantKind::Data(Span::between(start, bytes.len())))
    }

    fn inline_asm(&mut self, code: u32, mut fields: Fields<'_>) -> Result<ConstantKind> {
        if code == code::ASM {
            // The signature, which each call repeats.
            fields.next()?;
        }
        let bits = fields.next()?;
        let mut string = || -> Result<Span> {
            let (length, start) = (fields.next()?, self.pool.bytes.len());
            self.pool.bytes.extend(bytes_of(fields.take(length)?));
            Ok(Span::between(start, self.pool.bytes.len()))
        };
        let (text, constraints) = (string()?, string()?);
        let (side_effects, align_stack, can_unwind) = (bits & 1 != 0, bits & 2 != 0, bits & 8 != 0);
        self.pool.inline_asm.push(InlineAsm { text, constraints, side_effects, align_stack, can_unwind });
        Ok(ConstantKind::InlineAsm(self.pool.inline_asm.len() as u32 - 1))
    }

    /// Keeps value numbers until [`Self::link`] looks them up.
    fn operands(&mut self, ids: impl IntoIterator<Item = u64>) -> Span {
        let start = self.pool.operands.len();
        self.pool.operands.extend(ids.into_iter().map(|id| Value(id.min(u32::MAX.into()) as u32)));
        Span::between(start, self.pool.operands.len())
    }

    fn expression(&mut self, code: u32, fields: Fields<'_>, ty: Type) -> Result<ConstantKind> {
        let plain = |op: Op| (op, Flags::empty());
        let ((op, flags), operands) = match (code, fields.0) {
            (code::UNARY, &[0, value]) => (plain(Op::FNeg), self.operands([value])),
            (code::BINARY, &[opcode, left, right, ref flags @ ..]) => {
                (codes::binary(opcode, Fields(flags).or_zero(), ty)?, self.operands([left, right]))
            }
            (code::CAST, &[opcode, _, value]) => (codes::cast(opcode, 0)?, self.operands([value])),
            (code::COMPARE, &[_, left, right, predicate]) => {
                (codes::compare(predicate, 0)?, self.operands([left, right]))
            }
            (code::SELECT, &[condition, yes, no]) => (plain(Op::Select), self.operands([condition, yes, no])),
            (code::EXTRACT_ELEMENT, &[_, vector, .., lane]) => {
                (plain(Op::ExtractElement), self.operands([vector, lane]))
            }
            (code::INSERT_ELEMENT, &[vector, value, .., lane]) => {
                (plain(Op::InsertElement), self.operands([vector, value, lane]))
            }
            (code::SHUFFLE, &[first, second, mask]) | (code::RESIZING_SHUFFLE, &[_, first, second, mask]) => {
                (plain(Op::ShuffleVector), self.operands([first, second, mask]))
            }
            (code::GEP | code::INRANGE_GEP | code::PLAIN_GEP | code::INBOUNDS_GEP | code::INRANGE_INDEX_GEP, _) => {
                self.gep(code, fields)?
            }
            _ => return Err(unknown("constant record", code)),
        };
        self.pool.expressions.push(Inst { op, flags, ty, operands, position: Position::UNKNOWN });
        Ok(ConstantKind::Expression(self.pool.expressions.len() as u32 - 1))
    }

    fn gep(&mut self, code: u32, mut fields: Fields<'_>) -> Result<((Op, Flags), Span)> {
        let source = if matches!(code, code::PLAIN_GEP | code::INBOUNDS_GEP) && fields.0.len().is_multiple_of(2) {
            self.type_list.entry({ fields }.next()?)?.pointee
        } else {
            self.type_list.get(fields.next()?)?
        };
        let flags = match code {
            code::PLAIN_GEP => 0,
            code::INBOUNDS_GEP => 1,
            code::INRANGE_INDEX_GEP => fields.next()? & 1,
            _ => fields.next()?,
        };
        if code == code::INRANGE_GEP {
            let bits = fields.next()?;
            fields.skip_range(bits)?;
        }
        // Pairs of a type and a value follow, of which the pointer's must be there.
        { fields }.take(2)?;
        let operands = self.operands(fields.0.chunks_exact(2).map(|pair| pair[1]));
        Ok(((Op::GetElementPtr { source }, codes::gep_flags(flags)), operands))
    }

    fn link(&mut self, first_slot: usize, first_operand: usize) -> Result<()> {
        let values = Values { outer: self.outer.map_or(&[], |outer| outer.slots), inner: self.slots };
        for operand in &mut self.pool.operands[first_operand..] {
            *operand = values.get(operand.0.into())?.value;
        }
        self.depths.resize(self.pool.constants.len(), 0);
        for slot in first_slot..self.slots.len() {
            self.depth(self.slots[slot].value, ConstantPool::MAX_DEPTH)?;
        }
        if self.type_list.has_typed_pointers() {
            for index in first_operand..self.pool.operands.len() {
                self.pool.operands[index] = self.without_pointer_casts(self.pool.operands[index]);
            }
            for slot in first_slot..self.slots.len() {
                self.slots[slot].value = self.without_pointer_casts(self.slots[slot].value);
            }
        }
        Ok(())
    }

    /// How deeply a constant nests, which must be at most `room`. A cycle runs out of room.
    fn depth(&mut self, value: Value, room: u32) -> Result<u16> {
        let too_deep =
            || Error::new(format!("a constant holds itself or nests more than {} deep", ConstantPool::MAX_DEPTH));
        let depth = match (value.kind(), self.outer) {
            (ValueKind::Local(_) | ValueKind::Block(_), _) => return Err(Error::new("a constant uses a variable")),
            (ValueKind::ModuleConstant(index), Some(outer)) => outer.depths.get(index).map_or(2, |&depth| depth.max(1)),
            (ValueKind::ModuleConstant(index) | ValueKind::BodyConstant(index), _) => {
                if self.depths[index] == 0 {
                    let (operands, mut depth) = match self.pool.constants[index].kind {
                        ConstantKind::Aggregate(operands) => (operands, 1),
                        ConstantKind::Expression(at) => (self.pool.expressions[at as usize].operands, 1),
                        ConstantKind::Splat(_) => (Span::default(), 2),
                        _ => (Span::default(), 1),
                    };
                    for at in operands.range() {
                        let room = room.checked_sub(1).ok_or_else(too_deep)?;
                        depth = depth.max(1 + self.depth(self.pool.operands[at], room)?);
                    }
                    self.depths[index] = depth;
                }
                self.depths[index]
            }
        };
        if u32::from(depth) > room { Err(too_deep()) } else { Ok(depth) }
    }

    /// Casts between typed pointers change nothing, and would hide which global is called or listed.
    fn without_pointer_casts(&self, mut value: Value) -> Value {
        let find = |value: Value| match (value.kind(), self.outer) {
            (ValueKind::ModuleConstant(index), Some(outer)) => Some((outer.pool.constants[index], outer.pool)),
            (ValueKind::ModuleConstant(index) | ValueKind::BodyConstant(index), _) => {
                Some((self.pool.constants[index], &*self.pool))
            }
            _ => None,
        };
        while let Some((Constant { ty, kind: ConstantKind::Expression(at) }, pool)) = find(value)
            && let Inst { op: Op::Bitcast, operands, .. } = pool.expressions[at as usize]
            && let source = pool.operands[operands.start as usize]
            && find(source).is_some_and(|(constant, _)| constant.ty == ty)
        {
            value = source;
        }
        value
    }
}
