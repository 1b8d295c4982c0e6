//! Addresses and accesses, before the combiner sees them: variables in LDS get their addresses, casts are spelt out,
//! a flat access goes to the space that its address is known to be in, and one that is too wide is split.

use tercet_amdgpu_isa::{Features, Generation};
use tercet_codegen::{Context, unsupported, updated_value};
use tercet_ir::{Access, Flags, IntPredicate, Ordering, Result, RmwOp, Type};
use tercet_mir::generic::*;
use tercet_mir::{Function, Inst, Memory, Reg, ops, refill};
use tercet_object::Target;

use crate::Amdgpu;
use crate::abi::inputs::{self, Input};
use crate::abi::kernel::{Layout, constant_memory};
use crate::abi::{self, lds};
use crate::pseudo::{G_APERTURE, G_INPUT};
use crate::space::{self, *};
use crate::subtarget::Subtarget;

/// Where the hidden arguments, and the queue, have the apertures of scratch and of LDS.
const HIDDEN_APERTURES: [i64; 2] = [192, 196];
const QUEUE_APERTURES: [i64; 2] = [0x44, 0x40];
/// The null pointer of a space with 32-bit addresses.
const NARROW_NULL: i64 = -1;

/// An address as a register plus a constant.
pub fn base_and_offset(f: &Function, mut address: Reg) -> (Reg, i64) {
    let mut offset = 0i64;
    for _ in 0..8 {
        let Some((base, more)) = f.with_constant(address, G_PTR_ADD).filter(|step| step.1.unsigned_abs() < 1 << 28)
        else {
            break;
        };
        (address, offset) = (base, offset + more);
    }
    (address, offset)
}

/// Whether the way from `base` to `address` is of constant steps, each of which promises to.
pub fn stays_in_object(f: &Function, base: Reg, mut address: Reg) -> bool {
    while address != base {
        match f.with_constant(address, G_PTR_ADD) {
            Some((start, _)) if f.flags(f.defining_inst(address)).contains(Flags::INBOUNDS) => address = start,
            _ => return false,
        }
    }
    true
}

/// The most bytes that one instruction can reach at this alignment.
pub fn widest_access(subtarget: &Subtarget, memory: Memory) -> u32 {
    let (align, generation) = (1 << memory.access.align.min(4), subtarget.generation());
    match memory.space {
        GLOBAL | CONSTANT if subtarget.hsa && generation > Generation::Gfx6 => 16,
        _ if align < 4 => align,
        LOCAL => (2 * align).min(16),
        PRIVATE if !subtarget.has_flat_stack() => 4,
        FLAT if generation < Generation::Gfx9 => 4,
        _ => 16,
    }
}

/// The address of the hidden arguments.
fn hidden_arguments(cx: &mut Context<'_>, subtarget: &Subtarget) -> Reg {
    let (module, global) = (cx.shared.module, cx.shared.module.global(cx.id));
    match global.function().filter(|header| abi::is_entry(header)) {
        Some(header) => {
            let attributes = &module.parameter_attributes[header.parameters.range()];
            Layout::new(subtarget, module.types(), global.ty, attributes).hidden_address(&mut cx.f, subtarget)
        }
        None => Input::HiddenArguments.value(&mut cx.f),
    }
}

struct Lowering<'a, 'b> {
    cx: &'a mut Context<'b>,
    target: &'a Amdgpu,
    /// For a flat address, the same address in the space that it came from.
    twins: &'a mut Vec<(Reg, u32)>,
}

pub fn lower(cx: &mut Context<'_>, target: &Amdgpu, twins: &mut Vec<(Reg, u32)>) -> Result<()> {
    inputs::request_flat_scratch(cx, &target.subtarget);
    refill(twins, cx.f.reg_count(), (Reg::NONE, FLAT));
    let mut lowering = Lowering { cx, target, twins };
    for position in 0..lowering.cx.flow.order.len() {
        let mut next = lowering.cx.f.first(lowering.cx.flow.order[position]);
        while let Some(inst) = next {
            next = lowering.cx.f.next(inst);
            lowering.instruction(inst).map_err(|error| lowering.cx.blame(inst, error))?;
        }
    }
    Ok(())
}

