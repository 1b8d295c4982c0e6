//! Operations on one lane of floats, in soft arithmetic that rounds to the nearest.

use std::cmp::Ordering;

use ethnum::{I256, U256};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};
use tercet_ir::{Flags, FloatPredicate, Type, TypeKind};

use super::value::{Lane, POISON, State, ones, signed};

/// Calls a function that is generic over the format of a type's lanes.
macro_rules! in_format {
    ($ty:expr, $function:ident($($argument:expr),*)) => {
        match $ty.element().kind() {
            TypeKind::Half => $function::<Half>($($argument),*),
            TypeKind::BFloat => $function::<BFloat>($($argument),*),
            TypeKind::Float => $function::<Single>($($argument),*),
            TypeKind::Double => $function::<Double>($($argument),*),
            _ => $function::<Quad>($($argument),*),
        }
    };
}

fn read<F: Float>(lane: Lane) -> F {
    F::from_bits(lane.bits.as_u128())
}

fn loose<F: Float>(value: F) -> Lane {
    Lane { bits: value.to_bits().into(), state: State::Loose }
}

fn result<F: Float>(value: F) -> Lane {
    if value.is_nan() { loose(F::NAN) } else { Lane::new(value.to_bits()) }
}

fn square_root<F: Float>(x: F) -> F {
    if x.is_negative() && !x.is_zero() {
        return F::NAN;
    }
    if !x.is_finite_non_zero() {
        return x;
    }
    let exponent = x.ilogb() - (F::PRECISION as i32 - 1);
    let extra = (F::PRECISION as i32 + 6) & !1 | exponent & 1;
    let significand = x.to_bits() & ((1 << (F::PRECISION - 1)) - 1);
    let significand = match x.is_denormal() {
        true => significand << (significand.leading_zeros() - (128 - F::PRECISION as u32)),
        false => significand | 1 << (F::PRECISION - 1),
    };
    let square = U256::from(significand) << extra;
    let root = (0..F::PRECISION + 4).rev().fold(0u128, |root, bit| {
        let larger = U256::from(root | 1 << bit);
        if larger * larger <= square { larger.as_u128() } else { root }
    });
    // The root has two bits more than the format, so its last one may stand for all that follow.
    let sticky = root | u128::from(U256::from(root) * U256::from(root) != square);
    F::from_u128(sticky).value.scalbn((exponent - extra) / 2)
}

fn choose<F: Float>(name: &str, a: F, b: F) -> Lane {
    let is_least = name.starts_with("min");
    match name {
        "minnum" | "maxnum" if a.is_signaling() || b.is_signaling() => POISON,
        "minnum" | "maxnum" if a.is_zero() && b.is_zero() && !a.bitwise_eq(b) => loose(a),
        _ if name.ends_with("num") && (a.is_nan() || b.is_nan()) => result(if a.is_nan() { b } else { a }),
        _ => result(if is_least { a.minimum(b) } else { a.maximum(b) }),
    }
}

fn compute<F: Float>(name: &str, operands: &[Lane]) -> Option<Lane> {
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or(F::ZERO, |&lane| read::<F>(lane)));
    let is_loose_zero = |lane: &Lane| lane.state == State::Loose && read::<F>(*lane).is_zero();
    // Adding anything but a negative zero hides a zero's sign.
    let hides_sign = name == "fadd" && !is_loose_zero(&operands[1]) && !b.is_neg_zero();
    let has_loose_zero = operands.iter().any(is_loose_zero);
    if operands.iter().any(|lane| lane.state == State::Poison) {
        return Some(POISON);
    } else if has_loose_zero && matches!(name, "minnum" | "maxnum") {
        let chosen = choose(name, a, b);
        return Some(if chosen.exact().is_some() && read::<F>(chosen).is_zero() { loose(F::ZERO) } else { chosen });
    } else if has_loose_zero && !hides_sign {
        return Some(POISON);
    }
    let rounded = |direction| result(a.round_to_integral(direction).value);
    let with_sign = |value: F| Lane { bits: value.to_bits().into(), ..operands[0] };
    Some(match name {
        "fneg" => with_sign(-a),
        "fabs" => with_sign(a.abs()),
        "copysign" if operands[1].state == State::Loose => POISON,
        "copysign" => with_sign(a.copy_sign(b)),
        "fadd" => result((a + b).value),
        "fsub" => result((a - b).value),
        "fmul" => result((a * b).value),
        "fdiv" => result((a / b).value),
        "frem" => result(a.c_fmod(b).value),
        "fma" => result(a.mul_add(b, c).value),
        "fmuladd" => Some(result(a.mul_add(b, c).value))
            .filter(|fused| *fused == result(((a * b).value + c).value))
            .unwrap_or(POISON),
        "sqrt" => result(square_root(a)),
        "floor" => rounded(Round::TowardNegative),
        "ceil" => rounded(Round::TowardPositive),
        "trunc" => rounded(Round::TowardZero),
        "round" => rounded(Round::NearestTiesToAway),
        "roundeven" | "rint" | "nearbyint" => rounded(Round::NearestTiesToEven),
        "canonicalize" => result(a),
        "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" => choose(name, a, b),
        _ => return None,
    })
}

/// What the flags leave of a result.
fn promised<F: Float>(flags: Flags, operands: &[Lane], lane: Lane) -> Lane {
    let any = |test: fn(F) -> bool| operands.iter().chain([&lane]).any(|&lane| test(read(lane)));
    let is_poison = flags.contains(Flags::NNAN) && any(F::is_nan)
        || flags.contains(Flags::NINF) && any(F::is_infinite)
        || flags.contains(Flags::NSZ) && any(F::is_zero)
        || flags.intersects(Flags::ARCP | Flags::AFN | Flags::REASSOC);
    if is_poison { POISON } else { lane }
}

