//! LLVM's name for an opcode. It has several for some of ours, one for each generation's set of operands.

use tercet_amdgpu_isa::Op::*;
use tercet_amdgpu_isa::{Addressing, Encoding, Features, Format, Generation, Instruction, Isa, Modifier, Slot, Traits};
use tercet_amdgpu_isa::{Op, Row, Variant};

use crate::machine::MACHINE;

/// These took `op_sel` on gfx10.
const WIDENED: [Op; 8] =
    [V_MIN_I16, V_MIN_U16, V_MAX_I16, V_MAX_U16, V_MUL_LO_U16, V_LSHLREV_B16, V_LSHRREV_B16, V_ASHRREV_I16];

/// Whether LLVM's opcode for the long encoding has an `op_sel`.
pub fn has_op_sel(isa: Isa, row: &Row) -> bool {
    let generation = isa.generation();
    match row.op {
        V_ALIGNBIT_B32 | V_ALIGNBYTE_B32 => generation >= Generation::Gfx9,
        V_ADD_U16 | V_SUB_U16 => generation >= Generation::Gfx10_3,
        op if WIDENED.contains(&op) => generation == Generation::Gfx10_3,
        _ => row.is(Traits::OP_SEL) && generation >= Generation::Gfx9,
    }
}

/// Whether LLVM has one opcode for 16-bit operands in whole registers, and another for those in halves.
pub fn has_whole_registers(isa: Isa, row: &Row) -> bool {
    isa.supports(Features::TRUE16) && row.format == Format::Vop && row.types.iter().any(|kind| kind.is_half())
}

/// Whether an access to LDS is as old as the bound in M0, so that LLVM has an opcode with it and one without.
pub fn is_bounded_by_m0(row: &Row) -> bool {
    let is_recent = ["_D16", "_TR_", "ADD_F64", "ADD_RTN_F64", "_PK_", "COND_SUB", "SUB_CLAMP"]
        .iter()
        .any(|word| row.name().contains(word));
    row.format == Format::Ds && row.traits.intersects(Traits::LOADS | Traits::STORES) && !is_recent
}

/// Whether a matrix instruction needs an opcode of its own to put its result where its sum was.
pub fn is_wide_product(isa: Isa, instruction: &Instruction) -> bool {
    isa.width(instruction, Slot::Dst) > 4
}

/// Where a matrix instruction has its result.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    pub in_accumulators: bool,
    pub in_place: bool,
}

pub fn name(isa: Isa, variant: Variant, instruction: &Instruction, placement: Placement) -> Option<String> {
    let (row, own) = (variant.op.row(), MACHINE.info(variant.opcode()?)?.name);
    let (stem, generation) = (row.name(), isa.generation());
    let is_gfx12 = generation >= Generation::Gfx12;
    let own = &own.replace("FMIN_X2", "MIN_F64").replace("FMAX_X2", "MAX_F64");
    let own = &own
        .replace("ATOMIC_SUB_CLAMP_U32", if row.format == Format::Flat { "ATOMIC_CSUB_U32" } else { "ATOMIC_CSUB" });
    Some(match row.format {
        Format::Vop => vector_name(isa, row, variant.encoding, &own[stem.len()..]),
        Format::Matrix if row.is(Traits::SPARSE) => format!("{stem}_e64"),
        Format::Matrix => {
            let stem = stem.replace("_XF32", "XF32");
            let in_place = if placement.in_place && is_wide_product(isa, instruction) { "_mac" } else { "" };
            format!("{stem}{in_place}{}_e64", if placement.in_accumulators { "" } else { "_vgprcd" })
        }
        Format::Packed if row.is(Traits::MATRIX) => {
            let (way, lanes) = (if placement.in_place { "twoaddr" } else { "threeaddr" }, isa.wave_size);
            if is_gfx12 { format!("{stem}_w{lanes}_{way}") } else { format!("{stem}_{way}_w{lanes}") }
        }
        Format::Packed if stem.starts_with("V_ACCVGPR") => format!("{stem}_e64"),
        Format::Smem
            if variant.addressing == Addressing::Scalar
                && instruction[Modifier::Offset] == 0
                && generation < Generation::Gfx10_3 =>
        {
            format!("{stem}_SGPR")
        }
        Format::Smem if generation == Generation::Gfx7 && instruction[Modifier::Offset] > 4 * 255 => {
            format!("{own}_ci")
        }
        Format::Sop1 if stem.starts_with("S_BARRIER") => format!("{stem}_IMM"),
        Format::Ds if is_bounded_by_m0(row) && !isa.supports(Features::LDS_NEEDS_M0) => format!("{stem}_gfx9"),
        Format::Buffer if is_gfx12 => {
            let mode = ["_OFF", "_IDXEN", "_BOTHEN"].iter().find_map(|mode| own.find(mode))?;
            format!("{}_VBUFFER{}", &own[..mode], &own[mode..])
        }
        Format::Global if row.is(Traits::TRANSPOSES) => format!("{stem}_w{}{}", isa.wave_size, &own[stem.len()..]),
        _ => own.into(),
    })
}

fn vector_name(isa: Isa, row: &Row, encoding: Encoding, suffix: &str) -> String {
    let (stem, generation, is_whole) = (row.name(), isa.generation(), has_whole_registers(isa, row));
    let stem = match row.op {
        _ if suffix.is_empty() && (row.op == V_NOP || stem.starts_with("V_DOT")) => format!("{stem}_e32"),
        V_ADD_F64 | V_MUL_F64 | V_LSHLREV_B64 if generation >= Generation::Gfx12 => format!("{stem}_pseudo"),
        V_MIN_F64 | V_MAX_F64 if generation >= Generation::Gfx12 => stem.replace("_F64", "_NUM_F64"),
        V_MAD_F16 | V_MAD_U16 | V_MAD_I16 | V_FMA_F16 | V_DIV_FIXUP_F16 if generation >= Generation::Gfx9 => {
            format!("{stem}_gfx9")
        }
        V_MAD_LEGACY_F16 | V_MAD_LEGACY_U16 | V_MAD_LEGACY_I16 | V_FMA_LEGACY_F16 => stem.replace("_LEGACY", ""),
        V_MAD_U64_U32 | V_MAD_I64_I32 if generation == Generation::Gfx11 => format!("{stem}_gfx11"),
        V_ADD_U16 | V_SUB_U16 if generation >= Generation::Gfx10_3 => stem.replace("_U16", "_NC_U16"),
        _ if encoding == Encoding::E64 && !is_whole && !row.is(Traits::OP_SEL) && has_op_sel(isa, row) => {
            format!("{stem}_opsel")
        }
        _ => stem.into(),
    };
    format!("{stem}{}{suffix}", if is_whole { "_fake16" } else { "" })
}
