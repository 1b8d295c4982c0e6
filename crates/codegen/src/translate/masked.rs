//! The masked loads and stores. A lane that is off goes to a spare place in the frame, so there are no branches.

use tercet_ir::{Flags, Result, Type, Value};
use tercet_mir::{Memory, Reg};

use super::{Parts, Translator, unsupported};

/// Where the lanes of a masked access lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Masked {
    Consecutive,
    /// Each has a pointer of its own.
    Scattered,
    /// Only those that are on take a place.
    Packed,
}

impl Translator<'_> {
    pub(super) fn masked_access(&mut self, how: Masked, result: Type, values: &[Value]) -> Result<Parts> {
        let (data, pointer, mask) = match (result, values) {
            // Older IR has the alignment between them.
            (Type::VOID, &[data, pointer, .., mask]) | (_, &[pointer, .., mask, data]) => (data, pointer, mask),
            _ => return unsupported("a masked access with too few operands"),
        };
        let (ty, space) = (self.type_of(data), self.scope.type_of(pointer));
        let wanted = if how == Masked::Scattered { ty.with_element(Type::PTR) } else { Type::PTR };
        if !ty.is_vector()
            || self.type_of(mask) != ty.with_element(Type::I1)
            || space != wanted
            || ![Type::VOID, ty].contains(&result)
        {
            return unsupported(format_args!(
                "a masked access of {} through {}",
                self.types().name(ty),
                self.types().name(space)
            ));
        }
        let (data, pointers, mask) = (self.parts(data)?, self.parts(pointer)?, self.parts(mask)?);
        let addresses = self.lane_addresses(how, ty, &pointers, &mask)?;
        if result == Type::VOID {
            return self.store_lanes(ty, &data, &addresses).map(|()| Parts::new());
        }
        let lanes =
            addresses.iter().map(|&address| self.load(ty.element(), address, Memory::plain(0, 0), Flags::empty()));
        let lanes = lanes.collect::<Result<Vec<_>>>()?;
        let loaded = self.build_vector(ty, &lanes)?;
        self.choose(ty, mask, loaded, data)
    }

    /// Packs the lanes that are on over a copy of the last vector.
    pub(super) fn compress(&mut self, ty: Type, values: &[Value]) -> Result<Parts> {
        let (data, mask, rest) = (self.parts(values[0])?, self.parts(values[1])?, self.parts(values[2])?);
        let (copy, memory) = (self.frame_object(ty.bits().div_ceil(8).into(), 4), Memory::plain(0, 4));
        self.store(ty, &rest, copy, memory, Flags::empty())?;
        let addresses = self.lane_addresses(Masked::Packed, ty, &[copy], &mask)?;
        self.store_lanes(ty, &data, &addresses)?;
        self.load(ty, copy, memory, Flags::empty())
    }

    fn store_lanes(&mut self, ty: Type, data: &[Reg], addresses: &[Reg]) -> Result<()> {
        (0..).zip(addresses).try_for_each(|(index, &address)| {
            let lane = self.lane(ty, data, index)?;
            self.store(ty.element(), &lane, address, Memory::plain(0, 0), Flags::empty())
        })
    }

    fn lane_addresses(&mut self, how: Masked, ty: Type, pointers: &[Reg], mask: &[Reg]) -> Result<Vec<Reg>> {
        let Some(bytes) = self.types().size(ty.element()).filter(|&bytes| 8 * bytes == ty.element_bits().into()) else {
            return unsupported(format_args!("a masked access of {ty}"));
        };
        let (spare, mut next) = (self.frame_object(bytes, 4), pointers[0]);
        let address = |index: u32| {
            let is_on = self.lane(ty.with_element(Type::I1), mask, index)?[0];
            let address = match how {
                Masked::Consecutive => self.f.offset_address(pointers[0], i64::from(index) * bytes as i64),
                Masked::Scattered => self.lane(ty.with_element(self.pointer), pointers, index)?[0],
                Masked::Packed => {
                    let (own, after) = (next, self.f.offset_address(next, bytes as i64));
                    next = self.f.select(is_on, after, own);
                    own
                }
            };
            Ok(self.f.select(is_on, address, spare))
        };
        (0..ty.lanes()).map(address).collect()
    }
}
