//! AMDGPU kernels whose results are too tedious to write down: in the simulator, they must be those of llc's code.

mod images;

use std::fmt::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use libtest_mimic::Trial;
use object::{Object, ObjectSection};
use tercet_sim::{Argument, Launch, Program};

use crate::compiler;
use crate::scratch::{Run, Scratch};

const PROCESSORS: &[&str] = &["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1100-w64", "gfx1201"];
const LDS: &str = "@lds = internal addrspace(3) global [256 x <4 x i32>] poison\n";
const ATTRIBUTES: &str = "attributes #0 = { \"amdgpu-flat-work-group-size\"=\"1,64\" }\n";
const LANES: u32 = 64;
/// The bytes of input and of output for each lane.
const ROW: usize = 4096;

/// The first lines of a kernel, which give each lane its rows of any bits, of small numbers and of output.
fn head(name: &str) -> String {
    let mut text = format!(
        "define amdgpu_kernel void @{name}(ptr addrspace(1) %all.bits, ptr addrspace(1) %all.small, ptr addrspace(1) %all.out) #0 {{
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()\n"
    );
    for row in ["bits", "small", "out"] {
        writeln!(text, "  %{row} = getelementptr [{ROW} x i8], ptr addrspace(1) %all.{row}, i32 %lane").unwrap();
    }
    text
}

fn load(name: &str, ty: &str, row: &str, place: usize) -> String {
    format!(
        "  %{name}.at = getelementptr [128 x i8], ptr addrspace(1) %{row}, i32 {place}\n  %{name} = load {ty}, ptr addrspace(1) %{name}.at\n"
    )
}

fn store(name: &str, ty: &str, place: usize) -> String {
    format!(
        "  %{name}.to = getelementptr [128 x i8], ptr addrspace(1) %out, i32 {place}\n  store {ty} %{name}, ptr addrspace(1) %{name}.to\n"
    )
}

/// A kernel around one line of `intrinsics.txt`.
fn call_kernel(name: &str, call: &str) -> Result<String> {
    let (result, rest) = call.split_once(" @").context("no name")?;
    let (intrinsic, arguments) = rest.trim_end_matches(')').split_once('(').context("no arguments")?;
    let (mut text, mut passed) = (head(name), Vec::new());
    for (index, argument) in arguments.split(", ").enumerate() {
        let is_float = ["half", "float", "double"].iter().any(|word| argument.contains(word));
        let row = if is_float || intrinsic.contains("fp8") || intrinsic.contains("bf") { "small" } else { "bits" };
        passed.push(match argument {
            "global" => "ptr addrspace(1) %bits".into(),
            "lds" => {
                text += &load("filling", "<4 x i32>", "bits", 0);
                text += "  %own = getelementptr <4 x i32>, ptr addrspace(3) @lds, i32 %lane\n";
                text += "  store <4 x i32> %filling, ptr addrspace(3) %own\n";
                "ptr addrspace(3) %own".into()
            }
            _ if argument.contains(' ') && !argument.ends_with('>') => argument.to_owned(),
            _ => {
                text += &load(&format!("a{index}"), argument, row, index);
                format!("{argument} %a{index}")
            }
        });
    }
    text += &format!("  %result = call {result} @llvm.amdgcn.{intrinsic}({})\n", passed.join(", "));
    Ok(text + &store("result", result, 0) + "  ret void\n}\n")
}