pub fn with_flags(ty: Type, flags: Flags, operands: &[Lane], lane: Lane) -> Lane {
    if flags.is_empty() { lane } else { in_format!(ty, promised(flags, operands, lane)) }
}

/// An instruction or an intrinsic whose operands have its own type. `None` is for a name that is not known.
pub fn operation(name: &str, ty: Type, flags: Flags, operands: &[Lane]) -> Option<Lane> {
    fn is_exact<F: Float>(factors: &[Lane]) -> bool {
        (read::<F>(factors[0]) * read::<F>(factors[1])).status == Status::OK
    }
    // Fusing a product with a sum changes nothing if the product needs no rounding.
    if name == "fmul" && flags.contains(Flags::CONTRACT) && !in_format!(ty, is_exact(operands)) {
        return Some(POISON);
    }
    Some(with_flags(ty, flags, operands, in_format!(ty, compute(name, operands))?))
}

/// Every format's values are among those of `fp128`.
fn widen<F: Float + FloatConvert<Quad>>(lane: Lane) -> Quad {
    read::<F>(lane).convert(&mut false).value
}

fn narrow<F: Float>(value: Quad) -> Lane
where
    Quad: FloatConvert<F>,
{
    result::<F>(value.convert(&mut false).value)
}

fn value_of(ty: Type, lane: Lane) -> Option<Quad> {
    (lane.state != State::Poison).then(|| in_format!(ty, widen(lane)))
}

/// The value where the sign of a zero matters.
fn signed_value_of(ty: Type, lane: Lane) -> Option<Quad> {
    value_of(ty, lane).filter(|value| lane.state == State::Exact || value.is_nan())
}

pub fn compare(predicate: FloatPredicate, ty: Type, flags: Flags, a: Lane, b: Lane) -> Lane {
    let (Some(x), Some(y)) = (value_of(ty, with_flags(ty, flags, &[b], a)), value_of(ty, b)) else { return POISON };
    let outcome = match x.partial_cmp(&y) {
        Some(Ordering::Equal) => FloatPredicate::OEQ,
        Some(Ordering::Greater) => FloatPredicate::OGT,
        Some(Ordering::Less) => FloatPredicate::OLT,
        None => FloatPredicate::UNO,
    };
    Lane::new(predicate.0 & outcome.0 != 0)
}

pub fn convert(from: Type, to: Type, lane: Lane) -> Lane {
    signed_value_of(from, lane).map_or(POISON, |value| in_format!(to, narrow(value)))
}

pub fn scale(ty: Type, lane: Lane, exponent: Option<i32>) -> Lane {
    fn scaled<F: Float>(lane: Lane, exponent: i32) -> Lane {
        result(read::<F>(lane).scalbn(exponent))
    }
    signed_value_of(ty, lane).and(exponent).map_or(POISON, |exponent| in_format!(ty, scaled(lane, exponent)))
}

/// The fraction and the exponent of `llvm.frexp`.
pub fn split(ty: Type, lane: Lane) -> (Lane, Option<i32>) {
    let Some(value) = signed_value_of(ty, lane) else { return (POISON, None) };
    let mut exponent = 0;
    let fraction = value.frexp(&mut exponent);
    (in_format!(ty, narrow(fraction)), value.is_finite().then_some(exponent))
}

pub fn from_integer(to: Type, lane: Lane, width: u32, is_signed: bool) -> Lane {
    fn rounded<F: Float>(magnitude: U256, is_negative: bool) -> Lane {
        let dropped = 128u32.saturating_sub(magnitude.leading_zeros());
        let sticky = (magnitude >> dropped).as_u128() | u128::from(magnitude.trailing_zeros() < dropped);
        let value = F::from_u128(sticky).value.scalbn(dropped as i32);
        result(if is_negative { -value } else { value })
    }
    let Some(bits) = lane.exact() else { return POISON };
    let is_negative = is_signed && signed(bits, width) < 0;
    in_format!(to, rounded(if is_negative { signed(bits, width).unsigned_abs() } else { bits }, is_negative))
}

/// For a width of at most 128.
pub fn to_integer(from: Type, lane: Lane, width: u32, is_signed: bool, saturates: bool) -> Lane {
    let Some(value) = value_of(from, lane) else { return POISON };
    let magnitude = value.abs().to_u128(128);
    let magnitude = I256::from(magnitude.value) + i128::from(magnitude.status.contains(Status::INVALID_OP));
    let (whole, top) =
        (if value.is_negative() { -magnitude } else { magnitude }, ones(width - u32::from(is_signed)).as_i256());
    let kept = if value.is_nan() { I256::ZERO } else { whole.clamp(if is_signed { !top } else { I256::ZERO }, top) };
    Lane::wrapped((saturates || kept == whole && !value.is_nan()).then(|| kept.as_u256()), width)
}

/// Whether the value is in one of the classes of `llvm.is.fpclass`.
pub fn is_in_class(ty: Type, lane: Lane, classes: u64) -> Lane {
    fn class<F: Float>(lane: Lane) -> u32 {
        let x = read::<F>(lane);
        let size = [x.is_zero(), x.is_denormal(), x.is_normal(), true].iter().take_while(|is| !**is).count() as u32;
        match (x.is_nan(), x.is_negative()) {
            (true, _) => u32::from(!x.is_signaling()),
            (_, true) => 5 - size,
            (_, false) => 6 + size,
        }
    }
    Lane::wrapped(lane.exact().map(|_| (classes >> in_format!(ty, class(lane))).into()), 1)
}