impl Lowering<'_, '_> {
    fn twin(&self, address: Reg) -> Option<(Reg, u32)> {
        self.twins.get(address.index()).copied().filter(|twin| twin.0 != Reg::NONE)
    }

    fn becomes(&mut self, inst: Inst, value: Reg) {
        let f = &mut self.cx.f;
        f.replace(inst, COPY, &[f.operand(inst, 0), value.into()]);
    }

    fn instruction(&mut self, inst: Inst) -> Result<()> {
        let opcode = self.cx.f.opcode(inst);
        self.cx.f.insert_before(inst);
        match opcode {
            G_GLOBAL_VALUE => self.global(inst),
            G_PTR_ADD => {
                if let Some((base, space)) = self.twin(self.cx.f.reg(inst, 1)) {
                    let f = &mut self.cx.f;
                    let offset = if f.ty(base) == Type::I32 {
                        f.convert(G_TRUNC, Type::I32, f.reg(inst, 2))
                    } else {
                        f.reg(inst, 2)
                    };
                    let twin = f.binary(G_PTR_ADD, base, offset);
                    self.twins[f.reg(inst, 0).index()] = (twin, space);
                }
            }
            G_ADDRSPACE_CAST => {
                let value = self.cast(inst)?;
                self.becomes(inst, value);
            }
            G_APERTURE => {
                let aperture = self.aperture(self.cx.f.operand(inst, 1).imm() as u32);
                self.becomes(inst, aperture);
            }
            G_LOAD | G_STORE | G_ATOMICRMW | G_ATOMIC_CMPXCHG => self.access(inst)?,
            G_BRINDIRECT => return unsupported("indirectbr on AMDGPU"),
            _ => {}
        }
        Ok(())
    }

    fn global(&mut self, inst: Inst) {
        let f = &mut self.cx.f;
        let Some(Target::Symbol(index)) = f.symbol(f.operand(inst, 1)).map(|symbol| symbol.target) else { return };
        if lds::is_variable(&self.cx.shared.module.globals[index as usize]) {
            let address = self.target.lds.address(self.cx.id, index);
            f.replace(inst, G_CONSTANT, ops![f.operand(inst, 0), address.unwrap_or(0)]);
            // No kernel has made room for the variable.
            if let (None, Some(entry)) = (address, inputs::entry(f)) {
                f.insert_after(entry);
                f.emit(G_TRAP, &[]);
            }
        }
    }

    fn aperture(&mut self, space: u32) -> Reg {
        let (subtarget, index) = (&self.target.subtarget, usize::from(space == LOCAL));
        if subtarget.supports(Features::APERTURE_REGISTERS) {
            return self.cx.f.build(G_APERTURE, Type::I32, ops![space]);
        }
        let (base, offsets) = match subtarget.hsa && subtarget.code_object_version > 4 {
            true => (hidden_arguments(self.cx, subtarget), HIDDEN_APERTURES),
            false => (Input::Queue.value(&mut self.cx.f), QUEUE_APERTURES),
        };
        let address = self.cx.f.offset_address(base, offsets[index]);
        self.cx.f.load(Type::I32, address, constant_memory(4, 2))
    }

