//! A wave's registers, and the execution of one instruction.

use std::collections::VecDeque;
use std::rc::Rc;

use tercet_amdgpu_isa::{Features, Format, Isa, Operand, Traits, Type, reg};

use super::access::{LDS_APERTURE, Memory, SCRATCH_APERTURE};
use super::descriptor::Descriptor;
use super::hazards::History;
use super::step::{ACCUMULATORS, Step, VGPRS, register};
use super::timing::Clock;
use super::transfer::Transfer;
use super::waits::Waits;
use super::{Result, truncate};
use crate::memory::Noise;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave<'a> {
    pub descriptor: &'a Descriptor,
    pub isa: Isa,
    pub state: State,
    /// The cycle at which it signalled the barrier, until that is met.
    pub arrival: Option<u64>,
    /// The round of global wave sync whose end it waits for.
    pub awaited_round: Option<u64>,
    pub pc: u64,
    pub scc: bool,
    pub mode: u32,
    pub scalars: [u32; reg::COUNT],
    /// The VGPRs, then the accumulators.
    vectors: Vec<[u32; 64]>,
    /// While `s_set_gpr_idx_on` holds, a bit for each source and the destination that M0 displaces.
    pub indexed: Option<i32>,
    /// Where this wave's scratch is in global memory, and each lane's part of it.
    pub scratch_address: u64,
    pub scratch: Vec<Vec<u8>>,
    pub waits: Waits,
    pub transfers: VecDeque<Transfer>,
    pub clock: Clock,
    history: History,
}

impl<'a> Wave<'a> {
    /// A wave at the kernel's entry, full of noise.
    pub fn new(descriptor: &'a Descriptor, scratch_address: u64, scratch_bytes: u32, noise: &mut Noise) -> Self {
        let mut scratch = vec![vec![0; scratch_bytes as usize]; descriptor.isa.wave_size.into()];
        scratch.iter_mut().for_each(|bytes| noise.fill(bytes));
        Self {
            descriptor,
            isa: descriptor.isa,
            state: State::Running,
            arrival: None,
            awaited_round: None,
            pc: descriptor.entry,
            scc: noise.word() & 1 != 0,
            mode: descriptor.mode,
            scalars: [(); _].map(|()| noise.word() as u32),
            vectors: (0..descriptor.vgprs + descriptor.accumulators)
                .map(|_| [(); _].map(|()| noise.word() as u32))
                .collect(),
            indexed: None,
            scratch_address,
            scratch,
            waits: Waits::new(),
            transfers: VecDeque::new(),
            clock: Clock::new(),
            history: History::default(),
        }
    }

    fn row_of(&self, register: u32) -> usize {
        (if register < ACCUMULATORS { register - VGPRS } else { register - ACCUMULATORS + self.descriptor.vgprs })
            as usize
    }

    /// A register of either kind, which the descriptor has been seen to declare.
    pub fn word(&self, register: u32, lane: usize) -> u32 {
        if register < VGPRS { self.scalars[register as usize] } else { self.vectors[self.row_of(register)][lane] }
    }

    pub fn set_word(&mut self, register: u32, lane: usize, value: u32) {
        if register < VGPRS {
            self.scalars[register as usize] = value;
        } else {
            let row = self.row_of(register);
            self.vectors[row][lane] = value;
        }
    }

    /// A whole register or a pair, as `kind` needs; zero for no operand.
    pub fn read(&self, operand: Operand, kind: Type, lane: usize) -> u64 {
        let is_wide = kind.bits(self.isa.wave_size) > 32;
        match (register(operand), operand) {
            (Some(first), _) if is_wide => {
                u64::from(self.word(first, lane)) | u64::from(self.word(first + 1, lane)) << 32
            }
            (Some(first), _) => self.word(first, lane).into(),
            (_, Operand::SharedBase) if is_wide => LDS_APERTURE,
            (_, Operand::PrivateBase) if is_wide => SCRATCH_APERTURE,
            (_, Operand::Scc) => self.scc.into(),
            _ => operand.value(kind).unwrap_or(0),
        }
    }

    pub fn write(&mut self, operand: Operand, kind: Type, lane: usize, value: u64) {
        let Some(first) = register(operand) else { return };
        self.set_word(first, lane, value as u32);
        if kind.bits(self.isa.wave_size) > 32 {
            self.set_word(first + 1, lane, (value >> 32) as u32);
        }
    }

    pub fn mask(&self, first: u8) -> u64 {
        self.read(Operand::Scalar(first), Type::Mask, 0)
    }

    pub fn exec(&self) -> u64 {
        self.mask(reg::EXEC)
    }

    pub fn m0(&self) -> u32 {
        self.scalars[usize::from(reg::M0)]
    }

    /// Gives the first `count` lanes their work-item ids, and makes them the active ones.
    pub fn activate(&mut self, count: u32, id: impl Fn(u32) -> [u32; 3]) {
        self.write(Operand::Scalar(reg::EXEC), Type::U64, 0, truncate(u64::MAX, count));
        for lane in 0..count {
            let ids = id(lane).into_iter().take(self.descriptor.dimensions).enumerate();
            if self.isa.supports(Features::PACKED_WORKITEM_IDS) {
                self.vectors[0][lane as usize] = ids.map(|(axis, id)| id << (10 * axis)).sum();
            } else {
                ids.for_each(|(axis, id)| self.vectors[axis][lane as usize] = id);
            }
        }
    }

    pub fn execute(&mut self, step: &Rc<Step>, memory: &mut Memory) -> Result<()> {
        self.history.issue(step)?;
        self.clock.issue(step);
        self.pc = step.end();
        match step.first().row().format {
            format if format.is_scalar_alu() => {
                self.waits.check(step, None).and_then(|()| self.scalar(step)).map(|()| self.land_transfers(memory))
            }
            format if format.is_vector_alu() => self.waits.check(step, None).and_then(|()| self.vector(step)),
            Format::Smem => self.scalar_load(step, memory),
            Format::Ds if step.first().row().is(Traits::GDS) => self.synchronize(step, &mut memory.wave_sync),
            Format::Image => self.image(step, memory),
            _ => self.access(step, memory),
        }
    }
}
