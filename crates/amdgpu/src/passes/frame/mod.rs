//! Lays out the frame, and turns the allocator's moves and spills into instructions.
//!
//! The stack grows upward. A frame has the incoming arguments, the locals, the spilled VGPRs and the saved ones. SGPRs
//! are spilled to lanes of VGPRs that nothing else uses, and a kernel's VGPRs to spare accumulators before memory.

mod kernel;
mod prologue;

use rustc_hash::FxHashMap;
use tercet_amdgpu_isa::{Addressing, Features, Format, Modifier, Op, Variant, op};
use tercet_codegen::{Context, unsupported};
use tercet_ir::{Error, Result};
use tercet_mir::generic::{ENTRY, INLINEASM, MOVE, RELOAD, SPILL};
use tercet_mir::{Block, Function, Inst, Operand, PhysReg, Properties, Slot, SlotKind, ops};
use tercet_regalloc::RegSet;

use super::allocate::{CALLEE_SAVED, LAST_RESORT};
use crate::abi;
use crate::instruction::{self, Footprint, Operands, addressed};
use crate::machine::*;
use crate::pseudo::{S_CONSTANT, TO_VECTOR, V_CONSTANT};
use crate::subtarget::Subtarget;

/// No address in a lane's stack has more bits.
pub const ADDRESS_BITS: u32 = 18;
const LARGEST_OFFSET: i64 = 4095;

/// What a spill slot has for an offset, since its words lie apart.
pub const SCALAR_SPILL: i64 = -2;
pub const VECTOR_SPILL: i64 = -3;

type Registers = RegSet<{ REGISTER_COUNT.div_ceil(64) }>;

/// The register from which a function reaches its frame.
pub fn base_register(f: &Function) -> PhysReg {
    if f.frame.has_calls || f.frame.has_dynamic_size { FRAME_POINTER } else { STACK_POINTER }
}

/// Where the objects that have a place end.
pub fn extent(f: &Function) -> u64 {
    let ends =
        f.frame.objects.iter().filter(|object| object.offset >= 0).map(|object| object.offset as u64 + object.bytes);
    ends.fold(f.frame.incoming_bytes, u64::max)
}

pub fn spilled_words(f: &Function, kind: i64) -> u32 {
    f.frame.objects.iter().filter(|object| object.offset == kind).map(|object| object.bytes as u32 / 4).sum()
}

/// Gives each local that is still used its offset, so that selection can fold it into accesses.
pub fn place_locals(f: &mut Function) -> Result<()> {
    let mut used = vec![false; f.frame.objects.len()];
    // `hoist` makes addresses again in front of loops, so not all are in the entry block.
    let blocks = (0..if used.is_empty() { 0 } else { f.block_count() as u32 }).map(Block);
    let is_address = |inst| f.opcode(inst) == tercet_mir::generic::G_FRAME_INDEX && !f.is_unused(f.reg(inst, 0));
    for inst in blocks.flat_map(|block| f.insts(block)).filter(|&inst| is_address(inst)) {
        used[f.operand(inst, 1).slot().0 as usize] = true;
    }
    let mut end = f.frame.incoming_bytes;
    for (object, used) in f.frame.objects.iter_mut().zip(used).filter(|pair| pair.0.kind == SlotKind::Local) {
        object.offset = if used { end.next_multiple_of(1 << object.align) as i64 } else { -1 };
        end = if used { object.offset as u64 + object.bytes } else { end };
    }
    check_size(end)
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes >> ADDRESS_BITS == 0 {
        Ok(())
    } else {
        unsupported(format_args!("a frame of {bytes} bytes, above 256 KiB,"))
    }
}

/// Where one word of a spill slot is.
#[derive(Clone, Copy)]
enum Home {
    Lane(PhysReg, u32),
    Accumulator(PhysReg),
    Memory(i64),
}

