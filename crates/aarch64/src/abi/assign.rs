//! Gives each part of each argument its register or its place on the stack.

use smallvec::SmallVec;
use tercet_aarch64_isa::reg::{v, x};
use tercet_codegen::{Translator, unsupported};
use tercet_ir::{CompoundKind, ParamAttributes, ParamFlags, Result, Type};
use tercet_mir::PhysReg;

use super::convention::{Convention, SWIFT_ASYNC, SWIFT_ERROR, SWIFT_SELF};
use super::odd_vectors::lane_type;

/// How many registers of each bank carry arguments.
pub const REGISTERS: u16 = 8;
const SPECIAL_REGISTERS: [(ParamFlags, PhysReg); 5] = [
    (ParamFlags::SRET, super::RESULT_ADDRESS),
    (ParamFlags::NEST, x(15)),
    (ParamFlags::SWIFTSELF, SWIFT_SELF),
    (ParamFlags::SWIFTERROR, SWIFT_ERROR),
    (ParamFlags::SWIFTASYNC, SWIFT_ASYNC),
];
/// The most stack that one call's arguments may take.
const MAX_STACK_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub enum Place {
    Register(PhysReg),
    Stack {
        offset: u64,
        bytes: u64,
    },
    /// The memory that the part points to is copied to the stack.
    Copy {
        offset: u64,
        bytes: u64,
    },
}

#[derive(Clone, Copy)]
pub struct Placed {
    pub ty: Type,
    pub place: Place,
}

impl Placed {
    pub fn register(&self) -> Option<PhysReg> {
        match self.place {
            Place::Register(register) => Some(register),
            _ => None,
        }
    }
}

/// How much of each bank, and of the stack, earlier arguments have taken.
#[derive(Default)]
pub struct Assigner {
    pub general: u16,
    pub vector: u16,
    pub stack_bytes: u64,
    /// A result has no aligned pairs.
    pub is_result: bool,
    /// Whether a parameter has each of the [`SPECIAL_REGISTERS`].
    pub special: [bool; 5],
    pub convention: Convention,
}

impl Assigner {
    #[inline]
    pub fn assign(
        &mut self,
        t: &Translator<'_>,
        ty: Type,
        attributes: ParamAttributes,
        out: &mut SmallVec<[Placed; 4]>,
    ) -> Result<()> {
        const SPECIAL: ParamFlags = ParamFlags::BYVAL
            .union(ParamFlags::SRET)
            .union(ParamFlags::NEST)
            .union(ParamFlags::SWIFTSELF)
            .union(ParamFlags::SWIFTASYNC)
            .union(ParamFlags::SWIFTERROR)
            .union(ParamFlags::INALLOCA);
        let plain = matches!(ty, Type::PTR | Type::I32 | Type::I64) && !attributes.flags.intersects(SPECIAL);
        if plain && let Some(&number) = self.convention.argument_registers().get(usize::from(self.general)) {
            out.push(Placed { ty: t.without_pointers(ty), place: Place::Register(x(number)) });
            self.general += 1;
            return Ok(());
        }
        self.assign_any(t, ty, attributes, out)?;
        if self.stack_bytes > MAX_STACK_BYTES { unsupported("over a gibibyte of arguments") } else { Ok(()) }
    }

