//! The intrinsics that one thread can do alone.

use ethnum::U256;
use tercet_ir::{Flags, Inst, Op, Type, Types};

use super::instruction::{Operand, each_lane};
use super::memory::{Memory, Use};
use super::value::{Lane, Value, scalar, signed};
use super::{Result, float, integer, invalid};

/// The name without `llvm.` and without the types at its end.
pub fn stem(name: &str) -> Option<&str> {
    let is_type = |word: &str| {
        let number = word.trim_start_matches(['b', 'f', 'i', 'p', 'v']);
        number.len() < word.len() && number.starts_with(|first: char| first.is_ascii_digit())
    };
    let mut stem = name.strip_prefix("llvm.")?;
    while let Some((front, _)) = stem.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        stem = front;
    }
    Some(stem)
}

pub fn call(name: &str, types: Types<'_>, memory: &mut Memory, inst: &Inst, all: &[Operand<'_>]) -> Result<Value> {
    if name.starts_with("mem") || name.starts_with("lifetime.") {
        return block_access(name, memory, all).map(|()| Value::new());
    }
    if let Some(kind) = name.strip_prefix("masked.") {
        return masked(kind, types, memory, all);
    }
    if let Some(kind) = name.strip_prefix("vector.") {
        return across_lanes(kind, inst, all);
    }
    if let Some(operation) = name.strip_suffix(".with.overflow") {
        return Ok(with_overflow(operation, all));
    }
    if name == "frexp" {
        let parts = || all[0].lanes.iter().map(|&lane| float::split(all[0].ty, lane));
        let exponents = parts().map(|part| Lane::wrapped(part.1.map(|exponent| (exponent as u32).into()), 32));
        return Ok(parts().map(|part| part.0).chain(exponents).collect());
    }
    each_lane(inst.ty, |at| lane(name, inst, all, at).map_or_else(|| invalid(format!("{name} is not modelled")), Ok))
}

