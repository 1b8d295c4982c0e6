//! Hand-made fragments, linked and run under qemu as an object and as text through both assemblers.

use std::borrow::Cow;
use std::fs;
use std::path::Path;
use std::process::Command;

use tercet_object::*;

const ASSEMBLERS: [&str; 2] = ["llvm-mc-22 -triple=aarch64 -filetype=obj", "aarch64-linux-gnu-as"];
const CODE: u32 = Section::ALLOCATE | Section::EXECUTE;
const PAGE: u32 = 275;
const LOW_12: u32 = 277;
const ADR: u32 = 274;
const CALL: u32 = 283;

fn run(folder: &Path, command: &str) -> String {
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).current_dir(folder).output().expect(command);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "{command}: {}\n{errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

fn symbol(name: &str, binding: Binding, definition: Definition) -> Symbol<'static> {
    let kind = if matches!(definition, Definition::Code { .. }) { SymbolKind::Function } else { SymbolKind::Variable };
    Symbol { name: Cow::Owned(name.into()), binding, visibility: Visibility::Default, kind, definition }
}

enum Step {
    Plain(u32, &'static str),
    /// The text is followed by the target.
    Referring(u32, &'static str, u32, Target),
    Unwind(Cfi),
    Label(u32),
}
use Step::*;

/// Text if there are names, and machine code otherwise.
fn fragment(function: u32, steps: &[Step], pool: &[u8], names: Option<&Names>) -> Fragment {
    let mut fragment = Fragment { align: 4, unwinds: true, pool: pool.into(), ..Fragment::default() };
    for step in steps {
        let (offset, code) = (fragment.code.len() as u32, &mut fragment.code);
        match (step, names) {
            (&Plain(word, _), None) => code.extend(word.to_le_bytes()),
            (&Referring(word, _, kind, target), None) => {
                code.extend(word.to_le_bytes());
                fragment.relocations.push(Relocation { offset, kind, target, addend: 0 });
            }
            (&Unwind(change), None) => fragment.cfi.push((offset, change)),
            (&Label(label), None) => fragment.labels.push((label, offset)),
            (Plain(_, text), Some(_)) => code.extend(format!("\t{text}\n").bytes()),
            (&Referring(_, text, _, target), Some(names)) => {
                code.extend(format!("\t{text}").bytes());
                names.write(target, function, code);
                code.push(b'\n');
            }
            (Unwind(change), Some(_)) => change.write(code),
            (&Label(label), Some(names)) => {
                names.write(Target::Label { function, label }, function, code);
                code.extend(b":\n");
            }
        }
    }
    fragment
}

/// `main` prints its pool, then jumps through a table to code that calls `x0`, which prints a string.
fn program(text: bool) -> Vec<u8> {
    let code = |section| Definition::Code { section, align: 0, pool_section: 1 };
    let object = Object {
        assembled: 0..0,
        machine: &AARCH64,
        file_name: b"a \"name\"\n.c",
        symbols: vec![
            symbol("main", Binding::Global, code(0)),
            symbol("x0", Binding::Local, code(0)),
            symbol("a b;é", Binding::Weak, code(3)),
            symbol("POOL0", Binding::Private, Definition::Data { section: 1, align: 0 }),
            symbol("table", Binding::Local, Definition::Data { section: 2, align: 3 }),
            symbol("never\nused", Binding::Global, Definition::Undefined),
        ],
        sections: vec![
            Section::new(b".text", SectionKind::Bits, CODE),
            Section::new(b".rodata", SectionKind::Bits, Section::ALLOCATE),
            Section::new(b"my data", SectionKind::Bits, Section::ALLOCATE | Section::WRITE),
            Section { named_after: Some(2), group: Some(0), ..Section::new(b".text", SectionKind::Bits, CODE) },
        ],
        groups: vec![Group { name: b"shared", symbol: None, deduplicated: true }],
    };
    let address = |target| {
        [
            Referring(0x9000_0000, "adrp x0, ", PAGE, target),
            Referring(0x9100_0000, "add x0, x0, :lo12:", LOW_12, target),
        ]
    };
    let mut main = vec![
        Plain(0xa9bf_7bfd, "stp x29, x30, [sp, #-16]!"),
        Unwind(Cfi::DefCfa { register: 31, offset: 16 }),
        Unwind(Cfi::Offset { register: 29, offset: -16 }),
        Unwind(Cfi::Offset { register: 30, offset: -8 }),
        Unwind(Cfi::RememberState),
        Unwind(Cfi::Offset { register: 72, offset: -800 }),
        Referring(0x1000_0001, "adr x1, ", ADR, Target::Label { function: 0, label: 7 }),
    ];
    main.extend(address(Target::Pool));
    main.extend([Referring(0x9400_0000, "bl ", CALL, Target::Library("puts")), Unwind(Cfi::Restore { register: 72 })]);
    main.extend(address(Target::Symbol(4)));
    main.extend([Plain(0xf940_0000, "ldr x0, [x0]"), Plain(0xd61f_0000, "br x0")]);
    main.extend((0..300).map(|_| Plain(0xd420_0000, "brk #0")));
    main.extend([
        Label(7),
        Unwind(Cfi::RestoreState),
        Unwind(Cfi::DefCfa { register: 29, offset: 16 }),
        Referring(0x9400_0000, "bl ", CALL, Target::Symbol(1)),
        Plain(0x5280_0000, "mov w0, #0"),
        Plain(0xa8c1_7bfd, "ldp x29, x30, [sp], #16"),
        Unwind(Cfi::Restore { register: 30 }),
        Plain(0xd65f_03c0, "ret"),
    ]);
    let mut helper = Vec::from(address(Target::Symbol(3)));
    helper.push(Referring(0x1400_0000, "b ", CALL - 1, Target::Symbol(2)));
    let shared = [Referring(0x1400_0000, "b ", CALL - 1, Target::Library("puts"))];

    let names = Names::new(&object);
    let used = text.then_some(&names);
    let functions =
        [fragment(0, &main, b"pool\0", used), fragment(1, &helper, b"", used), fragment(2, &shared, b"", used)];
    let (mut string, mut table) = (Data::zeros(100), Data::zeros(8));
    string.put(0, b"\"\\\x011\n// end");
    table.references.push(Reference {
        offset: 0,
        size: 8,
        target: Target::Label { function: 0, label: 7 },
        minus: None,
        addend: 0,
    });
    let contents: Vec<_> =
        (0..).zip(functions.iter().map(Contents::Code).chain([&string, &table].map(Contents::Data))).collect();
    if text { object.write_text(&names, &contents) } else { object.write_elf(&contents) }.unwrap()
}

#[test]
fn objects_and_text_make_the_same_program() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let observe = || {
        run(folder, "aarch64-linux-gnu-gcc -static a.o -o a.out");
        assert_eq!(run(folder, "qemu-aarch64 a.out"), "pool\n\"\\\x011\n// end\n");
        let frames = run(folder, "llvm-dwarfdump-22 --eh-frame a.o");
        let rows: Vec<String> = frames.lines().filter(|line| line.contains(": CFA=")).map(String::from).collect();
        assert_eq!(rows.len(), 7);
        (run(folder, "llvm-objdump-22 -dr a.o"), rows)
    };
    fs::write(folder.join("a.o"), program(false)).unwrap();
    fs::write(folder.join("a.s"), program(true)).unwrap();
    let direct = observe();
    for assembler in ASSEMBLERS {
        run(folder, &format!("{assembler} a.s -o a.o"));
        assert_eq!(observe(), direct, "{assembler}");
    }
}

#[test]
fn more_sections_than_sixteen_bits_count() {
    const COUNT: u32 = 70_000;
    let name = |index| if index == COUNT - 1 { "_start".into() } else { format!("f{index}") };
    let definition = |section| Definition::Code { section, align: 2, pool_section: 0 };
    let section = |index| Section { named_after: Some(index), ..Section::new(b".text", SectionKind::Bits, CODE) };
    let object = Object {
        assembled: 0..0,
        machine: &AARCH64,
        file_name: b"many.c",
        symbols: (0..COUNT).map(|index| symbol(&name(index), Binding::Local, definition(index))).collect(),
        sections: (0..COUNT).map(section).collect(),
        groups: Vec::new(),
    };
    let mut object = object;
    object.symbols[COUNT as usize - 1].binding = Binding::Global;
    let plain = |steps: &[Step]| Fragment { unwinds: false, ..fragment(0, steps, b"", None) };
    let trap = plain(&[Plain(0xd420_0000, "brk #0")]);
    let exit =
        plain(&[Plain(0x5280_0000, "mov w0, #0"), Plain(0x5280_0ba8, "mov w8, #93"), Plain(0xd400_0001, "svc #0")]);
    let start = plain(&[Referring(0x9400_0000, "bl ", CALL, Target::Symbol(COUNT - 9))]);
    let body = |index| match COUNT - index {
        1 => &start,
        9 => &exit,
        _ => &trap,
    };
    let contents: Vec<_> = (0..COUNT).map(|index| (index, Contents::Code(body(index)))).collect();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.o"), object.write_elf(&contents).unwrap()).unwrap();
    run(folder.path(), "aarch64-linux-gnu-ld.gold --gc-sections a.o -o a.out");
    run(folder.path(), "qemu-aarch64 a.out");
}
