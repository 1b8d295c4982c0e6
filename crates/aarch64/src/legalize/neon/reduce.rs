//! Instructions that combine all the lanes of a vector. Each gives a vector with the result in its first lane.

use tercet_aarch64_isa::family::{self as f, Arrangement, Family};
use tercet_mir::{Function, Reg, Type, ops};

/// The forms of one operation.
#[derive(Clone, Copy)]
pub struct Across {
    /// On four lanes or more.
    all: Option<Family>,
    /// On two lanes.
    pair: Option<Family>,
    /// On each two neighbours.
    pairwise: Family,
}

impl Across {
    pub const ADD: Self = Self { all: Some(f::ADDV), pair: Some(f::ADDP_PAIR), pairwise: f::ADDP };
    pub const SMAX: Self = Self { all: Some(f::SMAXV), pair: None, pairwise: f::SMAXP };
    pub const SMIN: Self = Self { all: Some(f::SMINV), pair: None, pairwise: f::SMINP };
    pub const UMAX: Self = Self { all: Some(f::UMAXV), pair: None, pairwise: f::UMAXP };
    pub const UMIN: Self = Self { all: Some(f::UMINV), pair: None, pairwise: f::UMINP };
    pub const FADD: Self = Self { all: None, pair: Some(f::FADDP_PAIR), pairwise: f::FADDP };
    pub const FMAX: Self = Self { all: Some(f::FMAXV), pair: Some(f::FMAXP_PAIR), pairwise: f::FMAXP };
    pub const FMIN: Self = Self { all: Some(f::FMINV), pair: Some(f::FMINP_PAIR), pairwise: f::FMINP };
    pub const FMAXNM: Self = Self { all: Some(f::FMAXNMV), pair: Some(f::FMAXNMP_PAIR), pairwise: f::FMAXNMP };
    pub const FMINNM: Self = Self { all: Some(f::FMINNMV), pair: Some(f::FMINNMP_PAIR), pairwise: f::FMINNMP };

    pub fn apply(self, f: &mut Function, vector: Reg) -> Option<Reg> {
        let (ty, arrangement) = (f.ty(vector), Arrangement::of(f.ty(vector)));
        if let Some(opcode) = [self.all, self.pair].into_iter().flatten().find_map(|family| family.at(arrangement)) {
            return Some(f.convert(opcode, short_vector(ty.element()), vector));
        }
        let pairwise = self.pairwise.at(arrangement)?;
        Some((0..ty.lanes().ilog2()).fold(vector, |sums, _| f.build(pairwise, ty, ops![sums, sums])))
    }
}

fn short_vector(lane: Type) -> Type {
    Type::vector(lane, 64 / lane.bits())
}

/// The sum, in a lane of twice the width.
pub fn long_sum(f: &mut Function, signed: bool, vector: Reg) -> Option<Reg> {
    let (ty, families) = (f.ty(vector), if signed { [f::SADDLV, f::SADDLP] } else { [f::UADDLV, f::UADDLP] });
    let opcode = families.into_iter().find_map(|family| family.at(Arrangement::of(ty)))?;
    Some(f.convert(opcode, short_vector(Type::int(2 * ty.element_bits())), vector))
}
