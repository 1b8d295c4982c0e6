//! Operations on one lane of integers. `None` is poison.

use ethnum::{I256, U256};
use tercet_ir::{Flags, IntPredicate, Op};

use super::value::{ones, signed};

fn least(width: u32) -> I256 {
    I256::MINUS_ONE << (width - 1)
}

fn fits_signed(value: Option<I256>, width: u32) -> bool {
    value.is_some_and(|value| (least(width)..=!least(width)).contains(&value))
}

/// The wrapped result of a sum, a difference, a product or a left shift.
pub fn wrapping(op: Op, a: U256, b: U256) -> U256 {
    match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        _ => a << b.as_u32(),
    }
}

pub fn overflows(op: Op, is_signed: bool, a: U256, b: U256, width: u32) -> bool {
    let (x, y) = (signed(a, width), signed(b, width));
    match (op, is_signed) {
        (Op::Add, false) => b > ones(width) - a,
        (Op::Sub, false) => b > a,
        (Op::Mul, false) => a.checked_mul(b).is_none_or(|product| product > ones(width)),
        (_, false) => (wrapping(op, a, b) & ones(width)) >> b.as_u32() != a,
        (Op::Add, true) => !fits_signed(x.checked_add(y), width),
        (Op::Sub, true) => !fits_signed(x.checked_sub(y), width),
        (Op::Mul, true) => !fits_signed(x.checked_mul(y), width),
        (_, true) => signed(wrapping(op, a, b), width) >> b.as_u32() != x,
    }
}

pub fn may_divide(op: Op, a: Option<U256>, b: Option<U256>, width: u32) -> bool {
    let may_overflow = matches!(op, Op::SDiv | Op::SRem) && a.is_none_or(|a| signed(a, width) == least(width));
    b.is_some_and(|b| b != 0 && !(may_overflow && b == ones(width)))
}

pub fn binary(op: Op, flags: Flags, a: U256, b: U256, width: u32) -> Option<U256> {
    if matches!(op, Op::Shl | Op::LShr | Op::AShr) && b >= u128::from(width) {
        return None;
    }
    let (x, y) = (signed(a, width), signed(b, width));
    let breaks = |flag: Flags, test: &dyn Fn() -> bool| flags.contains(flag) && test();
    Some(match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl => {
            let overflows = |is_signed| overflows(op, is_signed, a, b, width);
            if breaks(Flags::NUW, &|| overflows(false)) || breaks(Flags::NSW, &|| overflows(true)) {
                return None;
            }
            wrapping(op, a, b)
        }
        Op::LShr | Op::AShr if breaks(Flags::EXACT, &|| a & ones(b.as_u32()) != 0) => return None,
        Op::UDiv if breaks(Flags::EXACT, &|| a % b != 0) => return None,
        Op::SDiv if breaks(Flags::EXACT, &|| x % y != 0) => return None,
        Op::Or if breaks(Flags::DISJOINT, &|| a & b != 0) => return None,
        Op::LShr => a >> b.as_u32(),
        Op::AShr => (x >> b.as_u32()).as_u256(),
        Op::UDiv => a / b,
        Op::URem => a % b,
        Op::SDiv => (x / y).as_u256(),
        Op::SRem => (x % y).as_u256(),
        Op::And => a & b,
        Op::Or => a | b,
        _ => a ^ b,
    })
}

pub fn compare(predicate: IntPredicate, a: U256, b: U256, width: u32) -> bool {
    use IntPredicate::*;
    let order = if predicate.is_signed() { signed(a, width).cmp(&signed(b, width)) } else { a.cmp(&b) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

pub fn resize(op: Op, flags: Flags, a: U256, from: u32, to: u32) -> Option<U256> {
    let is_poison = flags.contains(Flags::NNEG) && signed(a, from) < 0
        || flags.contains(Flags::NUW) && a > ones(to)
        || flags.contains(Flags::NSW) && signed(a, from) != signed(a, to);
    (!is_poison).then(|| if op == Op::SExt { signed(a, from).as_u256() } else { a })
}

/// For a width of at most 64. IR lets these round either way; this rounds down, as llc and tercet do.
fn fixed_point(name: &str, a: U256, b: U256, scale: u32, width: u32) -> Option<U256> {
    let is_signed = name.starts_with('s');
    let [x, y] = [a, b].map(|bits| if is_signed { signed(bits, width) } else { bits.as_i256() });
    let exact = if name.contains("mul") {
        (x * y) >> scale
    } else {
        ((x << scale) * y.signum()).checked_div_euclid(y.abs())?
    };
    let (low, high) = if is_signed { (least(width), !least(width)) } else { (I256::ZERO, ones(width).as_i256()) };
    Some(exact.clamp(low, high)).filter(|&kept| kept == exact || name.ends_with("sat")).map(I256::as_u256)
}

/// An intrinsic, or a step of a reduction, on these operands. The outer `None` is for a name that is not known.
pub fn intrinsic(name: &str, [a, b, c]: [U256; 3], width: u32) -> Option<Option<U256>> {
    let (x, y) = (signed(a, width), signed(b, width));
    let saturate = |op: Op, is_signed: bool, is_low: bool| match overflows(op, is_signed, a, b, width) {
        false => wrapping(op, a, b),
        true if is_signed => if is_low { least(width) } else { !least(width) }.as_u256(),
        true => ones(if is_low { 0 } else { width }),
    };
    let funnel = |by: u32| match by {
        0 => a,
        _ if by == width => b,
        _ => a << by | b >> (width - by),
    };
    Some(Some(match name {
        "abs" if b != 0 && x == least(width) => return Some(None),
        "ctlz" | "cttz" if b != 0 && a == 0 => return Some(None),
        "ushl.sat" | "sshl.sat" if b >= u128::from(width) => return Some(None),
        _ if name.contains(".fix") => return Some(fixed_point(name, a, b, c.as_u32(), width)),
        "add" => a.wrapping_add(b),
        "mul" => a.wrapping_mul(b),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "smin" => x.min(y).as_u256(),
        "smax" => x.max(y).as_u256(),
        "umin" => a.min(b),
        "umax" => a.max(b),
        "uadd.sat" => saturate(Op::Add, false, false),
        "usub.sat" => saturate(Op::Sub, false, true),
        "ushl.sat" => saturate(Op::Shl, false, false),
        "sadd.sat" => saturate(Op::Add, true, x < 0),
        "ssub.sat" => saturate(Op::Sub, true, x < 0),
        "sshl.sat" => saturate(Op::Shl, true, x < 0),
        "abs" => x.unsigned_abs(),
        "ctlz" => (a.leading_zeros() - (256 - width)).into(),
        "cttz" => a.trailing_zeros().min(width).into(),
        "ctpop" => a.count_ones().into(),
        "bswap" => a.swap_bytes() >> (256 - width),
        "bitreverse" => a.reverse_bits() >> (256 - width),
        "fshl" => funnel((c % u128::from(width)).as_u32()),
        "fshr" => funnel(width - (c % u128::from(width)).as_u32()),
        "scmp" => I256::from(x.cmp(&y) as i8).as_u256(),
        "ucmp" => I256::from(a.cmp(&b) as i8).as_u256(),
        _ => return None,
    }))
}
