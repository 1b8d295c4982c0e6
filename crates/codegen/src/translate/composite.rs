//! Intrinsics whose results do not have the shape of their operands.

use tercet_ir::{Flags, IntPredicate, Result, Type};
use tercet_mir::Memory;
use tercet_mir::generic::G_ADD;

use super::float::{Routines, routine};
use super::{Parts, Translator, unsupported};

impl Translator<'_> {
    /// `modf` or `frexp`: a routine that returns one result and stores the other.
    pub(super) fn two_results(
        &mut self,
        routines: &Routines,
        result: Type,
        (ty, value): &(Type, Parts),
        second: Type,
    ) -> Result<Parts> {
        if self.types().members(result) != [*ty, second] {
            return unsupported(format_args!("`{}` with the result {}", routines[1], self.types().name(result)));
        }
        let (name, space) = (routine(routines, *ty)?, self.frame_object(16, 4));
        let mut parts = self.call_library(name, *ty, &[(*ty, value), (Type::PTR, &[space])])?;
        parts.extend(self.load(second, space, Memory::plain(0, 4), Flags::empty())?);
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
            let lanes =
                (start..start + ty.lanes()).map(|index| self.lane(*long, parts, index)).collect::<Result<Vec<_>>>()?;
            let pair = [sums, self.build_vector(*ty, &lanes)?];
            sums = self.elementwise(G_ADD, *ty, &pair, Flags::empty())?;
        }
        Ok(sums)
    }
}