struct Frame<'a> {
    f: &'a mut Function,
    subtarget: &'a Subtarget,
    is_kernel: bool,
    used: Registers,
    homes: FxHashMap<(Slot, i32), Home>,
    /// The VGPRs that hold SGPRs, and how many of their lanes are taken.
    lane_registers: Vec<PhysReg>,
    lanes: u32,
    /// The accumulators that are still free for spills.
    accumulators: std::ops::Range<u16>,
    /// How many bytes the frame has so far.
    size: u64,
    /// A pair of SGPRs, and VGPRs for the allocator's scratch and for far offsets, that hold nothing for long.
    spare_pair: PhysReg,
    spare_vectors: [Option<PhysReg>; 2],
    is_exhausted: bool,
}

pub fn insert(cx: &mut Context<'_>, subtarget: &Subtarget) -> Result<()> {
    let (is_kernel, budget) = (abi::is_kernel(cx), subtarget.vector_budget(cx.attributes));
    let (mut used, mut has_lds, mut decoded) = (Registers::EMPTY, false, Footprint::default());
    for inst in cx.flow.order.iter().flat_map(|&block| cx.f.insts(block)) {
        decoded.read(subtarget.isa, &cx.f, inst);
        // The pointers that arrive, or go to a callee, take two registers.
        let pairs = u16::from(cx.f.opcode(inst) == ENTRY || cx.f.is(inst, Properties::CALL));
        decoded.accesses.iter().for_each(|access| {
            used |= Registers::run(
                access.span.first,
                (access.span.len + pairs * u16::from(access.span.first < s(12))) as u8,
            )
        });
        has_lds |= decoded.format() == Some(Format::Ds);
    }
    cx.f.frame.objects.iter_mut().filter(|object| object.kind == SlotKind::Spill).for_each(|object| object.offset = -1);
    let is_free = |first: &PhysReg| {
        !Registers::run(*first, 2).meets(used) && !CALLEE_SAVED.contains(*first) && *first != RETURN_ADDRESS
    };
    let accumulators = match subtarget.supports(Features::UNIFIED_REGISTERS) {
        _ if !is_kernel || cx.f.frame.has_calls || !subtarget.supports(Features::ACCUMULATORS) => 0,
        true => budget.saturating_sub(256),
        false => budget,
    };
    let first_free = (0..accumulators as u16).rev().find(|&number| used.contains(a(number))).map_or(0, |last| last + 1);
    let mut frame = Frame {
        size: extent(&cx.f).next_multiple_of(4),
        f: &mut cx.f,
        subtarget,
        is_kernel,
        used,
        homes: FxHashMap::default(),
        lane_registers: Vec::new(),
        lanes: 0,
        accumulators: first_free..accumulators as u16,
        spare_pair: (4..LAST_RESORT.0).step_by(2).map(s).find(is_free).unwrap_or(LAST_RESORT),
        spare_vectors: [None; 2],
        is_exhausted: false,
    };
    let needs_m0 = has_lds && subtarget.supports(Features::LDS_NEEDS_M0);
    let mut returns = Vec::new();
    for &block in &cx.flow.order {
        let mut next = frame.f.first(block);
        while let Some(inst) = next {
            next = frame.f.next(inst);
            returns.extend(frame.f.is(inst, Properties::RETURN).then_some(inst));
            frame.expand(inst, needs_m0);
        }
    }
    if is_kernel {
        frame.start_kernel()
    } else {
        frame.wrap_function(&returns)
    }
    // Later passes read the frame's size from its objects.
    let (size, is_exhausted) = (frame.size, frame.is_exhausted);
    cx.f.frame.add(SlotKind::Local, size, 2);
    if is_exhausted {
        return Err(Error::new("the function needs more vector registers than there are"));
    }
    check_size(size)
}

