//! Every row, in every encoding and generation that has it, must print as text that llvm-mc turns into our bytes, and
//! those bytes must decode, and the text parse, to the same instruction.

use std::collections::BTreeMap;
use std::process::Command;

use tercet_amdgpu_isa::Modifier::*;
use tercet_amdgpu_isa::Operand::{Accumulator, Float, Integer, Literal, Scalar, Vector};
use tercet_amdgpu_isa::Slot::*;
use tercet_amdgpu_isa::{
    Addressing, Encoding, Features, Format, Generation, INFO, Instruction, Isa, Op, Operand, PROCESSORS, Processor,
    ROWS, Row, Slot, Traits, Type, Variant, WaitCounts, op, reg,
};

const ENCODINGS: [Encoding; 7] =
    [Encoding::Plain, Encoding::E32, Encoding::E64, Encoding::Sdwa, Encoding::Dpp, Encoding::Dpp8, Encoding::E64Dpp];

fn llvm_mc(arguments: &[&str], text: &str) -> std::process::Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut command = Command::new("llvm-mc-22");
    command
        .arg("-triple=amdgcn-amd-amdhsa")
        .args(arguments)
        .arg(file.path())
        .output()
        .expect("the tests need llvm-mc-22")
}

/// Each line's bytes, or llvm-mc's complaint.
fn assemble(isa: Isa, lines: &[&str]) -> Vec<Result<Vec<u8>, String>> {
    let plain = assemble_with(isa, lines, "");
    if isa.generation() != Generation::Gfx12 {
        return plain;
    }
    let both = plain.into_iter().zip(assemble_with(isa, lines, ",+real-true16"));
    let names_half = |line: &str| line.contains(".l") || line.contains(".h");
    lines.iter().zip(both).map(|(line, (plain, halved))| if names_half(line) { halved } else { plain }).collect()
}

fn assemble_with(isa: Isa, lines: &[&str], true16: &str) -> Vec<Result<Vec<u8>, String>> {
    let (cpu, features) =
        (format!("-mcpu={}", isa.processor.name()), format!("-mattr=+wavefrontsize{}{true16}", isa.wave_size));
    let output = llvm_mc(&[&cpu, &features, "-show-encoding"], &(lines.join("\n") + "\n"));
    let (listing, complaints) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let errors: BTreeMap<usize, &str> = (complaints.lines().filter_map(|line| line.split_once(": error: ")))
        .map(|(place, cause)| (place.rsplit(':').nth(1).unwrap().parse().unwrap(), cause))
        .collect();
    let mut codes = listing.lines().filter_map(|line| line.split_once("encoding: [")).map(|(_, bytes)| {
        bytes.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(&byte[2..], 16).unwrap()).collect()
    });
    (1..=lines.len())
        .map(|line| errors.get(&line).map_or_else(|| Ok(codes.next().unwrap()), |&e| Err(e.into())))
        .collect()
}

/// The row with distinct registers and no modifier.
fn plain(isa: Isa, row: &Row, encoding: Encoding) -> Instruction {
    let mut sample = Instruction::new(row.op, encoding, &[]);
    for (slot, number) in Slot::ALL.into_iter().zip([64, 20, 8, 40, 96, 28]) {
        sample[slot] = match (isa.type_of(row, slot), row.format, slot) {
            (Type::None, ..) => Operand::None,
            (Type::K16 | Type::K32, ..) => Literal(0x1234),
            (Type::Mask, ..) if !matches!(encoding, Encoding::E64 | Encoding::E64Dpp) => Scalar(reg::VCC),
            (Type::S32, _, Src1) if row.op == Op::V_WRITELANE_B32 => Integer(5),
            (_, Format::Matrix, Src2) if row.is(Traits::SPARSE) => Vector(number),
            _ if row.name().starts_with("S_BARRIER_SIGNAL") => Integer(-1),
            (Type::Mask | Type::S32, ..) | (_, Format::Smem, _) => Scalar(number),
            (Type::A32, ..) | (_, Format::Matrix, Dst | Src2) => Accumulator(number),
            (_, Format::Sopk, _) if row.name().starts_with("S_WAITCNT") => Scalar(reg::NULL),
            (_, format, _) if format.is_scalar_alu() => Scalar(number),
            (_, Format::Buffer, Src0) | (_, Format::Global | Format::Scratch, Src2) => Operand::None,
            (_, Format::Image, Src2) => Scalar(88),
            (_, Format::Buffer | Format::Image, Src2 | Src3) => Scalar(number),
            (_, Format::Buffer, _) => Vector(6),
            _ => Vector(number),
        };
    }
    sample.with(Immediate, row.is(Traits::IMMEDIATE).into()).with(Dmask, (row.format == Format::Image).into())
}