    fn cast(&mut self, inst: Inst) -> Result<Reg> {
        let f = &mut self.cx.f;
        let (result, source) = (f.reg(inst, 0), f.reg(inst, 1));
        let [from, to] = [2, 3].map(|index| f.operand(inst, index).imm() as u32);
        if to == FLAT && matches!(from, GLOBAL | CONSTANT | LOCAL | PRIVATE) {
            self.twins[result.index()] = (source, from);
        }
        if let Some((twin, _)) = self.twin(source).filter(|twin| twin.1 == to) {
            return Ok(twin);
        }
        let f = &mut self.cx.f;
        Ok(match (from, to) {
            (FLAT | GLOBAL | CONSTANT, FLAT | GLOBAL | CONSTANT) => source,
            (CONSTANT_32, FLAT | GLOBAL | CONSTANT) => self.widen_constant(source),
            (FLAT | GLOBAL | CONSTANT, CONSTANT_32) => f.convert(G_TRUNC, Type::I32, source),
            (FLAT, LOCAL | PRIVATE) => {
                let (low, null) = (f.convert(G_TRUNC, Type::I32, source), f.constant(Type::I32, NARROW_NULL));
                let is_null = f.compare_with(IntPredicate::Eq, source, 0);
                f.select(is_null, null, low)
            }
            (LOCAL | PRIVATE, FLAT) => {
                let base = base_and_offset(f, source).0;
                let is_object =
                    f.produced_by(base, G_FRAME_INDEX).is_some() || f.constant_value(base).is_some_and(|at| at >= 0);
                let aperture = self.aperture(from);
                let f = &mut self.cx.f;
                let flat = f.build(REG_SEQUENCE, Type::I64, ops![source, aperture]);
                if is_object {
                    return Ok(flat);
                }
                let (is_null, null) = (f.compare_with(IntPredicate::Eq, source, NARROW_NULL), f.constant(Type::I64, 0));
                f.select(is_null, null, flat)
            }
            (RESOURCE, _) | (_, RESOURCE) => return unsupported("a cast of a buffer resource"),
            // No object is in both spaces, so the result is poison.
            _ => f.constant(f.ty(result), 0),
        })
    }

    fn widen_constant(&mut self, address: Reg) -> Reg {
        let text = self.cx.attributes.get("amdgpu-32bit-address-high-bits").unwrap_or("0");
        let high = text.strip_prefix("0x").map_or(text.parse(), |digits| i64::from_str_radix(digits, 16));
        let high = self.cx.f.constant(Type::I32, high.unwrap_or(0));
        self.cx.f.build(REG_SEQUENCE, Type::I64, ops![address, high])
    }

