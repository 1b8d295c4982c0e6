//! The command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use tercet_sim::{Argument, Launch};

const HELP: &str = "\
Runs a GPU kernel on the CPU, strictly.

Usage: tercet-sim CODE --kernel NAME --grid X,Y,Z --block X,Y,Z [OPTION]... [--arg SPEC]...

  CODE               a PTX file, or an AMDGPU code object
  --kernel NAME      the kernel to run
  --grid X,Y,Z       blocks in the grid; Y and Z are 1 if left out
  --block X,Y,Z      threads in a block
  --shared BYTES     dynamic shared memory for each block (0)
  --stats FILE.json  write the counts of executed instructions, and for AMDGPU an estimate of cycles
  --max-steps N      fail after N instructions, counted per warp (1000000000)
  --arg SPEC         the kernel's next argument:
                       i32:V  i64:V  f32:V  f64:V  a number
                       bytes:HEX                   the bytes of a value, such as a structure
                       buf:IN[:OUT]                a pointer to a copy of the file IN, written to OUT afterwards
  -h, --help         print this text
  --version          print the version
";

pub enum Request {
    Print(&'static str),
    Run(Box<Options>),
}

pub struct Options {
    pub code: PathBuf,
    pub launch: Launch,
    pub arguments: Vec<Argument>,
    /// The index of a buffer among the arguments, and where it goes after the run.
    pub outputs: Vec<(usize, PathBuf)>,
    pub stats: Option<PathBuf>,
}

pub fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Request, String> {
    let (mut code, mut kernel, mut grid, mut block) = (None, None, None, None);
    let (mut shared, mut max_steps, mut stats) = (0, None, None);
    let (mut arguments, mut outputs) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let Some(option) = word.to_str().filter(|word| word.starts_with('-')) else {
            if code.replace(PathBuf::from(word)).is_some() {
                return Err("only one file of code can be given".into());
            }
            continue;
        };
        let (name, attached) = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
        let mut value = || {
            let value = attached.map(OsString::from).or_else(|| words.next()).ok_or(format!("{name} needs a value"))?;
            value.into_string().map_err(|_| format!("the value of {name} is not UTF-8"))
        };
        match name {
            "-h" | "--help" => return Ok(Request::Print(HELP)),
            "--version" => return Ok(Request::Print(concat!("tercet-sim ", env!("CARGO_PKG_VERSION"), "\n"))),
            "--kernel" => kernel = Some(value()?),
            "--grid" => grid = Some(extents(name, &value()?)?),
            "--block" => block = Some(extents(name, &value()?)?),
            "--shared" => shared = number(name, &value()?)?,
            "--max-steps" => max_steps = Some(number(name, &value()?)?),
            "--stats" => stats = Some(value()?.into()),
            "--arg" => {
                let (argument, output) = argument(&value()?)?;
                outputs.extend(output.map(|path| (arguments.len(), path)));
                arguments.push(argument);
            }
            _ => return Err(format!("unknown option {name}; see --help")),
        }
    }
    let missing = |what: &str| format!("{what} is missing; see --help");
    let code = code.ok_or(missing("the file of code"))?;
    let mut launch = Launch::new(
        kernel.ok_or(missing("--kernel"))?,
        grid.ok_or(missing("--grid"))?,
        block.ok_or(missing("--block"))?,
    );
    launch.shared_bytes = shared;
    launch.max_steps = max_steps.unwrap_or(launch.max_steps);
    Ok(Request::Run(Box::new(Options { code, launch, arguments, outputs, stats })))
}

fn number<T: FromStr>(what: &str, text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a valid number for {what}"))
}

fn extents(option: &str, text: &str) -> Result<[u32; 3], String> {
    let mut extents = [1; 3];
    for (axis, part) in text.split(',').enumerate() {
        *extents.get_mut(axis).ok_or(format!("{option} takes at most three numbers"))? = number(option, part)?;
    }
    Ok(extents)
}

/// A decimal or hexadecimal integer that fits `bits` bits, signed or unsigned.
fn integer(text: &str, bits: u32) -> Result<i128, String> {
    let value = text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
    let value = value.ok().filter(|value| (-1 << (bits - 1)..1 << bits).contains(value));
    value.ok_or(format!("`{text}` is not a valid number for i{bits}"))
}

fn hex_bytes(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    text.as_bytes().chunks(2).map(|pair| Some((digit(pair[0])? << 4 | digit(*pair.get(1)?)?) as u8)).collect()
}

fn argument(spec: &str) -> Result<(Argument, Option<PathBuf>), String> {
    let argument = match spec.split_once(':') {
        Some(("i32", text)) => Argument::I32(integer(text, 32)? as i32),
        Some(("i64", text)) => Argument::I64(integer(text, 64)? as i64),
        Some(("f32", text)) => Argument::F32(number("f32", text)?),
        Some(("f64", text)) => Argument::F64(number("f64", text)?),
        Some(("bytes", text)) => {
            Argument::Bytes(hex_bytes(text).ok_or(format!("`{text}` is not pairs of hex digits"))?)
        }
        Some(("buf", files)) => {
            let (input, output) =
                files.split_once(':').map_or((files, None), |(input, output)| (input, Some(output.into())));
            return Ok((Argument::Buffer(super::read(Path::new(input))?), output));
        }
        _ => {
            return Err(format!(
                "`{spec}` is not an argument; use i32:V, i64:V, f32:V, f64:V, bytes:HEX or buf:IN[:OUT]"
            ));
        }
    };
    Ok((argument, None))
}
