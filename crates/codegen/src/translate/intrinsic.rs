//! Lowers the shared intrinsics.

use smallvec::{SmallVec, smallvec};
use tercet_ir::{Access, Error, Flags, FloatPredicate, GlobalId, Inst, IntPredicate, Result, Type, Value};
use tercet_mir::generic::*;
use tercet_mir::{Memory, Opcode, Operand, Reg, ops};

use super::block_loop::Source;
use super::block_memory::Region;
use super::float::{Routines, routine};
use super::intrinsic_table::{CONSTRAINED, Intrinsic, fits};
use super::{Extend, Parts, Translator, unsupported};

fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::HALF => 10,
        Type::BFLOAT => 7,
        Type::FLOAT => 23,
        Type::DOUBLE => 52,
        _ => 112,
    }
}

impl Translator<'_> {
    /// The parts of the result, or `None` after a tail call.
    pub(super) fn intrinsic(
        &mut self,
        id: GlobalId,
        intrinsic: Intrinsic,
        signature: &str,
        index: usize,
        inst: &Inst,
    ) -> Result<Option<Parts>> {
        let values = &self.body().operands(inst)[1..];
        if !fits(self.scope, signature, inst.ty, values) {
            let name = String::from_utf8_lossy(&self.scope.module.global(id).name);
            return Err(Error::new(format!("the operands of {} have the wrong types", name.escape_debug())));
        }
        let ty = self.without_pointers(inst.ty);
        self.part_count(ty)?;
        if self.optimize
            && values.first().is_some_and(|&first| self.scope.type_of(first).is_vector())
            && let Some(parts) = self.narrowed_intrinsic(intrinsic, index, values)?
        {
            return Ok(Some(parts));
        }
        let parts = match intrinsic {
            Intrinsic::Lifetime(opcode) if self.optimize && self.rules.shares_slots => {
                // Older IR has a size before the pointer.
                let address = self.reg(values[values.len() - 1])?;
                let marker = self.f.emit(opcode, ops![address]);
                self.f.frame.lifetime_markers.push(marker);
                Parts::new()
            }
            Intrinsic::Ignored | Intrinsic::Lifetime(_) => Parts::new(),
            Intrinsic::Identity => self.parts(values[0])?,
            Intrinsic::Copy { .. } | Intrinsic::Fill { .. } => return self.block_intrinsic(intrinsic, index, inst),
            Intrinsic::Library(_) | Intrinsic::SinCos if !self.rules.has_library => {
                let name = String::from_utf8_lossy(&self.scope.module.global(id).name);
                return Err(Error::new(format!(
                    "{} needs a math library, and the target has none",
                    name.escape_debug()
                )));
            }
            Intrinsic::Target(number) => {
                let arguments = self.passed_arguments(inst)?;
                self.target.lower_intrinsic(self, number, inst.ty, &arguments)?
            }
            Intrinsic::Constrained => {
                let name =
                    String::from_utf8_lossy(&self.scope.module.global(id).name["llvm.".len() + CONSTRAINED.len()..]);
                self.constrained(name.split('.').next().unwrap_or_default(), inst.ty, values)?
            }
            Intrinsic::MaskedAccess(how) => self.masked_access(how, ty, inst)?,
            Intrinsic::Compress => self.compress(ty, values)?,
            Intrinsic::LaneNumbers if ty.is_vector() => self.lane_numbers(ty)?,
            Intrinsic::LaneNumbers => return Err(Error::new("llvm.stepvector must give a vector")),
            Intrinsic::Answer(number) => self.number_of(ty, number)?,
            Intrinsic::FunnelShift { left } if self.is_simd(ty)? && matches!(ty.element_bits(), 8 | 16 | 32 | 64) => {
                let [high, low, amount] = [self.parts(values[0])?, self.parts(values[1])?, self.parts(values[2])?];
                self.funnel_shift_lanes(left, ty, [&high, &low, &amount], self.uniform_constant(values[2]))?
            }
            Intrinsic::TypeId => {
                let id = self.caught_type(values[0]).map(|caught| self.f.exceptions.type_id(caught))?;
                self.scalar_constant(ty, &[id as u64])?
            }
            Intrinsic::IsConstant => self.scalar_constant(ty, &[self.scope.bits(values[0]).is_some().into()])?,
            Intrinsic::ObjectSize => {
                self.scalar_constant(ty, &[if self.scope.bits(values[1]) == Some(0) { u64::MAX } else { 0 }])?
            }
            Intrinsic::LoadRelative
            | Intrinsic::PointerMask
            | Intrinsic::Prefetch
            | Intrinsic::Plain(_)
            | Intrinsic::VaStart
            | Intrinsic::VaCopy => self.pointer_intrinsic(intrinsic, ty, values)?.into_iter().collect(),
            _ => {
                let inputs = values.iter().map(|&value| Ok((self.type_of(value), self.parts(value)?)));
                let inputs = inputs.collect::<Result<SmallVec<[_; 3]>>>()?;
                self.arithmetic_intrinsic(intrinsic, ty, &inputs, inst.flags)?
            }
        };
        Ok(Some(parts))
    }

    /// An integer argument at the width of a pointer.
    pub(super) fn pointer_sized(&mut self, value: Value, extend: Extend) -> Result<Reg> {
        let parts = self.parts(value)?;
        Ok(self.resize(&parts, self.type_of(value).bits(), self.pointer.bits(), extend)[0])
    }

    fn pointer_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, values: &[Value]) -> Result<Option<Reg>> {
        let address = values.first().map(|&first| self.address(first)).transpose()?.unwrap_or(Reg::NONE);
        if ty != Type::VOID && ty != self.pointer {
            return unsupported("this intrinsic in an address space with narrower pointers");
        }
        match intrinsic {
            Intrinsic::LoadRelative => {
                let offset = self.pointer_sized(values[1], Extend::Sign)?;
                let entry = self.f.binary(G_PTR_ADD, address, offset);
                let distance = self.f.load(Type::I32, entry, Memory::plain(4, 2));
                let distance = self.resize_register(distance, 32, self.pointer.bits(), Extend::Sign);
                return Ok(Some(self.f.binary(G_PTR_ADD, address, distance)));
            }
            Intrinsic::PointerMask => {
                let mask = self.pointer_sized(values[1], Extend::Zero)?;
                return Ok(Some(self.f.binary(G_AND, address, mask)));
            }
            Intrinsic::Prefetch => {
                let [write, locality, data] = [(1, 1), (2, 3), (3, 1)]
                    .map(|(at, most)| self.scope.bits(values[at]).unwrap_or(0).min(most) as u32);
                self.f.emit(G_PREFETCH, ops![address, write, locality, data]);
            }
            Intrinsic::VaStart => self.target.lower_va_start(self, address)?,
            Intrinsic::VaCopy => {
                let from = self.address(values[1])?;
                self.copy(address, from, self.rules.va_list_bytes)?;
            }
            Intrinsic::Plain(G_STACKSAVE) => return Ok(Some(self.f.build(G_STACKSAVE, ty, &[]))),
            Intrinsic::Plain(opcode) => {
                self.f.frame.has_dynamic_size |= opcode == G_STACKRESTORE;
                self.f.emit(opcode, &[Operand::from(address)][..values.len()]);
            }
            _ => {}
        }
        Ok(None)
    }

    fn block_intrinsic(&mut self, intrinsic: Intrinsic, index: usize, inst: &Inst) -> Result<Option<Parts>> {
        let (values, tercet_ir::Op::Call(call)) = (&self.body().operands(inst)[1..], inst.op) else { return Ok(None) };
        let attributes = &self.body().argument_attributes[self.body().calls[call as usize].arguments.range()];
        let region = |t: &mut Self, at: usize| -> Result<Region> {
            let access = Access { align: attributes[at].align.unwrap_or(0), ..Access::default() };
            Ok(Region { address: t.access_address(values[at])?, memory: t.memory_of(values[at], access) })
        };
        let (to, length) = (region(self, 0)?, self.pointer_sized(values[2], Extend::Zero)?);
        // Older IR has the alignment before this last argument.
        let flags = if self.scope.bits(values[values.len() - 1]) == Some(0) { Flags::empty() } else { Flags::VOLATILE };
        if !self.rules.has_library {
            let source = match intrinsic {
                Intrinsic::Copy { may_overlap, .. } => Source::Memory { from: region(self, 1)?, may_overlap },
                _ => Source::Byte(self.reg(values[1])?),
            };
            return self.fill_block(to, source, length, flags).map(|()| Some(Parts::new()));
        }
        let (name, source) = match intrinsic {
            Intrinsic::Copy { may_overlap, always_inline } => {
                let from = region(self, 1)?;
                if self.copy_inline(to, from, length, may_overlap, flags, always_inline) {
                    return Ok(Some(Parts::new()));
                }
                (if may_overlap { "memmove" } else { "memcpy" }, (Type::PTR, from.address))
            }
            _ => {
                let byte = self.reg(values[1])?;
                if self.fill_inline(to, byte, length, flags, intrinsic == Intrinsic::Fill { always_inline: true }) {
                    return Ok(Some(Parts::new()));
                }
                ("memset", (Type::I8, byte))
            }
        };
        if matches!(intrinsic, Intrinsic::Copy { always_inline: true, .. } | Intrinsic::Fill { always_inline: true }) {
            return unsupported(format_args!("an inline {name} whose length is unknown or above a mebibyte"));
        }
        let may_be_tail = self.is_in_tail_position(index, inst, Some(values[0]));
        let arguments = [(Type::PTR, &[to.address][..]), (source.0, &[source.1]), (self.pointer, &[length])];
        self.call_library_or_leave(name, Type::VOID, &arguments, may_be_tail)
    }

    pub(super) fn arithmetic_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        inputs: &[(Type, Parts)],
        flags: Flags,
    ) -> Result<Parts> {
        let parts =
            |count: usize| inputs[..count].iter().map(|input| input.1.clone()).collect::<SmallVec<[Parts; 3]>>();
        let (first, bits) = (&inputs[0].1, inputs[0].0.bits());
        match intrinsic {
            Intrinsic::Elementwise(G_BSWAP, _) if !ty.element_bits().is_multiple_of(16) => {
                Err(Error::new("llvm.bswap needs an even number of bytes"))
            }
            Intrinsic::Elementwise(opcode, count) => self.elementwise(opcode, ty, &parts(count.into()), flags),
            Intrinsic::Modf | Intrinsic::Frexp | Intrinsic::SinCos => self.two_results(intrinsic, ty, &inputs[0]),
            Intrinsic::Predicated(..) if !ty.is_vector() => Err(Error::new("the llvm.vp intrinsics need vectors")),
            Intrinsic::Predicated(opcode @ (G_UDIV | G_SDIV | G_UREM | G_SREM), _) => {
                let (masks, (index, length)) = (inputs[2].0, &inputs[3]);
                let (zero, ones) = (self.number_of(*index, 0)?, self.number_of(ty, 1)?);
                let within = self.active_lanes(masks, *index, &zero, length)?;
                let is_on = self.both(G_AND, masks, &within, &inputs[2].1)?;
                let divisors = self.choose(ty, is_on, inputs[1].1.clone(), ones)?;
                self.both(opcode, ty, first, &divisors)
            }
            Intrinsic::Predicated(opcode, count) => self.elementwise(opcode, ty, &parts(count.into()), flags),
            Intrinsic::Rearrange(how) => self.rearrange(how, ty, inputs),
            Intrinsic::SaturatingShift { signed } => self.saturating_shift(signed, ty, first, &inputs[1].1),
            Intrinsic::Fixed(how) => {
                let scale = self.f.constant_value(inputs[2].1[0]).unwrap_or(-1);
                self.fixed_point(how, ty, [first, &inputs[1].1], scale)
            }
            Intrinsic::ActiveLanes if !ty.is_vector() || ty.element() != Type::I1 || inputs[0].0.is_vector() => {
                Err(Error::new("llvm.get.active.lane.mask must make a mask from two scalars"))
            }
            Intrinsic::ActiveLanes => self.active_lanes(ty, inputs[0].0, first, &inputs[1].1),
            Intrinsic::Canonicalize => self.quieted(ty, first),
            Intrinsic::NumberExtreme(opcode) if ty.element() != Type::FP128 => {
                let pair = [self.quieted(ty, first)?, self.quieted(ty, &inputs[1].1)?];
                self.elementwise(opcode, ty, &pair, flags)
            }
            Intrinsic::FirstSetLane if !inputs[0].0.is_vector() => {
                Err(Error::new("llvm.experimental.cttz.elts needs a vector"))
            }
            Intrinsic::FirstSetLane => self.first_set_lane(ty, &inputs[0]),
            Intrinsic::PartialSums => self.partial_sums(&inputs[0], &inputs[1]),
            Intrinsic::Reduce(opcode) => self.reduce(opcode, inputs, flags),
            Intrinsic::MultiplyAdd if self.shared.settings.contracts && self.target.supports(G_FMA, ty.element()) => {
                self.elementwise(G_FMA, ty, &parts(3), flags)
            }
            Intrinsic::MultiplyAdd => {
                let flags = if self.shared.settings.contracts { flags } else { flags - Flags::CONTRACT };
                let product = self.elementwise(G_FMUL, ty, &parts(2), flags)?;
                self.elementwise(G_FADD, ty, &[product, inputs[2].1.clone()], flags)
            }
            Intrinsic::WithOverflow(opcode @ (G_ADD | G_SUB), signed) if self.is_simd(inputs[0].0)? => {
                self.lanes_with_overflow(opcode, signed, inputs[0].0, first, &inputs[1].1)
            }
            Intrinsic::ThreeWay { signed } if self.is_simd(inputs[0].0)? && ty.element_bits() > 1 => {
                let less = if signed { IntPredicate::Slt } else { IntPredicate::Ult };
                self.three_way_lanes(less, ty, inputs[0].0, first, &inputs[1].1)
            }
            Intrinsic::SaturatingToInt { signed } if self.is_simd(inputs[0].0)? && self.is_simd(ty)? => {
                self.lanes_to_integers(signed, true, inputs[0].0, ty, first)
            }
            Intrinsic::WithOverflow(..) if inputs[0].0.is_vector() => {
                let (vector, mut overflows) = (inputs[0].0, Vec::new());
                let mut parts = self.lane_by_lane(vector, inputs, |t, lanes| {
                    let mut lane = t.arithmetic_intrinsic(intrinsic, vector.element(), lanes, flags)?;
                    overflows.push(lane.pop().into_iter().collect());
                    Ok(lane)
                })?;
                parts.extend(self.build_vector(vector.with_element(Type::I1), &overflows)?);
                Ok(parts)
            }
            _ if ty.is_vector() => {
                self.lane_by_lane(ty, inputs, |t, lanes| t.arithmetic_intrinsic(intrinsic, ty.element(), lanes, flags))
            }
            Intrinsic::WithOverflow(opcode, signed) => {
                let (mut result, overflow) = self.with_overflow(opcode, signed, bits, first, &inputs[1].1)?;
                result.push(overflow);
                Ok(result)
            }
            Intrinsic::FunnelShift { left } => self.funnel_shift(left, bits, [first, &inputs[1].1, &inputs[2].1]),
            Intrinsic::ThreeWay { signed } => {
                let less = if signed { IntPredicate::Slt } else { IntPredicate::Ult };
                let [greater, less] =
                    [less.swapped(), less].map(|predicate| self.compare(predicate, bits, first, &inputs[1].1));
                let positive = self.resize(&[greater], 1, ty.bits(), Extend::Zero);
                let negative = self.small(&positive, -1);
                Ok(self.select(less, &negative, &positive))
            }
            Intrinsic::NumberExtreme(G_FMINNUM) => {
                self.math_routine(&["fminimum_numf", "fminimum_num", "fminimum_numl"], ty, inputs)
            }
            Intrinsic::NumberExtreme(_) => {
                self.math_routine(&["fmaximum_numf", "fmaximum_num", "fmaximum_numl"], ty, inputs)
            }
            Intrinsic::HalfBits if ty == Type::I16 => {
                let half = self.resize_float(first[0], Type::HALF)?;
                self.pack(Type::HALF, &[half])
            }
            Intrinsic::HalfBits if inputs[0].0 == Type::I16 => {
                let half = self.unpack(Type::HALF, first.clone())?[0];
                Ok(smallvec![self.resize_float(half, ty)?])
            }
            Intrinsic::HalfBits => Err(Error::new("the bits of a half must be an i16")),
            Intrinsic::Library(routines) => self.math_routine(routines, ty, inputs),
            Intrinsic::RoundToInt(opcode) => {
                let rounded = self.float_operation(opcode, inputs[0].0, first, flags)?;
                self.float_to_int(true, rounded, ty.bits())
            }
            Intrinsic::SaturatingToInt { signed } => self.saturating_to_int(signed, first[0], ty.bits()),
            _ => {
                let class = self.f.constant_value(inputs[1].1[0]).unwrap_or(0);
                let matches = self.is_in_class(inputs[0].0, first, class)?;
                Ok(self.resize(&[matches], 1, ty.bits(), Extend::Zero))
            }
        }
    }

    /// Multiplying by one changes nothing but a signalling NaN.
    fn quieted(&mut self, ty: Type, value: &[Reg]) -> Result<Parts> {
        let lane = ty.element();
        let bits = ((1u128 << (lane.bits() - fraction_bits(lane) - 2)) - 1) << fraction_bits(lane);
        let one = smallvec![self.f.bit_pattern(lane, bits)];
        let ones = if ty.is_vector() { self.splat(ty, one)? } else { one };
        self.both(G_FMUL, ty, value, &ones)
    }

    fn math_routine(&mut self, routines: &'static Routines, ty: Type, inputs: &[(Type, Parts)]) -> Result<Parts> {
        let wide = if ty.bits() == 16 { Type::FLOAT } else { ty };
        let mut arguments = SmallVec::<[(Type, Parts); 2]>::new();
        for (own, parts) in inputs {
            arguments.push(match own.bits() {
                _ if own.is_float() => (wide, smallvec![self.resize_float(parts[0], wide)?]),
                bits @ ..=32 => (Type::I32, self.resize(parts, bits, 32, Extend::Sign)),
                _ => return unsupported(format_args!("`{}` with an exponent of type {own}", routines[1])),
            });
        }
        let arguments: SmallVec<[_; 2]> = arguments.iter().map(|(ty, parts)| (*ty, &parts[..])).collect();
        let result = self.call_library(routine(routines, wide)?, wide, &arguments)?;
        Ok(smallvec![self.resize_float(result[0], ty)?])
    }

    fn saturating_to_int(&mut self, signed: bool, mut value: Reg, bits: u32) -> Result<Parts> {
        if self.f.ty(value).bits() == 16 {
            value = self.resize_float(value, Type::FLOAT)?;
        }
        if bits > 64 || !self.target.supports(G_FPTOSI, self.f.ty(value)) {
            return self.saturate_by_comparing(signed, value, bits);
        }
        let wide = self.container(bits.max(32)).bits();
        let mut result = self.float_to_int(signed, value, wide)?;
        if !self.rules.converts_nan_to_zero {
            let (is_nan, zero) = (self.compare_floats(FloatPredicate::UNO, value, value)?, self.small(&result, 0));
            result = self.select(is_nan, &zero, &result);
        }
        let largest = (u64::MAX >> (64 - bits) >> u32::from(signed)) as i64;
        let limits: &[(Opcode, i64)] =
            if signed { &[(G_SMIN, largest), (G_SMAX, !largest)] } else { &[(G_UMIN, largest)] };
        for &(opcode, limit) in limits.iter().filter(|_| bits < wide) {
            let limit = self.small(&result, limit);
            result = self.integer(opcode, wide, &result, &limit)?;
        }
        Ok(self.resize(&result, wide, bits, Extend::Any))
    }

    /// For a conversion that does not saturate by itself. The limits are powers of two, so floats hold them exactly.
    pub fn saturate_by_comparing(&mut self, signed: bool, value: Reg, bits: u32) -> Result<Parts> {
        let (ty, magnitude) = (self.f.ty(value), bits - u32::from(signed));
        let mut result = self.float_to_int(signed, value, bits)?;
        let bias = (1u128 << (ty.bits() - fraction_bits(ty) - 2)) - 1;
        let power = (bias + u128::from(magnitude)).min(2 * bias + 1) << fraction_bits(ty);
        if bits > 128 {
            return unsupported(format_args!("a saturating conversion to i{bits}"));
        }
        let largest = u128::MAX.checked_shr(128 - magnitude).unwrap_or(0);
        let lowest = if signed { (power | 1 << (ty.bits() - 1), !largest) } else { (0, 0) };
        let limits =
            [(FloatPredicate::OGE, (power, largest)), (FloatPredicate::OLE, lowest), (FloatPredicate::UNO, (0, 0))];
        for (predicate, (bound, number)) in limits {
            let bound = self.f.bit_pattern(ty, bound);
            let (beyond, number) = (
                self.compare_floats(predicate, value, bound)?,
                self.scalar_constant(Type::int(bits), &[number as u64, (number >> 64) as u64])?,
            );
            result = self.select(beyond, &number, &result);
        }
        Ok(result)
    }

    /// `llvm.is.fpclass`. Without the sign, each class is a range of bit patterns.
    fn is_in_class(&mut self, ty: Type, value: &[Reg], classes: i64) -> Result<Reg> {
        let (bits, smallest_normal) = (ty.bits(), 1u128 << fraction_bits(ty));
        let infinity = (1u128 << (bits - 1)) - smallest_normal;
        if classes & 0x3ff == 3 {
            return self.compare_floats(FloatPredicate::UNO, value[0], value[0]);
        }
        let number = |t: &mut Self, n: u128| t.scalar_constant(Type::int(bits), &[n as u64, (n >> 64) as u64]);
        let (pattern, mask) = (self.pack(ty, value)?, number(self, (1 << (bits - 1)) - 1)?);
        let (negative, magnitude) = (self.is_negative(bits, &pattern), self.integer(G_AND, bits, &pattern, &mask)?);
        let quiet = infinity + smallest_normal / 2;
        // The bits for a negative and for a positive value, and the range.
        let ranges = [
            (0, 0, infinity + 1, quiet),
            (1, 1, quiet, 1 << (bits - 1)),
            (2, 9, infinity, infinity + 1),
            (3, 8, smallest_normal, infinity),
            (4, 7, 1, smallest_normal),
            (5, 6, 0, 1),
        ];
        let mut result = self.f.constant(Type::I1, 0);
        for (if_negative, if_positive, start, end) in ranges {
            let wanted = [if_negative, if_positive].map(|bit| classes >> bit & 1);
            if wanted != [0, 0] {
                let (first, count) = (number(self, start)?, number(self, end - start)?);
                let distance = self.integer(G_SUB, bits, &magnitude, &first)?;
                let mut inside = self.compare(IntPredicate::Ult, bits, &distance, &count);
                if wanted != [1, 1] {
                    let sign_fits = self.f.binary_with(G_XOR, negative, wanted[1]);
                    inside = self.f.binary(G_AND, inside, sign_fits);
                }
                result = self.f.binary(G_OR, result, inside);
            }
        }
        Ok(result)
    }
}
