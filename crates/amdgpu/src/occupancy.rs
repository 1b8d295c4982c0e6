//! How many waves share a SIMD, and the registers that this leaves to each.

use tercet_amdgpu_isa::{Features, Generation};
use tercet_codegen::OccupancyLimit;
use tercet_ir::FunctionAttributes;

use crate::subtarget::{Subtarget, largest_group, numbers};

impl Subtarget {
    fn waves_with_vectors(&self, vectors: u32) -> u32 {
        let (file, step) = self.vector_file();
        (file / vectors.max(1).next_multiple_of(step)).clamp(1, self.most_waves())
    }

    fn waves_with_scalars(&self, scalars: u32) -> u32 {
        match self.generation() {
            Generation::Gfx6 | Generation::Gfx7 => 512 / scalars.max(1).next_multiple_of(8),
            generation if generation < Generation::Gfx10_3 => 800 / scalars.max(1).next_multiple_of(16),
            _ => self.most_waves(),
        }
    }

    fn waves_with_lds(&self, attributes: &FunctionAttributes<'_>, bytes: u32) -> u32 {
        // Two compute units of two SIMDs each may pool their memory.
        let (simds, memory) = match self.supports(Features::WAVE32) {
            true if self.cu_mode => (2, 64 << 10),
            true => (4, 128 << 10),
            false => (4, self.lds_limit().max(64 << 10)),
        };
        let waves = largest_group(attributes).div_ceil(self.isa.wave_size.into());
        (memory / bytes.max(1) * waves).div_ceil(simds).clamp(1, self.most_waves())
    }

    pub fn occupancy(
        &self,
        attributes: &FunctionAttributes<'_>,
        vectors: u32,
        scalars: u32,
        lds: u32,
    ) -> (u32, OccupancyLimit) {
        let limits = [
            (self.most_waves(), OccupancyLimit::Hardware),
            (self.waves_with_vectors(vectors), OccupancyLimit::Vgprs),
            (self.waves_with_lds(attributes, lds), OccupancyLimit::Lds),
            (self.waves_with_scalars(scalars), OccupancyLimit::Sgprs),
        ];
        limits.into_iter().reduce(|least, other| if other.0 < least.0 { other } else { least }).unwrap_or(limits[0])
    }

    /// The most waves that a function asks to run with.
    fn most_asked(&self, attributes: &FunctionAttributes<'_>) -> u32 {
        numbers(attributes, "amdgpu-waves-per-eu")
            .nth(1)
            .filter(|&most| most > 0)
            .map_or(self.most_waves(), |most| most.min(self.most_waves()))
    }

    /// The most vector registers that cost a function no wave, if it needs some anyway.
    pub fn free_vectors(&self, attributes: &FunctionAttributes<'_>, needed: u32, lds: u32) -> u32 {
        let (file, step) = self.vector_file();
        let waves =
            self.waves_with_vectors(needed).min(self.waves_with_lds(attributes, lds)).min(self.most_asked(attributes));
        (file / waves / step * step).min(self.vector_budget(attributes))
    }

    /// The fewest vector registers that keep more waves away than a kernel asks for.
    pub fn least_vectors(&self, attributes: &FunctionAttributes<'_>) -> u32 {
        let ((file, step), most) = (self.vector_file(), self.most_asked(attributes));
        let addressable = if self.supports(Features::UNIFIED_REGISTERS) { 512 } else { 256 };
        if most == self.most_waves() {
            0
        } else {
            (file / (most + 1) / step * step + 1).min(self.vector_budget(attributes)).min(addressable)
        }
    }
}