fn having(mut sample: Instruction, operands: &[(Slot, Operand)]) -> Instruction {
    operands.iter().for_each(|&(slot, operand)| sample[slot] = operand);
    sample
}

/// Other operands and modifiers. Those that the encoder refuses are left out.
fn variations(isa: Isa, sample: Instruction) -> Vec<Instruction> {
    let row = sample.row();
    let has = |slot| row.type_of(slot) != Type::None;
    let mut all = Vec::new();
    if row.traits.intersects(Traits::LOADS | Traits::STORES) {
        let offsets = isa.offsets(row.format);
        let is_buffer_load = row.name().starts_with("S_BUFFER");
        let bare = if row.format == Format::Smem { having(sample, &[(Src1, Operand::None)]) } else { sample };
        for offset in [if is_buffer_load { 0 } else { *offsets.start() }, offsets.end() & !3, 20] {
            all.extend([sample.with(Offset, offset), bare.with(Offset, offset)]);
        }
        let is_atomic = row.is(Traits::LOADS | Traits::STORES);
        all.extend([Glc, Slc, Dlc, Sc1].map(|cache| sample.with(cache, 1)));
        all.extend([1, 2, 3].map(|scope| sample.with(Scope, scope)));
        all.extend([0, 3].map(|scope| sample.with(Scope, scope).with(Glc, 1).with(Slc, 1)));
        all.push(sample.with(DataFormat, 77));
        let addressed = having(sample, &[(Src0, Vector(12))]);
        match row.format {
            Format::Buffer => {
                all.extend([Offen, Idxen, Addr64].map(|mode| addressed.with(mode, 1)));
                all.extend([addressed.with(Offen, 1).with(Idxen, 1), having(sample, &[(Src3, Integer(0))])]);
            }
            Format::Image => {
                all.extend([sample.with(Unorm, 1), sample.with(Dmask, 13), sample.with(Dmask, 7).with(D16, 1)]);
                // Before gfx10, the bits tell only whether the image has layers.
                for dimension in
                    (0..6).filter(|dimension| isa.generation() >= Generation::Gfx10_3 || dimension % 4 == 0)
                {
                    let gaps = [(0, 0), (5, 0), (0x30_f105, 0), (0x0730_f105, 0), (0x0730_f105, 0x0102_0304)];
                    all.extend(
                        gaps.map(|(gaps, more)| sample.with(Dim, dimension).with(Gaps, gaps).with(MoreGaps, more)),
                    );
                }
            }
            Format::Global | Format::Scratch => {
                for scalar in [Operand::None, Scalar(10)] {
                    all.extend(
                        [Operand::None, Vector(2)].map(|vector| having(sample, &[(Src0, vector), (Src2, scalar)])),
                    );
                }
            }
            _ => {}
        }
        let mut accumulating = sample;
        for slot in [Dst, Src1, Src2] {
            if let Vector(number) = sample[slot] {
                accumulating[slot] = Accumulator(number);
            }
        }
        all.extend((!is_atomic).then_some(accumulating));
    }
    let uses_mask = row.type_of(Src2) == Type::Mask || row.traits.intersects(Traits::READS_VCC | Traits::READS_M0);
    let is_free = !uses_mask && !row.traits.intersects(Traits::SHORT | Traits::CONVERGENT | Traits::MATRIX);
    let is_alu = row.format.is_vector_alu() || matches!(row.format, Format::Sop2 | Format::Sopc);
    // Before gfx8 there are no 16-bit constants.
    let is_free = is_free && (isa.generation() >= Generation::Gfx8 || row.type_of(Src0) != Type::F16);
    if is_alu && is_free && has(Src0) && !row.name().contains("ACCVGPR") {
        let wide = isa.width(&sample, Src0) > 1;
        let mut sources =
            vec![Scalar(4), Scalar(reg::VCC), Scalar(reg::EXEC), Integer(-16), Integer(64), Literal(0x1235)];
        sources.extend((!wide).then_some(Scalar(reg::M0)));
        if row.type_of(Src0).is_float() {
            sources.extend([Float(0), Float(7), Float(8)]);
        }
        all.extend(sources.into_iter().map(|source| having(sample, &[(Src0, source)])));
    }
    let is_float = |slot| row.type_of(slot).element().is_float();
    if row.format.is_vector_alu() && !row.is(Traits::SHORT) {
        for slot in Slot::SOURCES.into_iter().filter(|&slot| is_float(slot)) {
            all.extend([Neg, Abs, NegHi].map(|modifier| sample.with(modifier, slot.bit())));
        }
        if is_float(Dst) && is_float(Src0) && row.op != Op::V_DOT2_F16_F16 {
            all.extend([sample.with(Clamp, 1), sample.with(Omod, if row.type_of(Dst) == Type::F16 { 0 } else { 3 })]);
        }
    }
    for slot in [Dst, Src0, Src1, Src2].into_iter().filter(|&slot| has(slot)) {
        let is_half = row.format == Format::Vop && row.type_of(slot).is_half();
        if is_half && (isa.supports(Features::TRUE16) || row.is(Traits::OP_SEL)) {
            all.push(sample.with(OpSel, slot.bit()));
        } else if row.format == Format::Packed
            && slot != Dst
            && !row.is(Traits::MATRIX)
            && (row.name().starts_with("V_PK") || row.is(Traits::MIXED))
        {
            all.extend([sample.with(OpSel, slot.bit()), sample.with(OpSelHi, sample[OpSelHi] ^ slot.bit())]);
        }
    }
    all.extend([
        sample.with(TruthTable, 0x96),
        sample.with(TruthTable, 0x69),
        sample.with(ByteSelect, 1),
        sample.with(ByteSelect, 2),
    ]);
    match (row.op, sample.encoding) {
        (Op::V_OR_B32, Encoding::Dpp8) => {
            all.extend([sample.with(DppControl, 0o1305_2746), sample.with(FetchInactive, 1)])
        }
        (Op::V_PERMLANE16_SWAP_B32, _) => all.extend([BoundControl, FetchInactive].map(|flag| sample.with(flag, 1))),
        (Op::V_CVT_F32_FP8 | Op::V_CVT_PK_F32_BF8, Encoding::Sdwa) => all.push(sample.with(Src0Sel, 5)),
        (Op::V_SWMMAC_F32_16X16X32_F16, _) => all.push(sample.with(OpSel, 1)),
        (Op::V_WMMA_I32_16X16X16_IU8, _) => all.push(sample.with(Neg, 2).with(Clamp, 1)),
        (Op::V_DOT4_I32_IU8, _) => all.push(sample.with(Neg, 3)),
        (Op::V_CVT_SCALEF32_F32_FP8, _) => all.extend([1, 2].map(|byte| sample.with(OpSel, byte))),
        _ if row.is(Traits::ANY_FORMAT) => {
            all.extend([1, 2].map(|factor| sample.with(OpSel, factor).with(OpSelHi, 3 - factor).with(Gaps, 250)));
            all.extend([1, 2, 4].map(|format| sample.with(Cbsz, format).with(Blgp, 4 - format)))
        }
        _ if row.is(Traits::SPARSE) => {
            all.extend([sample.with(Cbsz, 1).with(Abid, 2), having(sample, &[(Dst, Vector(72))])])
        }
        (Op::V_OR_B32, Encoding::Sdwa) => {
            let selected = sample.with(DstSel, 5).with(DstUnused, 2).with(Src0Sel, 1).with(Src1Sel, 4);
            all.extend([selected.with(Sext, 1), selected.with(Sext, 2), having(sample, &[(Src1, Scalar(3))])]);
        }
        (Op::V_CMP_EQ_U32, Encoding::Sdwa) => all.push(having(sample, &[(Sdst, Scalar(0))])),
        (Op::V_OR_B32, Encoding::Dpp | Encoding::E64Dpp) => {
            let old = [0x130, 0x134, 0x138, 0x13c, 0x142, 0x143];
            let own: &[i32] = if isa.generation() < Generation::Gfx10_3 { &old } else { &[0x153, 0x167] };
            all.extend(
                [0x1b, 0x101, 0x112, 0x12f, 0x140, 0x141].iter().chain(own).map(|&c| sample.with(DppControl, c)),
            );
            all.extend([RowMask, BankMask, BoundControl, FetchInactive].map(|modifier| sample.with(modifier, 1)));
        }
        (Op::V_PERMLANEX16_B32 | Op::V_PERMLANEX16_VAR_B32, _) => all.push(sample.with(OpSel, 1)),
        (Op::S_MOV_B64, _) => all.extend(
            [
                Scalar(reg::FLAT_SCRATCH),
                Scalar(reg::NULL),
                Scalar(reg::TTMP + 6),
                Operand::SharedBase,
                Operand::PrivateBase,
            ]
            .map(|source| having(sample, &[(Src0, source)])),
        ),
        (Op::S_WAITCNT, _) => all.extend(
            [(0, 7, 99), (99, 0, 3), (17, 7, 99), (99, 99, 99)]
                .map(|(vm, exp, lgkm)| sample.with(Immediate, WaitCounts { vm, exp, lgkm }.encode(isa).into())),
        ),
        (Op::S_BRANCH | Op::S_MOVK_I32, _) => all.push(sample.with(Immediate, 0xfff0)),
        (Op::S_DELAY_ALU, _) => all.extend([0, 0x1d2, 0x7f].map(|hint| sample.with(Immediate, hint))),
        _ if row.format == Format::Matrix => {
            all.extend([
                having(sample, &[(Dst, Vector(64)), (Src2, Vector(96))]),
                having(sample, &[(Src0, Accumulator(8))]),
            ]);
            all.extend((isa.generation() != Generation::Gfx908).then(|| having(sample, &[(Src2, Integer(0))])));
            all.extend((!row.name().contains("F64")).then(|| sample.with(Cbsz, 1).with(Abid, 2).with(Blgp, 3)));
            all.extend(row.name().ends_with("F64").then(|| sample.with(Blgp, 3)));
        }
        _ => {}
    }
    all.retain(|variation| *variation != sample && isa.encode(variation).is_some());
    all
}

