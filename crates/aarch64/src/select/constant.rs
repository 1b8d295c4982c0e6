//! Constants and addresses. Each becomes one instruction that the allocator can repeat anywhere.

use tercet_aarch64_isa::float_immediate;
use tercet_aarch64_isa::op::*;
use tercet_ir::{GlobalKind, Linkage, Visibility};
use tercet_mir::generic::*;
use tercet_mir::{Opcode, SymbolUse, Type, ops};
use tercet_object::Target;

use super::Selector;
use crate::pseudo::{self, modifier};

impl Selector<'_> {
    pub(super) fn constant(&mut self, opcode: Opcode) {
        let first = self.f.operand(self.inst, 1);
        match (opcode, self.f.symbol(first)) {
            (G_CONSTANT, _) => self.f.set_opcode(self.inst, self.sized([pseudo::MOVi32imm, pseudo::MOVi64imm])),
            (G_FRAME_INDEX, _) => self.f.set_opcode(self.inst, pseudo::FRAMEaddr),
            (_, Some(symbol)) => self
                .f
                .set_opcode(self.inst, if self.is_near(symbol.target) { pseudo::MOVaddr } else { pseudo::LOADgot }),
            _ => self.pattern(self.f.pattern_value(self.input(0)).unwrap_or(0)),
        }
    }

    /// Whether a symbol is sure to be in the same linked file, so that its address needs no table.
    pub(super) fn is_near(&self, target: Target) -> bool {
        let Target::Symbol(index) = target else { return !matches!(target, Target::Library(_)) };
        let global = &self.shared.module.globals[index as usize];
        // In a shared library, the linker lets no instruction name an exported symbol, whatever the IR promises.
        let is_exported =
            global.visibility == Visibility::Default && !matches!(global.linkage, Linkage::Internal | Linkage::Private);
        let needs_table = is_exported && crate::subtarget::is_library(self.shared.module, self.shared.settings);
        global.dso_local
            && !needs_table
            && global.linkage != Linkage::ExternWeak
            && !matches!(global.kind, GlobalKind::IFunc { .. })
    }

    fn pattern(&mut self, bits: u128) {
        let (low, full) = (bits as u64, self.ty.bits() == 128);
        let repeats = |width: u32| {
            (width..self.ty.bits())
                .step_by(width as usize)
                .all(|at| (bits >> at ^ bits) & u128::MAX >> (128 - width) == 0)
        };
        let pick = |[half, whole]: [Opcode; 2]| if full { whole } else { half };
        let single = float_immediate(f32::from_bits(low as u32).into()).filter(|_| repeats(32) && self.ty.bits() >= 32);
        let double = float_immediate(f64::from_bits(low)).filter(|_| repeats(64) && self.ty.bits() >= 64);
        // The byte and its place, if only one byte of a lane is set.
        let lone_byte = |lane: u32| {
            Some(lane.trailing_zeros() & 24).map(|shift| (lane >> shift, shift)).filter(|found| found.0 < 256)
        };
        if repeats(64) && low.to_le_bytes().iter().all(|&byte| byte == 0 || byte == 255) {
            let mask = low.to_be_bytes().iter().fold(0u32, |mask, &byte| mask << 1 | u32::from(byte & 1));
            self.finish(pick([MOVID, MOVIv2d_ns]), ops![mask]);
        } else if let Some(code) = single {
            self.finish(
                if self.ty == Type::FLOAT { FMOVSi } else { pick([FMOVv2f32_ns, FMOVv4f32_ns]) },
                ops![u32::from(code)],
            );
        } else if let Some(code) = double {
            self.finish(pick([FMOVDi, FMOVv2f64_ns]), ops![u32::from(code)]);
        } else if repeats(8) {
            self.finish(pick([MOVIv8b_ns, MOVIv16b_ns]), ops![low as u32 & 255]);
        } else if let Some((byte, shift)) = lone_byte(low as u32 & 0xffff).filter(|_| repeats(16)) {
            self.finish(pick([MOVIv4i16, MOVIv8i16]), ops![byte, shift]);
        } else if let Some((byte, shift)) = lone_byte(low as u32).filter(|_| repeats(32)) {
            self.finish(pick([MOVIv2i32, MOVIv4i32]), ops![byte, shift]);
        } else if let Some((byte, shift)) = lone_byte(!low as u32).filter(|_| repeats(32)) {
            self.finish(pick([MVNIv2i32, MVNIv4i32]), ops![byte, shift]);
        } else {
            let bytes = if full { 16 } else { 8 };
            let symbol = self.add_to_pool(&bits.to_le_bytes()[..bytes], bytes);
            let symbol = self.f.symbol_operand(symbol, modifier::WHOLE);
            self.finish(pseudo::LOADliteral, ops![symbol, bytes as u32]);
        }
    }

    pub(super) fn add_to_pool(&mut self, bytes: &[u8], align: usize) -> SymbolUse {
        let offset = self.f.pool.len().next_multiple_of(align);
        self.f.pool.resize(offset, 0);
        self.f.pool.extend_from_slice(bytes);
        SymbolUse { target: Target::Pool, offset: offset as i64 }
    }
}
