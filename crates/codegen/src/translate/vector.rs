//! Vectors of any shape. An operation is done part by part where the target has it, and lane by lane otherwise.
//!
//! A lane of an `<N x i1>` that is held in a vector register is all ones or all zeros.

use smallvec::{SmallVec, smallvec};
use tercet_ir::{ConstantKind, Flags, IntPredicate, Op, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Operand, Reg, ops};

use super::integer::extensions;
use super::{Extend, Parts, Translator};

impl Translator<'_> {
    /// The type of a vector's parts, if those are vectors.
    fn packed(&self, ty: Type) -> Result<Option<Type>> {
        Ok(Some(self.shape(ty)?.0).filter(|part| part.is_vector()))
    }

    /// The scalar type that a lane of a legal vector is moved in.
    fn lane_register(&self, part: Type) -> Type {
        if part.element().is_int() { self.container(part.element_bits()) } else { part.element() }
    }

    pub(super) fn lane(&mut self, ty: Type, parts: &[Reg], index: u32) -> Result<Parts> {
        let Some(part) = self.packed(ty)? else {
            let count = parts.len() / ty.lanes() as usize;
            return Ok(Parts::from_slice(&parts[index as usize * count..][..count]));
        };
        let (source, index, held) =
            (parts[(index / part.lanes()) as usize], index % part.lanes(), self.lane_register(part));
        let lane = match self.f.pattern_value(source) {
            Some(bits) => self
                .f
                .bit_pattern(held, bits >> (index * part.element_bits()) & u128::MAX >> (128 - part.element_bits())),
            None => self.f.build(G_EXTRACT_VECTOR_ELT, held, ops![source, index]),
        };
        Ok(if held.is_int() {
            self.resize(&[lane], held.bits(), ty.element_bits(), Extend::Any)
        } else {
            smallvec![lane]
        })
    }

    /// A scalar, made ready to go into a lane of `part`.
    fn as_lane(&mut self, ty: Type, part: Type, value: &[Reg]) -> Reg {
        let extend = if ty.element_bits() == 1 { Extend::Sign } else { Extend::Any };
        if ty.element().is_int() {
            self.resize(value, ty.element_bits(), self.lane_register(part).bits(), extend)[0]
        } else {
            value[0]
        }
    }

    /// The bits of a constant lane. An undefined one has none.
    fn lane_bits(&self, lane: Reg, bits: u32) -> Option<u128> {
        let known = self.f.pattern_value(lane).or_else(|| Some(self.f.constant_value(lane)? as u128));
        known
            .or_else(|| self.f.produced_by(lane, IMPLICIT_DEF).map(|_| 0))
            .map(|known| known & u128::MAX >> (128 - bits))
    }

    pub(super) fn build_vector(&mut self, ty: Type, lanes: &[Parts]) -> Result<Parts> {
        let Some(part) = self.packed(ty)? else { return Ok(lanes.iter().flatten().copied().collect()) };
        let bits = part.element_bits();
        let build = |lanes: &[Parts]| {
            let lanes: SmallVec<[Reg; 16]> = lanes.iter().map(|lane| self.as_lane(ty, part, lane)).collect();
            let known: SmallVec<[Option<u128>; 16]> = lanes.iter().map(|&lane| self.lane_bits(lane, bits)).collect();
            let constant = known.iter().rev().fold(0, |pattern, lane| pattern << bits | lane.unwrap_or(0));
            let from_splat = known.iter().all(Option::is_none);
            let first = if from_splat {
                self.f.convert(G_SPLAT_VECTOR, part, lanes[0])
            } else {
                self.f.bit_pattern(part, constant)
            };
            let missing = (0u32..)
                .zip(&lanes)
                .filter(|&(index, &lane)| known[index as usize].is_none() && !(from_splat && lane == lanes[0]));
            missing.fold(first, |vector, (index, &lane)| {
                self.f.build(G_INSERT_VECTOR_ELT, part, ops![vector, lane, index])
            })
        };
        Ok(lanes.chunks(part.lanes() as usize).map(build).collect())
    }

    pub(super) fn splat(&mut self, ty: Type, lane: Parts) -> Result<Parts> {
        let count = self.shape(ty)?.1 as usize;
        let Some(part) = self.packed(ty)? else { return Ok(lane.iter().copied().cycle().take(count).collect()) };
        let one = self.build_vector(ty, &vec![lane; part.lanes() as usize])?;
        Ok(smallvec![one[0]; count])
    }

    /// Applies a scalar operation to each lane. Inputs that are not vectors go to every lane.
    pub(super) fn lane_by_lane(
        &mut self,
        result: Type,
        inputs: &[(Type, Parts)],
        mut scalar: impl FnMut(&mut Self, &[(Type, Parts)]) -> Result<Parts>,
    ) -> Result<Parts> {
        let mut lanes = Vec::with_capacity(result.lanes() as usize);
        for index in 0..result.lanes() {
            let own = |(ty, parts): &(Type, Parts)| {
                Ok((ty.element(), if ty.is_vector() { self.lane(*ty, parts, index)? } else { parts.clone() }))
            };
            let own = inputs.iter().map(own).collect::<Result<SmallVec<[_; 3]>>>()?;
            lanes.push(scalar(self, &own)?);
        }
        self.build_vector(result, &lanes)
    }

    pub(super) fn vector_operation(
        &mut self,
        opcode: Opcode,
        ty: Type,
        inputs: &[Parts],
        flags: Flags,
    ) -> Result<Parts> {
        let fits = |part: &Type| match ty.element_bits() {
            1 => matches!(opcode, G_AND | G_OR | G_XOR),
            bits => bits == part.element_bits() || extensions(opcode).is_some(),
        };
        let Some(part) = self.packed(ty)?.filter(|part| fits(part) && self.target.supports(opcode, *part)) else {
            let typed: SmallVec<[_; 3]> = inputs.iter().map(|input| (ty, input.clone())).collect();
            return self.lane_by_lane(ty, &typed, |t, lanes| {
                t.elementwise(
                    opcode,
                    ty.element(),
                    &lanes.iter().map(|lane| lane.1.clone()).collect::<SmallVec<[_; 3]>>(),
                    flags,
                )
            });
        };
        let each = |index: usize| match part.element().is_int() {
            true => {
                Ok(self.integer_within(opcode, ty.element_bits(), inputs[0][index], inputs[inputs.len() - 1][index]))
            }
            false => {
                self.float_operation(opcode, part, &inputs.iter().map(|input| input[index]).collect::<Parts>(), flags)
            }
        };
        (0..inputs[0].len()).map(each).collect()
    }

    pub(super) fn compare_lanes(&mut self, op: Op, ty: Type, left: Parts, right: Parts) -> Result<Parts> {
        let (result, opcode) = (ty.with_element(Type::I1), if matches!(op, Op::ICmp(_)) { G_ICMP } else { G_FCMP });
        let native = self.packed(ty)?.filter(|&part| self.target.supports(opcode, part) && ty.element_bits() > 1);
        let (Some(part), Some(mask)) = (native, self.packed(result)?) else {
            return self.lane_by_lane(result, &[(ty, left), (ty, right)], |t, lanes| {
                t.comparison(op, ty.element(), lanes[0].1.clone(), lanes[1].1.clone())
            });
        };
        let masks = left.iter().zip(&right).map(|(&a, &b)| match op {
            Op::ICmp(predicate) => self.compare_within(predicate, ty.element_bits(), a, b),
            Op::FCmp(predicate) => {
                self.f.build(G_FCMP, part.with_element(Type::int(part.element_bits())), ops![predicate, a, b])
            }
            _ => a,
        });
        let masks = masks.collect();
        Ok(self.relayout(masks, ty.lanes(), mask, Extend::Sign))
    }

    pub(super) fn select_lanes(&mut self, ty: Type, [condition, if_true, if_false]: [Parts; 3]) -> Result<Parts> {
        let mask = ty.with_element(Type::I1);
        let (Some(part), Some(_)) =
            (self.packed(ty)?.filter(|&part| self.target.supports(G_SELECT, part)), self.packed(mask)?)
        else {
            let inputs = [(mask, condition), (ty, if_true), (ty, if_false)];
            return self.lane_by_lane(ty, &inputs, |t, lanes| Ok(t.select(lanes[0].1[0], &lanes[1].1, &lanes[2].1)));
        };
        let masks =
            self.relayout(condition, ty.lanes(), part.with_element(Type::int(part.element_bits())), Extend::Sign);
        Ok((0..if_true.len()).map(|index| self.f.select(masks[index], if_true[index], if_false[index])).collect())
    }

    /// Widens or narrows integer lanes, a factor of two at a time, until they lie in parts of type `to`.
    fn relayout(&mut self, mut parts: Parts, lanes: u32, to: Type, extend: Extend) -> Parts {
        loop {
            let part = self.f.ty(parts[0]);
            let (bits, full) = (part.element_bits(), part.bits() > 64);
            let half = |t: &mut Self, reg: Reg, first: u32| {
                t.f.build(G_EXTRACT_SUBVECTOR, Type::vector(part.element(), part.lanes() / 2), ops![reg, first])
            };
            let join = |t: &mut Self, pair: &[Reg]| {
                let high = pair.get(1).copied().unwrap_or(pair[0]);
                t.f.build(G_CONCAT_VECTORS, Type::vector(part.element(), part.lanes() * 2), ops![pair[0], high])
            };
            let needed = |lanes_in_part: u32| lanes.div_ceil(lanes_in_part) as usize;
            parts = if part == to {
                parts.truncate(needed(part.lanes()));
                return parts;
            } else if bits <= to.element_bits() && full {
                let halves =
                    parts.iter().flat_map(|&reg| [(reg, 0), (reg, part.lanes() / 2)]).take(needed(part.lanes() / 2));
                halves.map(|(reg, first)| half(self, reg, first)).collect()
            } else if bits < to.element_bits() {
                let (opcode, wider) =
                    (if extend == Extend::Sign { G_SEXT } else { G_ZEXT }, part.with_element(Type::int(2 * bits)));
                parts.iter().map(|&reg| self.f.convert(opcode, wider, reg)).collect()
            } else if full {
                parts.iter().map(|&reg| self.f.convert(G_TRUNC, part.with_element(Type::int(bits / 2)), reg)).collect()
            } else {
                parts.chunks(2).map(|pair| join(self, pair)).collect()
            };
        }
    }

    pub(super) fn resize_lanes(&mut self, from: Type, to: Type, source: Parts, extend: Extend) -> Result<Parts> {
        let (from_bits, to_bits) = (from.element_bits(), to.element_bits());
        let native = |part: &Type| self.target.supports(G_TRUNC, *part);
        let (Some(_), Some(part)) = (self.packed(from)?.filter(native), self.packed(to)?.filter(native)) else {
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

    /// A conversion to, from or between vectors of floats.
    pub(super) fn convert_lanes(&mut self, op: Op, from: Type, to: Type, source: Parts) -> Result<Parts> {
        let (opcode, floats) = match op {
            Op::FpToSi => (G_FPTOSI, from),
            Op::FpToUi => (G_FPTOUI, from),
            Op::SiToFp => (G_SITOFP, to),
            Op::UiToFp => (G_UITOFP, to),
            _ => (G_FPEXT, to),
        };
        match (self.packed(floats)?, self.packed(to)?) {
            (Some(float), Some(part))
                if from.bits() == to.bits()
                    && self.target.supports(opcode, float)
                    && self.is_exact(from)?
                    && self.is_exact(to)? =>
            {
                Ok(source.iter().map(|&reg| self.f.convert(opcode, part, reg)).collect())
            }
            _ => self
                .lane_by_lane(to, &[(from, source)], |t, lane| t.convert(op, from.element(), to.element(), &lane[0].1)),
        }
    }

    /// Whether a variable index picks a lane.
    fn picks(&mut self, index: Value, lane: u32) -> Result<Reg> {
        let (bits, parts) = (self.type_of(index).bits(), self.parts(index)?);
        let index = self.resize(&parts, bits, 32, Extend::Zero)[0];
        Ok(self.f.compare_with(IntPredicate::Eq, index, lane.into()))
    }

    pub(super) fn extract_element(&mut self, vector: Value, index: Value) -> Result<Parts> {
        let (ty, parts) = (self.type_of(vector), self.parts(vector)?);
        if let Some(index) = self.scope.bits(index) {
            return self.lane(ty, &parts, index.min(u64::from(ty.lanes()) - 1) as u32);
        }
        let mut result = self.lane(ty, &parts, 0)?;
        for lane in 1..ty.lanes() {
            let (picked, value) = (self.picks(index, lane)?, self.lane(ty, &parts, lane)?);
            result = self.select(picked, &value, &result);
        }
        Ok(result)
    }

    pub(super) fn insert_element(&mut self, operands: &[Value]) -> Result<Parts> {
        let (ty, mut parts, value) = (self.type_of(operands[0]), self.parts(operands[0])?, self.parts(operands[1])?);
        let Some(index) = self.scope.bits(operands[2]).map(|index| index.min(u64::from(ty.lanes()) - 1) as u32) else {
            let mut lane = 0;
            return self.lane_by_lane(ty, &[(ty, parts)], |t, old| {
                lane += 1;
                t.picks(operands[2], lane - 1).map(|picked| t.select(picked, &value, &old[0].1))
            });
        };
        match self.packed(ty)? {
            Some(part) => {
                let (at, lane) = ((index / part.lanes()) as usize, self.as_lane(ty, part, &value));
                parts[at] = match self.f.produced_by(parts[at], IMPLICIT_DEF) {
                    Some(_) => self.f.convert(G_SPLAT_VECTOR, part, lane),
                    None => self.f.build(G_INSERT_VECTOR_ELT, part, ops![parts[at], lane, index % part.lanes()]),
                };
            }
            None => parts[index as usize * value.len()..][..value.len()].copy_from_slice(&value),
        }
        Ok(parts)
    }

    fn shuffle_mask(&self, mask: Value) -> Vec<Option<u32>> {
        let lanes = self.scope.type_of(mask).lanes() as usize;
        let lane = |value: Value| self.scope.bits(value).map(|bits| bits as u32);
        match self.scope.constant(mask).map(|(constant, pool)| (constant.kind, pool)) {
            Some((ConstantKind::Zero, _)) => vec![Some(0); lanes],
            Some((ConstantKind::Splat(value), _)) => vec![lane(value); lanes],
            Some((ConstantKind::Aggregate(members), pool)) => {
                pool.operands[members.range()].iter().map(|&value| lane(value)).collect()
            }
            Some((ConstantKind::Data(bytes), pool)) => {
                pool.bytes[bytes.range()].as_chunks().0.iter().map(|&bytes| Some(u32::from_le_bytes(bytes))).collect()
            }
            _ => vec![None; lanes],
        }
    }

    pub(super) fn shuffle(&mut self, ty: Type, operands: &[Value]) -> Result<Parts> {
        let (from, sources) = (self.type_of(operands[0]), [self.parts(operands[0])?, self.parts(operands[1])?]);
        let mask = self.shuffle_mask(operands[2]);
        let source_of = |index: u32| (&sources[usize::from(index >= from.lanes())], index % from.lanes());
        let native = match (self.packed(from)?, self.packed(ty)?) {
            (Some(a), Some(b)) if a.element() == b.element() && self.target.supports(G_SHUFFLE_VECTOR, b) => {
                Some((a, b))
            }
            _ => None,
        };
        let Some((source_part, part)) = native else {
            let lanes = mask.iter().map(|index| {
                let (parts, lane) = source_of(index.unwrap_or(0));
                self.lane(from, parts, lane)
            });
            let lanes = lanes.collect::<Result<Vec<_>>>()?;
            return self.build_vector(ty, &lanes);
        };
        let locate = |index: u32| {
            let (parts, lane) = source_of(index);
            (parts[(lane / source_part.lanes()) as usize], lane % source_part.lanes())
        };
        let shuffle = |mask: &[Option<u32>]| {
            self.shuffle_part(part, &mask.iter().map(|index| index.map(locate)).collect::<SmallVec<[_; 16]>>())
        };
        Ok(mask.chunks(part.lanes() as usize).map(shuffle).collect())
    }

    /// One legal vector from lanes of others, which all have one type.
    fn shuffle_part(&mut self, part: Type, lanes: &[Option<(Reg, u32)>]) -> Reg {
        let mut sources = SmallVec::<[Reg; 4]>::new();
        for &(reg, _) in lanes.iter().flatten() {
            if !sources.contains(&reg) {
                sources.push(reg);
            }
        }
        let Some(&first) = sources.first() else { return self.undefined(part) };
        let (second, source_lanes) = (sources.get(1).copied().unwrap_or(first), self.f.ty(first).lanes() as i32);
        let mask = (0..part.lanes() as usize).map(|index| match lanes.get(index).copied().flatten() {
            Some((reg, lane)) if reg == first => lane as i32,
            Some((reg, lane)) if reg == second => lane as i32 + source_lanes,
            _ => -1,
        });
        let mut result = self.f.build_from(
            G_SHUFFLE_VECTOR,
            part,
            [first.into(), second.into()].into_iter().chain(mask.map(Operand::Imm)),
        );
        for (index, &lane) in (0u32..).zip(lanes) {
            if let Some((reg, lane)) = lane.filter(|lane| lane.0 != first && lane.0 != second) {
                let value = self.f.build(G_EXTRACT_VECTOR_ELT, self.lane_register(part), ops![reg, lane]);
                result = self.f.build(G_INSERT_VECTOR_ELT, part, ops![result, value, index]);
            }
        }
        result
    }

    /// Folds the lanes of the last input in order, starting from the first input if there are two.
    pub(super) fn reduce(&mut self, opcode: Opcode, inputs: &[(Type, Parts)], flags: Flags) -> Result<Parts> {
        let (ty, parts) = &inputs[inputs.len() - 1];
        let mut result = if inputs.len() == 2 { inputs[0].1.clone() } else { self.lane(*ty, parts, 0)? };
        for index in u32::from(inputs.len() == 1)..ty.lanes() {
            let lane = self.lane(*ty, parts, index)?;
            result = self.elementwise(opcode, ty.element(), &[result, lane], flags)?;
        }
        Ok(result)
    }
}
