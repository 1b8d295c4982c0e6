//! A kernel for each image operation and dimension. They take turns at the masks, the types and divergent descriptors.

use super::{Module, head, load, store};

pub const PROCESSORS: &[&str] = &["gfx900", "gfx90a", "gfx1030", "gfx1100-w64", "gfx1201"];

/// gfx90a has the first five.
const OPERATIONS: [&str; 9] =
    ["load", "load.mip", "store", "store.mip", "sample", "sample.lz", "sample.l", "sample.d", "gather4.lz"];
/// With their axes and their coordinates.
const DIMENSIONS: [(&str, usize, usize); 6] =
    [("1d", 1, 1), ("2d", 2, 2), ("3d", 3, 3), ("cube", 2, 3), ("1darray", 1, 2), ("2darray", 2, 3)];
const DATA: [(&str, u32); 7] = [
    ("<4 x float>", 15),
    ("<4 x half>", 15),
    ("float", 4),
    ("<3 x float>", 11),
    ("<2 x half>", 6),
    ("<4 x float>", 15),
    ("<3 x half>", 13),
];
const MARK: u32 = 0x7e7c_e700;

/// `%image` and `%sampler`, in the simulator's format. `%choice` picks one of four images, and a way to wrap.
fn descriptors(memory: &str, dimension: usize, levels: u32, is_divergent: bool) -> String {
    let source = if is_divergent { "%lane" } else { "2" };
    format!(
        "  %choice = and i32 {source}, 3
  %start = getelementptr [40960 x i8], ptr addrspace(1) %all.{memory}, i32 %choice
  %number = ptrtoint ptr addrspace(1) %start to i64
  %pairs = insertelement <4 x i64> bitcast (<8 x i32> <i32 0, i32 0, i32 {dimension}, i32 16, i32 12, i32 8, i32 {levels}, i32 {MARK}> to <4 x i64>), i64 %number, i32 0
  %image = bitcast <4 x i64> %pairs to <8 x i32>
  %clamps = and i32 %choice, 1
  %sampler = insertelement <4 x i32> <i32 0, i32 0, i32 0, i32 {MARK}>, i32 %clamps, i32 1\n"
    )
}

fn kernel(name: &str, operation: &str, dimension: usize, turn: usize) -> String {
    let (spelling, axes, coordinates) = DIMENSIONS[dimension];
    let (stores, gathers) = (operation.starts_with("store"), operation.starts_with("gather"));
    let samples = !stores && !operation.starts_with("load");
    let (ty, mask) = if gathers { ("<4 x float>", 1 << (turn % 4)) } else { DATA[turn % DATA.len()] };
    let levels = if operation == "sample" { 1 } else { 3 };
    let mut text = head(name) + &descriptors(if stores { "out" } else { "small" }, dimension, levels, turn % 5 < 2);
    let derivatives = if operation == "sample.d" { 2 * axes } else { 0 };
    let has_level = operation.ends_with(".mip") || operation == "sample.l";
    let mut arguments = vec![format!("i32 {mask}")];
    for word in 0..derivatives + coordinates + usize::from(has_level) {
        text += &load(&format!("byte{word}"), "i8", "bits", word);
        if samples {
            let scale = if word < derivatives { "0.0009765625" } else { "0.015625" };
            text += &format!("  %whole{word} = uitofp i8 %byte{word} to float\n");
            text += &format!("  %word{word} = fmul float %whole{word}, {scale}\n");
        } else {
            let mask = if word == coordinates { 1 } else { 7 };
            text += &format!("  %whole{word} = zext i8 %byte{word} to i32\n");
            text += &format!("  %word{word} = and i32 %whole{word}, {mask}\n");
        }
        arguments.push(format!("{} %word{word}", if samples { "float" } else { "i32" }));
    }
    arguments.push("<8 x i32> %image".into());
    arguments.extend(samples.then(|| format!("<4 x i32> %sampler, i1 {}", turn % 11 == 3)));
    let (callee, arguments) = (format!("@llvm.amdgcn.image.{operation}.{spelling}"), arguments.join(", "));
    if stores {
        text += &load("data", ty, "small", 0);
        text += &format!("  call void {callee}({ty} %data, {arguments}, i32 0, i32 {})\n", turn % 3);
    } else {
        // A later load, whose wait must not be taken for the image's.
        text += &format!("  %result = call {ty} {callee}({arguments}, i32 0, i32 {})\n", turn % 3);
        text += &(load("later", "i32", "bits", 20) + &store("later", "i32", 1) + &store("result", ty, 0));
    }
    text + "  ret void\n}\n"
}

pub fn module(processor: &str) -> Module {
    let (mut kernels, mut text) = (Vec::new(), String::new());
    for operation in &OPERATIONS[..if processor == "gfx90a" { 5 } else { OPERATIONS.len() }] {
        for (dimension, (spelling, axes, _)) in DIMENSIONS.into_iter().enumerate() {
            if axes == 2 || !operation.starts_with("gather") {
                let name = format!("image{}", kernels.len());
                text += &kernel(&name, operation, dimension, kernels.len());
                kernels.push((name, format!("image.{operation}.{spelling}")));
            }
        }
    }
    (kernels, text)
}
