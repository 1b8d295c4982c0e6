//! An estimate of the cycles that a wave takes, with a SIMD to itself. It serves to compare schedules.
//!
//! Instructions issue in order. Each waits for its unit and for its sources, and a wait instruction for memory.

use tercet_amdgpu_isa::{Features, Format, Instruction, Isa, Op, Slot, Traits, Type};

use super::matrix::Product;
use super::step::{REGISTERS, Step};
use super::waits::Queue;

/// Cycles.
struct Machine {
    issue: u64,
    /// From an instruction's issue to that of one that reads its result.
    scalar: u64,
    vector: u64,
    transcendental: u64,
    taken_branch: u64,
}

const GCN: Machine = Machine { issue: 4, scalar: 4, vector: 4, transcendental: 16, taken_branch: 16 };
const RDNA: Machine = Machine { issue: 1, scalar: 2, vector: 5, transcendental: 10, taken_branch: 16 };

/// The latency of a queue's operations, and how many bytes its path carries in a cycle.
fn path(queue: Queue) -> (u64, u64) {
    match queue {
        Queue::VectorMemory | Queue::Sample | Queue::Store => (400, 64),
        Queue::Lds => (64, 128),
        Queue::Scalar => (100, 16),
        Queue::StoreData => (16, 64),
    }
}

fn machine(isa: Isa) -> &'static Machine {
    if isa.supports(Features::WAVE32) { &RDNA } else { &GCN }
}

#[derive(Clone, Copy)]
enum Unit {
    Scalar,
    Vector,
    Transcendental,
    Matrix,
    Memory,
}

/// What an instruction takes, in cycles.
pub struct Cost {
    unit: Unit,
    issue: u64,
    /// Until its unit takes another instruction.
    occupancy: u64,
    latency: u64,
}

impl Cost {
    pub fn of(isa: Isa, instruction: &Instruction, product: Option<&Product>) -> Self {
        let (row, machine, is_rdna) = (instruction.row(), machine(isa), isa.supports(Features::WAVE32));
        let halves = if is_rdna { u64::from(isa.wave_size) / 32 } else { 1 };
        let vector = machine.issue * halves;
        let is_long_product = matches!(
            row.op,
            Op::V_MUL_LO_U32 | Op::V_MUL_HI_U32 | Op::V_MUL_HI_I32 | Op::V_MAD_U64_U32 | Op::V_MAD_I64_I32
        );
        let slowness = match () {
            _ if row.types.contains(&Type::F64) && !isa.supports(Features::UNIFIED_REGISTERS) => 16,
            _ if is_long_product => 4,
            _ => 1,
        };
        let (unit, issue, occupancy, latency) = match product {
            // WMMA runs on the vector unit; MFMA has one beside it.
            Some(product) => {
                (if is_rdna { Unit::Vector } else { Unit::Matrix }, vector, 4 * product.passes, 4 * product.passes)
            }
            // These are read beside the instruction that follows.
            None if matches!(row.op, Op::S_DELAY_ALU | Op::S_CLAUSE) => (Unit::Scalar, 0, 0, 0),
            None if row.format.is_scalar_alu() => (Unit::Scalar, machine.issue, 0, machine.scalar),
            None if row.is(Traits::TRANSCENDENTAL) => {
                (if is_rdna { Unit::Transcendental } else { Unit::Vector }, vector, 4 * vector, machine.transcendental)
            }
            None if row.format.is_vector_alu() => {
                (Unit::Vector, vector, slowness * vector, machine.vector + (slowness - 1) * vector)
            }
            None => (Unit::Memory, vector, 0, 0),
        };
        Self { unit, issue, occupancy, latency }
    }
}

pub struct Clock {
    pub now: u64,
    /// The cycles spent issuing.
    pub busy: u64,
    units_free: [u64; Unit::Memory as usize + 1],
    paths_free: [u64; Queue::Store as usize + 1],
    /// When each register has the result of the last ALU instruction that wrote it.
    ready: Vec<u64>,
}

impl Clock {
    pub fn new() -> Self {
        Self { now: 0, busy: 0, units_free: [0; _], paths_free: [0; _], ready: vec![0; REGISTERS] }
    }

    pub fn stall_until(&mut self, cycle: u64) {
        self.now = self.now.max(cycle);
    }

    pub fn jump(&mut self, isa: Isa) {
        self.now += machine(isa).taken_branch;
    }

    pub fn issue(&mut self, step: &Step) {
        let Cost { unit, issue, occupancy, latency } = step.cost;
        if step.first().op == Op::S_NOP {
            self.now += issue * step.wait_states();
            return;
        }
        let sources = step.reads.iter().flat_map(|span| span.registers.clone());
        let start = sources
            .map(|register| self.ready[register as usize])
            .fold(self.now.max(self.units_free[unit as usize]), u64::max);
        step.writes
            .iter()
            .flat_map(|span| span.registers.clone())
            .for_each(|register| self.ready[register as usize] = start + latency);
        self.units_free[unit as usize] = start + occupancy;
        self.now = start + issue;
        self.busy += issue;
    }

    /// When a memory operation that has just been issued finishes.
    pub fn request(&mut self, step: &Step, queue: Queue) -> u64 {
        let (latency, bytes_per_cycle) = path(queue);
        let row = step.first().row();
        let data = [Slot::Dst, Slot::Src1].map(|slot| step.registers(slot).len() as u64);
        let copies = if row.format == Format::Smem { 1 } else { step.isa.wave_size.into() };
        let words = if row.is(Traits::PAIR | Traits::STORES) { 2 * data[1] } else { data[0].max(data[1]).max(1) };
        let free = &mut self.paths_free
            [if matches!(queue, Queue::Store | Queue::Sample) { Queue::VectorMemory } else { queue } as usize];
        *free = self.now.max(*free) + (4 * words * copies).div_ceil(bytes_per_cycle);
        *free + latency
    }
}
