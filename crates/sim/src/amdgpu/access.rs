//! Loads, stores and atomics: how each kind forms its address, and what lies there.

use object::elf::PF_W;
use tercet_amdgpu_isa::Modifier::{Addr64, DataFormat, Idxen, Offen, Offset};
use tercet_amdgpu_isa::Slot::{Dst, Src0, Src1, Src2, Src3};
use tercet_amdgpu_isa::{Features, Format, Generation, Instruction, Isa, Op, Operand, Row, Traits, Type, reg};

use super::arithmetic::{float_format, greatest, least};
use super::step::{Step, register};
use super::waits::Queue;
use super::wave::Wave;
use super::{Result, extend, lanes_of, truncate, unsupported, wave_sync};
use crate::float::{BF16, Rounding};
use crate::memory::{self, AddressSpace};

pub const LDS_APERTURE: u64 = 0x1000_0000_0000_0000;
pub const SCRATCH_APERTURE: u64 = 0x2000_0000_0000_0000;
/// Where the waves' scratch starts in global memory. Adding a wave's offset carries into the high word.
pub const SCRATCH: u64 = 0x7c00_ff00_0000;

pub struct Memory<'a> {
    /// The segments, then the buffers, then what the runtime lays out.
    pub global: AddressSpace,
    pub segment_flags: &'a [u32],
    pub buffers_end: usize,
    pub lds: Vec<u8>,
    pub wave_sync: [wave_sync::Resource; wave_sync::RESOURCES],
}

#[derive(Clone, Copy)]
pub enum Place {
    Global(u64),
    Lds(u32),
    /// An offset in the lane's own scratch.
    Scratch(u32),
    /// A buffer's address, and how many bytes from it on are in range. Beyond them loads give zero and stores do
    /// nothing.
    Ranged(u64, u64),
}

/// A buffer resource that interleaves the lanes' words.
pub fn scratch_resource(isa: Isa) -> u128 {
    let (swizzle, records, add_lane) = (1 << 63, 0xffff_ffff << 64, 1 << 119);
    let index_stride = if isa.wave_size == 64 { 3 } else { 2 } << 117;
    u128::from(SCRATCH) | swizzle | records | index_stride | add_lane
}

impl Memory<'_> {
    fn global(&mut self, address: u64, size: usize, stores: bool) -> Result<&mut [u8]> {
        let Some(place) = self.global.find(address, size) else {
            return Err(format!(
                "out of bounds: {size} byte(s) at global address {address:#x}, {}",
                self.global.describe(address)
            ));
        };
        if stores && !self.segment_flags.get(place.0).map_or(place.0 < self.buffers_end, |flags| flags & PF_W != 0) {
            return Err(format!("read-only: a store to {}", self.global.describe(address)));
        }
        Ok(self.global.bytes(place))
    }
}

pub fn within<'a>(bytes: &'a mut [u8], offset: u32, size: usize, space: &str) -> Result<&'a mut [u8]> {
    let length = bytes.len();
    let beyond =
        || format!("out of bounds: {size} byte(s) at {space} address {offset:#x}, beyond the {length} declared");
    bytes.get_mut(offset as usize..offset as usize + size).ok_or_else(beyond)
}

