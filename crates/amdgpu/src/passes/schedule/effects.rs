//! What the scheduler knows of an instruction beside its operands: the memory that it touches, and how long it takes.

use tercet_amdgpu_isa::{Features, Format, Generation, Row, Traits, Variant};
use tercet_codegen::Context;
use tercet_mir::generic::{ENTRY, INLINEASM};
use tercet_mir::{Function, Inst, Operand, Properties, Role};

use crate::passes::origin::origin;
use crate::pseudo::{TO_VECTOR, WAIT};
use crate::space;
use crate::subtarget::Subtarget;

/// Memory falls into this many parts, which no access confuses: LDS, scratch, and groups of the kernel's arguments.
pub const PARTS: usize = 8;
const LDS: u8 = 1;
const SCRATCH: u8 = 2;
const GLOBAL: u8 = !(LDS | SCRATCH);

fn row(f: &Function, inst: Inst) -> Option<&'static Row> {
    Variant::of(f.opcode(inst)).map(|variant| variant.op.row())
}

/// Whether an instruction's effects are all on memory, so that arithmetic may pass it.
fn only_orders_memory(f: &Function, inst: Inst) -> bool {
    let is_about_memory = |row: &Row| {
        row.format.is_vector_memory()
            || row.format == Format::Ds
            || ["S_BARRIER", "S_WAIT"].iter().any(|start| row.name().starts_with(start))
    };
    f.opcode(inst) == WAIT || row(f, inst).is_some_and(is_about_memory)
}

/// Whether nothing may pass an instruction.
#[inline]
pub fn is_boundary(f: &Function, inst: Inst) -> bool {
    let sets_register =
        |operand: &Operand| matches!(operand, Operand::Physical { role, .. } if role.contains(Role::DEF));
    f.opcode(inst).is_phi()
        || matches!(f.opcode(inst), ENTRY | INLINEASM)
        || f.is(inst, Properties::TERMINATOR | Properties::CALL)
        || f.is(inst, Properties::SIDE_EFFECTS) && !only_orders_memory(f, inst)
        || f.operands(inst).iter().any(sets_register)
}

/// The parts of memory that an instruction touches, and whether it counts as writing them.
pub fn touched(cx: &Context<'_>, inst: Inst) -> (u8, bool) {
    let f = &cx.f;
    let Some(row) = row(f, inst)
        .filter(|row| !f.is(inst, Properties::SIDE_EFFECTS) && !f.is_ordered(inst) && !row.is(Traits::READS_M0))
    else {
        return (u8::MAX, true);
    };
    let parts = match (f.memory(inst).map(|memory| memory.space), row.format) {
        (Some(space::CONSTANT), Format::Smem) => 0,
        (_, Format::Ds) => LDS,
        (Some(space::PRIVATE), _) | (_, Format::Scratch) => SCRATCH,
        (Some(space::GLOBAL), _) => match origin(cx, inst) {
            u64::MAX => GLOBAL,
            argument => 4 << (argument.trailing_zeros() % (PARTS as u32 - 2)),
        },
        (Some(space::CONSTANT), _) => GLOBAL,
        (_, Format::Flat) => u8::MAX,
        _ => GLOBAL | SCRATCH,
    };
    (parts, f.is(inst, Properties::STORES))
}

/// How long results take, in the times that a wave needs to issue one vector instruction.
pub struct Timing {
    memory: u16,
    lds: u16,
    scalar_memory: u16,
    arithmetic: u16,
    /// A mask that is read at once can be VCC, which makes both instructions shorter, but gfx942 must wait for it.
    mask: u16,
    transcendental: u16,
    /// For every eight registers of a matrix product.
    matrix: u16,
}

impl Timing {
    pub fn of(subtarget: &Subtarget) -> Self {
        match subtarget.supports(Features::WAVE32) {
            true => {
                Self { memory: 320, lds: 48, scalar_memory: 32, arithmetic: 3, mask: 1, transcendental: 8, matrix: 24 }
            }
            false => Self {
                memory: 112,
                lds: 24,
                scalar_memory: 16,
                arithmetic: 1,
                mask: if subtarget.generation() == Generation::Gfx942 { 3 } else { 1 },
                transcendental: 2,
                matrix: 4,
            },
        }
    }

    /// How long an instruction keeps the wave busy, and how long after its start its result is there.
    #[inline]
    pub fn cost(&self, f: &Function, inst: Inst) -> (u16, u16) {
        let Some(row) = row(f, inst) else { return if f.opcode(inst) == TO_VECTOR { (1, 1) } else { (0, 0) } };
        match row.format {
            _ if row.is(Traits::MATRIX) => {
                let units = f.operand(inst, 0).defined().map_or(8, |result| f.class_info(result).units);
                let busy = (self.matrix * u16::from(units) / 8).max(2);
                (busy, busy + 3)
            }
            _ if row.is(Traits::TRANSCENDENTAL) => (1, self.transcendental),
            Format::Vop if row.is_compare() => (1, self.mask),
            Format::Vop if row.types.contains(&tercet_amdgpu_isa::Type::Mask) => (1, 1),
            Format::Vop | Format::Packed => (1, self.arithmetic),
            Format::Smem => (1, self.scalar_memory),
            Format::Ds => (1, self.lds),
            format if format.is_vector_memory() => (1, self.memory),
            _ => (1, 1),
        }
    }
}