/// A loop with this many sums of 32 words, of which the first is scaled in each turn, and the second is read twice.
fn tile_kernel(name: &str, sums: usize) -> String {
    let product = |result: &str, a: &str, addend: &str| {
        format!(
            "  %{result} = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float %{a}, float %b, <32 x float> %{addend}, i32 0, i32 0, i32 0)\n"
        )
    };
    let mut text = head(name) + &load("first", "<32 x float>", "small", 0) + "  br label %loop\nloop:\n";
    text += "  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]\n";
    for sum in 0..sums {
        let start = if sum == 2 { "%first" } else { "zeroinitializer" };
        writeln!(text, "  %old{sum} = phi <32 x float> [ {start}, %entry ], [ %new{sum}, %loop ]").unwrap();
    }
    text += "  %b.at = getelementptr float, ptr addrspace(1) %small, i32 %turn\n  %b = load float, ptr addrspace(1) %b.at\n";
    text += "  %scaled = fmul <32 x float> %old0, splat (float 0.5)\n";
    for sum in 0..sums {
        text += &load(&format!("a{sum}"), "float", "small", sum + 1);
        let addend = match sum {
            0 => "scaled".into(),
            3 => "old1".into(),
            _ => format!("old{sum}"),
        };
        text += &product(&format!("new{sum}"), &format!("a{sum}"), &addend);
    }
    text +=
        "  %next = add i32 %turn, 1\n  %more = icmp ult i32 %next, 3\n  br i1 %more, label %loop, label %done\ndone:\n";
    (0..sums).for_each(|sum| text += &store(&format!("new{sum}"), "<32 x float>", sum));
    text + "  ret void\n}\n"
}

/// Accumulators as the operands of inline assembly, in a function that must save the one that it overwrites.
const ASSEMBLY: &str = r#"  %x = load i32, ptr addrspace(1) %bits
  %kept = call i32 asm sideeffect "v_accvgpr_write_b32 $0, $1\0As_nop 4", "={a40},v"(i32 %x)
  %y = call i32 @overwrite(i32 %lane)
  %back = call i32 asm sideeffect "s_nop 4\0Av_accvgpr_read_b32 $0, $1", "=v,a"(i32 %kept)
  %sum = add i32 %back, %y
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
define internal i32 @overwrite(i32 %x) noinline {
  call void asm sideeffect "v_accvgpr_write_b32 a40, 7", "~{a40}"()
  ret i32 %x
}
"#;

/// Arithmetic that some processors do on two floats at once, with sources of each kind.
const PAIRS: &str = "  %at = getelementptr <4 x float>, ptr addrspace(1) %small, i32 1
  %a = load <4 x float>, ptr addrspace(1) %small
  %b = load <4 x float>, ptr addrspace(1) %at
  %same = load float, ptr addrspace(1) %all.small
  %own = uitofp i32 %lane to float
  %same.0 = insertelement <4 x float> poison, float %same, i32 0
  %sames = shufflevector <4 x float> %same.0, <4 x float> poison, <4 x i32> zeroinitializer
  %own.0 = insertelement <4 x float> poison, float %own, i32 0
  %owns = shufflevector <4 x float> %own.0, <4 x float> poison, <4 x i32> zeroinitializer
  %scaled = fmul <4 x float> %a, %sames
  %less = fsub <4 x float> %owns, %scaled
  %negated = fneg <4 x float> %b
  %fused = call <4 x float> @llvm.fma(<4 x float> %less, <4 x float> %negated, <4 x float> %owns)
  %sum = fadd <4 x float> %fused, splat (float 1.5)
  store <4 x float> %sum, ptr addrspace(1) %out
  ret void
}
";

/// Moves between lanes that fold into their readers, on either side, and one that leaves some lanes as they were.
const MOVES: &str = "  %x = load i32, ptr addrspace(1) %bits
  %right = call i32 @llvm.amdgcn.update.dpp(i32 %lane, i32 %x, i32 273, i32 15, i32 15, i1 true)
  %sum = add i32 %x, %right
  %left = call i32 @llvm.amdgcn.update.dpp(i32 %lane, i32 %sum, i32 258, i32 15, i32 15, i1 true)
  %less = sub i32 %x, %left
  %some = call i32 @llvm.amdgcn.update.dpp(i32 %lane, i32 %less, i32 276, i32 5, i32 15, i1 false)
  %mixed = xor i32 %some, %sum
  %floats = load <2 x float>, ptr addrspace(1) %small
  %halves = fptrunc <2 x float> %floats to <2 x half>
  %bfloats = fptrunc <2 x float> %floats to <2 x bfloat>
  %all.0 = insertvalue { i32, <2 x half>, <2 x bfloat> } poison, i32 %mixed, 0
  %all.1 = insertvalue { i32, <2 x half>, <2 x bfloat> } %all.0, <2 x half> %halves, 1
  %all = insertvalue { i32, <2 x half>, <2 x bfloat> } %all.1, <2 x bfloat> %bfloats, 2
  store { i32, <2 x half>, <2 x bfloat> } %all, ptr addrspace(1) %out
  ret void
}
";

