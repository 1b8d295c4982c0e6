//! Decoded PTX: names are indices, and each computation is a closure over a warp's lanes.

use super::layout::{Layout, Memory};
use super::matrix::Matrix;
use super::special::Special;
use super::syntax::Space;
use super::types::Type;
use crate::Error;

pub const WARP_SIZE: usize = 32;

/// A register of all the lanes of a warp. Values are zero-extended from the register's width.
pub type Row = [u64; WARP_SIZE];

/// The lanes in a mask, lowest first.
#[inline]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % WARP_SIZE);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

// The registers that every function has.
pub const FRAME_BASE: u32 = 0;
pub const CARRY: Destination = Destination { register: 1, mask: 1 };
pub const SINK: Destination = Destination { register: 2, mask: 0 };

#[derive(Clone, Copy)]
pub enum Source {
    Register(u32),
    /// An index into the module's constants.
    Constant(u32),
    /// An index into the module's special registers.
    Special(u32),
}

#[derive(Clone, Copy)]
pub struct Destination {
    pub register: u32,
    /// The bits that the register has.
    pub mask: u64,
}

#[derive(Clone, Copy)]
pub struct Predicate {
    pub source: Source,
    pub negated: bool,
}

pub const MAX_INPUTS: usize = 4;
pub const MAX_OUTPUTS: usize = 4;

/// Computes a result for the lanes in a mask.
pub type Lanewise = Box<dyn Fn([&Row; MAX_INPUTS], u32, &mut Row) + Send + Sync>;

pub struct Assignment {
    pub destination: Destination,
    pub sources: [Source; MAX_INPUTS],
    pub compute: Lanewise,
}

impl Assignment {
    pub fn new<const N: usize>(
        destination: Destination,
        sources: [Source; N],
        operation: impl Fn([u64; N]) -> u64 + Send + Sync + 'static,
    ) -> Self {
        let compute: Lanewise = Box::new(move |rows, mask, results| {
            for lane in lanes(mask) {
                results[lane] = operation(std::array::from_fn(|input| rows[input][lane]));
            }
        });
        Self { destination, sources: std::array::from_fn(|input| sources[input.min(N - 1)]), compute }
    }
}

/// The memory that an instruction touches: `count` elements of type `element`.
#[derive(Clone, Copy)]
pub struct Access {
    pub space: Space,
    pub base: Source,
    pub offset: u64,
    /// The bits in which the base and the offset are added.
    pub address_mask: u64,
    pub element: Type,
    pub count: usize,
}

/// Gives an element's new value from its old one, the operand, and the space that it turned out to be in.
pub type Combine = Box<dyn Fn(u64, u64, Space) -> u64 + Send + Sync>;

pub struct Atomic {
    pub access: Access,
    pub results: Vec<Destination>,
    pub operands: Vec<Source>,
    /// What memory must hold for it to change; empty unless this is a compare-and-swap.
    pub expected: Vec<Source>,
    pub combine: Combine,
}

/// Where an argument or a result is kept on one side of a call.
#[derive(Clone, Copy)]
pub enum Slot {
    /// At an offset in the frame. With no size, it takes whatever is passed.
    Frame {
        offset: u64,
        size: Option<u64>,
    },
    Register {
        destination: Destination,
        size: u64,
    },
    Constant(u64),
}

