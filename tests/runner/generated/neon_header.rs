//! Calls everything that clang's `arm_neon.h` and `arm_fp16.h` declare, and compares with llc's build.
//!
//! The headers give each function's types. For a constant argument, clang is first shown one that is out of range, and
//! its complaint gives the range to draw from.

use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use tercet_fuzz::generate::types::{Type, float, int};

use crate::compiler::{self, DIRECT_OBJECT, LEVELS};
use crate::scratch::{Run, Scratch};
use crate::target::AARCH64;

/// Each test takes every so-manieth function.
pub const SHARES: usize = 2;

const HEADERS: &str = "#include <arm_neon.h>\n#include <arm_fp16.h>\n";
const CLANG: &[&str] = &[
    "clang-22",
    "--target=aarch64-linux-gnu",
    "-march=armv8.6-a+fp16+fp16fml+aes+sha3+sm4",
    "-ffp-contract=off",
    "-w",
];
/// Parts of the declarations that need features which are refused: 8-bit floats, lookup tables, `famax`, `ldap1`.
const LEFT_OUT: &[&str] =
    &["mfloat8", "fpm", "vscale", "vluti", "vamax", "vamin", "vldap1", "vstl1", "__noswap", "vmmlaq_f"];

const ROWS: usize = 12;
/// The room for one argument, and for the result.
const SLOT: usize = 64;
const SLOTS: usize = 5;
/// Plus its position, a constant argument that nothing accepts.
const OUT_OF_RANGE: i32 = 1000;

enum Parameter {
    Value(String),
    Pointer,
    Constant(i32),
}

struct Function {
    name: String,
    result: Option<String>,
    parameters: Vec<Parameter>,
}

/// One line of the preprocessed headers, which may start an inline function or define a macro.
fn declaration(line: &str) -> Option<Function> {
    if let Some(definition) = line.strip_prefix("#define ") {
        let (head, body) = definition.split_once(") __extension__ ({")?;
        let (name, names) = head.split_once('(')?;
        let statements: Vec<Vec<&str>> =
            body.split(';').map(|statement| statement.split_whitespace().collect()).collect();
        let parameter = |(position, own): (usize, &str)| match statements
            .iter()
            .find(|words| words.get(2..) == Some(&["=", own.trim()]))
        {
            Some(words) => Parameter::Value(words[0].into()),
            None if position == 0 => Parameter::Pointer,
            None => Parameter::Constant(OUT_OF_RANGE + position as i32),
        };
        let result = statements[0].get(1).filter(|name| name.starts_with("__ret")).map(|_| statements[0][0].into());
        return Some(Function {
            name: name.into(),
            result,
            parameters: names.split(',').enumerate().map(parameter).collect(),
        });
    }
    let (head, parameters) = line.strip_prefix("static __inline__")?.strip_suffix(") {")?.rsplit_once('(')?;
    let mut words = head.split(' ').rev();
    let parameters =
        parameters.split(", ").map(|parameter| Some(Parameter::Value(parameter.split_once(' ')?.0.into())));
    Some(Function {
        name: words.next()?.into(),
        result: Some(words.next()?.into()),
        parameters: parameters.collect::<Option<_>>()?,
    })
}

/// Each function is on the line whose number, less two, is its own.
fn source(functions: &[Function]) -> String {
    let mut text = HEADERS.to_owned();
    for Function { name, result, parameters } in functions {
        let argument = |(position, parameter): (usize, &Parameter)| match parameter {
            Parameter::Value(ty) => format!("*({ty} *)(in + {})", position * SLOT),
            Parameter::Pointer => format!("(void *){}", if result.is_some() { "in" } else { "out" }),
            Parameter::Constant(number) => number.to_string(),
        };
        let arguments: Vec<_> = parameters.iter().enumerate().map(argument).collect();
        let target = result.as_ref().map_or(String::new(), |ty| format!("*({ty} *)out = "));
        writeln!(text, "void call_{name}(char *in, char *out) {{ {target}{name}({}); }}", arguments.join(", "))
            .unwrap();
    }
    let names: String = functions.iter().map(|function| format!("call_{}, ", function.name)).collect();
    let (count, input_bytes) = (functions.len(), SLOTS * SLOT);
    text + &format!(
        "void (*const cases[])(char *, char *) = {{ {names} }};
const unsigned case_count = {count}, row_count = {ROWS}, input_bytes = {input_bytes}, output_bytes = {SLOT};\n"
    )
}

