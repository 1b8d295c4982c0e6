//! The instructions for what the translator recognizes in vector IR, and has no generic opcode for.

use tercet_aarch64_isa::family::{self as f, Arrangement};
use tercet_codegen::Parts;
use tercet_codegen::{Simd, VectorIdiom};
use tercet_mir::generic::*;
use tercet_mir::{Function, Opcode, Reg, Type, ops};

use super::reduce::{Across, long_sum};
use super::{build, structure};
use crate::features::Features;
use crate::legalize::AArch64;

impl Simd for AArch64 {
    fn reduce(&self, f: &mut Function, opcode: Opcode, vector: Reg) -> Option<Reg> {
        let across = match opcode {
            G_ADD => Across::ADD,
            G_SMAX => Across::SMAX,
            G_SMIN => Across::SMIN,
            G_UMAX => Across::UMAX,
            G_UMIN => Across::UMIN,
            G_FADD => Across::FADD,
            G_FMAXIMUM => Across::FMAX,
            G_FMINIMUM => Across::FMIN,
            G_FMAXNUM => Across::FMAXNM,
            G_FMINNUM => Across::FMINNM,
            _ => return None,
        };
        across.apply(f, vector)
    }

    fn idiom(&self, f: &mut Function, idiom: VectorIdiom, signed: bool, inputs: &[Reg]) -> Option<Reg> {
        let families = match idiom {
            VectorIdiom::LongSum => return long_sum(f, signed, inputs[0]),
            VectorIdiom::Distance => [f::UABD, f::SABD],
            VectorIdiom::MeanDown => [f::UHADD, f::SHADD],
            VectorIdiom::MeanUp => [f::URHADD, f::SRHADD],
            VectorIdiom::DotProduct => self.features.contains(Features::DOTPROD).then_some([f::UDOT, f::SDOT])?,
            VectorIdiom::SignallingCompare => [f::FCMGE; 2],
        };
        let (ty, operands) = (f.ty(inputs[0]), inputs.iter().map(|&input| input.into()).collect::<Vec<_>>());
        Some(build(f, families[usize::from(signed)].at(Arrangement::of(ty))?, ty, &operands))
    }

    fn load_interleaved(&self, f: &mut Function, part: Type, count: usize, address: Reg) -> Option<Parts> {
        let opcode = [f::LD2, f::LD3, f::LD4].get(count - 2)?.at(Arrangement::of(part))?;
        Some(structure::load_list(f, opcode, part, count, ops![address]))
    }

    fn store_interleaved(&self, f: &mut Function, vectors: &[Reg], address: Reg) -> Option<()> {
        let opcode = [f::ST2, f::ST3, f::ST4].get(vectors.len() - 2)?.at(Arrangement::of(f.ty(vectors[0])))?;
        structure::store_list(f, opcode, vectors, address);
        Some(())
    }
}
