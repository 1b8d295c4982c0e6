//! Extensions, truncations and bit casts.

use smallvec::smallvec;
use tercet_ir::{Op, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Reg, ops};

use super::{Parts, Translator, unsupported};

/// What the bits above a value become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extend {
    Any,
    Zero,
    Sign,
}

impl Translator<'_> {
    /// Extends a value of `bits` bits, or each such lane, to the width of its register.
    #[inline]
    pub fn extend_within(&mut self, reg: Reg, bits: u32, extend: Extend) -> Reg {
        if extend == Extend::Any || bits == self.f.ty(reg).element_bits() {
            reg
        } else {
            self.extend_narrow(reg, bits, extend)
        }
    }

    fn extend_narrow(&mut self, reg: Reg, bits: u32, extend: Extend) -> Reg {
        let (ty, (opcode, inst)) = (self.f.ty(reg), self.f.producer(reg));
        if ty.is_vector()
            && let Some(extended) =
                self.extend_again(reg, bits, extend).or_else(|| self.extended_constant(reg, bits, extend))
        {
            return extended;
        }
        let (mask, spare) = ((u64::MAX >> (64 - bits)) as i64, i64::from(ty.element_bits() - bits));
        match (extend, self.f.constant_value(reg)) {
            (Extend::Zero, Some(value)) => self.f.constant(ty, value & mask),
            (_, Some(value)) => self.f.constant(ty, value << (64 - bits) >> (64 - bits)),
            (Extend::Zero, None) => match self.f.memory(inst) {
                Some(memory) if opcode == G_LOAD && ty.is_int() && memory.bytes * 8 <= bits => reg,
                _ => self.f.binary_with(G_AND, reg, mask),
            },
            _ if ty.is_vector() => {
                let raised = self.f.binary_with(G_SHL, reg, spare);
                self.f.binary_with(G_ASHR, raised, spare)
            }
            _ => self.f.build(G_SEXT_INREG, ty, ops![reg, bits]),
        }
    }

    fn extended_constant(&mut self, reg: Reg, bits: u32, extend: Extend) -> Option<Reg> {
        let (pattern, ty) = (self.f.pattern_value(reg)?, self.f.ty(reg));
        let lane = |at: u32| {
            let raised = pattern >> at << (128 - bits);
            let extended =
                if extend == Extend::Sign { (raised as i128 >> (128 - bits)) as u128 } else { raised >> (128 - bits) };
            (extended & u128::MAX >> (128 - ty.element_bits())) << at
        };
        Some(self.f.bit_pattern(ty, (0..ty.bits()).step_by(ty.element_bits() as usize).map(lane).sum()))
    }

    /// Extends a scalar to the width of its registers.
    pub(super) fn extend_top(&mut self, parts: &[Reg], bits: u32, extend: Extend) -> Parts {
        let (mut parts, top) = (Parts::from_slice(parts), parts.len() - 1);
        parts[top] = self.extend_within(parts[top], bits - 64 * top as u32, extend);
        parts
    }

    /// Extends or truncates a scalar integer.
    pub fn resize(&mut self, parts: &[Reg], from: u32, to: u32, extend: Extend) -> Parts {
        if from <= 64 && to <= 64 {
            return smallvec![self.resize_register(parts[0], from, to, extend)];
        }
        let count = to.div_ceil(64) as usize;
        if to <= from {
            return if count == 1 {
                smallvec![self.resize_register(parts[0], 64, to, extend)]
            } else {
                Parts::from_slice(&parts[..count])
            };
        }
        let mut words: Parts = if from < 64 {
            smallvec![self.resize_register(parts[0], from, 64, extend)]
        } else {
            self.extend_top(parts, from, extend)
        };
        if words.len() < count {
            let top = words[words.len() - 1];
            let fill = if extend == Extend::Sign {
                self.f.binary_with(G_ASHR, top, 63)
            } else {
                self.f.constant(Type::I64, 0)
            };
            words.resize(count, fill);
        }
        words
    }

    #[inline]
    pub fn resize_register(&mut self, mut reg: Reg, from: u32, to: u32, extend: Extend) -> Reg {
        let (old, new) = (self.f.ty(reg), self.container(to));
        if to > from {
            reg = self.extend_within(reg, from, extend);
        }
        if old == new {
            return reg;
        }
        let opcode = match extend {
            _ if new.bits() < old.bits() => G_TRUNC,
            Extend::Sign => G_SEXT,
            Extend::Any if old != Type::I1 => G_ANYEXT,
            _ => G_ZEXT,
        };
        match self.f.constant_value(reg) {
            Some(value) if opcode == G_ZEXT => self.f.constant(new, value & (u64::MAX >> (64 - old.bits())) as i64),
            Some(value) => self.f.constant(new, if old == Type::I1 { -value } else { value }),
            None => self.f.convert(opcode, new, reg),
        }
    }

    /// Any cast. The types have pointers as integers.
    pub(super) fn cast(&mut self, op: Op, from: Type, to: Type, source: Parts) -> Result<Parts> {
        self.shape(to)?;
        let extend = if op == Op::SExt { Extend::Sign } else { Extend::Zero };
        match op {
            Op::Bitcast => self.bitcast(from, to, source),
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr | Op::AddrSpaceCast => {
                if from.is_vector() {
                    return self.resize_lanes(from, to, source, extend);
                }
                Ok(self.resize(&source, from.bits(), to.bits(), extend))
            }
            _ if from.is_vector() => self.convert_lanes(op, from, to, source),
            _ => self.convert(op, from, to, &source),
        }
    }

    /// An address as it is in another address space.
    pub fn cast_space(&mut self, address: Reg, from: u32, to: u32) -> Reg {
        if from == to || !self.target.converts_addresses() {
            return address;
        }
        self.f.build(G_ADDRSPACE_CAST, self.without_pointers(Type::pointer(to)), ops![address, from, to])
    }

    pub(super) fn cast_addresses(&mut self, to: Type, source: Value) -> Result<Parts> {
        let spaces = [self.scope.type_of(source).address_space(), to.address_space()];
        if let Some(space) = spaces.into_iter().find(|&space| !(self.rules.has_space)(space)) {
            return unsupported(format_args!("address space {space}"));
        }
        Ok(self.parts(source)?.into_iter().map(|address| self.cast_space(address, spaces[0], spaces[1])).collect())
    }

    /// Whether a value's registers hold just its bits, in the order of memory.
    pub(super) fn is_exact(&self, ty: Type) -> Result<bool> {
        let (part, count) = self.shape(ty)?;
        Ok(part.bits() * count == ty.bits()
            && (!part.is_vector() || part.element() == ty.element())
            && part != Type::I1)
    }

    pub(super) fn bitcast(&mut self, from: Type, to: Type, source: Parts) -> Result<Parts> {
        let (part, count) = self.shape(to)?;
        if from == to {
            return Ok(source);
        }
        if source.len() == count as usize && self.is_exact(from)? && self.is_exact(to)? {
            return Ok(source.into_iter().map(|reg| self.reinterpret(part, reg)).collect());
        }
        if let Some(parts) = self.bitcast_lanes(from, to, &source)? {
            return Ok(parts);
        }
        self.shape(Type::int(from.bits()))?;
        let bits = self.pack(from, &source)?;
        self.unpack(to, bits)
    }

    /// The same bits in a register of another type.
    pub fn reinterpret(&mut self, ty: Type, mut reg: Reg) -> Reg {
        if let Some(earlier) =
            self.f.produced_by(reg, G_BITCAST).filter(|_| self.f.ty(reg) != ty && self.target.simd().is_some())
        {
            reg = self.f.reg(earlier, 1);
        }
        let known = self
            .f
            .pattern_value(reg)
            .or_else(|| Some(self.f.constant_value(reg)? as u128 & u128::MAX >> (128 - ty.bits())));
        match known {
            _ if self.f.ty(reg) == ty => reg,
            Some(bits) => self.f.bit_pattern(ty, bits),
            None => self.f.convert(G_BITCAST, ty, reg),
        }
    }

    /// The bits of a scalar or a vector, as an integer.
    pub fn pack(&mut self, ty: Type, parts: &[Reg]) -> Result<Parts> {
        let part = self.f.ty(parts[0]);
        if ty.is_int() {
            return Ok(Parts::from_slice(parts));
        }
        if !ty.is_vector() || self.is_exact(ty)? && part.bits() >= 64 {
            return Ok(parts.iter().flat_map(|&reg| self.register_bits_of(reg)).collect());
        }
        if let Some(bits) = self.pack_lanes(ty, parts)? {
            return Ok(bits);
        }
        let (lane_bits, bits) = (ty.element_bits(), ty.bits());
        let mut packed = self.scalar_constant(Type::int(bits), &[])?;
        for index in 0..ty.lanes() {
            let lane = self.lane(ty, parts, index)?;
            let lane = self.pack(ty.element(), &lane)?;
            let (lane, offset) =
                (self.resize(&lane, lane_bits, bits, Extend::Zero), self.small(&packed, (index * lane_bits).into()));
            let placed = self.integer(G_SHL, bits, &lane, &offset)?;
            packed = if index == 0 { lane } else { self.integer(G_OR, bits, &packed, &placed)? };
        }
        Ok(packed)
    }

    /// The bits of one register, as an integer.
    pub(super) fn register_bits_of(&mut self, reg: Reg) -> Parts {
        let bits = self.f.ty(reg).bits();
        let (lanes, count) = match bits {
            128 => (Type::vector(Type::I64, 2), 2),
            _ if self.container(bits).bits() == bits => return smallvec![self.reinterpret(Type::int(bits), reg)],
            _ => return smallvec![self.f.convert(G_BITCAST_NARROW, self.container(bits), reg)],
        };
        let vector = self.reinterpret(lanes, reg);
        (0..count).map(|lane: u32| self.f.build(G_EXTRACT_VECTOR_ELT, Type::I64, ops![vector, lane])).collect()
    }

    /// The scalar or vector with the bits of an integer.
    pub fn unpack(&mut self, ty: Type, bits: Parts) -> Result<Parts> {
        let part = self.shape(ty)?.0;
        if ty.is_int() {
            return Ok(bits);
        }
        if !ty.is_vector() || self.is_exact(ty)? && part.bits() >= 64 {
            return Ok(bits
                .chunks(part.bits().div_ceil(64) as usize)
                .map(|words| self.register_from(part, words))
                .collect());
        }
        if let Some(parts) = self.unpack_lanes(ty, &bits)? {
            return Ok(parts);
        }
        let lanes = (0..ty.lanes()).map(|index| {
            let offset = self.small(&bits, (index * ty.element_bits()).into());
            let shifted = if index == 0 { bits.clone() } else { self.integer(G_LSHR, ty.bits(), &bits, &offset)? };
            let lane = self.resize(&shifted, ty.bits(), ty.element_bits(), Extend::Any);
            self.unpack(ty.element(), lane)
        });
        let lanes = lanes.collect::<Result<Vec<_>>>()?;
        self.build_vector(ty, &lanes)
    }

    pub(super) fn register_from(&mut self, ty: Type, words: &[Reg]) -> Reg {
        let &[low, high] = words else {
            let exact = self.f.ty(words[0]).bits() == ty.bits();
            return if exact { self.reinterpret(ty, words[0]) } else { self.f.convert(G_BITCAST_NARROW, ty, words[0]) };
        };
        let lanes = Type::vector(Type::I64, 2);
        let first = self.f.convert(G_SPLAT_VECTOR, lanes, low);
        let both = self.f.build(G_INSERT_VECTOR_ELT, lanes, ops![first, high, 1]);
        self.reinterpret(ty, both)
    }
}
