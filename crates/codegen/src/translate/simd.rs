//! What the translator asks of a target with a full set of vector instructions.

use tercet_mir::{Function, Opcode, Reg, Type};

use crate::Parts;

/// An operation on legal vectors, signed or unsigned, that has no generic opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorIdiom {
    /// `a, b`: how far apart the lanes are.
    Distance,
    /// `a, b`: half their sum, which does not overflow.
    MeanDown,
    MeanUp,
    /// `a`: a vector whose first lane, of twice the width, is the sum of all lanes.
    LongSum,
    /// `sums, a, b`: adds four products of bytes to each word.
    DotProduct,
    /// `a, b`, which are scalar floats: raises the invalid-operation exception for any NaN. The result means nothing.
    SignallingCompare,
}

/// Such a target has vectors of 64 and of 128 bits, with lanes of 8 to 64. At all of them it selects addition, logic,
/// shifts, compares, selects, shuffles and changes of the lanes' width by a factor of two. The translator builds what
/// else it needs from those, and so works lane by lane only as a last resort.
///
/// Each method emits the target's own instructions, or nothing and gives `None`.
pub trait Simd {
    /// A vector whose first lane is what a generic opcode makes of all lanes, in any order.
    fn reduce(&self, f: &mut Function, opcode: Opcode, vector: Reg) -> Option<Reg>;

    fn idiom(&self, f: &mut Function, idiom: VectorIdiom, signed: bool, inputs: &[Reg]) -> Option<Reg>;

    /// Loads two or more vectors whose lanes alternate in memory.
    fn load_interleaved(&self, f: &mut Function, part: Type, count: usize, address: Reg) -> Option<Parts>;

    fn store_interleaved(&self, f: &mut Function, vectors: &[Reg], address: Reg) -> Option<()>;
}
