//! Vectors that AAPCS64 has no rule for, such as `<3 x i8>` and `<32 x i1>`. LLVM passes each lane as a scalar, and so
//! does this: around the usual lowering, the parts of such a vector are exchanged for its lanes.

use tercet_codegen::{CallSite, Parts, Passed, Translator};
use tercet_ir::{Op, Result, Type};
use tercet_mir::Reg;

/// The type in which each lane travels, if they travel apart.
pub fn lane_type(ty: Type) -> Option<Type> {
    let (lanes, bits) = (ty.lanes(), ty.element_bits());
    let is_whole = match matches!(bits, 8 | 16 | 32 | 64) {
        true => lanes.is_power_of_two() || matches!(lanes.next_power_of_two() * bits, 64 | 128),
        false => lanes.is_power_of_two() && lanes > 1 && lanes * bits.next_power_of_two().max(8) <= 128,
    };
    (ty.is_vector() && !is_whole).then(|| if ty.element() == Type::I64 { Type::DOUBLE } else { ty.element() })
}

#[inline]
fn has_odd_vector(t: &Translator<'_>, ty: Type) -> bool {
    (ty.is_vector() || ty.is_compound())
        && t.leaves(ty).is_ok_and(|leaves| leaves.iter().any(|leaf| lane_type(leaf.ty).is_some()))
}

/// The parts in which a value travels.
fn scatter(t: &mut Translator<'_>, passed: &Passed) -> Result<Passed> {
    let (mut rest, mut parts) = (&passed.parts[..], Parts::new());
    for leaf in t.leaves(passed.ty)? {
        let own;
        (own, rest) = rest.split_at(t.shape(leaf.ty)?.1 as usize);
        let Some(travelling) = lane_type(leaf.ty) else {
            parts.extend_from_slice(own);
            continue;
        };
        for index in 0..leaf.ty.lanes() {
            let lane = t.lane(leaf.ty, own, index)?;
            parts.extend(t.converted(Op::Bitcast, leaf.ty.element(), travelling, &lane)?);
        }
    }
    Ok(Passed { parts, ..passed.clone() })
}

/// The inverse of [`scatter`].
fn gather(t: &mut Translator<'_>, ty: Type, mut rest: &[Reg]) -> Result<Parts> {
    let mut parts = Parts::new();
    let mut take = |t: &Translator<'_>, ty: Type| {
        t.shape(ty).map(|(_, count)| rest.split_off(..count as usize).unwrap_or_default())
    };
    for leaf in t.leaves(ty)? {
        let Some(travelling) = lane_type(leaf.ty) else {
            parts.extend_from_slice(take(t, leaf.ty)?);
            continue;
        };
        let lanes = (0..leaf.ty.lanes()).map(|_| {
            take(t, travelling).and_then(|lane| t.converted(Op::Bitcast, travelling, leaf.ty.element(), lane))
        });
        let lanes = lanes.collect::<Result<Vec<_>>>()?;
        parts.extend(t.vector_of(leaf.ty, &lanes)?);
    }
    Ok(parts)
}

pub fn lower_entry(t: &mut Translator<'_>, parameters: &mut [Passed]) -> Result<()> {
    super::lower_entry(t, parameters)?;
    for parameter in parameters {
        if has_odd_vector(t, parameter.ty) {
            parameter.parts = gather(t, parameter.ty, &parameter.parts)?;
        }
    }
    Ok(())
}

pub fn lower_return(t: &mut Translator<'_>, result: &Passed) -> Result<()> {
    if t.result_address.is_some() || !has_odd_vector(t, result.ty) {
        return super::lower_return(t, result);
    }
    scatter(t, result).and_then(|result| super::lower_return(t, &result))
}

pub fn lower_call(t: &mut Translator<'_>, call: &CallSite<'_>) -> Result<Option<Parts>> {
    let result = if call.arguments.iter().any(|argument| has_odd_vector(t, argument.ty)) {
        let arguments = call.arguments.iter().map(|argument| scatter(t, argument)).collect::<Result<Vec<_>>>()?;
        super::lower_call(t, &CallSite { arguments: &arguments, ..*call })?
    } else {
        super::lower_call(t, call)?
    };
    if !has_odd_vector(t, call.result) || super::result_places(t, call.result)?.is_none() {
        return Ok(result);
    }
    result.map(|parts| gather(t, call.result, &parts)).transpose()
}