/// The text and the bytes of every sample, each of which has been seen to decode and to parse.
fn samples(isa: Isa) -> Vec<(String, Vec<u8>)> {
    let mut all = Vec::new();
    for row in &ROWS {
        for encoding in ENCODINGS.into_iter().filter(|&encoding| isa.has(row.op, encoding)) {
            let sample = plain(isa, row, encoding);
            for sample in variations(isa, sample).into_iter().chain([sample]) {
                let text = isa.display(&sample).to_string();
                let code = isa.encode(&sample).unwrap_or_else(|| panic!("{text} has no encoding"));
                let decoded = isa.decode(code.bytes()).map(|decoded| (decoded.first, decoded.length));
                assert_eq!(decoded, Some((sample, code.bytes().len())), "{text}");
                assert_eq!(isa.parse(&text), Ok(sample), "{text}");
                all.push((text, code.bytes().to_vec()));
            }
        }
        if isa.has(row.op, Encoding::Dual) {
            let sample = plain(isa, row, Encoding::Dual);
            let other = Instruction::new(Op::V_MOV_B32, Encoding::Dual, &[Vector(33), Vector(3)]);
            assert!(isa.encode_dual(&other, &sample).is_some(), "{}", row.name());
            for (first, second) in [(other, sample), (sample, other)] {
                if let Some(code) = isa.encode_dual(&first, &second) {
                    let decoded = isa.decode(code.bytes()).unwrap();
                    assert_eq!((decoded.first, decoded.second), (first, Some(second)));
                    let text = format!("{} :: {}", isa.display(&first), isa.display(&second));
                    assert_eq!(ours(isa, &text).as_deref(), Ok(code.bytes()));
                    all.push((text, code.bytes().to_vec()));
                }
            }
        }
    }
    all
}

