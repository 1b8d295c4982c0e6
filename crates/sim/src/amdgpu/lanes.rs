//! Instructions that move values between lanes.

use tercet_amdgpu_isa::Modifier::{BankMask, BoundControl, DppControl, FetchInactive, Offset, OpSel, RowMask};
use tercet_amdgpu_isa::Slot::{Dst, Src0, Src1, Src2};
use tercet_amdgpu_isa::{Encoding, Features, Generation, Instruction, Op, Operand, Traits, Type};

use super::wave::Wave;
use super::{Result, lanes_of, unsupported};

impl Wave<'_> {
    fn is_active(&self, lane: usize) -> bool {
        self.exec() >> lane & 1 != 0
    }

    /// The lane whose first source `lane` reads: `None` if it writes nothing, and `Some(None)` if it reads zero.
    pub fn dpp_origin(&self, instruction: &Instruction, lane: usize) -> Result<Option<Option<usize>>> {
        if instruction.encoding == Encoding::Dpp8 {
            let origin = lane & !7 | instruction[DppControl] as usize >> (3 * (lane % 8)) & 7;
            return Ok(Some(Some(origin).filter(|&origin| self.is_active(origin) || instruction[FetchInactive] != 0)));
        }
        if !matches!(instruction.encoding, Encoding::Dpp | Encoding::E64Dpp) {
            return Ok(Some(Some(lane)));
        }
        let control = instruction[DppControl] as usize;
        let (row, column, count) = (lane & !15, lane % 16, control % 16);
        let spans_rows = !self.isa.supports(Features::WAVE32);
        let origin = match control {
            ..=0xff => Some(lane & !3 | control >> (2 * (lane % 4)) & 3),
            0x101..=0x10f => (column + count < 16).then_some(lane + count),
            0x111..=0x11f => column.checked_sub(count).map(|column| row + column),
            0x121..=0x12f => Some(row + (column + 16 - count) % 16),
            0x130 if spans_rows => (lane < 63).then_some(lane + 1),
            0x134 if spans_rows => Some((lane + 1) % 64),
            0x138 if spans_rows => lane.checked_sub(1),
            0x13c if spans_rows => Some((lane + 63) % 64),
            0x140 => Some(lane ^ 15),
            0x141 => Some(lane ^ 7),
            0x142 if spans_rows => row.checked_sub(1),
            0x143 if spans_rows => (lane >= 32).then_some(31),
            0x150..=0x15f => Some(row + count),
            0x160..=0x16f if !spans_rows => Some(lane ^ count),
            _ => return Err(format!("{} has no such DPP control", self.isa.processor.name())),
        };
        let origin = origin.filter(|&origin| self.is_active(origin) || instruction[FetchInactive] != 0);
        let is_enabled = instruction[RowMask] >> (lane / 16) & instruction[BankMask] >> (column / 4) & 1 != 0;
        Ok((is_enabled && (origin.is_some() || instruction[BoundControl] != 0)).then_some(origin))
    }

    /// Exchanges the odd rows of the destination with the even rows of the source.
    fn swap_rows(&mut self, instruction: &Instruction, length: usize) -> Result<()> {
        let moves: Vec<_> = lanes_of(self.exec())
            .filter_map(|lane| {
                let (to, from, origin) =
                    if lane & length != 0 { (Dst, Src0, lane - length) } else { (Src0, Dst, lane + length) };
                let is_readable = self.is_active(origin) || instruction[FetchInactive] != 0;
                let value = if is_readable { self.read(instruction[from], Type::U32, origin) } else { 0 };
                (is_readable || instruction[BoundControl] != 0).then_some((to, lane, value))
            })
            .collect();
        moves.into_iter().for_each(|(to, lane, value)| self.write(instruction[to], Type::U32, lane, value));
        Ok(())
    }

    pub fn move_across_lanes(&mut self, instruction: &Instruction) -> Result<()> {
        let size = usize::from(self.isa.wave_size);
        let read = |slot, lane| self.read(instruction[slot], Type::U32, lane);
        let active = |slot, lane| if self.is_active(lane) { read(slot, lane) } else { 0 };
        let offset = instruction[Offset] as usize;
        // On gfx10 and gfx11, the permutes work within each half of a wave of 64.
        let reach =
            if self.isa.supports(Features::WAVE32) && self.isa.generation() < Generation::Gfx12 { 32 } else { size };
        let addressed = |lane: usize| lane / reach * reach + (read(Src0, lane) as usize + offset) / 4 % reach;
        let each = |value: &dyn Fn(usize) -> Option<u64>| -> Vec<_> {
            lanes_of(self.exec()).filter_map(|lane| Some((lane, value(lane)?))).collect()
        };
        let writes = match instruction.op {
            Op::V_NOP => Vec::new(),
            Op::V_SWAP_B32 | Op::V_SWAP_B16 => return self.swap(instruction),
            Op::V_READFIRSTLANE_B32 => vec![(0, read(Src0, lanes_of(self.exec()).next().unwrap_or(0)))],
            Op::V_READLANE_B32 => vec![(0, read(Src0, read(Src1, 0) as usize % size))],
            Op::V_WRITELANE_B32 => vec![(read(Src1, 0) as usize % size, read(Src0, 0))],
            Op::V_PERMLANE64_B32 => each(&|lane| (size == 64).then(|| read(Src0, lane ^ 32))),
            Op::V_PERMLANE16_SWAP_B32 => return self.swap_rows(instruction, 16),
            Op::V_PERMLANE32_SWAP_B32 => return self.swap_rows(instruction, 32),
            Op::V_PERMLANE16_B32 | Op::V_PERMLANEX16_B32 | Op::V_PERMLANE16_VAR_B32 | Op::V_PERMLANEX16_VAR_B32 => {
                each(&|lane| {
                    let crosses = matches!(instruction.op, Op::V_PERMLANEX16_B32 | Op::V_PERMLANEX16_VAR_B32);
                    let selector = match instruction[Src2] {
                        Operand::None => read(Src1, lane),
                        _ => (read(Src2, 0) << 32 | read(Src1, 0)) >> (4 * (lane % 16)),
                    };
                    let origin = ((lane & !15) ^ if crosses { 16 } else { 0 }) + selector as usize % 16;
                    let is_readable = self.is_active(origin) || instruction.flag(OpSel, Src0);
                    if is_readable { Some(read(Src0, origin)) } else { instruction.flag(OpSel, Src1).then_some(0) }
                })
            }
            Op::DS_BPERMUTE_B32 => each(&|lane| Some(active(Src1, addressed(lane)))),
            Op::DS_BPERMUTE_FI_B32 => each(&|lane| Some(read(Src1, addressed(lane)))),
            Op::DS_PERMUTE_B32 => each(&|lane| {
                Some(
                    lanes_of(self.exec())
                        .filter(|&from| addressed(from) == lane)
                        .last()
                        .map_or(0, |from| read(Src1, from)),
                )
            }),
            Op::DS_SWIZZLE_B32 if offset < 0x8000 => {
                each(&|lane| Some(active(Src0, lane & 32 | ((lane & offset | offset >> 5) ^ offset >> 10) & 31)))
            }
            Op::DS_SWIZZLE_B32 if offset < 0xc000 => {
                each(&|lane| Some(active(Src0, lane & !3 | offset >> (2 * (lane % 4)) & 3)))
            }
            _ if instruction.row().is(Traits::TRANSCENDENTAL) => return self.compute_once(instruction),
            _ => return unsupported(),
        };
        writes.into_iter().for_each(|(lane, value)| self.write(instruction[Dst], Type::U32, lane, value));
        Ok(())
    }
}
