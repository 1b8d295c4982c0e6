//! What the hardware gives a kernel beside its arguments, and what callers pass on of it.
//!
//! A function names an input with `G_INPUT`. Once it is known which are used, `ENTRY` defines them in their registers.

use tercet_amdgpu_isa::Features;
use tercet_codegen::Context;
use tercet_ir::Type;
use tercet_mir::generic::{COPY, ENTRY, G_ADDRSPACE_CAST, G_AND, G_ASSERT_ZEXT, G_LSHR};
use tercet_mir::{Block, Function, Inst, Operand, PhysReg, Reg, ops};

use self::Input::*;
use crate::instruction::Operands;
use crate::machine::{RETURN_ADDRESS, s, v};
use crate::pseudo::{G_INPUT, G_TRAP_TEMPORARY};
use crate::subtarget::Subtarget;

/// A kernel gets the scalar ones in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    ScratchResource,
    Dispatch,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    GroupX,
    GroupY,
    GroupZ,
    WaveOffset,
    /// Where the three are packed, this one holds them all.
    ItemX,
    ItemY,
    ItemZ,
    /// In a kernel it only says that the hidden arguments are needed.
    HiddenArguments,
    ReturnAddress,
    /// The wave's number in its work-group, on gfx12.
    WaveId,
}

const ALL: [Input; 16] = [
    ScratchResource,
    Dispatch,
    Queue,
    Arguments,
    DispatchId,
    FlatScratch,
    GroupX,
    GroupY,
    GroupZ,
    WaveOffset,
    ItemX,
    ItemY,
    ItemZ,
    HiddenArguments,
    ReturnAddress,
    WaveId,
];

/// What a call passes on, where, and the attribute by which a callee declines it.
pub const PASSED: [(Input, PhysReg, &str); 7] = [
    (Dispatch, s(4), "amdgpu-no-dispatch-ptr"),
    (Queue, s(6), "amdgpu-no-queue-ptr"),
    (HiddenArguments, s(8), "amdgpu-no-implicitarg-ptr"),
    (DispatchId, s(10), "amdgpu-no-dispatch-id"),
    (GroupX, s(12), "amdgpu-no-workgroup-id-x"),
    (GroupY, s(13), "amdgpu-no-workgroup-id-y"),
    (GroupZ, s(14), "amdgpu-no-workgroup-id-z"),
];
pub const PASSED_ITEMS: PhysReg = v(31);

impl Input {
    fn words(self) -> u16 {
        match self {
            ScratchResource => 4,
            GroupX | GroupY | GroupZ | WaveOffset | ItemX | ItemY | ItemZ | WaveId => 1,
            _ => 2,
        }
    }

    pub fn value(self, f: &mut Function) -> Reg {
        let ty = Type::int(32 * u32::from(self.words()));
        f.shared_constant(G_INPUT, ty, (self as u64, 0), |_| [Operand::Imm(self as i32)])
    }
}

/// A set of inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs(u32);

/// In [`Inputs`]: unused SGPRs come before the work-group's ids, so that 16 are set up in all.
const PADDED: u32 = 1 << 30;

impl Inputs {
    pub fn has(self, input: Input) -> bool {
        self.0 >> input as u16 & 1 != 0
    }

    pub fn with(self, input: Input, wanted: bool) -> Self {
        Self(self.0 | u32::from(wanted) << input as u16)
    }

    /// The SGPR in which a kernel finds an input, or would find it.
    pub fn place(self, input: Input) -> PhysReg {
        let words = |some: &[Input]| some.iter().filter(|&&one| self.has(one)).map(|one| one.words()).sum::<u16>();
        let is_padded = self.0 & PADDED != 0 && input as usize >= GroupX as usize;
        let padding = if is_padded { 16u16.saturating_sub(words(&ALL[..WaveOffset as usize])) } else { 0 };
        s(words(&ALL[..input as usize]) + padding)
    }

    /// Those that [`settle`] has recorded.
    pub fn of(f: &Function) -> Self {
        let last = entry(f).and_then(|entry| f.operands(entry).last());
        Self(if let Some(&Operand::Imm(bits)) = last { bits as u32 } else { 0 })
    }
}

pub fn entry(f: &Function) -> Option<Inst> {
    f.insts(Block::ENTRY).find(|&inst| f.opcode(inst) == ENTRY)
}