    fn assign_any(
        &mut self,
        t: &Translator<'_>,
        ty: Type,
        attributes: ParamAttributes,
        out: &mut SmallVec<[Placed; 4]>,
    ) -> Result<()> {
        let flags = attributes.flags;
        let stack_align = attributes.stack_align.map(|align| 1u64 << align);
        let mut pointer_in = |place| out.push(Placed { ty: Type::I64, place });
        let special = SPECIAL_REGISTERS.iter().position(|special| flags.contains(special.0));
        if flags.contains(ParamFlags::INALLOCA) {
            return unsupported("an inalloca parameter");
        } else if flags.contains(ParamFlags::BYVAL) && ty.is_pointer() {
            let Some(bytes) = t.types().size(attributes.pointee).filter(|&bytes| bytes <= MAX_STACK_BYTES) else {
                return unsupported("a byval parameter with no size, or of over a gibibyte");
            };
            let align = stack_align
                .or(attributes.align.map(|align| 1 << align))
                .unwrap_or(t.types().align(attributes.pointee).into());
            pointer_in(Place::Copy { offset: self.take_stack(bytes, align), bytes });
        } else if let Some(index) = special.filter(|_| ty.is_pointer() || ty == Type::I64) {
            let register = SPECIAL_REGISTERS[index].1;
            if std::mem::replace(&mut self.special[index], true) {
                return Err(tercet_ir::Error::new("more than one parameter is sret, or has the same special register"));
            } else if self.convention.argument_registers().contains(&register.0) {
                return unsupported("a nest or Swift parameter in this calling convention");
            }
            pointer_in(Place::Register(register));
        } else {
            let leaves = t.leaves(ty)?;
            let is_narrow = |ty: Type| ty.is_int() && ty.bits() <= 32;
            let is_array = matches!(t.types().compound_kind(ty), Some(CompoundKind::Array { .. }));
            if let Some(first) = leaves
                .first()
                .filter(|first| lane_type(first.ty).is_none())
                .filter(|first| is_array && !is_narrow(first.ty) && leaves.iter().all(|leaf| leaf.ty == first.ty))
            {
                let (part, count) = t.shape(first.ty)?;
                self.assign_block(first.ty, part, count * leaves.len() as u32, stack_align, out);
                return Ok(());
            }
            for leaf in leaves {
                let (lane, lanes) = lane_type(leaf.ty).map_or((leaf.ty, 1), |lane| (lane, leaf.ty.lanes()));
                match t.shape(lane).map(|(part, count)| (part, count * lanes))? {
                    (Type::I64, count @ 2..) if lane.is_int() => {
                        self.align_pair();
                        (0..count).for_each(|_| self.assign_block(Type::I64, Type::I64, 1, None, out));
                    }
                    (part, count) => (0..count).for_each(|_| self.assign_block(lane, part, 1, stack_align, out)),
                }
            }
        }
        Ok(())
    }

    /// An integer of several words starts in an even register, or at a multiple of 16 on the stack.
    fn align_pair(&mut self) {
        if self.is_result {
            return;
        }
        let all = self.convention.argument_registers().len() as u16;
        // `preserve_none` has more registers, and takes them as they come.
        if all == REGISTERS {
            self.general = self.general.next_multiple_of(2);
        }
        if self.general == all {
            self.stack_bytes = self.stack_bytes.next_multiple_of(16);
        }
    }

    /// Parts that go all in consecutive registers or all on the stack, as those of a homogeneous aggregate do.
    fn assign_block(
        &mut self,
        member: Type,
        part: Type,
        count: u32,
        align: Option<u64>,
        out: &mut SmallVec<[Placed; 4]>,
    ) {
        if member.is_int() && member.bits() > 64 {
            self.align_pair();
        }
        let general = self.convention.argument_registers();
        let (next, all) =
            if part.is_int() { (&mut self.general, general.len() as u16) } else { (&mut self.vector, REGISTERS) };
        let register = |index: u16| if part.is_int() { x(general[usize::from(index)]) } else { v(index) };
        if u32::from(*next) + count <= all.into() {
            out.extend(
                (*next..*next + count as u16)
                    .map(|number| Placed { ty: part, place: Place::Register(register(number)) }),
            );
            *next += count as u16;
            return;
        }
        *next = all;
        let bytes = u64::from(part.bits().max(8) / 8);
        let start = self.take_stack(bytes * u64::from(count), align.unwrap_or(bytes).min(16));
        out.extend(
            (0..u64::from(count))
                .map(|index| Placed { ty: part, place: Place::Stack { offset: start + index * bytes, bytes } }),
        );
    }

    fn take_stack(&mut self, bytes: u64, align: u64) -> u64 {
        let start = self.stack_bytes.next_multiple_of(align.max(8));
        self.stack_bytes = start + bytes.next_multiple_of(8);
        start
    }
}
