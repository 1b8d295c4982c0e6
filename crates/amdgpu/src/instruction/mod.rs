//! How machine IR holds an instruction of the table.
//!
//! The operands of its slots come first, in order. Implicit registers and a branch's block follow, and last a pair of
//! immediates for each modifier that is set: its number and its value.

mod footprint;

use smallvec::SmallVec;
use tercet_amdgpu_isa::{
    Addressing, Encoding, Format, Generation, Instruction, Isa, Modifier, Op, Operand as Field, Place, Slot, Variant,
    reg,
};
use tercet_mir::{Class, Function, Inst, Opcode, Operand};

pub use self::footprint::{Access, Footprint, Span, SpanSet, modifier_of};
use crate::machine::to_isa;

pub type Operands = SmallVec<[Operand; 12]>;
pub type Modifiers = SmallVec<[(Modifier, i32); 4]>;

/// In the order of their numbers in machine IR, which stored files rely on.
const MODIFIERS: [Modifier; 37] = {
    use Modifier::*;
    [
        Immediate,
        Offset,
        Neg,
        Abs,
        Sext,
        NegHi,
        OpSelHi,
        OpSel,
        Clamp,
        Omod,
        DstSel,
        DstUnused,
        Src0Sel,
        Src1Sel,
        DppControl,
        RowMask,
        BankMask,
        BoundControl,
        FetchInactive,
        Glc,
        Slc,
        Dlc,
        Sc1,
        Offen,
        Idxen,
        Addr64,
        Cbsz,
        Abid,
        Blgp,
        Scope,
        DataFormat,
        TruthTable,
        ByteSelect,
        Dmask,
        Dim,
        Unorm,
        D16,
    ]
};

pub fn push_modifiers(operands: &mut Operands, modifiers: &[(Modifier, i32)]) {
    for &(modifier, value) in modifiers.iter().filter(|pair| pair.1 != 0 || !starts_at_zero(pair.0)) {
        let number = MODIFIERS.iter().position(|&known| known == modifier).unwrap_or_default();
        operands.extend([Operand::Imm(number as i32), Operand::Imm(value)]);
    }
}

fn starts_at_zero(modifier: Modifier) -> bool {
    use Modifier::*;
    !matches!(modifier, OpSelHi | DstSel | Src0Sel | Src1Sel | DppControl | RowMask | BankMask)
}

/// The modifiers among the operands that follow the slots.
pub fn modifiers_in(rest: &[Operand]) -> impl Iterator<Item = (Modifier, i32)> {
    let first = rest.iter().position(|operand| matches!(operand, Operand::Imm(_))).unwrap_or(rest.len());
    rest[first..].chunks_exact(2).map(|pair| (MODIFIERS[pair[0].imm() as usize % MODIFIERS.len()], pair[1].imm()))
}

/// The slots that an opcode has operands for.
#[inline]
pub fn slots(variant: Variant) -> impl Iterator<Item = Slot> {
    variant.opcode().map_or(&[][..], Place::all).iter().map(|place| place.slot)
}

/// The opcode of a row in an encoding. A row that has only one takes that.
pub fn opcode(op: Op, encoding: Encoding) -> Opcode {
    Variant { op, encoding, addressing: Addressing::Fixed }.opcode().unwrap_or_else(|| op.first_opcode())
}

pub fn addressed(op: Op, addressing: Addressing) -> Opcode {
    Variant { op, encoding: Encoding::Plain, addressing }.opcode().unwrap_or_else(|| opcode(op, Encoding::Plain))
}

/// Adds an instruction of the table at the cursor.
pub fn emit(f: &mut Function, opcode: Opcode, operands: &[Operand], modifiers: &[(Modifier, i32)]) -> Inst {
    if modifiers.is_empty() {
        return f.emit(opcode, operands);
    }
    let mut all = Operands::from_slice(operands);

    push_modifiers(&mut all, modifiers);
    f.emit(opcode, &all)
}

/// An allocated instruction of the table. A constant that its operand cannot hold is left out, so it will not encode.
#[inline]
pub fn decode(isa: Isa, f: &Function, inst: Inst) -> Option<Instruction> {
    let variant = Variant::of(f.opcode(inst))?;
    let (mut instruction, operands) = (Instruction::new(variant.op, variant.encoding, &[]), f.operands(inst));
    let places = Place::all(f.opcode(inst));
    for (&Place { slot, .. }, &operand) in places.iter().zip(operands) {
        instruction[slot] = match operand {
            Operand::Physical { reg, .. } => to_isa(reg),
            Operand::Imm(_) | Operand::Wide(_) => {
                isa.constant(f.value_of(operand) as u64, variant.op.row().type_of(slot)).unwrap_or_default()
            }
            Operand::Symbol { .. } => Field::Literal(0),
            _ => Field::None,
        };
    }
    if variant.op.row().format == Format::Buffer {
        instruction[Modifier::Offen] = matches!(variant.addressing, Addressing::Vector | Addressing::Both).into();
        instruction[Modifier::Idxen] = matches!(variant.addressing, Addressing::Index | Addressing::Both).into();
        instruction[Modifier::Addr64] = (variant.addressing == Addressing::Addr64).into();
        // gfx12 has no constants there.
        if instruction[Slot::Src3] == Field::Integer(0) && isa.generation() == Generation::Gfx12 {
            instruction[Slot::Src3] = Field::Scalar(reg::NULL);
        }
    }
    modifiers_in(operands.get(places.len()..)?).for_each(|(modifier, value)| instruction[modifier] = value);
    Some(instruction)
}

/// Checks that an instruction has the operands of its row, each in the right register file.
pub fn check(f: &Function, inst: Inst) -> Result<(), String> {
    let Some(variant) = Variant::of(f.opcode(inst)) else { return crate::pseudo::check(f, inst) };
    let operands = f.operands(inst);
    let Some(rest) = operands.get(slots(variant).count()..) else { return Err("it has too few operands".into()) };
    let numbers = rest.iter().skip_while(|operand| !matches!(operand, Operand::Imm(_)));
    if numbers.clone().count() % 2 != 0 || numbers.clone().any(|operand| !matches!(operand, Operand::Imm(_))) {
        return Err("its modifiers are not pairs of immediates".into());
    }
    for (slot, &operand) in slots(variant).zip(operands) {
        let is_vector = match operand {
            Operand::Virtual { reg, .. } if f.class(reg) == Class::NONE => return Err("a register has no class".into()),
            Operand::Virtual { reg, .. } => f.class_info(reg).bank == crate::machine::VECTOR_BANK,
            Operand::Physical { reg, .. } => crate::machine::is_vector(reg),
            _ => false,
        };
        if is_vector && needs_scalar(variant.op, slot) {
            return Err(format!("its {slot:?} must be scalar"));
        }
    }
    Ok(())
}

/// Whether a slot cannot be a VGPR.
pub fn needs_scalar(op: Op, slot: Slot) -> bool {
    let row = op.row();
    match row.format {
        Format::Buffer | Format::Global | Format::Scratch | Format::Image => matches!(slot, Slot::Src2 | Slot::Src3),
        format => format.is_scalar_alu() || format == Format::Smem || row.type_of(slot).is_scalar(),
    }
}
