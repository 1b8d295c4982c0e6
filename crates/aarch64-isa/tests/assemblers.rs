//! Every row against llvm-mc, GNU as and the parser: the printed text must assemble to the encoded word.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use tercet_aarch64_isa::*;
use tercet_assembler::Assembler;
use tercet_mir::Opcode;

const ZR: i32 = reg::ZR.0 as i32;

struct Case {
    opcode: Opcode,
    operands: Vec<i32>,
    text: String,
}

fn name(opcode: Opcode) -> &'static str {
    INFO[usize::from(opcode.0 - Opcode::FIRST_TARGET)].name
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: i32) -> i32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        ((self.0 >> 33) % limit as u64) as i32
    }

    /// A value that is often at an edge of the field or just past it, where `fits` must turn it down.
    fn operand(&mut self, kind: Kind, earlier: &[i32]) -> i32 {
        let (min, max) = match kind {
            Kind::Tied(result) => return earlier[usize::from(result)],
            Kind::Register(Class::W | Class::X)
            | Kind::RegisterOrSp(_)
            | Kind::Numbered
            | Kind::Pair(_)
            | Kind::PostIndex(_) => {
                let choices = [31, ZR, 30, 0, earlier.last().copied().unwrap_or(32), self.below(31), self.below(31)];
                return choices[self.below(7) as usize];
            }
            Kind::Register(_) | Kind::List { .. } => (32, 63),
            Kind::Vector { limit, .. } => (32, 31 + i32::from(limit)),
            Kind::Number { min, max } => (min, max),
            Kind::Lane(count) => (0, i32::from(count) - 1),
            Kind::Offset { bits, signed: false, .. } => (0, (1 << bits) - 1),
            Kind::Offset { bits, .. } => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
            Kind::Label { bits, scale } => return self.edgy(-1 << (bits - 1), (1 << (bits - 1)) - 1) << scale,
            Kind::Page => (-1 << 20, (1 << 20) - 1),
            Kind::LeftShift { step, .. } => return self.below(5) * i32::from(step),
            Kind::OnesShift => return 256 + 8 * self.below(4),
            Kind::Shift { bits, .. } => return self.below(4) << 6 | self.edgy(0, i32::from(bits) - 1),
            Kind::Extend(_) => return self.below(8) << 3 | self.edgy(0, 4),
            Kind::IndexSigned | Kind::IndexScaled { .. } => (0, 1),
            Kind::Logical(_) => (0, 8191),
            Kind::Float | Kind::ByteMask => (0, 255),
            Kind::Condition | Kind::Barrier | Kind::Control => (0, 15),
            Kind::Prefetch => (0, 31),
            Kind::SystemRegister => {
                return [0xda10, 0xda20, 0xda21, 0xde82, self.below(0x10001)][self.below(5) as usize];
            }
        };
        self.edgy(min, max)
    }

    fn edgy(&mut self, min: i32, max: i32) -> i32 {
        let edges = [min - 1, min, max, max + 1, 0, (1 << self.below(6)) - 1];
        edges.get(self.below(10) as usize).copied().unwrap_or_else(|| min + self.below(max - min + 1))
    }
}

fn case(opcode: Opcode, operands: Vec<i32>) -> Case {
    let mut text = Vec::new();
    print(opcode, &operands, None, &mut text);
    Case { opcode, operands, text: String::from_utf8(text).unwrap() }
}

fn cases() -> Vec<Case> {
    let mut random = Random(1);
    let mut cases = Vec::new();
    for opcode in (Opcode::FIRST_TARGET..).take(INFO.len()).map(Opcode) {
        // The aliases are among the rows before the loads, and need many tries to be reached.
        let wanted = if opcode < op::LDRBBui { 300 } else { 12 };
        let mut seen = HashSet::new();
        for _ in 0..wanted * 50 {
            let mut operands = Vec::new();
            while let Some(kind) = operand_kind(opcode, operands.len()) {
                operands.push(random.operand(kind, &operands));
            }
            if seen.len() < wanted && fits(opcode, &operands) && seen.insert(operands.clone()) {
                cases.push(case(opcode, operands));
            }
        }
        assert!(!seen.is_empty(), "nothing fits {}", name(opcode));
    }
    for (opcode, bits) in [(op::ORRWri, 32), (op::ORRXri, 64)] {
        let patterns = (0..8192).filter(|&pattern| logical_value(pattern, bits).is_some());
        cases.extend(patterns.map(|pattern| case(opcode, vec![1, ZR, pattern.into()])));
    }
    for opcode in [op::UBFMWri, op::UBFMXri, op::SBFMWri, op::SBFMXri] {
        let all = (0..4096).map(|both| vec![1, 2, both >> 6, both & 63]);
        cases.extend(all.filter(|operands| fits(opcode, operands)).map(|operands| case(opcode, operands)));
    }
    cases
}

