//! A PTX module as it is written, with names not yet resolved.

use rustc_hash::FxHashMap;

use super::types::{Kind, Type};
use crate::float::{self, Rounding};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Register,
    Generic,
    Global,
    Constant,
    Shared,
    Local,
    Parameter,
}

impl Space {
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "reg" => Self::Register,
            "global" => Self::Global,
            "const" => Self::Constant,
            // A cluster is always one block, so its shared memory is the block's.
            "shared" | "shared::cta" | "shared::cluster" => Self::Shared,
            "local" => Self::Local,
            "param" | "param::entry" | "param::func" => Self::Parameter,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Register => "register",
            Self::Generic => "generic",
            Self::Global => "global",
            Self::Constant => "constant",
            Self::Shared => "shared",
            Self::Local => "local",
            Self::Parameter => "parameter",
        }
    }
}

#[derive(Clone, Copy)]
pub enum Literal {
    Integer(u64),
    Single(u32),
    Double(u64),
}

impl Literal {
    /// The literal's bits when it is read as `ty`.
    pub fn bits(self, ty: Type) -> Result<u64, String> {
        let value = match (self, ty.kind, ty.width()) {
            (Self::Integer(value), Kind::Predicate, _) => return Ok((value != 0).into()),
            (Self::Integer(value), Kind::Bits | Kind::Signed | Kind::Unsigned, _) => return Ok(value),
            (Self::Integer(_), Kind::Float(_), _) => return Err("an integer stands where a float is needed".into()),
            (Self::Single(bits), _, 32) => return Ok(bits.into()),
            (Self::Double(bits), _, 64) => return Ok(bits),
            (Self::Single(bits), ..) => f32::from_bits(bits).into(),
            (Self::Double(bits), ..) => f64::from_bits(bits),
        };
        let format = match (ty.kind, ty.bits) {
            (Kind::Float(format), _) if !ty.pair => format,
            (Kind::Bits, 32) => float::F32,
            (Kind::Bits, 64) => float::F64,
            _ => return Err("a float stands where an integer is needed".into()),
        };
        Ok(format.encode(value, Rounding::NearestEven))
    }
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Literal(Literal),
    /// A register, a label, or the address of a variable or function plus an offset.
    Name {
        name: &'a str,
        offset: u64,
        generic: bool,
    },
}

#[derive(Clone)]
pub enum Operand<'a> {
    Value(Value<'a>),
    /// `!p`
    Not(Value<'a>),
    /// `d|p`
    Pair(Value<'a>, Value<'a>),
    /// `{a, b}`
    Vector(Vec<Value<'a>>),
    /// `(a, b)`
    List(Vec<Value<'a>>),
    /// `[a+4]`
    Address(Value<'a>),
    /// `[image, {x, y}]`, which no supported instruction takes.
    Coordinates,
}

/// One element of an initializer.
pub struct Initial<'a> {
    pub index: u64,
    pub value: Value<'a>,
    /// Picks one byte of the value.
    pub mask: Option<u64>,
}

pub struct Variable<'a> {
    pub name: &'a str,
    pub line: u32,
    pub space: Space,
    pub ty: Type,
    pub vector: u32,
    /// In bytes; `None` for `name[]` with no initializer.
    pub size: Option<u64>,
    pub align: u64,
    /// The `N` of `%r<N>`.
    pub range: Option<u64>,
    pub external: bool,
    pub initializer: Vec<Initial<'a>>,
}

pub enum Symbol<'a> {
    /// An index into the function's variables.
    Variable(usize),
    /// An index into the function's statements.
    Label(usize),
    Targets(Vec<&'a str>),
    Prototype,
}

#[derive(Default)]
pub struct Scope<'a> {
    pub parent: Option<usize>,
    pub symbols: FxHashMap<&'a str, Symbol<'a>>,
    /// The variables declared as `%r<N>`, by their prefix.
    pub ranges: FxHashMap<&'a str, usize>,
}

pub struct Statement<'a> {
    pub line: u32,
    pub text: &'a str,
    pub scope: usize,
    pub guard: Option<Operand<'a>>,
    pub mnemonic: &'a str,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub line: u32,
    pub kernel: bool,
    pub result_count: usize,
    pub parameter_count: usize,
    /// The results, then the parameters, then what the body declares.
    pub variables: Vec<Variable<'a>>,
    pub scopes: Vec<Scope<'a>>,
    /// Empty for a declaration; a body always ends with the `ret` that its closing brace implies.
    pub statements: Vec<Statement<'a>>,
    pub max_threads: Option<[u64; 3]>,
    pub required_threads: Option<[u64; 3]>,
}

pub struct Alias<'a> {
    pub line: u32,
    pub name: &'a str,
    pub target: &'a str,
}

pub struct Module<'a> {
    pub address_bits: u32,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
    pub aliases: Vec<Alias<'a>>,
}
