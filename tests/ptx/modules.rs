//! What a host sees of a module: kernels that it must launch, parameters, and directives.

use tercet_sim::Argument;

use crate::{LLC, TERCET, compile, filter, run};

/// As text and as bitcode.
fn both_forms(module: &str) -> [Vec<u8>; 2] {
    [module.into(), filter("llvm-as-22", &["-o", "-"], "module.ll", module.as_bytes())]
}

#[test]
fn constructors_run_forwards_and_destructors_backwards() {
    // The module does the loader's part, and gives the bounds of a sorted array.
    let mut module = String::from(
        "@sorted = addrspace(1) global [2 x ptr] [ptr @a, ptr @b]
        @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }]
            [{ i32, ptr, ptr } { i32 300, ptr @b, ptr null }, { i32, ptr, ptr } { i32 7, ptr @a, ptr null }]
        @llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @a, ptr null }]
        declare i32 @vprintf(ptr, ptr)\n",
    );
    for (stem, name) in [("init", "a"), ("fini", "b")] {
        module += &format!(
            "@__{stem}_array_start = addrspace(1) global ptr addrspace(1) @sorted
            @__{stem}_array_end = addrspace(1) global ptr addrspace(1) getelementptr (ptr, ptr addrspace(1) @sorted, i32 2)
            @text_{name} = constant [2 x i8] c\"{name}\\00\"
            define internal void @{name}() {{\n call i32 @vprintf(ptr @text_{name}, ptr null)\n ret void\n}}\n"
        );
    }
    for compiler in [LLC, TERCET] {
        let ptx = compile(compiler, &["-mcpu=sm_80"], &module);
        assert_eq!(run(&ptx, "nvptx$device$init", 1, &mut []), "ab", "{compiler}");
        assert_eq!(run(&ptx, "nvptx$device$fini", 1, &mut []), "ba", "{compiler}");
        for (start, end) in [("__init_array_object_b_", "_300 = b;"), ("__fini_array_object_a_", "_65535 = a;")] {
            assert!(ptx.lines().any(|line| line.contains(start) && line.ends_with(end)), "{ptx}");
        }
    }
}

#[test]
fn a_grid_constant_is_not_copied() {
    let forms = [
        ("\"nvvm.grid_constant\"", ""),
        ("", "!nvvm.annotations = !{!0}\n!0 = !{ptr @k, !\"grid_constant\", !1}\n!1 = !{i32 2}"),
    ];
    for (attribute, annotation) in forms {
        let module = format!(
            "define i32 @second(ptr %pair) noinline {{
              %at = getelementptr i32, ptr %pair, i32 1
              %value = load i32, ptr %at
              ret i32 %value
            }}
            define ptx_kernel void @k(ptr %out, ptr byval([2 x i32]) align 8 {attribute} %pair) {{
              %value = call i32 @second(ptr %pair)
              store i32 %value, ptr %out
              ret void
            }}\n{annotation}"
        );
        for (form, level) in both_forms(&module).iter().zip(["-O0", "-O2"]) {
            let ptx = compile(TERCET, &["-mcpu=sm_80", level], form);
            assert!(
                ptx.contains("cvta.param") && !ptx.contains("__local_depot") && ptx.starts_with(".version 7.7"),
                "{ptx}"
            );
            let mut arguments = [Argument::Buffer(vec![0; 4]), Argument::Bytes((1..=8).collect())];
            run(&ptx, "k", 1, &mut arguments);
            assert_eq!(arguments[0].buffer().unwrap(), [5, 6, 7, 8]);
        }
    }
}