impl Wave<'_> {
    pub fn resource(&self, operand: Operand) -> Result<u128> {
        let first = register(operand).ok_or("there is no buffer resource")?;
        Ok((0..4).map(|word| u128::from(self.word(first + word, 0)) << (32 * word)).sum())
    }

    pub fn scalar_load(&mut self, step: &Step, memory: &mut Memory) -> Result<()> {
        self.waits.check(step, None)?;
        let (instruction, row) = (step.first(), step.first().row());
        let Some(first) = register(instruction[Dst]) else { return Ok(()) };
        if !row.is(Traits::LOADS) {
            return unsupported();
        }
        let offset = self.read(instruction[Src1], Type::U32, 0).wrapping_add_signed(instruction[Offset].into());
        let (base, limit) = match row.type_of(Src0) {
            Type::U64 => (self.read(instruction[Src0], Type::U64, 0), None),
            _ => self.resource(instruction[Src0]).map(|bits| (truncate(bits as u64, 48), Some((bits >> 64) as u32)))?,
        };
        // The hardware ignores the address's bits below the size of an element.
        let kind = row.type_of(Dst);
        let bits = kind.bits(64).min(32);
        let size = u64::from(bits / 8);
        for word in 0..self.isa.width(instruction, Dst) {
            let at = offset.wrapping_add(4 * u64::from(word));
            let is_beyond = limit.is_some_and(|limit| at >= limit.into());
            let value = if is_beyond {
                0
            } else {
                memory::read(memory.global(base.wrapping_add(at) & !(size - 1), size as usize, false)?)
            };
            self.set_word(first + word, 0, extend(value, bits, kind.is_signed()) as u32);
        }
        self.enqueue(step, Queue::Scalar, &step.writes);
        Ok(())
    }

    /// `base` is an address in the wave's scratch, where the lanes' words are interleaved.
    fn in_scratch(&self, base: u64, offset: u32) -> Result<Place> {
        let (distance, lanes) = (base.wrapping_sub(self.scratch_address), u64::from(self.isa.wave_size));
        match u32::try_from(distance / lanes) {
            Ok(start) if distance.is_multiple_of(4 * lanes) => Ok(Place::Scratch(start.wrapping_add(offset))),
            _ => Err(format!("out of bounds: {base:#x} is not the address of a word in this wave's scratch")),
        }
    }

    fn flat_scratch(&self) -> u64 {
        let value = self.read(Operand::Scalar(reg::FLAT_SCRATCH), Type::U64, 0);
        if self.isa.supports(Features::FLAT_SCRATCH_IS_POINTER) { value } else { SCRATCH + (value >> 32 << 8) }
    }

    fn in_lds(&self, address: u32) -> Result<Place> {
        if self.isa.supports(Features::LDS_NEEDS_M0) && address >= self.m0() {
            return Err(format!("out of bounds: LDS address {address:#x} is not below m0, {:#x}", self.m0()));
        }
        Ok(Place::Lds(address))
    }

    fn in_buffer(&self, instruction: &Instruction, lane: usize) -> Result<Place> {
        let resource = self.resource(instruction[Src2])?;
        let base = truncate(resource as u64, 48) + self.read(instruction[Src3], Type::U32, 0);
        let offset = instruction[Offset] as u32;
        if instruction[Addr64] != 0 {
            return Ok(Place::Global((base + u64::from(offset)).wrapping_add(self.read(
                instruction[Src0],
                Type::U64,
                lane,
            ))));
        }
        let vector = |given: i32, word: i32| {
            register(instruction[Src0]).filter(|_| given != 0).map_or(0, |first| self.word(first + word as u32, lane))
        };
        let index = u64::from(vector(instruction[Idxen], 0));
        let offset = offset.wrapping_add(vector(instruction[Offen], instruction[Idxen]));
        if resource >> 63 & 1 != 0 {
            let is_scratch = (resource ^ scratch_resource(self.isa)) >> 48 == 0 && instruction[Idxen] == 0;
            return if is_scratch { self.in_scratch(base, offset) } else { Err("only scratch may be swizzled".into()) };
        }
        let (stride, records) = (truncate((resource >> 48) as u64, 14), truncate((resource >> 64) as u64, 32));
        let room = if stride == 0 {
            records.saturating_sub(offset.into())
        } else if index < records {
            u64::MAX
        } else {
            0
        };
        Ok(Place::Ranged(base + index * stride + u64::from(offset), room))
    }

    /// Only formats whose elements need no conversion are run.
    fn check_format(&self, instruction: &Instruction) -> Result<()> {
        let (row, word) = (instruction.row(), (self.resource(instruction[Src2])? >> 96) as i32);
        let count = self.isa.width(instruction, if row.is(Traits::LOADS) { Dst } else { Src1 }) as usize;
        let (is_typed, generation) = (row.is(Traits::TYPED), self.isa.generation());
        let is_plain = if generation < Generation::Gfx10_3 {
            let format = if is_typed { instruction[DataFormat] } else { word >> 15 & 15 | (word >> 12 & 7) << 4 };
            format % 16 == [4, 11, 13, 14][count - 1] && matches!(format / 16, 4 | 5 | 7)
        } else {
            let first = if generation == Generation::Gfx10_3 { [20, 62, 72, 75] } else { [20, 48, 58, 61] }[count - 1];
            (first..first + 3).contains(&if is_typed { instruction[DataFormat] } else { word >> 12 & 127 })
        };
        let is_in_order = is_typed || (word ^ 0o7654) % (1 << (3 * count)) == 0;
        if !is_plain || !is_in_order || row.name().contains("D16") {
            return Err("the simulator runs only formats of 32-bit elements, one for each register and in order".into());
        }
        Ok(())
    }

    /// Where a lane accesses; `offset` stands for the instruction's own.
    pub fn locate(&self, instruction: &Instruction, lane: usize, offset: i32) -> Result<Place> {
        let read = |slot, kind| self.read(instruction[slot], kind, lane);
        let narrow = || (read(Src0, Type::U32) as u32).wrapping_add_signed(offset);
        match instruction.row().format {
            Format::Ds => self.in_lds(narrow()),
            Format::Buffer => self.in_buffer(instruction, lane),
            Format::Scratch => {
                self.in_scratch(self.flat_scratch(), narrow().wrapping_add(read(Src2, Type::U32) as u32))
            }
            Format::Global => {
                let vector = read(Src0, if instruction[Src2] == Operand::None { Type::U64 } else { Type::U32 });
                Ok(Place::Global(vector.wrapping_add(read(Src2, Type::U64)).wrapping_add_signed(offset.into())))
            }
            // The aperture is chosen before the offset is added.
            _ => match read(Src0, Type::U64) {
                address if address >> 32 == LDS_APERTURE >> 32 => Ok(Place::Lds(narrow())),
                address if address >> 32 == SCRATCH_APERTURE >> 32 => self.in_scratch(self.flat_scratch(), narrow()),
                address => Ok(Place::Global(address.wrapping_add_signed(offset.into()))),
            },
        }
    }

    /// Gives the `size` bytes at `place`, and replaces them with what `update` makes of them.
    pub fn exchange(
        &mut self,
        memory: &mut Memory,
        row: &Row,
        (place, lane): (Place, usize),
        size: usize,
        update: impl Fn(u128) -> Result<u128>,
    ) -> Result<u128> {
        let stores = row.is(Traits::STORES);
        let (address, bytes) = match place {
            Place::Global(address) => (address, memory.global(address, size, stores)?),
            Place::Lds(offset) => (offset.into(), within(&mut memory.lds, offset, size, "LDS")?),
            Place::Scratch(offset) => (offset.into(), within(&mut self.scratch[lane], offset, size, "scratch")?),
            Place::Ranged(_, room) if room < size.min(4) as u64 => return Ok(0),
            Place::Ranged(address, room) => {
                (address, memory.global(address, if room < size as u64 { room as usize & !3 } else { size }, stores)?)
            }
        };
        let is_strict = row.format == Format::Ds && self.isa.generation() < Generation::Gfx9;
        if (is_strict || stores && row.is(Traits::LOADS)) && !address.is_multiple_of(size.next_power_of_two() as u64) {
            return Err(format!("misaligned: {size} bytes at address {address:#x}"));
        }
        let old = bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte));
        if stores {
            bytes.copy_from_slice(&update(old)?.to_le_bytes()[..bytes.len()]);
        }
        Ok(old)
    }

    fn access_lane(&mut self, instruction: &Instruction, memory: &mut Memory, lane: usize) -> Result<Place> {
        let row = instruction.row();
        let shift = if row.is(Traits::HIGH) { 16 } else { 0 };
        let data = [Src1, Src2].map(|slot| {
            let words = register(instruction[slot])
                .into_iter()
                .flat_map(|first| first..first + self.isa.width(instruction, slot));
            words.rev().fold(0, |value, register| value << 32 | u128::from(self.word(register, lane))) >> shift
        });
        let kind = row.type_of(if row.type_of(Dst) == Type::None { Src1 } else { Dst });
        let is_exchange = row.name().contains("CMPSWAP");
        let holds_two = if row.type_of(Dst) == Type::None { is_exchange } else { row.is(Traits::PAIR) };
        let bits = kind.bits(64) >> u32::from(holds_two);
        let (size, offset) = (bits as i32 / 8, instruction[Offset]);
        let stride = if row.name().contains("ST64") { 64 * size } else { size };
        let offsets =
            if row.is(Traits::PAIR) { &[offset % 256 * stride, offset / 256 * stride][..] } else { &[offset] };
        let (mut loaded, mut place) = (0, Place::Lds(0));
        for (index, &offset) in offsets.iter().enumerate() {
            place = self.locate(instruction, lane, offset)?;
            let update = |old| match row.is(Traits::LOADS) {
                true if is_exchange => atomic(row, kind, bits, old, [data[0], data[0] >> bits]),
                true => atomic(row, kind, bits, old, data),
                false => Ok(data[index]),
            };
            loaded |= self.exchange(memory, row, (place, lane), size as usize, update)? << (bits * index as u32);
        }
        let Some(first) = register(instruction[Dst]) else { return Ok(place) };
        if bits < 32 {
            loaded = extend(loaded as u64, bits, kind.is_signed()) as u128;
        }
        if row.traits.intersects(Traits::LOW | Traits::HIGH) {
            loaded = (loaded & 0xffff) << shift | u128::from(self.word(first, lane) & !(0xffff << shift));
        }
        (0..self.isa.width(instruction, Dst))
            .for_each(|word| self.set_word(first + word, lane, (loaded >> (32 * word)) as u32));
        Ok(place)
    }

    pub fn access(&mut self, step: &Step, memory: &mut Memory) -> Result<()> {
        let (instruction, row) = (step.first(), step.first().row());
        let own = if row.format == Format::Ds { Queue::Lds } else { Queue::VectorMemory };
        self.waits.check(step, Some(own))?;
        let (mut reaches_lds, mut reaches_memory) = (own == Queue::Lds, false);
        if row.is(Traits::FORMATTED) {
            self.check_format(instruction)?;
        }
        if matches!(row.op, Op::DS_SWIZZLE_B32 | Op::DS_PERMUTE_B32 | Op::DS_BPERMUTE_B32 | Op::DS_BPERMUTE_FI_B32) {
            self.move_across_lanes(instruction)?;
        } else if row.is(Traits::TO_LDS) {
            self.start_transfer(instruction, memory)?;
        } else if row.traits.intersects(Traits::LOADS | Traits::STORES) {
            for lane in lanes_of(self.exec()) {
                let place =
                    self.access_lane(instruction, memory, lane).map_err(|cause| format!("lane {lane}: {cause}"))?;
                *if matches!(place, Place::Lds(_)) { &mut reaches_lds } else { &mut reaches_memory } = true;
            }
            if row.is(Traits::TRANSPOSES) {
                self.transpose(instruction)?;
            }
        } else {
            // Memory is always coherent here, so cache controls have nothing to do. On gfx12 they count, though.
            match row.op {
                Op::GLOBAL_INV => self.enqueue(step, Queue::VectorMemory, []),
                Op::GLOBAL_WB | Op::GLOBAL_WBINV => self.enqueue(step, Queue::Store, []),
                _ => {}
            }
            return Ok(());
        }
        // Only from gfx10 on does a flat access keep its place in the queue of the kind of memory that it does not
        // reach.
        let is_late = self.isa.supports(Features::STORE_COUNTER);
        let joins_both = row.format == Format::Flat && is_late;
        if reaches_lds || joins_both {
            self.enqueue(step, Queue::Lds, step.writes.iter().filter(|_| reaches_lds));
        }
        if reaches_memory || !reaches_lds || joins_both {
            let queue = if is_late && step.writes.is_empty() && !row.is(Traits::TO_LDS) {
                Queue::Store
            } else {
                Queue::VectorMemory
            };
            self.enqueue(step, queue, step.writes.iter().filter(|_| reaches_memory || !reaches_lds));
        }
        if self.isa.generation() == Generation::Gfx6 && row.format == Format::Buffer && row.is(Traits::STORES) {
            self.enqueue(step, Queue::StoreData, step.reads.iter().filter(|span| span.slot == Some(Src1)));
        }
        Ok(())
    }
}

