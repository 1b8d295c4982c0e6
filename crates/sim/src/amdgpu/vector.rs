//! The vector ALU: how sources are selected and modified, and how results are rounded and placed.

use tercet_amdgpu_isa::Modifier::{self, *};
use tercet_amdgpu_isa::Slot::{self, *};
use tercet_amdgpu_isa::{Encoding, Features, Generation, Instruction, Op, Operand, Traits, Type, reg};

use super::arithmetic::{Function, Input, Output, float_format};
use super::step::{Step, VGPRS, register};
use super::wave::Wave;
use super::{Result, extend, lanes_of, truncate, unsupported};
use crate::float::{F16, F32, Rounding};

/// What an instruction will write, held back until all lanes, and both halves of a pair, have read their sources.
struct Results {
    instruction: Instruction,
    lanes: u64,
    values: [u64; 64],
    flags: u64,
}

/// The position and width of what an SDWA selector picks.
fn selection(selector: i32) -> (u32, u32) {
    match selector as u32 {
        byte @ 0..4 => (8 * byte, 8),
        word @ 4..6 => (16 * (word - 4), 16),
        _ => (0, 32),
    }
}

pub fn insert(word: u64, value: u64, (at, width): (u32, u32)) -> u64 {
    word & !(truncate(u64::MAX, width) << at) | truncate(value, width) << at
}

/// The two halves of a VOPD pair share the ports of the register file.
fn check_banks(step: &Step) -> Result<()> {
    let [(x, _), (y, _)] = &step.parts[..] else { return Ok(()) };
    let moves_twice = x.op == Op::V_MOV_B32 && y.op == Op::V_MOV_B32 && step.isa.generation() > Generation::Gfx11;
    for (slot, banks) in [(Src0, 4), (Src1, 4), (Src2, 2), (Dst, 2)] {
        let operand = |half: &Instruction| half[if slot == Src2 && half.row().is(Traits::TIED) { Dst } else { slot }];
        if let (Operand::Vector(a), Operand::Vector(b)) = (operand(x), operand(y))
            && a % banks == b % banks
            && !(slot == Src0 && moves_twice)
            && !(slot != Dst && a == b && step.isa.generation() > Generation::Gfx11)
        {
            return Err(format!("v{a} and v{b} are in the same bank, so the pair cannot issue together"));
        }
    }
    Ok(())
}

