//! Vectors of any shape. An operation is done part by part where the target has it, and lane by lane otherwise.
//!
//! A lane of an `<N x i1>` that is held in a vector register is all ones or all zeros.

use smallvec::{SmallVec, smallvec};
use tercet_ir::{Flags, IntPredicate, Op, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, ops};

use super::integer::extensions;
use super::vector_cast::as_integers;
use super::{Extend, Parts, Translator};

impl Translator<'_> {
    /// The type of a vector's parts, if those are vectors.
    pub(super) fn packed(&self, ty: Type) -> Result<Option<Type>> {
        Ok(Some(self.shape(ty)?.0).filter(|part| part.is_vector()))
    }

    /// Whether a type is a vector of several lanes, held in the vector registers of a target that has [`super::Simd`].
    pub(super) fn is_simd(&self, ty: Type) -> Result<bool> {
        Ok(ty.is_vector() && ty.lanes() > 1 && self.target.simd().is_some() && self.packed(ty)?.is_some())
    }

    /// The scalar type that a lane of a legal vector is moved in.
    pub(super) fn lane_register(&self, part: Type) -> Type {
        if part.element().is_int() { self.container(part.element_bits()) } else { part.element() }
    }

    pub fn lane(&mut self, ty: Type, parts: &[Reg], index: u32) -> Result<Parts> {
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
        if self.is_simd(ty)?
            && let Some(parts) = self.indirect_operation(opcode, ty, inputs, flags)?
        {
            return Ok(parts);
        }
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

    /// An operation that the target lacks at this type, from others on whole vectors.
    fn indirect_operation(
        &mut self,
        opcode: Opcode,
        ty: Type,
        inputs: &[Parts],
        flags: Flags,
    ) -> Result<Option<Parts>> {
        let (part, bits, last) = (self.shape(ty)?.0, ty.element_bits(), &inputs[inputs.len() - 1]);
        let (pairs, is_native) = (inputs[0].iter().zip(last), self.target.supports(opcode, part));
        Ok(match opcode {
            G_ADD | G_SUB if bits == 1 => Some(self.vector_operation(G_XOR, ty, inputs, flags)?),
            G_MUL if bits == 1 => Some(self.vector_operation(G_AND, ty, inputs, flags)?),
            _ if bits == 1 => None,
            G_UDIV | G_SDIV | G_UREM | G_SREM => pairs.map(|(&a, &b)| self.divide_lanes(opcode, bits, a, b)).collect(),
            _ if is_native && bits < part.element_bits() => {
                pairs.map(|(&a, &b)| self.in_wider_lanes(opcode, bits, a, b)).collect()
            }
            _ if is_native || bits != 16 || !ty.element().is_float() => None,
            G_FNEG | G_FABS => {
                let (numbers, (logic, mask)) =
                    (as_integers(part), if opcode == G_FNEG { (G_XOR, 0x8000) } else { (G_AND, 0x7fff) });
                let change = |&reg: &Reg| {
                    let bits = self.reinterpret(numbers, reg);
                    let changed = self.f.binary_with(logic, bits, mask);
                    self.reinterpret(part, changed)
                };
                Some(last.iter().map(change).collect())
            }
            // A product and a sum in `float` would round twice.
            G_FMA | G_FREM => None,
            _ => {
                let floats = ty.with_element(Type::FLOAT);
                let inputs = inputs.iter().map(|input| self.convert_lanes(Op::FpExt, ty, floats, input.clone()));
                let inputs = inputs.collect::<Result<SmallVec<[_; 2]>>>()?;
                let result = self.vector_operation(opcode, floats, &inputs, flags - Flags::CONTRACT)?;
                Some(self.convert_lanes(Op::FpTrunc, floats, ty, result)?)
            }
        })
    }

    /// A mask with lanes as wide as those that are compared, if whole vectors can be.
    pub(super) fn compare_parts(&mut self, op: Op, ty: Type, left: &[Reg], right: &[Reg]) -> Result<Option<Parts>> {
        let opcode = if matches!(op, Op::ICmp(_)) { G_ICMP } else { G_FCMP };
        let packed = self.packed(ty)?.filter(|_| ty.element_bits() > 1);
        let (Some(part), Some(_)) = (packed, self.packed(ty.with_element(Type::I1))?) else { return Ok(None) };
        if !self.target.supports(opcode, part) {
            if !self.is_simd(ty)? {
                return Ok(None);
            }
            let floats = ty.with_element(Type::FLOAT);
            let [left, right] = [left, right].map(|side| self.convert_lanes(Op::FpExt, ty, floats, side.into()));
            return self.compare_parts(op, floats, &left?, &right?);
        }
        let masks = left.iter().zip(right).map(|(&a, &b)| match op {
            Op::ICmp(predicate) => self.compare_within(predicate, ty.element_bits(), a, b),
            Op::FCmp(predicate) => self.f.build(G_FCMP, as_integers(part), ops![predicate, a, b]),
            _ => a,
        });
        Ok(Some(masks.collect()))
    }

    pub(super) fn compare_lanes(&mut self, op: Op, ty: Type, left: Parts, right: Parts) -> Result<Parts> {
        let result = ty.with_element(Type::I1);
        match self.compare_parts(op, ty, &left, &right)? {
            Some(masks) => self.in_usual_layout(result, masks),
            None => self.lane_by_lane(result, &[(ty, left), (ty, right)], |t, lanes| {
                t.comparison(op, ty.element(), lanes[0].1.clone(), lanes[1].1.clone())
            }),
        }
    }

    pub(super) fn select_lanes(&mut self, ty: Type, [condition, if_true, if_false]: [Parts; 3]) -> Result<Parts> {
        let mask = ty.with_element(Type::I1);
        let (Some(part), Some(_)) =
            (self.packed(ty)?.filter(|&part| self.target.supports(G_SELECT, part)), self.packed(mask)?)
        else {
            let inputs = [(mask, condition), (ty, if_true), (ty, if_false)];
            return self.lane_by_lane(ty, &inputs, |t, lanes| Ok(t.select(lanes[0].1[0], &lanes[1].1, &lanes[2].1)));
        };
        let masks = self.relayout(condition, ty.lanes(), as_integers(part), Extend::Sign);
        Ok((0..if_true.len()).map(|index| self.f.select(masks[index], if_true[index], if_false[index])).collect())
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
        if self.is_simd(ty)? && ty.lanes() > 2 {
            let number = self.pointer_sized(index, Extend::Zero)?;
            return self.lane_from_memory(ty, &parts, number);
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
            if self.is_simd(ty)? && ty.lanes() <= 256 {
                let numbers = ty.with_element(Type::int(self.f.ty(parts[0]).element_bits()));
                let index = self.pointer_sized(operands[2], Extend::Zero)?;
                let index = self.resize(&[index], self.pointer.bits(), numbers.element_bits(), Extend::Any);
                let (index, all, value) =
                    (self.splat(numbers, index)?, self.lane_numbers(numbers)?, self.splat(ty, value)?);
                let picked = self.holds(IntPredicate::Eq, numbers, &index, &all)?;
                return self.choose(ty, picked, value, parts);
            }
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
}
