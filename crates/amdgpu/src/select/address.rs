//! Addressing modes, and the addresses of symbols.

use tercet_amdgpu_isa::{Addressing, Format, Generation, Op, op};
use tercet_ir::{Linkage, Type, Visibility};
use tercet_mir::generic::*;
use tercet_mir::{Block, Inst, Operand, Reg};
use tercet_object::Target;

use super::Selector;
use super::values::{Src, Value, ZERO};
use crate::abi::inputs;
use crate::instruction::Operands;
use crate::legalize::memory::{base_and_offset, stays_in_object};
use crate::machine::{SCRATCH_RESOURCE, STACK_POINTER};
use crate::passes::frame;
use crate::pseudo::{SI_PC_ADD_REL_OFFSET, THROUGH_GOT};
use crate::space;

/// The last word of a resource that reaches all of memory: a format, and with HSA the bit that translates addresses.
const GLOBAL_FORMAT: [i64; 2] = [0xf000, 0x0100_f000];

pub struct Address {
    pub format: Format,
    pub addressing: Addressing,
    pub vector: Option<Reg>,
    /// The operands that follow the data.
    pub scalars: Operands,
    pub offset: i32,
}

impl Address {
    fn new(format: Format, addressing: Addressing, vector: Option<Reg>, scalars: &[Operand], offset: i64) -> Self {
        Self { format, addressing, vector, scalars: Operands::from_slice(scalars), offset: offset as i32 }
    }
}