impl Wave<'_> {
    pub fn vector(&mut self, step: &Step) -> Result<()> {
        self.check_constant_bus(step)?;
        check_banks(step)?;
        if let Some(product) = &step.product {
            return self.multiply(step.first(), product);
        }
        if let Some(narrow) = &step.narrow {
            return self.narrow(step.first(), narrow);
        }
        let (first, Some(function)) = &step.parts[0] else { return self.move_across_lanes(step.first()) };
        let results = self.evaluate(first, *function)?;
        if let Some((second, Some(function))) = step.parts.get(1) {
            self.commit(&self.evaluate(second, *function)?);
        }
        self.commit(&results);
        Ok(())
    }

    fn check_constant_bus(&self, step: &Step) -> Result<()> {
        let instruction = step.first();
        let is_wide_shift = matches!(instruction.op, Op::V_LSHLREV_B64 | Op::V_LSHRREV_B64 | Op::V_ASHRREV_I64);
        let limit = if self.isa.supports(Features::VOP3_LITERAL) && !is_wide_shift { 2 } else { 1 };
        let scalars = step.reads.iter().filter(|span| span.slot.is_some()).map(|span| span.registers.start);
        let distinct = scalars.filter(|&first| first < VGPRS).fold(0u128, |set, first| set | 1 << (first % 128));
        let has_literal = instruction.operands.iter().any(|operand| matches!(operand, Operand::Literal(_)));
        let is_exempt = step.parts.len() > 1 || instruction.op == Op::V_WRITELANE_B32;
        if distinct.count_ones() + u32::from(has_literal) > limit && !is_exempt {
            return Err(format!("the constant bus carries only {limit} scalar value(s)"));
        }
        Ok(())
    }

    /// Adds M0 to the VGPRs that a relative move, or the indexing mode, displaces.
    fn displaced(&self, mut instruction: Instruction) -> Result<Instruction> {
        let (slots, distance) = match (instruction.op, self.indexed) {
            (Op::V_MOVRELS_B32, _) => (Src0.bit(), self.m0()),
            (Op::V_MOVRELD_B32, _) => (Dst.bit(), self.m0()),
            (Op::V_MOVRELSD_B32, _) => (Src0.bit() | Dst.bit(), self.m0()),
            (_, Some(slots)) => (slots, self.m0() & 0xff),
            _ => return Ok(instruction),
        };
        for slot in Slot::ALL.into_iter().filter(|slot| slot.bit() & slots != 0) {
            if let Operand::Vector(first) = instruction[slot] {
                let last = distance.min(256) + u32::from(first) + self.isa.width(&instruction, slot) - 1;
                self.descriptor.check_vector(VGPRS + last.min(255))?;
                u8::try_from(last).map_err(|_| "m0 leads beyond the VGPRs")?;
                instruction[slot] = Operand::Vector(first + distance as u8);
            }
        }
        Ok(instruction)
    }

    /// The MODE register's two bits for `kind`, from the field at `at`.
    fn mode_bits(&self, kind: Type, at: u32) -> u32 {
        self.mode >> (at + if matches!(kind, Type::F32 | Type::K32) { 0 } else { 2 }) & 3
    }

    pub fn rounding(&self, kind: Type) -> Rounding {
        [Rounding::NearestEven, Rounding::Up, Rounding::Down, Rounding::TowardZero][self.mode_bits(kind, 0) as usize]
    }

    /// A source's bits and value, for the low or the high half of a packed instruction.
    pub fn source(&self, instruction: &Instruction, slot: Slot, lane: usize, high: bool) -> (i128, f64) {
        let row = instruction.row();
        let from = if slot == Src2 && row.is(Traits::TIED) && row.type_of(Src2) == Type::None { Dst } else { slot };
        let whole = row.type_of(from);
        if matches!(whole, Type::None | Type::Mask) {
            return (0, 0.0);
        }
        let has = |modifier: Modifier| instruction.flag(modifier, slot);
        let is_mixed = row.is(Traits::MIXED);
        let kind = if is_mixed && has(OpSelHi) { Type::F16 } else { whole.element() };
        let width = kind.bits(64);
        let mut bits = self.read(instruction[from], if is_mixed { kind } else { whole }, lane);
        if instruction.encoding == Encoding::Sdwa && slot != Src2 {
            let (at, width) = selection(instruction[if slot == Src0 { Src0Sel } else { Src1Sel }]);
            bits = extend(bits >> at, width, has(Sext)) as u64;
        } else if instruction.flag(if high { OpSelHi } else { OpSel }, from) && (width == 16 || kind != whole) {
            bits >>= width;
        }
        let sign = 1 << (width - 1);
        bits &= if has(Abs) || is_mixed && has(NegHi) { !sign } else { u64::MAX };
        bits ^= if has(if high { NegHi } else { Neg }) { sign } else { 0 };
        let (format, bits) = (float_format(kind), truncate(bits, width));
        let flushes = self.mode_bits(kind, 4) & 1 == 0 || row.is(Traits::TRANSCENDENTAL) && kind == Type::F32;
        let value = if kind.is_float() || kind.is_literal() {
            format.decode(if flushes { format.flush(bits) } else { bits })
        } else {
            0.0
        };
        (extend(bits, width, kind.is_signed()), value)
    }

    /// A result's bits, and its flag.
    pub fn finish(&self, instruction: &Instruction, output: Output) -> (u64, bool) {
        let row = instruction.row();
        let kind = row.type_of(Dst).element();
        let width = kind.bits(64);
        let least = if kind.is_signed() { -(1i128 << (width - 1)) } else { 0 };
        let saturate = |value: i128| value.clamp(least, least + (1 << width) - 1);
        match output {
            Output::Flag(flag) => (0, flag),
            Output::Carry(bits, flag) => (bits, flag),
            Output::Integer(exact) => {
                ((if instruction[Clamp] != 0 { saturate(exact) } else { exact }) as u64, saturate(exact) != exact)
            }
            Output::Float(value) if !kind.is_float() => (saturate(value as i128) as u64, false),
            Output::Float(mut value) => {
                let (format, rounding) = (float_format(kind), self.rounding(kind));
                if row.is(Traits::MIXED) && format == F16 {
                    value = F32.decode(F32.encode(value, rounding));
                }
                value *= [1.0, 2.0, 4.0, 0.5][instruction[Omod] as usize];
                if instruction[Clamp] != 0 {
                    value = if value > 0.0 { value.min(1.0) } else { 0.0 };
                }
                let bits = format.encode(value, rounding);
                let flushes = self.mode_bits(kind, 4) & 2 == 0 || row.is(Traits::TRANSCENDENTAL) && kind == Type::F32;
                (if flushes { format.flush(bits) } else { bits }, false)
            }
        }
    }

    /// Merges a narrow result with what its register held.
    pub fn place(&self, instruction: &Instruction, value: u64, lane: usize) -> u64 {
        let row = instruction.row();
        let old = || self.read(instruction[Dst], Type::U32, lane);
        let is_half = row.type_of(Dst).is_half();
        let value = if is_half { truncate(value, 16) } else { value };
        if instruction.encoding == Encoding::Sdwa {
            let (at, width) = selection(instruction[DstSel]);
            return match instruction[DstUnused] {
                2 => insert(old(), value, (at, width)),
                unused => (extend(value, width, unused == 1) << at) as u64,
            };
        }
        let accumulates = row.is(Traits::TIED) || row.types.contains(&Type::K16);
        let keeps = self.isa.supports(Features::KEEPS_OTHER_HALF)
            || self.isa.generation() >= Generation::Gfx9
                && (accumulates || row.traits.intersects(Traits::OP_SEL | Traits::MIXED));
        let is_high = instruction.flag(OpSel, Dst) || row.is(Traits::HIGH);
        if is_half && keeps { insert(old(), value, (16 * u32::from(is_high), 16)) } else { value }
    }

    fn evaluate(&self, instruction: &Instruction, function: Function) -> Result<Results> {
        let mut instruction = self.displaced(*instruction)?;
        let row = instruction.row();
        if row.op == Op::V_PK_MOV_B32 {
            // Its high half comes from the second source, as that one's `op_sel` picks.
            instruction[OpSelHi] = instruction[OpSel];
        }
        let mask = if row.is(Traits::READS_VCC) { Operand::Scalar(reg::VCC) } else { instruction[Src2] };
        let is_mask = row.is(Traits::READS_VCC) || row.type_of(Src2) == Type::Mask;
        let flags = if is_mask { self.read(mask, Type::Mask, 0) } else { 0 };
        let (kind, result) = (row.type_of(Src0).element(), row.type_of(Dst));
        let mut results = Results { instruction, lanes: 0, values: [0; 64], flags: 0 };
        for lane in lanes_of(self.exec()) {
            let Some(origin) = self.dpp_origin(&instruction, lane)? else { continue };
            let half = |high: bool| {
                let first = if high && row.op == Op::V_PK_MOV_B32 { Src1 } else { Src0 };
                let sources = [
                    origin.map_or((0, 0.0), |origin| self.source(&instruction, first, origin, high)),
                    self.source(&instruction, Src1, lane, high),
                    self.source(&instruction, Src2, lane, high),
                ];
                let input = Input {
                    n: sources.map(|source| source.0),
                    x: sources.map(|source| source.1),
                    bits: kind.bits(64),
                    signed: kind.is_signed(),
                    format: float_format(kind),
                    rounding: self.rounding(kind),
                    flag: flags >> lane & 1 != 0,
                    lane,
                    truth_table: instruction[TruthTable] as u8,
                };
                self.finish(&instruction, function(&input))
            };
            let (low, flag) = half(false);
            let width = result.element().bits(64);
            let is_packed = result != result.element();
            results.values[lane] =
                if is_packed { insert(low, half(true).0, (width, width)) } else { self.place(&instruction, low, lane) };
            results.flags |= u64::from(flag) << lane;
            results.lanes |= 1 << lane;
        }
        Ok(results)
    }

    fn commit(&mut self, Results { instruction, lanes, values, flags }: &Results) {
        let row = instruction.row();
        lanes_of(*lanes).for_each(|lane| self.write(instruction[Dst], row.type_of(Dst), lane, values[lane]));
        self.write(instruction[Sdst], Type::Mask, 0, *flags);
        if row.is(Traits::SETS_EXEC) {
            self.write(Operand::Scalar(reg::EXEC), Type::Mask, 0, *flags);
        }
    }

    pub fn swap(&mut self, instruction: &Instruction) -> Result<()> {
        let (Some(a), Some(b @ VGPRS..)) = (register(instruction[Dst]), register(instruction[Src0])) else {
            return unsupported();
        };
        let width = instruction.row().type_of(Dst).bits(64);
        let [a_at, b_at] = [Dst, Src0].map(|slot| 16 * u32::from(instruction.flag(OpSel, slot)));
        for lane in lanes_of(self.exec()) {
            for (to, at, value) in [(a, a_at, self.word(b, lane) >> b_at), (b, b_at, self.word(a, lane) >> a_at)] {
                self.set_word(to, lane, insert(self.word(to, lane).into(), value.into(), (at, width)) as u32);
            }
        }
        Ok(())
    }
}
