//! From LLVM's form of each row, llc must make the bytes that our encoder makes.

use std::io::Write;
use std::process::{Command, Stdio};

use tercet_amdgpu_isa::Modifier::*;
use tercet_amdgpu_isa::Operand::{Accumulator, Literal, Scalar, Vector};
use tercet_amdgpu_isa::Slot::{self, *};
use tercet_amdgpu_isa::*;
use tercet_mir::{Opcode, Role};

use super::form::{Texts, form};
use super::function::{spell, units};
use super::name::Placement;
use crate::instruction::slots;
use crate::machine::{a, s, v};

struct Sample(Isa, Instruction);

impl Texts for Sample {
    fn at(&mut self, slot: Slot) -> String {
        let units = units(self.0, &self.1, slot);
        match self.1[slot] {
            Literal(value) => value.to_string(),
            Operand::Integer(value) => value.to_string(),
            Scalar(number) => spell(s(number.into()), units),
            Vector(number) => spell(v(number.into()), units),
            Accumulator(number) => spell(a(number.into()), units),
            other => unreachable!("no sample has {other:?}"),
        }
    }

    fn old(&mut self, slot: Slot) -> String {
        self.at(slot)
    }

    fn target(&mut self) -> Option<String> {
        None
    }
}

fn plain(isa: Isa, variant: Variant) -> Instruction {
    let (row, mut sample) = (variant.op.row(), Instruction::new(variant.op, variant.encoding, &[]));
    let in_accumulators = isa.generation() == Generation::Gfx908;
    for slot in slots(variant) {
        let number = [64, 20, 8, 40, 96, 28][slot as usize];
        sample[slot] = match (row.type_of(slot), row.format, slot) {
            (Type::K16 | Type::K32, ..) => Literal(0x1234),
            (Type::Mask, ..) if variant.encoding != Encoding::E64 => Scalar(reg::VCC),
            _ if row.name().starts_with("S_BARRIER") => Operand::Integer(-1),
            (Type::S32, _, Src1 | Src2) => Operand::Integer(5),
            (_, Format::Sopk, _) if row.name().starts_with("S_WAITCNT") => Scalar(reg::NULL),
            _ if crate::instruction::needs_scalar(variant.op, slot) => Scalar(number.min(84)),
            (Type::A32, ..) => Accumulator(number),
            (_, Format::Matrix, Dst | Src2) if in_accumulators => Accumulator(number),
            (_, Format::Buffer, Dst | Src1) => Vector(64),
            (.., Src1) if row.name().contains("DIV_SCALE") => Vector(8),
            _ => Vector(number),
        };
    }
    // gfx9 has two encodings of a register's offset with no other.
    if row.format == Format::Smem && variant.addressing == Addressing::Scalar && isa.generation() >= Generation::Gfx9 {
        sample[Offset] = 4;
    }
    if row.format == Format::Buffer {
        sample[Offen] = matches!(variant.addressing, Addressing::Vector | Addressing::Both).into();
        sample[Idxen] = matches!(variant.addressing, Addressing::Index | Addressing::Both).into();
        sample[Addr64] = (variant.addressing == Addressing::Addr64).into();
    }
    sample.with(Immediate, row.is(Traits::IMMEDIATE).into())
}

/// The row alone, and with the modifiers that selection gives its kind.
fn samples(isa: Isa, variant: Variant) -> Vec<Instruction> {
    let (row, sample) = (variant.op.row(), plain(isa, variant));
    let is_float = |slot| row.type_of(slot).element().is_float();
    let mut all = vec![sample];
    if row.traits.intersects(Traits::LOADS | Traits::STORES) {
        all.extend([sample.with(Offset, 1284), sample.with(Slc, 1), sample.with(Glc, 1).with(Sc1, 1)]);
    }
    if row.format.is_vector_alu() && is_float(Src0) && is_float(Dst) {
        all.extend([sample.with(Neg, 1).with(Clamp, 1), sample.with(Abs, 1), sample.with(NegHi, 2)]);
    }
    match variant.encoding {
        Encoding::Sdwa if !is_float(Src0) && row.op != Op::V_CNDMASK_B32 => {
            all.push(sample.with(Src0Sel, 1).with(Sext, 1))
        }
        Encoding::Dpp => all.push(sample.with(DppControl, 0x111).with(RowMask, 3).with(BoundControl, 1)),
        Encoding::E64 if row.is(Traits::SWAPS) => all.push(sample.with(BoundControl, 1)),
        Encoding::E64 if row.is(Traits::OP_SEL) => all.push(sample.with(OpSel, 2)),
        _ if row.name().starts_with("V_PK") => all.push(sample.with(OpSel, 1).with(OpSelHi, 5)),
        _ if row.format == Format::Matrix && !row.name().contains("F64") => {
            all.push(sample.with(Cbsz, 1).with(Blgp, 2))
        }
        _ => {}
    }
    all
}

