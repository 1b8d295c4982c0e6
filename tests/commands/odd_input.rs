//! Files as people save them, input at the limits, and names that try to be code.

use crate::sandbox::Sandbox;

const TARGETS: [&str; 3] =
    ["-mtriple=aarch64-linux-gnu", "-mtriple=nvptx64 -mcpu=sm_90", "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100"];
const MODULE: &str =
    "source_filename = \"a\"\n; naïve\ndefine i32 @f(i32 %\"é\") {\n  %r = mul i32 %\"é\", 3\n  ret i32 %r\n}\n";

#[test]
fn the_way_of_saving_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.ll", MODULE);
    sandbox.run("llvm-as-22 plain.ll");
    let bitcode = std::fs::read(sandbox.path("plain.bc")).unwrap();
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes).concat();
    let forms = [
        MODULE.replace('\n', "\r\n").into(),
        format!("\u{feff}{MODULE}").into(),
        MODULE.replace(' ', "\t").into(),
        MODULE.trim_end().into(),
        [header, bitcode].concat(),
    ];
    for target in TARGETS {
        let wanted = sandbox.run(&format!("tercet {target} plain.ll -o -"));
        for (index, form) in forms.iter().enumerate() {
            sandbox.write("größe.ll", form);
            assert_eq!(sandbox.run(&format!("tercet {target} größe.ll -o -")), wanted, "form {index}");
        }
    }
}

#[test]
fn another_encoding_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.ll", MODULE);
    sandbox.run("real-tercet -mtriple=aarch64 plain.ll -stop-after=irtranslator -o plain.mir");
    for input in ["plain.ll", "plain.mir"] {
        for encoding in ["UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32", "UTF-32BE"] {
            sandbox.fail(&format!("iconv -f UTF-8 -t {encoding} {input} | tercet -mtriple=aarch64"), &encoding[..6]);
        }
        sandbox.fail(&format!("gzip < {input} | tercet -mtriple=aarch64"), "gzip");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    let function = |body: &str| format!("define void @f(ptr %p, i1 %c) {{\n{body}\nret void\n}}\n");
    let square = |ty: &str| function(&format!("%v = load {ty}, ptr %p\n%w = mul {ty} %v, %v\nstore {ty} %w, ptr %p"));
    let heads: String =
        (0..5000).map(|level| format!("br label %h{level}\nh{level}:\nstore volatile i8 0, ptr %p\n")).collect();
    let latches: String =
        (0..5000).rev().map(|level| format!("br i1 %c, label %h{level}, label %e{level}\ne{level}:\n")).collect();
    for (module, words) in [
        (square("i8200"), "8200"),
        (square("<65536 x i8>"), "past the limits"),
        (format!("@g = global {}i8{} zeroinitializer", "{".repeat(300), "}".repeat(300)), "256"),
        (function(&format!("store i32 {}, ptr %p", "9".repeat(200_000))), "digits"),
        (function(&format!("call void %p({}i8 0)", "i8192 1, ".repeat(513))), "more than 65536 registers"),
        (function(&(heads + &latches)), "loops nest more than 4096 deep"),
    ] {
        sandbox.write("in.ll", module);
        sandbox.fail("tercet -mtriple=aarch64 in.ll", words);
    }
}

/// Each `?n?` is a place for a string from outside. `KERNEL` is the convention, and `SPACE` that of global memory.
const WITH_STRINGS: &str = r#"
source_filename = "a?0?"
@"variable?1?" = SPACE global i32 1
@placed = SPACE global i32 2, section "section?2?"
@"other?3?" = external SPACE global i32
@text = SPACE constant [LENGTH x i8] c"?4?"
declare void @"callee?5?"()
define KERNEL void @"kernel?6?"(ptr SPACE %"argument?7?") !dbg !3 {
  br label %"label?8?"
"label?8?":
  %value = load i32, ptr SPACE @"other?3?", !dbg !5
  store i32 %value, ptr SPACE %"argument?7?", !dbg !5
  call void @"callee?5?"(), !dbg !5
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!llvm.ident = !{!6}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, producer: "producer?9?", emissionKind: FullDebug)
!1 = !DIFile(filename: "file?10?", directory: "folder?11?")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "name?12?", linkageName: "link?13?", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 1, scope: !3)
!6 = !{!"ident?14?"}
"#;

#[test]
fn strings_stay_data() {
    const PLACES: usize = 15;
    // If one of these got out of its string or comment, the assembler would stop.
    const STRINGS: [&[u8]; 4] = [b"\"\n.error \"out\"\n\"", b"\r.error; .error //*/ .error", b"\\", b"\xff\x01 #$%{}'"];
    let judges = [
        ("", "", "llvm-mc-22 -triple=aarch64 -filetype=obj -o /dev/null"),
        ("ptx_kernel", "addrspace(1)", "\"$ROOT\"/target/tools/cuda-12/nvidia/cuda_nvcc/bin/ptxas -c -O0 -arch=sm_90"),
        (
            "amdgpu_kernel",
            "addrspace(1)",
            "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj -o /dev/null",
        ),
    ];
    let sandbox = Sandbox::new();
    for (target, (kernel, space, judge)) in TARGETS.into_iter().zip(judges) {
        let template = WITH_STRINGS.replace("KERNEL", kernel).replace("SPACE", space);
        let mut assembled = 0;
        for (string, place) in STRINGS.into_iter().flat_map(|string| (0..PLACES).map(move |place| (string, place))) {
            let escaped: String = string.iter().map(|byte| format!("\\{byte:02X}")).collect();
            let module = template.replace(&format!("?{place}?"), &escaped);
            let module = module.replace("LENGTH", &if place == 4 { string.len() } else { 0 }.to_string());
            sandbox.write("in.ll", module.split('?').step_by(2).collect::<String>());
            let output = sandbox.shell(&format!("real-tercet {target} -relocation-model=pic in.ll")).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            if output.status.success() {
                sandbox.run(&format!("{judge} in.s # place {place}, {escaped}"));
                assembled += 1;
            } else {
                let is_refusal = message.contains("cannot spell") || message.contains("needs a name in UTF-8");
                assert!(is_refusal, "{target}, place {place}: {message}");
            }
        }
        assert!(assembled >= 35, "{target} takes only {assembled}");
    }
}
