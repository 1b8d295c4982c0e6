use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian as Little, Object as _, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};
use tercet_ir::DataLayout;
use tercet_object::{AARCH64, Target};

use super::*;

const OBJECT: Settings =
    Settings { text: false, pic: false, function_sections: false, data_sections: false, machine: &AARCH64 };
const TEXT: Settings = Settings { text: true, ..OBJECT };
const ASSEMBLERS: [&str; 2] = ["llvm-mc-22 -triple=aarch64 -filetype=obj", "aarch64-linux-gnu-as"];

/// Each function becomes `mov x0, #0; ret`, with its labels 0 and 1 on the two instructions.
fn compile(source: &str, settings: Settings) -> Result<Vec<u8>> {
    let layout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128";
    let module = Module::read(source.as_bytes(), &mut |_, _| DataLayout::parse(layout))?;
    let plan = Plan::new(&module, &settings)?;
    let functions = (0..).zip(&module.globals).filter(|(_, global)| global.function().is_some() && global.is_defined());
    let fragments = functions.map(|(function, _)| {
        let mut code = Vec::new();
        for (label, (word, text)) in (0..).zip([(0xaa1f_03e0_u32, ":\tmov x0, xzr\n"), (0xd65f_03c0, ":\tret\n")]) {
            if settings.text {
                plan.names().write(Target::Label { function, label }, function, &mut code);
                code.extend(text.bytes());
            } else {
                code.extend(word.to_le_bytes());
            }
        }
        (GlobalId(function), Fragment { code, align: 2, labels: vec![(0, 0), (1, 4)], ..Fragment::default() })
    });
    plan.finish(fragments.collect())
}

/// A line for each section that has contents, each relocation and each named symbol, with no index in it.
fn describe(bytes: &[u8]) -> BTreeSet<String> {
    let file = ElfFile64::<Little>::parse(bytes).unwrap();
    let section_name = |symbol: &object::read::elf::ElfSymbol64<Little>| match symbol.section_index() {
        Some(index) => file.section_by_index(index).unwrap().name().unwrap().to_owned(),
        None => format!("{:?}", symbol.section()),
    };
    let mut lines = BTreeSet::new();
    for section in file.sections().filter(|section| section.size() != 0) {
        let (header, name) = (section.elf_section_header(), section.name().unwrap());
        let (kind, flags, align) = (header.sh_type(Little), header.sh_flags(Little), section.align());
        if kind == object::elf::SHT_GROUP {
            let signature = file.symbol_by_index(object::SymbolIndex(header.sh_info(Little) as usize)).unwrap();
            lines.insert(format!("group {:?} {} {}", signature.name(), section.data().unwrap()[0], section.size()));
        } else if flags & 2 != 0 {
            let entry_size = if flags & 0x10 == 0 { 0 } else { header.sh_entsize(Little) };
            let data = section.data().unwrap().escape_ascii().to_string().replace("\\x00", ".");
            lines.insert(format!("{name} {kind} {flags:#x} {align} {entry_size} {} {data}", section.size()));
        }
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { panic!("{relocation:?}") };
            let symbol = file.symbol_by_index(index).unwrap();
            let (target, addend) = match symbol.is_local() {
                true => (section_name(&symbol), relocation.addend() + symbol.address() as i64),
                false => (symbol.name().unwrap().to_owned(), relocation.addend()),
            };
            lines.insert(format!("{name}+{offset} {:?} {target}+{addend}", relocation.flags()));
        }
    }
    for symbol in file.symbols().filter(|symbol| symbol.kind() != SymbolKind::Section) {
        let (name, place) = (symbol.name().unwrap(), section_name(&symbol));
        if !name.starts_with('$') && !name.starts_with(".L") && place != ".group" {
            let value = symbol.elf_symbol().st_value.get(Little);
            lines.insert(format!("{name}: {place}+{value} {} {:?}", symbol.size(), symbol.flags()));
        }
    }
    lines
}

fn output_of(folder: &Path, command: &str) -> BTreeSet<String> {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(folder).output().expect(command);
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    describe(&fs::read(folder.join("a.o")).unwrap())
}

fn assert_same(ours: &BTreeSet<String>, theirs: &BTreeSet<String>, what: &str) {
    let (only_ours, only_theirs): (Vec<_>, Vec<_>) =
        (ours.difference(theirs).collect(), theirs.difference(ours).collect());
    assert!(ours == theirs, "{what}: only ours {only_ours:#?}, only theirs {only_theirs:#?}");
}

