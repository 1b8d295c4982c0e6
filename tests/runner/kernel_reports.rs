//! What tercet says about an AMDGPU kernel: the source line of each instruction, and the resources that it needs.

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;

use crate::scratch::{Run, Scratch};
use crate::{compiler, trial};

const WITH_LINES: &str = r#"target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @root(ptr addrspace(1) %p) !dbg !4 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !6
  %at = getelementptr float, ptr addrspace(1) %p, i32 %lane, !dbg !6
  %x = load float, ptr addrspace(1) %at, !dbg !6
  %y = call float @llvm.amdgcn.sqrt(float %x), !dbg !7
  store float %y, ptr addrspace(1) %at, !dbg !8
  ret void, !dbg !8
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, isOptimized: true, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "root.py", directory: "/kernels")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "root", file: !1, line: 3, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "square_root", file: !1, line: 20, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DILocation(line: 4, column: 9, scope: !4)
!7 = !DILocation(line: 21, column: 5, scope: !5, inlinedAt: !DILocation(line: 5, column: 9, scope: !4))
!8 = !DILocation(line: 6, column: 5, scope: !4)
"#;

pub fn trials() -> [Trial; 2] {
    [trial("kernel-reports::lines".into(), lines), trial("kernel-reports::resources".into(), resources)]
        .map(|trial| trial.with_ignored_flag(compiler::is_llc()))
}

fn printed(scratch: &Scratch, line: &str) -> Result<String> {
    let words: Vec<&str> = line.split(' ').collect();
    let mut command = if words[0] == "tercet" { compiler::command(scratch) } else { scratch.command(words[0]) };
    Ok(String::from_utf8(command.args(&words[1..]).succeed()?)?)
}

fn lines(scratch: &Scratch) -> Result<()> {
    scratch.write("k.ll", WITH_LINES)?;
    for line in [
        "tercet -mcpu=gfx1100 k.ll -filetype=hsaco -o direct.hsaco",
        "tercet -mcpu=gfx1100 k.ll -filetype=obj -o k.o",
        "ld.lld-22 -shared k.o -o linked.hsaco",
        "tercet -mcpu=gfx1100 k.ll -o k.s",
        "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj k.s -o text.o",
        "ld.lld-22 -shared text.o -o text.hsaco",
    ] {
        printed(scratch, line)?;
    }
    for file in ["direct.hsaco", "linked.hsaco", "text.hsaco"] {
        printed(scratch, &format!("llvm-dwarfdump-22 --verify {file}"))?;
        let listing = printed(scratch, &format!("llvm-objdump-22 -d {file}"))?;
        for (mnemonic, places) in
            [("global_load", &["4:9"][..]), ("v_sqrt", &["21:5", "5:9"]), ("global_store", &["6:5"])]
        {
            let line = listing.lines().find(|line| line.contains(mnemonic)).context(mnemonic)?;
            let address =
                line.split("// ").nth(1).and_then(|comment| comment.split(':').next()).context("no address")?;
            let found = printed(scratch, &format!("llvm-symbolizer-22 --obj={file} 0x{address}"))?;
            let found: Vec<&str> = found.lines().filter_map(|line| line.strip_prefix("/kernels/root.py:")).collect();
            ensure!(found == places, "in {file}, {mnemonic} is at {found:?}");
        }
    }
    Ok(())
}

fn resources(scratch: &Scratch) -> Result<()> {
    let kernel = |name: &str, body: &str, attributes: &str| {
        format!(
            "define amdgpu_kernel void @{name}(ptr addrspace(1) %p) \"amdgpu-flat-work-group-size\"=\"1,256\" {attributes} {{\n{body}\nret void\n}}\n"
        )
    };
    let crowd = "%x = load volatile <64 x i32>, ptr addrspace(1) %p\nstore volatile <64 x i32> %x, ptr addrspace(1) %p";
    let module = [
        "target triple = \"amdgcn-amd-amdhsa\"\n@tile = addrspace(3) global [20000 x i8] poison\n".into(),
        kernel("\"a \\22name\\22\"", "", ""),
        kernel("tiled", "store volatile i8 0, ptr addrspace(3) @tile", ""),
        kernel("wide", "call void asm sideeffect \"\", \"~{v129},~{a9}\"()", ""),
        kernel("few", "", "\"amdgpu-waves-per-eu\"=\"1,2\""),
        kernel("crowded", crowd, "\"amdgpu-waves-per-eu\"=\"8\""),
    ];
    scratch.write("k.ll", module.concat())?;
    let report: serde_json::Value =
        serde_json::from_str(&printed(scratch, "tercet -mcpu=gfx90a -filetype=obj k.ll --resources=json")?)?;
    let [plain, tiled, wide, few, crowded] = [0, 1, 2, 3, 4].map(|index| &report["kernels"][index]);
    ensure!(plain["name"] == "a \"name\"" && plain["occupancy"] == 8 && plain["limited_by"] == "hardware", "{plain}");
    ensure!(tiled["lds_bytes"] == 20000 && tiled["occupancy"] == 3 && tiled["limited_by"] == "lds", "{tiled}");
    ensure!(
        wide["vgprs"] == 130 && wide["agprs"] == 10 && wide["occupancy"] == 3 && wide["limited_by"] == "vgprs",
        "{wide}"
    );
    ensure!(few["occupancy"] == 2, "{few}");
    let spills = crowded["vgpr_spills"].as_u64().filter(|&spills| spills > 0).context("nothing was spilled")?;
    ensure!(crowded["occupancy"] == 8 && crowded["scratch_bytes"] == 4 * spills, "{crowded}");
    let table = printed(scratch, "tercet -mcpu=gfx90a -filetype=null --resources k.ll")?;
    ensure!(
        table.lines().any(|line| line.split_whitespace().rev().take(5).eq(["tiled", "lds", "3", "0", "20000"])),
        "{table}"
    );
    ensure!(
        printed(scratch, "tercet -mtriple=nvptx64 --resources /dev/null -o k.ptx")
            .is_err_and(|error| error.to_string().contains("ptxas"))
    );
    Ok(())
}