    fn access(&mut self, inst: Inst) -> Result<()> {
        let (opcode, mut address) = (self.cx.f.opcode(inst), self.cx.f.reg(inst, 1));
        let Some(mut memory) = self.cx.f.memory(inst).copied() else { return Ok(()) };
        match (memory.space, self.twin(address)) {
            (FLAT, Some(twin)) => (address, memory.space) = twin,
            (FLAT, None) if self.target.subtarget.generation() == Generation::Gfx6 => {
                return unsupported("an access through a flat pointer on gfx6");
            }
            (CONSTANT_32, _) => (address, memory.space) = (self.widen_constant(address), CONSTANT),
            (space::RESOURCE, _) => return unsupported("an access through a buffer resource"),
            _ => {}
        }
        let f = &mut self.cx.f;
        if memory.space == PRIVATE {
            // No other lane can see it.
            memory.access = Access { align: memory.access.align, ..Access::default() };
        }
        if f.memory(inst) != Some(&memory) {
            f.set_reg(inst, 1, address);
            f.set_memory(inst, memory);
        }
        let widest = widest_access(&self.target.subtarget, memory);
        let is_split = memory.bytes > widest && memory.access.ordering == Ordering::NotAtomic;
        if f.ty(f.reg(inst, 0)) == Type::FP128 {
            return unsupported("the type fp128");
        }
        match opcode {
            G_STORE if is_split => {
                store_in_pieces(f, f.reg(inst, 0), address, memory, widest, f.flags(inst));
                f.erase(inst);
            }
            G_LOAD if is_split => {
                let value = load_in_pieces(f, f.ty(f.reg(inst, 0)), address, memory, widest, f.flags(inst));
                self.becomes(inst, value);
            }
            G_LOAD if memory.bytes < 4 && memory.space == CONSTANT && !f.is_ordered(inst) => {
                self.widen_load(inst, memory)
            }
            G_ATOMICRMW | G_ATOMIC_CMPXCHG if memory.space == PRIVATE => {
                let (ty, value) = (f.ty(f.reg(inst, 0)), f.reg(inst, 2));
                let old = load_in_pieces(f, ty, address, memory, 4, Flags::empty());
                let new = if opcode == G_ATOMICRMW {
                    let updated = updated_value(f, RmwOp::ALL[f.operand(inst, 3).imm() as usize], old, value);
                    updated.map_or_else(|| unsupported("this atomicrmw operation on private memory"), Ok)?
                } else {
                    let is_expected = f.compare(IntPredicate::Eq, old, value);
                    f.select(is_expected, f.reg(inst, 3), old)
                };
                store_in_pieces(f, new, address, memory, 4, Flags::empty());
                self.becomes(inst, old);
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads the whole word around some bytes of what the hardware passes, since the scalar unit reads no less.
    fn widen_load(&mut self, inst: Inst, memory: Memory) {
        let f = &mut self.cx.f;
        let (base, offset) = base_and_offset(f, f.reg(inst, 1));
        let within = offset & 3;
        if f.produced_by(base, G_INPUT).is_none() || within + i64::from(memory.bytes) > 4 {
            return;
        }
        let address = f.offset_address(base, offset - within);
        let word = f.load(Type::I32, address, constant_memory(4, 2));
        let lowered = f.binary_with(G_LSHR, word, 8 * within);
        let field = f.binary_with(G_AND, lowered, (1 << (8 * memory.bytes)) - 1);
        let value = from_word(f, f.ty(f.reg(inst, 0)), field);
        self.becomes(inst, value);
    }
}

/// A value of at most 64 bits as two words. A narrower one is in both.
pub fn to_words(f: &mut Function, value: Reg) -> [Reg; 2] {
    match f.ty(value).bits() {
        16 => [f.convert(G_BITCAST_NARROW, Type::I32, value); 2],
        32 => [f.convert(G_BITCAST, Type::I32, value); 2],
        _ => {
            let bits = f.convert(G_BITCAST, Type::I64, value);
            super::convert::halves(f, bits)
        }
    }
}

pub fn from_word(f: &mut Function, ty: Type, word: Reg) -> Reg {
    match (ty, ty.bits()) {
        (Type::I32, _) => word,
        (_, 16) => f.convert(G_BITCAST_NARROW, ty, word),
        (_, 32) => f.convert(G_BITCAST, ty, word),
        _ => f.convert(G_ZEXT, ty, word),
    }
}

fn load_in_pieces(f: &mut Function, ty: Type, address: Reg, memory: Memory, step: u32, flags: Flags) -> Reg {
    let mut words = [Reg::NONE; 2];
    for offset in (0..memory.bytes).step_by(step as usize) {
        let at = f.address_within(address, offset.into());
        let (piece, word) = (f.load(Type::I32, at, memory.part(offset, step)), &mut words[offset as usize / 4]);
        f.set_flags(f.defining_inst(piece), flags);
        *word = if offset % 4 == 0 {
            piece
        } else {
            let placed = f.binary_with(G_SHL, piece, (8 * (offset % 4)).into());
            f.binary(G_OR, placed, *word)
        };
    }
    if memory.bytes == 8 { f.build(REG_SEQUENCE, ty, ops![words[0], words[1]]) } else { from_word(f, ty, words[0]) }
}

fn store_in_pieces(f: &mut Function, value: Reg, address: Reg, memory: Memory, step: u32, flags: Flags) {
    let words = to_words(f, value);
    for offset in (0..memory.bytes).step_by(step as usize) {
        let (at, piece) = (
            f.address_within(address, offset.into()),
            f.binary_with(G_LSHR, words[offset as usize / 4], (8 * (offset % 4)).into()),
        );
        let store = f.store(piece, at, memory.part(offset, step));
        f.set_flags(store, flags);
    }
}
