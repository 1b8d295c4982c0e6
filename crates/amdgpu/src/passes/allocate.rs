//! Tells the shared allocator about each register file, and runs it.

use tercet_amdgpu_isa::{Features, op};
use tercet_codegen::Context;
use tercet_ir::{Error, Result};
use tercet_mir::{Class, PhysReg, Reg, Stage};
use tercet_regalloc::{Allocator, Bank, Checker, Clobbers, OutOfRegisters, RegSet, Registers};

use crate::abi;
use crate::machine::*;
use crate::subtarget::Subtarget;

/// The words of a set that reaches to the last SGPR, and of those that reach to the last VGPR and accumulator.
pub type ScalarAllocator = Allocator<2>;
pub type VectorAllocator = Allocator<6>;
pub type AccumulatorAllocator = Allocator<10>;

/// Never allocated, so that a pair is left over for saving `exec` and for long branches.
pub const LAST_RESORT: PhysReg = s(88);
const SCALAR_LIMIT: u8 = 100;
/// The allocator's scratch register, and one for the offset of a far slot.
const SPARE_VGPRS: u32 = 2;

/// s30 to s39, then every other group of eight.
const SAVED_SCALARS: [u64; 2] = [0x00ff_00ff_c000_0000, 0x0000_03ff_00ff_00ff];
/// From v40 on, every other group of eight.
const SAVED_VECTORS: [u64; 4] = [0xff00_ff00_0000_0000, STRIPES, STRIPES, STRIPES];
const STRIPES: u64 = 0xff00_ff00_ff00_ff00;
/// The registers that a function must give back as it found them. The return address is not among them.
pub const CALLEE_SAVED: RegSet<6> = RegSet([
    SAVED_SCALARS[0] & !(3 << 30),
    SAVED_SCALARS[1],
    SAVED_VECTORS[0],
    SAVED_VECTORS[1],
    SAVED_VECTORS[2],
    SAVED_VECTORS[3],
]);

const fn clobbers<const N: usize>(kept: RegSet<6>) -> [Clobbers<N>; 1] {
    let (mut wholly, mut index) = ([0; N], 0);
    while index < N {
        wholly[index] = if index < kept.0.len() { !kept.0[index] } else { u64::MAX };
        index += 1;
    }
    [Clobbers { wholly: RegSet(wholly), partly: RegSet::EMPTY, kept_bytes: 0 }]
}

/// For a kernel that calls nothing, to which all registers are alike, and for the others.
static SCALAR_CLOBBERS: [[Clobbers<2>; 1]; 2] = [clobbers(RegSet::EMPTY), clobbers(CALLEE_SAVED)];
static VECTOR_CLOBBERS: [[Clobbers<6>; 1]; 2] = [clobbers(RegSet::EMPTY), clobbers(CALLEE_SAVED)];

static ACCUMULATOR_CLOBBERS: [[Clobbers<10>; 1]; 2] = [clobbers(RegSet::EMPTY); 2];

fn range<const N: usize>(first: PhysReg, count: u32) -> RegSet<N> {
    (0..count)
        .step_by(64)
        .fold(RegSet::EMPTY, |set, start| set | RegSet::run(next(first, start as u16), (count - start).min(64) as u8))
}

fn run<const N: usize>(
    cx: &mut Context<'_>,
    allocator: &mut Allocator<N>,
    bank: u8,
    own: Bank<N>,
    clobbers: &'static [[Clobbers<N>; 1]; 2],
) -> Result<()> {
    let kernel = abi::is_kernel(cx);
    let mut registers = Registers {
        jump: op::S_BRANCH,
        banks: [Bank::UNUSED; 3],
        clobbers: &clobbers[usize::from(!kernel || cx.f.frame.has_calls)],
        callee_saved: RegSet(std::array::from_fn(|word| {
            CALLEE_SAVED.0.get(word).copied().filter(|_| !kernel).unwrap_or(0)
        })),
        contested: RegSet::run(VCC, 2),
    };
    registers.banks[usize::from(bank)] = own;
    if let Some(spare) = cx.spare_registers() {
        registers.starve(&cx.f, spare);
    }
    let (checker, blocks) = (cx.shared.settings.verify.then(|| Checker::new(&cx.f, &registers)), cx.f.block_count());
    cx.flow.need_frequencies();
    if let Err(OutOfRegisters(inst)) = allocator.run(&mut cx.f, &cx.flow, None, &registers) {
        return Err(cx.blame(inst, Error::new("an instruction needs more registers than there are")));
    }
    if cx.f.block_count() > blocks {
        cx.update_flow();
    }
    match checker.map(|checker| checker.check(&cx.f, &registers)) {
        Some(Err(fault)) => Err(Error::new(format!("bad register allocation: {fault}"))),
        _ => Ok(()),
    }
}

