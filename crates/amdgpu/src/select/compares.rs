//! The compare instructions, by predicate.

use tercet_amdgpu_isa::Op::{self, *};
use tercet_ir::{FloatPredicate, IntPredicate};

/// By `IntPredicate`: on the scalar unit, then on the vector unit for 32 and for 64 bits.
pub const INTEGER: [[Op; 3]; 10] = [
    [S_CMP_EQ_U32, V_CMP_EQ_U32, V_CMP_EQ_U64],
    [S_CMP_LG_U32, V_CMP_NE_U32, V_CMP_NE_U64],
    [S_CMP_GT_U32, V_CMP_GT_U32, V_CMP_GT_U64],
    [S_CMP_GE_U32, V_CMP_GE_U32, V_CMP_GE_U64],
    [S_CMP_LT_U32, V_CMP_LT_U32, V_CMP_LT_U64],
    [S_CMP_LE_U32, V_CMP_LE_U32, V_CMP_LE_U64],
    [S_CMP_GT_I32, V_CMP_GT_I32, V_CMP_GT_I64],
    [S_CMP_GE_I32, V_CMP_GE_I32, V_CMP_GE_I64],
    [S_CMP_LT_I32, V_CMP_LT_I32, V_CMP_LT_I64],
    [S_CMP_LE_I32, V_CMP_LE_I32, V_CMP_LE_I64],
];

/// By `FloatPredicate` less one: for 16, 32 and 64 bits.
pub const FLOAT: [[Op; 3]; 14] = [
    [V_CMP_EQ_F16, V_CMP_EQ_F32, V_CMP_EQ_F64],
    [V_CMP_GT_F16, V_CMP_GT_F32, V_CMP_GT_F64],
    [V_CMP_GE_F16, V_CMP_GE_F32, V_CMP_GE_F64],
    [V_CMP_LT_F16, V_CMP_LT_F32, V_CMP_LT_F64],
    [V_CMP_LE_F16, V_CMP_LE_F32, V_CMP_LE_F64],
    [V_CMP_LG_F16, V_CMP_LG_F32, V_CMP_LG_F64],
    [V_CMP_O_F16, V_CMP_O_F32, V_CMP_O_F64],
    [V_CMP_U_F16, V_CMP_U_F32, V_CMP_U_F64],
    [V_CMP_NLG_F16, V_CMP_NLG_F32, V_CMP_NLG_F64],
    [V_CMP_NLE_F16, V_CMP_NLE_F32, V_CMP_NLE_F64],
    [V_CMP_NLT_F16, V_CMP_NLT_F32, V_CMP_NLT_F64],
    [V_CMP_NGE_F16, V_CMP_NGE_F32, V_CMP_NGE_F64],
    [V_CMP_NGT_F16, V_CMP_NGT_F32, V_CMP_NGT_F64],
    [V_CMP_NEQ_F16, V_CMP_NEQ_F32, V_CMP_NEQ_F64],
];

fn find(table: &[[Op; 3]], op: Op) -> Option<(usize, usize)> {
    table.iter().enumerate().find_map(|(row, ops)| Some((row, ops.iter().position(|&known| known == op)?)))
}

fn related(
    op: Op,
    integer: fn(IntPredicate) -> IntPredicate,
    float: fn(FloatPredicate) -> FloatPredicate,
) -> Option<Op> {
    let of_float =
        || find(&FLOAT, op).map(|(row, width)| FLOAT[usize::from(float(FloatPredicate(row as u8 + 1)).0) - 1][width]);
    find(&INTEGER, op).map(|(row, width)| INTEGER[integer(IntPredicate::ALL[row]) as usize][width]).or_else(of_float)
}

pub fn inverse(op: Op) -> Option<Op> {
    related(op, IntPredicate::inverse, FloatPredicate::inverse)
}

/// The operation that gives the same result with its first two sources exchanged.
pub fn swapped(op: Op) -> Option<Op> {
    const REVERSED: [(Op, Op); 5] = [
        (V_SUB_F32, V_SUBREV_F32),
        (V_SUB_F16, V_SUBREV_F16),
        (V_SUB_U32, V_SUBREV_U32),
        (V_SUB_CO_U32, V_SUBREV_CO_U32),
        (V_SUBB_U32, V_SUBBREV_U32),
    ];
    match op.row() {
        row if row.is(tercet_amdgpu_isa::Traits::COMMUTATIVE) => Some(op),
        row if row.is_compare() => related(op, IntPredicate::swapped, FloatPredicate::swapped),
        _ => REVERSED
            .iter()
            .find_map(|&(a, b)| [(a, b), (b, a)].into_iter().find(|pair| pair.0 == op))
            .map(|pair| pair.1),
    }
}