/// Checks that text assembles to the object, and describes that.
fn both_forms(folder: &Path, source: &str, settings: Settings) -> BTreeSet<String> {
    let ours = describe(&compile(source, settings).unwrap());
    fs::write(folder.join("a.s"), compile(source, Settings { text: true, ..settings }).unwrap()).unwrap();
    for assembler in ASSEMBLERS {
        assert_same(&ours, &output_of(folder, &format!("{assembler} a.s -o a.o")), assembler);
    }
    ours
}

fn check_against_llc(source: &str) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.ll"), source).unwrap();
    let apart = Settings { pic: true, function_sections: true, data_sections: true, ..OBJECT };
    for (settings, flags) in [(OBJECT, "static"), (apart, "pic -function-sections -data-sections")] {
        let llc = format!("llc-22 -mtriple=aarch64-linux-gnu -filetype=obj a.ll -o a.o -relocation-model={flags}");
        assert_same(&both_forms(folder.path(), source, settings), &output_of(folder.path(), &llc), &llc);
    }
}

#[test]
fn variables_are_as_llc_makes_them() {
    check_against_llc(include_str!("data.ll"));
}

#[test]
fn functions_are_placed_as_llc_places_them() {
    check_against_llc(
        r#"source_filename = "code.c"
        $inline = comdat any
        @pointers = global [3 x ptr] [ptr @local, ptr @indirect, ptr @second_name]
        @second_name = hidden alias ptr (), ptr @aligned
        @indirect = ifunc void (), ptr @local
        define internal ptr @local() nounwind { ret ptr null }
        define ptr @aligned() nounwind align 32 { ret ptr null }
        define linkonce_odr ptr @inline() nounwind comdat { ret ptr null }
        define ptr @placed() nounwind section "own" { ret ptr null }
        define available_externally ptr @dropped() nounwind { ret ptr null }"#,
    );
}

#[test]
fn block_addresses_and_their_differences() {
    let source = r#"source_filename = "labels.c"
        @taken = global ptr blockaddress(@f, %a), section "first"
        @apart = constant i16 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@f, %b) to i64),
                                              i64 ptrtoint (ptr blockaddress(@f, %a) to i64)) to i16), align 2
        define void @f() { br label %a
        a: br label %b
        b: ret void }"#;
    let lines = both_forms(tempfile::tempdir().unwrap().path(), source, Settings { pic: true, ..OBJECT });
    assert!(lines.contains(r".rodata 1 0x2 2 0 2 \x04."), "{lines:#?}");
    assert!(lines.contains("first+0 Elf { r_type: 257 } .text+0"), "{lines:#?}");
}

#[test]
fn sparse_data_stays_small_as_text() {
    let source = "@a = global { i8, [100000000000 x i8], i8 } { i8 1, [100000000000 x i8] zeroinitializer, i8 2 }";
    assert!(compile(source, TEXT).unwrap().len() < 400);
    assert!(compile(source, OBJECT).unwrap_err().message().starts_with("in @a: the object would be too large"));
}

#[test]
fn errors_name_the_global_and_the_cause() {
    let far =
        "@b = external global i8 @a = global i64 sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @b to i64))";
    let everywhere = [
        ("module asm \"nop\"", "module-level inline assembly"),
        ("define void @f() prefix i32 1 { ret void }", "in @f: prefix and prologue"),
        ("@a = global i32 1, section \".bss\"", "in @a: the section \".bss\" can hold only zeros"),
        ("@a = global i8 ptrtoint (ptr @a to i8)", "in @a: an address does not fit in 8 bits"),
        ("@a = global i64 xor (i64 ptrtoint (ptr @a to i64), i64 1)", "in @a: this arithmetic on an address"),
        ("@a = appending global [1 x i8] [i8 1]", "in @a: appending linkage"),
        ("$a = comdat largest @a = global i8 1, comdat", "in @a: ELF supports only"),
        ("@a = global i8 1 @\"\\01a\" = global i8 2", "another definition has the same symbol name"),
        (far, "in @a: a difference of addresses"),
    ];
    let in_text = [
        ("@\"a\\0Anop\" = global i8 1", "in @a\\nnop: assembly text cannot spell this name"),
        ("@a = global i8 1, section \"x\\22\"", "in @a: assembly text cannot spell the section name"),
        ("@a = global i8 1, section \"a\"", "in @a: in assembly text, a symbol cannot have a section's name"),
    ];
    for (source, expected) in everywhere.iter().chain(&in_text) {
        let error = compile(source, TEXT).unwrap_err();
        assert!(error.message().contains(expected), "{source}: {}", error.message());
        assert_eq!(compile(source, OBJECT).err(), everywhere.contains(&(source, expected)).then_some(error));
    }
}
