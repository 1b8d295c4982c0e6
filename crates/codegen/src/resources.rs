//! What a GPU kernel needs to run.

/// The needs of one kernel, with those of the functions that it may call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelResources {
    pub name: String,
    /// For each lane, without the accumulators.
    pub vgprs: u32,
    pub agprs: u32,
    /// For each wave, with VCC and the others that the hardware adds.
    pub sgprs: u32,
    /// How many words have been spilled from each file of registers.
    pub vgpr_spills: u32,
    pub sgpr_spills: u32,
    /// For each work-group, without what a launch adds.
    pub lds_bytes: u32,
    /// For each lane.
    pub scratch_bytes: u64,
    /// Whether the stack may grow beyond that, by recursion or by an `alloca` of unknown size.
    pub dynamic_stack: bool,
    /// How many of its waves fit on one SIMD, in work-groups of the largest size that it allows.
    pub occupancy: u32,
    pub limited_by: OccupancyLimit,
}

impl KernelResources {
    /// Each count, under the name of its field. Later releases may add some.
    pub fn counts(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
        [
            ("vgprs", self.vgprs.into()),
            ("agprs", self.agprs.into()),
            ("sgprs", self.sgprs.into()),
            ("vgpr_spills", self.vgpr_spills.into()),
            ("sgpr_spills", self.sgpr_spills.into()),
            ("lds_bytes", self.lds_bytes.into()),
            ("scratch_bytes", self.scratch_bytes),
            ("occupancy", self.occupancy.into()),
        ]
        .into_iter()
    }
}

/// What keeps more waves from fitting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OccupancyLimit {
    /// The processor has room for no more waves of any kernel.
    #[default]
    Hardware,
    Vgprs,
    Sgprs,
    Lds,
}

impl OccupancyLimit {
    /// The variant's name, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hardware => "hardware",
            Self::Vgprs => "vgprs",
            Self::Sgprs => "sgprs",
            Self::Lds => "lds",
        }
    }
}
