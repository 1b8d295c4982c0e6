//! The masked loads and stores. On a CPU, a lane that is off goes to a spare place in the frame, so there are no
//! branches. On a GPU, and in other address spaces, each lane has a branch.

use tercet_ir::{Access, Flags, Inst, Op, Result, Type, Value};
use tercet_mir::{Memory, MemoryBase, Reg};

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
    pub(super) fn masked_access(&mut self, how: Masked, result: Type, inst: &Inst) -> Result<Parts> {
        let values = &self.body().operands(inst)[1..];
        let (data, pointer, mask) = match (result, values) {
            // Older IR has the alignment between them.
            (Type::VOID, &[data, pointer, .., mask]) | (_, &[pointer, .., mask, data]) => (data, pointer, mask),
            _ => return unsupported("a masked access with too few operands"),
        };
        let (ty, space) = (self.type_of(data), self.scope.type_of(pointer));
        let wanted = if how == Masked::Scattered { ty.with_element(space.element()) } else { space.element() };
        if !ty.is_vector()
            || self.type_of(mask) != ty.with_element(Type::I1)
            || space != wanted
            || !space.element().is_pointer()
            || how == Masked::Scattered && self.is_fat(space)
            || ![Type::VOID, ty].contains(&result)
        {
            return unsupported(format_args!(
                "a masked access of {} through {}",
                self.types().name(ty),
                self.types().name(space)
            ));
        }
        if space.element() != Type::PTR || !self.rules.has_library {
            let (data, mask) = (self.parts(data)?, self.parts(mask)?);
            let access = Access { align: self.masked_alignment(inst, result == Type::VOID), ..Access::default() };
            return self.guarded_access((how, result == Type::VOID), ty, (pointer, access), &data, &mask);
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

    /// As a logarithm.
    fn masked_alignment(&self, inst: &Inst, stores: bool) -> u8 {
        let (values, at) = (&self.body().operands(inst)[1..], usize::from(stores));
        let Op::Call(call) = inst.op else { return 0 };
        let attribute = self.body().argument_attributes[self.body().calls[call as usize].arguments.range()][at].align;
        let argument = self.scope.bits(values[at + 1]).filter(|_| values.len() == 4).and_then(u64::checked_ilog2);
        attribute.or(argument.map(|align| align as u8)).unwrap_or(0)
    }

    fn guarded_access(
        &mut self,
        (how, stores): (Masked, bool),
        ty: Type,
        (pointer, access): (Value, Access),
        data: &[Reg],
        mask: &[Reg],
    ) -> Result<Parts> {
        let (bytes, pointers) = (self.lane_bytes(ty)?, self.parts(pointer)?);
        let (mut next, mut lanes) = (self.access_address(pointer)?, Vec::new());
        let whole = self.memory_of(pointer, Access { align: access.align.min(bytes.trailing_zeros() as u8), ..access });
        // A lane's offset from the pointer is not known, but a fat pointer's buffer is found through it.
        let memory = if self.is_in_buffer(whole) { whole } else { Memory { base: MemoryBase::Unknown, ..whole } };
        for index in 0..ty.lanes() {
            let (is_on, own) = (self.lane(ty.with_element(Type::I1), mask, index)?[0], self.lane(ty, data, index)?);
            let (address, after) = match how {
                Masked::Scattered => (self.lane(self.type_of(pointer), &pointers, index)?[0], next),
                _ => (next, self.f.offset_address(next, bytes as i64)),
            };
            next = if how == Masked::Packed { self.f.select(is_on, after, next) } else { after };
            lanes.push(self.when(is_on, if stores { &[] } else { &own }, |t| match stores {
                true => t.store(ty.element(), &own, address, memory, Flags::empty()).map(|()| Parts::new()),
                false => t.load(ty.element(), address, memory, Flags::empty()),
            })?);
        }
        if stores { Ok(Parts::new()) } else { self.build_vector(ty, &lanes) }
    }

    fn lane_bytes(&self, ty: Type) -> Result<u64> {
        let bytes = self.types().size(ty.element()).filter(|&bytes| 8 * bytes == ty.element_bits().into());
        bytes.map_or_else(|| unsupported(format_args!("a masked access of {ty}")), Ok)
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
        let bytes = self.lane_bytes(ty)?;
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