impl Selector<'_> {
    pub(super) fn frame_offset(&self, inst: Inst) -> i64 {
        self.f.frame[self.f.operand(inst, 1).slot()].offset + i64::from(self.f.operand(inst, 2).imm())
    }

    /// A symbol that another code object may define is found through the global offset table.
    pub(super) fn symbol_address(&mut self, inst: Inst) -> Value {
        let (Some(symbol), generic) = (self.f.symbol(self.f.operand(inst, 1)), self.f.reg(inst, 0)) else {
            return ZERO.into();
        };
        if let Some(&known) = self.buffers.copies.get(&generic) {
            return self.narrowed(Src::Reg(known), generic);
        }
        let is_local = |index: u32| {
            let global = &self.module.globals[index as usize];
            // A code object is always a shared one, where a linker binds nothing else directly.
            matches!(global.linkage, Linkage::Internal | Linkage::Private)
                || global.linkage != Linkage::ExternWeak && global.visibility != Visibility::Default
        };
        let is_direct = !matches!(symbol.target, Target::Symbol(index) if !is_local(index));
        let (operand, class) =
            (self.f.symbol_operand(symbol, if is_direct { 0 } else { THROUGH_GOT }), self.class(false, 2));
        let mut address = self.make(SI_PC_ADD_REL_OFFSET, class, &[operand]);
        if !is_direct {
            address = self.make(op::S_LOAD_DWORDX2_IMM, class, &[address.into()]);
        }
        self.buffers.copies.insert(generic, address);
        self.narrowed(Src::Reg(address), generic)
    }

    fn narrowed(&mut self, address: Src, generic: Reg) -> Value {
        if self.f.ty(generic) == Type::I32 { self.half_of(address, 0) } else { address }.into()
    }

    /// An address as a register and an offset that an instruction of this format can add.
    fn with_offset(&self, address: Reg, format: Format) -> (Reg, i64) {
        let (base, offset) = base_and_offset(self.f, address);
        let fits = self.subtarget.isa.offsets(format).contains(&(offset as i32));
        if fits && (format != Format::Smem || offset >= 0 && offset % 4 == 0 && offset < 1 << 20) {
            (base, offset)
        } else {
            (address, 0)
        }
    }

    fn is_non_negative(&self, word: Reg) -> bool {
        self.possible(word) >> 31 == 0
    }

    /// A 64-bit address as a scalar base and a 32-bit offset without a sign.
    fn base_and_word(&mut self, address: Reg) -> Option<(Reg, Src)> {
        let whole = self.halves(address);
        if self.all_scalar(&whole) {
            return Some((self.register(false, address), ZERO));
        }
        let sum = self.f.produced_by(address, G_PTR_ADD)?;
        let [base, offset] = [1, 2].map(|index| self.halves(self.f.reg(sum, index)));
        (self.all_scalar(&base) && offset[1] == ZERO).then(|| (self.register(false, self.f.reg(sum, 1)), offset[0]))
    }

    pub(super) fn scalar_address(&mut self, address: Reg) -> Address {
        let (base, offset) = self.with_offset(address, Format::Smem);
        if let Some(sum) = self
            .f
            .produced_by(base, G_PTR_ADD)
            .filter(|_| offset == 0 || self.subtarget.generation() >= Generation::Gfx9)
            && let [low @ Src::Reg(_), ZERO] = self.halves(self.f.reg(sum, 2))
            && self.possible(self.f.reg(sum, 2)) & 3 == 0
        {
            let operands = [self.register(false, self.f.reg(sum, 1)).into(), self.in_unit(false, low, 1).into()];
            return Address::new(Format::Smem, Addressing::Scalar, None, &operands, offset);
        }
        Address::new(Format::Smem, Addressing::Offset, None, &[self.register(false, base).into()], offset)
    }

    pub(super) fn address(&mut self, address: Reg, space: u32) -> Address {
        let generation = self.subtarget.generation();
        match space {
            space::LOCAL => {
                let (mut base, mut offset) = self.with_offset(address, Format::Ds);
                // gfx6 checks the register alone against the size of LDS.
                if generation == Generation::Gfx6 && !self.is_non_negative(base) {
                    (base, offset) = (address, 0);
                }
                let (source, offset) = self.without_constant(base, offset);
                Address::new(Format::Ds, Addressing::Fixed, Some(self.in_unit(true, source, 1)), &[], offset)
            }
            space::PRIVATE => self.stack_address(address),
            _ if generation == Generation::Gfx6 => self.buffer_address(address),
            _ if space == space::FLAT || generation < Generation::Gfx9 => {
                let (mut base, mut offset) = self.with_offset(address, Format::Flat);
                // The register alone says which space is meant, so it must point into the object.
                if !stays_in_object(self.f, base, address) {
                    (base, offset) = (address, 0);
                }
                Address::new(Format::Flat, Addressing::Fixed, Some(self.register(true, base)), &[], offset)
            }
            _ => {
                let (base, offset) = self.with_offset(address, Format::Global);
                match self.base_and_word(base) {
                    Some((base, word)) => Address::new(
                        Format::Global,
                        Addressing::Both,
                        Some(self.in_unit(true, word, 1)),
                        &[base.into()],
                        offset,
                    ),
                    None => {
                        Address::new(Format::Global, Addressing::Vector, Some(self.register(true, base)), &[], offset)
                    }
                }
            }
        }
    }

    /// Moves the address of a variable in LDS from the register to the offset.
    fn without_constant(&mut self, base: Reg, offset: i64) -> (Src, i64) {
        let fits = |start: &i64| (0..=0xffff).contains(&(start + offset));
        if let Some(start) = self.f.constant_value(base).filter(fits) {
            return (ZERO, start + offset);
        }
        let sum = self
            .f
            .produced_by(base, G_PTR_ADD)
            .map(|sum| (self.f.constant_value(self.f.reg(sum, 1)).filter(fits), self.f.reg(sum, 2)));
        match sum {
            Some((Some(start), index))
                if self.subtarget.generation() > Generation::Gfx6 || self.is_non_negative(index) =>
            {
                (self.src(index), start + offset)
            }
            _ => (self.src(base), offset),
        }
    }

    fn buffer_address(&mut self, address: Reg) -> Address {
        let (base, offset) = self.with_offset(address, Format::Buffer);
        let format = Src::Imm(GLOBAL_FORMAT[usize::from(self.subtarget.hsa)]);
        let sum = self.f.produced_by(base, G_PTR_ADD).map(|sum| (self.halves(self.f.reg(sum, 1)), self.f.reg(sum, 2)));
        let (resource, vector) = match sum.filter(|sum| {
            self.all_scalar(&sum.0) && self.f.produced_by(base, G_PTR_ADD).is_some_and(|sum| self.is_plain_pointer(sum))
        }) {
            Some(([low, high], index)) => {
                (self.sequence(false, &[low, high, ZERO, format].map(|word| (word, 1))), index)
            }
            None => (self.global_resource(format), base),
        };
        Address::new(
            Format::Buffer,
            Addressing::Addr64,
            Some(self.register(true, vector)),
            &[resource.into(), Operand::Imm(0)],
            offset,
        )
    }

    /// Whether the base of a sum is a real address, whose top 16 bits are clear, as a resource's must be.
    fn is_plain_pointer(&self, sum: Inst) -> bool {
        !matches!(self.f.producer(self.f.reg(sum, 1)).0, G_PTR_ADD | G_CONSTANT | PHI | G_SUB)
    }

    fn global_resource(&mut self, format: Src) -> Reg {
        self.global_resource.unwrap_or_else(|| {
            let ((block, before), entry) = (self.f.cursor(), inputs::entry(self.f));
            self.f.insert_in(Block::ENTRY, entry.and_then(|entry| self.f.next(entry)));
            let resource = self.sequence(false, &[ZERO, ZERO, ZERO, format].map(|word| (word, 1)));
            self.f.insert_in(block, before);
            *self.global_resource.insert(resource)
        })
    }

    fn stack_address(&mut self, address: Reg) -> Address {
        let is_flat = self.subtarget.has_flat_stack();
        let format = if is_flat { Format::Scratch } else { Format::Buffer };
        let fits = |offset: i64| (0..=4095).contains(&offset);
        let (mut base, mut offset) = base_and_offset(self.f, address);
        let frame = (!self.is_kernel).then(|| frame::base_register(self.f));
        let known = match self.f.producer(base) {
            (G_FRAME_INDEX, inst) => Some((frame, offset + self.frame_offset(inst))),
            (G_OUTGOING_ARGUMENTS, _) => Some((Some(STACK_POINTER), offset)),
            _ => None,
        };
        if let Some((register, offset)) = known.filter(|known| fits(known.1)) {
            return match (is_flat, register) {
                (true, Some(register)) => Address::new(format, Addressing::Scalar, None, &[register.into()], offset),
                (true, None) => Address::new(format, Addressing::Offset, None, &[], offset),
                _ => Address::new(
                    format,
                    Addressing::Offset,
                    None,
                    &[SCRATCH_RESOURCE.into(), register.map_or(Operand::Imm(0), Operand::from)],
                    offset,
                ),
            };
        }
        // The hardware checks or extends the register by itself.
        if !fits(offset) || !self.is_non_negative(base) {
            (base, offset) = (address, 0);
        }
        let source = self.src(base);
        match is_flat {
            true if !self.is_vector(source) => {
                Address::new(format, Addressing::Scalar, None, &[self.in_unit(false, source, 1).into()], offset)
            }
            true => Address::new(format, Addressing::Vector, Some(self.in_unit(true, source, 1)), &[], offset),
            false => Address::new(
                format,
                Addressing::Vector,
                Some(self.in_unit(true, source, 1)),
                &[SCRATCH_RESOURCE.into(), Operand::Imm(0)],
                offset,
            ),
        }
    }

    /// The two-part form of an access to LDS that is aligned to only half its size: the instruction and its offsets.
    pub(super) fn in_two_parts(&mut self, address: &mut Address, generic: Reg, stores: bool, bytes: u32) -> Op {
        let step = bytes as i32 / 2;
        if address.offset % step != 0 || address.offset / step > 254 {
            (address.vector, address.offset) = (Some(self.register(true, generic)), 0);
        }
        address.offset = (address.offset / step) | ((address.offset / step + 1) << 8);
        [[Op::DS_READ2_B32, Op::DS_READ2_B64], [Op::DS_WRITE2_B32, Op::DS_WRITE2_B64]][usize::from(stores)]
            [bytes as usize / 16]
    }
}