fn run(folder: &Path, command: &str) -> String {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(folder).output().expect(command);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command}:\n{}", errors.lines().take(60).collect::<Vec<_>>().join("\n"));
    String::from_utf8(output.stdout).unwrap()
}

fn source(cases: &[Case]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("all.s"), cases.iter().map(|case| &*case.text).collect::<String>()).unwrap();
    folder
}

fn check_words(cases: &[Case], assembler: &str) {
    let folder = source(cases);
    run(folder.path(), &format!("{assembler} all.s -o all.o"));
    run(folder.path(), "aarch64-linux-gnu-objcopy -O binary -j .text all.o all.bin");
    let bytes = fs::read(folder.path().join("all.bin")).unwrap();
    assert_eq!(bytes.len(), 4 * cases.len());
    let mut wrong = BTreeMap::new();
    for (case, word) in cases.iter().zip(bytes.as_chunks().0) {
        let (ours, theirs) = (encode(case.opcode, &case.operands), u32::from_le_bytes(*word));
        if ours != theirs {
            wrong.insert(name(case.opcode), format!("{ours:08x}, not {theirs:08x}: {}", case.text));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const LLVM_MC: &str = "llvm-mc-22 -triple=aarch64 -mattr=+v8.9a,+fp16fml,+aes,+sha3,+sm4,+mte,+rcpc3,+lse128";

#[test]
fn llvm_mc_gives_the_same_words() {
    check_words(&cases(), &format!("{LLVM_MC} -filetype=obj"));
}

#[test]
fn gnu_as_gives_the_same_words() {
    let mut cases = cases();
    // GNU as leaves every page distance to the linker.
    cases.retain(|case| case.opcode != op::ADRP || case.operands[1] == 0);
    // Before version 2.42, it lacks `rcpc3` and `lse128`.
    cases.retain(|case| {
        let is_later = [op::STLURbi..=op::LDAPURqi, op::LDAP1..=op::SWPPAL];
        !is_later.iter().any(|rows| rows.contains(&case.opcode))
    });
    check_words(&cases, "aarch64-linux-gnu-as -march=armv8.8-a+fp16+crypto+sha3+sm4+memtag+cssc");
}

fn parse(text: &str) -> Result<Vec<u8>, String> {
    let mut assembly = Assembler::for_module(&DIALECT, text)?.finish(None).map_err(|(_, message)| message)?;
    Ok(assembly.pieces.swap_remove(0).bytes)
}

#[test]
fn every_row_parses_back() {
    let mut wrong = BTreeMap::new();
    for case in cases() {
        let parsed = parse(&case.text);
        if parsed != Ok(encode(case.opcode, &case.operands).to_le_bytes().into()) {
            wrong.insert(name(case.opcode), format!("{parsed:x?} from {}", case.text));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// The text without its numbers, but for those of arrangements.
fn form_of(line: &str) -> String {
    let without_number = |word: &str| match word.find(|next: char| next.is_ascii_digit() || next == '-') {
        _ if word.ends_with("zr") || word.ends_with("sp") => if word.starts_with('w') { "w" } else { "x" }.to_owned(),
        Some(_) if word.starts_with('v') => format!("v{}", word.trim_start_matches(|next| next != '.')),
        place => word[..place.unwrap_or(word.len())].to_owned(),
    };
    let (mnemonic, operands) = line.split_once('\t').unwrap_or((line, ""));
    let words: Vec<String> = operands.split([' ', ',', '[', ']', '!']).map(without_number).collect();
    format!("{mnemonic} {}", words.join(" "))
}

/// One line of each form is enough, since llvm-mc also prints those whose registers make them unpredictable.
#[test]
fn every_form_that_llvm_mc_finds_in_random_words_is_read() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random(2));
    let words = (0..300_000).map(|_| (random.below(1 << 16) as u32) << 16 | random.below(1 << 16) as u32);
    // Most system instructions are for kernels. Those that a process may use are in `spellings.s`.
    let lines = words.filter(|word| word >> 26 != 0b11_0101).map(|word| format!(".inst {word}\n"));
    fs::write(folder.path().join("all.s"), lines.collect::<String>()).unwrap();
    run(folder.path(), &format!("{LLVM_MC} -filetype=obj all.s -o all.o"));
    let features = LLVM_MC.rsplit(' ').next().unwrap();
    let flags = "-d --no-show-raw-insn --no-leading-addr --no-print-imm-hex";
    let listing = run(folder.path(), &format!("llvm-objdump-22 {flags} -{features} all.o"));
    let mut forms = BTreeMap::<String, Vec<&str>>::new();
    // Left out are words that are no instruction, branches, and unpredictable write-backs to the zero register.
    for line in listing.lines().filter(|line| line.starts_with(' ') && !line.contains('<') && !line.contains("zr!")) {
        let line = line.split("//").next().unwrap().trim();
        forms.entry(form_of(line)).or_default().push(line);
    }
    assert!(forms.len() > 1500, "only {} forms", forms.len());
    let is_privileged = |form: &str| {
        let mnemonic = form.split(' ').next().unwrap();
        let is_block = mnemonic.starts_with("cpy") || mnemonic.starts_with("set");
        is_block && mnemonic[3..].contains('t') || mnemonic.ends_with("gm") && !is_block
    };
    let is_rare_prefetch = |form: &str| ["rprfm", "prfm #", "prfum #"].iter().any(|start| form.starts_with(start));
    forms.retain(|form, _| !is_privileged(form) && !is_rare_prefetch(form));
    forms.retain(|_, lines| lines.iter().all(|line| parse(line).is_err()));
    assert!(forms.is_empty(), "{:#?}", forms.values().map(|lines| lines[0]).collect::<Vec<_>>());
}

#[test]
fn other_spellings_give_the_words_of_llvm_mc() {
    let (folder, source) = (tempfile::tempdir().unwrap(), include_str!("spellings.s"));
    fs::write(folder.path().join("all.s"), source).unwrap();
    run(folder.path(), "llvm-mc-22 -triple=aarch64 -mattr=+all -filetype=obj all.s -o all.o");
    run(folder.path(), "aarch64-linux-gnu-objcopy -O binary -j .text all.o all.bin");
    let (ours, theirs) = (parse(source).unwrap(), fs::read(folder.path().join("all.bin")).unwrap());
    for (index, (ours, theirs)) in ours.chunks(4).zip(theirs.chunks(4)).enumerate() {
        assert_eq!(ours, theirs, "word {index}");
    }
    assert_eq!(ours.len(), theirs.len());
}

#[test]
fn wrong_text_is_refused() {
    let lines = "add x0, x1, w2 | add x0, x1, #4097 | ldr x0, [x1, #32768] | ldp x0, x0, [x1] | mov w0, #0x12345 | \
        mov x0, w1 | b 1f | b x0 | tbz x0, #0, 1f; .skip 32768; 1: | lsl w0, w1, #32 | ubfx x0, x1, #60, #5 | \
        cset x0, al | mrs x0, nothing | add x0, x0, undefined | ld2 {v0.4s, v2.4s}, [x0] | .byte 256 | a: a: | \
        .rept 1 << 40; .endr | .macro m; m; .endm; m | .set a, a + 1; .word a | .popsection | .word 1 / 0 | \
        .byte 1; nop | .cfi_offset x19, 0 | .cfi_startproc | .skip 1 << 40 | .if 1 | .ascii \"a | mov x0, #1, #2";
    for line in lines.split(" | ") {
        assert!(parse(line).is_err(), "{line}");
    }
}

#[test]
fn names_and_operands_are_llvms() {
    let mut cases = cases();
    // LLVM keeps these two for the upper 32 bits, and has opcodes of their own for some hints.
    cases.retain(|case| {
        !matches!((case.opcode, &*case.operands), (op::TBZX | op::TBNZX, [_, 0..32, _]) | (op::HINT, _))
    });
    // It has an operand for the rotation of complex numbers.
    cases.retain(|case| !["FCADD", "FCMLA"].iter().any(|stem| name(case.opcode).starts_with(stem)));
    let listing = run(source(&cases).path(), &format!("{LLVM_MC} --show-inst all.s"));
    let instructions: Vec<&str> = listing.split("<MCInst #").skip(1).collect();
    assert_eq!(instructions.len(), cases.len());
    let mut wrong = BTreeMap::new();
    for (case, instruction) in cases.iter().zip(instructions) {
        let their_name = instruction.split([' ', '\n', '>']).nth(1).unwrap().trim_end_matches("_idx0");
        let theirs: Vec<&str> =
            instruction.split("<MCOperand ").skip(1).map(|operand| operand.split('>').next().unwrap()).collect();
        let same_operands = theirs.len() == case.operands.len()
            && theirs.iter().enumerate().all(|(index, theirs)| is_same_operand(case, index, theirs));
        if their_name != name(case.opcode) || !same_operands {
            wrong.insert(name(case.opcode), format!("{:?}, not {their_name} {theirs:?}", case.operands));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn is_same_operand(case: &Case, index: usize, theirs: &str) -> bool {
    let value = case.operands[index];
    let Some(OperandClass { class, count, .. }) = operand_class(case.opcode, index) else {
        let is_label = matches!(operand_kind(case.opcode, index), Some(Kind::Label { .. }));
        return theirs == format!("Imm:{value}") || is_label && theirs.starts_with("Expr:");
    };
    let ours = match (class, value) {
        (Class::X, 29) => "FP".into(),
        (Class::X, 30) => "LR".into(),
        (Class::X, 31) => "SP".into(),
        (_, 31) => "WSP".into(),
        (_, ZR) => format!("{class:?}ZR"),
        _ => format!("{class:?}{}", value & 31),
    };
    theirs.split('_').next() == Some(&format!("Reg:{ours}")) && theirs.split('_').count() == usize::from(count)
}

#[test]
fn symbolic_operands_replace_numbers_and_their_aliases() {
    let mut text = Vec::new();
    print(op::ADRP, &[0, 0], Some((1, b"x")), &mut text);
    print(op::ADDXri, &[31, 0, 0, 0], Some((2, b":lo12:x")), &mut text);
    print(op::LDRWui, &[1, 0, 0], Some((2, b":lo12:x")), &mut text);
    print(op::MOVZXi, &[1, 0, 0], Some((1, b"#:abs_g0_nc:x")), &mut text);
    print(op::Bcc, &[1, 0], Some((1, b".L1")), &mut text);
    let expected =
        "\tadrp\tx0, x\n\tadd\tsp, x0, :lo12:x\n\tldr\tw1, [x0, :lo12:x]\n\tmovz\tx1, #:abs_g0_nc:x\n\tb.ne\t.L1\n";
    assert_eq!(String::from_utf8(text).unwrap(), expected);
}

#[test]
fn logical_immediates_are_exactly_the_encodable_values() {
    for (bits, count) in [(32, 1302), (64, 5334)] {
        let all: BTreeMap<u64, u16> = (0..8192).filter_map(|code| Some((logical_value(code, bits)?, code))).collect();
        assert_eq!(all.len(), count);
        for (&value, &code) in &all {
            assert_eq!(logical_immediate(value, bits), Some(code));
            for near in (0..bits).map(|bit| value ^ 1 << bit) {
                assert_eq!(logical_immediate(near, bits), all.get(&near).copied(), "{near:#x}");
            }
        }
    }
}

#[test]
fn float_immediates_match_their_text() {
    for code in 0..=255 {
        let value: f64 = case(op::FMOVDi, vec![32, code]).text.split('#').nth(1).unwrap().trim().parse().unwrap();
        assert_eq!(float_immediate(value), Some(code as u8));
    }
    for value in [0.0, 0.1, 32.0, 0.12109375, 1.03125, f64::NAN, f64::INFINITY] {
        assert_eq!(float_immediate(value), None);
    }
}
