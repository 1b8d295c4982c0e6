//! `--link-bitcode`, on libraries of our own and on the vendors'.

use tercet_sim::{Argument, Launch, Program};

use crate::sandbox::{ROOT, Sandbox, documented};

const MAIN: &str = r#"target triple = "aarch64-linux-gnu"
@secret = internal global i32 1000
@bias = constant i32 3
declare i32 @first(i32)
define i32 @hook() { ret i32 20 }
define i32 @main() {
  %r = call i32 @first(i32 1)
  ret i32 %r
}"#;

const FIRST: &str = r#"%pair = type { i8, i32 }
@secret = internal constant [2 x %pair] [%pair { i8 0, i32 1 }, %pair { i8 0, i32 7 }]
@0 = private constant ptr getelementptr (i8, ptr @secret, i64 4)
@bias = external constant i32
@first = alias i32 (i32), ptr @real_first
declare i32 @second()
declare i32 @absent()
declare i32 @abs(i32)
define weak i32 @hook() { ret i32 99 }
define i32 @unused() { %r = call i32 @absent() ret i32 %r }
define i32 @real_first(i32 %index) {
entry:
  %bias = load i32, ptr @bias
  %is_old = icmp slt i32 %bias, 2
  br i1 %is_old, label %old, label %merge
old:
  br label %merge
merge:
  %kind = phi i8 [ 1, %old ], [ 2, %entry ]
  switch i8 %kind, label %never [ i8 2, label %new ]
never:
  %u = call i32 @unused()
  ret i32 %u
new:
  %base = load ptr, ptr @0
  %at = getelementptr %pair, ptr %base, i32 %index
  %a = load i32, ptr %at
  %b = call i32 @second()
  %c = call i32 @hook()
  %d = call i32 @abs(i32 %b)
  %ac = add i32 %a, %c
  %acd = add i32 %ac, %d
  %r = add i32 %acd, %bias
  ret i32 %r
}"#;

const SECOND: &str = "@secret = internal global i32 -12
define i32 @first(i32) { ret i32 0 }
define i32 @second() { %r = load i32, ptr @secret ret i32 %r }";

#[test]
fn takes_only_what_is_needed_and_keeps_it_internal() {
    let sandbox = Sandbox::new();
    [("main.ll", MAIN), ("first.ll", FIRST), ("second.ll", SECOND)]
        .iter()
        .for_each(|(name, text)| sandbox.write(name, text));
    sandbox.run("llvm-as-22 main.ll; llvm-as-22 first.ll; llvm-as-22 second.ll");
    for (level, ours, theirs) in [("-O0", "ll", "bc"), ("-O2", "bc", "ll")] {
        let libraries = format!("--link-bitcode first.{theirs} --link-bitcode=second.{theirs}");
        sandbox.run(&format!("tercet {level} -verify-machineinstrs -filetype=obj main.{ours} {libraries}"));
        assert_eq!(sandbox.run("tercet-cc -static main.o; qemu-aarch64 a.out || echo $?"), "42\n");
        assert_eq!(sandbox.run("llvm-nm-22 -gj main.o"), "abs\nbias\nhook\nmain\n");
        assert!(!sandbox.run("llvm-nm-22 main.o").contains("unused"));
    }
}

#[test]
fn an_error_names_the_library() {
    let sandbox = Sandbox::new();
    sandbox.write("main.ll", MAIN);
    sandbox.write("empty.ll", "");
    for (library, words) in [
        (
            "define i64 @first(i32) { ret i64 0 }",
            "bad.ll: error: in @first: @first is i64 (i32) here, but i32 (i32) elsewhere",
        ),
        ("define i32 @first(i32) { ret i8 0 }", "bad.ll: error: in @first: "),
        ("target triple = \"nvptx64\"", "bad.ll: error: it is for nvptx64"),
        ("BC", "bad.ll: error: "),
        ("@secret = external global i32 define i32 @first(i32) { %r = load i32, ptr @secret ret i32 %r }", "@secret"),
    ] {
        sandbox.write("bad.ll", library);
        sandbox.fail("tercet main.ll --link-bitcode empty.ll --link-bitcode bad.ll", words);
    }
    sandbox.fail("tercet main.ll --link-bitcode absent.bc", "absent.bc: error: cannot read");
}

