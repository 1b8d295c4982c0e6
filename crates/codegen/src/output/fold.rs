//! Folds a constant expression to what a linker can compute: an address, less another, plus a number.

use rustc_hash::FxHashMap;
use tercet_ir::{CompoundKind, Constant, ConstantKind, Error, Inst, Module, Op, Result, Type, Value, ValueKind};
use tercet_object::Target;

/// `plus - minus + number`. The number is cut to the width of the constant's type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Folded {
    pub plus: Option<Target>,
    pub minus: Option<Target>,
    pub number: u128,
    /// The address space that `plus` is taken in.
    pub space: u32,
}

impl Folded {
    fn number(number: u128) -> Self {
        Self { number, ..Self::default() }
    }

    fn address(target: Target, ty: Type) -> Self {
        Self { plus: Some(target), space: ty.address_space(), ..Self::default() }
    }

    pub fn as_number(self) -> Result<u128> {
        if self.plus.or(self.minus).is_some() {
            Err(unsupported("this arithmetic on an address"))
        } else {
            Ok(self.number)
        }
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, number: self.number.wrapping_neg(), ..self }
    }

    fn sum(mut self, mut other: Self) -> Result<Self> {
        if self.plus == other.minus {
            (self.plus, other.minus) = (None, None);
        }
        if self.minus == other.plus {
            (self.minus, other.plus) = (None, None);
        }
        if self.plus.and(other.plus).or(self.minus.and(other.minus)).is_some() {
            return Err(unsupported("a sum of two addresses"));
        }
        let number = self.number.wrapping_add(other.number);
        let space = if self.plus.is_some() { self.space } else { other.space };
        Ok(Self { plus: self.plus.or(other.plus), minus: self.minus.or(other.minus), number, space })
    }
}

#[cold]
pub fn unsupported(what: &str) -> Error {
    Error::new(format!("{what} is not supported in an initializer"))
}

pub fn sign_extend(number: u128, bits: u32) -> i128 {
    (number << (128 - bits)) as i128 >> (128 - bits)
}

pub struct Folder<'m> {
    module: &'m Module<'m>,
    /// Expressions may share operands, so folding each anew could take exponential time.
    known: FxHashMap<(u32, u32), Folded>,
}

impl<'m> Folder<'m> {
    pub fn new(module: &'m Module<'m>) -> Self {
        Self { module, known: FxHashMap::default() }
    }

