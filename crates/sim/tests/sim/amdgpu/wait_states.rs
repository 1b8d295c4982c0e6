//! llc's code for products raises no alarm, and raises one when any of its `s_nop`s is shorter.

use super::{link, run, text_of};

/// The processors, the intrinsic, and the type and registers of a factor and of the sum.
type Product = (&'static str, &'static str, (&'static str, u32), (&'static str, u32));

#[rustfmt::skip]
const PRODUCTS: &[Product] = &[
    ("gfx908 gfx90a gfx942 gfx950", "mfma.f32.4x4x4f16",     ("<4 x half>", 2), ("<4 x float>", 4)),
    ("gfx908 gfx90a gfx942 gfx950", "mfma.f32.16x16x16f16",  ("<4 x half>", 2), ("<4 x float>", 4)),
    ("gfx908 gfx90a gfx942 gfx950", "mfma.f32.32x32x8f16",   ("<4 x half>", 2), ("<16 x float>", 16)),
    ("gfx90a gfx942 gfx950",        "mfma.f32.16x16x4f32",   ("float", 1),      ("<4 x float>", 4)),
    ("gfx90a gfx942 gfx950",        "mfma.f64.16x16x4f64",   ("double", 2),     ("<4 x double>", 8)),
    ("gfx90a gfx950",               "mfma.f64.4x4x4f64",     ("double", 2),     ("double", 2)),
    ("gfx942",                      "mfma.f32.4x4x1f32",     ("float", 1),      ("<4 x float>", 4)),
    ("gfx942",                      "mfma.i32.16x16x4i8",    ("i32", 1),        ("<16 x i32>", 16)),
    ("gfx942",                      "mfma.f32.16x16x8.xf32", ("<2 x float>", 2), ("<4 x float>", 4)),
    ("gfx950",                      "mfma.f32.32x32x16.f16", ("<8 x half>", 4), ("<16 x float>", 16)),
];

/// A product's result is accumulated, multiplied, stored and computed with.
fn kernel(&(_, name, (factor, few), (sum, many)): &Product) -> String {
    let (narrow, wide) = (format!("<{few} x i32>"), format!("<{many} x i32>"));
    let first = (0..few).map(|index| format!("i32 {index}")).collect::<Vec<_>>().join(", ");
    let product = |a: &str, c: &str| {
        format!("call {sum} @llvm.amdgcn.{name}({factor} {a}, {factor} %b, {sum} {c}, i32 0, i32 0, i32 0)")
    };
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %buffer) {{
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %own = getelementptr [64 x i8], ptr addrspace(1) %buffer, i32 %lane
          %loaded = load volatile {narrow}, ptr addrspace(1) %own
          %b = load volatile {factor}, ptr addrspace(1) %own
          %c = load volatile {sum}, ptr addrspace(1) %own
          %changed = xor {narrow} %loaded, splat (i32 1)
          %a = bitcast {narrow} %changed to {factor}
          %one = {}
          %two = {}
          %words = bitcast {sum} %two to {wide}
          %part = shufflevector {wide} %words, {wide} poison, {narrow} <{first}>
          %again = bitcast {narrow} %part to {factor}
          %three = {}
          store volatile {sum} %three, ptr addrspace(1) %own
          %four = {}
          %bits = bitcast {sum} %four to {wide}
          %flipped = xor {wide} %bits, splat (i32 1)
          store volatile {wide} %flipped, ptr addrspace(1) %own
          ret void
        }}",
        product("%a", "%c"),
        product("%b", "%one"),
        product("%again", "%two"),
        product("%a", "%three"),
    )
}

#[test]
fn every_wait_state_is_needed() {
    let (mut unnoticed, mut shortened) = (Vec::new(), 0);
    for (cpu, product) in PRODUCTS.iter().flat_map(|product| product.0.split(' ').map(move |cpu| (cpu, product))) {
        // With replay after a page fault, llc would part clauses with more `s_nop`s.
        let target = [&format!("-mcpu={cpu}")[..], "-mattr=-xnack"];
        let text = text_of(&[&["-mtriple=amdgcn-amd-amdhsa"], &target[..]].concat(), &kernel(product));
        let options = [&["-triple=amdgcn-amd-amdhsa"], &target[..]].concat();
        let attempt = |lines: &[&str]| run(&link("llvm-mc-22", &options, &lines.join("\n")), 64, 64 * 16);
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(attempt(&lines).err(), None, "{cpu}, {}", product.1);
        for (at, line) in lines.iter().enumerate().filter(|(at, _)| !lines.get(at + 1).unwrap_or(&"").contains("s_nop"))
        {
            let Some(count) = line.strip_prefix("\ts_nop ").map(|count| count.parse::<u32>().unwrap()) else {
                continue;
            };
            let shorter = count.checked_sub(1).map(|count| format!("s_nop {count}")).unwrap_or_default();
            let changed = [&lines[..at], &[&shorter], &lines[at + 1..]].concat();
            shortened += 1;
            if !attempt(&changed).is_err_and(|error| error.message.contains("hazard")) {
                unnoticed.push(format!("{cpu}:\n{}", lines[at - 3..at + 2].join("\n")));
            }
        }
    }
    assert!(unnoticed.is_empty() && shortened > 80, "of {shortened}:\n{}", unnoticed.join("\n"));
}