fn isa(name: &str, wave_size: u8) -> Isa {
    Isa { processor: Processor::named(name).unwrap(), wave_size }
}

#[test]
fn every_row_agrees_with_llvm_mc() {
    let wide = [
        "gfx600", "gfx700", "gfx803", "gfx900", "gfx904", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100",
        "gfx1200",
    ];
    let mut wrong = Vec::new();
    for isa in
        wide.map(|name| isa(name, 64)).into_iter().chain(["gfx1030", "gfx1150", "gfx1201"].map(|name| isa(name, 32)))
    {
        let samples = samples(isa);
        assert!(samples.len() > 3000, "the encoder refuses too much");
        let lines: Vec<_> = samples.iter().map(|(text, _)| text.as_str()).collect();
        for ((text, ours), theirs) in samples.iter().zip(assemble(isa, &lines)) {
            if theirs.as_ref() != Ok(ours) {
                wrong.push(format!("{}: {text}: {ours:02x?}, but llvm-mc gives {theirs:02x?}", isa.processor.name()));
            }
        }
    }
    assert!(wrong.is_empty(), "{} disagree:\n{}", wrong.len(), wrong.join("\n"));
}

fn ours(isa: Isa, text: &str) -> Result<Vec<u8>, String> {
    Ok(isa.assemble(text)?.into_iter().flat_map(u32::to_le_bytes).collect())
}

