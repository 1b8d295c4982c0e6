//! Image instructions, on images of four floats for each texel, with no filtering.
//!
//! A GPU's descriptors and tilings differ with each generation and are not modelled. These are the simulator's own, and
//! end in a mark so that no other is taken for one:
//!
//! | descriptor | words |
//! |---|---|
//! | image | the address (two), the value of `dim`, the width, the height, the depth or layers, the levels, the mark |
//! | sampler | for each axis, 0 to repeat or 1 to clamp; the mark |

use tercet_amdgpu_isa::Modifier::{D16, Dim, Dmask, Unorm};
use tercet_amdgpu_isa::Slot::{self, Dst, Src0, Src1, Src2, Src3};
use tercet_amdgpu_isa::{Decoded, Dimension, Features, Generation, Instruction, Op, Traits};

use super::access::{Memory, Place};
use super::step::{Step, VGPRS};
use super::waits::Queue;
use super::wave::Wave;
use super::{Result, lanes_of};
use crate::float::{F16, Rounding};

const MARK: u32 = 0x7e7c_e700;
const FOREIGN: &str = "the simulator runs only images and samplers with descriptors of its own format";
const TEXEL_BYTES: usize = 16;
const LARGEST_SIZE: u32 = 1 << 14;

struct Image {
    address: u64,
    dimension: Dimension,
    sizes: [u32; 3],
    levels: u32,
}

/// A level, and a place along each axis. A layer counts as the axis after the last.
type Texel = (u32, [u32; 3]);

impl Image {
    fn size(&self, axis: usize, level: u32) -> u32 {
        match (axis as u32).checked_sub(self.dimension.axes) {
            None => (self.sizes[axis] >> level).max(1),
            Some(0) if self.dimension.is_layered => self.sizes[2],
            Some(_) => 1,
        }
    }

    /// Levels follow each other, and have no padding. Outside the image, loads give zero and stores do nothing.
    fn place(&self, (level, at): Texel) -> Place {
        if level >= self.levels || (0..3).any(|axis| at[axis] >= self.size(axis, level)) {
            return Place::Ranged(0, 0);
        }
        let size = |axis, level| u64::from(self.size(axis, level));
        let earlier: u64 = (0..level).map(|level| (0..3).map(|axis| size(axis, level)).product::<u64>()).sum();
        let index = (0..3).rev().fold(0, |index, axis| index * size(axis, level) + u64::from(at[axis]));
        Place::Global(self.address.wrapping_add((earlier + index) * TEXEL_BYTES as u64))
    }

    fn addressed(&self, address: &[u32]) -> Texel {
        let count = self.dimension.address_words(Op::IMAGE_LOAD) as usize;
        (
            address.get(count).copied().unwrap_or(0),
            std::array::from_fn(|axis| if axis < count { address[axis] } else { 0 }),
        )
    }

    /// The nearest texel, or the four of a gather.
    fn sampled(&self, instruction: &Instruction, sampler: &[u32], address: &[u32]) -> Result<Vec<Texel>> {
        let (op, axes) = (instruction.op, self.dimension.axes as usize);
        let numbers: Vec<f64> = address.iter().map(|&bits| f32::from_bits(bits).into()).collect();
        let (derivatives, coordinates) = numbers.split_at(if op == Op::IMAGE_SAMPLE_D { 2 * axes } else { 0 });
        let scale = |axis, level| if instruction[Unorm] != 0 { 1.0 } else { f64::from(self.size(axis, level)) };
        let length = |step: &[f64]| (0..axes).fold(0.0, |sum: f64, axis| sum.hypot(step[axis] * scale(axis, 0)));
        let level = match op {
            Op::IMAGE_SAMPLE if self.levels > 1 => {
                return Err("the simulator does not choose a level from the neighbouring lanes".into());
            }
            Op::IMAGE_SAMPLE_D => derivatives.chunks(axes).map(length).fold(0.0, f64::max).log2(),
            Op::IMAGE_SAMPLE_L => coordinates[coordinates.len() - 1],
            _ => 0.0,
        };
        let level = (level.round() as u32).min(self.levels - 1);
        // The coordinates on a cube's face run from 1 to 2.
        let origin = if self.dimension.name == "cube" { 1.0 } else { 0.0 };
        let near = |shift: [f64; 3]| {
            let along = |axis: usize| match i64::from(self.size(axis, level)) {
                1 => 0,
                size if axis == axes => (coordinates[axis].round() as i64).clamp(0, size - 1),
                size => {
                    let at = ((coordinates[axis] - origin) * scale(axis, level) + shift[axis]).floor() as i64;
                    if sampler[axis] == 0 { at.rem_euclid(size) } else { at.clamp(0, size - 1) }
                }
            };
            (level, std::array::from_fn(|axis| along(axis) as u32))
        };
        let corners = [[-0.5, 0.5, 0.0], [0.5, 0.5, 0.0], [0.5, -0.5, 0.0], [-0.5, -0.5, 0.0]];
        Ok(if op == Op::IMAGE_GATHER4_LZ { corners.map(near).into() } else { vec![near([0.0; 3])] })
    }
}

