//! What an operand may be, and where its bits go. The table's source shares this file.

/// The width at which an instruction uses a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    W,
    X,
    B,
    H,
    S,
    D,
    Q,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A general register or ZR, or a floating-point register.
    Register(Class),
    /// A general register or SP.
    RegisterOrSp(Class),
    /// One of x0 to x30.
    Numbered,
    /// An even general register and the next one.
    Pair(Class),
    /// One of the first `limit` vector registers. The row's syntax holds the arrangement.
    Vector {
        class: Class,
        limit: u8,
    },
    /// Consecutive vector registers. An arrangement of no `lanes` is the bare element letter.
    List {
        class: Class,
        count: u8,
        lanes: u8,
        element: Class,
    },
    /// The input that shares a register with this result.
    Tied(u8),
    /// What a structure access adds to its base: a register, or for ZR this many bytes.
    PostIndex(u8),
    /// A number in this range.
    Number {
        min: i32,
        max: i32,
    },
    /// A lane number below this count.
    Lane(u8),
    /// An offset in units of `1 << scale` bytes. An `optional` one is left out of the text when it is zero.
    Offset {
        bits: u8,
        signed: bool,
        scale: u8,
        optional: bool,
    },
    /// A byte distance from the instruction, in `bits` bits after a shift right by `scale`.
    Label {
        bits: u8,
        scale: u8,
    },
    /// A distance in 4 KiB pages.
    Page,
    /// A left shift of an immediate: a multiple of `step` up to `max`.
    LeftShift {
        step: u8,
        max: u8,
    },
    /// A left shift that brings in ones: 256 plus 8 or 16.
    OnesShift,
    /// `type << 6 | amount`, with one of the first `types` of LSL, LSR, ASR and ROR.
    Shift {
        bits: u8,
        types: u8,
    },
    /// `option << 3 | amount`, with an option whose bit is set in the mask.
    Extend(u8),
    /// Whether the index register is signed. The next operand prints it.
    IndexSigned,
    /// Whether the index register, of this class, is shifted left by `scale`.
    IndexScaled {
        class: Class,
        scale: u8,
    },
    /// `N:immr:imms` for a register of this many bits.
    Logical(u8),
    /// The eight-bit form of a float.
    Float,
    /// Eight bits, each of which stands for a byte.
    ByteMask,
    Condition,
    Barrier,
    Prefetch,
    /// `op0:op1:CRn:CRm:op2`
    SystemRegister,
    /// `CRn` or `CRm` of a system instruction.
    Control,
}

/// An operand of a row. Its value times `sign` is rotated left and masked, once for each of its two pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub kind: Kind,
    pub masks: [u32; 2],
    pub rotations: [u8; 2],
    pub sign: i8,
    /// A bit for each operand that must be another register, since the result is unpredictable otherwise.
    pub differs_from: u8,
}