/// The clocks, without the bits that a short kernel changes.
const CLOCKS: &str = "  %cycles = call i64 @llvm.readcyclecounter()
  %ticks = call i64 @llvm.readsteadycounter()
  %first = insertelement <2 x i64> poison, i64 %cycles, i32 0
  %both = insertelement <2 x i64> %first, i64 %ticks, i32 1
  %coarse = lshr <2 x i64> %both, splat (i64 16)
  store <2 x i64> %coarse, ptr addrspace(1) %out
  ret void
}
";

/// In waves of 32, the first reads what the second stores before the barrier. The other resource must stay apart.
const WAVE_SYNC: &str = r#"  %size = call i32 @llvm.amdgcn.wavefrontsize()
  %others = udiv i32 63, %size
  %any = load i32, ptr addrspace(1) %all.bits
  %resource = and i32 %any, 31
  call void @llvm.amdgcn.ds.gws.init(i32 %others, i32 %resource)
  call void @llvm.amdgcn.ds.gws.init(i32 9, i32 40)
  call void @llvm.amdgcn.s.barrier()
  call void @llvm.amdgcn.ds.gws.barrier(i32 %others, i32 %resource)
  store i32 %lane, ptr addrspace(1) %out
  fence syncscope("agent") release
  call void @llvm.amdgcn.ds.gws.barrier(i32 %others, i32 %resource)
  fence syncscope("agent") acquire
  %opposite = sub i32 63, %lane
  %from = getelementptr [4096 x i8], ptr addrspace(1) %all.out, i32 %opposite
  %seen = load i32, ptr addrspace(1) %from
  %to = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %seen, ptr addrspace(1) %to
  ret void
}
"#;

/// Each kernel's name and what it tests, and their text.
type Module = (Vec<(String, String)>, String);

fn module(processor: &str) -> Result<Module> {
    let (mut kernels, mut text) = (Vec::new(), String::from(LDS));
    let mut is_wanted = false;
    for line in
        include_str!("../amdgpu/intrinsics.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(processors) => is_wanted = processors.split(' ').any(|name| name == processor),
            None if is_wanted => {
                let name = format!("call{}", kernels.len());
                text += &call_kernel(&name, line).context(line)?;
                kernels.push((name, line.to_owned()));
            }
            None => {}
        }
    }
    text += &(head("moves") + MOVES);
    kernels.push(("moves".into(), "moves between lanes, and rounded pairs".into()));
    if processor.starts_with("gfx1") {
        text += &(head("clocks") + CLOCKS);
        kernels.push(("clocks".into(), "the clocks".into()));
    }
    if processor != "gfx1201" {
        text += &(head("sync") + WAVE_SYNC);
        kernels.push(("sync".into(), "global wave sync".into()));
    }
    if processor.starts_with("gfx9") {
        // They fit in VGPRs, need accumulators, and fit in neither.
        for sums in [4, 9, 16] {
            text += &tile_kernel(&format!("tile{sums}"), sums);
            kernels.push((format!("tile{sums}"), format!("a loop with {sums} sums")));
        }
        text += &(head("pairs") + PAIRS);
        kernels.push(("pairs".into(), "arithmetic on pairs of floats".into()));
        text += &(head("assembly") + ASSEMBLY);
        kernels.push(("assembly".into(), "accumulators in inline assembly".into()));
    }
    Ok((kernels, text + ATTRIBUTES))
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for &processor in PROCESSORS {
        trials.push(crate::trial(format!("beside-llc::{processor}"), move |scratch| {
            let (kernels, text) = module(processor)?;
            scratch.write("module.ll", text)?;
            compare(scratch, processor, &kernels)
        }));
    }
    for &processor in images::PROCESSORS {
        trials.push(crate::trial(format!("beside-llc::images/{processor}"), move |scratch| {
            let (kernels, text) = images::module(processor);
            scratch.write("module.ll", text + ATTRIBUTES)?;
            compare(scratch, processor, &kernels)?;
            compare_text(scratch, processor)
        }));
    }
    trials
}