/// What an atomic leaves in memory.
fn atomic(row: &Row, kind: Type, bits: u32, old: u128, data: [u128; 2]) -> Result<u128> {
    let [old, value, other] = [old, data[0], data[1]].map(|value| extend(value as u64, bits, kind.is_signed()));
    let format = if kind == Type::PairB16 { BF16 } else { float_format(kind.element()) };
    let float = |operation: fn(f64, f64) -> f64, at: u32| {
        let result = operation(format.decode((old >> at) as u64), format.decode((value >> at) as u64));
        i128::from(format.encode(result, Rounding::NearestEven)) << at
    };
    let operation = row.name().split('_').nth(if row.format == Format::Ds { 1 } else { 2 }).unwrap_or_default();
    Ok(match (operation, kind.is_float()) {
        ("ADD", true) => float(|a, b| a + b, 0),
        ("PK", _) => float(|a, b| a + b, 0) | float(|a, b| a + b, 16),
        ("MIN" | "FMIN", true) => float(least, 0),
        ("MAX" | "FMAX", true) => float(greatest, 0),
        ("SWAP" | "WRXCHG", _) => value,
        ("CMPSWAP" | "CMPSTORE", _) if old == other => value,
        ("CMPST", _) if old == value => other,
        ("CMPSWAP" | "CMPSTORE" | "CMPST", _) => old,
        ("ADD", _) => old + value,
        ("COND", _) if old < value => old,
        ("SUB", _) if old < value && row.name().contains("CLAMP") => 0,
        ("SUB" | "COND", _) => old - value,
        ("RSUB", _) => value - old,
        ("MIN" | "SMIN" | "UMIN", _) => old.min(value),
        ("MAX" | "SMAX" | "UMAX", _) => old.max(value),
        ("AND", _) => old & value,
        ("OR", _) => old | value,
        ("XOR", _) => old ^ value,
        ("INC", _) if old >= value => 0,
        ("INC", _) => old + 1,
        ("DEC", _) if old == 0 || old > value => value,
        ("DEC", _) => old - 1,
        _ => return unsupported(),
    } as u128)
}
