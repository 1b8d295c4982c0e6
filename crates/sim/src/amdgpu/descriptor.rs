//! The 64 bytes that tell the hardware what a kernel needs.

use std::ops::Range;

use tercet_amdgpu_isa::{Features, Generation, Isa, Processor, reg};

use super::Result;
use super::step::{ACCUMULATORS, Step, VGPRS, register_name};
use crate::memory;

/// What a wave can be given in its first SGPRs, in their order, each with its length.
pub const USER_SGPRS: [(Input, u32); 7] = [
    (Input::ScratchResource, 4),
    (Input::Dispatch, 2),
    (Input::Queue, 2),
    (Input::Arguments, 2),
    (Input::DispatchId, 2),
    (Input::FlatScratch, 2),
    (Input::ScratchSize, 1),
];

#[derive(Clone, Copy)]
pub enum Input {
    ScratchResource,
    Dispatch,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    ScratchSize,
}

pub struct Descriptor {
    pub isa: Isa,
    pub address: u64,
    pub entry: u64,
    pub lds_bytes: u32,
    pub scratch_bytes: u32,
    pub has_scratch: bool,
    pub has_dynamic_stack: bool,
    pub vgprs: u32,
    pub accumulators: u32,
    /// Before gfx10 they include VCC and `flat_scratch`.
    sgprs: u32,
    /// The first value of the MODE register.
    pub mode: u32,
    /// A bit for each of [`USER_SGPRS`].
    pub inputs: u32,
    /// The words of the arguments that follow those inputs.
    pub preloaded: Range<u32>,
    pub user_sgprs: u32,
    /// A bit each for the group's id in x, y and z, and for its information.
    pub group_inputs: u32,
    /// How many work-item ids there are.
    pub dimensions: usize,
}

/// The SGPRs that code has been seen to need.
#[derive(Default)]
pub struct SgprUse {
    numbered: u32,
    named: u32,
}

impl Descriptor {
    pub fn read(processor: &'static Processor, address: u64, bytes: &[u8]) -> Result<Self> {
        let field =
            |byte: usize, at: u32, width: u32| super::truncate(memory::read(&bytes[byte..][..4]) >> at, width) as u32;
        let (third, first, second, properties) = (44, 48, 52, 56);
        let isa = Isa { processor, wave_size: if field(properties, 10, 1) == 1 { 32 } else { 64 } };
        let is_unified = isa.supports(Features::UNIFIED_REGISTERS);
        let registers = (field(first, 0, 6) + 1) * if is_unified || isa.wave_size == 32 { 8 } else { 4 };
        let vgprs = if is_unified { (field(third, 0, 6) + 1) * 4 } else { registers };
        let preloaded = field(properties, 23, 9)..field(properties, 23, 9) + field(properties, 16, 7);
        // The first 256 bytes of such a kernel load the arguments, for firmware that does not.
        let skipped = if preloaded.is_empty() { 0 } else { 256 };
        let descriptor = Self {
            isa,
            address,
            entry: address.wrapping_add(memory::read(&bytes[16..24])).wrapping_add(skipped),
            preloaded,
            lds_bytes: field(0, 0, 32),
            scratch_bytes: field(4, 0, 32),
            has_scratch: field(second, 0, 1) == 1,
            has_dynamic_stack: field(properties, 11, 1) == 1,
            vgprs,
            accumulators: match isa.supports(Features::ACCUMULATORS) {
                true if is_unified => registers.saturating_sub(vgprs),
                true => registers,
                false => 0,
            },
            sgprs: if isa.generation() < Generation::Gfx10_3 { (field(first, 6, 4) + 1) * 8 } else { 128 },
            mode: field(first, 12, 8) | field(first, 21, 1) << 8 | field(first, 23, 1) << 9,
            inputs: field(properties, 0, 7),
            user_sgprs: field(second, 1, 5),
            group_inputs: field(second, 7, 4),
            dimensions: field(second, 11, 2) as usize + 1,
        };
        let inputs = descriptor.inputs().map(|input| input.1).sum::<u32>() + descriptor.preloaded.len() as u32;
        let faults = [
            (isa.wave_size == 32 && !isa.supports(Features::WAVE32), "the processor has no waves of 32 lanes"),
            (!descriptor.entry.is_multiple_of(256), "the entry is not aligned to 256 bytes"),
            (inputs > descriptor.user_sgprs, "too few user SGPRs"),
            (vgprs > registers, "the accumulators start beyond the registers"),
            (skipped != 0 && !is_unified, "the processor cannot preload arguments"),
        ];
        faults.into_iter().find(|fault| fault.0).map_or(Ok(descriptor), |fault| Err(fault.1.into()))
    }

    pub fn inputs(&self) -> impl Iterator<Item = (Input, u32)> {
        USER_SGPRS.into_iter().filter(|&(input, _)| self.inputs >> input as u32 & 1 != 0)
    }

    /// Checks that a vector register has been declared.
    pub fn check_vector(&self, register: u32) -> Result<()> {
        let (first, count, file) = if register < ACCUMULATORS {
            (VGPRS, self.vgprs, "VGPRs")
        } else {
            (ACCUMULATORS, self.accumulators, "AGPRs")
        };
        if register - first >= count.min(256) {
            return Err(format!(
                "{} is beyond the {count} {file} that the descriptor declares",
                register_name(register)
            ));
        }
        Ok(())
    }

    pub fn check_registers(&self, step: &Step, used: &mut SgprUse) -> Result<()> {
        let generation = self.isa.generation();
        for span in step.reads.iter().chain(&step.writes) {
            let (first, end) = (span.registers.start, span.registers.end);
            let alignment = match first {
                VGPRS.. if !self.isa.supports(Features::UNIFIED_REGISTERS) => 1,
                VGPRS.. => (end - first).min(2),
                _ => (end - first).next_power_of_two().min(4),
            };
            if first % alignment != 0 {
                return Err(format!("the tuple at {} is not aligned to {alignment}", register_name(first)));
            }
            match u8::try_from(first) {
                Err(_) if first / 256 != (end - 1) / 256 => return Err("a tuple runs off its register file".into()),
                Err(_) => self.check_vector(end - 1)?,
                Ok(..reg::VCC) if end <= self.isa.sgpr_count().into() => used.numbered = used.numbered.max(end),
                Ok(..reg::VCC) => return Err("a tuple runs off its register file".into()),
                Ok(_) if end - first > 2 => return Err("a tuple runs off its register file".into()),
                Ok(reg::FLAT_SCRATCH..) => used.named = if generation == Generation::Gfx7 { 4 } else { 6 },
                Ok(..reg::TTMP) => used.named = used.named.max(2),
                Ok(_) => {}
            }
        }
        if used.numbered + used.named > self.sgprs {
            let SgprUse { numbered, named } = used;
            return Err(format!(
                "{numbered} SGPRs, and {named} for VCC and flat_scratch, are beyond the {} that the descriptor declares",
                self.sgprs
            ));
        }
        Ok(())
    }
}
