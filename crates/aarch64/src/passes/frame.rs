//! Lays out the stack frame, and turns slots into offsets from the stack pointer or the frame pointer.
//!
//! ```text
//! incoming arguments
//! saved registers, the frame record lowest       <- x29
//! locals and spills, the smallest lowest
//! blocks of dynamic size
//! outgoing arguments                             <- sp
//! ```

use tercet_aarch64_isa::op::*;
use tercet_aarch64_isa::reg::{FP, LR, SP, ZR};
use tercet_codegen::passes::find_frame_region;
use tercet_codegen::{Context, unsupported};
use tercet_ir::{FunctionFlags, Result};
use tercet_mir::generic::{RELOAD, SPILL};
use tercet_mir::{Block, Function, Inst, Operand, PhysReg, Properties, Role, Slot, SlotKind, ops, refill};
use tercet_regalloc::RegSet;

use super::prologue;
use crate::abi::convention::Convention;
use crate::machine::{SCRATCH, VECTOR_SCRATCH};
use crate::protection::{self, Key};
use crate::select::{Access, access_of};
use crate::{pseudo, subtarget};

const MAX_FRAME_BYTES: u64 = 1 << 44;

#[derive(Default)]
pub struct Layout {
    /// The saved registers in twos, each with its offset from the lowest.
    pub saves: Vec<(PhysReg, Option<PhysReg>, i32)>,
    pub save_bytes: i64,
    pub local_bytes: i64,
    pub has_frame_pointer: bool,
    pub is_dynamic: bool,
    /// Whether each page of the frame is touched as it is made, so that none skips the stack's guard page.
    pub probes: bool,
    pub convention: Convention,
    /// What signs the return address while the frame exists.
    pub key: Option<Key>,
    /// The instructions that name a slot, and the blocks that need the frame.
    references: Vec<Inst>,
    needing: Vec<Block>,
    used: Vec<bool>,
    order: Vec<Slot>,
}

pub fn insert(cx: &mut Context<'_>, layout: &mut Layout) -> Result<()> {
    layout.convention = Convention::of(cx);
    // Resolving a slot may use the vector scratch register.
    let mut saved = (survey(cx, layout) | RegSet::one(VECTOR_SCRATCH)) & layout.convention.callee_saved();
    saved -= RegSet([subtarget::reserved_registers(cx)]);
    (layout.has_frame_pointer, layout.is_dynamic) = (subtarget::frame_pointer_use(cx).0, cx.f.frame.has_dynamic_size);
    if layout.has_frame_pointer {
        saved |= RegSet::one(FP) | RegSet::one(LR);
    } else if cx.f.frame.has_calls {
        saved |= RegSet::one(LR);
    }
    layout.key = protection::signing_key(cx, saved.contains(LR));
    if cx.attributes.flags.contains(FunctionFlags::NAKED) {
        if !layout.references.is_empty() {
            return unsupported("a naked function that needs a stack frame");
        }
        (saved, layout.has_frame_pointer, layout.key) = (RegSet::EMPTY, false, None);
    }
    layout.place_saves(saved);
    layout.place_objects(&mut cx.f)?;
    layout.probes = cx.attributes.get("probe-stack").is_some();
    layout.references.iter().for_each(|&inst| layout.resolve(&mut cx.f, inst));
    if layout.save_bytes + layout.local_bytes > 0 || layout.key.is_some() {
        // A frame record that is asked for where nothing needs one is made on entry.
        let region = find_frame_region(
            cx,
            if cx.f.frame.has_calls || !layout.has_frame_pointer { &layout.needing } else { &[] },
        );
        cx.f.insert_in(region.entry, cx.f.first(region.entry));
        cx.f.source = u32::MAX;
        prologue::enter(&mut cx.f, layout);
        for exit in region.exits {
            cx.f.insert_in(exit, cx.f.first_terminator(exit));
            cx.f.source = cx.f.last(exit).map_or(u32::MAX, |last| cx.f.source_of(last));
            prologue::leave(&mut cx.f, layout);
        }
    }
    Ok(())
}