/// How many VGPRs to leave for the SGPRs that may be spilled to their lanes.
fn lane_registers(cx: &Context<'_>, subtarget: &Subtarget) -> u32 {
    let f = &cx.f;
    let scalars =
        (0..f.reg_count() as u32).map(Reg).filter(|&reg| f.is_defined(reg) && f.class_info(reg).bank == SCALAR_BANK);
    let words: u32 =
        scalars.map(|reg| u32::from(f.class_info(reg).units)).sum::<u32>() + 2 * cx.flow.order.len() as u32;
    let saved = if f.frame.has_calls || !abi::is_kernel(cx) { 48 } else { 0 };
    // Slots are shared, so few of many values need one at a time.
    let likely = words.saturating_sub(24).min(128 + words.isqrt() * 3);
    (saved + likely).div_ceil(subtarget.isa.wave_size.into()).min(16)
}

/// Allocates the accumulators, if there are any, and gives how many of the vector registers they take.
fn accumulators(cx: &mut Context<'_>, subtarget: &Subtarget, allocator: &mut AccumulatorAllocator) -> Result<u32> {
    let is_accumulator = |reg: Reg| cx.f.is_defined(reg) && (AGPR.0..Class::NONE.0).contains(&cx.f.class(reg).0);
    if !subtarget.supports(Features::ACCUMULATORS) || !(0..cx.f.reg_count() as u32).map(Reg).any(is_accumulator) {
        return Ok(0);
    }
    let (budget, is_shared) = (subtarget.vector_budget(cx.attributes), subtarget.supports(Features::UNIFIED_REGISTERS));
    let count = if is_shared { budget / 2 } else { budget };
    let own = Bank { allocatable: range(a(0), count.max(32)), scratch: VECTOR_SPARE, carrier: VECTOR_SPARE };
    run(cx, allocator, ACCUMULATOR_BANK, own, &ACCUMULATOR_CLOBBERS)?;
    cx.f.forget_bank(ACCUMULATOR_BANK);
    Ok(if is_shared { count } else { 0 })
}

pub fn vectors(
    cx: &mut Context<'_>,
    subtarget: &Subtarget,
    for_accumulators: &mut AccumulatorAllocator,
    allocator: &mut VectorAllocator,
) -> Result<()> {
    let room = subtarget.vector_budget(cx.attributes) - accumulators(cx, subtarget, for_accumulators)?;
    let mut allocatable = range(v(0), room.min(256));
    // The frame takes its registers from what is left: some that survive calls, and some that need no saving.
    let for_lanes = if cx.f.frame.has_calls { CALLEE_SAVED } else { allocatable };
    let for_spares = if abi::is_kernel(cx) { allocatable } else { allocatable - CALLEE_SAVED };
    for (count, fitting) in [(lane_registers(cx, subtarget), for_lanes), (SPARE_VGPRS, for_spares)] {
        let highest = (0..room.min(256) as u16).rev().map(v).filter(|&reg| (fitting & allocatable).contains(reg));
        allocatable = highest.take(count as usize).fold(allocatable, |left, reg| left - RegSet::one(reg));
    }
    // Arguments and results have their registers whatever the budget is.
    let least = if abi::is_kernel(cx) && !cx.f.frame.has_calls { 12 } else { 36 };
    let own = Bank { allocatable: allocatable | range(v(0), least), scratch: VECTOR_SPARE, carrier: VECTOR_SPARE };
    run(cx, allocator, VECTOR_BANK, own, &VECTOR_CLOBBERS)?;
    cx.f.forget_bank(VECTOR_BANK);
    Ok(())
}

pub fn scalars(cx: &mut Context<'_>, subtarget: &Subtarget, allocator: &mut ScalarAllocator) -> Result<()> {
    let limit = if subtarget.supports(Features::FIXED_SGPR_COUNT) { LAST_RESORT.0 as u8 } else { SCALAR_LIMIT };
    let mut allocatable =
        (range(s(0), limit.into()) - RegSet::run(LAST_RESORT, 2)) | RegSet::run(VCC, subtarget.isa.wave_size / 32);
    if !subtarget.has_flat_stack() {
        allocatable -= RegSet::run(SCRATCH_RESOURCE, 4);
    }
    if !abi::is_kernel(cx) || cx.f.frame.has_calls || cx.f.frame.has_dynamic_size {
        allocatable -= RegSet::run(STACK_POINTER, 2);
    }
    allocator.favourite = Some((subtarget.masks().class, VCC));
    run(
        cx,
        allocator,
        SCALAR_BANK,
        Bank { allocatable, scratch: SCALAR_SPARE, carrier: SCALAR_SPARE },
        &SCALAR_CLOBBERS,
    )?;
    cx.f.stage = Stage::Allocated;
    Ok(())
}