const LANES: usize = 32;
type Function = (&'static str, fn(f64) -> f64);
const FUNCTIONS: [Function; 6] = [
    ("sin", f64::sin),
    ("tan", f64::tan),
    ("log", f64::ln),
    ("cbrt", f64::cbrt),
    ("sqrt", f64::sqrt),
    ("atan", f64::atan),
];

/// Each lane puts every function's result, for `double` and for `float`, in the rows below its input.
fn kernel(head: &str, lane: &str, name: impl Fn(&str, &str) -> String) -> String {
    let mut declarations = String::new();
    let mut body = format!(
        "{lane}\n%at = getelementptr double, ptr addrspace(1) %rows, i32 %lane\n\
         %x = load double, ptr addrspace(1) %at\n%y = fptrunc double %x to float\n"
    );
    for (index, (function, _)) in FUNCTIONS.iter().enumerate() {
        let (wide, narrow) = (name(function, "f64"), name(function, "f32"));
        declarations += &format!("declare double @{wide}(double)\ndeclare float @{narrow}(float)\n");
        let (row, next) = (2 * index + 1, 2 * index + 2);
        body += &format!("%r{row} = call double @{wide}(double %x)\n%n{row} = call float @{narrow}(float %y)\n");
        body += &format!("%r{next} = fpext float %n{row} to double\n");
        for row in [row, next] {
            body += &format!("%p{row} = getelementptr [{LANES} x double], ptr addrspace(1) %at, i32 {row}\n");
            body += &format!("store double %r{row}, ptr addrspace(1) %p{row}\n");
        }
    }
    format!("{declarations}{head} void @run(ptr addrspace(1) %rows) {{\n{body}ret void\n}}\n")
}

fn check(sandbox: &Sandbox, code: &str) {
    // The large ones take the way through the tables of 2/π.
    let inputs: Vec<f64> = (0..LANES as i32).map(|lane| f64::from(0.01 * 7f32.powi(lane))).collect();
    let mut rows: Vec<u8> = inputs.iter().flat_map(|input| input.to_le_bytes()).collect();
    rows.resize(rows.len() * (1 + 2 * FUNCTIONS.len()), 0);
    let mut arguments = [Argument::Buffer(rows)];
    let program = Program::load(&std::fs::read(sandbox.path(code)).unwrap()).unwrap();
    program.run(&Launch::new("run", [1, 1, 1], [LANES as u32, 1, 1]), &mut arguments).unwrap();
    for (index, bytes) in arguments[0].buffer().unwrap().as_chunks().0[LANES..].iter().enumerate() {
        let ((name, function), input) = (FUNCTIONS[index / LANES / 2], inputs[index % LANES]);
        let (result, error) = (f64::from_le_bytes(*bytes), [1e-15, 1e-6][index / LANES % 2]);
        assert!((result / function(input) - 1.0).abs() < error, "{name}({input}) is not {result}");
    }
}

fn with_device_libraries() -> Sandbox {
    let sandbox = Sandbox::new();
    let backends = format!("{ROOT}/target/tools/front-ends/triton/backends");
    sandbox.run(&format!("ln -s '{backends}'/*/lib/{{libdevice.10,oc?l}}.bc ."));
    let nvidia = kernel(
        "target triple = \"nvptx64-nvidia-cuda\"\ndefine ptx_kernel",
        "%lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
        |name, ty| format!("__nv_{name}{}", if ty == "f32" { "f" } else { "" }),
    );
    let head = "target triple = \"amdgcn-amd-amdhsa\"\ndeclare i64 @__ockl_get_global_id(i32)\ndefine amdgpu_kernel";
    let lane = "%id = call i64 @__ockl_get_global_id(i32 0)\n%lane = trunc i64 %id to i32";
    sandbox.write("cuda.ll", nvidia);
    sandbox.write("hip.ll", kernel(head, lane, |name, ty| format!("__ocml_{name}_{ty}")));
    sandbox
}

#[test]
fn the_documented_commands_give_code_that_runs() {
    let sandbox = with_device_libraries();
    sandbox.run(&documented("usage.md", "Device libraries"));
    check(&sandbox, "cuda.s");
    check(&sandbox, "hip.hsaco");
}

#[test]
fn libdevice_runs() {
    let sandbox = with_device_libraries();
    for flags in ["-mcpu=sm_52 -O2", "-mcpu=sm_90 -O0"] {
        sandbox.run(&format!("tercet {flags} -verify-machineinstrs --link-bitcode libdevice.10.bc cuda.ll"));
        sandbox.run("\"$ROOT\"/target/tools/cuda-12/nvidia/cuda_nvcc/bin/ptxas -O0 -arch=sm_90 cuda.s");
        check(&sandbox, "cuda.s");
    }
}

#[test]
fn rocms_libraries_run() {
    let sandbox = with_device_libraries();
    for flags in
        ["gfx803", "gfx90a -O0", "gfx1030 -amdhsa-code-object-version=4", "gfx1100 -mattr=+wavefrontsize64", "gfx1201"]
    {
        sandbox.run(&format!("tercet -mcpu={flags} -verify-machineinstrs -filetype=hsaco --link-bitcode ockl.bc --link-bitcode ocml.bc hip.ll"));
        check(&sandbox, "hip.hsaco");
    }
}