    pub fn constant(&self, value: Value) -> &'m Constant {
        let ValueKind::ModuleConstant(index) = value.kind() else {
            unreachable!("the verifier allows only the module's constants in globals")
        };
        &self.module.constants.constants[index]
    }

    /// The width of a scalar or a lane, if it is narrow enough to fold.
    pub fn lane_bits(&self, ty: Type) -> Result<u32> {
        let bits = self.module.layout.bits(ty.element()).filter(|&bits| bits <= 128);
        bits.map(|bits| bits as u32)
            .ok_or_else(|| unsupported(&format!("an expression of type {}", self.module.types().name(ty))))
    }

    /// Folds a scalar, or one lane of a vector.
    pub fn fold(&mut self, value: Value, lane: u32) -> Result<Folded> {
        let (pool, &Constant { ty, kind }) = (&self.module.constants, self.constant(value));
        let (bits, lane) = (self.lane_bits(ty)?, if ty.is_vector() { lane } else { 0 });
        Ok(match kind {
            ConstantKind::Bits(bits) => Folded::number(bits.into()),
            ConstantKind::Wide(words) => {
                Folded::number(pool.words[words.range()].iter().rfold(0, |high, &word| high << 64 | u128::from(word)))
            }
            ConstantKind::Zero | ConstantKind::Undef => Folded::default(),
            ConstantKind::Global(global) => Folded::address(Target::Symbol(global.0), ty),
            ConstantKind::BlockAddress { function, .. } if !self.module.global(function).is_defined() => {
                return Err(unsupported("the address of a block in an available_externally function"));
            }
            ConstantKind::BlockAddress { function, label } => {
                Folded::address(Target::Label { function: function.0, label }, ty)
            }
            ConstantKind::Aggregate(lanes) => self.fold(pool.operands[lanes.range()][lane as usize], 0)?,
            ConstantKind::Splat(scalar) => self.fold(scalar, 0)?,
            ConstantKind::Data(bytes) => {
                let bytes = &pool.bytes[bytes.range()][(lane * bits / 8) as usize..][..bits as usize / 8];
                Folded::number(bytes.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte)))
            }
            ConstantKind::Expression(index) => match self.known.get(&(index, lane)) {
                Some(&known) => known,
                None => {
                    let mut folded = self.expression(&pool.expressions[index as usize], lane, bits)?;
                    folded.number &= u128::MAX >> (128 - bits);
                    self.known.insert((index, lane), folded);
                    folded
                }
            },
            ConstantKind::Unsupported(what) => return Err(unsupported(what)),
            ConstantKind::InlineAsm(_) | ConstantKind::Metadata(_) => return Err(unsupported("asm or metadata")),
        })
    }

    fn expression(&mut self, inst: &Inst, lane: u32, bits: u32) -> Result<Folded> {
        let operands = &self.module.constants.operands[inst.operands.range()];
        let unknown = || unsupported(&format!("the operation {:?}", inst.op).to_lowercase());
        let &[first, ref others @ ..] = operands else { return Err(unknown()) };
        let from = self.constant(first).ty;
        if from.is_vector() && from.lanes() != inst.ty.lanes()
            || inst.op == Op::Bitcast && from.lanes() != inst.ty.lanes()
        {
            return Err(unsupported("an expression that changes a vector's shape"));
        }
        let (left, from_bits) = (self.fold(first, lane)?, self.lane_bits(from)?);
        match (inst.op, others) {
            (Op::GetElementPtr { source }, _) => left.sum(self.offset(source, others, lane)?),
            (Op::AddrSpaceCast, _) if from_bits != bits => Err(unsupported("an addrspacecast between widths")),
            (Op::AddrSpaceCast, _) => Ok(Folded { space: inst.ty.address_space(), ..left }),
            (Op::Trunc | Op::ZExt | Op::PtrToInt | Op::IntToPtr | Op::Bitcast, _) => {
                // A linker can cut an address short, but cannot widen what was cut.
                let is_whole_address = from.element().is_pointer() && left.minus.is_none();
                if bits <= from_bits || is_whole_address { Ok(left) } else { left.as_number().map(Folded::number) }
            }
            (Op::SExt, _) => Ok(Folded::number(sign_extend(left.as_number()?, from_bits) as u128)),
            (Op::Add, &[right]) if bits <= 64 => left.sum(self.fold(right, lane)?),
            (Op::Sub, &[right]) if bits <= 64 => left.sum(self.fold(right, lane)?.negated()),
            (op, &[right]) => {
                let (left, right) = (left.as_number()?, self.fold(right, lane)?.as_number()?);
                let amount = right.min(127) as u32;
                Ok(Folded::number(match op {
                    Op::Add => left.wrapping_add(right),
                    Op::Sub => left.wrapping_sub(right),
                    Op::Mul => left.wrapping_mul(right),
                    Op::And => left & right,
                    Op::Or => left | right,
                    Op::Xor => left ^ right,
                    Op::Shl => left << amount,
                    Op::LShr => left >> amount,
                    Op::AShr => (sign_extend(left, bits) >> amount) as u128,
                    _ => return Err(unknown()),
                }))
            }
            _ => Err(unknown()),
        }
    }

    /// The bytes that the indices of a `getelementptr` add.
    fn offset(&mut self, mut ty: Type, indices: &[Value], lane: u32) -> Result<Folded> {
        let types = self.module.types();
        let mut total = Folded::default();
        for (position, &index) in indices.iter().enumerate() {
            let (mut term, bits) = (self.fold(index, lane)?, self.lane_bits(self.constant(index).ty)?);
            if position > 0 && matches!(types.compound_kind(ty), Some(CompoundKind::Struct { .. })) {
                let field = types.member(ty, term.as_number()? as u64).ok_or_else(|| unsupported("a missing field"))?;
                (ty, term) = (field.0, Folded::number(field.1.into()));
            } else {
                if position > 0 {
                    ty = types.members(ty).first().copied().unwrap_or(ty.element());
                }
                let stride = types.size(ty).ok_or_else(|| unsupported("an index into a type of no fixed size"))?;
                if stride != 1 || bits != 64 {
                    term = Folded::number((sign_extend(term.as_number()?, bits) as u128).wrapping_mul(stride.into()));
                }
            }
            total = total.sum(term)?;
        }
        Ok(total)
    }
}
