//! Reductions: all the lanes of a vector, folded into a scalar.

use smallvec::{SmallVec, smallvec};
use tercet_ir::{Flags, Result, Type};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, Reg, ops};

use super::integer::extensions;
use super::{Extend, Parts, Translator};

impl Translator<'_> {
    /// Folds the lanes of the last input, starting from the first input if there are two. The parts of a mask may have
    /// lanes of any width.
    pub(super) fn reduce(&mut self, opcode: Opcode, inputs: &[(Type, Parts)], flags: Flags) -> Result<Parts> {
        let (ty, parts) = &inputs[inputs.len() - 1];
        let is_in_order = inputs.len() == 2 && !flags.contains(Flags::REASSOC);
        if !is_in_order && let Some(all) = self.reduce_in_any_order(opcode, *ty, parts, flags)? {
            return match inputs {
                [(_, start), _] => self.elementwise(opcode, ty.element(), &[start.clone(), all], flags),
                _ => Ok(all),
            };
        }
        let mut result = if inputs.len() == 2 { inputs[0].1.clone() } else { self.lane(*ty, parts, 0)? };
        for index in u32::from(inputs.len() == 1)..ty.lanes() {
            let lane = self.lane(*ty, parts, index)?;
            result = self.elementwise(opcode, ty.element(), &[result, lane], flags)?;
        }
        Ok(result)
    }

    fn reduce_in_any_order(&mut self, opcode: Opcode, ty: Type, parts: &[Reg], flags: Flags) -> Result<Option<Parts>> {
        let (part, bits) = (self.f.ty(parts[0]), ty.element_bits());
        // The lanes of a mask are 0 or -1, so the greatest and the least of them say whether any or all are set.
        let (between_parts, opcode) = match opcode {
            _ if bits > 1 => (opcode, opcode),
            G_OR | G_UMAX | G_SMIN => (G_OR, G_UMAX),
            G_ADD | G_XOR => (G_XOR, G_ADD),
            _ => (G_AND, G_UMIN),
        };
        if !self.is_simd(ty)? || !self.target.supports(opcode, part) {
            return Ok(None);
        }
        let extend = extensions(opcode).filter(|_| bits > 1).map_or(Extend::Any, |extend| extend.0);
        let mut parts: Parts = parts.iter().map(|&reg| self.extend_within(reg, bits, extend)).collect();
        let (used, last) = (ty.lanes() % part.lanes(), parts.len() - 1);
        if used > 0 {
            parts[last] = self.padded(opcode, parts[last], used);
        }
        while parts.len() > 1 {
            parts = parts
                .chunks(2)
                .map(|pair| if let &[a, b] = pair { self.f.binary(between_parts, a, b) } else { pair[0] })
                .collect();
        }
        let lane = if bits == 1 && part.element_bits() == 64 {
            let words = self.reinterpret(Type::vector(Type::I32, 4), parts[0]);
            let words = if opcode == G_ADD {
                self.relayout(parts, 2, Type::vector(Type::I32, 2), Extend::Any)[0]
            } else {
                words
            };
            self.reduce_register(opcode, words, flags)?
        } else {
            self.reduce_register(opcode, parts[0], flags)?
        };
        let held = self.f.ty(lane);
        Ok(Some(if held.is_int() { self.resize(&[lane], held.bits(), bits, Extend::Any) } else { smallvec![lane] }))
    }

    /// Gives the lanes after the first `used` a value that leaves the result as it is.
    fn padded(&mut self, opcode: Opcode, vector: Reg, used: u32) -> Reg {
        let ty = self.f.ty(vector);
        let neutral: u128 = match (opcode, ty.element()) {
            (G_ADD | G_XOR, _) => 0,
            (G_MUL, _) => 1,
            (G_FADD, lane) => 1 << (lane.bits() - 1),
            (G_FMUL, Type::HALF) => 0x3c00,
            (G_FMUL, Type::FLOAT) => 1f32.to_bits().into(),
            (G_FMUL, _) => 1f64.to_bits().into(),
            _ => {
                let lanes = (0..ty.lanes()).map(|lane| Some((vector, lane % used)));
                return self.shuffle_part(ty, &lanes.collect::<SmallVec<[_; 16]>>());
            }
        };
        let filling = self.f.bit_pattern(ty, (0..ty.lanes()).map(|lane| neutral << (lane * ty.element_bits())).sum());
        let is_used = self.f.bit_pattern(super::vector_cast::as_integers(ty), (1 << (used * ty.element_bits())) - 1);
        self.f.select(is_used, vector, filling)
    }

    fn reduce_register(&mut self, opcode: Opcode, mut vector: Reg, flags: Flags) -> Result<Reg> {
        let held = self.lane_register(self.f.ty(vector));
        let lane = |t: &mut Self, vector: Reg, lane: u32| t.f.build(G_EXTRACT_VECTOR_ELT, held, ops![vector, lane]);
        if let Some(reduced) = self.target.simd().and_then(|simd| simd.reduce(self.f, opcode, vector)) {
            return Ok(lane(self, reduced, 0));
        }
        let mut lanes = self.f.ty(vector).lanes();
        while lanes > 2 {
            let ty = self.f.ty(vector);
            lanes /= 2;
            let (low, high) = if ty.bits() == 128 {
                (self.half(vector, 0), self.half(vector, lanes))
            } else {
                let upper = (lanes..2 * lanes).map(|lane| Some((vector, lane)));
                (vector, self.shuffle_part(ty, &upper.collect::<SmallVec<[_; 4]>>()))
            };
            vector = self.f.binary(opcode, low, high);
        }
        let pair = [0, 1].map(|index| smallvec![lane(self, vector, index)]);
        Ok(self.elementwise(opcode, self.f.ty(vector).element(), &pair, flags)?[0])
    }
}