fn lane(name: &str, inst: &Inst, all: &[Operand<'_>], at: usize) -> Option<Lane> {
    let (ty, lanes) = (inst.ty, [0, 1, 2].map(|index| all.get(index).map_or(Lane::new(0u8), |all| all.lane(at))));
    let ([a, b, _], width) = (lanes, ty.element_bits());
    Some(match name {
        "stepvector" => Lane::wrapped(Some((at as u32).into()), width),
        "get.active.lane.mask" => Lane::wrapped(a.exact().zip(b.exact()).map(|(a, b)| (b > a + at as u128).into()), 1),
        "is.fpclass" => float::is_in_class(all[0].ty, a, b.bits.as_u64()),
        "ldexp" => float::scale(ty, a, b.exact().map(|bits| signed(bits, all[1].width()).as_i32())),
        "fptosi.sat" | "fptoui.sat" if width <= 128 => float::to_integer(all[0].ty, a, width, name < "fptou", true),
        _ if ty.element().is_float() => float::operation(name, ty, inst.flags, &lanes[..all.len()])?,
        _ => {
            let result = integer::intrinsic(name, lanes.map(|lane| lane.bits), all.first()?.width())?;
            Lane::wrapped(result.filter(|_| lanes.iter().all(|lane| lane.exact().is_some())), width)
        }
    })
}

fn with_overflow(operation: &str, all: &[Operand<'_>]) -> Value {
    let (is_signed, width) = (operation.starts_with('s'), all[0].width());
    let op = match &operation[1..] {
        "add" => Op::Add,
        "sub" => Op::Sub,
        _ => Op::Mul,
    };
    let pairs = || all[0].lanes.iter().zip(all[1].lanes).map(|(a, b)| a.exact().zip(b.exact()));
    let results = pairs().map(|pair| Lane::wrapped(pair.map(|(a, b)| integer::wrapping(op, a, b)), width));
    let flag = |(a, b)| integer::overflows(op, is_signed, a, b, width).into();
    results.chain(pairs().map(|pair| Lane::wrapped(pair.map(flag), 1))).collect()
}

fn combine(name: &str, ty: Type, flags: Flags, a: Lane, b: Lane) -> Option<Lane> {
    if ty.element().is_float() {
        let names = [("fmin", "minnum"), ("fmax", "maxnum"), ("fminimum", "minimum"), ("fmaximum", "maximum")];
        return float::operation(names.iter().find(|row| row.0 == name).map_or(name, |row| row.1), ty, flags, &[a, b]);
    }
    let result = integer::intrinsic(name, [a.bits, b.bits, U256::ZERO], ty.element_bits())?;
    Some(Lane::wrapped(a.exact().and(b.exact()).and(result), ty.element_bits()))
}

fn across_lanes(name: &str, inst: &Inst, all: &[Operand<'_>]) -> Result<Value> {
    let (first, count) = (all[0].lanes, inst.ty.lanes() as usize);
    let every = || all.iter().flat_map(|operand| operand.lanes).copied();
    let position = all[all.len() - 1].lanes[0].bits.as_usize();
    let reduce = |name: &str| {
        let reduced = every().skip(1).try_fold(first[0], |sum, lane| combine(name, inst.ty, inst.flags, sum, lane));
        reduced.map_or_else(|| invalid(format!("a reduction by {name} is not modelled")), Ok)
    };
    Ok(match name {
        "reverse" => first.iter().rev().copied().collect(),
        "extract" => first[position..][..count].into(),
        "insert" => [&first[..position], all[1].lanes, &first[position + all[1].lanes.len()..]].concat().into(),
        "splice.left" => every().skip(position).take(count).collect(),
        "splice.right" => every().skip(count - position).take(count).collect(),
        "interleave2" => (0..count).map(|at| all[at % 2].lanes[at / 2]).collect(),
        "deinterleave2" => first.iter().step_by(2).chain(first[1..].iter().step_by(2)).copied().collect(),
        // Which lane gets which terms is left open. All go to the first here, so only the lanes' sum may be used.
        "partial.reduce.add" => [reduce("add")?].into_iter().chain((1..count).map(|_| Lane::new(0u8))).collect(),
        _ => scalar(reduce(name.strip_prefix("reduce.").unwrap_or(name))?),
    })
}

fn block_access(name: &str, memory: &mut Memory, all: &[Operand<'_>]) -> Result<()> {
    let to = all[0].lanes[0];
    if name.starts_with("lifetime.") {
        to.number()?;
        memory.objects[*to.bits.high() as usize].bytes.fill(None);
        return Ok(());
    }
    let (from, size) = (all[1].lanes[0], all[2].lanes[0].number()? as usize);
    if name.starts_with("memset") {
        memory.reach(to, size, 1, Use::Write)?.fill(from.exact().map(U256::as_u8));
        return Ok(());
    }
    if name != "memmove" && from != to && from.bits.abs_diff(to.bits) < size as u128 {
        return invalid("a copy overlaps");
    }
    let bytes = memory.reach(from, size, 1, Use::Read)?.to_vec();
    memory.reach(to, size, 1, Use::Write)?.copy_from_slice(&bytes);
    Ok(())
}

fn masked(name: &str, types: Types<'_>, memory: &mut Memory, all: &[Operand<'_>]) -> Result<Value> {
    let is_load = matches!(name, "load" | "expandload" | "gather");
    let [data, pointer, mask] = if is_load { [2, 0, 1] } else { [0, 1, 2] }.map(|index| all[index]);
    let (mut value, element, mut done) = (Value::from(data.lanes), data.ty.element(), 0);
    for (at, lane) in value.iter_mut().enumerate() {
        if mask.lanes[at].number()? == 0 {
            continue;
        }
        let index = match name {
            "load" | "store" => at as u128,
            "expandload" | "compressstore" => done,
            _ => 0,
        };
        let base = pointer.lane(at);
        let place = Lane::wrapped(base.exact().map(|base| base + index * u128::from(element.bits() / 8)), 256);
        if is_load {
            *lane = memory.load(types, element, place, 1, Use::Read)?[0];
        } else {
            memory.store(types, element, &[*lane], (place, 1), Use::Write)?;
        }
        done += 1;
    }
    Ok(value)
}