fn line(isa: Isa, variant: Variant, sample: Instruction) -> Option<String> {
    let placement = Placement { in_accumulators: matches!(sample[Dst], Accumulator(_)), in_place: false };
    let (name, mut operands) = form(isa, variant, &sample, placement, &mut Sample(isa, sample))?;
    for (traits, role) in [(Traits::SETS_SCC, super::form::WRITES), (Traits::READS_SCC, Role::IMPLICIT)] {
        operands.extend(sample.row().is(traits).then(|| (role, "$scc".into())));
    }
    let spelled = operands.iter().map(|(role, text)| match (role.contains(Role::IMPLICIT), role.contains(Role::DEF)) {
        (true, true) => format!("implicit-def {text}"),
        (true, false) => format!("implicit {text}"),
        (false, true) => format!("def {text}"),
        (false, false) => text.clone(),
    });
    Some(format!("    {name} {}\n", spelled.collect::<Vec<_>>().join(", ")))
}

fn disagreements(name: &str, wave_size: u8) -> Vec<String> {
    let isa = Isa { processor: Processor::named(name).unwrap(), wave_size };
    let variants = (Opcode::FIRST_TARGET..).map_while(|number| Variant::of(Opcode(number)));
    let mut lines = Vec::new();
    // llc's verifier accepts these, but on some processors it cannot encode them.
    let is_unencoded = |op| matches!(op, Op::V_MAD_F16 | Op::V_MAD_U16 | Op::V_MAD_I16 | Op::V_MOV_B16);
    for variant in variants.filter(|variant| {
        isa.has(variant.op, variant.encoding) && variant.encoding != Encoding::Dual && !is_unencoded(variant.op)
    }) {
        for sample in samples(isa, variant).into_iter().filter(|sample| !sample.row().is(Traits::TERMINATOR)) {
            lines.extend(isa.encode(&sample).zip(line(isa, variant, sample)));
        }
    }
    assert!(lines.len() > 1000, "{name} has too few forms");
    let body: String = lines.iter().map(|line| line.1.as_str()).collect();
    let mut llc = Command::new("llc-22");
    llc.args(["-mtriple=amdgcn-amd-amdhsa", "-x=mir", "-start-after=branch-relaxation", "-show-mc-encoding"]);
    llc.args([format!("-mcpu={name}"), format!("-mattr=+wavefrontsize{wave_size}")]);
    let piped = llc.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().expect("the tests need llc-22");
    write!(child.stdin.take().unwrap(), "name: f\nbody: |\n  bb.0:\n{body}    S_ENDPGM 0\n").unwrap();
    let output = child.wait_with_output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    let complaints: Vec<_> = complaints.lines().filter(|line| line.starts_with(['*', '-', 'e'])).take(60).collect();
    assert!(output.status.success(), "{name}:\n{}", complaints.join("\n"));
    let listing = String::from_utf8_lossy(&output.stdout);
    let codes: Vec<_> = listing.lines().filter_map(|line| line.split_once("; encoding: ")).collect();
    assert_eq!(codes.len(), lines.len() + 1);
    let differ = lines
        .iter()
        .zip(codes)
        .filter(|(ours, theirs)| format!("{:02x?}", ours.0.bytes()) != theirs.1.replace("0x", "").replace(',', ", "));
    differ.map(|(ours, theirs)| format!("{name}: {} gives {}", ours.1.trim(), theirs.0.trim())).collect()
}

#[test]
fn llc_encodes_each_form_as_we_encode_the_row() {
    let wide = ["gfx700", "gfx803", "gfx900", "gfx908", "gfx950", "gfx1100"].map(|name| (name, 64));
    let wrong: Vec<_> = wide
        .into_iter()
        .chain([("gfx1030", 32), ("gfx1201", 32)])
        .flat_map(|one| disagreements(one.0, one.1))
        .collect();
    assert!(wrong.is_empty(), "{} disagree:\n{}", wrong.len(), wrong.join("\n"));
}
