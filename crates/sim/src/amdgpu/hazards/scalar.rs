//! An SGPR that the vector unit has read may be read stale after it is written again, unless `s_waitcnt_depctr` follows
//! the write. On gfx11 this holds for the lane masks of a wave of 64, and on gfx12 for any pair of SGPRs.

use tercet_amdgpu_isa::{Format, Generation, Modifier, Op, Operand, Type, reg};

use crate::amdgpu::Result;
use crate::amdgpu::step::{Span, Step, register_name};

/// A bit for each SGPR, and for the halves of VCC.
type Set = u128;

const VCC: Set = 3 << reg::VCC;
/// After this many ALU instructions, a write has surely arrived.
const SETTLED: u32 = 10;

/// The fields of `s_waitcnt_depctr` that wait when they are zero.
const SCALAR_WRITES: i32 = 1;
const VECTOR_WRITES_OF_VCC: i32 = 1 << 1;
const VECTOR_WRITES_OF_SGPRS: i32 = 7 << 9;

#[derive(Default)]
pub struct Forwarding {
    /// What the vector unit may still hold a copy of.
    held: Set,
    /// Those of them that each unit has written since.
    by_scalar: Set,
    by_vector: Set,
    since_write: u32,
}

fn set_of<'a>(spans: impl IntoIterator<Item = &'a Span>) -> Set {
    let registers = spans.into_iter().flat_map(|span| span.registers.clone());
    registers.filter(|&register| register < u32::from(reg::VCC) + 2).fold(0, |set, register| set | 1 << register)
}

impl Forwarding {
    pub fn issue(&mut self, step: &Step) -> Result<()> {
        let only_masks = match step.isa.generation() {
            Generation::Gfx11 if step.isa.wave_size == 64 => true,
            generation if generation > Generation::Gfx11 => false,
            _ => return Ok(()),
        };
        let (instruction, row) = (step.first(), step.first().row());
        let (reads, writes, is_vector) = (set_of(&step.reads), set_of(&step.writes), row.format.is_vector_alu());
        if row.op == Op::S_WAITCNT_DEPCTR {
            let drained = |field: i32, set: Set| if instruction[Modifier::Immediate] & field == 0 { set } else { 0 };
            self.by_scalar &= !drained(SCALAR_WRITES, Set::MAX);
            self.by_vector &= !(drained(VECTOR_WRITES_OF_VCC, VCC) | drained(VECTOR_WRITES_OF_SGPRS, !VCC));
            return Ok(());
        }
        // Compilers do not follow a mask across a call or a return.
        if only_masks && matches!(row.op, Op::S_SWAPPC_B64 | Op::S_SETPC_B64) {
            *self = Self::default();
        }
        // A memory instruction that reads an SGPR waits for all writes, and so does a scalar one for the vector unit's.
        let is_memory = row.format == Format::Smem || row.format.is_vector_memory();
        if self.since_write >= SETTLED || is_memory && reads != 0 {
            (self.by_scalar, self.by_vector) = (0, 0);
        }
        for kind in [VCC, !VCC].into_iter().filter(|kind| !is_vector && reads & kind != 0) {
            self.by_vector &= !kind;
        }
        let stale = reads
            & if is_vector {
                self.by_scalar | self.by_vector
            } else if only_masks {
                self.by_scalar
            } else {
                0
            };
        if stale != 0 {
            let name = register_name(stale.trailing_zeros());
            return Err(format!(
                "hazard: it needs `s_waitcnt_depctr` after the write of {name}, which the vector unit had read"
            ));
        }
        // An addition with carry may read a mask and write it again: only an earlier read counts against its write.
        let earlier = if only_masks { self.held } else { Set::MAX };
        if is_vector && only_masks {
            let is_mask = |span: &&Span| span.slot.is_none_or(|slot| row.type_of(slot) == Type::Mask);
            let has_literal = instruction.operands.iter().any(|operand| matches!(operand, Operand::Literal(_)));
            if reads != 0 || has_literal {
                self.held = set_of(step.reads.iter().filter(is_mask));
            }
        } else if is_vector {
            const EVEN: Set = Set::MAX / 3;
            self.held |= ((reads | reads >> 1) & EVEN) * 3;
        }
        self.since_write = if writes & self.held != 0 { 0 } else { self.since_write.saturating_add(1) };
        self.by_scalar &= !writes;
        self.by_vector &= !writes;
        if !is_memory {
            *if is_vector { &mut self.by_vector } else { &mut self.by_scalar } |= writes & self.held & earlier;
        }
        if only_masks {
            self.held &= !writes;
        }
        Ok(())
    }
}
