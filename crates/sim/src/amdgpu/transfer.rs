//! Loads whose data does not go to the lane that asks: those into LDS, and those that transpose.

use tercet_amdgpu_isa::Modifier::Offset;
use tercet_amdgpu_isa::Slot::Dst;
use tercet_amdgpu_isa::{Instruction, Op, Type};

use super::access::{Memory, within};
use super::waits::Queue;
use super::wave::Wave;
use super::{Result, extend, lanes_of, truncate, unsupported};

/// A load into LDS that has not been waited for. Until then its destination holds the complement of the data.
pub struct Transfer {
    /// How many vector memory operations were issued before it.
    position: u64,
    size: usize,
    writes: Vec<(u32, u128)>,
}

impl Wave<'_> {
    pub fn start_transfer(&mut self, instruction: &Instruction, memory: &mut Memory) -> Result<()> {
        let (row, offset) = (instruction.row(), instruction[Offset]);
        let sizes = [("BYTE", 1), ("SHORT", 2), ("X3", 12), ("X4", 16)];
        let loaded = sizes.into_iter().find(|(word, _)| row.name().contains(word)).map_or(4, |(_, size)| size);
        let is_signed = row.name().contains("SBYTE") || row.name().contains("SSHORT");
        let mut transfer =
            Transfer { position: self.waits.progress(Queue::VectorMemory).0, size: loaded.max(4), writes: Vec::new() };
        for lane in lanes_of(self.exec()) {
            let in_lane = |cause| format!("lane {lane}: {cause}");
            let place = self.locate(instruction, lane, offset).map_err(in_lane)?;
            let bits = self.exchange(memory, row, (place, lane), loaded, Ok).map_err(in_lane)?;
            let bits = if is_signed { extend(bits as u64, 8 * loaded as u32, true) as u128 } else { bits };
            let address = self.m0().wrapping_add_signed(offset + (lane * transfer.size.next_power_of_two()) as i32);
            let bytes = within(&mut memory.lds, address, transfer.size, "LDS").map_err(in_lane)?;
            bytes.copy_from_slice(&(!bits).to_le_bytes()[..transfer.size]);
            transfer.writes.push((address, bits));
        }
        self.transfers.push_back(transfer);
        Ok(())
    }

    pub fn land_transfers(&mut self, memory: &mut Memory) {
        let finished = self.waits.progress(Queue::VectorMemory).1;
        while let Some(Transfer { size, writes, .. }) =
            self.transfers.pop_front_if(|transfer| transfer.position < finished)
        {
            for (address, bits) in writes {
                memory.lds[address as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
    }

    /// What each 16 lanes have loaded is a matrix of 16 columns, row after row. Each lane gets a column.
    pub fn transpose(&mut self, instruction: &Instruction) -> Result<()> {
        let bits = match instruction.op {
            Op::DS_READ_B64_TR_B4 => 4,
            Op::DS_READ_B64_TR_B8 => 8,
            Op::DS_READ_B64_TR_B16 => 16,
            _ => return unsupported(),
        };
        if self.exec() != u64::MAX {
            return Err("it needs all 64 lanes".into());
        }
        let loaded: [u64; 64] = std::array::from_fn(|lane| self.read(instruction[Dst], Type::U64, lane));
        for lane in 0..64 {
            let element = |row: usize| {
                let at = (16 * row + lane % 16) * bits;
                truncate(loaded[(lane & !15) + at / 64] >> (at % 64), bits as u32) << (row * bits)
            };
            self.write(instruction[Dst], Type::U64, lane, (0..64 / bits).map(element).sum());
        }
        Ok(())
    }
}
