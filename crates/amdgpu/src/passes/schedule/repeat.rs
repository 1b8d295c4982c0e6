//! Makes cheap values again in each block that reads them, so that they hold no register in between.

use rustc_hash::FxHashMap;
use tercet_amdgpu_isa::{Encoding, Format, Traits, Variant};
use tercet_mir::generic::{EXTRACT_SUBREG, PHI, REG_SEQUENCE};
use tercet_mir::{Flow, Function, Inst, Operand, Properties, Reg};

use crate::instruction::Operands;
use crate::machine::{SCALAR_BANK, VECTOR_BANK};

/// An input with this many uses is live for the others' sake anyway.
const SHARED: u32 = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Kinds {
    /// Tuples of constants.
    pub scalar_constants: bool,
    pub vector_constants: bool,
    /// One instruction of the vector unit on a shared value, such as an offset from a lane's index.
    pub arithmetic: bool,
}

impl Kinds {
    fn holds(self, f: &Function, inst: Inst) -> bool {
        let Some((result, rest)) =
            f.operands(inst).split_first().and_then(|(first, rest)| Some((first.defined()?, rest)))
        else {
            return false;
        };
        let mut variables = rest
            .iter()
            .filter_map(|operand| operand.as_virtual())
            .filter(|own| !f.is(f.defining_inst(own.reg), Properties::CONSTANT));
        if f.opcode(inst) == REG_SEQUENCE {
            let wanted =
                if f.class_info(result).bank == SCALAR_BANK { self.scalar_constants } else { self.vector_constants };
            return wanted && variables.next().is_none();
        }
        let is_quick = |variant: Variant| {
            matches!(variant.encoding, Encoding::E32 | Encoding::E64)
                && variant.op.row().format == Format::Vop
                && !variant.op.row().traits.intersects(Traits::TRANSCENDENTAL)
        };
        let is_plain = |operand: &Operand| {
            operand.as_physical().is_none() && operand.as_virtual().is_none_or(|own| own.role.is_empty())
        };
        // Floats may be rounded in another mode elsewhere.
        let has_floats = |variant: Variant| variant.op.row().types.iter().any(|kind| kind.is_float());
        let is_shared = |reg| f.class_info(reg).bank == VECTOR_BANK && f.use_count(reg) >= SHARED;
        self.arithmetic
            && f.class_info(result).bank == VECTOR_BANK
            && Variant::of(f.opcode(inst)).is_some_and(|variant| is_quick(variant) && !has_floats(variant))
            && !f.is(inst, Properties::CONVERGENT)
            && rest.iter().all(is_plain)
            && variables.next().is_some_and(|own| is_shared(own.reg))
            && variables.next().is_none()
    }
}

/// Says whether it has repeated any.
pub fn repeat(f: &mut Function, flow: &Flow, kinds: Kinds) -> bool {
    let (known, mut copies) = (f.reg_count(), FxHashMap::<Reg, Reg>::default());
    for &block in &flow.order {
        let mut next = f.first(block);
        while let Some(inst) = next {
            next = f.next(inst);
            if matches!(f.opcode(inst), PHI | EXTRACT_SUBREG) {
                continue;
            }
            for index in 0..f.operands(inst).len() {
                let Some(reg) = f.operand(inst, index).used() else { continue };
                let maker = f.defining_inst(reg);
                // Within a loop, an input may have changed by the time that a later block runs.
                let is_settled = flow.loop_of(f.block_of(maker)).is_none_or(|body| body.holds(flow.position(block)));
                if f.block_of(maker) == block || !is_settled || !kinds.holds(f, maker) {
                    continue;
                }
                let copy = copies
                    .get(&reg)
                    .copied()
                    .filter(|&copy| f.block_of(f.defining_inst(copy)) == block)
                    .unwrap_or_else(|| {
                        let inputs = Operands::from_slice(&f.operands(maker)[1..]);
                        f.insert_before(inst);
                        let copy = f.build_from(f.opcode(maker), f.ty(reg), inputs);
                        f.set_class(copy, f.class(reg));
                        copy
                    });
                copies.insert(reg, copy);
                f.set_reg(inst, index, copy);
                if f.is_unused(reg) {
                    f.erase(maker);
                }
            }
        }
    }
    f.reg_count() > known
}