/// On each processor, a line gives llvm-mc's bytes or is refused by both.
#[test]
fn written_forms_agree_with_llvm_mc() {
    let lines: Vec<_> = include_str!("forms.s").lines().collect();
    let (mut wrong, mut accepted) = (Vec::new(), 0);
    let wide = ["gfx700", "gfx803", "gfx900", "gfx942", "gfx1100"];
    for isa in wide.map(|name| isa(name, 64)).into_iter().chain([isa("gfx1030", 32), isa("gfx1201", 32)]) {
        for (line, theirs) in lines.iter().zip(assemble(isa, &lines)) {
            let ours = ours(isa, line);
            accepted += usize::from(ours.is_ok());
            if ours.as_ref().ok() != theirs.as_ref().ok() {
                wrong.push(format!("{}: {line}: {ours:02x?}, but llvm-mc gives {theirs:02x?}", isa.processor.name()));
            }
        }
    }
    assert!(wrong.is_empty() && accepted > 3 * lines.len(), "{} disagree:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn blocks_agree_with_llvm_mc() {
    let text = "; a comment\n count = 2\n.set step, count * 40\n.Ltop: s_nop 0 // another\n1:\n.rept count\n\
        s_cbranch_scc0 1f\n.rept 3\n s_add_u32 s0, s0, step + 1\n.endr\n s_cbranch_execz 1b\n1:\n.endr\n\
        .rept 0\n nonsense\n.rept 2\n.endr\n.endr\n s_branch .Lend\n.long 1, -1\n.quad 0x123456789\n.space 8\n\
        .p2align 6\n s_cbranch_vccnz .Ltop\n s_branch 3\n.Lend:\n s_endpgm\n";
    let bytes = ours(isa("gfx900", 64), text).unwrap();
    let object = llvm_mc(&["-mcpu=gfx900", "-filetype=obj"], text).stdout;
    assert!(bytes.len() == 140 && object.windows(bytes.len()).any(|window| window == bytes), "{bytes:02x?}");
}

#[test]
fn bad_blocks_are_refused() {
    for (text, cause) in [
        ("s_branch nowhere", "does not define"),
        ("s_branch 1b\n1:", "does not define"),
        ("a:\na:", "defined twice"),
        ("s_branch far\n.space 0x20000\nfar:", "too far"),
        (".rept 2\ns_nop 0", "no `.endr`"),
        (".endr", "not supported"),
        (".rept 9999\n.rept 9999\n.endr\n.endr", "too long"),
        (".long 1 / 0", "no value"),
        (&format!(".long {}", "(".repeat(9999)), "too deeply"),
        ("v_frob v0", "not a known instruction of gfx900"),
        ("v_add_f32 v0, s0, s1", "constant bus"),
        ("v_mov_b32 v0, \u{e9}", "expected a number"),
    ] {
        let error = isa("gfx900", 64).assemble(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn processors_have_llvms_elf_numbers() {
    for (processor, name) in PROCESSORS.iter().flat_map(|one| one.names.iter().map(move |name| (one, name))) {
        let object = llvm_mc(&[&format!("-mcpu={name}"), "-filetype=obj"], "").stdout;
        let modes = [Features::XNACK, Features::SRAM_ECC].map(|feature| processor.features.contains(feature));
        assert_eq!((object[48], [object[49] & 3 != 0, object[49] & 12 != 0]), (processor.elf_machine, modes), "{name}");
    }
}

#[test]
fn what_does_not_fit_is_refused() {
    let add = |encoding, a, b| Instruction::new(Op::V_ADD_F32, encoding, &[Vector(0), a, b]);
    let load = Instruction::new(Op::GLOBAL_LOAD_DWORD, Encoding::Plain, &[Vector(0), Vector(2)]);
    for (instruction, fits) in [
        (add(Encoding::E32, Vector(1), Scalar(1)), [false, false]),
        (add(Encoding::E32, Vector(1), Vector(1)).with(Neg, 1), [false, false]),
        (add(Encoding::E64, Literal(100), Vector(1)), [false, true]),
        (add(Encoding::E64, Literal(100), Literal(101)), [false, false]),
        (add(Encoding::E64, Scalar(104), Vector(1)), [false, true]),
        (load.with(Offset, -4096), [true, false]),
        (load.with(Offset, 4096), [false, false]),
    ] {
        assert_eq!([isa("gfx900", 64), isa("gfx1030", 32)].map(|isa| isa.encode(&instruction).is_some()), fits);
    }
    let gds = [0, 0, 0x6d, 0xd8, 0, 0, 0, 0];
    assert_eq!([&gds[..], &[0xff, 2, 0, 0x7e], &[]].map(|bytes| isa("gfx900", 64).decode(bytes)), [None; 3]);
}

#[test]
fn constants_take_their_shortest_form() {
    for (bits, kind, operand) in [
        (0xffff_fff0, Type::U32, Some(Integer(-16))),
        (0xffff_fff0, Type::U64, Some(Literal(0xffff_fff0))),
        (0x3c00, Type::F16, Some(Float(2))),
        (0x3c00, Type::U16, Some(Literal(0x3c00))),
        (3.0f64.to_bits(), Type::F64, Some(Literal(0x4008_0000))),
        (0.1f64.to_bits(), Type::F64, None),
        (1, Type::K32, Some(Literal(1))),
    ] {
        assert_eq!(isa("gfx900", 64).constant(bits, kind), operand);
    }
}

#[test]
fn opcodes_have_llvms_names() {
    let variant = Variant::of(op::GLOBAL_ATOMIC_ADD_SADDR_RTN).unwrap();
    assert_eq!((variant.op, variant.addressing), (Op::GLOBAL_ATOMIC_ADD_RTN, Addressing::Both));
    assert_eq!(variant.opcode(), Some(op::GLOBAL_ATOMIC_ADD_SADDR_RTN));
    assert_eq!(INFO[usize::from(op::V_ADD_F32_sdwa.0 - op::S_ADD_U32.0)].name, "V_ADD_F32_sdwa");
}