#[test]
fn images_and_managed_variables_are_declared_as_llc_does() {
    let cuda = "@picture = addrspace(1) global i64 0
        @canvas = addrspace(1) global i64 0
        @both = addrspace(1) global i32 0, align 4
        define ptx_kernel void @k(i64 %given) {
          %texture = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @picture)
          %surface = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @canvas)
          %width = call i32 @llvm.nvvm.txq.width(i64 %texture)
          call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %surface, i32 0, i32 %width)
          call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %given, i32 0, i32 %width)
          ret void
        }
        !nvvm.annotations = !{!0, !1, !2, !3}
        !0 = !{ptr addrspace(1) @picture, !\"texture\", i32 1}
        !1 = !{ptr addrspace(1) @canvas, !\"surface\", i32 1}
        !2 = !{ptr addrspace(1) @both, !\"managed\", i32 1}
        !3 = !{ptr @k, !\"wroimage\", i32 0}";
    let opencl = "define ptx_kernel void @k(i64 %picture, i64 %sampler, i64 %canvas) {
          %texel = call { i32, i32, i32, i32 } @llvm.nvvm.tex.1d.v4s32.s32(i64 %picture, i64 %sampler, i32 3)
          %red = extractvalue { i32, i32, i32, i32 } %texel, 0
          call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %canvas, i32 0, i32 %red)
          ret void
        }
        !nvvm.annotations = !{!0}
        !0 = !{ptr @k, !\"rdoimage\", i32 0, !\"sampler\", i32 1, !\"wroimage\", i32 2}";
    let cases: [(_, _, &[&str]); 2] = [
        (
            cuda,
            "cuda",
            &[
                ".texref picture;",
                ".surfref canvas;",
                ".global .attribute(.managed) .align 4",
                "[picture]",
                "[canvas, ",
            ],
        ),
        (
            opencl,
            "nvcl",
            &[".param .texref k_param_0", ".param .samplerref k_param_1", "[k_param_0, k_param_1, ", "[k_param_2, "],
        ),
    ];
    for (module, system, wanted) in cases {
        let [text, bitcode] = both_forms(module);
        for (compiler, form) in [(LLC, &text), (TERCET, &text), (TERCET, &bitcode)] {
            let ptx = compile(compiler, &[&format!("-mtriple=nvptx64-nvidia-{system}"), "-mcpu=sm_80"], form);
            wanted.iter().for_each(|piece| assert!(ptx.contains(piece), "{compiler} lacks {piece}:\n{ptx}"));
        }
    }
}

#[test]
fn statements_have_their_lines() {
    let module = |kind: &str| {
        format!(
            r#"define ptx_kernel void @k(ptr %p, i32 %a) !dbg !3 {{
              %square = mul i32 %a, %a, !dbg !6
              store i32 %square, ptr %p, !dbg !5
              ret void, !dbg !5
            }}
            !llvm.dbg.cu = !{{!0}}
            !llvm.module.flags = !{{!2}}
            !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: {kind})
            !1 = !DIFile(filename: "a\22;\0A.py", directory: "/home")
            !2 = !{{i32 2, !"Debug Info Version", i32 3}}
            !3 = distinct !DISubprogram(name: "k", file: !1, line: 3, type: !4, spFlags: DISPFlagDefinition, unit: !0)
            !4 = !DISubroutineType(types: !{{}})
            !5 = !DILocation(line: 5, column: 9, scope: !3)
            !6 = !DILocation(line: 41, column: 2, scope: !7, inlinedAt: !5)
            !7 = distinct !DISubprogram(name: "square", file: !8, line: 40, type: !4, spFlags: DISPFlagDefinition, unit: !0)
            !8 = !DIFile(filename: "/lib/math.py", directory: "/home")"#
        )
    };
    let plain = compile(TERCET, &["-mcpu=sm_80"], module("NoDebug"));
    for form in both_forms(&module("LineTablesOnly")) {
        let ptx = compile(TERCET, &["-mcpu=sm_80"], form);
        for piece in [
            ".loc 1 41 2\n\tmul.lo",
            ".loc 2 5 9\n\tst.global",
            ".file 1 \"/lib/math.py\"\n.file 2 \"/home/a_;_.py\"\n",
        ] {
            assert!(ptx.contains(piece), "no {piece} in\n{ptx}");
        }
        let code = ptx.split_inclusive('\n').filter(|line| !line.starts_with("\t.loc ") && !line.starts_with(".file"));
        assert_eq!(code.collect::<String>(), plain);
    }
}