impl Wave<'_> {
    fn marked_words(&self, step: &Step, slot: Slot) -> Result<Vec<u32>> {
        let words: Vec<u32> = step.registers(slot).map(|register| self.word(register, 0)).collect();
        if words.last() == Some(&MARK) { Ok(words) } else { Err(FOREIGN.into()) }
    }

    /// The image, and the instruction with its dimension, of which gfx9 encodes only a part.
    fn described(&self, step: &Step) -> Result<(Image, Instruction)> {
        let &[low, high, dim, width, height, depth, levels @ 1..=15, _] = &self.marked_words(step, Src2)?[..] else {
            return Err(FOREIGN.into());
        };
        let (sizes, encoded) = ([width, height, depth], Dimension::of(step.first()));
        let has_sizes = sizes.iter().all(|size| (1..=LARGEST_SIZE).contains(size));
        let dimension = *Dimension::ALL.get(dim as usize).filter(|_| has_sizes).ok_or(FOREIGN)?;
        if dimension.is_layered != encoded.is_layered
            || self.isa.generation() >= Generation::Gfx10_3 && dimension != encoded
        {
            return Err(format!("the instruction is not for a {} image", dimension.name));
        }
        let image = Image { address: u64::from(high) << 32 | u64::from(low), dimension, sizes, levels };
        Ok((image, step.first().with(Dim, dim as i32)))
    }

    pub fn image(&mut self, step: &Step, memory: &mut Memory) -> Result<()> {
        let row = step.first().row();
        let queue = match row.is(Traits::SAMPLES) {
            true if self.isa.supports(Features::SPLIT_COUNTERS) => Queue::Sample,
            false if row.is(Traits::STORES) && self.isa.supports(Features::STORE_COUNTER) => Queue::Store,
            _ => Queue::VectorMemory,
        };
        self.waits.check(step, Some(queue))?;
        let (image, first) = self.described(step)?;
        let length = (step.end() - step.address) as usize;
        let step = &Step::new(self.isa, step.address, Decoded { first, second: None, length });
        self.waits.check(step, Some(queue))?;
        if first.image_address().any(|register| u32::from(register) >= self.descriptor.vgprs) {
            return Err("the address is beyond what the descriptor declares".into());
        } else if self.isa.supports(Features::UNIFIED_REGISTERS) && !step.registers(Src0).start.is_multiple_of(2) {
            return Err("the address is not aligned to 2".into());
        }
        let sampler = row.is(Traits::SAMPLES).then(|| self.marked_words(step, Src3)).transpose()?;
        for lane in lanes_of(self.exec()) {
            let address: Vec<u32> = first.image_address().map(|own| self.word(VGPRS + u32::from(own), lane)).collect();
            let texels = match &sampler {
                Some(sampler) => image.sampled(&first, sampler, &address)?,
                None => vec![image.addressed(&address)],
            };
            let places = texels.into_iter().map(|texel| image.place(texel));
            self.move_texels(step, memory, lane, places).map_err(|cause| format!("lane {lane}: {cause}"))?;
        }
        self.enqueue(step, queue, &step.writes);
        Ok(())
    }

    /// The registers hold the channels that `dmask` names, with no gaps.
    fn move_texels(
        &mut self,
        step: &Step,
        memory: &mut Memory,
        lane: usize,
        places: impl Iterator<Item = Place>,
    ) -> Result<()> {
        let (instruction, row) = (step.first(), step.first().row());
        let (channels, is_half) = (|| lanes_of(instruction[Dmask] as u64), instruction[D16] != 0);
        let words = step.registers(Src1).map(|register| self.word(register, lane));
        let widened = |word: u32| [word & 0xffff, word >> 16].map(|half| (F16.decode(half.into()) as f32).to_bits());
        let stored: Vec<u32> = if is_half { words.flat_map(widened).collect() } else { words.collect() };
        let update = |old: u128| {
            Ok(channels().zip(&stored).fold(old, |texel, (channel, &value)| {
                texel & !(0xffff_ffff << (32 * channel)) | u128::from(value) << (32 * channel)
            }))
        };
        let mut loaded = Vec::new();
        for place in places {
            let texel = self.exchange(memory, row, (place, lane), TEXEL_BYTES, update)?;
            loaded.extend(channels().map(|channel| (texel >> (32 * channel)) as u32));
        }
        if is_half {
            let narrowed = |bits: u32| F16.encode(f32::from_bits(bits).into(), Rounding::NearestEven) as u32;
            loaded =
                loaded.chunks(2).map(|pair| pair.iter().rfold(0, |word, &bits| word << 16 | narrowed(bits))).collect();
        }
        step.registers(Dst).zip(loaded).for_each(|(register, word)| self.set_word(register, lane, word));
        Ok(())
    }
}
