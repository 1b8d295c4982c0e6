//! Casts of vectors: between widths, to and from floats, and to and from their bits.

use smallvec::smallvec;
use tercet_ir::{Flags, FloatPredicate, IntPredicate, Op, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, ops};

use super::{Extend, Parts, Translator};

/// The same shape, with integer lanes.
pub(super) fn as_integers(ty: Type) -> Type {
    ty.with_element(Type::int(ty.element_bits()))
}

impl Translator<'_> {
    /// The half of a vector that starts at this lane.
    pub(super) fn half(&mut self, whole: Reg, first: u32) -> Reg {
        let ty = Type::vector(self.f.ty(whole).element(), self.f.ty(whole).lanes() / 2);
        match (self.f.produced_by(whole, G_CONCAT_VECTORS), self.f.pattern_value(whole)) {
            (Some(joined), _) => self.f.reg(joined, if first == 0 { 1 } else { 2 }),
            (_, Some(bits)) => {
                self.f.bit_pattern(ty, bits >> (first * ty.element_bits()) & u128::MAX >> (128 - ty.bits()))
            }
            _ => self.f.build(G_EXTRACT_SUBVECTOR, ty, ops![whole, first]),
        }
    }

    pub(super) fn joined(&mut self, low: Reg, high: Reg) -> Reg {
        let ty = self.f.ty(low);
        self.f.build(G_CONCAT_VECTORS, Type::vector(ty.element(), ty.lanes() * 2), ops![low, high])
    }

    /// Widens or narrows lanes, a factor of two at a time, until they lie in parts of type `to`.
    pub(super) fn relayout(&mut self, mut parts: Parts, lanes: u32, to: Type, extend: Extend) -> Parts {
        let is_float = to.element().is_float();
        let lane = |bits: u32| match bits {
            _ if bits == to.element_bits() => to.element(),
            _ if is_float => Type::FLOAT,
            _ => Type::int(bits),
        };
        let widen = if is_float {
            G_FPEXT
        } else if extend == Extend::Sign {
            G_SEXT
        } else {
            G_ZEXT
        };
        loop {
            let part = self.f.ty(parts[0]);
            let (bits, full) = (part.element_bits(), part.bits() > 64);
            let needed = |lanes_in_part: u32| lanes.div_ceil(lanes_in_part) as usize;
            parts = if part == to {
                parts.truncate(needed(part.lanes()));
                return parts;
            } else if bits <= to.element_bits() && full {
                let halves =
                    parts.iter().flat_map(|&reg| [(reg, 0), (reg, part.lanes() / 2)]).take(needed(part.lanes() / 2));
                halves.map(|(reg, first)| self.half(reg, first)).collect()
            } else if bits < to.element_bits() {
                parts.iter().map(|&reg| self.f.convert(widen, part.with_element(lane(2 * bits)), reg)).collect()
            } else if full {
                let (narrow, narrower) =
                    (if is_float { G_FPTRUNC } else { G_TRUNC }, part.with_element(lane(bits / 2)));
                parts.iter().map(|&reg| self.f.convert(narrow, narrower, reg)).collect()
            } else {
                parts.chunks(2).map(|pair| self.joined(pair[0], pair[pair.len() - 1])).collect()
            };
        }
    }

    /// Extends lanes of `bits` bits within their register, if they got there by extensions that can be made anew.
    pub(super) fn extend_again(&mut self, reg: Reg, bits: u32, extend: Extend) -> Option<Reg> {
        let whole = self
            .f
            .produced_by(reg, G_EXTRACT_SUBVECTOR)
            .map(|half| (self.f.reg(half, 1), self.f.operand(half, 2).imm()));
        let widened = whole.map_or(reg, |whole| whole.0);
        let (G_ZEXT | G_SEXT, inst) = self.f.producer(widened) else { return None };
        let mut source = self.f.reg(inst, 1);
        match self.f.ty(source).element_bits() {
            own if own < bits => return None,
            own if own > bits => source = self.extend_again(source, bits, extend)?,
            _ => {}
        }
        let widened = self.f.convert(if extend == Extend::Sign { G_SEXT } else { G_ZEXT }, self.f.ty(widened), source);
        Some(whole.map_or(widened, |(_, first)| self.half(widened, first as u32)))
    }

    /// The parts of a mask may have lanes of any width.
    pub(super) fn resize_lanes(&mut self, from: Type, to: Type, source: Parts, extend: Extend) -> Result<Parts> {
        let (from_bits, to_bits) = (from.element_bits(), to.element_bits());
        let native = |part: &Type| self.target.supports(G_TRUNC, *part);
        let (Some(_), Some(part)) = (self.packed(from)?.filter(native), self.packed(to)?.filter(native)) else {
            let source = self.in_usual_layout(from, source)?;
            return self
                .lane_by_lane(to, &[(from, source)], |t, lane| Ok(t.resize(&lane[0].1, from_bits, to_bits, extend)));
        };
        let is_extended = to_bits <= from_bits || from_bits == 1 && extend == Extend::Sign;
        let source = source
            .iter()
            .map(|&reg| if is_extended { reg } else { self.extend_within(reg, from_bits, extend) })
            .collect();
        let parts = self.relayout(source, from.lanes(), part, extend);
        Ok(parts
            .iter()
            .map(|&reg| if to_bits == 1 && from_bits > 1 { self.extend_within(reg, 1, Extend::Sign) } else { reg })
            .collect())
    }

    /// Brings a mask from lanes of any width to those that its type has.
    pub(super) fn in_usual_layout(&mut self, ty: Type, parts: Parts) -> Result<Parts> {
        Ok(match self.packed(ty)? {
            Some(part) => self.relayout(parts, ty.lanes(), part, Extend::Sign),
            None => parts,
        })
    }

    /// A conversion to, from or between vectors of floats.
    pub(super) fn convert_lanes(&mut self, op: Op, from: Type, to: Type, source: Parts) -> Result<Parts> {
        let (opcode, floats) = match op {
            Op::FpToSi => (G_FPTOSI, from),
            Op::FpToUi => (G_FPTOUI, from),
            Op::SiToFp => (G_SITOFP, to),
            Op::UiToFp => (G_UITOFP, to),
            _ => (G_FPEXT, to),
        };
        let converted = match (self.packed(floats)?, self.packed(to)?) {
            _ if self.is_simd(from)? && self.is_simd(to)? => match opcode {
                G_FPEXT => self.resize_float_lanes(from, to, &source)?,
                G_FPTOSI | G_FPTOUI => Some(self.lanes_to_integers(op == Op::FpToSi, false, from, to, &source)?),
                _ => self.lanes_to_floats(opcode, from, to, &source)?,
            },
            (Some(float), Some(part))
                if opcode != G_FPEXT
                    && from.bits() == to.bits()
                    && self.target.supports(opcode, float)
                    && self.is_exact(from)?
                    && self.is_exact(to)? =>
            {
                Some(source.iter().map(|&reg| self.f.convert(opcode, part, reg)).collect())
            }
            _ => None,
        };
        match converted {
            Some(parts) => Ok(parts),
            None => self
                .lane_by_lane(to, &[(from, source)], |t, lane| t.convert(op, from.element(), to.element(), &lane[0].1)),
        }
    }

    fn resize_float_lanes(&mut self, from: Type, to: Type, source: &[Reg]) -> Result<Option<Parts>> {
        let (part, floats, source) = (self.shape(to)?.0, from.with_element(Type::FLOAT), Parts::from_slice(source));
        Ok(Some(match (from.element(), to.element()) {
            _ if from == to => source,
            // Two steps would round twice.
            (Type::DOUBLE, Type::HALF | Type::BFLOAT) => return Ok(None),
            (Type::BFLOAT, _) => {
                let (bits, words) = (self.bitcast(from, as_integers(from), source)?, as_integers(floats));
                let bits = self.resize_lanes(as_integers(from), words, bits, Extend::Zero)?;
                let raised = self.with_number(G_SHL, words, &bits, 16)?;
                let values = self.bitcast(words, floats, raised)?;
                return self.resize_float_lanes(floats, to, &values);
            }
            (_, Type::BFLOAT) if !self.target.supports(G_FPTRUNC, part) => self.round_to_bfloats(from, source)?,
            _ => self.relayout(source, from.lanes(), part, Extend::Any),
        }))
    }

    fn round_to_bfloats(&mut self, floats: Type, source: Parts) -> Result<Parts> {
        let (words, halves) = (as_integers(floats), floats.with_element(Type::I16));
        let is_nan = self.comparison(Op::FCmp(FloatPredicate::UNO), floats, source.clone(), source.clone())?;
        let bits = self.bitcast(floats, words, source)?;
        let upper = self.with_number(G_LSHR, words, &bits, 16)?;
        let (odd, biased) =
            (self.with_number(G_AND, words, &upper, 1)?, self.with_number(G_ADD, words, &bits, 0x7fff)?);
        let (rounded, quiet) =
            (self.both(G_ADD, words, &biased, &odd)?, self.with_number(G_OR, words, &bits, 1 << 22)?);
        let chosen = self.choose(words, is_nan, quiet, rounded)?;
        let upper = self.with_number(G_LSHR, words, &chosen, 16)?;
        let narrow = self.resize_lanes(words, halves, upper, Extend::Any)?;
        self.bitcast(halves, floats.with_element(Type::BFLOAT), narrow)
    }

    /// The narrowest floats that hold `floats`, have lanes of at least `bits` bits, and can be converted.
    fn convertible(&self, opcode: Opcode, floats: Type, bits: u32) -> Result<Type> {
        Ok(match bits.max(floats.element_bits()) {
            ..=16 if self.target.supports(opcode, self.shape(floats)?.0) => floats,
            ..=32 => floats.with_element(Type::FLOAT),
            _ => floats.with_element(Type::DOUBLE),
        })
    }

    /// Both types are such as [`Self::is_simd`] accepts.
    pub(super) fn lanes_to_integers(
        &mut self,
        signed: bool,
        saturates: bool,
        from: Type,
        to: Type,
        source: &[Reg],
    ) -> Result<Parts> {
        let (opcode, bits) = (if signed { G_FPTOSI } else { G_FPTOUI }, to.element_bits());
        let floats = self.convertible(opcode, from, bits)?;
        let (wide, values) = (as_integers(floats), self.convert_lanes(Op::FpExt, from, floats, source.into())?);
        let numbers = values.iter().map(|&reg| self.f.convert(opcode, as_integers(self.f.ty(reg)), reg)).collect();
        let mut numbers = self.in_usual_layout(wide, numbers)?;
        if saturates && bits < wide.element_bits() {
            numbers = self.clamp(signed, wide, numbers, bits)?;
        }
        self.resize_lanes(wide, to, numbers, Extend::Any)
    }

    fn lanes_to_floats(&mut self, opcode: Opcode, from: Type, to: Type, source: &[Reg]) -> Result<Option<Parts>> {
        let floats = self.convertible(opcode, to, from.element_bits())?;
        // Rounding twice does no harm for `half`: any integer that a float rounds is far beyond the largest one.
        let rounds_twice = floats != to && from.element_bits() > if to.element() == Type::HALF { 32 } else { 24 };
        if rounds_twice {
            return Ok(None);
        }
        let (part, extend) = (self.shape(floats)?.0, if opcode == G_SITOFP { Extend::Sign } else { Extend::Zero });
        let numbers = self.resize_lanes(from, as_integers(floats), source.into(), extend)?;
        let numbers = self.relayout(numbers, from.lanes(), as_integers(part), Extend::Any);
        let values: Parts = numbers.iter().map(|&reg| self.f.convert(opcode, part, reg)).collect();
        self.resize_float_lanes(floats, to, &values)
    }

    /// The type of the registers that hold a vector's lanes as memory does, if it has such.
    pub(super) fn memory_part(&self, ty: Type) -> Result<Option<Type>> {
        let is_bytes = matches!(ty.element_bits(), 8 | 16 | 32 | 64) && self.is_simd(ty)?;
        Ok(is_bytes.then(|| Type::vector(ty.element(), if ty.bits() <= 64 { 64 } else { 128 } / ty.element_bits())))
    }

    /// A bit cast between vectors that do not fill their registers.
    pub(super) fn bitcast_lanes(&mut self, from: Type, to: Type, source: &[Reg]) -> Result<Option<Parts>> {
        let (Some(old), Some(new)) = (self.memory_part(from)?, self.memory_part(to)?) else { return Ok(None) };
        let parts = self.relayout(source.into(), from.lanes(), old, Extend::Any);
        let parts = parts.iter().map(|&reg| self.reinterpret(new, reg)).collect();
        self.in_usual_layout(to, parts).map(Some)
    }

    /// [`Self::pack`], where it needs no work on single lanes.
    pub(super) fn pack_lanes(&mut self, ty: Type, parts: &[Reg]) -> Result<Option<Parts>> {
        if ty.element_bits() == 1 && ty.lanes() <= 64 && self.is_simd(ty)? {
            return self.pack_mask(ty, parts).map(Some);
        }
        let Some(part) = self.memory_part(ty)? else { return Ok(None) };
        let parts = self.relayout(parts.into(), ty.lanes(), part, Extend::Any);
        if ty.bits() <= 32 {
            let words = self.reinterpret(Type::vector(Type::I32, 2), parts[0]);
            return Ok(Some(smallvec![self.f.build(G_EXTRACT_VECTOR_ELT, Type::I32, ops![words, 0])]));
        }
        let mut words: Parts = parts.iter().flat_map(|&reg| self.register_bits_of(reg)).collect();
        words.truncate(ty.bits().div_ceil(64) as usize);
        Ok(Some(words))
    }

    /// [`Self::unpack`], where it needs no work on single lanes.
    pub(super) fn unpack_lanes(&mut self, ty: Type, bits: &[Reg]) -> Result<Option<Parts>> {
        if ty.element_bits() == 1 && ty.lanes() <= 64 && self.is_simd(ty)? {
            return self.unpack_mask(ty, bits[0]).map(Some);
        }
        let Some(part) = self.memory_part(ty)? else { return Ok(None) };
        let from_words = |words: &[Reg]| match (part.bits(), ty.bits()) {
            (_, ..=32) => {
                let twice = self.f.convert(G_SPLAT_VECTOR, Type::vector(Type::I32, 2), words[0]);
                self.reinterpret(part, twice)
            }
            (64, _) => self.reinterpret(part, words[0]),
            _ => self.register_from(part, &[words[0], words[words.len() - 1]]),
        };
        let parts = bits.chunks(2).map(from_words).collect();
        self.in_usual_layout(ty, parts).map(Some)
    }

    /// In each of the first lanes, the bit that it stands for within a byte.
    fn lane_weights(&mut self, part: Type, lanes: u32) -> Reg {
        self.f.bit_pattern(
            part,
            (0..lanes.min(part.lanes())).map(|lane| 1 << (lane * part.element_bits() + lane % 8)).sum(),
        )
    }

    fn pack_mask(&mut self, ty: Type, parts: &[Reg]) -> Result<Parts> {
        let (part, bits) = (self.f.ty(parts[0]), ty.lanes());
        let mut packed = Parts::new();
        for (first, &mask) in (0..bits).step_by(16).zip(parts) {
            let weights = self.lane_weights(part, bits - first);
            let mut weighted = self.f.binary(G_AND, mask, weights);
            if part.lanes() == 16 {
                let pairs = (0..16).map(|lane| Some((weighted, lane / 2 + lane % 2 * 8))).collect::<Vec<_>>();
                let pairs = self.shuffle_part(part, &pairs);
                weighted = self.reinterpret(Type::vector(Type::I16, 8), pairs);
            }
            let sums = self.f.ty(weighted);
            let sum = self.reduce(G_ADD, &[(sums, smallvec![weighted])], Flags::empty())?;
            let sum = self.resize(&sum, sums.element_bits(), bits, Extend::Zero);
            packed = match first {
                0 => sum,
                _ => self
                    .with_number(G_SHL, Type::int(bits), &sum, first.into())
                    .and_then(|high| self.integer(G_OR, bits, &packed, &high))?,
            };
        }
        Ok(packed)
    }

    fn unpack_mask(&mut self, ty: Type, bits: Reg) -> Result<Parts> {
        let (part, count) = self.shape(ty)?;
        let weights = self.lane_weights(part, 16);
        let mask = |index: u32| {
            let own = if index == 0 { bits } else { self.f.binary_with(G_LSHR, bits, (16 * index).into()) };
            let own = self.resize_register(own, self.f.ty(own).bits(), 32, Extend::Any);
            let spread = if part.lanes() < 16 {
                self.f.convert(G_SPLAT_VECTOR, part, own)
            } else {
                let pairs = self.f.convert(G_SPLAT_VECTOR, Type::vector(Type::I16, 8), own);
                let pairs = self.reinterpret(part, pairs);
                self.shuffle_part(part, &(0..16).map(|lane| Some((pairs, lane / 8))).collect::<Vec<_>>())
            };
            let picked = self.f.binary(G_AND, spread, weights);
            self.f.compare_with(IntPredicate::Ne, picked, 0)
        };
        Ok((0..count).map(mask).collect())
    }
}