fn target_flags(processor: &str) -> Vec<String> {
    let wave = processor.ends_with("-w64").then(|| "-mattr=+wavefrontsize64".into());
    [format!("-mcpu={}", processor.trim_end_matches("-w64"))].into_iter().chain(wave).collect()
}

/// llvm-mc must make the code of the last object from the module's text.
fn compare_text(scratch: &Scratch, processor: &str) -> Result<()> {
    let flags = ["-mtriple=amdgcn-amd-amdhsa", "-O2", "module.ll", "-o", "module.s"];
    compiler::command(scratch).args(target_flags(processor)).args(flags).succeed()?;
    let words = ["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", "-filetype=obj", "module.s", "-o", "text.o"];
    scratch.tool(&words).args(target_flags(processor)).succeed()?;
    let code = |name: &str| {
        let bytes = scratch.read(name)?;
        anyhow::Ok(object::File::parse(&*bytes)?.section_by_name(".text").context("no code")?.data()?.to_vec())
    };
    ensure!(code("module.o")? == code("text.o")?, "the text assembles to other code");
    Ok(())
}

fn compare(scratch: &Scratch, processor: &str, kernels: &[(String, String)]) -> Result<()> {
    let build = |mut command: Command, processor: &str| {
        command.args(["-mtriple=amdgcn-amd-amdhsa", "-filetype=obj", "module.ll", "-o", "module.o"]);
        command.args(target_flags(processor)).succeed()?;
        scratch.command("ld.lld-22").args(["-shared", "module.o", "-o", "module.hsaco"]).succeed()?;
        anyhow::Ok(Program::load(&scratch.read("module.hsaco")?)?)
    };
    let mut random = fastrand::Rng::with_seed(1);
    let bits: Vec<u8> = (0..ROW * LANES as usize).map(|_| random.u8(..)).collect();
    // These bytes make a number near 1 in every format, so that no sum is infinite.
    let small: Vec<u8> = bits.iter().map(|byte| byte & 0x87 | 0x38).collect();
    let run = |program: &Program, kernel: &str| {
        let mut arguments = [bits.clone(), small.clone(), vec![0; bits.len()]].map(Argument::Buffer);
        program.run(&Launch::new(kernel, [1; 3], [LANES, 1, 1]), &mut arguments)?;
        anyhow::Ok(arguments[2].buffer().context("no output")?.to_vec())
    };
    // On gfx908, llc crashes on some loops of products and miscompiles others.
    let theirs = build(scratch.command("llc-22"), &processor.replace("gfx908", "gfx90a"))?;
    let expected =
        kernels.iter().map(|(kernel, what)| run(&theirs, kernel).with_context(|| format!("llc's code for {what}")));
    let expected = expected.collect::<Result<Vec<_>>>()?;
    for level in ["-O0", "-O2"] {
        let mut command = compiler::command(scratch);
        command.args([level, "-verify-machineinstrs"]);
        let ours = build(command, processor)?;
        for ((kernel, what), expected) in kernels.iter().zip(&expected) {
            ensure!(expected.iter().any(|&byte| byte != 0), "{what} gives only zeros");
            ensure!(
                run(&ours, kernel).with_context(|| format!("{what} at {level}"))? == *expected,
                "{what} differs at {level}"
            );
        }
    }
    Ok(())
}
