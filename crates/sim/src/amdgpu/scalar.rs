//! The scalar unit: arithmetic, branches and the wave's state.

use tercet_amdgpu_isa::Slot::{self, Dst, Src0, Src1};
use tercet_amdgpu_isa::{Format, Generation, Instruction, Modifier, Op, Operand, ROWS, Traits, Type, WaitCounts, reg};

use super::arithmetic::{Function, Input, Output, float_format, function};
use super::step::Step;
use super::waits::Queue;
use super::wave::{State, Wave};
use super::{Result, extend, truncate, unsupported};
use crate::float::{F32, Rounding};

const DEALLOCATE_VGPRS: u16 = 3;
const GROUP_BARRIER: u16 = u16::MAX;

const GET_REALTIME: u16 = 0x83;
/// The hardware register with the count's low word. On gfx12 the next has the high one.
const CYCLES: u16 = 29;
/// The clocks start with bits in both words, so that a mixed-up reading shows.
const FIRST_CYCLE: u64 = 0x12_3456_0000;
const FIRST_TICK: u64 = 0x65_4321_0000;
const CYCLES_PER_TICK: u64 = 16;

impl Wave<'_> {
    pub fn scalar(&mut self, step: &Step) -> Result<()> {
        let (instruction, function) = &step.parts[0];
        if let Some(function) = function {
            if instruction.row().types.iter().any(|kind| kind.is_float()) {
                self.compute_floats(instruction, *function);
                return Ok(());
            }
            return self.compute(instruction, *function);
        }
        let immediate = instruction[Modifier::Immediate] as u16;
        let source = self.read(instruction[Src0], instruction.row().type_of(Src0), 0);
        let counts = WaitCounts::greatest(self.isa);
        let mut is_taken = false;
        match instruction.op {
            Op::S_BRANCH => is_taken = true,
            Op::S_CBRANCH_SCC0 => is_taken = !self.scc,
            Op::S_CBRANCH_SCC1 => is_taken = self.scc,
            Op::S_CBRANCH_VCCZ => is_taken = self.mask(reg::VCC) == 0,
            Op::S_CBRANCH_VCCNZ => is_taken = self.mask(reg::VCC) != 0,
            Op::S_CBRANCH_EXECZ => is_taken = self.exec() == 0,
            Op::S_CBRANCH_EXECNZ => is_taken = self.exec() != 0,
            Op::S_GETPC_B64 => self.write(instruction[Dst], Type::U64, 0, self.pc),
            Op::S_SETPC_B64 | Op::S_SWAPPC_B64 => {
                self.write(instruction[Dst], Type::U64, 0, self.pc);
                self.pc = source;
            }
            Op::S_ENDPGM => self.state = State::Ended,
            Op::S_BARRIER => {
                self.signal_barrier()?;
                self.state = State::AtBarrier;
            }
            Op::S_BARRIER_SIGNAL if source as u16 == GROUP_BARRIER => self.signal_barrier()?,
            Op::S_BARRIER_WAIT if immediate == GROUP_BARRIER => {
                self.arrival.ok_or("the barrier can never be met: the wave has not signalled it")?;
                self.state = State::AtBarrier;
            }
            Op::S_WAIT_LOADCNT => self.wait_for(Queue::VectorMemory, immediate),
            Op::S_WAIT_STORECNT => self.wait_for(Queue::Store, immediate),
            Op::S_WAIT_DSCNT => self.wait_for(Queue::Lds, immediate),
            Op::S_WAIT_KMCNT => self.wait_for(Queue::Scalar, immediate),
            Op::S_WAIT_LOADCNT_DSCNT | Op::S_WAIT_STORECNT_DSCNT => {
                let is_load = instruction.op == Op::S_WAIT_LOADCNT_DSCNT;
                self.wait_for(if is_load { Queue::VectorMemory } else { Queue::Store }, immediate >> 8 & 63);
                self.wait_for(Queue::Lds, immediate & 63);
            }
            Op::S_WAIT_IDLE => {
                self.wait(WaitCounts { vm: 0, exp: 0, lgkm: 0 });
                self.wait_for(Queue::Store, 0);
                self.wait_for(Queue::Sample, 0);
            }
            Op::S_WAIT_SAMPLECNT => self.wait_for(Queue::Sample, immediate),
            Op::S_WAIT_BVHCNT | Op::S_WAIT_EXPCNT | Op::S_SLEEP_VAR => {}
            Op::S_TRAP | Op::S_SETHALT => return Err("the kernel traps".into()),
            Op::S_WAITCNT => self.wait(WaitCounts::decode(self.isa, immediate)),
            Op::S_WAITCNT_VMCNT => self.wait(WaitCounts { vm: immediate as u8, ..counts }),
            Op::S_WAITCNT_LGKMCNT => self.wait(WaitCounts { lgkm: immediate as u8, ..counts }),
            Op::S_ROUND_MODE => self.mode = self.mode & !0xf | u32::from(immediate & 15),
            Op::S_DENORM_MODE => self.mode = self.mode & !0xf0 | u32::from(immediate & 15) << 4,
            Op::S_SENDMSG_RTN_B64 if immediate == GET_REALTIME => {
                self.write(instruction[Dst], Type::U64, 0, FIRST_TICK + self.clock.now / CYCLES_PER_TICK);
                self.enqueue(step, Queue::Scalar, &step.writes);
            }
            Op::S_GETREG_B32 if self.counts_cycles(immediate) => {
                let shift = if immediate % 64 == CYCLES { 0 } else { 32 };
                let word = truncate((FIRST_CYCLE + self.clock.now) >> shift, 32);
                let field = truncate(word >> (immediate >> 6 & 31), u32::from(immediate >> 11) + 1);
                self.write(instruction[Dst], Type::U32, 0, field);
            }
            Op::S_GETREG_B32 => {
                let (register, at, mask) = self.hardware_field(immediate)?;
                let value = (*register & mask) >> at;
                self.write(instruction[Dst], Type::U32, 0, value.into());
            }
            Op::S_SETREG_B32 | Op::S_SETREG_IMM32_B32 => {
                let value = instruction[Src1].value(Type::U32).unwrap_or(source) as u32;
                let (register, at, mask) = self.hardware_field(immediate)?;
                *register = *register & !mask | value << at & mask;
            }
            Op::S_SET_GPR_IDX_ON => {
                self.indexed = Some(immediate.into());
                self.set_word(
                    reg::M0.into(),
                    0,
                    self.m0() & !0xf0ff | source as u32 & 0xff | u32::from(immediate) << 12,
                );
            }
            Op::S_SET_GPR_IDX_OFF => self.indexed = None,
            Op::S_SENDMSG if immediate == DEALLOCATE_VGPRS && self.isa.generation() >= Generation::Gfx11 => {}
            Op::S_WAITCNT_VSCNT => self.wait_for(Queue::Store, immediate),
            Op::S_NOP | Op::S_WAITCNT_EXPCNT | Op::S_WAITCNT_DEPCTR | Op::S_DELAY_ALU => {}
            Op::S_CLAUSE | Op::S_INST_PREFETCH | Op::S_ICACHE_INV | Op::S_SLEEP | Op::S_SETPRIO => {}
            _ => return unsupported(),
        }
        if is_taken {
            self.clock.jump(self.isa);
            self.pc = self.pc.wrapping_add_signed(4 * i64::from(immediate as i16));
        }
        Ok(())
    }

    /// The register that a `hwreg` operand names, and the position and mask of its field.
    fn hardware_field(&mut self, immediate: u16) -> Result<(&mut u32, u32, u32)> {
        let register = match immediate % 64 {
            1 => &mut self.mode,
            id @ (20 | 21) if self.isa.generation() >= Generation::Gfx10_3 => {
                &mut self.scalars[usize::from(reg::FLAT_SCRATCH) + usize::from(id % 2)]
            }
            id => return Err(format!("hardware register {id} is not supported")),
        };
        let at = u32::from(immediate >> 6 & 31);
        Ok((register, at, (truncate(u64::MAX, u32::from(immediate >> 11) + 1) << at) as u32))
    }

    fn counts_cycles(&self, immediate: u16) -> bool {
        let generation = self.isa.generation();
        immediate % 64 == CYCLES && generation >= Generation::Gfx11
            || immediate % 64 == CYCLES + 1 && generation >= Generation::Gfx12
    }

    /// A barrier is met in two steps: the wave says that it has arrived, and then waits for the others.
    fn signal_barrier(&mut self) -> Result<()> {
        match self.arrival.replace(self.clock.now) {
            Some(_) => Err("the wave signals the barrier twice, with no wait between".into()),
            None => Ok(()),
        }
    }

    /// `v_s_rcp_f32` and its kin do to an SGPR what their namesakes do to each lane.
    pub fn compute_once(&mut self, instruction: &Instruction) -> Result<()> {
        let name = instruction.row().name().replace("V_S_", "V_");
        let Some((row, function)) =
            ROWS.iter().filter(|row| row.name() == name).find_map(|row| Some((row, function(row)?)))
        else {
            return unsupported();
        };
        let mut namesake = *instruction;
        namesake.op = row.op;
        self.compute_floats(&namesake, function);
        Ok(())
    }

    fn compute_floats(&mut self, instruction: &Instruction, function: Function) {
        let (row, sources) = (instruction.row(), Slot::SOURCES.map(|slot| self.source(instruction, slot, 0, false)));
        let kind = row.type_of(Src0);
        let input = Input {
            n: sources.map(|source| source.0),
            x: sources.map(|source| source.1),
            bits: kind.bits(64),
            signed: kind.is_signed(),
            format: float_format(kind),
            rounding: self.rounding(kind),
            flag: self.scc,
            lane: 0,
            truth_table: 0,
        };
        match function(&input) {
            Output::Flag(flag) => self.scc = flag,
            output => self.write(instruction[Dst], row.type_of(Dst), 0, self.finish(instruction, output).0),
        }
    }

    fn compute(&mut self, instruction: &Instruction, function: Function) -> Result<()> {
        let (mut instruction, row) = (*instruction, instruction.row());
        if row.is(Traits::READS_M0) {
            let slot = if matches!(row.op, Op::S_MOVRELS_B32 | Op::S_MOVRELS_B64) { Src0 } else { Dst };
            let Operand::Scalar(first) = instruction[slot] else { return unsupported() };
            let number = u8::try_from(self.m0().saturating_add(first.into()))
                .ok()
                .filter(|&number| number < self.isa.sgpr_count());
            instruction[slot] = Operand::Scalar(number.ok_or("m0 leads beyond the SGPRs")?);
        }
        let value = |operand, kind: Type| match kind {
            Type::None => 0,
            _ => extend(self.read(operand, kind, 0), kind.bits(64), kind.is_signed()),
        };
        let (result_type, first_type) = (row.type_of(Dst), row.type_of(Src0));
        let mut n = [Src0, Src1, Dst].map(|slot| value(instruction[slot], row.type_of(slot)));
        let exec = Operand::Scalar(reg::EXEC);
        if row.is(Traits::SETS_EXEC) {
            n[1] = value(exec, result_type);
        } else if row.format == Format::Sopk {
            n[usize::from(result_type == Type::None)] =
                extend(instruction[Modifier::Immediate] as u64, 16, first_type != Type::U32);
        }
        let (bits, signed) = (first_type.bits(64), first_type.is_signed());
        let input = Input {
            n,
            x: [0.0; 3],
            bits,
            signed,
            format: F32,
            rounding: Rounding::NearestEven,
            flag: self.scc,
            lane: 0,
            truth_table: 0,
        };
        let (result, scc) = match function(&input) {
            Output::Integer(exact) if row.name().contains("_ADD") || row.name().starts_with("S_SUB") => {
                (exact as u64, extend(exact as u64, 32, result_type.is_signed()) != exact)
            }
            Output::Integer(exact) => (exact as u64, truncate(exact as u64, result_type.bits(64)) != 0),
            Output::Carry(bits, flag) => (bits, flag),
            Output::Flag(flag) => (0, flag),
            Output::Float(_) => return unsupported(),
        };
        if row.is(Traits::SETS_EXEC) {
            self.write(instruction[Dst], result_type, 0, n[1] as u64);
        }
        self.write(if row.is(Traits::SETS_EXEC) { exec } else { instruction[Dst] }, result_type, 0, result);
        if row.is(Traits::SETS_SCC) {
            self.scc = scc;
        }
        Ok(())
    }
}
