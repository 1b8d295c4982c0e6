//! What the hardware is told about a kernel: the 64 bytes of its descriptor, or the directives that make them.

use std::fmt::Write;

use tercet_amdgpu_isa::{Features, Generation};
use tercet_codegen::KernelResources;
use tercet_ir::{FunctionAttributes, Global};

use super::needs::Needs;
use crate::abi::inputs::Input;
use crate::abi::kernel::Layout;
use crate::abi::lds::KernelLds;
use crate::subtarget::{Subtarget, keeps_subnormals};

pub const SIZE: usize = 64;
/// Where the distance from the descriptor to the code stands.
pub const ENTRY_OFFSET: u64 = 16;
/// The bytes at which the program's three resource words and its properties stand.
const THIRD: usize = 44;
const FIRST: usize = 48;
const SECOND: usize = 52;
const PROPERTIES: usize = 56;

pub struct Kernel<'a> {
    pub subtarget: &'a Subtarget,
    pub symbol: u32,
    pub global: &'a Global<'a>,
    pub attributes: &'a FunctionAttributes<'a>,
    pub arguments: Layout,
    pub lds: KernelLds,
    /// With those of its callees.
    pub needs: Needs,
}

/// A directive's name, its value, and the byte and bit at which that stands in the descriptor.
type Field = (&'static str, u32, usize, u32);

impl Kernel<'_> {
    pub fn argument_bytes(&self) -> u64 {
        match self.needs.inputs.has(Input::HiddenArguments) {
            true => self.arguments.hidden_end(self.subtarget),
            false => self.arguments.end.next_multiple_of(4),
        }
    }

    pub fn has_scratch(&self) -> bool {
        self.needs.stack > 0 || self.needs.is_dynamic
    }

    fn user_scalars(&self) -> u32 {
        let absent = if self.subtarget.hsa || self.subtarget.has_flat_stack() { 0 } else { 4 };
        u32::from(self.needs.inputs.place(Input::GroupX).0) - absent
    }

    fn numbered_scalars(&self) -> u32 {
        let given = match self.subtarget.supports(Features::GROUP_IDS_IN_TTMP) {
            true => self.user_scalars(),
            false => u32::from(self.needs.inputs.place(Input::WaveOffset).0) + u32::from(self.has_scratch()),
        };
        self.needs.scalars.max(given)
    }

    /// With VCC and the others that lie above the numbered ones.
    pub fn scalars(&self) -> u32 {
        let (subtarget, has_flat) = (self.subtarget, self.needs.uses_flat_scratch);
        let is_gfx8_or_9 = (Generation::Gfx8..=Generation::Gfx942).contains(&subtarget.generation());
        let extra = match subtarget.generation() {
            _ if subtarget.supports(Features::FIXED_SGPR_COUNT) => return 96,
            // The assembler counts these four, and has no directive to say otherwise.
            Generation::Gfx6 if subtarget.hsa => 4,
            Generation::Gfx7 if has_flat => 4,

            _ if is_gfx8_or_9 && (has_flat || subtarget.has_flat_stack()) => 6,
            _ if is_gfx8_or_9 && subtarget.xnack != Some(false) => 4,
            _ => 2 * u32::from(self.needs.uses_vcc),
        };
        self.numbered_scalars() + extra
    }

    fn dimensions(&self) -> u32 {
        if self.needs.inputs.has(Input::ItemZ) { 3 } else { 1 + u32::from(self.needs.inputs.has(Input::ItemY)) }
    }

    fn plain_vectors(&self) -> u32 {
        self.needs.vectors.max(if self.subtarget.supports(Features::PACKED_WORKITEM_IDS) {
            1
        } else {
            self.dimensions()
        })
    }

    pub fn resources(&self) -> KernelResources {
        let (needs, mut all) = (&self.needs, KernelResources::default());
        all.name = String::from_utf8_lossy(&self.global.name).into();
        (all.vgprs, all.agprs, all.sgprs) = (self.plain_vectors(), needs.accumulators, self.scalars());
        (all.vgpr_spills, all.sgpr_spills) = (needs.spilled_vectors, needs.spilled_scalars);
        (all.lds_bytes, all.scratch_bytes, all.dynamic_stack) = (self.lds.bytes, needs.stack, needs.is_dynamic);
        (all.occupancy, all.limited_by) =
            self.subtarget.occupancy(self.attributes, self.reserved_vectors(), all.sgprs, all.lds_bytes);
        all
    }

    fn reserved_vectors(&self) -> u32 {
        self.vectors().max(self.subtarget.least_vectors(self.attributes))
    }

    /// With the accumulators.
    pub fn vectors(&self) -> u32 {
        match self.needs.accumulators {
            count @ 1.. if self.subtarget.supports(Features::UNIFIED_REGISTERS) => {
                self.plain_vectors().next_multiple_of(4) + count
            }
            count => self.plain_vectors().max(count),
        }
    }

    fn fields(&self) -> Vec<Field> {
        let (subtarget, inputs, generation) = (self.subtarget, self.needs.inputs, self.subtarget.generation());
        let (has, (single, others)) = (|input| u32::from(inputs.has(input)), keeps_subnormals(self.attributes));
        let scratch = if subtarget.has_flat_stack() {
            "enable_private_segment"
        } else {
            "system_sgpr_private_segment_wavefront_offset"
        };
        let mut fields = vec![
            ("group_segment_fixed_size", self.lds.bytes, 0, 0),
            ("private_segment_fixed_size", self.needs.stack as u32, 4, 0),
            ("kernarg_size", self.argument_bytes() as u32, 8, 0),
            ("user_sgpr_count", self.user_scalars(), SECOND, 1),
            ("user_sgpr_dispatch_ptr", has(Input::Dispatch), PROPERTIES, 1),
            ("user_sgpr_queue_ptr", has(Input::Queue), PROPERTIES, 2),
            ("user_sgpr_kernarg_segment_ptr", has(Input::Arguments), PROPERTIES, 3),
            ("user_sgpr_dispatch_id", has(Input::DispatchId), PROPERTIES, 4),
            (scratch, self.has_scratch().into(), SECOND, 0),
            ("system_sgpr_workgroup_id_x", has(Input::GroupX), SECOND, 7),
            ("system_sgpr_workgroup_id_y", has(Input::GroupY), SECOND, 8),
            ("system_sgpr_workgroup_id_z", has(Input::GroupZ), SECOND, 9),
            ("system_vgpr_workitem_id", self.dimensions() - 1, SECOND, 11),
            ("float_denorm_mode_32", 3 * u32::from(single), FIRST, 16),
            ("float_denorm_mode_16_64", 3 * u32::from(others), FIRST, 18),
        ];
        let tells_of_stack = self.subtarget.code_object_version > 4;
        fields.extend(tells_of_stack.then_some(("uses_dynamic_stack", self.needs.is_dynamic.into(), PROPERTIES, 11)));
        if generation < Generation::Gfx12 {
            let is_on = |name| u32::from(self.attributes.get(name) != Some("false"));
            fields.push(("dx10_clamp", is_on("amdgpu-dx10-clamp"), FIRST, 21));
            fields.push(("ieee_mode", is_on("amdgpu-ieee"), FIRST, 23));
        }
        if !subtarget.has_flat_stack() {
            fields.push(("user_sgpr_private_segment_buffer", 1, PROPERTIES, 0));
            fields.push(("user_sgpr_flat_scratch_init", has(Input::FlatScratch), PROPERTIES, 5));
        }
        if generation >= Generation::Gfx10_3 {
            fields.push(("wavefront_size32", (subtarget.isa.wave_size == 32).into(), PROPERTIES, 10));
            fields.push(("workgroup_processor_mode", (!subtarget.cu_mode).into(), FIRST, 29));
            fields.extend([("memory_ordered", 1, FIRST, 30), ("forward_progress", 1, FIRST, 31)]);
        }
        fields
    }

    fn words(&self) -> [u32; SIZE / 4] {
        let (subtarget, mut words) = (self.subtarget, [0; SIZE / 4]);
        self.fields().into_iter().for_each(|(_, value, byte, bit)| words[byte / 4] |= value << bit);
        let is_unified = subtarget.supports(Features::UNIFIED_REGISTERS);
        words[FIRST / 4] |=
            self.reserved_vectors().div_ceil(if is_unified || subtarget.isa.wave_size == 32 { 8 } else { 4 }) - 1;
        if subtarget.generation() < Generation::Gfx10_3 {
            words[FIRST / 4] |= (self.scalars().div_ceil(8) - 1) << 6;
        }
        words[THIRD / 4] = if is_unified { self.plain_vectors().div_ceil(4) - 1 } else { 0 };
        words
    }

    pub fn descriptor(&self) -> Vec<u8> {
        self.words().iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    pub fn directives(&self, name: &str) -> String {
        let (subtarget, generation) = (self.subtarget, self.subtarget.generation());
        let mut lines: Vec<_> = self.fields().into_iter().map(|field| (field.0, field.1)).collect();
        lines.extend([
            ("next_free_vgpr", self.reserved_vectors()),
            ("next_free_sgpr", self.numbered_scalars()),
            ("reserve_vcc", self.needs.uses_vcc.into()),
        ]);
        if subtarget.supports(Features::UNIFIED_REGISTERS) {
            lines.push(("accum_offset", self.plain_vectors().next_multiple_of(4)));
        }
        if generation > Generation::Gfx6 && !subtarget.has_flat_stack() {
            lines.push(("reserve_flat_scratch", self.needs.uses_flat_scratch.into()));
        }
        let mut text = format!("\t.section\t.rodata,\"a\",@progbits\n\t.p2align\t6\n\t.amdhsa_kernel {name}\n");
        lines.into_iter().for_each(|(directive, value)| _ = writeln!(text, "\t\t.amdhsa_{directive} {value}"));
        text + "\t.end_amdhsa_kernel\n"
    }

    /// Without HSA: the hardware's registers for a dispatch, each with its value.
    pub fn configuration(&self) -> [u32; 6] {
        let (words, generation) = (self.words(), self.subtarget.generation());
        let lds = self.lds.bytes.div_ceil(self.subtarget.lds_granule());
        let scratch = (self.needs.stack as u32 * u32::from(self.subtarget.isa.wave_size))
            .div_ceil(if generation >= Generation::Gfx11 { 256 } else { 1024 });
        [0xb848, words[FIRST / 4], 0xb84c, words[SECOND / 4] | lds << 15, 0xb860, scratch << 12]
    }
}