/// Whether a flat address may reach this kernel's stack.
fn needs_flat_scratch(cx: &Context<'_>) -> bool {
    let f = &cx.f;
    let widens =
        |inst: Inst| f.opcode(inst) == G_ADDRSPACE_CAST && f.operand(inst, 2).imm() as u32 == crate::space::PRIVATE;
    let may_cast = f.frame.has_calls && cx.attributes.get("amdgpu-no-flat-scratch-init").is_none();
    let has_objects = f.frame.has_dynamic_size || !f.frame.objects.is_empty();
    may_cast || has_objects && cx.flow.order.iter().flat_map(|&block| f.insts(block)).any(widens)
}

/// Notes what must be seen before address-space casts are expanded.
pub fn request_flat_scratch(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let has_register = !subtarget.has_flat_stack() && subtarget.generation() > tercet_amdgpu_isa::Generation::Gfx6;
    if has_register && super::is_kernel(cx) && needs_flat_scratch(cx) {
        FlatScratch.value(&mut cx.f);
    }
}

pub fn settle(cx: &mut Context<'_>, subtarget: &Subtarget) {
    let (kernel, f) = (super::is_kernel(cx), &mut cx.f);
    let Some(entry) = entry(f) else { return };
    let named = f.insts(Block::ENTRY).take_while(|&inst| inst != entry).filter(|&inst| f.opcode(inst) == G_INPUT);
    let named: Vec<_> =
        named.map(|inst| (inst, f.reg(inst, 0), ALL[f.operand(inst, 1).imm() as usize % ALL.len()])).collect();
    let is_needed = |&&(_, reg, input): &&(Inst, Reg, Input)| {
        !f.is_unused(reg) || kernel && (matches!(input, HiddenArguments | FlatScratch | ItemY | ItemZ))
    };
    // Whether there will be spills is not known yet, so a kernel always asks for the resource.
    let always = Inputs::default().with(ScratchResource, kernel && !subtarget.has_flat_stack()).with(GroupX, kernel);
    let mut inputs = named.iter().filter(is_needed).fold(always, |inputs, named| inputs.with(named.2, true));
    if kernel && subtarget.supports(Features::SETS_UP_16_SGPRS) && subtarget.isa.wave_size == 32 {
        inputs.0 |= PADDED;
    }
    let mut operands = Operands::from_slice(f.operands(entry));
    for (inst, reg, input) in named {
        f.erase(inst);
        let place = match input {
            _ if f.is_unused(reg) => continue,
            GroupX | GroupY | GroupZ | WaveId if subtarget.supports(Features::GROUP_IDS_IN_TTMP) => {
                f.insert_after(entry);
                read_trap_temporary(f, input, reg);
                continue;
            }
            ReturnAddress => RETURN_ADDRESS,
            ItemX if !kernel => PASSED_ITEMS,
            ItemX | ItemY | ItemZ => v(input as u16 - ItemX as u16),
            _ if kernel => inputs.place(input),
            _ => PASSED.iter().find(|row| row.0 == input).map_or(PhysReg::NONE, |row| row.1),
        };
        operands.push(Operand::fixed_def(reg, place));
    }
    operands.push(Operand::Imm(inputs.0 as i32));
    f.replace(entry, ENTRY, &operands);
}

/// gfx12 leaves these in the trap handler's registers, where every function finds them.
fn read_trap_temporary(f: &mut Function, input: Input, result: Reg) {
    let (number, first, bits): (i32, i64, u32) = match input {
        GroupX => (9, 0, 32),
        GroupY => (7, 0, 16),
        GroupZ => (7, 16, 16),
        _ => (8, 25, 5),
    };
    let mut value = f.build(G_TRAP_TEMPORARY, Type::I32, ops![number]);
    if first > 0 {
        value = f.binary_with(G_LSHR, value, first);
    }
    if first + i64::from(bits) < 32 {
        value = f.binary_with(G_AND, value, (1 << bits) - 1);
    }
    f.emit(COPY, ops![Operand::def(result), value]);
}

/// A work-item's id along an axis. `bits` is how many it can have.
pub fn item_id(f: &mut Function, subtarget: &Subtarget, kernel: bool, axis: usize, bits: u32) -> Reg {
    let own = [ItemX, ItemY, ItemZ][axis];
    // Naming it has the hardware supply it, in whichever register.
    let separate = if kernel { own.value(f) } else { Reg::NONE };
    if kernel && !subtarget.supports(Features::PACKED_WORKITEM_IDS) {
        return f.build(G_ASSERT_ZEXT, Type::I32, ops![separate, bits]);
    }
    let packed = ItemX.value(f);
    let lowered = if axis == 0 { packed } else { f.binary_with(G_LSHR, packed, 10 * axis as i64) };
    f.binary_with(G_AND, lowered, (1 << bits) - 1)
}