impl Frame<'_> {
    /// A VGPR that nothing uses: one that survives calls if `lasting`, and otherwise one that need not be saved.
    fn take_vector(&mut self, lasting: bool) -> PhysReg {
        let must_survive = lasting && self.f.frame.has_calls;
        let fits = |&reg: &PhysReg| {
            !self.used.contains(reg)
                && if must_survive {
                    CALLEE_SAVED.contains(reg)
                } else {
                    self.is_kernel || lasting || !CALLEE_SAVED.contains(reg)
                }
        };
        let found = (0..256).map(v).find(fits);
        self.is_exhausted |= found.is_none();
        let reg = found.unwrap_or(v(0));
        self.used |= Registers::one(reg);
        reg
    }

    fn spare_vector(&mut self, index: usize) -> PhysReg {
        let reg = self.spare_vectors[index].unwrap_or_else(|| self.take_vector(false));
        *self.spare_vectors[index].insert(reg)
    }

    fn new_lane(&mut self) -> Home {
        let lane = self.lanes % u32::from(self.subtarget.isa.wave_size);
        if lane == 0 {
            let reg = self.take_vector(true);
            self.lane_registers.push(reg);
        }
        self.lanes += 1;
        Home::Lane(self.lane_registers[self.lane_registers.len() - 1], lane)
    }

    fn new_word(&mut self) -> Home {
        self.size += 4;
        Home::Memory(self.size as i64 - 4)
    }

    fn home(&mut self, slot: Slot, offset: i32, register: PhysReg) -> Home {
        if let Some(&known) = self.homes.get(&(slot, offset)) {
            return known;
        }
        let home = match is_scalar(register) {
            true => self.new_lane(),
            false => self.accumulators.next().map_or_else(|| self.new_word(), |number| Home::Accumulator(a(number))),
        };
        self.f.frame[slot].offset = if is_scalar(register) { SCALAR_SPILL } else { VECTOR_SPILL };
        self.homes.insert((slot, offset), home);
        home
    }

    /// Stores a register, or loads it. `base` points to the frame, but for a kernel's.
    fn transfer(&mut self, stores: bool, register: PhysReg, home: Home, base: PhysReg) {
        if is_accumulator(register) {
            return self.through_vgpr(stores, register, |frame, spare| frame.transfer(stores, spare, home, base));
        }
        let def = Operand::physical_def;
        match (home, stores) {
            (Home::Lane(holder, lane), true) => self.f.emit(op::V_WRITELANE_B32, ops![def(holder), register, lane]),
            (Home::Lane(holder, lane), false) => self.f.emit(op::V_READLANE_B32, ops![def(register), holder, lane]),
            (Home::Accumulator(holder), true) => self.f.emit(op::V_ACCVGPR_WRITE_B32, ops![def(holder), register]),
            (Home::Accumulator(holder), false) => self.f.emit(op::V_ACCVGPR_READ_B32, ops![def(register), holder]),
            (Home::Memory(offset), _) => self.access(stores, register, offset, base),
        };
    }

    /// Lets a VGPR stand in for an accumulator that is stored or loaded.
    fn through_vgpr(&mut self, stores: bool, accumulator: PhysReg, transfer: impl FnOnce(&mut Self, PhysReg)) {
        let spare = self.spare_vector(0);
        if stores {
            self.copy(spare, accumulator.into());
        }
        transfer(self, spare);
        if !stores {
            self.copy(accumulator, spare.into());
        }
    }

    fn copy(&mut self, to: PhysReg, mut from: Operand) {
        let opcode = match (is_accumulator(to), from.as_physical().is_some_and(is_accumulator)) {
            _ if is_scalar(to) => op::S_MOV_B32,
            (false, false) => op::V_MOV_B32_e32,
            (false, true) => op::V_ACCVGPR_READ_B32,
            (true, false) => op::V_ACCVGPR_WRITE_B32,
            (true, true) if self.subtarget.has(Op::V_ACCVGPR_MOV_B32) => op::V_ACCVGPR_MOV_B32,
            (true, true) => {
                let spare = self.spare_vector(1);
                self.copy(spare, std::mem::replace(&mut from, spare.into()));
                op::V_ACCVGPR_WRITE_B32
            }
        };
        self.f.emit(opcode, &[Operand::physical_def(to), from]);
    }

    fn access(&mut self, stores: bool, register: PhysReg, mut offset: i64, base: PhysReg) -> Inst {
        let (def, is_flat) = (Operand::physical_def, self.subtarget.has_flat_stack());
        // Adding to the base would change SCC, so a far offset goes in a VGPR.
        let far = (offset > LARGEST_OFFSET).then(|| self.spare_vector(1));
        if let Some(far) = far {
            self.f.emit(op::V_MOV_B32_e32, ops![def(far), std::mem::take(&mut offset) as i32]);
        }
        let base = (!self.is_kernel).then_some(base);
        let mut operands: Operands = (!stores).then_some(def(register)).into_iter().collect();
        operands.extend(far.into_iter().chain(stores.then_some(register)).map(Operand::from));
        let addressing = match (far, base.filter(|_| is_flat)) {
            (None, None) => Addressing::Offset,
            (None, Some(_)) => Addressing::Scalar,
            (Some(_), None) => Addressing::Vector,
            (Some(_), Some(_)) => Addressing::Both,
        };
        match is_flat {
            true => operands.extend(base.map(Operand::from)),
            false => operands.extend([SCRATCH_RESOURCE.into(), base.map_or(Operand::Imm(0), Operand::from)]),
        }
        let ops = [[Op::BUFFER_LOAD_DWORD, Op::BUFFER_STORE_DWORD], [Op::SCRATCH_LOAD_DWORD, Op::SCRATCH_STORE_DWORD]];
        instruction::emit(
            self.f,
            addressed(ops[usize::from(is_flat)][usize::from(stores)], addressing),
            &operands,
            &[(Modifier::Offset, offset as i32)],
        )
    }

    fn expand(&mut self, inst: Inst, needs_m0: bool) {
        let opcode = self.f.opcode(inst);
        if !matches!(opcode, MOVE | SPILL | RELOAD | S_CONSTANT | V_CONSTANT | TO_VECTOR) {
            let sets_m0 = || {
                matches!(opcode, ENTRY | INLINEASM)
                    || self.f.is(inst, Properties::CALL)
                    || self.f.operands(inst).contains(&M0.into())
                    || Variant::of(opcode).is_some_and(|variant| variant.op == Op::S_SENDMSG)
            };
            if needs_m0 && sets_m0() {
                self.f.insert_after(inst);
                self.f.emit(op::S_MOV_B32, ops![Operand::physical_def(M0), -1]);
            }
            return;
        }
        let [first, second] = [0, 1].map(|index| self.f.operand(inst, index));
        let mut real = |operand: Operand| match operand {
            Operand::Physical { role, reg: SCALAR_SPARE } => Operand::Physical { role, reg: self.spare_pair },
            Operand::Physical { role, reg: VECTOR_SPARE } => Operand::Physical { role, reg: self.spare_vector(0) },
            _ => operand,
        };
        let (first, second) = (real(first), real(second));
        if matches!(opcode, SPILL | RELOAD) {
            let home = self.home(second.slot(), self.f.operand(inst, 2).imm(), first.physical());
            self.f.insert_before(inst);
            self.transfer(opcode == SPILL, first.physical(), home, base_register(self.f));
            self.f.erase(inst);
        } else if [first, second].iter().any(|side| side.as_physical().is_some_and(is_accumulator)) {
            self.f.insert_before(inst);
            self.copy(first.physical(), second);
            self.f.erase(inst);
        } else {
            self.f.replace(
                inst,
                if is_scalar(first.physical()) { op::S_MOV_B32 } else { op::V_MOV_B32_e32 },
                &[first, second],
            );
        }
    }
}
