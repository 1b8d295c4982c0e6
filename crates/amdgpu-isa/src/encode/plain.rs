//! A short way for vector arithmetic with no modifier, which is most of all code. It takes a fifth of the time of the
//! general way, and leaves to that whatever it does not know.

use super::{Bits, share};
use crate::Slot::{self, *};
use crate::layout::Shape;
use crate::operand::{ACCUMULATOR, VECTOR};
use crate::{Encoding, Features, Format, Instruction, Isa, Operand, Traits, Type, reg};

const UNUSUAL: Traits = Traits::SWAPS
    .union(Traits::SETS_BYTE)
    .union(Traits::UNPACKS)
    .union(Traits::TRUTH_TABLE)
    .union(Traits::SETS_EXEC)
    .union(Traits::SHORT);

impl Isa {
    #[inline]
    pub(super) fn plain_bits(self, instruction: &Instruction, shape: Shape, number: u16) -> Option<Bits> {
        let (row, is_long) = (instruction.row(), shape == Shape::Vop3);
        let is_plain = row.format == Format::Vop
            && instruction.encoding == if is_long { Encoding::E64 } else { Encoding::E32 }
            && !row.traits.intersects(UNUSUAL)
            && instruction.modifiers.iter().fold(0, |all, modifier| all | modifier) == 0;
        let frame = self.frame(shape).filter(|frame| is_plain && number >> frame.opcode_width == 0)?;
        let (mut word, mut literal) = (frame.bits | u64::from(number) << frame.opcode_at, None);
        for slot in Slot::ALL {
            let (operand, kind) = (instruction[slot], row.type_of(slot));
            let code = match (kind, operand) {
                (Type::None, Operand::None) => continue,
                (Type::Mask, Operand::Scalar(reg::VCC)) if !is_long => continue,
                (Type::Mask, Operand::Scalar(_)) if is_long => self.code(operand)?,
                (Type::None | Type::Mask | Type::S32 | Type::A32 | Type::K16 | Type::K32, _) => return None,
                (_, Operand::Vector(128..)) if !is_long && kind.is_half() => return None,
                (_, Operand::Vector(register)) => VECTOR | u32::from(register),
                (_, Operand::Literal(value)) => share(&mut literal, value).and(self.code(operand))?,
                _ => self.code(operand).filter(|&code| code < ACCUMULATOR)?,
            };
            let vector = || code.checked_sub(VECTOR).map(u64::from);
            word |= match (slot, is_long) {
                (Dst, false) => vector()? << 17,
                (Src0, false) => code.into(),
                (Src1, false) => vector()? << 9,
                (Dst, true) => vector()?,
                (Sdst, true) => u64::from(code) << if row.type_of(Dst) == Type::None { 0 } else { 8 },
                (Src0, true) => u64::from(code) << 32,
                (Src1, true) => u64::from(code) << 41,
                (Src2, true) => u64::from(code) << 50,
                _ => return None,
            };
        }
        let fits = literal.is_none() || !is_long || self.supports(Features::VOP3_LITERAL);
        fits.then_some(Bits { word: word.into(), length: frame.bytes, literal })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Code, PROCESSORS, ROWS};

    #[test]
    fn the_short_way_agrees_with_the_general_one() {
        use Operand::*;
        let samples =
            [Vector(3), Vector(200), Vector(77), Scalar(reg::VCC), Scalar(6), Integer(-3), Literal(99), Accumulator(2)];
        let (mut random, mut taken) = (fastrand::Rng::with_seed(1), 0);
        for isa in PROCESSORS.iter().map(|processor| Isa { processor, wave_size: 64 }) {
            for (row, long) in ROWS.iter().filter_map(|row| Some((row, isa.number(row)?))) {
                let short = isa.short_form(long).map(|form| (Encoding::E32, form));
                for (encoding, (shape, number)) in short.into_iter().chain([(Encoding::E64, (Shape::Vop3, long))]) {
                    for _ in 0..8 {
                        let operands = [(); 5].map(|()| samples[random.usize(..samples.len())]);
                        let instruction = Instruction::new(row.op, encoding, &operands);
                        let Some(quick) = isa.plain_bits(&instruction, shape, number) else { continue };
                        let general = isa.bits(&instruction, shape, number).map(Code::from);
                        assert_eq!(Some(quick.into()), general, "{instruction:?} on {}", isa.processor.name());
                        taken += 1;
                    }
                }
            }
        }
        assert!(taken > 10_000);
    }
}
