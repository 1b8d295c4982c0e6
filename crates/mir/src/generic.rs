//! The opcodes that no target owns. Results come first; the comments list the other operands.
//!
//! Integer operations work on the target's legal types and on `i1`, which is exactly 0 or 1. Unless a comment says
//! otherwise, inputs have the type of the result.

use crate::{Opcode, OpcodeInfo, Properties};

crate::opcodes! {
    0;
    /// `value, block` for each predecessor.
    PHI,
    /// Between registers of one bank, of any widths: the bits that both have are kept.
    COPY,
    /// A copy into a wider register, of a value whose definition has already cleared the bits above it.
    SUBREG_TO_REG,
    IMPLICIT_DEF: CONSTANT,
    /// Makes a tuple from its parts, in order.
    REG_SEQUENCE,
    /// Defines each part of a tuple, in order.
    REG_SPLIT,
    /// `tuple, immediate first unit`: a part that is read where the tuple lies, and keeps all of it alive.
    EXTRACT_SUBREG,
    /// Defines the values that arrive in registers. It starts its block, but for the entry block's constants.
    ENTRY: SIDE_EFFECTS,
    /// An empty statement: it only constrains registers and the order of instructions.
    INLINEASM: SIDE_EFFECTS | LOADS | STORES,
    /// `address` of a local whose contents matter from here on.
    LIFETIME_START: SIDE_EFFECTS,
    /// `address`
    LIFETIME_END: SIDE_EFFECTS,
    /// `source, bytes`: the allocator's move between physical registers.
    MOVE,
    /// `register, slot, offset, bytes`
    SPILL: STORES,
    /// `slot, offset, bytes`
    RELOAD: LOADS,
    /// Ends a block that control never leaves.
    UNREACHABLE: TERMINATOR | BARRIER,

    /// `immediate`, sign-extended from the type's width, but 0 or 1 for `i1`.
    G_CONSTANT: CONSTANT,
    /// `low bits, high bits` of a float or a vector.
    G_FCONSTANT: CONSTANT,
    /// `slot, offset`
    G_FRAME_INDEX: CONSTANT,
    /// `symbol`
    G_GLOBAL_VALUE: CONSTANT,
    /// The bottom of the area for the next call's stack arguments.
    G_OUTGOING_ARGUMENTS: LOADS,

    G_ADD: COMMUTATIVE,
    /// `base, offset`
    G_PTR_ADD,
    G_SUB,
    G_MUL: COMMUTATIVE,
    G_UMULH: COMMUTATIVE,
    G_SMULH: COMMUTATIVE,
    G_UDIV: MAY_TRAP,
    G_SDIV: MAY_TRAP,
    G_UREM: MAY_TRAP,
    G_SREM: MAY_TRAP,
    G_AND: COMMUTATIVE,
    G_OR: COMMUTATIVE,
    G_XOR: COMMUTATIVE,
    /// A shift by the width or more gives some value.
    G_SHL,
    G_LSHR,
    G_ASHR,
    /// The amount is taken modulo the width.
    G_ROTR,
    /// `high, low, immediate amount` from 1 to below the width.
    G_FSHR,
    G_SMIN: COMMUTATIVE,
    G_SMAX: COMMUTATIVE,
    G_UMIN: COMMUTATIVE,
    G_UMAX: COMMUTATIVE,
    G_UADDSAT: COMMUTATIVE,
    G_SADDSAT: COMMUTATIVE,
    G_USUBSAT,
    G_SSUBSAT,
    G_ABS,
    G_CTLZ,
    G_CTTZ,
    G_CTPOP,
    G_BSWAP,
    G_BITREVERSE,
    /// `value, immediate width`
    G_SEXT_INREG,
    /// `value, immediate width`: says that the bits above the width are zero.
    G_ASSERT_ZEXT,
    G_ZEXT,
    G_SEXT,
    G_ANYEXT,
    G_TRUNC,
    G_BITCAST,
    /// Between a 16-bit float and the low bits of a wider integer, whose other bits are unspecified.
    G_BITCAST_NARROW,
    /// `predicate, left, right`. On vectors, each lane of the result is all ones or all zeros.
    G_ICMP,
    /// `predicate, left, right`
    G_FCMP,
    /// `condition, if true, if false`. The condition is an `i1`, or a mask with lanes as wide as the result's.
    G_SELECT,

    G_FADD: COMMUTATIVE,
    G_FSUB,
    G_FMUL: COMMUTATIVE,
    G_FDIV,
    G_FREM,
    G_FMA,
    G_FNEG,
    G_FABS,
    G_FCOPYSIGN,
    G_FSQRT,
    G_FFLOOR,
    G_FCEIL,
    G_INTRINSIC_TRUNC,
    G_INTRINSIC_ROUND,
    G_INTRINSIC_ROUNDEVEN,
    G_FRINT,
    G_FNEARBYINT,
    G_FMINNUM: COMMUTATIVE,
    G_FMAXNUM: COMMUTATIVE,
    G_FMINIMUM: COMMUTATIVE,
    G_FMAXIMUM: COMMUTATIVE,
    G_FPEXT,
    G_FPTRUNC,
    /// Saturates. The target's rules say whether a NaN gives 0.
    G_FPTOSI,
    /// Saturates. The target's rules say whether a NaN gives 0.
    G_FPTOUI,
    G_SITOFP,
    G_UITOFP,

    /// `scalar`. An integer that is wider than a lane is truncated.
    G_SPLAT_VECTOR,
    /// `vector, immediate lane`. An integer lane is zero-extended to the result.
    G_EXTRACT_VECTOR_ELT,
    /// `vector, scalar, immediate lane`
    G_INSERT_VECTOR_ELT,
    /// `first, second`, then an immediate for each lane, or -1 if it is undefined.
    G_SHUFFLE_VECTOR,
    /// `vector, immediate first lane`: one half of the vector.
    G_EXTRACT_SUBVECTOR,
    /// `low half, high half`
    G_CONCAT_VECTORS,
    /// `address, immediate space that it is in, immediate space of the result`
    G_ADDRSPACE_CAST,

    /// `address`. Memory that is narrower than the result is zero-extended.
    G_LOAD: LOADS | MAY_TRAP,
    /// `address`
    G_SEXTLOAD: LOADS | MAY_TRAP,
    /// `value, address`. A value that is wider than the memory is truncated.
    G_STORE: STORES | MAY_TRAP,
    /// The ordering and scope are those of its memory operand.
    G_FENCE: SIDE_EFFECTS | LOADS | STORES,
    /// `address, value, immediate index into RmwOp::ALL`. Gives the old value.
    G_ATOMICRMW: SIDE_EFFECTS | LOADS | STORES,
    /// `address, expected, new`. Gives the old value.
    G_ATOMIC_CMPXCHG: SIDE_EFFECTS | LOADS | STORES,
    /// `address, immediate is-write, immediate locality, immediate is-data`
    G_PREFETCH: SIDE_EFFECTS,
    /// `size, immediate alignment as a logarithm`
    G_DYN_STACKALLOC: SIDE_EFFECTS | STORES,
    G_STACKSAVE: SIDE_EFFECTS,
    G_STACKRESTORE: SIDE_EFFECTS | STORES,
    G_TRAP: SIDE_EFFECTS,
    G_DEBUGTRAP: SIDE_EFFECTS,

    /// `block`. Until blocks are laid out, none falls through.
    G_BR: TERMINATOR | BARRIER,
    /// `condition, block`
    G_BRCOND: TERMINATOR,
    /// `address, block...`
    G_BRINDIRECT: TERMINATOR | BARRIER,
    /// `pointer-sized index, jump table`, then each block of the table once.
    G_BRJT: TERMINATOR | BARRIER,
}

impl Opcode {
    /// Whether this is an opcode that selection must replace.
    #[inline]
    pub const fn is_generic(self) -> bool {
        self.0 >= G_CONSTANT.0 && self.0 < Self::FIRST_TARGET
    }

    #[inline]
    pub const fn is_phi(self) -> bool {
        self.0 == PHI.0
    }
}