/// Finds what refers to the frame, and returns the registers that the function uses.
fn survey(cx: &Context<'_>, layout: &mut Layout) -> RegSet<1> {
    let f = &cx.f;
    layout.references.clear();
    layout.needing.clear();
    refill(&mut layout.used, f.frame.objects.len(), false);
    let (mut all, callee_saved) = (RegSet::EMPTY, layout.convention.callee_saved());
    let lists = RegSet::run(PhysReg(37), if layout.convention.keeps_whole_vectors() { 27 } else { 11 });
    for &block in &cx.flow.order {
        let (mut registers, mut lost, mut needs) = (RegSet::EMPTY, RegSet::EMPTY, false);
        for inst in f.insts(block) {
            needs |= f.properties(inst) & (Properties::CALL | Properties::RETURN) == Properties::CALL;
            for &operand in f.operands(inst) {
                if let Operand::Physical { reg, .. } = operand {
                    registers |= RegSet::one(reg);
                } else if let Operand::Slot(slot) = operand {
                    (layout.used[slot.0 as usize], needs) = (true, true);
                    layout.references.push(inst);
                } else if let Operand::Clobbers(index) = operand {
                    lost |= layout.convention.lost_in(index);
                }
            }
        }
        // A list of up to four registers is named by its first.
        for inst in f.insts(block).take(if registers.meets(lists) { usize::MAX } else { 0 }) {
            for first in
                f.operands(inst).iter().filter_map(|operand| operand.as_physical()).filter(|&reg| lists.contains(reg))
            {
                registers |= RegSet::run(first, list_length(f, inst, first));
            }
        }
        registers |= lost;
        all |= registers;
        if needs || registers.meets(callee_saved | RegSet::one(SP)) {
            layout.needing.push(block);
        }
    }
    all
}

/// How many registers an instruction touches from `first` on.
fn list_length(f: &Function, inst: Inst, first: PhysReg) -> u8 {
    let named = f.operands(inst).iter().enumerate().filter(|(_, operand)| operand.as_physical() == Some(first));
    let classes = named.filter_map(|(index, _)| (f.machine.operand_class)(f.opcode(inst), index));
    classes.map(|class| f.machine.classes[usize::from(class.0)].units).max().unwrap_or(1)
}

impl Layout {
    pub fn saved_bytes(&self, register: PhysReg) -> i32 {
        if register > SP && self.convention.keeps_whole_vectors() { 16 } else { 8 }
    }

    fn place_saves(&mut self, saved: RegSet<1>) {
        self.saves.clear();
        let record = if self.has_frame_pointer { RegSet::one(FP) | RegSet::one(LR) } else { RegSet::EMPTY };
        let (general, mut offset) = (RegSet::run(PhysReg(0), 32), 0);
        for group in [record, (saved & general) - record, saved - general] {
            let mut registers = group.iter();
            while let Some(first) = registers.next() {
                let second = registers.next();
                let bytes = self.saved_bytes(first);
                offset = (offset + bytes - 1) & -bytes;
                self.saves.push((first, second, offset));
                offset += if second.is_some() { 2 * bytes } else { bytes };
            }
        }
        self.save_bytes = i64::from(offset + 15) & !15;
    }

    /// Gives each object its offset from the stack pointer. The small ones lie where short offsets reach them.
    fn place_objects(&mut self, f: &mut Function) -> Result<()> {
        self.order.clear();
        self.order.extend(
            (0..f.frame.objects.len() as u32)
                .map(Slot)
                .filter(|&slot| self.used[slot.0 as usize] && f.frame[slot].kind != SlotKind::Incoming),
        );
        self.order.sort_by_key(|&slot| {
            (f.frame[slot].kind == SlotKind::Guard, f.frame[slot].bytes.max(16), f.frame[slot].align)
        });
        let mut end = f.frame.outgoing_bytes;
        for &slot in &self.order {
            let object = &mut f.frame[slot];
            object.offset = end.next_multiple_of(1 << object.align.max(object.bytes.min(16).ilog2() as u8)) as i64;
            end = object.offset as u64 + object.bytes;
            if end > MAX_FRAME_BYTES {
                return unsupported("a stack frame of more than 2^44 bytes");
            }
        }
        self.local_bytes = end.next_multiple_of(16) as i64;
        Ok(())
    }

    /// The distance of a slot from the stack pointer on entry, if it has a place.
    pub fn entry_offset(&self, f: &Function, slot: Slot) -> Option<i64> {
        match f.frame[slot].kind {
            SlotKind::Incoming => Some(f.frame[slot].offset),
            _ => self.used[slot.0 as usize].then(|| f.frame[slot].offset - self.local_bytes - self.save_bytes),
        }
    }

    /// The registers that a place in a slot can be reached from, each with the offset from it. The first is preferred.
    fn bases(&self, f: &Function, slot: Slot, within: i64) -> impl Iterator<Item = (PhysReg, i64)> + Clone + use<> {
        let object = &f.frame[slot];
        let above = if object.kind == SlotKind::Incoming { self.local_bytes + self.save_bytes } else { 0 };
        let offset = object.offset + above + within;
        let from_stack_pointer = (!self.is_dynamic).then_some((SP, offset));
        from_stack_pointer.into_iter().chain(self.has_frame_pointer.then_some((FP, offset - self.local_bytes)))
    }

