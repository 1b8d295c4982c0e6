//! Intrinsics whose results do not have the shape of their operands.

use smallvec::smallvec;
use tercet_ir::{Flags, IntPredicate, Result, Type};
use tercet_mir::Memory;
use tercet_mir::generic::{G_ADD, G_FADD};

use super::float::{Routines, routine};
use super::intrinsic_table::Intrinsic;
use super::{Parts, Translator, unsupported};

impl Translator<'_> {
    /// `modf`, `frexp` or `sincos`, whose routines store one of their results or both.
    pub(super) fn two_results(&mut self, intrinsic: Intrinsic, result: Type, input: &(Type, Parts)) -> Result<Parts> {
        let (ty, members) = (input.0, self.types().members(result));
        let (routines, second): (&Routines, _) = match intrinsic {
            Intrinsic::Modf => (&["modff", "modf", "modfl"], ty),
            Intrinsic::SinCos => (&["sincosf", "sincos", "sincosl"], ty),
            _ => (&["frexpf", "frexp", "frexpl"], ty.with_element(Type::I32)),
        };
        if members != [ty, second] {
            return unsupported(format_args!("`{}` with the result {}", routines[1], self.types().name(result)));
        }
        let wide = if ty.element_bits() == 16 { Type::FLOAT } else { ty.element() };
        let (name, space, memory, mut seconds) =
            (routine(routines, wide)?, self.frame_object(32, 4), Memory::plain(0, 4), Vec::new());
        let mut scalar = |t: &mut Self, input: &[(Type, Parts)]| {
            let (value, other) = (t.resize_float(input[0].1[0], wide)?, t.f.offset_address(space, 16));
            let first = if intrinsic == Intrinsic::SinCos {
                t.call_library(name, Type::VOID, &[(wide, &[value]), (Type::PTR, &[other]), (Type::PTR, &[space])])?;
                t.load(wide, other, memory, Flags::empty())?
            } else {
                t.call_library(name, wide, &[(wide, &[value]), (Type::PTR, &[space])])?
            };
            let stored = t.load(if second == ty { wide } else { Type::I32 }, space, memory, Flags::empty())?;
            seconds.push(if second == ty { smallvec![t.resize_float(stored[0], ty.element())?] } else { stored });
            Ok(smallvec![t.resize_float(first[0], ty.element())?])
        };
        let input = std::slice::from_ref(input);
        let mut parts = if ty.is_vector() { self.lane_by_lane(ty, input, scalar)? } else { scalar(self, input)? };
        parts.extend(if ty.is_vector() { self.build_vector(second, &seconds)? } else { seconds.swap_remove(0) });
        Ok(parts)
    }

    /// The number of the first lane that is not zero, or else the number of lanes.
    pub(super) fn first_set_lane(&mut self, result: Type, (ty, parts): &(Type, Parts)) -> Result<Parts> {
        let number = |t: &mut Self, lane: u32| t.scalar_constant(result, &[lane.into()]);
        let (mut first, zero) = (number(self, ty.lanes())?, self.scalar_constant(ty.element(), &[])?);
        for index in (0..ty.lanes()).rev() {
            let (lane, own) = (self.lane(*ty, parts, index)?, number(self, index)?);
            let is_set = self.compare(IntPredicate::Ne, ty.element_bits(), &lane, &zero);
            first = self.select(is_set, &own, &first);
        }
        Ok(first)
    }

    /// Adds every lane of a longer vector to some lane of the sums.
    pub(super) fn partial_sums(&mut self, (ty, sums): &(Type, Parts), (long, parts): &(Type, Parts)) -> Result<Parts> {
        if !ty.is_vector() || long.element() != ty.element() || !long.lanes().is_multiple_of(ty.lanes()) {
            return unsupported(format_args!("a partial reduction of {long} to {ty}"));
        }
        let mut sums = sums.clone();
        for start in (0..long.lanes()).step_by(ty.lanes() as usize) {
            let mask: Vec<_> = (start..start + ty.lanes()).map(Some).collect();
            let terms = self.permute(*long, std::slice::from_ref(parts), &mask)?;
            sums = self.both(if ty.element().is_int() { G_ADD } else { G_FADD }, *ty, &sums, &terms)?;
        }
        Ok(sums)
    }
}
