//! The limits that an instruction's bits do not impose, and that written text may break.

use super::cursor::Result;
use super::operands::ANY_WIDTH;
use crate::Slot::{self, *};
use crate::{Features, Format, Instruction, Isa, Op, Operand, Traits, Type, reg};

impl Isa {
    /// `widths` are those that the operands were written with.
    pub(super) fn check_limits(self, instruction: &Instruction, widths: [u32; Slot::ALL.len()]) -> Result<()> {
        let row = instruction.row();
        for (slot, written) in Slot::ALL.into_iter().zip(widths) {
            let (operand, kind, width) = (instruction[slot], row.type_of(slot), self.width(instruction, slot));
            if written != ANY_WIDTH && written != width {
                return Err(format!("an operand has {written} registers, and must have {width}"));
            }
            let is_result = matches!(slot, Dst | Sdst);
            let (first, alignment) = match operand {
                Operand::None | Operand::Scalar(reg::NULL) => continue,
                _ if slot == Src3 && row.is(Traits::SCALED) => continue,
                Operand::Scalar(first) => (first, width.next_power_of_two().min(4)),
                Operand::Vector(_) | Operand::Accumulator(_) if kind.is_scalar() => {
                    return Err("an operand must be scalar".into());
                }
                Operand::Vector(first) | Operand::Accumulator(first) => (
                    first,
                    if self.supports(Features::UNIFIED_REGISTERS) && row.op != Op::DS_READ_B96_TR_B6 {
                        width.clamp(1, 2)
                    } else {
                        1
                    },
                ),
                _ if is_result => return Err("a result must be a register".into()),
                _ => continue,
            };
            if !u32::from(first).is_multiple_of(alignment) {
                return Err(format!("a tuple of {width} registers must start at a multiple of {alignment}"));
            }
        }
        if row.format.is_vector_alu() && self.scalar_reads(instruction) > self.constant_bus(row.op) {
            return Err("it reads more scalar values than the constant bus carries".into());
        }
        let reads_lanes =
            row.type_of(Dst) == Type::S32 && !row.type_of(Src0).is_scalar() || row.format == Format::Matrix;
        if reads_lanes && !matches!(instruction[Src0], Operand::Vector(_) | Operand::Accumulator(_)) {
            return Err("the first source must be a vector register".into());
        }
        Ok(())
    }

    fn constant_bus(self, op: Op) -> usize {
        let is_wide_shift = matches!(op, Op::V_LSHLREV_B64 | Op::V_LSHRREV_B64 | Op::V_ASHRREV_I64);
        if self.supports(Features::VOP3_LITERAL) && !is_wide_shift { 2 } else { 1 }
    }

    fn scalar_reads(self, instruction: &Instruction) -> usize {
        let row = instruction.row();
        let named = Slot::SOURCES.map(|slot| (instruction[slot], self.width(instruction, slot)));
        let implied = [(Traits::READS_VCC, reg::VCC, u32::from(self.wave_size) / 32), (Traits::READS_M0, reg::M0, 1)];
        let implied = implied.iter().filter(|read| row.is(read.0)).map(|read| (Operand::Scalar(read.1), read.2));
        let mut reads = Vec::new();
        for (operand, width) in named.into_iter().chain(implied) {
            let read = match operand {
                Operand::Scalar(reg::NULL) => continue,
                Operand::Scalar(reg::M0) if row.op == Op::V_WRITELANE_B32 => continue,
                Operand::Scalar(_) | Operand::SharedBase | Operand::PrivateBase | Operand::Scc => (operand, width),
                Operand::Literal(_) => (operand, ANY_WIDTH),
                _ => continue,
            };
            if !reads.contains(&read) {
                reads.push(read);
            }
        }
        reads.len()
    }
}