pub struct Call {
    pub callee: Source,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shuffle {
    Up,
    Down,
    Butterfly,
    Index,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vote {
    All,
    Any,
    Uniform,
    Ballot,
    Count,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exchange {
    Nothing,
    Shuffle(Shuffle),
    Vote(Vote),
    MatchAny,
    MatchAll,
    Reduce(Reduction, Type),
    Elect,
}

/// An instruction at which lanes of a warp wait for each other.
pub struct Collective {
    pub exchange: Exchange,
    /// `None` in the forms without `.sync`, which take the lanes that are there.
    pub members: Option<Source>,
    pub sources: [Source; 3],
    /// Whether the first source is a negated predicate.
    pub negated: bool,
    pub results: [Destination; 2],
}

pub struct Barrier {
    pub number: Source,
    pub threads: Option<Source>,
    /// False for `bar.arrive`.
    pub waits: bool,
    /// Whether a warp's lanes must all use this same instruction.
    pub aligned: bool,
    pub vote: Option<(Vote, Predicate, Destination)>,
}

/// What one thread does to copies that are in flight, or to a barrier in memory.
pub enum Asynchronous {
    /// `cp.async`. Only `filled` bytes come from the source, and the rest are zeros.
    Copy {
        to: Access,
        from: Access,
        filled: Source,
    },
    Commit,
    /// Leaves so many of the latest groups in flight. `None` waits for the copies in no group too.
    Wait(Option<u64>),
    /// `cp.async.bulk`, which counts its bytes off at a barrier if it has one.
    BulkCopy {
        to: Access,
        from: Access,
        size: Source,
        barrier: Option<Access>,
    },
    Barrier {
        action: BarrierAction,
        address: Access,
        operand: Source,
        result: Destination,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BarrierAction {
    Initialize,
    Invalidate,
    /// With `announces`, the operand is a count of bytes to expect, and not one of arrivals.
    Arrive {
        drops: bool,
        announces: bool,
    },
    /// `cp.async.mbarrier.arrive`, which counts as an arrival only with `.noinc`.
    AfterCopies {
        counts: bool,
    },
    ExpectBytes,
    CompleteBytes,
    Test {
        by_parity: bool,
    },
}

pub enum Operation {
    /// All the assignments read before any of them writes.
    Compute(Vec<Assignment>),
    /// `polls` says that the thread may be waiting for another to change the value.
    Load {
        access: Access,
        results: Vec<Destination>,
        polls: bool,
    },
    Store {
        access: Access,
        values: Vec<Source>,
    },
    Atomic(Box<Atomic>),
    Branch(usize),
    BranchTable {
        index: Source,
        targets: Vec<usize>,
    },
    Call(Call),
    Return,
    Exit,
    Collective(Box<Collective>),
    Barrier(Barrier),
    Matrix(Box<Matrix>),
    Asynchronous(Box<Asynchronous>),
    ActiveMask(Destination),
    Clock {
        result: Destination,
        shift: u32,
    },
    Allocate {
        result: Destination,
        size: Source,
        align: u64,
    },
    SaveStack(Destination),
    RestoreStack(Source),
    Nothing,
    Trap,
    /// Why the instruction could not be decoded.
    Undecoded(String),
}

pub struct Instruction {
    pub operation: Operation,
    pub guard: Option<Predicate>,
    /// Of a warp's diverged lanes, those with the least rank run first.
    pub rank: u32,
    /// The rank of lanes that come back here for a loop's next iteration.
    pub repeat_rank: u32,
    pub line: u32,
    pub text: Box<str>,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub kernel: bool,
    /// Empty for a function that is only declared.
    pub instructions: Vec<Instruction>,
    /// The bits that each register has.
    pub register_masks: Vec<u64>,
    /// Registers that hold the address of a variable, and its offset in the frame.
    pub frame_addresses: Vec<(u32, u64)>,
    pub frame_size: u64,
    pub frame_align: u64,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    /// A kernel's parameters, which are in memory of their own.
    pub kernel_parameters: Option<crate::memory::AddressSpace>,
    pub max_threads: Option<[u64; 3]>,
    pub required_threads: Option<[u64; 3]>,
}

pub struct Module {
    pub layout: Layout,
    /// The variables, with their initial values.
    pub memory: Memory,
    pub functions: Vec<Function>,
    pub constants: Vec<Row>,
    pub specials: Vec<Special>,
}

impl Module {
    pub fn undecoded(&self) -> Vec<Error> {
        let instructions = self.functions.iter().flat_map(|function| &function.instructions);
        let error = |instruction: &Instruction| match &instruction.operation {
            Operation::Undecoded(cause) => {
                Some(Error::at(instruction.line, format!("`{}`: {cause}", instruction.text)))
            }
            _ => None,
        };
        instructions.filter_map(error).collect()
    }
}