    #[inline]
    fn resolve(&self, f: &mut Function, inst: Inst) {
        if let (Some(access), &[_, Operand::Slot(slot), Operand::Imm(0)]) =
            (access_of(f.opcode(inst)), f.operands(inst))
            && let Some((base, offset)) = self.bases(f, slot, 0).next()
            && let Some((opcode, immediate)) = access.at(offset)
        {
            f.set_opcode(inst, opcode);
            f.assign(f.operand_range(inst).start + 1, Role::empty(), base);
            return f.set_operand(inst, 2, immediate.into());
        }
        self.resolve_any(f, inst);
    }

    #[inline(never)]
    fn resolve_any(&self, f: &mut Function, inst: Inst) {
        f.insert_before(inst);
        let (opcode, first) = (f.opcode(inst), f.operand(inst, 0));
        match (opcode, access_of(opcode)) {
            (pseudo::FRAMEaddr, _) => {
                let bases = self.bases(f, f.operand(inst, 1).slot(), f.operand(inst, 2).imm().into());
                let (base, offset) = bases.min_by_key(|base| base.1.unsigned_abs() >> 12).unwrap_or((SP, 0));
                add_offset(f, first.physical(), base, offset);
                f.erase(inst);
            }
            (SPILL | RELOAD, _) => {
                let access = Access::plain(first.physical() > SP, f.operand(inst, 3).imm() as u32, opcode == SPILL);
                self.resolve_access(f, inst, access, f.operand(inst, 2).imm().into());
            }
            (_, Some(&access)) => self.resolve_access(f, inst, access, access.offset(opcode, f.operand(inst, 2).imm())),
            _ => self.resolve_pair(f, inst),
        }
    }

    fn resolve_access(&self, f: &mut Function, inst: Inst, mut access: Access, within: i64) {
        let (mut data, mut bases) = (f.operand(inst, 0), self.bases(f, f.operand(inst, 1).slot(), within));
        if let Some((base, (opcode, immediate))) =
            bases.clone().find_map(|(base, offset)| Some((base, access.at(offset)?)))
        {
            return f.replace(inst, opcode, ops![data, base, immediate]);
        }
        if data.as_physical() == Some(SCRATCH) {
            f.emit(FMOVXDr, ops![Operand::physical_def(VECTOR_SCRATCH), SCRATCH]);
            (data, access) = (VECTOR_SCRATCH.into(), Access::plain(true, 8, true));
        }
        let (base, offset) = bases.next().unwrap_or((SP, 0));
        let lower = Some(offset & 0xfff).filter(|&lower| access.at(lower).is_some()).unwrap_or(0);
        add_offset(f, SCRATCH, base, offset - lower);
        let (opcode, immediate) = access.at(lower).unwrap_or((access.scaled, 0));
        f.replace(inst, opcode, ops![data, SCRATCH, immediate]);
    }

    fn resolve_pair(&self, f: &mut Function, inst: Inst) {
        let bytes = f.memory(inst).map_or(16, |memory| memory.bytes / 2);
        let access = Access::plain(true, bytes, false);
        let mut bases = self.bases(f, f.operand(inst, 2).slot(), i64::from(f.operand(inst, 3).imm()) << access.size);
        let (base, immediate) =
            bases.clone().find_map(|(base, offset)| Some((base, access.pair_at(offset)?))).unwrap_or_else(|| {
                let (base, offset) = bases.next().unwrap_or((SP, 0));
                add_offset(f, SCRATCH, base, offset);
                (SCRATCH, 0)
            });
        f.set_operand(inst, 2, base.into());
        f.set_operand(inst, 3, immediate.into());
    }
}

/// Emits `to = from + offset`. Either register may be the stack pointer.
pub fn add_offset(f: &mut Function, to: PhysReg, mut from: PhysReg, offset: i64) {
    debug_assert!(to != ZR && from != ZR);
    let (result, size) = (Operand::physical_def(to), offset.unsigned_abs());
    if size >= 1 << 24 {
        let (holder, number) = (if to == SP { SCRATCH } else { to }, f.immediate(offset));
        f.emit(pseudo::MOVi64imm, &[Operand::physical_def(holder), number]);
        // The operand is extended from 64 bits, which is the form that can name the stack pointer.
        f.emit(ADDXrx64, ops![result, from, holder, 3 << 3]);
        return;
    }
    let opcode = if offset < 0 { SUBXri } else { ADDXri };
    if size >= 1 << 12 {
        f.emit(opcode, ops![result, from, size as u32 >> 12, 12]);
        from = to;
    }
    if size & 0xfff != 0 || from != to {
        f.emit(opcode, ops![result, from, size as u32 & 0xfff, 0]);
    }
}