fn choose_constants(scratch: &Scratch, functions: &mut [Function], rng: &mut Rng) -> Result<()> {
    scratch.write("ranges.c", source(functions))?;
    let flags = ["-fsyntax-only", "-ferror-limit=0", "-fno-caret-diagnostics", "ranges.c"];
    let complaints = String::from_utf8(scratch.tool(CLANG).args(flags).finish()?.stderr)?;
    for complaint in complaints.lines().filter(|line| line.contains("outside the valid range")) {
        let numbers = complaint.split([':', ' ', '[', ',', ']']).filter_map(|word| word.parse().ok());
        let [line, _, given, least, most] = numbers.collect::<Vec<i32>>()[..] else { continue };
        if let Some(parameter) = functions[line as usize - 3].parameters.get_mut((given - OUT_OF_RANGE) as usize) {
            *parameter = Parameter::Constant(if rng.bool() { most } else { rng.i32(least..=most) });
        }
    }
    // These go into some expression before they are checked.
    for parameter in functions.iter_mut().flat_map(|function| &mut function.parameters) {
        if let Parameter::Constant(number @ OUT_OF_RANGE..) = parameter {
            *number = 0;
        }
    }
    Ok(())
}

/// The lanes of a type such as `uint8x16x2_t`.
fn lane_type(name: &str) -> Type {
    let digits = name.trim_start_matches(char::is_alphabetic).split(['x', '_']).next();
    let bits = digits.and_then(|digits| digits.parse().ok()).unwrap_or(8);
    if name.starts_with("float") { float(bits) } else { int(bits) }
}

/// Only the first argument has NaNs: which of two comes out depends on the order of an instruction's operands.
fn draw_row(function: &Function, rng: &mut Rng) -> Vec<u8> {
    let mut row: Vec<u8> = (0..SLOTS * SLOT).map(|_| rng.u8(..)).collect();
    for ((position, parameter), slot) in function.parameters.iter().enumerate().zip(row.chunks_mut(SLOT)) {
        let Parameter::Value(name) = parameter else { continue };
        let ty = lane_type(name);
        let is_nan = |bytes: &[u8]| {
            ty.is_float()
                && bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)) & ty.quiet_nan()
                    == ty.quiet_nan()
        };
        for lane in slot.chunks_mut(ty.bytes()) {
            let mut values = std::iter::repeat_with(|| ty.edge_value(rng));
            lane.copy_from_slice(&values.find(|bytes| position == 0 || !is_nan(bytes)).unwrap());
        }
    }
    row
}

pub fn check(scratch: &Scratch, seed: u64, share: usize) -> Result<()> {
    scratch.write("headers.c", HEADERS)?;
    let headers = String::from_utf8(scratch.tool(CLANG).args(["-E", "-dD", "headers.c"]).succeed()?)?;
    let wanted = headers.lines().filter(|line| !LEFT_OUT.iter().any(|part| line.contains(part)));
    let all = wanted.filter_map(declaration).filter(|function| function.name.starts_with('v'));
    let (mut functions, mut rng) = (all.skip(share).step_by(SHARES).collect::<Vec<_>>(), Rng::with_seed(seed));
    ensure!(functions.len() > 4000 / SHARES, "only {} declarations were understood", functions.len());
    choose_constants(scratch, &mut functions, &mut rng)?;
    scratch.write("cases.c", source(&functions))?;
    scratch.tool(CLANG).args(["-O1", "-fPIC", "-fno-strict-aliasing", "-c", "-emit-llvm", "cases.c"]).succeed()?;
    let rows = functions.iter().flat_map(|function| [function; ROWS]).flat_map(|function| draw_row(function, &mut rng));
    scratch.write("inputs", rows.collect::<Vec<_>>())?;

    AARCH64.compile_reference(scratch, "cases.bc", "reference.o")?;
    let wanted = super::run_rows(scratch, true, "reference.o").context("llc's build fails")?;
    ensure!(wanted.len() == functions.len() * ROWS * SLOT, "llc's build stopped early");
    for level in LEVELS {
        compiler::build(scratch, &AARCH64, "cases.bc".as_ref(), &[level, "-relocation-model=pic"])?;
        let got = super::run_rows(scratch, true, DIRECT_OBJECT)?;
        let outputs = functions.iter().zip(got.chunks(ROWS * SLOT).zip(wanted.chunks(ROWS * SLOT)));
        let wrong: Vec<_> =
            outputs.filter(|(_, (got, wanted))| got != wanted).map(|(function, _)| &function.name).collect();
        ensure!(wrong.is_empty() && got.len() == wanted.len(), "at {level}, these differ from llc's build: {wrong:?}");
    }
    Ok(())
}
